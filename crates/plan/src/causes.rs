//! Which pods should go, why, and in what order.

use std::{cmp::Reverse, collections::BTreeMap};

use trueup_api::{Cause, Motive, Phase, Standing};

use crate::{
    Drains, Reason,
    planner::{Planner, SetMember, members},
};

/// Something wrong with a pod.
pub(crate) struct PodFault {
    pub motive: Motive,
    /// Why removing the pod would not help, or is not tried again.
    pub futile: Option<Reason>,
}

/// A pod that should go.
pub(crate) struct PodToGo<'a> {
    pub member: SetMember<'a>,
    pub motives: Vec<Motive>,
    /// The driver's rank, and its set's position in the roll. All of one group go before any of the next.
    pub group: (i32, usize),
}

pub(crate) fn has(motives: &[Motive], cause: Cause) -> bool {
    motives.iter().any(|motive| motive.cause == cause)
}

pub(crate) fn rank_of(pod: &str, ranks: &BTreeMap<String, i32>) -> i32 {
    ranks.get(pod).copied().unwrap_or(0)
}

impl<'a> Planner<'a> {
    /// The reasons for removing this pod now.
    pub fn motives(&self, member: SetMember<'_>) -> Vec<Motive> {
        self.faults(member).into_iter().filter(|fault| fault.futile.is_none()).map(|fault| fault.motive).collect()
    }

    pub fn faults(&self, member: SetMember<'_>) -> Vec<PodFault> {
        let motives = match self.wanted_replicas(member.set) {
            Some(replicas) if member.index() >= replicas => self.wrong_with_extra(member).into_iter().collect(),
            _ => self.wrong_with(member),
        };
        motives.into_iter().map(|motive| PodFault { futile: self.futility(member, &motive), motive }).collect()
    }

    fn wrong_with(&self, member: SetMember<'_>) -> Vec<Motive> {
        let placement = member.pod.placement.as_ref();
        let cordoned = self.policy.guard_evictions && placement.is_some_and(|placement| placement.cordoned);
        let misplaced = self.policy.preferred_nodes.clone().filter(|_| placement.is_some_and(|p| !p.preferred));
        let update = update(member).filter(|_| member.index() >= self.policy.partition);
        let uncordon = cordoned.then(|| Motive { cause: Cause::Cordoned, target: String::new() });
        let prefer = misplaced.map(|target| Motive { cause: Cause::NotPreferred, target });
        let obey = member.pod.requested.then(|| Motive { cause: Cause::Requested, target: String::new() });
        let restart =
            member.pod.pending_restart.then(|| Motive { cause: Cause::PendingRestart, target: String::new() });
        [update, uncordon, prefer, obey, restart].into_iter().flatten().collect()
    }

    /// Of the pods above the wanted count, only the highest can leave. None is worth updating unless it is out of
    /// service and has to come back: to serve as the surge pod, to free the budget for those above it, or to be drained.
    fn wrong_with_extra(&self, member: SetMember<'_>) -> Option<Motive> {
        let is_next = member.index() + 1 == member.set.replicas && member.index() >= self.target_replicas(member.set);
        let needs_drain =
            self.policy.drains != Drains::Nothing && !member.pod.waived && !self.is_vacant(member.set, member.ordinal);
        let must_come_back = if is_next {
            needs_drain && self.is_down(member) && !self.may_serve(member)
        } else {
            self.is_down(member) || !self.is_verified(member)
        };
        let heal = update(member).filter(|_| must_come_back);
        heal.or_else(|| is_next.then(|| Motive { cause: Cause::ScaleDown, target: String::new() }))
    }

    fn futility(&self, member: SetMember<'_>, motive: &Motive) -> Option<Reason> {
        let pod = member.name();
        let placement = member.pod.placement.clone().unwrap_or_default();
        let attempts = self.attempts(&pod, motive);
        match motive.cause {
            Cause::Cordoned | Cause::NotPreferred | Cause::Requested | Cause::PendingRestart
                if member.is_outdated() && member.index() < self.policy.partition =>
            {
                Some(Reason::BelowPartition { pod })
            }
            Cause::Cordoned if !placement.can_leave => Some(Reason::NoOtherNode { pod, node: placement.node }),
            Cause::NotPreferred if !placement.can_reach_preferred => {
                Some(Reason::NoPreferredNode { pod, labels: motive.target.clone() })
            }
            cause
                if cause != Cause::ScaleDown
                    && self.lost_canaries.contains(member.set.name.as_str())
                    && self.may_serve(member) =>
            {
                Some(Reason::RevisionFailed { pod })
            }
            cause if attempts >= self.policy.max_attempts => Some(Reason::AttemptsExhausted { pod, cause, attempts }),
            _ => self.gave_up(member),
        }
    }

    /// Whether the pod is out of service through no doing of ours. Draining a pod often makes it unready.
    pub fn is_down(&self, member: SetMember<'_>) -> bool {
        let drained_by_us = self.step_of(&member.pod.name).is_some_and(|step| {
            step.standing == Standing::Serving && matches!(step.phase, Phase::Draining | Phase::Undoing)
        });
        !member.pod.is_ready() && !drained_by_us
    }

    /// The pods that should go and have no step yet, the first to go first.
    pub fn queue(&self, ranks: &BTreeMap<String, i32>) -> Vec<PodToGo<'a>> {
        let mut queue: Vec<PodToGo<'a>> = Vec::new();
        for (position, set) in self.seen.sets.iter().enumerate() {
            for member in members(set).filter(|member| self.step_of(&member.pod.name).is_none()) {
                let group = (rank_of(&member.pod.name, ranks), position);
                queue.push(PodToGo { member, motives: self.motives(member), group });
            }
        }
        queue.retain(|candidate| !candidate.motives.is_empty());
        queue.sort_by_cached_key(|PodToGo { member, motives, group }| {
            let (is_up, is_drained) = (self.may_serve(*member), self.is_left_drained(member.pod));
            let blocker = self.blockers.get(member.set.name.as_str());
            // Fewest attempts first, so that a pod that keeps landing badly doesn't starve the rest.
            let attempts = motives.iter().map(|motive| self.attempts(&member.pod.name, motive)).min();
            let first = [Cause::ScaleDown, Cause::Requested, Cause::Cordoned, Cause::Outdated]
                .map(|cause| !has(motives, cause));
            let among_down = (!is_up).then_some((group.1, member.ordinal));
            // A pod that is out already would keep the budget from all the others.
            let urgency = (!self.has_failed_verification(*member), first[0] || blocker.is_some());
            // Kubernetes makes no pod above one that blocks its controller or, under OrderedReady, is unready.
            let is_in_the_way = blocker.is_some_and(|it| it.ordinal == member.ordinal) || !member.pod.is_ready();
            let in_the_way = if is_in_the_way { member.ordinal } else { u32::MAX };
            (is_up, among_down, urgency, *group, !is_drained, in_the_way, attempts, first, Reverse(member.ordinal))
        });
        queue
    }

    /// For each set's position, the lowest rank that an earlier set still has to update, even if that pod is stuck.
    pub fn ranks_due_earlier(&self, ranks: &BTreeMap<String, i32>) -> Vec<Option<i32>> {
        let mut lowest: Option<i32> = None;
        let before = |set| {
            let due = members(set).filter(|member| member.is_outdated() && member.index() >= self.policy.partition);
            let earlier = lowest;
            lowest = due.map(|member| rank_of(&member.pod.name, ranks)).chain(earlier).min();
            earlier
        };
        self.seen.sets.iter().map(before).collect()
    }
}

fn update(member: SetMember<'_>) -> Option<Motive> {
    let target = member.set.revision.clone().filter(|_| member.is_outdated())?;
    Some(Motive { cause: Cause::Outdated, target })
}
