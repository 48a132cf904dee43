use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Held, Progressing, Ready};

use crate::fixtures::*;

fn revision(number: &str) -> Value {
    json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": number}}})
}

/// Wants one pod, of revision 2.
fn deployment(replicas: u32, updated: u32, available: u32) -> Value {
    object("apps/v1", "Deployment", "web").with(revision("2")).with(json!({
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "pg"}}},
        "status": {
            "observedGeneration": 2, "replicas": replicas, "updatedReplicas": updated,
            "readyReplicas": available, "availableReplicas": available,
        },
    }))
}

fn replica_set(number: &str) -> Value {
    object("apps/v1", "ReplicaSet", &format!("web-r{number}"))
        .with(revision(number))
        .with(owned_by(&deployment(1, 1, 1)))
}

fn pod_of_revision(number: &str) -> Value {
    pod(&format!("web-r{number}-x")).with(owned_by(&replica_set(number)))
}

fn having(conditions: &[Value]) -> Value {
    json!({"status": {"conditions": conditions}})
}

fn missed_deadline(number: &str) -> Value {
    let message = format!("ReplicaSet \"web-r{number}\" has timed out progressing.");
    condition("Progressing", "False", "ProgressDeadlineExceeded")
        .with(json!({"message": message, "lastUpdateTime": ago(100)}))
}

/// helm/helm#10845: maxUnavailable does not define done.
#[test]
fn every_wanted_pod_must_be_updated_and_available() {
    assert_is(&judge_live(&deployment(1, 1, 1), &[replica_set("2"), pod_of_revision("2")]), Ready, "Complete");
    let lenient = json!({"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}});
    assert_is(&judge(&deployment(1, 1, 0).with(lenient), &[]), Progressing, "PodsNotReady");
    assert_is(&judge(&deployment(1, 0, 1), &[]), Progressing, "Updating");
    assert_is(&judge(&deployment(2, 2, 2), &[]), Progressing, "SurplusPods");
    assert_is(
        &judge(&deployment(1, 1, 1).with(json!({"metadata": {"generation": 3}})), &[]),
        Progressing,
        "GenerationNotObserved",
    );
}

/// kubernetes/kubectl#1628.
#[test]
fn an_old_pod_that_still_runs_keeps_it_from_ready() {
    let judgement = judge(&deployment(1, 1, 1), &[pod_of_revision("1").with(deleted()), pod_of_revision("2")]);
    assert_is(&judgement, Progressing, "TerminatingPods");
    assert_eq!(judgement.causes[0].name, "web-r1-x");
    let counted = deployment(1, 1, 1).with(json!({"status": {"terminatingReplicas": 1}}));
    assert_is(&judge(&counted, &[]), Progressing, "TerminatingPods");
}

#[test]
fn evicted_leftovers_do_not_count() {
    let evicted = pod_of_revision("1").with(json!({"status": {"phase": "Failed", "conditions": null}}));
    assert_is(&judge(&deployment(1, 1, 1), &[evicted, pod_of_revision("2")]), Ready, "Complete");
}

#[test]
fn only_a_crash_of_the_newest_revision_fails_it() {
    let rolling = deployment(2, 1, 1);
    let named = condition("Progressing", "True", "").with(json!({"message": "ReplicaSet \"web-r2\" is progressing."}));
    for (crashes, serves, verdict) in [("2", "1", Failed), ("1", "2", Progressing)] {
        let mut related = vec![pod_of_revision(crashes).with(crashing(3)), pod_of_revision(serves)];
        assert_eq!(judge(&rolling.clone().with(having(std::slice::from_ref(&named))), &related).verdict, verdict);
        related.extend([replica_set("1"), replica_set("2")]);
        assert_eq!(judge_live(&rolling, &related).verdict, verdict);
    }
}

#[test]
fn a_pause_holds_and_does_not_hide_an_outage() {
    let paused = deployment(1, 0, 0).with(json!({"spec": {"paused": true}}));
    let judgement = judge_live(&paused, &[replica_set("2"), pod_of_revision("2").with(crashing(3))]);
    assert_is(&judgement, Held, "Paused");
    assert_eq!((judgement.available, judgement.causes.len()), (Some(false), 1));
}

/// kubernetes/kubernetes#49637.
#[test]
fn a_missed_deadline_fails_only_the_revision_that_missed_it() {
    let missed = |number| deployment(2, 1, 1).with(having(&[missed_deadline(number)]));
    assert_is(&judge(&missed("2"), &[]), Failed, "ProgressDeadlineExceeded");
    assert_is(&judge(&missed("2"), &[replica_set("2")]), Failed, "ProgressDeadlineExceeded");
    assert_eq!(judge(&missed("1"), &[replica_set("2")]).verdict, Progressing);
    let younger = replica_set("2").with(json!({"metadata": {"creationTimestamp": ago(5)}}));
    assert_eq!(judge(&missed("2"), &[younger]).verdict, Progressing);
}

/// helm/helm#3875.
#[test]
fn a_quota_rejection_shows_at_once_and_fails_after_a_minute_without_progress() {
    let refused = |seconds| {
        condition("ReplicaFailure", "True", "FailedCreate")
            .with(since(seconds))
            .with(json!({"message": "exceeded quota"}))
    };
    let fresh = judge(&deployment(1, 0, 1).with(having(&[refused(1)])), &[]);
    assert_is(&fresh, Progressing, "FailedCreate");
    assert_says(&fresh, "exceeded quota");
    assert_eq!(fresh.recheck_at, Some(hence(59)));
    assert_is(&judge(&deployment(1, 0, 1).with(having(&[refused(60)])), &[]), Failed, "FailedCreate");
    let progress = condition("Progressing", "True", "ReplicaSetUpdated").with(json!({"lastUpdateTime": ago(5)}));
    assert_is(&judge(&deployment(1, 0, 1).with(having(&[refused(600), progress])), &[]), Progressing, "FailedCreate");
}

#[test]
fn a_refusal_was_last_seen_when_the_newest_replica_set_last_tried() {
    let refused =
        deployment(1, 0, 1).with(having(&[condition("ReplicaFailure", "True", "FailedCreate").with(since(90))]));
    let attempt = |number, seconds| warning(&replica_set(number), "FailedCreate", "exceeded quota", seconds);
    let judgement = judge(&refused, &[replica_set("1"), replica_set("2"), attempt("1", 3), attempt("2", 20)]);
    assert_eq!((judgement.verdict, judgement.trouble_seen_at()), (Failed, Some(ago(20))));
}

#[test]
fn nothing_is_available_beside_a_count_of_none() {
    let warming = deployment(1, 1, 0).with(json!({"spec": {"minReadySeconds": 60}, "status": {"readyReplicas": 1}}));
    let (old, young) = (pod_of_revision("2"), pod_of_revision("2").with(ready_for(5)));
    for judgement in [judge(&warming, &[]), judge(&warming, &[young]), judge(&deployment(1, 1, 0), &[old])] {
        assert_says(&judgement, "; 0 available");
        assert_eq!(judgement.available, Some(false));
    }
}

#[test]
fn replica_sets_and_replication_controllers_are_judged_alike() {
    for (api_version, kind) in [("apps/v1", "ReplicaSet"), ("v1", "ReplicationController")] {
        let set = deployment(1, 0, 1).with(object(api_version, kind, "web"));
        assert_is(&judge(&set, &[]), Ready, "Complete");
        assert_is(&judge(&set, &[pod("web-x").with(owned_by(&set)).with(crashing(3))]), Failed, "CrashLoopBackOff");
    }
}

fn daemon_set(status: Value) -> Value {
    object("apps/v1", "DaemonSet", "agent").with(json!({
        "metadata": {"annotations": {"deprecated.daemonset.template.generation": "2"}},
        "status": json!({
            "observedGeneration": 2, "desiredNumberScheduled": 2, "currentNumberScheduled": 2,
            "updatedNumberScheduled": 2, "numberReady": 2, "numberAvailable": 2,
        }).with(status),
    }))
}

#[test]
fn a_daemon_set_needs_every_node() {
    let one_down = json!({"numberReady": 1, "numberAvailable": 1, "numberUnavailable": 1});
    assert_is(&judge(&daemon_set(json!({})), &[]), Ready, "Complete");
    assert_is(&judge(&daemon_set(one_down.clone()), &[]), Progressing, "PodsNotReady");
    assert_is(&judge(&daemon_set(one_down).with(on_delete()), &[]), Progressing, "PodsNotReady");
    assert_is(&judge(&daemon_set(json!({"updatedNumberScheduled": 1})), &[]), Progressing, "Updating");
    assert_is(&judge(&daemon_set(json!({"updatedNumberScheduled": 0})).with(on_delete()), &[]), Held, "OnDelete");
    let nowhere = object("apps/v1", "DaemonSet", "agent").with(json!({"status": {"observedGeneration": 2}}));
    assert_is(&judge(&nowhere, &[]), Ready, "NoNodes");
}

fn daemon(set: &Value, name: &str, generation: &str) -> Value {
    let labels = json!({"pod-template-generation": generation, "controller-revision-hash": format!("h{generation}")});
    pod(name).with(owned_by(set)).with(json!({"metadata": {"labels": labels}}))
}

#[test]
fn a_pod_that_a_taint_has_left_behind_is_only_noted() {
    let set = daemon_set(json!({"numberMisscheduled": 1}));
    let with = |more: &[Value]| judge_live(&set, &[&[daemon(&set, "a", "2"), daemon(&set, "b", "2")], more].concat());
    let (new, old) = (daemon(&set, "c", "2"), daemon(&set, "d", "1"));
    for judgement in [judge(&set, &[]), with(&[daemon(&set, "c", "2")]), with(&[old.clone().with(crashing(9))])] {
        assert_is(&judgement, Ready, "Complete");
        assert_says(&judgement, "NoSchedule");
    }
    assert_is(&with(&[old.clone().with(deleted())]), Progressing, "TerminatingPods");
    assert_is(&with(&[new.clone(), old.clone()]), Progressing, "SurplusPods");
    // It does not stand in for a pod that is down, which the counters have yet to show.
    assert_is(&judge_live(&set, &[daemon(&set, "a", "2").with(crashing(3)), new, old]), Failed, "CrashLoopBackOff");
}

#[test]
fn a_daemon_set_fails_only_on_a_pod_of_its_current_template() {
    let set = daemon_set(json!({"updatedNumberScheduled": 1, "numberReady": 1, "numberAvailable": 1}));
    let member = |generation: &str| daemon(&set, &format!("agent-{generation}"), generation);
    assert_is(&judge(&set, &[member("1"), member("2").with(crashing(3))]), Failed, "CrashLoopBackOff");
    assert_is(&judge(&set, &[member("1").with(crashing(3)), member("2")]), Progressing, "Updating");
}
