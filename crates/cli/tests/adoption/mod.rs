//! What `adopt` refuses, and what becomes of an adopted set when its manifest is applied again.

mod charts;
mod counts;
mod refusals;

use trueup_testkit::Sandbox;

async fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
    sandbox.install_crds().await;
    sandbox
}
