//! Restoring in place.

use serde_json::{Value, json};
use trueup_testkit::{Object, Operator};

use super::rig::{on_a_volume, request};
use crate::{
    chart::rig::operator_with_its_rights,
    postgres::rig::{KIND, PATIENT, SHOP, Shop, sandbox, sets, states},
};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_table_that_is_dropped_under_load_is_restored_across_a_failover() {
    let sandbox = sandbox().await;
    let (shop, trace) = (Shop(&sandbox), sandbox.trace_of(KIND).await);
    let operator = operator_with_its_rights(&sandbox, "postgres", "").await;
    let parameters = json!({"track_commit_timestamp": "on"});
    let settings = json!({"primary_start_timeout": 0, "postgresql": {"parameters": parameters}});
    let patroni = json!({"syncPeriodSeconds": 2, "dynamicConfiguration": settings});
    shop.start_with_backups(&[("a", 2)], &json!({"backups": on_a_volume(), "patroni": patroni})).await;
    let client = shop.client("primary", "shop-pguser-shop").await;
    client.query("CREATE TABLE orders AS SELECT generate_series(1, 1000) AS id").await;
    let mut writer = client.write(PATIENT).await;

    let (first, heir) = (shop.primary().await, shop.synchronous_standby().await);
    shop.shell(&first, "kill -QUIT $(head -n 1 /pgdata/data/postmaster.pid)").await;
    sandbox.until(SHOP, |shop| shop["status"]["postgres"]["primary"] == heir).await;
    writer.until_next_commit().await;
    shop.until_ready().await;
    let before = shop.now().await;
    client.query("DROP TABLE orders").await;
    sandbox.patch("secret/shop-pguser-shop", json!({"stringData": {"password": "a later one"}})).await;
    shop.until_ready().await;
    let writer_saw = shop.client("primary", "shop-pguser-shop").await;
    writer.until_next_commit().await;
    drop(writer);
    let ids = "SELECT id FROM writes";
    let earlier =
        writer_saw.query(&format!("{ids} WHERE pg_xact_commit_timestamp(xmin) <= '{before}' ORDER BY 1")).await;
    assert!(!earlier.is_empty() && writer_saw.query(ids).await.len() > earlier.len());

    let (status, pods) = (sandbox.record(SHOP).await, sandbox.record("pods").await);
    let restore = |time: &str| sandbox.trueup("restore pg/shop --to-time").arg(time);
    restore(&before).stdin("no\n").await.exits(2).says("every commit after").says("nothing was done");
    restore("2001-01-01 00:00:00+00")
        .arg("--yes")
        .await
        .exits(1)
        .says("before the end of backup")
        .says("Nothing was changed");
    assert!(pods.history().await.removed().iter().all(|pod| !pod.starts_with("shop-a-")));

    restore(&before).stdin("shop\n").await.exits(0).says("Ready");
    let restored = sandbox.get(SHOP).await;
    assert!(restored.is_ready(), "{restored:#}");
    assert_eq!(states(&status.history().await), ["ready", "initializing", "ready"]);
    // The password is the Secret's, and not the one of that time.
    assert_eq!(writer_saw.query("SELECT count(*) FROM orders").await, ["1000"]);
    assert_eq!(writer_saw.query(&format!("{ids} ORDER BY 1")).await, earlier);
    let replica = shop.client("replicas", "shop-pguser-shop").await;
    assert_eq!(replica.query(&format!("{ids} ORDER BY 1")).await, earlier);
    assert_eq!(replica.query("SELECT count(*) FROM orders").await, ["1000"]);

    shop.until_backed_up().await;
    sandbox.trueup("show pg/shop").await.exits(0).says("Streaming").says("Archiving: yes").says("repo1");
    trace.assert_clean().await;
    assert!(!operator.printed().contains("forbidden"), "{}", operator.printed());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_restore_that_fails_leaves_the_data_and_one_that_worked_can_be_undone() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    shop.start_with_backups(&[("a", 3)], &json!({"backups": on_a_volume()})).await;
    let rows = async || shop.sql("SELECT string_agg(n::text, '' ORDER BY n) FROM t").await;
    let client = shop.client("primary", "shop-pguser-shop").await;
    client.write(PATIENT).await.finish().await;
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    let first = shop.sql("SELECT pg_current_wal_insert_lsn()").await;
    shop.sql("INSERT INTO t VALUES (2)").await;
    // Nothing is committed after this, so the archive would end before it.
    let second = shop.now().await;

    // The check reads no file of the backup, so this fails with the members stopped and a replica's data used up.
    shop.in_repo("backup", "mv latest/pg_data/global/pg_control.gz /tmp").await;
    let failed = sandbox.trueup("restore pg/shop --yes --to-time").arg(&second).await;
    failed.exits(1).says("pg_control").says("starts again with the data that it had");
    shop.until_ready().await;
    assert_eq!(rows().await, "12");
    shop.in_repo("backup", "mv /tmp/pg_control.gz latest/pg_data/global").await;

    // A volume that is away for a restore must not come back with the abandoned data.
    shop.edit(json!({"instances": sets(&[("a", 2)])})).await;
    shop.until_ready().await;
    // Somebody's trial restore has left a timeline in the archive.
    shop.in_repo("archive", r"printf '1\t0/3000000\tstray\n' >17-1/00000009.history").await;
    sandbox
        .apply(request(
            "PostgresRestore",
            "to-lsn",
            &["--type=lsn", &format!("--target={first}"), "--target-exclusive"],
        ))
        .await;
    sandbox.trueup("wait pg-restore/to-lsn").await.exits(0);
    assert_eq!(rows().await, "1");
    shop.sql("INSERT INTO t VALUES (3)").await;
    shop.edit(json!({"instances": sets(&[("a", 3)])})).await;
    shop.until_backed_up().await;
    assert_eq!(
        shop.0.kubectl("exec shop-a-2 -- psql -d shop -XAtc").arg("SELECT sum(n) FROM t").await.stdout.trim(),
        "4"
    );

    // This client is back as soon as the restored member is, while the replicas clone.
    let mut writer = client.write(PATIENT).await;
    sandbox.trueup("restore pg/shop --yes --to-time").arg(&second).await.exits(0);
    assert_eq!(rows().await, "12");
    writer.until_next_commit().await;
    drop(writer);
    assert_eq!(client.lone_commits().await, 0);
    shop.sql("INSERT INTO t VALUES (5)").await;
    sandbox.trueup("restore pg/shop --yes --to-latest").await.exits(0);
    assert_eq!(rows().await, "125");
    sandbox.trueup("restore pg/shop --yes --to-time 2999-01-01T00:00:00Z").await.exits(1).says("in the future");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_restore_to_a_time_after_a_timelines_last_commit_has_all_of_that_timeline() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    shop.start_with_backups(&[("a", 1)], &json!({"backups": on_a_volume()})).await;
    let rows = async || shop.sql("SELECT string_agg(n::text, '' ORDER BY n) FROM t").await;
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    sandbox.apply(request("PostgresBackup", "mine", &[])).await;
    sandbox.trueup("wait pg-backup/mine").await.exits(0);
    shop.sql("INSERT INTO t VALUES (2)").await;
    let before_the_first = shop.now().await;

    sandbox.trueup("restore pg/shop --yes --to-backup mine").await.exits(0).says("to call it off");
    shop.sql("INSERT INTO t VALUES (3)").await;
    let between = shop.now().await;
    shop.sql("INSERT INTO t VALUES (4)").await;
    assert_eq!(rows().await, "134");
    for (time, expected) in [(before_the_first, "12"), (between, "13")] {
        sandbox.trueup("restore pg/shop --yes --to-time").arg(time).await.exits(0);
        assert_eq!(rows().await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_that_has_lost_every_volume_is_restored_in_place() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    shop.start_with_backups(&[("a", 2)], &json!({"backups": on_a_volume()})).await;
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    shop.archive().await;
    sandbox.kubectl("delete pvc,pod -l trueup.dev/component=database --wait=false").await;
    sandbox.until(SHOP, |shop| shop["status"]["postgres"]["primary"].is_null()).await;
    sandbox.trueup("restore pg/shop --yes --to-latest").await.exits(0);
    assert_eq!(shop.sql("TABLE t").await, "1");
}

/// Kills the operator as each of a job's phases is recorded, and as each pod of one is created, until `is_over`.
pub async fn killing_at_each_step(shop: Shop<'_>, operator: &mut Operator<'_>, request: &str) -> Vec<Value> {
    let step = |shop: &Value| {
        let ledger = &shop["status"]["ledger"];
        json!([ledger["operation"]["phase"], ledger["backup"]["name"], ledger["requests"][0]["pod"].is_string()])
    };
    let mut steps = vec![step(&shop.0.get(SHOP).await)];
    loop {
        tokio::select! {
            next = shop.0.until(SHOP, |shop| Some(&step(shop)) != steps.last()) => steps.push(step(&next)),
            _ = shop.0.until(request, |request| !request["status"]["completed"].is_null()) => break,
        }
        operator.restart();
    }
    shop.0.trueup(&format!("wait {request}")).await.exits(0);
    steps
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_backup_and_a_restore_outlast_an_operator_that_is_killed_at_each_step() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let mut operator = sandbox.operator_with("--controllers postgres").await;
    shop.start_with_backups(&[("a", 2)], &json!({"backups": on_a_volume()})).await;
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    sandbox.apply(request("PostgresBackup", "mine", &["--type=full"])).await;
    assert!(killing_at_each_step(shop, &mut operator, "postgresbackups/mine").await.len() > 1);
    assert_eq!(shop.until_backed_up().await["status"]["backups"]["repos"][0]["backups"], 2);

    shop.sql("INSERT INTO t VALUES (2)").await;
    let backup = sandbox.get("postgresbackups/mine").await["status"]["backupName"].take();
    sandbox
        .apply(request(
            "PostgresRestore",
            "back",
            &["--type=immediate", &format!("--set={}", backup.as_str().unwrap())],
        ))
        .await;
    let steps = killing_at_each_step(shop, &mut operator, "postgresrestores/back").await;
    for phase in ["Checking", "Stopping", "Writing", "Starting"] {
        assert!(steps.iter().any(|step| step[0] == phase), "{steps:?}");
    }
    assert_eq!(shop.sql("TABLE t").await, "1");
}
