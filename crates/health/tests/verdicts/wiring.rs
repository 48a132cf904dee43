//! Objects that exist and have no effect: a Service with no pods, and configuration that no pod has read.

use serde_json::{Value, json};
use trueup_health::Verdict::Ready;
use trueup_health::{Evidence, Judge, Judgement, Related, Wanted};

use crate::fixtures::*;

const SELECTABLE: [Related; 4] = [Related::Pod, Related::Deployment, Related::StatefulSet, Related::DaemonSet];

fn service(selector: &Value) -> Value {
    object("v1", "Service", "web").with(json!({"spec": {"selector": selector}}))
}

fn workload(name: &str, labels: &Value) -> Value {
    object("apps/v1", "Deployment", name).with(json!({"spec": {"template": {"metadata": {"labels": labels}}}}))
}

fn judge_service(service: &Value, related: &[Value]) -> Judgement {
    let mut evidence: Evidence<'_> = related.iter().collect();
    for kind in SELECTABLE {
        evidence.mark_complete(kind, Some("db"));
    }
    Judge::new().judge(service, &evidence, NOW)
}

#[test]
fn a_service_that_selects_nothing_is_ready_and_names_the_nearest_miss() {
    let others = [workload("api", &json!({"app": "api"})), workload("web", &json!({"app": "web", "tier": "front"}))];
    for (selector, nearest) in [
        (json!({"app": "wbe"}), "the nearest is Deployment web, with app=web"),
        (json!({"app": "api", "tier": "back"}), "the nearest is Deployment api, with no tier"),
        (json!({"job": "nightly"}), "its selector job=nightly matches no pod"),
    ] {
        let judgement = judge_service(&service(&selector), &others);
        assert_is(&judgement, Ready, "NoPodsSelected");
        assert_says(&judgement, nearest);
    }
    let balanced = service(&json!({"app": "wbe"}))
        .with(json!({"spec": {"type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"ip": "10.0.0.1"}]}}}));
    assert_is(&judge_service(&balanced, &others), Ready, "NoPodsSelected");
}

#[test]
fn nothing_is_said_of_a_service_that_has_pods_or_needs_none_or_whose_pods_are_unknown() {
    let selecting = service(&json!({"app": "pg"}));
    for judgement in [
        judge_service(&selecting, &[pod("pg-0")]),
        judge_service(&selecting, &[workload("idle", &json!({"app": "pg", "more": "1"}))]),
        judge_service(&service(&json!({})), &[]),
        judge_service(&selecting.clone().with(json!({"spec": {"type": "ExternalName"}})), &[]),
        judge(&selecting, &[]),
    ] {
        assert_is(&judgement, Ready, "Exists");
    }
}

#[test]
fn a_service_that_comes_with_its_workload_wants_no_more_evidence() {
    let peers = [workload("web", &json!({"app": "web"}))];
    let peers = peers.iter().collect();
    assert_eq!(Wanted::by(&service(&json!({"app": "web"})), &peers), []);
    assert_eq!(Wanted::by(&service(&json!({"app": "wbe"})), &peers), SELECTABLE.map(Wanted::List));
}

/// Made an hour ago with the keys `a` and `b`. Then another manager wrote these fields.
fn settings(kind: &str, fields: &Value, seconds_ago: i64) -> Value {
    let made = json!({"time": ago(3600), "fieldsV1": {"f:data": {".": {}, "f:a": {}, "f:b": {}}}});
    let entries = json!([made, {"time": ago(seconds_ago), "fieldsV1": fields}]);
    object("v1", kind, "settings").with(json!({"metadata": {"managedFields": entries}}))
}

fn edited(kind: &str) -> Value {
    settings(kind, &json!({"f:data": {"f:a": {}}}), 5)
}

/// A pod of the set `pg` whose container started 3,002 seconds ago.
fn reader(ordinal: usize, container: Value) -> Value {
    let volumes = json!([
        {"name": "map", "configMap": {"name": "settings"}},
        {"name": "secret", "secret": {"secretName": "settings"}},
        {"name": "both", "projected": {"sources": [{"configMap": {"name": "settings"}}, {"secret": {"name": "settings"}}]}},
    ]);
    let spec = json!({"containers": [container.with(json!({"name": "app"}))], "volumes": volumes});
    pod_of(&stateful_set("pg"), ordinal, "new").with(json!({"spec": spec}))
}

fn by_variable(field: &str, key: &str) -> Value {
    json!({"env": [{"name": "A", "valueFrom": {field: {"name": "settings", "key": key}}}]})
}

#[test]
fn configuration_that_is_newer_than_its_pods_is_ready_and_gives_the_way_out() {
    let (frozen, mounted) = ("read only at the start", "does not reload its files");
    for (kind, container, words) in [
        ("ConfigMap", by_variable("configMapKeyRef", "a"), frozen),
        ("Secret", by_variable("secretKeyRef", "a"), frozen),
        ("ConfigMap", json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}), frozen),
        ("Secret", json!({"envFrom": [{"secretRef": {"name": "settings"}}]}), frozen),
        ("ConfigMap", json!({"volumeMounts": [{"name": "map", "subPath": "a"}]}), frozen),
        ("Secret", json!({"volumeMounts": [{"name": "secret"}]}), mounted),
        ("Secret", json!({"volumeMounts": [{"name": "both"}]}), mounted),
    ] {
        let judgement = judge(&edited(kind), &[reader(1, container.clone()), reader(0, container)]);
        assert_is(&judgement, Ready, "PodsNotRestarted");
        for words in [words, "after pod pg-0 and 1 more started", "`kubectl rollout restart statefulset/pg`"] {
            assert_says(&judgement, words);
        }
    }
}

#[test]
fn nothing_is_said_of_configuration_that_its_pods_have_or_are_about_to_get() {
    let (map, pod) = (edited("ConfigMap"), reader(0, by_variable("configMapKeyRef", "a")));
    let rolling = stateful_set("pg").with(json!({"status": {"updateRevision": "newer"}}));
    let replica_set = |name: &str, revision: &str| {
        object("apps/v1", "ReplicaSet", name)
            .with(owned_by(&workload("web", &Value::Null)))
            .with(json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": revision}}}))
    };
    let (old, new) = (replica_set("web-a", "9"), replica_set("web-b", "10"));
    let [of_old, of_new] = [&old, &new].map(|set| pod.clone().with(owned_by(set)));
    assert_says(&judge(&map, &[of_new, old.clone(), new.clone()]), "restart deployment/web");
    for judgement in [
        judge(&settings("ConfigMap", &json!({"f:metadata": {"f:labels": {}}}), 5), std::slice::from_ref(&pod)),
        judge(&settings("ConfigMap", &json!({"f:data": {"f:a": {}}}), 3002), std::slice::from_ref(&pod)),
        judge(&map, &[reader(0, by_variable("configMapKeyRef", "b"))]),
        judge(&map, &[reader(0, by_variable("secretKeyRef", "a"))]),
        judge(&map, &[pod.clone().with(ready_for(1))]),
        judge(&map, &[pod.clone().with(deleted())]),
        judge(&map, &[pod.clone().with(json!({"status": {"phase": "Succeeded"}}))]),
        judge(&map, &[pod.clone(), rolling]),
        judge(&map, &[of_old, old, new]),
    ] {
        assert_is(&judgement, Ready, "Exists");
    }
}

#[test]
fn a_registrys_pod_on_trial_is_a_cause_only_if_more_than_its_gate_holds_it() {
    let conditions =
        [condition("Ready", "False", "ImagesOutOfReach"), condition("Stalled", "True", "ImagesOutOfReach")];
    let registry = object("operator.kyma-project.io/v1alpha1", "DockerRegistry", "default")
        .with(json!({"status": {"observedGeneration": 2, "conditions": conditions}}));
    let trial = object("apps/v1", "Deployment", "dockerregistry-trial").with(owned_by(&registry)).with(json!({
        "spec": {"replicas": 1, "selector": {}},
        "status": {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1},
    }));
    let on_trial =
        pod("dockerregistry-trial-a-1").with(owned_by(&object("apps/v1", "ReplicaSet", "dockerregistry-trial-a")));
    let causes = |state: Value| {
        let judgement = judge(&registry, &[trial.clone(), on_trial.clone().with(state)]);
        assert_eq!(judgement.reason, "ImagesOutOfReach");
        judgement.causes.into_iter().map(|cause| cause.kind).collect::<Vec<_>>()
    };
    let gated = json!({"status": {"conditions": [condition("Ready", "False", "ReadinessGatesNotReady")]}});
    assert_eq!(causes(gated), [""; 0]);
    assert_eq!(causes(crashing(1)), ["Deployment", "Pod"]);
}
