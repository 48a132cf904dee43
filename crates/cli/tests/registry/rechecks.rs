//! A store that fails under a pod that stays ready.

use serde_json::json;
use trueup_testkit::{Object, Sandbox};

use super::rig::{self, Client, IMAGE, REGISTRY, STORE, TRUEUP, message, states, until_state};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_whose_volume_stops_taking_writes_serves_pulls_and_is_not_ready_until_it_takes_them() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    let trace = sandbox.trace_of("dockerregistries").await;
    rig::create(&sandbox, "default", json!({})).await;
    let client = Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await;
    client.push("app").await;
    let (pod, recorded) = (rig::pod(&sandbox).await, sandbox.record(REGISTRY).await);
    let in_store = async |words: &str| sandbox.kubectl(&format!("exec {} -- {words} {STORE}", pod.name())).await.stdout;
    let files = in_store("ls -R").await;

    in_store("chmod -R a-w").await;
    let failed = until_state(&sandbox, "Error").await;
    assert_eq!(failed.condition("Stalled")["reason"], "StorageCheckFailed");
    assert!(message(&failed).contains("cannot write to its storage"), "{failed:#}");
    client.assert_pulls("app").await;

    in_store("chmod -R u+w").await;
    until_state(&sandbox, "Ready").await;
    assert_eq!(in_store("ls -R").await, files, "checks leave nothing behind");
    assert_eq!(rig::pod(&sandbox).await["status"], pod["status"]);
    let history = recorded.history().await;
    assert_eq!(states(&history), ["Ready", "Error", "Ready"]);
    assert_eq!((history.states("default").count(), history.transitions("Available").len()), (3, 1), "{history}");
    trace.assert_clean().await;
}
