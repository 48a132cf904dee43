//! The archive: whose it is, whether it works, and whether it is whole.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use trueup_testkit::{Object, poll};

use super::rig::{Minio, on_a_volume, request};
use crate::postgres::rig::{SHOP, Shop, manifest, message, sandbox};

async fn until_archiving(shop: Shop<'_>, status: &str) -> Value {
    shop.0.until(SHOP, |shop| shop.condition("Archiving")["status"] == status).await
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_archive_on_a_silent_minio_shows_within_a_minute_and_recovers_with_no_gap() {
    let (minio, sandbox) = (Minio::start().await, sandbox().await);
    let shop = Shop(&sandbox);
    let operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(minio.secret()).await;
    shop.start_with_backups(&[("a", 1)], &json!({"backups": minio.backups(&[None])})).await;
    shop.sql("CREATE TABLE t (n int)").await;

    minio.signal("STOP").await;
    let since = Instant::now();
    let told = until_archiving(shop, "False").await;
    println!("an idle cluster told of a silent repository after {:.0?}", since.elapsed());
    assert!(since.elapsed() < Duration::from_mins(1) && told.is_ready(), "{:?}: {told:#}", since.elapsed());
    assert_eq!(told.condition("Archiving")["reason"], "RepositoryUnreachable");
    for n in 1..=3 {
        shop.sql(&format!("INSERT INTO t VALUES ({n})")).await;
        shop.switch_wal().await;
    }
    // No backup is Ready without its WAL.
    sandbox.apply(request("PostgresBackup", "meanwhile", &[])).await;
    sandbox.until("postgresbackups/meanwhile", |backup| message(backup).contains("did not answer")).await;
    sandbox.delete("postgresbackups/meanwhile").await;

    minio.signal("CONT").await;
    until_archiving(shop, "True").await;
    shop.archive().await;
    shop.edit(json!({"backups": {"drill": {"schedule": "0 3 1 1 *", "query": "SELECT sum(n) = 6 FROM t"}}})).await;
    let drilled = sandbox.until(SHOP, |shop| !shop["status"]["backups"]["lastDrill"].is_null()).await;
    assert_eq!(drilled.condition("Restorable")["status"], "True", "{drilled:#}");
    assert_eq!(drilled["status"]["backups"]["repos"][0]["backups"], 1);
    shop.assert_no_key_is_shown(&operator).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn no_postgres_cluster_writes_into_anothers_archive_on_minio() {
    let (minio, [first, second]) = (Minio::start().await, [sandbox().await, sandbox().await]);
    let (owner, other, backups) = (Shop(&first), Shop(&second), minio.backups(&[Some("/shared")]));
    let _operators =
        [first.operator_with("--controllers postgres").await, second.operator_with("--controllers postgres").await];
    first.apply(minio.secret()).await;
    second.apply(minio.secret()).await;
    owner.start_with_backups(&[("a", 1)], &json!({"backups": backups})).await;
    let pgbackrest =
        |words: &str| first.kubectl(&format!("exec shop-a-0 -- /etc/trueup/programs/main.py pgbackrest repo1 {words}"));
    let contents = async || pgbackrest("repo-ls archive/db --recurse --filter=^[^/]*/?[^/]*$").await.stdout;
    let before = contents().await;

    second.apply(manifest(&[("a", 1)], &json!({"backups": backups}))).await;
    second.trueup("wait pg/shop").await.exits(1).says("holds another database");
    second.patch(SHOP, json!({"metadata": {"finalizers": ["trueup.dev/delete-pvc"]}})).await;
    other.delete().await;
    second.until("persistentvolumeclaim/pgdata-shop-a-0", Value::is_null).await;

    // A copy has the same system identifier.
    let mut source = backups["pgbackrest"].clone();
    source["repo"] = source.as_object_mut().unwrap().remove("repos").unwrap()[0].take();
    second.apply(manifest(&[("a", 1)], &json!({"backups": backups, "dataSource": {"pgbackrest": source}}))).await;
    let told = other.until_told(&format!("last written by cluster {}/shop", first.namespace())).await;
    assert_eq!(told.condition("Stalled")["reason"], "ArchiveTaken");
    other.switch_wal().await;
    assert_eq!(contents().await, before);

    other.run(message(&told)).await;
    second.until(SHOP, |shop| shop.condition("BackedUp")["status"] == "True").await;
    assert_eq!(until_archiving(owner, "False").await.condition("Archiving")["reason"], "ArchiveTaken");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn wal_that_a_lost_postgres_primary_never_archived_comes_from_its_heir_and_a_true_gap_brings_a_backup() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let mut backups = on_a_volume();
    backups["drill"] = json!({"schedule": "0 3 1 1 *"});
    let patroni = json!({"syncPeriodSeconds": 2, "dynamicConfiguration": {"primary_start_timeout": 0}});
    shop.start_with_backups(&[("a", 2)], &json!({"backups": backups, "patroni": patroni})).await;
    let (first, heir) = (shop.primary().await, shop.synchronous_standby().await);

    let archiver = shop.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'archiver'").await;
    shop.shell(&first, &format!("kill -STOP {archiver}")).await;
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    let unarchived = shop.switch_wal().await;
    shop.sql("INSERT INTO t VALUES (2)").await;
    let lose = "server=$(head -n 1 /pgdata/data/postmaster.pid); mv /pgdata/data /pgdata/lost; kill -QUIT $server";
    shop.shell(&first, &format!("{lose}; kill -KILL {archiver}")).await;
    sandbox.until(SHOP, |shop| shop["status"]["postgres"]["primary"] == heir).await;
    shop.until_ready().await;
    shop.archive().await;
    shop.edit(json!({"backups": {"drill": {"query": "SELECT sum(n) = 3 FROM t"}}})).await;
    let earlier = sandbox.get(SHOP).await["status"]["backups"].take();
    let drilled = sandbox.until(SHOP, |shop| shop["status"]["backups"]["lastDrill"] != earlier["lastDrill"]).await;
    assert_eq!(drilled.condition("Restorable")["status"], "True", "{drilled:#}");
    assert_eq!(drilled["status"]["backups"]["repos"][0]["backups"], 1);

    // A restart has the new primary look at the whole archive again, where it finds what nobody has any more.
    shop.in_repo("archive", &format!("rm 17-1/*/{unarchived}-*")).await;
    shop.shell(&heir, &format!("rm -f /pgdata/data/pg_wal/{unarchived}")).await;
    let status = sandbox.record(SHOP).await;
    shop.edit(json!({"backups": {"pgbackrest": {"global": {"repo1-retention-full": "1"}}}})).await;
    let repo = |shop: &Value| shop["status"]["backups"]["repos"][0].clone();
    let mended = repo(&sandbox.until(SHOP, |shop| repo(shop)["backups"] == 2).await);
    assert_eq!(mended["earliestRestorableTime"], mended["latestBackupTime"]);
    let history = status.history().await;
    assert!(history.states("shop").any(|shop| shop.condition("BackedUp")["message"].to_string().contains(&unarchived)));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_mistake_in_a_postgres_repository_is_named_and_harms_no_other() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let mut backups = on_a_volume();
    backups["pgbackrest"]["configuration"] = json!([{"secret": {"name": "late"}}]);
    let told = async |words: &str| {
        let is_told =
            |shop: &Value| shop.condition("Archiving")["message"].as_str().is_some_and(|it| it.contains(words));
        assert!(!sandbox.until(SHOP, is_told).await.is_ready());
    };
    sandbox.apply(manifest(&[("a", 1)], &json!({"backups": backups}))).await;
    told("Secret late is missing").await;
    sandbox.kubectl("create secret generic late --from-literal a.conf=[global]").await;
    shop.until_backed_up().await;

    let set = async |global: Value| shop.edit(json!({"backups": {"pgbackrest": {"global": global}}})).await;
    set(json!({"repo1-cipher-typ": "aes-256-cbc"})).await;
    told("invalid option 'repo1-cipher-typ'").await;
    set(json!({"repo1-cipher-typ": null, "repo1-retention-full": "lots"})).await;
    told("'lots' is not valid").await;

    let nowhere = json!({"name": "repo2", "s3": {"bucket": "b", "endpoint": "127.0.0.1:9", "region": "r"}});
    let repos = json!([nowhere, backups["pgbackrest"]["repos"][0]]);
    let global = json!({"repo1-retention-full": "2", "repo2-s3-uri-style": "path"});
    shop.edit(json!({"backups": {"pgbackrest": {"repos": repos, "global": global}}})).await;
    told("repo2").await;
    shop.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    shop.switch_wal().await;
    sandbox.trueup("backup pg/shop --repo repo1").await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn new_keys_reach_a_postgres_repositorys_server_without_ending_it() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    shop.start_with_backups(&[("a", 1)], &json!({"backups": on_a_volume()})).await;
    // Every backup and restore under way would end with it.
    let server = async || shop.in_repo("backup", "cat /proc/1/task/1/children").await;
    let (first, old) = (server().await, shop.secret("shop-pgbackrest-tls", "ca.crt").await);

    sandbox.delete("secret/shop-pgbackrest-tls").await;
    sandbox.until("secret/shop-pgbackrest-tls", |secret| !secret.is_null()).await;
    let new = shop.secret("shop-pgbackrest-tls", "ca.crt").await;
    assert_ne!(new, old);
    // A kubelet brings a pod's files up to date when the pod changes.
    sandbox.kubectl("annotate pods --all example.com/keys=new").await;
    for pod in ["shop-a-0", "deploy/shop-repo"] {
        let read = format!("exec {pod} -- cat /etc/trueup/pgbackrest/ca.crt");
        poll(async || (sandbox.kubectl(&read).await.stdout == new).then_some(())).await.expect("the keys never came");
    }
    // The servers look at their files once a second.
    let backup = async || (sandbox.trueup("backup pg/shop").await.code == 0).then_some(());
    poll(backup).await.expect("no backup works with the new keys");
    assert_eq!(server().await, first);
}
