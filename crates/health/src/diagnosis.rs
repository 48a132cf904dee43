//! Why one pod is not Ready, from its status, its warning Events and the time.

use jiff::Timestamp;

use crate::case::Case;
use crate::container::{Container, Run, SHORT_RUN};
use crate::event::WarningEvent;
use crate::object::{Field, Object, after};
use crate::pod_health::{containers, has_ended};
use crate::probe_log::ProbeLog;
use crate::probing::{Clock, Probing};
use crate::timeline::Timeline;
use crate::trouble::latest_crash;
use crate::{Cause, PodHealth, Related, Trouble, crash};

/// What the kubelet reports, by Event alone, about a pod whose containers it cannot begin to start.
const SETUP_FAILURES: [&str; 5] =
    ["FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "NetworkNotReady"];

pub(crate) struct Diagnosis {
    /// Here a Ready pod can have trouble too: a liveness probe that is about to have it killed.
    pub health: PodHealth,
    /// When time alone changes the diagnosis.
    pub recheck_at: Option<Timestamp>,
}

/// A pod's health, with what only Events and the time show.
pub(crate) fn examine<'a>(pod: Object<'a>, case: Case<'a>) -> Diagnosis {
    let mut health = PodHealth::of(pod.0, case.grace);
    let warnings = case.index().warnings(pod);
    // Most pods are like this, and their specs need not be read.
    let is_uneventful = health.ready_since.is_some()
        && warnings.is_empty()
        && containers(pod.0).all(|container| container["lastState"]["terminated"].is_null());
    if is_uneventful || health.terminating || has_ended(pod) {
        return Diagnosis { health, recheck_at: None };
    }
    let containers: Vec<_> = Container::all(pod.0).collect();
    let probing = Probing {
        log: ProbeLog::of(pod, &containers, &warnings, case),
        clock: Clock::at(case.now),
        is_live: case.evidence.is_complete(Related::Event, pod.namespace())
            || case.evidence.is_forbidden(Related::Event, pod.namespace()),
    };
    health.trouble = if health.ready_since.is_some() {
        Trouble::gravest(containers.iter().filter_map(|container| {
            let running = Some(*container).filter(|container| container.status["ready"] != false)?;
            probing.relapse(running, case.grace).or_else(|| probing.failing(running))
        }))
    } else {
        let first_error = failed_starts(&warnings).filter_map(WarningEvent::first_seen).min();
        let examine = |container, timeline| trouble_of(container, timeline, first_error, &probing, case);
        Trouble::of_unready(pod.0, case.grace, examine).or_else(|| setup_failure(pod, &warnings, case))
    };
    let recheck_at = probing.clock.next.get().into_iter().chain(health.on_probation(case.now)).min();
    Diagnosis { health, recheck_at }
}

/// What is wrong with one container of a pod that is not Ready.
fn trouble_of<'a>(
    container: Container<'a>,
    timeline: Timeline,
    first_error: Option<Timestamp>,
    probing: &Probing<'a>,
    case: Case<'a>,
) -> Option<Trouble> {
    let Some(trouble) = Trouble::of_container(container, timeline, case.grace) else {
        return probing.relapse(container, case.grace).or_else(|| probing.failing(container));
    };
    if trouble.crashed.is_none() {
        // A pull can take minutes to fail for the first time.
        let earliest = first_error.map(|first| after(first, case.grace.start_error));
        return Some(Trouble { fatal_at: trouble.fatal_at.max(earliest), ..trouble });
    }
    let last_length = container.previous_run().and_then(Run::length).unwrap_or_default();
    let outlived = container.running_since().map(|start| after(start, last_length + SHORT_RUN));
    if probing.is_live && outlived.is_some_and(|outlived| !probing.clock.is_before(outlived)) {
        // The container has stopped crashing, so something else keeps it unready.
        return probing.failing(container);
    }
    probing.kill(container, &trouble).or_else(|| {
        let fatal_at = trouble.fatal_at.filter(|_| crash::are_successive(container, timeline, case.grace));
        Some(Trouble { fatal_at, ..trouble })
    })
}

/// The kubelet's failed attempts to pull an image or to make a container, without its reminders of a back-off. Those
/// have the same reason, so only the kubelet's words tell them apart.
fn failed_starts<'a>(warnings: &[WarningEvent<'a>]) -> impl Iterator<Item = WarningEvent<'a>> {
    warnings
        .iter()
        .copied()
        .filter(|warning| warning.reason() == "Failed" && !warning.message().ends_with("ImagePullBackOff"))
}

fn setup_failure<'a>(pod: Object<'a>, warnings: &[WarningEvent<'a>], case: Case<'a>) -> Option<Trouble> {
    let warning = setup_warning(warnings).filter(|_| is_being_set_up(pod))?;
    Some(Trouble::new(warning.reason(), warning.message().to_owned(), setup_fatal_at(pod, warning, case)))
}

fn setup_warning<'a>(warnings: &[WarningEvent<'a>]) -> Option<WarningEvent<'a>> {
    let failures = || warnings.iter().copied().filter(|warning| SETUP_FAILURES.contains(&warning.reason()));
    // The kubelet alternates between the true cause and a general timeout.
    failures().find(|warning| lacks_configuration(*warning)).or_else(|| failures().next())
}

fn is_being_set_up(pod: Object<'_>) -> bool {
    pod.status()["phase"] == "Pending"
        && !pod.condition("PodReadyToStartContainers").is_true()
        && containers(pod.0).all(|container| container["state"]["waiting"].is_object())
}

/// Every failed mount has the same reason, so only the kubelet's words tell that a Secret or ConfigMap is missing.
fn lacks_configuration(warning: WarningEvent<'_>) -> bool {
    let message = warning.message();
    (message.contains("secret \"") || message.contains("configmap \"")) && message.ends_with("not found")
        || message.contains("references non-existent")
}

/// No Event says that a mount has begun to work, so only a complaint made after the grace proves that it still fails.
fn setup_fatal_at(pod: Object<'_>, warning: WarningEvent<'_>, case: Case<'_>) -> Option<Timestamp> {
    let deadline = after(Timeline::of(pod.0).trying_since?, case.grace.start_error);
    (lacks_configuration(warning) && warning.last_seen()? >= deadline).then_some(deadline)
}

/// What is known about why a pod is not Ready, if that is more than that it is starting.
pub(crate) fn cause<'a>(pod: Object<'a>, health: &PodHealth, case: Case<'a>) -> Option<Cause> {
    if let Some(trouble) = &health.trouble {
        let detail = match trouble.reason.as_str() {
            "ImagePullBackOff" => pull_error(pod).map(str::to_owned),
            // Only the scheduler's words, which the message quotes, tell that a claim is the obstacle.
            "Unschedulable" if trouble.message.contains("unbound") => provisioning_error(pod, case),
            _ => None,
        };
        let message = format!("{}{}", trouble.message, detail.map(|detail| format!(" ({detail})")).unwrap_or_default());
        let (container, seen_at) = (trouble.crashed.clone(), last_attempt(pod, trouble, case));
        return Some(Cause { container, seen_at, ..Cause::new(pod, &trouble.reason, message) });
    }
    if health.on_probation(case.now).is_some() {
        let crash = latest_crash(pod);
        let how = crash.as_ref().map(|crash| format!(", in which {}", crash.message)).unwrap_or_default();
        let message = format!("it is ready, but has yet to outlive its last, short run{how}");
        let seen_at = crash.as_ref().and_then(|crash| last_attempt(pod, crash, case));
        let container = crash.and_then(|crash| crash.crashed);
        return Some(Cause { container, seen_at, ..Cause::new(pod, "RecentlyCrashed", message) });
    }
    if let Some(node) = &health.lost_node {
        return Some(Cause::new(pod, "NodeNotReady", format!("its node, {node}, is lost or not ready")));
    }
    if health.terminating || health.ready_since.is_some() {
        return None;
    }
    let scheduled = pod.condition("PodScheduled");
    if scheduled.is_false() {
        return Some(Cause::new(pod, scheduled.reason_or("NotScheduled"), scheduled.message_or("it has no node yet")));
    }
    let ready = pod.condition("Ready");
    if ready.reason() == "ReadinessGatesNotReady" {
        return Some(Cause::new(pod, ready.reason(), ready.message()));
    }
    let warning = case.index().warnings(pod).into_iter().find(|warning| {
        (warning.reason() == "NodeNotReady" || warning.reason() == "FailedScheduling" && !scheduled.is_true())
            && !warning.predates(ready.since())
    })?;
    Some(Cause::new(pod, warning.reason(), warning.message()))
}

/// When the kubelet last tried and failed, if it will try again and a change outside the pod could help.
fn last_attempt<'a>(pod: Object<'a>, trouble: &Trouble, case: Case<'a>) -> Option<Timestamp> {
    if has_ended(pod) || matches!(trouble.reason.as_str(), "Unschedulable" | "InvalidImageName") {
        return None;
    }
    if let Some(name) = &trouble.crashed {
        return Container::all(pod.0).find(|container| container.name() == name)?.last_run()?.finished();
    }
    let warnings = case.index().warnings(pod);
    if SETUP_FAILURES.contains(&trouble.reason.as_str()) {
        setup_warning(&warnings)?.last_seen()
    } else {
        // A probe that fails has no grace to run out, and no back-off.
        trouble.fatal_at.and(failed_starts(&warnings).next()?.last_seen())
    }
}

/// The registry's answer, which the kubelet shows only part of the time.
fn pull_error(pod: Object<'_>) -> Option<&str> {
    containers(pod.0).find_map(|container| {
        let waiting = &container["state"]["waiting"];
        match waiting["reason"].text() {
            "ErrImagePull" => waiting["message"].as_str(),
            "ImagePullBackOff" => Some(waiting["message"].text().split_once("ErrImagePull: ")?.1),
            _ => None,
        }
    })
}

/// The scheduler says only that a claim is unbound. The reason is in an Event about the claim.
fn provisioning_error<'a>(pod: Object<'a>, case: Case<'a>) -> Option<String> {
    pod.spec()["volumes"].items().iter().find_map(|volume| {
        let claim = volume["persistentVolumeClaim"]["claimName"].as_str()?;
        let events = case.index().linked(Related::Event, pod.namespace(), "PersistentVolumeClaim", claim);
        let latest = events.into_iter().map(WarningEvent).max_by_key(|warning| warning.last_seen())?;
        Some(format!("claim {claim}: {}", latest.message()))
    })
}
