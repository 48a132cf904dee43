//! Where a new cluster gets its data.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox};

use super::rig::{Minio, on_a_volume, request};
use crate::postgres::rig::{SHOP, Shop, manifest, sandbox};

const TRUEUP: &str = env!("CARGO_BIN_EXE_trueup");

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_deleted_namespace_comes_back_from_minio_with_the_same_postgres_manifest() {
    let minio = Minio::start().await;
    let source = json!({"postgresCluster": {"repoName": "repo1"}, "orEmpty": true});
    let cluster = manifest(&[("a", 1)], &json!({"backups": minio.backups(&[None]), "dataSource": source}));
    let everything = json!({"apiVersion": "v1", "kind": "List", "items": [minio.secret(), cluster]});
    let namespace = {
        let sandbox = sandbox().await;
        let (shop, operator) = (Shop(&sandbox), sandbox.operator_with("--controllers postgres").await);
        // A repository that doesn't answer has not said that it is empty.
        sandbox.apply(minio.secret_with("not the key")).await;
        sandbox.apply(&cluster).await;
        sandbox.trueup("wait pg/shop").await.exits(1).says("SignatureDoesNotMatch");
        assert_eq!(shop.all("statefulsets").await, [""; 0]);
        shop.assert_no_key_is_shown(&operator).await;

        sandbox.apply(&everything).await;
        shop.until_backed_up().await;
        shop.client("primary", "shop-pguser-shop")
            .await
            .query("CREATE TABLE t AS SELECT generate_series(1, 9) AS n")
            .await;
        shop.archive().await;
        shop.assert_no_key_is_shown(&operator).await;
        sandbox.namespace().to_owned()
    };

    let sandbox = Sandbox::named(TRUEUP, &namespace).await;
    let (shop, operator) = (Shop(&sandbox), sandbox.operator_with("--controllers postgres").await);
    sandbox.apply(&everything).await;
    // A restore that somebody has left among the manifests would take the table away.
    sandbox.apply(request("PostgresRestore", "left-over", &["--type=immediate"])).await;
    sandbox.trueup("wait pg-restore/left-over").await.exits(1).says("does not run");
    shop.until_ready().await;
    assert_eq!(shop.client("primary", "shop-pguser-shop").await.query("SELECT sum(n) FROM t").await, ["45"]);
    assert_eq!(shop.until_backed_up().await["status"]["backups"]["repos"][0]["backups"], 2);
    shop.assert_no_key_is_shown(&operator).await;
}

fn named(name: &str, spec: &Value) -> Value {
    let mut cluster = manifest(&[("a", 1)], spec);
    cluster["metadata"]["name"] = name.into();
    cluster
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_starts_from_another_one_or_from_any_server() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    shop.start_with_backups(&[("a", 1)], &json!({"backups": on_a_volume()})).await;
    let client = shop.client("primary", "shop-pguser-shop").await;
    client.query("CREATE TABLE t AS SELECT 1 AS n").await;
    let time = shop.now().await;
    client.query("INSERT INTO t VALUES (2)").await;
    shop.archive().await;

    let users = json!([{"name": "shop", "databases": ["shop"]}]);
    let options = ["--type=time".to_owned(), format!("--target=\"{time}\"")];
    let clone = json!({"postgresCluster": {"clusterName": "shop", "repoName": "repo1", "options": options}});
    sandbox.apply(named("clone", &json!({"dataSource": clone, "users": users}))).await;
    // Its user is no superuser, as on a hosted service.
    let server = json!({"postgres": {"secretName": "shop-pguser-shop", "databases": ["shop"]}});
    sandbox.apply(named("import", &json!({"dataSource": server, "users": users}))).await;
    for (name, sum) in [("clone", "1"), ("import", "3")] {
        sandbox.trueup(&format!("wait pg/{name} --settle 0")).await.exits(0);
        let query = "SELECT sum(n) || ' of ' || (SELECT tableowner FROM pg_tables WHERE tablename = 't') FROM shop.t";
        let answer = sandbox.trueup(&format!("psql pg/{name} -- -d shop -Atc")).arg(query).await.exits(0);
        assert_eq!(answer.stdout.trim(), format!("{sum} of shop"));
    }
    assert_eq!(shop.in_repo("archive", "ls 17-1").await, "0000000100000000");

    // Not even the finalizer that deletes the data deletes a backup.
    sandbox.patch(SHOP, json!({"metadata": {"finalizers": ["trueup.dev/delete-pvc"]}})).await;
    sandbox.delete(SHOP).await;
    sandbox.until("persistentvolumeclaim/pgdata-shop-a-0", Value::is_null).await;
    sandbox.until(SHOP, Value::is_null).await;
    let own = json!({"postgresCluster": {"repoName": "repo1"}});
    sandbox.apply(manifest(&[("a", 1)], &json!({"backups": on_a_volume(), "dataSource": own}))).await;
    shop.until_ready().await;
    assert_eq!(shop.sql("SELECT sum(n) FROM shop.t").await, "3");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_standby_postgres_cluster_follows_minio_and_is_promoted_into_an_archive_of_its_own() {
    let (minio, [first, second]) = (Minio::start().await, [sandbox().await, sandbox().await]);
    let (source, standby) = (Shop(&first), Shop(&second));
    let _operators =
        [first.operator_with("--controllers postgres").await, second.operator_with("--controllers postgres").await];
    first.apply(minio.secret()).await;
    second.apply(minio.secret()).await;
    source.start_with_backups(&[("a", 1)], &json!({"backups": minio.backups(&[Some("/source")])})).await;
    source.sql("CREATE TABLE t AS SELECT 1 AS n").await;
    source.archive().await;

    let backups = minio.backups(&[Some("/source"), None]);
    second
        .apply(manifest(&[("a", 2)], &json!({"backups": backups, "standby": {"enabled": true, "repoName": "repo1"}})))
        .await;
    standby.until_ready().await;
    assert_eq!(second.get(SHOP).await.condition("Following")["status"], "True");
    source.sql("INSERT INTO t VALUES (2)").await;
    source.archive().await;
    standby.sql("DO $$ BEGIN WHILE (SELECT sum(n) FROM t) < 3 LOOP PERFORM pg_sleep(0.2); END LOOP; END $$").await;
    second.trueup("backup pg/shop").await.exits(1).says("promote it first");

    source.sql("INSERT INTO t VALUES (4)").await;
    source.archive().await;
    standby.edit(json!({"standby": {"enabled": false}})).await;
    standby.until_backed_up().await;
    standby.sql("GRANT ALL ON t TO shop").await;
    let client = standby.client("primary", "shop-pguser-shop").await;
    assert_eq!(client.query("INSERT INTO t VALUES (8); SELECT sum(n) FROM t").await, ["15"]);
    standby.archive().await;
    let listing =
        first.kubectl("exec shop-a-0 -- /etc/trueup/programs/main.py pgbackrest repo1 repo-ls archive/db/17-1").await;
    assert_eq!(listing.stdout.trim(), "0000000100000000");
    let again =
        second.kubectl(&format!("patch {SHOP} --type merge -p")).arg(r#"{"spec": {"standby": {"enabled": true}}}"#);
    again.may_fail().await.exits(1).says("cannot become a standby");
}
