//! Letting a node's drain see its pod go.
//!
//! `kubectl drain` asks for a pod's eviction by name every 5 s, until that is granted. If the replacement were up by
//! then, it would be refused for ever. The eviction of a pod that is terminating is always granted, so a finalizer keeps
//! the old pod in that state for long enough.

use jiff::SignedDuration;
use trueup_api::{Cause, Phase, Step, names::DRAIN_FINALIZER};

use crate::{
    Action, Mark, Pod, PodRef, Reason,
    planner::{Flow, Planner, SetMember, not_in_effect},
};

/// cluster-autoscaler asks every 10 s.
const LINGER: SignedDuration = SignedDuration::from_secs(11);

fn lingers(pod: &Pod) -> bool {
    pod.finalizers.iter().any(|finalizer| finalizer == DRAIN_FINALIZER)
}

impl Planner<'_> {
    /// Returns why the pod cannot go yet.
    pub fn let_linger(&mut self, member: SetMember<'_>, step: &Step) -> Flow<Option<Reason>> {
        if !step.has_cause(Cause::Cordoned) || lingers(member.pod) {
            return Ok(None);
        }
        self.change_under_finalizer(Action::Mark(member.reference(), Mark::Lingering(true))).map(Some)
    }

    pub fn end_lingering(&mut self) -> Flow<()> {
        let linger = LINGER.min(self.policy.deadline / 2);
        let pods = self.seen.sets.iter().flat_map(|set| &set.pods);
        for (ordinal, pod) in pods.filter(|(_, pod)| lingers(pod)) {
            let step = self.step_of(&pod.name).filter(|step| step.uid == pod.uid && step.has_cause(Cause::Cordoned));
            let is_over = match step.map(|step| (step.phase, step.since)) {
                Some((Phase::Draining, _)) => false,
                Some((Phase::Removed, since)) => self.has_passed(since + linger),
                _ => true,
            };
            if is_over {
                let pod = PodRef { name: pod.name.clone(), ordinal: *ordinal, uid: pod.uid.clone() };
                let reason = self.change(Action::Mark(pod, Mark::Lingering(false)))?;
                self.wait(reason);
            }
        }
        Ok(())
    }

    /// For a step whose pod is out of sight, and will not be looked at again. Returns why that failed.
    pub fn end_lingering_unseen(&mut self, step: &Step) -> Flow<Option<Reason>> {
        if !step.has_cause(Cause::Cordoned) || step.uid.is_empty() {
            return Ok(None);
        }
        let answer = self.ask(Action::Mark(PodRef::of(step), Mark::Lingering(false)))?;
        Ok(answer.objection().map(|_| not_in_effect(answer)))
    }

    /// Whether some pod has that finalizer, or is about to get it.
    pub fn owes_pods_release(&self) -> bool {
        let is_leaving = |step: &Step| {
            step.has_cause(Cause::Cordoned) && (step.phase == Phase::Draining || self.set(&step.set).is_none())
        };
        self.journal.steps.iter().any(is_leaving)
            || self.seen.sets.iter().flat_map(|set| set.pods.values()).any(lingers)
    }
}
