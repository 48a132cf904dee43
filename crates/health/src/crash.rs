//! Containers that exit when they should not.

use jiff::{SignedDuration, Timestamp};

use crate::container::{Container, LONG_RUN, Run};
use crate::object::{Field, Object, after};
use crate::probe::{Probe, ProbeKind};
use crate::timeline::Timeline;
use crate::{Grace, Trouble};

/// The kubelet's back-off begins at this many seconds, and doubles with each restart.
const FIRST_BACK_OFF: i64 = 10;

/// The back-off grows to five minutes by default, and to one where its decay is reduced.
const LONG_BACK_OFF: SignedDuration = SignedDuration::from_mins(1);
const MAX_BACK_OFF: SignedDuration = SignedDuration::from_mins(5);

/// The trouble of an unready container that has exited.
pub(crate) fn of(container: Container<'_>, timeline: Timeline, grace: &Grace) -> Option<Trouble> {
    let backing_off = container.waiting()["reason"] == "CrashLoopBackOff";
    let (ended, policy) = (container.ended_run(), container.restart_policy());
    if ended.is_some_and(|run| !run.is_failure()) && policy != "Always" {
        return None;
    }
    if container.restarts() == 0 && ended.is_none() && !backing_off {
        return None;
    }
    let unready_since = timeline.unready_since;
    if unready_since.zip(container.running_since()).is_some_and(|(unready, start)| unready > after(start, LONG_RUN)) {
        // It has served since it last restarted, so the restarts are history.
        return None;
    }

    let run = container.last_run();
    let exit = exit(container, run);
    Some(if policy == "Never" {
        Trouble::of_crash(container, "ContainerFailed", &format!("exited with {exit}"), None)
    } else if backing_off || run.is_some_and(|run| is_part_of_loop(run, unready_since)) {
        let fatal_at = (container.restarts() >= i64::from(grace.restarts)).then_some(Timestamp::UNIX_EPOCH);
        Trouble::of_crash(container, "CrashLoopBackOff", &format!("keeps exiting with {exit}"), fatal_at)
    } else {
        Trouble::of_crash(container, "ContainerRestarted", &format!("is restarting after it exited with {exit}"), None)
    })
}

/// The latest crash in a pod that has moved on from it: it runs again, or is being deleted.
pub(crate) fn latest(pod: Object<'_>) -> Option<Trouble> {
    // The run that a deletion ends is no crash, so only those before it count.
    let runs = Container::all(pod.0).filter_map(|container| Some((container, container.previous_run()?)));
    let (container, run) = runs.filter(|(_, run)| run.is_failure()).max_by_key(|(_, run)| run.finished())?;
    let message = format!("exited with {}", exit(container, Some(run)));
    Some(Trouble::of_crash(container, "ContainerRestarted", &message, None))
}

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

/// The pause that the kubelet is making, or made before the current run.
fn back_off(container: Container<'_>) -> Option<SignedDuration> {
    if let Some(message) = container.waiting()["message"].as_str() {
        return message.strip_prefix("back-off ")?.split(' ').next()?.parse().ok();
    }
    let start = container.running_since().or_else(|| container.ended_run()?.started())?;
    Some(start.duration_since(container.previous_run()?.finished()?))
}

/// Whether a run was short, or long without ever making the pod Ready.
fn is_part_of_loop(run: Run<'_>, unready_since: Option<Timestamp>) -> bool {
    run.length().is_none_or(|length| length < LONG_RUN)
        || unready_since.is_some_and(|since| Some(since) <= run.started())
}
