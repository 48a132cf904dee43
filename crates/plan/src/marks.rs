//! The two facts that are kept on pods, since nothing else would tell them to a rollout made anew: that a revision has
//! had its one pod, and that a pod may be drained for good. Each is recorded before the act.

use trueup_api::{Cause, Phase, Trial};

use crate::{
    Action, Mark, Reason, Set,
    planner::{Flow, Planner, SetMember, member, members},
};

impl Planner<'_> {
    /// The trials of the set's newest revision that are on record.
    pub fn trials<'s>(&self, set: &'s Set) -> impl Iterator<Item = &'s Trial> {
        set.pods.values().filter_map(|pod| pod.trial.as_ref()).filter(|trial| self.stands(set, trial))
    }

    fn stands(&self, set: &Set, trial: &Trial) -> bool {
        // A rollout made anew has no retry annotation, and nobody has asked it for another try.
        let is_retried = self.policy.retry.is_some() && self.policy.retry != trial.retry;
        let was_called_off = member(set, trial.ordinal)
            .is_some_and(|canary| canary.is_outdated() && self.step_of(&canary.pod.name).is_none());
        set.revision.as_ref() == Some(&trial.revision) && !is_retried && !was_called_off
    }

    /// Records that this ordinal is the first to get the newest revision, and returns why that failed. The record goes
    /// on the lowest old pod, which is the last to be scaled away. With none below, the canary itself is the last.
    pub fn mark_trial(&mut self, set: &Set, ordinal: u32) -> Flow<Option<Reason>> {
        let Some(revision) = set.revision.clone().filter(|_| !self.is_proven(set)) else { return Ok(None) };
        let lower = members(set).take_while(|lower| lower.ordinal < ordinal).find(|lower| lower.is_outdated());
        let Some(lower) = lower.filter(|_| self.trials(set).next().is_none()) else { return Ok(None) };
        let trial = Trial { revision, ordinal, retry: self.policy.retry.clone(), driven: self.policy.driven };
        self.change(Action::Mark(lower.reference(), Mark::Trial(Some(trial)))).map(Some)
    }

    /// Returns why the pod is not marked yet.
    pub fn mark_left_drained(&mut self, member: SetMember<'_>) -> Flow<Option<Reason>> {
        if member.pod.left_drained {
            return Ok(None);
        }
        self.change(Action::Mark(member.reference(), Mark::LeftDrained)).map(Some)
    }

    /// Brings the marks into line with the journal, and takes away those of trials that are over.
    pub fn keep_marks(&mut self) -> Flow<()> {
        if self.seen.deleting || self.seen.obstacle.is_some() {
            return Ok(());
        }
        for set in self.seen.sets.iter().filter(|set| set.revision.is_some()) {
            let canary = self.journal.steps.iter().find(|step| {
                let has_gone = matches!(step.phase, Phase::Removed | Phase::Soaking) && step.has_cause(Cause::Outdated);
                step.set == set.name && has_gone && member(set, step.ordinal).is_some_and(|m| !m.is_outdated())
            });
            let mut failure = match canary {
                Some(step) => self.mark_trial(set, step.ordinal)?,
                None => None,
            };
            for member in members(set) {
                if failure.is_none() && self.is_left_drained(member.pod) {
                    failure = self.mark_left_drained(member)?;
                }
                if failure.is_none() && member.pod.trial.as_ref().is_some_and(|trial| !self.stands(set, trial)) {
                    failure = Some(self.change(Action::Mark(member.reference(), Mark::Trial(None)))?);
                }
            }
            if let Some(reason) = failure {
                self.wait(reason);
            }
        }
        Ok(())
    }
}
