//! `--release`: Helm's status, manifest and hooks.

use serde_json::{Value, json};
use trueup_testkit::Template;

use super::{Tool, chart, reader, sandbox, stream};
use crate::verdicts::{deployment, job, verdicts};

fn hook(name: &str, script: &str, events: &str, deletion: &str) -> Value {
    let mut job = job(name, script);
    job["metadata"]["annotations"] = json!({"helm.sh/hook": events, "helm.sh/hook-delete-policy": deletion});
    job
}

fn settings(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"mode": "fast"}})
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_release_is_awaited_with_the_hooks_that_ran_for_it() {
    let sandbox = sandbox().await;
    let mut wait = sandbox.trueup("wait --release shop -o json").env("KUBECONFIG", reader(&sandbox).await).spawn();
    wait.until_printed("Helm has no such release").await;
    let manifests = stream(&[
        deployment("api", Template::Version(1)),
        hook("kept", "true", "post-install", "before-hook-creation"),
        hook("cleaned", "true", "pre-install", "hook-succeeded"),
        hook("later", "true", "pre-upgrade", "before-hook-creation"),
        hook("test", "false", "test", "before-hook-creation"),
    ]);
    Tool::Helm.deploy(&sandbox, &manifests).await;
    assert_eq!(verdicts(&wait.finish().await.exits(0)), ["shop Ready", "api Ready", "kept Ready"]);

    sandbox.helm("test shop").may_fail().await.exits(1);
    sandbox.trueup("status --release shop").await.exits(0);
    sandbox
        .trueup("status -f -")
        .stdin(sandbox.helm("template shop").arg(sandbox.path("chart")).await.stdout)
        .await
        .exits(0);
    sandbox.kubectl("set env deploy/api VERSION=2").await;
    sandbox.trueup("status --release shop").await.exits(3).says("NotApplied");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_failed_upgrade_fails_the_gate_and_keeps_its_secrets() {
    let sandbox = sandbox().await;
    let secret =
        |key: &str| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "data": {"a": key}});
    let migration = |script| hook("migrate", script, "pre-install,pre-upgrade", "before-hook-creation");
    Tool::ClientSideHelm.deploy(&sandbox, &stream(&[secret("b2s="), migration("true")])).await;

    let upgrade = async |objects: &[Value]| {
        let upgrade = sandbox.helm("upgrade shop --server-side=false").arg(chart(&sandbox, &stream(objects)));
        upgrade.may_fail().await.exits(1)
    };
    upgrade(&[secret("hunter2!")]).await.says("hunter2");
    let output = sandbox.trueup("wait --release shop").await.exits(1).says("revision 2 is failed");
    assert!(!output.to_string().contains("hunter2"), "{output}");

    upgrade(&[secret("bmV3"), migration("echo no such table; exit 3")]).await;
    sandbox.trueup("wait --release shop --logs").await.exits(1).says("code 3").says("| no such table");
    let manifest = sandbox.helm("get manifest shop").await.stdout;
    sandbox
        .trueup("wait -f - --timeout 1s")
        .stdin(manifest)
        .await
        .exits(3)
        .says("data.a is not what the manifest says");

    sandbox.helm("rollback shop 1").await;
    sandbox.trueup("wait --release shop").await.exits(0).says("Rollback to 1");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_later_revision_is_followed_and_a_rollback_is_a_failure() {
    let sandbox = sandbox().await;
    let unfinished = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"},
        "spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}},
    });
    let begin = async || {
        Tool::Helm.deploy(&sandbox, &stream(std::slice::from_ref(&unfinished))).await;
        let mut wait = sandbox.trueup("wait --release shop -o json").spawn();
        wait.until_printed("ingress/web: Progressing").await;
        wait
    };
    let wait = begin().await;
    Tool::Helm.deploy(&sandbox, &stream(&[settings("a")])).await;
    let output = wait.finish().await.exits(0).says("it came after 1 during the wait");
    assert_eq!(verdicts(&output), ["shop Ready", "a Ready"]);

    let wait = begin().await;
    sandbox.helm("rollback shop").await;
    wait.finish().await.exits(1).says("RolledBack").says("revision 3 was rolled back to 2");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_uninstall_is_awaited_but_for_what_helm_keeps() {
    let sandbox = sandbox().await;
    let (mut slow, mut kept) = (settings("slow"), settings("kept"));
    slow["metadata"]["finalizers"] = json!(["example.com/slow"]);
    kept["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
    Tool::Helm.deploy(&sandbox, &stream(&[slow, kept])).await;

    let mut wait = sandbox.trueup("wait --release shop --for=delete").spawn();
    wait.until_printed("release/shop: Progressing").await;
    sandbox.helm("uninstall shop").await;
    wait.until_printed("release/shop: Ready").await;
    wait.until_printed("example.com/slow").await;
    sandbox.patch("cm/slow", json!({"metadata": {"finalizers": null}})).await;
    wait.finish().await.exits(0);
}
