//! The scheduler's rules that a node alone decides. Room and other pods are left out: they change, and the limit on
//! attempts covers them.

use k8s_openapi::api::core::v1::{Node, NodeSelector, NodeSelectorRequirement, PodSpec, Taint, Toleration};
use kube::ResourceExt;
use trueup_health::REMOVAL_TAINTS;

pub fn is_being_removed(node: &Node) -> bool {
    node.spec.iter().flat_map(|spec| spec.taints.iter().flatten()).any(|taint| REMOVAL_TAINTS.contains(&&*taint.key))
}

pub fn is_cordoned(node: &Node) -> bool {
    node.spec.as_ref().and_then(|spec| spec.unschedulable) == Some(true) || is_being_removed(node)
}

/// The status of its condition Ready, which is Unknown once it has stopped reporting.
fn readiness(node: &Node) -> Option<&str> {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.find(|condition| condition.type_ == "Ready").map(|ready| ready.status.as_str())
}

pub fn is_ready(node: &Node) -> bool {
    readiness(node) == Some("True")
}

pub fn is_lost(node: &Node) -> bool {
    readiness(node) == Some("Unknown")
}

pub fn is_out_of_service(node: &Node) -> bool {
    node.spec
        .iter()
        .flat_map(|spec| spec.taints.iter().flatten())
        .any(|it| it.key == "node.kubernetes.io/out-of-service")
}

pub fn takes_pods(node: &Node) -> bool {
    is_ready(node) && !is_cordoned(node) && !is_out_of_service(node)
}

/// Whether a pod with this spec could be put on the node.
pub fn accepts(node: &Node, pod: &PodSpec) -> bool {
    takes_pods(node) && suits(node, pod) && tolerates_all(node, pod)
}

/// Whether the pod's selectors let it have the node.
pub fn suits(node: &Node, pod: &PodSpec) -> bool {
    let affinity = pod.affinity.as_ref().and_then(|affinity| affinity.node_affinity.as_ref());
    let required = affinity.and_then(|affinity| affinity.required_during_scheduling_ignored_during_execution.as_ref());
    pod.node_name.as_ref().is_none_or(|name| *name == node.name_any())
        && pod.node_selector.iter().flatten().all(|(key, value)| node.labels().get(key) == Some(value))
        && required.is_none_or(|required| satisfies(node, required))
}

/// Leaves out the taints that come and go with a node's state, which [`takes_pods`] answers for.
pub fn tolerates_all(node: &Node, pod: &PodSpec) -> bool {
    let is_of_state = |taint: &Taint| {
        matches!(
            taint.key.strip_prefix("node.kubernetes.io/"),
            Some("unschedulable" | "not-ready" | "unreachable" | "out-of-service")
        )
    };
    (node.spec.iter().flat_map(|spec| spec.taints.iter().flatten()))
        .filter(|taint| taint.effect != "PreferNoSchedule" && !is_of_state(taint))
        .all(|taint| pod.tolerations.iter().flatten().any(|toleration| tolerates(toleration, taint)))
}

pub fn satisfies(node: &Node, selector: &NodeSelector) -> bool {
    selector.node_selector_terms.iter().any(|term| {
        let labels = term.match_expressions.iter().flatten().map(|rule| meets(rule, node.labels().get(&rule.key)));
        // The name is the only field that can be asked for.
        let fields = term.match_fields.iter().flatten().map(|rule| meets(rule, node.metadata.name.as_ref()));
        // An empty term matches nothing.
        labels.chain(fields).reduce(|all, next| all && next).unwrap_or(false)
    })
}

fn meets(rule: &NodeSelectorRequirement, value: Option<&String>) -> bool {
    let values = rule.values.as_deref().unwrap_or_default();
    let number = |text: Option<&String>| text?.parse::<i64>().ok();
    let numbers = number(value).zip(number(values.first()));
    match rule.operator.as_str() {
        "In" => value.is_some_and(|value| values.contains(value)),
        "NotIn" => value.is_none_or(|value| !values.contains(value)),
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers.is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers.is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    let covers = |own: Option<&str>, theirs: &str| own.is_none_or(|own| own.is_empty() || own == theirs);
    let same_value = toleration.value.as_deref().unwrap_or_default() == taint.value.as_deref().unwrap_or_default();
    covers(toleration.key.as_deref(), &taint.key)
        && covers(toleration.effect.as_deref(), &taint.effect)
        && (toleration.operator.as_deref() == Some("Exists") || same_value)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn fits(node_spec: Value, mut pod: Value) -> bool {
        let mut node = json!({
            "metadata": {"name": "a", "labels": {"zone": "east", "cores": "8"}},
            "status": {"conditions": [{"type": "Ready", "status": "True"}]},
        });
        node["spec"] = node_spec;
        pod["containers"] = json!([]);
        accepts(&from_value(node).unwrap(), &from_value(pod).unwrap())
    }

    #[test]
    fn a_node_must_be_ready_and_not_cordoned() {
        assert!(fits(json!({}), json!({})));
        assert!(!fits(json!({"unschedulable": true}), json!({})));
        assert!(!accepts(&Node::default(), &PodSpec::default()));
    }

    #[test]
    fn an_autoscalers_taint_is_a_cordon_whatever_the_pod_tolerates() {
        for key in REMOVAL_TAINTS {
            let tainted = json!({"taints": [{"key": key, "effect": "NoSchedule"}]});
            assert!(!fits(tainted, json!({"tolerations": [{"operator": "Exists"}]})), "{key}");
        }
    }

    #[test]
    fn taints_need_a_toleration() {
        let tainted = || json!({"taints": [{"key": "db", "value": "pg", "effect": "NoSchedule"}]});
        for (toleration, expected) in [
            (json!({"key": "db", "value": "pg"}), true),
            (json!({"key": "db", "value": "es"}), false),
            (json!({"key": "db", "operator": "Exists", "effect": "NoExecute"}), false),
            (json!({"operator": "Exists"}), true),
        ] {
            assert_eq!(fits(tainted(), json!({"tolerations": [toleration]})), expected, "{toleration}");
        }
        assert!(fits(json!({"taints": [{"key": "db", "effect": "PreferNoSchedule"}]}), json!({})));
    }

    #[test]
    fn the_template_can_rule_a_node_out() {
        assert!(!fits(json!({}), json!({"nodeSelector": {"zone": "west"}})));
        assert!(!fits(json!({}), json!({"nodeName": "b"})));
        let rule = |key, operator, value| json!({"key": key, "operator": operator, "values": [value]});
        for (terms, expected) in [
            (json!([{"matchExpressions": [rule("zone", "In", "east"), rule("cores", "Gt", "4")]}]), true),
            (json!([{"matchExpressions": [rule("zone", "In", "east"), rule("cores", "Lt", "4")]}]), false),
            (
                json!([{"matchExpressions": [rule("zone", "NotIn", "east")]}, {"matchFields": [rule("metadata.name", "In", "a")]}]),
                true,
            ),
            (json!([{}]), false),
        ] {
            let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
            assert_eq!(fits(json!({}), json!({"affinity": {"nodeAffinity": required}})), expected, "{terms}");
        }
    }
}
