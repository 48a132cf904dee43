//! A node that is lost under a rollout.

use jiff::SignedDuration;
use trueup_api::{Phase, Undo};
use trueup_plan::{Answer, NodeTrouble};
use trueup_reconcile::State;

use crate::world::{DEADLINE, World, no, silence};

fn lose_node(world: &mut World, pod: &str) {
    world.sicken(pod);
    world.cluster.report(pod);
    world.cluster.pod(pod).unwrap().node_trouble = Some(NodeTrouble::Lost("far".into()));
}

fn heal_node(world: &mut World, pod: &str) {
    world.cluster.sick.clear();
    world.cluster.pod(pod).unwrap().node_trouble = None;
    world.cluster.report(pod);
}

#[test]
fn a_rollout_holds_while_a_node_is_lost_and_goes_on_when_it_is_back() {
    for (pod, has_driver) in [("web-0", true), ("web-2", true), ("web-0", false), ("web-2", false)] {
        let mut world = World::with(&[("web", 3)], false);
        if !has_driver {
            world = crate::exhaustive::without_driver(world);
        }
        lose_node(&mut world, pod);
        world.roll("v2");
        world.run(3 * DEADLINE);
        assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "NodeLost"), 0));
        assert!(world.message().contains("kubectl taint node far"), "{}", world.message());

        heal_node(&mut world, pod);
        world.run(3 * DEADLINE);
        assert_eq!((world.state().0, world.removed.len()), (State::Ready, 3));
    }
}

#[test]
fn a_drain_is_undone_for_each_lost_node_and_never_given_up() {
    let mut world = World::with(&[("web", 3)], false);
    world.debts = vec![Undo::Always];
    world.answers.insert("drain *", Answer::NotYet { remaining: None });
    world.roll("v2");
    for _ in 0..=world.policy.max_attempts + 1 {
        world.run(4);
        assert_eq!(world.drained.len(), 1);
        lose_node(&mut world, "web-0");
        world.run(4);
        assert_eq!((world.state().1, world.drained.len()), ("NodeLost", 0));
        heal_node(&mut world, "web-0");
    }
    world.answers.clear();
    world.run(3 * DEADLINE);
    assert_eq!((world.state().0, world.removed.len()), (State::Ready, 3));
}

#[test]
fn no_pod_goes_while_a_node_is_silent_that_kubernetes_has_yet_to_miss() {
    let mut world = World::with(&[("web", 3)], false);
    for pod in ["web-0", "web-1", "web-2"] {
        world.cluster.pod(pod).unwrap().node = Some(format!("under-{pod}"));
    }
    for hook in ["verify web-0", "gate web-0"] {
        world.answers.insert(hook, Answer::Failed("no answer".into()));
    }
    world.roll("v2");
    world.run(DEADLINE / 2);
    assert!(world.removed.is_empty() && world.drained.is_empty());
    assert!(world.message().contains("web-0"), "{}", world.message());

    world.answers.clear();
    world.run(3 * DEADLINE);
    assert_eq!((world.state().0, world.removed.len()), (State::Ready, 3));
}

#[test]
fn a_leader_on_a_lost_node_is_relieved_even_in_a_pause() {
    let mut world = World::with(&[("web", 3)], false);
    (world.policy.relieves, world.policy.paused) = (true, true);
    let asked =
        |world: &World| world.calls.iter().filter(|call| call.starts_with("relieve")).cloned().collect::<Vec<_>>();
    world.sicken("web-0");
    world.run(4);
    assert!(asked(&world).is_empty());

    lose_node(&mut world, "web-1");
    world.run(4);
    assert!(!asked(&world).is_empty() && asked(&world).iter().all(|call| call == "relieve web-1"));
    assert!(world.removed.is_empty());
}

#[test]
fn a_replacement_that_serves_is_not_taken_again_past_a_silent_node_or_a_closed_gate() {
    for (hook, answer) in [("verify web-0", silence()), ("gate web-2", no())] {
        let mut world = World::with(&[("web", 3)], false);
        world.policy.soak = world.policy.deadline;
        for pod in ["web-0", "web-1"] {
            world.cluster.pod(pod).unwrap().node = Some(format!("under-{pod}"));
        }
        world.roll("v2");
        world.run_until(|world| world.journal().steps.iter().any(|step| step.phase == Phase::Soaking));
        let drains = world.count("drain web-2");
        world.answers.insert(hook, answer);
        world.roll("v3");
        world.run(DEADLINE / 2);
        assert!(drains > 0 && world.count("drain web-2") == drains, "{hook}: {:?}", world.calls);

        world.answers.clear();
        world.edit().soak = SignedDuration::ZERO;
        world.run(3 * DEADLINE);
        assert_eq!(world.state().0, State::Ready);
    }
}
