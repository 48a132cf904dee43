//! The Draining phase: gathering the evidence that a pod can go, and removing it.

use trueup_api::{Cause, Phase, Standing, Step, Undo};

use crate::{
    Action, Answer, Call, Drains, OtherBudget, Purpose, Reason, Set,
    opening::{budget_objection, gate_objection, purpose},
    planner::{Flow, Planner, SetMember, member, not_in_effect},
    reason::allows_no_disruption,
    safety::Veto,
};

impl Planner<'_> {
    pub fn drain(&mut self, set: &Set, mut step: Step) -> Flow<Option<Step>> {
        let Some(member) = member(set, step.ordinal).filter(|member| member.pod.uid == step.uid) else {
            return Ok(Some(self.removed(set, step)));
        };
        let motives = self.motives(member);
        // The drain has restarted it: on purpose, in a pass that was cut short, or by demoting it.
        if step.has_cause(Cause::PendingRestart) && !member.pod.pending_restart && !step.debts.is_empty() {
            return self.restarted(step);
        }
        if motives.is_empty() || purpose(&motives) != purpose(&step.motives) {
            return self.abandon(step, "its cause has gone");
        }
        if self.is_back_in_service(member, step.standing)? {
            return self.abandon(step, "it is in service again");
        }
        if self.has_lost_its_drain(member, &step) {
            return self.abandon(step, "the spec no longer has the drain that was begun");
        }
        let reason = match self.veto(member, &motives, step.standing) {
            Some(Veto::Retreat(reason)) if can_retreat(&step) => return self.retreat(step, &reason),
            Some(veto) => veto.into_reason(),
            // The attempt is counted against what is stored, so that has to be right first.
            None if step.motives != motives => {
                step.motives = motives;
                Reason::Starting { pod: member.name() }
            }
            None => match self.let_go(member, &mut step)? {
                // Two began at once, and the other goes first. That is no setback.
                reason @ Reason::PeerBusy { .. } => return self.abandon(step, &reason.to_string()),
                reason @ Reason::Restarted { .. } => {
                    self.wait(reason);
                    return self.restarted(step);
                }
                // The order may have changed since the step opened, and it must not keep the budget from the others.
                reason if self.is_turned_away(member, &step, &reason)? => {
                    return self.abandon(step, &reason.to_string());
                }
                reason => reason,
            },
        };
        let is_overdue = reason != Reason::Paused && self.has_passed(step.since + self.policy.deadline);
        if is_overdue && !step.debts.is_empty() && can_retreat(&step) {
            return self.retreat(step, &self.overdue(reason));
        }
        // A broken pod cannot answer, and would never be healed. A drain that has begun gets its whole deadline first.
        let is_stuck = step.standing == Standing::Serving && (step.debts.is_empty() || is_overdue);
        if is_stuck && self.is_broken(member) && self.healing(set).reaches(member) {
            self.wait(Reason::Starting { pod: member.name() });
            return Ok(Some(Step { standing: Standing::Down, since: self.seen.now, ..step }));
        }
        self.wait_since(step.since, reason);
        Ok(Some(step))
    }

    /// Whether the gate has closed on a serving pod to which nothing has been done yet, or whose turn it no longer is.
    /// After a second change of template, a leader would otherwise wait for a successor that waits for its step.
    fn is_turned_away(&mut self, member: SetMember<'_>, step: &Step, reason: &Reason) -> Flow<bool> {
        let is_refusal = matches!(reason, Reason::GateClosed { .. } | Reason::DrainFailed { .. });
        if !is_refusal || step.standing != Standing::Serving || !can_retreat(step) {
            return Ok(false);
        }
        if !step.debts.is_empty() && !self.is_outranked(member)? {
            return Ok(false);
        }
        let gate = Call::Gate { pod: member.reference(), purpose: purpose(&step.motives) };
        Ok(matches!(self.call(gate)?, Answer::No(_)))
    }

    pub fn is_broken(&self, member: SetMember<'_>) -> bool {
        member.pod.is_broken() && self.is_known_down(member)
    }

    /// A drain that was begun is finished or undone. Its pod never goes halfway through.
    pub fn has_lost_its_drain(&self, member: SetMember<'_>, step: &Step) -> bool {
        let has_begun = step.standing == Standing::Serving && !step.debts.is_empty();
        has_begun && self.policy.drains == Drains::Nothing && !member.pod.waived
    }

    /// A pod that was let off the checks for being out of service must still be so.
    pub fn is_back_in_service(&mut self, member: SetMember<'_>, standing: Standing) -> Flow<bool> {
        Ok(match standing {
            Standing::Serving => false,
            Standing::Down => self.may_serve(member),
            Standing::Unproven if !member.pod.is_ready() => self.may_serve(member),
            Standing::Unproven => *self.call(Call::Verify { pod: member.reference() })? == Answer::Yes,
        })
    }

    /// Works towards the removal, and returns why the pod is still there.
    fn let_go(&mut self, member: SetMember<'_>, step: &mut Step) -> Flow<Reason> {
        let purpose = purpose(&step.motives);
        if self.needs_drain(member, step)?
            && let Some(reason) = self.ask_to_drain(member, step)?
        {
            return Ok(reason);
        }
        if step.standing == Standing::Serving {
            // Asked again, as a drain can take hours.
            if let Some(reason) = gate_objection(member, self.call(Call::Gate { pod: member.reference(), purpose })?) {
                return Ok(reason);
            }
            // Lowering the count makes the StatefulSet controller delete the pod, and it asks no budget.
            if purpose == Purpose::Remove
                && let Some(reason) = budget_objection(member, self.ask(Action::CheckBudgets(member.reference()))?)
            {
                return Ok(reason);
            }
        }
        if self.has_recalled(step) {
            self.polls = true;
            return Ok(Reason::Starting { pod: member.name() });
        }
        if purpose == Purpose::Remove
            && let Some(reason) = self.dismiss(member.set, member.ordinal, Some(step))?
        {
            return Ok(reason);
        }
        if purpose == Purpose::Replace
            && member.is_outdated()
            && let Some(reason) = self.mark_trial(member.set, member.ordinal)?
        {
            return Ok(reason);
        }
        if let Some(reason) = self.let_linger(member, step)? {
            return Ok(reason);
        }
        // A budget refuses to evict even a pod that is down while others are, and that would stop the healing.
        if purpose == Purpose::Replace && step.standing != Standing::Serving && !member.pod.is_ready() {
            return Ok(self.delete_later(member));
        }
        if self.seen.aged {
            return Err(Box::new(Action::Observe));
        }
        self.remove(member, step)
    }

    fn delete_later(&mut self, member: SetMember<'_>) -> Reason {
        let delete = Action::Delete { pod: member.reference(), resource_version: member.pod.resource_version.clone() };
        if let Some(answer) = self.answer_to(&delete) {
            self.polls = true;
            return not_in_effect(answer);
        }
        self.deletions.push(delete);
        Reason::Starting { pod: member.name() }
    }

    /// One reading serves for all, or healing a large set would list its pods once for each.
    pub fn delete_pods(&mut self) -> Flow<()> {
        match std::mem::take(&mut self.deletions) {
            deletions if deletions.is_empty() => Ok(()),
            _ if self.seen.aged => Err(Box::new(Action::Observe)),
            deletions => Err(Box::new(Action::Each(deletions))),
        }
    }

    /// Only a pod with nothing to hand over, or one that a person has waived, goes undrained.
    pub fn needs_drain(&mut self, member: SetMember<'_>, step: &Step) -> Flow<bool> {
        if self.policy.drains == Drains::Nothing || member.pod.waived {
            return Ok(false);
        }
        if step.standing != Standing::Serving && self.may_have_joined(member)? {
            return Ok(true);
        }
        Ok(match step.standing {
            Standing::Serving => true,
            // A replacement keeps the volumes, but a removal strands whatever an earlier pod left on them.
            _ if step.has_cause(Cause::ScaleDown) => !self.is_vacant(member.set, member.ordinal),
            Standing::Down => !member.pod.is_broken(),
            Standing::Unproven if !member.pod.is_ready() => false,
            Standing::Unproven => !matches!(self.call(Call::Verify { pod: member.reference() })?, Answer::No(_)),
        })
    }

    /// A pod that cannot stay up is let off if nobody can say, or a fix could never reach a cluster that is down.
    fn may_have_joined(&mut self, member: SetMember<'_>) -> Flow<bool> {
        if self.policy.drains != Drains::Members || !member.pod.started {
            return Ok(false);
        }
        Ok(match self.call(Call::Verify { pod: member.reference() })? {
            Answer::Yes | Answer::NotYet { .. } | Answer::Behind(_) | Answer::Indispensable(_) => true,
            Answer::No(_) => false,
            _ => member.pod.trouble.is_none(),
        })
    }

    fn ask_to_drain(&mut self, member: SetMember<'_>, step: &mut Step) -> Flow<Option<Reason>> {
        if self.journal.owes_undo() && !self.seen.has_finalizer {
            return self.change(Action::Finalizer(true)).map(Some);
        }
        if !can_retreat(step)
            && let Some(reason) = self.mark_left_drained(member)?
        {
            return Ok(Some(reason));
        }
        let call = Call::Drain { pod: member.reference(), purpose: purpose(&step.motives), debts: step.debts.clone() };
        let answer = self.call(call)?;
        self.record_doubt(step, answer);
        Ok(match answer {
            Answer::Owe(debt) => {
                step.debts.push(debt.clone());
                step.since = self.seen.now;
                Some(Reason::Draining { pod: member.name(), remaining: self.remaining(step) })
            }
            Answer::NotYet { remaining } => {
                self.record_progress(step, *remaining);
                Some(Reason::Draining { pod: member.name(), remaining: self.remaining(step) })
            }
            Answer::Busy(peer) => Some(Reason::PeerBusy { peer: peer.clone() }),
            Answer::Restarted => Some(Reason::Restarted { pod: member.name() }),
            Answer::Refused(why) => Some(Reason::Refused { pod: member.name(), why: why.clone() }),
            answer => {
                // A database's member may hold the only copy of something, so no message offers to waive its drain.
                let uid = (self.policy.drains != Drains::Members).then(|| step.uid.clone());
                answer.objection().map(|why| Reason::DrainFailed { pod: member.name(), uid, why })
            }
        })
    }

    fn remove(&mut self, member: SetMember<'_>, step: &Step) -> Flow<Reason> {
        if step.has_cause(Cause::ScaleDown) {
            return self.scale_to(member.set, member.index());
        }
        if let Some(reason) = self.unguard(member)? {
            return Ok(reason);
        }
        let (pod, resource_version) = (member.reference(), member.pod.resource_version.clone());
        // Our reservation would refuse our own eviction too, and lifting it would let another's in.
        match &member.pod.other_budget {
            Some(OtherBudget::Reserved { allows: true, .. }) => {
                return self.change(Action::Delete { pod, resource_version });
            }
            Some(OtherBudget::Reserved { name, .. }) => {
                return Ok(Reason::DisruptionBudget { pod: member.name(), why: allows_no_disruption(name) });
            }
            _ => {}
        }
        // A second eviction would be refused on account of the first, for two minutes.
        let is_granted = self.seen.answers.iter().any(|(action, answer)| {
            *answer == Answer::Changed && matches!(action, Action::Evict { pod: evicted, .. } if *evicted == pod)
        });
        if is_granted {
            return self.change(Action::Delete { pod, resource_version });
        }
        let evict = Action::Evict { pod, resource_version };
        match self.ask(evict.clone())? {
            Answer::No(why) => Ok(Reason::DisruptionBudget { pod: member.name(), why: why.clone() }),
            _ => self.change(evict),
        }
    }

    /// The pod has gone, by our hand or another's. Counting the attempt here makes it survive any crash.
    fn removed(&mut self, set: &Set, step: Step) -> Step {
        self.count_attempt(&step);
        self.event_if_driven("PodRemoved", format!("Removed pod {}", step.pod));
        if step.has_cause(Cause::ScaleDown) && !set.ordinals().contains(&step.ordinal) {
            self.journal.served.insert(set.name.clone(), step.ordinal.saturating_sub(set.first_ordinal));
        }
        Step { phase: Phase::Removed, since: self.seen.now, remaining: None, ..step }
    }

    /// From the answers, since the planner takes another path once the pod has gone.
    pub fn warn_of_cautions(&mut self) {
        for (action, answer) in &self.seen.answers {
            if let (Action::Call(Call::Drain { pod, .. }), Answer::Caution(cost)) = (action, answer) {
                self.warn("Disruptive", format!("Pod {}: {cost}", pod.name));
            }
        }
    }

    /// The pod stays, and has to get back in service as a replacement would.
    fn restarted(&mut self, mut step: Step) -> Flow<Option<Step>> {
        if !self.recall(&step)? {
            return Ok(Some(step));
        }
        step.motives.retain(|motive| motive.cause == Cause::PendingRestart);
        self.count_attempt(&step);
        self.event("PodRestarted", format!("Restarted the application of pod {} in place", step.pod));
        Ok(Some(Step { phase: Phase::Removed, since: self.seen.now, remaining: None, uid: String::new(), ..step }))
    }
}

/// A drain that cannot be undone leaves its pod out of service, so its step stays open to keep the budget.
fn can_retreat(step: &Step) -> bool {
    step.debts.iter().all(|debt| debt.undo != Undo::Impossible)
}
