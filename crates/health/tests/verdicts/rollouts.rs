use serde_json::{Value, json};
use trueup_health::Verdict::{self, Failed, Held, Progressing, Ready};
use trueup_health::{Evidence, Grace, Judge, Judgement, Related};

use crate::fixtures::*;
use crate::probes::{having, probe};

/// A rollout, the set that it claims, and that set's pods.
#[derive(Clone)]
struct Scene {
    rollout: Value,
    set: Value,
    others: Vec<Value>,
}

fn record(name: &str) -> Value {
    json!({"name": name, "uid": format!("StatefulSet/{name}"), "generation": 2, "updateRevision": "new"})
}

fn says(ready: &str, stalled: &str, reason: &str) -> Value {
    let conditions = [condition("Ready", ready, reason), condition("Stalled", stalled, reason)];
    json!({"status": {"conditions": conditions.map(|c| c.with(json!({"observedGeneration": 2, "message": "as it says"})))}})
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

impl Scene {
    fn new(revisions: &[&str], status: Value) -> Self {
        let updated = revisions.iter().filter(|revision| **revision == "new").count();
        let set = stateful_set("pg").with(on_delete()).with(json!({"status": {"updatedReplicas": updated}}));
        let rollout = object("trueup.dev/v1alpha1", "StatefulRollout", "pg").with(status).with(json!({
            "spec": {"statefulSets": ["pg"]},
            "status": {"observedGeneration": 2, "statefulSets": [record("pg")]},
        }));
        Self { rollout, others: pods_of(&set, revisions), set }
    }

    fn done() -> Self {
        Self::new(&["new"; 3], says("True", "False", "Complete"))
    }

    /// The same, with a data set that owns the set in place of the rollout.
    fn of_data_set(self) -> Self {
        let status = json!({"status": self.rollout["status"]});
        let data_set = object("zalando.org/v1", "ElasticsearchDataSet", "pg").with(status);
        Self { set: self.set.with(owned_by(&data_set)), rollout: data_set, others: self.others }
    }

    fn rollout(self, patch: Value) -> Self {
        Self { rollout: self.rollout.with(patch), ..self }
    }

    fn set(self, patch: Value) -> Self {
        Self { set: self.set.with(patch), ..self }
    }

    fn last_pod(mut self, patch: Value) -> Self {
        spoil(&mut self.others, 2, patch);
        self
    }

    /// The judgements on the rollout and on the set.
    fn judged_by(&self, judge: &Judge) -> [Judgement; 2] {
        let all = [self.others.as_slice(), &[self.rollout.clone(), self.set.clone()]].concat();
        [&self.rollout, &self.set].map(|object| judge.judge(object, &live(object, &all), NOW))
    }

    fn judged(&self) -> [Judgement; 2] {
        self.judged_by(&Judge::new())
    }

    #[track_caller]
    fn assert_both(&self, verdict: Verdict, reason: &str) {
        for judgement in self.judged() {
            assert_is(&judgement, verdict, reason);
        }
    }
}

#[test]
fn a_finished_rollout_is_ready_with_or_without_its_sets() {
    Scene::done().assert_both(Ready, "Complete");
    assert_is(&judge(&Scene::done().rollout, &[]), Ready, "Complete");
}

#[test]
fn a_claimed_set_with_old_pods_is_progressing_and_shows_the_step() {
    let steps = json!({"status": {"journal": {"steps": [{"pod": "pg-2", "phase": "Draining"}]}}});
    let scene = Scene::new(&["old"; 3], says("False", "False", "Draining")).rollout(steps);
    scene.assert_both(Progressing, "Draining");
    for judgement in scene.judged() {
        assert_eq!(judgement.pods[2].detail.as_deref(), Some("Draining"));
    }
}

#[test]
fn a_set_is_not_ready_before_its_rollout() {
    Scene::new(&["new"; 3], says("False", "False", "Verifying")).assert_both(Progressing, "Verifying");
}

#[test]
fn a_rollout_is_not_ready_before_its_pods() {
    Scene::done().last_pod(deleted()).assert_both(Progressing, "TerminatingPods");
}

#[test]
fn whatever_the_operator_has_not_seen_asks_whether_it_runs() {
    let never = Scene::done().rollout(json!({"status": null})).rollout(json!({"status": {"observedGeneration": -1}}));
    let edited = Scene::done().rollout(json!({"metadata": {"generation": 3}}));
    let retried = Scene::done().rollout(annotated("trueup.dev/retry", "1"));
    for (scene, reason) in [(never, "OperatorNotSeen"), (edited, "GenerationNotObserved"), (retried, "StatusStale")] {
        scene.assert_both(Progressing, reason);
        let namespace = scene.rollout["metadata"]["namespace"].as_str().unwrap();
        for judgement in scene.judged() {
            assert_says(&judgement, &format!("check that `trueup operator` runs for namespace {namespace}"));
        }
    }
}

#[test]
fn the_count_and_a_pods_trouble_are_told_once() {
    let scene = |reason: &str, message: &str| {
        let mut status = says("False", "False", reason);
        status["status"]["conditions"][0]["message"] = format!("1 of 3 pods updated; {message}").into();
        Scene::new(&["old", "old", "new"], status)
    };
    let [rollout, set] = scene("Draining", "pod pg-1 is draining").judged();
    assert_eq!((&*rollout.message, &*rollout.causes), ("1 of 3 pods updated; pod pg-1 is draining", &[][..]));
    assert_eq!(set.message, "1 of 3 pods updated; 3 available; StatefulRollout pg: pod pg-1 is draining");

    for (reason, message) in
        [("CrashLoopBackOff", "pod pg-2: it crashed"), ("WaitingForPod", "pod pg-2 is not available")]
    {
        let [_, set] = scene(reason, message).last_pod(crashing(1)).judged();
        assert_eq!((set.message.matches("pg-2").count(), set.causes.len()), (1, 1), "{set:#?}");
    }
    let [_, set] = scene("Verifying", "pod pg-2 is not in service yet: 503").last_pod(crashing(1)).judged();
    assert_says(&set, "not in service yet: 503");
}

#[test]
fn what_is_told_once_does_not_depend_on_the_operators_wording() {
    let scene = |stalled: &str, reason: &str, message: &str| {
        let mut status = says("False", stalled, reason);
        for position in [0, 1] {
            status["status"]["conditions"][position]["message"] = message.into();
        }
        Scene::new(&["old", "old", "new"], status)
    };
    let [rollout, _] = scene("False", "Draining", "draining pg-1 (1/3 done)").judged();
    assert_eq!(rollout.causes, []);
    let [rollout, _] = scene("True", "Autoscaled", "an autoscaler scales pg too").judged();
    assert_eq!(rollout.causes[0].reason, "Updating");

    let causes =
        |stalled, message| scene(stalled, "WaitingForPod", message).last_pod(crashing(1)).judged()[1].causes.len();
    assert_eq!(causes("False", "waiting for pg-2"), 1);
    assert_eq!(causes("False", "waiting for pg-0"), 2);
    assert_eq!(causes("True", "waiting for pg-2"), 2);
}

#[test]
fn a_replacement_is_not_labelled_as_removed() {
    let scene = Scene::new(&["old", "old", "new"], says("False", "False", "Verifying"));
    let own_uid = scene.others[2]["metadata"]["uid"].as_str().unwrap();
    for (phase, uid, label) in
        [("Removed", own_uid, "Removed"), ("Removed", "earlier", "Replacement"), ("Soaking", "earlier", "Soaking")]
    {
        let steps = json!({"status": {"journal": {"steps": [{"pod": "pg-2", "uid": uid, "phase": phase}]}}});
        assert_eq!(scene.clone().rollout(steps).judged()[1].pods[2].detail.as_deref(), Some(label));
    }
}

#[test]
fn a_stale_status_is_never_believed() {
    for status in
        [says("True", "False", "Complete"), says("False", "True", "DrainFailed"), says("False", "False", "Paused")]
    {
        let scene = || Scene::new(&["new"; 3], status.clone()).rollout(json!({"spec": {"paused": true}}));
        assert_ne!(scene().judged()[0].verdict, Progressing);
        scene().rollout(json!({"metadata": {"generation": 3}})).assert_both(Progressing, "GenerationNotObserved");
        scene().rollout(annotated("trueup.dev/retry", "1")).assert_both(Progressing, "StatusStale");
        for change in [json!({"generation": 1}), json!({"uid": "earlier"}), json!({"updateRevision": "old"})] {
            let records = json!({"status": {"statefulSets": [record("pg").with(change)]}});
            scene().rollout(records).assert_both(Progressing, "StatusStale");
        }
        for records in [json!([]), json!([record("pg"), record("gone")])] {
            scene().rollout(json!({"status": {"statefulSets": records}})).assert_both(Progressing, "StatusStale");
        }
    }
}

#[test]
fn an_operator_that_cannot_read_the_sets_is_not_taken_for_absent() {
    let records = json!({"status": {"statefulSets": [record("pg").with(json!({"generation": 1}))]}});
    let scene = Scene::new(&["old"; 3], says("False", "True", "RequestFailed"));
    scene.rollout(records).assert_both(Failed, "RequestFailed");
}

#[test]
fn a_stall_fails_until_a_retry_is_asked_for_and_again_once_that_is_seen() {
    let stalled = Scene::new(&["old"; 3], says("False", "True", "DrainFailed"));
    stalled.assert_both(Failed, "DrainFailed");
    let retried =
        stalled.rollout(annotated("trueup.dev/retry", "2")).rollout(json!({"status": {"journal": {"retry": "1"}}}));
    retried.assert_both(Progressing, "StatusStale");
    retried.rollout(json!({"status": {"journal": {"retry": "2"}}})).assert_both(Failed, "DrainFailed");
}

#[test]
fn a_pause_holds_only_while_it_is_set() {
    let resumed = Scene::new(&["old"; 3], says("False", "False", "Paused"));
    resumed.assert_both(Progressing, "StatusStale");
    resumed.clone().rollout(annotated("trueup.dev/paused", "true")).assert_both(Held, "Paused");
    resumed.rollout(json!({"spec": {"paused": true}})).assert_both(Held, "Paused");
}

#[test]
fn the_rollouts_partition_applies_to_its_sets() {
    let scene = Scene::new(&["old", "old", "new"], says("True", "False", "PartitionReached"));
    scene.assert_both(Progressing, "Updating");
    let [rollout, set] = scene.rollout(json!({"spec": {"partition": 2}})).judged();
    assert_is(&rollout, Ready, "PartitionReached");
    assert_is(&set, Ready, "PartitionComplete");
}

#[test]
fn a_new_pods_trouble_fails_before_the_operator_says_so() {
    let scene = Scene::new(&["old", "old", "new"], says("False", "False", "WaitingForPod")).last_pod(crashing(3));
    scene.assert_both(Failed, "CrashLoopBackOff");
    assert_eq!(scene.judged()[0].causes[0].name, "pg-2");
}

#[test]
fn a_failing_probe_is_named_while_the_operator_only_waits() {
    let running =
        json!({"name": "app", "ready": false, "started": true, "state": {"running": {"startedAt": ago(200)}}});
    let failing = unready(200, running).with(having(json!({"readinessProbe": probe(json!({}))})));
    let scene = Scene::new(&["old", "old", "new"], says("False", "False", "WaitingForPod")).last_pod(failing);
    scene.assert_both(Progressing, "ReadinessProbeFailed");
}

#[test]
fn with_pods_at_hand_the_callers_grace_overrules_the_operators() {
    let scene = Scene::new(&["old", "old", "new"], says("False", "True", "CrashLoopBackOff")).last_pod(crashing(3));
    let mut patient = Grace::default();
    patient.restarts = 10;
    for judgement in scene.judged_by(&Judge::new().with_grace(patient)) {
        assert_is(&judgement, Progressing, "CrashLoopBackOff");
    }
    assert_is(&judge(&scene.rollout, &[]), Failed, "CrashLoopBackOff");
}

#[test]
fn right_after_a_rollback_nothing_fails() {
    let stalled = Scene::new(&["old", "old", "new"], says("False", "True", "CrashLoopBackOff")).last_pod(crashing(9));
    let edited = stalled.set(json!({"metadata": {"generation": 3}}));
    let observed = edited.clone().set(json!({"status": {"observedGeneration": 3, "updateRevision": "old"}}));
    for judgement in [edited.judged(), observed.judged()].concat() {
        assert_eq!(judgement.verdict, Progressing, "{judgement:#?}");
    }
}

#[test]
fn a_selector_claims_sets_and_one_sets_failure_stops_the_others() {
    let broken = stateful_set("zone-b").with(on_delete());
    let selecting = json!({
        "spec": {"statefulSets": null, "selector": {"matchExpressions": [{"key": "app", "operator": "In", "values": ["pg"]}]}},
        "status": {"statefulSets": [record("pg"), record("zone-b")]},
    });
    let mut scene = Scene::new(&["old"; 3], says("False", "True", "CrashLoopBackOff")).rollout(selecting);
    scene.others.extend([pod_of(&broken, 0, "new").with(crashing(3)), broken]);
    scene.assert_both(Failed, "CrashLoopBackOff");
    assert_says(&scene.judged()[1], "pod zone-b-0");

    let [rollout, set] = scene.set(json!({"metadata": {"labels": {"app": "other"}}})).judged();
    assert_is(&rollout, Failed, "CrashLoopBackOff");
    assert_is(&set, Held, "OnDelete");
}

#[test]
fn a_claimed_set_that_rolls_by_itself_fails_whatever_the_operator_has_seen() {
    let rolling = json!({"spec": {"updateStrategy": {"type": "RollingUpdate"}}});
    let stalled = Scene::new(&["new"; 3], says("False", "True", "NotOnDelete")).set(rolling.clone());
    stalled.assert_both(Failed, "NotOnDelete");
    for scene in [stalled.clone(), stalled.clone().rollout(json!({"status": null})), Scene::done().set(rolling.clone())]
    {
        let [_, set] = scene.judged();
        assert_is(&set, Failed, "NotOnDelete");
        assert_says(&set, "run `trueup adopt sts/pg`, or `trueup release sro/pg`");
        assert_eq!((set.available, set.pods.len()), (Some(true), 3));
    }
    assert_is(&stalled.rollout(deleted()).judged()[1], Ready, "Complete");

    let edited = Scene::done().of_data_set().set(rolling);
    let edited = edited.set(json!({"metadata": {"generation": 3}, "status": {"observedGeneration": 3}}));
    edited.assert_both(Progressing, "StatusStale");
}

#[test]
fn a_set_that_two_claim_fails_before_the_operator_says_so() {
    let rival = object("trueup.dev/v1alpha1", "StatefulRollout", "rival").with(json!({"spec": {"selector": {}}}));
    for scene in [Scene::done(), Scene::done().of_data_set()] {
        let beside = |rival: Value| Scene { others: [scene.others.clone(), vec![rival]].concat(), ..scene.clone() };
        let [_, set] = beside(rival.clone()).judged();
        assert_is(&set, Failed, "Contested");
        assert_says(&set, "`trueup release sro/rival`");
        assert_is(&beside(rival.clone().with(deleted())).judged()[1], Ready, "Complete");
    }
}

#[test]
fn every_stall_that_leaves_a_set_alone_fails_it() {
    for reason in ["Autoscaled", "Contested", "StatefulSetTooLarge", "InvalidSpec"] {
        Scene::new(&["new"; 3], says("False", "True", reason)).assert_both(Failed, reason);
    }
}

#[test]
fn an_operator_in_mid_call_is_not_taken_for_absent() {
    let scene = Scene::new(&["old"; 3], says("False", "False", "Draining")).rollout(json!({
        "metadata": {"generation": 3}, "spec": {"driver": {"http": {"port": 80}}},
        "status": {"journal": {"steps": [{"pod": "pg-2", "phase": "Draining"}]}},
    }));
    for judgement in scene.judged() {
        assert_says(&judgement, "it may be waiting for the application to answer about pod pg-2");
        assert!(!judgement.message.contains("check that"), "{judgement:#?}");
    }
}

#[test]
fn what_is_worked_out_for_one_set_ends_with_the_time_the_grace_or_the_evidence() {
    let other = stateful_set("zone-b").with(on_delete());
    let both = json!({"spec": {"statefulSets": ["pg", "zone-b"]}, "status": {"statefulSets": [record("pg"), record("zone-b")]}});
    let Scene { rollout, set, mut others } =
        Scene::new(&["new"; 3], says("False", "True", "ImagePullBackOff")).rollout(both);
    others.extend([pod_of(&other, 0, "new").with(waiting("ImagePullBackOff", 30)), other.clone(), rollout]);
    let mut evidence = live(&set, &others);
    let mut patient = Grace::default();
    patient.start_error *= 10;
    for (grace, now, verdict) in [
        (Grace::default(), NOW, Progressing),
        (Grace::default(), hence(60), Failed),
        (Grace::default(), NOW, Progressing),
        (Grace::default(), hence(60), Failed),
        (patient, hence(60), Progressing),
    ] {
        assert_is(&Judge::new().with_grace(grace).judge(&set, &evidence, now), verdict, "ImagePullBackOff");
    }
    let edited = other.with(json!({"metadata": {"generation": 3}}));
    evidence.add(&edited);
    assert_is(&Judge::new().judge(&set, &evidence, hence(60)), Progressing, "StatusStale");
}

#[test]
fn misplaced_pods_leave_it_ready_and_are_mentioned() {
    let misplaced =
        condition("PodsPlaced", "False", "NoPreferredNode").with(json!({"message": "no node has disk=ssd"}));
    let conditions = json!({"status": {"conditions": [condition("Ready", "True", "Complete"), misplaced]}});
    let [rollout, _] = Scene::done().rollout(conditions).judged();
    assert_is(&rollout, Ready, "Complete");
    assert_says(&rollout, "disk=ssd");
}

#[test]
fn an_unusable_spec_fails_though_no_set_is_recorded() {
    let scene = Scene::new(&["old"; 3], says("False", "True", "InvalidSpec"));
    scene.rollout(json!({"status": {"statefulSets": []}})).assert_both(Failed, "InvalidSpec");
}

#[test]
fn a_broken_pod_that_the_partition_keeps_fails_until_the_partition_is_lowered() {
    let scene = Scene::new(&["old"; 3], says("False", "False", "Degraded")).last_pod(crashing(3));
    scene.clone().rollout(json!({"spec": {"partition": 3}})).assert_both(Failed, "CrashLoopBackOff");
    for judgement in scene.rollout(json!({"spec": {"partition": 2}})).judged() {
        assert_eq!(judgement.verdict, Progressing, "{judgement:#?}");
    }
}

#[test]
fn a_data_set_that_trueup_runs_speaks_for_its_set_as_a_rollout_does() {
    let saying = |stalled, reason| Scene::new(&["old"; 3], says("False", stalled, reason)).of_data_set();
    Scene::done().of_data_set().assert_both(Ready, "Complete");
    saying("False", "Draining").assert_both(Progressing, "Draining");
    saying("False", "Paused").rollout(annotated("trueup.dev/paused", "true")).assert_both(Held, "Paused");
    saying("True", "DrainFailed").assert_both(Failed, "DrainFailed");
    saying("True", "DrainFailed").rollout(annotated("trueup.dev/retry", "1")).assert_both(Progressing, "StatusStale");
}

#[test]
fn an_edit_to_a_data_set_that_has_not_reached_its_set_is_neither_ready_nor_failed() {
    let broken = Scene::done().of_data_set().last_pod(crashing(5));
    broken.assert_both(Failed, "CrashLoopBackOff");
    for scene in [Scene::done().of_data_set(), broken] {
        let edited = scene.rollout(json!({"metadata": {"generation": 3}}));
        assert_eq!(edited.judged().map(|judgement| judgement.verdict), [Progressing; 2]);
    }
}

#[test]
fn a_postgres_cluster_with_ready_pods_and_no_primary_is_not_available() {
    for (serving, available) in [("True", true), ("False", false)] {
        let Scene { rollout, set, others } = Scene::done();
        let conditions = [condition("Ready", "False", "NoPrimary"), condition("Available", serving, "")];
        let cluster = object("trueup.dev/v1alpha1", "PostgresCluster", "pg")
            .with(json!({"status": rollout["status"]}))
            .with(json!({"status": {"conditions": conditions}}));
        let [judgement, _] = Scene { set: set.with(owned_by(&cluster)), rollout: cluster, others }.judged();
        assert_eq!((judgement.pods.len(), judgement.available), (3, Some(available)));
    }
}

#[test]
fn a_rollout_is_not_ready_to_a_user_who_may_not_read_its_sets() {
    let mut evidence = Evidence::new();
    evidence.mark_forbidden(Related::StatefulSet, None);
    let judgement = Judge::new().judge(&Scene::done().rollout, &evidence, NOW);
    assert_eq!((judgement.verdict, judgement.reason.as_str()), (Verdict::Unknown, "SetsForbidden"));
    assert_says(&judgement, "judged without statefulsets");
}

#[test]
fn a_user_who_may_not_read_rollouts_is_told_of_an_adopted_set_whatever_its_strategy() {
    let mut evidence = Evidence::new();
    evidence.mark_forbidden(Related::StatefulRollout, None);
    let set = stateful_set("pg").with(json!({"metadata": {"labels": {"trueup.dev/adopted": "true"}}}));
    assert_says(&Judge::new().judge(&set, &evidence, NOW), "judged without statefulrollouts");
}
