//! What users' PodDisruptionBudgets would say to an eviction. The eviction itself has the last word.

use std::collections::BTreeMap;

use k8s_openapi::api::{
    core::v1::{Pod, PodTemplateSpec},
    policy::v1::PodDisruptionBudget,
};
use kube::ResourceExt;
use trueup_api::names::POD_NAME_LABEL;
use trueup_plan::{Answer, OtherBudget, PodRef, allows_no_disruption};
use trueup_reconcile::{ApiError, Read};

use super::{guard, observation::Observation, pods::is_ready, reservations::selects};
use crate::runtime::{Pass, claims::waits_for_budget};

pub async fn check(pass: &Pass<'_>, observation: &Observation, pod: &PodRef) -> Result<Answer, ApiError> {
    // Its status counts our own reservations against us.
    if let Some(OtherBudget::Reserved { name, allows }) = observation.budgets.iter().find_map(|it| it.to(&pod.name)) {
        return Ok(if allows { Answer::Yes } else { Answer::No(allows_no_disruption(&name)) });
    }
    let Some(pod) = observation.pods.get(&pod.name) else { return Ok(Answer::Failed("the pod is gone".into())) };
    // A list of budgets makes the API server's own, for the eviction, wait up to 100 ms for its cache. If the watch has
    // missed a budget, the eviction is refused; but nothing would refuse a scale-down.
    if observation.snapshot.policy.replicas.is_empty() && !pass.context.claims.may_have_budgets(&pass.name.namespace) {
        return Ok(Answer::Yes);
    }
    let all = Read::all::<PodDisruptionBudget>(&pass.name.namespace);
    let mut budgets = pass.list(&Read { is_watched: waits_for_budget(&observation.resource), ..all }).await?;
    budgets.retain(|budget| selects(budget, pod.labels()) && !guard::is_ours(budget, observation));
    let answer = verdict(&budgets, is_ready(pod));
    let lasting = lasting_labels(pod, observation.template_of(&pod.name_any()));
    budgets.retain(|budget| selects(budget, &lasting));
    Ok(match (answer, verdict(&budgets, is_ready(pod))) {
        (Answer::No(why), Answer::Yes) => Answer::UnlessDrained(why),
        (answer, _) => answer,
    })
}

/// The pod's labels, less those that its application has given it, such as a leader's.
fn lasting_labels(pod: &Pod, template: Option<&PodTemplateSpec>) -> BTreeMap<String, String> {
    let mut labels = pod.labels().clone();
    labels.retain(|key, _| {
        [POD_NAME_LABEL, "apps.kubernetes.io/pod-index", "controller-revision-hash"].contains(&&**key)
    });
    labels.extend(template.and_then(|template| template.metadata.as_ref()?.labels.clone()).unwrap_or_default());
    labels
}

fn verdict(budgets: &[PodDisruptionBudget], is_ready: bool) -> Answer {
    match budgets {
        [] => Answer::Yes,
        [budget] if allows(budget, is_ready) => Answer::Yes,
        [budget] => Answer::No(allows_no_disruption(&budget.name_any())),
        [one, another, ..] => Answer::No(format!(
            "PodDisruptionBudgets {} and {} both cover it, and Kubernetes evicts no such pod",
            one.name_any(),
            another.name_any()
        )),
    }
}

fn allows(budget: &PodDisruptionBudget, is_ready: bool) -> bool {
    let policy = budget.spec.as_ref().and_then(|spec| spec.unhealthy_pod_eviction_policy.as_deref());
    let status = budget.status.as_ref().filter(|status| status.observed_generation == budget.metadata.generation);
    status.is_some_and(|status| {
        let spares_unready = policy == Some("AlwaysAllow") || status.current_healthy >= status.desired_healthy;
        status.disruptions_allowed > 0 || (!is_ready && spares_unready)
    })
}
