//! The PodDisruptionBudget behind `guardEvictions`.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::{
    api::{
        core::v1::Pod,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
        util::intstr::IntOrString,
    },
};
use kube::{
    Resource, ResourceExt,
    api::{ApiResource, ObjectMeta, Patch},
};
use serde_json::json;
use trueup_api::names::{MANAGER, POD_NAME_LABEL};
use trueup_reconcile::{ApiError, Name, Read, Write, is_owned_by, json::replacing};

use super::{
    observation::Observation,
    pods::is_ready,
    reservations::{self, Budget},
};
use crate::runtime::{
    Act, Pass,
    requests::{endpoint, patch_as},
    without_managed_fields::BarePod,
};

const SUFFIX: &str = "-trueup-guard";

fn name(Observation { resource, input, .. }: &Observation) -> Name {
    let shaped = input.compat.guard.as_ref().map(|shape| shape.name.clone());
    Name::of(&resource.metadata).sibling(&shaped.unwrap_or_else(|| resource.name_any() + SUFFIX))
}

pub fn is_ours(budget: &PodDisruptionBudget, observation: &Observation) -> bool {
    budget.name_any() == name(observation).name && is_owned_by(&budget.metadata, &observation.resource.metadata)
}

fn spec(pods: &BTreeSet<String>, observation: &Observation) -> PodDisruptionBudgetSpec {
    // Neither operator takes an empty list.
    let by_name = |operator: &str, names: BTreeSet<String>| {
        let values = Some(Vec::from_iter(names)).filter(|names| !names.is_empty())?;
        Some(LabelSelectorRequirement { key: POD_NAME_LABEL.into(), operator: operator.into(), values: Some(values) })
    };
    let left_out = by_name("NotIn", observation.budgets.iter().flat_map(Budget::stands_in_for).cloned().collect());
    let selector = match &observation.input.compat.guard {
        Some(shape) if left_out.is_none() => Some(LabelSelector {
            match_labels: Some(shape.labels.clone()),
            match_expressions: by_name("NotIn", &observation.wanted_pods() - pods).map(|rule| vec![rule]),
        }),
        _ => by_name("In", pods.clone()).map(|rule| LabelSelector {
            match_labels: None,
            match_expressions: Some([rule].into_iter().chain(left_out).collect()),
        }),
    };
    PodDisruptionBudgetSpec { selector, max_unavailable: Some(IntOrString::Int(0)), ..Default::default() }
}

/// The pods that the guard was last meant to protect.
fn protected(guard: &PodDisruptionBudget, observation: &Observation) -> BTreeSet<String> {
    let Some(selector) = guard.spec.as_ref().and_then(|spec| spec.selector.as_ref()) else { return BTreeSet::new() };
    let rule = selector.match_expressions.iter().flatten().take(1);
    let named = rule.flat_map(|rule| rule.values.iter().flatten()).cloned().collect();
    if selector.match_labels.is_some() { &observation.wanted_pods() - &named } else { named }
}

/// Adds the guard to the observation, and the users' budgets that stand in for it.
pub async fn observe(pass: &Pass<'_>, observation: &mut Observation) -> Result<(), ApiError> {
    let others = read(pass, observation).await?;
    let Observation { snapshot, input, guard, .. } = observation;
    let mut places = snapshot.sets.iter().flat_map(|set| set.pods.values()).filter_map(|pod| pod.placement.as_ref());
    if input.sees_nodes && guard.is_none() && places.any(|place| place.cordoned) {
        snapshot.policy.guard_evictions = false;
    }
    observation.budgets = survey(&others, &pass.kind.kind, observation);
    for other in &others {
        let budget = observation.budgets.iter_mut().find(|budget| budget.name == other.name_any());
        if let Some((budget, selector)) = budget.zip(reservations::selector(other)) {
            budget.finds(&running_pods(pass, selector.to_string()).await?);
        }
    }

    let guard = observation.guard.as_ref();
    let pods = guard.map(|guard| protected(guard, observation));
    let is_edited = guard.zip(pods.as_ref()).is_some_and(|(guard, pods)| guard.spec != Some(spec(pods, observation)));
    let Observation { snapshot, budgets, .. } = observation;
    snapshot.guard_has_gaps = is_edited || budgets.iter().any(|it| it.reserved != it.wanted(pods.as_ref()));
    snapshot.has_reservations = budgets.iter().any(|budget| !budget.reserved.is_empty());
    snapshot.guard = pods;
    for pod in snapshot.sets.iter_mut().flat_map(|set| set.pods.values_mut()) {
        pod.other_budget = budgets.iter().find_map(|budget| budget.to(&pod.name));
    }
    Ok(())
}

/// A budget's selector is often its set's, and this then costs no request.
async fn running_pods(pass: &Pass<'_>, selector: String) -> Result<Vec<String>, ApiError> {
    let pods = pass.list::<BarePod>(&Read::all::<Pod>(&pass.name.namespace).labels(selector).watched()).await?;
    let has_ended = |pod: &Pod| {
        pod.status.as_ref().is_some_and(|status| matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")))
    };
    Ok(pods
        .into_iter()
        .map(Pod::from)
        .filter(|pod| !has_ended(pod) && pod.metadata.deletion_timestamp.is_none())
        .map(|pod| pod.name_any())
        .collect())
}

/// For a resource whose sets are not read, as it is being deleted or its spec cannot be used.
pub async fn observe_reservations(pass: &Pass<'_>, observation: &mut Observation) -> Result<(), ApiError> {
    let all: Vec<PodDisruptionBudget> = pass.list(&Read::list(budgets(), &pass.name.namespace)).await?;
    observation.budgets = survey(&all, &pass.kind.kind, observation);
    observation.snapshot.has_reservations = observation.budgets.iter().any(|budget| !budget.reserved.is_empty());
    Ok(())
}

/// The budgets that cover a pod that is to be guarded, or have a reservation of ours.
fn survey(budgets: &[PodDisruptionBudget], kind: &str, observation: &Observation) -> Vec<Budget> {
    if budgets.is_empty() {
        return Vec::new();
    }
    let mut labels: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    if observation.snapshot.policy.guard_evictions {
        for name in observation.wanted_pods() {
            let template = observation.template_of(&name).and_then(|it| it.metadata.as_ref()?.labels.clone());
            let own = [(POD_NAME_LABEL.to_owned(), name.clone())];
            labels.insert(name, template.into_iter().flatten().chain(own).collect());
        }
        labels.extend(observation.pods.iter().map(|(name, pod)| (name.clone(), pod.labels().clone())));
    }
    let staying = observation.pods.iter().filter(|(_, pod)| pod.metadata.deletion_timestamp.is_none());
    let staying = staying.map(|(name, pod)| (name.clone(), is_ready(pod))).collect();
    Budget::all(budgets, &labels, &staying, reservations::date(kind, &observation.resource.name_any()))
}

/// Reads the guard, and returns the other budgets if they can matter.
async fn read(pass: &Pass<'_>, observation: &mut Observation) -> Result<Vec<PodDisruptionBudget>, ApiError> {
    let Observation { snapshot, resource, .. } = &*observation;
    let may_guard = snapshot.policy.guard_evictions || snapshot.journal.guarded;
    // A guard may have been made for an earlier generation, by a pass that died before it could say so.
    let is_new = resource.data["status"]["observedGeneration"] != snapshot.policy.generation;
    let may_reserve = may_guard || (snapshot.has_finalizer && is_new);
    let read = if may_reserve {
        Read { is_watched: snapshot.policy.guard_evictions, ..Read::list(budgets(), &pass.name.namespace) }
    } else if is_new {
        Read::get(budgets(), &name(observation))
    } else {
        return Ok(Vec::new());
    };
    let found: Vec<PodDisruptionBudget> = pass.list(&read).await?;
    let (mut ours, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|budget| is_ours(budget, observation));
    observation.guard = ours.pop();
    // Two guards that each left a contested pod to the other would leave it to nobody.
    Ok(others.into_iter().filter(|budget| may_reserve && !budget.name_any().ends_with(SUFFIX)).collect())
}

/// Protects exactly these pods, or none. Each gets its new protection before it loses the old.
pub async fn apply(
    act: Act<'_>,
    kind: &ApiResource,
    observation: &Observation,
    pods: Option<&BTreeSet<String>>,
) -> Result<(), ApiError> {
    let reserve = async |budget: &Budget, wanted: BTreeSet<String>| {
        let (patch, name) = (Patch::Merge(budget.patch(&wanted)), &budget.name);
        let request = endpoint(&budgets(), observation.resource.metadata.namespace.as_deref()).patch_subresource(
            "status",
            name,
            &patch_as(MANAGER),
            &patch,
        );
        act.send(&budgets(), format!("update the status of PodDisruptionBudget {name}"), request).await
    };
    let changes = observation.budgets.iter().map(|budget| (budget, budget.wanted(pods)));
    // The guard is how a later pass knows to look for reservations, so it goes last.
    let (before, after): (Vec<_>, Vec<_>) = changes
        .filter(|(budget, wanted)| budget.reserved != *wanted)
        .partition(|(_, wanted)| pods.is_none() || !wanted.is_empty());
    for (budget, wanted) in before {
        reserve(budget, wanted).await?;
    }
    if let Some(write) = write(kind, observation, pods) {
        act.write(&write).await?;
    }
    for (budget, wanted) in after {
        reserve(budget, wanted).await?;
    }
    Ok(())
}

/// What makes the guard protect exactly these pods, or removes it. `kind` is the resource's.
fn write(kind: &ApiResource, observation: &Observation, pods: Option<&BTreeSet<String>>) -> Option<Write> {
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
        (Some(guard), spec) if guard.spec == spec => return None,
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
