//! All that was seen during one seed, as plain values. Times are seconds since its start.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use serde::Serialize;

use crate::three_nodes::rig::App;

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub at: f64,
    pub event: Event,
}

#[derive(Clone, Debug, Serialize)]
pub enum Event {
    /// For whoever reads the file.
    Note(String),
    /// A client met a shard that OpenSearch had promoted wrongly, and mended it as an administrator would.
    PrimaryReopened,
    Changed(App, u64),
    /// No operator can be expected to act for this many seconds.
    OperatorAway(f64),
    DrainFailed(String),
    /// The node that is cut off or without power from now on, whether or not Kubernetes knows.
    Unreachable(Option<String>),
    Acknowledged(Write),
    /// A PostgreSQL replica has just received more WAL, by the client on its node.
    Follows(String),
    Pod(Pod),
    Status(Status),
    /// Everything is healed, and has converged or had its time to.
    End,
    Stored(App, Vec<u64>),
    /// Something that trueup changed in the application, and has not taken back.
    Owed(App, String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Write {
    pub app: App,
    pub id: u64,
    pub began: f64,
    /// The PostgreSQL member that the client went straight to, if not through a Service.
    pub member: Option<String>,
    pub timeline: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pod {
    pub app: App,
    pub name: String,
    pub uid: String,
    pub node: Option<String>,
    pub is_ready: bool,
    pub is_removed: bool,
    pub edition: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    pub app: App,
    pub is_ready: bool,
    /// The UIDs of the pods that it says it is taking.
    pub steps: Vec<String>,
    pub message: String,
}

#[derive(Clone)]
pub struct Recording {
    start: Instant,
    entries: Arc<Mutex<Vec<Entry>>>,
}

impl Recording {
    pub fn start() -> Self {
        Self { start: Instant::now(), entries: Arc::default() }
    }

    pub fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub fn add(&self, event: Event) {
        self.entries.lock().unwrap().push(Entry { at: self.now(), event });
    }

    pub fn history(&self) -> Vec<Entry> {
        self.entries.lock().unwrap().clone()
    }
}

pub fn summary(history: &[Entry]) -> String {
    let mut acknowledged = 0;
    let mut pooled = vec![0.0];
    for Entry { at, event } in history {
        if let Event::Acknowledged(write) = event {
            acknowledged += 1;
            pooled.extend((write.app == App::Postgres && write.member.is_none()).then_some(*at));
        }
    }
    let gap = pooled.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let length = history.last().map_or(0.0, |entry| entry.at);
    let wait = (pooled.len() > 1).then(|| format!(", longest wait through the pooler {gap:.0} s"));
    let reopened = history.iter().filter(|entry| matches!(entry.event, Event::PrimaryReopened)).count();
    let reopened = (reopened > 0).then(|| format!(", {reopened} of OpenSearch's primaries reopened"));
    format!("{length:.0} s, {acknowledged} writes{}{}", wait.unwrap_or_default(), reopened.unwrap_or_default())
}
