//! Containers that a probe has had killed.

use jiff::SignedDuration;
use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing, Ready};
use trueup_health::{Grace, PodHealth};

use crate::fixtures::*;
use crate::probes::{NOT_FOUND, failures, having, judge_set, judge_without_events, liveness, probe, up_for};

/// A pod in back-off, whose last run ended 5 s ago.
fn exited(code: i32, reason: &str, length: i64) -> Value {
    let last = run(code, length + 5, 5).with(json!({"terminated": {"reason": reason}}));
    let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    pod("pg-0").with(unready(300, json!({"restartCount": 3, "state": state, "lastState": last})))
}

#[test]
fn a_kill_by_a_probe_is_told_from_lack_of_memory_and_from_a_crash() {
    let spec = having(json!({"livenessProbe": probe(json!({})), "resources": {"limits": {"memory": "64Mi"}}}));
    let killed = format!("was killed for failing its liveness probe (GET /live on port 80): {NOT_FOUND}");
    for (pod, event, reason, words) in [
        (exited(137, "Error", 60), failures("Liveness", 9, 250, 35), "LivenessProbeFailed", killed.clone()),
        (
            exited(2, "Error", 30),
            failures("Liveness", 9, 250, 5),
            "LivenessProbeFailed",
            killed + ", and exited with code 2",
        ),
        (
            exited(137, "OOMKilled", 60),
            failures("Liveness", 9, 250, 6),
            "CrashLoopBackOff",
            "out of memory at a limit of 64Mi".into(),
        ),
        (
            exited(1, "Error", 12),
            failures("Liveness", 4, 250, 6),
            "CrashLoopBackOff",
            "keeps exiting with code 1".into(),
        ),
        (
            exited(1, "Error", 200),
            failures("Liveness", 4, 900, 190),
            "CrashLoopBackOff",
            "keeps exiting with code 1".into(),
        ),
    ] {
        let judgement = judge_live(&pod.with(spec.clone()), &[event]);
        assert_is(&judgement, Failed, reason);
        assert!(judgement.message.ends_with(&words), "{}", judgement.message);
        assert_eq!(
            (judgement.causes[0].container.as_deref(), judgement.trouble_seen_at()),
            (Some("app"), Some(ago(5)))
        );
    }
    let unstarted = exited(143, "Error", 30)
        .with(having(json!({"startupProbe": probe(json!({})), "livenessProbe": probe(json!({}))})));
    assert_is(&judge_live(&unstarted, &[failures("Startup", 9, 250, 5)]), Failed, "StartupProbeFailed");
}

#[test]
fn without_events_a_kill_is_known_by_its_signal_and_its_timing() {
    let says = |pod: Value| judge_without_events(&pod.with(liveness(json!({})))).causes[0].message.clone();
    assert!(says(exited(137, "Error", 60)).contains("code 137, most likely killed for failing its liveness probe"));
    assert!(says(exited(137, "OOMKilled", 60)).ends_with("code 137 (OOMKilled), out of memory"));
    assert!(says(exited(1, "Error", 60)).ends_with("keeps exiting with code 1"));
}

#[test]
fn a_pod_that_is_killed_after_each_long_run_is_never_ready_and_fails_in_the_end() {
    let late = liveness(json!({"initialDelaySeconds": 120}));
    let back = |restarts: u32, age: i64| {
        up_for(age, json!({"restartCount": restarts, "lastState": run(137, age + 176, age + 1)})).with(late.clone())
    };
    for age in [0, 61, 119, 185] {
        for (restarts, verdict) in [(1, Progressing), (2, Progressing), (3, Failed)] {
            let judgement = judge_set(back(restarts, age), &[failures("Liveness", 3 * restarts, 900, age + 31)]);
            assert_is(&judgement, verdict, "LivenessProbeFailed");
            assert_eq!(judgement.available, Some(false));
            assert_is(&judge_without_events(&back(restarts, age)), verdict, "CrashLoopBackOff");
        }
    }
    assert_eq!(judge_without_events(&back(3, 185)).recheck_at, Some(hence(6)));
    assert_is(&judge_set(back(3, 191), &[failures("Liveness", 9, 900, 222)]), Ready, "Complete");

    let once = up_for(2, json!({"restartCount": 1, "lastState": run(137, 400, 3)})).with(liveness(json!({})));
    assert_is(&judge_set(once, &[failures("Liveness", 3, 53, 33)]), Ready, "Complete");
}

#[test]
fn what_a_rollout_reads_is_the_same_after_each_kill_and_holds_no_pod_longer() {
    let health = |pod: Value| PodHealth::of(&pod.with(liveness(json!({}))), &Grace::default());
    let trouble = health(exited(137, "Error", 60)).trouble.unwrap();
    assert_eq!(trouble.reason, "CrashLoopBackOff");
    assert_eq!(trouble.message, "container app keeps exiting with code 137, perhaps killed by its liveness probe");
    assert_eq!(health(exited(137, "Error", 200)).trouble, Some(trouble));
    let back = up_for(1, json!({"restartCount": 1, "lastState": run(137, 64, 2)}));
    assert_eq!(health(back).available_at(SignedDuration::ZERO), Some(ago(1)));
}

/// Were each container looked up among the others, or among the Events, this would take a billion steps.
#[test]
fn a_pod_is_examined_in_time_linear_in_its_containers_and_events() {
    let names = || (0..30_000).map(|number| format!("c{number}"));
    let state = json!({"waiting": {"reason": "ErrImagePull"}});
    let crowded = pod("pg-0").with(waiting("ErrImagePull", 90)).with(json!({
        "spec": {"containers": names().map(|name| json!({"name": name})).collect::<Value>()},
        "status": {"containerStatuses": names().map(|name| json!({"name": name, "state": state})).collect::<Value>()},
    }));
    let event = failures("Liveness", 1, 1, 1);
    let events: Vec<_> = names().map(|name| event.clone().with(json!({"metadata": {"name": name}}))).collect();
    assert_is(&judge_live(&crowded, &events), Failed, "ImagePullBackOff");
}
