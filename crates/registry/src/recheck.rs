//! When a pod that has passed the storage check is checked again, and when a failure counts.

use jiff::{SignedDuration, Timestamp};

const AT_REST: SignedDuration = SignedDuration::from_secs(60);
const IN_DOUBT: SignedDuration = SignedDuration::from_secs(10);
/// Fewer in a row are a blip.
const FAILURES_THAT_COUNT: u8 = 3;

/// It is kept in memory, since a registry at rest writes no status. Losing it only brings the next check forward.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastCheck {
    pod_uid: String,
    at: Timestamp,
    failures: u8,
}

impl LastCheck {
    pub(crate) fn passed(pod_uid: &str, at: Timestamp) -> Self {
        Self { pod_uid: pod_uid.into(), at, failures: 0 }
    }

    pub(crate) fn failed(pod_uid: &str, at: Timestamp, earlier: Option<&Self>) -> Self {
        Self { pod_uid: pod_uid.into(), at, failures: earlier.map_or(0, |earlier| earlier.failures).saturating_add(1) }
    }

    pub(crate) fn is_of(&self, pod_uid: &str) -> bool {
        self.pod_uid == pod_uid
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        self.failures > 0
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failures >= FAILURES_THAT_COUNT
    }

    pub(crate) fn next_at(&self) -> Timestamp {
        self.at.checked_add(if self.is_in_doubt() { IN_DOUBT } else { AT_REST }).unwrap_or(self.at)
    }

    /// A clock that is set back must not put the next one off.
    pub(crate) fn is_stale(&self, now: Timestamp) -> bool {
        !(self.at..self.next_at()).contains(&now)
    }
}
