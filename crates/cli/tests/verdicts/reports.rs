//! What users of other tools have reported as wrong, where it takes a wait or a cluster to show.

use serde_json::json;
use trueup_testkit::{Object, StatefulSet, Template};

use super::widgets::Widgets;
use super::{deployment, job, sandbox, until_watching, verdicts};

/// <https://github.com/helm/helm/issues/12847>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_ready_that_shows_no_generation_has_to_last() {
    let sandbox = sandbox().await;
    let widget = Widgets::create(&sandbox).await;
    widget.report("True", "Installed", None).await;
    widget.resize(2).await;
    sandbox.trueup("wait --timeout 1s").arg(widget.name()).await.exits(3).says("not yet for long enough");

    let mut wait = sandbox.trueup("wait --settle 10m").arg(widget.name()).spawn();
    wait.until_printed("waiting to see that this lasts").await;
    widget.report("False", "Resizing", None).await;
    wait.until_printed("Progressing").await;

    widget.report("True", "Installed", None).await;
    sandbox.trueup("wait").arg(widget.name()).await.exits(0).says("waiting to see that this lasts");
}

/// <https://github.com/argoproj/argo-cd/issues/28522>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn ready_false_alone_does_not_end_a_wait() {
    let sandbox = sandbox().await;
    let widget = Widgets::create(&sandbox).await;
    widget.report("False", "HPAMetricsUnavailable", Some(1)).await;
    let wait = sandbox.trueup("wait").arg(widget.name()).spawn();
    until_watching(&sandbox, "widgets", 1).await;
    widget.report("True", "Active", Some(1)).await;
    wait.finish().await.exits(0).says("Progressing");
}

/// <https://github.com/argoproj/argo-cd/issues/29201>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_claim_that_waits_for_its_first_consumer_is_no_obstacle() {
    let sandbox = sandbox().await;
    let namespace = sandbox.get(&format!("namespace/{}", sandbox.namespace())).await;
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": namespace.name(), "uid": namespace.uid()});
    let class = json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass",
        "metadata": {"name": namespace.name(), "ownerReferences": [owner]},
        "provisioner": "example.com/none", "volumeBindingMode": "WaitForFirstConsumer",
    });
    let spec = json!({
        "storageClassName": namespace.name(),
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}},
    });
    let claim =
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec});
    sandbox.apply(format!("{class}{claim}")).await;

    sandbox.trueup("wait pvc/data").await.exits(0);
    assert_eq!(sandbox.get("pvc/data").await["status"]["phase"], "Pending");
}

/// <https://github.com/kubernetes/kubectl/issues/1120>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_selection_follows_a_pod_that_is_replaced() {
    let sandbox = sandbox().await;
    sandbox.apply(deployment("api", Template::Version(1))).await;
    sandbox.until("deploy/api", |api| api["status"]["availableReplicas"] == 1).await;
    let first = sandbox.list("pods").await[0].name().to_owned();
    sandbox.set_ready(&first, false).await;

    let wait = sandbox.trueup("wait pods -l app=api -o json").spawn();
    until_watching(&sandbox, "pods", 1).await;
    sandbox.delete(&format!("pod/{first}")).await;
    let output = wait.finish().await.exits(0);
    let successor = sandbox.list("pods").await[0].name().to_owned();
    assert_ne!(successor, first);
    assert_eq!(verdicts(&output), [format!("{successor} Ready")]);
}

/// <https://github.com/helm/helm/pull/32586>, <https://github.com/helm/helm/issues/30533>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_job_that_its_ttl_removes_keeps_its_outcome() {
    let sandbox = sandbox().await;
    let passes = sandbox.trueup("wait job/passes cm/gate").spawn();
    let fails = sandbox.trueup("wait job/fails").spawn();
    until_watching(&sandbox, "jobs", 2).await;
    let jobs = sandbox.record("jobs").await;
    for (name, script) in [("passes", "true"), ("fails", "false")] {
        let mut job = job(name, script);
        job["spec"]["ttlSecondsAfterFinished"] = json!(0);
        sandbox.apply(job).await;
    }
    fails.finish().await.exits(1).says("BackoffLimitExceeded");

    // The gate keeps this wait going until its Job has gone altogether.
    jobs.until(|history| history.states("passes").any(Object::is_terminating)).await;
    sandbox.until("job/passes", serde_json::Value::is_null).await;
    sandbox.kubectl("create configmap gate").await;
    passes.finish().await.exits(0);
}

/// <https://github.com/helm/helm/issues/3875>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_quota_that_rejects_every_pod_is_named_and_then_fails() {
    let sandbox = sandbox().await;
    sandbox.kubectl("create quota none --hard pods=0").await;
    sandbox.until("quota/none", |quota| !quota["status"]["used"].is_null()).await;
    sandbox.apply(deployment("api", Template::Version(1))).await;
    // A StatefulSet's status says nothing of this. Only its Events do.
    StatefulSet::new("web").create(&sandbox).await;
    sandbox.apply(job("load", "true")).await;
    let mut daemons = deployment("agent", Template::Version(1));
    daemons["kind"] = json!("DaemonSet");
    sandbox.apply(daemons).await;
    let waits = ["deploy/api", "sts/web", "job/load", "ds/agent"].map(|workload| {
        (
            sandbox.trueup("wait").arg(workload).spawn(),
            sandbox.trueup("wait --grace-start-error 2s").arg(workload).spawn(),
        )
    });
    for (mut patient, hasty) in waits {
        patient.until_printed("pods cannot be created: exceeded quota").await;
        hasty.finish().await.exits(1).says("FailedCreate");
    }
}

/// <https://github.com/helm/helm/pull/31897>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_unschedulable_pod_fails_only_when_its_grace_is_over() {
    let sandbox = sandbox().await;
    let label = format!("example.com/{}", sandbox.namespace());
    StatefulSet::new("web").replicas(1).pod_spec("nodeSelector", json!({&label: "yes"})).create(&sandbox).await;
    let patient = sandbox.trueup("wait sts/web").spawn();

    // Nothing changes while this runs out, so only a timer can end it.
    let hasty = sandbox.trueup("wait sts/web --grace-unschedulable 5s").await.exits(1).says("Unschedulable");
    assert!(!hasty.stderr.contains("timed out"), "{hasty}");

    sandbox.kubectl(&format!("label node lab {label}=yes")).await;
    let output = patient.finish().await;
    sandbox.kubectl(&format!("label node lab {label}-")).await;
    output.exits(0);
}

/// <https://github.com/kubernetes/kubernetes/issues/83242>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_wait_may_begin_before_its_objects_exist() {
    let sandbox = sandbox().await;
    let mut waits = ["wait sts/web", "wait sts -l app=web", "wait"].map(|words| sandbox.trueup(words).spawn());
    for (wait, absence) in waits.iter_mut().zip(["Missing", "nothing matches", "nothing matches"]) {
        wait.until_printed(absence).await;
    }
    StatefulSet::new("web").replicas(1).create(&sandbox).await;
    for wait in waits {
        wait.finish().await.exits(0).says("statefulset/web  Ready");
    }
}

/// <https://github.com/argoproj/argo-cd/issues/19126>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_suspended_job_blocks_only_if_the_user_wants_it_to() {
    let sandbox = sandbox().await;
    let mut later = job("later", "true");
    later["spec"]["suspend"] = json!(true);
    sandbox.apply(format!("{later}{}", deployment("api", Template::Version(1)))).await;
    let output = sandbox.trueup("wait deploy,job --allow-held -o json").await.exits(0);
    assert_eq!(verdicts(&output), ["api Ready", "later Held"]);
    sandbox.trueup("status deploy,job").await.exits(3);
}

/// <https://github.com/percona/percona-postgresql-operator/pull/869>
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_operator_is_not_believed_while_its_workload_rolls() {
    let sandbox = sandbox().await;
    let widget = Widgets::create(&sandbox).await;
    let stored = widget.report("True", "Installed", Some(1)).await;
    let web = StatefulSet::new("web").replicas(1).deploy(&sandbox).await;
    let owner = json!({"apiVersion": stored["apiVersion"], "kind": "Widget", "name": "w", "uid": stored.uid()});
    sandbox.patch("sts/web", json!({"metadata": {"ownerReferences": [owner]}})).await;
    sandbox.hold("web-0");
    web.set_template(Template::Version(2)).await;

    let mut wait = sandbox.trueup("wait").arg(widget.name()).spawn();
    wait.until_printed("pod web-0 not ready").await;
    assert!(wait.is_running());
    sandbox.let_start("web-0");
    wait.finish().await.exits(0).says("StatefulSet web");
}
