//! A bad template costs one pod, whatever the budget, and whatever is scaled or made anew meanwhile.

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Hooks, Object, Sandbox, Template};

use super::rig::{ROLLOUT, Rig, assert_says, rollout, sandbox, web};

async fn make_rollout_anew(sandbox: &Sandbox, spec: Value) {
    sandbox.kubectl("delete statefulrollout/web").await;
    sandbox.apply(rollout("web", spec)).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_template_that_fails_verification_costs_one_pod_whatever_the_budget() {
    let sandbox = sandbox().await;
    let spec = json!({"maxUnavailable": "100%", "soak": "1s", "driver": Hooks::driver()});
    let rig = Rig::start(&sandbox, web().policy("Parallel"), spec).await;
    sandbox.hooks().answer("web-2", Hook::Verify, Answer::Status(503));
    rig.web.set_template(Template::Version(2)).await;
    rig.until_reason("Verifying").await;
    rig.edit(json!({"progressDeadline": "5s"})).await;
    assert_says(&rig.until_stopped(&["Verifying"], 1).await, "Stalled", &["web-2", "503"]);

    rig.relax_deadline().await;
    sandbox.hooks().answer("web-2", Hook::Verify, Answer::Status(200));
    assert_eq!(rig.finish().await.removed().len(), 3);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_unverified_pod_still_counts_as_out_when_the_selector_the_set_or_the_rollout_is_new() {
    let sandbox = sandbox().await;
    let mut spec = json!({"selector": {"matchLabels": {"app": "web"}}, "driver": Hooks::driver()});
    let rig = Rig::start(&sandbox, web().replicas(2), spec.clone()).await;
    sandbox.hooks().answer("web-1", Hook::Verify, Answer::Status(503));
    rig.web.set_template(Template::Version(2)).await;
    rig.until_reason("Verifying").await;
    spec["progressDeadline"] = json!("2s");
    rig.edit(spec.clone()).await;

    sandbox.kubectl("label statefulset/web app=other --overwrite").await;
    rig.until_reason("StatefulSetMissing").await;
    sandbox.kubectl("label statefulset/web app=web --overwrite").await;
    rig.until_stopped(&["Verifying"], 1).await;

    sandbox.kubectl("delete statefulset/web --cascade=orphan").await;
    rig.until_reason("StatefulSetMissing").await;
    web().replicas(2).on_delete().template(Template::Version(2)).create(&sandbox).await;
    rig.until_stopped(&["Verifying"], 1).await;

    sandbox.kubectl("delete statefulrollout/web").await;
    sandbox.trueup("adopt sts/web").await.exits(2).says("pass the same --driver");
    sandbox.apply(rollout("web", spec.clone())).await;
    rig.until_stopped(&["Verifying"], 1).await;

    // With no old pod left, it is Ready that would be wrong.
    sandbox.kubectl("delete pod web-0").await;
    rig.web.until_rolled().await;
    make_rollout_anew(&sandbox, spec).await;
    sandbox.trueup("wait sts/web --timeout 350s").await.exits(1).says("the verify hook answered 503");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_canary_that_is_scaled_away_unproven_is_the_last_even_if_no_rollout_sees_it_go() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().policy("Parallel"), json!({})).await;
    sandbox.hold("web-2");
    rig.web.set_template(Template::Version(2)).await;
    rig.pods.until(|pods| pods.times_replaced("web-2") == 1).await;

    sandbox.kubectl("delete statefulrollout/web").await;
    sandbox.kubectl("scale statefulset/web --replicas 2").await;
    sandbox.until("pod/web-2", Value::is_null).await;
    sandbox.apply(rollout("web", json!({}))).await;
    assert_says(&rig.until_stopped(&["RevisionFailed"], 2).await, "Stalled", &["scaled away", "trueup retry"]);

    sandbox.trueup("retry sts/web").await.exits(0);
    rig.wait().await;
    assert_eq!(rig.pods.history().await.removed(), ["web-2", "web-2", "web-1", "web-0"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_left_drained_is_known_to_a_rollout_made_anew() {
    let sandbox = sandbox().await;
    let spec = json!({"driver": {"http": {"port": 8080, "drain": {"path": "/cgi-bin/drain"}}}});
    let rig = Rig::start(&sandbox, web().replicas(1), spec.clone()).await;
    sandbox.hooks().answer("web-0", Hook::Drain, Answer::Status(202));
    rig.web.set_template(Template::Version(2)).await;
    sandbox.hooks().until_called("web-0", Hook::Drain, 1).await;

    sandbox.kubectl("delete statefulrollout/web").await;
    rig.web.set_template(Template::Version(1)).await;
    sandbox.apply(rollout("web", spec)).await;
    assert_says(&sandbox.until(ROLLOUT, Value::is_ready).await, "DrainsUndone", &["web-0 may still be drained"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_wrong_liveness_probe_costs_one_pod_though_it_kills_after_the_soak() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({"soak": "1s"})).await;
    let probe = async |path: &str| {
        let probe =
            json!({"httpGet": {"path": path, "port": 8080}, "periodSeconds": 4, "terminationGracePeriodSeconds": 1});
        let change = json!([{"op": "add", "path": "/spec/template/spec/containers/0/livenessProbe", "value": probe}]);
        sandbox.kubectl("patch sts/web --type json -p").arg(change.to_string()).await;
    };
    probe("/absent").await;
    sandbox.until("pod/web-2", |pod| pod["status"]["containerStatuses"][0]["restartCount"].as_u64() >= Some(2)).await;
    assert_eq!(rig.pods.history().await.removed().len(), 1);

    probe("/ready").await;
    assert_eq!(rig.finish().await.removed().len(), 4);
}
