//! Hooks that are commands, and the `leader` check of both kinds of hook.

use std::fs;

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Hooks, Sandbox, Template};

use super::rig::{Rig, assert_says, sandbox, web};

/// It logs its call, prints the file `POD.HOOK` of the sandbox less its first word, and exits with that word.
fn scripted(hook: &str, otherwise: u8) -> Value {
    let script = r#"cd "/sandboxes/$NAMESPACE"; echo "$0 $1 $2" >>commands
        set -- $(cat "$1.$0" 2>/dev/null || echo "$3"); code=$1; shift; echo "$*"; exit "$code""#;
    json!({"command": ["sh", "-c", script, hook, "{pod}", "{purpose}", otherwise.to_string()]})
}

fn commands(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path("commands")).unwrap_or_default()
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn commands_gate_drain_undo_and_verify_and_the_leader_goes_last() {
    let sandbox = sandbox().await;
    let mut exec = json!({"leader": scripted("leader", 1)});
    for hook in ["gate", "drain", "undo", "verify"] {
        exec[hook] = scripted(hook, 0);
    }
    let rig = Rig::start(&sandbox, web(), json!({"driver": {"exec": exec}})).await;
    for (file, answer) in [("web-2.leader", "0"), ("web-1.gate", "3 hunter2 is short"), ("web-0.gate", "3 so is this")]
    {
        sandbox.write(file, answer);
    }
    rig.web.set_template(Template::Version(2)).await;
    let closed = rig.until_reason("GateClosed").await;
    assert_says(&closed, "Ready", &["web-1", "the gate command exited with 3"]);
    assert!(!closed.to_string().contains("hunter2"));
    rig.edit(json!({"driver": {"exec": {"showReason": true}}})).await;
    assert_says(&rig.until_reason("GateClosed").await, "Ready", &["exited with 3: hunter2 is short"]);

    sandbox.write("web-1.drain", r#"75 {"remaining": 7}"#);
    sandbox.write("web-1.gate", "0");
    sandbox.until("sro/web", |rollout| rollout["status"].to_string().contains("with 7 left")).await;
    rig.edit(json!({"paused": true})).await;
    rig.until_reason("Paused").await;
    assert!(commands(&sandbox).contains("drain web-1 Replace\n") && commands(&sandbox).contains("undo web-1"));

    // With no shell, a word is only ever an argument.
    let gate = json!({"command": ["test", "$HOSTNAME; {pod}", "=", "$HOSTNAME; {pod}"]});
    let missing = json!({"command": ["no-such-program"]});
    rig.edit(json!({"paused": false, "driver": {"exec": {"gate": gate, "drain": missing}}})).await;
    assert_says(&rig.until_reason("DrainFailed").await, "Ready", &["no-such-program", "could not be started"]);
    rig.assert_no_pod_went().await;

    rig.edit(json!({"driver": {"exec": {"drain": {"command": ["true"]}}}})).await;
    assert_eq!(rig.finish().await.replacements().last(), Some(&"web-2"));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_http_hook_orders_the_leader_last_and_can_give_its_reason() {
    let sandbox = sandbox().await;
    let mut driver = Hooks::driver();
    // The fixture has four hooks, so its gate stands in for the leader's.
    (driver["http"]["leader"], driver["http"]["showReason"]) = (driver["http"]["gate"].take(), true.into());
    let rig = Rig::start(&sandbox, web(), json!({"driver": driver})).await;
    let hooks = sandbox.hooks();
    hooks.answer("web-0", Hook::Gate, Answer::Status(503));
    hooks.answer("web-1", Hook::Gate, Answer::Status(404));
    rig.web.set_template(Template::Version(2)).await;
    assert_says(&rig.until_reason("DriverFailed").await, "Ready", &["pod web-1", "leader hook answered 404"]);

    hooks.answer("web-1", Hook::Drain, Answer::Body(409, r#"{"reason": "two queues are critical"}"#));
    hooks.answer("web-1", Hook::Gate, Answer::Status(503));
    assert_says(&rig.until_reason("DrainFailed").await, "Ready", &["409", ": two queues are critical"]);
    hooks.answer("web-1", Hook::Drain, Answer::Status(200));
    assert_eq!(rig.finish().await.replacements(), ["web-1", "web-0", "web-2"]);
}
