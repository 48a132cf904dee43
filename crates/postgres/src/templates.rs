//! Upgrading the operator restarts nothing, so a workload keeps the pod template that an earlier trueup gave it until
//! the spec changes that template, the cluster is paused, or `rollout.updateTemplates` asks.

use kube_core::ResourceExt;
use serde_json::{Value, json};
use trueup_api::postgres::{InstanceSet, PgBouncer};

use crate::{
    cluster::Cluster,
    intent,
    manifests::{ChildKind, Edition, Manifest, members, pooler},
    store::Store,
};

/// The names of the workloads that keep an earlier template.
pub fn kept(cluster: &Cluster, store: &Store<'_>) -> Vec<String> {
    let sets = cluster.spec.instances.iter().map(|set| stateful_set(cluster, store, set, set.replicas));
    let pooler = cluster.spec.pooler().map(|spec| deployment(cluster, store, spec, spec.replicas));
    sets.chain(pooler).filter(|(_, is_kept)| *is_kept).map(|(manifest, _)| manifest.name).collect()
}

pub fn stateful_set(cluster: &Cluster, store: &Store<'_>, set: &InstanceSet, replicas: u32) -> (Manifest, bool) {
    let lineage = store.lineage(cluster);
    choose(cluster, store, |edition| members::stateful_set(cluster, set, replicas, edition, lineage.as_ref()))
}

pub fn deployment(cluster: &Cluster, store: &Store<'_>, spec: &PgBouncer, replicas: u32) -> (Manifest, bool) {
    let keys = store.get(ChildKind::Secret, &cluster.system_secret()).and_then(ResourceExt::uid).unwrap_or_default();
    choose(cluster, store, |edition| pooler::deployment(cluster, spec, replicas, &keys, edition))
}

/// The manifest to write, and whether it has an earlier template than today's.
fn choose(cluster: &Cluster, store: &Store<'_>, make: impl Fn(Edition) -> Manifest) -> (Manifest, bool) {
    let (first, latest) = (make(Edition::First), make(Edition::Latest));
    let is_kept = store.get(first.kind, &first.name).is_some_and(|live| {
        let replicas: &Value = &live.data["spec"]["replicas"];
        let mut unscaled = first.clone();
        unscaled.body["spec"]["replicas"] = json!(replicas);
        let is_unchanged = [first.clone(), unscaled].into_iter().any(|it| intent::was_written(cluster, it, live));
        is_unchanged && !(cluster.spec.pause && replicas == 0)
    });
    if is_kept && first != latest && !cluster.spec.rollout.update_templates { (first, true) } else { (latest, false) }
}
