//! All that a cluster is made of, as pure functions of its spec.
//!
//! A change to a pod template here needs a new [`Edition`], or upgrading the operator would replace every pod.

pub mod job;
pub mod members;
pub mod patroni;
pub mod pooler;
pub mod programs;
pub mod repo_host;
pub mod secrets;
pub mod trial;

use k8s_openapi::api::{
    apps::v1::{Deployment, StatefulSet},
    core::v1::{ConfigMap, PersistentVolumeClaimSpec, Secret, Service, ServiceAccount},
    policy::v1::PodDisruptionBudget,
    rbac::v1::{Role, RoleBinding},
};
use kube_core::{ApiResource, DynamicObject};
use serde_json::{Value, json};
use trueup_api::{
    Bytes,
    names::REPLACE,
    postgres::{Expose, InstanceSet, Placement, ServiceType},
};
use trueup_reconcile::json::merge;

use crate::cluster::{Cluster, KEYS, PORT};

/// Any group would do: it only has to own the volumes and the keys.
const FILE_GROUP: u32 = 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChildKind {
    Secret,
    ConfigMap,
    ServiceAccount,
    Role,
    RoleBinding,
    Service,
    PodDisruptionBudget,
    StatefulSet,
    Deployment,
}

impl ChildKind {
    pub const ALL: [Self; 9] = [
        Self::Secret,
        Self::ConfigMap,
        Self::ServiceAccount,
        Self::Role,
        Self::RoleBinding,
        Self::Service,
        Self::PodDisruptionBudget,
        Self::StatefulSet,
        Self::Deployment,
    ];

    pub fn of(object: &DynamicObject) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| object.types.as_ref().is_some_and(|types| types.kind == kind.resource().kind))
    }

    pub fn resource(self) -> ApiResource {
        match self {
            Self::Secret => ApiResource::erase::<Secret>(&()),
            Self::ConfigMap => ApiResource::erase::<ConfigMap>(&()),
            Self::ServiceAccount => ApiResource::erase::<ServiceAccount>(&()),
            Self::Role => ApiResource::erase::<Role>(&()),
            Self::RoleBinding => ApiResource::erase::<RoleBinding>(&()),
            Self::Service => ApiResource::erase::<Service>(&()),
            Self::PodDisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
            Self::StatefulSet => ApiResource::erase::<StatefulSet>(&()),
            Self::Deployment => ApiResource::erase::<Deployment>(&()),
        }
    }

    /// The passwords belong with the volumes, and so does Patroni's record of which volume has the newest data.
    pub fn outlives_the_cluster(self) -> bool {
        matches!(self, Self::Secret | Self::ConfigMap)
    }
}

/// Which trueup's pod templates to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edition {
    /// Those of 0.1.0.
    First,
    Latest,
}

/// An object as it should be, without its name, its owner and the cluster's label.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub kind: ChildKind,
    pub name: String,
    pub body: Value,
}

fn service(name: String, selector: &Value, expose: &Expose) -> Manifest {
    let mut port = json!({"name": "postgres", "port": PORT, "protocol": "TCP"});
    let kind = expose.kind.unwrap_or(ServiceType::ClusterIP);
    if kind != ServiceType::ClusterIP {
        port["nodePort"] = json!(expose.node_port);
    }
    let mut spec = json!({"type": kind, "selector": selector, "ports": [port]});
    if kind == ServiceType::LoadBalancer {
        spec["loadBalancerClass"] = json!(expose.load_balancer_class);
        spec["loadBalancerSourceRanges"] = json!(expose.load_balancer_source_ranges);
    }
    let metadata = json!({"labels": expose.labels, "annotations": expose.annotations});
    Manifest { kind: ChildKind::Service, name, body: json!({"metadata": metadata, "spec": spec}) }
}

fn budget(name: String, selector: &Value) -> Manifest {
    let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": selector}});
    Manifest { kind: ChildKind::PodDisruptionBudget, name, body: json!({"spec": spec}) }
}

/// For a pod that runs where the members do: that of the set with the least memory, less whatever would need
/// room for one more member.
pub fn beside_members(cluster: &Cluster) -> Placement {
    let memory = |set: &&InstanceSet| {
        let limit = set.placement.resources.limits.as_ref().and_then(|limits| limits.get("memory"));
        limit.and_then(Bytes::of_quantity).map_or(u64::MAX, |bytes| bytes.0)
    };
    let smallest = cluster.spec.instances.iter().min_by_key(memory);
    let mut placement = smallest.map(|set| set.placement.clone()).unwrap_or_default();
    placement.resources.requests = serde_json::from_value(json!({"cpu": "10m", "memory": "32Mi"})).ok();
    placement.topology_spread_constraints.clear();
    // The members would keep away a pod that has their labels.
    if placement.affinity.as_mut().and_then(|affinity| affinity.pod_anti_affinity.take()).is_some() {
        placement.metadata.labels.clear();
    }
    placement
}

/// What a claim asks for, in bytes.
pub fn size(spec: &PersistentVolumeClaimSpec) -> Option<u64> {
    Some(Bytes::of_quantity(spec.resources.as_ref()?.requests.as_ref()?.get("storage")?)?.0)
}

fn extend(list: &mut Value, more: impl IntoIterator<Item = Value>) {
    *list = list.as_array_mut().map(std::mem::take).unwrap_or_default().into_iter().chain(more).collect();
}

/// A pod of one container that meets the restricted Pod Security Standard.
struct Pod<'a> {
    component: &'a str,
    placement: &'a Placement,
    /// Of the system Secret.
    keys: &'a [&'a str],
    container: Value,
    /// Each with where it is mounted.
    volumes: Vec<(&'a str, Value)>,
}

impl Pod<'_> {
    fn template(self, cluster: &Cluster, edition: Edition) -> Value {
        let Self { component, placement, keys, mut container, mut volumes } = self;
        let items: Vec<Value> = keys.iter().map(|key| json!({"key": key, "path": key})).collect();
        let secret = json!({"secretName": cluster.system_secret(), "items": items, "defaultMode": 0o440});
        // With no items, it would get them all.
        volumes.extend((!keys.is_empty()).then(|| (KEYS, json!({"name": "keys", "secret": secret}))));
        let mounts: Vec<Value> =
            volumes.iter().map(|(path, volume)| json!({"name": volume["name"], "mountPath": path})).collect();
        // One with only a name comes from the StatefulSet's claim template.
        let volumes: Vec<Value> = volumes
            .into_iter()
            .map(|(_, volume)| volume)
            .filter(|v| v.as_object().is_some_and(|v| v.len() > 1))
            .collect();
        let common = json!({
            "name": component,
            "imagePullPolicy": cluster.spec.image_pull_policy,
            "resources": placement.resources,
            "volumeMounts": mounts,
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]},
                "readOnlyRootFilesystem": true,
            },
        });
        merge(&mut container, common);

        let spread = match placement.topology_spread_constraints.as_slice() {
            [] => json!([{
                "maxSkew": 1,
                "topologyKey": "kubernetes.io/hostname",
                "whenUnsatisfiable": "ScheduleAnyway",
                "labelSelector": {"matchLabels": cluster.selector(component)},
            }]),
            constraints => json!(constraints),
        };
        // As a constraint, zones would turn all spreading off in a cluster whose nodes have no zone.
        let mut affinity = json!(placement.affinity);
        let is_placed_by_hand =
            !placement.topology_spread_constraints.is_empty() || !affinity["podAntiAffinity"].is_null();
        if edition != Edition::First && !is_placed_by_hand {
            let peers = json!({"matchLabels": cluster.selector(component)});
            let term = json!({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": peers});
            let preferred = json!([{"weight": 100, "podAffinityTerm": term}]);
            affinity["podAntiAffinity"] = json!({"preferredDuringSchedulingIgnoredDuringExecution": preferred});
        }
        // A role in the template would send clients to the wrong member.
        let mut metadata = placement.metadata.clone();
        metadata.labels.retain(|key, _| !key.starts_with("trueup.dev/"));
        metadata.annotations.retain(|key, _| key != "status" && key != REPLACE);
        let mut labels = json!(metadata.labels);
        merge(&mut labels, cluster.selector(component));
        json!({
            "metadata": {"labels": labels, "annotations": metadata.annotations},
            "spec": {
                "containers": [container],
                "volumes": volumes,
                // A Service's name could otherwise become a setting of Patroni's.
                "enableServiceLinks": false,
                "imagePullSecrets": cluster.spec.image_pull_secrets,
                "affinity": affinity,
                "tolerations": placement.tolerations,
                "topologySpreadConstraints": spread,
                "priorityClassName": placement.priority_class_name,
                "securityContext": {
                    "runAsNonRoot": true,
                    "fsGroup": FILE_GROUP,
                    "fsGroupChangePolicy": "OnRootMismatch",
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
            },
        })
    }
}
