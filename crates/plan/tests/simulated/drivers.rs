//! The room that the planner leaves for drivers that know a database.

use trueup_api::Undo;
use trueup_plan::{Action, Answer, Call, Drains, Plan, SuccessorPreference, plan, successor_preferences};
use trueup_reconcile::State;

use crate::{
    promises::mid_drain,
    world::{DEADLINE, World, no, not_yet},
};

fn in_need_of_restart(replicas: u32) -> World {
    let mut world = World::new(replicas);
    world.cluster.sets[0].pods.values_mut().for_each(|pod| pod.pending_restart = true);
    world
}

#[test]
fn a_rank_counts_for_more_than_the_order_of_the_sets() {
    let mut world = World::with(&[("data", 1), ("web", 2)], false);
    world.answers.insert("rank", Answer::Ranks([("data-0".into(), 1)].into()));
    world.cluster.set_template("data", "v2");
    world.roll("v2");
    world.finish();
    assert_eq!(world.removed, ["web-1", "web-0", "data-0"]);
}

#[test]
fn a_member_that_is_not_ready_is_still_drained() {
    let mut world = World::new(2);
    world.edit().drains = Drains::Members;
    world.roll("unready");
    world.run_until(|world| world.removed.len() == 1);
    world.answers.insert("drain web-1", not_yet());
    world.run(5);
    world.roll("v3");
    world.run(DEADLINE / 2);
    assert_eq!((world.state().1, world.removed.len()), ("Draining", 1));
}

#[test]
fn a_drain_gives_way_to_a_turn_that_only_the_application_knows_of() {
    let mut world = mid_drain(&[Undo::Always]);
    world.answers = [("drain *", Answer::Busy("another".into())), ("gate *", Answer::Busy("another".into()))].into();
    world.run(5);
    assert_eq!((world.state().1, world.count("undo web-2"), world.has_finalizer), ("WaitingForTurn", 1, false));
    world.answers.clear();
    world.finish();
}

#[test]
fn no_other_pod_goes_until_the_application_has_recovered() {
    let mut world = World::new(2);
    world.debts = vec![Undo::Always];
    world.answers.insert("undo web-1", Answer::NotYet { remaining: Some(7.into()) });
    world.roll("v2");
    world.run(DEADLINE / 2);
    assert_eq!((world.state().1, world.removed.len()), ("Recovering", 1));
}

#[test]
fn progress_is_told_in_the_drivers_unit() {
    let mut world = World::new(2);
    (world.debts, world.policy.unit) = (vec![Undo::Always], Some("shard"));
    world.roll("v2");
    for (call, remaining, told) in [
        ("drain web-1", 14, "is draining, with 14 shards left"),
        ("drain web-1", 1, "is draining, with 1 shard left"),
        ("undo web-1", 3, "after pod web-1, with 3 shards left"),
    ] {
        world.answers = [(call, Answer::NotYet { remaining: Some(remaining.into()) })].into();
        world.run(DEADLINE / 2);
        assert!(world.message().ends_with(told), "{}", world.message());
    }
}

#[test]
fn after_a_scale_down_no_message_asks_to_annotate_the_pod_that_has_gone() {
    let mut world = World::new(3);
    world.debts = vec![Undo::Always];
    world.edit().replicas = [("web".into(), 2)].into();
    for (answer, code, told) in [
        (Answer::Unrecovered("it is red".into()), "Recovering", "has not recovered after pod web-2: it is red"),
        (Answer::Failed("no answer".into()), "UndoFailed", "is not undone: no answer"),
    ] {
        world.answers.insert("undo web-2", answer);
        world.run(DEADLINE * 2);
        assert_eq!((world.state(), world.removed.len()), ((State::Stalled, code), 1));
        assert!(world.message().ends_with(told), "{}", world.message());
    }
    world.answers.clear();
    world.finish();
}

#[test]
fn a_pending_restart_counts_as_outdated() {
    let mut world = in_need_of_restart(2);
    world.finish();
    assert_eq!((world.removed, world.readiness), (vec!["web-1".into(), "web-0".to_owned()], vec![true, false, true]));
}

#[test]
fn restarts_that_do_not_help_are_bounded() {
    let mut world = in_need_of_restart(2);
    world.cluster.restarts_are_futile = true;
    world.run(5 * DEADLINE);
    assert_eq!((world.removed.len(), world.state()), (4, (State::Stalled, "AttemptsExhausted")));
}

#[test]
fn a_pod_that_restarts_in_place_stays_until_its_own_turn() {
    let mut world = in_need_of_restart(3);
    world.debts = vec![Undo::Needless];
    world.answers = [("rank", Answer::Ranks([("web-0".into(), -1)].into())), ("drain web-0", Answer::Restarted)].into();
    world.roll("v2");
    world.finish();
    assert_eq!(world.count("drain web-0"), 2);
    assert_eq!(world.readiness, [true, false, true]);
    assert_eq!(world.removed, ["web-2", "web-1", "web-0"]);
}

#[test]
fn a_step_that_has_done_nothing_gives_way_when_the_order_changes() {
    for drain in [Answer::Yes, no()] {
        let mut world = in_need_of_restart(2);
        world.debts.clear();
        world.pass();
        assert_eq!(world.journal().steps[0].pod, "web-1");
        let ranks = Answer::Ranks([("web-0".into(), -1)].into());
        world.answers = [("rank", ranks), ("gate web-1", no()), ("drain web-1", drain)].into();
        world.run(3);
        assert_eq!(world.removed, ["web-0"]);
    }
}

#[test]
fn a_leaders_drain_gives_way_to_a_second_template_that_leaves_it_no_successor() {
    for undo in [Undo::AtOnce, Undo::Always, Undo::Needless] {
        let mut world = World::new(2);
        world.debts = vec![undo];
        world.answers = [("rank", Answer::Ranks([("web-0".into(), 1)].into())), ("drain web-0", not_yet())].into();
        world.roll("v2");
        world.run_until(|world| world.journal().steps.iter().any(|step| step.pod == "web-0" && !step.debts.is_empty()));

        world.answers.extend([("gate web-0", no()), ("drain web-0", no())]);
        world.run(3);
        assert_eq!(world.journal().steps[0].phase, trueup_api::Phase::Draining);
        world.roll("v3");
        world.run(DEADLINE / 2);
        assert_eq!(world.removed, ["web-1"; 2]);

        world.answers.retain(|call, _| *call == "rank");
        world.finish();
        assert_eq!(world.removed, ["web-1", "web-1", "web-0"]);
    }
}

#[test]
fn a_hold_ends_in_the_first_pass_after_a_crash_whatever_else_has_happened() {
    let events: [fn(&mut World); 4] = [
        |_| {},
        |world| world.sicken("web-0"),
        |world| drop(world.cluster.sets[0].pods.remove(&2)),
        |world| world.cluster.edit("web").replicas = 3,
    ];
    for event in events {
        let mut world = mid_drain(&[Undo::AtOnce]);
        event(&mut world);
        world.calls.clear();
        world.pass();
        assert_eq!(world.calls[0], "undo web-2");
    }
}

#[test]
fn nothing_goes_on_while_a_hold_cannot_be_ended() {
    let mut world = mid_drain(&[Undo::AtOnce]);
    world.answers = [("undo web-2", no())].into();
    world.run(5);
    assert_eq!((world.state().1, world.removed.len(), world.has_finalizer), ("UndoFailed", 0, true));
}

#[test]
fn a_caution_is_a_yes_with_a_warning() {
    let mut world = World::new(1);
    world.answers.insert("drain web-0", Answer::Caution("it is alone".into()));
    world.roll("v2");
    world.finish();
    assert_eq!((world.removed.len(), world.warnings), (1, vec!["Disruptive"]));
}

#[test]
fn prospects_tell_the_pods_that_stay_from_those_that_go() {
    let mut world = World::new(3);
    world.scale(2);
    world.cluster.pod("web-1").unwrap().pending_restart = true;
    let successor_preferences: Vec<SuccessorPreference> =
        successor_preferences(&world.observe()).into_values().collect();
    assert_eq!(
        successor_preferences,
        [SuccessorPreference::Stays, SuccessorPreference::IsDue, SuccessorPreference::Leaves]
    );
}

#[test]
fn ready_never_rests_on_a_reading_from_before_a_call() {
    let mut snapshot = World::new(1).observe();
    assert!(matches!(plan(&snapshot), Plan::Report(outcome) if outcome.state == State::Ready));
    snapshot.learn(Action::Call(Call::Rank), Answer::Yes);
    assert_eq!(plan(&snapshot), Plan::Act(Action::Observe));
}
