//! A status that has yet to take in an edit.

use serde_json::json;
use trueup_testkit::{Answer, Hook, Hooks, Template};

use super::rig::{Rig, sandbox, web};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_edit_of_a_drivers_secret_is_tried_before_the_rollout_passes() {
    let sandbox = sandbox().await;
    sandbox.kubectl("create secret generic login --from-literal token=first").await;
    let mut driver = Hooks::driver();
    driver["http"]["credentials"] = json!({"secretName": "login"});
    let mut rig = Rig::start(&sandbox, web().replicas(1), json!({"driver": driver})).await;
    sandbox.trueup("status sro/web").await.exits(0);

    rig.operator.kill();
    sandbox.patch("secret/login", json!({"data": {"token": null}})).await;
    sandbox.trueup("status sro/web").await.exits(3).says("has not seen the latest change to Secret login");
    rig.operator.restart();
    sandbox.trueup("wait sro/web --timeout 350s").await.exits(0).says("Secret login has neither token");

    // No watch tells the operator of these.
    for patch in [json!({"stringData": {"token": "second"}}), json!({"metadata": {"labels": {"team": "a"}}})] {
        sandbox.patch("secret/login", patch).await;
        let output = sandbox.trueup("wait sro/web --timeout 100s").await.exits(0);
        assert!(!output.stdout.contains("neither token"), "{output}");
    }
    rig.assert_no_pod_went().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_operator_that_waits_for_a_hook_is_not_taken_for_absent() {
    let sandbox = sandbox().await;
    let mut driver = Hooks::driver();
    driver["http"]["timeout"] = json!("1m");
    let rig = Rig::start(&sandbox, web().replicas(1), json!({"driver": driver})).await;
    sandbox.hooks().answer("web-0", Hook::Drain, Answer::Hang);
    rig.web.set_template(Template::Version(2)).await;
    sandbox.hooks().until_called("web-0", Hook::Drain, 1).await;
    rig.edit(json!({"progressDeadline": "11m"})).await;
    let output = sandbox.trueup("status sro/web").await.exits(3).says("the application to answer about pod web-0");
    assert!(!output.stdout.contains("check that"), "{output}");
    sandbox.hooks().answer("web-0", Hook::Drain, Answer::Status(200));
    rig.wait().await;
}
