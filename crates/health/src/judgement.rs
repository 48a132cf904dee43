use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use crate::Verdict;
use crate::object::Object;

/// A verdict with its explanation.
///
/// It serializes as `verdict`, `available`, `reason`, `message` and `causes`. Reasons and messages hold no clock, so
/// they change only when the situation does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// Whether the current spec is in effect.
    pub verdict: Verdict,
    /// Whether the object serves right now, whatever the verdict. `None` if that is unknown or means nothing for it.
    pub available: Option<bool>,
    /// One CamelCase word for programs, such as `CrashLoopBackOff`.
    pub reason: String,
    /// One line for people. It also names any evidence that was forbidden.
    pub message: String,
    /// The objects that explain the verdict, the gravest first.
    pub causes: Vec<Cause>,
    /// The next moment at which time alone can change this judgement. Until then only a change to the object or its
    /// evidence can, so a watcher needs one timer and no polling. Always later than the `now` it was judged at.
    #[serde(skip)]
    pub recheck_at: Option<Timestamp>,
    /// The status, or an Event, cannot show which generation it describes, so a Ready or a Failed may predate the
    /// latest change to the spec. Let such a verdict settle before acting on it.
    #[serde(skip)]
    pub freshness_unproven: bool,
    /// A workload's pods, in a stable order. Empty if they were not at hand.
    #[serde(skip)]
    pub pods: Vec<PodProgress>,
    /// When a Pod will have met its probes. A workload's time travels with its pods, to whatever owns it.
    #[serde(skip)]
    pub(crate) proven_at: Option<Timestamp>,
}

impl Judgement {
    /// A judgement with nothing but a verdict and its explanation, such as a caller's own [`Verdict::Missing`].
    pub fn new(verdict: Verdict, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            verdict,
            available: None,
            reason: reason.into(),
            message: message.into(),
            causes: Vec::new(),
            recheck_at: None,
            freshness_unproven: false,
            pods: Vec::new(),
            proven_at: None,
        }
    }

    /// When the newest revision will have met its probes, by the cluster's clock. `None` if it needs no proof.
    ///
    /// A pod is Ready before its liveness probe has ever run, so a gate should hold a Ready verdict until then. One pod
    /// proves a workload, and an owner needs proof of each of its workloads. For a steady workload the time is long
    /// past, and it is never more than [`MAX_PROOF`](crate::MAX_PROOF) after the pod became Ready.
    pub fn proven_at(&self) -> Option<Timestamp> {
        self.pods.iter().filter_map(|pod| pod.proven_at).chain(self.proven_at).max()
    }

    /// When the trouble behind this judgement was last seen, by the cluster's clock, if it is retried with a back-off.
    ///
    /// Between two attempts nothing shows that a mount, a pull or a crash has been mended, so a Failed is news only
    /// once this has moved forward. `None` if the evidence is current by nature, final, or has no time.
    pub fn trouble_seen_at(&self) -> Option<Timestamp> {
        let is_decisive = |cause: &&Cause| self.verdict != Verdict::Failed || cause.reason == self.reason;
        self.causes.iter().filter(is_decisive).filter_map(|cause| cause.seen_at).max()
    }

    pub(crate) fn ready(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Verdict::Ready, reason, message)
    }

    pub(crate) fn progressing(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Verdict::Progressing, reason, message)
    }

    pub(crate) fn held(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Verdict::Held, reason, message)
    }

    pub(crate) fn failed(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Verdict::Failed, reason, message)
    }

    pub(crate) fn unknown(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Verdict::Unknown, reason, message)
    }

    /// Progressing until `fatal_at`, and Failed from then on.
    pub(crate) fn failing(reason: &str, message: &str, fatal_at: Option<Timestamp>, now: Timestamp) -> Self {
        match fatal_at {
            Some(fatal_at) if fatal_at <= now => Self::failed(reason, message),
            recheck_at => Self { recheck_at, ..Self::progressing(reason, message) },
        }
    }

    /// Changes the verdict and its reason, and keeps what is known about the object.
    pub(crate) fn overruled(mut self, verdict: Verdict, reason: &str) -> Self {
        self.verdict = verdict;
        reason.clone_into(&mut self.reason);
        self
    }

    /// Adds a clause to the message.
    pub(crate) fn noting(mut self, clause: impl AsRef<str>) -> Self {
        match (self.message.as_str(), clause.as_ref()) {
            (_, "") => {}
            ("", clause) => clause.clone_into(&mut self.message),
            (message, clause) => self.message = format!("{}; {clause}", message.trim_end_matches('.')),
        }
        self
    }

    /// Brings the next look forward to `at`, if that is sooner.
    pub(crate) fn recheck(&mut self, at: Option<Timestamp>) {
        self.recheck_at = self.recheck_at.into_iter().chain(at).min();
    }

    /// Says whether the object serves. A count of no available pods, once made, stands.
    pub(crate) fn serving(mut self, available: impl Into<Option<bool>>) -> Self {
        self.available = self.available.filter(|serves| !serves).or(available.into());
        self
    }
}

/// An object that explains another's verdict. It is in the same namespace, if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// Its kind, such as `Pod`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// One CamelCase word for programs.
    pub reason: String,
    /// One line for people.
    pub message: String,
    /// For a pod that crashed, the container whose log tells why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The latest attempt that failed, of something that is retried with a back-off.
    #[serde(skip)]
    pub(crate) seen_at: Option<Timestamp>,
}

impl Cause {
    pub(crate) fn new(object: Object<'_>, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            kind: object.kind().to_owned(),
            name: object.name().to_owned(),
            reason: reason.into(),
            message: message.into(),
            container: None,
            seen_at: None,
        }
    }
}

/// Where one pod of a workload stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PodProgress {
    /// The pod's name.
    pub name: String,
    /// Whether it runs the newest revision.
    pub updated: bool,
    /// What it is doing.
    pub state: PodState,
    /// One word more, if there is one: the trouble's reason, or a rollout's step such as `Draining`.
    pub detail: Option<String>,
    /// When its workload's newest revision will have met its probes.
    pub(crate) proven_at: Option<Timestamp>,
}

impl PodProgress {
    pub(crate) fn missing(name: String) -> Self {
        Self { name, updated: false, state: PodState::Missing, detail: None, proven_at: None }
    }
}

/// What a pod of a workload is doing. It displays as a lower-case word or two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PodState {
    /// Wanted, but it does not exist.
    Missing,
    /// Not Ready or failing a probe, with no sign of graver trouble.
    Unready,
    /// Crashing, killed by a probe, unschedulable or unable to start.
    Troubled,
    /// Ready, but not yet for `minReadySeconds`.
    Warming,
    /// Ready for long enough.
    Available,
    /// Being deleted.
    Terminating,
}

impl fmt::Display for PodState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Missing => "missing",
            Self::Unready => "not ready",
            Self::Troubled => "in trouble",
            Self::Warming => "warming up",
            Self::Available => "available",
            Self::Terminating => "terminating",
        })
    }
}
