//! ElasticsearchDataSet, which takes the same manifests as Zalando's es-operator.

#![allow(clippy::duplicated_attributes, reason = "printer columns share their types")]

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaimSpec, PodSpec},
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube_core::CustomResourceExt;
use kube_derive::CustomResource;
use schemars::{
    JsonSchema, Schema, SchemaGenerator,
    transform::{RecursiveTransform, Transform},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Conditions, Journal, Scaling, ScalingStatus, SetStatus,
    schema::{is_default, undescribed, unobserved_by_default},
};

/// One group of data nodes: their pods, and how many of them there are.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "zalando.org",
    version = "v1",
    kind = "ElasticsearchDataSet",
    shortname = "eds",
    category = "all",
    namespaced,
    status = "ElasticsearchDataSetStatus",
    doc = "A group of Elasticsearch or OpenSearch data nodes, each emptied of shards before its pod goes.",
    crates(kube_core = "::kube_core"),
    printcolumn(name = "Desired", type_ = "integer", json_path = ".spec.replicas"),
    printcolumn(name = "Current", type_ = "integer", json_path = ".status.replicas"),
    printcolumn(name = "Updated", type_ = "integer", json_path = ".status.updatedReplicas"),
    printcolumn(name = "Available", type_ = "integer", json_path = ".status.availableReplicas"),
    printcolumn(name = "Ready", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].status"#),
    printcolumn(name = "Reason", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].reason"#),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Autoscaled", type_ = "integer", json_path = ".status.autoscaler.replicas", priority = "1"),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].message"#,
        priority = "1"
    )
)]
#[serde(rename_all = "camelCase")]
pub struct ElasticsearchDataSetSpec {
    /// The number of pods. With scaling on, this is where the autoscaler starts, and starts again whenever you change
    /// it; its own count is status.autoscaler.replicas. With neither, the StatefulSet's count is left alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = i32::MAX))]
    pub replicas: Option<u32>,

    /// The pods to run. A change replaces them one at a time.
    pub template: PodTemplate,

    /// The volumes that each pod claims. They are read only when the StatefulSet is created.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volume_claim_templates: Vec<ClaimTemplate>,

    /// Remove pods without moving their shards away first. A shard with no other copy and no volume is then lost.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_draining: bool,

    /// The autoscaler changes no index whose name starts with a dot, and counts only data streams' among them. Drains
    /// still move them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclude_system_indices: bool,

    /// Follow CPU use with the number of pods and of index replicas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaling: Option<Scaling>,

    /// Settings that es-operator calls experimental.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experimental: Option<Experimental>,
}

impl ElasticsearchDataSetSpec {
    /// The scaling settings, if scaling is on.
    pub fn autoscaling(&self) -> Option<&Scaling> {
        self.scaling.as_ref().filter(|scaling| scaling.enabled)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PodTemplate {
    /// What each pod is labelled and annotated with.
    #[serde(skip_serializing_if = "is_default")]
    pub metadata: TemplateMetadata,
    /// What each pod runs. See `kubectl explain pod.spec`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "pod_spec")]
    pub spec: Option<PodSpec>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TemplateMetadata {
    /// Labels to set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations to set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimTemplate {
    /// What each claim is named, labelled and annotated with.
    #[serde(skip_serializing_if = "is_default")]
    pub metadata: ClaimMetadata,
    /// What each claim asks for. See `kubectl explain pvc.spec`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "undescribed::<PersistentVolumeClaimSpec>")]
    pub spec: Option<PersistentVolumeClaimSpec>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimMetadata {
    /// The name by which containers mount the volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Labels to set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations to set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Experimental {
    /// How patient a drain is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draining: Option<Draining>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Draining {
    /// How many waits may pass with no shard moved. Then the drain is undone, and the pod stays.
    pub max_retries: u32,
    /// The length of the shortest wait.
    pub minimum_wait_time_duration_seconds: u64,
    /// The length of the longest wait.
    pub maximum_wait_time_duration_seconds: u64,
}

impl Default for Draining {
    fn default() -> Self {
        Self { max_retries: 999, minimum_wait_time_duration_seconds: 10, maximum_wait_time_duration_seconds: 30 }
    }
}

/// What the operator last observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElasticsearchDataSetStatus {
    #[serde(flatten)]
    pub conditions: Conditions,

    /// The pods that the StatefulSet asks for, the extra pod of an update included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u32>,

    /// The pods that are ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_replicas: Option<u32>,

    /// The wanted pods that run the newest template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_replicas: Option<u32>,

    /// The wanted pods that are available.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub available_replicas: Option<u32>,

    /// The operator's --priority-node-selector.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub preferred_nodes: BTreeMap<String, String>,

    /// The set that this status describes. If the live set differs from its entry, the status is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stateful_sets: Vec<SetStatus>,

    /// A digest of the StatefulSet's pod template as last written or first seen. An edit of that is taken back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template_digest: Option<String>,

    /// What the operator remembers of a rollout. It is here because `kubectl replace` leaves the status alone.
    #[serde(default, skip_serializing_if = "Journal::is_empty")]
    pub journal: Journal,

    #[serde(flatten)]
    pub scaling: ScalingStatus,
}

/// The pod fields that es-operator's CRD has and our Kubernetes types lack, each after one that it sits beside. Left out,
/// they would be pruned from stored data sets as soon as the CRD is replaced.
const NEWER_POD_FIELDS: [(&str, &str); 5] = [
    ("hostname", "hostnameOverride"),
    ("hostname", "workloadRef"),
    ("readinessProbe", "restartPolicyRules"),
    ("secretKeyRef", "fileKeyRef"),
    ("serviceAccountToken", "podCertificate"),
];

fn pod_spec(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = undescribed::<PodSpec>(generator);
    let mut widen = RecursiveTransform(|schema: &mut Schema| {
        let Some(Value::Object(fields)) = schema.get_mut("properties") else { return };
        for (neighbour, field) in NEWER_POD_FIELDS {
            if fields.contains_key(neighbour) {
                fields.entry(field).or_insert_with(|| json!({"x-kubernetes-preserve-unknown-fields": true}));
            }
        }
    });
    widen.transform(&mut schema);
    schema
}

/// The CustomResourceDefinition of ElasticsearchDataSet.
pub fn dataset_crd() -> CustomResourceDefinition {
    unobserved_by_default(ElasticsearchDataSet::crd())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crd_fits_in_the_annotation_that_kubectl_apply_writes() {
        let size = serde_json::to_vec(&dataset_crd()).unwrap().len();
        assert!(size < 200 * 1024, "{size} bytes");
    }

    #[test]
    fn the_schema_has_the_pod_fields_that_are_newer_than_our_types() {
        let crd = json!(dataset_crd());
        let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        for path in [
            "hostnameOverride",
            "workloadRef",
            "containers.restartPolicyRules",
            "initContainers.env.valueFrom.fileKeyRef",
            "volumes.projected.sources.podCertificate",
        ] {
            let names = ["template", "spec"].into_iter().chain(path.split('.'));
            let field = names.fold(spec, |schema, name| &schema.get("items").unwrap_or(schema)["properties"][name]);
            assert!(field.is_object(), "{path}");
        }
    }

    #[test]
    fn a_status_that_es_operator_wrote_is_read() {
        let written = json!({
            "observedGeneration": 4,
            "replicas": 3,
            "lastScaleUpStarted": "2026-03-01T10:00:00Z",
            "lastScaleDownStarted": null,
        });
        let status = ElasticsearchDataSetStatus::deserialize(written).unwrap();
        assert_eq!((status.conditions.observed_generation, status.replicas), (4, Some(3)));
        assert_eq!(status.scaling.last_scale_up_started, "2026-03-01T10:00:00Z".parse().ok());
        assert_eq!(status.scaling.last_scale_down_started, None);
    }
}
