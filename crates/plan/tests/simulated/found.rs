//! What the model checker has found, each as the shortest script that shows it.

use trueup_api::Undo;
use trueup_plan::{Action, Answer, Call, Drains, Plan, plan};
use trueup_reconcile::State;

use crate::{
    disturbance::Disturbance::{Crash, Lose, Recover, Waive},
    promises::mid_drain,
    world::{DEADLINE, World, no, not_yet, silence},
};

#[test]
fn a_pod_that_breaks_during_a_drain_with_no_undo_is_healed_after_the_deadline() {
    let mut world = mid_drain(&[Undo::Impossible]);
    Crash("web-2").befall(&mut world);
    world.run(DEADLINE - 5);
    assert_eq!((world.state(), world.removed.len()), ((State::Progressing, "DrainFailed"), 0));
    world.answers.clear();
    world.finish();
}

#[test]
fn a_pod_that_breaks_before_it_is_evicted_is_healed_though_its_gate_is_silent() {
    let mut world = World::new(2);
    world.edit().drains = Drains::Nothing;
    world.answers.insert("evict", no());
    world.roll("v2");
    world.run_until(|world| world.state().1 == "DisruptionBudget");
    Crash("web-1").befall(&mut world);
    world.run(DEADLINE - 5);
    assert_eq!(world.removed, ["web-1"]);
}

#[test]
fn a_step_ends_if_somebody_lowers_the_count_and_raises_it_before_the_pod_has_gone() {
    let mut world = mid_drain(&[Undo::WhilePodLives]);
    world.cluster.sets[0].replicas = 2;
    world.pass();
    world.cluster.sets[0].replicas = 3;
    world.answers.clear();
    world.finish();
    assert_eq!(world.count("undo web-2"), 1);
}

#[test]
fn a_revision_soaks_even_if_another_came_and_went_meanwhile() {
    for (hook, answer) in [("drain *", not_yet()), ("gate web-0", no())] {
        let mut world = World::new(1);
        world.roll("v2");
        world.run_until(|world| world.state().1 == "Soaking");
        world.answers.insert(hook, answer);
        for revision in ["v3", "v2"] {
            world.roll(revision);
            world.run(1);
        }
        assert_eq!(world.state(), (State::Progressing, "Soaking"), "{hook}");
        world.finish();
        assert_eq!(world.removed, ["web-0"]);
    }
}

#[test]
fn a_revision_soaks_even_if_its_pod_is_lost_or_fails_during_an_undo() {
    for disturbance in [Lose("web-0"), Crash("web-0")] {
        let mut world = World::new(1);
        world.debts = vec![Undo::Always];
        world.roll("v2");
        world.run_until(|world| world.state().1 == "Soaking");
        world.answers = [("drain *", not_yet()), ("undo *", not_yet())].into();
        for revision in ["v3", "v2"] {
            world.roll(revision);
            world.run(1);
        }
        disturbance.befall(&mut world);
        world.answers.clear();
        world.run(1);
        Recover.befall(&mut world);
        world.run_until(|world| matches!(world.state().1, "Soaking" | "Complete"));
        assert_eq!(world.state(), (State::Progressing, "Soaking"));
        world.finish();
    }
}

#[test]
fn pods_that_never_ran_are_not_dropped_on_a_reading_from_before_a_call() {
    let mut world = World::new(1);
    world.policy.verifies = false;
    world.scale(2);
    world.run_until(|world| world.cluster.get("web-1").is_some());
    world.scale(1);
    let mut snapshot = world.observe();
    assert!(matches!(plan(&snapshot), Plan::Act(Action::Scale { replicas: 1, .. })));
    snapshot.learn(Action::Call(Call::Rank), Answer::Yes);
    assert_eq!(plan(&snapshot), Plan::Act(Action::Observe));
}

#[test]
fn a_replacement_is_verified_even_if_it_is_lost_or_waived_during_an_undo() {
    for disturbance in [Lose("web-0"), Waive("web-0")] {
        let mut world = World::new(1);
        world.debts = vec![Undo::Always];
        world.answers = [("verify *", silence()), ("undo *", no())].into();
        world.roll("v2");
        world.run_until(|world| world.state().1 == "Verifying");
        world.answers.insert("drain *", not_yet());
        for revision in ["v3", "v2"] {
            world.roll(revision);
            world.run(1);
        }
        assert_eq!(world.state().1, "UndoFailed");

        disturbance.befall(&mut world);
        world.run(1);
        world.answers.remove("undo *");
        world.run(10);
        assert_eq!(world.state().1, "Verifying");
    }
}

#[test]
fn a_fix_reaches_a_surge_pod_that_is_up_and_not_in_service() {
    for (revision, drains) in [("unverified", Drains::Served), ("unready", Drains::Members)] {
        let mut world = World::new(2);
        world.scale(2);
        (world.policy.surge, world.policy.drains) = (true, drains);
        world.roll(revision);
        world.run(DEADLINE / 2);
        assert_eq!(world.removed.len(), 0);
        world.roll("v3");
        world.finish();
    }
}

#[test]
fn a_soak_does_not_end_on_a_reading_from_before_a_slow_call() {
    let mut world = World::new(2);
    world.roll("v2");
    world.run_until(|world| world.state().1 == "Soaking");
    let mut snapshot = world.observe();
    snapshot.learn(Action::Call(Call::Rank), Answer::Yes);
    snapshot.now += snapshot.policy.deadline;
    assert_eq!(plan(&snapshot), Plan::Act(Action::Observe));
}
