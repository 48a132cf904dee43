//! What users of other rollout tools have reported. Each test is named for the right behaviour, and cites its report.
//! Where a report concerns Elasticsearch, the test is of the part that holds for any driver.

use trueup_api::Undo;
use trueup_plan::{Answer, Budget, Placement};
use trueup_reconcile::State;

use crate::world::{DEADLINE, World, no, not_yet, silence};

fn misplaced(can_reach_preferred: bool) -> World {
    let mut world = World::new(3);
    let placement = Placement { can_reach_preferred, ..Placement::default() };
    for pod in ["web-0", "web-1", "web-2"] {
        world.cluster.pod(pod).unwrap().placement = Some(placement.clone());
    }
    world.cluster.landing = Some(placement);
    world.edit().preferred_nodes = Some("lifecycle-status=ready".into());
    world
}

/// A scale-down from 3 to 2 whose drain is under way and won't finish.
fn scaling_down() -> World {
    let mut world = World::new(3);
    world.answers.insert("drain web-2", not_yet());
    world.scale(2);
    world.run_until(|world| world.count("drain web-2") > 0);
    world
}

/// zalando-incubator/es-operator#178
#[test]
fn a_replacement_that_cannot_remove_its_cause_is_not_started() {
    let mut world = misplaced(false);
    world.finish();
    assert_eq!((world.removed.len(), world.calls.len()), (0, 0));
    assert!(world.outcome().misplaced.as_ref().unwrap().to_string().contains("lifecycle-status=ready"));
}

/// zalando-incubator/es-operator#69
#[test]
fn a_pod_that_returns_to_its_bad_node_starves_no_other() {
    let mut world = misplaced(true);
    world.finish();
    assert_eq!(world.removed, ["web-2", "web-1", "web-0", "web-2", "web-1", "web-0"]);
    assert_eq!(world.outcome().misplaced.as_ref().unwrap().code(), "AttemptsExhausted");
}

/// zalando-incubator/es-operator#128
#[test]
fn a_superseded_scale_down_is_undone_even_after_a_crash() {
    for requests in 0..3 {
        let mut world = scaling_down();
        world.scale(3);
        world.dies_after = Some(requests);
        world.finish();
        assert!(world.removed.is_empty() && world.count("undo web-2") > 0);
    }
}

/// zalando-incubator/es-operator#404
#[test]
fn a_stuck_drain_does_not_delay_a_scale_up() {
    let mut world = scaling_down();
    world.answers.insert("undo web-2", silence());
    world.scale(5);
    world.run(1);
    assert_eq!(world.cluster.sets[0].replicas, 5);
}

/// zalando-incubator/es-operator#260
#[test]
fn a_drain_may_be_slow_but_one_with_no_progress_is_reported() {
    let mut world = scaling_down();
    for remaining in [400, 300, 200, 170] {
        world.answers.insert("drain web-2", Answer::NotYet { remaining: Some(remaining.into()) });
        world.run(DEADLINE - 5);
        assert_eq!(world.state(), (State::Progressing, "Draining"));
    }
    // Going up and down again is no progress.
    for remaining in [180, 170] {
        world.answers.insert("drain web-2", Answer::NotYet { remaining: Some(remaining.into()) });
        world.run(4);
    }
    assert_eq!(world.state(), (State::Stalled, "Draining"));
    assert!(world.message().contains("170 left"), "{}", world.message());
}

/// zalando-incubator/es-operator#51
#[test]
fn a_stored_step_whose_subject_is_gone_does_not_block_the_rest() {
    let mut world = World::with(&[("old", 2), ("web", 2)], false);
    world.answers.insert("drain old-1", not_yet());
    world.cluster.set_template("old", "v2");
    world.roll("v2");
    world.run_until(|world| world.count("drain old-1") > 0);
    world.cluster.sets.remove(0);
    world.finish();
    assert_eq!(world.removed, ["web-1", "web-0"]);
}

/// zalando-incubator/es-operator#121
#[test]
fn a_restarted_operator_still_waits_for_the_new_pod_before_taking_one() {
    let mut world = World::new(2);
    world.scale(2);
    world.policy.surge = true;
    world.answers.insert("verify web-2", no());
    world.roll("v2");
    world.dies_after = Some(0);
    world.run(30);
    assert_eq!((world.state().1, world.count("drain web-1")), ("Verifying", 0));
    world.answers.clear();
    world.finish();
    assert_eq!(world.removed, ["web-1", "web-0", "web-2"]);
}

/// elastic/cloud-on-k8s#2627 and #3867
#[test]
fn a_pod_that_is_restarting_is_not_taken_for_an_empty_one() {
    let mut world = World::new(3);
    world.cluster.forced_revision = Some("crash".into());
    world.cluster.sets[0].pods.remove(&2);
    world.scale(2);
    world.pass();
    world.run(3 * DEADLINE);
    assert_eq!((world.cluster.sets[0].replicas, world.state().0), (3, State::Stalled));
}

/// elastic/cloud-on-k8s#9732
#[test]
fn a_pod_being_drained_for_good_is_not_restarted_for_an_update() {
    let mut world = scaling_down();
    world.edit().max_unavailable = Budget::Pods(2);
    world.roll("v2");
    world.sicken("web-2");
    world.run(30);
    assert!(!world.removed.contains(&"web-2".into()) && world.count("undo web-2") == 0);
    world.answers.clear();
    world.finish();
    assert_eq!(world.removed.iter().filter(|pod| *pod == "web-2").count(), 1);
}

/// elastic/cloud-on-k8s#5617 and #5628
#[test]
fn a_change_that_outlives_the_pod_is_undone_after_the_rejoin_and_promptly() {
    let mut world = World::new(1);
    world.debts = vec![Undo::Always];
    world.answers.insert("verify web-0", no());
    world.roll("v2");
    world.run(30);
    assert!(world.has_finalizer && world.count("verify web-0") > 0 && world.count("undo web-0") == 0);
    world.answers.clear();
    world.run(1);
    assert!(!world.has_finalizer && world.count("undo web-0") == 1);
}

/// elastic/cloud-on-k8s#7905
#[test]
fn a_pod_that_never_joined_can_go_and_a_person_can_let_any_other() {
    let mut world = World::new(2);
    world.answers.insert("verify web-1", no());
    world.roll("v2");
    world.run_until(|world| world.state().1 == "Verifying");
    world.answers.extend([("drain *", silence()), ("gate *", silence()), ("undo *", silence())]);
    world.roll("v3");
    world.run_until(|world| world.removed.len() == 2);
    world.answers.remove("verify web-1");
    world.run(3 * DEADLINE);
    assert_eq!((world.removed.len(), world.state().0), (2, State::Stalled));

    world.cluster.pod("web-0").unwrap().waived = true;
    world.finish();
    assert_eq!(world.removed, ["web-1", "web-1", "web-0"]);
}

/// elastic/cloud-on-k8s#5449
#[test]
fn the_next_pod_waits_for_the_last_to_rejoin() {
    let mut world = World::new(3);
    world.answers.insert("verify web-2", silence());
    world.roll("v2");
    world.run(3 * DEADLINE);
    assert_eq!((world.removed.len(), world.state()), (1, (State::Stalled, "Verifying")));
}

/// opensearch-project/opensearch-k8s-operator#1447
#[test]
fn an_error_is_never_drained() {
    for answer in [no(), silence(), not_yet(), Answer::Ranks([].into())] {
        let mut world = World::new(3);
        world.answers.insert("drain *", answer);
        world.roll("v2");
        world.run(10 * DEADLINE);
        assert_eq!((world.removed.len(), world.state().0), (0, State::Stalled));
    }
}

/// opensearch-project/opensearch-k8s-operator#961
#[test]
fn evidence_belongs_to_one_pod_and_one_pass() {
    let mut world = World::new(2);
    world.answers.insert("evict", no());
    world.roll("v2");
    world.run_until(|world| world.state().1 == "DisruptionBudget");
    // It was drained, but has taken on work again.
    world.answers = [("drain web-1", not_yet())].into();
    world.run(10);
    assert!(world.removed.is_empty());

    // Somebody else replaces it, and the new pod is outdated too.
    world.cluster.forced_revision = Some("v1".into());
    world.cluster.pod("web-1").unwrap().terminating = true;
    world.answers.clear();
    (0..5).for_each(|_| world.cluster.tick());
    world.cluster.forced_revision = None;
    world.finish();
    assert_eq!(world.removed, ["web-1", "web-0"]);
}

/// opensearch-project/opensearch-k8s-operator#1355
#[test]
fn a_failed_undo_is_retried_and_no_second_pod_is_drained_meanwhile() {
    let mut world = World::new(3);
    world.answers.extend([("drain web-2", not_yet()), ("undo web-2", silence())]);
    world.roll("v2");
    world.run(5 * DEADLINE);
    assert!(world.count("undo web-2") > DEADLINE && world.count("drain web-1") == 0 && world.has_finalizer);
    world.answers.remove("undo web-2");
    // It is repeated for as long as a call that failed may still take effect.
    world.run(30);
    assert_eq!(world.count("drain web-1"), 0);
    world.run(1);
    assert!(world.count("drain web-1") > 0);
}

/// opensearch-project/opensearch-k8s-operator#1585
#[test]
fn a_drain_that_cannot_finish_is_released_and_the_other_pods_go_on() {
    let mut world = World::new(3);
    world.answers.insert("drain web-2", Answer::No("a shard has nowhere to go".into()));
    world.roll("v2");
    world.run(5 * DEADLINE);
    assert_eq!((world.removed.clone(), world.count("undo web-2")), (vec!["web-1".into(), "web-0".into()], 1));
    assert!(world.state().0 == State::Stalled && world.message().contains("nowhere to go") && !world.has_finalizer);
}

/// opensearch-project/opensearch-k8s-operator#1590
#[test]
fn scaling_and_updating_share_one_budget() {
    let mut world = World::new(4);
    world.answers.insert("drain web-3", not_yet());
    world.scale(3);
    world.roll("v2");
    world.run(30);
    assert_eq!(world.drained.len(), 1);
    world.answers.clear();
    world.finish();
    assert_eq!(world.removed, ["web-3", "web-2", "web-1", "web-0"]);
}

/// grafana/rollout-operator#126
#[test]
fn a_set_with_no_pods_is_not_whole() {
    let mut world = World::with(&[("zone", 2), ("web", 2)], false);
    world.roll("v2");
    world.cluster.tick();
    world.cluster.sets[0].pods.clear();
    assert!((0..5).any(|_| !world.pass()));
    assert_eq!((world.state().1, world.journal().steps.len()), ("OtherSetNotWhole", 0));
}

/// grafana/rollout-operator#339
#[test]
fn a_corrected_template_reaches_crashing_pods_first_lowest_first() {
    let mut world = World::new(4);
    world.cluster.forced_revision = Some("crash".into());
    world.cluster.sets[0].pods.retain(|ordinal, _| [1, 3].contains(ordinal));
    world.cluster.tick();
    world.cluster.forced_revision = None;
    world.roll("v2");
    world.finish();
    assert_eq!(world.removed, ["web-0", "web-2", "web-3", "web-1"]);
}

/// grafana/rollout-operator#72
#[test]
fn pods_that_never_ran_need_no_drain() {
    let mut world = World::with(&[("web", 2)], true);
    world.cluster.forced_revision = Some("unready".into());
    world.scale(900);
    world.run(10);
    world.scale(2);
    world.run(1);
    assert_eq!(world.cluster.sets[0].replicas, 2);
    world.finish();
    assert!(world.calls.iter().all(|call| call.starts_with("verify")), "{:?}", world.calls);
}

/// openkruise/kruise#1156
#[test]
fn every_state_has_an_exit_when_the_template_is_rolled_back() {
    for seconds in 0..40 {
        let mut world = World::new(3);
        world.answers.insert("drain web-1", not_yet());
        world.roll("v2");
        world.run(seconds);
        world.roll("v1");
        world.finish();
        assert!(world.removed.iter().all(|pod| pod == "web-2"));
    }
}

/// kubernetes/kubernetes#67250
#[test]
fn a_rollback_replaces_the_broken_pod_whenever_it_comes() {
    for (bad, ordered, seconds) in ["crash", "flash", "unready"].into_iter().flat_map(|bad| {
        [true, false].into_iter().flat_map(move |ordered| (1..45).map(move |seconds| (bad, ordered, seconds)))
    }) {
        let mut world = World::with(&[("web", 3)], ordered);
        world.edit().max_unavailable = Budget::Pods(3);
        world.roll(bad);
        world.run(seconds);
        world.roll("v1");
        world.finish();
        assert!(world.removed.len() <= 2 && world.removed.iter().all(|pod| pod == "web-2"), "{bad} {seconds}");
        assert_eq!(world.readiness, [true, false, true]);
    }
}

/// kubernetes/kubernetes#73492. The planner is never even told a set's current revision.
#[test]
fn completion_is_computed_from_the_pods() {
    let mut world = World::new(3);
    world.roll("v2");
    world.finish();
    assert_eq!(world.state(), (State::Ready, "Complete"));
    assert!(world.cluster.pods().all(|pod| pod.revision == "v2"));
}
