//! The operator around the planner, and the API server that it talks to, one request at a time.

use std::{collections::BTreeMap, rc::Rc};

use trueup_api::names::DRAIN_FINALIZER;
use trueup_plan::{Action, Answer, Call, Mark, Outcome, Plan, PodRef, Purpose, Reason, Set, Snapshot};
use trueup_reconcile::State;

use crate::{
    cache::Cache,
    checks::{Check, News},
    world::World,
};

const MAX_ANSWERS: usize = 400;

/// All that the operator holds in memory during a pass.
#[derive(Clone)]
pub struct Pass {
    /// The latest reading, or as much of it as has been made.
    pub seen: Snapshot,
    pub next: Next,
    /// Whether the application has been called since that reading.
    pub has_called: bool,
    /// Whether the resource has been edited since it was read, so that a write to it conflicts.
    pub is_overtaken: bool,
}

#[derive(Clone)]
pub enum Next {
    Read(Part),
    Act(Action),
    Store(Rc<Status>),
}

/// The requests that make up a reading, in their order.
#[derive(Clone, Copy)]
pub enum Part {
    /// With its peers and the first set. No change touches two of these, so it makes no difference when each is read.
    Resource,
    Set(usize),
    Pods(usize),
}

/// What becomes of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Answered,
    /// It fails, with no effect.
    Dropped,
    /// It has its effect, and the operator hears of a failure.
    ReplyLost,
    /// It fails, and has its effect at any later time.
    Late,
}

pub struct Status {
    pub outcome: Outcome,
    /// The reason and the warnings, in words.
    pub message: String,
    pub generation: i64,
    pub set_generations: Vec<i64>,
    /// Whether it counts every wanted pod as available. Peers read this.
    pub is_whole: bool,
}

impl Status {
    pub fn of(seen: &Snapshot, outcome: Outcome) -> Self {
        let reasons = [Some(&outcome.reason), outcome.misplaced.as_ref(), outcome.left_drained.as_ref()];
        Self {
            message: reasons.into_iter().flatten().map(ToString::to_string).collect::<Vec<_>>().join("; "),
            generation: seen.policy.generation,
            set_generations: seen.sets.iter().map(|set| set.generation).collect(),
            is_whole: seen.sets.iter().all(|set| set.available(seen.now) == set.replicas),
            outcome,
        }
    }

    fn stored(&self) -> impl PartialEq {
        let Self { outcome, message, generation, set_generations, is_whole } = self;
        (outcome.state, outcome.degraded, &outcome.journal, message, generation, set_generations, is_whole)
    }
}

impl World {
    /// Makes the operator's next request, which is the first of a pass if none is under way.
    pub fn request(&mut self, fate: Fate) {
        let mut pass = self.pass.take().map_or_else(|| self.begin(), Rc::unwrap_or_clone);
        match std::mem::replace(&mut pass.next, Next::Read(Part::Resource)) {
            Next::Read(Part::Resource) if self.is_gone() => return,
            Next::Read(part) => self.read(&mut pass, part),
            Next::Act(action) => {
                self.act(&mut pass, action, fate);
                if pass.seen.only_awaits_replacement().is_some() {
                    return self.cache.iter_mut().for_each(Cache::clear);
                }
            }
            Next::Store(status) => {
                let is_refused = pass.is_overtaken || fate == Fate::Dropped || self.is_gone();
                self.cache.iter_mut().for_each(|cache| cache.end_pass(&pass.seen, !is_refused));
                if is_refused {
                    self.tell(|| "has its status refused".into());
                    self.is_due = true;
                } else {
                    self.store(&pass.seen, status);
                }
                return self.update_ledger();
            }
        }
        self.go_on(pass);
    }

    /// Keeps the pass for its next request, unless it is over.
    pub fn go_on(&mut self, pass: Pass) {
        if pass.seen.answers.len() > MAX_ANSWERS {
            return self.breach(Check::Termination, "a pass never ends".into());
        }
        match &pass.next {
            // A status that has not changed takes no request.
            Next::Store(status) if !self.would_write(status) => {
                self.cache.iter_mut().for_each(|cache| cache.end_pass(&pass.seen, false));
                self.store(&pass.seen, status.clone());
            }
            _ => self.pass = Some(Rc::new(pass)),
        }
    }

    /// A new process remembers nothing.
    pub fn restart(&mut self) {
        (self.pass, self.wake_at, self.is_due) = (None, None, true);
        self.cache.iter_mut().for_each(Cache::clear);
    }

    pub fn read_resource(&self) -> Snapshot {
        Snapshot {
            now: self.cluster.now,
            read_at: self.cluster.now,
            policy: self.policy.clone(),
            sets: Vec::new(),
            obstacle: self.obstacle.clone(),
            peers: self.peers.clone(),
            journal: self.status.as_ref().map(|status| status.outcome.journal.clone()).unwrap_or_default(),
            deleting: self.deleting,
            has_finalizer: self.has_finalizer,
            guard: self.guard.clone(),
            guard_has_gaps: false,
            has_reservations: false,
            answers: Vec::new(),
            aged: false,
            cached: false,
        }
    }

    pub fn begin(&mut self) -> Pass {
        (self.is_due, self.wake_at) = (false, None);
        Pass::on(self.read_resource())
    }

    fn read(&mut self, pass: &mut Pass, part: Part) {
        let set_at = |position| (position < self.cluster.sets.len()).then_some(Part::Set(position));
        let (what, next) = match part {
            Part::Resource => {
                pass.seen.refresh(self.read_resource());
                (pass.has_called, pass.is_overtaken) = (false, false);
                if let Some(cache) = &mut self.cache {
                    cache.clear();
                    cache.is_live = true;
                }
                self.ledger.news = self.ledger.news.min(News::Read);
                let is_hidden = matches!(self.obstacle, Some(Reason::SetMissing { .. }));
                if let Some(first) = set_at(0).filter(|_| !self.deleting && !is_hidden) {
                    return self.read(pass, first);
                }
                ("reads", None)
            }
            Part::Set(position) => {
                pass.seen.sets.push(Set { pods: BTreeMap::new(), ..self.cluster.sets[position].clone() });
                ("reads a set", Some(Part::Pods(position)))
            }
            Part::Pods(position) => {
                pass.seen.sets[position].pods.clone_from(&self.cluster.sets[position].pods);
                self.listings += 1;
                pass.seen.read_at = self.cluster.now;
                let is_next_reused = position + 1 < pass.seen.sets.len();
                ("reads its pods", if is_next_reused { Some(Part::Pods(position + 1)) } else { set_at(position + 1) })
            }
        };
        self.tell(|| what.into());
        match next {
            Some(part) => pass.next = Next::Read(part),
            None => self.decide(pass),
        }
    }

    pub fn decide(&mut self, pass: &mut Pass) {
        pass.seen.now = self.cluster.now;
        match (self.planner)(&pass.seen) {
            Plan::Report(outcome) => pass.next = Next::Store(Rc::new(Status::of(&pass.seen, *outcome))),
            Plan::Act(Action::Observe) => {
                pass.seen.learn(Action::Observe, Answer::Yes);
                self.cache.iter_mut().for_each(Cache::clear);
                pass.read_again();
            }
            Plan::Act(action) => pass.next = Next::Act(action),
        }
    }

    pub fn act(&mut self, pass: &mut Pass, action: Action, fate: Fate) {
        let mut rest = action.into_requests();
        let action = rest.remove(0);
        self.check_action(pass, &action);
        if fate == Fate::Late {
            self.in_flight = Some(Rc::new((pass.clone(), action.clone())));
        }
        let answer = matches!(fate, Fate::Answered | Fate::ReplyLost).then(|| self.perform(pass, &action, fate));
        let answer = answer.filter(|_| fate == Fate::Answered).unwrap_or_else(|| Answer::Failed("timed out".into()));
        self.tell(|| describe(&action, &answer));
        self.update_ledger();

        let changes_cluster = action.changes_cluster();
        pass.has_called |= matches!(action, Action::Call(_));
        if let Some(cache) = self.cache.as_mut().filter(|_| changes_cluster && rest.is_empty()) {
            cache.note_write(&pass.seen, &action, &answer);
        }
        pass.seen.learn(action, answer);
        if !rest.is_empty() {
            pass.next = Next::Act(Action::Each(rest));
        } else if changes_cluster {
            pass.read_again();
        } else {
            self.decide(pass);
        }
    }

    /// The request that was held up reaches its target.
    pub fn deliver(&mut self) {
        let (pass, action) = &*self.in_flight.take().unwrap();
        let earlier = self.removed.len();
        let answer = self.perform(pass, action, Fate::Late);
        self.tell(|| format!("is overtaken by an earlier request, which {}", describe(action, &answer)));
        for name in &self.removed.clone()[earlier..] {
            self.check_late_removal(name);
        }
        self.update_ledger();
    }

    pub fn perform(&mut self, pass: &Pass, action: &Action, fate: Fate) -> Answer {
        let conflict = || Answer::Failed("409 Conflict".into());
        let live = |pod: &PodRef| self.cluster.get(&pod.name).filter(|live| live.uid == pod.uid);
        match action {
            Action::Observe => return Answer::Yes,
            Action::CheckBudgets(_) => return self.answers.get("budget").cloned().unwrap_or(Answer::Yes),
            Action::Call(call) => return self.call(call, fate),
            Action::Mark(pod, Mark::Lingering(false)) if live(pod).is_none() => return Answer::Yes,
            Action::Evict { pod, .. } | Action::Delete { pod, .. } | Action::Mark(pod, _) if live(pod).is_none() => {
                return conflict();
            }
            Action::Evict { .. } if self.answers.contains_key("evict") => return self.answers["evict"].clone(),
            Action::Evict { pod, .. } if self.guard.as_ref().is_some_and(|guarded| guarded.contains(&pod.name)) => {
                return Answer::No("our own guard refuses it".into());
            }
            Action::Evict { pod, resource_version } if live(pod).unwrap().resource_version != *resource_version => {
                return Answer::Changed;
            }
            Action::Delete { pod, resource_version } if live(pod).unwrap().resource_version != *resource_version => {
                return conflict();
            }
            Action::Evict { pod, .. } | Action::Delete { pod, .. } => {
                self.record_removal(&pass.seen, action, pod);
                self.removed.push(pod.name.clone());
                self.change_cluster(|cluster| cluster.pod(&pod.name).unwrap().terminating = true);
            }
            Action::Recall { pod, purpose: Purpose::Replace, .. } => self.change_cluster(|cluster| {
                cluster.pod(&pod.name);
            }),
            Action::Recall { set, purpose: Purpose::Remove, .. } => self.change_cluster(|cluster| cluster.touch(set)),
            Action::Mark(pod, mark) => self.change_cluster(|cluster| {
                let pod = cluster.pod(&pod.name).unwrap();
                match mark {
                    Mark::Trial(trial) => pod.trial.clone_from(trial),
                    Mark::LeftDrained => pod.left_drained = true,
                    Mark::Lingering(lingers) => {
                        pod.finalizers = lingers.then(|| DRAIN_FINALIZER.into()).into_iter().collect();
                    }
                }
            }),
            Action::Each(_) => unreachable!("it is taken apart first"),
            Action::Scale { set, replicas, resource_version } => {
                let current = self.cluster.sets.iter().find(|live| live.name == *set).unwrap();
                if current.resource_version != *resource_version {
                    return conflict();
                }
                let dropped = current.present().filter(|(ordinal, _)| ordinal >= replicas);
                self.removed.extend(dropped.map(|(_, pod)| pod.name.clone()));
                self.change_cluster(|cluster| cluster.edit(set).replicas = *replicas);
            }
            Action::Guard(pods) => self.guard.clone_from(pods),
            Action::Finalizer(_) if pass.is_overtaken || self.is_gone() => return conflict(),
            Action::Finalizer(wanted) => self.has_finalizer = *wanted,
        }
        self.writes += 1;
        self.is_due = true;
        Answer::Yes
    }

    pub fn would_write(&self, status: &Status) -> bool {
        self.status.as_ref().is_none_or(|earlier| earlier.stored() != status.stored())
    }

    pub fn store(&mut self, seen: &Snapshot, status: Rc<Status>) {
        self.check_status(seen, &status);
        let Outcome { state, events, wake_at, .. } = &status.outcome;
        if self.would_write(&status) {
            self.writes += 1;
            self.is_due = true;
            self.tell(|| status.describe());
            self.warnings.extend(events.iter().filter(|note| note.warning).map(|note| note.reason));
            self.readiness.push(*state == State::Ready);
            self.readiness.dedup();
        }
        self.wake_at = *wake_at;
        self.status = Some(status);
        self.ring_timer();
    }

    /// A pass that is due sets the timer anew, so the old one no longer matters.
    pub fn ring_timer(&mut self) {
        self.is_due |= self.wake_at.is_some_and(|at| at <= self.cluster.now);
        self.wake_at.take_if(|_| self.is_due);
    }
}

impl Pass {
    pub fn on(seen: Snapshot) -> Self {
        Self { seen, next: Next::Read(Part::Resource), has_called: false, is_overtaken: false }
    }

    fn read_again(&mut self) {
        self.next = Next::Read(Part::Resource);
        self.seen.sets.clear();
    }

    pub fn answer_to(&self, is_it: impl Fn(&Action) -> bool) -> Option<&Answer> {
        self.seen.answers.iter().find(|(action, _)| is_it(action)).map(|(_, answer)| answer)
    }
}

impl Status {
    fn describe(&self) -> String {
        let Outcome { state, degraded, reason, journal, .. } = &self.outcome;
        let steps: Vec<_> = journal.steps.iter().map(|step| format!("{} {:?}", step.pod, step.phase)).collect();
        let code = if *degraded { "Degraded" } else { reason.code() };
        format!("stores {state:?}/{code} [{}]", steps.join(", "))
    }
}

fn describe(action: &Action, answer: &Answer) -> String {
    let request = match action {
        Action::Observe => "reads".into(),
        Action::CheckBudgets(_) => "asks the budgets".into(),
        Action::Call(Call::Rank) => "asks the order".into(),
        Action::Call(Call::Gate { pod, .. }) => format!("asks the gate of {}", pod.name),
        Action::Call(Call::Drain { pod, .. }) => format!("drains {}", pod.name),
        Action::Call(Call::Verify { pod }) => format!("verifies {}", pod.name),
        Action::Call(Call::Undo { pod, .. }) => format!("undoes the drain of {}", pod.name),
        Action::Call(Call::Join { pod }) => format!("admits {}", pod.name),
        Action::Call(Call::Relieve { pod }) => format!("relieves {}", pod.name),
        Action::Call(Call::Leave { pod }) => format!("dismisses {}", pod.name),
        Action::Evict { pod, .. } => format!("evicts {}", pod.name),
        Action::Recall { pod, .. } => format!("recalls any removal of {}", pod.name),
        Action::Delete { pod, .. } => format!("deletes {}", pod.name),
        Action::Mark(pod, Mark::Trial(Some(_))) => format!("records the trial on {}", pod.name),
        Action::Mark(pod, Mark::Trial(None)) => format!("takes the trial off {}", pod.name),
        Action::Mark(pod, Mark::Lingering(lingers)) => format!("sets the finalizer of {} to {lingers}", pod.name),
        Action::Mark(pod, Mark::LeftDrained) => format!("marks {} as drained", pod.name),
        Action::Each(_) => unreachable!("it is taken apart first"),
        Action::Scale { set, replicas, .. } => format!("scales {set} to {replicas}"),
        Action::Guard(pods) => format!("guards {:?}", pods.clone().unwrap_or_default()),
        Action::Finalizer(wanted) => format!("{} the finalizer", if *wanted { "adds" } else { "removes" }),
    };
    match answer {
        Answer::Yes => request,
        Answer::Owe(_) => format!("{request} (record it first)"),
        Answer::No(why) | Answer::Failed(why) => format!("{request} ({why})"),
        other => format!("{request} ({other:?})"),
    }
}
