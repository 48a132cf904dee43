//! What a person or a CI log gets to see while the gate waits.

use serde_json::json;
use trueup_testkit::{Command, StatefulSet};

use super::{sandbox, stream};
use crate::verdicts::job;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_logs_and_events_of_new_pods_are_followed_as_text() {
    let sandbox = sandbox().await;
    StatefulSet::new("old").replicas(1).deploy(&sandbox).await;
    let script =
        r"printf 'step 1\n::error::x ##[error]y \033[2J\n'; until [ -e /home/go ]; do sleep 0.2; done; echo step 2";
    let mut job = job("migrate", script);
    let pod = &mut job["spec"]["template"]["spec"];
    pod["volumes"] =
        json!([{"name": "home", "hostPath": {"path": format!("/state/sandboxes/{}", sandbox.namespace())}}]);
    pod["containers"][0]["volumeMounts"] = json!([{"name": "home", "mountPath": "/home"}]);

    let mut wait = sandbox.trueup("wait job/migrate sts/old --follow -o json").spawn();
    wait.until_printed("does not exist").await;
    sandbox.apply(job).await;
    for line in [" app | step 1", r" app | \u{3a}:error::x #\u{23}[error]y \u{1b}[2J", ": Normal Started: "] {
        wait.until_printed(line).await;
    }
    sandbox.write("go", "");
    let output = wait.finish().await.exits(0).says(" app | step 2");
    assert_eq!(output.json()["verdict"], "Ready");
    assert!(!output.stderr.contains("pod/old-0"), "{output}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn on_a_small_terminal_what_blocks_stays_in_view() {
    let sandbox = sandbox().await;
    let map = |number| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("map-{number}")}});
    let objects: Vec<_> = (0..11).map(map).chain([StatefulSet::new("web").replicas(1).manifest()]).collect();
    sandbox.hold("web-0");
    sandbox.apply(stream(&objects)).await;
    sandbox.until("pod/web-0", |pod| pod["status"]["phase"] == "Running").await;
    let file = sandbox.write("all.yaml", stream(&objects));

    // util-linux's `script` provides the terminal.
    let on_terminal = |words: &str| {
        let line = format!("stty cols 80 rows 12; '{}' {words} -f '{}'", env!("CARGO_BIN_EXE_trueup"), file.display());
        let terminal = Command::new("script", "--quiet --return /dev/null --command").arg(line).env("TERM", "xterm");
        terminal.env("NO_COLOR", "1").env("KUBECONFIG", sandbox.path("kubeconfig"))
    };
    let table = on_terminal("status").await.exits(3).says("and 11 Ready").stdout;
    assert!(table.lines().count() < 12 && table.lines().nth(1).unwrap().starts_with("statefulset/web"), "{table}");

    let mut wait = on_terminal("wait").spawn();
    wait.until_printed("web-0  not ready").await;
    let pictures = wait.printed();
    assert!(pictures.find("statefulset/web") < pictures.find("configmap/").or(Some(usize::MAX)), "{pictures}");
    assert!(!pictures.contains("map-9"), "{pictures}");
    sandbox.let_start("web-0");
    wait.finish().await.exits(0);
}
