//! Nine situations, in most of which kubectl or Helm returns too early or never. What is true is read from the pods.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox, StatefulSet, Template};

use super::widgets::Widgets;
use super::{deployment, sandbox, verdicts};

/// Each pod that exists, as its template's version and whether it is ready.
async fn pods(sandbox: &Sandbox) -> Vec<(String, bool)> {
    let version = |pod: &Value| pod["spec"]["containers"][0]["env"][0]["value"].as_str().unwrap().to_owned();
    sandbox.list("pods").await.iter().map(|pod| (version(pod), pod.is_ready())).collect()
}

fn ready(version: &str, count: usize) -> Vec<(String, bool)> {
    vec![(version.to_owned(), true); count]
}

/// Keeps a pod from going once it is deleted, or lets it go.
async fn set_stuck(sandbox: &Sandbox, pod: &str, stuck: bool) {
    let finalizers = stuck.then_some(["example.com/stuck"]);
    sandbox.patch(&format!("pod/{pod}"), json!({"metadata": {"finalizers": finalizers}})).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rolling_update_is_done_after_its_last_pod() {
    let sandbox = sandbox().await;
    let web = StatefulSet::new("web").deploy(&sandbox).await;
    sandbox.hold("web-0");
    web.set_template(Template::Version(2)).await;

    let mut wait = sandbox.trueup("wait sts/web").spawn();
    wait.until_printed("pod web-0: Readiness probe failed").await;
    assert!(wait.is_running());
    sandbox.let_start("web-0");
    wait.finish().await.exits(0);
    assert_eq!(pods(&sandbox).await, ready("2", 3));
    assert_eq!(sandbox.writes(), []);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn on_delete_with_old_pods_is_held() {
    let sandbox = sandbox().await;
    let web = StatefulSet::new("web").replicas(2).on_delete().deploy(&sandbox).await;
    web.set_template(Template::Version(2)).await;

    let accepted = sandbox.trueup("wait sts/web --allow-held -o json").await.exits(0);
    assert_eq!(verdicts(&accepted), ["web Held"]);
    assert_eq!(accepted.json()["items"][0]["available"], true);
    sandbox.trueup("wait sts/web --timeout 1s").await.exits(3).says("still waiting for").says("Held");
    assert_eq!(pods(&sandbox).await, ready("1", 2));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn on_delete_is_ready_once_a_person_has_replaced_the_pods() {
    let sandbox = sandbox().await;
    let web = StatefulSet::new("web").replicas(2).on_delete().deploy(&sandbox).await;
    web.set_template(Template::Version(2)).await;

    let mut wait = sandbox.trueup("wait sts/web").spawn();
    wait.until_printed("Held").await;
    for pod in web.pods() {
        sandbox.delete(&format!("pod/{pod}")).await;
    }
    wait.finish().await.exits(0);
    assert_eq!(pods(&sandbox).await, ready("2", 2));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_scale_down_is_done_when_the_surplus_has_gone() {
    let sandbox = sandbox().await;
    StatefulSet::new("web").replicas(2).deploy(&sandbox).await;
    set_stuck(&sandbox, "web-1", true).await;
    sandbox.patch("sts/web", json!({"spec": {"replicas": 1}})).await;
    sandbox.until("pod/web-1", Object::is_terminating).await;

    let mut wait = sandbox.trueup("wait sts/web").spawn();
    wait.until_printed("pod web-1 terminating").await;
    let was_waiting = wait.is_running();
    set_stuck(&sandbox, "web-1", false).await;
    assert!(was_waiting);
    wait.finish().await.exits(0);
    assert_eq!(pods(&sandbox).await, ready("1", 1));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn min_ready_seconds_must_pass() {
    let sandbox = sandbox().await;
    StatefulSet::new("web").replicas(1).spec("minReadySeconds", json!(8)).create(&sandbox).await;

    sandbox.trueup("wait sts/web").await.exits(0);
    let now = jiff::Timestamp::now();
    let pod = sandbox.get("pod/web-0").await;
    let ready_since: jiff::Timestamp = pod.condition("Ready")["lastTransitionTime"].as_str().unwrap().parse().unwrap();
    assert!(pod.is_ready() && now.duration_since(ready_since).as_secs() >= 8, "Ready at {ready_since}, done at {now}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_crash_loop_fails_with_the_pod_its_exit_code_and_its_log() {
    let sandbox = sandbox().await;
    let web = StatefulSet::new("web").replicas(2).deploy(&sandbox).await;
    web.set_template(Template::CrashLoop).await;

    let item = &sandbox.trueup("wait sts/web --logs -o json").await.exits(1).json()["items"][0];
    assert_eq!([&item["verdict"], &item["reason"]], ["Failed", "CrashLoopBackOff"]);
    assert_eq!(item["available"], true);
    assert_eq!([&item["causes"][0]["kind"], &item["causes"][0]["name"]], ["Pod", "web-1"]);
    assert!(item["causes"][0]["message"].as_str().unwrap().contains("code 1"), "{item}");
    assert_eq!(item["logs"], json!([{"pod": "web-1", "container": "app", "lines": ["cannot open the database"]}]));
    sandbox.trueup("status sts/web --logs").await.exits(1).says("    | cannot open the database");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_deployment_is_not_done_while_an_old_pod_still_runs() {
    let sandbox = sandbox().await;
    // The shell is process 1 and has no handler, so it ignores SIGTERM and runs until the test says otherwise.
    let script = "until [ -e /sandboxes/$NAMESPACE/$POD.done ]; do sleep 0.2; done";
    let mut stubborn = deployment("api", Template::Version(1));
    let pod = &mut stubborn["spec"]["template"]["spec"];
    pod["terminationGracePeriodSeconds"] = json!(300);
    pod["containers"][0]["command"] = json!(["sh", "-c", script]);
    pod["containers"][0]["readinessProbe"].take();
    sandbox.apply(stubborn).await;
    sandbox.until("deploy/api", |api| api["status"]["availableReplicas"] == 1).await;
    let old = sandbox.list("pods").await[0].name().to_owned();
    sandbox.apply(deployment("api", Template::Version(2))).await;
    sandbox.kubectl("rollout status deploy/api").await;

    let status = sandbox.trueup("status deploy/api -o json").await.exits(3);
    assert_eq!(status.json()["items"][0]["causes"][0]["name"], old);
    let mut wait = sandbox.trueup("wait deploy/api").spawn();
    wait.until_printed(&format!("pod {old} terminating")).await;
    sandbox.write(&format!("{old}.done"), "");
    wait.finish().await.exits(0);
    assert_eq!(sandbox.list("pods").await.iter().filter(|pod| pod["status"]["phase"] == "Running").count(), 1);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_custom_resource_is_not_ready_until_a_controller_says_so() {
    let sandbox = sandbox().await;
    let widget = Widgets::create(&sandbox).await;
    let status = sandbox.trueup("status -o json").arg(widget.name()).await.exits(3).says("--rules");
    assert_eq!(verdicts(&status), ["w Unknown"]);

    let mut wait = sandbox.trueup("wait").arg(widget.name()).spawn();
    wait.until_printed("Unknown").await;
    widget.report("True", "Installed", Some(1)).await;
    wait.finish().await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_ready_of_an_earlier_generation_does_not_count() {
    let sandbox = sandbox().await;
    let widget = Widgets::create(&sandbox).await;
    widget.report("True", "Installed", Some(1)).await;
    widget.resize(2).await;
    sandbox.trueup("wait --timeout 1s").arg(widget.name()).await.exits(3).says("generation");

    let mut wait = sandbox.trueup("wait").arg(widget.name()).spawn();
    wait.until_printed("Progressing").await;
    widget.report("True", "Installed", Some(2)).await;
    wait.finish().await.exits(0);
}
