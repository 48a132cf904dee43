//! Keeping the journal true: what to count, and when to forget it.

use std::collections::HashMap;

use trueup_api::{Amount, Attempts, Cause, Motive, Setback, Step};

use crate::{
    Pod, Reason, Remaining,
    planner::{Planner, SetMember, members},
};

const MAX_ATTEMPTS_KEPT: usize = 2000;
const MAX_SETBACKS_KEPT: usize = 200;

impl Planner<'_> {
    pub fn update_memory(&mut self) {
        self.journal.guarded = self.seen.guard.is_some();
        if self.journal.retry != self.policy.retry {
            self.journal.retry.clone_from(&self.policy.retry);
            self.journal.attempts.clear();
            self.journal.troubled.clear();
            self.start_afresh();
        }
        self.forget_verifications();
        self.recall_left_drained();
        // A pod can serve before its set has published a revision for the new count.
        if self.seen.obstacle.is_none() {
            self.mark_served();
        }
        // What follows forgets things, and so needs the whole picture.
        let revisions: Option<Vec<&str>> = self.seen.sets.iter().map(|set| set.revision.as_deref()).collect();
        let Some(revisions) = revisions else { return };
        let goal = format!("{}/{}", self.policy.generation, revisions.join(","));
        if self.journal.goal != goal {
            self.journal.goal = goal;
            self.start_afresh();
        }
        if self.seen.obstacle.is_none() {
            self.forget_what_is_over();
            self.mark_surges();
        }
    }

    fn start_afresh(&mut self) {
        self.journal.setbacks.clear();
        self.journal.waiting = None;
        for step in &mut self.journal.steps {
            step.since = self.seen.now;
        }
    }

    fn forget_what_is_over(&mut self) {
        let mut attempts = std::mem::take(&mut self.journal.attempts);
        attempts.retain(|attempts| self.still_matter(attempts));
        self.journal.attempts = attempts;

        let sets = &self.seen.sets;
        let pods: HashMap<&str, &Pod> = self.members().map(|member| (member.pod.uid.as_str(), member.pod)).collect();
        self.journal.setbacks.retain(|setback| pods.contains_key(setback.uid.as_str()));
        let is_still_there = |uid: &str| pods.get(uid).is_some_and(|pod| !pod.waived);
        self.journal.left_drained.retain(|_, uid| is_still_there(uid));
        self.journal.troubled.retain(|name, _| sets.iter().any(|set| set.name == *name));
    }

    /// A marked pod that has no step was drained by one that has been forgotten.
    fn recall_left_drained(&mut self) {
        for SetMember { pod, .. } in self.members().filter(|member| member.pod.left_drained && !member.pod.waived) {
            if self.step_of(&pod.name).is_none() {
                self.journal.left_drained.insert(pod.name.clone(), pod.uid.clone());
            }
        }
    }

    /// Whether so many pods have failed that the records of more might not fit in a status.
    pub fn is_full_of_failures(&self) -> bool {
        self.journal.attempts.len() >= MAX_ATTEMPTS_KEPT || self.journal.setbacks.len() >= MAX_SETBACKS_KEPT
    }

    pub fn is_left_drained(&self, pod: &Pod) -> bool {
        self.journal.left_drained.get(&pod.name) == Some(&pod.uid)
    }

    /// Attempts are forgotten when their target changes, or when the pod is seen to be right.
    fn still_matter(&self, attempts: &Attempts) -> bool {
        let place = self.seen.sets.iter().find_map(|set| {
            let ordinal: u32 = attempts.pod.strip_prefix(&set.name)?.strip_prefix('-')?.parse().ok()?;
            set.ordinals().contains(&ordinal).then_some((set, ordinal))
        });
        let Some((set, ordinal)) = place else { return false };
        let pod = set.pods.get(&ordinal);
        // One placement cause can lead to the other, so neither count is dropped until both are gone.
        let well_placed = pod.and_then(|pod| pod.placement.as_ref()).is_some_and(|p| p.preferred && !p.cordoned);
        let target = Some(&attempts.motive.target);
        match attempts.motive.cause {
            Cause::Outdated => target == set.revision.as_ref() && !pod.is_some_and(|pod| set.is_updated(pod)),
            Cause::NotPreferred => target == self.policy.preferred_nodes.as_ref() && !well_placed,
            Cause::Cordoned => self.policy.guard_evictions && !well_placed,
            Cause::Requested => pod.is_none_or(|pod| pod.requested),
            // A replacement says nothing of its settings until it is back in service.
            Cause::PendingRestart => pod.is_none_or(|pod| pod.pending_restart) || self.step_of(&attempts.pod).is_some(),
            Cause::ScaleDown => false,
        }
    }

    /// Of a set seen for the first time, any ordinal may have served.
    fn mark_served(&mut self) {
        let earlier = std::mem::take(&mut self.journal.served);
        for set in &self.seen.sets {
            let seen = members(set).filter(|m| m.pod.is_ready()).map(|m| m.index() + 1).max().unwrap_or(0);
            let mark = earlier.get(&set.name).copied().unwrap_or(set.replicas);
            self.journal.served.insert(set.name.clone(), mark.max(seen));
        }
    }

    /// Only a new low counts, or a number that goes up and down would never miss a deadline.
    pub fn record_progress(&self, step: &mut Step, remaining: Option<Amount>) {
        if remaining.is_some_and(|now| step.remaining.is_none_or(|least| now < least)) {
            step.remaining = remaining;
            step.since = self.seen.now;
        }
    }

    pub fn remaining(&self, step: &Step) -> Option<Remaining> {
        step.remaining.map(|count| Remaining { count, unit: self.policy.unit })
    }

    pub fn attempts(&self, pod: &str, motive: &Motive) -> u32 {
        self.journal.attempts.iter().find(|a| a.pod == pod && a.motive == *motive).map_or(0, |a| a.count)
    }

    pub fn count_attempt(&mut self, step: &Step) {
        for motive in step.motives.iter().filter(|motive| motive.cause != Cause::ScaleDown) {
            let count = self.attempts(&step.pod, motive) + 1;
            self.journal.attempts.retain(|a| a.pod != step.pod || a.motive.cause != motive.cause);
            self.journal.attempts.push(Attempts { pod: step.pod.clone(), motive: motive.clone(), count });
        }
    }

    /// Records that a drain had to be abandoned. Without a limit, a drain that itself causes its interruption would
    /// be tried forever.
    pub fn count_setback(&mut self, step: &Step, reason: &Reason) {
        let count = self.journal.setbacks.iter().find(|s| s.uid == step.uid).map_or(0, |s| s.count) + 1;
        let is_last = matches!(reason, Reason::Overdue { .. }) || count > self.policy.max_attempts;
        let gave_up = is_last.then(|| reason.explain());
        self.journal.setbacks.retain(|setback| setback.uid != step.uid);
        self.journal.setbacks.push(Setback { pod: step.pod.clone(), uid: step.uid.clone(), count, gave_up });
    }

    /// Why this pod's drain was given up, unless a person has waived it since.
    pub fn gave_up(&self, member: SetMember<'_>) -> Option<Reason> {
        let setback = self.journal.setbacks.iter().find(|setback| setback.uid == member.pod.uid)?;
        let explanation = setback.gave_up.clone().filter(|_| !member.pod.waived)?;
        Some(Reason::GaveUp { pod: member.name(), explanation })
    }
}
