//! The opt-in controllers, each in a pod, from a resource's creation through a change to its deletion.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox, StatefulSet};

use super::rig::{Release, TRUEUP, helm};
use crate::{elasticsearch, postgres, registry};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_restarts_and_an_operator_that_is_stopped_lets_its_clients_go_first() {
    use postgres::rig::{SHOP, Shop, manifest};
    let sandbox = postgres::rig::sandbox().await;
    let (shop, release) = (Shop(&sandbox), Release::install(&sandbox, json!({"controllers": ["postgres"]})).await);
    // A lone member is replaced with no hold.
    let mut cluster = manifest(&[("a", 2)], &json!({"proxy": {"pgBouncer": {}}}));
    cluster["metadata"]["finalizers"] = json!(["trueup.dev/delete-pvc"]);
    sandbox.apply(cluster).await;
    shop.until_ready().await;

    // A hold gives an open transaction ten seconds, and the operator is stopped within them.
    let pooled = shop.client("pgbouncer", "shop-pguser-shop").await;
    pooled.query("SELECT 1").await;
    let lingering = pooled.clone();
    tokio::spawn(async move { lingering.attempt("SELECT pg_sleep(350)").await });
    let mut pgbouncer = sandbox.kubectl("logs --follow deploy/shop-pgbouncer").spawn();
    let mut operator = release.home.kubectl("logs --follow deploy/trueup").spawn();
    operator.until_printed("leading").await;
    let parameters = json!({"max_connections": 50});
    shop.edit(json!({"patroni": {"dynamicConfiguration": {"postgresql": {"parameters": parameters}}}})).await;
    pgbouncer.until_printed("PAUSE command issued").await;
    release.home.patch("deploy/trueup", json!({"spec": {"replicas": 0}})).await;
    operator.finish().await.says("clients are held; waiting");
    assert_eq!(pooled.query("SHOW max_connections").await, ["50"]);

    release.home.patch("deploy/trueup", json!({"spec": {"replicas": 1}})).await;
    shop.until_ready().await;
    sandbox.delete(SHOP).await;
    sandbox.until(SHOP, Value::is_null).await;
    release.assert_was_allowed(&["patch roles", "patch deployments", "delete persistentvolumeclaims"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_opensearch_node_with_no_volume_is_replaced_and_no_document_is_lost() {
    use elasticsearch::rig::{change_template, data_set, manager, until_ready};
    let sandbox = Sandbox::new(TRUEUP).await;
    let search = manager(&sandbox).await;
    let release = Release::install(&sandbox, json!({"controllers": ["elasticsearch"]})).await;
    sandbox.apply(data_set("hot", 1)).await;
    until_ready(&sandbox, "hot").await;
    search.create_index("logs", json!({"number_of_replicas": 0}), 10).await;

    let pods = sandbox.record("pods").await;
    change_template(&sandbox, "hot", "2").await;
    until_ready(&sandbox, "hot").await;
    assert_eq!((pods.history().await.replacements(), search.count("logs").await), (vec!["hot-0"], 10));

    sandbox.delete("eds/hot").await;
    sandbox.until("eds/hot", Value::is_null).await;
    release.assert_was_allowed(&["update statefulsets", "patch statefulsets/scale", "create pods/eviction"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_changes_and_shares_its_credentials() {
    use registry::rig::{CREDENTIALS, IMAGE, REGISTRY, create, edit, until_state};
    let sandbox = Sandbox::new(TRUEUP).await;
    let values = json!({
        "controllers": ["registry"], "extraArgs": [format!("--registry-image={IMAGE}")],
        "rbac": {"gateways": true, "credentialCopies": true},
    });
    let release = Release::install(&sandbox, values).await;
    create(&sandbox, "default", json!({})).await;
    until_state(&sandbox, "Ready").await;
    let changed = edit(&sandbox, json!({"storage": {"deleteEnabled": true}}), "Ready").await;
    assert_eq!(changed["status"]["deleteEnabled"], "True");

    let (other, asks) = (&release.home, json!({"trueup.dev/registry-credentials": sandbox.namespace()}));
    other.patch(&format!("namespace/{}", other.namespace()), json!({"metadata": {"labels": asks}})).await;
    other.until(CREDENTIALS, |copy| copy.name() == "dockerregistry-config").await;

    sandbox.delete(REGISTRY).await;
    sandbox.until(REGISTRY, Value::is_null).await;
    other.until(CREDENTIALS, Value::is_null).await;
    release.assert_was_allowed(&["patch deployments", "delete networkpolicies", "list namespaces"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn commands_need_their_right_and_an_uninstall_strands_no_set() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let release = Release::install(&sandbox, json!({})).await;
    StatefulSet::new("web").replicas(1).deploy(&sandbox).await;
    sandbox.trueup("adopt sts/web --driver exec --gate-command true").await;
    sandbox.until("sro/web", |rollout| rollout.condition("DriverReachable")["status"] == "False").await;
    sandbox.trueup("adopt sts/web").await.exits(2).says("--set rbac.exec=true");
    helm(&release.home, "upgrade trueup --reuse-values", &json!({"rbac": {"exec": true}})).await;
    sandbox.until("sro/web", |rollout| rollout.condition("DriverReachable").is_null()).await;
    sandbox.trueup("adopt sts/web").await.exits(0).says("works");
    if sandbox.has_mutating_policies().await {
        sandbox.until("sts/web", |set| set.condition("Reconciling")["status"] == "False").await;
    }

    let advice = format!("trueup release -n {} sro/web", sandbox.namespace());
    let refusal = release.home.helm("uninstall trueup").may_fail().await.exits(1).says(&advice).to_string();
    let way_back = refusal.split_once("To keep trueup, run `helm ").unwrap().1.split('`').next().unwrap();
    release.home.helm(way_back).await;
    release.home.helm("status trueup").await.says("STATUS: deployed");
    sandbox.trueup(advice.trim_start_matches("trueup")).await.exits(0);
    release.home.helm("uninstall trueup").await;
}
