//! Whether a revision may have more than one pod. Only a pod of it that has soaked and is in service proves it.

use jiff::{SignedDuration, Timestamp};
use trueup_api::{Cause, Duration, Phase, Soak, Step};

use crate::{
    Action, Answer, Pod, Reason, Set,
    limits::MAX_SILENT,
    planner::{Flow, Planner, SetMember, member, members},
};

impl<'a> Planner<'a> {
    pub fn is_proven(&self, set: &Set) -> bool {
        set.revision.is_some() && self.journal.proven.get(&set.name) == set.revision.as_ref()
    }

    pub fn prove_revisions(&mut self) -> Flow<()> {
        for set in self.seen.sets.iter().filter(|_| !self.seen.deleting) {
            let Some(revision) = &set.revision else { continue };
            if self.needs_proof(set) && self.has_proof(set)? {
                self.journal.proven.insert(set.name.clone(), revision.clone());
                self.journal.soaking.remove(&set.name);
            } else {
                self.journal.proven.remove(&set.name);
            }
            if self.seen.obstacle.is_none() {
                self.record_trouble(set, revision);
            }
        }
        self.find_lost_canaries();
        Ok(())
    }

    /// Keeps the journal of a rollout that is done free of proofs.
    pub fn forget_needless_proofs(&mut self) {
        let is_needed = |set: &&Set| set.revision.is_none() || self.needs_proof(set);
        let needed: Vec<&String> = self.seen.sets.iter().filter(is_needed).map(|set| &set.name).collect();
        self.journal.proven.retain(|set, _| needed.contains(&set));
        self.journal.soaking.retain(|set, _| needed.contains(&set));
    }

    fn needs_proof(&self, set: &Set) -> bool {
        members(set).any(|m| m.is_outdated() || (!m.pod.is_ready() && !self.faults(m).is_empty()))
            || self.journal.steps.iter().any(|step| step.set == set.name && step.has_cause(Cause::Outdated))
    }

    /// A proof lapses while the revision has pods and none of them has stayed up. It outlasts their being scaled away.
    fn has_proof(&mut self, set: &'a Set) -> Flow<bool> {
        let (soaked, soaking): (Vec<_>, Vec<_>) = self.soaks(set).into_iter().partition(|(_, at)| *at <= self.seen.now);
        if let Some(at) = soaking.iter().map(|(_, at)| *at).min().filter(|_| soaked.is_empty()) {
            self.wake(at);
        }
        if soaked.is_empty() {
            return Ok(self.is_proven(set) && set.updated() == 0 && !self.was_troubled(set));
        }
        if self.is_proven(set) || !self.policy.verifies {
            return Ok(true);
        }
        // A pod is not known to have stayed up while the driver took its time.
        if soaked.iter().all(|(_, at)| *at > self.seen.read_at) && self.seen.aged {
            return Err(Box::new(Action::Observe));
        }
        // Asked afresh, since it may have fallen out of service during the soak.
        for (member, _) in soaked.into_iter().filter(|_| self.seen.obstacle.is_none()) {
            if *self.verify(member)? == Answer::Yes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The pods that may prove the revision, and when each will have soaked. A node whose clock is behind would cut the
    /// soak short, so a first proof has to take as long by the operator's.
    fn soaks(&mut self, set: &'a Set) -> Vec<(SetMember<'a>, Timestamp)> {
        let (now, soak) = (self.seen.now, self.policy.soak);
        let mut soaks: Vec<_> =
            updated(set).filter_map(|member| Some((member, soaked_at(member.pod, soak)?))).collect();
        let earlier = self.journal.soaking.remove(&set.name).unwrap_or_default();
        if self.is_proven(set) {
            return soaks;
        }
        soaks.sort_by_key(|(member, at)| (*at > now, !self.is_in_service(set, member.ordinal)));
        soaks.truncate(MAX_SILENT);
        for (member, at) in soaks.iter_mut().filter(|_| soak.is_positive()) {
            let Some(ready_since) = member.pod.ready_since else { continue };
            let known = earlier.iter().find(|known| known.pod == member.pod.name && known.ready_since == ready_since);
            let seen_at = known.map_or(now, |known| known.seen_at);
            *at = (*at).max(seen_at + soak_of(member.pod, soak));
            let record = Soak { pod: member.name(), ready_since, seen_at };
            self.journal.soaking.entry(set.name.clone()).or_default().push(record);
        }
        soaks
    }

    fn was_troubled(&self, set: &Set) -> bool {
        set.revision.is_some() && self.journal.troubled.get(&set.name) == set.revision.as_ref()
    }

    /// A revision is cleared by its proof. Once no pod is outdated there is nothing to protect.
    fn record_trouble(&mut self, set: &Set, revision: &str) {
        let is_new = trouble_of_revision(set).is_some() && members(set).any(SetMember::is_outdated);
        if set.updated() < set.replicas && (is_new || (self.was_troubled(set) && !self.is_proven(set))) {
            self.journal.troubled.insert(set.name.clone(), revision.into());
        } else {
            self.journal.troubled.remove(&set.name);
        }
    }

    pub fn find_lost_canaries(&mut self) {
        let has_lost_it = |set: &&Set| {
            let is_outdated = |ordinal: u32| set.pods.get(&ordinal).is_some_and(|pod| !set.is_updated(pod));
            self.was_tried(set) && !self.is_proven(set) && set.ordinals().all(is_outdated)
        };
        self.lost_canaries = self.seen.sets.iter().filter(has_lost_it).map(|set| set.name.as_str()).collect();
    }

    /// Whether the newest revision has had a pod that is no longer there.
    pub fn was_tried(&self, set: &Set) -> bool {
        self.was_troubled(set) || self.trials(set).any(|trial| !set.ordinals().contains(&trial.ordinal))
    }

    /// Whether this step's replacement may yet prove its revision for pods that are to stay. A scale-down of ours waits
    /// for that, as it would otherwise stop the rollout.
    pub fn is_on_trial(&self, set: &Set, step: &Step) -> bool {
        let allowance = match step.phase {
            Phase::Removed => set.min_ready,
            Phase::Soaking => self.policy.soak,
            Phase::Draining | Phase::Undoing => return false,
        };
        let wanted = self.wanted_replicas(set).unwrap_or(set.replicas);
        step.has_cause(Cause::Outdated)
            && !self.is_proven(set)
            && self.seen.now < step.since + allowance + self.policy.deadline
            && member(set, step.ordinal).is_none_or(|canary| !canary.is_outdated() && canary.pod.trouble.is_none())
            && members(set).any(|member| member.index() < wanted && member.is_outdated())
    }

    /// Whatever its cause, a replacement gets the newest template. Until that has proved itself, it gets one pod.
    pub fn unsafe_revision(&self, next: SetMember<'_>) -> Option<Reason> {
        let set = next.set;
        if let Some(reason) = trouble_of_revision(set) {
            return Some(reason);
        }
        if !next.is_outdated() || self.is_proven(set) {
            return None;
        }
        // Of two pods that were both being drained when the template changed, the first is the one to go.
        let is_going = |step: &&Step| step.set == set.name && matches!(step.phase, Phase::Draining | Phase::Undoing);
        let going = self.journal.steps.iter().find(is_going).map(|step| step.ordinal);
        // A pod that is missing comes with the newest template, unless OrderedReady holds it back behind an unready one.
        let holder = members(set).find(|other| set.ordered && !other.pod.is_ready());
        let will_come = |ordinal: u32| holder.is_none_or(|holder| ordinal < holder.ordinal);
        let is_canary = |ordinal: &u32| member(set, *ordinal).map_or(will_come(*ordinal), |other| !other.is_outdated());
        let canary = set.ordinals().find(is_canary).or(going.filter(|ordinal| *ordinal != next.ordinal))?;
        Some(self.why_unproven(set, canary))
    }

    /// What the pod at this ordinal lacks to prove its revision.
    pub fn why_unproven(&self, set: &Set, ordinal: u32) -> Reason {
        let soak = member(set, ordinal).filter(|canary| !canary.is_outdated() && !self.is_proven(set));
        let soak = Duration(soak.map_or(self.policy.soak, |canary| soak_of(canary.pod, self.policy.soak)));
        let soaking = || Reason::Soaking { pod: set.pod_name(ordinal), soak };
        match member(set, ordinal) {
            Some(canary) if canary.is_outdated() => soaking(),
            Some(canary) if canary.pod.is_ready() => self.why_unverified(canary).unwrap_or_else(soaking),
            _ => self.why_unavailable(set, ordinal),
        }
    }
}

fn updated(set: &Set) -> impl Iterator<Item = SetMember<'_>> {
    members(set).filter(|member| !member.is_outdated())
}

pub(crate) fn trouble_of_revision(set: &Set) -> Option<Reason> {
    updated(set)
        .find_map(|member| Some(Reason::PodTrouble { pod: member.name(), trouble: member.pod.trouble.clone()? }))
}

/// How long a revision's first pod must stay up. A pod is Ready before its liveness probe has run, so that can take longer.
fn soak_of(pod: &Pod, soak: SignedDuration) -> SignedDuration {
    let probed = pod.outlives_liveness_at.zip(pod.ready_since).filter(|_| soak.is_positive());
    probed.map_or(soak, |(outlives, ready)| soak.max(outlives.duration_since(ready)))
}

pub(crate) fn soaked_at(pod: &Pod, soak: SignedDuration) -> Option<Timestamp> {
    // The API rounds times down to the second, which must not shorten the soak.
    let rounding = SignedDuration::from_secs(soak.is_positive().into());
    Some(pod.available_at?.max(pod.ready_since? + soak + rounding))
}
