use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::container::{REPORTING, SHORT_RUN};
use crate::object::{Field, Object, after};
use crate::{Grace, Trouble};

/// The kubelet stamps `startTime` and the first conditions in one pass, each rounded down to a second.
const FIRST_REPORT: SignedDuration = SignedDuration::from_secs(1);

/// The facts about one pod that verdicts and rollouts rest on. They do not depend on the time of asking.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PodHealth {
    /// It is being deleted. Such a pod may still be Ready.
    pub terminating: bool,
    /// Since when it has been Ready without a restart. `None` unless its Ready condition is True.
    pub ready_since: Option<Timestamp>,
    /// There is positive evidence that it has never been Ready. False when in doubt.
    pub never_ready: bool,
    /// Why it is not Ready, if something is wrong. A terminating pod has none: its containers are meant to exit.
    pub trouble: Option<Trouble>,
    /// Its node, if that has stopped reporting or is not ready. The pod may well still run there, and its status is old.
    pub lost_node: Option<String>,
    /// Until when its readiness may be the flash between two crashes.
    probation: Option<Timestamp>,
}

impl PodHealth {
    /// Reads a pod.
    pub fn of(pod: &Value, grace: &Grace) -> Self {
        let terminating = Object(pod).is_terminating();
        let status = &pod["status"];
        let ready = Object(pod).condition("Ready");
        let transition = ready.since();
        if ready.is_true() {
            // A container can die and return between two status updates, leaving the condition untouched.
            let starts = containers(pod).filter_map(|container| container["state"]["running"]["startedAt"].time());
            let ready_since = starts.chain(transition).max().unwrap_or(Timestamp::UNIX_EPOCH);
            let probation = containers(pod).filter_map(outlives_last_run).max();
            return Self { terminating, ready_since: Some(ready_since), probation, ..Self::default() };
        }
        let never_ready = match (transition, status["startTime"].time()) {
            _ if ready.is_absent() => matches!(status["phase"].text(), "" | "Pending"),
            (Some(unready), Some(start)) => ready.is_false() && unready <= after(start, FIRST_REPORT),
            _ => false,
        };
        let trouble = if terminating { None } else { Trouble::of(pod, grace) };
        // The kubelet gives a reason. The node controller gives none, and leaves the containers as they were.
        let is_overruled = ready.is_false()
            && matches!(ready.reason(), "" | "NodeNotReady")
            && Object(pod).condition("ContainersReady").is_true();
        let lost_node = pod["spec"]["nodeName"].as_str().filter(|_| is_overruled).map(Into::into);
        Self { terminating, never_ready, trouble, lost_node, ..Self::default() }
    }

    /// When the pod counts as available, given its workload's `minReadySeconds`. `None` if it is unready or terminating.
    ///
    /// A container with no readiness probe is Ready for a moment between any two crashes, so one that has just crashed
    /// must first outlive its last run. The time is by the node's clock, and can lie slightly ahead of yours.
    pub fn available_at(&self, min_ready: SignedDuration) -> Option<Timestamp> {
        self.ready_since
            .filter(|_| !self.terminating)
            .map(|since| after(since, min_ready).max(self.probation.unwrap_or(since)))
    }

    /// When this pod, if it is Ready, will have outlived a liveness probe that fails from the start. That takes no Events.
    ///
    /// `None` if it has no probe that could kill within [`MAX_PROOF`](crate::MAX_PROOF).
    pub fn outlives_liveness_at(&self, pod: &Value) -> Option<Timestamp> {
        crate::proof::survives_at(Object(pod), self.ready_since?)
    }

    /// Whether it is Ready, with no sign that this is about to end.
    pub(crate) fn serves(&self, now: Timestamp) -> bool {
        self.ready_since.is_some() && !self.terminating && self.trouble.is_none() && self.on_probation(now).is_none()
    }

    /// When its probation ends, if it is Ready and that is still to come.
    pub(crate) fn on_probation(&self, now: Timestamp) -> Option<Timestamp> {
        self.probation.filter(|until| *until > now && !self.terminating)
    }
}

/// When a running container will be known to have lasted longer than its last run, if that was short.
fn outlives_last_run(container: &Value) -> Option<Timestamp> {
    let last = &container["lastState"]["terminated"];
    let length = last["finishedAt"].time()?.duration_since(last["startedAt"].time()?);
    let started = container["state"]["running"]["startedAt"].time()?;
    (length <= SHORT_RUN).then(|| after(started, length.max(SignedDuration::ZERO) + REPORTING))
}

pub(crate) fn has_ended(pod: Object<'_>) -> bool {
    matches!(pod.status()["phase"].text(), "Succeeded" | "Failed")
}

/// The statuses of the pod's containers, init containers first.
pub(crate) fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    pod["status"]["initContainerStatuses"].items().iter().chain(pod["status"]["containerStatuses"].items())
}
