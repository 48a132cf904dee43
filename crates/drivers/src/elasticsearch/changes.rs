//! The changes that a drain makes to the cluster, each with its way back.

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    client::{Error, SearchClient},
    cluster::{SearchCluster, SettingScope},
};
use crate::Namespace;

/// The cluster stores any key under `cluster.metadata`, and acts on none.
pub(super) const CLAIMS: &str = "cluster.metadata.trueup.";
/// By ID: an address can pass to another pod, and users keep their own lists by name or address.
pub(super) const EXCLUDE: &str = "cluster.routing.allocation.exclude._id";
pub(super) const ALLOCATION: &str = "cluster.routing.allocation.enable";
const HELD: &str = "primaries";

/// This is stored in resources' journals, so its form is stable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change")]
pub(super) enum DrainChange {
    /// Tells everybody who rolls this cluster whose turn it is.
    Claim { key: String, holder: String },
    /// Moves every shard off a node.
    Exclude {
        id: String,
        scope: SettingScope,
        #[serde(default, skip_serializing_if = "Value::is_null")]
        before: Value,
    },
    /// Keeps replicas from being rebuilt elsewhere while a node restarts.
    HoldAllocation {
        scope: SettingScope,
        #[serde(default, skip_serializing_if = "Value::is_null")]
        before: Value,
    },
    /// Takes a manager's vote away, so that the quorum doesn't need it.
    Unvote { id: String, leaves: bool },
}

/// A request that changes the cluster.
#[derive(Debug, PartialEq)]
pub(super) enum ApiWrite {
    Setting { scope: SettingScope, key: String, value: Value },
    Unvote(String),
    RestoreVotes,
}

impl DrainChange {
    pub fn making(&self, cluster: &SearchCluster) -> ApiWrite {
        let setting = |scope: SettingScope, key: &str, value: &str| ApiWrite::Setting {
            scope,
            key: key.into(),
            value: value.into(),
        };
        match self {
            Self::Claim { key, holder } => setting(SettingScope::Persistent, key, holder),
            Self::Exclude { id, scope, .. } => {
                let set = cluster.settings.get(*scope, EXCLUDE).unwrap_or(&Value::Null);
                let mut ids = entries(cluster.settings.or_configured(EXCLUDE, set));
                ids.push(id);
                setting(*scope, EXCLUDE, &ids.join(","))
            }
            Self::HoldAllocation { scope, .. } => setting(*scope, ALLOCATION, HELD),
            Self::Unvote { id, .. } => ApiWrite::Unvote(id.clone()),
        }
    }

    /// What takes this change back, if anything of it is left. What others have written since stays.
    pub fn undoing(&self, cluster: &SearchCluster) -> Result<Option<ApiWrite>, String> {
        let setting =
            |scope: SettingScope, key: &str, value: Value| ApiWrite::Setting { scope, key: key.into(), value };
        Ok(match self {
            Self::Claim { key, .. } => cluster
                .settings
                .get(SettingScope::Persistent, key)
                .map(|_| setting(SettingScope::Persistent, key, Value::Null)),
            Self::Exclude { id, scope, before } => {
                let listed = entries(cluster.settings.get(*scope, EXCLUDE).unwrap_or(&Value::Null));
                let others: Vec<&str> = listed.iter().copied().filter(|listed| listed != id).collect();
                let is_as_before =
                    others == entries(before) || others == entries(cluster.settings.or_configured(EXCLUDE, before));
                let value = if is_as_before { before.clone() } else { others.join(",").into() };
                (others != listed).then(|| setting(*scope, EXCLUDE, value))
            }
            Self::HoldAllocation { scope, before } => {
                let is_ours = cluster.settings.get(*scope, ALLOCATION).is_some_and(|value| value == HELD);
                is_ours.then(|| setting(*scope, ALLOCATION, before.clone()))
            }
            Self::Unvote { id, .. } => match &cluster.votes.excluded[..] {
                excluded if excluded.iter().all(|node| node.node_id != *id) => None,
                [_] => Some(ApiWrite::RestoreVotes),
                _ => return Err("voting exclusions can only be cleared together, and some are not ours".into()),
            },
        })
    }
}

/// The items of a list setting, which is text with commas or an array.
pub(super) fn entries(list: &Value) -> Vec<&str> {
    let texts = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice).iter().filter_map(Value::as_str);
    texts.flat_map(|text| text.split(',')).map(str::trim).filter(|entry| !entry.is_empty()).collect()
}

impl ApiWrite {
    pub async fn send(&self, client: &SearchClient<'_, impl Namespace>) -> Result<(), Error> {
        const VOTES: &str = "/_cluster/voting_config_exclusions";
        let (method, path) = match self {
            Self::Setting { scope, key, value } => {
                let scope = if *scope == SettingScope::Transient { "transient" } else { "persistent" };
                return client.put("/_cluster/settings", &json!({scope: {key: value}})).await;
            }
            Self::Unvote(id) => (Method::POST, format!("{VOTES}?node_ids={id}")),
            Self::RestoreVotes => (Method::DELETE, format!("{VOTES}?wait_for_removal=false")),
        };
        client.send::<Value>(method, &path, None).await.map(drop)
    }
}
