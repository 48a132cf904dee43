//! A bad template costs one pod, whatever the budget, and whatever is scaled or made anew meanwhile.

use trueup_api::Undo;
use trueup_plan::Budget;
use trueup_reconcile::State;

use crate::{
    disturbance::Disturbance::{self, Hide, Recreate, Retry, Scale},
    exhaustive::failing_verification,
    promises::mid_drain,
    world::{DEADLINE, World, no},
};

fn befall(world: &mut World, disturbances: &[Disturbance]) {
    assert!(disturbances.iter().all(|disturbance| disturbance.befall(world)));
}

#[test]
fn a_template_that_fails_verification_costs_one_pod_whatever_the_budget() {
    for (replicas, forgetting) in [(4, &[][..]), (4, &[Hide]), (4, &[Recreate]), (1, &[Recreate])] {
        let mut world = failing_verification(replicas, 4);
        world.run(DEADLINE / 2);
        befall(&mut world, forgetting);
        world.run(2 * DEADLINE);
        assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "Verifying"), 1));
        world.roll("v3");
        world.finish();
    }
}

#[test]
fn a_pod_that_falls_out_of_service_during_its_soak_proves_nothing() {
    let mut world = World::new(3);
    world.edit().max_unavailable = Budget::Pods(3);
    world.roll("v2");
    world.run_until(|world| world.state().1 == "Soaking");
    world.answers.insert("verify web-2", no());
    world.run(2 * DEADLINE);
    assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "Verifying"), 1));
}

#[test]
fn a_canary_that_is_scaled_away_unproven_is_the_last_until_a_retry() {
    for revision in ["unready", "unverified"] {
        // No rollout is there to see the scale-down in the last of these.
        for events in [&[Scale(2)][..], &[Scale(2), Hide], &[Recreate, Scale(2)]] {
            let mut world = World::new(3);
            world.roll(revision);
            world.run(10);
            befall(&mut world, events);
            world.run(10);
            assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "RevisionFailed"), 1));
            befall(&mut world, &[Retry]);
            world.run(10);
            assert_eq!(world.removed, ["web-2", "web-1"]);
            world.roll("v1");
            world.finish();
            assert!(world.cluster.pods().all(|pod| pod.trial.is_none()));
        }
    }
}

#[test]
fn a_revision_stays_proven_when_its_pods_are_scaled_away() {
    let mut world = World::new(4);
    world.edit().partition = 3;
    world.roll("v2");
    world.run(1);
    world.finish();
    befall(&mut world, &[Scale(2)]);
    world.edit().partition = 0;
    world.finish();
    assert_eq!(world.removed, ["web-3", "web-1", "web-0"]);
}

#[test]
fn a_scale_down_of_ours_lets_the_canary_finish_its_soak() {
    let mut world = World::new(3);
    world.roll("v2");
    world.run_until(|world| world.state().1 == "Soaking");
    world.scale(2);
    world.pass();
    assert!(world.message().contains("the scale-down waits for this pod"), "{}", world.message());
    world.finish();
}

#[test]
fn a_pod_left_drained_is_known_to_a_rollout_made_anew() {
    for forgetting in [Hide, Recreate] {
        let mut world = mid_drain(&[Undo::Impossible]);
        befall(&mut world, &[forgetting]);
        world.roll("v1");
        world.finish();
        assert!(world.outcome().left_drained.as_ref().unwrap().to_string().starts_with("pod web-2 may still"));
    }
}

#[test]
fn a_node_whose_clock_is_behind_does_not_shorten_the_soak() {
    let mut world = World::new(2);
    world.edit().soak = jiff::SignedDuration::from_secs(30);
    world.roll("v2");
    world.run_until(|world| world.state().1 == "Soaking");
    let canary = world.cluster.pod("web-1").unwrap();
    canary.ready_since = canary.ready_since.map(|since| since - jiff::SignedDuration::from_hours(1));
    world.run(30);
    assert_eq!(world.removed, ["web-1"]);
    world.run(2);
    assert_eq!(world.removed, ["web-1", "web-0"]);
    world.finish();
}
