//! When a Ready pod has run for long enough to have met its probes.
//!
//! Kubernetes calls a pod Ready before its liveness probe has ever run, so a revision that the probe will kill looks
//! done for a while. A gate holds on until one pod of the revision has met its probes.

use jiff::{SignedDuration, Timestamp};

use crate::case::Case;
use crate::container::{Container, REPORTING};
use crate::object::{Object, after};
use crate::probe::{EVENT_LAG, Probe, ProbeKind};
use crate::probe_log::ProbeLog;

/// The longest that a Ready pod is ever asked to run before it counts as having met its probes.
pub const MAX_PROOF: SignedDuration = SignedDuration::from_secs(90);

/// A container with no readiness probe is Ready from its first instant, so it has to show that it stays up.
const UNPROBED_RUN: SignedDuration = SignedDuration::from_secs(6);

/// When the last of a Ready pod's containers will have met its probes. `None` if none has anything to prove.
pub(crate) fn proven_at<'a>(pod: Object<'a>, ready: Timestamp, case: Case<'a>) -> Option<Timestamp> {
    let containers: Vec<_> = Container::all(pod.0).collect();
    let log = ProbeLog::of(pod, &containers, &case.index().warnings(pod), case);
    let proofs = containers.iter().filter_map(|container| {
        let start = container.running_since()?;
        let is_probed = Probe::of(*container, ProbeKind::Readiness).is_set();
        let stays_up = (!is_probed).then(|| after(start, UNPROBED_RUN));
        stays_up.max(outlives(Probe::of(*container, ProbeKind::Liveness), start, ready, log.is_complete))
    });
    proofs.max()
}

/// When a liveness probe that fails from the start is sure to have shown.
fn outlives(probe: Probe<'_>, start: Timestamp, ready: Timestamp, has_events: bool) -> Option<Timestamp> {
    if !probe.is_set() {
        return None;
    }
    // No timestamp says when a startup probe passed, but it was before the pod became Ready.
    let started = ready.min(after(start, probe.held_back()));
    let (probed_from, bound) = (started.max(after(start, probe.delay())), after(started, MAX_PROOF));
    // The first failure's Event keeps the pod from being available. Without Events, only the restart shows.
    let shows_within = if has_events {
        probe.attempts(1) + EVENT_LAG
    } else {
        probe.attempts(probe.threshold()) + probe.grace() + REPORTING
    };
    // Waiting for a probe that does not begin within the bound would prove nothing.
    (probed_from < bound).then(|| after(probed_from, shows_within).min(bound))
}

/// When a liveness probe that fails from the start is sure to have had a container of this Ready pod restarted.
pub(crate) fn survives_at(pod: Object<'_>, ready: Timestamp) -> Option<Timestamp> {
    let survivals = Container::all(pod.0).filter_map(|container| {
        let probe = Probe::of(container, ProbeKind::Liveness);
        outlives(probe, container.running_since()?, ready, false).filter(|_| *probe.doomed_run().start() < MAX_PROOF)
    });
    survivals.max()
}
