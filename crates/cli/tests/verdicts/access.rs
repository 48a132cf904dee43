//! How objects are found, read and shown: manifests, narrow rights, the number of requests, a terminal.

use serde_json::{Value, json};
use trueup_testkit::{Command, Sandbox, StatefulSet, Template};

use super::widgets::Widgets;
use super::{deployment, sandbox, verdicts};

/// A StatefulSet that needs no pod to be Ready.
fn idle_set(number: usize) -> Value {
    StatefulSet::new(&format!("set-{number}")).replicas(0).manifest()
}

async fn grant(sandbox: &Sandbox, user: &str, rights: &str) -> std::path::PathBuf {
    sandbox.kubectl(&format!("create role {user} {rights}")).await;
    sandbox.kubectl(&format!("create rolebinding {user} --role {user} --user {user}")).await;
    let kubeconfig = sandbox.kubeconfig_as(user, &[]);
    // The authorizer has a cache of its own.
    while sandbox.kubectl("auth can-i get sts").env("KUBECONFIG", &kubeconfig).may_fail().await.code != 0 {}
    kubeconfig
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_helm_release_can_be_piped_in() {
    let sandbox = sandbox().await;
    sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"k": "v"}});
    for (file, object) in [("api", deployment("api", Template::Version(1))), ("key", secret)] {
        sandbox.write(&format!("chart/templates/{file}.yaml"), serde_saphyr::to_string(&object).unwrap());
    }
    sandbox.helm("install app").arg(sandbox.path("chart")).await;

    let manifest = sandbox.helm("get manifest app").await.stdout;
    let output = sandbox.trueup("wait -f - -o json").stdin(manifest).await.exits(0);
    assert_eq!(verdicts(&output), ["key Ready", "api Ready"]);
    assert_eq!(sandbox.get("deploy/api").await["status"]["availableReplicas"], 1);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_manifest_may_come_before_its_definition_and_a_kind_with_no_status_need_only_exist() {
    let sandbox = sandbox().await;
    let widgets = Widgets::undefined(&sandbox);
    let mut wait = sandbox.trueup("wait -f -").stdin(widgets.manifest().to_string()).spawn();
    wait.until_printed("is its CRD installed?").await;
    widgets.define(false).await;
    wait.until_printed("does not exist").await;
    sandbox.apply(widgets.manifest()).await;
    wait.finish().await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_user_who_may_not_read_pods_gets_a_verdict_and_is_told() {
    let sandbox = sandbox().await;
    let kubeconfig = grant(&sandbox, "viewer", "--verb get,list,watch --resource sts,deploy,ds").await;
    sandbox.hold("web-0");
    StatefulSet::new("web").replicas(1).create(&sandbox).await;

    let mut wait = sandbox.trueup("wait").env("KUBECONFIG", &kubeconfig).spawn();
    wait.until_printed("Progressing").await;
    sandbox.let_start("web-0");
    wait.finish().await.exits(0).says("without pods, events");
    sandbox.trueup("status pods --kubeconfig").arg(&kubeconfig).await.exits(2).says("cannot list resource \"pods\"");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn requests_do_not_grow_with_the_objects() {
    let sandbox = sandbox().await;
    let mut manifests = String::new();
    let mut costs = Vec::new();
    for numbers in [0..10, 10..40] {
        let total = numbers.end;
        manifests.extend(numbers.map(|number| idle_set(number).to_string()));
        sandbox.apply(&manifests).await;
        let before = sandbox.requests().len();
        assert_eq!(verdicts(&sandbox.trueup("status sts -o json").await).len(), total);
        assert_eq!(verdicts(&sandbox.trueup("status -f - -o json").stdin(manifests.clone()).await).len(), total);
        // The log is written after the reply, so a last request marks where ours end.
        let marker = format!("end-{total}");
        sandbox.trueup(&format!("status cm/{marker}")).await;
        let requests = sandbox.until_requests(|all| all.iter().any(|request| request.name == marker)).await;
        let ours = requests[before..].iter().take_while(|request| request.name != marker);
        // Another test may install this type meanwhile.
        costs.push(ours.filter(|request| request.resource != "statefulrollouts").count());
    }
    // Sets, pods and Events for each of the two calls.
    assert_eq!(costs, [6, 6]);

    let kubeconfig = grant(&sandbox, "getter", "--verb get --resource sts").await;
    let output = sandbox.trueup("status -f - -o json").env("KUBECONFIG", kubeconfig).stdin(manifests).await;
    assert_eq!(verdicts(&output).len(), 40, "with no right to list, each name is read by itself");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn namespaces_and_types_are_selected_as_in_kubectl() {
    let (here, there) = (sandbox().await, sandbox().await);
    for (number, sandbox) in [&here, &there].into_iter().enumerate() {
        let mut set = idle_set(number);
        set["metadata"]["labels"] = json!({"test": here.namespace()});
        sandbox.apply(set).await;
    }
    let names = async |words: String| {
        let mut names = verdicts(&here.trueup(&words).arg("-ojson").await.exits(0));
        names.sort();
        names
    };
    assert_eq!(names("wait all".into()).await, ["set-0 Ready"]);
    assert_eq!(names(format!("-n {} wait statefulsets.apps set-1", there.namespace())).await, ["set-1 Ready"]);
    assert_eq!(names(format!("wait sts,deploy -A -l test={}", here.namespace())).await, ["set-0 Ready", "set-1 Ready"]);
    assert_eq!(names("status node/lab".into()).await, ["lab Ready"]);
    here.trueup("wait stss/web").await.exits(2).says("no resource type \"stss\"");
    here.trueup("wait sts/web -A").await.exits(2).says("use -n");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_terminal_gets_a_live_picture_pod_by_pod() {
    let sandbox = sandbox().await;
    sandbox.hold("web-1");
    StatefulSet::new("web").create(&sandbox).await;

    // util-linux's `script` provides the terminal.
    let line = format!("stty cols 200 rows 50; '{}' wait sts/web", env!("CARGO_BIN_EXE_trueup"));
    let terminal = Command::new("script", "--quiet --return /dev/null --command").arg(line).env("TERM", "xterm");
    let mut wait = terminal.env("NO_COLOR", "1").env("KUBECONFIG", sandbox.path("kubeconfig")).spawn();
    for row in ["  web-0  available, updated", "  web-1  not ready", "  web-2  missing"] {
        wait.until_printed(row).await;
    }
    sandbox.let_start("web-1");
    let output = wait.finish().await.exits(0).says("statefulset/web  Ready");
    assert!(!output.stdout.contains("\x1b[32m") && !output.stdout.contains("pod web-0"), "{output}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_namespace_that_does_not_exist_is_named_as_the_reason() {
    let sandbox = sandbox().await;
    let mistyped = format!("{}-typo", sandbox.namespace());
    for words in ["status", "status sts/web", "wait sts/web --timeout 1s", "audit sts/web --for 0"] {
        let output = sandbox.trueup(words).arg("-n").arg(&mistyped).await;
        output.exits(3).says(&format!("there is no namespace {mistyped}"));
    }
    sandbox.trueup("status sts/web").await.exits(3).says("it does not exist in namespace");
}
