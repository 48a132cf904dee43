//! The PodDisruptionBudget behind `guardEvictions`.

use std::collections::BTreeSet;

use k8s_openapi::{
    api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
        util::intstr::IntOrString,
    },
};
use kube::{
    Resource, ResourceExt,
    api::{ApiResource, ObjectMeta},
};
use serde_json::json;
use trueup_api::names::POD_NAME_LABEL;
use trueup_reconcile::{ApiError, Name, Read, Write, is_owned_by, json::replacing};

use super::observation::Observation;
use crate::runtime::Pass;

fn name(Observation { resource, input, .. }: &Observation) -> Name {
    let shaped = input.compat.guard.as_ref().map(|shape| shape.name.clone());
    Name::of(&resource.metadata).sibling(&shaped.unwrap_or_else(|| format!("{}-trueup-guard", resource.name_any())))
}

pub fn is_ours(budget: &PodDisruptionBudget, observation: &Observation) -> bool {
    budget.name_any() == name(observation).name && is_owned_by(&budget.metadata, &observation.resource.metadata)
}

fn wanted_pods(observation: &Observation) -> BTreeSet<String> {
    observation.snapshot.sets.iter().flat_map(|set| set.ordinals().map(|ordinal| set.pod_name(ordinal))).collect()
}

fn spec(pods: &BTreeSet<String>, observation: &Observation) -> PodDisruptionBudgetSpec {
    // Neither operator takes an empty list.
    let by_name = |operator: &str, names: BTreeSet<String>| {
        let values = Some(Vec::from_iter(names)).filter(|names| !names.is_empty())?;
        Some(vec![LabelSelectorRequirement {
            key: POD_NAME_LABEL.into(),
            operator: operator.into(),
            values: Some(values),
        }])
    };
    let selector = match &observation.input.compat.guard {
        Some(shape) => Some(LabelSelector {
            match_labels: Some(shape.labels.clone()),
            match_expressions: by_name("NotIn", &wanted_pods(observation) - pods),
        }),
        None => {
            by_name("In", pods.clone()).map(|rule| LabelSelector { match_labels: None, match_expressions: Some(rule) })
        }
    };
    PodDisruptionBudgetSpec { selector, max_unavailable: Some(IntOrString::Int(0)), ..Default::default() }
}

/// The pods that the guard protects. One that somebody has edited protects none, and so is written again.
pub fn protected(guard: &PodDisruptionBudget, observation: &Observation) -> BTreeSet<String> {
    let rules = guard.spec.iter().flat_map(|spec| &spec.selector).flat_map(|s| s.match_expressions.iter().flatten());
    let named = rules.flat_map(|rule| rule.values.clone().unwrap_or_default()).collect();
    let pods = if observation.input.compat.guard.is_some() { &wanted_pods(observation) - &named } else { named };
    if guard.spec == Some(spec(&pods, observation)) { pods } else { BTreeSet::new() }
}

pub async fn read(pass: &Pass<'_>, observation: &Observation) -> Result<Option<PodDisruptionBudget>, ApiError> {
    let Observation { snapshot, resource, .. } = observation;
    // A guard may have been made for an earlier generation, by a pass that died before it could say so.
    let is_new = resource.data["status"]["observedGeneration"] != snapshot.policy.generation;
    if !(snapshot.policy.guard_evictions || snapshot.journal.guarded || is_new) {
        return Ok(None);
    }
    Ok(pass.get(&Read::get(budgets(), &name(observation))).await?.filter(|budget| is_ours(budget, observation)))
}

/// What makes the guard protect exactly these pods, or removes it. `kind` is the resource's.
pub fn write(kind: &ApiResource, observation: &Observation, pods: Option<&BTreeSet<String>>) -> Option<Write> {
    let (Observation { resource, input, guard, .. }, name) = (observation, name(observation));
    Some(match (guard, pods.map(|pods| spec(pods, observation))) {
        (None, None) => return None,
        (None, spec) => {
            let metadata = ObjectMeta {
                namespace: Some(name.namespace),
                name: Some(name.name),
                labels: input.compat.guard.as_ref().and(resource.metadata.labels.clone()),
                owner_references: Some(resource.controller_owner_ref(kind).into_iter().collect()),
                ..ObjectMeta::default()
            };
            Write::Create(json!(PodDisruptionBudget { metadata, spec, status: None }))
        }
        (Some(guard), None) => Write::delete(&budgets(), &name, guard.metadata.uid.as_deref()),
        // Its controller rewrites the status at every change to a pod, so a version would often conflict.
        (Some(guard), spec) => {
            let spec = replacing(&json!(guard.spec), &json!(spec));
            Write::patch(&budgets(), &name, json!({"metadata": {"uid": guard.uid()}, "spec": spec}))
        }
    })
}

fn budgets() -> ApiResource {
    ApiResource::erase::<PodDisruptionBudget>(&())
}
