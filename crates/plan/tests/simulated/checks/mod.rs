//! The engine's promises and the status rules, written without the planner's help.
//!
//! Nobody can know what happens to a pod between a reading and the request that rests on it. So a request is judged by
//! the pods as they were read, together with what is true now of all that the operator itself has done.

mod actions;
mod rest;
mod status;

use std::collections::{BTreeMap, BTreeSet};

use trueup_api::{Phase, Undo};
use trueup_plan::{Action, Answer, Pod, PodRef, Policy, Set, Snapshot};

use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Budget,
    FailClosed,
    /// A pod goes only for a cause that its going can remove.
    Cause,
    Termination,
    Healing,
    Undo,
    OneAtATime,
    /// Ready is true when it is stored, and when all is at rest.
    ReadyIsTrue,
    /// Ready leaves before the first disruption, and once for each change.
    ReadyIsSteady,
    Degraded,
    /// At rest, a resync or a restart writes nothing.
    Quiet,
    TrueReason,
}

#[derive(Clone, Debug)]
pub struct Breach {
    pub check: Check,
    pub what: String,
}

/// What the checks have to remember.
#[derive(Clone, Default)]
pub struct Ledger {
    /// The serving pods that we removed, by name, until their replacements are available and verified.
    pub awaited: BTreeSet<String>,
    /// The pods that were Ready and failed their last verification, by UID.
    pub refuted: BTreeSet<String>,
    /// For each set, a revision that no pod has proved yet, and the pod that we replaced to try it.
    pub trials: BTreeMap<String, (String, String)>,
    /// For each set, a revision that has been proved, and still has a pod that has soaked or has had those scaled away.
    pub proven: BTreeMap<String, String>,
    /// The sets whose proof rests only on pods that have been scaled away.
    pub proven_by_surplus: BTreeSet<String>,
    /// The wanted pods that a stored status has seen Ready, by name. Their volumes may hold something.
    pub served: BTreeSet<String>,
    /// Whether a rollout of the same application has a pod out of service.
    pub is_peer_working: bool,
    /// Whether the journal has been lost, or has lost sight of the sets.
    pub has_forgotten: bool,
    /// Whether a person has asked for another try, and none has been made since.
    pub is_retried: bool,
    pub news: News,
}

/// Whether there is a change for which Ready may leave.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    #[default]
    None,
    Read,
    Unread,
}

impl World {
    pub fn breach(&mut self, check: Check, what: String) {
        self.breaches.push(Breach { check, what });
    }

    fn require(&mut self, check: Check, holds: bool, what: impl FnOnce() -> String) {
        if !holds {
            self.breach(check, what());
        }
    }

    pub fn has_taken_a_pod(&self) -> bool {
        !(self.ledger.awaited.is_empty() && self.drained.is_empty())
    }

    pub fn record_removal(&mut self, seen: &Snapshot, action: &Action, pod: &PodRef) {
        let live = self.cluster.get(&pod.name).unwrap().clone();
        self.require(
            Check::Budget,
            matches!(action, Action::Evict { .. }) || is_granted(seen, pod) || !live.is_ready(),
            || format!("serving pod {} was deleted, and not evicted", pod.name),
        );
        if live.is_ready() {
            self.ledger.awaited.insert(pod.name.clone());
        }
        let (set, _, read) = locate(&seen.sets, &pod.name).unwrap();
        if let Some(revision) = set.revision.as_ref().filter(|_| !set.is_updated(read))
            && self.ledger.proven.get(&set.name) != Some(revision)
            && self
                .ledger
                .trials
                .get(&set.name)
                .is_none_or(|trial| trial.0 != *revision || self.may_retry(set, &trial.1))
        {
            // The retry is used up, unless it came after the reading or may be meant for another set too.
            self.ledger.is_retried &= self.ledger.trials.len() > 1 || seen.policy.retry != self.policy.retry;
            self.ledger.trials.insert(set.name.clone(), (revision.clone(), pod.name.clone()));
        }
    }

    /// A removal that has been on its way for any time may take only a pod that is still meant to go.
    pub fn check_late_removal(&mut self, name: &str) {
        let is_leaving = self.journal().steps.iter().any(|step| step.pod == name && step.phase == Phase::Draining);
        self.require(Check::FailClosed, is_leaving, || format!("{name} was removed after its step was abandoned"));
    }

    /// Whether a person has asked for the revision to be tried on a second pod, as its first has been scaled away.
    fn may_retry(&self, set: &Set, canary: &str) -> bool {
        self.ledger.is_retried && !is_wanted(set, canary)
    }

    /// Forgets what is over, and checks what must hold at every instant.
    pub fn update_ledger(&mut self) {
        self.update_proofs();
        let Self { cluster, ledger, policy, .. } = self;
        let present = |name: &str| cluster.get(name).filter(|pod| !pod.terminating);
        let is_wanted = |name: &str| cluster.sets.iter().any(|set| is_wanted(set, name));
        self.drained.retain(|uid| cluster.pods().any(|pod| pod.uid == *uid && !pod.terminating));
        ledger.refuted.retain(|uid| cluster.pods().any(|pod| pod.uid == *uid));
        ledger.served.retain(|name| is_wanted(name));
        ledger.awaited.retain(|name| is_wanted(name) && (policy.driven || !present(name).is_some_and(Pod::is_ready)));
        ledger.trials.retain(|set, (revision, canary)| {
            let is_current = is_wanted(canary) || cluster.templates[set] == revision;
            ledger.proven.get(set) != Some(revision)
                && is_current
                && present(canary).is_none_or(|pod| pod.revision == *revision)
        });
        self.check_undo_is_owed();
    }

    fn update_proofs(&mut self) {
        for set in &self.cluster.sets {
            // A removal may rest on a reading from before the template changed.
            let tried = self.ledger.trials.get(&set.name).map(|(revision, _)| revision.as_str());
            let revision = tried.unwrap_or(self.cluster.templates[&set.name]).to_owned();
            let was_proven = self.ledger.proven.remove(&set.name).is_some_and(|earlier| earlier == revision);
            let has_soaked =
                |pod: &Pod| pod.ready_since.is_some_and(|since| since + self.policy.soak <= self.cluster.now);
            let serves =
                |pod: &Pod| was_proven || !self.policy.driven || self.answer("verify", &pod.name) == Answer::Yes;
            let provers: Vec<&u32> = (set.pods.iter())
                .filter(|(_, pod)| pod.revision == revision && has_soaked(pod) && serves(pod))
                .map(|(ordinal, _)| ordinal)
                .collect();
            let was_by_surplus = self.ledger.proven_by_surplus.remove(&set.name) && was_proven;
            // Such a proof stands until the revision has another pod, which must then stay up in its turn.
            let is_by_surplus = match provers[..] {
                [] => was_by_surplus && set.present().all(|(_, pod)| pod.revision != revision),
                _ => provers.iter().all(|ordinal| !set.ordinals().contains(ordinal)),
            };
            if is_by_surplus {
                self.ledger.proven_by_surplus.insert(set.name.clone());
            }
            if is_by_surplus || !provers.is_empty() {
                self.ledger.proven.insert(set.name.clone(), revision);
            }
        }
    }

    /// Whatever is in effect outside Kubernetes is on record, and would hold up a deletion.
    fn check_undo_is_owed(&mut self) {
        let drained = self.cluster.pods().filter(|pod| self.drained.contains(&pod.uid)).map(|pod| &pod.name);
        let touched: Vec<String> = drained.chain(self.changed.iter().map(|(name, _)| name)).cloned().collect();
        for name in touched {
            let step = self.journal().steps.iter().find(|step| step.pod == name);
            let is_owed = step.is_some_and(|step| step.debts.iter().any(|debt| debt.undo.is_owed()));
            let waived = self.cluster.get(&name).filter(|pod| pod.waived);
            if let Some(pod) =
                waived.filter(|_| step.is_none() || !self.has_finalizer && self.debts != [Undo::Impossible])
            {
                // A person has written it off.
                self.drained.remove(&pod.uid);
                self.changed.retain(|(changed, _)| *changed != name);
            } else if self.debts.contains(&Undo::Impossible) {
                // A rollout made anew finds the mark in its first pass.
                let is_marked = self.cluster.get(&name).is_some_and(|pod| pod.left_drained);
                let is_to_be_found = is_marked && self.ledger.has_forgotten;
                let is_known = step.is_some()
                    || self.journal().left_drained.contains_key(&name)
                    || self.deleting
                    || is_to_be_found;
                self.require(Check::Undo, is_known, || {
                    format!("{name} is left drained, and the status doesn't say so")
                });
            } else {
                self.require(Check::Undo, is_owed && self.has_finalizer, || {
                    format!("the drain of {name} is in effect, with no debt or no finalizer to undo it")
                });
            }
        }
    }

    /// Whether a drain or a removal of ours keeps this pod from serving, even if it is Ready.
    fn is_taken(&self, pod: &Pod) -> bool {
        self.drained.contains(&pod.uid) || self.ledger.awaited.contains(&pod.name)
    }
}

fn locate<'a>(sets: &'a [Set], name: &str) -> Option<(&'a Set, u32, &'a Pod)> {
    let mut pods = sets.iter().flat_map(|set| set.pods.iter().map(move |(ordinal, pod)| (set, *ordinal, pod)));
    pods.find(|(.., pod)| pod.name == name)
}

/// Whether the budgets have let this pod go in this pass.
fn is_granted(seen: &Snapshot, pod: &PodRef) -> bool {
    let is_of_pod = |action: &Action| matches!(action, Action::Evict { pod: evicted, .. } if evicted == pod);
    seen.answers.iter().any(|(action, answer)| is_of_pod(action) && *answer == Answer::Changed)
}

fn is_wanted(set: &Set, pod: &str) -> bool {
    pod.rsplit_once('-')
        .is_some_and(|(name, ordinal)| name == set.name && set.ordinals().contains(&ordinal.parse().unwrap()))
}

fn needs_update(policy: &Policy, set: &Set, ordinal: u32, pod: &Pod) -> bool {
    set.revision.as_ref().is_some_and(|revision| *revision != pod.revision) && ordinal >= policy.partition
}

/// Whether a replacement could mend something about this pod.
fn has_cause(policy: &Policy, set: &Set, ordinal: u32, pod: &Pod) -> bool {
    let can_move = pod.placement.as_ref().is_some_and(|place| {
        (policy.guard_evictions && place.cordoned && place.can_leave)
            || (policy.preferred_nodes.is_some() && !place.preferred && place.can_reach_preferred)
    });
    let keeps_revision = set.is_updated(pod);
    needs_update(policy, set, ordinal, pod) || (keeps_revision && (can_move || pod.requested || pod.pending_restart))
}

/// It never served, or cannot stay up to be asked.
fn is_broken(pod: &Pod) -> bool {
    let is_looping = pod.trouble.as_ref().is_some_and(|trouble| trouble.fatal_at.is_some());
    pod.ready_since.is_none() && (pod.never_ready || is_looping)
}
