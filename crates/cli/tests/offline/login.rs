//! Credential plugins, against a scripted API server.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::scripted::{Reply, Server};
use crate::{set, streams};

const WAIT: &str = "wait sts --timeout 1m";

#[tokio::test]
async fn credentials_are_renewed_when_they_expire() {
    let mut expired = false;
    let server = Server::start(move |request| {
        expired |= request.is_watch();
        match request.token.as_str() {
            "first" if expired => Reply::Error(401),
            "first" => Reply::list(&set("web", 2)),
            "second" if request.is_watch() => Reply::Open(String::new()),
            "second" => Reply::list(&set("web", 3)),
            _ => Reply::Error(500),
        }
    });
    let plugin =
        r#"[ -e "$0" ] && token=second || token=first; touch "$0"; echo "{\"status\": {\"token\": \"$token\"}}""#;
    let arguments = json!(["-c", plugin, server.folder.path().join("has-run")]);
    server.log_in(
        &json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": arguments}}),
    );
    server.trueup(WAIT).await.exits(0).says("Progressing");
}

#[tokio::test]
async fn a_failing_credential_plugin_gives_no_credentials_away() {
    let server = Server::start(|_| Reply::Error(401));
    for script in ["echo $KEY; exit 1", "echo status: $KEY"] {
        let env = json!([{"name": "KEY", "value": "hunter2"}]);
        server.log_in(&json!({"exec": {"command": "sh", "args": ["-c", script], "env": env}}));
        let output = server.trueup("status sts").await.exits(2).says("the credential plugin");
        assert!(!output.stderr.contains("hunter2"), "{output}");
    }
    server.log_in(&json!({"token": "stale"}));
    server.trueup(WAIT).await.exits(2).says("log in again");
}

/// Logs in with a plugin that notes what it is told at each run, and gives a token that lasts this long.
fn log_in_for(server: &Server, seconds: i64) -> impl Fn() -> Vec<String> + use<> {
    let (runs, expiry) = (server.folder.path().join("runs"), Timestamp::now() + SignedDuration::from_secs(seconds));
    let reply = json!({"status": {"token": "short", "expirationTimestamp": expiry}}).to_string();
    let arguments = json!(["-c", r#"echo "$KUBERNETES_EXEC_INFO" >>"$0"; echo "$1""#, runs, reply]);
    server.log_in(
        &json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": arguments}}),
    );
    move || fs::read_to_string(&runs).unwrap().lines().map(str::to_owned).collect()
}

#[tokio::test]
async fn a_plugin_runs_once_for_a_command_and_is_told_that_there_is_no_terminal() {
    for words in ["status sts", "pause sro/web"] {
        let server = Server::start(|request| match request.token.as_str() {
            "short" if request.path.contains("statefulsets?") => Reply::list(&set("web", 3)),
            "short" => streams::namespace(request),
            _ => Reply::Error(500),
        });
        let runs = log_in_for(&server, 59);
        server.trueup(words).await.exits(0);
        assert!(matches!(&runs()[..], [request] if request.contains(r#""interactive":false"#)), "{:?}", runs());
    }
}

#[tokio::test]
async fn a_token_that_has_expired_is_renewed_before_it_is_refused() {
    let server = Server::start(|_| Reply::list(&set("web", 3)));
    let runs = log_in_for(&server, -1);
    server.trueup("status sts").await.exits(0);
    assert!(runs().len() > 1);
}
