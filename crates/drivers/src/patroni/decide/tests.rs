use serde_json::{Value, from_value, json};

use super::*;

const MAX_LAG: Bytes = Bytes(1 << 10);

/// A cluster as Patroni 4.0 describes it: `pg-0` leads, `pg-1` is synchronous, and `pg-2` is the furthest on.
fn healthy() -> Value {
    let replica = |replayed: u64| {
        json!({"state": "running", "role": "replica", "timeline": 3, "replication_state": "streaming",
               "xlog": {"received_location": 9000, "replayed_location": replayed, "paused": false}})
    };
    json!({
        "pg-0": {"state": "running", "role": "primary", "timeline": 3, "xlog": {"location": 9000}},
        "pg-1": replica(8900),
        "pg-2": replica(9000),
        "roster": {"members": [
            {"name": "pg-0", "role": "leader", "state": "running"},
            {"name": "pg-1", "role": "sync_standby", "state": "streaming"},
            {"name": "pg-2", "role": "replica", "state": "streaming"},
        ]},
    })
}

fn cluster(edit: impl FnOnce(&mut Value)) -> PatroniCluster {
    let mut said = healthy();
    edit(&mut said);
    let node = |name: &str| PatroniNode {
        name: name.into(),
        preference: Some(SuccessorPreference::Stays),
        has_claim: true,
        status: from_value(said[name].clone()).map_err(|_| "connection refused".into()),
    };
    PatroniCluster {
        nodes: ["pg-0", "pg-1", "pg-2"].map(node).into(),
        roster: from_value(said["roster"].clone()).unwrap(),
        config: said["config"].clone(),
        is_config_spreading: false,
    }
}

fn way(cluster: &PatroniCluster, pod: &str) -> Result<WayOut, String> {
    cluster.way(pod, Purpose::Replace, MAX_LAG)
}

fn to(pod: &str) -> WayOut {
    WayOut::SwitchOver { to: pod.into() }
}

fn change_limit(said: &mut Value, members: &[usize], limit: &str, to: u32) {
    for member in members {
        let status = &mut said[format!("pg-{member}")];
        status["pending_restart"] = true.into();
        status["pending_restart_reason"][limit] = json!({"old_value": "100", "new_value": to.to_string()});
        said["roster"]["members"][member]["pending_restart"] = true.into();
    }
}

fn ranks(cluster: &PatroniCluster) -> Vec<i32> {
    cluster.ranks().unwrap().into_values().collect()
}

#[test]
fn replicas_just_go_and_the_primary_goes_last_by_a_switchover() {
    let cluster = cluster(|_| {});
    assert_eq!(ranks(&cluster), [1, 0, 0]);
    assert_eq!((way(&cluster, "pg-1"), way(&cluster, "pg-0")), (Ok(WayOut::Go(None)), Ok(to("pg-2"))));
}

#[test]
fn a_replica_restarts_for_a_lower_limit_only_once_it_has_replayed_the_primarys_restart() {
    let after_replaying = |location: u64, commit: Option<&str>| {
        let cluster = cluster(|said| {
            change_limit(said, &[1], "max_connections", 50);
            said["pg-0"]["postmaster_start_time"] = "2026-03-01 12:00:00.500000+00:00".into();
            said["pg-1"]["xlog"] = json!({"replayed_location": location, "replayed_timestamp": commit});
        });
        way(&cluster, "pg-1")
    };
    for commit in [None, Some("2026-03-01 13:00:00+01:00")] {
        assert!(after_replaying(8900, commit).unwrap_err().contains("has not replayed"));
        assert_eq!(after_replaying(9000, commit), Ok(WayOut::Go(None)));
    }
    assert_eq!(after_replaying(8900, Some("2026-03-01 12:00:01+00:00")), Ok(WayOut::Go(None)));
}

#[test]
fn each_failed_check_holds_every_other_pod_and_says_why() {
    let faults: [(&str, Value, &str); 12] = [
        ("/roster/members/0/role", json!("replica"), "no leader"),
        ("/roster/members/0/name", json!("elsewhere"), "not among the rollout's pods"),
        ("/pg-0/state", json!("restarting"), "not running as the primary"),
        ("/pg-0", Value::Null, "pg-0, doesn't answer"),
        ("/pg-2/role", json!("primary"), "both pg-0 and pg-2"),
        ("/roster/members/2/name", json!("other"), "pg-2 is not a member"),
        ("/pg-2", Value::Null, "pg-2 doesn't answer"),
        ("/pg-2/state", json!("creating replica"), "creating replica"),
        ("/pg-2/replication_state", json!("in archive recovery"), "not streaming"),
        ("/pg-2/timeline", json!(2), "timeline"),
        ("/pg-2/xlog/paused", json!(true), "paused replay"),
        // It has received everything, which is all that Patroni's own check asks.
        ("/pg-2/xlog/replayed_location", json!(7975), "replay lag above 1Ki"),
    ];
    for (field, value, expected) in faults {
        let cluster = cluster(|said| *said.pointer_mut(field).unwrap() = value);
        for pod in ["pg-0", "pg-1"] {
            let why = way(&cluster, pod).unwrap_err();
            assert!(why.contains(expected), "{field}, {pod}: {why}");
        }
    }
}

#[test]
fn a_pause_or_a_scheduled_switchover_holds() {
    assert!(way(&cluster(|said| said["roster"]["pause"] = true.into()), "pg-1").unwrap_err().contains("paused"));
    let scheduled = cluster(|said| said["roster"]["scheduled_switchover"] = json!({"at": "soon"}));
    assert!(way(&scheduled, "pg-1").unwrap_err().contains("scheduled"));
}

#[test]
fn a_replicas_own_lag_does_not_keep_it() {
    let cluster = cluster(|said| said["pg-2"]["xlog"]["replayed_location"] = 0.into());
    assert_eq!(way(&cluster, "pg-2"), Ok(WayOut::Go(None)));
}

#[test]
fn a_replica_that_receives_wal_is_never_taken_as_down() {
    let edits: [fn(&mut Value); 4] = [
        |said| said["pg-2"]["xlog"]["replayed_location"] = 0.into(),
        |said| said["pg-2"]["xlog"]["paused"] = true.into(),
        |said| said["pg-2"]["timeline"] = 2.into(),
        |said| {
            said["pg-2"] = Value::Null;
            said["pg-0"]["replication"] = json!([{"application_name": "pg-2", "state": "catchup"}]);
        },
    ];
    for edit in edits {
        assert_eq!(cluster(edit).verify("pg-2", MAX_LAG), Answer::NotYet { remaining: None });
    }
    assert!(matches!(cluster(|said| said["pg-2"] = Value::Null).verify("pg-2", MAX_LAG), Answer::No(_)));
}

#[test]
fn with_no_leader_only_a_member_that_is_down_and_keeps_its_data_may_be_replaced() {
    let mut cluster = cluster(|said| (said["pg-0"], said["pg-2"]) = (Value::Null, Value::Null));
    let drain = |cluster: &PatroniCluster, pod, purpose| cluster.way_to_drain(pod, purpose, MAX_LAG);
    assert!(matches!(cluster.verify("pg-0", MAX_LAG), Answer::Failed(_)), "it still holds the lock");
    assert!(drain(&cluster, "pg-0", Purpose::Replace).is_err());

    assert!(matches!(cluster.verify("pg-1", MAX_LAG), Answer::Indispensable(why) if why.contains("take over")));
    assert!(drain(&cluster, "pg-1", Purpose::Replace).is_err());

    assert!(matches!(cluster.verify("pg-2", MAX_LAG), Answer::No(_)));
    assert_eq!(drain(&cluster, "pg-2", Purpose::Replace), Ok(WayOut::Go(None)));
    assert!(drain(&cluster, "pg-2", Purpose::Remove).is_err());

    cluster.nodes[2].has_claim = false;
    assert!(matches!(cluster.verify("pg-2", MAX_LAG), Answer::Indispensable(why) if why.contains("no claim")));
    assert!(drain(&cluster, "pg-2", Purpose::Replace).is_err());
}

#[test]
fn a_replica_that_is_behind_by_design_holds_nobody_and_never_takes_over() {
    let delayed = |received: u64| {
        cluster(|said| {
            said["roster"]["members"][2]["tags"] = json!({"nofailover": true});
            said["pg-2"]["xlog"] = json!({"received_location": received, "replayed_location": 0});
            said["pg-2"]["timeline"] = 2.into();
        })
    };
    let from_the_archive = cluster(|said| {
        said["roster"]["members"][2]["tags"] = json!({"nostream": true});
        said["pg-2"]["replication_state"] = "in archive recovery".into();
    });
    for mut cluster in [delayed(9000), from_the_archive] {
        assert_eq!((way(&cluster, "pg-0"), cluster.verify("pg-2", MAX_LAG)), (Ok(to("pg-1")), Answer::Yes));
        cluster.nodes[1].preference = Some(SuccessorPreference::IsDue);
        assert!(way(&cluster, "pg-0").unwrap_err().contains("no replica is up to date"));
    }
    assert!(way(&delayed(0), "pg-0").unwrap_err().contains("receive lag"));
}

#[test]
fn the_successor_is_updated_allowed_and_in_synchronous_mode_synchronous() {
    for mode in [json!(true), json!("on"), json!("quorum")] {
        assert_eq!(way(&cluster(|said| said["config"]["synchronous_mode"] = mode), "pg-0"), Ok(to("pg-1")));
    }
    for tags in [json!({"nofailover": true}), json!({"failover_priority": 0}), json!({"failover_priority": -1})] {
        assert_eq!(way(&cluster(|said| said["roster"]["members"][2]["tags"] = tags), "pg-0"), Ok(to("pg-1")));
    }
    let mut cluster = cluster(|_| {});
    cluster.nodes[2].preference = Some(SuccessorPreference::Leaves);
    assert_eq!(way(&cluster, "pg-0"), Ok(to("pg-1")));
    cluster.nodes[1..].iter_mut().for_each(|node| node.preference = Some(SuccessorPreference::IsDue));
    assert!(way(&cluster, "pg-0").unwrap_err().contains("no replica is up to date"));
    assert_eq!(cluster.way("pg-0", Purpose::Remove, MAX_LAG), Ok(to("pg-2")));
}

#[test]
fn a_clone_is_never_let_go_even_when_it_does_not_answer() {
    let answering = cluster(|said| said["pg-2"] = json!({"state": "creating replica", "role": "uninitialized"}));
    let silent = cluster(|said| {
        (said["pg-2"], said["roster"]["members"][2]["state"]) = (Value::Null, "creating replica".into());
    });
    for cluster in [answering, silent] {
        assert_eq!(way(&cluster, "pg-2"), Err("it is still cloning".into()));
        assert_eq!(cluster.verify("pg-2", MAX_LAG), Answer::Failed("it is still cloning".into()));
    }
}

#[test]
fn a_member_that_may_be_rewinding_stays_and_one_that_cannot_start_does_not() {
    let with = |state: &str, role: &str| cluster(|said| said["pg-2"] = json!({"state": state, "role": role}));
    let rewinding = with("stopped", "replica");
    assert!(matches!(rewinding.verify("pg-2", MAX_LAG), Answer::Failed(why) if why.contains("pg_rewind")));
    assert!(rewinding.way_to_drain("pg-2", Purpose::Replace, MAX_LAG).is_err());
    for broken in [with("start failed", "replica"), with("stopped", "uninitialized")] {
        assert!(matches!(broken.verify("pg-2", MAX_LAG), Answer::No(_)));
    }
}

#[test]
fn a_lone_member_goes_with_a_warning() {
    let mut cluster = cluster(|_| {});
    cluster.nodes.truncate(1);
    assert!(way(&cluster, "pg-0").is_err(), "it has replicas that are not ours");
    cluster.roster.members.truncate(1);
    assert!(matches!(way(&cluster, "pg-0"), Ok(WayOut::Go(Some(cost))) if cost.contains("only member")));
}

#[test]
fn to_raise_a_limit_the_replicas_go_first() {
    let all = cluster(|said| change_limit(said, &[0, 1, 2], "max_connections", 200));
    assert_eq!((ranks(&all), way(&all, "pg-1")), (vec![1, 0, 0], Ok(WayOut::Go(None))));
    assert!(way(&all, "pg-0").unwrap_err().contains("replica pg-1 restarts first"));
    assert_eq!(way(&cluster(|said| change_limit(said, &[0], "max_connections", 200)), "pg-0"), Ok(to("pg-2")));
}

#[test]
fn to_lower_a_limit_the_primary_goes_first_and_in_place() {
    let all = cluster(|said| change_limit(said, &[0, 1, 2], "max_connections", 50));
    assert_eq!((ranks(&all), way(&all, "pg-0")), (vec![1, 2, 2], Ok(WayOut::RestartInPlace)));
    assert!(way(&all, "pg-1").unwrap_err().contains("the primary, pg-0, restarts first"));
    let after = cluster(|said| change_limit(said, &[1, 2], "max_connections", 50));
    assert_eq!((ranks(&after), way(&after, "pg-2")), (vec![1, 0, 0], Ok(WayOut::Go(None))));
}

#[test]
fn to_raise_one_limit_and_lower_another_the_replicas_still_go_first() {
    let cluster = cluster(|said| {
        change_limit(said, &[0, 1, 2], "max_connections", 50);
        change_limit(said, &[0, 2], "max_wal_senders", 200);
    });
    assert_eq!(ranks(&cluster), [1, 2, 0]);
    assert!(way(&cluster, "pg-0").is_err());
}

#[test]
fn nothing_restarts_until_every_member_has_noticed_and_said_so() {
    let mut cluster = cluster(|said| change_limit(said, &[0], "shared_buffers", 200));
    cluster.is_config_spreading = true;
    assert!(way(&cluster, "pg-0").unwrap_err().contains("new configuration"));
    cluster.is_config_spreading = false;
    cluster.roster.members[0].pending_restart = false;
    assert!(way(&cluster, "pg-1").unwrap_err().contains("pg-0 has not yet published"));
}

#[test]
fn early_patroni_3_is_read_too() {
    let cluster = cluster(|said| {
        said["pg-0"]["role"] = "master".into();
        said["pg-0"]["replication"] = json!([{"application_name": "pg-1", "state": "streaming"}]);
        for replica in ["pg-1", "pg-2"] {
            said[replica].as_object_mut().unwrap().remove("replication_state");
        }
    });
    assert_eq!(["pg-0", "pg-1"].map(|pod| cluster.verify(pod, MAX_LAG)), [Answer::Yes, Answer::Yes]);
    assert_eq!(cluster.verify("pg-2", MAX_LAG), Answer::No("replica pg-2 is not streaming".into()));
}

#[test]
fn only_a_replica_that_streams_and_has_every_commit_is_heir_to_a_primary_that_cannot_be_asked() {
    let heir = |is_synchronous: bool, state: &str| {
        let cluster = cluster(|said| {
            (said["pg-0"], said["config"]) = (Value::Null, json!({"synchronous_mode": is_synchronous}));
            said["pg-1"]["replication_state"] = state.into();
            said["pg-1"]["xlog"]["received_location"] = 8900.into();
        });
        cluster.heir().map(String::from)
    };
    assert_eq!(heir(false, "streaming").unwrap(), "pg-2");
    assert_eq!(heir(true, "streaming").unwrap(), "pg-1");
    assert_eq!(heir(true, "in archive recovery"), None);
}
