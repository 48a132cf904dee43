//! Containers that exit when they should not.
//!
//! Kubernetes counts restarts over a pod's whole life, so the count alone would fail an old pod that crashed once a
//! month. A crash is told by its exit code: termination messages can hold secrets.

use jiff::{SignedDuration, Timestamp};

use crate::Grace;
use crate::container::{Container, LONG_RUN, Run};
use crate::object::{Field, after};
use crate::probe::{Probe, ProbeKind};
use crate::timeline::Timeline;

/// The kubelet's back-off begins at this many seconds, and doubles with each restart.
const FIRST_BACK_OFF: i64 = 10;

/// The back-off grows to five minutes by default, and to one where its decay is reduced.
const LONG_BACK_OFF: SignedDuration = SignedDuration::from_mins(1);
const MAX_BACK_OFF: SignedDuration = SignedDuration::from_mins(5);

/// How a run ended, and what may lie behind a signal.
pub(crate) fn exit(container: Container<'_>, run: Option<Run<'_>>) -> String {
    let Some(run) = run else { return "an unknown code".to_owned() };
    let has = |kind| Probe::of(container, kind).is_set();
    let why = match (container.spec["resources"]["limits"]["memory"].as_str(), has(ProbeKind::Startup)) {
        (Some(limit), _) if run.lacked_memory() => &format!(", out of memory at a limit of {limit}"),
        _ if run.lacked_memory() => ", out of memory",
        _ if !run.was_stopped() => "",
        (_, true) if has(ProbeKind::Liveness) => ", perhaps killed by its startup or liveness probe",
        (_, true) => ", perhaps killed by its startup probe",
        _ if has(ProbeKind::Liveness) => ", perhaps killed by its liveness probe",
        _ => "",
    };
    run.exit() + why
}

/// Whether the restarts that make a crash loop came in quick succession, as the count is for the pod's whole life.
pub(crate) fn are_successive(container: Container<'_>, timeline: Timeline, grace: &Grace) -> bool {
    let last_exit = container.last_run().and_then(Run::finished);
    let (Some(born), Some(last_exit)) = (container.pod["status"]["startTime"].time(), last_exit) else { return true };
    let is_young =
        last_exit.duration_since(born).as_secs() <= container.restarts() * (LONG_RUN + MAX_BACK_OFF).as_secs();
    let is_long_down = timeline.unready_since.is_some_and(|unready| after(unready, MAX_BACK_OFF) <= last_exit);
    let needed = match grace.restarts {
        0 | 1 => SignedDuration::ZERO,
        restarts => LONG_BACK_OFF.min(SignedDuration::from_secs(FIRST_BACK_OFF << (restarts - 1).min(8))),
    };
    is_young || is_long_down || back_off(container).is_none_or(|back_off| back_off >= needed)
}

/// The pause that the kubelet is making, or made before the current run. Only its message tells the former.
fn back_off(container: Container<'_>) -> Option<SignedDuration> {
    if let Some(message) = container.waiting()["message"].as_str() {
        return message.strip_prefix("back-off ")?.split(' ').next()?.parse().ok();
    }
    let start = container.running_since().or_else(|| container.ended_run()?.started())?;
    Some(start.duration_since(container.previous_run()?.finished()?))
}

/// Whether a run was short, or long without ever making the pod Ready.
pub(crate) fn is_part_of_loop(run: Run<'_>, unready_since: Option<Timestamp>) -> bool {
    run.length().is_none_or(|length| length < LONG_RUN)
        || unready_since.is_some_and(|since| Some(since) <= run.started())
}
