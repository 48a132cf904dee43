//! The binary under the names that kubectl looks for. `ecosystem` has it under kubectl itself.

#![cfg(unix)]

use serde_json::json;
use trueup_testkit::{Command, Output};

use crate::{TRUEUP, trueup};

async fn run_as(name: &str, prepare: impl FnOnce(Command) -> Command) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join(name);
    std::os::unix::fs::symlink(TRUEUP, &link).unwrap();
    prepare(Command::new(link, "")).await
}

async fn plugin(words: &str, input: &str) -> Output {
    run_as("kubectl-trueup", |command| words.split(' ').fold(command, Command::arg).stdin(input)).await
}

#[tokio::test]
async fn help_and_errors_name_the_command_as_it_was_typed() {
    plugin("--help", "").await.exits(0).says("Usage: kubectl trueup <COMMAND>");
    plugin("help wait", "").await.exits(0).says("Usage: kubectl trueup wait");
    plugin("pause", "").await.exits(2).says("Usage: kubectl trueup pause");
    trueup("pause").await.exits(2).says("Usage: trueup pause");
}

#[tokio::test]
async fn a_hint_from_the_operator_is_respelt_for_people_and_not_for_programs() {
    let message = "check that `trueup operator` runs, then run `trueup retry`";
    let stalled = json!({
        "apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": {"name": "web", "generation": 1},
        "status": {"observedGeneration": 1, "conditions": [{"type": "Stalled", "status": "True", "message": message}]},
    })
    .to_string();
    let respelt = "check that `trueup operator` runs, then run `kubectl trueup retry`";
    plugin("status --local -f -", &stalled).await.exits(1).says(respelt);
    assert_eq!(plugin("status --local -f - -o json", &stalled).await.json()["items"][0]["message"], message);
    trueup("status --local -f -").stdin(stalled).await.exits(1).says(message);
}

#[tokio::test]
async fn kubectl_is_told_what_could_come_next() {
    for (line, expected) in [
        ("re", "resume retry release restore restart :4"),
        ("-n db wa", "wait :4"),
        ("wait --allow", "--allow-held :4"),
        ("wait --fo", "--for --follow :4"),
        ("-n db status -o ", "table json yaml pipecd :4"),
        ("status --output=j", "json :4"),
        ("status -f ", ":0"),
        ("status --local ", ":4"),
        ("completions z", "zsh :4"),
    ] {
        let answer = run_as("kubectl_complete-trueup", |command| line.split(' ').fold(command, Command::arg)).await;
        let answer = answer.exits(0).stdout;
        let words: Vec<_> = answer.lines().filter_map(|line| line.split('\t').next()).collect();
        assert_eq!(words.join(" "), expected, "{line}");
    }
}
