//! Replicas that lag, that cannot stream, and that have gone their own way.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use trueup_testkit::{History, Object, Postgres, Recorder};

use super::rig::{PATIENT, SHOP, Shop, manifest, message, sandbox, with_more_volumes};

const PRIMARY: &str = "shop-a-0";
const REPLICA: &str = "shop-a-1";

/// A quarter of such a claim is four files of WAL.
fn small(replicas: u32) -> Value {
    let postgresql = json!({"use_pg_rewind": false, "parameters": {"wal_keep_size": "16MB", "min_wal_size": "32MB"}});
    let patroni = json!({"syncPeriodSeconds": 2, "dynamicConfiguration": {"postgresql": postgresql}});
    let mut manifest = manifest(&[("a", replicas)], &json!({"patroni": patroni}));
    manifest["spec"]["instances"][0]["dataVolumeClaimSpec"]["resources"]["requests"]["storage"] = "256Mi".into();
    manifest
}

fn replica(shop: &Value) -> &Value {
    &shop["status"]["postgres"]["members"][1]
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_replica_that_falls_behind_harms_nobody() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    for replicas in [1, 2] {
        sandbox.apply(small(replicas)).await;
        shop.until_ready().await;
    }
    let (writes, reads) =
        (shop.client("primary", "shop-pguser-shop").await, shop.client("replicas", "shop-pguser-shop").await);
    writes.query("CREATE TABLE price AS SELECT 1 AS amount").await;

    an_absent_one_keeps_little_wal_and_is_cloned_before_it_serves(shop, &writes, &reads).await;
    the_status_tells_the_standby_and_its_lag(shop, &writes).await;
    a_removed_user_loses_its_sessions_there_too(shop).await;
    a_paused_patroni_is_not_ready(shop).await;
    one_with_commits_of_its_own_serves_nobody_and_is_kept(shop, &reads).await;
}

async fn an_absent_one_keeps_little_wal_and_is_cloned_before_it_serves(
    shop: Shop<'_>,
    writes: &Postgres,
    reads: &Postgres,
) {
    const SLOT: &str = "SELECT wal_status FROM pg_replication_slots WHERE slot_name = 'shop_a_1'";
    let is_retained = |lock: &Value| lock["metadata"]["annotations"]["retain_slots"].to_string().contains("shop_a_1");
    shop.0.until("configmap/shop-ha-leader", is_retained).await;
    shop.0.apply(small(1)).await;
    let alone = shop.until_ready().await;
    writes.query("UPDATE price SET amount = 2").await;
    let fill = "SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal();".repeat(10);
    shop.psql(PRIMARY, &(fill + "CHECKPOINT")).await;
    assert_eq!(shop.psql(PRIMARY, "SELECT sum(size) <= 128 << 20 FROM pg_ls_waldir()").await, "t");
    assert_eq!(alone.condition("CommitsReplicated")["reason"], "SingleMember");

    let status = shop.0.record(SHOP).await;
    shop.0.apply(small(2)).await;
    assert_eq!(reads.query("SELECT amount FROM price").await, ["2"]);
    shop.until_ready().await;
    assert!(status.history().await.states("shop").any(|shop| replica(shop)["state"] == "NotStreaming"));
    assert_eq!(shop.psql(PRIMARY, SLOT).await, "reserved");
}

async fn the_status_tells_the_standby_and_its_lag(shop: Shop<'_>, writes: &Postgres) {
    let named = shop.0.until(SHOP, |shop| shop["status"]["postgres"]["synchronousStandbys"] == json!([REPLICA])).await;
    assert_eq!(named.condition("CommitsReplicated"), &Value::Null);
    let replay = shop.psql(REPLICA, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'").await;
    shop.shell(REPLICA, &format!("kill -STOP {replay}")).await;
    writes.query("CREATE TABLE bulk AS SELECT generate_series(1, 100000)").await;
    shop.0.until(SHOP, |shop| replica(shop)["lagBytes"] == 4 << 20).await;
    shop.shell(REPLICA, &format!("kill -CONT {replay}")).await;

    let (load, status) = (writes.write(PATIENT).await, shop.0.record(SHOP).await);
    shop.0.until(SHOP, |shop| replica(shop)["lagBytes"] == 0).await;
    load.finish().await;
    let status = status.history().await;
    assert_eq!(status.states("shop").count(), 2, "{status}");
}

async fn a_removed_user_loses_its_sessions_there_too(shop: Shop<'_>) {
    const SESSIONS: &str = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'leaver'";
    let users = ["shop", "leaver"].map(|name| json!({"name": name, "databases": ["shop"]}));
    shop.edit(json!({"users": users})).await;
    shop.until_ready().await;
    let leaver = shop.client("replicas", "shop-pguser-leaver").await;
    leaver.query("SELECT 1").await;
    let removal = async {
        until_psql(shop, REPLICA, SESSIONS, "1").await;
        shop.edit(json!({"users": users[..1]})).await;
        shop.until_ready().await;
        assert_eq!(shop.psql(REPLICA, SESSIONS).await, "0");
    };
    let (session, ()) = tokio::join!(leaver.attempt("SELECT pg_sleep(600)"), removal);
    assert!(session.is_err());
    assert!(leaver.attempt("SELECT 1").await.unwrap_err().contains("not permitted to log in"));
}

async fn a_paused_patroni_is_not_ready(shop: Shop<'_>) {
    shop.shell(PRIMARY, "patronictl pause").await;
    let held = shop.0.until(SHOP, |shop| shop.condition("FailoverEnabled")["status"] == "False").await;
    shop.0.trueup("wait pg/shop --allow-held").await.exits(0).says("Held").says("PatroniPaused");
    shop.run(message(&held)).await;
    shop.0.until(SHOP, Value::is_ready).await;
}

async fn one_with_commits_of_its_own_serves_nobody_and_is_kept(shop: Shop<'_>, reads: &Postgres) {
    // Paused, Patroni lets the replica take a write before it is made to follow again.
    shop.shell(PRIMARY, "patronictl pause --wait").await;
    shop.psql(REPLICA, "SELECT pg_promote()").await;
    shop.psql(REPLICA, "SET synchronous_commit = local; CREATE TABLE only_here AS SELECT 1").await;
    shop.shell(PRIMARY, "patronictl resume").await;
    let told = shop.until_told("may hold commits that the primary lacks").await;
    let serves = |slice: &Value| slice["endpoints"].as_array().is_some_and(|all| !all.is_empty());
    let slices = shop.0.list("endpointslices").await;
    let slice = slices.iter().find(|slice| slice.name().starts_with("shop-replicas")).unwrap();
    shop.0.until(&format!("endpointslice/{}", slice.name()), |slice| !serves(slice)).await;
    assert_eq!(shop.psql(REPLICA, "TABLE only_here").await, "1");

    shop.run(message(&told)).await;
    shop.0.until(SHOP, Value::is_ready).await;
    assert_eq!(reads.query("SELECT amount FROM price").await, ["2"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_replica_that_stops_streaming_gets_no_reads_though_the_operator_is_down() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let mut operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 3)], &json!({}))).await;
    shop.until_ready().await;
    let (former, primary) = (shop.primary().await, shop.synchronous_standby().await);
    let other = ["shop-a-0", "shop-a-1", "shop-a-2"].into_iter().find(|it| *it != former && *it != primary).unwrap();
    let slices = sandbox.list("endpointslices").await;
    let slice = slices.iter().find(|slice| slice.name().starts_with("shop-replicas")).unwrap();
    let slice = format!("endpointslice/{}", slice.name());
    sandbox.until(&slice, |slice| readers(slice).len() == 2).await;
    let service = sandbox.record(&slice).await;
    operator.kill();

    // One replica goes through a switchover and then lags, for longer than it takes the other to be dropped.
    shop.shell(&former, &format!("patronictl switchover --force --candidate {primary}")).await;
    until_readers(&service, &[&former, other]).await;
    shop.psql(&primary, "CREATE TABLE price AS SELECT 1 AS amount").await;
    for replica in [&former, other] {
        until_psql(shop, replica, "TABLE price", "1").await;
    }
    let (stale, fresh) = (session(shop, &former).await, session(shop, other).await);
    let replay = shop.psql(other, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'").await;
    shop.shell(other, &format!("kill -STOP {replay}")).await;
    // Frozen, it still says that it streams, as one does that the network has cut off.
    let receiver = shop.psql(&former, "SELECT pid FROM pg_stat_wal_receiver").await;
    shop.shell(&former, &format!("kill -STOP {receiver}")).await;
    let cut = format!("SELECT pg_terminate_backend(pid) FROM pg_stat_replication WHERE application_name = '{former}'");
    shop.psql(&primary, &cut).await;
    shop.psql(&primary, "UPDATE price SET amount = 2; CREATE TABLE bulk AS SELECT generate_series(1, 500000)").await;
    until_readers(&service, &[other]).await;
    assert_eq!(shop.psql(&former, "TABLE price").await, "1");
    until_psql(shop, &former, &format!("SELECT count(*) FROM pg_stat_activity WHERE pid = {stale}"), "0").await;
    shop.shell(other, &format!("kill -CONT {replay}")).await;
    shop.shell(&former, &format!("kill -CONT {receiver}")).await;
    until_readers(&service, &[&former, other]).await;

    // With no primary both go on serving, for longer than the grace. Paused, Patroni promotes nobody.
    let whole = sandbox.record(&slice).await;
    shop.shell(&primary, "patronictl pause --wait && pg_ctl stop -D /pgdata/data -m immediate").await;
    sleep(Duration::from_secs(20)).await;
    for (recorder, replica) in [(&service, other), (&whole, &former)] {
        let history = recorder.history().await;
        assert!(history.changes().iter().all(|change| readers(&change.object).contains(&replica)), "{history}");
    }
    shop.client("replicas", "shop-pguser-shop").await.query("SELECT 1").await;
    assert_eq!(shop.psql(other, &format!("SELECT count(*) FROM pg_stat_activity WHERE pid = {fresh}")).await, "1");
}

/// Opens a client's session that stays open, and returns its backend's process ID.
async fn session(shop: Shop<'_>, pod: &str) -> String {
    let password = shop.secret("shop-pguser-shop", "password").await;
    let client = format!("PGPASSWORD={password} psql -X -h 127.0.0.1 -U shop shop");
    shop.shell(pod, &format!("(sleep 600 | {client}) >/dev/null 2>&1 &")).await;
    until_psql(shop, pod, "SELECT count(*) FROM pg_stat_activity WHERE usename = 'shop'", "1").await;
    shop.psql(pod, "SELECT pid FROM pg_stat_activity WHERE usename = 'shop'").await
}

async fn until_psql(shop: Shop<'_>, pod: &str, sql: &str, answer: &str) {
    shop.shell(pod, &format!("until psql -XAtc \"{sql}\" | grep -x {answer}; do sleep 0.5; done")).await;
}

/// The pods that a Service's slice sends clients to.
fn readers(slice: &Value) -> Vec<&str> {
    let ready = slice["endpoints"].as_array().into_iter().flatten().filter(|it| it["conditions"]["ready"] == true);
    ready.filter_map(|endpoint| endpoint["targetRef"]["name"].as_str()).collect()
}

async fn until_readers(service: &Recorder, wanted: &[&str]) {
    let are_wanted = |found: Vec<&str>| found.len() == wanted.len() && wanted.iter().all(|it| found.contains(it));
    service.until(|history: &History| history.latest().into_values().map(readers).any(are_wanted)).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_that_loses_a_replica_is_not_ready_while_its_primary_keeps_the_operator_waiting() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({}))).await;
    shop.until_ready().await;
    let (primary, replica, status) =
        (shop.primary().await, shop.synchronous_standby().await, sandbox.record(SHOP).await);
    // Patroni's session goes on, and a new one gets no answer.
    let signal = |name: &str| format!("kill -{name} $(head -n 1 /pgdata/data/postmaster.pid)");
    shop.shell(&primary, &signal("STOP")).await;
    sandbox.patch("secret/shop-pguser-shop", json!({"stringData": {"password": "to be set by SQL"}})).await;
    sandbox.delete(&format!("pod/{replica}")).await;
    let history = status.until(|history| history.states("shop").any(|shop| !shop.is_ready())).await;
    // A pass that had ended would have counted the pods.
    let first = history.states("shop").find(|shop| !shop.is_ready()).unwrap();
    assert_eq!(message(first), format!("pod {replica} is not ready"));
    assert_eq!([&first.condition("Ready")["reason"], &first["status"]["state"]], ["Degraded", "initializing"]);
    shop.shell(&primary, &signal("CONT")).await;
    shop.until_ready().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_member_is_erased_after_a_failed_rewind_only_if_that_has_begun_to_overwrite_it() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[], &json!({"instances": with_more_volumes(2)}))).await;
    shop.until_ready().await;
    let (primary, replica) = (shop.primary().await, shop.synchronous_standby().await);
    let on_primary = async |sql: &str| shop.psql(&primary, &format!("SET synchronous_commit = local; {sql}")).await;
    let has_own_table = async || shop.psql(&replica, "SELECT to_regclass('only_here') IS NOT NULL").await == "t";
    let (listing, copying) =
        ("pg_ls_dir(text, boolean, boolean)", "pg_read_binary_file(text, bigint, bigint, boolean)");

    on_primary(&format!("REVOKE EXECUTE ON FUNCTION {listing}, {copying} FROM _trueup_replicator")).await;
    shop.shell(&primary, "patronictl pause --wait").await;
    shop.psql(&replica, "SELECT pg_promote()").await;
    shop.psql(&replica, "SET synchronous_commit = local; CREATE TABLE only_here AS SELECT 1").await;
    shop.shell(&primary, "patronictl resume").await;
    shop.until_told("may hold commits that the primary lacks").await;
    assert!(has_own_table().await);

    on_primary(&format!("GRANT EXECUTE ON FUNCTION {listing} TO _trueup_replicator")).await;
    sandbox.delete(&format!("pod/{replica}")).await;
    sandbox.until(SHOP, Value::is_ready).await;
    let log = sandbox.kubectl(&format!("logs {replica}")).await;
    assert!(log.stdout.contains("erasing what a failed rewind has left") && !has_own_table().await, "{log}");

    // One that succeeds is left alone, and one that ends with its pod is not.
    on_primary(&format!("GRANT EXECUTE ON FUNCTION {copying} TO _trueup_replicator")).await;
    for (before, is_erased) in [
        ("psql -XU postgres -c 'SELECT pg_promote()' -c CHECKPOINT", false),
        ("touch /pgdata/data/.half-rewound", true),
    ] {
        shop.shell(&replica, &format!("patronictl pause --wait && {before}")).await;
        sandbox.delete(&format!("pod/{replica}")).await;
        sandbox.until(SHOP, |shop| shop["status"]["postgres"]["ready"] == 1).await;
        shop.shell(&primary, "patronictl resume").await;
        sandbox.until(SHOP, Value::is_ready).await;
        let log = sandbox.kubectl(&format!("logs {replica}")).await;
        assert_eq!(
            [log.stdout.contains("erasing"), log.stdout.contains("pg_rewind exit code=0")],
            [is_erased, !is_erased],
            "{log}"
        );
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_former_postgres_primary_that_starts_before_it_can_ask_the_new_one_is_rewound_later() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({}))).await;
    shop.until_ready().await;
    let (primary, former) = (shop.primary().await, shop.synchronous_standby().await);
    let on_primary = async |sql: &str| shop.psql(&primary, &format!("SET synchronous_commit = local; {sql}")).await;

    on_primary("REVOKE EXECUTE ON FUNCTION pg_is_in_recovery FROM PUBLIC").await;
    shop.shell(&primary, "patronictl pause --wait").await;
    shop.psql(&former, "SELECT pg_promote()").await;
    shop.psql(&former, "SET synchronous_commit = local; CREATE TABLE only_here AS SELECT 1").await;
    shop.shell(&former, "pg_ctl stop -D /pgdata/data -m immediate").await;
    shop.shell(&primary, "patronictl resume").await;
    let mut log = sandbox.kubectl(&format!("logs --follow {former}")).spawn();
    log.until_printed("Exception when working with leader").await;
    shop.shell(&former, "until pg_isready; do sleep 1; done").await;
    assert_eq!(shop.psql(&former, "TABLE only_here").await, "1");
    assert!(!shop.after_a_pass().await.is_ready());

    on_primary("GRANT EXECUTE ON FUNCTION pg_is_in_recovery TO PUBLIC").await;
    log.until_printed("pg_rewind exit code=0").await;
    sandbox.until(SHOP, Value::is_ready).await;
    assert_eq!(shop.psql(&former, "SELECT to_regclass('only_here') IS NULL").await, "t");
}
