//! When trueup owns the replica count.

use serde_json::json;
use trueup_testkit::{Answer, Hook, Hooks, Object, Template};

use super::rig::{Rig, assert_says, sandbox, web};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn each_pod_is_drained_before_the_count_drops_and_its_volume_stays() {
    let sandbox = sandbox().await;
    let hooks = sandbox.hooks();
    let rig = Rig::start(&sandbox, web().with_volumes(), json!({"replicas": 3, "driver": Hooks::driver()})).await;
    hooks.answer("web-1", Hook::Drain, Answer::Status(202));
    rig.edit(json!({"replicas": 1})).await;
    let calls = hooks.until_called("web-1", Hook::Drain, 3).await;
    assert!(calls.iter().any(|call| call.pod == "web-2" && call.hook == Hook::Drain));
    assert!(calls.iter().all(|call| call.headers["trueup-purpose"] == "Remove"));
    assert_eq!(sandbox.get("sts/web").await["spec"]["replicas"], 2);

    hooks.answer("web-1", Hook::Drain, Answer::Status(200));
    let pods = rig.finish().await;
    assert_eq!((pods.removed(), pods.latest().len()), (vec!["web-2", "web-1"], 1));
    assert_eq!(sandbox.list("persistentvolumeclaims").await.len(), 3);
    rig.assert_one_departure().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_scale_up_wins_over_a_stuck_drain_which_is_undone() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({"replicas": 2, "driver": Hooks::driver()})).await;
    sandbox.hooks().answer("web-1", Hook::Drain, Answer::Status(202));
    rig.edit(json!({"replicas": 1})).await;
    sandbox.hooks().until_called("web-1", Hook::Drain, 1).await;
    rig.edit(json!({"replicas": 3})).await;
    let pods = rig.finish().await;
    assert_eq!((pods.removed().len(), pods.latest().len()), (0, 3));
    assert!(sandbox.hooks().count("web-1", Hook::Undo) > 0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_runaway_scale_up_is_reverted_with_no_drain() {
    let sandbox = sandbox().await;
    let rig =
        Rig::start(&sandbox, web().replicas(1).with_volumes(), json!({"replicas": 1, "driver": Hooks::driver()})).await;
    sandbox.hold("web-1");
    sandbox.hooks().answer("web-1", Hook::Verify, Answer::Status(503));
    rig.edit(json!({"replicas": 500})).await;
    sandbox.until("pod/web-1", |pod| pod["status"]["phase"] == "Running").await;
    rig.edit(json!({"replicas": 1})).await;
    assert_eq!(rig.finish().await.removed(), ["web-1"]);
    let calls = sandbox.hooks().calls();
    assert!(calls.iter().all(|call| call.hook == Hook::Verify), "{calls:?}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_surge_pod_keeps_the_count_up_takes_a_bad_template_alone_and_leaves_drained() {
    let sandbox = sandbox().await;
    let rig =
        Rig::start(&sandbox, web().replicas(2), json!({"replicas": 2, "surge": true, "driver": Hooks::driver()})).await;
    rig.web.set_template(Template::MissingImage).await;
    assert_says(&rig.until_reason("ImagePullBackOff").await, "Ready", &["web-2"]);
    rig.assert_no_pod_went().await;

    rig.web.set_template(Template::Version(2)).await;
    let pods = rig.finish().await;
    assert_eq!(pods.removed(), ["web-2", "web-1", "web-0", "web-2"]);
    for change in &pods.changes()[2..] {
        assert!(pods.at(change.version).values().filter(|pod| pod.is_ready()).count() >= 2, "{pods}");
    }
    assert!(sandbox.hooks().count("web-2", Hook::Drain) > 0);
    assert_eq!(sandbox.get("sts/web").await["spec"]["replicas"], 2);
    rig.assert_one_departure().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_with_an_autoscaler_is_left_alone() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({})).await;
    sandbox.kubectl("autoscale statefulset web --name busy --min 2 --max 3").await;
    rig.edit(json!({"replicas": 1})).await;
    assert_says(&rig.until_condition("Stalled", "Autoscaled").await, "Stalled", &["busy"]);
    assert_eq!(sandbox.get("sts/web").await["spec"]["replicas"], 2);
}
