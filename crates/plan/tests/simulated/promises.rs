//! The corners of the engine's promises.

use trueup_api::Undo;
use trueup_plan::{Answer, Budget, Drains, Peer, Placement, Reason, Turn};
use trueup_reconcile::State;

use crate::world::{DEADLINE, World, no, not_yet};

pub fn mid_drain(debts: &[Undo]) -> World {
    let mut world = World::new(3);
    world.debts = debts.into();
    world.answers.insert("drain web-2", not_yet());
    world.roll("v2");
    world.run_until(|world| world.count("drain web-2") > 0);
    world
}

#[test]
fn dying_after_any_request_changes_nothing() {
    let run = |dies_after: Option<usize>| {
        let mut world = World::new(3);
        world.debts = vec![Undo::Always, Undo::WhilePodLives];
        world.scale(3);
        (world.policy.surge, world.policy.guard_evictions) = (true, true);
        world.roll("v2");
        world.dies_after = dies_after;
        world.run_until(|world| world.state().0 == State::Ready && world.readiness.len() > 1);
        let died = world.dies_after.take().is_none();
        world.finish();
        (died, (world.removed, world.readiness, world.guard))
    };
    let (_, expected) = run(None);
    assert_eq!(expected.0, ["web-2", "web-1", "web-0", "web-3"]);
    let deaths = (0..).map(|requests| run(Some(requests))).take_while(|(died, _)| *died);
    assert!(deaths.inspect(|(_, result)| assert_eq!(*result, expected)).count() > 50);
}

#[test]
fn percentages_round_down_to_no_less_than_one() {
    assert_eq!([1, 3, 4, 10].map(|replicas| Budget::Percent(50).of(replicas)), [1, 1, 2, 5]);
}

#[test]
fn a_drain_gives_way_when_another_pod_is_lost_but_not_forever() {
    let mut world = mid_drain(&[Undo::WhilePodLives]);
    world.edit().partition = 2;
    for round in 1..=3 {
        world.sicken("web-0");
        world.run(2);
        assert_eq!((world.count("undo web-2"), world.drained.len()), (round, 0));
        world.cluster.sick.clear();
        world.run(2);
    }
    assert_eq!((world.state(), world.drained.len()), ((State::Stalled, "BudgetSpent"), 0));
}

#[test]
fn a_drain_that_cannot_be_undone_keeps_its_place_in_the_budget() {
    let mut world = mid_drain(&[Undo::Impossible]);
    world.run(3 * DEADLINE);
    assert_eq!((world.state(), world.drained.len(), world.has_finalizer), ((State::Stalled, "Draining"), 1, false));
    world.policy.paused = true;
    world.answers.clear();
    world.run(10);
    assert_eq!((world.state().0, world.journal().steps.len()), (State::Held, 1));
    world.policy.paused = false;
    world.finish();
}

#[test]
fn deletion_and_obstacles_undo_the_drain_and_release_the_finalizer() {
    let halts: [fn(&mut World); 2] =
        [|world| world.deleting = true, |world| world.obstacle = Some(Reason::NotOnDelete { set: "web".into() })];
    for halt in halts {
        let mut world = mid_drain(&[Undo::Always, Undo::Always]);
        halt(&mut world);
        world.answers.clear();
        world.run(10);
        assert_eq!((world.count("undo web-2"), world.has_finalizer, world.removed.len()), (2, false, 0));
    }
}

#[test]
fn a_gate_that_closes_during_the_drain_holds_the_removal() {
    let mut world = mid_drain(&[Undo::WhilePodLives]);
    world.answers = [("gate *", no())].into();
    world.cluster.pod("web-2").unwrap().waived = true;
    world.run(10);
    assert_eq!((world.state().1, world.removed.len()), ("GateClosed", 0));
}

#[test]
fn a_disruption_budget_holds_a_scale_down_too() {
    let mut world = World::new(3);
    world.answers.insert("budget", no());
    world.scale(2);
    world.run(2 * DEADLINE);
    assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "DisruptionBudget"), 0));
}

#[test]
fn a_driver_orders_the_pods_and_the_last_goes_alone() {
    let mut world = World::new(3);
    world.edit().max_unavailable = Budget::Pods(3);
    world.answers.insert("rank", Answer::Ranks([("web-2".into(), 1)].into()));
    world.roll("v2");
    world.run_until(|world| world.removed.len() == 3);
    assert_eq!(world.removed, ["web-1", "web-0", "web-2"]);
    assert_eq!(world.cluster.sets[0].available(world.cluster.now), 2);
}

#[test]
fn a_pod_that_is_merely_unready_is_not_traded_for_a_bad_revision() {
    let mut world = World::new(3);
    world.roll("crash");
    world.run(10);
    world.sicken("web-0");
    world.run(3 * DEADLINE);
    assert_eq!((world.removed.clone(), world.state()), (vec!["web-2".into()], (State::Stalled, "CrashLoopBackOff")));
}

#[test]
fn a_bad_revision_takes_no_second_pod_when_its_first_is_scaled_away() {
    for is_count_ours in [false, true] {
        let mut world = World::new(3);
        // A pod that crashes could not be drained, and so could not be scaled away.
        world.edit().drains = Drains::Nothing;
        world.roll("crash");
        world.run_until(|world| world.state() == (State::Stalled, "CrashLoopBackOff"));
        if is_count_ours {
            world.scale(2);
        } else {
            world.cluster.sets[0].replicas = 2;
        }
        world.run(3 * DEADLINE);
        assert_eq!(world.state(), (State::Stalled, "RevisionFailed"));
        assert!(world.removed.iter().all(|pod| pod == "web-2"), "{:?}", world.removed);
        world.roll("v3");
        world.finish();
    }
}

#[test]
fn a_pod_that_is_merely_unready_is_still_drained() {
    let mut world = World::new(3);
    world.answers.insert("drain web-0", no());
    world.sicken("web-0");
    world.roll("v2");
    world.run(3 * DEADLINE);
    assert!(world.removed.is_empty() && world.count("drain web-0") > 0);
}

#[test]
fn a_single_pod_that_flashes_ready_never_makes_the_rollout_ready() {
    let mut world = World::new(1);
    world.roll("flash");
    world.run(3 * DEADLINE);
    assert_eq!(world.readiness, [true, false]);
}

#[test]
fn replacements_that_stay_outdated_are_bounded_until_a_retry() {
    let mut world = World::new(2);
    world.cluster.forced_revision = Some("v1".into());
    world.roll("v2");
    world.run(5 * DEADLINE);
    assert_eq!((world.removed.len(), world.state()), (4, (State::Stalled, "AttemptsExhausted")));
    world.cluster.forced_revision = None;
    world.policy.retry = Some("again".into());
    world.finish();
    assert_eq!(world.removed.len(), 6);
}

#[test]
fn a_pod_cannot_bounce_between_a_cordoned_node_and_one_not_preferred() {
    let mut world = World::new(1);
    let place = |cordoned| Placement {
        cordoned,
        preferred: cordoned,
        can_leave: true,
        can_reach_preferred: true,
        node: "n".into(),
    };
    world.cluster.pod("web-0").unwrap().placement = Some(place(true));
    (world.edit().preferred_nodes, world.policy.guard_evictions) = (Some("a=b".into()), true);
    for _ in 0..10 * DEADLINE {
        world.cluster.landing = Some(place(world.removed.len().is_multiple_of(2)));
        world.run(1);
    }
    assert_eq!((world.removed.len(), world.state().0), (4, State::Ready));
}

#[test]
fn a_later_set_waits_for_an_earlier_one_that_is_stuck() {
    let mut world = World::with(&[("data", 1), ("web", 1)], false);
    world.answers.insert("drain data-0", no());
    world.cluster.set_template("data", "v2");
    world.roll("v2");
    world.run(5 * DEADLINE);
    assert_eq!((world.removed.len(), world.state().0), (0, State::Stalled));
}

#[test]
fn of_two_rollouts_that_start_at_once_exactly_one_keeps_its_claim() {
    for precedence in [true, false] {
        let mut world = World::new(2);
        world.roll("v2");
        world.cluster.tick();
        world.pass();
        world.peers = vec![Peer { name: "peer".into(), turn: Turn::Claiming { precedence }, stalled: false }];
        world.run(5);
        assert_eq!((world.journal().steps.is_empty(), world.drained.len()), (precedence, 0));
    }
}

#[test]
fn waiting_for_a_turn_stalls_only_if_the_peer_has() {
    for (stalled, expected) in [(false, State::Progressing), (true, State::Stalled)] {
        let mut world = World::new(2);
        world.peers = vec![Peer { name: "peer".into(), turn: Turn::Working, stalled }];
        world.roll("v2");
        world.run(3 * DEADLINE);
        assert_eq!(world.state(), (expected, "WaitingForTurn"));
    }
}

#[test]
fn only_a_pod_lost_outside_a_rollout_is_degraded() {
    let mut world = World::new(2);
    world.cluster.edit("web").replicas = 3;
    world.run(1);
    assert!(world.state().0 == State::Progressing && !world.outcome().degraded);
    world.finish();
    world.sicken("web-0");
    world.run(2 * DEADLINE);
    assert!(world.state().0 == State::Stalled && world.outcome().degraded);
}

#[test]
fn each_wait_that_time_alone_ends_asks_to_be_woken() {
    let mut world = World::new(2);
    world.drop_driver();
    world.roll("v2");
    world.run_until(|world| world.state().1 == "Soaking");
    let wake_at = world.outcome().wake_at.unwrap();
    world.run_until(|world| world.removed.len() == 2);
    assert_eq!(world.cluster.now, wake_at);
    world.finish();
    assert_eq!(world.outcome().wake_at, None);
}

#[test]
fn a_fix_reaches_a_broken_pod_that_a_scale_down_is_waiting_for() {
    for (drains, broken) in [(Drains::Served, 1), (Drains::Served, 2), (Drains::Nothing, 1), (Drains::Nothing, 2)] {
        let mut world = World::new(3);
        world.roll("crash");
        world.cluster.sets[0].pods.remove(&broken);
        world.scale(0);
        world.policy.drains = drains;
        world.run(10);
        world.roll("v2");
        world.finish();
    }
}

#[test]
fn pods_that_turn_unready_while_we_have_one_out_are_not_taken_too() {
    for taken in 1..=2 {
        let mut world = World::new(3);
        world.drop_driver();
        world.roll("v2");
        world.run_until(|world| world.removed.len() == taken);
        let pod = world.cluster.pod("web-0").unwrap();
        (pod.ready_since, pod.available_at) = (None, None);
        assert!((0..5).any(|_| !world.pass()));
        assert_eq!(world.removed.len(), taken);
    }
}

#[test]
fn of_two_drained_pods_one_tries_a_newer_template_first() {
    let mut world = World::new(3);
    world.edit().max_unavailable = Budget::Pods(2);
    world.roll("v2");
    world.run_until(|world| world.removed.len() == 1);
    world.answers.insert("drain *", not_yet());
    world.run_until(|world| world.count("drain web-0") > 0);
    world.answers.clear();
    world.roll("crash");
    world.run(DEADLINE / 2);
    assert_eq!(world.removed, ["web-2", "web-1"]);
}

#[test]
fn a_drain_whose_hook_leaves_the_spec_is_undone_before_its_pod_goes() {
    let mut world = mid_drain(&[Undo::WhilePodLives]);
    world.answers.insert("undo web-2", no());
    world.drop_driver();
    world.run(10);
    assert_eq!((world.state().1, world.removed.len()), ("UndoFailed", 0));
    world.answers.clear();
    world.finish();
}

#[test]
fn a_pod_left_drained_is_reported_counts_as_out_and_goes_first() {
    let mut world = World::new(3);
    world.debts = vec![Undo::Impossible];
    world.answers = [("gate web-2", no()), ("drain web-1", not_yet())].into();
    world.roll("v2");
    world.run_until(|world| world.count("drain web-1") > 0);
    world.roll("v1");
    world.finish();
    let warning = |world: &World| world.outcome().left_drained.as_ref().map(ToString::to_string);
    assert!(warning(&world).unwrap().starts_with("pod web-1 may still be drained"));

    world.answers.clear();
    world.roll("v3");
    world.finish();
    assert_eq!((warning(&world), world.removed), (None, vec!["web-1".into(), "web-2".into(), "web-0".to_owned()]));
}

#[test]
fn the_surge_pod_leaves_even_if_the_spec_gives_up_the_count() {
    let mut world = World::new(2);
    world.scale(2);
    world.policy.surge = true;
    world.roll("v2");
    world.run_until(|world| world.removed.len() == 1);
    (world.edit().replicas, world.policy.surge) = ([].into(), false);
    world.finish();
    assert!(world.cluster.sets[0].replicas == 2 && world.count("drain web-2") > 0);

    world.cluster.edit("web").replicas = 3;
    world.finish();
    assert_eq!(world.cluster.sets[0].replicas, 3);
}

#[test]
fn several_sets_each_reach_their_own_count() {
    let mut world = World::with(&[("data", 3), ("web", 1)], false);
    world.edit().replicas = [("data".into(), 1), ("web".into(), 2)].into();
    world.finish();
    assert_eq!(world.removed, ["data-2", "data-1"]);
}

#[test]
fn a_pod_that_never_gets_ready_stalls_with_a_way_out() {
    let mut world = World::new(2);
    world.roll("unready");
    world.run(2 * DEADLINE);
    assert!(world.state().0 == State::Stalled && world.message().ends_with("roll it back"), "{}", world.message());
}
