//! What exists and has no effect: a Service with no pods, and configuration that restarted nothing.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox, Template};

use super::{deployment, sandbox};

fn service(app: &str) -> Value {
    let spec = json!({"selector": {"app": app}, "ports": [{"port": 8080}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": spec})
}

fn settings(kind: &str, value: &str) -> Value {
    let field = if kind == "Secret" { "stringData" } else { "data" };
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "settings"}, field: {kind.to_uppercase(): value}})
}

/// Applies the objects, waits for them, and returns what was printed.
async fn ship(sandbox: &Sandbox, objects: &[Value]) -> String {
    let manifest: String = objects.iter().map(Value::to_string).collect();
    sandbox.apply(&manifest).await;
    sandbox.trueup("wait -f - --settle 0 -o json").stdin(manifest).await.exits(0).stdout
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_service_that_selects_nothing_passes_with_a_word() {
    let sandbox = sandbox().await;
    let web = deployment("web", Template::Version(1));
    assert!(!ship(&sandbox, &[service("web"), web.clone()]).await.contains("NoPodsSelected"));
    let requests = sandbox.until_requests(|all| all.iter().any(|request| request.resource == "pods")).await;
    assert!(requests.iter().all(|request| request.resource != "daemonsets"), "a right selector costs nothing");
    sandbox.trueup("status svc/web -o json").await.exits(0).says("\"Exists\"");

    let printed = ship(&sandbox, &[service("wbe"), web]).await;
    assert!(printed.contains("NoPodsSelected") && printed.contains("Deployment web, with app=web"), "{printed}");

    sandbox.kubectl("create role narrow --verb get,list,watch --resource services").await;
    sandbox.kubectl("create rolebinding narrow --role narrow --user narrow").await;
    sandbox.until_allowed("narrow", "get services").await;
    let narrow = sandbox.trueup("wait svc/web -o json").env("KUBECONFIG", sandbox.kubeconfig_as("narrow", &[]));
    narrow.await.exits(0).says("\"Exists\"");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn configuration_that_restarted_nothing_passes_with_a_word_until_the_pods_restart() {
    let sandbox = sandbox().await;
    let mut web = deployment("web", Template::Version(1));
    web["spec"]["template"]["spec"]["containers"][0]["envFrom"] =
        json!([{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "settings"}}]);
    let release = |value: &str| [settings("ConfigMap", value), settings("Secret", value), web.clone()];
    let notes = async |value: &str| ship(&sandbox, &release(value)).await.matches("PodsNotRestarted").count();
    assert_eq!(notes("first").await, 0);

    // Times are in whole seconds.
    let pod = sandbox.list("pods").await.remove(0);
    sandbox.kubectl(&format!("exec {} -- sleep 1", pod.name())).await;
    assert_eq!(notes("second").await, 2);
    sandbox.trueup("status cm/settings").await.exits(0).says("`kubectl rollout restart deployment/web`");

    sandbox.kubectl("rollout restart deployment/web").await;
    assert_eq!(notes("second").await, 0);
}
