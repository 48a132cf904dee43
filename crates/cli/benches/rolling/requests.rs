//! What the operator asks of the API server for a real pod with hooks, and for a PostgresCluster that only waits.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use trueup_testkit::{Hooks, Object, Request, Sandbox, StatefulSet, Template};

const PODS: u32 = 6;
/// For the Events and the Lease, which are written after the status; and for a pod's last changes.
const AFTERMATH: Duration = Duration::from_secs(5);
const WAIT: Duration = Duration::from_mins(1);

pub async fn run() {
    println!("| Work | Requests | Gets | Lists | Writes, with Events and Leases |\n|---|---|---|---|---|");
    pod_with_hooks().await;
    waiting_database().await;
    println!();
}

async fn pod_with_hooks() {
    let sandbox = Sandbox::new(crate::TRUEUP).await;
    let web = StatefulSet::new("web").replicas(PODS).on_delete().deploy(&sandbox).await;
    let _operator = sandbox.operator().await;
    sandbox.create(&crate::rollout("web", Hooks::driver())).await;
    sandbox.trueup("wait sts/web").await.exits(0);
    sleep(AFTERMATH).await;

    let before = sandbox.requests().len();
    web.set_template(Template::Version(2)).await;
    sandbox.trueup("wait sts/web").await.exits(0);
    sleep(AFTERMATH).await;
    print_row("One real pod with all four hooks", &sandbox.requests()[before..], PODS);
}

/// Its pooler has no node to go to.
async fn waiting_database() {
    let sandbox = Sandbox::new(crate::TRUEUP).await;
    sandbox.install_crds().await;
    let _operator = sandbox.operator_with("--controllers postgres").await;
    let volume = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let spec = json!({
        "image": "lab.local/postgres:1", "imagePullPolicy": "Never", "postgresVersion": 17,
        "instances": [{"name": "a", "replicas": 2, "dataVolumeClaimSpec": volume}],
        "proxy": {"pgBouncer": {"resources": {"requests": {"example.com/absent": "1"}, "limits": {"example.com/absent": "1"}}}},
    });
    let kind = "PostgresCluster";
    sandbox
        .create(&json!({"apiVersion": "trueup.dev/v1alpha1", "kind": kind, "metadata": {"name": "db"}, "spec": spec}))
        .await;
    let waits = |db: &Value| db.condition("Ready")["message"].as_str().is_some_and(|it| it.starts_with("PgBouncer"));
    sandbox.until("postgresclusters.trueup.dev/db", waits).await;
    // A new database writes for a while, and its members say so.
    sleep(WAIT).await;

    let before = sandbox.requests().len();
    sleep(WAIT).await;
    print_row("A minute of a PostgresCluster that waits", &sandbox.requests()[before..], 1);
}

fn print_row(work: &str, requests: &[Request], shared_by: u32) {
    let requests: Vec<&Request> = requests.iter().filter(|it| it.by_operator && it.verb != "watch").collect();
    let each = |wanted: fn(&str) -> bool| {
        let count = requests.iter().filter(|it| wanted(&it.verb)).count();
        f64::from(u32::try_from(count).expect("a small number")) / f64::from(shared_by)
    };
    let (all, gets, lists) = (each(|_| true), each(|verb| verb == "get"), each(|verb| verb == "list"));
    println!("| {work} | {all:.1} | {gets:.1} | {lists:.1} | {:.1} |", each(|verb| !matches!(verb, "get" | "list")));
    itemise(requests);
}

/// With `BENCHMARK_REQUESTS` set, says how many there were of each kind.
pub fn itemise<'a>(requests: impl IntoIterator<Item = &'a Request>) {
    if std::env::var_os("BENCHMARK_REQUESTS").is_some() {
        let mut counts = BTreeMap::<String, usize>::new();
        for Request { verb, resource, code, .. } in requests {
            *counts.entry(format!("{verb} {resource} {code}")).or_default() += 1;
        }
        eprintln!("{counts:?}");
    }
}
