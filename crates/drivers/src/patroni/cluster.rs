//! What the members say of themselves and of each other, as plain values.

use std::{cmp::Ordering, collections::BTreeMap};

use futures::future::{join_all, try_join_all};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use trueup_plan::SuccessorPreference;

use super::{PatroniDriver, rest::Rest};
use crate::{Namespace, RolledPod};

/// A standby cannot run with less of these than its primary has.
const SHARED_LIMITS: [&str; 5] = [
    "max_connections",
    "max_locks_per_transaction",
    "max_prepared_transactions",
    "max_wal_senders",
    "max_worker_processes",
];

#[derive(Clone, Debug)]
pub(super) struct PatroniCluster {
    /// The pods being rolled.
    pub nodes: Vec<PatroniNode>,
    pub roster: Roster,
    /// The dynamic configuration.
    pub config: Value,
    /// Whether some member has not seen that configuration yet.
    pub is_config_spreading: bool,
}

#[derive(Clone, Debug)]
pub(super) struct PatroniNode {
    pub name: String,
    pub preference: Option<SuccessorPreference>,
    /// Whether it mounts a claim, which is then taken to hold its data. Patroni doesn't tell where that is.
    pub has_claim: bool,
    /// What it says right now, or why it says nothing.
    pub status: Result<Status, String>,
}

/// What the members last published, which can be a loop old: `GET /cluster`.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Roster {
    pub members: Vec<ListedMember>,
    #[serde(default)]
    pub pause: bool,
    pub scheduled_switchover: Option<Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ListedMember {
    pub name: String,
    pub role: String,
    pub state: String,
    pub pending_restart: bool,
    pub tags: BTreeMap<String, Value>,
}

impl ListedMember {
    pub fn holds_the_lock(&self) -> bool {
        matches!(self.role.as_str(), "leader" | "standby_leader")
    }

    pub fn is_synchronous(&self) -> bool {
        matches!(self.role.as_str(), "sync_standby" | "quorum_standby")
    }

    pub fn may_lead(&self) -> bool {
        !self.has_tag("nofailover") && self.tags.get("failover_priority").and_then(number).is_none_or(|it| it > 0)
    }

    pub fn has_tag(&self, name: &str) -> bool {
        self.tags.get(name).is_some_and(is_on)
    }
}

/// `GET /patroni`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    pub state: String,
    pub role: String,
    pub timeline: Option<u64>,
    postmaster_start_time: Option<String>,
    replication_state: Option<String>,
    pub xlog: WalPosition,
    /// On a server that others stream from.
    replication: Vec<WalSender>,
    pub pending_restart: bool,
    pending_restart_reason: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct WalPosition {
    location: Option<u64>,
    pub received_location: Option<u64>,
    pub replayed_location: Option<u64>,
    /// When the primary committed the last transaction that was replayed.
    replayed_timestamp: Option<String>,
    pub paused: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
struct WalSender {
    application_name: Option<String>,
    state: Option<String>,
}

impl Status {
    pub fn is_running(&self) -> bool {
        self.state == "running"
    }

    /// Patroni 3 says master.
    pub fn leads(&self) -> bool {
        self.is_running() && matches!(self.role.as_str(), "primary" | "master" | "standby_leader")
    }

    /// How far its WAL goes. The leader of a standby cluster writes none of its own.
    pub fn position(&self) -> Option<u64> {
        self.xlog.location.or(self.xlog.received_location.max(self.xlog.replayed_location))
    }

    /// Before Patroni 3.0.4 only the sender knows.
    pub fn streams_from(&self, name: &str, leader: &Self) -> bool {
        let is_to_us = |sender: &&WalSender| sender.application_name.as_deref() == Some(name);
        let as_sent = || leader.replication.iter().find(is_to_us)?.state.as_deref();
        self.replication_state.as_deref().or_else(as_sent) == Some("streaming")
    }

    /// By its own word, which it doesn't give before Patroni 3.0.4.
    pub fn may_be_streaming(&self) -> bool {
        self.is_running() && self.replication_state.as_ref().is_none_or(|state| state == "streaming")
    }

    /// Whether it has replayed what the leader wrote as it started: all that there is, or some later commit.
    pub fn has_replayed_start_of(&self, leader: &Self) -> bool {
        let time = |text: &Option<String>| text.as_deref()?.parse::<Timestamp>().ok();
        let times = time(&self.xlog.replayed_timestamp).zip(time(&leader.postmaster_start_time));
        self.xlog.replayed_location >= leader.position() || times.is_some_and(|(commit, start)| commit > start)
    }

    pub fn sends_to(&self, name: &str) -> bool {
        self.replication.iter().any(|sender| sender.application_name.as_deref() == Some(name))
    }

    /// Whether a restart would move one of the shared limits this way. Patroni tells from 3.3.
    pub fn would_move_a_limit(&self, way: Ordering) -> bool {
        let mut changes = SHARED_LIMITS.iter().filter_map(|limit| self.pending_restart_reason.get(*limit));
        changes.any(|change| {
            let values = number(&change["new_value"]).zip(number(&change["old_value"]));
            values.is_some_and(|(new, old)| new.cmp(&old) == way)
        })
    }
}

impl PatroniCluster {
    pub fn node(&self, name: &str) -> Option<&PatroniNode> {
        self.nodes.iter().find(|node| node.name == name)
    }

    pub fn listing(&self, name: &str) -> Option<&ListedMember> {
        self.roster.members.iter().find(|listing| listing.name == name)
    }

    pub fn has_setting(&self, name: &str) -> bool {
        is_on(&self.config[name])
    }
}

/// The API of each pod that runs.
pub(super) struct Members<'a, N>(BTreeMap<String, Rest<'a, N>>);

impl<'a, N: Namespace> Members<'a, N> {
    pub fn of(&self, pod: &str) -> Result<&Rest<'a, N>, String> {
        self.0.get(pod).ok_or_else(|| format!("pod {pod} is not running"))
    }

    pub fn but(&self, pod: &str) -> impl Iterator<Item = &Rest<'a, N>> {
        self.0.iter().filter(move |(name, _)| *name != pod).map(|(_, member)| member)
    }
}

pub(super) async fn read<'a, N: Namespace>(
    spec: &'a PatroniDriver,
    namespace: &'a N,
) -> Result<(PatroniCluster, Members<'a, N>), String> {
    read_from(spec, namespace.members(), namespace).await
}

pub(super) async fn read_from<'a, N: Namespace>(
    spec: &'a PatroniDriver,
    pods: Vec<RolledPod>,
    namespace: &'a N,
) -> Result<(PatroniCluster, Members<'a, N>), String> {
    let ask = async |member: RolledPod| {
        let (has_claim, endpoint) = (member.has_claim(), namespace.pod(&member.reference(), spec.port).await);
        let RolledPod { name, preference, .. } = member;
        let rest = endpoint.map(|endpoint| Rest { spec, namespace, endpoint }).map_err(|error| error.to_string());
        let status = match &rest {
            Ok(rest) => rest.get::<Status>("/patroni").await,
            Err(why) => Err(why.clone()),
        };
        (PatroniNode { name, preference, has_claim, status }, rest.ok())
    };
    let (nodes, apis): (Vec<PatroniNode>, Vec<_>) = join_all(pods.into_iter().map(ask)).await.into_iter().unzip();
    let members = Members(nodes.iter().zip(apis).filter_map(|(node, api)| Some((node.name.clone(), api?))).collect());

    let answering = || nodes.iter().filter_map(|node| Some((&node.name, node.status.as_ref().ok()?)));
    let Some((witness, _)) = answering().min_by_key(|(_, status)| !status.leads()) else {
        let first = nodes.first().and_then(|node| Some(format!("; {}: {}", node.name, node.status.as_ref().err()?)));
        return Err(format!("Patroni answers on no pod{}", first.unwrap_or_default()));
    };
    let roster: Roster = members.of(witness)?.get("/cluster").await?;
    // There is none until the first member has initialised the cluster.
    let has_config = roster.members.iter().any(ListedMember::holds_the_lock);
    let config: Value = if has_config { members.of(witness)?.get("/config").await? } else { Value::Null };
    let mut is_config_spreading = false;
    if has_config && answering().any(|(_, status)| status.pending_restart) {
        let config_of = async |(name, _): (&String, &Status)| members.of(name)?.get::<Value>("/config").await;
        is_config_spreading = try_join_all(answering().map(config_of)).await?.iter().any(|seen| *seen != config);
    }
    Ok((PatroniCluster { nodes, roster, config, is_config_spreading }, members))
}

/// Patroni passes on its settings as they were typed.
fn is_on(value: &Value) -> bool {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    matches!(word.as_str(), "true" | "on" | "yes" | "1" | "quorum")
}

fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}
