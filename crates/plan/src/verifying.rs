//! Which pods are in service. Where a driver can tell, a probe alone shows neither that a pod is in nor that it is out.

use std::cmp::Reverse;

use trueup_api::{Ordinals, Phase, Standing, Step};

use crate::{
    Answer, Call, Drains, Membership, Reason, Set,
    limits::{MAX_SILENT, MAX_STEPS},
    planner::{Flow, Planner, SetMember, member, members},
};

impl<'a> Planner<'a> {
    /// A verification holds until its pod is seen out of service. With none on record, as in a rollout made anew, each
    /// pod is asked again.
    pub fn forget_verifications(&mut self) {
        let earlier = std::mem::take(&mut self.journal.verified);
        for set in self.seen.sets.iter().filter(|_| self.policy.verifies) {
            let Some(earlier) = earlier.get(&set.uid) else { continue };
            let holds = |member: &SetMember<'_>| match self.step_of(&member.pod.name) {
                Some(step) if is_draining(step, *member) => true,
                Some(step) if step.phase != Phase::Soaking => false,
                _ => member.pod.is_available(self.seen.now),
            };
            let verified = members(set).filter(|member| earlier.contains(member.ordinal)).filter(holds);
            let verified: Ordinals = verified.map(|member| member.ordinal).collect();
            if !verified.is_empty() {
                self.journal.verified.insert(set.uid.clone(), verified);
            }
        }
    }

    pub fn forget_verification(&mut self, member: SetMember<'_>) {
        if let Some(verified) = self.journal.verified.remove(&member.set.uid) {
            let rest = members(member.set).map(|other| other.ordinal);
            let rest: Ordinals =
                rest.filter(|ordinal| *ordinal != member.ordinal && verified.contains(*ordinal)).collect();
            self.journal.verified.extend((!rest.is_empty()).then(|| (member.set.uid.clone(), rest)));
        }
    }

    pub fn verify_pods(&mut self) -> Flow<()> {
        if self.policy.verifies && self.seen.obstacle.is_none() && !self.seen.deleting {
            self.verify_available_pods()?;
            self.verify_unready_pods()?;
        }
        Ok(())
    }

    fn verify_available_pods(&mut self) -> Flow<()> {
        let is_due = |member: &SetMember<'_>| {
            member.pod.is_available(self.seen.now) && !self.is_verified(*member) && !self.has_begun_to_drain(*member)
        };
        let mut due: Vec<SetMember<'a>> = self.members().filter(is_due).collect();
        due.sort_by_cached_key(|m| (self.step_of(&m.pod.name).is_none(), m.is_outdated(), Reverse(m.ordinal)));
        self.polls |= due.len() > MAX_STEPS;
        let mut silent = 0;
        for member in due.into_iter().take(MAX_STEPS) {
            let answer = self.verify(member)?;
            if answer.objection().is_none() {
                self.journal.verified.entry(member.set.uid.clone()).or_default().insert(member.ordinal);
            }
            silent += usize::from(matches!(answer, Answer::Failed(_)));
            if silent == MAX_SILENT {
                break;
            }
        }
        Ok(())
    }

    /// Those that would otherwise go as pods that are down, at no cost to the budget. Where the application lists its
    /// members, also those that may be waiting to be admitted, or for a person.
    fn verify_unready_pods(&mut self) -> Flow<()> {
        let is_due = |member: &SetMember<'_>| {
            let is_extra = self.wanted_replicas(member.set).is_some_and(|replicas| member.index() >= replicas);
            let is_ours = self.has_begun_to_drain(*member) && self.is_verified(*member) && !member.pod.is_broken();
            let may_go = is_extra || !(member.pod.is_on_lost_node() || self.motives(*member).is_empty());
            let may_wait = self.policy.membership != Membership::Implicit && !member.pod.is_on_lost_node();
            !member.pod.is_ready() && member.pod.started && !is_ours && (may_go || may_wait)
        };
        let mut due: Vec<SetMember<'a>> = self.members().filter(is_due).collect();
        // With no step to open, only those that have one matter.
        due.retain(|member| !self.policy.paused || self.step_of(&member.pod.name).is_some());
        due.sort_by_cached_key(|member| self.step_of(&member.pod.name).is_none());
        self.polls |= !due.is_empty();
        due.into_iter().take(MAX_STEPS).try_for_each(|member| self.verify(member).map(drop))
    }

    pub fn verify(&mut self, member: SetMember<'a>) -> Flow<&'a Answer> {
        let answer = self.call(Call::Verify { pod: member.reference() })?;
        self.verifications.insert(&member.pod.name, answer);
        Ok(answer)
    }

    pub fn verification(&self, member: SetMember<'_>) -> Option<&'a Answer> {
        self.verifications.get(member.pod.name.as_str()).copied().filter(|_| self.policy.verifies)
    }

    fn has_begun_to_drain(&self, member: SetMember<'_>) -> bool {
        self.step_of(&member.pod.name).is_some_and(|step| is_draining(step, member) && !step.debts.is_empty())
    }

    pub fn is_verified(&self, member: SetMember<'_>) -> bool {
        !self.policy.verifies || self.journal.verified.get(&member.set.uid).is_some_and(|v| v.contains(member.ordinal))
    }

    /// Whether the budget may count on this ordinal.
    pub fn is_in_service(&self, set: &Set, ordinal: u32) -> bool {
        member(set, ordinal).is_some_and(|member| {
            if member.pod.is_ready() {
                member.pod.is_available(self.seen.now) && self.is_verified(member)
            } else {
                member.is_outdated() && !member.pod.is_on_lost_node() && self.verification(member) == Some(&Answer::Yes)
            }
        })
    }

    /// Whether the pod may be serving, and so goes only within the budget, past the gate and after the canary.
    pub fn may_serve(&self, member: SetMember<'_>) -> bool {
        member.pod.is_ready()
            || match self.verification(member) {
                Some(Answer::Yes | Answer::NotYet { .. } | Answer::Behind(_)) => true,
                // A database's member that stays up is not written off for one missing answer.
                Some(Answer::Failed(_)) => {
                    self.policy.drains == Drains::Members && member.pod.trouble.is_none() && !member.pod.waived
                }
                _ => false,
            }
    }

    /// Whether the pod is known not to serve. One that the driver has yet to be asked about is not.
    pub fn is_known_down(&self, member: SetMember<'_>) -> bool {
        let is_unasked = self.policy.verifies && member.pod.started && self.verification(member).is_none();
        !is_unasked && !self.may_serve(member)
    }

    /// Whether the pod may be serving, and yet counts as out for want of the driver's word.
    pub fn is_unverified(&self, member: SetMember<'_>) -> bool {
        let is_up = if member.pod.is_ready() { member.pod.is_available(self.seen.now) } else { self.may_serve(member) };
        is_up && !self.is_in_service(member.set, member.ordinal)
    }

    /// Whether it is unverified by the driver's own answer, and not just because it has yet to be asked.
    pub fn has_failed_verification(&self, member: SetMember<'_>) -> bool {
        if self.has_begun_to_drain(member) {
            !self.is_verified(member) && self.verification(member) != Some(&Answer::Yes)
        } else {
            self.is_unverified(member) && self.verification(member).is_some()
        }
    }

    /// Why a pod that is available is not in service.
    pub fn why_unverified(&self, member: SetMember<'_>) -> Option<Reason> {
        let objection = self.verification(member).and_then(Answer::objection);
        let unasked = (!self.is_verified(member)).then(|| "the driver has yet to be asked".into());
        let why = objection.or(unasked).filter(|_| member.pod.is_available(self.seen.now))?;
        self.why_held(member).or(Some(Reason::Unverified { pod: member.name(), why }))
    }

    pub fn why_held(&self, member: SetMember<'_>) -> Option<Reason> {
        let Some(Answer::Held(why)) = self.verification(member) else { return None };
        Some(Reason::Held { pod: member.name(), why: why.clone() })
    }
}

/// Whether the step is taking this very pod out of service, which may well make it unready or fail a verification.
fn is_draining(step: &Step, member: SetMember<'_>) -> bool {
    step.uid == member.pod.uid
        && step.standing == Standing::Serving
        && matches!(step.phase, Phase::Draining | Phase::Undoing)
}
