//! Finding out whether a pod is on the wrong node, and whether a replacement could land on a better one.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Node, NodeSelector, PersistentVolume, PersistentVolumeClaim, Pod},
};
use kube::{ResourceExt, api::ApiResource, core::Selector};
use trueup_api::StatefulRolloutSpec;
use trueup_plan::{Placement, Set};

use trueup_reconcile::{ApiError, Read};

use super::scheduling;
use crate::runtime::Pass;

/// Nodes and volumes are cluster-wide, so they are read only for a spec that needs them.
pub async fn place(
    pass: &Pass<'_>,
    spec: &StatefulRolloutSpec,
    set: &StatefulSet,
    pods: &BTreeMap<u32, Pod>,
    facts: &mut Set,
) -> Result<(), ApiError> {
    if !spec.guard_evictions && spec.preferred_nodes.is_empty() {
        return Ok(());
    }
    let nodes = || Read::cluster_wide(ApiResource::erase::<Node>(&()));
    let names: BTreeSet<&str> = pods.values().filter_map(node_of).collect();
    let reads: Vec<Read> = names.iter().map(|name| nodes().named(name)).collect();
    let hosts: Vec<Option<Node>> = try_join_all(reads.iter().map(|read| pass.get(read))).await?;
    let hosts: BTreeMap<&str, Node> =
        names.into_iter().zip(hosts).filter_map(|(name, node)| Some((name, node?))).collect();

    let is_preferred =
        |node: &Node| spec.preferred_nodes.iter().all(|(key, value)| node.labels().get(key) == Some(value));
    let must_leave = |node: &Node| spec.guard_evictions && scheduling::is_cordoned(node);
    let others: Vec<Node> = if hosts.values().any(must_leave) {
        pass.list(&nodes()).await?
    } else if hosts.values().all(is_preferred) {
        Vec::new()
    } else {
        let labels = Selector::from_iter(spec.preferred_nodes.clone());
        pass.list(&nodes().labels(labels.to_string())).await?
    };

    let template = set.spec.as_ref().and_then(|spec| spec.template.spec.clone()).unwrap_or_default();
    for (pod, fact) in pods.values().zip(facts.pods.values_mut()) {
        let Some(host) = node_of(pod).and_then(|name| hosts.get(name)) else { continue };
        let mut fitting: Vec<&Node> = Vec::new();
        if must_leave(host) || !is_preferred(host) {
            fitting.extend(others.iter().filter(|node| scheduling::accepts(node, &template)));
        }
        if !fitting.is_empty() {
            let anchors = volume_affinities(pass, pod).await?;
            fitting.retain(|node| anchors.iter().all(|anchor| scheduling::satisfies(node, anchor)));
        }
        fact.placement = Some(Placement {
            node: host.name_any(),
            cordoned: must_leave(host),
            preferred: is_preferred(host),
            can_leave: !fitting.is_empty(),
            can_reach_preferred: fitting.into_iter().any(is_preferred),
        });
    }
    Ok(())
}

/// Where the pod's volumes can be mounted. A local or zonal volume ties every replacement down too.
async fn volume_affinities(pass: &Pass<'_>, pod: &Pod) -> Result<Vec<NodeSelector>, ApiError> {
    let mut affinities: Vec<NodeSelector> = Vec::new();
    for mounted in pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()) {
        let Some(source) = &mounted.persistent_volume_claim else { continue };
        let claim = Read::all::<PersistentVolumeClaim>(&pass.name.namespace).named(&source.claim_name);
        let claim: Option<PersistentVolumeClaim> = pass.get(&claim).await?;
        let Some(name) = claim.and_then(|claim| claim.spec?.volume_name) else { continue };
        let volume = Read::cluster_wide(ApiResource::erase::<PersistentVolume>(&())).named(&name);
        let volume: Option<PersistentVolume> = pass.get(&volume).await?;
        affinities.extend(volume.and_then(|volume| volume.spec?.node_affinity?.required));
    }
    Ok(affinities)
}

fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}
