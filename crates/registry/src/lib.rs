//! What to install for a DockerRegistry, and what to report about it.
//!
//! [`plan`] takes an [`RegistryObservation`] and returns the writes to make and the status to store. Everything that a pod
//! depends on is frozen into a *revision*, kept in a Secret and named by its digest. The status names the last revision
//! that served, so a spec that cannot work, or a change that fails, always has something to fall back on.
//!
//! A revision has served only once its pod has passed a [`Check`]. A plan may ask for one, and is then made again with
//! the [`CheckResult`].
//!
//! This crate is internal to trueup, and has no stable API. It may not depend on a client or a runtime.

mod backend;
mod check;
mod config;
pub mod copies;
mod deployment;
mod identity;
mod install;
mod manifests;
pub mod names;
mod observation;
mod outcome;
mod parts;
mod recheck;
mod revision;
mod route;
pub mod served;
mod uninstall;
mod verdict;
mod write;

pub use backend::references;
pub use check::{Check, CheckResult, ImageComparison, Scope, Server};
pub use observation::{Gateway, RegistryObservation, RegistrySettings};
pub use outcome::RegistryOutcome;
pub use parts::{Part, parts_of};
pub use recheck::LastCheck;
pub use route::gateways;
use serde_json::Value;
use trueup_reconcile::Write;

pub struct RegistryPlan {
    /// If there is one, make it, and plan again with its finding. Nothing else in this plan counts then.
    pub check: Option<Check>,
    /// To be given to the next pass.
    pub last_check: Option<LastCheck>,
    /// To be made in order, and no further than the first that fails.
    pub writes: Vec<Write>,
    /// The Secrets that other namespaces should have copies of. With `None`, the copies stay as they are.
    pub shared: Option<Vec<Value>>,
    /// What is true once the writes are made.
    pub outcome: RegistryOutcome,
    /// Whether nothing is left to uninstall, and the status already says so.
    pub releases_finalizer: bool,
}

/// Plans a pass for the served DockerRegistry.
pub fn plan(observation: &RegistryObservation, settings: &RegistrySettings) -> RegistryPlan {
    if observation.resource.metadata.deletion_timestamp.is_some() {
        uninstall::plan(observation)
    } else {
        install::plan(observation, settings)
    }
}
