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

/// Reads the cluster as the data set with these pods sees it. Each pod that is no member is a stray.
pub async fn layout(client: &impl ApiReader, pods: &[RolledPod]) -> Result<Layout, Error> {
    // Settings before shards: a replica that the settings show is in the table too, if only as unassigned.
    let configured: BTreeMap<String, Configured> = cluster::get_unless_blocked(client, SETTINGS).await?;
    let shards = cluster::shards(client).await?;
    let members = cluster::nodes(client).await?;
    let disks: Vec<Disk> = client.get("/_cat/nodes?format=json&full_id=true&h=id,disk.used_percent").await?;

    let mut layout = Layout::default();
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
