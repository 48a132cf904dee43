//! The kinds that make up the cluster itself, each judged by a phase or a condition or two.

use super::BuiltInKind;
use crate::case::Case;
use crate::object::{Field, Object, after};
use crate::{Judgement, Verdict, freshness};

/// The taints by which Karpenter, before 1.0 too, and cluster-autoscaler mark a node that they are removing. Neither
/// cordons it.
pub const REMOVAL_TAINTS: [&str; 3] =
    ["karpenter.sh/disrupted", "karpenter.sh/disruption", "ToBeDeletedByClusterAutoscaler"];

pub(super) const KINDS: &[BuiltInKind] = &[
    BuiltInKind::new(&["policy"], "PodDisruptionBudget", judge_budget),
    BuiltInKind::new(&[""], "Namespace", judge_namespace),
    BuiltInKind::new(&[""], "Node", judge_node),
    BuiltInKind::new(&["apiextensions.k8s.io"], "CustomResourceDefinition", judge_definition),
    BuiltInKind::new(&["apiregistration.k8s.io"], "APIService", judge_api_service),
    BuiltInKind::new(&["certificates.k8s.io"], "CertificateSigningRequest", judge_signing_request),
];

fn judge_namespace(namespace: Object<'_>, _: Case<'_>) -> Judgement {
    match namespace.status()["phase"].text() {
        "Active" => Judgement::ready("Active", "it is active"),
        "Terminating" => deletion_obstacles(namespace)
            .fold(Judgement::new(Verdict::Terminating, "Terminating", "it is being deleted"), Judgement::noting),
        _ => freshness::no_status(),
    }
}

/// What a namespace says is in the way of its deletion.
pub(crate) fn deletion_obstacles(object: Object<'_>) -> impl Iterator<Item = &str> {
    let names = [
        "NamespaceDeletionDiscoveryFailure",
        "NamespaceDeletionGroupVersionParsingFailure",
        "NamespaceDeletionContentFailure",
        "NamespaceContentRemaining",
        "NamespaceFinalizersRemaining",
    ];
    let conditions = names.into_iter().map(move |name| object.condition(name));
    conditions.filter(|condition| condition.is_true()).map(crate::condition::Condition::message)
}

fn judge_node(node: Object<'_>, _: Case<'_>) -> Judgement {
    let ready = node.condition("Ready");
    if !ready.is_true() {
        return Judgement::progressing(
            ready.reason_or("NotReady"),
            ready.message_or("its kubelet has not reported yet"),
        )
        .serving(false);
    }
    let problems =
        ["NetworkUnavailable", "MemoryPressure", "DiskPressure", "PIDPressure"].map(|name| node.condition(name));
    let judgement = if let Some(problem) = problems.into_iter().find(|problem| problem.is_true()) {
        Judgement::progressing(problem.name(), problem.message_or("it takes no new pods"))
    } else if node.spec()["taints"].items().iter().any(|taint| REMOVAL_TAINTS.contains(&taint["key"].text())) {
        Judgement::progressing("Removing", "an autoscaler is removing it")
    } else if node.spec()["unschedulable"] == true {
        Judgement::held("Cordoned", format!("it is cordoned: run `kubectl uncordon {}`", node.name()))
    } else {
        Judgement::ready("Ready", "it is ready for pods")
    };
    judgement.serving(true)
}

fn judge_budget(budget: Object<'_>, case: Case<'_>) -> Judgement {
    let allowed = budget.condition("DisruptionAllowed");
    // A failed sync leaves the status's own generation behind, so it is looked for first.
    if allowed.reason() == "SyncFailed" && allowed.generation().is_none_or(|seen| Some(seen) == budget.generation()) {
        let fatal_at = allowed.since().map(|since| after(since, case.grace.start_error));
        return Judgement::failing("SyncFailed", allowed.message_or("its pods cannot be counted"), fatal_at, case.now);
    }
    if let Some(judgement) = freshness::unobserved(budget) {
        return judgement.noting(if allowed.reason() == "SyncFailed" { allowed.message() } else { "" });
    }
    let count = |field: &str| budget.status()[field].count();
    let (healthy, desired) = (count("currentHealthy"), count("desiredHealthy"));
    let message =
        format!("healthy pods: {healthy}; required: {desired}; disruptions allowed: {}", count("disruptionsAllowed"));
    if healthy < desired {
        Judgement::progressing("InsufficientPods", message)
    } else {
        Judgement::ready("BudgetMet", message)
    }
}

fn judge_definition(definition: Object<'_>, _: Case<'_>) -> Judgement {
    let (names, established) = (definition.condition("NamesAccepted"), definition.condition("Established"));
    let judgement = if names.is_false() {
        Judgement::failed(names.reason_or("NamesNotAccepted"), names.message_or("its names are in use"))
    } else if established.is_true() {
        Judgement::ready("Established", "its API is served")
    } else {
        Judgement::progressing("NotEstablished", "its API is not served yet")
    };
    judgement.serving(established.is_true())
}

fn judge_api_service(service: Object<'_>, _: Case<'_>) -> Judgement {
    let available = service.condition("Available");
    let judgement = if available.is_true() {
        Judgement::ready("Available", "its API is served")
    } else {
        Judgement::progressing(available.reason_or("NotAvailable"), available.message_or("its API is not served yet"))
    };
    judgement.serving(available.is_true())
}

fn judge_signing_request(request: Object<'_>, _: Case<'_>) -> Judgement {
    let refusal =
        ["Denied", "Failed"].into_iter().map(|name| request.condition(name)).find(|refusal| refusal.is_true());
    if let Some(refusal) = refusal {
        Judgement::failed(refusal.name(), refusal.message_or("no certificate will be issued"))
    } else if !request.status()["certificate"].text().is_empty() {
        Judgement::ready("Issued", "the certificate is issued")
    } else if request.condition("Approved").is_true() {
        Judgement::progressing("Approved", "its signer has not issued the certificate yet")
    } else {
        Judgement::held("NotApproved", format!("it awaits `kubectl certificate approve {}`", request.name()))
    }
}
