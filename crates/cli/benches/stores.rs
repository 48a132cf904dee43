//! What a store's clients feel while its pods are replaced: by Kubernetes, and by trueup. `scripts/benchmark` starts it.

use std::{fmt, time::Duration};

use serde_json::json;
use trueup_testkit::{Sandbox, Store};

const STORES: [&str; 5] = ["valkey", "valkey-cluster", "mongodb", "etcd", "vault"];
/// Where Kubernetes' leaders go is chance, so one rollout would say little.
const ROUNDS: u32 = 3;

#[derive(Default)]
struct Totals {
    leader_changes: usize,
    acknowledged: usize,
    lost: usize,
    failed: usize,
    without_writes: Duration,
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { leader_changes, acknowledged, lost, failed, without_writes } = self;
        write!(f, "{leader_changes} | {acknowledged} | {lost} | {failed} | {:.1} s", without_writes.as_secs_f64())
    }
}

#[tokio::main]
async fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    // `cargo test --all-targets` runs this too, without the flag.
    if !arguments.contains(&"--bench".into()) {
        return;
    }
    let is_named = |store: &&str| arguments.contains(&(*store).into());
    let has_names = STORES.iter().any(is_named);
    println!("| Store | Rolled by | Leader changes | Acknowledged | Lost | Failed | Without writes |");
    println!("|---|---|---|---|---|---|---|");
    for name in STORES.into_iter().filter(|store| !has_names || is_named(store)) {
        let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
        let (_operator, store) = (sandbox.operator().await, sandbox.store(name, json!({"tls": false})).await);
        store.unseal_from_now_on().await;
        let (mut native, mut ours) = (Totals::default(), Totals::default());
        for round in 0..ROUNDS {
            roll(&store, 2 * round + 1, &mut native).await;
            store.adopt("--soak 0s").await.exits(0);
            roll(&store, 2 * round + 2, &mut ours).await;
            sandbox.trueup(&format!("release --release {name}")).await.exits(0);
        }
        println!("| {name} | Kubernetes | {native} |\n| | trueup | {ours} |");
    }
}

async fn roll(store: &Store<'_>, edition: u32, totals: &mut Totals) {
    store.lead_last().await;
    let client = store.write(u64::from(edition) * 1_000_000, Duration::from_millis(20)).await;
    store.helm("upgrade", &format!("--set edition={edition} --wait --timeout 340s")).await;
    let writes = client.finish().await;
    eprintln!(
        "{} {edition}: {:?}, {:?}, failed {:?}",
        store.name,
        writes.leaders,
        writes.without_writes,
        writes.failed.first()
    );
    totals.leader_changes += writes.leader_changes();
    totals.acknowledged += writes.acknowledged.len();
    totals.lost += writes.lost.len();
    totals.failed += writes.failed.len();
    totals.without_writes += writes.without_writes;
}
