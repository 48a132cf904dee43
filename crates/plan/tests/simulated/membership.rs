//! Stores that keep a list of their members.

use trueup_plan::{Answer, Membership};
use trueup_reconcile::State;

use crate::{
    exhaustive::resizing,
    world::{DEADLINE, World, no, silence},
};

fn changes(world: &World) -> Vec<&str> {
    world
        .calls
        .iter()
        .map(String::as_str)
        .filter(|call| call.starts_with("join") || call.starts_with("leave"))
        .collect()
}

#[test]
fn members_come_and_go_one_at_a_time() {
    let mut world = resizing(3, 5);
    world.answers.insert("join web-3", no());
    world.run(DEADLINE / 2);
    assert_eq!((world.state().1, world.cluster.sets[0].replicas), ("Joining", 4));
    world.answers.clear();
    world.calls.clear();
    world.finish();
    world.scale(3);
    world.finish();
    assert_eq!(changes(&world), ["join web-3", "join web-4", "leave web-4", "leave web-3"]);
    assert_eq!(world.readiness, [true, false, true, false, true]);
}

#[test]
fn a_store_that_has_nothing_in_service_gets_all_its_pods_at_once() {
    let mut world = World::quorum(1);
    world.sicken("web-0");
    world.run(1);
    world.scale(3);
    world.run(1);
    assert_eq!(world.cluster.sets[0].replicas, 3);
}

#[test]
fn no_pod_leaves_before_the_budgets_allow_it_nor_goes_before_it_has_left() {
    let mut world = resizing(3, 2);
    world.answers = [("budget", no())].into();
    world.run(5);
    assert_eq!((world.state().1, changes(&world).len()), ("DisruptionBudget", 0));
    world.answers = [("leave *", no())].into();
    world.run(2 * DEADLINE);
    assert_eq!((world.state(), world.removed.len()), ((State::Stalled, "Leaving"), 0));
}

#[test]
fn a_pod_that_has_left_joins_again_if_its_scale_down_is_called_off() {
    let mut world = resizing(3, 2);
    world.run_requests_until(|world| world.is_outsider("web-2"));
    world.restart();
    world.scale(3);
    world.finish();
    assert_eq!((changes(&world), world.removed.len()), (vec!["leave web-2", "join web-2"], 0));
}

#[test]
fn a_call_to_leave_that_takes_effect_late_is_outwaited() {
    let mut world = resizing(3, 2);
    world.answers.insert("leave *", silence());
    world.run(3);
    world.answers.clear();
    world.scale(3);
    world.run(10);
    assert_eq!(world.state(), (State::Progressing, "Undoing"));
    world.members.as_mut().unwrap().remove("web-2");
    world.finish();
    assert!(!world.is_outsider("web-2"));
}

#[test]
fn a_new_pod_that_never_came_up_is_taken_off_the_list_too() {
    let mut world = resizing(3, 4);
    world.cluster.forced_revision = Some("crash".into());
    world.run_until(|world| !world.is_outsider("web-3"));
    world.scale(3);
    world.finish();
    assert!(world.is_outsider("web-3"));
}

#[test]
fn a_fix_reaches_a_new_pod_that_cannot_join() {
    let mut world = resizing(1, 3);
    world.answers.insert("join *", no());
    world.run(10);
    world.roll("v2");
    world.run_until(|world| world.removed == ["web-1"]);
}

#[test]
fn a_count_that_the_driver_cannot_bring_about_is_refused_and_updates_go_on() {
    let mut world = resizing(2, 1);
    world.policy.membership = Membership::Fixed("it is hard");
    world.run(1);
    assert!(!world.outcome().degraded);
    world.roll("v2");
    world.run(DEADLINE);
    assert_eq!(world.state(), (State::Stalled, "ScalingRefused"));
    assert!(world.message().contains("it is hard"), "{}", world.message());
    assert_eq!((world.cluster.sets[0].replicas, world.cluster.sets[0].updated()), (2, 2));
}

#[test]
fn a_replacement_that_waits_for_a_person_holds_with_no_deadline_and_then_gets_a_whole_one() {
    for revision in ["v2", "unready"] {
        let mut world = World::quorum(2);
        world.roll(revision);
        world.run_until(|world| world.removed.len() == 1);
        world.answers.insert("verify web-1", Answer::Held("unseal it".into()));
        world.run(10);
        let writes = world.writes;
        world.run(3 * DEADLINE);
        assert_eq!((world.state(), world.writes), ((State::Held, "WaitingForPerson"), writes));
        assert_eq!(world.message(), "pod web-1 waits for you: unseal it");

        world.answers.insert("verify web-1", no());
        world.run(DEADLINE / 2);
        assert_eq!((world.state().0, world.removed.len()), (State::Progressing, 1));
    }
}
