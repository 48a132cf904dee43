//! Each rule, on a clean history with one fault planted.

use super::{super::history::Status, *};

const APP: App = App::Postgres;

fn pod(ordinal: u32, is_ready: bool, is_removed: bool) -> Event {
    let name = format!("shop-a-{ordinal}");
    Event::Pod(Pod {
        app: APP,
        uid: name.clone(),
        node: Some(format!("node-{ordinal}")),
        name,
        is_ready,
        is_removed,
        edition: 0,
    })
}

fn status(is_ready: bool, steps: &[&str]) -> Event {
    Event::Status(Status {
        app: APP,
        is_ready,
        steps: steps.iter().map(ToString::to_string).collect(),
        message: String::new(),
    })
}

fn write(id: u64, began: f64, member: &str, timeline: u64) -> Event {
    Event::Acknowledged(Write { app: APP, id, began, member: Some(member.into()), timeline: Some(timeline) })
}

/// The names of the violations, once these events have befallen a cluster that is whole before and after.
fn found(planted: Vec<(f64, Event)>) -> Vec<String> {
    let whole = |at| (0..3).map(|ordinal| pod(ordinal, true, false)).chain([status(true, &[])]).map(move |it| (at, it));
    let pooled = |id| Event::Acknowledged(Write { app: APP, id, began: 0.5, member: None, timeline: Some(1) });
    let writes = (0..30).flat_map(|id| [(1.0, write(id, 0.5, "a", 1)), (1.0, pooled(100 + id))]);
    let last = [(100.0, Event::End), (100.0, Event::Stored(APP, (0..40).chain(100..130).collect()))];
    let events = whole(0.0).chain(writes).chain(planted).chain(whole(60.0)).chain(last);
    let history: Vec<Entry> = events.map(|(at, event)| Entry { at, event }).collect();
    let name = |violation: &Violation| format!("{violation:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    check(&history, &[APP]).iter().map(name).collect()
}

#[test]
fn a_step_and_a_failover_are_clean() {
    let step = vec![(2.0, status(false, &["shop-a-1"])), (3.0, pod(1, false, true))];
    let failover = vec![(5.0, write(31, 4.0, "b", 2)), (6.0, write(32, 4.5, "a", 1))];
    assert_eq!(found([step, failover].concat()), [""; 0]);
}

#[test]
fn lost_writes_and_second_primaries_are_found() {
    assert_eq!(found(vec![(2.0, write(50, 1.5, "a", 1))]), ["Lost"]);
    assert_eq!(found(vec![(5.0, write(31, 4.0, "b", 2)), (7.0, write(32, 6.0, "a", 1))]), ["TwoPrimaries"]);
    assert_eq!(found(vec![(5.0, write(31, 4.0, "b", 1))]), ["TwoPrimaries"]);
    assert!(check(&[], &[APP]).contains(&Violation::TooFewWrites(APP)));
}

#[test]
fn a_removal_needs_a_step_and_the_budget() {
    assert_eq!(found(vec![(2.0, status(false, &[])), (3.0, pod(1, false, true))]), ["Unguarded"]);
    let after_a_loss =
        |at| found(vec![(2.0, status(false, &["shop-a-1"])), (3.0, pod(0, false, false)), (at, pod(1, false, true))]);
    assert_eq!((after_a_loss(4.0), after_a_loss(9.0)), (vec![], vec!["OverBudget".to_owned()]));
}

#[test]
fn an_unready_replica_counts_only_while_it_streams() {
    let streaming_at = |at| {
        let out = vec![(2.0, status(false, &["shop-a-1"])), (3.0, pod(0, false, false))];
        found([out, vec![(at, Event::Follows("shop-a-0".into())), (9.0, pod(1, false, true))]].concat())
    };
    assert_eq!((streaming_at(8.5), streaming_at(4.0)), (vec![], vec!["OverBudget".to_owned()]));
}

#[test]
fn no_step_begins_while_another_members_node_is_down() {
    let step_at =
        |at| found(vec![(2.0, Event::Unreachable(Some("node-0".into()))), (at, status(false, &["shop-a-1"]))]);
    assert_eq!((step_at(3.0), step_at(9.0)), (vec![], vec!["OverBudget".to_owned()]));
}

#[test]
fn ready_must_leave_soon_and_not_return_early() {
    let out = || (2.0, pod(0, false, false));
    assert_eq!(found(vec![out()]), ["FalselyReady"]);
    assert_eq!(
        found(vec![out(), (3.0, status(false, &[])), (9.0, status(true, &[])), (10.0, status(false, &[]))]),
        ["FalselyReady"]
    );
    assert_eq!(found(vec![(1.0, Event::OperatorAway(45.0)), out(), (40.0, status(false, &[]))]), [""; 0]);
}

#[test]
fn what_is_left_over_is_found() {
    assert_eq!(found(vec![(2.0, Event::Changed(APP, 1))]), ["Unconverged"]);
    assert_eq!(found(vec![(2.0, Event::Owed(APP, String::new()))]), ["Owed"]);
    assert_eq!(found(vec![(2.0, Event::DrainFailed(String::new()))]), ["DrainFailed"]);
}
