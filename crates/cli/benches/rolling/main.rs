//! What a rollout costs, beside Kubernetes' own rolling update of the same sets. `scripts/benchmark` starts it.

mod fleet;
mod process;
mod requests;
mod steps;

use serde_json::{Value, json};

const TRUEUP: &str = env!("CARGO_BIN_EXE_trueup");

#[tokio::main]
async fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    for argument in arguments.iter().filter(|argument| *argument != "--bench") {
        match argument.as_str() {
            "steps" => steps::run().await,
            "requests" => requests::run().await,
            sets => fleet::run(sets.parse().expect("`steps`, `requests` or a number of sets")).await,
        }
    }
}

/// With no soak. `driver` may be null.
fn rollout(set: &str, driver: Value) -> Value {
    let mut spec = json!({"statefulSets": [set], "soak": "0s"});
    spec["driver"] = driver;
    json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": {"name": set}, "spec": spec})
}
