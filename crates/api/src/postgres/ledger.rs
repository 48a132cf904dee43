//! What the operator remembers of a cluster besides its rollout. Each long job is recorded here before it is acted on.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Collations, RequestProgress};
use crate::{Explanation, schema::is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// A digest of the dynamic configuration that every member has been seen to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,

    /// A digest of the users that were last applied, and of the primary that took them. No password goes into it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub users: Option<String>,

    /// The StatefulSet whose first pod was the last to stop for a pause, and so is the first to start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_standing: Option<String>,

    /// Since when the pods have been in order and the cluster has not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Timestamp>,

    /// A digest of the certificates that every member and pooler has loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificates: Option<String>,

    /// A digest of the repositories' settings, once WAL has been archived with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archive: Option<String>,

    /// What is known of how the indexes and the images sort text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub collations: Collations,

    /// The backups that were due by this time have been asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduled_through: Option<Timestamp>,

    /// The backup that is being taken. The rollout waits for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<RunningBackup>,

    /// When the drill that is under way began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drill: Option<Timestamp>,

    /// What is replacing the cluster's data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,

    /// How far each backup, restore and upgrade has come, until its own status says that it is over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<RequestRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunningBackup {
    /// The PostgresBackup's name.
    pub name: String,
    /// Its UID.
    pub uid: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestRecord {
    /// The UID of the resource that asks.
    pub uid: String,

    #[serde(flatten)]
    pub progress: RequestProgress,

    #[serde(flatten)]
    pub explanation: Explanation,

    /// Whether it waits for something that won't come unaided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stalled: bool,

    /// How many of its pods have failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: u32,

    /// When it may be tried again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    /// A Seed fills a new cluster from its dataSource, or from the repository that it is to follow.
    pub kind: OperationKind,

    /// The name of the resource that asks for it.
    pub name: String,

    /// That resource's UID.
    pub uid: String,

    /// No member runs from Stopping to Switching, or while Reverting. The old data is given up only after Switching.
    pub phase: OperationPhase,

    /// When that phase began.
    pub since: Timestamp,

    /// The WAL segment that must be archived before the check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,

    /// The backup that the check chose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<String>,

    /// The timeline that it chose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<u32>,

    /// The last primary, if one served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary: Option<String>,

    /// The member on whose volumes the new data is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,

    /// The new data's system identifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,

    /// For an upgrade, the next postgresVersion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,

    /// For an upgrade, the next image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,

    /// Why it is Reverting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Operation {
    /// As the subject of a sentence.
    pub fn title(&self) -> String {
        match self.kind {
            OperationKind::Seed => "dataSource".into(),
            OperationKind::Restore => format!("PostgresRestore {}", self.name),
            OperationKind::Upgrade => format!("PostgresUpgrade {}", self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OperationKind {
    Seed,
    Restore,
    Upgrade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OperationPhase {
    Archiving,
    Checking,
    Stopping,
    Writing,
    Reverting,
    Switching,
    Starting,
    BackingUp,
}

impl OperationPhase {
    pub fn stops_members(self) -> bool {
        matches!(self, Self::Stopping | Self::Writing | Self::Reverting | Self::Switching)
    }
}
