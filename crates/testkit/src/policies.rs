//! The admission policies for adopted sets. All tests share them, so a namespace opts out by a label.

use serde_json::json;

use crate::{Command, Sandbox};

const LABEL: &str = "lab.local/policies";

/// Which of them hold in a namespace that has opted out of the rest.
#[derive(Clone, Copy, Debug)]
pub enum Policies {
    /// As on a server that has no mutating policies.
    Validating,
    /// As where nobody has installed any.
    None,
}

impl Sandbox {
    pub(crate) async fn install_policies(&self) {
        let policies = Command::new(&self.built, "policies").env("KUBECONFIG", self.path("kubeconfig")).await.exits(0);
        self.kubectl("apply --server-side --force-conflicts -f -").stdin(policies.stdout.as_str()).await;
        let mutating = ["adopted-sets", "claimed-sets", "owned-counts", "set-progress"].map(|name| ("mutating", name));
        let mutating = mutating.into_iter().filter(|_| policies.stdout.contains("MutatingAdmissionPolicy"));
        for (kind, name) in
            mutating.chain(["adopted-sets", "claimed-sets", "owned-counts"].map(|name| ("validating", name)))
        {
            let exempt: &[&str] = if kind == "mutating" { &["Validating", "None"] } else { &["None"] };
            let selector = json!({"matchExpressions": [{"key": LABEL, "operator": "NotIn", "values": exempt}]});
            let patch = json!({"spec": {"matchResources": {"namespaceSelector": selector}}}).to_string();
            self.kubectl(&format!("patch {kind}admissionpolicybinding {name}.trueup.dev --type merge -p"))
                .arg(patch)
                .await;
        }
    }

    /// Leaves only these in force here. Call it before any set is made.
    pub async fn keep_policies(&self, policies: Policies) {
        let labels = json!({LABEL: format!("{policies:?}")});
        self.patch(&format!("namespace/{}", self.namespace()), json!({"metadata": {"labels": labels}})).await;
    }

    /// The lab has none before Kubernetes 1.34. A test that needs them says that it was skipped.
    pub async fn has_mutating_policies(&self) -> bool {
        let has_any = self.kubectl("get mutatingadmissionpolicies").may_fail().await.code == 0;
        if !has_any {
            eprintln!("skipped: this version of Kubernetes has no MutatingAdmissionPolicy");
        }
        has_any
    }
}
