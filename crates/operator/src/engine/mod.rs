//! The one rollout engine. A controller says what to roll, as a [`RolloutInput`]. The engine observes, carries out what
//! the planner decides, and returns the outcome for the controller to report.

mod budgets;
mod dry_run;
mod exec;
mod execute;
mod guard;
mod namespace;
mod observation;
mod observe;
mod placement;
mod pods;
mod policy;
mod reservations;
mod roll;
mod scheduling;
mod sets;

pub use dry_run::DryRun;
pub use execute::relieve;
pub use namespace::LiveNamespace;
pub use observation::Observation;
pub use observe::observe;
pub use roll::{confirm_ready, confirm_steps, is_ahead_of_sets, roll};
