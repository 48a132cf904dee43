//! Requests that take effect after the operator has given up on them.

use trueup_plan::{Action, Answer, Call, Plan, Snapshot, plan};
use trueup_reconcile::State;

use crate::{
    checks::Check,
    disturbance::Disturbance::{self, Delete, Fail, Restart, Roll, Scale, Sicken},
    executor::{Fate, Next},
    exhaustive::updating,
    model::Model,
    search::explore,
    world::{World, no, silence},
};

fn scaling_down() -> World {
    let mut world = World::new(2);
    world.scale(1);
    world
}

fn never_recalls(snapshot: &Snapshot) -> Plan {
    let mut snapshot = snapshot.clone();
    loop {
        match plan(&snapshot) {
            Plan::Act(recall @ Action::Recall { .. }) => snapshot.answers.push((recall, Answer::Yes)),
            other => return other,
        }
    }
}

/// Makes requests until the next is the one wanted.
fn stop_before(world: &mut World, is_wanted: impl Fn(&Action) -> bool) {
    let is_next =
        |world: &World| world.pass.as_ref().is_some_and(|it| matches!(&it.next, Next::Act(a) if is_wanted(a)));
    world.cluster.tick();
    world.run_requests_until(is_next);
}

#[test]
fn a_late_removal_never_takes_a_pod_whose_step_was_abandoned() {
    let cases: [(World, &[Disturbance]); 2] =
        [(updating(1), &[Roll("web", "v1"), Delete, Restart]), (scaling_down(), &[Scale(2), Sicken("web-0")])];
    for (world, turns) in cases {
        let disturbances = [&[Fail(Fate::Late)], turns].concat();
        let sound = explore(&Model::new([world.clone()]), &disturbances, 2);
        assert!(sound.counterexamples.is_empty(), "\n{sound}");
        let planted = explore(&Model::new([World { planner: never_recalls, ..world }]), &disturbances, 2);
        assert!(planted.counterexamples[&Check::FailClosed].what.ends_with("after its step was abandoned"));
    }
}

#[test]
fn a_pod_that_changes_under_its_eviction_does_not_ask_the_budgets_twice() {
    let mut world = updating(2);
    stop_before(&mut world, |action| matches!(action, Action::Evict { .. }));
    world.cluster.pod("web-1");
    world.request(Fate::Answered);
    world.answers.insert("evict", no());
    world.run_requests_until(|world| world.pass.is_none());
    assert_eq!(world.removed, ["web-1"]);
}

#[test]
fn a_drain_that_takes_effect_after_its_undo_is_undone_again() {
    let mut world = updating(2);
    stop_before(&mut world, |action| matches!(action, Action::Call(Call::Drain { debts, .. }) if !debts.is_empty()));
    world.request(Fate::Late);
    world.run_requests_until(|world| world.pass.is_none());
    world.roll("v1");
    world.run(20);
    assert!(world.count("undo web-1") > 0 && world.drained.is_empty());
    assert_eq!(world.state(), (State::Progressing, "Undoing"));

    world.deliver();
    assert_eq!(world.drained.len(), 1);
    world.finish();
    assert!(world.drained.is_empty() && world.removed.is_empty());
}

#[test]
fn no_drain_begins_while_an_undo_that_failed_may_yet_take_effect() {
    let mut world = updating(2);
    world.answers.insert("evict", no());
    world.run(2);
    world.answers.insert("undo *", silence());
    world.roll("v1");
    world.run(2);
    world.answers.clear();
    world.roll("v2");
    world.calls.clear();
    world.run(29);
    assert_eq!((world.count("drain web-1"), world.removed.len()), (0, 0));
    world.finish();
}
