//! A cluster of two instance sets behind PgBouncer, through changes and failures, under continuous writes.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use trueup_testkit::{Object, Operator, Postgres};

use super::rig::{KIND, PATIENT, SHOP, Shop, manifest, sandbox, sets, states};

const SETS: [(&str, u32); 2] = [("a", 2), ("b", 1)];
const MEMBERS: [&str; 3] = ["shop-a-0", "shop-a-1", "shop-b-0"];

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn clients_of_a_postgres_cluster_feel_no_rollout() {
    let sandbox = sandbox().await;
    let (shop, trace) = (Shop(&sandbox), sandbox.trace_of(KIND).await);
    let mut operator = sandbox.operator_with("--controllers postgres").await;
    a_first_start_says_so(shop, "lab.local/postgres:1").await;
    let pooled = shop.client("pgbouncer", "shop-pguser-shop").await;

    a_new_image_costs_one_switchover(shop, &pooled).await;
    an_idle_cluster_costs_no_write_and_no_sql(shop, &mut operator).await;
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_loses_no_commit_to_a_bad_image_a_lag_or_a_crash() {
    let sandbox = sandbox().await;
    let (shop, trace) = (Shop(&sandbox), sandbox.trace_of(KIND).await);
    let mut operator = sandbox.operator_with("--controllers postgres --grace-start-error 2s").await;
    a_first_start_says_so(shop, "lab.local/postgres:2").await;
    let pooled = shop.client("pgbouncer", "shop-pguser-shop").await;

    a_bad_image_costs_one_replica(shop, &pooled).await;
    paused_replay_keeps_the_primary_and_a_hold_outlives_the_operator(shop, &pooled, &mut operator).await;
    a_new_pooler_takes_over_as_clients_leave_the_old(shop, &pooled).await;
    a_killed_primary_is_an_outage_that_ends_unaided(shop, &pooled).await;
    an_idle_cluster_costs_no_write_and_no_sql(shop, &mut operator).await;
    trace.assert_clean().await;
}

async fn a_first_start_says_so(shop: Shop<'_>, image: &str) {
    let status = shop.0.record(SHOP).await;
    shop.0.apply(manifest(&SETS, &json!({"image": image, "proxy": {"pgBouncer": {"replicas": 1}}}))).await;
    // This client does not wait for Ready.
    shop.primary().await;
    let early = shop.client("primary", "shop-pguser-shop").await;
    early.write(PATIENT).await.finish().await;
    assert_eq!(early.lone_commits().await, 0);
    let ready = shop.until_ready().await;
    assert_eq!(ready["status"]["host"], format!("shop-pgbouncer.{}.svc", shop.0.namespace()));
    assert_eq!(ready["status"]["postgres"]["primary"], shop.primary().await);
    let status = status.history().await;
    let reasons: Vec<String> = status.transitions("Ready").into_iter().map(|ready| ready.reason).collect();
    assert_eq!(states(&status), ["initializing", "ready"], "{status}");
    assert_eq!(reasons, ["FirstStart", "Complete"]);
}

async fn a_new_image_costs_one_switchover(shop: Shop<'_>, pooled: &Postgres) {
    let (primary, watch) = (shop.primary().await, shop.watch(pooled).await);
    shop.0.trueup("pause pg/shop").await.exits(0);
    shop.edit(json!({"image": "lab.local/postgres:2"})).await;
    shop.until_told("0 of 3 pods updated; paused").await;
    shop.0.trueup("wait pg/shop --allow-held").await.exits(0).says("Held");
    let plan = shop.0.trueup("plan pg/shop -o json").await.exits(0).json();
    assert_eq!((plan["going"].as_array().unwrap().len(), &plan["waitingFor"]["reason"]), (3, &json!("Paused")));
    assert_eq!(plan["going"][2]["pod"], primary);
    assert!(watch.pods.history().await.removed().is_empty());
    shop.0.trueup("resume sts/shop-b").await.exits(0).says("postgrescluster/shop resumed");
    shop.until_ready().await;

    let seen = watch.finish("a new image").await;
    assert_eq!(seen.failures, [""; 0]);
    assert_eq!(pooled.lone_commits().await, 0);
    assert!(seen.leaders.len() == 2 && seen.leaders[0] == primary, "{:?}", seen.leaders);
    // So no pooler went either.
    assert!(seen.pods.removed().len() == 3 && seen.pods.removed()[2] == primary, "{}", seen.pods);
    assert_eq!(seen.pods.most_out(&MEMBERS), 1);
    let [.., left, returned] = &seen.status.transitions("Ready")[..] else { panic!("{}", seen.status) };
    let (pods, status) = (seen.pods.at(returned.version), seen.status.at(left.version));
    let is_updated = |pod: &Value| pod.is_ready() && pod["spec"]["containers"][0]["image"] == "lab.local/postgres:2";
    assert!(MEMBERS.iter().all(|member| is_updated(pods[member])), "{}", seen.pods);
    assert_eq!(status["shop"]["status"]["postgres"]["image"], "lab.local/postgres:1");
}

async fn a_bad_image_costs_one_replica(shop: Shop<'_>, pooled: &Postgres) {
    let watch = shop.watch(pooled).await;
    shop.edit(json!({"image": "lab.local/postgres:missing"})).await;
    shop.0.trueup("wait pg/shop --grace-start-error 2s").await.exits(1).says("ErrImageNeverPull");
    let stalled = shop.0.until(SHOP, |shop| shop.condition("Stalled")["status"] == "True").await;
    let (status, available) = (&stalled["status"], &stalled.condition("Available")["status"]);
    let summary = json!([status["state"], status["postgres"]["ready"], status["postgres"]["size"], available]);
    assert_eq!(summary, json!(["initializing", 2, 3, "True"]));
    shop.edit(json!({"image": "lab.local/postgres:2"})).await;
    shop.until_ready().await;

    let seen = watch.finish("a bad image").await;
    assert_eq!((seen.failures, seen.leaders.len()), (Vec::new(), 1));
    assert!(matches!(seen.pods.removed()[..], [first, second] if first == second), "{}", seen.pods);
}

async fn paused_replay_keeps_the_primary_and_a_hold_outlives_the_operator(
    shop: Shop<'_>,
    pooled: &Postgres,
    operator: &mut Operator<'_>,
) {
    let (primary, mut watch) = (shop.primary().await, shop.watch(pooled).await);
    // Patroni would end a pg_wal_replay_pause() within one loop, so the replaying process itself is stopped.
    let signal_replay = async |signal: &str| {
        for replica in MEMBERS.iter().filter(|member| **member != primary) {
            let pid = "psql -XAtc \"SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'\"";
            shop.0.kubectl(&format!("exec {replica} -- sh -c")).arg(format!("kill -{signal} $({pid})")).await;
        }
    };
    signal_replay("STOP").await;
    pooled.query("CREATE TABLE bulk AS SELECT generate_series(1, 50000)").await;
    let mut instances = sets(&SETS);
    instances[usize::from(primary == "shop-b-0")]["metadata"] = json!({"annotations": {"version": "2"}});
    shop.edit(json!({"instances": instances, "rollout": {"maxLag": "1Mi"}})).await;
    shop.until_told("has a replay lag above 1Mi").await;
    assert!(watch.pods.history().await.removed().is_empty());
    signal_replay("CONT").await;

    watch.lock.until(|lock| lock.latest()["shop-ha-leader"]["metadata"]["annotations"]["leader"] != *primary).await;
    operator.kill();
    let direct = shop.client("primary", "shop-pguser-shop").await;
    direct.query("CREATE TABLE IF NOT EXISTS written_past_the_pooler ()").await;
    let held = timeout(Duration::from_secs(2), watch.writer.until_next_commit()).await;
    assert!(held.is_err(), "the operator died with no client held");
    operator.restart();
    shop.until_ready().await;

    let seen = watch.finish("a crash mid-switchover").await;
    assert_eq!((seen.failures, seen.leaders.len()), (Vec::new(), 2));
    assert_eq!(shop.0.get(SHOP).await["metadata"]["finalizers"], Value::Null);
}

async fn a_new_pooler_takes_over_as_clients_leave_the_old(shop: Shop<'_>, pooled: &Postgres) {
    let old = shop.all("pods").await.into_iter().find(|pod| pod.contains("pgbouncer")).unwrap();
    let watch = shop.watch(pooled).await;
    shop.edit(json!({"proxy": {"pgBouncer": {"config": {"global": {"default_pool_size": "5"}}}}})).await;
    let replaced = async {
        shop.until_ready().await;
        // The writer never reconnects, and is served for longer than an unused pooler would last.
        sleep(Duration::from_secs(5)).await;
        assert!(shop.0.get(&format!("pod/{old}")).await.is_terminating());
        assert_eq!(watch.finish("a new pooler").await.failures, [""; 0]);
        shop.0.until(&format!("pod/{old}"), Value::is_null).await;
    };
    let newcomers = async {
        loop {
            pooled.attempt("SELECT 1").await.unwrap();
            sleep(Duration::from_millis(300)).await;
        }
    };
    tokio::select! { () = replaced => {}, () = newcomers => {} }
}

async fn a_killed_primary_is_an_outage_that_ends_unaided(shop: Shop<'_>, pooled: &Postgres) {
    let (primary, watch) = (shop.primary().await, shop.watch(pooled).await);
    // Every process but the first, which then ends the container. Nothing gets to shut down.
    shop.0.kubectl(&format!("exec {primary} -- sh -c")).arg("kill -KILL -1").may_fail().await;
    let outage = shop.0.until(SHOP, |shop| shop.condition("Available")["status"] == "False").await;
    assert_eq!(outage.condition("Ready")["reason"], "Degraded");
    shop.until_ready().await;
    watch.finish("a killed primary").await;

    // That one may have come back before its lease ran out. One that is deleted gives the lock up.
    let (primary, watch) = (shop.primary().await, shop.watch(pooled).await);
    shop.0.until("configmap/shop-ha-sync", |sync| sync["metadata"]["annotations"]["sync_standby"].is_string()).await;
    shop.0.delete(&format!("pod/{primary}")).await;
    shop.0.until(SHOP, |shop| shop.condition("Ready")["reason"] == "Degraded").await;
    shop.until_ready().await;
    assert_eq!(watch.finish("a deleted primary").await.leaders.len(), 2);
}

async fn an_idle_cluster_costs_no_write_and_no_sql(shop: Shop<'_>, operator: &mut Operator<'_>) {
    let primary = shop.primary().await;
    for replica in MEMBERS.iter().filter(|member| **member != primary) {
        let streams = |pod: &Value| pod["metadata"]["annotations"]["status"].to_string().contains("streaming");
        shop.0.until(&format!("pod/{replica}"), streams).await;
    }
    let standby = shop.synchronous_standby().await;
    shop.0.until(SHOP, |shop| shop["status"]["postgres"]["synchronousStandbys"] == json!([standby])).await;
    operator.kill();
    let before = shop.0.requests().len();
    operator.restart();
    let is_a_pass = |request: &&trueup_testkit::Request| request.verb == "list" && request.resource == "statefulsets";
    for round in 1..=3 {
        shop.0.patch(SHOP, json!({"metadata": {"annotations": {"round": round.to_string()}}})).await;
        shop.0.until_requests(|requests| requests[before..].iter().filter(is_a_pass).count() > round).await;
    }
    // No member can be called without the keys.
    let requests = shop.0.requests();
    let mut costs =
        requests[before..].iter().filter(|it| it.is_write() || (it.verb == "get" && it.resource == "secrets"));
    assert_eq!(costs.next(), None);
}
