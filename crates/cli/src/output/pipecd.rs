//! The result in PipeCD's terms, with the fields of its plugin SDK's live state.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use trueup_health::Verdict;

use crate::report::{Item, VerdictReport};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveState<'a> {
    health_status: PipeCdHealth,
    resources: Vec<PipeCdResource<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PipeCdResource<'a> {
    id: String,
    parent_ids: &'a [String],
    name: &'a str,
    resource_type: &'a str,
    resource_metadata: BTreeMap<&'static str, &'a str>,
    health_status: PipeCdHealth,
    health_description: &'a str,
    deploy_target: &'a str,
    created_at: String,
}

#[derive(Serialize)]
enum PipeCdHealth {
    Healthy,
    Unhealthy,
    Unknown,
}

impl From<Verdict> for PipeCdHealth {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Ready => Self::Healthy,
            Verdict::Unknown => Self::Unknown,
            _ => Self::Unhealthy,
        }
    }
}

pub fn live_state(report: &VerdictReport, now: Timestamp) -> LiveState<'_> {
    let resources = report.items().map(|item| resource_state(item, now)).collect();
    LiveState { health_status: report.verdict().into(), resources }
}

/// PipeCD refuses a resource with no ID or no time, so one that no cluster has stored gets its name and `now`.
fn resource_state(item: &Item, now: Timestamp) -> PipeCdResource<'_> {
    let name = || [&item.api_version, &item.kind, item.namespace.as_deref().unwrap_or_default(), &item.name].join(":");
    PipeCdResource {
        id: if item.instance.uid.is_empty() { name() } else { item.instance.uid.clone() },
        parent_ids: &item.instance.owner_uids,
        name: &item.name,
        resource_type: &item.kind,
        resource_metadata: BTreeMap::from([
            ("Namespace", item.namespace.as_deref().unwrap_or_default()),
            ("API Version", &item.api_version),
            ("Kind", &item.kind),
        ]),
        health_status: item.verdict().into(),
        health_description: &item.judgement.message,
        deploy_target: item.context.as_deref().unwrap_or_default(),
        created_at: item.instance.created_at.clone().unwrap_or_else(|| format!("{now:.0}")),
    }
}
