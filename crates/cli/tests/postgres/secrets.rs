//! An edit of a user's Secret, which makes no new generation.

use serde_json::json;

use super::rig::{Shop, manifest, sandbox};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_is_not_ready_before_an_edited_password_works() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let mut operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.kubectl("create secret generic own --from-literal password=first").await;
    let mut users = vec![json!({"name": "app", "databases": ["app"], "secretName": "own"})];
    users.push(json!({"name": "made", "databases": ["app"]}));
    sandbox.apply(manifest(&[("a", 1)], &json!({"users": users}))).await;
    shop.until_ready().await;

    sandbox.patch("secret/own", json!({"stringData": {"password": "second"}})).await;
    shop.until_ready().await;
    shop.client_as("primary", ("app", "second"), "app").await.query("SELECT 1").await;

    // With so many Secrets, one list is read in place of each.
    users.extend((0..8).map(|n| json!({"name": format!("user-{n}")})));
    shop.edit(json!({"users": users})).await;
    shop.until_ready().await;
    operator.kill();
    sandbox.patch("secret/shop-pguser-made", json!({"stringData": {"password": "third"}})).await;
    let mut wait = sandbox.trueup("wait pg/shop --timeout 350s").spawn();
    wait.until_printed("has not seen the latest change to Secret shop-pguser-made").await;
    operator.restart();
    wait.finish().await.exits(0);
    shop.client_as("primary", ("made", "third"), "app").await.query("SELECT 1").await;
}
