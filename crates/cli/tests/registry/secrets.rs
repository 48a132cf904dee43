//! An edit of a Secret, which makes no new generation.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox};

use super::rig::{self, CREDENTIALS, IMAGE, REGISTRY, TRUEUP, until_state};
use super::storage::{KEY, s3_at, set_key, start_minio};

const WAIT: &str = "wait dockerregistry/default --timeout 350s";
const STATUS: &str = "status dockerregistry/default";

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_is_not_ready_on_a_status_that_predates_an_edit_of_its_secrets() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let mut operator = rig::operator(&sandbox, IMAGE).await;
    start_minio(&sandbox).await;
    sandbox.until("pod/minio", Value::is_ready).await;
    set_key(&sandbox, KEY).await;
    rig::create(&sandbox, "default", s3_at("minio:9000")).await;
    let (ready, pod) = (until_state(&sandbox, "Ready").await, rig::pod(&sandbox).await);
    sandbox.trueup(STATUS).await.exits(0);

    sandbox.patch("secret/s3", json!({"metadata": {"labels": {"team": "a"}}})).await;
    sandbox.trueup(WAIT).await.exits(0);
    assert_eq!(sandbox.get(REGISTRY).await["status"]["conditions"], ready["status"]["conditions"]);

    sandbox.kubectl("create role viewer --verb get,list,watch --resource dockerregistries").await;
    sandbox.kubectl("create rolebinding registries --role viewer --user viewer").await;
    sandbox.kubectl("create rolebinding view --clusterrole view --user viewer").await;
    sandbox.until_allowed("viewer", "list pods").await;
    let as_viewer = sandbox.trueup(WAIT).env("KUBECONFIG", sandbox.kubeconfig_as("viewer", &[]));
    as_viewer.await.exits(0).says("may predate an edit of its Secrets");

    operator.kill();
    set_key(&sandbox, "not-the-key").await;
    let mut wait = sandbox.trueup(WAIT).spawn();
    wait.until_printed("has not seen the latest change to Secret s3").await;
    operator.restart();
    wait.finish().await.exits(1).says("rolled back");

    // Nor does the failure outlive its fix.
    set_key(&sandbox, KEY).await;
    sandbox.trueup(WAIT).await.exits(0);
    assert_eq!(rig::pod(&sandbox).await.uid(), pod.uid());

    sandbox.patch(CREDENTIALS, json!({"stringData": {"password": "another"}})).await;
    let output = sandbox.trueup(WAIT).await.exits(0);
    assert_ne!(rig::pod(&sandbox).await.uid(), pod.uid(), "{output}");
}
