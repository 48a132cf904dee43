//! `trueup wait` as the one line in a pipeline that says whether the deploy is running.

mod admission;
mod applied;
mod releases;
mod revisions;
mod selecting;
mod showing;

use std::path::PathBuf;

use trueup_testkit::Sandbox;

async fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await
}

/// The ways in which manifests reach a cluster. Each leaves other traces in `managedFields`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Tool {
    ClientSideApply,
    ServerSideApply,
    /// As a controller such as Flux's does it.
    ApplyAsController,
    Helm,
    /// As Helm 3 does it.
    ClientSideHelm,
}

impl Tool {
    async fn deploy(self, sandbox: &Sandbox, manifests: &str) {
        let file = chart(sandbox, manifests).join("templates/all.yaml");
        let chart = sandbox.path("chart");
        match self {
            Self::ClientSideApply => sandbox.kubectl("apply -f").arg(file),
            Self::ServerSideApply => sandbox.kubectl("apply --server-side -f").arg(file),
            Self::ApplyAsController => sandbox.kubectl("apply --server-side --field-manager gitops -f").arg(file),
            Self::Helm => sandbox.helm("upgrade --install shop").arg(chart),
            Self::ClientSideHelm => sandbox.helm("upgrade --install --server-side=false shop").arg(chart),
        }
        .await;
    }
}

/// Writes a chart of these manifests.
fn chart(sandbox: &Sandbox, manifests: &str) -> PathBuf {
    sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    // Helm takes a file that opens with a brace for a single JSON document.
    sandbox.write("chart/templates/all.yaml", format!("# The shop.\n{manifests}"));
    sandbox.path("chart")
}

/// Objects as one stream of YAML.
fn stream(objects: &[serde_json::Value]) -> String {
    objects.iter().map(|object| serde_saphyr::to_string(object).unwrap()).collect::<Vec<_>>().join("---\n")
}

/// The kubeconfig of a user who may read everything in the namespace, and change nothing.
async fn reader(sandbox: &Sandbox) -> PathBuf {
    sandbox.kubectl("create role reader --verb get,list,watch --resource *.*").await;
    sandbox.kubectl("create rolebinding reader --role reader --user reader").await;
    sandbox.until_allowed("reader", "list secrets").await;
    sandbox.kubeconfig_as("reader", &[])
}
