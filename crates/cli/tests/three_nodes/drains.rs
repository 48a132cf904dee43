//! `kubectl drain`, as a node upgrade runs it.

use std::{collections::BTreeSet, time::Duration};

use serde_json::{Value, json};
use trueup_testkit::{Hook, Object, Recorder};

use super::rig::{App, Rig, sandbox};
use crate::{
    elasticsearch::traffic::Traffic,
    postgres::rig::{PATIENT, SHOP, message, sets},
};

const DOCUMENTS: usize = 1000;
/// Less than `drainSeconds`, as the manual asks.
const LIFETIME: Duration = Duration::from_secs(5);

async fn assert_one_out_at_most(rig: &Rig<'_>, pods: &Recorder) {
    let pods = pods.history().await;
    for app in rig.apps {
        assert_eq!(pods.most_out(&app.members()), 1, "{app:?}:\n{pods}");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn no_client_of_postgres_or_opensearch_feels_every_node_being_drained() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &App::DATABASES, json!({})).await;
    let mut nodes = BTreeSet::new();
    for member in App::Postgres.members() {
        nodes.insert(rig.machine_of(&member).await.unwrap().name().to_owned());
    }
    assert_eq!(nodes.len(), 3);
    rig.search.create_index("filled", json!({"number_of_shards": 3, "number_of_replicas": 1}), DOCUMENTS).await;
    let counts = Traffic::start(&rig.search, "GET", "/filled/_count", Value::Null);
    let client = rig.pooled().await.recycling(LIFETIME).write(PATIENT).await;
    let (pods, lock) = (sandbox.record("pods").await, sandbox.record("configmap/shop-ha-leader").await);

    // Each drain begins as soon as the node before is uncordoned, so it is trueup that waits for the members.
    for machine in sandbox.machines() {
        rig.drain(&machine).await.exits(0);
        let waiting = sandbox.until(SHOP, |shop| shop.condition("Ready")["reason"] == "WaitingForNode").await;
        assert!(message(&waiting).contains(&format!("`kubectl uncordon {}`", machine.name())), "{waiting}");
        rig.uncordon(&machine).await;
    }
    rig.until_ready().await;

    let (writes, leaders) = (client.finish().await, lock.history().await.leaders());
    assert_eq!(rig.pooled().await.lone_commits().await, 0);
    let (commits, pause) = (writes.commits(), writes.longest_gap());
    println!("{commits} commits, {} failed, longest wait {pause:.1?}, led by {leaders:?}", writes.failures.len());
    assert_eq!(writes.failures, [""; 0]);
    counts.assert_complete(DOCUMENTS).await;
    assert_one_out_at_most(&rig, &pods).await;
    assert!(App::Hooked.members().iter().all(|pod| sandbox.hooks().count(pod, Hook::Drain) > 0));
    rig.release.assert_was_allowed(&["patch poddisruptionbudgets/status"]);
    // Each leader lists them for its watch, and perhaps for its first passes.
    let lists = rig.release.requests().into_iter().filter(|it| it.verb == "list" && it.resource == "nodes").count();
    assert!(lists < 20, "the nodes were listed {lists} times");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn two_nodes_drained_at_once_cost_postgres_one_member_at_a_time() {
    let sandbox = sandbox().await;
    let mut instances = sets(&[("a", 3)]);
    instances[0]["dataVolumeClaimSpec"]["storageClassName"] = "shared".into();
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({"instances": instances})).await;
    let client = rig.pooled().await.recycling(LIFETIME).write(PATIENT).await;
    let (pods, lock) = (sandbox.record("pods").await, sandbox.record("configmap/shop-ha-leader").await);

    let primarys = rig.machine_of(&rig.shop().primary().await).await.unwrap();
    let standbys = rig.machine_of(&rig.shop().synchronous_standby().await).await.unwrap();
    for drain in [rig.drain(&primarys).spawn(), rig.drain(&standbys).spawn()] {
        drain.finish().await.exits(0);
    }
    rig.until_ready().await;
    assert_eq!(client.finish().await.failures, [""; 0]);
    assert_eq!(lock.history().await.leaders().len(), 2);
    assert_one_out_at_most(&rig, &pods).await;
}

/// As when an operator that had no guard is upgraded.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_guard_of_a_postgres_cluster_begins_only_when_it_moves_no_member() {
    let sandbox = sandbox().await;
    let spec = json!({"rollout": {"guardEvictions": false}, "patroni": {"syncPeriodSeconds": 2}});
    let rig = Rig::start(&sandbox, &[App::Postgres], spec).await;
    let (pods, [machine, ..]) = (sandbox.record("pods").await, sandbox.machines());
    sandbox.kubectl(&format!("cordon {}", machine.name())).await;
    rig.shop().edit(json!({"rollout": {"guardEvictions": true}})).await;
    rig.shop().after_a_pass().await;
    rig.until_ready().await;
    assert_eq!(rig.shop().all("poddisruptionbudgets").await, ["shop-instance", "shop-pgbouncer"]);

    rig.uncordon(&machine).await;
    sandbox.until("poddisruptionbudget/shop-instance", Value::is_null).await;
    sandbox.until("poddisruptionbudget/shop-trueup-guard", |guard| guard["status"]["expectedPods"] == 3).await;
    sandbox.until(SHOP, |shop| shop.is_ready() && shop["metadata"]["finalizers"].is_null()).await;
    assert!(pods.history().await.removed().is_empty());
}
