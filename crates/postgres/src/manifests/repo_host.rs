//! The pod that serves the repositories which are on volumes.

use serde_json::{Value, json};
use trueup_api::postgres::{Placement, Repo};
use trueup_reconcile::json::merge;

use super::{ChildKind, Edition, Manifest, Pod, beside_members, programs};
use crate::cluster::Cluster;

/// Of its pod, and of the repositories' claims.
pub const COMPONENT: &str = "repo";
const PORT: u16 = 8432;

pub fn placement(cluster: &Cluster) -> Placement {
    let own = cluster.spec.pgbackrest().map(|spec| spec.repo_host.clone());
    own.filter(|own| *own != Placement::default()).unwrap_or_else(|| beside_members(cluster))
}

pub fn claim_name(cluster: &Cluster, repo: &Repo) -> String {
    cluster.child(&repo.name)
}

pub fn volume(cluster: &Cluster, repo: &Repo) -> Value {
    json!({"name": repo.name, "persistentVolumeClaim": {"claimName": claim_name(cluster, repo)}})
}

/// pgBackRest talks only to its own version, so `image` is the primary's.
pub fn manifests(cluster: &Cluster, image: &str) -> [Manifest; 2] {
    let (name, selector) = (cluster.child(COMPONENT), cluster.selector(COMPONENT));
    let repos = cluster.spec.repos().iter().filter(|repo| repo.volume.is_some());
    let paths: Vec<(String, Value)> = repos.map(|repo| (programs::repo_path(repo), volume(cluster, repo))).collect();
    let mut volumes =
        vec![programs::volume(cluster), programs::repo_keys(cluster), ("/tmp", json!({"name": "tmp", "emptyDir": {}}))];
    volumes.extend(paths.iter().map(|(path, volume)| (path.as_str(), volume.clone())));
    let container = json!({
        "image": image,
        "command": programs::command(&["serve"]),
        "ports": [{"name": "pgbackrest", "containerPort": PORT}],
        // It logs each connection that has no certificate, so there is no later probe.
        "startupProbe": {"tcpSocket": {"port": PORT}, "periodSeconds": 1, "failureThreshold": 120},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    let pod = Pod { component: COMPONENT, placement: &placement(cluster), keys: &[], container, volumes };
    let mut template = pod.template(cluster, Edition::First);
    merge(&mut template["spec"], json!({"automountServiceAccountToken": false, "terminationGracePeriodSeconds": 1}));
    let deployment = json!({
        "replicas": 1,
        "selector": {"matchLabels": selector},
        "strategy": {"type": "Recreate"},
        "template": template,
    });
    let port = json!({"name": "pgbackrest", "port": PORT, "protocol": "TCP"});
    [
        (ChildKind::Service, json!({"type": "ClusterIP", "selector": selector, "ports": [port]})),
        (ChildKind::Deployment, deployment),
    ]
    .map(|(kind, spec)| Manifest { kind, name: name.clone(), body: json!({"spec": spec}) })
}
