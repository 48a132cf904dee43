//! The operator: all the I/O around the pure plans.
//!
//! ```text
//! controllers ──► engine ──► runtime ──► telemetry
//! ```
//!
//! Watches say when to look. Whatever is done to a pod, and every change of status, rests on what the pass then reads
//! from the API server. Memory follows the resources that we manage, and not the cluster's pods.
//!
//! This crate is internal to trueup, and has no stable API.

mod controllers;
mod engine;
mod run;
mod runtime;
mod telemetry;

pub use controllers::{
    dataset::dry_run as dry_run_data_set,
    postgres::dry_run as dry_run_postgres,
    registry::Options as RegistryOptions,
    rollout::{DRIVER_REACHABLE, dry_run as dry_run_rollout, protect_replicas},
};
pub use engine::DryRun;
pub use run::{Settings, run};
pub use runtime::{lease::LeadershipLost, shutdown::finish_holds};
pub use telemetry::serve;
pub use trueup_dataset::Options as DataSetOptions;
