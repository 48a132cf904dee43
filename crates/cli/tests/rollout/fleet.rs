//! Many rollouts in one operator: none waits for another, and each costs few requests.

use std::time::Duration;

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Node, Object, Request, Sandbox, StatefulSet, Template};

use super::rig::{ROLLOUT, Rig, rollout, sandbox, web};

fn simulated(sandbox: &Sandbox, set: StatefulSet) -> StatefulSet {
    let on_our_node = json!({"kubernetes.io/hostname": format!("{}-node", sandbox.namespace())});
    set.on_delete().pod_spec("tolerations", sandbox.tolerations()).pod_spec("nodeSelector", on_our_node)
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn applications_that_never_answer_delay_no_other_rollout() {
    /// More than the operator has turns or connections.
    const STUCK: usize = 18;
    let sandbox = sandbox().await;
    let _node = Node::with_kubelet("node").join(&sandbox).await;
    StatefulSet::new("slow").replicas(1).deploy(&sandbox).await;
    let rig = Rig::start(&sandbox, simulated(&sandbox, web()), json!({})).await;

    let names: Vec<String> = (0..STUCK).map(|number| format!("stuck{number}")).collect();
    for name in &names {
        sandbox.hooks().answer(&format!("{name}-0"), Hook::Gate, Answer::Hang);
        let spec = json!({"clusterIP": "None", "selector": {"app": "slow"}, "ports": [{"port": 8080}]});
        sandbox.create(&json!({"kind": "Service", "metadata": {"name": name}, "spec": spec})).await;
        sandbox.create(&simulated(&sandbox, StatefulSet::new(name).replicas(1)).manifest()).await;
    }
    for name in &names {
        sandbox.until(&format!("sts/{name}"), |set| set["status"]["readyReplicas"] == 1).await;
        let edit = json!({"spec": {"template": {"metadata": {"annotations": {"version": "2"}}}}});
        sandbox.patch(&format!("sts/{name}"), edit).await;
        let http = json!({"port": 8080, "timeout": "1m", "gate": {"path": "/cgi-bin/gate", "service": name}});
        sandbox.create(&rollout(name, json!({"driver": {"http": http}}))).await;
    }
    let before = sandbox.hooks().until_called("slow-0", Hook::Gate, STUCK).await.len();

    rig.web.set_template(Template::Version(2)).await;
    rig.wait().await;
    assert_eq!(rig.pods.history().await.replacements(), ["web-2", "web-1", "web-0"]);
    // Behind them in any queue, each of its passes would have had to wait for a round of their timeouts.
    let rounds = (sandbox.hooks().calls().len() - before) / STUCK;
    assert!(rounds < 3, "it took {rounds} rounds");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_step_reads_the_cluster_live_once_and_not_at_every_event() {
    const PODS: u32 = 8;
    let sandbox = sandbox().await;
    let _node = Node::with_kubelet("node").join(&sandbox).await;
    let rig = Rig::start(&sandbox, simulated(&sandbox, web().replicas(PODS)), json!({})).await;
    let before = sandbox.requests().len();
    rig.web.set_template(Template::Version(2)).await;
    rig.finish().await;

    let mut requests = sandbox.requests().split_off(before);
    requests.retain(|request| request.by_operator);
    let is_reading = |request: &Request| request.verb == "get" && request.resource == "statefulsets";
    let before_each_eviction: Vec<usize> = requests
        .split(|request| request.resource == "pods/eviction")
        .map(|between| between.iter().filter(|request| is_reading(request)).count())
        .take(PODS as usize)
        .collect();
    // The first also learns of the change, and an event that overtakes an eviction's own can cause a second reading.
    // A slow pod or a slow reply rightly adds more, so the limit is on the quickest step. No step has none.
    let fewest = before_each_eviction[1..].iter().min().unwrap();
    assert!((1..=2).contains(fewest), "{before_each_eviction:?}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_reading_that_has_waited_for_a_slow_write_is_made_again() {
    let sandbox = sandbox().await;
    let (web, proxy) = (web().policy("Parallel").on_delete().deploy(&sandbox).await, sandbox.proxy().await);
    let _operator = sandbox.operator_behind(&proxy, "").await;
    sandbox.apply(rollout("web", json!({}))).await;
    sandbox.until(ROLLOUT, Value::is_ready).await;
    let pods = sandbox.record("pods").await;

    let mut writes = proxy.intercept(|sent| sent.json()["status"]["journal"]["steps"][0]["phase"] == "Draining");
    web.set_template(Template::Version(2)).await;
    let opening = writes.next().await;
    proxy.until_quiet(Duration::from_secs(1)).await;
    sandbox.set_ready("web-0", false).await;
    drop((writes, opening));

    sandbox.trueup("wait sts/web --timeout 350s").await.exits(0);
    let pods = pods.history().await;
    assert_eq!((pods.removals()[0].object.name(), pods.most_out(&web.pods())), ("web-0", 1), "{pods}");
}
