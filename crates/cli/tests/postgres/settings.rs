//! Users, parameters and instance sets, under an operator that has only the chart's rights.

use serde_json::{Value, json};
use trueup_testkit::{Object, Postgres};

use super::rig::{KIND, SHOP, Shop, manifest, sandbox, sets, states};
use crate::chart::rig::operator_with_its_rights;

const ODD_USER: &str = r#"O'Neil"; DROP ROLE app; -- \"#;
const ODD_DATABASE: &str = r#"it's "x"; DROP DATABASE app; $$ ż"#;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_follows_its_spec_with_the_charts_rights() {
    let sandbox = sandbox().await;
    let (shop, trace) = (Shop(&sandbox), sandbox.trace_of(KIND).await);
    let operator = operator_with_its_rights(&sandbox, "postgres", "").await;
    start(shop).await;

    names_are_taken_as_typed(shop).await;
    nobody_gets_in_or_out_without_leave(shop).await;
    the_secret_is_the_password(shop).await;
    trace.assert_clean().await;
    lost_keys_are_not_replaced_behind_the_members(shop).await;
    assert!(!operator.printed().contains("forbidden"), "{}", operator.printed());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_restarts_pauses_and_drops_a_set_with_the_charts_rights() {
    let sandbox = sandbox().await;
    let (shop, trace) = (Shop(&sandbox), sandbox.trace_of(KIND).await);
    let operator = operator_with_its_rights(&sandbox, "postgres", "").await;
    start(shop).await;

    let pooled = shop.client("pgbouncer", "shop-pguser-app").await;
    a_limit_is_raised_and_lowered(shop, &pooled).await;
    the_last_member_to_stop_is_the_first_to_start(shop, &pooled).await;
    the_primarys_set_is_removed(shop, &pooled).await;
    trace.assert_clean().await;
    assert!(!operator.printed().contains("forbidden"), "{}", operator.printed());
}

async fn start(shop: Shop<'_>) {
    let users = json!([
        {"name": "app", "databases": ["app"], "options": "CREATEDB"},
        {"name": ODD_USER, "databases": [ODD_DATABASE]},
    ]);
    let spec = json!({"users": users, "proxy": {"pgBouncer": {"replicas": 1}}});
    shop.0.apply(manifest(&[("a", 1), ("b", 1)], &spec)).await;
    shop.until_ready().await;
}

async fn names_are_taken_as_typed(shop: Shop<'_>) {
    let listed = &shop.0.get(SHOP).await["status"]["users"][1];
    assert_eq!(listed["name"], ODD_USER);
    for service in ["primary", "pgbouncer"] {
        let client = shop.client(service, listed["secretName"].as_str().unwrap()).await;
        let names = client.query("SELECT unnest(ARRAY[current_user, current_database(), current_schema])").await;
        assert_eq!(names, [ODD_USER, ODD_DATABASE, ODD_USER]);
    }
}

async fn nobody_gets_in_or_out_without_leave(shop: Shop<'_>) {
    let (primary, password) = (shop.primary().await, shop.secret("shop-pguser-app", "password").await);
    for service in ["primary", "pgbouncer"] {
        let plain = shop.0.postgres(&format!("shop-{service}"), ("app", &password), "app").await;
        let refusal = plain.attempt("SELECT 1").await.unwrap_err();
        assert!(refusal.contains("no encryption") || refusal.contains("SSL required"), "{refusal}");
        for user in ["app", "postgres", "_trueup", "_trueup_pooler", "_trueup_replicator"] {
            let refusal = shop.client_as(service, (user, ""), "postgres").await.attempt("SELECT 1").await.unwrap_err();
            assert!(refusal.contains("FATAL"), "{user} at {service}: {refusal}");
        }
    }
    let order = "curl -sk -o /dev/null -w %{http_code} -X POST https://127.0.0.1:8008/reload";
    assert_eq!(shop.0.kubectl(&format!("exec {primary} -- {order}")).await.stdout, "401");

    let member = format!("system:serviceaccount:{}:shop-instance", shop.0.namespace());
    for (action, answer) in [
        ("patch pod/shop-b-0", "yes"),
        ("patch pod/other", "no"),
        ("patch configmap/other", "no"),
        ("create endpoints", "no"),
        ("get secret/shop-system", "no"),
    ] {
        let asked = shop.0.kubectl(&format!("auth can-i {action} --as {member}")).may_fail().await;
        assert_eq!(asked.stdout.trim(), answer, "{action}");
    }
}

async fn the_secret_is_the_password(shop: Shop<'_>) {
    let (status, primary) = (shop.0.record(SHOP).await, shop.primary().await);
    let lost = shop.0.get("secret/shop-pguser-app").await;
    shop.0.delete("secret/shop-pguser-app").await;
    let made = shop.0.until("secret/shop-pguser-app", |secret| !secret.is_null() && secret.uid() != lost.uid()).await;
    assert_ne!(made["data"]["password"], lost["data"]["password"]);
    shop.client("primary", "shop-pguser-app").await.query("SELECT 1").await;

    let metadata = json!({"name": "own"});
    let own = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": "it's ż"}});
    shop.0.apply(own).await;
    let before = shop.0.get("secret/own").await;
    let users =
        json!([{"name": "app", "databases": ["app"]}, {"name": "guest", "databases": ["app"], "secretName": "own"}]);
    shop.edit(json!({"users": users})).await;
    shop.until_ready().await;
    let guest = shop.client_as("pgbouncer", ("guest", "it's ż"), "app").await;
    assert_eq!(guest.attempt("SELECT rolcreatedb FROM pg_roles WHERE rolname = 'app'").await.unwrap(), ["f"]);
    assert_eq!(shop.0.get("secret/own").await, before);

    shop.psql(&primary, "ALTER ROLE guest RENAME TO former").await;
    shop.0.trueup("retry pg/shop").await.exits(0);
    shop.until_ready().await;
    assert_eq!(
        shop.psql(&primary, "SELECT count(*) FROM pg_roles WHERE rolname = 'guest' OR rolname LIKE 'O%'").await,
        "2"
    );
    assert_eq!(states(&status.history().await), ["ready"]);
}

async fn a_limit_is_raised_and_lowered(shop: Shop<'_>, pooled: &Postgres) {
    for (limit, leaders) in [("150", 2), ("50", 1)] {
        let watch = shop.watch(pooled).await;
        let parameters = json!({"max_connections": limit});
        shop.edit(json!({"patroni": {"dynamicConfiguration": {"postgresql": {"parameters": parameters}}}})).await;
        shop.until_ready().await;
        for member in ["shop-a-0", "shop-b-0"] {
            assert_eq!(shop.psql(member, "SHOW max_connections").await, limit);
        }
        let seen = watch.finish(&format!("max_connections {limit}")).await;
        assert_eq!((seen.failures, seen.leaders.len()), (Vec::new(), leaders));
    }
}

async fn the_last_member_to_stop_is_the_first_to_start(shop: Shop<'_>, pooled: &Postgres) {
    let (primary, pods) = (shop.primary().await, shop.0.record("pods").await);
    let writer = pooled.write(std::time::Duration::from_secs(1)).await;
    shop.edit(json!({"pause": true})).await;
    let paused = shop.0.until(SHOP, |shop| shop["status"]["state"] == "paused").await;
    assert_eq!(paused["status"]["pgbouncer"]["ready"], 0);
    shop.edit(json!({"pause": false})).await;
    shop.until_ready().await;
    writer.finish().await;

    let pods = pods.history().await;
    let members =
        |names: Vec<&str>| names.into_iter().filter(|name| !name.contains("pgbouncer")).map(String::from).collect();
    let (stopped, started): (Vec<String>, Vec<String>) = (members(pods.removed()), members(pods.replacements()));
    assert_eq!([&stopped[1], &started[0], &shop.primary().await], [&primary; 3], "{pods}");
}

async fn the_primarys_set_is_removed(shop: Shop<'_>, pooled: &Postgres) {
    let (going, staying) = if shop.primary().await == "shop-a-0" { ("a", "b") } else { ("b", "a") };
    let watch = shop.watch(pooled).await;
    shop.edit(json!({"instances": sets(&[(staying, 1)])})).await;
    shop.until_ready().await;
    let seen = watch.finish("a set removed").await;
    assert_eq!(
        (seen.failures, seen.leaders),
        (Vec::new(), vec![format!("shop-{going}-0"), format!("shop-{staying}-0")])
    );
    assert_eq!(shop.all("statefulsets").await, [format!("shop-{staying}")]);
    assert_eq!(shop.all("persistentvolumeclaims").await.len(), 2);
}

async fn lost_keys_are_not_replaced_behind_the_members(shop: Shop<'_>) {
    let mut keys = shop.0.get("secret/shop-system").await;
    shop.0.delete("secret/shop-system").await;
    shop.until_told("Secret shop-system is gone").await;
    shop.0.trueup("wait pg/shop").await.exits(1).says("SecretMissing");
    shop.0.trueup("plan pg/shop").await.exits(0).says("SecretMissing");
    assert_eq!(shop.0.get("secret/shop-system").await, Value::Null);
    keys["metadata"] = json!({"name": "shop-system", "labels": keys["metadata"]["labels"]});
    shop.0.apply(keys).await;
    shop.0.until(SHOP, Value::is_ready).await;
}
