use crate::object::{Field, Object};

/// A kind of object that serves as evidence about others.
///
/// More kinds will be added, so fetch by [`api_version`](Self::api_version) and [`plural`](Self::plural) instead of
/// matching on the variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is the kind of its name")]
pub enum Related {
    Pod,
    Event,
    ReplicaSet,
    Deployment,
    DaemonSet,
    StatefulSet,
    StatefulRollout,
    ElasticsearchDataSet,
    /// trueup's own, and not Crunchy's.
    PostgresCluster,
    StorageClass,
    /// Only the definition of the judged kind is read, so fetch that one by name: definitions are large.
    CustomResourceDefinition,
    /// Only the metadata is read, of those that are [`Wanted`](crate::Wanted) by name.
    Secret,
    /// Only those that are [`Wanted`](crate::Wanted) by name are read.
    ClusterServiceVersion,
}

impl Related {
    /// The kinds whose own StatefulSets trueup's operator rolls, and reports on as it does for a StatefulRollout.
    pub(crate) const OWNERS: [Self; 2] = [Self::ElasticsearchDataSet, Self::PostgresCluster];

    /// The kinds that run a custom resource's pods.
    pub(crate) const WORKLOADS: [Self; 3] = [Self::StatefulSet, Self::Deployment, Self::DaemonSet];

    /// The kind of an object that can serve as evidence.
    pub(crate) fn of(object: Object<'_>) -> Option<Self> {
        Some(match (object.group(), object.kind()) {
            ("", "Pod") => Self::Pod,
            ("" | "events.k8s.io", "Event") => Self::Event,
            ("apps", "ReplicaSet") => Self::ReplicaSet,
            ("apps", "Deployment") => Self::Deployment,
            ("apps", "DaemonSet") => Self::DaemonSet,
            ("apps", "StatefulSet") => Self::StatefulSet,
            ("trueup.dev", "StatefulRollout") => Self::StatefulRollout,
            ("zalando.org", "ElasticsearchDataSet") => Self::ElasticsearchDataSet,
            ("trueup.dev", "PostgresCluster") => Self::PostgresCluster,
            ("storage.k8s.io", "StorageClass") => Self::StorageClass,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::CustomResourceDefinition,
            ("", "Secret") => Self::Secret,
            ("operators.coreos.com", "ClusterServiceVersion") => Self::ClusterServiceVersion,
            _ => return None,
        })
    }

    /// The kind's `apiVersion`.
    pub fn api_version(self) -> &'static str {
        self.names().0
    }

    /// The kind's name.
    pub fn kind(self) -> &'static str {
        self.names().1
    }

    /// The kind's name in URLs and in RBAC rules.
    pub fn plural(self) -> &'static str {
        self.names().2
    }

    /// Whether objects of the kind live in a namespace.
    pub fn is_namespaced(self) -> bool {
        !matches!(self, Self::StorageClass | Self::CustomResourceDefinition)
    }

    /// Whether the kind is read only as the owner of a judged object. If it owns none of them, don't fetch it.
    pub fn is_owner(self) -> bool {
        Self::OWNERS.contains(&self)
    }

    /// A field selector that leaves out objects which are never read.
    pub fn field_selector(self) -> Option<&'static str> {
        (self == Self::Event).then_some("type=Warning")
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Pod => ("v1", "Pod", "pods"),
            Self::Event => ("v1", "Event", "events"),
            Self::Secret => ("v1", "Secret", "secrets"),
            Self::ReplicaSet => ("apps/v1", "ReplicaSet", "replicasets"),
            Self::Deployment => ("apps/v1", "Deployment", "deployments"),
            Self::DaemonSet => ("apps/v1", "DaemonSet", "daemonsets"),
            Self::StatefulSet => ("apps/v1", "StatefulSet", "statefulsets"),
            Self::StatefulRollout => ("trueup.dev/v1alpha1", "StatefulRollout", "statefulrollouts"),
            Self::ElasticsearchDataSet => ("zalando.org/v1", "ElasticsearchDataSet", "elasticsearchdatasets"),
            Self::PostgresCluster => ("trueup.dev/v1alpha1", "PostgresCluster", "postgresclusters"),
            Self::StorageClass => ("storage.k8s.io/v1", "StorageClass", "storageclasses"),
            Self::ClusterServiceVersion => {
                ("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "clusterserviceversions")
            }
            Self::CustomResourceDefinition => {
                ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")
            }
        }
    }
}

impl Object<'_> {
    /// Whether trueup's operator rolls the StatefulSets that this owns. es-operator writes no conditions.
    pub fn rolls_its_own_sets(self) -> bool {
        Related::of(self).is_some_and(Related::is_owner) && !self.status()["conditions"].items().is_empty()
    }
}
