//! The budget that blocks everybody's evictions. We pass it by leaving out the pod that is going, so that the eviction
//! still meets the user's own budget. Where such a budget is [reserved](OtherBudget::Reserved), it is the guard.

use std::collections::BTreeSet;

use crate::{
    Action, OtherBudget, Reason,
    planner::{Flow, Planner, SetMember},
};

impl Planner<'_> {
    /// Lets this pod out of the guard, and returns why that failed.
    pub fn unguard(&mut self, member: SetMember<'_>) -> Flow<Option<Reason>> {
        self.leaving.insert(member.name());
        let is_guarded = self.seen.guard.as_ref().is_some_and(|guarded| guarded.contains(&member.pod.name));
        if is_guarded || self.seen.guard_has_gaps { self.write_guard().map(Some) } else { Ok(None) }
    }

    pub fn keep_guard(&mut self) -> Flow<()> {
        // The guard budget goes with its owner, and the reservations do not.
        let is_due = if self.seen.deleting {
            self.seen.has_reservations
        } else {
            self.wanted_guard() != self.seen.guard || self.seen.guard_has_gaps
        };
        if is_due {
            let reason = self.write_guard()?;
            self.wait(reason);
        }
        Ok(())
    }

    fn write_guard(&mut self) -> Flow<Reason> {
        let write = Action::Guard(self.wanted_guard());
        if self.will_reserve() { self.change_under_finalizer(write) } else { self.change(write) }
    }

    fn wanted_guard(&self) -> Option<BTreeSet<String>> {
        let is_left_alone = self.seen.deleting || (self.seen.obstacle.is_some() && self.seen.guard.is_none());
        let pods = self.seen.sets.iter().flat_map(|set| set.ordinals().map(|ordinal| set.pod_name(ordinal)));
        (self.policy.guard_evictions && !is_left_alone)
            .then(|| pods.filter(|pod| !self.leaving.contains(pod)).collect())
    }

    pub fn will_reserve(&self) -> bool {
        self.members().any(|member| matches!(member.pod.other_budget, Some(OtherBudget::Reserved { .. })))
            && self.wanted_guard().is_some()
    }

    pub fn overlapping_budget(&self) -> Option<Reason> {
        self.members().find_map(|member| match member.pod.other_budget.clone()? {
            OtherBudget::Overlapping { name } => Some(Reason::BudgetOverlaps { pod: member.name(), budget: name }),
            OtherBudget::Reserved { .. } => None,
        })
    }
}
