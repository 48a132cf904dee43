//! Preferred and cordoned nodes. The lab has one real node, so the others are simulated.

use serde_json::{Value, json};
use trueup_testkit::{Node, Object, Template};

use super::rig::{ROLLOUT, Rig, assert_says, sandbox, web};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn with_no_preferred_node_no_pod_moves_and_updates_still_roll() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({})).await;
    rig.edit(json!({"preferredNodes": {"lifecycle-status": "ready"}})).await;
    let warned = rig.until_condition("PodsPlaced", "NoPreferredNode").await;
    assert_says(&warned, "PodsPlaced", &["lifecycle-status=ready"]);
    assert!(warned.is_ready());
    rig.assert_no_pod_went().await;

    rig.web.set_template(Template::Version(2)).await;
    assert_eq!(rig.finish().await.removed(), ["web-2", "web-1", "web-0"]);
    rig.assert_one_departure().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn attempts_stop_at_the_limit_across_restarts_and_every_pod_gets_its_turn() {
    let sandbox = sandbox().await;
    let mut rig =
        Rig::start(&sandbox, web().replicas(2), json!({"preferredNodes": {"pool": sandbox.namespace()}})).await;
    let _full = Node::full("full").label("pool", sandbox.namespace()).join(&sandbox).await;
    for removed in 1..=4 {
        rig.pods.until(|pods| pods.removed().len() >= removed).await;
        rig.operator.restart();
    }
    let pods = rig.finish().await;
    assert_eq!(pods.removed(), ["web-1", "web-0", "web-1", "web-0"]);
    assert_eq!(pods.most_out(&rig.web.pods()), 1);
    rig.assert_one_departure().await;

    // A new generation shows that a new process has made a whole pass.
    rig.operator.restart();
    rig.edit(json!({"revision": "2"})).await;
    let stopped = rig.until_condition("PodsPlaced", "AttemptsExhausted").await;
    assert_says(&stopped, "PodsPlaced", &["2 of 2 attempts", "trueup retry"]);
    assert!(stopped.is_ready());
    assert_eq!(rig.pods.history().await.removed().len(), 4);
    sandbox.trueup("retry sts/web").await.exits(0);
    rig.pods.until(|pods| pods.removed().len() > 4).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_that_its_volume_ties_down_is_not_moved() {
    let sandbox = sandbox().await;
    let _elsewhere = Node::full("elsewhere").label("pool", sandbox.namespace()).join(&sandbox).await;
    let rig = Rig::start(&sandbox, web().replicas(1).with_volumes(), json!({})).await;
    rig.edit(json!({"preferredNodes": {"pool": sandbox.namespace()}})).await;
    assert!(rig.until_condition("PodsPlaced", "NoPreferredNode").await.is_ready());
    rig.assert_no_pod_went().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_guard_blocks_others_evictions_and_pods_leave_a_cordoned_node_when_they_can() {
    let sandbox = sandbox().await;
    let node = |name| Node::with_kubelet(name).label("pool", sandbox.namespace()).join(&sandbox);
    let old = node("old").await;
    let set = web().replicas(2).pod_spec("tolerations", sandbox.tolerations());
    let set = set.pod_spec("nodeSelector", json!({"pool": sandbox.namespace()}));
    let rig = Rig::start(&sandbox, set, json!({"guardEvictions": true})).await;
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web-0"}}).to_string();
    let evict = format!("create --raw /api/v1/namespaces/{}/pods/web-0/eviction -f -", sandbox.namespace());
    let guard = "poddisruptionbudget/web-trueup-guard";
    let until_guarded =
        || sandbox.until(guard, |guard| guard["status"]["expectedPods"] == 2 && guard["spec"]["maxUnavailable"] == 0);
    until_guarded().await;
    sandbox.kubectl(&evict).stdin(eviction).may_fail().await.exits(1).says("disruption budget");

    old.set_cordoned(true).await;
    assert!(rig.until_condition("PodsPlaced", "NoOtherNode").await.is_ready());
    rig.assert_no_pod_went().await;
    let new = node("new").await;
    rig.pods.until(|pods| pods.replacements().len() == 2).await;
    let pods = rig.finish().await;
    assert_eq!((pods.removed(), pods.most_out(&rig.web.pods())), (vec!["web-1", "web-0"], 1));
    assert!(pods.latest().values().all(|pod| pod["spec"]["nodeName"] == new.name()));
    assert_eq!(*sandbox.get(ROLLOUT).await.condition("PodsPlaced"), Value::Null);

    sandbox.patch(guard, json!({"spec": {"maxUnavailable": 1}})).await;
    until_guarded().await;
    rig.edit(json!({"guardEvictions": false})).await;
    sandbox.until(guard, Value::is_null).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn beside_a_charts_budget_a_drain_waits_for_the_rollout_and_succeeds() {
    let sandbox = sandbox().await;
    let node = |name| Node::with_kubelet(name).label("pool", sandbox.namespace()).join(&sandbox);
    let old = node("old").await;
    let budget = |most: u32| {
        let spec = json!({"maxUnavailable": most, "selector": {"matchLabels": {"app": "web"}}});
        json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": spec})
    };
    let until_allowing = |most: u32, allowed: u32| {
        sandbox.until("poddisruptionbudget/web", move |it| {
            it["status"]["desiredHealthy"] == 3 - most && it["status"]["disruptionsAllowed"] == allowed
        })
    };
    sandbox.apply(budget(2)).await;
    let set = web().pod_spec("tolerations", sandbox.tolerations());
    let set = set.pod_spec("nodeSelector", json!({"pool": sandbox.namespace()}));
    let mut rig = Rig::start(&sandbox, set, json!({"guardEvictions": true})).await;
    until_allowing(2, 0).await;
    let new = node("new").await;

    // With no operator, nothing goes.
    rig.operator.kill();
    let mut drain = sandbox.kubectl(&format!("drain {}", old.name())).spawn();
    drain.until_printed("will retry").await;
    rig.assert_no_pod_went().await;

    // The chart's budget holds trueup too.
    sandbox.apply(budget(0)).await;
    rig.operator.restart();
    rig.until_condition("Ready", "DisruptionBudget").await;
    rig.assert_no_pod_went().await;

    sandbox.apply(budget(1)).await;
    drain.finish().await.exits(0);
    let pods = rig.finish().await;
    assert!(pods.latest().values().all(|pod| pod["spec"]["nodeName"] == new.name()));
    assert_eq!((pods.removed().len(), pods.most_out(&rig.web.pods())), (3, 1));

    // A budget counts a pod that has no controller as healthy, and not as expected.
    let mut stray = Template::Version(1).pod("web");
    (stray["apiVersion"], stray["kind"], stray["metadata"]["name"]) = ("v1".into(), "Pod".into(), "stray".into());
    sandbox.apply(stray).await;
    rig.until_condition("PodsPlaced", "BudgetOverlaps").await;
    sandbox.until("poddisruptionbudget/web-trueup-guard", |guard| guard["status"]["expectedPods"] == 3).await;
    sandbox.delete("pod/stray").await;

    until_allowing(1, 0).await;
    rig.edit(json!({"guardEvictions": false})).await;
    until_allowing(1, 1).await;
    rig.edit(json!({"guardEvictions": true})).await;
    until_allowing(1, 0).await;
    sandbox.kubectl("delete --cascade=foreground").arg(ROLLOUT).await;
    until_allowing(1, 1).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_leaves_a_node_that_an_autoscaler_removes() {
    let sandbox = sandbox().await;
    let node = |name| Node::with_kubelet(name).label("pool", sandbox.namespace()).join(&sandbox);
    let mut host = node("first").await;
    let set = web().replicas(1).pod_spec("tolerations", sandbox.tolerations());
    let set = set.pod_spec("nodeSelector", json!({"pool": sandbox.namespace()}));
    let rig = Rig::start(&sandbox, set, json!({"guardEvictions": true})).await;
    for (name, taint) in [("second", "karpenter.sh/disrupted"), ("third", "ToBeDeletedByClusterAutoscaler")] {
        sandbox.kubectl(&format!("taint node {} {taint}:NoSchedule", host.name())).await;
        sandbox.trueup(&format!("status node/{}", host.name())).await.says("an autoscaler is removing it");
        // An autoscaler adds a node only for a pod that waits.
        sandbox.until("pod/web-0", |pod| pod.condition("PodScheduled")["status"] == "False").await;
        host = node(name).await;
        rig.finish().await;
        assert_eq!(sandbox.get("pod/web-0").await["spec"]["nodeName"], host.name());
    }
}
