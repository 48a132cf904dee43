//! Jobs whose containers are restarted in place.

use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing};

use crate::fixtures::*;

fn job(policy: &str) -> Value {
    let spec = json!({"template": {"spec": {"restartPolicy": policy}}});
    object("batch/v1", "Job", "migrate").with(json!({"spec": spec, "status": {"active": 1}}))
}

fn member(policy: &str, status: Value) -> Value {
    pod("migrate-x").with(owned_by(&job(policy))).with(json!({"spec": {"restartPolicy": policy}})).with(status)
}

fn given_up() -> Value {
    json!({"status": {"conditions": [condition("FailureTarget", "True", "BackoffLimitExceeded")]}})
}

#[test]
fn every_sight_of_a_pod_that_has_crashed_gives_the_exit_code_and_the_container() {
    let after_crash = |state: Value, length: i64| {
        let container = json!({"name": "app", "restartCount": 1, "state": state, "lastState": run(7, length + 3, 3)});
        json!({"status": {"containerStatuses": [container]}})
    };
    let running = || json!({"running": {"startedAt": ago(2)}});
    let stopped = after_crash(run(137, 2, 1), 1).with(json!({"status": {"phase": "Failed", "conditions": null}}));
    for (job, status) in [
        (job("OnFailure"), crashing(1)),
        (job("OnFailure"), after_crash(running(), 1)),
        (job("OnFailure"), after_crash(running(), 900)),
        (job("OnFailure").with(given_up()), after_crash(running(), 1).with(deleted())),
        (job("OnFailure").with(given_up()), stopped.with(deleted())),
    ] {
        let judgement = judge_live(&job, &[member("OnFailure", status)]);
        assert_says(&judgement, "with code 7");
        assert!(judgement.causes[0].message.ends_with("with code 7"), "{judgement:?}");
        assert_eq!(judgement.causes[0].container.as_deref(), Some("app"));
        assert!(!judgement.message.contains("--logs"), "{judgement:?}");
        assert!(judgement.verdict != Failed || judgement.trouble_seen_at().is_none(), "a Job's failure is final");
    }
}

#[test]
fn once_the_pod_is_gone_the_message_says_how_to_get_a_log() {
    assert_says(&judge_live(&job("OnFailure").with(given_up()), &[]), "run it again with `trueup wait --logs`");
    assert!(!judge_live(&job("Never").with(given_up()), &[]).message.contains("OnFailure"));
}

fn with_sidecar(policy: &str, status: Value, sidecar: Value) -> [Value; 1] {
    [member(policy, status).with(json!({
        "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
        "status": {"initContainerStatuses": [json!({"name": "proxy"}).with(sidecar)]},
    }))]
}

#[test]
fn a_sidecar_that_keeps_exiting_fails_a_job_that_does_not_count_its_restarts() {
    let judged = |policy, restarts: u32, code| {
        let sidecar = json!({"restartCount": restarts, "state": run(code, 3, 2), "lastState": run(code, 9, 8)});
        judge_live(&job(policy), &with_sidecar(policy, waiting("PodInitializing", 90), sidecar))
    };
    assert_is(&judged("Never", 17, 1), Failed, "CrashLoopBackOff");
    assert_is(&judged("Never", 3, 0), Failed, "CrashLoopBackOff");
    assert_is(&judged("Never", 2, 1), Progressing, "Running");
    assert_is(&judged("OnFailure", 4, 1), Progressing, "Running");
}

#[test]
fn a_sidecar_that_is_stopped_at_the_end_is_not_blamed() {
    let stopped = || json!({"restartCount": 3, "state": run(137, 40, 1)});
    let ended = |code| unready(50, json!({"state": run(code, 40, 4)}));
    assert_is(&judge_live(&job("Never"), &with_sidecar("Never", ended(0), stopped())), Progressing, "Running");
    let failed = with_sidecar("Never", ended(3).with(json!({"status": {"phase": "Failed"}})), stopped());
    assert_says(&judge_live(&job("Never").with(given_up()), &failed), "container app exited with code 3");
}
