//! From a StatefulSet to the planner's plain values.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::ResourceExt;
use trueup_api::is_on_delete;
use trueup_plan::{self as plan, Reason};
use trueup_reconcile::split_pod_name;

pub const MAX_REPLICAS: u32 = 10_000;

/// Why this set must be left alone.
pub fn obstacle(set: &StatefulSet) -> Option<Reason> {
    if set.metadata.deletion_timestamp.is_some() {
        Some(Reason::SetTerminating { set: set.name_any() })
    } else if is_too_large(set) {
        Some(Reason::SetTooLarge { set: set.name_any(), limit: MAX_REPLICAS })
    } else {
        (!is_on_delete(set)).then(|| Reason::NotOnDelete { set: set.name_any() })
    }
}

pub fn is_too_large(set: &StatefulSet) -> bool {
    replicas(set) > MAX_REPLICAS
}

fn replicas(set: &StatefulSet) -> u32 {
    set.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(1).unsigned_abs()
}

/// Whether the set's controller has seen this generation.
pub fn is_observed(set: &StatefulSet) -> bool {
    set.status.as_ref().is_some_and(|status| status.observed_generation == set.metadata.generation)
}

/// Whether the set's status has as many pods as are wanted, all updated and available.
pub fn has_counted_all(set: &StatefulSet) -> bool {
    set.status.as_ref().is_some_and(|status| {
        let counts = [Some(status.replicas), status.updated_replicas, status.ready_replicas, status.available_replicas];
        counts.into_iter().all(|count| count.unwrap_or(0).unsigned_abs() == replicas(set))
    })
}

/// The set's own among the pods that it selects, by ordinal. Orphans count: it is about to adopt them.
pub fn pods_of(set: &StatefulSet, selected: impl IntoIterator<Item = Pod>) -> BTreeMap<u32, Pod> {
    let own = |pod: Pod| {
        let (_, ordinal) = split_pod_name(pod.metadata.name.as_deref()?).filter(|(name, _)| *name == set.name_any())?;
        let controller = pod.owner_references().iter().find(|owner| owner.controller == Some(true));
        controller.is_none_or(|owner| Some(&owner.uid) == set.metadata.uid.as_ref()).then_some((ordinal, pod))
    };
    selected.into_iter().filter_map(own).collect()
}

/// With no pods yet.
pub fn facts(set: &StatefulSet) -> plan::Set {
    let spec = set.spec.as_ref();
    let status = set.status.as_ref().filter(|_| is_observed(set));
    plan::Set {
        name: set.name_any(),
        uid: set.uid().unwrap_or_default(),
        generation: set.metadata.generation.unwrap_or_default(),
        resource_version: set.resource_version().unwrap_or_default(),
        revision: status.and_then(|status| status.update_revision.clone()),
        replicas: replicas(set),
        first_ordinal: spec.and_then(|spec| spec.ordinals.as_ref()?.start).unwrap_or(0).unsigned_abs(),
        ordered: spec.and_then(|spec| spec.pod_management_policy.as_deref()) != Some("Parallel"),
        min_ready: min_ready(set),
        has_volumes: claim_templates(set).next().is_some(),
        pods: BTreeMap::new(),
    }
}

pub fn min_ready(set: &StatefulSet) -> SignedDuration {
    SignedDuration::from_secs(set.spec.as_ref().and_then(|spec| spec.min_ready_seconds).unwrap_or(0).into())
}

pub fn claim_templates(set: &StatefulSet) -> impl Iterator<Item = String> {
    set.spec.iter().flat_map(|spec| spec.volume_claim_templates.iter().flatten()).map(ResourceExt::name_any)
}
