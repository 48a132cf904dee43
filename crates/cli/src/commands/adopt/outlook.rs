//! What will become of an adopted set when its chart or manifest is applied again.

use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::json;
use trueup_api::names::ADOPTED;

use crate::{field_managers, output::remark, target::NamespaceClient};

const INSTALL: &str = "`trueup policies | kubectl apply -f -` lets a chart stay as it is, on Kubernetes 1.36 or with the \
    feature gate MutatingAdmissionPolicy";

/// It tries such an apply as a dry run, which shows the policies' effect and takes no right to read them.
/// `set` is as it was before the adoption.
pub async fn tell(namespace: &NamespaceClient, set: &StatefulSet, is_adopted: bool) {
    let (name, api) = (set.name_any(), namespace.sets());
    let patch =
        json!({"metadata": {"labels": {ADOPTED: "true"}}, "spec": {"updateStrategy": {"type": "RollingUpdate"}}});
    let params = PatchParams { dry_run: true, field_manager: Some("trueup-dry-run".into()), ..PatchParams::default() };
    let tried =
        namespace.kube.send(format!("try StatefulSet {name}"), api.patch(&name, &params, &Patch::Merge(patch))).await;
    let risk = match tried {
        Ok(tried) if json!(tried)["spec"]["updateStrategy"]["type"] == "OnDelete" => return,
        Err(error) if error.why.contains("off OnDelete") => "is refused",
        Ok(_) if is_adopted => "takes the set back with no warning, and Kubernetes replaces its pods with no drain",
        _ => "may be refused",
    };
    remark(&format!(
        "warning: no policy keeps {name} OnDelete, so an apply that states another strategy {risk}. Helm's --wait will \
         return before any pod is replaced; use `trueup wait`. {INSTALL}."
    ));
    field_managers::advise(set, &json!({"type": "OnDelete"}));
}
