//! What must hold when the operator drains or removes a pod.

use trueup_api::{Phase, Standing};
use trueup_plan::{Action, Answer, Call, Drains, Pod, PodRef, Purpose, Set, Snapshot};
use trueup_reconcile::State;

use super::{Check, has_cause, is_broken, is_granted, locate, needs_update};
use crate::{executor::Pass, world::World};

impl World {
    pub fn check_action(&mut self, pass: &Pass, action: &Action) {
        let seen = &pass.seen;
        match action {
            // With a debt still to record, the driver changes nothing.
            Action::Call(Call::Drain { pod, debts, purpose }) if debts.len() >= self.debts.len() => {
                let stored = self.journal().steps.iter().find(|step| step.uid == pod.uid).map(|step| &step.debts);
                self.require(Check::Undo, stored == Some(debts), || {
                    format!("{} was drained before that was recorded", pod.name)
                });
                let (set, ordinal, pod) = locate(&seen.sets, &pod.name).unwrap();
                self.check_disruption(pass, set, ordinal, pod, *purpose);
            }
            Action::Evict { pod, .. } => self.check_replacement(pass, pod),
            Action::Delete { pod, .. } if is_granted(seen, pod) => self.check_replacement(pass, pod),
            Action::Delete { pod, .. } => {
                let (.., read) = locate(&seen.sets, &pod.name).unwrap();
                let unasked = self.answer("verify", &pod.name);
                let word = verification(pass, read).unwrap_or(&unasked);
                self.require(Check::Budget, !seen.policy.driven || *word != Answer::Yes, || {
                    format!("{} was deleted as if it were down, though it serves", pod.name)
                });
                self.check_replacement(pass, pod);
            }
            Action::Scale { set, replicas, .. } => {
                let set = seen.sets.iter().find(|read| read.name == *set).unwrap();
                (*replicas..set.replicas).for_each(|ordinal| self.check_drop(pass, set, ordinal));
                self.check_members(set, *replicas);
            }
            // A pod that leaves is as good as removed.
            Action::Call(Call::Leave { pod }) if !self.is_outsider(&pod.name) => {
                self.check_drop(pass, &seen.sets[0], pod.ordinal);
            }
            Action::Call(Call::Join { pod }) => {
                let is_wanted = !is_extra(seen, &seen.sets[0], pod.ordinal);
                self.require(Check::Cause, is_wanted, || format!("{} was admitted, though it is to go", pod.name));
            }
            _ => {}
        }
    }

    fn check_members(&mut self, set: &Set, replicas: u32) {
        let Some(members) = self.members.clone() else { return };
        for ordinal in replicas..set.replicas {
            let (name, is_waived) = (set.pod_name(ordinal), set.pods.get(&ordinal).is_some_and(|pod| pod.waived));
            self.require(Check::FailClosed, !members.contains(&name) || is_waived, || {
                format!("{name} was dropped while it was a member")
            });
        }
    }

    fn check_replacement(&mut self, pass: &Pass, target: &PodRef) {
        let (seen, name) = (&pass.seen, &target.name);
        let (set, ordinal, pod) = locate(&seen.sets, name).unwrap();
        self.check_disruption(pass, set, ordinal, pod, Purpose::Replace);

        let step = self.journal().steps.iter().find(|step| step.uid == pod.uid);
        let is_replacement = step.is_some_and(|step| step.standing == Standing::Unproven);
        let is_outside = !pod.is_ready() || matches!(verification(pass, pod), Some(Answer::No(_)));
        let is_member = seen.policy.drains == Drains::Members && verification(pass, pod) == Some(&Answer::Yes);
        let is_empty = !is_member && (is_broken(pod) || (is_replacement && is_outside));
        self.check_evidence(pass, pod, is_empty);

        if is_broken(pod) && seen.answers.iter().all(|(_, answer)| *answer == Answer::Yes) {
            let is_due = |lower: &Pod| {
                self.journal().steps.iter().any(|step| step.uid == lower.uid && step.phase == Phase::Draining)
                    && self.cluster.get(&lower.name).is_some_and(|live| live.uid == lower.uid && !live.terminating)
            };
            let lower =
                set.present().filter(|(lower, pod)| *lower < ordinal && is_broken(pod)).find(|(_, pod)| is_due(pod));
            self.require(Check::Healing, lower.is_none(), || format!("{name} went before a lower pod that is down"));
        }
    }

    /// Lowering the count strands the volumes, and asks no disruption budget.
    fn check_drop(&mut self, pass: &Pass, set: &Set, ordinal: u32) {
        let (seen, name) = (&pass.seen, set.pod_name(ordinal));
        self.require(Check::Cause, is_extra(seen, set, ordinal) && !is_halted(seen), || {
            format!("{name} was dropped, though it is wanted or the rollout is halted")
        });
        let has_served = set.has_volumes && self.ledger.served.contains(&name);
        match set.pods.get(&ordinal).filter(|pod| !pod.terminating) {
            Some(pod) if has_served || !pod.never_ready => {
                if pod.is_ready() {
                    self.check_disruption(pass, set, ordinal, pod, Purpose::Remove);
                }
                if serves(pass, pod) {
                    let answer = pass.answer_to(|action| matches!(action, Action::CheckBudgets(p) if p.uid == pod.uid));
                    self.require(Check::Budget, answer == Some(&Answer::Yes), || {
                        format!("{name} was dropped without the disruption budgets' leave")
                    });
                }
                self.check_evidence(pass, pod, false);
            }
            _ => self.require(Check::FailClosed, !has_served || seen.policy.drains == Drains::Nothing, || {
                format!("{name} was dropped while it was away, with its volumes undrained")
            }),
        }
    }

    fn check_evidence(&mut self, pass: &Pass, pod: &Pod, is_empty: bool) {
        let (policy, name) = (&pass.seen.policy, &pod.name);
        let is_drained = pass.seen.answers.iter().any(|(action, answer)| {
            matches!(action, Action::Call(Call::Drain { pod: drained, .. }) if drained.uid == pod.uid)
                && matches!(answer, Answer::Yes | Answer::Caution(_))
        });
        self.require(
            Check::FailClosed,
            is_drained || is_empty || pod.waived || policy.drains == Drains::Nothing,
            || format!("{name} went undrained"),
        );
        let gate =
            pass.answer_to(|action| matches!(action, Action::Call(Call::Gate { pod: p, .. }) if p.uid == pod.uid));
        let is_open = gate == Some(&Answer::Yes) || (pod.waived && matches!(gate, Some(Answer::Failed(_))));
        self.require(Check::FailClosed, is_open || !policy.driven || !serves(pass, pod), || {
            format!("{name} went without its gate's leave")
        });
        self.require(Check::FailClosed, !pass.has_called, || format!("{name} went on a reading from before a call"));
    }

    fn check_disruption(&mut self, pass: &Pass, set: &Set, ordinal: u32, pod: &Pod, purpose: Purpose) {
        let (seen, name) = (&pass.seen, &pod.name);
        let is_recorded = self.journal().steps.iter().any(|step| step.uid == pod.uid && step.phase == Phase::Draining);
        self.require(Check::Undo, is_recorded, || format!("{name} was touched with no step on record"));
        self.require(Check::ReadyIsSteady, self.state().0 != State::Ready, || {
            format!("{name} was touched while Ready was stored")
        });
        let is_due = is_extra(seen, set, ordinal) || has_cause(&seen.policy, set, ordinal, pod);
        self.require(Check::Cause, is_due, || format!("{name} was touched, though replacing it can mend nothing"));
        self.require(Check::Cause, !is_halted(seen), || format!("{name} was touched while the rollout is halted"));

        let is_blocked = set.present().any(|(lower, pod)| lower < ordinal && pod.lacks_claim.is_some());
        self.require(Check::Cause, !is_blocked, || format!("{name} was touched, though its set's controller is stuck"));

        if !serves(pass, pod) {
            return;
        }
        if !self.is_taken(pod) && !self.ledger.refuted.contains(&pod.uid) {
            self.check_budget(pass, set, pod);
        }
        if purpose == Purpose::Replace {
            self.check_replacement_can_start(seen, set, ordinal, pod);
        }
    }

    fn check_budget(&mut self, pass: &Pass, own: &Set, pod: &Pod) {
        let seen = &pass.seen;
        for set in &seen.sets {
            let is_up =
                |pod: &Pod| pod.is_available(seen.now) || (!pod.terminating && !pod.is_ready() && serves(pass, pod));
            let is_in = |other: &Pod| other.uid == pod.uid || (is_up(other) && !self.is_taken(other));
            // Under OrderedReady these can be made, or made again, only once this pod has been Ready.
            let waits = |ordinal: &u32| {
                set.ordered && pod.never_ready && set.pods.range(..ordinal).any(|(_, it)| it.uid == pod.uid)
            };
            let is_out = |ordinal: &u32| !waits(ordinal) && !set.pods.get(ordinal).is_some_and(is_in);
            let out: Vec<u32> = set.ordinals().filter(is_out).collect();
            let spare = if set.name == own.name { seen.policy.max_unavailable.of(set.replicas) - 1 } else { 0 };
            self.require(Check::Budget, out.len() <= spare, || {
                format!("{} was taken while the ordinals {out:?} of {} were out of service", pod.name, set.name)
            });
        }
        self.require(Check::OneAtATime, !self.ledger.is_peer_working, || {
            format!("{} was taken while another rollout of the application had a pod out", pod.name)
        });
    }

    fn check_replacement_can_start(&mut self, seen: &Snapshot, set: &Set, ordinal: u32, pod: &Pod) {
        let name = &pod.name;
        let is_blocked = set.ordered && (0..ordinal).any(|lower| !set.is_available(lower, seen.now));
        self.require(Check::Budget, !is_blocked, || format!("{name} was taken, and OrderedReady won't recreate it"));
        let is_bad = set.present().any(|(_, other)| set.is_updated(other) && other.trouble.is_some());
        self.require(Check::Healing, !is_bad, || format!("{name} was taken for a revision that is crashing"));
        let trial = self.ledger.trials.get(&set.name);
        let is_on_trial = trial.is_some_and(|(tried, canary)| {
            Some(tried) == set.revision.as_ref() && canary != name && !self.may_retry(set, canary)
        });
        self.require(Check::Healing, !(is_on_trial && needs_update(&seen.policy, set, ordinal, pod)), || {
            format!("{name} was taken before any pod had proved the revision")
        });
    }
}

fn verification<'a>(pass: &'a Pass, pod: &Pod) -> Option<&'a Answer> {
    pass.answer_to(|action| matches!(action, Action::Call(Call::Verify { pod: asked }) if asked.uid == pod.uid))
}

/// Whether the pod is in service, as far as this pass can know.
fn serves(pass: &Pass, pod: &Pod) -> bool {
    verification(pass, pod).filter(|_| pass.seen.policy.driven).map_or(pod.is_ready(), |answer| *answer == Answer::Yes)
}

fn is_extra(seen: &Snapshot, set: &Set, ordinal: u32) -> bool {
    seen.policy.replicas.get(&set.name).or(seen.journal.surged.get(&set.name)).is_some_and(|count| ordinal >= *count)
}

fn is_halted(seen: &Snapshot) -> bool {
    seen.policy.paused || seen.deleting || seen.obstacle.is_some()
}
