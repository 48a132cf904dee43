//! Finding out whether a pod is on the wrong node, and whether a replacement could land on a better one.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::try_join_all;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Node, NodeSelector, PersistentVolume, PersistentVolumeClaim, Pod, PodSpec},
};
use kube::{ResourceExt, api::ApiResource};
use trueup_api::StatefulRolloutSpec;
use trueup_plan::{NodeTrouble, Placement, Set};
use trueup_reconcile::{ApiError, Read};

use super::scheduling;
use crate::runtime::Pass;

pub async fn place(
    pass: &Pass<'_>,
    spec: &StatefulRolloutSpec,
    set: &StatefulSet,
    pods: &BTreeMap<u32, Pod>,
    facts: &mut Set,
) -> Result<(), ApiError> {
    let names: BTreeSet<&str> = pods.values().filter_map(node_of).collect();
    let reads: Vec<Read> = names.iter().map(|name| nodes().named(name).watched()).collect();
    let hosts: Vec<Option<Node>> = try_join_all(reads.iter().map(|read| pass.get(read))).await.map_err(with_remedy)?;
    let hosts: BTreeMap<&str, Node> =
        names.into_iter().zip(hosts).filter_map(|(name, node)| Some((name, node?))).collect();

    let is_preferred =
        |node: &Node| spec.preferred_nodes.iter().all(|(key, value)| node.labels().get(key) == Some(value));
    let must_leave = |node: &Node| spec.guard_evictions && scheduling::is_cordoned(node);
    let has_misfit = hosts.values().any(|host| must_leave(host) || !is_preferred(host));
    let all = if has_misfit || pods.values().any(is_unschedulable) { all_nodes(pass).await? } else { Vec::new() };

    let template = set.spec.as_ref().and_then(|spec| spec.template.spec.clone()).unwrap_or_default();
    for (pod, fact) in pods.values().zip(facts.pods.values_mut()) {
        if is_unschedulable(pod) {
            let anchors = volume_affinities(pass, pod).await?;
            fact.node_trouble = awaited(&all, &anchors, &template);
        }
        let Some(host) = node_of(pod).and_then(|name| hosts.get(name)) else { continue };
        // A pod that was unready before shows no sign of the loss itself.
        if scheduling::is_lost(host) && !fact.is_ready() {
            fact.node_trouble = Some(NodeTrouble::Lost(host.name_any()));
        }
        let others = || all.iter().filter(|node| node.metadata.name != host.metadata.name);
        let mut preferred: Vec<&Arc<Node>> = Vec::new();
        if !is_preferred(host) {
            preferred.extend(others().filter(|node| is_preferred(node) && scheduling::accepts(node, &template)));
        }
        if !preferred.is_empty() {
            let anchors = volume_affinities(pass, pod).await?;
            preferred.retain(|node| anchors.iter().all(|anchor| scheduling::satisfies(node, anchor)));
        }
        // A pod that its volume ties down goes too, or no drain of its node could end. An autoscaler adds a node only
        // for a pod that is pending.
        let has_way_out =
            || scheduling::is_being_removed(host) || others().any(|node| scheduling::accepts(node, &template));
        fact.placement = Some(Placement {
            node: host.name_any(),
            cordoned: must_leave(host),
            preferred: is_preferred(host),
            can_leave: must_leave(host) && has_way_out(),
            can_reach_preferred: !preferred.is_empty(),
        });
    }
    // Whatever else is said of such a pod is out of date, or follows from that.
    facts.pods.values_mut().filter(|pod| pod.node_trouble.is_some()).for_each(|pod| pod.trouble = None);
    Ok(())
}

fn with_remedy(error: ApiError) -> ApiError {
    let remedy = if error.is_forbidden() { "; the chart grants that with rbac.nodes=true" } else { "" };
    ApiError { why: format!("{}{remedy}", error.why), ..error }
}

fn nodes() -> Read {
    Read::cluster_wide(ApiResource::erase::<Node>(&()))
}

/// A command has no watch, and nor has an operator in its first moments.
async fn all_nodes(pass: &Pass<'_>) -> Result<Vec<Arc<Node>>, ApiError> {
    match pass.context.nodes.all() {
        Some(nodes) => Ok(nodes),
        None => Ok(pass.list(&nodes().watched()).await?.into_iter().map(Arc::new).collect()),
    }
}

fn is_unschedulable(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "PodScheduled" && condition.status == "False")
}

/// A node that would take the pod and its volumes but for its state, if there is none that does take them.
fn awaited(nodes: &[Arc<Node>], anchors: &[NodeSelector], pod: &PodSpec) -> Option<NodeTrouble> {
    let fits = |node: &&Arc<Node>| {
        anchors.iter().all(|anchor| scheduling::satisfies(node, anchor))
            && scheduling::suits(node, pod)
            && scheduling::tolerates_all(node, pod)
    };
    let is_shut_out = !anchors.is_empty() && !nodes.iter().filter(fits).any(|node| scheduling::takes_pods(node));
    let node = nodes.iter().find(fits).filter(|_| is_shut_out)?;
    let trouble = match scheduling::is_out_of_service(node) {
        true if scheduling::is_ready(node) => NodeTrouble::Fenced,
        // A node that is cordoned and down is most likely being upgraded.
        false if scheduling::is_cordoned(node) => NodeTrouble::Awaited,
        _ => NodeTrouble::HasVolume,
    };
    Some(trouble(node.name_any()))
}

/// Where the pod's volumes can be mounted. A local or zonal volume ties every replacement down too.
async fn volume_affinities(pass: &Pass<'_>, pod: &Pod) -> Result<Vec<NodeSelector>, ApiError> {
    let mut affinities: Vec<NodeSelector> = Vec::new();
    for mounted in pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()) {
        let Some(source) = &mounted.persistent_volume_claim else { continue };
        // Neither changes once the claim is bound, and that brings news of the pod.
        let claim = Read::all::<PersistentVolumeClaim>(&pass.name.namespace).named(&source.claim_name).watched();
        let claim: Option<PersistentVolumeClaim> = pass.get(&claim).await?;
        let Some(name) = claim.and_then(|claim| claim.spec?.volume_name) else { continue };
        let volume = Read::cluster_wide(ApiResource::erase::<PersistentVolume>(&())).named(&name).watched();
        let volume: Option<PersistentVolume> = pass.get(&volume).await?;
        affinities.extend(volume.and_then(|volume| volume.spec?.node_affinity?.required));
    }
    Ok(affinities)
}

fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}
