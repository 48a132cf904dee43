//! From the engine's outcome to the part of a report that every resource with rolled pods shares.

use serde_json::Value;
use trueup_api::SetStatus;
use trueup_reconcile::Report;

use crate::{Outcome, Set, Snapshot};

/// How far each set has come.
pub struct Progress {
    pub sets: Vec<SetStatus>,
}

impl Progress {
    pub fn of(snapshot: &Snapshot) -> Self {
        let status = |set: &Set| SetStatus {
            name: set.name.clone(),
            uid: set.uid.clone(),
            generation: set.generation,
            update_revision: set.revision.clone(),
            replicas: set.replicas,
            updated_replicas: set.updated(),
            available_replicas: set.available(snapshot.now),
        };
        Self { sets: snapshot.sets.iter().map(status).collect() }
    }

    pub fn wanted(&self) -> u32 {
        self.sets.iter().map(|set| set.replicas).sum()
    }

    pub fn updated(&self) -> u32 {
        self.sets.iter().map(|set| set.updated_replicas).sum()
    }

    pub fn available(&self) -> u32 {
        self.sets.iter().map(|set| set.available_replicas).sum()
    }

    pub fn report(&self, snapshot: &Snapshot, outcome: &Outcome, fields: Value) -> Report {
        let mut explanation = outcome.reason.explain();
        let is_counted = self.sets.iter().all(|set| set.update_revision.is_some());
        if snapshot.obstacle.is_none() && !snapshot.deleting && is_counted {
            let count = |set: &Set| set.present().filter(|(_, pod)| set.is_up_to_date(pod)).count();
            let (updated, wanted) = (snapshot.sets.iter().map(count).sum::<usize>(), self.wanted());
            explanation.message = format!("{updated} of {wanted} pods updated; {}", explanation.message);
        }
        let mut pods = snapshot.sets.iter().flat_map(Set::present);
        let warnings = [("PodsPlaced", &outcome.misplaced), ("DrainsUndone", &outcome.left_drained)];
        Report {
            is_partial: false,
            state: outcome.state,
            explanation,
            degraded: outcome.degraded,
            available: (!snapshot.deleting).then(|| pods.any(|(_, pod)| pod.is_ready())),
            own_conditions: Vec::new(),
            warnings: warnings.into_iter().filter_map(|(kind, why)| Some((kind, why.as_ref()?.explain()))).collect(),
            events: outcome.events.clone(),
            wake_at: outcome.wake_at,
            fields,
        }
    }
}
