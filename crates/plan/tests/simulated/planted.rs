//! The checks can fail. Each fault is planted by tampering with what goes into the real planner, or what comes out.

use trueup_plan::{Action, Answer, Call, Membership, Plan, Snapshot, plan};

use crate::{
    cache::Cache,
    checks::Check,
    disturbance::Disturbance,
    executor::Fate,
    exhaustive::{failing_probe, failing_verification, lagging, misplaced, resizing, updating, without_driver},
    model::Model,
    search::{Report, explore},
    world::World,
};

fn tampered(snapshot: &Snapshot, tamper: impl FnOnce(&mut Snapshot)) -> Plan {
    let mut snapshot = snapshot.clone();
    tamper(&mut snapshot);
    plan(&snapshot)
}

/// Searches with the fault, having made sure that the same search finds nothing without it.
fn plant(world: World, disturbances: &[Disturbance], fault: fn(&Snapshot) -> Plan) -> Report {
    let sound = explore(&Model::new([world.clone()]), disturbances, 1);
    assert!(sound.counterexamples.is_empty(), "\n{sound}");
    let report = explore(&Model::new([World { planner: fault, ..world }]), disturbances, 1);
    println!("{report}");
    report
}

/// It replaces any pod that is not on a preferred node, and doesn't count how often.
fn es_operators_loop(snapshot: &Snapshot) -> Plan {
    tampered(snapshot, |snapshot| {
        let pods = snapshot.sets.iter_mut().flat_map(|set| set.pods.values_mut());
        pods.filter_map(|pod| pod.placement.as_mut()).for_each(|place| place.can_reach_preferred = true);
        snapshot.journal.attempts.clear();
    })
}

#[test]
fn es_operators_loop_is_caught_as_needless_and_as_a_cycle() {
    let report = plant(misplaced(1, false), &[], es_operators_loop);
    assert_eq!(report.failed_checks(), [Check::Cause, Check::Termination]);
}

/// Here each single replacement is reasonable, so nothing but the cycle gives it away.
#[test]
fn es_operators_loop_is_caught_even_if_a_replacement_might_have_helped() {
    let report = plant(misplaced(1, true), &[], es_operators_loop);
    assert_eq!(report.failed_checks(), [Check::Termination]);
    let (_, cycle) = report.counterexamples[&Check::Termination].trace.split_once("for ever").unwrap();
    assert!(cycle.contains("evicts web-0"), "{cycle}");
}

#[test]
fn a_drain_that_fails_open_is_caught() {
    let report = plant(updating(1), &[Disturbance::Fail(Fate::Dropped)], |snapshot| {
        tampered(snapshot, |snapshot| {
            for (action, answer) in &mut snapshot.answers {
                if matches!((&*action, &*answer), (Action::Call(Call::Drain { .. }), Answer::Failed(_))) {
                    *answer = Answer::Yes;
                }
            }
        })
    });
    assert_eq!(report.failed_checks(), [Check::FailClosed]);
    assert_eq!(report.counterexamples[&Check::FailClosed].what, "web-0 went undrained");
}

#[test]
fn a_scale_down_that_leaves_its_member_on_the_list_is_caught() {
    let report = plant(resizing(2, 1), &[], |snapshot| {
        tampered(snapshot, |snapshot| snapshot.policy.membership = Membership::Implicit)
    });
    assert_eq!(report.counterexamples[&Check::FailClosed].what, "web-1 was dropped while it was a member");
}

/// It rolls as it should, but says Ready whenever all pods are, which they are between any two.
#[test]
fn a_ready_that_ignores_revisions_is_caught() {
    let report = plant(updating(2), &[], |snapshot| match plan(snapshot) {
        Plan::Report(mut outcome) => {
            if snapshot.sets.iter().all(|set| set.revision.is_some() && set.available(snapshot.now) == set.replicas) {
                outcome.state = trueup_reconcile::State::Ready;
            }
            Plan::Report(outcome)
        }
        action @ Plan::Act(_) => action,
    });
    let failed = report.failed_checks();
    assert!(failed.contains(&Check::ReadyIsTrue) && failed.contains(&Check::ReadyIsSteady), "{failed:?}");
    assert_eq!(report.counterexamples[&Check::ReadyIsTrue].what, "Ready, though web-0 is on an old revision");
}

/// It verifies each replacement, but otherwise takes a pod's probe for the driver's word.
fn trusts_probes(snapshot: &Snapshot) -> Plan {
    tampered(snapshot, |snapshot| snapshot.policy.verifies = false)
}

#[test]
fn a_revision_proven_by_readiness_alone_is_caught() {
    let report = plant(failing_verification(2, 2), &[], trusts_probes);
    assert_eq!(report.counterexamples[&Check::Healing].what, "web-0 was taken before any pod had proved the revision");
}

#[test]
fn an_unverified_pod_forgotten_with_the_journal_is_caught() {
    for disturbance in [Disturbance::Hide, Disturbance::Recreate] {
        let report = plant(failing_verification(2, 1), &[disturbance], trusts_probes);
        let what = &report.counterexamples[&Check::Budget].what;
        assert_eq!(what, "web-0 was taken while the ordinals [1] of web were out of service");
    }
}

#[test]
fn a_trial_forgotten_with_its_pod_is_caught() {
    let report = plant(failing_probe(), &[Disturbance::Scale(1)], |snapshot| {
        tampered(snapshot, |snapshot| {
            let set = &mut snapshot.sets[0];
            set.pods.values_mut().for_each(|pod| drop(pod.trial.take_if(|trial| trial.ordinal >= set.replicas)));
        })
    });
    assert_eq!(report.counterexamples[&Check::Healing].what, "web-0 was taken before any pod had proved the revision");
}

#[test]
fn a_serving_pod_taken_as_down_is_caught() {
    let mut world = lagging(2);
    world.roll("crash");
    let report = plant(world, &[], trusts_probes);
    assert_eq!(report.counterexamples[&Check::Budget].what, "web-0 was deleted as if it were down, though it serves");
}

#[test]
fn a_stale_list_that_passes_for_live_is_caught() {
    let report = plant(without_driver(updating(2)), &[Disturbance::Sicken("web-1")], |snapshot| {
        tampered(snapshot, |snapshot| snapshot.cached = false)
    });
    let found = &report.counterexamples[&Check::Budget];
    assert_eq!(found.what, "web-0 was taken while the ordinals [1] of web were out of service");
    assert!(found.trace.contains("reads stale"), "{}", found.trace);
}

/// The planner's guard lets through any status with the same journal, so this rests on the runtime's refusal.
#[test]
fn a_status_stored_from_a_stale_list_is_caught() {
    let mut world = without_driver(World::new(1));
    let disturbances = [Disturbance::Scale(2)];
    assert!(explore(&Model::new([world.clone()]), &disturbances, 1).counterexamples.is_empty());
    world.cache = Some(Cache { stores_stale_status: true, ..Cache::default() });
    let report = explore(&Model::new([world]), &disturbances, 1);
    let (_, cycle) = report.counterexamples[&Check::Termination].trace.split_once("for ever").unwrap();
    assert!(cycle.contains("reads stale Pods, stores"), "{cycle}");
}
