//! What the operator reports of a cluster.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::{Conditions, Journal, SecretStatus, SetStatus, schema::is_default};

/// What the operator last observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PostgresClusterStatus {
    #[serde(flatten)]
    pub conditions: Conditions,

    /// ready, exactly while the condition Ready is True; stopping or paused, under spec.pause; otherwise initializing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<ClusterState>,

    /// Where clients connect: the pooler, if there is one. Absent until the cluster has been ready once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,

    /// The members.
    #[serde(default, skip_serializing_if = "is_default")]
    pub postgres: PostgresStatus,

    /// The poolers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pgbouncer: Option<PgBouncerStatus>,

    /// The repositories and the drills.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backups: BackupsStatus,

    /// The users of the spec that have been created.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<UserStatus>,

    /// The sets that this status describes. If a live set differs from its entry, the status is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stateful_sets: Vec<SetStatus>,

    /// The Secrets that this status was checked with. If a live one differs from its entry, the status is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<SecretStatus>,

    /// What the operator remembers of a rollout. It is here because `kubectl replace` leaves the status alone.
    #[serde(default, skip_serializing_if = "Journal::is_empty")]
    pub journal: Journal,

    /// What else it remembers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledger: Ledger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClusterState {
    Initializing,
    Ready,
    Stopping,
    Paused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// The pods that the spec asks for, whether or not they exist.
    pub size: u32,
    /// The pods that are ready.
    pub ready: u32,
    /// The pods that run the newest template, with no restart pending.
    pub updated: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PostgresStatus {
    #[serde(flatten)]
    pub counts: Counts,

    /// The pod that is the primary, if one serves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary: Option<String>,

    /// The members that a commit waits for, and so the ones that can take over with none lost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub synchronous_standbys: Vec<String>,

    /// Each member that has a pod.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberStatus>,

    /// The major version, once the cluster has been ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,

    /// The last image that every member ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,

    /// The counts of each instance set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<InstanceStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberStatus {
    /// The pod's name.
    pub name: String,

    /// What PostgreSQL is doing there.
    pub state: MemberState,

    /// How much of the primary's WAL it has yet to replay, roughly: a power of two, or 0 below 1Mi. It is sampled
    /// every 30 seconds while there are writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag_bytes: Option<u64>,

    /// Since when there has been a primary that it doesn't stream from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out_of_step_since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum MemberState {
    Primary,
    Streaming,
    CatchingUp,
    NotStreaming,
    Cloning,
    Down,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstanceStatus {
    /// The instance set's name.
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PgBouncerStatus {
    #[serde(flatten)]
    pub counts: Counts,

    /// The last image that every pooler ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserStatus {
    /// The role's name.
    pub name: String,
    /// The Secret with its password.
    pub secret_name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackupsStatus {
    /// What each repository held when the primary last looked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repos: Vec<RepoStatus>,

    /// The last drill that ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_drill: Option<DrillStatus>,

    /// The last one that worked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_successful_drill: Option<DrillStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepoStatus {
    /// The repository's name.
    pub name: String,

    /// How many backups lead up to the present data.
    pub backups: u32,

    /// pgBackRest's name for the newest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_backup: Option<String>,

    /// When that ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_backup_time: Option<Timestamp>,

    /// Any time from this one to the latest can be restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earliest_restorable_time: Option<Timestamp>,

    /// Every commit before this time is in the archive. It stands still while nothing is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_restorable_time: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DrillStatus {
    /// When it ended.
    pub completed: Timestamp,

    /// How long it took, from asking for its pod to the end of the checks.
    pub seconds: u64,

    /// The backup that it restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<String>,

    /// What was wrong, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,

    /// A digest of the drill's spec and of the last `trueup retry`. Another drill runs when that changes.
    pub attempt: String,
}
