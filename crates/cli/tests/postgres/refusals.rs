//! Settings that PostgreSQL or Patroni would refuse or drop, or that stop a member.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::rig::{SHOP, Shop, manifest, message, sandbox};

const MEMBERS: [&str; 2] = ["shop-a-0", "shop-a-1"];
const STARTED: &str = "SELECT pg_postmaster_start_time()";

/// The manifest with max_connections at 200, unless `more` says otherwise.
fn with(more: &Value) -> Value {
    let mut postgresql = more.clone();
    if postgresql["parameters"]["max_connections"].is_null() {
        postgresql["parameters"]["max_connections"] = 200.into();
    }
    let patroni = json!({"syncPeriodSeconds": 2, "dynamicConfiguration": {"postgresql": postgresql}});
    manifest(&[("a", 2)], &json!({"patroni": patroni}))
}

async fn is_refused(shop: Shop<'_>, manifest: &Value, words: [&str; 2]) {
    shop.0.apply(manifest).await;
    shop.0.trueup("wait pg/shop --timeout 350s").await.exits(1).says("SettingRefused").says(words[0]).says(words[1]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_bad_setting_changes_nothing_in_a_postgres_cluster() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let misspelt = with(&json!({"parameters": {"log_min_duraton_statement": 1}}));
    is_refused(shop, &misspelt, ["log_min_duraton_statement", "unrecognized configuration parameter"]).await;
    assert_eq!(shop.all("statefulsets").await, [""; 0]);
    sandbox.apply(with(&json!({}))).await;
    shop.until_ready().await;
    let primary = shop.primary().await;
    let started = shop.psql(&primary, STARTED).await;

    no_member_gets_what_is_refused(shop).await;
    users_are_still_applied(shop, misspelt).await;
    what_stops_a_replica_is_taken_back(shop, &primary).await;
    assert_eq!(shop.psql(&primary, STARTED).await, started);
    a_retry_applies_it_once_the_cause_has_gone(shop).await;
    a_library_and_a_lower_limit_both_come_into_effect(shop).await;
}

async fn no_member_gets_what_is_refused(shop: Shop<'_>) {
    let (config, pods) = (shop.0.get("configmap/shop-ha-config").await, shop.0.record("pods").await);
    for (parameters, words) in [
        (json!({"max_connections": "30O"}), ["max_connections", "invalid value"]),
        (json!({"statement_timeout": "30sec"}), ["statement_timeout", "Valid units"]),
        (json!({"max_connections": 20}), ["max_connections", "25 or more"]),
        (
            json!({"max_connections": 50, "shared_preload_libraries": "pg_stat_statments"}),
            ["shared_preload_libraries", r#"could not access file "pg_stat_statments""#],
        ),
        (json!({"session_preload_libraries": "auto_explian"}), ["session_preload_libraries", "could not access file"]),
        (
            json!({"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.trak": "all"}),
            ["pg_stat_statements.trak", "invalid configuration parameter name"],
        ),
        (json!({"shared_buffers": "7TB"}), ["shared_buffers", "shared memory"]),
    ] {
        is_refused(shop, &with(&json!({"parameters": parameters})), words).await;
    }
    is_refused(shop, &with(&json!({"pg_hba": ["hostssl all all all scram"]})), ["pg_hba", "invalid authentication"])
        .await;
    assert_eq!(shop.0.get("configmap/shop-ha-config").await, config);
    let pods = pods.history().await;
    assert!(pods.removed().iter().all(|pod| !MEMBERS.contains(pod)), "{pods}");
}

async fn users_are_still_applied(shop: Shop<'_>, mut refused: Value) {
    refused["spec"]["users"] = json!([{"name": "late", "databases": ["late"]}]);
    is_refused(shop, &refused, ["log_min_duraton_statement", "unrecognized"]).await;
    shop.client("primary", "shop-pguser-late").await.query("SELECT 1").await;
}

/// The trial's empty volume has no file in the way of the log's folder, and the members' volumes do.
async fn what_stops_a_replica_is_taken_back(shop: Shop<'_>, primary: &str) {
    for member in MEMBERS {
        shop.shell(member, "touch /pgdata/logs").await;
    }
    let parameters = json!({"max_connections": 50, "logging_collector": "on", "log_directory": "/pgdata/logs"});
    is_refused(shop, &with(&json!({"parameters": parameters})), ["logging_collector", "did not start"]).await;
    let is_whole = |shop: &Value| {
        let postgres = &shop["status"]["postgres"];
        [&postgres["ready"], &postgres["updated"]] == [2, 2] && shop["status"]["journal"]["steps"].is_null()
    };
    let healed = shop.0.until(SHOP, is_whole).await;
    assert_eq!(healed.condition("Stalled")["reason"], "SettingRefused");
    assert_eq!(shop.primary().await, primary);
    for member in MEMBERS {
        assert_eq!(
            shop.psql(member, "SELECT current_setting('max_connections'), current_setting('logging_collector')").await,
            "200|off"
        );
    }
}

async fn a_retry_applies_it_once_the_cause_has_gone(shop: Shop<'_>) {
    for member in MEMBERS {
        shop.shell(member, "rm /pgdata/logs").await;
    }
    shop.run(message(&shop.0.get(SHOP).await)).await;
    shop.until_ready().await;
    for member in MEMBERS {
        assert_eq!(
            shop.psql(member, "SELECT current_setting('max_connections'), current_setting('logging_collector')").await,
            "50|on"
        );
    }
    assert_eq!(shop.all("pods").await, MEMBERS);
}

async fn a_library_and_a_lower_limit_both_come_into_effect(shop: Shop<'_>) {
    let parameters = json!({"max_connections": 40, "shared_preload_libraries": "pg_stat_statements"});
    shop.0.apply(with(&json!({"parameters": parameters}))).await;
    shop.until_ready().await;
    let settings = "SELECT current_setting('max_connections'), current_setting('shared_preload_libraries')";
    for member in MEMBERS {
        assert_eq!(shop.psql(member, settings).await, "40|pg_stat_statements");
    }
}
