use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use trueup_health::Verdict;

/// The outcome of an audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditReport {
    /// At most one of each code for an object, ordered by namespace, kind, name and code.
    pub findings: Vec<Finding>,
    /// How many objects were audited.
    pub objects: usize,
    /// How many distinct states they had, together.
    pub states: usize,
    /// The kinds with an object whose every state read as Unknown. Of those, only churn can be found.
    pub unreadable: Vec<String>,
}

/// One way in which a history misleads, or wastes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub enum Code {
    /// Left Ready and returned more than once for one generation and target revision, `Degraded` periods aside.
    ReadyFlaps,
    /// Read as Ready for a new generation, with nothing to show it was old, and then started work.
    StaleReady,
    /// Read as Ready while a workload it owns was not.
    ReadyWhileRolling,
    /// Status rewritten repeatedly with only timestamps changed.
    StatusChurn,
    /// A pod of one name replaced three times or more at the same revision.
    ReplacementLoop,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A fault in one object's history, with its evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Finding {
    /// Which fault it is.
    pub code: Code,
    /// The object's API version.
    pub api_version: String,
    /// Its kind.
    pub kind: String,
    /// Its namespace, if it has one.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// What happened, and what would end it.
    pub message: String,
    /// The few states that prove it, oldest first.
    pub timeline: Vec<TimelineEntry>,
}

/// One state of one object, as evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TimelineEntry {
    /// The kind of the object: the finding's own, or one that it owns.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// What to search the trace for.
    pub resource_version: Option<u64>,
    /// The newest time that the state records. A watch has no clock, so this is absent if the change left none.
    pub time: Option<Timestamp>,
    /// The object's generation.
    pub generation: Option<i64>,
    /// How the state reads.
    pub verdict: Verdict,
    /// Why the state is evidence.
    pub note: String,
}
