//! Whether the status of a resource of ours describes its Secrets as they are. An edit of one makes no new generation,
//! so the status records the version of each.

use serde_json::Value;

use super::is_registry;
use crate::case::Case;
use crate::freshness::is_blind;
use crate::object::{Field, Object};
use crate::{Judgement, Related, Verdict};

/// The names of the Secrets that the status was checked with.
pub(crate) fn recorded(resource: Object<'_>) -> impl Iterator<Item = &str> {
    records(resource).iter().map(|record| record["name"].text()).filter(|name| !name.is_empty())
}

fn records(resource: Object<'_>) -> &[Value] {
    let is_ours = resource.group() == "trueup.dev" || is_registry(resource);
    if is_ours { resource.status()["secrets"].items() } else { &[] }
}

/// The live Secret's version, which is empty if it does not exist. `None` if that is not known.
fn live_version<'a>(resource: Object<'a>, name: &'a str, case: Case<'a>) -> Option<&'a str> {
    match case.index().named(Related::Secret, resource.namespace(), name) {
        // A manifest has none.
        Some(secret) => secret.metadata()["resourceVersion"].as_str(),
        None => case.evidence.is_absent(Related::Secret, resource.namespace(), name).then_some(""),
    }
}

pub(super) fn unseen_edit(resource: Object<'_>, case: Case<'_>) -> Option<String> {
    records(resource).iter().find_map(|record| {
        let name = record["name"].text();
        let live = live_version(resource, name, case)?;
        (live != record["resourceVersion"].text()).then(|| format!("the latest change to Secret {name}"))
    })
}

/// Marks a final verdict that may predate an edit, as the Secrets or their record are not at hand.
pub(super) fn qualify(mut judgement: Judgement, resource: Object<'_>, case: Case<'_>) -> Judgement {
    if records(resource).is_empty() {
        // These two kinds always have Secrets, so the status is that of an earlier operator.
        let has_secrets = resource.kind() == Related::PostgresCluster.kind() || is_registry(resource);
        judgement.freshness_unproven |= has_secrets && judgement.verdict == Verdict::Ready;
    } else if matches!(judgement.verdict, Verdict::Ready | Verdict::Failed)
        && !is_blind(resource.condition("Stalled"))
        && recorded(resource).any(|name| live_version(resource, name, case).is_none())
    {
        judgement.freshness_unproven = true;
        if case.evidence.is_forbidden(Related::Secret, resource.namespace()) {
            return judgement.noting("its status may predate an edit of its Secrets: reading them is forbidden");
        }
    }
    judgement
}
