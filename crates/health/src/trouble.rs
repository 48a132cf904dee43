use jiff::Timestamp;
use serde_json::Value;

use crate::container::{Container, LONG_RUN, Run};
use crate::object::{Field, Object, after};
use crate::probe::ProbeKind;
use crate::timeline::Timeline;
use crate::{Grace, crash};

/// The waiting reasons of a container whose image or configuration is wrong, pulls aside.
const START_ERRORS: [&str; 5] = [
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "CreateContainerConfigError",
    "CreateContainerError",
];

/// What keeps a pod from becoming Ready.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trouble {
    /// One word that stays the same while the kubelet retries: a crash loop is always `CrashLoopBackOff`, and a
    /// failed pull always `ImagePullBackOff`.
    pub reason: String,
    /// What is wrong, without the pod's name. It holds no clock or count, so it is safe to write to a status.
    pub message: String,
    /// When the grace runs out. It lies in the past for an established crash loop, and is `None` while time alone
    /// cannot make the trouble fatal.
    pub fatal_at: Option<Timestamp>,
    /// The container whose log explains a crash.
    pub(crate) crashed: Option<String>,
}

impl Trouble {
    /// The gravest trouble of a pod that is not Ready.
    pub(crate) fn of(pod: &Value, grace: &Grace) -> Option<Self> {
        Self::of_unready(pod, grace, |container, timeline| Self::of_container(container, timeline, grace))
    }

    /// The same, with `examine` to say what is wrong with each container.
    pub(crate) fn of_unready<'a>(
        pod: &'a Value,
        grace: &Grace,
        examine: impl Fn(Container<'a>, Timeline) -> Option<Self>,
    ) -> Option<Self> {
        match pod["status"]["phase"].text() {
            "Succeeded" => None,
            "Failed" => Some(failed(pod)),
            _ => {
                let (is_done, timeline) = (is_winding_up(pod), Timeline::of(pod));
                let containers = Container::all(pod).filter(|container| !(is_done && container.is_sidecar()));
                let troubles = containers.filter_map(|container| examine(container, timeline));
                Self::gravest(troubles.chain(unschedulable(pod, grace)))
            }
        }
    }

    /// What a container's status alone shows.
    pub(crate) fn of_container(container: Container<'_>, timeline: Timeline, grace: &Grace) -> Option<Self> {
        if container.is_ready() {
            None
        } else {
            start_error(container, timeline, grace).or_else(|| crashing(container, timeline, grace))
        }
    }

    pub(crate) fn gravest(troubles: impl Iterator<Item = Self>) -> Option<Self> {
        troubles.min_by_key(|trouble| (trouble.fatal_at.unwrap_or(Timestamp::MAX), trouble.is_mild()))
    }

    /// Whether it is a probe that fails and has had nothing killed, as in most starts.
    pub(crate) fn is_mild(&self) -> bool {
        self.crashed.is_none() && is_of_probe(&self.reason)
    }

    /// Whether the grace has run out.
    pub fn is_fatal(&self, now: Timestamp) -> bool {
        self.fatal_at.is_some_and(|fatal_at| fatal_at <= now)
    }

    /// Whether this is a reason that a pod's trouble can have, and that the caller's grace decides on.
    pub(crate) fn is_reason(reason: &str) -> bool {
        matches!(reason, "CrashLoopBackOff" | "ImagePullBackOff" | "Unschedulable")
            || START_ERRORS.contains(&reason)
            || is_of_probe(reason)
    }

    pub(crate) fn new(reason: &str, message: String, fatal_at: Option<Timestamp>) -> Self {
        Self { reason: reason.to_owned(), message, fatal_at, crashed: None }
    }

    /// `what` completes a sentence that begins with the container's name.
    pub(crate) fn of_crash(container: Container<'_>, reason: &str, what: &str, fatal_at: Option<Timestamp>) -> Self {
        let name = container.name();
        Self { crashed: Some(name.to_owned()), ..Self::new(reason, format!("container {name} {what}"), fatal_at) }
    }
}

pub(crate) fn is_of_probe(reason: &str) -> bool {
    ProbeKind::ALL.iter().any(|kind| kind.reason() == reason)
}

/// Whether the pod's work is over, so that the kubelet is stopping its sidecars.
fn is_winding_up(pod: &Value) -> bool {
    let mut workers = Container::all(pod).filter(|container| !container.is_init()).peekable();
    workers.peek().is_some()
        && workers.all(|container| match container.restart_policy() {
            "Never" => container.ended_run().is_some(),
            "OnFailure" => container.ended_run().is_some_and(|run| !run.is_failure()),
            _ => false,
        })
}

fn failed(pod: &Value) -> Trouble {
    let status = &pod["status"];
    let failures = Container::all(pod).filter(|container| container.ended_run().is_some_and(Run::is_failure));
    // A sidecar is killed once the pod has failed.
    let culprit = failures.min_by_key(|container| container.is_sidecar());
    let message = match (status["message"].text().trim(), culprit) {
        ("", Some(container)) => {
            format!("container {} exited with {}", container.name(), crash::exit(container, container.ended_run()))
        }
        ("", None) => "the pod has failed".to_owned(),
        (message, _) => message.to_owned(),
    };
    Trouble {
        crashed: culprit.map(|container| container.name().to_owned()),
        ..Trouble::new(status["reason"].as_str().unwrap_or("PodFailed"), message, Some(Timestamp::UNIX_EPOCH))
    }
}

fn unschedulable(pod: &Value, grace: &Grace) -> Option<Trouble> {
    let scheduled = Object(pod).condition("PodScheduled");
    if !scheduled.is_false() || scheduled.reason() != "Unschedulable" {
        return None;
    }
    // What follows is the scheduler's account of preemption, which repeats the counts.
    let message = match scheduled.message().split(" preemption:").next().unwrap_or_default() {
        "" => "no node can take the pod".to_owned(),
        why => format!(
            "no node can take the pod: {}",
            why.trim_end_matches(" no new claims to deallocate,").replace(". not found", "").trim_end_matches('.')
        ),
    };
    let since = scheduled.since().or_else(|| Object(pod).created());
    Some(Trouble::new("Unschedulable", message, since.map(|since| after(since, grace.unschedulable))))
}

fn start_error(container: Container<'_>, timeline: Timeline, grace: &Grace) -> Option<Trouble> {
    let (waiting, name, image) = (container.waiting(), container.name(), container.status["image"].text());
    let (reason, message) = match waiting["reason"].text() {
        "ErrImagePull" | "ImagePullBackOff" | "RegistryUnavailable" | "SignatureValidationFailed" => (
            "ImagePullBackOff",
            format!("container {name} cannot pull image {image}; check its name and the pull secrets"),
        ),
        reason if START_ERRORS.contains(&reason) => {
            (reason, format!("container {name} cannot start: {}", waiting["message"].as_str().unwrap_or(reason)))
        }
        _ => return None,
    };
    Some(Trouble::new(reason, message, timeline.trying_since.map(|since| after(since, grace.start_error))))
}

/// The trouble of an unready container that has exited.
fn crashing(container: Container<'_>, timeline: Timeline, grace: &Grace) -> Option<Trouble> {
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
        // The container has served since it last restarted, so the restarts are history.
        return None;
    }

    let run = container.last_run();
    if container.running_since().is_some() && run.is_some_and(|run| run.reason() == "Unknown") {
        // The last run ended with its node, which says nothing of this one.
        return None;
    }
    let exit = crash::exit(container, run);
    Some(if policy == "Never" {
        Trouble::of_crash(container, "ContainerFailed", &format!("exited with {exit}"), None)
    } else if backing_off || run.is_some_and(|run| crash::is_part_of_loop(run, unready_since)) {
        let fatal_at = (container.restarts() >= i64::from(grace.restarts)).then_some(Timestamp::UNIX_EPOCH);
        Trouble::of_crash(container, "CrashLoopBackOff", &format!("keeps exiting with {exit}"), fatal_at)
    } else {
        Trouble::of_crash(container, "ContainerRestarted", &format!("is restarting after it exited with {exit}"), None)
    })
}

/// The latest crash in a pod that has moved on from it: it runs again, or is being deleted.
pub(crate) fn latest_crash(pod: Object<'_>) -> Option<Trouble> {
    // The run that a deletion ends is no crash, so only those before it count.
    let runs = Container::all(pod.0).filter_map(|container| Some((container, container.previous_run()?)));
    let (container, run) = runs.filter(|(_, run)| run.is_failure()).max_by_key(|(_, run)| run.finished())?;
    let message = format!("exited with {}", crash::exit(container, Some(run)));
    Some(Trouble::of_crash(container, "ContainerRestarted", &message, None))
}
