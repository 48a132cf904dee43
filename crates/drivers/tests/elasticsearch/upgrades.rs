//! Changes of version, and other shards that no waiting would move.

use super::*;

const UPGRADE: (&str, &str) = ("search:8.19.0", "search:9.1.0");

/// `es-0` holds one copy, which this decider keeps from moving.
fn held_by(decider: &str, shards: &[Value]) -> Search {
    let search = Search::holding(shards);
    search.script().explanations.insert("logs", explanation("can_move_to_other_node", "no", decider));
    search
}

fn replicated() -> [Value; 2] {
    [started("logs", "p", 1), started("logs", "r", 0)]
}

#[tokio::test]
async fn a_copy_that_only_a_newer_node_could_take_goes_with_its_node_if_an_upgrade_is_due() {
    let mut search = held_by("node_version", &replicated());
    assert_refused(&search.drain().await, "node_version says so");
    search.images = UPGRADE;
    assert!(matches!(search.drain().await, Answer::Caution(_)));

    search.script().explanations.insert("logs", explanation("can_move_to_other_node", "no", "disk_threshold"));
    assert_refused(&search.drain().await, "disk_threshold says so");
    search.script().explanations.insert("logs", explanation("can_move_to_other_node", "throttled", "throttling"));
    assert_eq!(search.drain().await, Answer::NotYet { remaining: Some(1.into()) });
}

#[tokio::test]
async fn an_only_copy_never_goes_with_its_node() {
    for decider in ["node_version", "awareness"] {
        let shards = [started("other", "r", 0), started("other", "p", 1), started("logs", "p", 0)];
        let mut search = held_by(decider, &shards);
        search.images = UPGRADE;
        assert_refused(&search.drain().await, "shard 0 of index logs");
    }
}

#[tokio::test]
async fn the_only_node_of_a_zone_is_replaced_and_not_removed() {
    let mut search = held_by("awareness", &replicated());
    assert!(matches!(search.drain().await, Answer::Caution(_)));
    let removal = Call::Drain { pod: pod(), purpose: Purpose::Remove, debts: search.debts.clone() };
    assert_refused(&search.call(removal).await, "awareness says so");
}

#[tokio::test]
async fn a_downgrade_is_refused_unless_the_node_keeps_nothing_and_the_older_version_can_still_join() {
    for (claim, prirep, elected, refusal) in [
        (Some("/data"), "r", "8.1.0", Some("does not start on the data")),
        (None, "p", "8.1.0", Some("cannot take over its shards")),
        (None, "r", "8.19.0", Some("cannot join")),
        (None, "r", "8.1.0", None),
    ] {
        let mut search = Search::holding(&[started("logs", prirep, 0)]);
        (search.claim, search.images) = (claim, ("search:8.19.0", "search:8.1.0"));
        search.edit(NODES, |nodes| nodes[1]["version"] = elected.into());
        for purpose in [Purpose::Replace, Purpose::Remove] {
            match (search.call(Call::Gate { pod: pod(), purpose }).await, refusal) {
                (Answer::Refused(why), Some(refusal)) => assert!(why.contains(refusal), "{why}"),
                (answer, refusal) => assert_eq!((answer, refusal), (Answer::Yes, None)),
            }
        }
        assert_eq!(matches!(search.drain().await, Answer::Refused(_)), refusal.is_some());
    }
}

#[tokio::test]
async fn a_pod_that_served_on_a_newer_version_and_then_fell_out_is_not_rolled_back_onto_its_data() {
    for (claim, never_ready, is_refused) in
        [("/data", false, true), ("/data", true, false), ("/snapshots", false, false)]
    {
        let mut search = Search::holding(&[]);
        search.edit(NODES, |nodes| nodes[0]["ip"] = "10.0.9.9".into());
        (search.claim, search.never_ready, search.images) =
            (Some(claim), never_ready, ("search:9.1.0", "search:8.19.0"));
        let answers = (search.call(Call::Verify { pod: pod() }).await, search.drain().await);
        match &answers {
            (Answer::Indispensable(_), Answer::Refused(why)) => {
                assert!(is_refused && why.contains("put 9.1.0 or later"));
            }
            (verdict, _) => assert!(!is_refused && matches!(verdict, Answer::No(_)), "{claim}: {answers:?}"),
        }
    }
}
