//! The rollout engine's memory. An intent is stored here before it is acted on, so the operator needs none of its own.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Amount, Ordinals, schema::any_object};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Journal {
    /// The generation and revisions being worked towards. When they change, deadlines and setbacks start afresh.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub goal: String,
    /// The last value seen of the retry annotation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<String>,
    /// The disruptions under way. Each of these pods counts as out of service.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Replacements that have not removed their cause yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempts>,
    /// Drains that were begun and could not be finished.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setbacks: Vec<Setback>,
    /// Present while work remains and no step can start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
    /// The sets' generations when the rollout was last Ready. While they stand, a lost pod means Degraded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<String>,
    /// For each set, how many ordinals may have served. The volumes of higher ones hold nothing to drain.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub served: BTreeMap<String, u32>,
    /// For each set that has a surge pod, the count to return to, even if the spec stops naming one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub surged: BTreeMap<String, u32>,
    /// The UID of each pod whose drain was abandoned and cannot be undone. They count as out of service.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub left_drained: BTreeMap<String, String>,
    /// For each set, a revision that had a pod in trouble. It gets no other serving pod, even if that one is scaled away.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub troubled: BTreeMap<String, String>,
    /// For each set that is being updated, its newest revision, once a pod of that has soaked and is in service.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub proven: BTreeMap<String, String>,
    /// For each set whose newest revision is not proven yet, the pods that may prove it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub soaking: BTreeMap<String, Vec<Soak>>,
    /// For each set's UID, the ordinals that the driver has found in service since they were last seen out, as runs
    /// from a first to a last. With a driver that verifies, the others count as out of service.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub verified: BTreeMap<String, Ordinals>,
    /// Whether the guard budget exists.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub guarded: bool,
}

impl Journal {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn owes_undo(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.debts).any(|debt| debt.undo.is_owed())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// The pod's StatefulSet.
    pub set: String,
    /// The pod's ordinal.
    pub ordinal: u32,
    /// The pod's name.
    pub pod: String,
    /// The UID of the pod that is to go, or has gone.
    pub uid: String,
    /// Why it goes.
    pub motives: Vec<Motive>,
    /// What the pod was when the step began: Serving, Down, or Unproven for a replacement not yet back in service.
    pub standing: Standing,
    /// Draining: the pod is being made ready to go. Undoing: it stays after all. Removed: waiting for its replacement
    /// to be back in service. Soaking: waiting for the new revision to prove itself.
    pub phase: Phase,
    /// When the step last made progress.
    pub since: Timestamp,
    /// The least work that the drain has reported as left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remaining: Option<Amount>,
    /// What the driver may have changed outside Kubernetes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub debts: Vec<Debt>,
    /// Whether the last drain or undo failed, and so may yet take effect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unanswered: bool,
    /// Until when a call that failed may still take effect. An undo is repeated until then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_doubt_until: Option<Timestamp>,
    /// Whether the replacement waits for a person, so that the deadline doesn't run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held: bool,
}

impl Step {
    pub fn has_cause(&self, cause: Cause) -> bool {
        self.motives.iter().any(|motive| motive.cause == cause)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    Draining,
    Undoing,
    Removed,
    Soaking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Standing {
    Serving,
    Down,
    Unproven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Cause {
    Outdated,
    Cordoned,
    NotPreferred,
    Requested,
    PendingRestart,
    ScaleDown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Motive {
    /// What is wrong with the pod.
    pub cause: Cause,
    /// What would put it right, where that can change: a revision, or node labels.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub target: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Debt {
    /// The driver that made the change.
    pub driver: String,
    /// Whether it must be undone: Always, WhilePodLives, AtOnce if no pass may leave it in place, Needless, or
    /// Impossible.
    pub undo: Undo,
    /// All that the driver needs to undo it, even if the spec has changed since. It holds no secret.
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub record: Map<String, Value>,
}

/// How many levels of a record the journals' admission policy searches for Secrets.
pub const RECORD_DEPTH: usize = 4;

impl Debt {
    /// The Secrets that its record names within so many levels.
    pub fn secrets(&self, depth: usize) -> BTreeSet<&str> {
        secrets_in(&self.record, depth)
    }
}

fn secrets_in(fields: &Map<String, Value>, depth: usize) -> BTreeSet<&str> {
    let below = fields.values().filter_map(Value::as_object).filter(|_| depth > 1);
    let own = fields.get("secretName").and_then(Value::as_str);
    below.flat_map(|fields| secrets_in(fields, depth - 1)).chain(own).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Undo {
    Always,
    WhilePodLives,
    AtOnce,
    Needless,
    Impossible,
}

impl Undo {
    pub fn is_owed(self) -> bool {
        !matches!(self, Self::Needless | Self::Impossible)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempts {
    /// The pod's name.
    pub pod: String,
    #[serde(flatten)]
    pub motive: Motive,
    /// How often it has been replaced for this.
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Setback {
    /// The pod's name.
    pub pod: String,
    /// The pod's UID.
    pub uid: String,
    /// How often its drain was abandoned.
    pub count: u32,
    /// Present once the pod is left alone: what stopped its last drain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gave_up: Option<Explanation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    /// One word, for programs.
    pub reason: String,
    /// A sentence, for people.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Soak {
    /// The pod's name.
    pub pod: String,
    /// When it became Ready, by its node's clock.
    pub ready_since: Timestamp,
    /// When that was first seen, by the operator's.
    pub seen_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    /// When the wait last made progress.
    pub since: Timestamp,
    /// The most pods seen available during it.
    pub available: u32,
    /// Whose turn it is, if that is the wait. Each new one is progress.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behind: Option<String>,
}

/// The record that a pod was replaced to try a revision. It is kept on a lower pod and not in the journal, so that it
/// outlives a scale-down, and a set or a rollout that is made anew.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub revision: String,
    /// The ordinal of the pod that was replaced.
    pub ordinal: u32,
    /// The retry annotation's value at the time. A new one ends the trial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<String>,
    /// Whether the rollout had a driver, which one that is made anew should have too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub driven: bool,
}
