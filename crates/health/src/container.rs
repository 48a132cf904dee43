//! One container of a pod: its status beside its spec, and its runs.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::object::Field;

/// The kubelet forgets a container's back-off after a run of this length, and so do we.
pub(crate) const LONG_RUN: SignedDuration = SignedDuration::from_mins(10);

/// A container that exited within this time of its start is expected to do so again.
pub(crate) const SHORT_RUN: SignedDuration = SignedDuration::from_secs(60);

/// Time for the kubelet to notice a start or an exit, and report it.
pub(crate) const REPORTING: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Copy)]
pub(crate) struct Container<'a> {
    pub pod: &'a Value,
    /// Null if the pod's spec was left out.
    pub spec: &'a Value,
    pub status: &'a Value,
    is_init: bool,
}

impl<'a> Container<'a> {
    /// Those that have a status, init containers first.
    pub fn all(pod: &'a Value) -> impl Iterator<Item = Self> {
        let lists = [("initContainers", "initContainerStatuses", true), ("containers", "containerStatuses", false)];
        lists.into_iter().flat_map(move |(specs, statuses, is_init)| {
            let specs: BTreeMap<_, _> =
                pod["spec"][specs].items().iter().map(|spec| (spec["name"].text(), spec)).collect();
            pod["status"][statuses].items().iter().map(move |status| {
                let spec = specs.get(status["name"].text()).copied().unwrap_or(&Value::Null);
                Self { pod, spec, status, is_init }
            })
        })
    }

    pub fn name(self) -> &'a str {
        self.status["name"].text()
    }

    pub fn is_ready(self) -> bool {
        self.status["ready"] == true
    }

    pub fn is_init(self) -> bool {
        self.is_init
    }

    pub fn is_sidecar(self) -> bool {
        self.is_init && self.spec["restartPolicy"] == "Always"
    }

    /// The policy that applies to it, which for a sidecar or an init container is not its pod's.
    pub fn restart_policy(self) -> &'a str {
        match (self.spec["restartPolicy"].text(), self.pod["spec"]["restartPolicy"].text()) {
            ("", "" | "Always") if self.is_init => "OnFailure",
            ("", "") => "Always",
            ("", policy) | (policy, _) => policy,
        }
    }

    pub fn restarts(self) -> i64 {
        self.status["restartCount"].count()
    }

    pub fn waiting(self) -> &'a Value {
        &self.status["state"]["waiting"]
    }

    pub fn is_running(self) -> bool {
        self.status["state"]["running"].is_object()
    }

    pub fn running_since(self) -> Option<Timestamp> {
        self.status["state"]["running"]["startedAt"].time()
    }

    /// The run that has just ended, until the kubelet moves on.
    pub fn ended_run(self) -> Option<Run<'a>> {
        Run::of(&self.status["state"])
    }

    pub fn previous_run(self) -> Option<Run<'a>> {
        Run::of(&self.status["lastState"])
    }

    /// The latest run that has ended.
    pub fn last_run(self) -> Option<Run<'a>> {
        self.ended_run().or_else(|| self.previous_run())
    }
}

/// A run of a container that has ended.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a>(&'a Value);

impl<'a> Run<'a> {
    fn of(state: &'a Value) -> Option<Self> {
        Some(&state["terminated"]).filter(|run| !run.is_null()).map(Self)
    }

    pub fn started(self) -> Option<Timestamp> {
        // A container that could not be started at all reports the epoch as its start.
        self.0["startedAt"].time().filter(|started| *started > Timestamp::UNIX_EPOCH)
    }

    pub fn finished(self) -> Option<Timestamp> {
        self.0["finishedAt"].time()
    }

    pub fn length(self) -> Option<SignedDuration> {
        Some(self.finished()?.duration_since(self.started()?).max(SignedDuration::ZERO))
    }

    pub fn code(self) -> Option<i64> {
        self.0["exitCode"].integer()
    }

    pub fn reason(self) -> &'a str {
        self.0["reason"].text()
    }

    pub fn is_failure(self) -> bool {
        self.code().is_some_and(|code| code != 0)
    }

    pub fn lacked_memory(self) -> bool {
        self.reason() == "OOMKilled"
    }

    /// Whether it died of SIGTERM or SIGKILL, as when the kubelet stops it. Lack of memory ends in SIGKILL too.
    pub fn was_stopped(self) -> bool {
        matches!(self.code(), Some(137 | 143)) && !self.lacked_memory()
    }

    /// How it ended. The termination message is left out: it can be the tail of the log, secrets included.
    pub fn exit(self) -> String {
        match (self.code(), self.reason()) {
            (None, _) => "an unknown code".to_owned(),
            (Some(code), "" | "Error" | "Completed") => format!("code {code}"),
            (Some(code), reason) => format!("code {code} ({reason}{})", self.unrunnable().unwrap_or_default()),
        }
    }

    /// A command that never ran leaves no log, and the runtime's account of it can quote the environment. No field
    /// has the cause, so this goes by the runtime's words.
    fn unrunnable(self) -> Option<&'static str> {
        let (_, problem) = self.0["message"].text().split_once("exec: \"").filter(|_| self.reason() == "StartError")?;
        if problem.contains("no such file") || problem.contains("not found") {
            Some(": its command is not in the image")
        } else {
            problem.contains("permission denied").then_some(": its command is not executable")
        }
    }
}
