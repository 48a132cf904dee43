use serde_json::from_value;

use super::{Volume::*, *};

fn record(lock: Value, sync: Value) -> Record {
    let history = r#"[[1,290,"no recovery target specified","2026-01-01T00:00:00Z","old"],[2,503,"","","p"]]"#;
    let config = json!({"initialize": "7", "history": history});
    Record::of(&from_value(config).unwrap(), &from_value(lock).unwrap(), &from_value(sync).unwrap())
}

/// The primary `p` has stopped at 900, with these synchronous standbys.
fn synchronous(standbys: &str) -> Record {
    let lock = json!({"optime": "900", "renewTime": "2026-01-01T10:00:00.25+00:00", "ttl": "30"});
    record(lock, json!({"leader": "p", "sync_standby": standbys, "quorum": "0"}))
}

fn volumes(volumes: &[(&str, Volume)]) -> BTreeMap<String, Volume> {
    volumes.iter().map(|(member, volume)| ((*member).into(), *volume)).collect()
}

fn at(timeline: u64, position: u64) -> Volume {
    At { timeline, position }
}

#[test]
fn what_a_member_said_before_its_node_was_lost_does_not_count() {
    let member =
        Member::example("s", json!({"state": "running", "role": "replica", "xlog_location": 9, "timeline": 1}));
    assert_eq!(Volume::of(&member), at(1, 9));
    assert_eq!(Volume::of(&Member { is_lost: true, ..member }), Unread);
}

#[test]
fn the_primarys_volume_comes_first_and_then_the_standbys() {
    let record = synchronous("s");
    for (found, way) in [
        (vec![("p", LeftOut), ("s", Unread), ("old", Unread)], Way::LeftOut { member: "p", is_complete: true }),
        (vec![("s", LeftOut), ("old", at(1, 10))], Way::LeftOut { member: "s", is_complete: true }),
        (vec![("p", Empty), ("s", LeftOut), ("old", Unread)], Way::LeftOut { member: "s", is_complete: true }),
        (vec![("p", Unread), ("s", LeftOut), ("old", LeftOut)], Way::Await { member: "p", is_complete: true }),
        (vec![("p", Empty), ("s", Unread), ("old", at(3, 800))], Way::Await { member: "s", is_complete: true }),
        (vec![("p", Empty), ("s", Empty)], Way::NoData),
    ] {
        assert_eq!(record.way(&volumes(&found)), way, "{found:?}");
    }
}

#[test]
fn with_no_complete_volume_none_is_offered_until_all_are_read() {
    let record = synchronous("");
    for (other, way) in [
        (LeftOut, Way::LeftOut { member: "b", is_complete: false }),
        (Unread, Way::Await { member: "b", is_complete: false }),
        (at(3, 700), Way::Promote { member: "b", is_complete: false, position: 700 }),
        (at(2, 700), Way::Promote { member: "a", is_complete: false, position: 600 }),
        (Empty, Way::Promote { member: "a", is_complete: false, position: 600 }),
    ] {
        assert_eq!(record.way(&volumes(&[("p", Empty), ("a", at(3, 600)), ("b", other)])), way);
    }
}

#[test]
fn one_standby_of_a_quorum_may_lack_commits() {
    let record = record(json!({}), json!({"leader": "p", "sync_standby": "a,b", "quorum": "1"}));
    let found = volumes(&[("a", at(3, 600)), ("b", LeftOut)]);
    assert_eq!(record.way(&found), Way::LeftOut { member: "b", is_complete: false });
}

#[test]
fn a_loss_is_told_and_consent_is_for_that_loss_alone() {
    let (record, found) = (synchronous(""), volumes(&[("p", Empty), ("a", at(3, 600))]));
    let way = record.way(&found);
    let Blocker { explanation, is_stalled } = record.explain(&Cluster::example(json!({})), &way);
    assert!(is_stalled && !record.may_promote_unasked(&way));
    let loss = "that a had not received: at least 300 bytes of WAL from before 2026-01-01T10:00:00Z, and all since";
    assert!(explanation.message.contains(loss), "{}", explanation.message);
    assert!(explanation.message.contains(&record.consent(&way).unwrap()));
    assert_ne!(Record { position: Some(901), ..synchronous("") }.consent(&way), record.consent(&way));
}

#[test]
fn a_reserved_lock_goes_unasked_only_where_no_loss_is_known() {
    let found = volumes(&[("a", at(3, 600))]);
    let reserved = json!({"leader": NOBODY, "ttl": RESERVED_TTL});
    let known = record(reserved.clone(), json!({}));
    assert!(!known.may_promote_unasked(&known.way(&found)));
    let lost = Record::of(&Annotations::new(), &from_value(reserved).unwrap(), &Annotations::new());
    assert!(lost.tells_of_data() && lost.may_promote_unasked(&lost.way(&found)));
}

#[test]
fn a_database_that_is_still_being_made_is_no_data() {
    let config = from_value(json!({"initialize": ""})).unwrap();
    assert!(!Record::of(&config, &Annotations::new(), &Annotations::new()).tells_of_data());
}

#[test]
fn the_last_primary_is_named_by_the_lock_or_synchronous_mode_or_the_history() {
    let last = |lock, sync| record(lock, sync).last_primary.unwrap();
    assert_eq!(last(json!({"leader": "l"}), json!({"leader": "s"})), "l");
    assert_eq!(last(json!({"leader": NOBODY, LAST_PRIMARY: "l"}), json!({})), "l");
    assert_eq!(last(json!({"leader": ""}), json!({"leader": "s"})), "s");
    assert_eq!(last(json!({}), json!({})), "p");
}
