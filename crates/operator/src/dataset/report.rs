//! From the children, the engine's outcome and the autoscaler's advice to a data set's status.

use serde_json::json;
use trueup_api::ElasticsearchDataSetStatus;
use trueup_plan::{Outcome, Set, State};

use super::{KIND, autoscaling::Advice, children::Children, notes};
use crate::{
    ApiError,
    controller::{Conclusion, status_of},
    engine::Reading,
    progress::Progress,
};

pub fn conclude(
    reading: Reading,
    outcome: &Outcome,
    children: Children,
    advice: Option<Advice>,
) -> Result<Conclusion, ApiError> {
    let Reading { snapshot, assignment, .. } = reading;
    let progress = Progress::of(&snapshot);
    let mut status: ElasticsearchDataSetStatus = status_of(KIND, &assignment.owner)?;
    // Otherwise the set was not read, and the last counts are better than none.
    if assignment.spec.is_ok() && !snapshot.deleting {
        let pods = snapshot.sets.iter().flat_map(Set::present);
        status.replicas = Some(progress.wanted());
        status.ready_replicas = Some(pods.map(|(_, pod)| u32::from(pod.is_ready())).sum());
        status.updated_replicas = Some(progress.updated());
        status.available_replicas = Some(progress.available());
    }
    if let Ok(spec) = &assignment.spec {
        status.preferred_nodes.clone_from(&spec.preferred_nodes);
    }
    status.stateful_sets.clone_from(&progress.sets);
    status.template_digest = children.template_digest.or(status.template_digest);
    status.journal = outcome.journal.clone();
    if let Some(advice) = &advice {
        status.scaling = advice.status.clone();
    }

    let mut report = progress.report(&snapshot, outcome, json!(status));
    report.notes = notes::translate(&snapshot, outcome, children.replicas);
    if let Some(obstacle) = children.obstacle {
        (report.state, report.explanation, report.degraded) = (State::Stalled, obstacle, false);
    }
    let mut wake_at = outcome.wake_at;
    if let Some(advice) = advice {
        if let Some(stall) = advice.stall().filter(|_| report.state == State::Ready) {
            (report.state, report.explanation) = (State::Stalled, stall.clone());
        }
        report.notes.extend(advice.notes);
        wake_at = wake_at.into_iter().chain(advice.wake_at).min();
        if let Some(busy) = advice.busy.filter(|_| report.state == State::Ready) {
            (report.state, report.explanation) = (State::Progressing, busy);
        }
    }
    Ok(Conclusion { object: assignment.owner, report, wake_at })
}
