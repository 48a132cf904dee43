//! Probes: when a pod has met them, and when it is failing one.

use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing, Ready};
use trueup_health::{Evidence, Judge, Judgement, MAX_PROOF, PodState, Related};

use crate::fixtures::*;

pub const NOT_FOUND: &str = "HTTP probe failed with statuscode: 404";

/// With the defaults: every 10 s, three failures, and 30 s to stop.
pub fn probe(settings: Value) -> Value {
    json!({"httpGet": {"path": "/live?token=hunter2", "port": 80}}).with(settings)
}

pub fn having(probes: Value) -> Value {
    json!({"spec": {"containers": [json!({"name": "app"}).with(probes)]}})
}

pub fn liveness(settings: Value) -> Value {
    having(json!({"livenessProbe": probe(settings)}))
}

/// A pod that has been Ready from its container's start, this long ago.
pub fn up_for(seconds: i64, container: Value) -> Value {
    let status = json!({"name": "app", "ready": true, "state": {"running": {"startedAt": ago(seconds)}}});
    pod("pg-0").with(ready_for(seconds)).with(json!({"status": {"containerStatuses": [status.with(container)]}}))
}

pub fn failures(kind: &str, count: u32, first: i64, last: i64) -> Value {
    warning(&pod("pg-0"), "Unhealthy", &format!("{kind} probe failed: {NOT_FOUND}"), last).with(json!({
        "count": count, "firstTimestamp": ago(first), "involvedObject": {"fieldPath": "spec.containers{app}"},
    }))
}

pub fn judge_without_events(pod: &Value) -> Judgement {
    let mut evidence = Evidence::new();
    evidence.mark_forbidden(Related::Event, None);
    Judge::new().judge(pod, &evidence, NOW)
}

/// Judges a StatefulSet of this one pod, whose counters say that all is well.
pub fn judge_set(pod: Value, events: &[Value]) -> Judgement {
    let set = stateful_set("pg").with(json!({"spec": {"replicas": 1}, "status": {"replicas": 1, "readyReplicas": 1}}));
    let pod = pod.with(owned_by(&set)).with(json!({"metadata": {"labels": {"controller-revision-hash": "new"}}}));
    judge_live(&set, &[&[pod], events].concat())
}

#[test]
fn a_new_pod_is_ready_and_has_yet_to_meet_its_probes() {
    let ready = probe(json!({}));
    for (spec, with_events, without) in [
        (having(json!({"readinessProbe": ready})), None, None),
        (having(json!({})), Some(6), Some(6)),
        (liveness(json!({})), Some(14), Some(66)),
        (
            liveness(json!({"initialDelaySeconds": 20, "periodSeconds": 2, "terminationGracePeriodSeconds": 1})),
            Some(26),
            Some(33),
        ),
        (liveness(json!({"periodSeconds": 600})), Some(MAX_PROOF.as_secs()), Some(MAX_PROOF.as_secs())),
        (liveness(json!({"initialDelaySeconds": 300})), Some(6), Some(6)),
    ] {
        let pod = up_for(0, json!({})).with(spec);
        for (judgement, seconds) in [(judge_live(&pod, &[]), with_events), (judge_without_events(&pod), without)] {
            assert_eq!((judgement.verdict, judgement.proven_at()), (Ready, seconds.map(hence)), "{}", pod["spec"]);
        }
    }
}

#[test]
fn the_proof_counts_from_the_end_of_a_slow_start_and_covers_sidecars() {
    let startup = probe(json!({"failureThreshold": 60}));
    let slow = up_for(200, json!({})).with(having(json!({"startupProbe": startup, "livenessProbe": probe(json!({}))})));
    let just_ready = json!({"status": {"conditions": [condition("Ready", "True", "").with(since(0))]}});
    assert_eq!(judge_live(&slow.with(just_ready.clone()), &[]).proven_at(), Some(hence(14)));
    let steady = up_for(9000, json!({})).with(liveness(json!({}))).with(just_ready);
    assert!(judge_live(&steady, &[]).proven_at() < Some(ago(8000)), "a lapse of readiness undoes no proof");

    let meshed = up_for(0, json!({})).with(json!({
        "spec": {"initContainers": [{"name": "mesh", "restartPolicy": "Always", "livenessProbe": probe(json!({}))}]},
        "status": {"initContainerStatuses": [{"name": "mesh", "ready": true, "state": {"running": {"startedAt": ago(0)}}}]},
    }));
    assert_eq!(judge_live(&meshed, &[]).proven_at(), Some(hence(14)));
}

#[test]
fn silence_proves_nothing_once_the_kubelet_drops_events() {
    let pod = up_for(0, json!({})).with(liveness(json!({})));
    assert_eq!(judge_live(&pod, &[failures("Readiness", 5, 9, 1)]).proven_at(), Some(hence(14)));
    assert_eq!(judge_live(&pod, &[failures("Readiness", 25, 30, 1)]).proven_at(), Some(hence(66)));
}

#[test]
fn one_pod_proves_a_workload_and_an_owner_waits_for_each_of_its_workloads() {
    let owner = object("example.com/v1", "Cache", "c").with(yaml("status: {observedGeneration: 2, phase: Ready}"));
    let workload = |name: &str, ages: [i64; 3]| {
        let set = stateful_set(name).with(owned_by(&owner));
        let pods = pods_of(&set, &["new"; 3]).into_iter().zip(ages).map(|(pod, age)| pod.with(ready_for(age)));
        [set].into_iter().chain(pods).collect::<Vec<_>>()
    };
    let (steady, fresh) = (workload("a", [0, 98, 0]), workload("b", [0, 1, 0]));
    assert_eq!(judge_live(&steady[0], &steady).proven_at(), Some(ago(94)));
    let judgement = judge_live(&owner, &[steady, fresh].concat());
    assert_eq!((judgement.verdict, judgement.proven_at()), (Ready, Some(hence(3))));
}

#[test]
fn a_liveness_probe_that_is_failing_holds_a_ready_pod_back_and_a_past_blip_does_not() {
    let pod = up_for(500, json!({})).with(liveness(json!({})));
    let failing = judge_set(pod.clone(), &[failures("Liveness", 1, 4, 4)]);
    assert_is(&failing, Progressing, "LivenessProbeFailed");
    assert_eq!(
        failing.message,
        format!(
            "1 of 1 pod updated; 0 available; pod pg-0: Liveness probe failed: {NOT_FOUND} (container app, GET /live on port 80)"
        )
    );
    assert_eq!((failing.available, failing.recheck_at), (Some(false), Some(hence(10))));
    assert_is(&judge_set(pod.clone(), &[failures("Liveness", 1, 14, 14)]), Ready, "Complete");
    assert_is(&judge_set(pod.clone(), &[failures("Readiness", 1, 1, 1)]), Ready, "Complete");
    let unrun = failures("Liveness", 1, 1, 1).with(json!({"message": "Liveness probe errored: rpc error"}));
    assert_is(&judge_set(pod, &[unrun]), Ready, "Complete");
}

#[test]
fn a_container_that_ignores_sigterm_is_not_ready_while_it_is_being_killed() {
    let stubborn = |age| up_for(age, json!({})).with(liveness(json!({"terminationGracePeriodSeconds": 600})));
    assert_is(&judge_live(&stubborn(500), &[failures("Liveness", 3, 490, 470)]), Progressing, "LivenessProbeFailed");
    assert_is(&judge_live(&stubborn(9000), &[failures("Liveness", 3, 3000, 470)]), Ready, "Ready");
}

#[test]
fn a_failing_readiness_or_startup_probe_is_named_in_every_view() {
    let probes = having(json!({"startupProbe": probe(json!({})), "readinessProbe": probe(json!({}))}));
    for (kind, started) in [("Startup", false), ("Readiness", true)] {
        let running = |age| json!({"started": started, "state": {"running": {"startedAt": ago(age)}}});
        let aged = |age| pod("pg-0").with(unready(age, running(age))).with(probes.clone());
        let (reason, events) =
            (format!("{kind}ProbeFailed"), [failures("Startup", 1, 2, 2), failures("Readiness", 1, 1, 1)]);
        let judgement = judge_set(aged(3), &events);
        assert_is(&judgement, Progressing, &reason);
        assert_says(&judgement, &format!("pod pg-0: {kind} probe failed: {NOT_FOUND}"));
        assert_eq!((judgement.pods[0].state, judgement.pods[0].detail.as_ref()), (PodState::Unready, Some(&reason)));

        let early = judge_without_events(&aged(3));
        assert_eq!((early.reason.as_str(), early.recheck_at), ("NotReady", Some(hence(11))));
        assert_is(&judge_without_events(&aged(14)), Progressing, &reason);
    }
}

#[test]
fn a_container_that_has_stopped_crashing_is_told_by_the_probe_that_it_fails() {
    let back_for = |age: i64| {
        let container =
            json!({"restartCount": 3, "state": {"running": {"startedAt": ago(age)}}, "lastState": run(1, 302, 300)});
        judge_live(&pod("pg-0").with(unready(400, container)), &[failures("Readiness", 9, 90, 1)])
    };
    assert_is(&back_for(30), Failed, "CrashLoopBackOff");
    assert_is(&back_for(62), Progressing, "ReadinessProbeFailed");
}

#[test]
fn only_the_kubelets_own_account_of_a_probe_is_passed_on() {
    let message = |handler: Value, report: &str| {
        let pod = pod("pg-0").with(unready(9, json!({"state": {"running": {"startedAt": ago(9)}}})));
        let event =
            failures("Readiness", 1, 1, 1).with(json!({"message": format!("Readiness probe failed: {report}")}));
        judge(&pod.with(having(json!({"readinessProbe": handler}))), &[event]).message
    };
    let (http, get) = (|| probe(json!({})), r#"Get "http://192.0.2.1/live?token=hunter2""#);
    for (handler, report, expected) in [
        (http(), format!("{get}: dial tcp 192.0.2.1:80: connect: connection refused"), ": connection refused ("),
        (http(), format!("{get}: malformed HTTP response \"hunter2\""), ": a malformed response ("),
        (http(), format!("{NOT_FOUND}\nhunter2"), ": 404 ("),
        (json!({"exec": {"command": ["hunter2"]}}), "dial tcp hunter2".to_owned(), "failed (container app)"),
    ] {
        let message = message(handler, &report);
        assert!(message.contains(expected) && !message.contains("hunter2"), "{message}");
    }
}
