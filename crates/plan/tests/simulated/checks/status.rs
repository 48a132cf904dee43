//! What must hold of a status when it is stored.

use trueup_plan::{Set, Snapshot};
use trueup_reconcile::State;

use super::{Check, News, has_cause, is_wanted, needs_update};
use crate::{executor::Status, world::World};

impl World {
    pub fn check_status(&mut self, seen: &Snapshot, status: &Status) {
        let outcome = &status.outcome;
        let is_ready = outcome.state == State::Ready;
        let left = self.status.clone().filter(|earlier| earlier.outcome.state == State::Ready && !is_ready);
        if is_ready {
            self.check_ready(seen);
            if self.ledger.news == News::Read {
                self.ledger.news = News::None;
            }
        }
        if let Some(earlier) = left {
            self.require(Check::ReadyIsSteady, self.ledger.news != News::None, || {
                "Ready left a second time for one change".into()
            });
            let is_unchanged =
                (earlier.generation, &earlier.set_generations) == (status.generation, &status.set_generations);
            let has_work = |set: &Set| set.present().any(|(ordinal, pod)| has_cause(&seen.policy, set, ordinal, pod));
            let is_mere_loss = is_unchanged && seen.obstacle.is_none() && !seen.sets.iter().any(has_work);
            self.require(Check::Degraded, outcome.degraded || !is_mere_loss || status.is_whole, || {
                "a pod was lost outside a rollout, and the status is not Degraded".into()
            });
        }
        self.require(Check::Degraded, !outcome.degraded || outcome.journal.steps.is_empty(), || {
            "the status is Degraded during a step".into()
        });
        let serving = seen.sets.iter().flat_map(Set::present).filter(|(_, pod)| pod.is_ready());
        self.ledger.served.extend(serving.map(|(_, pod)| pod.name.clone()));
    }

    pub(super) fn check_ready(&mut self, seen: &Snapshot) {
        for set in &seen.sets {
            if let Some(lack) = self.what_is_lacking(seen, set) {
                self.breach(Check::ReadyIsTrue, format!("Ready, though {lack}"));
            }
            // With no old pod left to protect, nothing tells a rollout made anew that a soak was under way.
            let is_known = !self.ledger.has_forgotten || set.updated() < set.replicas;
            let is_on_trial = self.ledger.trials.get(&set.name).is_some_and(|(tried, canary)| {
                Some(tried) == set.revision.as_ref() && is_wanted(set, canary) && is_known
            });
            self.require(Check::Healing, !is_on_trial, || "Ready before the revision's first pod had soaked".into());
        }
    }

    fn what_is_lacking(&self, seen: &Snapshot, set: &Set) -> Option<String> {
        let count = seen.policy.replicas.get(&set.name).copied().unwrap_or(set.replicas);
        if set.revision.is_none() {
            return Some(format!("the revision of {} is not known", set.name));
        }
        if count != set.replicas || !set.pods.keys().copied().eq(0..count) {
            return Some(format!("{} should have {count} pods", set.name));
        }
        set.pods.iter().find_map(|(ordinal, pod)| {
            let lack = if !pod.is_available(seen.now) {
                "is not available"
            } else if needs_update(&seen.policy, set, *ordinal, pod) {
                "is on an old revision"
            } else if self.ledger.awaited.contains(&pod.name) {
                "has not been verified"
            } else if self.is_outsider(&pod.name) {
                "is not a member"
            } else {
                return None;
            };
            Some(format!("{} {lack}", pod.name))
        })
    }
}
