//! Repeats a rollout's state in its sets' own conditions, where Helm and Flux look.
//!
//! The admission policy marks each new generation of a set as Reconciling before anybody can see it as done. Without the
//! policy the set's controller would drop whatever we wrote, so a set that has no such condition is given none.

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetCondition};
use kube::{
    ResourceExt,
    api::{ApiResource, Patch},
};
use serde_json::json;
use trueup_api::{Conditions, Explanation, StatefulRolloutStatus, admission::UNFINISHED, names::MANAGER};
use trueup_plan::{Progress, Reason};
use trueup_reconcile::{Report, State, status};

use super::replicas::Protection;
use crate::{
    engine::Observation,
    runtime::{
        Abort, Pass,
        requests::{endpoint, patch_as},
    },
};

pub const CONDITION: &str = "SetsInformed";

/// Only what the rollout's stored status says already is passed on, so that a set is never done before its rollout.
pub async fn inform(pass: &Pass<'_>, observation: &Observation, report: &Report) -> Result<Protection, Abort> {
    let Observation { snapshot, resource, sets, .. } = observation;
    let stored: StatefulRolloutStatus = status::stored(resource)?;
    let is_stored = stored.stateful_sets == Progress::of(snapshot).sets
        && stored.conditions.observed_generation == snapshot.policy.generation
        && stored.conditions.is_true("Ready") == (report.state == State::Ready)
        && stored.conditions.is_true("Stalled") == (report.state == State::Stalled);
    if !is_stored || matches!(snapshot.obstacle, Some(Reason::Contested { .. })) {
        return Ok(Protection::Done);
    }
    let (wanted, kind) = (condition(&stored.conditions), ApiResource::erase::<StatefulSet>(&()));
    for set in sets.values().filter(|set| shown(set).is_some_and(|shown| *shown != wanted)) {
        // The version keeps this from landing on a later generation.
        let patch =
            json!({"metadata": {"resourceVersion": set.resource_version()}, "status": {"conditions": [wanted]}});
        let (name, sets) = (set.name_any(), endpoint(&kind, Some(&pass.name.namespace)));
        let request = sets.patch_subresource("status", &name, &patch_as(MANAGER), &Patch::Merge(patch));
        match pass.act()?.send(&kind, format!("update the status of StatefulSet {name}"), request).await {
            Ok(()) => {}
            Err(error) if error.is_conflict() => return Err(Abort::Outdated),
            Err(error) if error.is_refusal() => {
                let message = format!("Helm and Flux will wait for the set in vain, as we {error}");
                return Ok(Protection::Refused(Explanation { reason: "PatchRefused".into(), message }));
            }
            Err(error) => {
                tracing::warn!(namespace = pass.name.namespace, name = pass.name.name, "{error}");
                return Ok(Protection::Pending);
            }
        }
    }
    Ok(Protection::Done)
}

fn shown(set: &StatefulSet) -> Option<&StatefulSetCondition> {
    let mut conditions = set.status.as_ref()?.conditions.iter().flatten();
    conditions.find(|condition| matches!(condition.type_.as_str(), "Reconciling" | "Stalled"))
}

/// Only a stall has the rollout's own message, as each change of it would be a write.
fn condition(rollout: &Conditions) -> StatefulSetCondition {
    let (kind, status, reason, message) = match rollout.get("Stalled").filter(|_| rollout.is_true("Stalled")) {
        Some(stalled) => ("Stalled", "True", stalled.reason.as_str(), stalled.message.as_str()),
        None if rollout.is_true("Ready") => ("Reconciling", "False", "Complete", "trueup has finished this change"),
        None => ("Reconciling", "True", "Rolling", UNFINISHED),
    };
    let (reason, message) = (Some(reason.into()), Some(message.into()));
    StatefulSetCondition { type_: kind.into(), status: status.into(), reason, message, last_transition_time: None }
}
