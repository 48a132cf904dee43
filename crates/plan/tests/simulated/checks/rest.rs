//! What must hold once nothing more happens unaided: the rollout is done, or stopped with the true reason.

use trueup_api::Undo;
use trueup_api::{Cause, Phase, Step};
use trueup_plan::{Answer, Pod, Reason, Set, Turn};
use trueup_reconcile::State;

use super::{Check, has_cause, is_broken, locate, needs_update};
use crate::{executor::Fate, world::World};

impl World {
    pub fn check_rest(&mut self) {
        if self.is_gone() {
            return;
        }
        let (state, reason) = (self.outcome().state, self.outcome().reason.clone());
        if state == State::Ready {
            self.check_done();
        } else {
            // A peer's turn has its own deadline.
            let is_stopped = state != State::Progressing || matches!(reason, Reason::PeerBusy { .. });
            self.require(Check::Termination, is_stopped, || format!("it is Progressing for ever: {reason}"));
            self.require(Check::TrueReason, self.is_true(&reason), || format!("it has stopped, saying: {reason}"));
            self.check_nothing_starves();
        }
        self.check_nothing_is_owed();

        let mut restarted = self.clone();
        restarted.restart();
        restarted.request(Fate::Answered);
        while restarted.pass.is_some() {
            restarted.request(Fate::Answered);
        }
        self.require(Check::Quiet, restarted.writes == self.writes, || {
            format!("nothing wakes the operator, yet a restart finds something to write: {}", restarted.message())
        });
    }

    fn check_done(&mut self) {
        self.check_ready(&self.observe());
        let is_over = self.journal().steps.is_empty() && self.changed.is_empty();
        self.require(Check::Undo, is_over, || "Ready, with a step open or a change in effect".into());

        let Self { policy, cluster, .. } = self;
        let places = || cluster.pods().filter_map(|pod| pod.placement.as_ref());
        let is_misplaced = places().any(|place| {
            (policy.guard_evictions && place.cordoned) || (policy.preferred_nodes.is_some() && !place.preferred)
        });
        let guard = policy.guard_evictions.then(|| cluster.pods().map(|pod| pod.name.clone()).collect());
        self.require(Check::Budget, self.guard == guard, || "Ready, with the guard not as the spec asks".into());
        self.require(Check::TrueReason, self.outcome().misplaced.is_some() == is_misplaced, || {
            "the warning of misplaced pods is wrong".into()
        });
    }

    fn check_nothing_is_owed(&mut self) {
        let is_leaving = |step: &&Step| step.has_cause(Cause::Cordoned) && step.phase == Phase::Draining;
        let leaving: Vec<String> =
            self.journal().steps.iter().filter(is_leaving).map(|step| step.uid.clone()).collect();
        let is_stuck = self
            .cluster
            .pods()
            .any(|pod| !pod.finalizers.is_empty() && (pod.terminating || !leaving.contains(&pod.uid)));
        self.require(Check::Undo, !is_stuck, || "a pod is left with our finalizer".into());
        self.require(Check::Undo, self.has_finalizer == (self.journal().owes_undo() || !leaving.is_empty()), || {
            "the finalizer and the debts disagree".into()
        });
        let is_reported = |pod: &Pod| {
            self.journal().left_drained.contains_key(&pod.name)
                || self.journal().steps.iter().any(|step| step.pod == pod.name)
        };
        let is_untold = self.cluster.pods().any(|pod| self.drained.contains(&pod.uid) && !is_reported(pod));
        self.require(Check::Undo, !is_untold, || "a pod is drained, and the status doesn't say so".into());
        let can_undo = |pod: &Pod| !self.debts.contains(&Undo::Impossible) && !self.refuses("undo", &pod.name);
        let forgotten = self.cluster.pods().find(|pod| self.drained.contains(&pod.uid) && can_undo(pod)).cloned();
        if let Some(pod) = forgotten {
            self.breach(Check::Undo, format!("{} stays drained, though its undo would work", pod.name));
        }
    }

    /// Each pod that still needs its update must have a reason.
    fn check_nothing_starves(&mut self) {
        let Self { policy, cluster, answers, .. } = &*self;
        if policy.paused || self.deleting || self.obstacle.is_some() {
            return;
        }
        let is_controller_stuck = |set: &Set| set.present().any(|(_, pod)| pod.lacks_claim.is_some());
        if matches!(self.outcome().reason.code(), "ClaimTemplateAdded" | "CrashLoopBackOff")
            && cluster.sets.iter().any(is_controller_stuck)
        {
            return;
        }
        let journal = self.journal();
        let is_given_up = |pod: &Pod| {
            journal.setbacks.iter().any(|setback| setback.uid == pod.uid && setback.gave_up.is_some())
                || journal.attempts.iter().any(|tried| tried.pod == pod.name && tried.count >= policy.max_attempts)
        };
        let due = |set: &Set| -> Vec<Pod> {
            let outdated = set.present().filter(|(ordinal, pod)| needs_update(policy, set, *ordinal, pod));
            outdated.map(|(_, pod)| pod.clone()).filter(|pod| !is_given_up(pod)).collect()
        };
        let is_sound = |set: &&Set| set.present().all(|(_, pod)| !set.is_updated(pod) || pod.is_ready());
        // One that serves by the driver's word waits, like any other, for the pods that no change is due to mend.
        let is_in_service = |pod: &Pod| !self.refuses("verify", &pod.name);
        let may_wait = cluster.sets.iter().any(|set| {
            let due = due(set);
            !set.pods.values().all(|pod| due.contains(pod) || (pod.is_ready() && is_in_service(pod)))
        });
        let is_down = |pod: &Pod| is_broken(pod) && !(policy.verifies && is_in_service(pod) && may_wait);
        let unhealed =
            cluster.sets.iter().filter(is_sound).flat_map(due).find(|pod| is_down(pod) && answers.is_empty());

        let is_whole = |set: &Set| {
            set.available(cluster.now) == set.replicas
                && policy.replicas.get(&set.name).is_none_or(|n| *n <= set.replicas)
        };
        let is_clear = cluster.sets.iter().all(is_whole)
            && !self.has_taken_a_pod()
            && journal.left_drained.is_empty()
            && !cluster.sets.iter().any(|set| self.has_lost_its_canary(set))
            && cluster.pods().all(|pod| !policy.verifies || !self.refuses("verify", &pod.name))
            && self.peers.iter().all(|peer| peer.turn == Turn::Idle)
            && answers.keys().all(|hook| hook.starts_with("drain ") || hook.starts_with("gate "));
        let is_refused = |pod: &Pod| self.refuses("gate", &pod.name) || self.refuses("drain", &pod.name);
        // Later sets wait for the first, and an update waits for a scale-down.
        let first =
            cluster.sets.first().filter(|set| policy.replicas.get(&set.name).is_none_or(|n| *n == set.replicas));
        let starved = first.into_iter().flat_map(due).find(|pod| is_clear && !is_refused(pod));

        if let Some(pod) = unhealed {
            self.breach(Check::Healing, format!("{} stays broken, though the template has changed", pod.name));
        }
        if let Some(pod) = starved {
            self.breach(Check::Termination, format!("{} never gets its turn", pod.name));
        }
    }

    fn has_lost_its_canary(&self, set: &Set) -> bool {
        let tried = set.pods.values().filter_map(|pod| Some(&pod.trial.as_ref()?.revision));
        set.updated() == 0
            && tried.chain(self.journal().troubled.get(&set.name)).any(|it| Some(it) == set.revision.as_ref())
    }

    fn refuses(&self, hook: &str, pod: &str) -> bool {
        self.answer(hook, pod) != Answer::Yes
    }

    /// Whether this is so, and could keep a rollout waiting for good.
    fn is_true(&self, reason: &Reason) -> bool {
        let is_down = |name: &str| !self.cluster.get(name).is_some_and(|pod| pod.is_available(self.cluster.now));
        match reason {
            Reason::Overdue { reason, .. } => self.is_true(reason),
            Reason::Paused => self.policy.paused,
            Reason::PeerBusy { .. } => self.peers.iter().any(|peer| peer.turn != Turn::Idle),
            Reason::PodTrouble { pod, .. } => self.cluster.get(pod).is_some_and(|pod| pod.trouble.is_some()),
            Reason::RevisionFailed { pod } => {
                locate(&self.cluster.sets, pod).is_some_and(|(set, ..)| self.has_lost_its_canary(set))
            }
            Reason::Unavailable { pod } | Reason::Soaking { pod, .. } => is_down(pod),
            Reason::LowerOrdinalUnready { blocker, .. } => is_down(blocker),
            Reason::BudgetSpent { out, .. } | Reason::OtherSetNotWhole { out, .. } => {
                let is_stepping = self.journal().steps.iter().any(|step| step.pod == *out);
                // Once a drain is on record, nobody can tell that it never began.
                let may_be_drained = self.journal().left_drained.contains_key(out);
                is_down(out)
                    || is_stepping
                    || may_be_drained
                    || self.cluster.get(out).is_some_and(|pod| self.is_taken(pod))
            }
            Reason::ClaimTemplateAdded { blocker, .. } => {
                self.cluster.get(blocker).is_some_and(|pod| pod.lacks_claim.is_some())
            }
            Reason::GateClosed { pod, .. } | Reason::Refused { pod, .. } => self.refuses("gate", pod),
            Reason::Draining { pod, .. } | Reason::DrainFailed { pod, .. } => self.refuses("drain", pod),
            Reason::Recovering { pod, .. } | Reason::UndoFailed { pod, .. } => self.refuses("undo", pod),
            Reason::Unverified { pod, .. } => self.refuses("verify", pod),
            Reason::Joining { pod, .. } => self.refuses("join", pod),
            Reason::Leaving { pod, .. } => self.refuses("leave", pod),
            Reason::RankingFailed { .. } => self.answers.contains_key("rank"),
            Reason::DisruptionBudget { .. } | Reason::RequestFailed { .. } => {
                self.answers.contains_key("budget") || self.answers.contains_key("evict")
            }
            Reason::AttemptsExhausted { pod, .. } | Reason::GaveUp { pod, .. } => locate(&self.cluster.sets, pod)
                .is_some_and(|(set, ordinal, pod)| {
                    let count = self.policy.replicas.get(&set.name).or(self.journal().surged.get(&set.name));
                    has_cause(&self.policy, set, ordinal, pod) || count.is_some_and(|count| ordinal >= *count)
                }),
            Reason::BelowPartition { pod } => {
                locate(&self.cluster.sets, pod).is_some_and(|(_, ordinal, _)| ordinal < self.policy.partition)
            }
            other => self.obstacle.as_ref() == Some(other),
        }
    }
}
