use trueup_plan::Purpose::{Remove, Replace};

use super::*;
use crate::{Mount, etcd::EtcdDriver};

/// A letter for each pod: Leads, In step, Behind, Down, Silent, Outside or Held.
fn group(states: &str) -> Group {
    let member = |(ordinal, letter): (usize, char)| {
        let name = format!("db-{ordinal}");
        let state = match letter {
            'L' => State::Leads,
            'I' => State::InStep,
            'B' => State::by_lag(11, 10, "entries"),
            'D' => State::Down("is down".into()),
            'S' => State::Silent("refused".into()),
            'O' => State::Outside("is outside".into()),
            _ => State::Held("is sealed".into()),
        };
        let (mounts, preference) =
            (vec![Mount { path: "/data".into(), persistent: true }], Some(SuccessorPreference::Stays));
        Member::of_pod(&RolledPod { uid: name.clone(), name, mounts, preference, ..RolledPod::default() }, state)
    };
    Group::of_voters(states.chars().enumerate().map(member).collect())
}

fn first() -> PodRef {
    PodRef { name: "db-0".into(), ordinal: 0, uid: "db-0".into() }
}

fn without_volumes(mut group: Group) -> Group {
    group.members.iter_mut().filter_map(|member| member.pod.as_mut()).for_each(|pod| pod.mounts.clear());
    group
}

/// What the first pod's drain comes to in term 5, after hand-overs in these terms.
fn drain(group: &Group, purpose: Purpose, terms: &[u64]) -> String {
    let recorded: Vec<HandOver> = terms.iter().map(|term| HandOver { term: *term }).collect();
    match group.drain::<EtcdDriver>(&first(), purpose, (&HandOver { term: 5 }, Undo::Needless), &recorded).unwrap() {
        NextStep::HandOverTo(successor) => successor.name.clone(),
        NextStep::Answer(answer) => format!("{answer:?}"),
    }
}

#[track_caller]
fn assert_drain(group: &Group, terms: &[u64], expected: &str) {
    let next = drain(group, Replace, terms);
    assert!(next.contains(expected), "{next}");
}

#[test]
fn a_member_that_serves_goes_only_while_all_others_are_in_step() {
    for (states, expected) in [
        ("ILI", "Yes"),
        ("ILIIO", "Yes"),
        ("ILIIB", "pod db-4 is more than 10 entries behind"),
        ("ILIIS", "pod db-4 does not answer (refused)"),
        ("LIH", "pod db-2 is sealed"),
        ("DDS", "there is no leader: pod db-2 does not answer"),
    ] {
        assert_drain(&group(states), &[], expected);
        assert_eq!(group(states).gate(&first(), Replace) == Ok(Answer::Yes), expected == "Yes");
    }
    assert_drain(&Group { trouble: Some("an alarm".into()), ..group("ILI") }, &[], "an alarm");
}

#[test]
fn members_that_do_not_serve_wait_for_each_other_only_to_keep_the_quorum() {
    for (states, expected) in [("BLB", "Yes"), ("BLS", "db-2"), ("BLIIS", "Yes"), ("SLS", "Yes"), ("HHH", "Yes")] {
        assert_drain(&group(states), &[], expected);
    }
}

#[test]
fn a_hand_over_is_recorded_first_bounded_and_followed_by_all() {
    assert_drain(&group("LII"), &[], "Owe");
    assert_drain(&group("LII"), &[5], "db-1");
    assert_drain(&group("LII"), &[1, 2, 3], "leads again");
    assert_drain(&group("DLD"), &[4], "pod db-2 is down");
    assert_drain(&group("DLI"), &[4], "Yes");
}

#[test]
fn the_successor_is_one_that_stays_and_may_lead() {
    let mut group = group("LIIII");
    group.members[1].can_lead = false;
    group.members[2].pod.as_mut().unwrap().preference = Some(SuccessorPreference::Leaves);
    (group.members[1].position, group.members[2].position, group.members[4].position) = (9, 9, 1);
    assert_drain(&group, &[5], "db-4");
}

#[test]
fn a_restart_that_must_stop_writes_is_warned_of_and_one_that_loses_data_is_refused() {
    let mut with_arbiter = group("ILI");
    with_arbiter.members[2].has_data = false;
    for group in [group("L"), group("IL"), with_arbiter] {
        assert_drain(&group, &[], "Caution");
    }
    assert_drain(&Group { needs_majority: false, ..group("IL") }, &[], "Yes");
    assert_eq!(drain(&group("IL"), Remove, &[]), "Yes");
    assert!(drain(&group("L"), Remove, &[]).contains("no other member can lead"));
    assert_drain(&without_volumes(group("L")), &[], "only copy");
    assert_drain(&without_volumes(group("HHH")), &[], "no leader");
}

#[test]
fn no_is_said_only_of_a_pod_with_which_nothing_would_be_lost() {
    let verify = |group: Group| format!("{:?}", group.verify(&first()));
    for (states, expected) in
        [("LS", "Yes"), ("BL", "Behind"), ("SL", "No"), ("DD", "No"), ("SD", "Err"), ("OL", "Outs")]
    {
        assert!(verify(group(states)).contains(expected), "{states}");
    }
    assert!(verify(without_volumes(group("DD"))).contains("Indispensable"));
}

#[test]
fn each_shard_has_its_own_leader_and_successor() {
    let mut shards = Group { needs_majority: false, ..group("LILI") };
    (shards.members[1].shard, shards.members[2].shard) = ("b".into(), "b".into());
    assert_eq!(shards.ranks(), Answer::Ranks([("db-0".into(), 1), ("db-2".into(), 1)].into()));
    assert_drain(&shards, &[5], "db-3");
}

#[test]
fn a_newcomer_counts_only_if_it_could_succeed_the_pod() {
    let has_newcomer = |states: &str, ready_for: Option<u64>, can_lead: bool| {
        let mut group = group(states);
        group.members[2].can_lead = can_lead;
        group.members[2].pod.as_mut().unwrap().ready_for = ready_for.map(Duration::from_secs);
        group.newcomer(&first(), Duration::from_secs(30)) == Some("db-2")
    };
    assert!(has_newcomer("LII", Some(29), true));
    assert!(!has_newcomer("LII", Some(30), true));
    assert!(!has_newcomer("LII", Some(29), false));
    assert!(!has_newcomer("ILI", Some(29), true));
    assert!(!has_newcomer("LII", None, true), "one that serves while unready would be waited for without end");
}
