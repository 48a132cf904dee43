//! From a pod to the planner's plain values. The verdict engine says how it is.

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Pod, Volume},
};
use kube::ResourceExt;
use trueup_api::{names, printable};
use trueup_health::{Grace, PodHealth};
use trueup_plan::{self as plan, NodeTrouble, PodTrouble, RolloutInput};

use super::sets;

pub fn facts(pod: &Pod, set: &StatefulSet, input: &RolloutInput, grace: &Grace) -> plan::Pod {
    let (uid, annotations, object) = (pod.uid().unwrap_or_default(), pod.annotations(), serde_json::json!(pod));
    let health = PodHealth::of(&object, grace);
    let driver = input.spec.as_ref().ok().and_then(|spec| spec.driver.as_ref());
    plan::Pod {
        name: pod.name_any(),
        resource_version: pod.resource_version().unwrap_or_default(),
        revision: pod.labels().get("controller-revision-hash").cloned().unwrap_or_default(),
        terminating: health.terminating,
        finalizers: pod.finalizers().to_vec(),
        ready_since: health.ready_since,
        available_at: health.available_at(sets::min_ready(set)),
        outlives_liveness_at: health.outlives_liveness_at(&object),
        never_ready: health.never_ready,
        started: has_started(pod),
        requested: input.compat.replace_annotation.is_some_and(|key| annotations.contains_key(key)),
        pending_restart: driver.is_some_and(|driver| trueup_drivers::is_restart_pending(driver, annotations)),
        trouble: health.trouble.map(|it| PodTrouble { reason: it.reason, message: it.message, fatal_at: it.fatal_at }),
        waived: annotations.get(names::WAIVE_DRAIN) == Some(&uid),
        trial: annotations.get(names::TRIAL).and_then(|trial| serde_json::from_str(trial).ok()),
        left_drained: annotations.get(names::LEFT_DRAINED) == Some(&uid),
        lacks_claim: sets::claim_templates(set).find(|name| !has_claim_from(pod, name)).map(|name| printable(&name)),
        node: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()),
        placement: None,
        node_trouble: health.lost_node.map(NodeTrouble::Lost),
        other_budget: None,
        uid,
    }
}

pub fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

/// Whether the pod has the volume that this claim template would give it.
fn has_claim_from(pod: &Pod, template: &str) -> bool {
    let is_templated = |volume: &Volume| {
        let claim = volume.persistent_volume_claim.as_ref().filter(|_| volume.name == template);
        claim.is_some_and(|claim| claim.claim_name == format!("{template}-{}", pod.name_any()))
    };
    pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()).any(is_templated)
}

/// A pod is Pending until all its containers exist, and its database may well run meanwhile.
fn has_started(pod: &Pod) -> bool {
    pod.status.as_ref().is_some_and(|status| {
        let mut states = status.container_statuses.iter().flatten().filter_map(|container| container.state.as_ref());
        status.phase.as_deref() == Some("Running") || states.any(|state| state.running.is_some())
    })
}
