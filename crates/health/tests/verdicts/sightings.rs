//! When trouble that is retried with a back-off was last seen.

use serde_json::json;
use trueup_health::Verdict::{Failed, Progressing};

use crate::fixtures::*;

#[test]
fn a_sighting_is_an_attempt_and_not_a_reminder() {
    let event = |reason: &str, message: &str, seconds| warning(&pod("pg-0"), reason, message, seconds);
    let pulls = vec![event("Failed", "Error: ErrImagePull", 40), event("Failed", "Error: ImagePullBackOff", 2)];
    let mounts = vec![event("FailedMount", r#"secret "tls" not found"#, 30), event("FailedMount", "timed out", 2)];
    let config = vec![event("Failed", r#"Error: secret "key" not found"#, 8)];
    for (state, events, seconds) in [
        (waiting("ImagePullBackOff", 200), pulls, Some(40)),
        (waiting("ImagePullBackOff", 200), vec![], None),
        (waiting("ContainerCreating", 200), mounts, Some(30)),
        (waiting("CreateContainerConfigError", 200), config, Some(8)),
        (waiting("InvalidImageName", 200), vec![event("Failed", "Error: InvalidImageName", 8)], None),
        (crashing(3), vec![event("BackOff", "Back-off restarting failed container", 1)], Some(5)),
        (unschedulable(400), vec![event("FailedScheduling", "no room", 1)], None),
        (unready(9, json!({"state": run(3, 5, 4)})).with(json!({"status": {"phase": "Failed"}})), vec![], None),
    ] {
        let judgement = judge_live(&pod("pg-0").with(state), &events);
        assert_eq!((judgement.verdict, judgement.trouble_seen_at()), (Failed, seconds.map(ago)), "{judgement:?}");
    }
}

#[test]
fn it_reaches_an_owner_before_and_after_the_grace() {
    let owner = object("example.com/v1", "Cache", "c").with(yaml("status: {observedGeneration: 2, phase: Ready}"));
    let set = stateful_set("pg").with(owned_by(&owner));
    for (restarts, verdict) in [(1, Progressing), (3, Failed)] {
        let judgement = judge_live(&owner, &[set.clone(), pod_of(&set, 0, "new").with(crashing(restarts))]);
        assert_eq!((judgement.verdict, judgement.trouble_seen_at()), (verdict, Some(ago(5))));
    }
}

#[test]
fn only_the_trouble_that_fails_an_object_counts() {
    let set = stateful_set("pg");
    let pods = [pod_of(&set, 0, "new").with(unschedulable(400)), pod_of(&set, 1, "new").with(crashing(1))];
    let judgement = judge_live(&set, &pods);
    assert_eq!((judgement.reason.as_str(), judgement.trouble_seen_at()), ("Unschedulable", None));
}

#[test]
fn controllers_try_again_too() {
    let job = object("batch/v1", "Job", "load");
    let refused = warning(&job, "FailedCreate", "exceeded quota", 20).with(json!({"firstTimestamp": ago(90)}));
    let conditions = [condition("AbleToScale", "False", "FailedGetScale").with(since(90))];
    let autoscaler =
        object("autoscaling/v2", "HorizontalPodAutoscaler", "x").with(json!({"status": {"conditions": conditions}}));
    let untargeted = warning(&autoscaler, "FailedGetScale", "not found", 20);
    for judgement in [judge_live(&job, &[refused]), judge_live(&autoscaler, &[untargeted])] {
        assert_eq!((judgement.verdict, judgement.trouble_seen_at()), (Failed, Some(ago(20))));
    }
}
