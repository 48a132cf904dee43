//! Seeded schedules of faults and changes, under clients that record every acknowledgement. A checker that knows nothing
//! of trueup's code then reads the history. `scripts/ordeal` runs any seeds.

mod checker;
mod clients;
mod history;
mod nemesis;
mod observer;
mod schedule;

use std::{env, fs, path::Path, time::Duration};

use serde_json::json;
use trueup_testkit::Loss;

use self::{
    checker::{Violation, check},
    history::{Event, Recording},
    schedule::{Fault, Round, Target},
};
use super::rig::{App, Rig, sandbox};

/// It has a drain, and a loss in the middle of a change, and is soon over.
const SHORT_SEED: &str = "7";

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_opensearch_and_hooks_keep_every_promise() {
    run_seeds(&App::DATABASES).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn valkey_mongodb_etcd_and_vault_keep_every_promise() {
    run_seeds(&App::STORES).await;
}

async fn run_seeds(apps: &[App]) {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, apps, json!({})).await;
    let mut failed = Vec::new();
    for seed in env::var("SEEDS").unwrap_or(SHORT_SEED.into()).split_whitespace() {
        let seed: u64 = seed.parse().expect("SEEDS holds numbers");
        let violations = run(&rig, seed, &schedule::of(seed, apps)).await;
        failed.extend((!violations.is_empty()).then_some(seed));
        // The next seed would start from a cluster that is broken.
        if violations.iter().any(|violation| matches!(violation, Violation::Unconverged(..) | Violation::Owed(..))) {
            break;
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_checker_finds_the_commits_that_postgres_loses_without_synchronous_mode() {
    let sandbox = sandbox().await;
    let patroni = json!({"dynamicConfiguration": {"synchronous_mode": false}});
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({"patroni": patroni})).await;
    let cut = Round { lasts: Duration::from_mins(1), ..Round::of(Fault::Lose(Loss::Cut), Target::Primary) };
    let violations = run(&rig, 0, &[cut]).await;
    assert!(violations.iter().any(|violation| matches!(violation, Violation::Lost(App::Postgres, _))));
}

/// Prints a line for the seed, and one for each violation. Its history is kept in Cargo's folder for tests.
async fn run(rig: &Rig<'_>, seed: u64, rounds: &[Round]) -> Vec<Violation> {
    let recording = Recording::start();
    let watches = observer::watch(rig, &recording).await;
    let settings = observer::settings(rig).await;
    clients::prepare(rig).await;
    let store_writers = clients::write_to_stores(rig).await;
    let ordeal = async {
        for round in rounds {
            nemesis::play(rig, round, &recording).await;
        }
        observer::until_converged(rig, &recording).await;
    };
    tokio::select! {
        () = Box::pin(ordeal) => {}
        () = Box::pin(clients::write(rig, &recording)) => unreachable!("clients never stop"),
    }
    drop(watches);
    recording.add(Event::End);
    clients::read_back(rig, &recording).await;
    clients::read_back_stores(store_writers, &recording).await;
    observer::look_for_debts(rig, &settings, &recording).await;

    let history = recording.history();
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("ordeal-{}-{seed}.jsonl", rig.apps[0].set()));
    fs::write(&file, history.iter().map(|entry| json!(entry).to_string() + "\n").collect::<String>()).unwrap();
    let violations = check(&history, rig.apps);
    let verdict = if violations.is_empty() { "passed" } else { "FAILED" };
    let rounds: Vec<String> = rounds.iter().map(Round::to_string).collect();
    println!("seed {seed} {verdict}: {}; {}", history::summary(&history), rounds.join("; "));
    for violation in &violations {
        println!("    {violation:?}, in {}", file.display());
    }
    violations
}
