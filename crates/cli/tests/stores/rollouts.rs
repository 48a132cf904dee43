//! Servers are slow to start, so each store has one rollout under load, in which all that can go wrong does.

use serde_json::json;
use trueup_testkit::{Operator, Recorder, StoreWriter};

use super::rig::{Rig, WAIT, sandbox};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn valkey_rolls_with_one_failover_and_loses_nothing() {
    roll("valkey", json!({"valkey": {"maxLag": "1Ki"}}), 1).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn redis_rolls_as_valkey_does() {
    roll("redis", json!({"valkey": {"maxLag": "1Ki"}}), 1).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_valkey_cluster_rolls_with_one_failover_a_shard_and_loses_nothing() {
    roll("valkey-cluster", json!({"valkey": {"maxLag": "1Ki"}}), 3).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn mongodb_rolls_with_one_step_down_and_loses_nothing() {
    roll("mongodb", json!({"mongodb": {"maxLag": "2s"}}), 1).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn etcd_rolls_with_one_transfer_and_loses_nothing() {
    roll("etcd", json!({"etcd": {"maxLag": 20}}), 1).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn vault_rolls_with_one_step_down_and_waits_to_be_unsealed() {
    roll("vault", json!({"vault": {}}), 1).await;
}

async fn roll(name: &'static str, driver: serde_json::Value, shards: usize) {
    let sandbox = sandbox().await;
    let (rig, mut operator) = Rig::adopt(&sandbox, name).await;
    rig.edit(json!({"driver": driver, "soak": "1h"})).await;
    let story = Story { pods: sandbox.record("pods").await, writer: rig.write().await, rig: &rig };

    let first = story.a_bad_image_costs_one_pod().await;
    story.the_fix_reaches_that_pod(&first).await;
    story.a_member_that_lags_or_is_down_holds_the_rollout(&first).await;
    story.an_operator_that_dies_in_the_hand_over_holds_nobody(&first, &mut operator).await;
    rig.store.helm("upgrade", &format!("--set edition=1 {WAIT}")).await;

    let (writes, history, pods) = (story.writer.finish().await, story.pods.history().await, rig.store.pods());
    let leaders = &pods[pods.len() - shards..];
    assert_eq!((&writes.leaders[0][..], writes.leader_changes()), (leaders, shards), "{:?}", writes.leaders);
    assert_eq!(writes.lost, [0; 0]);
    let removed = history.removed();
    assert_eq!(removed.len(), pods.len() + 1, "{history}");
    assert!(removed.iter().rev().take(shards).all(|pod| leaders.iter().any(|leader| leader == pod)), "{history}");
    assert!(history.latest().values().all(|pod| pod["metadata"]["annotations"]["edition"] == "1"), "{history}");
    assert!(!operator.log().contains("example") && !sandbox.get(&rig.rollout).await.to_string().contains("example"));
}

struct Story<'a> {
    rig: &'a Rig<'a>,
    pods: Recorder,
    writer: StoreWriter<'a>,
}

impl Story<'_> {
    async fn assert_removed(&self, pods: &[&str]) {
        let history = self.pods.history().await;
        assert_eq!(history.removed(), pods, "{history}");
    }

    /// Returns that pod.
    async fn a_bad_image_costs_one_pod(&self) -> String {
        let Rig { sandbox, store, .. } = self.rig;
        store.helm("upgrade", "--set tag=missing").await;
        sandbox
            .trueup(&format!("wait sts/{} --timeout 350s --grace-start-error 3s", store.name))
            .await
            .exits(1)
            .says("ErrImageNeverPull");
        self.writer.until_more(20).await;
        let first = self.pods.history().await.removed()[0].to_owned();
        self.assert_removed(&[&first]).await;
        first
    }

    /// It ends with the rollout paused before the second pod.
    async fn the_fix_reaches_that_pod(&self, first: &str) {
        let Rig { sandbox, store, rollout, .. } = self.rig;
        store.helm("upgrade", "--set edition=1").await;
        if store.name == "vault" {
            self.rig.until_says(&["WaitingForPerson"]).await;
            sandbox.trueup("status sts/vault").await.exits(3).says("Held").says("vault operator unseal");
            store.ask(&format!("unseal {first}")).await;
            store.unseal_from_now_on().await;
        }
        self.rig.until_says(&["Soaking"]).await;
        self.rig.edit(json!({"paused": true, "soak": "0s"})).await;
        sandbox.until(rollout, |rollout| rollout["status"]["journal"]["steps"].is_null()).await;
    }

    /// It ends with the member lagging still.
    async fn a_member_that_lags_or_is_down_holds_the_rollout(&self, first: &str) {
        let store = &self.rig.store;
        store.set_lagging(first, true).await;
        self.writer.until_more(100).await;
        self.rig.edit(json!({"paused": false})).await;
        // One that lags for long fails its probe too.
        let out = format!("{first} is out of service");
        self.rig.until_says(&[&format!("pod {first} is more than"), &format!("pod {first} is behind"), &out]).await;
        store.signal(first, "STOP").await;
        self.rig.until_says(&[&format!("pod {first} does not answer"), &out]).await;
        store.signal(first, "CONT").await;
        self.assert_removed(&[first, first]).await;
    }

    async fn an_operator_that_dies_in_the_hand_over_holds_nobody(&self, first: &str, operator: &mut Operator<'_>) {
        let store = &self.rig.store;
        let mut watcher = store.client("until-hand-over").spawn();
        watcher.until_printed("watching").await;
        store.set_lagging(first, false).await;
        watcher.finish().await;
        operator.kill();
        let has_sentinels = matches!(store.name, "valkey" | "redis");
        if has_sentinels {
            let old_primary = store.pods().pop().unwrap();
            assert_eq!(store.ask(&format!("takes-a-write {old_primary}")).await, false);
        }
        self.writer.until_more(20).await;
        self.rig.edit(json!({"paused": true})).await;
        operator.restart();
        // A quick hand-over may have ended, and the last pod gone, before the operator died.
        self.rig.until_says(&["Paused", "Complete"]).await;
        if has_sentinels {
            assert_eq!(store.ask("leftovers").await, json!([]));
        }
        self.rig.edit(json!({"paused": false})).await;
    }
}
