//! Backups that come and go by themselves, and their place beside a rollout.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::rig::{Minio, on_a_volume, request};
use crate::postgres::rig::{SHOP, Shop, sandbox};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_backups_follow_their_schedules_and_their_retention_on_a_volume_and_on_minio() {
    let (minio, sandbox) = (Minio::start().await, sandbox().await);
    let shop = Shop(&sandbox);
    let operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(minio.secret()).await;
    let mut backups = minio.backups(&[None, None]);
    let spec = &mut backups["pgbackrest"];
    spec["repos"][0] = on_a_volume()["pgbackrest"]["repos"][0].take();
    spec["global"]["repo1-retention-full"] = "1".into();
    shop.start_with_backups(&[("a", 1)], &json!({"backups": backups})).await;
    sandbox.apply(request("PostgresBackup", "mine", &["--type=diff"])).await;
    sandbox.trueup("wait pg-backup/mine").await.exits(0);
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;

    let mut repos = backups["pgbackrest"]["repos"].clone();
    (repos[0]["schedules"], repos[1]["schedules"]) =
        (json!({"full": "* * * * *"}), json!({"incremental": "* * * * *"}));
    let made = sandbox.record("postgresbackups").await;
    shop.edit(json!({"backups": {"pgbackrest": {"repos": repos}}})).await;
    let has = |all: &[&Value], prefix: &str| all.iter().any(|it| it.name().starts_with(prefix) && it.is_ready());
    made.until(|made| {
        ["shop-repo1-full-", "shop-repo2-incr-"]
            .iter()
            .all(|it| has(&made.latest().into_values().collect::<Vec<_>>(), it))
    })
    .await;
    shop.edit(json!({"backups": backups})).await;

    // The user's own stays and says so, and trueup's own go with their data.
    sandbox.until("postgresbackups/mine", |backup| backup["status"]["state"] == "Expired").await;
    sandbox.trueup("status pg-backup/mine").await.exits(3).says("no longer has");
    let is_first =
        |it: &&Value| it["spec"]["repoName"] == "repo1" && it["metadata"]["labels"]["trueup.dev/cause"] == "needed";
    made.until(|made| !made.latest().values().any(is_first)).await;

    for repo in ["repo1", "repo2"] {
        let backups = shop.until_backed_up().await["status"]["backups"]["repos"].take();
        let status = backups.as_array().unwrap().iter().find(|it| it["name"] == repo).unwrap();
        let backup = status["latestBackup"].as_str().unwrap();
        shop.sql("DROP TABLE t").await;
        sandbox.trueup(&format!("restore pg/shop --yes --repo {repo} --to-backup {backup}")).await.exits(0);
        assert_eq!(shop.sql("TABLE t").await, "1");
    }
    shop.assert_no_key_is_shown(&operator).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_rollout_waits_for_a_backup_which_waits_for_its_last_segment() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let mut backups = on_a_volume();
    backups["pgbackrest"]["global"] = json!({"archive-timeout": "600"});
    shop.start_with_backups(&[("a", 2)], &json!({"backups": backups})).await;
    let (primary, pods) = (shop.primary().await, sandbox.record("pods").await);
    let archiver = shop.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'archiver'").await;
    shop.shell(&primary, &format!("kill -STOP {archiver}")).await;

    sandbox.apply(request("PostgresBackup", "slow", &[])).await;
    sandbox.until("postgresbackups/slow", |backup| backup["status"]["pod"].is_string()).await;
    shop.edit(json!({"image": "lab.local/postgres:2"})).await;
    shop.until_told("it is the turn of PostgresBackup slow").await;
    shop.sql("DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready') LOOP PERFORM pg_sleep(0.1); END LOOP; END $$").await;
    shop.after_a_pass().await;
    assert_eq!(sandbox.get("postgresbackups/slow").await["status"]["state"], "Running");
    assert!(pods.history().await.removed().iter().all(|pod| !pod.starts_with("shop-a-")));

    shop.shell(&primary, &format!("kill -CONT {archiver}")).await;
    sandbox.trueup("wait pg-backup/slow").await.exits(0);
    assert_eq!(shop.until_ready().await["status"]["postgres"]["image"], "lab.local/postgres:2");
    sandbox.until(SHOP, |shop| shop.condition("Archiving")["status"] == "True").await;
}
