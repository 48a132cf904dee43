//! The admission policies that go with the CRDs. They refuse what no controller could put right afterwards, or could
//! not judge, since it never learns who made a request.

mod adopted;
mod rights;

pub use adopted::adopted_set_policy;
pub use rights::{dataset_policy, postgres_policy, registry_policy, rollout_policy};
use serde_json::{Value, json};

/// A `ValidatingAdmissionPolicy` and the binding that puts it in force.
pub type AdmissionPolicy = [Value; 2];

fn policy(name: &str, spec: &Value) -> AdmissionPolicy {
    let name = format!("{name}.trueup.dev");
    let version = "admissionregistration.k8s.io/v1";
    let object = |kind: &str, spec: &Value| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec});
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    [object("ValidatingAdmissionPolicy", spec), object("ValidatingAdmissionPolicyBinding", &binding)]
}

/// It matches no subresource, so neither a status nor a scale.
fn rule(group: &str, plural: &str, operations: &[&str]) -> Value {
    json!([{"apiGroups": [group], "apiVersions": ["*"], "resources": [plural], "operations": operations}])
}
