//! Whether another operator looks after a StatefulSet. Two that each take one pod at a time take two.

use k8s_openapi::api::apps::v1::StatefulSet;
use kube::ResourceExt;

/// Operators that deliver a manifest, and never touch a pod.
const DELIVERERS: [&str; 4] = ["helm", "flux", "argo", "pulumi"];

/// Who else rolls this set, and how that shows.
pub fn other_operator(set: &StatefulSet) -> Option<String> {
    let label = |name: &str| set.labels().get(name).map(String::as_str);
    if let Some(owner) = set.owner_references().iter().find(|owner| owner.controller == Some(true)) {
        return Some(format!("{} {} controls it", owner.kind, owner.name));
    }
    if label("rollout-group").is_some() {
        return Some("it has the label rollout-group, by which Grafana's rollout-operator takes its pods".into());
    }
    // Spilo's own chart has the first label too.
    if label("application") == Some("spilo") && label("cluster-name").is_some() && label("team").is_some() {
        return Some("it has the labels of Zalando's postgres-operator".into());
    }
    // Only a set's maker has the selector, which cannot change.
    let makers = set
        .managed_fields()
        .iter()
        .filter(|entry| entry.fields_v1.as_ref().is_some_and(|fields| fields.0["f:spec"]["f:selector"].is_object()));
    let maker = makers.filter_map(|entry| entry.manager.as_deref()).find(|manager| is_operator(manager))?;
    Some(format!("its field manager {maker} is an operator"))
}

/// A field manager is named after its program by default, and Kubebuilder calls every operator `manager`.
fn is_operator(manager: &str) -> bool {
    let manager = manager.to_lowercase();
    (manager.contains("operator") || manager == "manager") && !DELIVERERS.iter().any(|tool| manager.contains(tool))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn is_refused(metadata: Value) -> bool {
        other_operator(&StatefulSet { metadata: from_value(metadata).unwrap(), ..StatefulSet::default() }).is_some()
    }

    #[test]
    fn operators_are_told_from_delivery_tools() {
        let by = |manager: &str, field: &str| json!({"managedFields": [{"manager": manager, "fieldsV1": {"f:spec": {field: {}}}}]});
        let owner = |controller: bool| json!({"ownerReferences": [{"apiVersion": "v1", "kind": "A", "name": "a", "uid": "1", "controller": controller}]});
        for manager in ["postgres-operator", "PrometheusOperator", "strimzi-cluster-operator", "manager"] {
            assert!(is_refused(by(manager, "f:selector")) && !is_refused(by(manager, "f:replicas")), "{manager}");
        }
        for manager in ["helm", "helm-operator", "kustomize-controller", "argocd-controller", "kube-controller-manager"]
        {
            assert!(!is_refused(by(manager, "f:selector")), "{manager}");
        }
        assert!(is_refused(owner(true)) && !is_refused(owner(false)));
        assert!(is_refused(json!({"labels": {"rollout-group": "ingester"}})));
        assert!(is_refused(json!({"labels": {"application": "spilo", "cluster-name": "a", "team": "b"}})));
        assert!(!is_refused(json!({"labels": {"application": "spilo", "spilo-cluster": "a"}})));
    }
}
