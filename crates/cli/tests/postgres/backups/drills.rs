//! Drills, on backups that are sound and on some that are not.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::rig::on_a_volume;
use crate::postgres::rig::{SHOP, Shop, sandbox};

async fn drill(shop: Shop<'_>) -> Value {
    let last = |shop: &Value| shop["status"]["backups"]["lastDrill"].clone();
    let before = last(&shop.0.get(SHOP).await);
    shop.0.trueup("retry pg/shop").await.exits(0);
    shop.0.until(SHOP, |shop| last(shop) != before).await
}

async fn fails_naming(shop: Shop<'_>, culprit: &str) {
    let told = drill(shop).await;
    let condition = told.condition("Restorable");
    assert!(
        condition["status"] == "False" && condition["message"].as_str().unwrap().contains(culprit),
        "{culprit}: {condition:#}"
    );
}

async fn start(shop: Shop<'_>) -> String {
    shop.start_with_backups(&[("a", 1)], &json!({"backups": on_a_volume()})).await;
    shop.sql("CREATE TABLE t AS SELECT generate_series(1, 1000) AS n; CREATE INDEX by_n ON t (n)").await;
    shop.0.trueup("backup pg/shop --type incr").await.exits(0).says("has backup");
    shop.sql("INSERT INTO t VALUES (0)").await;
    let segment = shop.archive().await;
    shop.edit(json!({"backups": {"drill": {"schedule": "0 3 1 1 *", "query": "SELECT count(*) = 1001 FROM t"}}})).await;
    let passed = shop.0.until(SHOP, |shop| !shop["status"]["backups"]["lastDrill"].is_null()).await;
    let backups = &passed["status"]["backups"];
    assert_eq!(passed.condition("Restorable")["status"], "True", "{backups:#}");
    assert_eq!(backups["lastSuccessfulDrill"]["backup"], backups["repos"][0]["latestBackup"]);
    assert!(backups["lastSuccessfulDrill"]["seconds"].as_u64() > Some(0));
    segment
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_backup_with_a_damaged_or_missing_file_fails_its_drill_and_says_which() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    start(shop).await;
    let path = shop.sql("SELECT pg_relation_filepath('t')").await;
    let file = format!("latest/pg_data/{path}.gz");
    for harm in [format!("printf harm | dd of={file} bs=1 seek=100 conv=notrunc"), format!("rm {file}")] {
        shop.in_repo("backup", &harm).await;
        fails_naming(shop, &path).await;
    }
    let told = sandbox.get(SHOP).await;
    assert!(told.is_ready() && told["status"]["backups"]["lastSuccessfulDrill"]["failure"].is_null());
    sandbox.trueup("status pg/shop").await.exits(0).says("the last drill failed");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_drill_finds_bad_wal_a_false_query_and_a_damaged_index() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let segment = start(shop).await;
    // The copy has archived nothing, and so left no timeline behind.
    assert_eq!(shop.in_repo("archive", "ls 17-1").await, "0000000100000000");

    shop.sql("INSERT INTO t VALUES (-1)").await;
    shop.archive().await;
    fails_naming(shop, "gave false").await;
    let file = shop.in_repo("archive", &format!("ls 17-1/*/{segment}-*")).await;
    shop.in_repo("archive", &format!("cp {file} /tmp/whole; truncate -s 100 {file}")).await;
    fails_naming(shop, &segment).await;
    shop.in_repo("archive", &format!("cp /tmp/whole {file}")).await;

    // The table and its index now disagree on the order, with every checksum right.
    shop.sql("UPDATE pg_index SET indoption = '1' WHERE indexrelid = 'by_n'::regclass").await;
    shop.archive().await;
    fails_naming(shop, "by_n").await;
}
