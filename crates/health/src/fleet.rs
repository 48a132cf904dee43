//! A workload's pods, and what they add to its counters.

use jiff::{SignedDuration, Timestamp};

use crate::case::Case;
use crate::diagnosis::{self, Diagnosis};
use crate::object::{Field, Object};
use crate::pod_health::has_ended;
use crate::tally::Tally;
use crate::{Cause, Judgement, PodHealth, PodProgress, PodState, Related, Trouble, Verdict, proof};

/// A judgement lists this many causes at most. A thousand pods fail for the same few reasons.
pub(crate) const MAX_CAUSES: usize = 10;

pub(crate) struct FleetPod<'a> {
    pub pod: Object<'a>,
    pub health: PodHealth,
    pub state: PodState,
    /// Whether it is of the newest revision.
    pub updated: bool,
    /// Whether its trouble is the workload's. That of an old or surplus pod goes away with the pod.
    pub accountable: bool,
    recheck_at: Option<Timestamp>,
}

impl FleetPod<'_> {
    fn fatal_at(&self) -> Option<Timestamp> {
        self.health.trouble.as_ref().filter(|_| self.accountable)?.fatal_at
    }

    fn is_fatal(&self, now: Timestamp) -> bool {
        self.fatal_at().is_some_and(|fatal_at| fatal_at <= now)
    }
}

pub(crate) struct Fleet<'a> {
    pub members: Vec<FleetPod<'a>>,
    workload: Object<'a>,
    min_ready: SignedDuration,
    case: Case<'a>,
}

impl<'a> Fleet<'a> {
    /// The workload's pods, of which `is_updated` tells the revision.
    pub fn of(workload: Object<'a>, case: Case<'a>, is_updated: impl Fn(Object<'a>) -> bool) -> Self {
        let min_ready = SignedDuration::from_secs(workload.spec()["minReadySeconds"].count());
        let members = case.index().owned(Related::Pod, workload).into_iter().map(|pod| {
            let Diagnosis { health, recheck_at } = diagnosis::examine(pod, case);
            let state = match health.available_at(min_ready).filter(|_| health.serves(case.now)) {
                // With no minimum, a node's clock that runs ahead of ours must not matter.
                Some(at) if min_ready.is_zero() || at <= case.now => PodState::Available,
                Some(_) => PodState::Warming,
                None if health.terminating => PodState::Terminating,
                None if health.trouble.as_ref().is_some_and(|trouble| !trouble.is_mild()) => PodState::Troubled,
                None => PodState::Unready,
            };
            let updated = is_updated(pod);
            // A controller replaces a pod that has ended, an evicted one for instance.
            FleetPod { pod, health, state, updated, accountable: updated && !has_ended(pod), recheck_at }
        });
        Self { members: members.collect(), workload, min_ready, case }
    }

    /// Drops the pods that have ended. They stay until they are garbage-collected, and no controller counts them.
    pub fn without_ended(mut self) -> Self {
        self.members.retain(|member| !has_ended(member.pod));
        self
    }

    /// Whether the pods are known. A file that holds one of them is taken to hold them all.
    pub fn is_at_hand(&self) -> bool {
        !self.members.is_empty() || self.case.evidence.is_complete(Related::Pod, self.workload.namespace())
    }

    pub fn count(&self, test: impl Fn(&FleetPod<'a>) -> bool) -> i64 {
        self.members.iter().map(|member| i64::from(test(member))).sum()
    }

    /// The counters of a workload whose pods are interchangeable, checked against the pods.
    pub fn check(&self, counters: Tally) -> Tally {
        if !self.is_at_hand() {
            return counters;
        }
        let existing = self.count(|member| !member.health.terminating);
        counters.and(Tally {
            existing,
            ready: self.count(|member| matches!(member.state, PodState::Available | PodState::Warming)),
            available: self.count(|member| member.state == PodState::Available),
            surplus: existing - counters.wanted,
            terminating: self.count(|member| member.health.terminating),
            ..counters
        })
    }

    /// Whether any pod serves, given how many the counters say are ready.
    pub fn serves(&self, counted: i64) -> bool {
        if !self.is_at_hand() {
            return counted > 0;
        }
        self.members.iter().any(|member| member.health.serves(self.case.now))
    }

    /// Adds what the pods show to a judgement, and fails it if one of them is beyond its grace.
    pub fn explain(&self, mut judgement: Judgement) -> Judgement {
        let now = self.case.now;
        let proven_at = self.proven_at();
        judgement.pods = self.members.iter().map(|member| progress(member, proven_at)).collect();
        for member in &self.members {
            let available_at = member.health.available_at(self.min_ready).filter(|_| member.state == PodState::Warming);
            for next in [member.recheck_at, available_at, member.fatal_at()] {
                judgement.recheck(next.filter(|at| *at > now));
            }
        }
        if judgement.verdict == Verdict::Ready {
            return judgement;
        }

        let is_suspect =
            |member: &&FleetPod<'_>| member.state != PodState::Available || member.health.trouble.is_some();
        let mut suspects: Vec<_> = self.members.iter().filter(is_suspect).collect();
        suspects.sort_by_key(|member| {
            let gravity = member.health.trouble.as_ref().map(Trouble::is_mild);
            (!member.is_fatal(now), gravity.is_none(), gravity, !member.accountable)
        });
        if let Some((culprit, trouble)) =
            suspects.first().and_then(|first| Some((first, first.health.trouble.as_ref()?)))
        {
            if culprit.is_fatal(now) {
                judgement = judgement.overruled(Verdict::Failed, &trouble.reason);
            } else if culprit.accountable && judgement.verdict == Verdict::Progressing {
                judgement = judgement.overruled(Verdict::Progressing, &trouble.reason);
            }
            let age = if culprit.updated { "" } else { "old " };
            judgement = judgement.noting(format!("{age}pod {}: {}", culprit.pod.name(), trouble.message));
        }
        let causes = suspects.iter().filter_map(|member| self.cause(member)).take(MAX_CAUSES);
        judgement.causes.extend(causes);
        judgement
    }

    /// Pods of one revision have the same probes, so the one that has been Ready the longest speaks for all.
    fn proven_at(&self) -> Option<Timestamp> {
        let serving = self.members.iter().filter(|member| member.updated && member.health.serves(self.case.now));
        let witness = serving.min_by_key(|member| member.health.ready_since)?;
        proof::proven_at(witness.pod, witness.health.ready_since?, self.case)
    }

    fn cause(&self, member: &FleetPod<'a>) -> Option<Cause> {
        if member.health.terminating && member.health.trouble.is_none() {
            let finalizers: Vec<&str> = member.pod.metadata()["finalizers"].items().iter().map(Field::text).collect();
            let state = if has_ended(member.pod) { "it has stopped" } else { "it is still shutting down" };
            let held = format!("{state}, and waits for the finalizer {}", finalizers.join(" and "));
            return Some(Cause::new(member.pod, "Terminating", if finalizers.is_empty() { state } else { &held }));
        }
        diagnosis::cause(member.pod, &member.health, self.case)
    }
}

fn progress(member: &FleetPod<'_>, proven_at: Option<Timestamp>) -> PodProgress {
    PodProgress {
        name: member.pod.name().to_owned(),
        updated: member.updated,
        state: member.state,
        detail: member.health.trouble.as_ref().map(|trouble| trouble.reason.clone()),
        proven_at,
    }
}
