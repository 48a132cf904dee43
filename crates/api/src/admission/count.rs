//! An update that drops `replicas`, or makes it null, resets it to 1, and the pods go with no drain. By the time of
//! admission the default has been filled in, and nothing tells it from a 1 that is meant. That has to come as a scale.

use serde_json::json;

use super::{Policy, policy, rule};
use crate::names::ADOPTED;

const DROPS_TO_ONE: &str =
    "oldObject.spec.updateStrategy.type == 'OnDelete' && oldObject.spec.replicas > 1 && object.spec.replicas == 1";

const REFUSAL: &str = "'this would take StatefulSet ' + object.metadata.name + ' from ' + \
    string(oldObject.spec.replicas) + ' pods to 1 with no drain, as happens when replicas is left out or empty. \
    To keep the count, state it in the StatefulSet, or leave it out with a server-side apply (Helm 4 with \
    --server-side=true; Helm 3 cannot). If you mean 1, first give its StatefulRollout replicas: 1, and wait for that \
    to drain the others'";

pub fn count_policy() -> Policy {
    let spec = json!({
        "matchConstraints": {
            "resourceRules": rule("apps", "statefulsets", &["UPDATE"]),
            "objectSelector": {"matchLabels": {ADOPTED: "true"}},
        },
        "validations": [{"expression": format!("!({DROPS_TO_ONE})"), "messageExpression": REFUSAL}],
    });
    policy("replicas", &spec)
}
