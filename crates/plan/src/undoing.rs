//! The Undoing phase, and the finalizer that makes sure it happens.

use trueup_api::{Cause, Debt, Phase, Standing, Step, Undo};

use crate::{
    Action, Answer, Call, Ending, PodRef, Reason,
    planner::{Flow, Planner, SetMember, member},
};

impl<'a> Planner<'a> {
    /// Gives up a step because its pod is needed, or time has run out.
    pub fn retreat(&mut self, step: Step, reason: &Reason) -> Flow<Option<Step>> {
        if !self.recall(&step)? {
            return Ok(Some(step));
        }
        // No drain brings a node down, so that is no reason to stop trying.
        if !step.debts.is_empty() && self.halt().is_none() && !matches!(reason, Reason::NodeLost { .. }) {
            self.count_setback(&step, reason);
        }
        self.abandon(step, &reason.to_string())
    }

    pub fn abandon(&mut self, mut step: Step, why: &str) -> Flow<Option<Step>> {
        if !self.recall(&step)? {
            return Ok(Some(step));
        }
        self.warn("StepAbandoned", format!("Abandoned the step for pod {}: {why}", step.pod));
        let may_be_there = self.set(&step.set).is_none() || self.member_of(&step).is_some();
        if may_be_there && step.debts.iter().any(|debt| debt.undo == Undo::Impossible) {
            self.journal.left_drained.insert(step.pod.clone(), step.uid.clone());
        }
        step.debts.retain(|debt| debt.undo.is_owed());
        if step.debts.is_empty() && step.in_doubt_until.is_none() {
            return Ok(self.after_undo(step));
        }
        self.wait(Reason::Undoing { pod: step.pod.clone() });
        Ok(Some(Step { phase: Phase::Undoing, since: self.seen.now, remaining: None, ..step }))
    }

    pub fn undo(&mut self, mut step: Step) -> Flow<Option<Step>> {
        let member = self.member_of(&step);
        let Some(reason) = self.pay_debts(&mut step, Ending::Abandoned)? else {
            self.event("DrainUndone", format!("Undid the drain of pod {}", step.pod));
            return Ok(self.after_undo(step));
        };
        // A pod that cannot answer its undo need not be mended first if it may go as it is.
        if let Some(member) = member {
            if step.standing == Standing::Serving && self.is_broken(member) {
                step.standing = Standing::Down;
            }
            let resumed =
                Step { phase: Phase::Draining, since: self.seen.now, motives: self.motives(member), ..step.clone() };
            if !resumed.motives.is_empty()
                && self.veto(member, &resumed.motives, resumed.standing).is_none()
                && !self.is_back_in_service(member, resumed.standing)?
                && !self.needs_drain(member, &resumed)?
                && !self.has_lost_its_drain(member, &resumed)
            {
                self.wait(Reason::Starting { pod: step.pod });
                return Ok(Some(resumed));
            }
            if member.pod.waived {
                self.warn("UndoWaived", format!("The drain of pod {} was not undone, as it is waived", step.pod));
                step.debts.clear();
                return Ok(self.after_undo(step));
            }
        }
        self.wait_since(step.since, reason);
        Ok(Some(step))
    }

    fn member_of(&self, step: &Step) -> Option<SetMember<'a>> {
        member(self.set(&step.set)?, step.ordinal).filter(|member| member.pod.uid == step.uid)
    }

    /// A replacement that is not to go after all has still to get back in service, and its revision to soak.
    /// So has the next one, if it is lost meanwhile.
    fn after_undo(&mut self, step: Step) -> Option<Step> {
        self.doubt_membership(&step);
        let set = self.set(&step.set).filter(|_| !self.seen.deleting)?;
        let is_updated_again =
            step.has_cause(Cause::Outdated) && self.member_of(&step).is_none_or(|member| set.is_updated(member.pod));
        let resumes = step.standing == Standing::Unproven || (is_updated_again && !self.is_proven(set));
        resumes.then(|| Step { phase: Phase::Removed, standing: Standing::Down, uid: String::new(), ..step })
    }

    /// Undoes the step's changes, the latest first, and returns why that is not finished.
    pub fn pay_debts(&mut self, step: &mut Step, ending: Ending) -> Flow<Option<Reason>> {
        let owed = step.debts.clone();
        let failure = self.pay_once(step, ending)?;
        if (owed.is_empty() && step.in_doubt_until.is_none()) || !self.keeps_doubt(step) {
            return Ok(failure);
        }
        step.debts = owed;
        Ok(failure.or_else(|| Some(Reason::UndoRepeated { pod: step.pod.clone() })))
    }

    fn pay_once(&mut self, step: &mut Step, ending: Ending) -> Flow<Option<Reason>> {
        let pod = PodRef::of(step);
        while let Some(debt) = step.debts.last().cloned() {
            // The debt names its own driver, which the spec may have dropped.
            let answer = self.ask(Action::Call(Call::Undo { pod: pod.clone(), debt, ending }))?;
            self.record_doubt(step, answer);
            if let Answer::NotYet { remaining } = answer {
                self.record_progress(step, *remaining);
                return Ok(Some(Reason::Recovering { pod: pod.name, remaining: self.remaining(step) }));
            }
            if let Answer::Unrecovered(why) = answer {
                return Ok(Some(Reason::Unrecovered { pod: pod.name, why: why.clone() }));
            }
            if let Some(why) = answer.objection() {
                // A pod that has gone can carry no waiver.
                let uid = self.member_of(step).map(|_| pod.uid);
                return Ok(Some(Reason::UndoFailed { pod: pod.name, uid, why }));
            }
            step.debts.pop();
        }
        Ok(None)
    }

    /// A hold on the application's clients lasts only for the call that makes it. If that call was cut short, it ends
    /// here, before anything else and whatever has become of the step.
    pub fn end_holds(&mut self, step: &mut Step) -> Flow<Option<Reason>> {
        let is_hold = |debt: &Debt| debt.undo == Undo::AtOnce;
        let mut holds =
            Step { debts: step.debts.iter().filter(|debt| is_hold(debt)).cloned().collect(), ..step.clone() };
        let failure = self.pay_once(&mut holds, Ending::Abandoned)?;
        if failure.is_none() && step.phase != Phase::Draining {
            step.debts.retain(|debt| !is_hold(debt));
        }
        Ok(failure)
    }

    /// Makes a change that has to be taken back, and so must not come before the finalizer.
    pub fn change_under_finalizer(&mut self, action: Action) -> Flow<Reason> {
        self.change(if self.seen.has_finalizer { action } else { Action::Finalizer(true) })
    }

    pub fn keep_finalizer(&mut self) -> Flow<()> {
        let owed =
            self.journal.owes_undo() || self.seen.has_reservations || self.will_reserve() || self.owes_pods_release();
        // None can be added to an object that is being deleted.
        if owed != self.seen.has_finalizer && !(owed && self.seen.deleting) {
            let reason = self.change(Action::Finalizer(owed))?;
            self.wait(reason);
        }
        Ok(())
    }
}
