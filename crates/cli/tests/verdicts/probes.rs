//! Probes, and trouble that the kubelet retries. What is true is read from the pods.

use serde_json::{Value, json};
use trueup_testkit::{Node, Object, Sandbox, Template};

use super::{deployment, job, sandbox};

/// A Deployment of one web server that has the page `/` and no other. As process 1 it ignores SIGTERM.
fn server(probes: &[(&str, &str)]) -> Value {
    let script = "echo up >/tmp/index.html; exec httpd -f -p 8080 -h /tmp";
    let mut container = json!({"name": "app", "image": "lab.local/busybox:1", "command": ["sh", "-c", script]});
    for (probe, path) in probes {
        let request = json!({"path": path, "port": 8080});
        container[probe] =
            json!({"httpGet": request, "initialDelaySeconds": 2, "periodSeconds": 3, "timeoutSeconds": 3});
    }
    let mut server = deployment("api", Template::Version(1));
    server["spec"]["template"]["spec"] = json!({"terminationGracePeriodSeconds": 2, "containers": [container]});
    server
}

async fn only_pod(sandbox: &Sandbox) -> Value {
    sandbox.list("pods").await.remove(0)
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_wrong_liveness_probe_never_passes_and_is_named_as_the_killer() {
    let sandbox = sandbox().await;
    sandbox.apply(server(&[("livenessProbe", "/absent")])).await;

    let output = sandbox.trueup("wait deploy/api -o json").await.exits(1).says("Liveness probe failed");
    let item = &output.json()["items"][0];
    assert_eq!((&item["reason"], &item["available"]), (&json!("LivenessProbeFailed"), &json!(false)), "{output}");
    let why =
        "was killed for failing its liveness probe (GET /absent on port 8080): HTTP probe failed with statuscode: 404";
    assert_eq!(item["causes"][0]["message"], format!("container app {why}"));
    let container = &only_pod(&sandbox).await["status"]["containerStatuses"][0];
    assert!(container["restartCount"].as_u64() >= Some(3), "{container}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_wrong_liveness_probe_is_caught_by_a_user_who_may_not_read_events() {
    let sandbox = sandbox().await;
    sandbox.kubectl("create role blind --verb get,list,watch --resource deployments,replicasets,pods").await;
    sandbox.kubectl("create rolebinding blind --role blind --user blind").await;
    sandbox.until_allowed("blind", "list pods").await;
    sandbox.apply(server(&[("livenessProbe", "/absent")])).await;

    let wait = sandbox.trueup("wait deploy/api -o json").env("KUBECONFIG", sandbox.kubeconfig_as("blind", &[]));
    let output = wait.await.exits(1).says("judged without events");
    let message = output.json()["items"][0]["causes"][0]["message"].to_string();
    assert!(message.contains("code 137") && message.contains("its liveness probe"), "{output}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_right_liveness_probe_passes_once_it_has_run() {
    let sandbox = sandbox().await;
    let mut server = server(&[("readinessProbe", "/")]);
    let probe = json!({"exec": {"command": ["touch", "/tmp/probed"]}, "initialDelaySeconds": 10, "periodSeconds": 2, "timeoutSeconds": 5});
    server["spec"]["template"]["spec"]["containers"][0]["livenessProbe"] = probe;
    sandbox.apply(server).await;

    sandbox.trueup("wait deploy/api").await.exits(0);
    sandbox.kubectl("exec deploy/api -- test -e /tmp/probed").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_readiness_or_startup_probe_that_fails_is_named_while_the_wait_lasts() {
    for (probe, name) in [("readinessProbe", "Readiness"), ("startupProbe", "Startup")] {
        let sandbox = sandbox().await;
        sandbox.apply(server(&[(probe, "/absent")])).await;

        let mut wait = sandbox.trueup("wait deploy/api").spawn();
        wait.until_printed(&format!("({name}ProbeFailed)")).await;
        wait.until_printed("HTTP probe failed with statuscode: 404").await;
        assert!(wait.is_running());
        wait.kill().await.says("GET /absent on port 8080");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_missing_secret_fails_the_gate_until_it_is_made() {
    let sandbox = sandbox().await;
    let mut server = server(&[("readinessProbe", "/")]);
    let pod = &mut server["spec"]["template"]["spec"];
    pod["volumes"] = json!([{"name": "tls", "secret": {"secretName": "tls"}}]);
    pod["containers"][0]["volumeMounts"] = json!([{"name": "tls", "mountPath": "/tls"}]);
    sandbox.apply(server).await;
    let gate = || sandbox.trueup("wait deploy/api --grace-start-error 10s");
    gate().await.exits(1).says("FailedMount").says("secret \"tls\" not found");
    gate().await.exits(1).says("FailedMount");

    sandbox.kubectl("create secret generic tls --from-literal key=value").await;
    gate().await.exits(0);
    assert!(only_pod(&sandbox).await.is_ready());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_job_whose_pod_is_deleted_still_gives_its_exit_code_and_its_log() {
    let sandbox = sandbox().await;
    let mut migration = job("migrate", "echo no such table; exit 3");
    migration["spec"]["backoffLimit"] = json!(2);
    migration["spec"]["template"]["spec"]["restartPolicy"] = json!("OnFailure");
    let mut wait = sandbox.trueup("wait job/migrate --logs -o json").spawn();
    wait.until_printed("Missing").await;
    sandbox.apply(migration).await;

    let output = wait.finish().await.exits(1);
    let item = &output.json()["items"][0];
    assert_eq!(item["reason"], "BackoffLimitExceeded");
    assert!(item["causes"][0]["message"].to_string().contains("code 3"), "{output}");
    assert_eq!(item["logs"][0]["lines"], json!(["no such table"]), "{output}");

    sandbox.until(&format!("pod/{}", item["causes"][0]["name"].as_str().unwrap()), Value::is_null).await;
    sandbox.trueup("status job/migrate --logs -o json").await.exits(1).says("run it again with `trueup wait --logs`");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_daemon_set_is_ready_though_a_taint_has_left_a_pod_behind() {
    let sandbox = sandbox().await;
    let join = |name| Node::with_kubelet(name).label("agents", sandbox.namespace()).join(&sandbox);
    let (_plain, tainted) = (join("plain").await, join("tainted").await);
    let mut agent = deployment("agent", Template::Version(1));
    agent["kind"] = json!("DaemonSet");
    let pod = &mut agent["spec"]["template"]["spec"];
    (pod["nodeSelector"], pod["tolerations"]) = (json!({"agents": sandbox.namespace()}), sandbox.tolerations());
    sandbox.apply(agent).await;
    sandbox.until("daemonset/agent", |agent| agent["status"]["numberAvailable"] == 2).await;

    sandbox.kubectl(&format!("taint node {} retiring:NoSchedule", tainted.name())).await;
    // The controller does not always count again for a new taint, but it does for an edit.
    sandbox.patch("daemonset/agent", json!({"spec": {"revisionHistoryLimit": 5}})).await;
    sandbox.until("daemonset/agent", |agent| agent["status"]["numberMisscheduled"] == 1).await;
    sandbox.trueup("wait daemonset/agent").await.exits(0).says("1 of 1 pod updated and available").says("NoSchedule");
    assert_eq!(sandbox.list("pods").await.iter().filter(|pod| pod.is_ready() && !pod.is_terminating()).count(), 2);
}
