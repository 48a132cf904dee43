//! Probes, metrics and the log of an operator that is refused everything. These need no cluster.

use std::{collections::BTreeSet, fs};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};
use trueup_testkit::Command;

use super::rig::{Endpoints, TRUEUP, documents, json_lines, source};

/// An operator whose API server answers 403 to everything.
async fn operator(flags: &str) -> Command {
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = server.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = server.accept().await {
            let mut head = BufReader::new(stream).lines();
            while head.next_line().await.is_ok_and(|line| line.is_some_and(|line| !line.is_empty())) {}
            let refusal = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
            head.get_mut().write_all(refusal).await.ok();
        }
    });
    Command::new(TRUEUP, &format!("operator --apiserver http://{address} --log-format json {flags}"))
}

/// The metrics that a text names, without the endings that their types add.
fn families(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.starts_with("trueup_"));
    let endings = ["_total", "_info", "_count", "_sum", "_bucket"];
    words.map(|word| endings.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word)).collect()
}

#[tokio::test]
async fn a_replica_that_is_refused_its_lease_is_alive_but_not_ready() {
    let mut operator = operator("--leader-elect --metrics-address 127.0.0.1:0").await.spawn();
    let endpoints = Endpoints::of_process(&mut operator).await;
    operator.until_printed("could not read Lease").await;
    assert_eq!((endpoints.get("/healthz").await.0, endpoints.get("/readyz").await.0), (200, 503));
    let page = endpoints.until_shown("trueup_leader 0").await;
    assert!(!page.contains(r#"trueup_api_requests_total{result="forbidden"} 0"#), "{page}");

    let log = json_lines(&operator.interrupt().await.exits(0).stderr);
    assert!(log.iter().any(|entry| entry["level"] == "WARN") && log.iter().any(|it| it["message"] == "stopping"));
}

#[tokio::test]
async fn the_alerts_name_only_what_is_exported_and_the_manual_names_it_all() {
    let mut operator = operator("--metrics-address 127.0.0.1:0").await.spawn();
    let endpoints = Endpoints::of_process(&mut operator).await;
    let is_whole =
        |page: &str| page.contains("trueup_watch_errors_total{") && page.contains("trueup_pods_removed_total{");
    let page = endpoints.until(is_whole).await;
    assert_eq!(families(&fs::read_to_string(source("docs/operating.md")).unwrap()), families(&page));

    let of_members = fs::read_to_string(source("crates/postgres/programs/metrics.py")).unwrap();
    let groups = &documents(&fs::read_to_string(source("charts/trueup/alerts.yaml")).unwrap())[0]["groups"];
    let alerts = groups.as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap());
    for expression in alerts.map(|alert| alert["expr"].as_str().unwrap()) {
        let names = expression.split(['(', ')', '{', '[', ' ']).filter(|word| word.starts_with("trueup_"));
        assert_ne!(names.clone().count(), 0, "{expression}");
        for name in names {
            // With no resource, its state has no sample.
            let is_exported =
                |line: &str| line.split([' ', '{']).next() == Some(name) || line == format!("# TYPE {name} gauge");
            let is_a_members =
                name.strip_prefix("trueup_postgres_").is_some_and(|it| of_members.contains(&format!("\"{it}\",")));
            assert!(is_a_members || page.lines().any(is_exported), "{name} is not in:\n{page}");
        }
    }
}

#[tokio::test]
async fn an_address_that_cannot_be_had_is_an_error_in_the_logs_own_format() {
    let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
    for address in [taken.local_addr().unwrap().to_string(), "8080".into()] {
        let log = json_lines(&operator(&format!("--metrics-address {address}")).await.await.exits(2).stderr);
        let last = log.last().unwrap();
        assert!(last["level"] == "ERROR" && last["message"].as_str().unwrap().contains(&address), "{last}");
    }
}
