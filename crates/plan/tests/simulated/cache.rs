//! Passes that start from the watch cache. Its sets and its pods each lag by any number of events, go forward only, and
//! are never older than the last live reading.

use std::rc::Rc;

use trueup_plan::{Action, Plan, Set};
use trueup_reconcile::State;

use crate::{
    cluster::Cluster,
    executor::{Next, Part, Status},
    world::World,
};

/// What the cache may still hold in place of the present, oldest first.
#[derive(Clone, Default)]
pub struct Cache {
    /// The cluster before each change to a set.
    pub sets: Vec<Rc<[Set]>>,
    /// The cluster before each change to a pod.
    pub pods: Vec<Rc<[Set]>>,
    /// Whether a pass ends with a removal. The next must wait until the cache shows it: one that didn't could abandon
    /// the step of a pod that has gone, and so skip its soak.
    pub awaits_removals: bool,
}

/// How many events each watch is behind.
#[derive(Clone, Copy, Debug)]
pub struct Lag {
    pub sets: usize,
    pub pods: usize,
}

impl Cache {
    pub fn lags(&self) -> impl Iterator<Item = Lag> {
        (0..=self.sets.len()).flat_map(|sets| (0..=self.pods.len()).map(move |pods| Lag { sets, pods }))
    }

    pub fn ends_pass(&self, action: &Action) -> bool {
        self.awaits_removals && matches!(action, Action::Evict { .. })
    }

    fn catch_up(&mut self, lag: Lag, present: &[Set]) -> Vec<Set> {
        self.sets.drain(..self.sets.len() - lag.sets);
        self.pods.drain(..self.pods.len() - lag.pods);
        let [sets, pods] = [&self.sets, &self.pods].map(|past| past.first().map_or(present, |oldest| oldest));
        sets.iter().zip(pods).map(|(set, of_pods)| Set { pods: of_pods.pods.clone(), ..set.clone() }).collect()
    }
}

impl World {
    /// Changes sets or pods, and lets the watches know.
    pub fn change_cluster(&mut self, change: impl FnOnce(&mut Cluster)) {
        self.is_due = true;
        let Some(cache) = &mut self.cache else { return change(&mut self.cluster) };
        let before: Rc<[Set]> = self.cluster.sets.as_slice().into();
        change(&mut self.cluster);
        let pairs = || before.iter().zip(&self.cluster.sets);
        if pairs().any(|(old, new)| old.resource_version != new.resource_version) {
            cache.sets.push(before.clone());
        }
        if pairs().any(|(old, new)| old.pods != new.pods) {
            cache.pods.push(before);
        }
        self.prune_cache();
    }

    /// Forgets now what the pass under way is bound to read past, so that states don't differ in that alone.
    pub fn prune_cache(&mut self) {
        let (Some(cache), Some(pass)) = (&mut self.cache, &self.pass) else { return };
        let (sets, pods) = match &pass.next {
            Next::Read(part) => (!matches!(part, Part::Pods(_)), true),
            Next::Act(action) if action.changes_cluster() && !cache.ends_pass(action) => (true, true),
            Next::Act(_) | Next::Store(_) => (false, false),
        };
        cache.sets.retain(|_| !sets);
        cache.pods.retain(|_| !pods);
    }

    /// Returns whether it stored anything. If not, it either had no effect, or went on as a live pass does.
    ///
    /// It is one move: whatever changes the cluster meanwhile is more lag, and an edit makes its write conflict.
    pub fn pass_from_cache(&mut self, lag: Lag) -> bool {
        let mut seen = self.read_resource();
        seen.sets = self.cache.as_mut().unwrap().catch_up(lag, &self.cluster.sets);
        let status = loop {
            match (self.planner)(&seen) {
                Plan::Report(outcome) => break Status::of(&seen, *outcome),
                Plan::Act(action @ Action::CheckBudgets(_)) => seen.learn(action, self.budgets_answer()),
                Plan::Act(_) => return false,
            }
        };
        if self.needs_live_reading(&status) || !self.would_write(&status) {
            return false;
        }
        self.tell(|| format!("reads a cache that lacks {} changes to sets and {} to pods", lag.sets, lag.pods));
        self.store(&seen, Rc::new(status));
        self.update_ledger();
        true
    }

    fn needs_live_reading(&self, status: &Status) -> bool {
        let (earlier, outcome) = (self.status.as_ref().unwrap(), &status.outcome);
        let turns_ready = outcome.state == State::Ready && earlier.outcome.state != State::Ready;
        turns_ready || outcome.state == State::Stalled || outcome.degraded || status.generation != earlier.generation
    }
}
