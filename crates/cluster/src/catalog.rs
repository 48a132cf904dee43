//! The types of object that a cluster serves, and the names kubectl knows them by.

use std::collections::BTreeSet;

use kube::api::{ApiResource, GroupVersionKind};
use serde_json::Value;

/// What stands in for discovery when objects come from a file: API version, kind, short name.
const WELL_KNOWN: [(&str, &str, &str); 19] = [
    ("v1", "Pod", "po"),
    ("v1", "Service", "svc"),
    ("v1", "ConfigMap", "cm"),
    ("v1", "Event", "ev"),
    ("v1", "Namespace", "ns"),
    ("v1", "Node", "no"),
    ("v1", "PersistentVolume", "pv"),
    ("v1", "PersistentVolumeClaim", "pvc"),
    ("v1", "ReplicationController", "rc"),
    ("apps/v1", "DaemonSet", "ds"),
    ("apps/v1", "Deployment", "deploy"),
    ("apps/v1", "ReplicaSet", "rs"),
    ("apps/v1", "StatefulSet", "sts"),
    ("batch/v1", "CronJob", "cj"),
    ("autoscaling/v2", "HorizontalPodAutoscaler", "hpa"),
    ("networking.k8s.io/v1", "Ingress", "ing"),
    ("policy/v1", "PodDisruptionBudget", "pdb"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd"),
    ("trueup.dev/v1alpha1", "StatefulRollout", "sro"),
];

/// A type of object, at one version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceType {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl ResourceType {
    /// The API group. The core group is empty.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    pub(crate) fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }
}

/// The API group of an `apiVersion`. The core group is empty.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Every type that can be read, in the server's order of preference: the first match wins, as in kubectl.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApiCatalog {
    pub(crate) entries: Vec<CatalogEntry>,
    /// The API versions whose server is down, so that their types are not known.
    pub(crate) unavailable: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CatalogEntry {
    pub resource: ResourceType,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
}

impl ApiCatalog {
    /// The well-known types and those of `objects`, for selecting among objects with no cluster to ask.
    pub(crate) fn offline<'a>(objects: impl Iterator<Item = &'a Value>) -> Self {
        let present: BTreeSet<_> =
            objects.filter_map(|object| Some((object["apiVersion"].as_str()?, object["kind"].as_str()?))).collect();
        let known = WELL_KNOWN.map(|(api_version, kind, short_name)| (api_version, kind, Some(short_name)));
        let all = known.into_iter().chain(present.into_iter().map(|(api_version, kind)| (api_version, kind, None)));
        let entries = all.map(|(api_version, kind, short_name)| CatalogEntry {
            resource: ResourceType {
                api_version: api_version.into(),
                kind: kind.into(),
                plural: ApiResource::from_gvk(&GroupVersionKind::gvk("", "", kind)).plural,
                namespaced: true,
            },
            singular: String::new(),
            short_names: short_name.map(str::to_owned).into_iter().collect(),
            categories: Vec::new(),
        });
        Self { entries: entries.collect(), unavailable: Vec::new() }
    }

    /// Every type, once for each version.
    pub fn types(&self) -> impl Iterator<Item = &ResourceType> + Clone {
        self.entries.iter().map(|entry| &entry.resource)
    }

    /// Whether the server of this `apiVersion`'s group is down, so that a type of it may exist and not be listed.
    pub fn is_unavailable(&self, api_version: &str) -> bool {
        self.unavailable.iter().any(|down| group_of(down) == group_of(api_version))
    }

    /// The type that a manifest names, at the manifest's version if that is still served.
    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<&ResourceType> {
        let mut versions = self.types().filter(|served| served.kind == kind && served.group() == group_of(api_version));
        versions.clone().find(|resource| resource.api_version == api_version).or_else(|| versions.next())
    }

    /// The types that a word names: one for `sts`, `statefulsets.apps` or `StatefulSet.v1.apps`, several for a
    /// category such as `all`, and none if it is unknown.
    pub fn named(&self, word: &str) -> Vec<&ResourceType> {
        let word = word.to_lowercase();
        let (name, qualifier) = word.split_once('.').unwrap_or((&word, ""));
        let mut candidates = self.entries.iter().filter(|entry| entry.is_within(qualifier));
        let by_name = candidates.clone().find(|entry| entry.is_called(name));
        if let Some(entry) = by_name.or_else(|| candidates.find(|entry| entry.short_names.iter().any(|n| n == name))) {
            return vec![&entry.resource];
        }
        let mut seen = BTreeSet::new();
        let members = self.entries.iter().filter(|entry| entry.categories.contains(&word)).map(|entry| &entry.resource);
        members.filter(|resource| seen.insert((resource.group(), &resource.kind))).collect()
    }
}

impl CatalogEntry {
    fn is_called(&self, name: &str) -> bool {
        self.resource.plural == name || self.singular == name || self.resource.kind.eq_ignore_ascii_case(name)
    }

    fn is_within(&self, qualifier: &str) -> bool {
        let (group, version) = (self.resource.group(), self.resource.version());
        qualifier.is_empty() || qualifier == group || qualifier.split_once('.') == Some((version, group))
    }
}
