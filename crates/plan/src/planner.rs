//! One run of the planner over one snapshot.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueup_api::{Duration, Journal, Phase, Step};
use trueup_reconcile::{Event, State};

use crate::{Action, Answer, Call, Outcome, Plan, Pod, PodRef, Policy, Reason, Set, Snapshot};

/// Decides what to do next.
pub fn plan(snapshot: &Snapshot) -> Plan {
    match Planner::new(snapshot).run() {
        // The driver took its time, and Ready must not rest on what the pods were before that.
        Ok(outcome) if outcome.state == State::Ready && snapshot.aged => Plan::Act(Action::Observe),
        // A watch can be late by any amount, so a cache may only confirm that there is nothing to do or to record.
        Ok(outcome) if snapshot.cached && outcome.journal != snapshot.journal => Plan::Act(Action::Observe),
        Err(action) if snapshot.cached && !action.is_question() => Plan::Act(Action::Observe),
        Ok(outcome) => Plan::Report(Box::new(outcome)),
        Err(action) => Plan::Act(*action),
    }
}

/// A result, unless an action has to be performed first. With `?`, planning reads as if it did the I/O itself.
pub(crate) type Flow<T> = Result<T, Box<Action>>;

pub(crate) struct Planner<'a> {
    pub seen: &'a Snapshot,
    pub policy: &'a Policy,
    /// The journal as it will be stored.
    pub journal: Journal,
    /// Why the rollout is not done, the most telling first.
    pub waits: Vec<Wait>,
    /// The pods that are about to be evicted, and so must not be guarded.
    pub leaving: BTreeSet<String>,
    /// The deletions of pods that are down, which are made together.
    pub deletions: Vec<Action>,
    /// What the driver has said in this pass of each pod that was in doubt.
    pub verifications: BTreeMap<&'a str, &'a Answer>,
    /// The sets whose newest revision was tried on a pod that has been scaled away.
    pub lost_canaries: BTreeSet<&'a str>,
    /// For each set whose controller is stuck on a pod, that pod.
    pub blockers: BTreeMap<&'a str, SetMember<'a>>,
    pub events: Vec<Event>,
    pub wake_at: Option<Timestamp>,
    /// Whether it waits for something that no watch reports.
    pub polls: bool,
}

pub(crate) struct Wait {
    pub reason: Reason,
    pub stalled: bool,
}

/// A wanted pod that exists and is not terminating.
#[derive(Clone, Copy)]
pub(crate) struct SetMember<'a> {
    pub set: &'a Set,
    pub ordinal: u32,
    pub pod: &'a Pod,
}

impl SetMember<'_> {
    /// The ordinal counted from the set's first, which is what partitions and replica counts refer to.
    pub fn index(self) -> u32 {
        self.ordinal - self.set.first_ordinal
    }

    pub fn is_outdated(self) -> bool {
        self.set.revision.is_some() && !self.set.is_updated(self.pod)
    }

    pub fn name(self) -> String {
        self.pod.name.clone()
    }

    pub fn reference(self) -> PodRef {
        PodRef { name: self.name(), ordinal: self.ordinal, uid: self.pod.uid.clone() }
    }
}

pub(crate) fn members(set: &Set) -> impl Iterator<Item = SetMember<'_>> {
    set.present().map(move |(ordinal, pod)| SetMember { set, ordinal, pod })
}

pub(crate) fn member(set: &Set, ordinal: u32) -> Option<SetMember<'_>> {
    let pod = set.pods.get(&ordinal).filter(|pod| !pod.terminating && set.ordinals().contains(&ordinal))?;
    Some(SetMember { set, ordinal, pod })
}

fn blocker(set: &Set) -> Option<SetMember<'_>> {
    members(set).find(|member| member.pod.lacks_claim.is_some())
}

impl<'a> Planner<'a> {
    pub fn new(seen: &'a Snapshot) -> Self {
        let mut planner = Self {
            seen,
            policy: &seen.policy,
            journal: seen.journal.clone(),
            waits: Vec::new(),
            leaving: BTreeSet::new(),
            deletions: Vec::new(),
            verifications: BTreeMap::new(),
            lost_canaries: BTreeSet::new(),
            blockers: seen.sets.iter().filter_map(|set| Some((set.name.as_str(), blocker(set)?))).collect(),
            events: Vec::new(),
            wake_at: None,
            polls: false,
        };
        planner.update_memory();
        planner.find_lost_canaries();
        planner
    }

    fn run(mut self) -> Flow<Outcome> {
        self.warn_of_cautions();
        // Clients that are held must not wait for the questions below.
        for mut step in self.journal.steps.clone() {
            self.end_holds(&mut step)?;
        }
        self.relieve_lost_leaders()?;
        self.verify_pods()?;
        self.prove_revisions()?;
        self.advance_steps()?;
        self.delete_pods()?;
        self.admit_pod()?;
        self.scale()?;
        self.open_steps()?;
        self.end_lingering()?;
        self.keep_marks()?;
        self.keep_guard()?;
        self.keep_finalizer()?;
        Ok(self.conclude())
    }

    /// Takes each open step as far as it can go. A step stays in the journal while it is worked on, so that the
    /// checks for other steps count it.
    fn advance_steps(&mut self) -> Flow<()> {
        let mut position = 0;
        while let Some(step) = self.journal.steps.get(position).cloned() {
            match self.advance(step.clone())? {
                None => drop(self.journal.steps.remove(position)),
                Some(next) => {
                    // A new Draining or Undoing phase must be stored before it is acted on. The others only observe.
                    let continues = next.phase != step.phase && matches!(next.phase, Phase::Removed | Phase::Soaking);
                    self.journal.steps[position] = next;
                    position += usize::from(!continues);
                }
            }
        }
        Ok(())
    }

    /// Returns the step as it now stands, or nothing if it is over.
    fn advance(&mut self, mut step: Step) -> Flow<Option<Step>> {
        if step.phase == Phase::Undoing {
            return self.undo(step);
        }
        if let Some(reason) = self.end_holds(&mut step)? {
            let is_waived = self.members().any(|member| member.pod.name == step.pod && member.pod.waived);
            if !is_waived && !self.seen.deleting {
                self.wait_since(step.since, reason);
                return Ok(Some(step));
            }
        }
        let Some(set) = self.set(&step.set).filter(|_| !self.seen.deleting) else {
            if let Some(reason) = self.end_lingering_unseen(&step)? {
                self.wait_since(step.since, reason);
                return Ok(Some(step));
            }
            let why = if self.seen.deleting { "the rollout is being deleted" } else { "its set is no longer rolled" };
            return self.abandon(step, why);
        };
        if set.revision.is_none() {
            self.wait_since(step.since, Reason::SetUnobserved { set: step.set.clone() });
            return Ok(Some(step));
        }
        if step.phase == Phase::Draining {
            return self.drain(set, step);
        }
        let is_extra = self.wanted_replicas(set).is_some_and(|wanted| !set.lowest(wanted).contains(&step.ordinal));
        let (holds_scale_down, earlier) = (is_extra && self.is_on_trial(set, &step), self.waits.len());
        let next = self.recover(set, step)?;
        if let Some(wait) = self.waits.get_mut(earlier).filter(|_| holds_scale_down) {
            wait.reason = Reason::ScaleDownWaits { reason: Box::new(wait.reason.clone()) };
        }
        Ok(next)
    }

    pub fn set(&self, name: &str) -> Option<&'a Set> {
        self.seen.sets.iter().find(|set| set.name == name)
    }

    pub fn members(&self) -> impl Iterator<Item = SetMember<'a>> + use<'a> {
        self.seen.sets.iter().flat_map(members)
    }

    pub fn step_of(&self, pod: &str) -> Option<&Step> {
        self.journal.steps.iter().find(|step| step.pod == pod)
    }

    /// The answer to `action`, once it has been performed in this pass.
    pub fn ask(&mut self, action: Action) -> Flow<&'a Answer> {
        let Some(answer) = self.answer_to(&action) else { return Err(Box::new(action)) };
        self.polls |= !matches!(answer, Answer::Yes | Answer::Caution(_) | Answer::Ranks(_));
        Ok(answer)
    }

    /// Asks the driver. Having none is having no objection.
    pub fn call(&mut self, call: Call) -> Flow<&'a Answer> {
        if self.policy.driven { self.ask(Action::Call(call)) } else { Ok(&Answer::Yes) }
    }

    /// Changes the cluster. A change that worked shows in the next reading, and the planner then takes another path,
    /// so this only ever returns why it has not taken effect.
    pub fn change(&mut self, action: Action) -> Flow<Reason> {
        self.polls = true;
        Ok(not_in_effect(self.ask(action)?))
    }

    pub fn answer_to(&self, action: &Action) -> Option<&'a Answer> {
        self.seen.answers.iter().find(|(asked, _)| asked == action).map(|(_, answer)| answer)
    }

    pub fn wake(&mut self, at: Timestamp) {
        if at > self.seen.now {
            self.wake_at = Some(self.wake_at.map_or(at, |earlier| earlier.min(at)));
        }
    }

    pub fn has_passed(&mut self, at: Timestamp) -> bool {
        self.wake(at);
        at <= self.seen.now
    }

    pub fn wait(&mut self, reason: Reason) {
        self.waits.push(Wait { stalled: reason.is_refusal(), reason });
    }

    pub fn stall(&mut self, reason: Reason) {
        self.waits.push(Wait { reason, stalled: true });
    }

    /// Waits, or stalls if nothing has moved for a whole deadline. A hold has none, nor a wait that ends by itself.
    pub fn wait_since(&mut self, since: Timestamp, reason: Reason) {
        let has_deadline = !(reason.is_held() || reason.is_refusal() || matches!(reason, Reason::UndoRepeated { .. }));
        if has_deadline && self.has_passed(since + self.policy.deadline) {
            self.stall(self.overdue(reason));
        } else {
            self.wait(reason);
        }
    }

    pub fn overdue(&self, reason: Reason) -> Reason {
        Reason::Overdue { deadline: Duration(self.policy.deadline), reason: Box::new(reason) }
    }

    pub fn event(&mut self, reason: &'static str, message: String) {
        self.events.push(Event { reason, message, warning: false });
    }

    /// With no driver, a pod goes as its step starts, and Kubernetes' own Events tell the rest.
    pub fn event_if_driven(&mut self, reason: &'static str, message: String) {
        if self.policy.driven {
            self.event(reason, message);
        }
    }

    pub fn warn(&mut self, reason: &'static str, message: String) {
        self.events.push(Event { reason, message, warning: true });
    }
}

pub(crate) fn not_in_effect(answer: &Answer) -> Reason {
    let why = answer.objection().unwrap_or_else(|| "a change was accepted, but doesn't show yet".into());
    Reason::RequestFailed { why }
}
