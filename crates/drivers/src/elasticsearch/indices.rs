//! What the autoscaler reads and writes: the indices, where their shards are, and their replicas.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use trueup_api::{IndexChange, Quantity};
use trueup_dataset::autoscaler::{DataNode, IndexLayout, Layout, Written};

use super::{
    ApiReader, Error, SearchClient,
    cluster::{self, node_of},
};
use crate::{Namespace, RolledPod};

/// Without `expand_wildcards`, hidden indices such as a data stream's would be left out.
const SETTINGS: &str = "/_all/_settings/index.number_of_*,index.auto_expand_replicas,index.blocks.read_only*?expand_wildcards=all&flat_settings=true";
/// The blocks under which an index takes no new setting. The second is set when a disk is nearly full.
const BLOCKS: [&str; 2] = ["index.blocks.read_only", "index.blocks.read_only_allow_delete"];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Deserialize)]
struct Configured {
    settings: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Disk {
    id: String,
    #[serde(rename = "disk.used_percent")]
    used: Option<String>,
}

/// The work that the cluster's manager has yet to do.
#[derive(Deserialize)]
struct Backlog {
    number_of_pending_tasks: u64,
    number_of_in_flight_fetch: u64,
}

/// Reads the cluster as the data set with these pods sees it. Each pod that is no member is a stray.
pub async fn layout(client: &impl ApiReader, pods: &[RolledPod]) -> Result<Layout, Error> {
    // Settings before shards: a replica that the settings show is in the table too, if only as unassigned.
    let configured: BTreeMap<String, Configured> = cluster::get_unless_blocked(client, SETTINGS).await?;
    // A new replica stays unassigned while the manager asks the nodes for old copies of it, and then decides. If it had
    // neither to do before the shards were read, one that is unassigned there has no node to go to.
    let backlog: Backlog = client.get("/_cluster/health").await?;
    let shards = cluster::shards(client).await?;
    let members = cluster::nodes(client).await?;
    let disks: Vec<Disk> = client.get("/_cat/nodes?format=json&full_id=true&h=id,disk.used_percent").await?;

    let is_recovering = backlog.number_of_pending_tasks > 0 || backlog.number_of_in_flight_fetch > 0;
    let mut layout = Layout { is_recovering, ..Layout::default() };
    let mut ours: Vec<&cluster::SearchNode> = Vec::new();
    for pod in pods {
        let Some(node) = node_of(&members, pod) else {
            layout.strays.push(pod.name.clone());
            continue;
        };
        let disk = disks.iter().find(|disk| disk.id == node.id).and_then(|disk| Quantity::parse(disk.used.as_ref()?));
        layout.nodes.push(DataNode { pod: pod.name.clone(), disk });
        ours.push(node);
    }

    let mut indices: BTreeMap<&str, IndexLayout> = BTreeMap::new();
    for (name, Configured { settings }) in &configured {
        let number = |key: &str| {
            settings.get(key).and_then(|text| text.parse().ok()).ok_or_else(|| format!("index {name} shows no {key}"))
        };
        let block = BLOCKS.into_iter().find(|block| settings.get(*block).is_some_and(|value| value == "true"));
        let index = IndexLayout {
            refusal: block.map(|block| format!("it has {block}")),
            name: name.clone(),
            primaries: number("index.number_of_shards")?,
            replicas: number("index.number_of_replicas")?,
            expands: settings.get("index.auto_expand_replicas").is_some_and(|range| range != "false"),
            ..IndexLayout::default()
        };
        indices.insert(name, index);
    }
    for shard in &shards {
        layout.is_recovering |= matches!(shard.state.as_str(), "INITIALIZING" | "RELOCATING");
        let Some(index) = indices.get_mut(shard.index.as_str()) else { continue };
        let is_here = ours.iter().any(|node| shard.involves(node));
        index.is_here |= is_here;
        index.copies_elsewhere += u32::from(!is_here && !shard.is_unassigned());
        index.lacks_primary |= !shard.is_active() && shard.is_primary();
        index.lacks_replica |= !shard.is_active() && !shard.is_primary();
    }
    layout.indices = indices.into_values().collect();
    Ok(layout)
}

/// Tries each index, for as long as the cluster answers. One that has been deleted meanwhile needs no change.
pub async fn set_replicas(client: &SearchClient<'_, impl Namespace>, changes: &[IndexChange]) -> Written {
    let mut written = Written::default();
    for IndexChange { index, to, .. } in changes {
        let path = format!("/{}/_settings", utf8_percent_encode(index, ESCAPED));
        let Err(error) = client.put(&path, &json!({"index": {"number_of_replicas": to}})).await else { continue };
        match error.status {
            Some(404) => {}
            Some(400 | 403) => drop(written.refused.insert(index.clone(), error.into())),
            Some(_) => written.failure = Some(error.into()),
            None => return Written { failure: Some(error.into()), ..written },
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;
    use serde_json::{Value, from_value};

    use super::*;

    /// Has one replica that is unassigned, and this health.
    struct Yellow(Value);

    impl ApiReader for Yellow {
        async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
            let settings = json!({"index.number_of_shards": "1", "index.number_of_replicas": "1"});
            let answer = match path.split('?').next().unwrap() {
                "/_cluster/health" => self.0.clone(),
                "/_cat/shards" => json!([{"index": "logs", "shard": "0", "prirep": "r", "state": "UNASSIGNED"}]),
                "/_cat/nodes" => json!([{
                    "id": "1", "name": "manager", "ip": "10.0.0.1", "version": "3.5.0", "node.role": "m", "master": "*",
                }]),
                _ => json!({"logs": {"settings": settings}}),
            };
            Ok(from_value(answer).unwrap())
        }
    }

    #[tokio::test]
    async fn a_replica_that_the_manager_has_yet_to_place_is_on_its_way() {
        for (tasks, fetches, expected) in [(0, 0, false), (1, 0, true), (0, 2, true)] {
            let health = json!({"number_of_pending_tasks": tasks, "number_of_in_flight_fetch": fetches});
            let layout = layout(&Yellow(health), &[]).await.ok().unwrap();
            assert_eq!((layout.indices[0].lacks_replica, layout.is_recovering), (true, expected));
        }
    }
}
