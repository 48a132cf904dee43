//! What the cluster says of itself, as plain values.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    client::{ApiReader, Error},
    version::Version,
};
use crate::RolledPod;

#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct SearchCluster {
    pub uuid: Option<String>,
    pub nodes: Vec<SearchNode>,
    pub shards: Vec<Shard>,
    pub settings: ClusterSettings,
    pub votes: Votes,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct SearchNode {
    pub id: String,
    pub name: String,
    pub ip: IpAddr,
    pub version: Version,
    #[serde(rename = "node.role")]
    roles: String,
    // Each product knows one of these columns, and skips the other.
    master: Option<String>,
    cluster_manager: Option<String>,
}

impl SearchNode {
    pub fn is_manager(&self) -> bool {
        self.roles.contains('m')
    }

    /// A voting-only node counts towards the quorum, and can never lead.
    pub fn is_electable(&self) -> bool {
        self.is_manager() && !self.roles.contains('v')
    }

    /// Its place in an upgrade: frozen, cold, warm, hot, the others, managers. Of several tiers, the coldest counts.
    pub fn tier(&self) -> i32 {
        let tier = "fcwh".chars().zip(0..).find(|(role, _)| self.roles.contains(*role)).map_or(4, |(_, tier)| tier);
        if self.is_manager() { 5 } else { tier }
    }

    pub fn is_elected(&self) -> bool {
        [&self.master, &self.cluster_manager].into_iter().flatten().any(|mark| mark == "*")
    }
}

/// One copy of one shard. A copy that is relocating is one row, with its source's `id`.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Shard {
    pub index: String,
    #[serde(rename = "shard")]
    pub number: String,
    prirep: String,
    pub state: String,
    pub id: Option<String>,
    /// A name, or `SOURCE -> IP ID TARGET`.
    node: Option<String>,
    #[serde(rename = "unassigned.details")]
    why_unassigned: Option<String>,
    #[serde(rename = "unassigned.reason")]
    cause: Option<String>,
}

impl Shard {
    pub fn is_primary(&self) -> bool {
        self.prirep == "p"
    }

    /// OpenSearch's search replicas, marked `s`, can never become primaries.
    fn can_take_over(&self) -> bool {
        self.is_active() && matches!(self.prirep.as_str(), "p" | "r")
    }

    pub fn is_active(&self) -> bool {
        matches!(self.state.as_str(), "STARTED" | "RELOCATING")
    }

    pub fn is_unassigned(&self) -> bool {
        self.state == "UNASSIGNED"
    }

    /// Whether it is a primary that once held data, and that no member has.
    pub fn is_lost(&self) -> bool {
        self.is_primary() && self.is_unassigned() && self.cause.as_deref() != Some("INDEX_CREATED")
    }

    /// Whether the copy is on this node, or on its way there.
    pub fn involves(&self, node: &SearchNode) -> bool {
        let target = self.node.as_deref().and_then(|node| node.split_once(" -> "));
        self.id.as_ref() == Some(&node.id)
            || target.is_some_and(|(_, target)| target.split(' ').any(|word| word == node.id))
    }

    /// A restarted node looks empty while its shards are unassigned. Any lost primary could be on its disk.
    pub fn could_belong_to(&self, node: &SearchNode) -> bool {
        self.is_unassigned()
            && (self.is_primary() || self.why_unassigned.as_ref().is_some_and(|why| why.contains(&node.id)))
    }

    pub fn label(&self) -> String {
        format!("shard {} of index {}", self.number, self.index)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct ClusterSettings {
    persistent: BTreeMap<String, Value>,
    transient: BTreeMap<String, Value>,
    /// Those of the elected manager's configuration file, which either of the others hides.
    #[serde(default)]
    configured: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SettingScope {
    Persistent,
    Transient,
}

impl ClusterSettings {
    pub fn get(&self, scope: SettingScope, key: &str) -> Option<&Value> {
        if scope == SettingScope::Transient { self.transient.get(key) } else { self.persistent.get(key) }
    }

    /// Where a setting has to be written to take effect, and its value there. A transient value hides the other.
    pub fn in_effect(&self, key: &str) -> (SettingScope, Value) {
        let scope = if self.transient.contains_key(key) { SettingScope::Transient } else { SettingScope::Persistent };
        (scope, self.get(scope, key).cloned().unwrap_or_default())
    }

    /// The value that holds if the cluster's own is `set`, which may be null.
    pub fn or_configured<'a>(&'a self, key: &str, set: &'a Value) -> &'a Value {
        self.configured.get(key).filter(|_| set.is_null()).unwrap_or(set)
    }

    pub fn keys_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.persistent.iter().filter(move |(key, _)| key.starts_with(prefix))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Votes {
    #[serde(rename = "last_committed_config")]
    pub voters: Vec<String>,
    #[serde(rename = "voting_config_exclusions", default)]
    pub excluded: Vec<Excluded>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Excluded {
    pub node_id: String,
}

impl SearchCluster {
    pub async fn read(client: &impl ApiReader) -> Result<Self, Error> {
        // Settings first: once they are seen to exclude a node, no shard can have arrived there after the table.
        let mut settings: ClusterSettings = client.get("/_cluster/settings?flat_settings=true").await?;
        let shards = shards(client).await?;
        // Nodes after shards: one that is still a member was one when its shards were counted.
        let nodes = nodes(client).await?;
        settings.configured = configured(client, &nodes).await?;
        // No index has such a name, which saves the manager from sending every mapping only to have it filtered out.
        let state: Value = client
            .get("/_cluster/state/metadata/NONE*?filter_path=metadata.cluster_uuid,metadata.cluster_coordination")
            .await?;
        let votes = Votes::deserialize(&state["metadata"]["cluster_coordination"]);
        Ok(Self {
            uuid: state["metadata"]["cluster_uuid"].as_str().map(Into::into),
            nodes,
            shards,
            settings,
            votes: votes.map_err(|_| "the cluster shows no voting configuration".to_owned())?,
        })
    }

    pub fn has_node(&self, id: &str) -> bool {
        self.nodes.iter().any(|node| node.id == id)
    }

    pub fn lost_primary(&self) -> Option<&Shard> {
        self.shards.iter().find(|shard| shard.is_primary() && !shard.is_active())
    }

    pub fn inactive(&self) -> impl Iterator<Item = &Shard> {
        self.shards.iter().filter(|shard| !shard.is_active())
    }

    /// A shard that would be unavailable while this node is away.
    pub fn only_copy_on(&self, node: &SearchNode) -> Option<&Shard> {
        let elsewhere = self.shards.iter().filter(|shard| shard.can_take_over() && !shard.involves(node));
        let elsewhere: BTreeSet<(&str, &str)> = elsewhere.map(|s| (&*s.index, &*s.number)).collect();
        self.shards.iter().find(|shard| shard.involves(node) && !elsewhere.contains(&(&*shard.index, &*shard.number)))
    }

    /// Whether this copy's primary is on a newer node, so that this node could not get it back.
    pub fn has_outgrown(&self, shard: &Shard, node: &SearchNode) -> bool {
        let is_its_primary = |other: &&Shard| {
            other.is_primary() && other.is_active() && (&other.index, &other.number) == (&shard.index, &shard.number)
        };
        let holder = self.shards.iter().find(is_its_primary).and_then(|primary| primary.id.as_ref());
        self.nodes.iter().any(|other| Some(&other.id) == holder && other.version.is_newer_than(node.version))
    }

    pub fn has_mixed_versions(&self) -> bool {
        self.nodes.windows(2).any(|pair| pair[0].version != pair[1].version)
    }
}

/// The allocator runs on the elected manager, with that node's configuration.
async fn configured(client: &impl ApiReader, nodes: &[SearchNode]) -> Result<BTreeMap<String, Value>, Error> {
    let id = nodes.iter().find(|node| node.is_elected()).map_or("", |node| &node.id);
    let info: Value = client.get(&format!("/_nodes/{id}/settings?flat_settings=true")).await?;
    let settings = BTreeMap::deserialize(&info["nodes"][id]["settings"]);
    Ok(settings.map_err(|_| "the elected manager does not show its settings".to_owned())?)
}

/// A request about all indices fails if one has a metadata block, and then the error names that index.
pub(super) async fn get_unless_blocked<T: DeserializeOwned>(client: &impl ApiReader, path: &str) -> Result<T, Error> {
    /// The number by which the cluster knows `index.blocks.metadata`.
    const METADATA_BLOCK: &str = "9";
    let error = match client.get(path).await {
        Err(error) if error.kind.as_deref() == Some("cluster_block_exception") => error,
        answer => return answer,
    };
    let state: Value = client.get("/_cluster/state/blocks").await.unwrap_or_default();
    let mut indices = state["blocks"]["indices"].as_object().into_iter().flatten();
    Err(match indices.find(|(_, blocks)| blocks[METADATA_BLOCK].is_object()) {
        Some((index, _)) => format!("{error}: set index.blocks.metadata of index {index} to false").into(),
        None => error,
    })
}

/// Whether a snapshot is copying a shard from this node. It would be left partial if the node went.
pub(super) async fn is_in_snapshot(client: &impl ApiReader, node: &SearchNode) -> Result<bool, Error> {
    fn values(object: &Value) -> impl Iterator<Item = &Value> {
        object.as_object().into_iter().flat_map(|object| object.values())
    }
    let status: Value = client.get("/_snapshot/_status").await?;
    let snapshots =
        status["snapshots"].as_array().ok_or_else(|| "the cluster shows no list of snapshots".to_owned())?;
    let indices = snapshots.iter().flat_map(|snapshot| values(&snapshot["indices"]));
    let mut shards = indices.flat_map(|index| values(&index["shards"]));
    Ok(shards.any(|shard| shard["node"] == node.id && shard["stage"] != "DONE" && shard["stage"] != "FAILURE"))
}

pub(super) async fn shards(client: &impl ApiReader) -> Result<Vec<Shard>, Error> {
    const PATH: &str =
        "/_cat/shards?format=json&h=index,shard,prirep,state,id,node,unassigned.details,unassigned.reason";
    let shards: Vec<Shard> = get_unless_blocked(client, PATH).await?;
    // An unknown column is skipped in silence, and without this one every node would look empty.
    if shards.iter().any(|shard| shard.id.is_none() && !shard.is_unassigned()) {
        return Err("the cluster does not say which node holds each shard".to_owned().into());
    }
    Ok(shards)
}

pub(super) async fn nodes(client: &impl ApiReader) -> Result<Vec<SearchNode>, Error> {
    let nodes: Vec<SearchNode> = client
        .get("/_cat/nodes?format=json&full_id=true&h=id,name,ip,version,node.role,master,cluster_manager")
        .await?;
    // A node that is cut off may answer from its own copy of the state, which is then stale.
    if !nodes.iter().any(SearchNode::is_elected) {
        return Err("the node that answered knows of no elected manager".to_owned().into());
    }
    Ok(nodes)
}

pub(super) fn node_of<'a>(nodes: &'a [SearchNode], pod: &RolledPod) -> Option<&'a SearchNode> {
    node_at(nodes, &pod.name, &pod.ips)
}

/// A pod's node is the one at its address. A name alone could be a namesake's in another namespace.
pub(super) fn node_at<'a>(nodes: &'a [SearchNode], pod: &str, ips: &[IpAddr]) -> Option<&'a SearchNode> {
    let at_address: Vec<&SearchNode> = nodes.iter().filter(|node| ips.contains(&node.ip)).collect();
    match at_address[..] {
        [only] => Some(only),
        _ => at_address.into_iter().find(|node| node.name == pod),
    }
}

/// Whether each data path of this node is, in this pod, on a volume that outlives it.
pub(super) async fn keeps_its_data(client: &impl ApiReader, id: &str, pod: &RolledPod) -> Result<bool, Error> {
    #[derive(Deserialize)]
    struct Stats {
        nodes: BTreeMap<String, Value>,
    }
    let stats: Stats = client.get(&format!("/_nodes/{id}/stats/fs")).await?;
    let paths = stats.nodes.values().next().and_then(|node| node["fs"]["data"].as_array());
    let paths = paths.ok_or_else(|| format!("node {id} does not say where its data is"))?;
    Ok(!paths.is_empty() && paths.iter().all(|data| data["path"].as_str().is_some_and(|path| pod.persists(path))))
}
