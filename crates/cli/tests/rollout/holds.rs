//! What must hold a rollout: a disruption budget, a gate, a pause, a partition.

use serde_json::json;
use trueup_testkit::{Answer, Hook, Hooks, Object, Request, Template};

use super::rig::{ROLLOUT, Rig, assert_says, sandbox, web};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_disruption_budget_holds_and_no_pod_is_drained_for_nothing() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({"driver": Hooks::driver()})).await;
    sandbox.kubectl("create pdb strict --selector app=web --min-available 3").await;
    rig.web.set_template(Template::Version(2)).await;
    assert_says(&rig.until_overdue("DisruptionBudget").await, "Stalled", &["web-2", "strict"]);
    sandbox.trueup("plan sts/web").await.exits(0).says("PodDisruptionBudget strict");
    rig.assert_no_pod_went().await;
    assert_eq!(sandbox.hooks().count("web-2", Hook::Drain), 0);

    rig.relax_deadline().await;
    sandbox.patch("poddisruptionbudget/strict", json!({"spec": {"minAvailable": 2}})).await;
    assert_eq!(rig.finish().await.replacements(), ["web-2", "web-1", "web-0"]);
    rig.assert_one_departure().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_budget_that_comes_during_the_drain_refuses_the_eviction_even_past_our_guard() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({"driver": Hooks::driver(), "guardEvictions": true})).await;
    sandbox.hooks().answer("web-1", Hook::Drain, Answer::Status(202));
    rig.web.set_template(Template::Version(2)).await;
    sandbox.hooks().until_called("web-1", Hook::Drain, 1).await;
    sandbox.kubectl("create pdb strict --selector app=web --min-available 2").await;
    sandbox.hooks().answer("web-1", Hook::Drain, Answer::Status(200));
    assert_says(&rig.until_reason("DisruptionBudget").await, "Ready", &["web-1", "strict"]);
    sandbox
        .until_requests(|all| all.iter().filter(|r| r.resource == "pods/eviction" && r.code == 429).count() >= 3)
        .await;
    rig.assert_no_pod_went().await;

    sandbox.patch("poddisruptionbudget/strict", json!({"spec": {"minAvailable": 1}})).await;
    assert_eq!(rig.finish().await.replacements(), ["web-1", "web-0"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_gate_holds_its_pod_and_the_others_go_ahead() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({"driver": Hooks::driver()})).await;
    sandbox.hooks().answer("web-1", Hook::Gate, Answer::Status(503));
    rig.web.set_template(Template::Version(2)).await;
    sandbox.hooks().until_called("web-0", Hook::Verify, 1).await;
    assert_says(&rig.until_overdue("GateClosed").await, "Stalled", &["web-1", "503"]);
    sandbox.trueup("plan sts/web").await.exits(0).says("the gate hook answered 503");
    assert_eq!(rig.pods.history().await.removed(), ["web-0"]);

    rig.relax_deadline().await;
    sandbox.hooks().answer("web-1", Hook::Gate, Answer::Status(200));
    assert_eq!(rig.finish().await.removed(), ["web-0", "web-1"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_gate_that_closes_while_the_pass_waits_for_another_opens_no_step() {
    let sandbox = sandbox().await;
    let (hooks, mut driver) = (sandbox.hooks(), Hooks::driver());
    driver["http"]["timeout"] = "1m".into();
    let rig = Rig::start(&sandbox, web(), json!({"driver": driver, "maxUnavailable": 2})).await;
    hooks.answer("web-0", Hook::Gate, Answer::Hang);
    rig.web.set_template(Template::Version(2)).await;
    hooks.until(|calls| calls.iter().any(|call| call.answer.is_none())).await;
    assert_eq!(hooks.count("web-1", Hook::Gate), 1);

    hooks.answer("web-1", Hook::Gate, Answer::Status(503));
    // The delay is the fault.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    hooks.answer("web-0", Hook::Gate, Answer::Status(503));
    rig.until_reason("GateClosed").await;
    assert_eq!(hooks.count("web-1", Hook::Drain), 0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pause_holds_between_two_pods_until_resumed() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({})).await;
    sandbox.hold("web-2");
    rig.web.set_template(Template::Version(2)).await;
    rig.pods.until(|pods| pods.times_replaced("web-2") == 1).await;
    sandbox.trueup("pause statefulrollout/web").await.exits(0);
    sandbox.let_start("web-2");
    let paused = rig.until_reason("Paused").await;
    assert_eq!(
        (&paused.condition("Reconciling")["status"], &paused["metadata"]["generation"]),
        (&json!("False"), &json!(1))
    );
    sandbox.trueup("wait sts/web --timeout 5s").await.exits(3).says("Held");
    sandbox.trueup("wait sts/web --allow-held").await.exits(0);

    rig.edit(json!({"paused": true})).await;
    sandbox.trueup("resume sts/web").await.exits(3).says("spec.paused");
    rig.until_reason("Paused").await;
    assert_eq!(rig.pods.history().await.removed(), ["web-2"]);
    rig.edit(json!({"paused": false})).await;
    assert_eq!(rig.finish().await.removed(), ["web-2", "web-1", "web-0"]);
    rig.assert_one_departure().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_partition_holds_and_is_ready_and_says_so() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({"partition": 2})).await;
    rig.web.set_template(Template::Version(2)).await;
    assert_eq!(rig.finish().await.removed(), ["web-2"]);
    assert!(rig.until_reason("PartitionReached").await.is_ready());
    sandbox.trueup("status sts/web").await.exits(0).says("partition");
    sandbox.trueup("plan sts/web").await.exits(0).says("No pod would go").says("web-1 is below the partition");
    assert_eq!(rig.pods.history().await.removed(), ["web-2"]);

    rig.edit(json!({"partition": 0})).await;
    assert_eq!(rig.finish().await.removed(), ["web-2", "web-1", "web-0"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollout_that_polls_its_gate_lists_no_pods_and_still_sees_one_fail() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({"driver": Hooks::driver()})).await;
    sandbox.hooks().answer("web-2", Hook::Gate, Answer::Status(409));
    rig.web.set_template(Template::Version(2)).await;
    rig.until_reason("GateClosed").await;

    // The edit's last events may still bring a full reading, so any three polls in a row will do.
    let before = sandbox.requests().len();
    let has_quiet_polls = |all: &[Request]| {
        let ours = all[before..].iter().filter(|request| request.by_operator).collect::<Vec<_>>();
        let mut between_lists = ours.split(|request| request.verb == "list" && request.resource == "pods");
        between_lists
            .any(|requests| requests.iter().filter(|request| request.resource == "statefulrollouts").count() > 3)
    };
    sandbox.until_requests(has_quiet_polls).await;

    sandbox.set_ready("web-0", false).await;
    sandbox.until(ROLLOUT, |rollout| rollout["status"]["availableReplicas"] == 2).await;
}
