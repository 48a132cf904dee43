//! What needs no cluster: the binary on files and against a scripted API server, the manual, and the packages.

mod completions;
mod faults;
mod input;
mod limits;
mod login;
mod manual;
mod output;
mod packaging;
mod plugin;
mod scripted;
mod selection;
mod streams;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use trueup_testkit::{Command, Output};

const TRUEUP: &str = env!("CARGO_BIN_EXE_trueup");

fn trueup(words: &str) -> Command {
    Command::new(TRUEUP, words)
}

/// A path from the root of the repository.
fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Every file under a folder of the repository whose name has this extension.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(repository(folder)).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// The subcommands that the help lists.
async fn subcommands() -> Vec<String> {
    let help = trueup("-h").await.exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).map(String::from).collect();
    assert!(names.contains(&"status".into()), "{help}");
    names
}

/// `status --local` on `input`, with JSON output.
fn judge(words: &str, input: impl Into<Vec<u8>>) -> Command {
    trueup(&format!("status --local -f - -o json {words}")).stdin(input)
}

/// Each item of `-o json`, as "name Verdict".
fn verdicts(output: &Output) -> Vec<String> {
    let describe = |item: &Value| format!("{} {}", item["name"], item["verdict"]).replace('"', "");
    output.json()["items"].as_array().unwrap().iter().map(describe).collect()
}

/// A StatefulSet of three updated pods, so Ready if all three are `available`.
fn set(name: &str, available: u32) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "metadata": {"name": name, "namespace": "db", "uid": format!("uid-{name}"), "generation": 1},
        "spec": {"replicas": 3},
        "status": {
            "observedGeneration": 1, "replicas": 3, "updatedReplicas": 3, "currentReplicas": 3,
            "readyReplicas": available, "availableReplicas": available, "currentRevision": "a", "updateRevision": "a",
        },
    })
}

/// A Job whose one condition is `outcome`: Complete or Failed.
fn job(name: &str, outcome: &str) -> Value {
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "namespace": "db"},
        "status": {"conditions": [{"type": outcome, "status": "True"}]},
    })
}

fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}
