//! The operator's cache, which keeps the sets and pods that were last read. A pass can be served them in two ways:
//!
//! - **Live**, within half a second of the reading of the resource. The planner is not told.
//! - **Stale**, however many changes later. The planner is told, and the runtime refuses the status.
//!
//! The runtime also refuses any action that rests on a stale list. That is left out, so the planner's guard stands alone.

use std::rc::Rc;

use trueup_plan::{Action, Answer, Call, Plan, Purpose, Set, Snapshot};

use crate::{
    executor::{Fate, Next, Part, Pass, Status},
    world::World,
};

#[derive(Clone, Default)]
pub struct Cache {
    /// The last reading, between passes and between a write and the next reading. Otherwise the pass has it.
    pub kept: Option<Rc<[Set]>>,
    /// Whether a write has dropped the pods from that.
    pub lacks_pods: bool,
    /// Whether the half second may still be running.
    pub is_live: bool,
    /// A fault to plant.
    pub stores_stale_status: bool,
}

/// What a pass that polls takes from the cache. Sets that are named are read anew, and those that are selected are not.
#[derive(Clone, Copy, Debug)]
pub enum Stale {
    Pods,
    SetsAndPods,
}

impl Cache {
    pub fn clear(&mut self) {
        (self.kept, self.lacks_pods, self.is_live) = (None, false, false);
    }

    pub fn can_serve_live(&self) -> bool {
        self.is_live && self.kept.is_some()
    }

    /// Only a change of status is followed by a pass at once.
    pub fn end_pass(&mut self, seen: &Snapshot, has_changed_status: bool) {
        self.kept = (!seen.sets.is_empty()).then(|| seen.sets.as_slice().into());
        self.is_live &= has_changed_status;
    }

    /// Keeps what a write has spared.
    pub fn note_write(&mut self, seen: &Snapshot, action: &Action, answer: &Answer) {
        let is_of_pod = matches!(
            action,
            Action::Evict { .. }
                | Action::Delete { .. }
                | Action::Mark(..)
                | Action::Recall { purpose: Purpose::Replace, .. }
        );
        let is_of_resource = matches!((action, answer), (Action::Finalizer(_), Answer::Yes));
        if self.is_live && !seen.sets.is_empty() && (is_of_pod || is_of_resource) {
            let spare = |set: &Set| if is_of_pod { Set { pods: [].into(), ..set.clone() } } else { set.clone() };
            (self.kept, self.lacks_pods) = (Some(seen.sets.iter().map(spare).collect()), is_of_pod);
        } else {
            self.clear();
        }
    }
}

impl World {
    /// Ends the half second. In the middle of a pass, nothing stale is of any use.
    pub fn expire_cache(&mut self) {
        match &mut self.cache {
            Some(cache) if self.pass.is_some() => cache.clear(),
            Some(cache) => cache.is_live = false,
            None => {}
        }
    }

    /// In place of a reading: takes the peers anew, the resource as last read or written, and the rest from the cache.
    pub fn reuse_reading(&mut self) {
        let cache = self.cache.as_mut().unwrap();
        let (sets, lacks_pods) = (cache.kept.take().unwrap().to_vec(), std::mem::take(&mut cache.lacks_pods));
        let is_first = self.pass.is_none();
        let mut pass = self.pass.take().map_or_else(|| self.begin(), Rc::unwrap_or_clone);
        // A watch tells of whatever the reading lacks.
        self.is_due |= is_first && sets != self.cluster.sets;
        pass.seen.refresh(Snapshot { sets, aged: pass.seen.aged, ..self.read_resource() });
        self.tell(|| if lacks_pods { "reuses its sets" } else { "reuses its reading" }.into());
        if lacks_pods {
            pass.next = Next::Read(Part::Pods(0));
        } else {
            self.decide(&mut pass);
        }
        self.go_on(pass);
    }

    /// Returns whether it changed anything. If not, a live pass is still due, as a watch has yet to report.
    ///
    /// It is one move, and what it changes is judged by the pods as they are: no race excuses it.
    pub fn pass_from_cache(&mut self, stale: Stale) -> bool {
        let cache = self.cache.clone().unwrap();
        let pairs = || cache.kept.as_deref().unwrap().iter().zip(&self.cluster.sets);
        let sets: Vec<Set> = match stale {
            Stale::Pods => pairs().map(|(kept, live)| Set { pods: kept.pods.clone(), ..live.clone() }).collect(),
            Stale::SetsAndPods => pairs().map(|(kept, _)| kept.clone()).collect(),
        };
        if sets == self.cluster.sets {
            return false;
        }
        self.tell(|| format!("reads stale {stale:?}"));
        let mut pass = Pass::on(Snapshot { sets, cached: true, ..self.read_resource() });
        loop {
            match (self.planner)(&pass.seen) {
                Plan::Act(Action::Observe) => return false,
                Plan::Act(
                    question @ (Action::CheckBudgets(_)
                    | Action::Call(Call::Rank | Call::Gate { .. } | Call::Verify { .. })),
                ) => {
                    let answer = self.perform(&pass, &question, Fate::Answered);
                    pass.seen.learn(question, answer);
                }
                Plan::Act(change) => {
                    pass.seen.sets = self.as_they_are(&pass.seen.sets);
                    self.act(&mut pass, change, Fate::Answered);
                    self.restart();
                    return true;
                }
                Plan::Report(outcome) => {
                    let status = Status::of(&pass.seen, *outcome);
                    let is_stored = cache.stores_stale_status && self.would_write(&status);
                    if is_stored {
                        self.store(&self.observe(), Rc::new(status));
                        self.update_ledger();
                    }
                    return is_stored;
                }
            }
        }
    }

    /// The sets as they are now. A pod that has gone counts as terminating, since a request may still name it.
    fn as_they_are(&self, stale: &[Set]) -> Vec<Set> {
        let mut sets = self.cluster.sets.clone();
        for (set, stale) in sets.iter_mut().zip(stale) {
            for (ordinal, pod) in &stale.pods {
                set.pods.entry(*ordinal).or_insert_with(|| trueup_plan::Pod { terminating: true, ..pod.clone() });
            }
        }
        sets
    }
}
