//! The rollout planner: a [`Snapshot`] in, the next [`Action`] or an [`Outcome`] with a typed [`Reason`] out.
//!
//! A pass is a conversation. The executor observes the cluster and calls [`plan`]. While that returns an action, the
//! executor performs it, adds the [`Answer`] to the snapshot and calls [`plan`] again. It ends by storing the outcome.
//! Answers die with the pass, so evidence is never older than the pass that uses it, and the only memory is the
//! [`Journal`](trueup_api::Journal), with a [`Mark`] on a pod for what must outlive that. No pod is touched for a step
//! until that step has been read back from the journal.
//!
//! ```text
//!  open ──► Draining ──► Removed ──► Soaking ──► closed
//!              │  ▲         │           │
//!              │  └─────────┴───────────┘  the replacement is itself outdated
//!              └──► Undoing ──► closed
//! ```
//!
//! This crate is internal to trueup. It may not depend on a client, a runtime or a clock.

mod action;
mod causes;
mod conclude;
mod draining;
mod guard;
mod input;
mod limits;
mod lingering;
mod marks;
mod membership;
mod memory;
mod nodes;
mod opening;
mod outcome;
mod planner;
mod preview;
mod progress;
mod proof;
mod reason;
mod recovering;
mod safety;
mod scaling;
mod snapshot;
mod stragglers;
mod successors;
mod undoing;
mod verifying;

pub use action::{Action, Answer, Call, Ending, Mark, PodRef, Purpose};
pub use input::{Compat, GuardShape, RolloutInput};
pub use opening::describe;
pub use outcome::{Outcome, Plan};
pub use planner::plan;
pub use preview::{Preview, PreviewEntry, preview};
pub use progress::Progress;
pub use reason::{PodTrouble, Reason, Remaining, allows_no_disruption};
pub use snapshot::{
    Budget, Drains, Membership, NodeTrouble, OtherBudget, Peer, Placement, Pod, Policy, Set, Snapshot, Turn,
};
pub use successors::{SuccessorPreference, successor_preferences};
