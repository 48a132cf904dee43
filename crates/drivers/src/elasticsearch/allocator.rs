//! Asking the allocator why a shard stays where it is.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{
    client::{Error, SearchClient},
    cluster::{SearchCluster, Shard},
};
use crate::Namespace;

/// The deciders that keep a copy off a node older than its primary's. Only Elasticsearch has the second.
pub(super) const VERSION_DECIDERS: [&str; 2] = ["node_version", "index_version"];
/// Each explanation costs the elected manager a request, and an upgrade can leave thousands of replicas unassigned.
pub(super) const MAX_EXPLAINED: usize = 20;

#[derive(Debug, Deserialize)]
pub(super) struct AllocationExplanation {
    can_allocate: Option<String>,
    can_move_to_other_node: Option<String>,
    #[serde(rename = "allocate_explanation")]
    why_unassigned: Option<String>,
    #[serde(rename = "move_explanation")]
    why_unmoved: Option<String>,
    #[serde(default)]
    node_allocation_decisions: Vec<NodeDecision>,
}

#[derive(Debug, Deserialize)]
struct NodeDecision {
    node_name: String,
    #[serde(rename = "node_decision")]
    answer: String,
    #[serde(default)]
    deciders: Vec<Decider>,
}

#[derive(Debug, Deserialize)]
struct Decider {
    #[serde(rename = "decider")]
    name: String,
    decision: String,
    explanation: String,
}

pub(super) async fn explain(
    client: &SearchClient<'_, impl Namespace>,
    shard: &Shard,
) -> Result<AllocationExplanation, Error> {
    let number: u32 = shard.number.parse().map_err(|_| format!("{} has no number", shard.label()))?;
    let mut which = json!({"index": shard.index, "shard": number, "primary": shard.is_primary()});
    if let Some(id) = &shard.id {
        which["current_node"] = id.as_str().into();
    }
    client.send(Method::POST, "/_cluster/allocation/explain", Some(&which)).await
}

impl AllocationExplanation {
    /// Whether the shard has nowhere to go, as opposed to waiting for its turn.
    pub fn is_stuck(&self) -> bool {
        // A move that is only throttled is a "no" too, so the nodes' own answers have to tell the two apart.
        let cannot_move = self.can_move_to_other_node.as_deref() == Some("no")
            && self.node_allocation_decisions.iter().all(|node| node.answer == "no");
        cannot_move || self.can_allocate.as_deref() == Some("no")
    }

    /// Whether some node refuses the shard by these deciders, and otherwise at most for having a copy.
    pub fn is_held_only_by(&self, deciders: &[&str]) -> bool {
        self.node_allocation_decisions.iter().any(|node| {
            let mut refusals = node.deciders.iter().filter(|d| d.decision == "NO" && d.name != "same_shard").peekable();
            refusals.peek().is_some() && refusals.all(|decider| deciders.contains(&decider.name.as_str()))
        })
    }

    fn refusals(&self) -> impl Iterator<Item = (&str, &Decider)> {
        let deciders =
            self.node_allocation_decisions.iter().flat_map(|node| node.deciders.iter().map(|d| (&*node.node_name, d)));
        deciders.filter(|(_, decider)| decider.decision == "NO")
    }

    /// The allocator's own words. That a node already has a copy is the least telling refusal.
    pub fn describe(&self, shard: &Shard) -> String {
        let summary = self.why_unmoved.as_ref().or(self.why_unassigned.as_ref()).map_or("", String::as_str);
        let refusal = self.refusals().min_by_key(|(node, decider)| (decider.name == "same_shard", *node));
        let detail =
            refusal.map(|(node, decider)| format!("; node {node}: {}", decider.explanation)).unwrap_or_default();
        format!("{}: {summary}{detail}", shard.label())
    }
}

/// What keeps the cluster from having recovered.
pub(super) enum Unrecovered {
    UnderWay { remaining: u64 },
    Stuck(String),
}

/// A primary on a newer node can have no replica on an older one, so a version upgrade rightly leaves the cluster
/// yellow until more nodes have been upgraded. Waiting for green there would never end.
pub(super) async fn unrecovered(
    client: &SearchClient<'_, impl Namespace>,
    cluster: &SearchCluster,
) -> Result<Option<Unrecovered>, Error> {
    let under_way = Unrecovered::UnderWay { remaining: cluster.inactive().count() as u64 };
    if !cluster.inactive().all(Shard::is_unassigned) {
        return Ok(Some(under_way));
    }
    for shard in cluster.lost_primary().into_iter().chain(cluster.inactive()).take(MAX_EXPLAINED) {
        let explanation = explain(client, shard).await?;
        let awaits_upgrade = cluster.has_mixed_versions()
            && explanation.refusals().any(|(_, decider)| VERSION_DECIDERS.contains(&decider.name.as_str()));
        match (shard.is_primary(), explanation.is_stuck()) {
            (false, true) if awaits_upgrade => {}
            (false, false) => return Ok(Some(under_way)),
            _ => {
                let why = format!("the cluster has unassigned {}", explanation.describe(shard));
                return Ok(Some(Unrecovered::Stuck(why)));
            }
        }
    }
    Ok(None)
}
