use jiff::SignedDuration;
use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing, Ready, Terminating};
use trueup_health::{Evidence, Grace, Judge, PodHealth};

use crate::fixtures::*;

fn health(patch: Value) -> PodHealth {
    PodHealth::of(&pod("pg-0").with(patch), &Grace::default())
}

#[test]
fn a_running_pod_is_ready_only_by_its_condition() {
    assert_is(&judge(&pod("pg-0"), &[]), Ready, "Ready");
    let starting = judge(&pod("pg-0").with(unready(5, json!({"state": {"running": {"startedAt": ago(4)}}}))), &[]);
    assert_is(&starting, Progressing, "NotReady");
    assert_eq!(starting.available, Some(false));
}

#[test]
fn a_pod_that_has_ended_is_judged_by_how() {
    let ended = |phase: &str, code| {
        pod("job").with(unready(60, json!({"state": run(code, 50, 40)}))).with(json!({"status": {"phase": phase}}))
    };
    assert_is(&judge(&ended("Succeeded", 0), &[]), Ready, "Succeeded");
    let failed = judge(&ended("Failed", 3), &[]);
    assert_is(&failed, Failed, "PodFailed");
    assert_says(&failed, "container app exited with code 3");
}

#[test]
fn a_container_that_runs_again_after_its_nodes_restart_is_in_no_crash_loop() {
    let last = run(255, 90, 40).with(json!({"terminated": {"reason": "Unknown"}}));
    let container = json!({"restartCount": 3, "state": {"running": {"startedAt": ago(39)}}, "lastState": last});
    assert_is(&judge(&pod("pg-0").with(unready(50, container)), &[]), Progressing, "NotReady");
}

#[test]
fn a_crash_loop_is_fatal_at_the_third_restart_whatever_the_container_is_doing() {
    let states = [
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
        json!({"waiting": {"reason": "RunContainerError"}}),
        json!({"running": {"startedAt": ago(1)}}),
        run(7, 2, 1),
    ];
    for state in states {
        for (restarts, verdict) in [(2, Progressing), (3, Failed)] {
            let container = json!({"restartCount": restarts, "state": state, "lastState": run(7, 6, 5)});
            let judgement = judge(&pod("pg-0").with(unready(50, container)), &[]);
            assert_is(&judgement, verdict, "CrashLoopBackOff");
            assert_eq!(judgement.message, "container app keeps exiting with code 7");
            assert_eq!(judgement.causes[0].container.as_deref(), Some("app"));
            assert_eq!(judgement.recheck_at, None);
        }
    }
}

#[test]
fn restarts_spread_over_months_are_no_crash_loop() {
    let container =
        json!({"restartCount": 9, "state": {"running": {"startedAt": ago(4)}}, "lastState": run(137, 900_000, 5)});
    assert_is(&judge(&pod("pg-0").with(unready(5, container)), &[]), Progressing, "ContainerRestarted");
}

#[test]
fn a_crash_loop_of_long_ago_is_not_blamed_for_a_failing_probe() {
    let state = json!({"running": {"startedAt": ago(90_000)}});
    let container = json!({"restartCount": 9, "state": state, "lastState": run(1, 90_010, 90_009)});
    assert_eq!(health(unready(5, container)).trouble, None);
}

#[test]
fn an_old_pod_with_many_restarts_is_in_a_loop_only_once_its_back_off_says_so() {
    let verdict = |state: Value, last_exit: i64| {
        let container = json!({"restartCount": 9, "state": state, "lastState": run(1, last_exit + 2, last_exit)});
        let old = pod("pg-0").with(unready(50, container)).with(json!({"status": {"startTime": ago(900_000)}}));
        judge(&old, &[]).verdict
    };
    let resting = |pause: &str| json!({"waiting": {"reason": "CrashLoopBackOff", "message": format!("back-off {pause} restarting")}});
    for (pause, expected) in [("10s", Progressing), ("20s", Progressing), ("40s", Failed), ("1m20s", Failed)] {
        assert_eq!(verdict(resting(pause), 3), expected, "{pause}");
    }
    assert_eq!(verdict(json!({"running": {"startedAt": ago(1)}}), 12), Progressing);
    assert_eq!(verdict(json!({"running": {"startedAt": ago(1)}}), 42), Failed);
}

#[test]
fn the_grace_of_a_pull_does_not_run_while_the_pod_waits_for_something_else() {
    let slow = pod("pg-0").with(waiting("ErrImagePull", 370));
    assert_is(&judge(&slow, &[]), Failed, "ImagePullBackOff");

    let sandbox = condition("PodReadyToStartContainers", "True", "").with(since(4));
    let attached = json!({"status": {"conditions": [slow["status"]["conditions"][0], sandbox]}});
    let initialized = json!({"status": {"initContainerStatuses": [{"name": "first", "state": run(0, 360, 4)}]}});
    let first_error = warning(&slow, "Failed", "Error: ErrImagePull", 4).with(json!({"firstTimestamp": ago(4)}));
    for (patch, events) in [(attached, vec![]), (initialized, vec![]), (json!({}), vec![first_error])] {
        let judgement = judge(&slow.clone().with(patch), &events);
        assert_eq!((judgement.verdict, judgement.recheck_at), (Progressing, Some(hence(56))));
    }
}

#[test]
fn init_containers_crash_too_unless_they_have_since_succeeded() {
    let with_init = |state: Value| {
        let init = json!({"name": "migrate", "restartCount": 4, "state": state, "lastState": run(1, 9, 8)});
        judge(
            &pod("pg-0")
                .with(waiting("PodInitializing", 50))
                .with(json!({"status": {"initContainerStatuses": [init]}})),
            &[],
        )
    };
    assert_says(&with_init(run(1, 3, 2)), "container migrate keeps exiting");
    assert_is(&with_init(run(0, 3, 2)), Progressing, "PodInitializing");
}

#[test]
fn image_and_configuration_errors_get_a_minute() {
    for (seen, reason) in [
        ("ErrImagePull", "ImagePullBackOff"),
        ("ImagePullBackOff", "ImagePullBackOff"),
        ("ErrImageNeverPull", "ErrImageNeverPull"),
        ("InvalidImageName", "InvalidImageName"),
        ("CreateContainerConfigError", "CreateContainerConfigError"),
    ] {
        let young = judge(&pod("pg-0").with(waiting(seen, 59)), &[]);
        assert_is(&young, Progressing, reason);
        assert_eq!(young.recheck_at, Some(hence(1)));
        assert_is(&judge(&pod("pg-0").with(waiting(seen, 60)), &[]), Failed, reason);
    }
}

#[test]
fn the_trouble_of_a_failed_pull_is_steady_and_its_cause_has_the_registrys_answer() {
    let pulling =
        |reason: &str, message: &str| unready(9, json!({"state": {"waiting": {"reason": reason, "message": message}}}));
    let (failing, resting) =
        (pulling("ErrImagePull", "not found"), pulling("ImagePullBackOff", "Back-off pulling image"));
    assert_eq!(health(failing.clone()).trouble, health(resting).trouble);
    assert!(judge(&pod("pg-0").with(failing), &[]).causes[0].message.ends_with("(not found)"));
}

/// helm/helm#31897: an autoscaler needs time to add a node.
#[test]
fn an_unschedulable_pod_gets_five_minutes_or_what_the_user_sets() {
    let young = pod("pg-0").with(unschedulable(20));
    let judgement = judge(&young, &[]);
    assert_is(&judgement, Progressing, "Unschedulable");
    assert_eq!(judgement.message, "no node can take the pod: 0/3 nodes are available: 3 Insufficient cpu");
    assert_eq!(judgement.recheck_at, Some(hence(280)));
    assert_is(&judge(&pod("pg-0").with(unschedulable(300)), &[]), Failed, "Unschedulable");

    let mut grace = Grace::default();
    grace.unschedulable = SignedDuration::from_secs(10);
    assert_is(&Judge::new().with_grace(grace).judge(&young, &Evidence::new(), NOW), Failed, "Unschedulable");
}

#[test]
fn a_missing_secret_volume_fails_only_if_it_is_still_reported_after_the_grace() {
    let stuck = pod("pg-0").with(waiting("ContainerCreating", 100));
    let lacking =
        |seconds| warning(&stuck, "FailedMount", r#"MountVolume.SetUp failed: secret "tls" not found"#, seconds);
    assert_is(&judge(&stuck, &[lacking(90)]), Progressing, "FailedMount");
    assert_is(&judge(&stuck, &[lacking(30)]), Failed, "FailedMount");
    let attaching = warning(&stuck, "FailedAttachVolume", "Multi-Attach error", 1);
    assert_is(&judge(&stuck, &[attaching]), Progressing, "FailedAttachVolume");
    let predecessor = lacking(30).with(json!({"involvedObject": {"uid": "another"}}));
    assert_is(&judge(&stuck, &[predecessor]), Progressing, "ContainerCreating");
}

#[test]
fn what_a_container_prints_stays_out_of_messages() {
    let exit = json!({"terminated": {"exitCode": 1, "message": "password=hunter2"}});
    let crashed = pod("pg-0").with(unready(9, json!({"restartCount": 3, "state": exit})));
    let probed = pod("pg-1").with(unready(9, json!({"state": {"running": {}}})));
    let events = [warning(&probed, "Unhealthy", "Readiness probe failed: password=hunter2", 1)];
    assert_eq!(judge(&probed, &events).message, "Readiness probe failed");
    assert!(!format!("{:?}", judge(&crashed, &[])).contains("hunter2"));
}

#[test]
fn a_terminating_pod_has_no_trouble_and_is_never_available() {
    assert_eq!(health(crashing(5).with(deleted())).trouble, None);
    let leaving = health(deleted());
    assert!(leaving.terminating && leaving.ready_since.is_some());
    assert_eq!(leaving.available_at(SignedDuration::ZERO), None);
    assert_is(&judge(&pod("pg-0").with(deleted()), &[]), Terminating, "Terminating");
}

#[test]
fn a_restart_between_two_status_updates_restarts_the_readiness_clock() {
    let restarted = json!({"status": {"containerStatuses": [{"state": {"running": {"startedAt": ago(4)}}}]}});
    assert_eq!(health(restarted).available_at(SignedDuration::from_secs(10)), Some(hence(6)));
    assert_eq!(health(json!({})).ready_since, Some(ago(3000)));
}

#[test]
fn never_ready_needs_evidence() {
    assert!(health(unschedulable(9)).never_ready);
    assert!(health(crashing(1)).never_ready);
    assert!(!health(crashing(1).with(json!({"status": {"startTime": ago(500)}}))).never_ready);
    assert!(!health(crashing(1).with(json!({"status": {"startTime": null}}))).never_ready);
    assert!(!health(json!({})).never_ready);
}

#[test]
fn the_flash_of_readiness_between_two_crashes_is_not_believed() {
    let set = stateful_set("pg");
    let mut pods = pods_of(&set, &["new"; 3]);
    let back_for = |seconds, last_run: Value| {
        let state = json!({"running": {"startedAt": ago(seconds)}});
        json!({"status": {"containerStatuses": [{"name": "app", "restartCount": 4, "state": state, "lastState": last_run}]}})
    };
    spoil(&mut pods, 0, back_for(1, run(7, 50, 47)));
    assert_is(&judge(&pods[0], &[]), Progressing, "RecentlyCrashed");
    for judgement in [judge(&pods[0], &[]), judge_live(&set, &pods)] {
        assert_eq!((judgement.verdict, judgement.recheck_at), (Progressing, Some(hence(7))));
    }
    assert_eq!(PodHealth::of(&pods[0], &Grace::default()).available_at(SignedDuration::ZERO), Some(hence(7)));

    for recovered in [back_for(8, run(7, 50, 47)), back_for(1, run(7, 5000, 2))] {
        spoil(&mut pods, 0, recovered);
        assert_is(&judge_live(&set, &pods), Ready, "Complete");
    }
}

#[test]
fn an_unbound_claim_is_explained_by_its_own_event() {
    let why = "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims";
    let scheduled =
        condition("PodScheduled", "False", "Unschedulable").with(json!({"message": format!("{why}. not found")}));
    let stuck = pod("pg-0").with(unschedulable(5)).with(json!({
        "spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]},
        "status": {"conditions": [scheduled]},
    }));
    let event = warning(&object("v1", "PersistentVolumeClaim", "data"), "ProvisioningFailed", "no such class", 1);
    let message = &judge(&stuck, &[event]).causes[0].message;
    assert_eq!(*message, format!("no node can take the pod: {why} (claim data: no such class)"));
}

#[test]
fn a_command_that_cannot_run_is_said_to_be_missing_without_quoting_the_runtime() {
    let message = |said: &str| {
        let last = run(128, 6, 5).with(json!({"terminated": {"reason": "StartError", "message": said}}));
        judge(&pod("pg-0").with(unready(9, json!({"restartCount": 1, "lastState": last}))), &[]).message
    };
    let missing = message(r#"error during container init: exec: "/nope": stat /nope: no such file or directory"#);
    assert!(missing.ends_with("code 128 (StartError: its command is not in the image)"), "{missing}");
    assert!(message(r#"invalid environment variable "KEY=hunter2""#).ends_with("code 128 (StartError)"));
}

#[test]
fn a_manifest_is_not_said_to_be_out_of_service() {
    let manifest = stateful_set("pg").with(json!({"metadata": {"generation": null}, "status": null}));
    assert_eq!(judge(&manifest, &[]).available, None);
}
