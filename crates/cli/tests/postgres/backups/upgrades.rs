//! From PostgreSQL 17 to 18.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::{restores::killing_at_each_step, rig::on_a_volume};
use crate::postgres::rig::{SHOP, Shop, manifest, sandbox, with_more_volumes};

const OLD_IMAGE: &str = "lab.local/postgres17:1";
const IMAGE: &str = "lab.local/postgres18:1";

fn upgrade(name: &str, image: &str) -> Value {
    let spec = json!({"postgresClusterName": "shop", "fromPostgresVersion": 17, "toPostgresVersion": 18, "toPostgresImage": image});
    json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "PostgresUpgrade", "metadata": {"name": name}, "spec": spec})
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_upgrade_from_postgres17_to_postgres18_is_checked_first_and_a_failed_one_leaves_17_running() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let mut operator = sandbox.operator_with("--controllers postgres").await;
    let spec = json!({
        "image": OLD_IMAGE,
        "backups": on_a_volume(),
        "instances": with_more_volumes(2),
        "proxy": {"pgBouncer": {"replicas": 1}},
    });
    shop.start_with_backups(&[], &spec).await;
    shop.sql("CREATE TABLESPACE cold LOCATION '/tablespaces/cold/data'").await;
    shop.sql("CREATE TABLE t TABLESPACE cold AS SELECT generate_series(1, 1000) AS n; GRANT ALL ON t TO shop").await;
    shop.sql("ALTER TABLE t SET (autovacuum_enabled = off)").await;
    let client = shop.client("pgbouncer", "shop-pguser-shop").await;
    let state =
        async || client.query("SELECT left(current_setting('server_version'), 2) || ':' || count(*) FROM t").await;
    let fails = async |name: &str, image: &str| {
        sandbox.apply(upgrade(name, image)).await;
        sandbox.trueup(&format!("wait pg-upgrade/{name}")).await.exits(1)
    };

    let status = sandbox.record(SHOP).await;
    fails("old-image", OLD_IMAGE).await.says("not version 18").says("Nothing was changed");
    shop.sql("CREATE TABLE odd (routine regproc)").await;
    fails("odd-column", IMAGE).await.says("public.odd.routine").says("Nothing was changed");
    assert!(status.history().await.states("shop").all(Value::is_ready));

    // Only the real run meets this, once it has begun to link the files.
    shop.sql("ALTER TABLE odd ALTER routine TYPE oid; CHECKPOINT").await;
    shop.shell(
        &shop.primary().await,
        &format!("rm /pgdata/data/{}", shop.sql("SELECT pg_relation_filepath('odd')").await),
    )
    .await;
    fails("lost-file", IMAGE).await.says("PostgreSQL 17 starts again");
    shop.until_ready().await;
    assert_eq!(state().await, ["17:1000"]);

    shop.sql("DROP TABLE odd; INSERT INTO t VALUES (0)").await;
    sandbox.apply(upgrade("sound", IMAGE)).await;
    let steps = killing_at_each_step(shop, &mut operator, "postgresupgrades/sound").await;
    assert!(steps.iter().any(|step| step[0] == "Writing"), "{steps:?}");
    let upgraded = sandbox.get(SHOP).await;
    assert!(
        upgraded.is_ready() && upgraded["spec"]["image"] == IMAGE && upgraded["status"]["postgres"]["version"] == 18
    );
    assert_eq!(upgraded["status"]["backups"]["repos"][0]["backups"], 1);
    assert_eq!(state().await, ["18:1001"]);
    assert_eq!(shop.sql("SELECT attname FROM pg_stats WHERE tablename = 't'").await, "n");
    assert_eq!(shop.client("replicas", "shop-pguser-shop").await.query("SELECT count(*) FROM t").await, ["1001"]);
    let outdated = sandbox.kubectl("apply -f -").stdin(manifest(&[], &spec).to_string()).may_fail().await;
    outdated.exits(1).says("put the new version and image in your manifest");

    let before = shop.now().await;
    shop.sql("DELETE FROM t").await;
    sandbox.trueup("restore pg/shop --yes --to-time").arg(before).await.exits(0);
    assert_eq!(state().await, ["18:1001"]);
}
