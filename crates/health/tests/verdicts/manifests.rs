//! Manifests against live objects. What real tools and servers do to a manifest is tested on the cluster.

use serde_json::{Value, json};
use trueup_health::{Judgement, Manifest, Verdict};

use crate::fixtures::yaml;

/// What is said of a Ready object that has this manifest.
fn said(manifest: Value, live: &Value) -> String {
    Manifest::new(manifest).compare(live, &[]).amend(Judgement::new(Verdict::Ready, "Exists", "")).message
}

fn widget(spec: Value) -> Value {
    let mut widget = yaml("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
    widget["spec"] = spec;
    widget
}

fn pod(container: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [container]}})
}

fn managed(mut object: Value, managers: &str) -> Value {
    object["metadata"]["managedFields"] = yaml(managers);
    object
}

#[test]
fn only_a_quantity_or_a_duration_may_be_spelt_otherwise() {
    let live = widget(json!({"every": "1h0m0s", "limits": {"cpu": "500m"}, "version": "1.1", "ratio": 1}));
    assert_eq!(said(widget(json!({"every": "60m", "limits": {"cpu": 0.5}, "ratio": 1.0})), &live), "");
    assert_eq!(said(widget(json!({"every": "61m"})), &live), "spec.every is not what the manifest says");
    assert_eq!(said(widget(json!({"version": "1.10"})), &live), "spec.version is not what the manifest says");
}

#[test]
fn of_a_variable_that_is_set_twice_the_last_counts() {
    let env = |values: &[&str]| {
        pod(
            &json!({"name": "app", "env": values.iter().map(|value| json!({"name": "A", "value": value})).collect::<Value>()}),
        )
    };
    assert_eq!(said(env(&["1", "2"]), &env(&["1", "2"])), "");
    assert_eq!(said(env(&["1", "2"]), &env(&["2"])), "");
    assert_eq!(
        said(env(&["2", "1"]), &env(&["1", "2"])),
        "spec.containers[app].env[A].value is not what the manifest says"
    );
}

#[test]
fn a_zero_that_an_operator_has_dropped_is_no_difference() {
    let (manifest, applier) =
        (widget(json!({"size": 1, "cache": false})), "{manager: ci, fieldsV1: {f:spec: {f:size: {}}}}");
    let live = |managers: String| managed(widget(json!({"size": 1})), &managers);
    assert!(said(manifest.clone(), &live(format!("[{applier}]"))).starts_with("spec.cache is in the manifest"));
    let operator = "{manager: operator, fieldsV1: {f:metadata: {f:finalizers: {}}}}";
    assert_eq!(said(manifest, &live(format!("[{applier}, {operator}]"))), "");
}

#[test]
fn the_only_manager_of_an_object_has_taken_nothing_from_anybody() {
    let live =
        managed(widget(json!({"size": 1})), "[{manager: ci, operation: Update, fieldsV1: {f:spec: {f:size: {}}}}]");
    assert_eq!(said(widget(json!({"size": 2})), &live), "spec.size is 1, and the manifest says 2");
}

#[test]
fn a_secret_shows_in_no_message_and_an_encrypted_one_is_only_named() {
    let secret = |data| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": data});
    let (manifest, live) = (Manifest::new(secret(json!({"image": "bmV3"}))), secret(json!({"image": "b2xk"})));
    let comparison = manifest.compare(&live, &[]);
    let shown = format!("{manifest:?} {comparison:?} {:?}", comparison.amend(Judgement::new(Verdict::Ready, "", "")));
    assert!(shown.contains("data.image is not") && !shown.contains("bmV3") && !shown.contains("b2xk"), "{shown}");

    let mut encrypted = secret(json!({"image": "ENC[AES256_GCM,data:x]"}));
    encrypted["sops"] = json!({"version": "3.9.0"});
    assert_eq!(said(encrypted, &live), "");
}

/// Work that grew with the square of a list's length would not end.
#[test]
fn long_lists_are_compared_in_linear_time() {
    let list = |key: &str, numbers: &mut dyn Iterator<Item = u32>| {
        widget(json!({"items": numbers.map(|number| json!({key: number.to_string()})).collect::<Value>()}))
    };
    assert_eq!(said(list("name", &mut (0..50_000).rev()), &list("name", &mut (0..50_000))), "");
    assert_ne!(said(list("name", &mut (50_000..100_000)), &list("name", &mut (0..50_000))), "");
    assert_ne!(said(list("host", &mut (0..10_000).rev()), &list("host", &mut (0..10_000))), "");
}
