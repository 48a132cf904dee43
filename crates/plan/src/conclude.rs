//! Summing up: is the rollout done, and if not, what is the one thing to say?

use std::collections::BTreeMap;

use jiff::SignedDuration;
use trueup_api::{Cause, Waiting};
use trueup_reconcile::State;

use crate::{
    Outcome, Reason, Set,
    causes::has,
    planner::{Planner, SetMember, Wait, members},
};

const POLL: SignedDuration = SignedDuration::from_secs(1);
const POLL_WHEN_STALLED: SignedDuration = SignedDuration::from_secs(5);

impl Planner<'_> {
    pub fn conclude(mut self) -> Outcome {
        let has_work = self.has_work();
        let is_idle = self.waits.is_empty() && !has_work && self.seen.obstacle.is_none();
        self.blame_lost_node();
        self.find_failures();
        self.find_what_is_missing(has_work);
        self.run_clock();
        self.forget_needless_proofs();

        let first_stalled = self.waits.iter().position(|wait| wait.stalled).unwrap_or(0);
        let (state, reason) = match self.waits.get(first_stalled) {
            None => (State::Ready, self.finished()),
            Some(Wait { reason, stalled: true }) => (State::Stalled, reason.clone()),
            Some(Wait { reason, .. }) if reason.is_held() => (State::Held, reason.clone()),
            Some(Wait { reason, .. }) => (State::Progressing, reason.clone()),
        };

        if self.polls || matches!(reason, Reason::Autoscaled { .. }) {
            self.wake(
                self.seen.now + if matches!(state, State::Stalled | State::Held) { POLL_WHEN_STALLED } else { POLL },
            );
        }

        let generations: Vec<String> =
            self.seen.sets.iter().map(|set| format!("{}/{}", set.uid, set.generation)).collect();
        let generations = Some(generations.join(","));
        let degraded = !matches!(state, State::Ready | State::Held) && is_idle && self.journal.settled == generations;
        self.journal.settled = generations.filter(|_| state == State::Ready || degraded);

        let misplaced = self
            .futile(&[Cause::Cordoned, Cause::NotPreferred])
            .or_else(|| self.tied_together())
            .or_else(|| self.overlapping_budget());
        let left_drained = self
            .journal
            .left_drained
            .iter()
            .next()
            .map(|(pod, uid)| Reason::LeftDrained { pod: pod.clone(), uid: uid.clone() });
        let Self { journal, events, wake_at, .. } = self;
        Outcome { state, reason, degraded, misplaced, left_drained, journal, events, wake_at }
    }

    fn has_work(&self) -> bool {
        !self.journal.steps.is_empty()
            || self.refused_scaling().is_some()
            || !self.queue(&BTreeMap::new()).is_empty()
            || self.seen.sets.iter().any(|set| set.replicas != self.target_replicas(set))
    }

    fn finished(&self) -> Reason {
        if self.members().any(SetMember::is_outdated) {
            Reason::PartitionReached { partition: self.policy.partition }
        } else {
            Reason::Complete
        }
    }

    /// The first pod that keeps one of these faults for good.
    fn futile(&self, causes: &[Cause]) -> Option<Reason> {
        let faults = self.members().flat_map(|member| self.faults(member));
        faults.filter(|fault| causes.contains(&fault.motive.cause)).find_map(|fault| fault.futile)
    }

    /// What won't end unaided. These come before any step's own wait, being the deeper cause.
    fn find_failures(&mut self) {
        let waits = std::mem::take(&mut self.waits);
        if let Some(obstacle) = self.seen.obstacle.clone() {
            self.waits.push(Wait { stalled: obstacle.is_misconfiguration(), reason: obstacle });
        }
        for member in self.members().filter(|member| member.set.revision.is_some()) {
            // The trouble of a pod that is about to go is no failure: it may be what a rollback is mending.
            let is_going =
                || has(&self.motives(member), Cause::Outdated) || member.index() >= self.target_replicas(member.set);
            if let Some(trouble) = member.pod.trouble.clone().filter(|_| !is_going())
                && trouble.fatal_at.is_some_and(|at| self.has_passed(at))
            {
                self.stall(Reason::PodTrouble { pod: member.name(), trouble });
            }
        }
        if let Some(reason) = self.futile(&[Cause::Outdated, Cause::Requested, Cause::PendingRestart, Cause::ScaleDown])
        {
            self.stall(reason);
        }
        if let Some(reason) = self.refused_scaling() {
            self.stall(reason);
        }
        self.waits.extend(waits);
    }

    /// Ready needs positive evidence: every wanted pod there and available, and nothing left to do.
    fn find_what_is_missing(&mut self, has_work: bool) {
        if let Some(halt) = self.halt().filter(|halt| has_work || *halt == Reason::Deleting) {
            self.wait(halt);
        }
        for set in &self.seen.sets {
            if set.revision.is_none() {
                self.wait(Reason::SetUnobserved { set: set.name.clone() });
            }
            let unavailable = set.ordinals().find(|ordinal| !set.is_available(*ordinal, self.seen.now));
            let surplus = set.pods.keys().copied().find(|ordinal| !set.ordinals().contains(ordinal));
            if let Some(ordinal) = unavailable.or(surplus) {
                self.wait(self.why_unavailable(set, ordinal));
            }
            if let Some(reason) = self.not_yet_shown(set) {
                self.wait(reason);
            }
            for at in set.pods.values().filter_map(|pod| pod.available_at) {
                self.wake(at);
            }
            let replicas = self.target_replicas(set);
            if set.replicas != replicas {
                self.wait(Reason::Scaling { set: set.name.clone(), replicas });
            }
        }
        let next = self.journal.steps.first().map(|step| step.pod.clone());
        if let Some(pod) = next.or_else(|| Some(self.queue(&BTreeMap::new()).first()?.member.name())) {
            self.wait(Reason::Starting { pod });
        }
    }

    /// A pod that is not verified, or a trial that is not over.
    fn not_yet_shown(&self, set: &Set) -> Option<Reason> {
        let unverified = members(set).filter(|member| member.pod.is_ready() && self.is_unverified(*member));
        // A pod that has answered says more than one that has yet to be asked.
        let unverified = unverified.min_by_key(|member| self.verification(*member).is_none());
        let unverified = unverified.and_then(|member| self.why_unverified(member));
        let canary = self.trials(set).map(|trial| trial.ordinal).find(|ordinal| set.ordinals().contains(ordinal));
        let is_on_trial = !self.is_proven(set) && members(set).any(SetMember::is_outdated);
        unverified.or_else(|| Some(self.why_unproven(set, canary.filter(|_| is_on_trial)?)))
    }

    /// Steps have deadlines of their own. This is the one for when none can start.
    fn run_clock(&mut self) {
        let earlier = self.journal.waiting.take();
        let Some(Wait { reason, stalled: false }) = self.waits.first().filter(|_| self.journal.steps.is_empty()) else {
            return;
        };
        let reason = reason.clone();
        let allowance = match &reason {
            Reason::Paused | Reason::Held { .. } | Reason::Deleting => return,
            // A peer's turn may rightly take hours, and has its own deadline.
            Reason::PeerBusy { peer } if self.seen.peers.iter().any(|p| p.name == *peer && !p.stalled) => return,
            Reason::Soaking { soak, .. } => soak.0,
            _ => self.seen.sets.iter().map(|set| set.min_ready).max().unwrap_or(SignedDuration::ZERO),
        };
        let available = self.seen.sets.iter().map(|set| set.available(self.seen.now)).sum();
        let behind = if let Reason::PeerBusy { peer } = &reason { Some(peer.clone()) } else { None };
        let waiting =
            earlier.filter(|waiting| available <= waiting.available && (behind.is_none() || behind == waiting.behind));
        let waiting = waiting.unwrap_or(Waiting { since: self.seen.now, available, behind });
        if self.has_passed(waiting.since + allowance + self.policy.deadline) {
            self.waits[0] = Wait { reason: self.overdue(reason), stalled: true };
        }
        self.journal.waiting = Some(waiting);
    }
}
