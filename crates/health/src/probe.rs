//! A container's probes, and when the kubelet runs them.
//!
//! Each probe has a ticker that starts with the pod. A tick is skipped during the initial delay, which counts from the
//! container's start, and while a startup probe has yet to pass.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use serde_json::Value;

use crate::container::{Container, REPORTING};
use crate::object::Field;

/// Time for a probe's failure to appear as an Event. A second of it is for timestamps, which are rounded down.
pub(crate) const EVENT_LAG: SignedDuration = SignedDuration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ProbeKind {
    Startup,
    Liveness,
    Readiness,
}

impl ProbeKind {
    pub const ALL: [Self; 3] = [Self::Startup, Self::Liveness, Self::Readiness];

    /// How the kubelet's Events about it begin.
    pub fn title(self) -> &'static str {
        self.names().0
    }

    /// The reason of a pod that fails it.
    pub fn reason(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Startup => ("Startup probe", "startupProbe", "StartupProbeFailed"),
            Self::Liveness => ("Liveness probe", "livenessProbe", "LivenessProbeFailed"),
            Self::Readiness => ("Readiness probe", "readinessProbe", "ReadinessProbeFailed"),
        }
    }
}

/// A probe's settings, which are Kubernetes' defaults where none are given.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub kind: ProbeKind,
    pub container: Container<'a>,
    spec: &'a Value,
}

impl<'a> Probe<'a> {
    pub fn of(container: Container<'a>, kind: ProbeKind) -> Self {
        Self { kind, container, spec: &container.spec[kind.names().1] }
    }

    pub fn is_set(self) -> bool {
        self.spec.is_object()
    }

    pub fn runs_a_command(self) -> bool {
        self.spec["exec"].is_object()
    }

    pub fn delay(self) -> SignedDuration {
        SignedDuration::from_secs(self.setting("initialDelaySeconds", 0))
    }

    /// How many failures in a row get the container killed, or make it unready.
    pub fn threshold(self) -> i64 {
        self.setting("failureThreshold", 3)
    }

    /// The longest that this many attempts take, from any moment.
    pub fn attempts(self, count: i64) -> SignedDuration {
        let (period, timeout) = (self.setting("periodSeconds", 10), self.setting("timeoutSeconds", 1));
        SignedDuration::from_secs(period.max(timeout) * count + timeout)
    }

    /// How long the container may ignore the SIGTERM that this probe's failure brings.
    pub fn grace(self) -> SignedDuration {
        let graces = [self.spec, &self.container.pod["spec"]].map(|spec| &spec["terminationGracePeriodSeconds"]);
        SignedDuration::from_secs(graces.into_iter().find(|grace| !grace.is_null()).map_or(30, Field::count))
    }

    /// How long after the container's start its ticks are sure to count, the initial delay aside.
    pub fn held_back(self) -> SignedDuration {
        let startup = Self::of(self.container, ProbeKind::Startup);
        let waits = startup.is_set() && self.kind != ProbeKind::Startup;
        REPORTING + if waits { startup.delay() + startup.attempts(startup.threshold()) } else { SignedDuration::ZERO }
    }

    /// How long a run lasts that fails this probe from its start, and is killed for that.
    pub fn doomed_run(self) -> RangeInclusive<SignedDuration> {
        let between_failures = self.setting("periodSeconds", 10) * (self.threshold() - 1);
        // Timestamps are rounded, which can take a second off.
        let shortest = self.delay() + SignedDuration::from_secs(between_failures - 1);
        shortest..=self.delay().max(self.held_back()) + self.attempts(self.threshold()) + self.grace() + REPORTING
    }

    /// What it asks for. Commands, headers and queries are left out, as they can hold secrets.
    pub fn target(self) -> Option<String> {
        let port = |handler: &str| match &self.spec[handler]["port"] {
            Value::String(name) => Some(name.clone()),
            number => number.integer().map(|number| number.to_string()),
        };
        let path = self.spec["httpGet"]["path"].as_str().and_then(|path| path.split('?').next()).unwrap_or("/");
        (port("httpGet").map(|port| format!("GET {path} on port {port}")))
            .or_else(|| Some(format!("TCP port {}", port("tcpSocket")?)))
            .or_else(|| Some(format!("gRPC port {}", port("grpc")?)))
    }

    /// Zero means unset. The ceiling, over a week, keeps sums of products from overflowing.
    fn setting(self, field: &str, default: i64) -> i64 {
        Some(self.spec[field].count()).filter(|value| *value > 0).unwrap_or(default).min(1 << 20)
    }
}
