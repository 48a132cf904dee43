//! `trueup status` and `trueup wait` on the real cluster.

mod access;
mod clusters;
mod probes;
mod referents;
mod reports;
mod situations;
pub mod widgets;
mod wiring;

use serde_json::{Value, json};
use trueup_testkit::{Output, Sandbox, Template};

async fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await
}

/// Each item of `-o json`, as "name Verdict".
pub fn verdicts(output: &Output) -> Vec<String> {
    let describe = |item: &Value| format!("{} {}", item["name"], item["verdict"]).replace('"', "");
    output.json()["items"].as_array().unwrap().iter().map(describe).collect()
}

/// A Deployment of one pod.
pub fn deployment(name: &str, template: Template) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template.pod(name)},
    })
}

/// A Job that runs `script` once.
pub fn job(name: &str, script: &str) -> Value {
    let container = json!({"name": "app", "image": "lab.local/busybox:1", "command": ["sh", "-c", script]});
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
        "spec": {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}},
    })
}

/// Waits until trueup has begun `count` watches on `resource`, so that it is sure to see what happens next.
async fn until_watching(sandbox: &Sandbox, resource: &str, count: usize) {
    let is_watch = |request: &&trueup_testkit::Request| request.verb == "watch" && request.resource == resource;
    sandbox.until_requests(|requests| requests.iter().filter(is_watch).count() >= count).await;
}
