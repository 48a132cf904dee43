//! Inputs so large that work in the square of their size would take many minutes.

use serde_json::{Value, json};
use trueup_health::Verdict::{self, Failed, Progressing, Ready};
use trueup_health::{Evidence, Judge, Judgement, Related};

use crate::fixtures::*;

const MANY: usize = 20_000;

fn many(make: impl FnMut(usize) -> Value) -> Vec<Value> {
    (0..MANY).map(make).collect()
}

/// An adopted set, with a label that all have and two of its own.
fn set(n: usize, replicas: usize) -> Value {
    let labels = json!({"app": "pg", "shard": n.to_string(), format!("is-{n}"): "true"});
    let mut set = json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "metadata": {"name": format!("set-{n}"), "namespace": "db", "generation": 2, "labels": labels},
        "spec": {"replicas": replicas, "updateStrategy": {"type": "OnDelete"}},
        "status": {"observedGeneration": 2, "updateRevision": "new"},
    });
    for counter in ["replicas", "readyReplicas", "updatedReplicas"] {
        set["status"][counter] = replicas.into();
    }
    set
}

fn rollout(name: &str, spec: &Value, sets: impl IntoIterator<Item = usize>) -> Value {
    let record = |n| json!({"name": format!("set-{n}"), "generation": 2, "updateRevision": "new"});
    let records: Vec<_> = sets.into_iter().map(record).collect();
    json!({
        "apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout",
        "metadata": {"name": name, "namespace": "db", "generation": 2}, "spec": spec,
        "status": {"observedGeneration": 2, "statefulSets": records, "conditions": [condition("Ready", "True", "Complete")]},
    })
}

/// Judges every object but the pods and Events, with all of them as evidence.
fn judge_all(objects: &[Value]) -> Vec<Judgement> {
    let (judge, mut evidence) = (Judge::new(), objects.iter().collect::<Evidence<'_>>());
    for kind in [Related::Pod, Related::StatefulSet, Related::Deployment, Related::DaemonSet] {
        evidence.mark_complete(kind, None);
    }
    let subjects = objects.iter().filter(|object| object["kind"] != "Pod" && object["kind"] != "Event");
    subjects.map(|object| judge.judge(object, &evidence, NOW)).collect()
}

#[track_caller]
fn assert_all(judgements: &[Judgement], verdict: Verdict, reason: &str) {
    assert!(judgements.len() >= MANY);
    for judgement in judgements {
        assert_is(judgement, verdict, reason);
    }
}

#[test]
fn one_rollout_claims_many_sets() {
    let mut objects = many(|n| set(n, 0));
    let one_of_all = json!({"key": "shard", "operator": "In", "values": many(|n| n.to_string().into())});
    for spec in [
        json!({"selector": {"matchLabels": {"app": "pg"}}}),
        json!({"selector": {"matchExpressions": [one_of_all]}}),
        json!({"statefulSets": many(|n| format!("set-{n}").into())}),
    ] {
        objects.push(rollout("all", &spec, 0..MANY));
        let judgements = judge_all(&objects);
        assert_all(&judgements[..MANY], Ready, "ScaledToZero");
        assert_is(&judgements[MANY], Ready, "Complete");
        objects.pop();
    }
}

#[test]
fn one_sets_crash_fails_the_many_others_of_its_rollout() {
    let mut objects = many(|n| set(n, 1));
    objects.extend(many(|n| pod_of(&objects[n], 0, "new")));
    spoil(&mut objects, MANY, crashing(5));
    let stalled = json!({"status": {"conditions": [condition("Stalled", "True", "CrashLoopBackOff")]}});
    objects.push(rollout("all", &json!({"selector": {}}), 0..MANY).with(stalled));
    assert_all(&judge_all(&objects), Failed, "CrashLoopBackOff");
}

#[test]
fn many_rollouts_each_select_a_set_by_expression() {
    let mut objects = many(|n| set(n, 0));
    let waiting = json!({"status": {"conditions": [condition("Ready", "False", "Soaking")]}});
    objects.extend(many(|n| {
        let own = match n % 2 {
            0 => json!({"key": "shard", "operator": "In", "values": [n.to_string(), "none"]}),
            _ => json!({"key": format!("is-{n}"), "operator": "Exists"}),
        };
        let shared = json!({"key": "app", "operator": "In", "values": ["pg"]});
        rollout(&n.to_string(), &json!({"selector": {"matchExpressions": [shared, own]}}), [n]).with(waiting.clone())
    }));
    assert_all(&judge_all(&objects), Progressing, "Soaking");
}

#[test]
fn a_journal_has_a_step_for_each_of_many_pods() {
    let set = set(0, MANY);
    let mut objects = many(|n| pod_of(&set, n, "new"));
    let steps = (0..5 * MANY).rev().map(|n| json!({"pod": format!("set-0-{n}"), "phase": "Verifying"}));
    let journal = json!({"status": {"journal": {"steps": steps.collect::<Vec<_>>()}}});
    objects.extend([rollout("one", &json!({"statefulSets": ["set-0", "set-0"]}), [0]).with(journal), set]);
    let judgements = judge_all(&objects);
    for at in [0, 1] {
        assert_eq!(judgements[at].pods.iter().filter(|pod| pod.detail.as_deref() == Some("Verifying")).count(), MANY);
    }
}

#[test]
fn many_owners_each_roll_a_set_and_one_owner_rolls_many() {
    let data_set = |name: &str, sets: std::ops::Range<usize>| {
        rollout(name, &json!({}), sets).with(json!({"apiVersion": "zalando.org/v1", "kind": "ElasticsearchDataSet"}))
    };
    let mut objects = many(|n| data_set(&n.to_string(), n..n + 1));
    objects.push(data_set("large", MANY..2 * MANY));
    let owners: Vec<_> = objects.iter().map(owned_by).collect();
    objects.extend((0..2 * MANY).map(|n| set(n, 0).with(owners[n.min(MANY)].clone())));
    let judgements = judge_all(&objects);
    assert_all(&judgements[..=MANY], Ready, "Complete");
    assert_all(&judgements[MANY + 1..], Ready, "ScaledToZero");
}

#[test]
fn one_set_has_many_events() {
    let set = set(0, 1);
    let mut objects = many(|n| warning(&set, "FailedCreate", "over quota", n.try_into().unwrap()));
    objects.push(set);
    assert_says(&judge_all(&objects)[0], "over quota");
}

#[test]
fn many_services_miss_many_pods() {
    let mut objects = many(|n| {
        object("v1", "Pod", &n.to_string()).with(json!({"metadata": {"labels": {"app": "pg", "shard": n.to_string()}}}))
    });
    objects.extend(many(|n| {
        object("v1", "Service", &n.to_string())
            .with(json!({"spec": {"selector": {"app": "pg", "shard": format!("{n}x")}}}))
    }));
    assert_all(&judge_all(&objects), Ready, "NoPodsSelected");
}

#[test]
fn one_pod_reads_many_config_maps() {
    let written = json!({"metadata": {"managedFields": [{"time": ago(5), "fieldsV1": {"f:data": {"f:key": {}}}}]}});
    let mut objects = many(|n| object("v1", "ConfigMap", &n.to_string()).with(written.clone()));
    let sources = many(|n| json!({"configMapRef": {"name": n.to_string()}}));
    objects.push(pod("reader").with(json!({"spec": {"containers": [{"name": "app", "envFrom": sources}]}})));
    assert_all(&judge_all(&objects), Ready, "PodsNotRestarted");
}
