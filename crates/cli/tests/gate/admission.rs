//! What a webhook has rewritten is not held against a deploy, and hides no deploy that is missing.

use serde_json::{Value, json};
use trueup_testkit::Template;

use super::{Tool, reader, sandbox, stream};
use crate::verdicts::deployment;

/// Points the image at a mirror, and adds a toleration and a sidecar's worth of settings.
fn rewrite(deployment: &Value) -> Value {
    let pod = &deployment["spec"]["template"]["spec"];
    let image = pod["containers"][0]["image"].as_str().unwrap().replace("docker.example/", "lab.local/");
    let mut tolerations = pod["tolerations"].as_array().cloned().unwrap_or_default();
    tolerations.retain(|toleration| toleration["key"] != "spot");
    tolerations.push(json!({"key": "spot", "operator": "Exists"}));
    json!([
        {"op": "add", "path": "/spec/template/spec/containers/0/image", "value": image},
        {"op": "add", "path": "/spec/template/spec/tolerations", "value": tolerations},
        {"op": "add", "path": "/spec/template/spec/containers/0/resources", "value": {"limits": {"memory": "64Mi"}}},
    ])
}

fn file(image: &str) -> String {
    let mut api = deployment("api", Template::Version(1));
    api["spec"]["template"]["spec"]["containers"][0]["image"] = json!(image);
    api["spec"]["template"]["spec"]["tolerations"] = json!([{"key": "own", "operator": "Exists"}]);
    stream(&[api])
}

async fn a_rewritten_deploy_passes(tool: Tool, operations: &[&str]) {
    let sandbox = sandbox().await;
    sandbox.mutate_deployments(operations, rewrite).await;
    let shipped = file("docker.example/busybox:1");
    tool.deploy(&sandbox, &shipped).await;
    let output = sandbox.trueup("wait -f -").stdin(shipped.clone()).await.exits(0);
    output.says("the server rewrites spec.template.spec.containers[app].image");
    sandbox.trueup("status -f -").stdin(file("docker.example/busybox:2")).await.exits(3).says("NotApplied");
    assert_eq!(sandbox.writes().len(), 0);

    // With no dry run, it takes a record of what was sent.
    let reader = reader(&sandbox).await;
    let as_reader = |words| sandbox.trueup(words).env("KUBECONFIG", &reader);
    match (tool, as_reader("status -f -").stdin(shipped).await) {
        (Tool::ClientSideApply, output) => output.exits(0),
        (Tool::Helm | Tool::ClientSideHelm, _) => as_reader("wait --release shop").await.exits(0),
        (_, output) => output.exits(3).says("a dry run, which would tell if admission rewrote it, is forbidden"),
    };
    as_reader("status -f -").stdin(file("docker.example/busybox:2")).await.exits(3).says("NotApplied");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn after_any_tool() {
    let tools = [Tool::ClientSideApply, Tool::ServerSideApply, Tool::Helm, Tool::ClientSideHelm];
    futures::future::join_all(tools.map(|tool| a_rewritten_deploy_passes(tool, &["CREATE", "UPDATE"]))).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn when_only_creation_is_rewritten() {
    a_rewritten_deploy_passes(Tool::ServerSideApply, &["CREATE"]).await;
}
