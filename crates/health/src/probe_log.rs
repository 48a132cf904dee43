//! What Events tell of a pod's probes. A probe that passes leaves no trace.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::Related;
use crate::case::Case;
use crate::container::Container;
use crate::event::WarningEvent;
use crate::object::Object;
use crate::probe::{Probe, ProbeKind};

/// The kubelet sends this many Events about a pod, and from then on one in five minutes.
const BURST: i64 = 25;

/// Older kubelets charge normal Events to the same allowance, and a container's start takes up to this many.
const EVENTS_PER_START: i64 = 4;

/// How the kubelet's own accounts of a failed probe begin.
const OWN_ACCOUNTS: [&str; 5] = ["HTTP probe", "Get \"", "dial tcp", "service unhealthy", "timeout: "];

pub(crate) struct ProbeLog<'a> {
    failures: HashMap<(Option<&'a str>, ProbeKind), ProbeFailures<'a>>,
    /// The kubelet may have used up its allowance, and be dropping Events.
    pub is_throttled: bool,
    /// Every failure is here, so silence means success.
    pub is_complete: bool,
}

/// The reported failures of one probe of one container, over all its runs.
#[derive(Clone, Copy)]
pub(crate) struct ProbeFailures<'a> {
    pub first: Timestamp,
    pub last: Timestamp,
    pub count: i64,
    /// The latest Event's message, after the probe's title.
    report: &'a str,
}

impl<'a> ProbeLog<'a> {
    /// `warnings` are the pod's, the latest first.
    pub fn of(pod: Object<'a>, containers: &[Container<'a>], warnings: &[WarningEvent<'a>], case: Case<'a>) -> Self {
        let mut failures = HashMap::new();
        for (key, earlier) in warnings.iter().filter_map(|warning| ProbeFailures::of(*warning)) {
            let add = |all: &mut ProbeFailures<'a>| {
                all.first = all.first.min(earlier.first);
                all.count += earlier.count;
            };
            failures.entry(key).and_modify(add).or_insert(earlier);
        }
        let of_kubelet = warnings.iter().filter(|warning| warning.reason() != "FailedScheduling");
        let starts: i64 = containers.iter().map(|container| container.restarts() + 1).sum();
        let is_throttled = of_kubelet.map(|warning| warning.count()).sum::<i64>() + starts * EVENTS_PER_START >= BURST;
        let is_complete = !is_throttled && case.evidence.is_complete(Related::Event, pod.namespace());
        Self { failures, is_throttled, is_complete }
    }

    pub fn failures(&self, probe: Probe<'a>) -> Option<ProbeFailures<'a>> {
        let may_be_its_own = probe.is_set() || probe.container.spec.is_null();
        let unattributed = || self.failures.get(&(None, probe.kind)).filter(|_| may_be_its_own);
        self.failures.get(&(Some(probe.container.name()), probe.kind)).or_else(unattributed).copied()
    }
}

impl<'a> ProbeFailures<'a> {
    fn of(warning: WarningEvent<'a>) -> Option<((Option<&'a str>, ProbeKind), Self)> {
        let message = Some(warning.message()).filter(|_| warning.reason() == "Unhealthy")?;
        // All probes share that reason, and only the kubelet's words name the one that failed.
        let (kind, report) =
            ProbeKind::ALL.into_iter().find_map(|kind| Some((kind, message.strip_prefix(kind.title())?)))?;
        // A probe that could not be run at all counts for nothing: it readies no container, and kills none.
        if kind == ProbeKind::Liveness && !report.starts_with(" failed") {
            return None;
        }
        let last = warning.last_seen()?;
        let first = warning.first_seen().unwrap_or(last);
        Some(((warning.container(), kind), Self { first, last, count: warning.count(), report }))
    }

    /// Why the probe failed. A command's output or a response's body may hold anything, and is never passed on.
    pub fn answer(self, probe: Probe<'_>) -> Option<&'a str> {
        let account = self.report.split_once(": ")?.1.lines().next()?;
        if probe.runs_a_command() || !OWN_ACCOUNTS.iter().any(|own| account.starts_with(own)) {
            return None;
        }
        // Before an error of the network come the URL with its query, and a port that is new at each attempt.
        let is_of_network = account.starts_with("Get \"") || account.starts_with("dial tcp");
        let answer = if is_of_network { account.rsplit(": ").next()? } else { account };
        // Go quotes what it could not parse.
        if is_of_network && answer.contains('"') { Some("a malformed response") } else { Some(answer) }
    }
}
