//! Output and exit status, with no cluster.

use serde_json::json;
use trueup_testkit::Command;

use super::{TRUEUP, findings};

const FLAPPING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/recorded/flapping-operator.yaml");

fn audit(words: &str) -> Command {
    Command::new(TRUEUP, &format!("audit {words}"))
}

#[tokio::test]
async fn the_manual_shows_what_is_printed() {
    let table = audit("-f").arg(FLAPPING).await.exits(1);
    assert!(include_str!("../../../../docs/wait.md").contains(&table.stdout), "{table}");
}

#[tokio::test]
async fn json_has_the_promised_fields() {
    let report = audit("-o json -f").arg(FLAPPING).await.exits(1);
    assert_eq!(findings(&report), ["ReadyFlaps orders"]);
    let finding = &report.json()["findings"][0];
    assert_eq!((&finding["kind"], &finding["namespace"]), (&json!("Database"), &json!("shop")));
    assert!(finding["message"].is_string() && finding["timeline"].is_array(), "{report}");
}

#[tokio::test]
async fn only_a_trace_that_was_read_can_be_clean() {
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}";
    audit("-f -").stdin(settings).await.exits(0).says("0 findings in 1 state of 1 object").says("no history");
    audit("-f -").stdin("").await.exits(3).says("nothing was audited");
    audit("-f -").stdin(r#"{"type": "ADDED", "object": {"#).await.exits(2).says("standard input: line 1");
    audit("-f -").stdin("NAME READY\nweb 3/3").await.exits(2).says("kubectl's table");
}

#[tokio::test]
async fn a_kind_with_no_verdict_is_a_warning_until_a_rule_teaches_it() {
    let lamp = |colour| json!({"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": "hall"}, "status": {"colour": colour}});
    let trace = json!(["mauve", "teal", "mauve", "teal", "mauve"].map(lamp)).to_string();
    audit("-f -").stdin(trace.clone()).await.exits(0).says("a Lamp never read as anything but Unknown");

    let rules = tempfile::NamedTempFile::new().unwrap();
    let rule = json!({"apiVersion": "example.com/v1", "kind": "Lamp", "current": "status.colour == 'mauve'"});
    std::fs::write(&rules, json!({"healthCheckExprs": [rule]}).to_string()).unwrap();
    audit("-f - --rules").arg(rules.path()).stdin(trace).await.exits(1).says("ReadyFlaps");
}

#[tokio::test]
async fn a_trace_and_a_watch_do_not_mix() {
    for words in ["", "sts/web -f trace.yaml", "-f trace.yaml --for 1m", "sts/web --for soon"] {
        audit(words).await.exits(2).says("--help");
    }
}

#[tokio::test]
async fn a_trace_cannot_send_escape_sequences_to_the_terminal() {
    let pod = |uid| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "\x1b[2J", "namespace": "\x1b", "uid": uid}});
    let table = audit("-f -").stdin(json!(["\x1b1", "2", "3", "4"].map(pod)).to_string()).await.exits(1);
    assert!(!table.stdout.contains('\x1b'), "{table}");
}
