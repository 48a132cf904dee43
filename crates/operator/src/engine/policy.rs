//! From a spec and its annotations to the planner's policy.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::{ResourceExt, api::DynamicObject};
use trueup_api::{StatefulRolloutSpec, names};
use trueup_plan::{Budget, Drains, Membership, Policy};

const NO_MEMBERS: &str = "replicas: 0 would take every member out of the application; to stop it and keep them, take \
    replicas out of the rollout and use `kubectl scale`";

pub fn policy(resource: &DynamicObject, spec: &StatefulRolloutSpec, replicas: &BTreeMap<String, u32>) -> Policy {
    let labels: Vec<String> = spec.preferred_nodes.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let driver = spec.driver.as_ref().and_then(|driver| trueup_drivers::traits(driver).ok());
    let may_overlap = driver.as_ref().is_none_or(|driver| driver.may_overlap);
    Policy {
        generation: resource.metadata.generation.unwrap_or_default(),
        retry: resource.annotations().get(names::RETRY).cloned(),
        max_unavailable: budget(&spec.max_unavailable).filter(|_| may_overlap).unwrap_or(Budget::Pods(1)),
        soak: spec.soak.0,
        partition: spec.partition,
        paused: spec.paused || resource.annotations().get(names::PAUSED).is_some_and(|paused| paused == "true"),
        deadline: spec.progress_deadline.0,
        max_attempts: spec.max_attempts,
        preferred_nodes: (!labels.is_empty()).then(|| labels.join(",")),
        guard_evictions: spec.guard_evictions,
        replicas: spec.stateful_sets.iter().cloned().zip(spec.replicas).chain(replicas.clone()).collect(),
        surge: spec.surge,
        driven: spec.driver.is_some(),
        verifies: driver.as_ref().is_some_and(|driver| driver.verifies),
        relieves: driver.as_ref().is_some_and(|driver| driver.relieves),
        drains: driver.as_ref().map_or(Drains::Nothing, |driver| driver.drains),
        membership: driver.as_ref().map_or(Membership::Implicit, |driver| driver.membership),
        unit: driver.and_then(|driver| driver.unit),
    }
}

fn budget(value: &IntOrString) -> Option<Budget> {
    match value {
        IntOrString::Int(pods) => u32::try_from(*pods).ok().map(Budget::Pods),
        IntOrString::String(percent) => percent.strip_suffix('%')?.parse().ok().map(Budget::Percent),
    }
}

/// The CRD refuses all of this, but the CRD in the cluster need not be ours.
pub fn check(spec: &StatefulRolloutSpec) -> Result<(), String> {
    let times = [spec.soak, spec.progress_deadline].map(|duration| duration.0);
    let has_labels =
        spec.selector.as_ref().map(|s| kube::core::Selector::try_from(s.clone()).is_ok_and(|s| !s.selects_all()));
    let rules = [
        (spec.stateful_sets.is_empty() != spec.selector.is_none(), "set exactly one of statefulSets and selector"),
        (has_labels != Some(false), "the selector is empty or malformed"),
        (spec.replicas.is_none() || spec.stateful_sets.len() == 1, "replicas needs exactly one set"),
        (spec.replicas.is_none_or(|replicas| replicas < super::sets::MAX_REPLICAS), "replicas is too large"),
        (budget(&spec.max_unavailable).is_some(), "maxUnavailable must be a number or a percentage"),
        (
            times.iter().all(|time| (0..1_000_000).contains(&time.as_hours()) && !time.is_negative()),
            "a duration is out of range",
        ),
    ];
    if let Some((_, rule)) = rules.into_iter().find(|(holds, _)| !holds) {
        return Err(rule.into());
    }
    let traits = spec.driver.as_ref().map(trueup_drivers::traits).transpose()?;
    match traits.map_or(Membership::Implicit, |traits| traits.membership) {
        Membership::Implicit => Ok(()),
        _ if spec.surge => Err("surge would change the application's members at every rollout; turn it off".into()),
        Membership::Managed if spec.replicas == Some(0) => Err(NO_MEMBERS.into()),
        _ => Ok(()),
    }
}
