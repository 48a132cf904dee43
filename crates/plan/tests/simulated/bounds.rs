//! The journal and the work stay bounded, however many pods a set has.

use trueup_api::{Attempts, Cause, Motive};
use trueup_plan::{Budget, Plan, plan};
use trueup_reconcile::State;

use crate::world::World;

/// etcd takes 1.5 MiB.
const LARGEST_JOURNAL: usize = 128 << 10;

fn all_down(replicas: u32) -> World {
    let mut world = World::new(0);
    world.drop_driver();
    world.cluster.grace = 0;
    world.roll("crash");
    world.cluster.edit("web").replicas = replicas;
    (0..3).for_each(|_| world.cluster.tick());
    world
}

#[test]
fn the_journal_stays_small_when_every_pod_of_the_largest_set_is_down() {
    let mut snapshot = all_down(1).observe();
    let set = &mut snapshot.sets[0];
    let pod = set.pods[&0].clone();
    (set.replicas, set.revision) = (10_000, Some("v2".into()));
    let copy = |ordinal| (ordinal, trueup_plan::Pod { name: format!("web-{ordinal}"), ..pod.clone() });
    set.pods = (0..10_000).map(copy).collect();
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("steps are stored first") };
    assert!(!outcome.journal.steps.is_empty());
    assert!(serde_json::to_string(&outcome.journal).unwrap().len() < LARGEST_JOURNAL);
}

/// The fix is of the kind that a quorum needs: no pod turns Ready before all have been replaced.
#[test]
fn healing_lists_the_pods_once_for_many_and_needs_none_to_be_ready_first() {
    let mut world = all_down(600);
    world.roll("unready");
    world.listings = 0;
    world.run_until(|world| world.removed.len() == 600);
    assert!(world.listings < 40, "the pods were listed {} times", world.listings);
}

#[test]
fn a_budget_of_all_pods_opens_only_as_many_drains_as_a_pass_can_make() {
    let mut world = World::new(120);
    world.drop_driver();
    world.policy.max_unavailable = Budget::Percent(100);
    world.roll("v2");
    world.run_until(|world| world.removed.len() == 120);
}

#[test]
fn a_journal_full_of_failures_stops_the_rollout_until_a_retry() {
    let mut world = World::new(1);
    world.drop_driver();
    world.roll("v2");
    world.cluster.tick();
    let mut snapshot = world.observe();
    let motive = Motive { cause: Cause::Outdated, target: "v2".into() };
    snapshot.journal.attempts = vec![Attempts { pod: "web-0".into(), motive, count: 1 }; 2000];
    for (retry, expected) in
        [(None, (State::Stalled, "TooManyFailures")), (Some("1"), (State::Progressing, "RemovingPod"))]
    {
        snapshot.policy.retry = retry.map(Into::into);
        let outcome = loop {
            match plan(&snapshot) {
                Plan::Report(outcome) => break outcome,
                Plan::Act(action) => snapshot.learn(action, trueup_plan::Answer::Yes),
            }
        };
        assert_eq!((outcome.state, outcome.reason.code()), expected);
    }
}
