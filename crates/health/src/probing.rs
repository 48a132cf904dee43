//! Trouble with probes: one that is failing now, and one that had the container killed.

use std::cell::Cell;

use jiff::Timestamp;

use crate::container::{Container, LONG_RUN, REPORTING, Run};
use crate::object::after;
use crate::probe::{EVENT_LAG, Probe, ProbeKind};
use crate::probe_log::{ProbeFailures, ProbeLog};
use crate::{Grace, MAX_PROOF, Trouble};

/// The time, which remembers the nearest future moment that it was compared with: that is when to look again.
pub(crate) struct Clock {
    now: Timestamp,
    pub next: Cell<Option<Timestamp>>,
}

impl Clock {
    pub fn at(now: Timestamp) -> Self {
        Self { now, next: Cell::new(None) }
    }

    pub fn is_before(&self, moment: Timestamp) -> bool {
        if self.now < moment {
            self.next.set(Some(self.next.get().map_or(moment, |next| next.min(moment))));
        }
        self.now < moment
    }
}

pub(crate) struct Probing<'a> {
    pub log: ProbeLog<'a>,
    pub clock: Clock,
    /// The pod is as it is now, so a state that it still shows has lasted. That of a saved file may be long past.
    pub is_live: bool,
}

impl<'a> Probing<'a> {
    /// The probe that a running container is failing.
    pub fn failing(&self, container: Container<'a>) -> Option<Trouble> {
        let started = container.status["started"].as_bool();
        let is_awaited = |kind| match kind {
            ProbeKind::Startup => !container.is_ready() && started != Some(true),
            ProbeKind::Liveness => true,
            ProbeKind::Readiness => !container.is_ready() && started != Some(false),
        };
        let kinds = [ProbeKind::Liveness, ProbeKind::Readiness, ProbeKind::Startup].into_iter();
        let mut probes = kinds.filter(|kind| container.is_running() && is_awaited(*kind));
        probes.find_map(|kind| {
            let probe = Probe::of(container, kind);
            let message = match self.current_failures(probe) {
                Some(failures) => failed(probe, failures),
                None if self.is_overdue(probe) => {
                    format!("container {} has not passed {}", container.name(), its(probe))
                }
                None => return None,
            };
            Some(Trouble::new(kind.reason(), message, None))
        })
    }

    /// A crash, told as the kill that it was, if a probe brought it about.
    pub fn kill(&self, container: Container<'a>, crash: &Trouble) -> Option<Trouble> {
        let run = container.last_run()?;
        let mut probes = [ProbeKind::Startup, ProbeKind::Liveness].map(|kind| Probe::of(container, kind));
        // A startup probe fails in most starts, and a liveness probe only once that one has passed.
        probes.sort_by_key(|probe| probe.kind != ProbeKind::Liveness || self.log.failures(*probe).is_none());
        let killer = probes.into_iter().find(|probe| self.ended(*probe, run))?;
        Some(self.killed(killer, run, &crash.reason, crash.fatal_at))
    }

    /// The trouble of a container that is back after a liveness kill, until it has outlived the run that was killed.
    pub fn relapse(&self, container: Container<'a>, grace: &Grace) -> Option<Trouble> {
        let (probe, run) = (Probe::of(container, ProbeKind::Liveness), container.previous_run()?);
        let (start, length) = (container.running_since()?, run.length()?);
        let was_doomed = probe.doomed_run().contains(&length);
        let outlived = after(start, length + probe.attempts(1) + REPORTING);
        if !(was_doomed || is_recurring(container, run)) || !self.ended(probe, run) || !self.clock.is_before(outlived) {
            return None;
        }
        // A container can be Ready for all of each run and restart with no pause, so it has to fail while Ready.
        let is_fatal =
            container.restarts() >= i64::from(grace.restarts) && (was_doomed || self.current_failures(probe).is_some());
        Some(self.killed(probe, run, "CrashLoopBackOff", is_fatal.then_some(Timestamp::UNIX_EPOCH)))
    }

    /// The probe's failures, if the latest is of this run and still holds.
    fn current_failures(&self, probe: Probe<'a>) -> Option<ProbeFailures<'a>> {
        let start = probe.container.running_since();
        let failures = self.log.failures(probe).filter(|failures| Some(failures.last) >= start)?;
        // The container's status says when either of the others has passed.
        let holds =
            probe.kind != ProbeKind::Liveness || self.clock.is_before(self.survived_at(probe, failures, start?));
        holds.then_some(failures)
    }

    /// When a liveness failure that nothing has followed is known to have been the last.
    fn survived_at(&self, probe: Probe<'a>, failures: ProbeFailures<'a>, start: Timestamp) -> Timestamp {
        let unreported = if self.log.is_throttled { probe.threshold() - 1 } else { 0 };
        let next_report = after(failures.last, probe.attempts(unreported.max(1)) + EVENT_LAG);
        if failures.count + unreported < probe.threshold() {
            return next_report;
        }
        // A container that is being killed is probed no more, and stays Ready for as long as it ignores SIGTERM.
        // Later in a run the failures may have been far apart, so a grace of hours is not waited out.
        let is_doomed = failures.last <= after(start, *probe.doomed_run().end() - probe.grace());
        after(next_report, if is_doomed { probe.grace() } else { probe.grace().min(MAX_PROOF) } + REPORTING)
    }

    /// Whether the status alone shows a failure, as the probe should have passed by now.
    fn is_overdue(&self, probe: Probe<'a>) -> bool {
        let due = |start| after(start, probe.delay() + probe.attempts(1) + EVENT_LAG);
        self.is_live
            && probe.is_set()
            && probe.kind != ProbeKind::Liveness
            && probe.container.running_since().is_some_and(|start| !self.clock.is_before(due(start)))
    }

    /// Whether the probe ended the run. The kubelet says so only in a normal Event, and those are too many to read.
    fn ended(&self, probe: Probe<'a>, run: Run<'a>) -> bool {
        let (doomed, Some((length, end))) = (probe.doomed_run(), run.length().zip(run.finished())) else {
            return false;
        };
        let was_doomed = doomed.contains(&length);
        if run.lacked_memory() || length < *doomed.start() || probe.kind == ProbeKind::Startup && !was_doomed {
            return false;
        }
        let failures = self.log.failures(probe).filter(|failures| failures.first <= end);
        let were_enough = failures.is_some_and(|failures| failures.count >= probe.threshold());
        let at_the_end = failures.filter(|failures| after(failures.last, probe.grace() + REPORTING) >= end);
        // A process that handles SIGTERM exits with any code that it likes.
        let is_witnessed =
            at_the_end.is_some_and(|failures| run.was_stopped() || were_enough && (was_doomed || failures.last <= end));
        let is_likely = match (was_doomed, self.log.is_complete) {
            (true, true) => run.was_stopped(),
            (true, false) => run.was_stopped() || run.code() == Some(0) || were_enough,
            (false, is_complete) => run.was_stopped() && !is_complete && is_recurring(probe.container, run),
        };
        is_witnessed || is_likely && probe.is_set()
    }

    /// Without an Event the probe is only a suspect, and the reason stays that of any crash.
    fn killed(&self, probe: Probe<'a>, run: Run<'a>, reason: &str, fatal_at: Option<Timestamp>) -> Trouble {
        let (container, exit) = (probe.container, run.exit());
        let (reason, message) = match self.log.failures(probe) {
            Some(failures) => {
                let own_exit = if run.was_stopped() { String::new() } else { format!(", and exited with {exit}") };
                let why = format!("{}{}", its(probe), answer(probe, failures));
                (probe.kind.reason(), format!("was killed for failing {why}{own_exit}"))
            }
            None => (reason, format!("exited with {exit}, most likely killed for failing {}", its(probe))),
        };
        Trouble::of_crash(container, reason, &message, fatal_at)
    }
}

/// Whether the run was begun by a restart, and soon ended by another.
fn is_recurring(container: Container<'_>, run: Run<'_>) -> bool {
    container.restarts() >= 2 && run.length().is_some_and(|length| length < LONG_RUN)
}

/// `Readiness probe failed: connection refused (container app, TCP port 80)`
fn failed(probe: Probe<'_>, failures: ProbeFailures<'_>) -> String {
    let target = probe.target().map(|target| format!(", {target}")).unwrap_or_default();
    let place = if probe.is_set() { format!(" (container {}{target})", probe.container.name()) } else { String::new() };
    format!("{} failed{}{place}", probe.kind.title(), answer(probe, failures))
}

/// `its readiness probe (TCP port 80)`
fn its(probe: Probe<'_>) -> String {
    let target = probe.target().map(|target| format!(" ({target})")).unwrap_or_default();
    format!("its {}{target}", probe.kind.title().to_lowercase())
}

fn answer(probe: Probe<'_>, failures: ProbeFailures<'_>) -> String {
    failures.answer(probe).map(|answer| format!(": {answer}")).unwrap_or_default()
}
