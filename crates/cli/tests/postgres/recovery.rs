//! Every way back to a primary, with each command run as the status prints it.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::rig::{SHOP, Shop, manifest, message, sandbox, sets};

const COUNT: &str = "SELECT count(*) FROM commits";

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn no_way_out_for_a_postgres_cluster_passes_over_a_volume() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("main", 1)], &json!({}))).await;
    shop.until_ready().await;
    shop.edit(json!({"instances": sets(&[("big", 2)])})).await;
    shop.until_ready().await;
    let (primary, standby) = (shop.primary().await, shop.synchronous_standby().await);
    shop.psql(&primary, "CREATE TABLE commits AS SELECT 1").await;

    shop.delete().await;
    sandbox.apply(manifest(&[("main", 1)], &json!({}))).await;
    sandbox.trueup("wait pg/shop").await.exits(1).says("DataLeftOut");
    // The standby may have taken over as the primary stopped, so either can come first.
    let first = shop.until_told("claim pgdata-shop-big-").await;
    let (named, other) = if message(&first).contains(&primary) { (primary, standby) } else { (standby, primary) };
    sandbox.delete(&format!("pvc/pgdata-{named}")).await;
    let second = sandbox.until(SHOP, |shop| !message(shop).contains(&named)).await;
    assert!(message(&second).contains(&format!("claim pgdata-{other}")), "{}", message(&second));
    assert_eq!(second.condition("Stalled")["reason"], "DataLeftOut");

    shop.edit(json!({"instances": sets(&[("big", 2)])})).await;
    // If it stopped first, nothing shows that the standby has everything.
    let told = sandbox.until(SHOP, |shop| shop.is_ready() || message(shop).contains("to accept that")).await;
    if !told.is_ready() {
        shop.run(message(&told)).await;
    }
    sandbox.until(SHOP, Value::is_ready).await;
    assert_eq!((shop.primary().await, shop.psql(&other, COUNT).await), (other, "1".into()));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_member_that_returns_on_an_old_volume_gets_the_present_settings() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let with =
        |parameters: Value| json!({"patroni": {"dynamicConfiguration": {"postgresql": {"parameters": parameters}}}});
    let earlier = with(json!({"shared_preload_libraries": "pg_stat_statements"}));
    sandbox.apply(manifest(&[("main", 1)], &earlier)).await;
    shop.until_ready().await;
    shop.edit(json!({"instances": sets(&[("big", 1)])})).await;
    shop.until_ready().await;

    shop.delete().await;
    sandbox.apply(manifest(&[("main", 1)], &with(json!({"max_connections": 200})))).await;
    shop.until_told("a set named big with replicas of 1 or more").await;
    shop.edit(json!({"instances": sets(&[("main", 1), ("big", 1)])})).await;
    shop.until_ready().await;
    let settings = "SELECT current_setting('max_connections'), current_setting('shared_preload_libraries')";
    for member in ["shop-main-0", "shop-big-0"] {
        assert_eq!(shop.psql(member, settings).await, "200|");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_gives_up_commits_only_when_asked() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({}))).await;
    shop.until_ready().await;
    let (primary, standby) = (shop.primary().await, shop.synchronous_standby().await);
    shop.psql(&primary, "CREATE TABLE commits AS SELECT 1").await;

    let receiver = shop.psql(&standby, "SELECT pid FROM pg_stat_wal_receiver").await;
    shop.shell(&standby, &format!("kill -STOP {receiver}")).await;
    shop.psql(&primary, "SELECT pg_terminate_backend(pid) FROM pg_stat_replication").await;
    shop.psql(&primary, "INSERT INTO commits VALUES (2)").await;
    let alone = shop.after_a_pass().await;
    assert_eq!(alone.condition("CommitsReplicated")["reason"], "NoSynchronousStandby");

    let lost = sandbox.get(&format!("pod/{primary}")).await;
    sandbox.kubectl(&format!("delete --wait=false pvc/pgdata-{primary} pod/{primary}")).await;
    sandbox.until(&format!("pod/{primary}"), |pod| pod.uid() != lost.uid()).await;
    shop.shell(&standby, &format!("kill -CONT {receiver}")).await;
    let is_empty = |pod: &Value| pod["metadata"]["annotations"]["status"].to_string().contains("uninitialized");
    sandbox.until(&format!("pod/{primary}"), is_empty).await;
    let stalled = shop.until_told("bytes of WAL").await;
    assert_eq!(stalled.condition("Stalled")["reason"], "NoPrimary");

    sandbox.kubectl(&format!("annotate {SHOP} trueup.dev/promote={standby}")).await;
    let stalled = shop.after_a_pass().await;
    assert_eq!(stalled.condition("Stalled")["reason"], "NoPrimary");
    shop.run(message(&stalled)).await;
    sandbox.until(SHOP, Value::is_ready).await;
    assert_eq!((shop.primary().await, shop.psql(&standby, COUNT).await), (standby, "1".into()));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_asynchronous_postgres_cluster_starts_again_from_its_newest_volume() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres --grace-unschedulable 20s").await;
    let patroni = json!({"patroni": {"syncPeriodSeconds": 2, "dynamicConfiguration": {"synchronous_mode": false}}});
    let both = manifest(&[("a", 1), ("b", 1)], &patroni);
    sandbox.apply(manifest(&[("a", 1)], &patroni)).await;
    shop.until_ready().await;
    // Leaves b's volume a commit behind.
    let fall_behind = async || {
        shop.edit(json!({"instances": sets(&[("a", 1), ("b", 1)])})).await;
        shop.until_ready().await;
        shop.edit(json!({"instances": sets(&[("a", 1)])})).await;
        shop.until_ready().await;
        shop.psql("shop-a-0", "CREATE TABLE IF NOT EXISTS commits (); INSERT INTO commits DEFAULT VALUES").await;
        shop.delete().await;
    };
    fall_behind().await;
    // As if Patroni's state had been lost too. Only the volumes can tell.
    sandbox.kubectl("delete configmaps -l trueup.dev/postgres-cluster=shop").await;
    let mut late = both.clone();
    let nowhere = json!([{"matchExpressions": [{"key": "nowhere", "operator": "Exists"}]}]);
    late["spec"]["instances"][0]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
        json!({"nodeSelectorTerms": nowhere});

    for commits in ["1", "2"] {
        sandbox.apply(&late).await;
        sandbox.until("pod/shop-b-0", Value::is_ready).await;
        let has_primary = |shop: &Value| shop["status"]["postgres"]["primary"].is_string();
        let waiting = sandbox.until(SHOP, |shop| has_primary(shop) || message(shop).contains("no primary until")).await;
        assert!(!has_primary(&waiting), "the member with the older volume was elected");
        sandbox.apply(&both).await;
        sandbox.until(SHOP, Value::is_ready).await;
        assert_eq!((shop.primary().await, shop.psql("shop-a-0", COUNT).await), ("shop-a-0".into(), commits.into()));
        if commits == "1" {
            fall_behind().await;
        }
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_primary_that_a_sidecar_keeps_out_of_its_service_is_switched_away_from() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let mut manifest = manifest(&[("a", 3)], &json!({}));
    manifest["spec"]["instances"][0]["sidecars"] = json!([{
        "name": "side",
        "image": "lab.local/postgres:1",
        "command": ["sh", "-c", "trap exit TERM; sleep infinity & wait"],
        "readinessProbe": {"exec": {"command": ["test", "!", "-e", "/tmp/sick"]}, "periodSeconds": 1},
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    }]);
    sandbox.apply(manifest).await;
    shop.until_ready().await;
    let (first, heir, events) =
        (shop.primary().await, shop.synchronous_standby().await, sandbox.record("events").await);

    sandbox.kubectl(&format!("exec {first} -c side -- touch /tmp/sick")).await;
    sandbox.until(SHOP, |shop| shop["status"]["postgres"]["primary"] == heir).await;
    let told = format!("No Service reaches the primary, {first}, so {heir} has taken over");
    events.until(|events| events.latest().values().any(|event| event["message"] == told)).await;
    let told = format!("Pod {heir} serves as the primary");
    events.until(|events| events.latest().values().any(|event| event["message"] == told)).await;
    sandbox.kubectl(&format!("exec {first} -c side -- rm /tmp/sick")).await;
    assert_eq!(shop.until_ready().await["status"]["postgres"]["primary"], heir);
}
