use serde_json::{Value, json};
use trueup_health::Verdict::{self, Failed, Held, Progressing, Ready, Terminating, Unknown};
use trueup_health::{Evidence, Judge, PodState, Related};

use crate::fixtures::*;

fn set(patch: Value) -> Value {
    stateful_set("pg").with(patch)
}

fn counts(updated: u32, ready: u32) -> Value {
    json!({"status": {"currentRevision": "old", "updatedReplicas": updated, "readyReplicas": ready, "availableReplicas": ready}})
}

fn partition(partition: u32) -> Value {
    json!({"spec": {"updateStrategy": {"rollingUpdate": {"partition": partition}}}})
}

/// Counters and pods must each lead to the same verdict.
#[track_caller]
fn assert_both_ways(set: &Value, pods: &[Value], verdict: Verdict, reason: &str) {
    assert_is(&judge(set, &[]), verdict, reason);
    assert_is(&judge_live(set, pods), verdict, reason);
}

#[test]
fn a_finished_set_is_ready() {
    let set = set(json!({}));
    assert_both_ways(&set, &pods_of(&set, &["new"; 3]), Ready, "Complete");
    let judgement = judge(&set, &[]);
    assert_eq!(judgement.message, "3 of 3 pods updated and available");
    assert_eq!((judgement.available, judgement.freshness_unproven), (Some(true), false));
}

/// Percona's PostgreSQL operator, PR 869.
#[test]
fn between_two_restarts_every_pod_is_ready_and_the_set_is_not() {
    let set = set(counts(1, 3));
    assert_both_ways(&set, &pods_of(&set, &["old", "old", "new"]), Progressing, "Updating");
    assert_says(&judge(&set, &[]), "1 of 3 pods updated");
}

/// helm/helm#7424.
#[test]
fn on_delete_needs_ready_pods_like_any_other() {
    let set = set(on_delete()).with(counts(3, 0));
    let pods: Vec<_> =
        pods_of(&set, &["new"; 3]).into_iter().map(|pod| pod.with(waiting("ContainerCreating", 3))).collect();
    assert_both_ways(&set, &pods, Progressing, "PodsNotReady");
    assert_eq!(judge_live(&set, &pods).available, Some(false));
}

/// kubernetes/kubernetes#64500.
#[test]
fn on_delete_with_old_pods_waits_for_a_person() {
    let set = set(on_delete()).with(counts(0, 3));
    assert_both_ways(&set, &pods_of(&set, &["old"; 3]), Held, "OnDelete");
    assert_says(&judge(&set, &[]), "0 of 3 pods updated; 3 available");
    assert_says(&judge(&set, &[]), "trueup adopt sts/pg");
    assert_is(&judge(&set.with(counts(1, 2)), &[]), Progressing, "Updating");
}

/// kubernetes/kubernetes#73492.
#[test]
fn on_delete_is_done_though_current_revision_stays_old() {
    let set = set(on_delete()).with(counts(3, 3));
    assert_both_ways(&set, &pods_of(&set, &["new"; 3]), Ready, "Complete");
}

#[test]
fn a_finished_partition_is_ready_and_says_so() {
    let set = set(partition(2)).with(counts(1, 3));
    assert_both_ways(&set, &pods_of(&set, &["old", "old", "new"]), Ready, "PartitionComplete");
    assert_says(&judge(&set, &[]), "partition 2");
    assert_is(&judge_live(&set, &pods_of(&set, &["new", "old", "old"])), Progressing, "Updating");
    assert_is(&judge(&set.with(partition(1)), &[]), Progressing, "Updating");
}

#[test]
fn a_broken_pod_that_the_partition_keeps_fails_the_set() {
    let set = set(partition(2)).with(counts(1, 2));
    let mut pods = pods_of(&set, &["old", "old", "new"]);
    spoil(&mut pods, 0, crashing(3));
    assert_is(&judge_live(&set, &pods), Failed, "CrashLoopBackOff");
}

#[test]
fn ordinals_and_the_partition_count_from_the_start() {
    let set = set(partition(2)).with(counts(1, 3)).with(json!({"spec": {"ordinals": {"start": 9}}}));
    let pods = [pod_of(&set, 9, "old"), pod_of(&set, 10, "old"), pod_of(&set, 11, "new")];
    let judgement = judge_live(&set, &pods);
    assert_is(&judgement, Ready, "PartitionComplete");
    assert_eq!(judgement.pods.iter().map(|pod| pod.name.as_str()).collect::<Vec<_>>(), ["pg-9", "pg-10", "pg-11"]);
    let from_zero = judge_live(&set, &pods_of(&set, &["new"; 3]));
    assert_is(&from_zero, Progressing, "CreatingPods");
    assert_says(&from_zero, "3 surplus");
}

#[test]
fn a_scale_down_is_not_done_while_surplus_pods_exist() {
    let five = set(counts(5, 5)).with(json!({"status": {"replicas": 5}}));
    assert_both_ways(&five, &pods_of(&five, &["new"; 5]), Progressing, "SurplusPods");
    let four = set(json!({"status": {"replicas": 4}}));
    let mut pods = pods_of(&four, &["new"; 4]);
    spoil(&mut pods, 3, crashing(9));
    assert_both_ways(&four, &pods, Progressing, "SurplusPods");
}

/// kubernetes/kubernetes#136831.
#[test]
fn min_ready_seconds_must_pass() {
    let set = set(json!({"spec": {"minReadySeconds": 60}, "status": {"availableReplicas": 2}}));
    let mut pods = pods_of(&set, &["new"; 3]);
    spoil(&mut pods, 0, ready_for(45));
    assert_both_ways(&set, &pods, Progressing, "MinReadySeconds");
    let judgement = judge_live(&set, &pods);
    assert_eq!((judgement.pods[0].state, judgement.recheck_at), (PodState::Warming, Some(hence(15))));
}

#[test]
fn a_node_whose_clock_is_ahead_delays_nothing() {
    let set = set(json!({}));
    let mut pods = pods_of(&set, &["new"; 3]);
    spoil(&mut pods, 0, ready_for(-90));
    assert_is(&judge_live(&set, &pods), Ready, "Complete");
}

#[test]
fn equal_revisions_after_a_rollback_prove_nothing() {
    let set = set(json!({"spec": {"updateStrategy": {"rollingUpdate": null}}, "status": {"updatedReplicas": 2}}));
    assert_both_ways(&set, &pods_of(&set, &["new", "new", "bad"]), Progressing, "Updating");
}

#[test]
fn with_no_rolling_update_block_the_counters_need_equal_revisions() {
    let set = set(counts(3, 3)).with(json!({"spec": {"updateStrategy": {"rollingUpdate": null}}}));
    assert_is(&judge(&set, &[]), Progressing, "Updating");
}

/// argoproj/argo-cd#6527.
#[test]
fn a_new_pod_that_crash_loops_fails_the_set_by_name() {
    let set = set(counts(1, 2));
    let mut pods = pods_of(&set, &["old", "old", "new"]);
    spoil(&mut pods, 2, crashing(3));
    let message = "container app keeps exiting with code 7";
    assert_eq!(
        serde_json::to_value(judge_live(&set, &pods)).unwrap(),
        json!({
            "verdict": "Failed", "available": true, "reason": "CrashLoopBackOff",
            "message": format!("1 of 3 pods updated; 2 available; pod pg-2: {message}"),
            "causes": [{"kind": "Pod", "name": "pg-2", "reason": "CrashLoopBackOff", "message": message, "container": "app"}],
        })
    );
}

#[test]
fn right_after_a_rollback_nothing_fails() {
    let set = set(counts(2, 2));
    let mut pods = pods_of(&set, &["new", "new", "bad"]);
    spoil(&mut pods, 2, crashing(9));
    let judgement = judge_live(&set, &pods);
    assert_is(&judgement, Progressing, "Updating");
    assert_says(&judgement, "old pod pg-2");
    assert_says(&judgement, "delete it");

    let unseen = set.with(json!({"metadata": {"generation": 3}, "status": {"updateRevision": "bad"}}));
    assert_both_ways(&unseen, &pods, Progressing, "GenerationNotObserved");
}

#[test]
fn an_evicted_pod_is_the_controllers_to_replace() {
    let set = set(counts(3, 2));
    let mut pods = pods_of(&set, &["new"; 3]);
    spoil(&mut pods, 1, unready(9, json!({})).with(json!({"status": {"phase": "Failed", "reason": "Evicted"}})));
    assert_is(&judge_live(&set, &pods), Progressing, "PodsNotReady");
}

#[test]
fn the_generation_must_be_observed_and_the_count_stated() {
    let never_seen = set(json!({"metadata": {"generation": null}, "status": {"observedGeneration": 0}}));
    assert_is(&judge(&never_seen, &[]), Progressing, "GenerationNotObserved");
    assert_is(&judge(&set(json!({"spec": {"replicas": null}})), &[]), Unknown, "ReplicasNotStated");
    assert_is(&judge(&set(json!({"metadata": {"generation": null}, "status": null})), &[]), Unknown, "NoStatus");
}

#[test]
fn an_unknown_strategy_is_judged_like_a_rolling_update() {
    let recreate = set(json!({"spec": {"updateStrategy": {"type": "Recreate", "rollingUpdate": null}}}));
    assert_is(&judge(&recreate, &[]), Ready, "Complete");
    assert_is(&judge(&recreate.with(counts(0, 3)), &[]), Progressing, "Updating");
}

#[test]
fn pods_overrule_counters_that_look_complete() {
    let set = set(json!({}));
    let mut pods = pods_of(&set, &["new"; 3]);
    spoil(&mut pods, 1, deleted());
    let judgement = judge(&set, &pods);
    assert_is(&judgement, Progressing, "TerminatingPods");
    assert_eq!(judgement.causes[0].name, "pg-1");

    pods.remove(1);
    let judgement = judge(&set, &pods);
    assert_says(&judgement, "pod pg-1 does not exist");
    assert_eq!(judgement.pods[1].state, PodState::Missing);
    assert_is(&judge_live(&set, &[]), Progressing, "CreatingPods");
}

#[test]
fn only_its_own_pods_count() {
    let set = set(json!({}));
    let crashing = pod_of(&set, 0, "new").with(crashing(5));
    let predecessor = set.clone().with(json!({"metadata": {"uid": "earlier"}}));
    let orphan = crashing.clone().with(json!({"metadata": {"ownerReferences": null}}));
    for stranger in [
        crashing.clone().with(json!({"metadata": {"namespace": "other"}})),
        crashing.clone().with(owned_by(&predecessor)),
        orphan.clone().with(json!({"metadata": {"labels": {"app": "other"}}})),
    ] {
        assert_is(&judge(&set, &[stranger]), Ready, "Complete");
    }
    assert_is(&judge(&set, &[orphan]), Failed, "CrashLoopBackOff");
    let later_copies: Vec<_> = [crashing].into_iter().chain(pods_of(&set, &["new"; 3])).collect();
    assert_is(&judge(&set, &later_copies), Ready, "Complete");
}

#[test]
fn a_refusal_to_create_pods_is_shown_while_it_is_the_latest_news() {
    let set = set(counts(2, 2)).with(json!({"status": {"replicas": 2}}));
    let with_event = |seconds| {
        let mut related = pods_of(&set, &["new"; 2]);
        related.push(warning(&set, "FailedCreate", "exceeded quota: pods", seconds));
        judge_live(&set, &related)
    };
    assert_is(&with_event(5), Progressing, "FailedCreate");
    assert_says(&with_event(5), "exceeded quota");
    assert_is(&with_event(4000), Progressing, "CreatingPods");
}

#[test]
fn forbidden_evidence_is_named_and_the_counters_decide() {
    let mut evidence = Evidence::new();
    evidence.mark_forbidden(Related::Pod, Some("db"));
    evidence.mark_forbidden(Related::StatefulRollout, None);
    evidence.mark_forbidden(Related::Event, Some("elsewhere"));
    let judgement = Judge::new().judge(&set(json!({})), &evidence, NOW);
    assert_is(&judgement, Ready, "Complete");
    assert_says(&judgement, "judged without pods: reading them is forbidden");
}

#[test]
fn zero_replicas_are_ready_and_serve_nobody() {
    let judgement =
        judge_live(&set(counts(0, 0)).with(json!({"spec": {"replicas": 0}, "status": {"replicas": 0}})), &[]);
    assert_is(&judgement, Ready, "ScaledToZero");
    assert_eq!(judgement.available, Some(false));
}

#[test]
fn an_absurd_count_costs_nothing() {
    let judgement = judge_live(&set(json!({"spec": {"replicas": i64::MAX, "ordinals": {"start": i64::MAX}}})), &[]);
    assert_eq!((judgement.verdict, judgement.pods.len()), (Progressing, 1000));
}

#[test]
fn deletion_names_the_finalizers() {
    let judgement = judge(&set(deleted()).with(json!({"metadata": {"finalizers": ["orphan"]}})), &[]);
    assert_is(&judgement, Terminating, "Terminating");
    assert_says(&judgement, "finalizers: orphan");
}
