//! Has the binary under test make each kind of resource, and saves what it made.

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Hooks, Object, Sandbox, StatefulSet, Template};

use super::{DATA_SET, REGISTRY_FLAGS, ROLLOUT, golden::Release};
use crate::{
    elasticsearch::rig::undrained_data_set,
    postgres::rig::{SHOP, Shop, manifest},
    registry::rig::{self, REGISTRY},
};

/// In a Secret of the user's own.
pub const OWN_PASSWORD: &str = "only for this test";
/// Kubernetes hands out the low node ports last, so this one is free whatever runs beside the test.
const NODE_PORT: u16 = 30011;

pub async fn postgres(sandbox: &Sandbox, release: &Release) {
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.kubectl("create secret generic own --from-literal").arg(format!("password={OWN_PASSWORD}")).await;
    let spec = json!({
        "users": [{"name": "app", "databases": ["shop"]}, {"name": "report", "databases": ["shop"], "secretName": "own"}],
        "patroni": {"syncPeriodSeconds": 2, "dynamicConfiguration": {"postgresql": {"parameters": {"max_connections": 50}}}},
        "proxy": {"pgBouncer": {"replicas": 1}},
    });
    sandbox.create(&manifest(&[("main", 2)], &spec)).await;
    let shop = Shop(sandbox);
    shop.until_ready().await;
    release.save("postgres", sandbox, SHOP).await;
    release
        .write("postgres.sql", &sandbox.kubectl(&format!("exec {} -- pg_dumpall", shop.primary().await)).await.stdout);
}

pub async fn data_set(sandbox: &Sandbox, release: &Release) {
    let _operator = sandbox.operator_with("--controllers elasticsearch").await;
    let mut data_set = undrained_data_set("hot", 2);
    data_set["metadata"]["labels"] = json!({"team": "search"});
    data_set["spec"]["volumeClaimTemplates"] =
        StatefulSet::new("hot").with_volumes().manifest()["spec"]["volumeClaimTemplates"].take();
    sandbox.create(&data_set).await;
    sandbox.until(DATA_SET, Value::is_ready).await;
    release.save("data-set", sandbox, DATA_SET).await;
}

pub async fn registry(sandbox: &Sandbox, release: &Release) {
    let _operator = sandbox.operator_with(REGISTRY_FLAGS).await;
    rig::create(sandbox, "default", json!({})).await;
    sandbox.until(REGISTRY, Value::is_ready).await;
    let port = json!([{"op": "replace", "path": "/spec/ports/0/nodePort", "value": NODE_PORT}]);
    sandbox.kubectl("patch service dockerregistry --type json -p").arg(port.to_string()).await;
    let has_moved =
        |registry: &Value| registry["status"]["internalAccess"]["pullAddress"] == format!("localhost:{NODE_PORT}");
    sandbox.until(REGISTRY, |registry| registry.is_ready() && has_moved(registry)).await;
    release.save("registry", sandbox, REGISTRY).await;
}

pub async fn rollout(sandbox: &Sandbox, release: &Release) {
    let _operator = sandbox.operator().await;
    let web = StatefulSet::new("web").replicas(2).deploy(sandbox).await;
    let spec = json!({"statefulSets": ["web"], "soak": "0s", "guardEvictions": true, "driver": Hooks::driver()});
    let metadata = json!({"name": "web"});
    sandbox.create(&json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": metadata, "spec": spec})).await;
    sandbox.trueup("adopt sts/web").await.exits(0);
    sandbox.until(ROLLOUT, Value::is_ready).await;
    release.save("rollout", sandbox, ROLLOUT).await;

    sandbox.hooks().answer("web-1", Hook::Drain, Answer::Body(202, r#"{"remaining": 7}"#));
    web.set_template(Template::Version(2)).await;
    sandbox.until(ROLLOUT, |rollout| rollout["status"]["journal"]["steps"][0]["remaining"] == 7).await;
    release.save("rollout-in-mid-step", sandbox, ROLLOUT).await;
}
