//! `adopt`, `release` and `plan`, none of which needs an operator.

use serde_json::{Value, json};
use trueup_testkit::{Command, Template};

use super::rig::{ROLLOUT, rollout, sandbox, web};

#[tokio::test]
async fn bad_flags_are_explained_before_any_cluster_is_asked() {
    let trueup = |words: &str| Command::new(env!("CARGO_BIN_EXE_trueup"), words).env("KUBECONFIG", "absent");
    for (flags, complaint) in [
        ("--soak 5", "must be a duration"),
        ("--max-unavailable 0", "must be a number from 1"),
        ("--driver http --port 80 --drain drain", "must be a path that starts with /"),
        ("--driver http --port 0 --gate /safe", "invalid value '0'"),
        ("--driver http --port 80", "needs at least one of --gate"),
        ("--driver http --port 80 --gate /safe --mode Auto", "--driver http takes no --mode"),
        ("--driver http --gate /safe", "--driver http needs --port"),
        ("--driver http --port 80 --gate /safe --undo /drain", "--undo needs a --drain"),
        ("--driver none --port 80", "--driver none takes no --port"),
        ("--driver exec --container db", "needs a command"),
        ("--release shop", "cannot be used with"),
        ("--driver opensearch", "--driver elasticsearch needs --service"),
        ("--driver elasticsearch --service search:9200", "bare name of a Service"),
        ("--driver elasticsearch --service search --gate /safe", "--driver elasticsearch takes no --gate"),
    ] {
        trueup(&format!("adopt sts/web {flags}")).await.exits(2).says(complaint);
    }

    let help = trueup("adopt --help").await.exits(0).says("[OPTIONS] [sts/NAME]\n");
    assert!(!help.stdout.contains("sro/"), "{help}");
    for command in ["plan", "pause", "resume", "retry"] {
        trueup(&format!("{command} --help")).await.exits(0).says("[OPTIONS] <TYPE/NAME>\n");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn adopt_refuses_a_rollout_that_is_going_or_is_for_other_sets() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    web().replicas(0).deploy(&sandbox).await;
    sandbox.apply(rollout("web", json!({"statefulSets": ["other"]}))).await;
    sandbox.trueup("adopt sts/web").await.exits(2).says("exists, for other sets");
    assert_eq!(sandbox.get(ROLLOUT).await["spec"]["statefulSets"], json!(["other"]));

    let held = json!({"metadata": {"finalizers": ["trueup.dev/undo"]}, "spec": {"statefulSets": ["web"]}});
    sandbox.patch(ROLLOUT, held).await;
    sandbox.delete(ROLLOUT).await;
    let refused = sandbox.trueup("adopt sts/web").await;
    sandbox.patch(ROLLOUT, json!({"metadata": {"finalizers": null}})).await;
    refused.exits(2).says("is being deleted");
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"]["type"], "RollingUpdate");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn release_undoes_adopt_and_neither_restarts_a_pod() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let web = web().replicas(1).deploy(&sandbox).await;
    let (before, pods) = (sandbox.get("sts/web").await, sandbox.record("pods").await);

    let printed =
        sandbox.trueup("adopt sts/web --dry-run --driver http --port 8080 --gate /safe").await.exits(0).stdout;
    sandbox.kubectl("apply --dry-run=server -f -").stdin(printed).await;
    assert_eq!((&sandbox.get("sts/web").await["spec"], sandbox.get(ROLLOUT).await), (&before["spec"], Value::Null));

    for _ in 0..2 {
        let adopted = sandbox.trueup("adopt sts/web").await.exits(0);
        assert!(!adopted.stderr.contains("warning"), "{adopted}");
    }
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"], json!({"type": "OnDelete"}));
    assert_eq!(sandbox.get(ROLLOUT).await["status"], json!({"observedGeneration": -1}));
    // Other flags are refused with the edit that meets them, and then pass.
    for flags in ["--soak 1s", "--driver http --port 8080 --gate /safe", "--driver etcd --port 8080"] {
        let adopt = || sandbox.trueup(&format!("adopt sts/web --force {flags}"));
        let refusal = adopt().await.exits(2).says("already claims").stderr.replace('\'', "");
        sandbox.kubectl(refusal.split('`').nth(1).unwrap().strip_prefix("kubectl ").unwrap()).await;
        adopt().await.exits(0);
    }
    sandbox.trueup("adopt sts/web --driver none").await.exits(2).says("with the driver etcd");

    sandbox.trueup("release sts/web").await.exits(0);
    let after = sandbox.get("sts/web").await;
    // Only the count has left kubectl's record, where the next apply that states it puts it back.
    let annotations = |set: &Value| {
        let mut all = set["metadata"]["annotations"].clone();
        let applied = &mut all["kubectl.kubernetes.io/last-applied-configuration"];
        *applied = serde_json::from_str(applied.as_str().unwrap()).unwrap();
        applied["spec"].as_object_mut().unwrap().remove("replicas");
        all
    };
    assert_eq!((&after["spec"], annotations(&after)), (&before["spec"], annotations(&before)));
    assert_eq!(sandbox.get(ROLLOUT).await, Value::Null);
    assert!(pods.history().await.removed().is_empty());
    web.set_template(Template::Version(2)).await;
    pods.until(|pods| pods.times_replaced("web-0") == 1).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn adopt_refuses_an_unfinished_partition_and_release_keeps_one() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let held = json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 1}});
    let web = web().replicas(1).spec("updateStrategy", held.clone()).deploy(&sandbox).await;
    web.set_template(Template::Version(2)).await;
    sandbox.trueup("adopt sts/web").await.exits(2).says("partition 1");
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"], held);

    sandbox.patch("sts/web", json!({"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}})).await;
    sandbox.apply(rollout("web", json!({"partition": 1}))).await;
    sandbox.trueup("release statefulrollout/web").await.exits(0);
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"], held);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn plan_lists_the_pods_in_order_and_changes_nothing() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let web = web().on_delete().deploy(&sandbox).await;
    sandbox.trueup("plan sts/web").await.exits(0).says("not adopted").says("No pod would go");
    let generation = web.set_template(Template::Version(2)).await["metadata"]["generation"].clone();
    sandbox.until("sts/web", |set| set["status"]["observedGeneration"] == generation).await;
    let plan = async || {
        let plan = sandbox.trueup("plan sts/web -o json").await.exits(0).json();
        let going = plan["going"].as_array().unwrap().iter();
        (going.map(|pod| format!("{} {}", pod["pod"], pod["causes"]).replace('"', "")).collect::<Vec<_>>(), plan)
    };
    let (going, document) = plan().await;
    assert_eq!(going, ["web-2 [Outdated]", "web-1 [Outdated]", "web-0 [Outdated]"]);
    assert_eq!(document["waitingFor"], Value::Null);

    sandbox.set_ready("web-0", false).await;
    sandbox.apply(rollout("web", json!({"replicas": 2, "paused": true}))).await;
    let (going, document) = plan().await;
    assert_eq!(going, ["web-0 [Outdated]", "web-2 [ScaleDown]", "web-1 [Outdated]"]);
    assert_eq!(document["waitingFor"]["reason"], "Paused");
    assert_eq!(document["warnings"][0]["reason"], "OperatorNotSeen");
    sandbox.trueup("plan sro/web").await.exits(0).says(&format!("runs for namespace {}", sandbox.namespace()));
    assert_eq!(sandbox.writes(), []);
    sandbox.trueup("plan sts/absent").await.exits(2).says("no StatefulSet absent");

    // Only the operator knows of a right that it lacks.
    let conditions = [("Ready", "False"), ("Stalled", "True")].map(|(kind, status)| {
        json!({
            "type": kind, "status": status, "reason": "RequestFailed", "message": "could not list nodes",
            "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z",
        })
    });
    let status = json!({"status": {"observedGeneration": 1, "conditions": conditions}});
    sandbox.kubectl("patch sro web --subresource status --type merge -p").arg(status.to_string()).await;
    sandbox.trueup("plan sts/web").await.exits(0).says("Warning (RequestFailed): could not list nodes");
}
