//! Refuses the edits of an adopted set after which Kubernetes would take its pods with no drain.

use serde_json::json;

use super::{AdmissionPolicy, policy, rule};
use crate::names::{ADOPTED, MANAGER};

/// An update that drops `replicas`, or makes it null, resets it to 1. By the time of admission the default has been
/// filled in, and nothing tells it from a 1 that is meant. That has to come as a scale.
const KEEPS_ITS_PODS: &str = "oldObject.spec.replicas <= 1 || object.spec.replicas != 1";

const ON_A_RESET: &str = "'this would take StatefulSet ' + object.metadata.name + ' from ' + \
    string(oldObject.spec.replicas) + ' pods to 1 with no drain, as happens when replicas is left out or empty. \
    To keep the count, state it in the StatefulSet, or leave it out with a server-side apply (Helm 4 with \
    --server-side=true; Helm 3 cannot). If you mean 1, first give its StatefulRollout replicas: 1, and wait for that \
    to drain the others'";

const ON_ANOTHER_STRATEGY: &str = "'this would take StatefulSet ' + object.metadata.name + ' off OnDelete, and \
    Kubernetes would replace its pods with no drain. Make its updateStrategy just type: OnDelete. To give it back to \
    Kubernetes, first run: trueup release -n ' + object.metadata.namespace + ' sts/' + object.metadata.name";

pub fn adopted_set_policy() -> AdmissionPolicy {
    // `trueup release` has checked that no old pod is left. This guards against mistakes, so its name is proof enough.
    let stays_on_delete = format!(
        "object.spec.updateStrategy.type == 'OnDelete' || request.options.?fieldManager.orValue('') == '{MANAGER}'"
    );
    let spec = json!({
        "matchConstraints": {
            "resourceRules": rule("apps", "statefulsets", &["UPDATE"]),
            "objectSelector": {"matchLabels": {ADOPTED: "true"}},
        },
        "matchConditions": [{"name": "on-delete", "expression": "oldObject.spec.updateStrategy.type == 'OnDelete'"}],
        "validations": [
            {"expression": KEEPS_ITS_PODS, "messageExpression": ON_A_RESET},
            {"expression": stays_on_delete, "messageExpression": ON_ANOTHER_STRATEGY},
        ],
    });
    policy("adopted-sets", &spec)
}
