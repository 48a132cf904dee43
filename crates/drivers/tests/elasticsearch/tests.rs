//! What the driver makes of each answer of the scripted cluster.

use super::*;

/// opensearch-project/opensearch-k8s-operator#1447
#[tokio::test]
async fn no_error_reads_as_drained() {
    let mut search = Search::holding(&[started("logs", "p", 1)]);
    assert_eq!(search.drain().await, Answer::Yes);
    for request in [SETTINGS, SHARDS, NODES, CONFIGURED, STATE, DISKS] {
        for (status, body) in FAULTS {
            search.script().fault = Some((request, status, body));
            for answer in [search.gate().await, search.drain().await] {
                assert!(matches!(answer, Answer::Failed(_)), "{request}, {status} {body}: {answer:?}");
            }
        }
    }
    search.script().fault = None;
    assert_eq!(search.drain().await, Answer::Yes);
}

#[tokio::test]
async fn an_empty_node_is_not_drained_until_its_exclusion_is_seen_to_hold() {
    for (body, why) in [(r#"{"acknowledged": false}"#, "not acknowledged"), (r#"{"acknowledged": true}"#, "back")] {
        let mut search = Search::holding(&[]);
        search.script().fault = Some((WRITE, 200, body));
        assert_failed(&search.drain().await, why);
    }
}

#[tokio::test]
async fn a_stale_or_partial_view_is_no_evidence() {
    let mut search = Search::holding(&[json!({"index": "logs", "shard": "0", "prirep": "p", "state": "STARTED"})]);
    assert_failed(&search.drain().await, "which node holds each shard");
    search.set(SHARDS, json!([]));
    search.edit(NODES, |nodes| nodes[1]["master"] = "-".into());
    assert_failed(&search.drain().await, "no elected manager");
}

/// opensearch-project/opensearch-k8s-operator#961
#[tokio::test]
async fn drained_is_said_of_one_pod_and_only_while_it_is_so() {
    let mut search = Search::holding(&[]);
    assert_eq!(search.drain().await, Answer::Yes);
    let namesake = PodRef { uid: "another".into(), ..pod() };
    let call = Call::Drain { pod: namesake, purpose: Purpose::Replace, debts: search.debts.clone() };
    assert_failed(&search.call(call).await, "pod es-0 does not exist");

    search.set(SHARDS, json!([started("logs", "p", 0)]));
    assert_eq!(search.drain().await, Answer::NotYet { remaining: Some(1.into()) });
    search.set(SHARDS, json!([]));
    search.edit(NODES, |nodes| nodes[0]["ip"] = "10.0.9.9".into());
    assert_failed(&search.drain().await, "not a member");
}

/// zalando-incubator/es-operator#260, opensearch-project/opensearch-k8s-operator#1585
#[tokio::test]
async fn a_shard_that_cannot_move_is_explained_and_one_that_waits_its_turn_is_not() {
    let mut search = Search::holding(&[started("logs", "p", 0), started("other", "p", 0)]);
    search.script().explanations.insert("logs", explanation("can_move_to_other_node", "throttled", "throttling"));
    assert_eq!(search.drain().await, Answer::NotYet { remaining: Some(2.into()) });
    search.script().explanations.insert("logs", explanation("can_move_to_other_node", "no", "disk_threshold"));
    let answer = search.drain().await;
    assert_refused(&answer, "shard 0 of index logs");
    assert_refused(&answer, "node es-2: disk_threshold says so");
}

#[tokio::test]
async fn control_characters_in_what_the_cluster_says_are_shown_and_not_passed_on() {
    let search = Search::holding(&[unassigned("a\x1b[2J\nb", "p")]);
    search.script().explanations.insert("a\x1b[2J\nb", explanation("can_allocate", "no", "disk_threshold"));
    assert_refused(&search.gate().await, r"index a\u{1b}[2J b");
    search.script().fault = Some((SHARDS, 500, r#"{"error": {"type": "bell\u0007"}}"#));
    assert_failed(&search.gate().await, r"(bell\u{7})");
}

#[tokio::test]
async fn a_cluster_that_is_yellow_only_for_its_upgrade_goes_on() {
    let rows = [started("a", "p", 1), unassigned("a", "r"), started("b", "p", 1), unassigned("b", "r")];
    let mut search = Search::holding(&rows);
    let refuse = |search: &Search, index, decider| {
        search.script().explanations.insert(index, explanation("can_allocate", "no", decider));
    };
    refuse(&search, "a", "node_version");
    refuse(&search, "b", "index_version");
    assert_refused(&search.gate().await, "node_version says so");

    search.edit(NODES, |nodes| nodes[1]["version"] = "9.1.0".into());
    assert_eq!((search.gate().await, search.drain().await), (Answer::Yes, Answer::Yes));
    assert_eq!((search.undo(Ending::Completed).await, search.settings()), (Answer::Yes, json!({})));

    refuse(&search, "b", "disk_threshold");
    assert_refused(&search.gate().await, "unassigned shard 0 of index b");
    search.script().explanations.insert("b", json!({"can_allocate": "allocation_delayed"}));
    assert_refused(&search.gate().await, "still recovering");
    search.script().explanations.remove("b");
    assert_failed(&search.gate().await, "explain answered 400");
    search.set(SHARDS, json!([unassigned("a", "r"), unassigned("a", "p")]));
    assert_refused(&search.gate().await, "unassigned shard 0 of index a");
}

/// zalando-incubator/es-operator#128, opensearch-project/opensearch-k8s-operator#1355
#[tokio::test]
async fn an_undo_is_owed_until_it_is_seen_to_hold() {
    let mut search = Search::holding(&[started("logs", "p", 0)]);
    search.edit(SETTINGS, |settings| settings["persistent"][EXCLUDE] = "theirs".into());
    assert_eq!(search.drain().await, Answer::NotYet { remaining: Some(1.into()) });
    assert_eq!(search.settings()[EXCLUDE], "theirs,id-0");
    let lost_write = (WRITE, 200, r#"{"acknowledged": true}"#);
    let faults = [SETTINGS, WRITE].into_iter().flat_map(|request| FAULTS.map(|(status, body)| (request, status, body)));
    for fault in faults.chain([lost_write]) {
        search.script().fault = Some(fault);
        let answer = search.undo(Ending::Abandoned).await;
        assert!(matches!(answer, Answer::Failed(_)) && search.debts.len() == 2, "{fault:?}: {answer:?}");
    }
    search.script().fault = None;
    assert_eq!((search.undo(Ending::Abandoned).await, search.settings()), (Answer::Yes, json!({EXCLUDE: "theirs"})));
}

async fn drained() -> Search {
    let mut search = Search::holding(&[]);
    assert_eq!((search.drain().await, &search.settings()[EXCLUDE]), (Answer::Yes, &json!("id-0")));
    search
}

fn another_cluster() -> Search {
    let another = Search::holding(&[]);
    another.edit(STATE, |state| state["metadata"]["cluster_uuid"] = "second".into());
    another
}

fn broken_node() -> Search {
    let broken = Search::holding(&[]);
    broken.script().fault = Some((SETTINGS, 503, ""));
    broken
}

#[tokio::test]
async fn an_undo_goes_through_a_manager_if_the_service_does_not_lead_to_the_cluster() {
    for service in [None, Some(broken_node().address), Some(another_cluster().address)] {
        let mut search = drained().await;
        (search.service, search.pods) = (service, Pods::At(search.address));
        assert_eq!((search.undo(Ending::Abandoned).await, search.settings()), (Answer::Yes, json!({})));
    }
}

#[tokio::test]
async fn an_undo_is_written_off_only_if_its_cluster_is_gone() {
    let (broken, another) = (broken_node().address, another_cluster().address);
    for (service, pods, failure) in [
        (None, Pods::Unreadable, Some("cannot list pods")),
        (None, Pods::At(broken), Some("503")),
        (Some(broken), Pods::At(another), Some("503")),
        (None, Pods::Gone, None),
        (Some(another), Pods::At(broken), None),
    ] {
        let mut search = drained().await;
        (search.service, search.pods) = (service, pods);
        let answer = search.undo(Ending::Abandoned).await;
        match failure {
            Some(why) => assert_failed(&answer, why),
            None => assert_eq!(answer, Answer::Yes),
        }
    }
}

/// elastic/cloud-on-k8s#5617, opensearch-project/opensearch-k8s-operator#1590
#[tokio::test]
async fn the_hold_ends_with_the_rejoin_and_the_turn_only_with_the_recovery() {
    let mut search = Search::holding(&[started("logs", "p", 1), started("logs", "r", 0)]);
    search.claim = Some("/data");
    assert_eq!(search.drain().await, Answer::Yes);
    assert_eq!(search.settings()["cluster.routing.allocation.enable"], "primaries");

    search.edit(SHARDS, |shards| shards[1]["state"] = "INITIALIZING".into());
    assert_eq!(search.undo(Ending::Completed).await, Answer::NotYet { remaining: Some(1.into()) });
    assert_eq!(search.settings(), json!({"cluster.metadata.trueup.db_es-0": "the rollout of pod db/es-0"}));
    search.set("GET /_nodes/id-2/stats/fs", json!({"nodes": {"id-2": {"fs": {"data": []}}}}));
    let next = PodRef { name: "es-2".into(), ordinal: 2, uid: "uid-2".into() };
    let next = Call::Gate { pod: next, purpose: Purpose::Remove };
    assert!(matches!(search.call(next.clone()).await, Answer::Busy(holder) if holder.contains("db/es-0")));

    search.edit(SHARDS, |shards| shards[1] = unassigned("logs", "r"));
    search.script().explanations.insert("logs", explanation("can_allocate", "no", "disk_threshold"));
    assert!(matches!(search.undo(Ending::Completed).await, Answer::Unrecovered(why) if why.contains("index logs")));

    search.edit(SHARDS, |shards| shards[1] = started("logs", "r", 0));
    assert_eq!((search.undo(Ending::Completed).await, search.settings()), (Answer::Yes, json!({})));
    assert_eq!(search.call(next).await, Answer::Yes);
}

#[tokio::test]
async fn the_hold_gives_way_to_a_replica_that_is_lost_before_the_pod_has_gone() {
    let rows = [started("logs", "p", 1), started("logs", "r", 0), started("other", "p", 1), started("other", "r", 2)];
    let mut search = Search::holding(&rows);
    let allocation = |search: &Search| search.settings()["cluster.routing.allocation.enable"].clone();
    search.claim = Some("/data");
    assert_eq!((search.drain().await, allocation(&search)), (Answer::Yes, json!("primaries")));

    search.edit(SHARDS, |shards| shards[3] = unassigned("other", "r"));
    search.script().explanations.insert("other", explanation("can_allocate", "no", "enable"));
    search.drain().await;
    assert_eq!(allocation(&search), Value::Null);
    search.script().explanations.insert("other", json!({"can_allocate": "throttled"}));
    assert_eq!(
        (search.drain().await, allocation(&search)),
        (Answer::NotYet { remaining: Some(1.into()) }, Value::Null)
    );

    search.set(SHARDS, json!(rows));
    assert_eq!((search.drain().await, allocation(&search)), (Answer::Yes, json!("primaries")));
    assert_eq!((search.undo(Ending::Abandoned).await, search.settings()), (Answer::Yes, json!({})));
}

/// elastic/cloud-on-k8s#5449 and #7905. The engine lets a pod go undrained on a No.
#[tokio::test]
async fn a_pod_that_has_not_joined_is_let_off_only_if_no_shard_can_go_with_it() {
    let mut search = Search::holding(&[]);
    let verify = || Call::Verify { pod: pod() };
    assert_eq!(search.call(verify()).await, Answer::Yes);
    search.edit(NODES, |nodes| nodes[0]["ip"] = "10.0.9.9".into());
    assert_refused(&search.call(verify()).await, "not a member");
    search.set(SHARDS, json!([unassigned("logs", "p")]));
    for claim in [None, Some("/snapshots")] {
        search.claim = claim;
        let answer = search.call(verify()).await;
        assert!(matches!(&answer, Answer::Indispensable(why) if why.contains("shard 0 of index logs")), "{answer:?}");
    }
    search.claim = Some("/data");
    assert_refused(&search.call(verify()).await, "not a member");
    search.claim = None;
    search.edit(SHARDS, |shards| shards[0]["unassigned.reason"] = "INDEX_CREATED".into());
    assert_refused(&search.call(verify()).await, "not a member");
}

#[tokio::test]
async fn a_cluster_that_is_down_lets_a_fix_through_only_where_that_wipes_no_data() {
    let mut search = broken_node();
    for (claim, never_ready, may_go) in [
        (None, false, false),
        (Some("/snapshots"), false, false),
        (Some("/usr/share/opensearch/data"), false, true),
        (None, true, true),
    ] {
        (search.claim, search.never_ready) = (claim, never_ready);
        assert_eq!(format!("{:?}", search.drain().await).contains("may be lost with the pod"), !may_go);
        match search.call(Call::Verify { pod: pod() }).await {
            Answer::Failed(why) => assert!(may_go && why.contains("503"), "{claim:?}"),
            answer => assert!(!may_go && matches!(answer, Answer::Indispensable(_)), "{claim:?}: {answer:?}"),
        }
    }
}

#[tokio::test]
async fn a_restart_waits_for_a_snapshot_of_its_own_shards() {
    let mut search = Search::holding(&[started("logs", "p", 0), started("logs", "r", 1)]);
    search.claim = Some("/data");
    for (stage, node, waits) in [("STARTED", "id-0", true), ("DONE", "id-0", false), ("STARTED", "id-1", false)] {
        let shards = json!({"0": {"stage": stage, "node": node}});
        search.set(SNAPSHOTS, json!({"snapshots": [{"indices": {"logs": {"shards": shards}}}]}));
        assert_eq!(search.gate().await != Answer::Yes, waits, "{stage} on {node}");
    }
}

#[tokio::test]
async fn an_index_whose_block_hides_the_shards_is_named() {
    let search = Search::holding(&[]);
    search.script().fault = Some((SHARDS, 403, r#"{"error": {"type": "cluster_block_exception"}}"#));
    search.set("GET /_cluster/state/blocks", json!({"blocks": {"indices": {"a": {"8": {}}, "b": {"9": {}}}}}));
    assert_failed(&search.gate().await, "index.blocks.metadata of index b");
}

#[tokio::test]
async fn the_last_pod_stays_if_nobody_would_be_left_to_undo_its_drain() {
    let mut search = Search::holding(&[]);
    let leave = || Call::Gate { pod: pod(), purpose: Purpose::Remove };
    search.members = 1;
    assert_refused(&search.call(leave()).await, "could never be undone");
    search.pods = Pods::At(search.address);
    assert_eq!(search.call(leave()).await, Answer::Yes);
}

#[tokio::test]
async fn managers_go_last_and_the_elected_one_last_of_all() {
    let ranks = [("es-0", 3), ("es-1", 6), ("es-2", 5)].map(|(pod, rank)| (pod.to_owned(), rank));
    assert_eq!(Search::holding(&[]).call(Call::Rank).await, Answer::Ranks(ranks.into()));
}

#[tokio::test]
async fn tls_and_credentials_come_from_secrets_and_never_show() {
    let [server, stranger] = [(); 2].map(|()| rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap());
    let config = ServerConfig::builder_with_provider(use_ring()).with_safe_default_protocol_versions().unwrap();
    let (chain, key) = (vec![server.cert.der().clone()], server.signing_key.serialize_der().try_into().unwrap());
    let mut search = Search::start(Some(config.with_no_client_auth().with_single_cert(chain, key).unwrap().into()));
    search.add_secret("ca", &[("ca.crt", &server.cert.pem())]);
    search.add_secret("other-ca", &[("ca.crt", &stranger.cert.pem())]);
    search.add_secret("basic", &[("username", "elastic"), ("password", "s3cret")]);
    search.add_secret("key", &[("apiKey", "aWQ6a2V5\n")]);
    let spec = |ca: &str, credentials: &str| json!({"service": "search", "tls": {"secretName": ca}, "credentials": {"secretName": credentials}});
    for (credentials, header) in [("basic", "Basic ZWxhc3RpYzpzM2NyZXQ="), ("key", "ApiKey aWQ6a2V5")] {
        search.script().authorization = Some(header);
        search.spec = spec("ca", credentials);
        assert_eq!((search.drain().await, search.undo(Ending::Completed).await), (Answer::Yes, Answer::Yes));
    }

    assert_eq!(search.drain().await, Answer::Yes);
    assert!(!format!("{:?}", search.debts).contains("aWQ6a2V5"));
    (search.spec, search.claim) = (spec("ca", "basic"), Some("/usr/share/elasticsearch/data"));
    let refused = Answer::Failed("GET /_cluster/settings answered 401 (security_exception)".into());
    assert_eq!(search.drain().await, refused);
    search.spec = spec("other-ca", "key");
    let answer = search.drain().await;
    assert_failed(&answer, "invalid peer certificate");
    assert_failed(&answer, &format!("GET /_cluster/settings to {} failed", search.address));
    search.spec = spec("ca", "absent");
    assert_failed(&search.undo(Ending::Abandoned).await, "Secret absent does not exist");
    search.spec = spec("ca", "key");
    assert_eq!((search.undo(Ending::Abandoned).await, search.settings()), (Answer::Yes, json!({})));
}
