//! What the operator says of a rollout, or why that cannot be believed.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::secrets;
use crate::case::Case;
use crate::condition::Condition;
use crate::freshness::{self, is_blind};
use crate::object::{Field, Object};
use crate::{Judgement, Related};

const PAUSED_ANNOTATION: &str = "trueup.dev/paused";
const RETRY_ANNOTATION: &str = "trueup.dev/retry";
/// The conditions that are False when a Ready resource has something to tell.
const WARNINGS: &[&str] = &[
    "PodsPlaced",
    "DrainsUndone",
    "CommitsReplicated",
    "FailoverEnabled",
    "TemplatesCurrent",
    "DriverReachable",
    "SetsInformed",
    "Archiving",
    "Following",
    "BackedUp",
    "Restorable",
    "CertificatesCurrent",
];
/// The reasons with which the operator leaves the sets alone, and tells nothing of their progress.
const LEFT_ALONE: &[&str] =
    &["StatefulSetMissing", "StatefulSetTooLarge", "NotOnDelete", "Contested", "Autoscaled", "Deleting"];

/// A rollout's status, read once for all of its sets.
#[derive(Debug)]
pub(crate) struct RolloutStatus {
    /// The verdict that the status amounts to.
    pub reported: Judgement,
    /// How many of its sets are at hand.
    pub sets: usize,
    /// Whether the status has the present count of updated pods.
    pub counts_pods: bool,
    /// Whether the status is current enough for its records of the sets to count.
    has_records: bool,
    /// Positions in `status.statefulSets`, by set.
    records: HashMap<String, usize>,
    /// Positions in `status.journal.steps`, by pod.
    steps: HashMap<String, usize>,
}

impl RolloutStatus {
    pub fn of(rollout: Object<'_>, sets: &[Object<'_>], case: Case<'_>) -> Self {
        let (ready, stalled) = (rollout.condition("Ready"), rollout.condition("Stalled"));
        let unseen = unseen_spec(rollout, [ready, stalled]);
        let is_current = unseen.is_none();
        let mut status = Self {
            reported: match unseen {
                Some(unseen) => unseen.noting(advice(rollout)),
                None => secrets::qualify(reported(rollout, ready, stalled), rollout, case),
            },
            sets: sets.len(),
            counts_pods: false,
            has_records: is_current && !is_blind(stalled),
            records: positions(records(rollout), "name"),
            steps: positions(steps(rollout), "pod"),
        };
        let mut change = unseen_request(rollout, ready).filter(|_| is_current);
        if status.has_records {
            change = change
                .or_else(|| sets.iter().find_map(|set| status.unseen_change(rollout, *set)))
                .or_else(|| unseen_departure(rollout, sets, case))
                .or_else(|| secrets::unseen_edit(rollout, case));
        }
        if let Some(change) = change {
            status.reported = status_stale(rollout, &change);
        } else {
            status.counts_pods = status.has_records
                && !LEFT_ALONE.contains(&ready.reason())
                && records(rollout).iter().all(|record| record["updateRevision"].is_string());
        }
        status
    }

    /// What is reported of one set, of which this may be another copy than the evidence has.
    pub fn reported_on(&self, rollout: Object<'_>, set: Object<'_>) -> Judgement {
        match self.unseen_change(rollout, set).filter(|_| self.has_records) {
            Some(change) => status_stale(rollout, &change),
            None => self.reported.clone(),
        }
    }

    pub fn step_of<'a>(&self, rollout: Object<'a>, pod: &str) -> Option<&'a Value> {
        steps(rollout).get(*self.steps.get(pod)?)
    }

    /// A change to a set makes no new generation of the rollout, so the status records which state of each it describes.
    fn unseen_change(&self, rollout: Object<'_>, set: Object<'_>) -> Option<String> {
        let record = self.records.get(set.name()).and_then(|position| records(rollout).get(*position));
        let is_seen = record.is_some_and(|record| {
            set.answers_to(&record["uid"])
                && record["generation"].integer() == set.generation()
                && record["updateRevision"].text() == set.status()["updateRevision"].text()
        });
        (!is_seen).then(|| format!("the latest change to StatefulSet {}", set.name()))
    }
}

fn records(rollout: Object<'_>) -> &[Value] {
    rollout.status()["statefulSets"].items()
}

fn steps(rollout: Object<'_>) -> &[Value] {
    rollout.status()["journal"]["steps"].items()
}

/// Where each value of this field first comes.
fn positions(entries: &[Value], field: &str) -> HashMap<String, usize> {
    entries.iter().enumerate().rev().map(|(position, entry)| (entry[field].text().to_owned(), position)).collect()
}

/// The conditions, taken as they stand.
pub(super) fn reported(rollout: Object<'_>, ready: Condition<'_>, stalled: Condition<'_>) -> Judgement {
    if stalled.is_true() {
        Judgement::failed(stalled.reason_or("Stalled"), stalled.message_or("the rollout has stalled"))
    } else if ready.is_true() {
        let complete = Judgement::ready(ready.reason_or("Complete"), ready.message_or("the rollout is complete"));
        let warnings = WARNINGS.iter().map(|kind| rollout.condition(kind)).filter(|warning| warning.is_false());
        warnings.map(Condition::message).fold(complete, Judgement::noting)
    } else if matches!(ready.reason(), "Paused" | "Stopped" | "PatroniPaused" | "WaitingForPerson") {
        Judgement::held(ready.reason(), ready.message_or("it is paused"))
    } else {
        Judgement::progressing(ready.reason_or("Reconciling"), ready.message_or("the rollout is under way"))
    }
}

pub(super) fn status_stale(resource: Object<'_>, change: &str) -> Judgement {
    Judgement::progressing("StatusStale", format!("the operator has not seen {change} yet")).noting(advice(resource))
}

/// Why the operator may be late. It looks at a resource only between its calls to the application.
fn advice(resource: Object<'_>) -> String {
    let scope = Some(resource.namespace()).filter(|name| !name.is_empty());
    let scope = scope.map(|name| format!(" for namespace {name}")).unwrap_or_default();
    let has_driver = resource.spec()["driver"].is_object() || resource.rolls_its_own_sets();
    let ready = resource.condition("Ready");
    if !has_driver || !ready.is_false() || ready.reason() == "Paused" {
        return format!("if this lasts, check that `trueup operator` runs{scope}");
    }
    let about = steps(resource).first().and_then(|step| step["pod"].as_str());
    let about = about.map(|pod| format!(" about pod {pod}")).unwrap_or_default();
    format!(
        "it may be waiting for the application to answer{about}, for up to the driver's timeout; \
         only a longer silence suggests that no operator runs{scope}"
    )
}

pub(super) fn unseen_spec(rollout: Object<'_>, conditions: [Condition<'_>; 2]) -> Option<Judgement> {
    let Some(observed) = freshness::observed_generation(rollout).filter(|observed| *observed > 0) else {
        return Some(Judgement::progressing("OperatorNotSeen", "no operator has seen it yet"));
    };
    let of_conditions = conditions.map(Condition::generation);
    [Some(observed)].into_iter().chain(of_conditions).find_map(|observed| freshness::stale(rollout, observed))
}

/// Annotations do not change the generation.
fn unseen_request(rollout: Object<'_>, ready: Condition<'_>) -> Option<String> {
    let retry = rollout.annotation(RETRY_ANNOTATION);
    let is_paused = rollout.spec()["paused"] == true || rollout.annotation(PAUSED_ANNOTATION) == "true";
    if !retry.is_empty() && rollout.status()["journal"]["retry"] != retry {
        Some("the request to retry".to_owned())
    } else {
        (ready.reason() == "Paused" && !is_paused).then(|| "the request to resume".to_owned())
    }
}

fn unseen_departure(rollout: Object<'_>, sets: &[Object<'_>], case: Case<'_>) -> Option<String> {
    let (namespace, claimed) = (rollout.namespace(), sets.iter().map(|set| set.name()).collect::<HashSet<_>>());
    let is_gone = |name: &&str| {
        !claimed.contains(name)
            && (case.evidence.is_complete(Related::StatefulSet, namespace)
                || case.index().named(Related::StatefulSet, namespace, name).is_some())
    };
    let gone = records(rollout).iter().map(|record| record["name"].text()).find(is_gone)?;
    Some(format!("StatefulSet {gone} leave"))
}
