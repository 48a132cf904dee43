//! What the planner returns.

use jiff::Timestamp;
use trueup_api::Journal;
use trueup_reconcile::{Event, State};

use crate::{Action, Reason};

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// Do this, then ask again.
    Act(Action),
    /// Nothing more can be done now. Store this.
    Report(Box<Outcome>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub state: State,
    pub reason: Reason,
    /// Whether a pod was lost outside a rollout.
    pub degraded: bool,
    /// Why some pod stays on a node where it isn't wanted.
    pub misplaced: Option<Reason>,
    /// Why some pod may be out of service though it is Ready.
    pub left_drained: Option<Reason>,
    pub journal: Journal,
    /// What happened in this pass.
    pub events: Vec<Event>,
    /// When to plan again even if nothing changes in the cluster.
    pub wake_at: Option<Timestamp>,
}
