//! From a StatefulSet and its pods to the planner's plain values. The verdict engine says how each pod is.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Pod, Volume},
};
use kube::ResourceExt;
use trueup_api::{Trial, names, printable};
use trueup_health::{Grace, PodHealth};
use trueup_plan::{self as plan, Reason};

pub const MAX_REPLICAS: u32 = 10_000;

/// Why this set must be left alone.
pub fn obstacle(set: &StatefulSet) -> Option<Reason> {
    let strategy = set.spec.as_ref().and_then(|spec| spec.update_strategy.as_ref()?.type_.as_deref());
    if set.metadata.deletion_timestamp.is_some() {
        Some(Reason::SetTerminating { set: set.name_any() })
    } else if is_too_large(set) {
        Some(Reason::SetTooLarge { set: set.name_any(), limit: MAX_REPLICAS })
    } else {
        (strategy != Some("OnDelete")).then(|| Reason::NotOnDelete { set: set.name_any() })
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

/// The set and the ordinal that a pod's name stands for.
pub fn split_name(pod: &str) -> Option<(&str, u32)> {
    let (set, digits) = pod.rsplit_once('-')?;
    Some((set, digits.parse::<u32>().ok().filter(|ordinal| ordinal.to_string() == digits)?))
}

/// The set's own among the pods that it selects, by ordinal. Orphans count: it is about to adopt them.
pub fn pods_of(set: &StatefulSet, selected: impl IntoIterator<Item = Pod>) -> BTreeMap<u32, Pod> {
    let own = |pod: Pod| {
        let (_, ordinal) = split_name(pod.metadata.name.as_deref()?).filter(|(name, _)| *name == set.name_any())?;
        let controller = pod.owner_references().iter().find(|owner| owner.controller == Some(true));
        controller.is_none_or(|owner| Some(&owner.uid) == set.metadata.uid.as_ref()).then_some((ordinal, pod))
    };
    selected.into_iter().filter_map(own).collect()
}

pub fn facts<'a>(set: &StatefulSet, pods: impl IntoIterator<Item = (&'a u32, &'a Sighting)>) -> plan::Set {
    let spec = set.spec.as_ref();
    let status = set.status.as_ref().filter(|_| is_observed(set));
    let min_ready = SignedDuration::from_secs(spec.and_then(|spec| spec.min_ready_seconds).unwrap_or(0).into());
    let claims = claim_templates(set);
    plan::Set {
        name: set.name_any(),
        uid: set.uid().unwrap_or_default(),
        generation: set.metadata.generation.unwrap_or_default(),
        resource_version: set.resource_version().unwrap_or_default(),
        revision: status.and_then(|status| status.update_revision.clone()),
        replicas: replicas(set),
        first_ordinal: spec.and_then(|spec| spec.ordinals.as_ref()?.start).unwrap_or(0).unsigned_abs(),
        ordered: spec.and_then(|spec| spec.pod_management_policy.as_deref()) != Some("Parallel"),
        min_ready,
        has_volumes: !claims.is_empty(),
        pods: pods.into_iter().map(|(ordinal, pod)| (*ordinal, pod.facts(min_ready, &claims))).collect(),
    }
}

pub fn claim_templates(set: &StatefulSet) -> Vec<String> {
    let templates = set.spec.iter().flat_map(|spec| spec.volume_claim_templates.iter().flatten());
    templates.map(ResourceExt::name_any).collect()
}

/// The pod's volumes that are what a claim template of the same name would give it.
fn templated_volumes(pod: &Pod) -> Vec<String> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    let is_templated = |volume: &&Volume| {
        let claim = volume.persistent_volume_claim.as_ref();
        claim.is_some_and(|claim| claim.claim_name == format!("{}-{}", volume.name, pod.name_any()))
    };
    volumes.filter(is_templated).map(|volume| volume.name.clone()).collect()
}

/// What the engine needs of a pod, whichever set it is in.
#[derive(Clone, PartialEq)]
pub struct Sighting {
    pub resource_version: String,
    /// The UID of what controls it.
    pub controller: Option<String>,
    name: String,
    uid: String,
    revision: String,
    started: bool,
    waived: bool,
    left_drained: bool,
    trial: Option<Trial>,
    finalizers: Vec<String>,
    templated_volumes: Vec<String>,
    health: PodHealth,
    outlives_liveness_at: Option<Timestamp>,
}

impl Sighting {
    pub fn of(pod: &Pod, grace: &Grace) -> Self {
        let uid = pod.uid().unwrap_or_default();
        let controller = pod.owner_references().iter().find(|owner| owner.controller == Some(true));
        let object = serde_json::json!(pod);
        let health = PodHealth::of(&object, grace);
        Self {
            resource_version: pod.resource_version().unwrap_or_default(),
            controller: controller.map(|owner| owner.uid.clone()),
            name: pod.name_any(),
            revision: pod.labels().get("controller-revision-hash").cloned().unwrap_or_default(),
            started: has_started(pod),
            waived: pod.annotations().get(names::WAIVE_DRAIN) == Some(&uid),
            left_drained: pod.annotations().get(names::LEFT_DRAINED) == Some(&uid),
            trial: pod.annotations().get(names::TRIAL).and_then(|trial| serde_json::from_str(trial).ok()),
            finalizers: pod.finalizers().to_vec(),
            templated_volumes: templated_volumes(pod),
            outlives_liveness_at: health.outlives_liveness_at(&object),
            health,
            uid,
        }
    }

    /// Whether it is the pod of this UID, and not on its way out.
    pub fn is_staying(&self, uid: &str) -> bool {
        self.uid == uid && !self.health.terminating
    }

    /// Whether the two differ in nothing but their version.
    pub fn is_like(&self, other: &Self) -> bool {
        *self == Self { resource_version: self.resource_version.clone(), ..other.clone() }
    }

    pub fn facts(&self, min_ready: SignedDuration, claim_templates: &[String]) -> plan::Pod {
        let Self {
            resource_version,
            name,
            uid,
            revision,
            started,
            waived,
            left_drained,
            trial,
            finalizers,
            health,
            ..
        } = self.clone();
        plan::Pod {
            name,
            uid,
            resource_version,
            revision,
            terminating: health.terminating,
            ready_since: health.ready_since,
            available_at: health.available_at(min_ready),
            outlives_liveness_at: self.outlives_liveness_at,
            never_ready: health.never_ready,
            started,
            requested: false,
            pending_restart: false,
            trouble: health.trouble.map(|t| plan::Trouble {
                reason: t.reason,
                message: t.message,
                fatal_at: t.fatal_at,
            }),
            waived,
            finalizers,
            trial,
            left_drained,
            lacks_claim: claim_templates
                .iter()
                .find(|name| !self.templated_volumes.contains(name))
                .map(|name| printable(name)),
            placement: None,
        }
    }
}

/// A pod is Pending until all its containers exist, and its database may well run meanwhile.
fn has_started(pod: &Pod) -> bool {
    pod.status.as_ref().is_some_and(|status| {
        let mut states = status.container_statuses.iter().flatten().filter_map(|container| container.state.as_ref());
        status.phase.as_deref() == Some("Running") || states.any(|state| state.running.is_some())
    })
}
