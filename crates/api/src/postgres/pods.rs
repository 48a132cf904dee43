//! A cluster's members, its pooler and their Services.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, PersistentVolumeClaimSpec, ResourceRequirements, Toleration, TopologySpreadConstraint,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::volumes::{TablespaceVolume, claim_schema};
use crate::{
    dataset::TemplateMetadata,
    patterns::SERVICE_NAME,
    schema::{any_object, is_default, undescribed},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.walVolumeClaimSpec) == has(oldSelf.walVolumeClaimSpec) \
             && has(self.tablespaceVolumes) == has(oldSelf.tablespaceVolumes) \
             && (!has(self.tablespaceVolumes) || size(self.tablespaceVolumes) == size(oldSelf.tablespaceVolumes) \
                 && self.tablespaceVolumes.all(new, oldSelf.tablespaceVolumes.exists(old, old.name == new.name)))",
    "message": "a set cannot gain or lose a volume; replace it with one of another name, whose members clone first",
}]))]
pub struct InstanceSet {
    /// The set's StatefulSet is CLUSTER-NAME.
    #[serde(default = "first_index")]
    #[schemars(length(max = 50), regex(pattern = SERVICE_NAME))]
    pub name: String,

    /// The number of members. Lowering it switches over first if the primary would go, and keeps the volumes.
    #[serde(default = "one")]
    #[schemars(range(min = 1, max = 100))]
    pub replicas: u32,

    /// Each member's volume. Only its size can change, and a claim never shrinks. See `kubectl explain pvc.spec`.
    #[schemars(schema_with = "claim_schema")]
    pub data_volume_claim_spec: PersistentVolumeClaimSpec,

    /// A volume of its own for each member's WAL, on the same terms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "claim_schema")]
    pub wal_volume_claim_spec: Option<PersistentVolumeClaimSpec>,

    /// Volumes for tablespaces. Every set must have the same names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub tablespace_volumes: Vec<TablespaceVolume>,

    #[serde(flatten)]
    pub placement: Placement,

    #[serde(flatten)]
    pub additions: Additions,
}

/// Parts of a member's pod that are the user's own. To set any takes the right to create StatefulSets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Additions {
    /// More containers. A member serves only while they are ready. PostgreSQL's socket is in the volume `tmp`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "any_objects")]
    pub sidecars: Vec<Value>,

    /// More volumes, for them or for the database. See `kubectl explain pod.spec.volumes`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "any_objects")]
    pub sidecar_volumes: Vec<Value>,

    /// For the database's container. See `kubectl explain pod.spec.containers.volumeMounts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "any_objects")]
    pub volume_mounts: Vec<Value>,

    /// For the database's container. See `kubectl explain pod.spec.containers.env`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "any_objects")]
    pub env: Vec<Value>,

    /// For the database's container. See `kubectl explain pod.spec.containers.envFrom`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "any_objects")]
    pub env_from: Vec<Value>,
}

/// What pods are given, and where they run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// What each pod is labelled and annotated with.
    #[serde(default, skip_serializing_if = "is_default")]
    pub metadata: TemplateMetadata,

    /// See `kubectl explain pod.spec.containers.resources`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(schema_with = "undescribed::<ResourceRequirements>")]
    pub resources: ResourceRequirements,

    /// See `kubectl explain pod.spec.affinity`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "undescribed::<Affinity>")]
    pub affinity: Option<Affinity>,

    /// See `kubectl explain pod.spec.tolerations`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "undescribed::<Vec<Toleration>>")]
    pub tolerations: Vec<Toleration>,

    /// By default, pods prefer different nodes. See `kubectl explain pod.spec.topologySpreadConstraints`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "undescribed::<Vec<TopologySpreadConstraint>>")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,

    /// See `kubectl explain pod.spec.priorityClassName`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PullPolicy {
    Always,
    IfNotPresent,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proxy {
    /// PgBouncer, behind the Service NAME-pgbouncer. It holds clients' queries during a switchover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pg_bouncer: Option<PgBouncer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PgBouncer {
    /// The number of poolers. 0 removes them. With one, clients wait for its replacement when its node goes.
    #[serde(default = "two")]
    #[schemars(range(max = 100))]
    pub replicas: u32,

    /// An image with PgBouncer and a numeric user. By default the cluster's, as it was when the poolers started, so
    /// that a change of that leaves clients connected.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 512))]
    pub image: Option<String>,

    /// How long a pooler that is being replaced goes on serving the clients that it has.
    #[serde(default = "five_minutes")]
    #[schemars(range(max = 86_400))]
    pub drain_seconds: u32,

    /// PgBouncer's settings. A change replaces the poolers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub config: PgBouncerConfig,

    /// The Service NAME-pgbouncer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expose: Expose,

    #[serde(flatten)]
    pub placement: Placement,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PgBouncerConfig {
    /// Settings for the section `pgbouncer`. pool_mode is transaction by default.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "settings_schema")]
    pub global: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Expose {
    /// ClusterIP by default.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<ServiceType>,

    /// The port on each node, for NodePort and LoadBalancer.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub node_port: Option<u16>,

    /// See `kubectl explain service.spec.loadBalancerClass`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_balancer_class: Option<String>,

    /// The only client addresses that a load balancer accepts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub load_balancer_source_ranges: Vec<String>,

    /// Labels to set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,

    /// Annotations to set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ServiceType {
    ClusterIP,
    NodePort,
    LoadBalancer,
}

fn first_index() -> String {
    "00".into()
}

fn two() -> u32 {
    2
}

fn one() -> u32 {
    1
}

fn five_minutes() -> u32 {
    300
}

/// The API server checks these as it takes the StatefulSet. Their schemas would not fit in the CRD.
fn any_objects(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "maxItems": 64, "items": any_object(generator)})
}

fn settings_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "maxProperties": 32,
        "additionalProperties": {"type": "string", "maxLength": 1024, "pattern": r"^[^\x00-\x1f]*$"},
        "x-kubernetes-validations": [
            {"rule": "self.all(key, key.matches('^[a-z0-9_]+$'))", "message": "each key must be the name of a setting"},
            {
                "rule": "!self.exists(key, key.matches('^(auth|admin|listen|unix)_|_file$'))",
                "message": "authentication, addresses and files are set by trueup",
            },
        ],
    })
}
