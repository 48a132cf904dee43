//! Which pods count as serving, which Kubernetes would make again, and what may wait for a drain.

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Hooks, Object, Template};

use super::rig::{ROLLOUT, Rig, assert_says, message, sandbox, web};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn unready_pods_that_serve_by_their_hook_lose_only_one_to_a_bad_template() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().policy("Parallel"), json!({"driver": Hooks::driver()})).await;
    for pod in ["web-1", "web-2"] {
        sandbox.set_ready(pod, false).await;
    }
    rig.web.set_template(Template::MissingImage).await;
    rig.until_stopped(&["ImagePullBackOff"], 1).await;
    assert!(sandbox.hooks().count("web-1", Hook::Gate) > 0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_made_anew_with_one_more_claim_rolls_lowest_first_or_not_at_all() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({"partition": 1})).await;
    sandbox.kubectl("delete statefulset/web --cascade=orphan").await;
    web().replicas(2).on_delete().with_volumes().create(&sandbox).await;
    let stopped = rig.until_stopped(&["ClaimTemplateAdded"], 0).await;
    assert_says(&stopped, "Stalled", &["until pod web-0 is replaced", "claim template data"]);

    rig.edit(json!({"partition": 0})).await;
    let pods = rig.finish().await;
    assert_eq!((pods.replacements(), pods.most_out(&rig.web.pods())), (vec!["web-0", "web-1"], 1));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_budget_on_the_leaders_label_lets_the_drain_move_it_and_holds_until_then() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({"driver": Hooks::driver()})).await;
    sandbox.kubectl("label pod web-0 role=leader").await;
    sandbox.kubectl("create pdb leader --selector app=web,role=leader --min-available 1").await;
    sandbox.until("poddisruptionbudget/leader", |budget| budget["status"]["currentHealthy"] == 1).await;
    rig.web.set_template(Template::Version(2)).await;
    rig.until_reason("DisruptionBudget").await;
    assert!(sandbox.hooks().count("web-0", Hook::Drain) > 0, "the hand-over was never asked for");
    assert_eq!(rig.pods.history().await.removed(), ["web-1"]);

    sandbox.kubectl("label pod web-1 role=leader").await;
    sandbox.kubectl("label pod web-0 role-").await;
    assert_eq!(rig.finish().await.removed(), ["web-1", "web-0"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_change_that_adds_the_hooks_sidecar_rolls_out_and_the_next_is_drained() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({})).await;
    let mut driver = Hooks::driver();
    driver["http"]["port"] = json!(8081);
    rig.edit(json!({"driver": driver})).await;
    let add_sidecar = async |version: u32| {
        let mut template = Template::Version(version).pod("web");
        let containers = template["spec"]["containers"].as_array_mut().unwrap();
        let mut sidecar = containers[0].clone();
        let serve = "mkdir -p /tmp/cgi-bin; for hook in gate drain verify; do \
            ln -s /sandboxes/$(NAMESPACE)/hook /tmp/cgi-bin/$hook; done; trap exit TERM; httpd -f -p 8081 -h /tmp & wait";
        (sidecar["name"], sidecar["command"]) = (json!("hooks"), json!(["sh", "-c", serve]));
        sidecar["ports"] = json!([{"containerPort": 8081}]);
        sidecar["readinessProbe"] = json!({"tcpSocket": {"port": 8081}, "periodSeconds": 1, "timeoutSeconds": 20});
        containers.push(sidecar);
        sandbox.patch("statefulset/web", json!({"spec": {"template": template}})).await;
    };
    add_sidecar(1).await;
    tokio::select! {
        _ = rig.pods.until(|pods| pods.times_replaced("web-0") == 1) => {}
        rollout = rig.until_reason("GateClosed") => panic!("{}", message(&rollout, "Ready")),
    }
    rig.wait().await;
    assert_eq!(sandbox.hooks().count("web-1", Hook::Drain), 0);

    add_sidecar(2).await;
    rig.wait().await;
    assert!(rig.web.pods().iter().all(|pod| sandbox.hooks().count(pod, Hook::Drain) > 0));
    assert_eq!(rig.pods.history().await.most_out(&rig.web.pods()), 1);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_drain_may_count_what_is_left_in_fractions() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(1), json!({"driver": Hooks::driver()})).await;
    let mut since = Value::Null;
    for left in ["9.5", "9.25", "9"] {
        sandbox.hooks().answer("web-0", Hook::Drain, Answer::Body(202, &format!(r#"{{"remaining": {left}}}"#)));
        rig.web.set_template(Template::Version(2)).await;
        // The status of one call is stored before the next is made.
        sandbox.hooks().until_called("web-0", Hook::Drain, sandbox.hooks().count("web-0", Hook::Drain) + 3).await;
        let rollout = sandbox.get(ROLLOUT).await;
        assert_says(&rollout, "Ready", &[&format!("with {left} left")]);
        let progressed = rollout["status"]["journal"]["steps"][0]["since"].clone();
        assert_ne!(std::mem::replace(&mut since, progressed), since);
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_that_a_finalizer_keeps_is_said_to_wait_for_it() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(1), json!({})).await;
    sandbox.patch("pod/web-0", json!({"metadata": {"finalizers": ["example.com/backup"]}})).await;
    rig.web.set_template(Template::Version(2)).await;
    sandbox.until("pod/web-0", |pod| pod["status"]["phase"] == "Succeeded").await;
    sandbox.until(ROLLOUT, |rollout| message(rollout, "Ready").contains("finalizer example.com/backup")).await;
    let status = sandbox.trueup("status sts/web -o json").await.exits(3).json();
    sandbox.patch("pod/web-0", json!({"metadata": {"finalizers": null}})).await;
    let item = &status["items"][0];
    assert!(item["causes"][0]["message"].as_str().unwrap().contains("finalizer example.com/backup"), "{item}");
    rig.finish().await;
    assert!(sandbox.get(ROLLOUT).await.is_ready());
}
