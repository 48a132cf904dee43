use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, from_value};
use trueup_api::Journal;
use trueup_plan::{Budget, Drains, Plan, Pod, Policy, plan};

use super::*;

/// The real planner's view of a set that should have `wanted` pods, of which so many exist and are ready.
fn snapshot(wanted: u32, ready: u32) -> Snapshot {
    let since = Some(Timestamp::UNIX_EPOCH);
    let pod =
        |ordinal| Pod { name: format!("shop-a-{ordinal}"), ready_since: since, available_at: since, ..Pod::default() };
    let set = Set {
        name: "shop-a".into(),
        uid: "1".into(),
        generation: 1,
        resource_version: "1".into(),
        revision: Some(String::new()),
        replicas: wanted,
        first_ordinal: 0,
        ordered: false,
        min_ready: SignedDuration::ZERO,
        has_volumes: true,
        pods: (0..ready).map(|ordinal| (ordinal, pod(ordinal))).collect(),
    };
    let policy = Policy {
        generation: 1,
        retry: None,
        max_unavailable: Budget::Pods(1),
        soak: SignedDuration::ZERO,
        partition: 0,
        paused: false,
        deadline: SignedDuration::from_mins(10),
        max_attempts: 2,
        preferred_nodes: None,
        guard_evictions: false,
        replicas: BTreeMap::new(),
        surge: false,
        driven: false,
        verifies: true,
        relieves: true,
        drains: Drains::Nothing,
        membership: trueup_plan::Membership::Implicit,
        unit: None,
    };
    Snapshot {
        now: Timestamp::UNIX_EPOCH + SignedDuration::from_hours(1),
        read_at: Timestamp::UNIX_EPOCH + SignedDuration::from_hours(1),
        policy,
        sets: vec![set],
        obstacle: None,
        peers: Vec::new(),
        journal: Journal::default(),
        deleting: false,
        has_finalizer: false,
        guard: None,
        guard_has_gaps: false,
        has_reservations: false,
        answers: Vec::new(),
        aged: false,
        cached: false,
    }
}

fn report_with(cluster: &Cluster, snapshot: &Snapshot, database: Option<Blocker>) -> Report {
    let Plan::Report(outcome) = plan(snapshot) else { panic!("the planner has something to do") };
    let primary = snapshot.sets[0].pods.get(&0).map(|pod| pod.name.clone());
    let found = Findings { database, primary, ledger: cluster.status.ledger.clone(), ..Findings::default() };
    report(cluster, snapshot, &outcome, found)
}

fn once_ready(generation: i64) -> Cluster {
    let ready = json!({"type": "Ready", "status": "True", "reason": "", "message": "", "observedGeneration": generation, "lastTransitionTime": "2026-01-01T00:00:00Z"});
    let status = json!({"host": "earlier", "observedGeneration": generation, "conditions": [ready]});
    Cluster { status: from_value(status).unwrap(), ..Cluster::example(json!({})) }
}

fn reconfiguring() -> Blocker {
    Blocker::wait("Reconfiguring", "not yet".into())
}

#[test]
fn two_of_three_is_not_ready_and_the_host_waits_for_the_third() {
    let cluster = Cluster::example(json!({}));
    let Report { fields, explanation, available, .. } = report_with(&cluster, &snapshot(3, 2), None);
    assert_eq!((&fields["state"], &fields["host"]), (&json!("initializing"), &Value::Null));
    assert_eq!([&fields["postgres"]["size"], &fields["postgres"]["ready"]], [3, 2]);
    assert_eq!((explanation.reason.as_str(), available), ("FirstStart", Some(true)));

    let fields = report_with(&cluster, &snapshot(3, 3), None).fields;
    assert_eq!([&fields["state"], &fields["host"]], ["ready", "shop-primary.db.svc"]);
}

#[test]
fn pods_in_order_are_not_enough_and_only_a_setback_with_no_edit_is_degraded() {
    for (observed, is_degraded) in [(0, false), (1, true)] {
        let report = report_with(&once_ready(observed), &snapshot(3, 3), Some(reconfiguring()));
        assert_eq!((report.state, report.degraded), (State::Progressing, is_degraded));
        assert_eq!([&report.fields["state"], &report.fields["host"]], ["initializing", "earlier"]);
    }
}

#[test]
fn a_wait_stalls_at_the_deadline_and_an_edit_starts_it_again() {
    for (observed, state) in [(0, State::Progressing), (1, State::Stalled)] {
        let mut cluster = once_ready(observed);
        cluster.status.ledger.waiting_since = Some(Timestamp::UNIX_EPOCH);
        assert_eq!(report_with(&cluster, &snapshot(3, 3), Some(reconfiguring())).state, state);
    }
}

#[test]
fn a_refused_setting_or_a_loss_is_told_though_a_pod_is_missing() {
    let (cluster, snapshot) = (once_ready(1), snapshot(3, 2));
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    let stall = |reason| Some(Blocker::stall(reason, String::new()));
    for (member, reason) in [(None, "SettingRefused"), (stall("NoPrimary"), "NoPrimary")] {
        let found = Findings { member, settings: stall("SettingRefused"), ..Findings::default() };
        let report = super::report(&cluster, &snapshot, &outcome, found);
        assert_eq!((report.state, report.explanation.reason.as_str()), (State::Stalled, reason));
    }
}

#[test]
fn an_unready_replica_that_does_not_stream_is_told_as_such() {
    let (cluster, mut snapshot) = (once_ready(1), snapshot(3, 3));
    let replica = snapshot.sets[0].pods.get_mut(&2).unwrap();
    (replica.ready_since, replica.available_at) = (None, None);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    let member = Some(Blocker::wait("ReplicaNotStreaming", "the way out".into()));
    let report = super::report(&cluster, &snapshot, &outcome, Findings { member, ..Findings::default() });
    assert_eq!((report.explanation.message.as_str(), report.degraded), ("the way out", true));
}

#[test]
fn ready_waits_for_a_synchronous_standby_that_streams() {
    let snapshot = snapshot(2, 2);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    for (is_synchronous, standbys, reason) in [
        (true, vec![], "NoSynchronousStandby"),
        (true, vec!["shop-a-0"], "NoSynchronousStandby"),
        (true, vec!["shop-a-2"], "NoSynchronousStandby"),
        (true, vec!["shop-a-1"], "Complete"),
        (false, vec![], "Complete"),
    ] {
        let mut found = Findings {
            primary: Some("shop-a-0".into()),
            is_synchronous: Some(is_synchronous),
            synchronous_standbys: from_value(json!(standbys)).unwrap(),
            ..Findings::default()
        };
        let members = json!([{"name": "shop-a-0", "state": "Primary"}, {"name": "shop-a-1", "state": "Streaming"}]);
        found.replication.members = from_value(members).unwrap();
        assert_eq!(super::report(&once_ready(1), &snapshot, &outcome, found).explanation.reason, reason);
    }
}

#[test]
fn ready_waits_for_a_standby_on_another_node_unless_the_spec_has_its_own_count() {
    let snapshot = snapshot(2, 2);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    for (spans_nodes, reason) in [(true, "NoSynchronousStandby"), (false, "Complete")] {
        let mut found = Findings {
            primary: Some("shop-a-0".into()),
            is_synchronous: Some(true),
            synchronous_standbys: vec!["shop-a-1".into()],
            shared_node: Some("near".into()),
            spans_nodes,
            ..Findings::default()
        };
        found.replication.members = from_value(json!([{"name": "shop-a-1", "state": "Streaming"}])).unwrap();
        assert_eq!(super::report(&once_ready(1), &snapshot, &outcome, found).explanation.reason, reason);
    }
}

#[test]
fn a_primary_that_holds_every_commit_is_not_available() {
    let snapshot = snapshot(3, 1);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    for (is_strict, is_followed, is_available, warnings) in [
        (true, false, false, &["CommitsHeld"][..]),
        (true, true, true, &[]),
        (false, false, true, &["NoSynchronousStandby"]),
    ] {
        let primary = Some("shop-a-0".into());
        let mut found = Findings { primary, is_synchronous: Some(true), is_strict, ..Findings::default() };
        found.replication.is_followed = is_followed;
        let report = super::report(&once_ready(1), &snapshot, &outcome, found);
        assert_eq!(report.available, Some(is_available));
        assert_eq!(report.explanation.message.contains("every commit waits"), !is_available);
        assert_eq!(report.events.iter().any(|event| event.reason == "CommitsHeld"), !is_available);
        assert_eq!(report.warnings.iter().map(|(_, why)| &why.reason).collect::<Vec<_>>(), warnings);
    }
}

#[test]
fn held_commits_are_told_once_a_first_start_has_stalled_or_where_there_was_data() {
    let snapshot = snapshot(3, 1);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    let message = |cluster: &Cluster, obstacle| {
        let primary = Some("shop-a-0".into());
        let found = Findings { primary, obstacle, is_strict: true, has_new_data: true, ..Findings::default() };
        let report = super::report(cluster, &snapshot, &outcome, found);
        assert_eq!((report.available, &*report.warnings[0].1.reason), (Some(false), "CommitsHeld"));
        report.explanation.message
    };
    let (new, told) = (Cluster::example(json!({})), "every commit waits until a replica has cloned shop-a-0");
    assert!(!message(&new, None).contains(told));
    assert!(message(&new, Some(Blocker::stall("NameTaken", String::new()))).contains(told));
    assert!(message(&once_ready(1), None).contains(told));
}

#[test]
fn a_lone_member_in_strict_mode_is_not_ready() {
    let snapshot = snapshot(1, 1);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    let found = Findings { primary: Some("shop-a-0".into()), is_strict: true, ..Findings::default() };
    let Report { state, explanation, .. } = super::report(&once_ready(1), &snapshot, &outcome, found);
    assert_eq!((state, &*explanation.reason), (State::Progressing, "CommitsHeld"));
    assert_eq!(explanation.message.matches("every commit waits").count(), 1);
}

#[test]
fn the_way_out_of_a_lost_node_comes_after_what_its_volume_holds() {
    let mut snapshot = snapshot(3, 3);
    let lost = snapshot.sets[0].pods.get_mut(&0).unwrap();
    (lost.ready_since, lost.available_at) = (None, None);
    lost.node_trouble = Some(trueup_plan::NodeTrouble::HasVolume("far".into()));
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    let member = Some(Blocker::wait("NoPrimary", "it has every commit".into()));
    let report = super::report(&once_ready(1), &snapshot, &outcome, Findings { member, ..Findings::default() });
    let message = report.explanation.message;
    assert!(message.starts_with("it has every commit. ") && message.contains("node far"), "{message}");
}

#[test]
fn a_member_that_waits_for_a_restart_is_not_called_updated() {
    for is_requested in [false, true] {
        let mut snapshot = snapshot(2, 2);
        snapshot.policy.paused = true;
        let pod = snapshot.sets[0].pods.get_mut(&1).unwrap();
        (pod.requested, pod.pending_restart) = (is_requested, !is_requested);
        let Report { explanation, fields, .. } = report_with(&once_ready(1), &snapshot, None);
        assert!(explanation.message.starts_with("1 of 2 pods updated; "), "{}", explanation.message);
        assert_eq!(fields["postgres"]["updated"], 1);
    }
}

#[test]
fn a_paused_patroni_is_not_ready() {
    let snapshot = snapshot(3, 3);
    let Plan::Report(outcome) = plan(&snapshot) else { panic!("the planner has something to do") };
    let found = Findings { is_patroni_paused: true, ..Findings::default() };
    let report = super::report(&once_ready(1), &snapshot, &outcome, found);
    assert_eq!((report.state, &report.fields["state"]), (State::Held, &json!("initializing")));
    assert_eq!(report.warnings[0].0, "FailoverEnabled");
}

#[test]
fn a_pause_notes_the_last_primary_and_is_never_ready() {
    let mut cluster = Cluster::example(json!({"pause": true}));
    let mut stopping = snapshot(1, 1);
    stopping.sets[0].revision = None;
    let fields = report_with(&cluster, &stopping, None).fields;
    assert_eq!([&fields["state"], &fields["ledger"]["lastStanding"]], ["stopping", "shop-a"]);

    cluster.status = from_value(fields).unwrap();
    let Report { fields, state, available, .. } = report_with(&cluster, &snapshot(0, 0), None);
    assert_eq!([&fields["state"], &fields["ledger"]["lastStanding"]], ["paused", "shop-a"]);
    assert_eq!((state, available), (State::Held, Some(false)));
}
