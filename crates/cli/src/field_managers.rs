//! Who manages a StatefulSet's fields. Charts and manifests are applied again, and must not trip over trueup.

use k8s_openapi::{api::apps::v1::StatefulSet, apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::{Value, json};
use trueup_api::names::MANAGER;

use crate::{output::remark, target::NamespaceClient};

const KUBECTL: &str = "kubectl-client-side-apply";
/// These are commands that somebody typed, with no manifest to apply again.
const BY_HAND: [&str; 2] = ["kubectl-edit", "kubectl-patch"];
const ATTEMPTS: usize = 5;

/// Prints the edit that a chart or manifest needs, if it has a say in the strategy of `set` and wants another type.
pub fn advise(set: &StatefulSet, wanted: &Value) {
    let Some(manager) = conflicting_manager(&json!(set), &wanted["type"]) else { return };
    let risk =
        if wanted["type"] == "OnDelete" { "would undo the adoption" } else { "leaves nothing to update its pods" };
    remark(&format!(
        "warning: {manager} manages the updateStrategy of {}, and an apply that sets it back {risk}.",
        set.name_any()
    ));
    remark("In the chart or manifest, replace the whole field, rollingUpdate included, with:");
    let edit = serde_saphyr::to_string(&json!({"updateStrategy": wanted})).unwrap_or_default();
    edit.lines().for_each(|line| remark(&format!("  {line}")));
}

/// Helm's client-side upgrades go by its own record of the release, which is not ours to edit.
pub fn advise_on_helm(set: &StatefulSet) {
    let is_client_side = |entry: &ManagedFieldsEntry| {
        entry.manager.as_deref() == Some("helm") && entry.operation.as_deref() == Some("Update")
    };
    if set.managed_fields().iter().any(is_client_side) {
        remark(&format!(
            "Helm upgrades {} client-side, so taking replicas out of the chart will be refused; \
             make that upgrade with Helm 4 and --server-side=true",
            set.name_any()
        ));
    }
}

fn conflicting_manager(set: &Value, wanted_type: &Value) -> Option<String> {
    let conflicts = |strategy: &Value| !strategy.is_null() && strategy["type"] != *wanted_type;
    // kubectl is credited with the defaults too, but its own record tells what the manifest says.
    let applied = set["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"].as_str();
    let applied = applied.and_then(|text| serde_json::from_str::<Value>(text).ok());
    if applied.is_some_and(|manifest| conflicts(&manifest["spec"]["updateStrategy"])) {
        return Some(KUBECTL.into());
    }
    let entries = set["metadata"]["managedFields"].as_array().filter(|_| conflicts(&set["spec"]["updateStrategy"]))?;
    let owners = entries.iter().filter(|entry| !entry["fieldsV1"]["f:spec"]["f:updateStrategy"].is_null());
    let mut managers = owners.filter_map(|entry| entry["manager"].as_str());
    managers.find(|manager| ![MANAGER, KUBECTL].contains(manager) && !BY_HAND.contains(manager)).map(String::from)
}

/// Gives up every field of the set that trueup has written, so that no later server-side apply conflicts with it.
pub async fn disown(namespace: &NamespaceClient, name: &str) -> anyhow::Result<()> {
    let mut attempt = 1;
    loop {
        let set = namespace.set(name).await?;
        let (ours, others): (Vec<_>, Vec<_>) =
            set.managed_fields().iter().partition(|entry| entry.manager.as_deref() == Some(MANAGER));
        if ours.is_empty() {
            return Ok(());
        }
        let patch = json!({"metadata": {"resourceVersion": set.resource_version(), "managedFields": others}});
        let (api, params, patch) = (namespace.sets(), PatchParams::default(), Patch::Merge(patch));
        match namespace
            .kube
            .send(format!("give up the fields of StatefulSet {name}"), api.patch(name, &params, &patch))
            .await
        {
            // The set's controller is writing its status just now.
            Err(error) if error.is_conflict() && attempt < ATTEMPTS => attempt += 1,
            patched => return Ok(patched.map(drop)?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_manager_that_will_come_back_conflicts() {
        let conflict_with = |manager: &str| {
            let entry = json!({"manager": manager, "fieldsV1": {"f:spec": {"f:updateStrategy": {}}}});
            let spec = json!({"updateStrategy": {"type": "RollingUpdate"}});
            conflicting_manager(&json!({"metadata": {"managedFields": [entry]}, "spec": spec}), &json!("OnDelete"))
        };
        assert_eq!(conflict_with("helm").as_deref(), Some("helm"));
        assert_eq!(["kubectl-patch", "kubectl-edit", MANAGER].map(conflict_with), [None, None, None]);
    }
}
