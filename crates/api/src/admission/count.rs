//! An update that stops stating `replicas` resets it to 1, and the pods go with no drain. By the time of admission the
//! default has been filled in, so a 1 is let through only where the request shows that it was meant.

use serde_json::json;

use super::{Policy, policy, rule};
use crate::names::ADOPTED;

const DROPS_TO_ONE: &str =
    "oldObject.spec.updateStrategy.type == 'OnDelete' && oldObject.spec.replicas > 1 && object.spec.replicas == 1";

const STATED_BY_ITS_MANAGER: &str = "object.metadata.?managedFields.orValue([]).exists(entry, \
    (entry.operation == 'Apply' || entry.manager in ['kubectl-edit', 'kubectl-patch']) && \
    'f:replicas' in entry.?fieldsV1[?'f:spec'].orValue({}))";

/// Only a record that this request wrote says anything of it.
const STATED_IN_ITS_RECORD: &str = "[object, oldObject].map(it, \
    it.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')\
    .matches('\"replicas\":1[,}]')) == [true, false]";

const REFUSAL: &str = "'this would take StatefulSet ' + object.metadata.name + ' from ' + \
    string(oldObject.spec.replicas) + ' pods to 1 with no drain, as happens when replicas is left out. \
    State the present count, or apply server-side (Helm 4: --server-side=true). If you mean 1, first run: \
    kubectl scale -n ' + object.metadata.namespace + ' sts/' + object.metadata.name + ' --replicas=1'";

pub fn count_policy() -> Policy {
    let spec = json!({
        "matchConstraints": {
            "resourceRules": rule("apps", "statefulsets", &["UPDATE"]),
            "objectSelector": {"matchLabels": {ADOPTED: "true"}},
        },
        "matchConditions": [{"name": "drops-to-one", "expression": DROPS_TO_ONE}],
        "validations": [{
            "expression": format!("{STATED_BY_ITS_MANAGER} || {STATED_IN_ITS_RECORD}"),
            "messageExpression": REFUSAL,
        }],
    });
    policy("replicas", &spec)
}
