//! The status of a StatefulRollout.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Conditions, Journal, SecretStatus};

/// What the operator last observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatefulRolloutStatus {
    #[serde(flatten)]
    pub conditions: Conditions,

    /// The last spec.revision that was rolled out in full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,

    /// The pods wanted, over all sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u32>,

    /// The wanted pods that run their set's newest template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_replicas: Option<u32>,

    /// The wanted pods that are available.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub available_replicas: Option<u32>,

    /// The sets that this status describes. If a live set differs from its entry, the status is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stateful_sets: Vec<SetStatus>,

    /// The Secrets that this status was checked with. If a live one differs from its entry, the status is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<SecretStatus>,

    /// All that the operator remembers. It is here because `kubectl replace` leaves the status alone.
    #[serde(default, skip_serializing_if = "Journal::is_empty")]
    pub journal: Journal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetStatus {
    /// The StatefulSet's name.
    pub name: String,
    /// Its UID.
    pub uid: String,
    /// Its generation.
    pub generation: i64,
    /// The revision that its pods should run; absent until its controller has seen this generation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_revision: Option<String>,
    /// The pods wanted.
    pub replicas: u32,
    /// The wanted pods that run that revision.
    pub updated_replicas: u32,
    /// The wanted pods that are available.
    pub available_replicas: u32,
}
