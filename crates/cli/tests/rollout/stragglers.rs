//! Removals that are held up on their way to the API server.

use serde_json::{Value, json};
use trueup_testkit::{Hook, Hooks, Object, Sent, Template};

use super::rig::{ROLLOUT, rollout, sandbox, web};

fn is_removal(sent: &Sent) -> bool {
    matches!(sent.subresource(), "eviction" | "scale")
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_removal_that_arrives_after_its_step_was_abandoned_is_refused() {
    let sandbox = sandbox().await;
    let web = web().replicas(2).on_delete().deploy(&sandbox).await;
    let proxy = sandbox.proxy().await;
    let mut operator = sandbox.operator_behind(&proxy, "").await;
    sandbox.apply(rollout("web", json!({"driver": Hooks::driver(), "replicas": 2}))).await;
    sandbox.until(ROLLOUT, Value::is_ready).await;
    let pods = sandbox.record("pods").await;

    for is_scale_down in [true, false] {
        let mut removals = proxy.intercept(is_removal);
        let edit = async |spec: Value| sandbox.patch(ROLLOUT, json!({"spec": spec})).await;
        if is_scale_down {
            edit(json!({"replicas": 1})).await;
        } else {
            web.set_template(Template::Version(2)).await;
        }
        let removal = removals.next().await;
        operator.kill();
        sandbox.hooks().forget();
        // Neither edit changes the pod or its set.
        edit(json!({"replicas": 2, "partition": 2})).await;
        operator.restart();
        sandbox.hooks().until_called("web-1", Hook::Undo, 1).await;
        assert!(!removal.forward().await.is_success());
        sandbox.until(ROLLOUT, |rollout| rollout["status"]["journal"]["steps"].is_null()).await;
        drop(removals);
        if is_scale_down {
            edit(json!({"partition": 0})).await;
        }
    }
    let pods = pods.history().await;
    assert!(pods.removed().is_empty(), "{pods}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_that_changes_under_its_eviction_is_not_held_up_by_the_budget_that_let_it_go() {
    let sandbox = sandbox().await;
    let web = web().replicas(2).on_delete().deploy(&sandbox).await;
    sandbox.kubectl("create pdb web --selector app=web --min-available 1").await;
    sandbox.until("pdb/web", |budget| budget["status"]["disruptionsAllowed"] == 1).await;
    let proxy = sandbox.proxy().await;
    let _operator = sandbox.operator_behind(&proxy, "").await;
    sandbox.apply(rollout("web", json!({"partition": 1}))).await;
    let (pods, mut removals) = (sandbox.record("pods").await, proxy.intercept(is_removal));
    web.set_template(Template::Version(2)).await;

    let eviction = removals.next().await;
    sandbox.kubectl("annotate pod web-1 position=2").await;
    let refused = eviction.forward().await;
    assert!(!refused.is_success());
    refused.deliver();
    pods.until(|pods| pods.removed() == ["web-1"]).await;
    assert!(removals.end().is_empty());
}
