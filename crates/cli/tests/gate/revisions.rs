//! A wait belongs to the revision that it began with.

use serde_json::{Value, json};
use trueup_testkit::{Background, Sandbox, StatefulSet, Template};

use super::{Tool, sandbox, stream};
use crate::verdicts::deployment;

/// A grace so long that only the rollback can end the wait.
const WAIT: &str = "wait --grace-restarts 100";

fn workload(kind: &str, template: Template) -> Value {
    let mut workload = deployment("web", template);
    workload["kind"] = json!(kind);
    workload
}

/// Deploys version 1, then a template that crashes, and begins a wait that has seen the crash.
async fn crashing(sandbox: &Sandbox, kind: &str, words: &str) -> Background {
    sandbox.apply(workload(kind, Template::Version(1))).await;
    sandbox.trueup(&format!("wait {kind}/web")).await.exits(0);
    let broken = workload(kind, Template::CrashLoop);
    sandbox.apply(&broken).await;
    let mut wait = sandbox.trueup(&format!("{WAIT} {words}")).stdin(broken.to_string()).spawn();
    wait.until_printed("with code 1").await;
    wait
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollback_fails_the_wait() {
    let roll_back = async |(kind, words)| {
        let sandbox = sandbox().await;
        let wait = crashing(&sandbox, kind, words).await;
        sandbox.kubectl(&format!("rollout undo {kind}/web")).await;
        wait.finish().await.exits(1).says("RolledBack").says("rolled back during the wait; before that:");
    };
    let cases = [("StatefulSet", "sts/web"), ("Deployment", "deploy/web"), ("DaemonSet", "ds"), ("Deployment", "-f -")];
    futures::future::join_all(cases.map(roll_back)).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_user_who_may_not_read_a_sets_history_sees_its_rollback_too() {
    let sandbox = sandbox().await;
    sandbox.kubectl("create role narrow --verb get,list,watch --resource sts,pods").await;
    sandbox.kubectl("create rolebinding narrow --role narrow --user narrow").await;
    sandbox.until_allowed("narrow", "list pods").await;
    let words = format!("sts/web --kubeconfig {}", sandbox.kubeconfig_as("narrow", &[]).display());
    let wait = crashing(&sandbox, "StatefulSet", &words).await;
    sandbox.kubectl("rollout undo sts/web").await;
    wait.finish().await.exits(1).says("RolledBack");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_newer_revision_is_followed_and_said() {
    let sandbox = sandbox().await;
    let wait = crashing(&sandbox, "Deployment", "deploy/web").await;
    sandbox.apply(workload("Deployment", Template::Version(2))).await;
    wait.finish().await.exits(0).says("this is a newer revision than the wait began with");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_newer_revision_is_not_what_the_file_says() {
    let sandbox = sandbox().await;
    let mut wait = crashing(&sandbox, "Deployment", "-f -").await;
    sandbox.apply(workload("Deployment", Template::Version(2))).await;
    wait.until_printed("a newer revision took its place during the wait").await;
    sandbox.trueup("wait deploy/web").await.exits(0);
    assert!(wait.is_running(), "{}", wait.printed());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_revert_that_the_file_asks_for_is_no_rollback_and_what_it_replaces_cannot_fail_it() {
    let sandbox = sandbox().await;
    let [good, broken] = [Template::Version(1), Template::CrashLoop].map(|it| stream(&[workload("Deployment", it)]));
    Tool::ApplyAsController.deploy(&sandbox, &good).await;
    sandbox.trueup("wait deploy/web").await.exits(0);
    Tool::ApplyAsController.deploy(&sandbox, &broken).await;
    sandbox.trueup("wait deploy/web --grace-restarts 1").await.exits(1);

    let mut wait = sandbox.trueup("wait -f - --grace-restarts 1").stdin(good.clone()).spawn();
    wait.until_printed("is not what the manifest says").await;
    Tool::ApplyAsController.deploy(&sandbox, &good).await;
    wait.finish().await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollout_is_rolled_back_with_its_set() {
    let sandbox = sandbox().await;
    let _operator = sandbox.operator().await;
    let set = StatefulSet::new("web").replicas(1).deploy(&sandbox).await;
    sandbox.trueup("adopt sts/web --soak 0s").await.exits(0);
    sandbox.trueup("wait sro/web").await.exits(0);
    sandbox.hold("web-0");
    set.set_template(Template::Version(2)).await;
    let mut wait = sandbox.trueup("wait sro/web").spawn();
    wait.until_printed(", updated").await;
    set.set_template(Template::Version(1)).await;
    wait.finish().await.exits(1).says("RolledBack");
}
