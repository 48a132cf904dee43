//! What every command does with its two streams: when nobody reads them, and when colours are forbidden.

use std::io::{Read, pipe};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::scripted::{Reply, Request, Server};
use crate::{TRUEUP, repository, set, subcommands};

/// Command lines that print something, with their exit status. `operator` never ends, and has tests of its own.
const RUNS: [(&str, i32); 30] = [
    ("--help", 0),
    ("--version", 0),
    ("status --no-such-flag", 2),
    ("status --local -f absent.yaml", 2),
    ("status --local -f rolled.yaml", 0),
    ("status --local -f crash-loop.yaml", 1),
    ("status --local -f crash-loop.yaml -o json", 1),
    ("status --local -f crash-loop.yaml -o yaml", 1),
    ("status --local -f crash-loop.yaml -o pipecd", 1),
    ("wait sts --timeout 0", 3),
    ("wait sts --timeout 0 -o json", 3),
    ("audit -f flapping-operator.yaml", 1),
    ("audit -f flapping-operator.yaml -o json", 1),
    ("plan sro/web", 0),
    ("plan sro/web -o json", 0),
    ("adopt sts/web --dry-run", 0),
    ("pause sro/web", 0),
    ("resume sro/web", 3),
    ("retry sro/web", 0),
    ("release sro/web --dry-run --force", 0),
    ("show pg/web", 0),
    ("backup pg/web", 2),
    ("restore pg/web --to-latest --yes", 2),
    ("switchover pg/web", 2),
    ("restart pg/web --member none", 2),
    ("psql pg/web", 2),
    ("crds", 0),
    ("policies --mutating-api v1", 0),
    ("pre-delete -n db", 2),
    ("completions bash", 0),
];

/// A namespace with a set that is short of a pod, and a rollout that its spec has paused.
pub fn namespace(request: &Request) -> Reply {
    let mut web = set("web", 2);
    web["spec"]["selector"] = json!({"matchLabels": {"app": "web"}});
    web["spec"]["template"] = json!({});
    let rollout = json!({
        "apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout",
        "metadata": {"name": "web", "namespace": "db", "uid": "uid-rollout", "generation": 1},
        "spec": {"statefulSets": ["web"], "paused": true},
    });
    let list = |items: &[Value]| json!({"metadata": {"resourceVersion": "1"}, "items": items});
    let body = match request.path.split('?').next().unwrap().rsplit_once('/').unwrap() {
        _ if request.is_watch() => return Reply::Open(String::new()),
        (_, "statefulsets") => list(&[web]),
        (_, "statefulrollouts") => list(&[rollout]),
        (kind, "web") if kind.ends_with("statefulsets") => web,
        (kind, "web") if kind.ends_with("postgresclusters") => json!({
            "apiVersion": "trueup.dev/v1alpha1", "kind": "PostgresCluster",
            "metadata": {"name": "web", "namespace": "db", "uid": "uid-cluster", "generation": 1},
            "spec": {"image": "postgres", "postgresVersion": 17, "instances": [{"dataVolumeClaimSpec": {}}]},
        }),
        (_, "web") => rollout,
        _ => list(&[]),
    };
    Reply::Body(body.to_string())
}

fn command(server: &Server, words: &str) -> Command {
    let mut command = Command::new(TRUEUP);
    command.args(words.split(' ')).envs(server.environment()).current_dir(repository("examples/recorded"));
    command.env_remove("NO_COLOR").env_remove("RUST_LOG").env("CLICOLOR_FORCE", "1");
    command
}

fn closed() -> Stdio {
    pipe().unwrap().1.into()
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

#[tokio::test]
async fn every_subcommand_is_among_the_runs() {
    for name in subcommands().await.iter().filter(|name| *name != "operator") {
        assert!(RUNS.iter().any(|(words, _)| words.split(' ').next() == Some(name)), "add `{name}` to RUNS");
    }
}

#[test]
fn closed_pipes_leave_every_exit_status_as_it_is() {
    let server = Server::start(namespace);
    for (words, code) in RUNS {
        let output = command(&server, words).stdout(closed()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{words}: {}", printed(&output));
        assert!(!printed(&output).contains("Broken pipe"), "{words}: {}", printed(&output));
        let status = command(&server, words).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{words}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_is_lost_any_other_way_is_an_error() {
    let server = Server::start(namespace);
    for words in ["status --local -f rolled.yaml", "audit -f rolled.yaml", "plan sro/web", "crds", "completions zsh"] {
        let output = command(&server, words).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{words}");
        assert!(printed(&output).contains("cannot write the result"), "{words}: {}", printed(&output));
    }
}

#[test]
fn no_color_ends_the_colours_of_every_command() {
    let server = Server::start(namespace);
    for (words, code) in RUNS {
        let output = command(&server, words).env("NO_COLOR", "1").output().unwrap();
        let text = printed(&output);
        assert_eq!(output.status.code(), Some(code), "{words}: {text}");
        assert!(!text.is_empty() && !text.contains('\x1b'), "{words}: {text:?}");
    }
    for words in ["--help", "status --no-such-flag", "wait sts --timeout 0", "audit -f flapping-operator.yaml"] {
        assert!(printed(&command(&server, words).output().unwrap()).contains('\x1b'), "{words} has no colours");
    }
}

/// Runs the operator until it has asked for something, which is after its first log line. Returns whether it did.
fn operator_starts(prepare: impl FnOnce(&mut Command) -> &mut Command) -> bool {
    let (asked, requests) = mpsc::channel();
    let server = Server::start(move |_| {
        asked.send(()).ok();
        Reply::Silence
    });
    let mut operator = prepare(&mut command(&server, "operator")).spawn().unwrap();
    let has_asked = (0..600).find_map(|_| match requests.recv_timeout(Duration::from_millis(100)) {
        Ok(()) => Some(true),
        Err(_) => operator.try_wait().unwrap().map(|_| false),
    });
    operator.kill().unwrap();
    operator.wait().unwrap();
    has_asked == Some(true)
}

#[test]
fn the_operator_outlives_the_reader_of_its_log() {
    assert!(operator_starts(|operator| operator.stdout(closed()).stderr(closed())));
}

#[test]
fn no_color_ends_the_colours_of_the_operators_log() {
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let (mut reader, writer) = pipe().unwrap();
        assert!(operator_starts(|operator| operator.env("NO_COLOR", no_color).stderr(writer)));
        let mut log = String::new();
        reader.read_to_string(&mut log).unwrap();
        assert!(log.contains("starting") && log.contains('\x1b') == is_coloured, "{log:?}");
    }
}
