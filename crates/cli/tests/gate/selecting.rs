//! What a gate leaves out, what it does about Jobs that have gone, and waiting for a deletion.

use serde_json::{Value, json};
use trueup_testkit::{Object, StatefulSet};

use super::{sandbox, stream};
use crate::verdicts::{job, verdicts};

fn ingress(name: &str) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name},
        "spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}},
    })
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn what_is_left_out_is_neither_judged_nor_read() {
    let sandbox = sandbox().await;
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}});
    let file = stream(&[StatefulSet::new("web").replicas(0).manifest(), ingress("a"), ingress("b"), secret]);
    sandbox.apply(&file).await;
    sandbox.kubectl("create rolebinding viewer --clusterrole view --user viewer").await;
    sandbox.until_allowed("viewer", "list sts").await;
    let kubeconfig = sandbox.kubeconfig_as("viewer", &[]);
    let file = file + "---\n{apiVersion: example.com/v1, kind: Monitor, metadata: {name: web}}";
    let gate =
        |words: &str| sandbox.trueup(words).arg("-f-").arg("-ojson").stdin(file.clone()).env("KUBECONFIG", &kubeconfig);

    gate("status").await.exits(2).says("`--exclude TYPE` leaves a type out");
    let output = gate("wait --exclude secrets,ing --exclude monitor").await.exits(0);
    assert_eq!(verdicts(&output), ["web Ready"]);
    let output = gate("status --exclude secrets,monitors,ingress/a,ingres")
        .await
        .exits(3)
        .says("--exclude ingres leaves nothing");
    assert_eq!(verdicts(&output), ["web Ready", "b Progressing"]);

    sandbox.kubectl("annotate ingress/b trueup.dev/exclude=true").await;
    gate("wait --exclude secrets,monitors,ingress/a").await.exits(0).says("left out by their annotation: ingress/b");
    let changed = file.replace("number: 80", "number: 81");
    let output = gate("status --exclude secrets,monitors,ingress/a").stdin(changed).await.exits(3);
    assert_eq!(verdicts(&output), ["web Ready", "b Progressing"], "the annotation hides no change");
    sandbox.trueup("wait sts,ing --exclude ing/a").await.exits(0);
    sandbox.trueup("status ing/b").await.exits(3).says("Progressing");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_job_that_has_gone_by_its_ttl_is_judged_by_its_events() {
    let sandbox = sandbox().await;
    let brief = |name, script| {
        let mut job = job(name, script);
        job["spec"]["ttlSecondsAfterFinished"] = json!(0);
        job.to_string()
    };
    let jobs = sandbox.record("jobs").await;
    sandbox.apply(brief("good", "true") + &brief("bad", "false")).await;
    jobs.until(|history| ["good", "bad"].iter().all(|name| history.states(name).any(|job| !job.is_null()))).await;
    for name in ["job/good", "job/bad"] {
        sandbox.until(name, Value::is_null).await;
    }
    let gate = |words, file: String| sandbox.trueup(words).arg("-f-").stdin(file);
    gate("wait", brief("good", "true")).await.exits(0).says("its TTL has removed it");
    gate("wait", brief("bad", "false")).await.exits(1).says("BackoffLimitExceeded");
    gate("status", brief("new", "true")).await.exits(3).says("--exclude job/new");
    gate("status", brief("good", "true").replace("busybox:1", "busybox:2")).await.exits(3).says("Missing");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_deletion_is_awaited_through_its_finalizers() {
    let sandbox = sandbox().await;
    let mut done = job("done", "true");
    done["metadata"]["finalizers"] = json!(["example.com/slow"]);
    done["spec"]["ttlSecondsAfterFinished"] = json!(3600);
    sandbox.apply(done).await;
    sandbox.trueup("wait job/done").await.exits(0);
    sandbox.trueup("wait job/done --for=delete --timeout 0").await.exits(3).says("NotDeleted");

    let mut waits = ["job/done", "jobs"].map(|what| sandbox.trueup("wait --for delete").arg(what).spawn());
    sandbox.delete("job/done").await;
    for wait in &mut waits {
        wait.until_printed("waiting for finalizers").await;
    }
    sandbox.patch("job/done", json!({"metadata": {"finalizers": null}})).await;
    for wait in waits {
        wait.finish().await.exits(0);
    }
    sandbox.trueup("wait job/done --for=delete").await.exits(0).says("Deleted");
    sandbox.trueup("wait --for=delete").await.exits(2).says("needs a type");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_pod_that_is_made_anew_under_its_name_has_been_deleted() {
    let sandbox = sandbox().await;
    StatefulSet::new("web").replicas(1).deploy(&sandbox).await;
    let old = sandbox.get("pod/web-0").await;
    let mut wait = sandbox.trueup("wait pod/web-0 --for=delete").spawn();
    wait.until_printed("is not being deleted").await;
    sandbox.delete("pod/web-0").await;
    wait.finish().await.exits(0);
    let now = sandbox.get("pod/web-0").await;
    assert!(now.is_null() || now.uid() != old.uid());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_type_whose_server_is_down_is_neither_unknown_nor_deleted() {
    let sandbox = sandbox().await;
    // In the lab itself, it would hold up the deletion of every namespace.
    let cluster = sandbox.second_api_server().await;
    let broken = json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.down.example.com"},
        "spec": {
            "group": "down.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
            "service": {"namespace": "default", "name": "absent"}, "insecureSkipTLSVerify": true,
        },
    });
    cluster.kubectl("create -f -").stdin(broken.to_string()).await;
    let gadget = "{apiVersion: down.example.com/v1, kind: Gadget, metadata: {name: a}}";
    let mut wait = cluster.trueup("--context second wait -f -").stdin(gadget).spawn();
    wait.until_printed("the server of down.example.com/v1 is down").await;
    cluster
        .trueup("--context second wait -f - --for=delete --timeout 0")
        .stdin(gadget)
        .await
        .exits(3)
        .says("ApiUnavailable");
    cluster.trueup("--context second status gadgets").await.exits(2).says("the server of down.example.com/v1 is down");
}
