//! Pods, read without their managedFields. We never use those, and they are a third of the parsing.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{Pod, PodSpec, PodStatus},
    apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, ObjectMeta, OwnerReference, Time},
};
use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub struct BarePod {
    #[serde(with = "Metadata")]
    pub metadata: ObjectMeta,
    spec: Option<PodSpec>,
    status: Option<PodStatus>,
}

impl From<BarePod> for Pod {
    fn from(BarePod { metadata, spec, status }: BarePod) -> Self {
        Self { metadata, spec, status }
    }
}

/// The compiler keeps this the same as [`ObjectMeta`].
#[derive(Deserialize)]
#[serde(remote = "ObjectMeta", rename_all = "camelCase")]
struct Metadata {
    #[serde(skip)]
    managed_fields: Option<Vec<ManagedFieldsEntry>>,
    annotations: Option<BTreeMap<String, String>>,
    creation_timestamp: Option<Time>,
    deletion_grace_period_seconds: Option<i64>,
    deletion_timestamp: Option<Time>,
    finalizers: Option<Vec<String>>,
    generate_name: Option<String>,
    generation: Option<i64>,
    labels: Option<BTreeMap<String, String>>,
    name: Option<String>,
    namespace: Option<String>,
    owner_references: Option<Vec<OwnerReference>>,
    resource_version: Option<String>,
    self_link: Option<String>,
    uid: Option<String>,
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn nothing_but_the_managed_fields_is_lost() {
        let metadata = json!({
            "name": "web-0", "resourceVersion": "7", "deletionTimestamp": "2026-03-01T00:00:00Z",
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web", "uid": "1"}],
            "managedFields": [{"manager": "kubelet"}],
        });
        let pod =
            json!({"kind": "Pod", "metadata": metadata, "spec": {"nodeName": "a"}, "status": {"phase": "Running"}});
        let mut whole: Pod = from_value(pod.clone()).unwrap();
        assert!(whole.metadata.managed_fields.take().is_some());
        assert_eq!(Pod::from(from_value::<BarePod>(pod).unwrap()), whole);
    }
}
