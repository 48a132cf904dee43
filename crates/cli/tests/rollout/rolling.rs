//! The main job.

use std::time::Duration;

use serde_json::{Value, json};
use trueup_testkit::{History, Object, Request, Sandbox, StatefulSet, Template};

use super::rig::{ROLLOUT, Rig, assert_says, rollout, sandbox, web};

/// How long `first` had been Ready when the second pod was told to go, by the cluster's own timestamps.
fn seconds_up_at_second_removal(pods: &History, first: &str) -> i64 {
    let time = |text: &Value| text.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    let second = pods.removals()[1];
    let (first, deletion) = (pods.at(second.version)[first], &second.object["metadata"]);
    assert!(first.is_ready(), "{pods}");
    let told = time(&deletion["deletionTimestamp"]) - deletion["deletionGracePeriodSeconds"].as_i64().unwrap();
    told - time(&first.condition("Ready")["lastTransitionTime"])
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn one_change_replaces_each_pod_once_and_then_nothing_is_written() {
    let sandbox = sandbox().await;
    let trace = sandbox.trace().await;
    let web = web().with_volumes().deploy(&sandbox).await;
    let mut operator = sandbox.operator().await;
    let pods = sandbox.record("pods").await;
    sandbox.trueup("adopt sts/web --soak 2s").await.exits(0);
    sandbox.trueup("wait sts/web").await.exits(0);
    let status = sandbox.record(ROLLOUT).await;

    web.set_template(Template::Version(2)).await;
    sandbox.trueup("wait sts/web --timeout 350s").await.exits(0);

    let (pods, history) = (pods.history().await, status.history().await);
    assert_eq!(pods.replacements(), ["web-2", "web-1", "web-0"], "{pods}");
    assert_eq!(pods.most_out(&web.pods()), 1, "{pods}");
    assert_eq!(history.readiness(), [true, false, true], "{history}");
    let transitions = history.transitions("Ready");
    let (left, returned) = (transitions[1].version, transitions.last().unwrap().version);
    assert!(left < pods.removals()[0].version, "Ready must leave before the first pod does");
    let revision = &sandbox.get("sts/web").await["status"]["updateRevision"];
    let is_done = |pod: &&Value| pod.is_ready() && pod["metadata"]["labels"]["controller-revision-hash"] == *revision;
    assert_eq!(pods.at(returned).into_values().filter(is_done).count(), 3, "Ready returned early:\n{pods}");
    trace.assert_clean().await;

    // Events are sent after the status, so the one for Ready is the last write.
    let events = sandbox.record("events").await;
    let count = |all: &History, reason: &str| {
        all.latest()
            .values()
            .filter(|e| e["involvedObject"]["kind"] == "StatefulRollout" && e["reason"] == reason)
            .count()
    };
    let events = events.until(|all| count(all, "Ready") == 2 && count(all, "StepStarted") == 3).await;
    let sent = events.latest().values().filter(|event| event["involvedObject"]["kind"] == "StatefulRollout").count();
    assert_eq!(sent, 5, "with no driver, a step has one Event");
    sandbox
        .until_requests(|all| {
            all.iter().filter(|request| request.resource == "events" && request.is_write()).count() == sent
        })
        .await;
    let writes = sandbox.writes();
    assert_eq!(writes.iter().filter(|write| write.resource == "pods/eviction").count(), 3);
    let to_pods: Vec<&str> = writes.iter().filter(|write| write.resource == "pods").map(|write| &*write.verb).collect();
    assert_eq!(to_pods, ["patch"], "the trial is recorded once, and a serving pod leaves only by eviction");

    after_a_whole_pass(&sandbox).await;
    operator.restart();
    after_a_whole_pass(&sandbox).await;
    assert!(operator.is_running());
    assert_eq!(sandbox.writes(), writes);
}

/// A resource has one pass at a time, so one has ended once the next has begun.
async fn after_a_whole_pass(sandbox: &Sandbox) {
    let passes = |all: &[Request]| {
        all.iter().filter(|r| r.by_operator && r.verb == "get" && r.resource == "statefulsets").count()
    };
    for _ in 0..2 {
        let before = passes(&sandbox.requests());
        sandbox
            .patch(ROLLOUT, json!({"metadata": {"annotations": {"poked": jiff::Timestamp::now().to_string()}}}))
            .await;
        sandbox.until_requests(|all| passes(all) > before).await;
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollout_at_rest_is_not_written_as_time_passes() {
    let sandbox = sandbox().await;
    web().deploy(&sandbox).await;
    let mut operator = sandbox.operator().await;
    sandbox.trueup("adopt sts/web").await.exits(0);
    sandbox.trueup("wait sts/web").await.exits(0);
    sandbox.until_requests(|all| all.iter().any(|request| request.resource == "events" && request.is_write())).await;
    let writes = sandbox.writes();

    for _ in 0..2 {
        // Silence has no event to wait for.
        tokio::time::sleep(Duration::from_secs(30)).await;
        assert!(operator.is_running());
        assert_eq!(sandbox.writes(), writes);
        operator.restart();
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_larger_budget_is_used_only_after_the_first_pod_has_soaked() {
    let sandbox = sandbox().await;
    let rig =
        Rig::start(&sandbox, web().replicas(4).policy("Parallel"), json!({"maxUnavailable": "50%", "soak": "3s"}))
            .await;
    sandbox.hold("web-2");
    sandbox.hold("web-1");
    rig.web.set_template(Template::Version(2)).await;
    let pods = rig.pods.until(|pods| pods.replacements().len() == 3).await;
    assert!(seconds_up_at_second_removal(&pods, "web-3") >= 3, "{pods}");

    sandbox.let_start("web-2");
    sandbox.let_start("web-1");
    let pods = rig.finish().await;
    assert_eq!(pods.removed(), ["web-3", "web-2", "web-1", "web-0"]);
    assert_eq!(pods.most_out(&rig.web.pods()), 2);
    rig.assert_one_departure().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn ordinals_that_start_elsewhere_and_min_ready_seconds_are_honoured() {
    let sandbox = sandbox().await;
    let set = web().spec("ordinals", json!({"start": 5})).spec("minReadySeconds", json!(3));
    let rig = Rig::start(&sandbox, set, json!({"partition": 1})).await;
    rig.web.set_template(Template::Version(2)).await;
    let pods = rig.finish().await;
    assert_eq!(pods.replacements(), ["web-7", "web-6"]);
    assert!(seconds_up_at_second_removal(&pods, "web-7") >= 3, "{pods}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn several_sets_roll_in_order_each_only_while_the_rest_are_whole() {
    let sandbox = sandbox().await;
    let zone = StatefulSet::new("zone").replicas(2).on_delete().deploy(&sandbox).await;
    let rig = Rig::start(&sandbox, web().replicas(2), json!({"statefulSets": ["zone", "web"]})).await;
    sandbox.set_ready("web-1", false).await;
    zone.set_template(Template::Version(2)).await;
    assert_says(&rig.until_overdue("OtherSetNotWhole").await, "Stalled", &["zone-1", "web-1"]);
    rig.assert_no_pod_went().await;

    rig.relax_deadline().await;
    sandbox.set_ready("web-1", true).await;
    rig.web.set_template(Template::Version(2)).await;
    let pods = rig.finish().await;
    assert_eq!(pods.replacements(), ["zone-1", "zone-0", "web-1", "web-0"]);
    assert_eq!(pods.most_out(&[zone.pods(), rig.web.pods()].concat()), 1);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn rollouts_of_one_application_take_turns() {
    let sandbox = sandbox().await;
    let other = StatefulSet::new("other").replicas(2).on_delete().deploy(&sandbox).await;
    let mut rig = Rig::start(&sandbox, web().replicas(2), json!({"application": "shop"})).await;
    sandbox
        .apply(rollout("other", json!({"application": "shop", "selector": {"matchLabels": {"app": "other"}}})))
        .await;
    sandbox.until("statefulrollout/other", Value::is_ready).await;

    // So that both start in the same instant.
    rig.operator.kill();
    rig.web.set_template(Template::Version(2)).await;
    other.set_template(Template::Version(2)).await;
    rig.operator.restart();
    sandbox.trueup("wait statefulrollouts --timeout 350s").await.exits(0);
    let pods = rig.pods.history().await;
    assert_eq!(pods.replacements().len(), 4, "{pods}");
    assert_eq!(pods.most_out(&[other.pods(), rig.web.pods()].concat()), 1, "{pods}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_lost_outside_a_rollout_is_degraded() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web(), json!({})).await;
    sandbox.set_ready("web-1", false).await;
    let degraded = rig.until_reason("Degraded").await;
    assert_says(&degraded, "Ready", &["web-1"]);
    assert_eq!(degraded.condition("Available")["status"], "True");
    sandbox.set_ready("web-1", true).await;
    assert!(rig.finish().await.removed().is_empty());
    rig.assert_one_departure().await;
}
