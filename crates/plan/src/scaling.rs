//! The replica count, when the policy owns it. A pod that may hold something leaves through a step; this is the rest.

use trueup_api::{Cause, Phase};

use crate::{
    Action, Answer, Call, Drains, Membership, Purpose, Reason, Set,
    opening::gate_objection,
    planner::{Flow, Planner, SetMember, member, members},
};

impl Planner<'_> {
    /// The count that the set should end with, if that is our business. A surge pod is, whatever the spec now says.
    pub fn wanted_replicas(&self, set: &Set) -> Option<u32> {
        let owned = self.policy.replicas.get(&set.name);
        owned
            .filter(|_| !matches!(self.policy.membership, Membership::Fixed(_)))
            .or(self.journal.surged.get(&set.name))
            .copied()
    }

    pub fn may_surge(&self, set: &Set) -> bool {
        self.policy.surge && self.policy.replicas.contains_key(&set.name)
    }

    /// Records each set that has a surge pod, until that has gone or somebody else has changed the count.
    pub fn mark_surges(&mut self) {
        let has_surged = |set: &Set| {
            let replicas = self.wanted_replicas(set).filter(|replicas| set.replicas == replicas + 1)?;
            let is_ours = self.journal.surged.get(&set.name) == Some(&replicas) || self.target_replicas(set) > replicas;
            is_ours.then(|| (set.name.clone(), replicas))
        };
        self.journal.surged = self.seen.sets.iter().filter_map(has_surged).collect();
    }

    /// The count that the set should have now, the surge pod included.
    pub fn target_replicas(&self, set: &Set) -> u32 {
        let Some(replicas) = self.wanted_replicas(set) else { return set.replicas };
        replicas + u32::from(self.may_surge(set) && self.wants_surge(set, replicas))
    }

    /// Whether pods are about to be added.
    pub fn is_growing(&self, set: &Set) -> bool {
        set.replicas < self.target_replicas(set).min(self.room(set))
    }

    /// The extra pod comes when a serving pod is to be replaced, and stays until the last replacement is in service.
    fn wants_surge(&self, set: &Set, replicas: u32) -> bool {
        let kept = set.lowest(replicas);
        let mut due = members(set).filter(|m| kept.contains(&m.ordinal) && !self.motives(*m).is_empty());
        if set.replicas <= replicas {
            return !self.policy.paused && due.any(|member| self.may_serve(member));
        }
        let mut steps = self.journal.steps.iter().filter(|step| step.set == set.name && kept.contains(&step.ordinal));
        due.next().is_some() || steps.any(|step| !step.has_cause(Cause::ScaleDown))
    }

    pub fn scale(&mut self) -> Flow<()> {
        self.event_for_scaling();
        if self.seen.deleting || self.seen.obstacle.is_some() {
            return Ok(());
        }
        self.seen.sets.iter().filter(|set| set.revision.is_some()).try_for_each(|set| self.scale_set(set))
    }

    fn scale_set(&mut self, set: &Set) -> Flow<()> {
        let mut target = self.target_replicas(set);
        // A cordon or an annotation comes with no new generation, so Ready has to leave before the surge pod comes.
        if self.seen.journal.settled.is_some() && self.policy.replicas.get(&set.name) == Some(&set.replicas) {
            return Ok(());
        }
        if let Some(reason) = self.objection_to_surge(set, target)? {
            self.wait(reason);
            target -= 1;
        }
        let mut replicas = set.replicas.max(target.min(self.room(set)));
        while replicas > target && !self.policy.paused && self.can_drop(set, set.lowest(replicas).end - 1) {
            replicas -= 1;
        }
        if replicas < set.replicas && self.manages_members(set) {
            replicas = set.replicas - 1;
            if let Some(reason) = self.dismiss(set, set.lowest(replicas).end, None)? {
                self.wait(reason);
                return Ok(());
            }
        }
        // A pod that had never run may have come up while the driver took its time.
        if replicas < set.replicas && self.seen.aged {
            return Err(Box::new(Action::Observe));
        }
        if replicas != set.replicas {
            let reason = self.scale_to(set, replicas)?;
            self.wait(reason);
        }
        Ok(())
    }

    /// The surge pod is the first to get the template, so the driver may refuse it as it would a replacement.
    fn objection_to_surge(&mut self, set: &Set, target: u32) -> Flow<Option<Reason>> {
        let adds_surge = set.replicas < target && self.wanted_replicas(set).is_some_and(|wanted| wanted < target);
        let is_due =
            |member: &SetMember<'_>| adds_surge && self.may_serve(*member) && !self.motives(*member).is_empty();
        let Some(next) = members(set).filter(is_due).last() else { return Ok(None) };
        let answer = self.call(Call::Gate { pod: next.reference(), purpose: Purpose::Replace })?;
        Ok(gate_objection(next, answer).filter(|_| matches!(answer, Answer::Refused(_) | Answer::Busy(_))))
    }

    fn can_drop(&self, set: &Set, ordinal: u32) -> bool {
        let step = self.step_of(&set.pod_name(ordinal));
        let may_have_joined = member(set, ordinal)
            .is_some_and(|m| (self.policy.drains == Drains::Members && m.pod.started) || !self.is_known_down(m));
        self.is_vacant(set, ordinal)
            && !may_have_joined
            && step.is_none_or(|step| step.phase == Phase::Removed && !self.is_on_trial(set, step))
    }

    /// Whether nothing serves at this ordinal, and nothing is left there to drain.
    pub fn is_vacant(&self, set: &Set, ordinal: u32) -> bool {
        let never_ran = member(set, ordinal).is_none_or(|member| member.pod.never_ready && !self.may_serve(member));
        let served = self.journal.served.get(&set.name).copied().unwrap_or(set.replicas);
        never_ran
            && !(self.policy.drains != Drains::Nothing && set.has_volumes && set.lowest(served).contains(&ordinal))
    }

    pub fn scale_to(&mut self, set: &Set, replicas: u32) -> Flow<Reason> {
        self.change(Action::Scale { set: set.name.clone(), replicas, resource_version: set.resource_version.clone() })
    }

    fn event_for_scaling(&mut self) {
        for (action, answer) in &self.seen.answers {
            if let (Action::Scale { set, replicas, .. }, Answer::Yes) = (action, answer) {
                self.event("Scaled", format!("Scaled StatefulSet {set} to {replicas}"));
            }
        }
    }
}
