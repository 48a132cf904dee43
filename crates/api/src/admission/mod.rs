//! The admission policies. They refuse what no controller could put right afterwards, or could not judge, since it never
//! learns who made a request. They need no webhook, so nothing of ours can be down.

mod adopted;
mod rights;

pub use adopted::{UNFINISHED, adopted_set_policy, chart_policies};
pub use rights::{dataset_policy, journal_policy, postgres_policy, registry_policy, request_policy, rollout_policy};
use serde_json::{Value, json};

pub const GROUP: &str = "admissionregistration.k8s.io";

/// A policy and the binding that puts it in force.
pub type AdmissionPolicy = [Value; 2];

fn validating(name: &str, spec: &Value) -> AdmissionPolicy {
    bound("v1", "ValidatingAdmissionPolicy", name, spec, json!({"validationActions": ["Deny"]}))
}

fn mutating(version: &str, name: &str, mut spec: Value) -> AdmissionPolicy {
    spec["reinvocationPolicy"] = "IfNeeded".into();
    bound(version, "MutatingAdmissionPolicy", name, &spec, json!({}))
}

fn bound(version: &str, kind: &str, name: &str, spec: &Value, mut binding: Value) -> AdmissionPolicy {
    let (name, version) = (format!("{name}.trueup.dev"), format!("{GROUP}/{version}"));
    binding["policyName"] = name.as_str().into();
    if spec["paramKind"].is_object() {
        binding["paramRef"] = json!({"selector": {}, "parameterNotFoundAction": "Allow"});
    }
    let object = |kind: &str, spec: &Value| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec});
    [object(kind, spec), object(&format!("{kind}Binding"), &binding)]
}

/// It matches a subresource only if that is named.
fn rule(group: &str, plural: &str, operations: &[&str]) -> Value {
    json!([{"apiGroups": [group], "apiVersions": ["*"], "resources": [plural], "operations": operations}])
}
