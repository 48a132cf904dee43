//! What must not change when today's operator finds an earlier release's objects.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use trueup_testkit::{Object, Operator, Sandbox};

use super::golden::assert_holds;

/// Starts an operator, and asserts that it calls the resource Ready having restarted nothing and changed no Secret.
pub async fn take_over<'a>(sandbox: &'a Sandbox, resource: &str, flags: &str) -> Operator<'a> {
    let (before, secrets) = (running(sandbox).await, secrets_in(sandbox).await);
    let pods = sandbox.record("pods").await;
    let assert_untouched = async || {
        assert_eq!(running(sandbox).await, before);
        assert_holds(&secrets_in(sandbox).await, &secrets, "the Secrets");
        let pods = pods.history().await;
        assert!(pods.removed().is_empty(), "{pods}");
    };

    ask_for_a_report(sandbox, resource).await;
    let mut operator = sandbox.operator_with(flags).await;
    // A wrong write shows with the first report, long before a wait for Ready would give up.
    sandbox.until(resource, has_report).await;
    assert_untouched().await;
    sandbox.trueup(&format!("wait {resource} --timeout 350s")).await.exits(0);

    // What it has stored itself must not lead to a restart either.
    operator.kill();
    ask_for_a_report(sandbox, resource).await;
    operator.restart();
    sandbox.until(resource, |resource| has_report(resource) && resource.is_ready()).await;
    assert_untouched().await;
    operator
}

const UNSEEN: &str = "no operator has written this";

/// An operator that agrees with a status doesn't write it, and its Ready could not be told from the stored one.
async fn ask_for_a_report(sandbox: &Sandbox, resource: &str) {
    let mut conditions = sandbox.get(resource).await["status"]["conditions"].take();
    let ready = conditions.as_array_mut().unwrap().iter_mut().find(|condition| condition["type"] == "Ready");
    ready.unwrap()["message"] = UNSEEN.into();
    sandbox.patch(&format!("{resource}/status"), json!({"status": {"conditions": conditions}})).await;
}

fn has_report(resource: &Value) -> bool {
    resource.condition("Ready")["message"] != UNSEEN
}

/// Each workload's template, revision and count, and each pod's UID and restarts.
async fn running(sandbox: &Sandbox) -> BTreeMap<String, Value> {
    let mut running = BTreeMap::new();
    for kind in ["statefulsets", "deployments", "replicasets", "controllerrevisions", "pods", "persistentvolumeclaims"]
    {
        for object in sandbox.list(kind).await {
            let (spec, status) = (&object["spec"], &object["status"]);
            let containers = status["containerStatuses"].as_array().into_iter().flatten();
            let restarts: Vec<_> = containers.map(|container| &container["restartCount"]).collect();
            let facts = json!([object.uid(), spec["template"], spec["replicas"], status["updateRevision"], restarts]);
            running.insert(format!("{kind}/{}", object.name()), facts);
        }
    }
    running
}

async fn secrets_in(sandbox: &Sandbox) -> Value {
    let secrets = sandbox.list("secrets").await;
    secrets.iter().map(|secret| (secret.name(), json!({"uid": secret.uid(), "data": secret["data"]}))).collect()
}
