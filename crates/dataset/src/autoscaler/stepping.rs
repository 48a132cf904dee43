//! Carrying out a stored step. Replicas are lowered before a pod is drained, so that its shards have somewhere to go,
//! and raised only once the pods for them have joined.

use jiff::SignedDuration;
use trueup_api::{Direction, IndexChange, ScalingStep};

use super::{
    Layout, Next,
    adviser::{Adviser, Flow},
    because,
};

const POLL: SignedDuration = SignedDuration::from_secs(2);

/// Why index changes are not done yet.
enum IndexWait {
    Recovery(String),
    Hindrance(String),
}

impl Adviser<'_> {
    pub fn carry_on(&mut self) -> Flow<()> {
        let Some(mut step) = self.memory.step.take() else { return Ok(()) };
        let has_pods = self.seen.is_ready && self.memory.replicas == step.replicas;
        let wait = if step.indices.iter().any(|change| has_pods || may_lower(change)) {
            self.change_indices(&mut step, has_pods)?
        } else {
            None
        };
        self.wait(&mut step, wait);
        if !step.indices.iter().any(may_lower) {
            self.memory.replicas = step.replicas;
        }
        if has_pods && step.indices.is_empty() {
            self.end(&step);
        } else {
            self.memory.step = Some(step);
        }
        Ok(())
    }

    /// Makes the changes that are due, and strikes from the step those that are over.
    fn change_indices(&mut self, step: &mut ScalingStep, has_pods: bool) -> Flow<Option<IndexWait>> {
        let layout = &match self.layout()? {
            Ok(layout) => layout,
            Err(why) => return Ok(Some(IndexWait::Hindrance(why))),
        };
        // The smaller count was worked out for fewer copies. The next decision knows of the refusal.
        let is_refused = |change: &IndexChange| {
            layout.index(&change.index).is_some_and(|index| index.refusal.is_some() && index.replicas > change.to)
        };
        if step.indices.iter().any(is_refused) {
            step.replicas = step.replicas.max(self.memory.replicas);
        }
        step.indices.retain_mut(|change| self.is_open(change, layout));
        let is_made = |change: &IndexChange| layout.index(&change.index).is_some_and(|i| i.replicas == change.to);
        let due = step.indices.iter().filter(|change| !is_made(change) && (has_pods || may_lower(change)));
        let due: Vec<IndexChange> = due.cloned().collect();
        let Some(first) = due.first() else {
            let copying = step.indices.iter().find(|change| is_made(change));
            return Ok(copying.map(|change| IndexWait::Recovery(change.index.clone())));
        };
        let possible: Vec<IndexChange> = due.iter().filter(|it| objection(it, layout).is_none()).cloned().collect();
        if self.seen.written.is_none() && !possible.is_empty() {
            return Err(Next::SetReplicas(possible));
        }
        let why = due.iter().find_map(|change| objection(change, layout));
        let why = why.or_else(|| self.seen.written.as_ref()?.failure.clone());
        let why = why.unwrap_or_else(|| format!("the new number_of_replicas of index {} did not hold", first.index));
        Ok(Some(IndexWait::Hindrance(why)))
    }

    /// Whether this change has still to be made, or its new replicas to be copied.
    fn is_open(&mut self, change: &mut IndexChange, layout: &Layout) -> bool {
        let Some(index) = layout.index(&change.index).filter(|index| !index.expands) else { return false };
        let name = &index.name;
        // An annotation could name any index of the cluster.
        if change.from.is_none() && !index.is_scaled(self.seen.data_set.spec.exclude_system_indices) {
            self.warn("IndexSkipped", format!("Left index {name} alone: it is not this data set's to scale"));
            return false;
        }
        let from = *change.from.get_or_insert(index.replicas);
        if index.replicas == change.to {
            let is_short = from < change.to && index.lacks_replica;
            if is_short && !layout.is_recovering {
                self.warn("ReplicaUnassigned", format!("The cluster finds no node for a replica of index {name}"));
            }
            return is_short && layout.is_recovering;
        }
        if let Some(why) = &index.refusal {
            self.warn("IndexSkipped", format!("Left index {name} alone: {why}"));
            return false;
        }
        if index.replicas != from {
            self.warn("IndexSkipped", format!("Left index {name} alone: somebody changed its replicas meanwhile"));
        }
        index.replicas == from
    }

    fn wait(&mut self, step: &mut ScalingStep, wait: Option<IndexWait>) {
        let now = self.seen.now;
        let since = step.hindered_since.take().unwrap_or(now);
        let busy = match wait {
            None => return,
            Some(IndexWait::Recovery(index)) => {
                because("Autoscaling", format!("index {index} is copying its new replicas"))
            }
            Some(IndexWait::Hindrance(why)) => {
                let busy = because("IndexChangeFailed", format!("index replicas cannot be changed: {why}"));
                step.hindered_since = Some(since);
                if now.duration_since(since) >= self.seen.deadline {
                    let way_out = "mend that; high CPU use still adds pods meanwhile";
                    self.memory.obstacle = Some(because(&busy.reason, format!("{}; {way_out}", busy.message)));
                }
                busy
            }
        };
        self.advice.busy = Some(busy);
        self.wake(now + POLL);
    }

    fn end(&mut self, step: &ScalingStep) {
        let status = &mut self.advice.status;
        match step.direction {
            Direction::Up => status.last_scale_up_ended = Some(self.seen.now),
            Direction::Down => status.last_scale_down_ended = Some(self.seen.now),
        }
        self.event("ScalingEnded", format!("The step has ended, with a pod count of {}", step.replicas));
    }
}

fn may_lower(change: &IndexChange) -> bool {
    change.from.is_none_or(|from| from > change.to)
}

/// A yellow index is no objection: fewer replicas may be the very thing that turns it green.
fn objection(change: &IndexChange, layout: &Layout) -> Option<String> {
    if layout.index(&change.index).is_some_and(|index| index.lacks_primary) {
        return Some(format!("index {} lacks a primary shard", change.index));
    }
    layout.strays.first().filter(|_| !may_lower(change)).map(|pod| format!("pod {pod} has not joined the cluster"))
}
