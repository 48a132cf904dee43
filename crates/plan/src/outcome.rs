//! What the planner returns.

use jiff::Timestamp;
use trueup_api::Journal;
use trueup_reconcile::{Event, State};

use crate::{Action, Call, PodRef, Reason, Snapshot};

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

impl Outcome {
    /// The questions whose yes has let a step open: the verifications of the pods that stay, and then the gates.
    pub fn grounds_for_new_steps<'a>(&self, seen: &'a Snapshot) -> Vec<&'a Action> {
        let has_step = |journal: &Journal, pod: &PodRef| journal.steps.iter().any(|step| step.uid == pod.uid);
        let is_new = |pod| has_step(&self.journal, pod) && !has_step(&seen.journal, pod);
        let (mut verifications, mut gates) = (Vec::new(), Vec::new());
        for (action, _) in seen.answers.iter().filter(|(_, answer)| answer.objection().is_none()) {
            match action {
                Action::Call(Call::Gate { pod, .. }) if is_new(pod) => gates.push(action),
                Action::Call(Call::Verify { pod }) if !has_step(&self.journal, pod) => verifications.push(action),
                _ => {}
            }
        }
        if gates.is_empty() { gates } else { [verifications, gates].concat() }
    }
}
