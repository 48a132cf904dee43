//! What a cluster does with Secrets and children that others touch, and who may log in where.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use trueup_testkit::{History, Object};

use super::rig::{PATIENT, SHOP, Shop, manifest, message, sandbox};

const MEMBER: &str = "shop-a-0";

fn users() -> [Value; 3] {
    [
        json!({"name": "copier", "options": "REPLICATION"}),
        json!({"name": "app", "databases": ["app"], "secretName": "own"}),
        json!({"name": "other", "databases": ["other"]}),
    ]
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_keeps_to_what_is_its_own() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let mut manifest = manifest(&[("a", 1)], &json!({"users": users()}));
    manifest["spec"]["instances"][0]["resources"] =
        json!({"limits": {"memory": "1Gi"}, "requests": {"memory": "64Mi"}});
    sandbox.apply(manifest).await;

    a_named_secret_is_waited_for(shop).await;
    hand_edits_are_taken_back(shop).await;
    a_replication_user_can_copy_the_database(shop).await;
    a_database_is_for_those_who_list_it(shop).await;
    a_removed_user_is_locked_out(shop).await;
    lost_keys_are_replaced_as_the_status_says(shop).await;
}

async fn a_named_secret_is_waited_for(shop: Shop<'_>) {
    for password in ["late", "again"] {
        shop.0.until(SHOP, |shop| shop.is_ready() || message(shop).contains("Secret own does not exist")).await;
        assert_eq!(shop.0.get("secret/own").await, Value::Null);
        shop.client("primary", "shop-pguser-other").await.query("SELECT 1").await;
        shop.0.kubectl(&format!("create secret generic own --from-literal password={password}")).await;
        shop.0.until(SHOP, Value::is_ready).await;
        let app = shop.client_as("primary", ("app", password), "app").await;
        app.query("SELECT 1").await;
        if password == "late" {
            shop.0.delete("secret/own").await;
            shop.until_told("Secret own does not exist").await;
            app.attempt("SELECT 1").await.unwrap();
        }
    }
}

async fn hand_edits_are_taken_back(shop: Shop<'_>) {
    let pod = shop.0.get(&format!("pod/{MEMBER}")).await;
    let events = shop.0.record("events").await;
    let told = |events: &History| -> Vec<String> {
        let reverted = events.latest().into_values().filter(|event| event["reason"] == "EditReverted");
        reverted.map(|event| event["message"].to_string()).collect()
    };
    assert_eq!(told(&events.history().await), [""; 0]);
    for (object, edit) in [
        ("sts/shop-a", "set resources sts/shop-a --limits=memory=256Mi"),
        ("sts/shop-a", "set resources sts/shop-a --limits=cpu=1"),
        ("sts/shop-a", "set env sts/shop-a TZ=UTC"),
        ("sts/shop-a", r#"patch sts/shop-a -p {"spec":{"template":{"spec":{"nodeSelector":{"a":"b"}}}}}"#),
        (
            "sts/shop-a",
            r#"patch sts/shop-a -p {"spec":{"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Delete"}}}"#,
        ),
        ("svc/shop-primary", r#"patch svc/shop-primary -p {"spec":{"selector":{"a":"b"}}}"#),
    ] {
        let before = shop.0.get(object).await;
        shop.0.kubectl(edit).await;
        shop.0.until(object, |now| now.version() > before.version() && now["spec"] == before["spec"]).await;
    }
    for object in ["StatefulSet shop-a", "Service shop-primary"] {
        events.until(|events| told(events).iter().any(|message| message.contains(object))).await;
    }
    shop.until_ready().await;
    assert_eq!(shop.0.get(&format!("pod/{MEMBER}")).await.uid(), pod.uid());
}

async fn a_replication_user_can_copy_the_database(shop: Shop<'_>) {
    let password = shop.secret("shop-pguser-copier", "password").await;
    let copy = |mode: &str| {
        let login = format!("env PGPASSWORD={password} PGSSLMODE={mode}");
        shop.0
            .kubectl(&format!("exec {MEMBER} -- {login} pg_basebackup -h 127.0.0.1 -U copier -c fast -N -D /tmp/copy"))
    };
    copy("disable").may_fail().await.exits(1).says("no encryption");
    copy("require").await;
}

async fn a_database_is_for_those_who_list_it(shop: Shop<'_>) {
    let trespasser = shop.client_as("primary", ("app", "again"), "other").await;
    // kube-proxy may not have the Service's mended selector yet.
    let refusal = async {
        loop {
            match trespasser.attempt("SELECT 1").await.unwrap_err() {
                why if why.contains("kind: Connect") => sleep(Duration::from_millis(100)).await,
                why => break why,
            }
        }
    };
    let refusal = timeout(PATIENT, refusal).await.expect("the Service leads to the primary");
    assert!(refusal.contains("permission denied for database"), "{refusal}");
}

async fn a_removed_user_is_locked_out(shop: Shop<'_>) {
    let other = shop.client("primary", "shop-pguser-other").await;
    other.query("CREATE TABLE kept AS SELECT 1").await;
    shop.edit(json!({"users": users()[..2]})).await;
    shop.until_ready().await;
    assert!(other.attempt("SELECT 1").await.unwrap_err().contains("not permitted to log in"));
    shop.edit(json!({"users": users()})).await;
    shop.until_ready().await;
    assert_eq!(other.query("TABLE kept").await, ["1"]);
}

async fn lost_keys_are_replaced_as_the_status_says(shop: Shop<'_>) {
    let old = shop.secret("shop-cluster-cert", "ca.crt").await;
    shop.0.delete("secret/shop-system").await;
    shop.run(message(&shop.until_told("Secret shop-system is gone").await)).await;
    shop.0.until(SHOP, Value::is_ready).await;
    assert_ne!(shop.secret("shop-cluster-cert", "ca.crt").await, old);
    assert_eq!(shop.client("primary", "shop-pguser-other").await.query("TABLE kept").await, ["1"]);
}
