//! A request that has failed may still take effect, after the step that made it has turned back. Kubernetes can be made
//! to refuse it. An application cannot, so it is outwaited.

use jiff::SignedDuration;
use trueup_api::{Phase, Step};

use crate::{
    Action, Answer, PodRef,
    opening::purpose,
    planner::{Flow, Planner, not_in_effect},
};

/// How long an application that answers again may take to get to a call that it had left waiting.
const BACKLOG: SignedDuration = SignedDuration::from_secs(30);

impl Planner<'_> {
    /// Makes sure that no removal of the step's pod is on its way, and returns whether the pod can be counted on to stay.
    /// Any pass may have sent one, as a crash leaves no record of that.
    pub fn recall(&mut self, step: &Step) -> Flow<bool> {
        if step.phase != Phase::Draining {
            return Ok(true);
        }
        let answer = self.ask(recall_of(step))?;
        // A refusal would stand, and must not keep a drained pod from being put back in service.
        let is_settled = matches!(answer, Answer::Yes | Answer::No(_));
        if !is_settled {
            self.wait_since(step.since, not_in_effect(answer));
        }
        Ok(is_settled)
    }

    /// A pass recalls once, so a removal has to wait for the next.
    pub fn has_recalled(&self, step: &Step) -> bool {
        self.answer_to(&recall_of(step)).is_some()
    }

    /// Records the answer to a drain or an undo.
    pub fn record_doubt(&self, step: &mut Step, answer: &Answer) {
        if matches!(answer, Answer::Failed(_)) {
            step.unanswered = step.debts.iter().any(|debt| debt.undo.is_owed());
        } else if std::mem::take(&mut step.unanswered) {
            self.doubt(step);
        }
    }

    /// Keeps the step open for as long as a call that has failed may still take effect.
    pub fn doubt(&self, step: &mut Step) {
        step.in_doubt_until = Some(self.seen.now + BACKLOG.min(self.policy.deadline));
    }

    /// Whether an undo that was made in this pass may have come before a call that had failed.
    pub fn keeps_doubt(&mut self, step: &mut Step) -> bool {
        let is_in_doubt = step.unanswered || step.in_doubt_until.is_some();
        step.in_doubt_until.take_if(|until| self.has_passed(*until));
        self.polls |= is_in_doubt;
        is_in_doubt
    }
}

fn recall_of(step: &Step) -> Action {
    Action::Recall { set: step.set.clone(), pod: PodRef::of(step), purpose: purpose(&step.motives) }
}
