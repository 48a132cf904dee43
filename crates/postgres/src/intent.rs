//! What a manifest asks of a stored object, and whether the object already says so.

use kube_core::{DynamicObject, ResourceExt};
use serde_json::{Value, json};
use trueup_reconcile::json::{self, drop_nulls, is_subset, merge, replacing};

use crate::{
    cluster::{CLUSTER_LABEL, Cluster},
    manifests::{ChildKind, Manifest},
};

/// A digest of the manifest last written. It tells when something has been taken out of that.
const INTENT: &str = "trueup.dev/intent";
/// A digest of the spec as the API server stored it then, defaults included. It tells of any edit since. It is a
/// label, as a new annotation would give a Deployment a new generation.
const STORED: &str = "trueup.dev/stored";

/// Whether this is the manifest that was last written to the object. One that we see for the first time may have been
/// restored with other UIDs in it than its digest was made from, so its spec counts too.
pub fn was_written(cluster: &Cluster, manifest: Manifest, live: &DynamicObject) -> bool {
    let wanted = complete(cluster, manifest, Some(live));
    has_intent(&wanted, live)
        || (!live.labels().contains_key(STORED) && is_current(&wanted["spec"], &live.data["spec"]))
}

/// Whether what is wanted is what was last written, so that any difference is somebody else's doing.
pub fn has_intent(wanted: &Value, live: &DynamicObject) -> bool {
    wanted["metadata"]["annotations"][INTENT].as_str() == live.annotations().get(INTENT).map(String::as_str)
}

/// A spec, less what others rightly set or nobody can change.
fn own_part(kind: ChildKind, spec: &Value) -> Value {
    let others: &[&str] = match kind {
        ChildKind::StatefulSet => &["replicas", "volumeClaimTemplates"],
        ChildKind::Service => {
            &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort", "loadBalancerClass"]
        }
        _ => &[],
    };
    let mut spec = spec.clone();
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|key, _| !others.contains(&key.as_str()));
    }
    spec
}

/// The label [`STORED`] for the object's spec, unless it has that already, or has no spec.
pub fn stored_label(kind: ChildKind, live: &DynamicObject) -> Option<Value> {
    let digest = json::digest(&own_part(kind, live.data.get("spec")?));
    (live.labels().get(STORED) != Some(&digest)).then(|| json!({STORED: digest}))
}

/// Whether somebody else has changed its spec. One that has no label yet is taken as it is, so that nothing restarts.
pub fn is_edited(kind: ChildKind, live: &DynamicObject) -> bool {
    live.labels().contains_key(STORED) && stored_label(kind, live).is_some()
}

/// The merge patch that leaves no more in the spec than is wanted. An apply would keep what others have added.
pub fn spec_patch(kind: ChildKind, wanted: &Value, live: &DynamicObject) -> Option<Value> {
    let mut spec = replacing(&own_part(kind, live.data.get("spec")?), &own_part(kind, &wanted["spec"]));
    // It can be set only as the type changes.
    if let Some(class) = wanted["spec"].get("loadBalancerClass") {
        spec["loadBalancerClass"] = class.clone();
    }
    Some(json!({"spec": spec}))
}

/// The manifest as the API server takes it.
pub fn complete(cluster: &Cluster, Manifest { kind, name, mut body }: Manifest, live: Option<&DynamicObject>) -> Value {
    // In a Secret, a null is a key that must go.
    if kind != ChildKind::Secret {
        drop_nulls(&mut body);
    }
    let mut intent = body.clone();
    if let Some(data) = intent.get_mut("data").and_then(Value::as_object_mut) {
        data.values_mut().for_each(|secret| drop(secret.take()));
    }
    if kind == ChildKind::StatefulSet {
        // The count is the engine's, and Kubernetes lets nobody change the claim templates.
        for field in ["replicas", "volumeClaimTemplates"] {
            intent["spec"][field] = Value::Null;
            if let Some(live) = live {
                body["spec"][field] = live.data["spec"][field].clone();
            }
        }
    }
    let mut metadata = json!({"name": name, "namespace": cluster.name.namespace, "labels": {CLUSTER_LABEL: cluster.name.name}, "annotations": {INTENT: json::digest(&intent)}});
    if !kind.outlives_the_cluster() {
        metadata["ownerReferences"] = json!([cluster.owner_reference()]);
    }
    let resource = kind.resource();
    merge(&mut body, json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}));
    body
}

/// Whether `live` says all that `wanted` does. The server spells quantities its own way, and leaves out some fields that
/// are false or zero, so an edit of those is left to [`INTENT`] and [`STORED`].
pub fn is_current(wanted: &Value, live: &Value) -> bool {
    is_subset(
        &without(wanted, |key, value| is_quantity(key) || *value == false || (*value == 0 && key != "replicas")),
        live,
    )
}

pub fn without_quantities(value: &Value) -> Value {
    without(value, |key, _| is_quantity(key))
}

fn is_quantity(key: &str) -> bool {
    ["requests", "limits", "sizeLimit", "divisor"].contains(&key)
}

fn without(value: &Value, is_left_out: fn(&str, &Value) -> bool) -> Value {
    match value {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, field)| !is_left_out(key, field));
            kept.map(|(key, field)| (key.clone(), without(field, is_left_out))).collect()
        }
        Value::Array(items) => items.iter().map(|item| without(item, is_left_out)).collect(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::from_value;

    use super::*;
    use crate::manifests::{Edition, members, secrets};

    fn set(resources: &Value, replicas: u32, live: Option<&DynamicObject>) -> Value {
        let cluster = Cluster::example(json!({"instances": [{"dataVolumeClaimSpec": {}, "resources": resources}]}));
        complete(
            &cluster,
            members::stateful_set(&cluster, &cluster.spec.instances[0], replicas, Edition::Latest, None),
            live,
        )
    }

    #[test]
    fn a_users_secret_loses_the_keys_of_a_pooler_or_a_database_that_has_gone() {
        let secret = |spec: Value| {
            let cluster = Cluster::example(spec);
            complete(&cluster, secrets::for_user(&cluster, &cluster.users()[0], b"p"), None)
        };
        let (full, bare) = (secret(json!({"proxy": {"pgBouncer": {}}})), secret(json!({"users": [{"name": "shop"}]})));
        assert!(!is_current(&bare, &full));
        for key in full["data"].as_object().unwrap().keys() {
            let stays = ["user", "password", "host", "port"].contains(&key.as_str());
            assert_eq!(bare["data"].get(key).map(Value::is_string), Some(stays), "{key}");
        }

        let mut stored = bare.clone();
        drop_nulls(&mut stored);
        assert!(is_current(&bare, &stored));
    }

    #[test]
    fn any_edit_of_the_spec_but_the_count_is_noticed_and_taken_out() {
        let wanted = set(&json!({"limits": {"cpu": "1"}}), 3, None);
        let mut stored = wanted.clone();
        let note = stored_label(ChildKind::StatefulSet, &from_value(stored.clone()).unwrap()).unwrap();
        merge(&mut stored, json!({"metadata": {"labels": note}, "spec": {"replicas": 9}}));
        assert!(!is_edited(ChildKind::StatefulSet, &from_value(stored.clone()).unwrap()));

        let mut containers = wanted["spec"]["template"]["spec"]["containers"].clone();
        containers[0]["resources"]["limits"]["cpu"] = "2".into();
        for edit in [json!({"containers": containers}), json!({"nodeSelector": {"a": "b"}})] {
            let mut edited = stored.clone();
            merge(&mut edited["spec"]["template"]["spec"], edit);
            let live = from_value(edited.clone()).unwrap();
            assert!(is_edited(ChildKind::StatefulSet, &live));
            merge(&mut edited, spec_patch(ChildKind::StatefulSet, &wanted, &live).unwrap());
            drop_nulls(&mut edited);
            assert_eq!(edited, stored);
        }
    }

    #[test]
    fn only_a_new_intent_or_somebody_elses_edit_is_written() {
        let half = json!({"limits": {"cpu": "0.5"}});
        let mut stored = set(&half, 3, None);
        stored["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "500m".into();
        stored["spec"]["revisionHistoryLimit"] = 10.into();
        let live: DynamicObject = from_value(stored.clone()).unwrap();

        assert!(is_current(&set(&half, 5, Some(&live)), &stored));
        assert!(!is_current(&set(&json!({"limits": {"cpu": "1"}}), 3, Some(&live)), &stored));
        assert!(!is_current(&set(&json!({}), 3, Some(&live)), &stored));
        stored["spec"]["template"]["spec"]["containers"][0]["image"] = "by hand".into();
        assert!(!is_current(&set(&half, 3, Some(&live)), &stored));
    }
}
