use jiff::Timestamp;
use serde_json::Value;

use crate::container::{Container, Run};
use crate::object::{Field, Object};

/// The times of an unready pod that all its containers' troubles are measured from.
#[derive(Clone, Copy)]
pub(crate) struct Timeline {
    pub unready_since: Option<Timestamp>,
    /// A waiting container has no timestamp. The pod's last step forward, or its loss of readiness, is the nearest.
    pub trying_since: Option<Timestamp>,
}

impl Timeline {
    pub fn of(pod: &Value) -> Self {
        let since = |condition| Object(pod).condition(condition).since();
        let unready_since = since("Ready");
        let steps = [
            pod["status"]["startTime"].time(),
            since("PodReadyToStartContainers"),
            since("Initialized"),
            unready_since,
        ];
        let init = Container::all(pod).filter(|container| container.is_init() && !container.is_sidecar());
        let done = init.filter_map(Container::ended_run).filter(|run| !run.is_failure()).map(Run::finished);
        let trying_since = steps.into_iter().chain(done).flatten().max().or_else(|| Object(pod).created());
        Self { unready_since, trying_since }
    }
}
