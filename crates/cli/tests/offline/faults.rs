//! Stale caches, broken watches, expiring credentials and servers that don't answer.

use std::collections::HashSet;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use futures::future::join_all;
use serde_json::json;

use crate::scripted::{Reply, Request, Server, modified};
use crate::{set, streams, verdicts};

const WAIT: &str = "wait sts --timeout 1m";

/// Reads show two of three pods until `on_watch` raises the count that it is given.
fn server(mut on_watch: impl FnMut(&Request, &mut u32) -> Reply + Send + 'static) -> Server {
    let mut available = 2;
    Server::start(move |request| {
        if request.is_watch() { on_watch(request, &mut available) } else { Reply::list(&set("web", available)) }
    })
}

#[tokio::test]
async fn a_watch_that_says_ready_is_not_believed_against_a_fresh_read() {
    let server = server(|_, _| Reply::Open(modified(set("web", 3), 2)));
    server.trueup("wait sts --timeout 3s").await.exits(3).says("Progressing");
}

#[tokio::test]
async fn nothing_is_asked_while_nothing_changes() {
    let requests = Arc::new(AtomicU32::new(0));
    let count = requests.clone();
    let server = Server::start(move |request| {
        count.fetch_add(1, SeqCst);
        if request.is_watch() { Reply::Open(String::new()) } else { Reply::list(&set("web", 2)) }
    });
    let output = server.trueup("wait sts --timeout 4s -o json").await.exits(3);
    // The first read, the list, the watch, and the last read.
    assert!(requests.load(SeqCst) <= 4, "{requests:?}");
    assert_eq!(verdicts(&output), ["web Progressing"]);
    let lines: Vec<_> = output.stderr.lines().collect();
    assert_eq!(lines.len(), 3, "{output}");
    assert!(lines[0].contains("s] db/statefulset/web: Progressing: "), "{output}");
    assert_eq!(lines[1], "timed out after 4s, still waiting for:");
    assert!(lines[2].starts_with("  db/statefulset/web: Progressing: "), "{output}");
}

#[tokio::test]
async fn a_line_that_was_held_back_is_printed_with_no_further_change() {
    let server = server(|_, _| Reply::Open(modified(set("web", 1), 2)));
    server.trueup(WAIT).spawn().until_printed("1 available").await;
}

#[tokio::test]
async fn a_dropped_watch_resumes_where_it_broke_off() {
    let server = server(|request, available| {
        if !request.path.contains("resourceVersion=7") {
            return Reply::Body(modified(set("web", 1), 7) + r#"{"type": "MODI"#);
        }
        *available = 3;
        Reply::Open(modified(set("web", 3), 8))
    });
    server.trueup(WAIT).await.exits(0);
}

#[tokio::test]
async fn an_expired_watch_is_replaced_by_a_new_list() {
    let server = server(|_, available| {
        *available = 3;
        Reply::Body(format!("{}\n", json!({"type": "ERROR", "object": {"code": 410, "reason": "Expired"}})))
    });
    let output = server.trueup(WAIT).await.exits(0);
    assert!(!output.stdout.contains("out of reach") && !output.stderr.contains("timed out"), "{output}");
}

#[tokio::test]
async fn a_server_that_is_restarting_may_refuse_for_a_moment() {
    let mut replies = [503, 403].into_iter();
    let server = server(move |_, available| {
        replies.next().map_or_else(
            || {
                *available = 3;
                Reply::Open(modified(set("web", 3), 2))
            },
            Reply::Error,
        )
    });
    server.trueup(WAIT).await.exits(0).says("out of reach: the server answered 503");
}

#[tokio::test]
async fn a_user_who_may_read_but_not_watch_is_told_so() {
    let server = server(|_, _| Reply::Error(403));
    let output = server.trueup(WAIT).await.exits(2).says("error: context scripted: as scripted");
    assert!(!output.stderr.contains("timed out"), "{output}");
}

#[tokio::test]
async fn every_page_is_read_and_throttling_is_waited_out() {
    let mut throttled = false;
    let server = Server::start(move |request| {
        if !request.path.contains("continue=a%2Fb") {
            return Reply::Body(json!({"metadata": {"continue": "a/b"}, "items": [set("a", 3)]}).to_string());
        }
        if std::mem::replace(&mut throttled, true) { Reply::list(&set("b", 2)) } else { Reply::Error(429) }
    });
    assert_eq!(verdicts(&server.trueup("status sts -o json").await.exits(3)), ["a Ready", "b Progressing"]);
}

/// A real server answers 429 for a moment after a CRD is installed, which is just when people adopt.
#[tokio::test]
async fn rollout_commands_wait_out_throttling_of_reads_and_writes() {
    let runs = [
        ("adopt sts/web", 0),
        ("plan sro/web", 0),
        ("pause sro/web", 0),
        ("resume sro/web", 3),
        ("retry sro/web", 0),
        ("release sro/web --dry-run --force", 0),
    ];
    join_all(runs.map(async |(words, code)| {
        let mut refused = HashSet::new();
        let server = Server::start(move |request| {
            if refused.insert(request.path.clone()) { Reply::Error(429) } else { streams::namespace(request) }
        });
        server.trueup(words).await.exits(code);
    }))
    .await;
}

#[tokio::test]
async fn only_throttling_is_retried_and_not_for_ever() {
    for (code, expected) in [(429, 4), (503, 1)] {
        let requests = Arc::new(AtomicU32::new(0));
        let counter = requests.clone();
        let server = Server::start(move |_| {
            counter.fetch_add(1, SeqCst);
            Reply::Error(code)
        });
        server.trueup("adopt sts/web").await.exits(2).says("as scripted");
        assert_eq!(requests.load(SeqCst), expected, "{code}");
    }
}

#[tokio::test]
async fn a_server_that_accepts_and_never_answers_is_out_of_reach() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let output = Server::at(&listener).trueup("wait sts -o json").await.exits(2).says("no answer in 5s");
    assert_eq!(output.json()["clusters"][0]["verdict"], "Unknown");
}

#[tokio::test]
async fn a_read_that_hangs_does_not_outlast_the_timeout_for_long() {
    let server = Server::start(|_| Reply::Silence);
    server.trueup("wait sts --timeout 1s").await.exits(2).says("no answer before the timeout");
}

#[tokio::test]
async fn a_reply_that_is_no_list_is_not_an_empty_one() {
    for body in ["<html>Sign in</html>", "{}"] {
        let server = Server::start(|_| Reply::Body(body.into()));
        server.trueup("status sts").await.exits(2).says("not what an API server sends");
    }
}

#[tokio::test]
async fn a_log_that_the_node_has_removed_is_not_mistaken_for_one() {
    let crashed = json!({"name": "app", "restartCount": 3, "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
    let pod = json!({"metadata": {"name": "a", "namespace": "db"}, "status": {"containerStatuses": [crashed]}});
    let removed = "unable to retrieve container logs for containerd://734c";
    for (newer_run, expected) in [("no database", "    | no database"), (removed, "the node has already removed it")] {
        let pod = pod.clone();
        let server = Server::serving(&["Pod"], move |request| {
            Reply::Body(match &request.path {
                path if path.contains("previous=true") => removed.into(),
                path if path.contains("previous=false") => newer_run.into(),
                _ => pod.to_string(),
            })
        });
        server.trueup("status pod/a --logs").await.exits(1).says(expected);
    }
}

#[tokio::test]
async fn a_user_who_may_not_read_namespaces_still_waits_for_what_is_missing() {
    let server = Server::serving(&["Namespace"], |request| match &request.path {
        path if !path.contains("statefulsets") => Reply::Error(403),
        _ if request.is_watch() => Reply::Open(String::new()),
        _ => Reply::Body(json!({"metadata": {"resourceVersion": "1"}, "items": []}).to_string()),
    });
    server.trueup("wait sts --timeout 1s").await.exits(3).says("nothing matches the selection in namespace db");
}
