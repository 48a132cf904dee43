//! A cluster's data, through scaling, a pause, the loss of its keys and deletion.

use serde_json::{Value, json};
use trueup_testkit::{Object, Postgres};

use super::rig::{KIND, SHOP, Shop, manifest, message, sandbox, sets, states};

/// With no synchronous standby, nothing but our order keeps a member with old data from leading.
fn asynchronous() -> Value {
    json!({"patroni": {"syncPeriodSeconds": 2, "dynamicConfiguration": {"synchronous_mode": false}}})
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_keeps_its_data_until_told_otherwise() {
    keeps_its_data(async |_, client| drop(client.query("CREATE TABLE writes AS SELECT generate_series(1, 9)").await))
        .await;
}

/// The volumes of the members that were scaled away are still there, with old data, when it starts again.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_that_has_grown_and_shrunk_keeps_its_newest_data() {
    keeps_its_data(scaling_never_removes_the_primary).await;
}

async fn keeps_its_data(write: impl AsyncFnOnce(Shop<'_>, &Postgres)) {
    let sandbox = sandbox().await;
    let (shop, trace) = (Shop(&sandbox), sandbox.trace_of(KIND).await);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 1)], &asynchronous())).await;
    shop.until_ready().await;
    let client = shop.client("primary", "shop-pguser-shop").await;

    write(shop, &client).await;
    let rows = client.query("SELECT count(*) FROM writes").await;
    a_pause_renews_lost_keys(shop).await;
    trace.assert_clean().await;
    deletion_keeps_the_volumes(shop).await;
    assert_eq!(shop.client("primary", "shop-pguser-shop").await.query("SELECT count(*) FROM writes").await, rows);
    the_finalizer_deletes_them(shop).await;
}

async fn scaling_never_removes_the_primary(shop: Shop<'_>, client: &Postgres) {
    let scale = async |replicas: u32, primary: Option<&str>| {
        let watch = shop.watch(client).await;
        if primary.is_some() {
            shop.0.trueup("pause pg/shop").await.exits(0);
        }
        shop.edit(json!({"instances": sets(&[("a", replicas)])})).await;
        if let Some(primary) = primary {
            move_primary_during_the_pause(shop, primary).await;
        }
        assert_eq!(shop.until_ready().await["status"]["postgres"]["ready"], replicas);
        let seen = watch.finish(&format!("scaling to {replicas}")).await;
        assert_eq!(seen.pods.latest().len(), replicas as usize);
        for removal in seen.pods.removals() {
            assert_ne!(removal.object["metadata"]["labels"]["trueup.dev/role"], "primary", "{}", seen.pods);
        }
        seen.leaders
    };
    assert_eq!([scale(3, None).await, scale(5, None).await], [["shop-a-0"], ["shop-a-0"]]);
    let leaders = scale(3, Some("shop-a-4")).await;
    assert!(leaders.len() == 3 && leaders[1] == "shop-a-4", "{leaders:?}");

    let replicas = shop.client("replicas", "shop-pguser-shop").await;
    for _ in 0..10 {
        assert_eq!(replicas.query("SELECT pg_is_in_recovery()").await, ["t"]);
    }
    scale(1, None).await;
    assert_eq!(shop.all("persistentvolumeclaims").await.len(), 5);
}

/// The kubelet reports the old primary's failed probes late, so at any other time that would race with Ready.
async fn move_primary_during_the_pause(shop: Shop<'_>, primary: &str) {
    shop.until_told("paused").await;
    shop.0.kubectl(&format!("exec shop-a-0 -- patronictl switchover --candidate {primary} --force")).await;
    let follows = |pod: &Value| pod["metadata"]["annotations"]["status"].to_string().contains("streaming");
    shop.0.until("pod/shop-a-0", |pod| pod.is_ready() && follows(pod)).await;
    shop.0.until(SHOP, |shop| shop["status"]["postgres"]["primary"] == primary).await;
    shop.0.trueup("resume pg/shop").await.exits(0);
}

async fn a_pause_renews_lost_keys(shop: Shop<'_>) {
    let (status, old) = (shop.0.record(SHOP).await, shop.secret("shop-cluster-cert", "ca.crt").await);
    shop.edit(json!({"pause": true})).await;
    shop.0.trueup("wait pg/shop --allow-held").await.exits(0).says("Stopped");
    assert!(status.history().await.states("shop").any(|shop| message(shop).starts_with("spec.pause is stopping")));
    assert_eq!(shop.0.list("pods").await, [Value::Null; 0]);
    shop.0.delete("secret/shop-system").await;
    shop.edit(json!({"pause": false})).await;
    shop.until_ready().await;
    assert_eq!(states(&status.history().await), ["ready", "stopping", "paused", "initializing", "ready"]);
    assert_ne!(shop.secret("shop-cluster-cert", "ca.crt").await, old);
}

async fn deletion_keeps_the_volumes(shop: Shop<'_>) {
    let password = shop.secret("shop-pguser-shop", "password").await;
    let volumes = shop.all("persistentvolumeclaims").await;
    shop.0.delete(SHOP).await;
    shop.0.until("pod/shop-a-0", Value::is_null).await;
    assert_eq!(shop.all("persistentvolumeclaims").await, volumes);
    shop.0.apply(manifest(&[("a", 1)], &asynchronous())).await;
    shop.until_ready().await;
    assert_eq!(shop.secret("shop-pguser-shop", "password").await, password);
}

async fn the_finalizer_deletes_them(shop: Shop<'_>) {
    shop.0.patch(SHOP, json!({"metadata": {"finalizers": ["trueup.dev/delete-pvc"]}})).await;
    shop.0.delete(SHOP).await;
    shop.0.until(SHOP, Value::is_null).await;
    for kind in ["persistentvolumeclaims", "secrets", "configmaps"] {
        assert_eq!(shop.all(kind).await, [""; 0]);
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_member_that_is_deleted_as_it_starts_does_not_have_to_be_killed() {
    let sandbox = sandbox().await;
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 1)], &json!({}))).await;
    Shop(&sandbox).until_ready().await;
    let pods = sandbox.record("pod/shop-a-0").await;
    // No event marks the moments between a container's start and Patroni's, so several are tried.
    for delay in [0, 300, 600, 900] {
        let earlier = sandbox.get("pod/shop-a-0").await;
        sandbox.delete("pod/shop-a-0").await;
        sandbox.until("pod/shop-a-0", |pod| pod.uid() != earlier.uid() && pod["status"]["startTime"].is_string()).await;
        tokio::time::sleep(std::time::Duration::from_millis(delay)).await;
    }
    let pods = pods.history().await;
    let ends = pods.states("shop-a-0").map(|pod| &pod["status"]["containerStatuses"][0]["state"]["terminated"]);
    // The kubelet reports the same code, with no time, for a container that never started.
    let killed: Vec<_> = ends.filter(|end| end["exitCode"] == 137 && end["startedAt"].is_string()).collect();
    assert!(killed.is_empty(), "{killed:?}");
}
