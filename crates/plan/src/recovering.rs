//! The Removed and Soaking phases: a step is over when the replacement is back in service and has proved itself.

use jiff::Timestamp;
use trueup_api::{Cause, Phase, Standing, Step, Undo};

use crate::{
    Call, Drains, Ending, Reason, Set,
    causes::has,
    limits::MAX_STEPS,
    nodes::why_stranded,
    opening::purpose,
    planner::{Flow, Planner, SetMember, member},
    proof::soaked_at,
};

impl<'a> Planner<'a> {
    pub fn recover(&mut self, set: &'a Set, mut step: Step) -> Flow<Option<Step>> {
        if set.pods.get(&step.ordinal).is_none_or(|pod| pod.terminating || pod.uid != step.uid) {
            step.debts.retain(|debt| matches!(debt.undo, Undo::Always | Undo::AtOnce));
        }
        let is_wanted = set.ordinals().contains(&step.ordinal);
        let Some(member) = member(set, step.ordinal) else {
            if is_wanted || set.pods.contains_key(&step.ordinal) {
                let (since, ordinal) = (step.since, step.ordinal);
                return self.await_replacement(step, since, self.why_unavailable(set, ordinal));
            }
            return self.close(step, "is gone");
        };
        if member.pod.uid == step.uid {
            // Whoever lowered the count, it went back up before the StatefulSet controller had deleted the pod.
            return self.abandon(step, "it is wanted again");
        }
        if let Some(again) = self.take_again(member, &step)? {
            return Ok(Some(again));
        }
        if step.phase == Phase::Soaking {
            return self.soak(member, step);
        }
        if self.makes_room(member, &step) {
            return Ok(None);
        }
        if let Some(reason) = self.not_in_service(member)? {
            let since = step.since + set.min_ready;
            return self.await_replacement(step, since, reason);
        }
        self.track_hold(&mut step, false);
        // Only now: a change may be what lets the replacement rejoin.
        if let Some(reason) = self.pay_debts_of(member, &mut step)? {
            self.wait_since(step.since, reason);
            return Ok(Some(step));
        }
        Ok(Some(Step { phase: Phase::Soaking, since: self.seen.now, ..step }))
    }

    /// A database that was told to wait for its member stops waiting at the deadline, and makes up for the loss.
    fn await_replacement(&mut self, mut step: Step, since: Timestamp, reason: Reason) -> Flow<Option<Step>> {
        self.track_hold(&mut step, reason.is_held());
        let since = since.max(step.since);
        if self.policy.drains == Drains::Members && self.has_passed(since + self.policy.deadline) {
            let mut paying = step.clone();
            self.pay_debts(&mut paying, Ending::Abandoned)?;
            step = Step { since: step.since, remaining: step.remaining, ..paying };
        }
        self.wait_since(since, reason);
        Ok(Some(step))
    }

    /// The time that a person takes is not counted against the deadline.
    fn track_hold(&self, step: &mut Step, is_held: bool) {
        if std::mem::replace(&mut step.held, is_held) && !is_held {
            step.since = self.seen.now;
        }
    }

    /// In a full journal, a pod that was down gives up its step once it is replaced: it may need those that wait for
    /// one, to form a quorum. It still counts as out until it is in service, and the first step stays for the soak.
    fn makes_room(&self, replacement: SetMember<'_>, step: &Step) -> bool {
        self.seen.journal.steps.len() >= MAX_STEPS
            && step.standing == Standing::Down
            && step.debts.is_empty()
            && !replacement.is_outdated()
            && self.journal.steps.first().is_some_and(|first| first.pod != step.pod)
    }

    /// A replacement that must go too doesn't have to get well first. This is how a rollback heals.
    fn take_again(&mut self, member: SetMember<'_>, step: &Step) -> Flow<Option<Step>> {
        let motives = self.motives(member);
        // A pod that was restarted in place is no replacement, and takes its turn with the rest.
        let has_stayed = step.uid.is_empty() && step.standing == Standing::Serving && member.pod.is_ready();
        if has_stayed || !(has(&motives, Cause::Outdated) || has(&motives, Cause::ScaleDown)) {
            return Ok(None);
        }
        if self.is_on_trial(member.set, step) {
            return Ok(None);
        }
        let is_soaking = step.phase == Phase::Soaking && member.pod.is_ready();
        let standing = if is_soaking || (!member.pod.is_ready() && self.may_serve(member)) {
            Standing::Serving
        } else if self.is_back_in_service(member, Standing::Unproven)? {
            // The pod gets to Soaking first.
            return Ok(None);
        } else {
            Standing::Unproven
        };
        if let Some(veto) = self.veto(member, &motives, standing) {
            self.wait(veto.into_reason());
            return Ok(None);
        }
        if standing == Standing::Serving {
            let gate = self.call(Call::Gate { pod: member.reference(), purpose: purpose(&motives) })?;
            if let Some(reason) = self.last_objection(member, &motives, gate)? {
                self.wait(reason);
                return Ok(None);
            }
        }
        let Step { debts, unanswered, in_doubt_until, .. } = step.clone();
        Ok(Some(Step { debts, unanswered, in_doubt_until, ..self.new_step(member, motives, standing) }))
    }

    fn not_in_service(&mut self, member: SetMember<'a>) -> Flow<Option<Reason>> {
        if !member.pod.is_available(self.seen.now) {
            return Ok(Some(self.why_unavailable(member.set, member.ordinal)));
        }
        let objection = self.verify(member)?.objection();
        Ok(self.why_held(member).or_else(|| Some(Reason::Unverified { pod: member.name(), why: objection? })))
    }

    /// The pod that the debts were made for is gone, so it is its replacement that can carry a waiver.
    fn pay_debts_of(&mut self, replacement: SetMember<'_>, step: &mut Step) -> Flow<Option<Reason>> {
        Ok(match self.pay_debts(step, Ending::Completed)? {
            Some(_) if replacement.pod.waived => {
                self.warn("UndoWaived", format!("The drain of pod {} was not undone, as it is waived", step.pod));
                step.debts.clear();
                None
            }
            Some(Reason::UndoFailed { pod, why, .. }) => {
                Some(Reason::UndoFailed { pod, uid: Some(replacement.pod.uid.clone()), why })
            }
            other => other,
        })
    }

    fn soak(&mut self, member: SetMember<'_>, step: Step) -> Flow<Option<Step>> {
        let reason = if !member.pod.is_available(self.seen.now) {
            self.why_unavailable(member.set, member.ordinal)
        } else if step.has_cause(Cause::Outdated) && !member.is_outdated() && !self.is_proven(member.set) {
            if self.verification(member).is_some_and(|answer| answer.objection().is_some()) {
                return Ok(Some(Step { phase: Phase::Removed, ..step }));
            }
            self.why_unproven(member.set, member.ordinal)
        } else if step.has_cause(Cause::Outdated)
            && member.is_outdated()
            && soaked_at(member.pod, self.policy.soak).is_some_and(|at| !self.has_passed(at))
        {
            // It could not be taken again just now. Its template may come back, and only this step knows of its trial.
            self.why_unproven(member.set, member.ordinal)
        } else {
            return self.close(step, "is back in service");
        };
        self.wait_since(step.since + self.policy.soak, reason);
        Ok(Some(step))
    }

    fn close(&mut self, mut step: Step, state: &str) -> Flow<Option<Step>> {
        if let Some(reason) = self.pay_debts(&mut step, Ending::Completed)? {
            self.wait_since(step.since, reason);
            return Ok(Some(step));
        }
        self.event_if_driven("StepCompleted", format!("Pod {} {state}", step.pod));
        Ok(None)
    }

    pub fn why_unavailable(&self, set: &Set, ordinal: u32) -> Reason {
        let name = set.pod_name(ordinal);
        match set.pods.get(&ordinal) {
            None => {
                let held_back =
                    self.controller_stuck(set, ordinal).or_else(|| self.lower_ordinal_unready(set, ordinal));
                held_back.unwrap_or(Reason::AwaitingPod { pod: name })
            }
            Some(pod) if let Some(reason) = why_stranded(pod) => match reason {
                Reason::AwaitingNode { .. } => self.tied_together().unwrap_or(reason),
                _ => reason,
            },
            Some(pod) if pod.terminating => Reason::Terminating { pod: name, finalizers: pod.finalizers.clone() },
            Some(_) if !set.ordinals().contains(&ordinal) => {
                self.controller_stuck(set, ordinal).unwrap_or(Reason::Terminating { pod: name, finalizers: Vec::new() })
            }
            Some(pod) => match pod.trouble.clone() {
                Some(trouble) => Reason::PodTrouble { pod: name, trouble },
                None => self.why_held(SetMember { set, ordinal, pod }).unwrap_or(Reason::Unavailable { pod: name }),
            },
        }
    }
}
