//! The children of a data set, as es-operator would write them.
//!
//! They are built from the data set's JSON and not from typed values. A pod template that lost or gained one field on
//! the way would be a new revision, and every pod would restart.

use kube_core::{DynamicObject, ResourceExt};
use serde_json::{Value, json};
use trueup_reconcile::json::digest;

use crate::resource::{DATA_SET_LABEL, KIND};

/// On the StatefulSet: the generation of the data set that it carries.
const PARENT_GENERATION: &str = "operator.zalando.org/parent-generation";
/// In the pod template, from `kubectl rollout restart`, which is a request and no drift.
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
pub const HTTP_PORT: u16 = 9200;

pub fn budget(data_set: &DynamicObject) -> Value {
    let spec = json!({"maxUnavailable": 0, "selector": {"matchLabels": selector(data_set)}});
    child(data_set, "policy/v1", "PodDisruptionBudget", &spec)
}

pub fn service(data_set: &DynamicObject) -> Value {
    let port = json!({"name": "elasticsearch", "protocol": "TCP", "port": HTTP_PORT, "targetPort": HTTP_PORT});
    child(data_set, "v1", "Service", &json!({"type": "ClusterIP", "selector": selector(data_set), "ports": [port]}))
}

/// It has no retention policy for its claims, so neither scaling down nor deleting it deletes a volume.
pub fn stateful_set(data_set: &DynamicObject, replicas: Option<u32>) -> Value {
    let spec = json!({
        "replicas": replicas,
        "serviceName": data_set.name_any(),
        "selector": {"matchLabels": selector(data_set)},
        "podManagementPolicy": "Parallel",
        "updateStrategy": {"type": "OnDelete"},
        "template": template(data_set),
        "volumeClaimTemplates": data_set.data["spec"]["volumeClaimTemplates"],
    });
    let mut set = child(data_set, "apps/v1", "StatefulSet", &spec);
    set["metadata"]["annotations"] = json!({PARENT_GENERATION: generation(data_set)});
    set
}

pub fn carries_generation(set: &DynamicObject, data_set: &DynamicObject) -> bool {
    set.annotations().get(PARENT_GENERATION) == Some(&generation(data_set))
}

/// A digest of a stored set's template. The API server fills in defaults, so the spec's cannot be compared with it.
pub fn template_digest(set: &DynamicObject) -> String {
    digest(&set.data["spec"]["template"])
}

/// The live set as it should be. The count is the engine's, and Kubernetes lets nobody change the claim templates.
/// A template that we see for the first time stays, so that a takeover restarts no pod.
pub fn updated_set(data_set: &DynamicObject, live: &DynamicObject) -> DynamicObject {
    let mut set = live.clone();
    let is_edited =
        data_set.data["status"]["templateDigest"].as_str().is_some_and(|ours| ours != template_digest(live));
    if is_edited || !carries_generation(live, data_set) {
        let mut wanted = template(data_set);
        let restart = &live.data["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT];
        if restart.is_string() && wanted["metadata"]["annotations"][RESTARTED_AT].is_null() {
            wanted["metadata"]["annotations"][RESTARTED_AT] = restart.clone();
        }
        set.data["spec"]["template"] = wanted;
        set.annotations_mut().insert(PARENT_GENERATION.into(), generation(data_set));
    }
    if set.data["spec"]["updateStrategy"]["type"] != "OnDelete" {
        set.data["spec"]["updateStrategy"] = json!({"type": "OnDelete"});
    }
    for (key, value) in data_set.labels() {
        set.labels_mut().insert(key.clone(), value.clone());
    }
    set
}

fn template(data_set: &DynamicObject) -> Value {
    let template = &data_set.data["spec"]["template"];
    let mut labels = template["metadata"]["labels"].as_object().cloned().unwrap_or_default();
    labels.entry(DATA_SET_LABEL).or_insert_with(|| data_set.name_any().into());
    json!({"metadata": {"labels": labels, "annotations": template["metadata"]["annotations"]}, "spec": template["spec"]})
}

fn child(data_set: &DynamicObject, api_version: &str, kind: &str, spec: &Value) -> Value {
    let name = data_set.name_any();
    let owner = json!({"apiVersion": "zalando.org/v1", "kind": KIND, "name": name, "uid": data_set.uid()});
    let (namespace, labels) = (data_set.namespace(), &data_set.metadata.labels);
    let metadata = json!({"name": name, "namespace": namespace, "labels": labels, "ownerReferences": [owner]});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn selector(data_set: &DynamicObject) -> Value {
    json!({DATA_SET_LABEL: data_set.name_any()})
}

fn generation(data_set: &DynamicObject) -> String {
    data_set.metadata.generation.unwrap_or_default().to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::from_value;

    use super::*;

    fn data_set(generation: i64, pod: &Value) -> DynamicObject {
        let metadata = json!({"name": "hot", "uid": "1", "generation": generation});
        from_value(json!({"metadata": metadata, "spec": {"template": {"spec": pod}}})).unwrap()
    }

    #[test]
    fn a_pod_field_that_is_newer_than_trueup_reaches_the_set() {
        let pod = json!({"containers": [{"resources": {"limits": {"cpu": 1}}}], "notInventedYet": true});
        assert_eq!(stateful_set(&data_set(1, &pod), None)["spec"]["template"]["spec"], pod);
    }

    #[test]
    fn an_edit_of_the_template_is_taken_back_and_a_restart_is_not() {
        let mut data_set = data_set(1, &json!({"hostname": "a"}));
        let mut live: DynamicObject = from_value(stateful_set(&data_set, None)).unwrap();
        data_set.data["status"] = json!({"templateDigest": template_digest(&live)});
        live.data["spec"]["template"]["metadata"]["annotations"] = json!({RESTARTED_AT: "now"});
        let restarted = live.clone();
        live.data["spec"]["template"]["spec"]["subdomain"] = "by hand".into();
        assert_eq!(updated_set(&data_set, &live), restarted);
    }

    #[test]
    fn a_template_that_is_taken_over_stays_until_the_next_generation_and_the_count_for_good() {
        let live: DynamicObject = from_value(stateful_set(&data_set(1, &json!({"hostname": "a"})), Some(4))).unwrap();
        assert_eq!(updated_set(&data_set(1, &json!({"hostname": "b"})), &live), live);

        let next = data_set(2, &json!({"subdomain": "b"}));
        let updated = updated_set(&next, &live);
        assert_eq!(updated.data["spec"]["template"]["spec"], json!({"subdomain": "b"}));
        assert!(carries_generation(&updated, &next) && updated.data["spec"]["replicas"] == 4);
    }
}
