//! Mistakes that show when a set is adopted, and not when its first pod has to go.

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Object, StatefulSet};

use super::sandbox;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_that_another_operator_rolls_is_refused() {
    let sandbox = sandbox().await;
    let owner = sandbox.get("serviceaccount/default").await;
    let owner = json!({"apiVersion": "v1", "kind": "ServiceAccount", "name": "default", "uid": owner.uid(), "controller": true});
    for (name, manager, (field, value), sign) in [
        ("owned", "kubectl", ("ownerReferences", json!([owner])), "ServiceAccount default controls it"),
        ("ingester", "helm", ("labels", json!({"rollout-group": "ingester"})), "rollout-operator"),
        ("acid", "postgres-operator", ("labels", json!({})), "postgres-operator"),
    ] {
        let mut manifest = StatefulSet::new(name).replicas(0).manifest();
        manifest["metadata"][field] = value;
        sandbox.kubectl(&format!("create --field-manager {manager} -f -")).stdin(manifest.to_string()).await;
        sandbox.trueup(&format!("adopt sts/{name}")).await.exits(2).says(sign);
        sandbox.trueup(&format!("plan sts/{name}")).await.exits(0).says(sign);
    }
    assert_eq!(sandbox.writes(), []);
    sandbox.trueup("adopt sts/ingester --force").await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_wrong_port_or_secret_shows_before_any_pod_has_to_go() {
    let sandbox = sandbox().await;
    StatefulSet::new("web").replicas(1).deploy(&sandbox).await;
    sandbox.kubectl("create secret generic login --from-literal token=hunter2").await;
    sandbox.kubectl("create secret generic half --from-literal username=me").await;
    let adopt = |flags: &str| {
        sandbox.trueup(&format!("adopt sts/web --driver http --drain /cgi-bin/drain --verify /cgi-bin/verify {flags}"))
    };

    // With no operator, and so by way of the API server alone.
    for (flags, complaint) in [
        ("--port 8081", "port 8081 of pod web-0: the connection is refused"),
        ("--port 8080 --service wbe", "Service wbe does not exist"),
        ("--port 80 --service web", "Service web has no port 80"),
        ("--port 8080 --credentials lgoin", "Secret lgoin does not exist"),
        ("--port 8080 --credentials half", "Secret half has neither token"),
        ("--port 8080 --tls login", "Secret login has no usable ca.crt"),
    ] {
        adopt(flags).await.exits(2).says(complaint);
    }
    assert_eq!(sandbox.writes(), []);

    // Only the operator can tell that the application refuses a password.
    let (_operator, hooks) = (sandbox.operator().await, sandbox.hooks());
    hooks.answer("web-0", Hook::Verify, Answer::Status(401));
    let complaint = "it answered 401; check the credentials in Secret login";
    let adopted = adopt("--port 8080 --credentials login").await;
    let has_fault = |rollout: &Value| rollout.condition("DriverReachable")["status"] == "False";
    sandbox.until("sro/web", has_fault).await;
    // It waits only a few seconds for the operator, and says so if that was not enough.
    if !adopted.stderr.contains("no operator has tried the driver yet") {
        adopted.exits(2).says(complaint);
    }
    sandbox.trueup("plan sts/web").await.exits(0).says(complaint);

    hooks.answer("web-0", Hook::Verify, Answer::Status(200));
    sandbox.until("sro/web", |rollout| rollout.is_ready() && !has_fault(rollout)).await;
    sandbox.patch("sro/web", json!({"spec": {"driver": {"http": {"port": 8081}}}})).await;
    sandbox.trueup("plan sts/web").await.exits(0).says("port 8081 of pod web-0");
    sandbox.until("sro/web", has_fault).await;
    assert_eq!(hooks.count("web-0", Hook::Drain), 0);
}
