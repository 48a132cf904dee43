//! From the children, the engine's outcome and the autoscaler's advice to a data set's status.

use kube_core::DynamicObject;
use serde_json::json;
use trueup_api::ElasticsearchDataSetStatus;
use trueup_plan::{Outcome, Progress, RolloutInput, Set, Snapshot};
use trueup_reconcile::{ApiError, Blocker, Report, State, status};

use crate::{autoscaler::Advice, children::Children, events};

pub fn report(
    data_set: &DynamicObject,
    (input, snapshot, outcome): (&RolloutInput, &Snapshot, &Outcome),
    children: Children,
    advice: Option<Advice>,
) -> Result<Report, ApiError> {
    let progress = Progress::of(snapshot);
    let mut status: ElasticsearchDataSetStatus = status::stored(data_set)?;
    // Where the set was not read, the last counts are better than none.
    if input.spec.is_ok() && !snapshot.deleting {
        let pods = snapshot.sets.iter().flat_map(Set::present);
        status.replicas = Some(progress.wanted());
        status.ready_replicas = Some(pods.map(|(_, pod)| u32::from(pod.is_ready())).sum());
        status.updated_replicas = Some(progress.updated());
        status.available_replicas = Some(progress.available());
    }
    if let Ok(spec) = &input.spec {
        status.preferred_nodes.clone_from(&spec.preferred_nodes);
    }
    status.stateful_sets.clone_from(&progress.sets);
    status.template_digest = children.template_digest.or(status.template_digest);
    status.journal = outcome.journal.clone();
    if let Some(advice) = &advice {
        status.scaling = advice.status.clone();
    }

    let mut report = progress.report(snapshot, outcome, json!(status));
    report.events = events::translate(snapshot, outcome, children.replicas);
    if let Some(explanation) = children.obstacle {
        report.block(Blocker { explanation, is_stalled: true });
        report.degraded = false;
    }
    if let Some(advice) = advice {
        let stall = advice.stall().map(|stall| Blocker { explanation: stall.clone(), is_stalled: true });
        let blocker = stall.or(advice.busy.map(|explanation| Blocker { explanation, is_stalled: false }));
        if let Some(blocker) = blocker.filter(|_| report.state == State::Ready) {
            report.block(blocker);
        }
        report.events.extend(advice.events);
        report.wake_by(advice.wake_at);
    }
    Ok(report)
}
