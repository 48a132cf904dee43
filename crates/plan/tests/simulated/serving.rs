//! Which pods count as serving, and which Kubernetes would make again.

use trueup_plan::{Answer, Drains};
use trueup_reconcile::State;

use crate::{
    disturbance::Disturbance::{Crash, Lose},
    exhaustive::lagging,
    promises::mid_drain,
    world::{DEADLINE, World, no, not_yet, silence},
};

#[test]
fn unready_pods_that_may_serve_lose_one_to_a_bad_template() {
    for answer in [Answer::Yes, not_yet(), silence()] {
        let mut world = lagging(3);
        world.edit().drains = Drains::Members;
        world.answers.insert("verify *", answer);
        world.roll("crash");
        world.run(3 * DEADLINE);
        assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "CrashLoopBackOff"), 1));
        assert!(world.count("gate web-0") > 0);
    }
}

#[test]
fn a_fix_for_a_bad_probe_reaches_pods_that_serve_one_at_a_time() {
    for ordered in [false, true] {
        let mut world = World::with(&[("web", 0)], ordered);
        world.edit().drains = Drains::Members;
        world.roll("unready");
        world.cluster.edit("web").replicas = 3;
        world.run(10);
        world.roll("v2");
        world.finish();
    }
}

#[test]
fn a_crashing_pod_that_may_hold_the_only_copy_stays() {
    let mut world = World::new(2);
    world.edit().drains = Drains::Members;
    world.sicken("web-1");
    world.cluster.pod("web-1").unwrap().never_ready = true;
    world.cluster.report("web-1");
    world.answers = [("verify web-1", Answer::Indispensable("it has a shard".into())), ("drain web-1", no())].into();
    world.roll("v2");
    world.run(3 * DEADLINE);
    assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "DrainFailed"), 0));
    assert!(!world.message().contains("waive"), "{}", world.message());
}

#[test]
fn a_pod_that_was_lost_counts_as_out_until_it_is_verified() {
    let mut world = mid_drain(&[trueup_api::Undo::WhilePodLives]);
    world.answers = [("verify web-0", no())].into();
    Lose("web-0").befall(&mut world);
    world.run(DEADLINE / 2);
    assert_eq!((world.state().1, world.removed.len()), ("Verifying", 0));
}

#[test]
fn pods_that_never_passed_verification_still_go_one_at_a_time() {
    let mut world = World::new(0);
    world.roll("unverified");
    world.cluster.edit("web").replicas = 3;
    world.run(10);
    world.roll("v2");
    while world.state().0 != State::Ready {
        world.run(1);
        assert!(world.cluster.sets[0].available(world.cluster.now) >= 2 && world.state().0 != State::Stalled);
    }
    assert_eq!(world.count("drain web-0"), 1);
}

#[test]
fn a_budget_on_the_leaders_label_lets_the_hand_over_begin() {
    for (drains, removed) in [(Drains::Members, 2), (Drains::Nothing, 0)] {
        let mut world = World::new(2);
        world.edit().drains = drains;
        world.answers.insert("budget", Answer::UnlessDrained("it allows no disruption".into()));
        world.roll("v2");
        world.run(DEADLINE / 2);
        assert_eq!(world.removed.len(), removed);
    }
}

fn with_a_new_claim_template() -> World {
    let mut world = World::new(3);
    world.cluster.sets[0].pods.values_mut().for_each(|pod| pod.lacks_claim = Some("extra".into()));
    world.roll("v2");
    world
}

#[test]
fn pods_that_lack_a_claim_go_lowest_first() {
    let mut world = with_a_new_claim_template();
    world.finish();
    assert_eq!(world.removed, ["web-0", "web-1", "web-2"]);
}

#[test]
fn no_pod_goes_above_one_that_lacks_a_claim_and_must_stay() {
    let holds: [fn(&mut World); 2] = [
        |world| world.edit().partition = 1,
        |world| drop(world.answers.insert("rank", Answer::Ranks([("web-0".into(), 1)].into()))),
    ];
    for hold in holds {
        let mut world = with_a_new_claim_template();
        hold(&mut world);
        world.run(3);
        assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "ClaimTemplateAdded"), 0));
        Crash("web-2").befall(&mut world);
        world.run(DEADLINE);
        assert_eq!(world.removed.len(), 0);
    }
}

#[test]
fn a_refusal_stalls_at_once_and_adds_no_surge_pod() {
    for surge in [false, true] {
        let mut world = World::new(2);
        world.scale(2);
        world.policy.surge = surge;
        world.answers.insert("gate *", Answer::Refused("that is a downgrade".into()));
        world.roll("v2");
        world.run(3);
        assert_eq!((world.state(), world.cluster.sets[0].replicas), ((State::Stalled, "Refused"), 2));
        world.roll("v1");
        world.finish();
    }
}

#[test]
fn a_database_stops_waiting_for_a_member_that_does_not_return() {
    let mut world = World::new(2);
    (world.debts, world.edit().drains) = (vec![trueup_api::Undo::Always], Drains::Members);
    world.roll("unverified");
    world.run(DEADLINE / 2);
    assert_eq!((world.changed.len(), world.has_finalizer), (1, true));
    world.run(DEADLINE);
    assert_eq!((world.changed.len(), world.state(), world.removed.len()), (0, (State::Stalled, "Verifying"), 1));
}

#[test]
fn a_pod_that_a_finalizer_keeps_is_said_to_wait_for_it() {
    let mut world = World::new(1);
    let pod = world.cluster.pod("web-0").unwrap();
    (pod.terminating, pod.finalizers) = (true, vec!["example.com/backup".into()]);
    world.pass();
    assert!(world.message().ends_with("waits for the finalizer example.com/backup"), "{}", world.message());
}
