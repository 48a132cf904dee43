//! The budget that blocks everybody's evictions. We pass it by leaving out the pod that is going, so that the eviction
//! still meets the user's own budget.

use std::collections::BTreeSet;

use crate::{
    Action, Reason,
    planner::{Flow, Planner, SetMember},
};

impl Planner<'_> {
    /// Lets this pod out of the guard, and returns why that failed.
    pub fn unguard(&mut self, member: SetMember<'_>) -> Flow<Option<Reason>> {
        self.leaving.insert(member.name());
        match &self.seen.guard {
            Some(guarded) if guarded.contains(&member.pod.name) => {
                self.change(Action::Guard(self.wanted_guard())).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub fn keep_guard(&mut self) -> Flow<()> {
        let wanted = self.wanted_guard();
        // The guard budget goes with its owner.
        if wanted != self.seen.guard && !self.seen.deleting {
            let reason = self.change(Action::Guard(wanted))?;
            self.wait(reason);
        }
        Ok(())
    }

    fn wanted_guard(&self) -> Option<BTreeSet<String>> {
        let is_left_alone = self.seen.obstacle.is_some() && self.seen.guard.is_none();
        let pods = self.seen.sets.iter().flat_map(|set| set.ordinals().map(|ordinal| set.pod_name(ordinal)));
        (self.policy.guard_evictions && !is_left_alone)
            .then(|| pods.filter(|pod| !self.leaving.contains(pod)).collect())
    }
}
