//! Keeps what is known of each crash. A Job that fails deletes its restarting pod, and a rollback the new ones.

use std::collections::HashMap;

use jiff::Timestamp;
use trueup_cluster::ClusterReader;
use trueup_health::{Cause, NO_LOG, Verdict};

use crate::logs;
use crate::report::{ClusterReport, Item, Log};

pub struct Crashes {
    with_logs: bool,
    /// The latest of each object, by UID.
    latest: HashMap<String, Crash>,
}

#[derive(Default)]
struct Crash {
    causes: Vec<Cause>,
    seen_at: Option<Timestamp>,
    logs: Vec<Log>,
}

impl Crashes {
    pub fn new(with_logs: bool) -> Self {
        Self { with_logs, latest: HashMap::new() }
    }

    pub async fn notice(&mut self, items: &[Item], cluster: &ClusterReader) {
        for item in items.iter().filter(|item| logs::crashes(item).next().is_some()) {
            let (causes, seen_at) = (logs::crashes(item).cloned().collect(), item.judgement.trouble_seen_at());
            let crash = self.latest.entry(item.instance.uid.clone()).or_default();
            if self.with_logs && (crash.causes != causes || crash.seen_at != seen_at) {
                let logs = logs::of(item, cluster).await;
                if crash.logs.is_empty() || logs.iter().all(|log| log.error.is_none()) {
                    crash.logs = logs;
                }
            }
            (crash.causes, crash.seen_at) = (causes, seen_at);
        }
    }

    /// Adds the logs to the last report, and to a failure the crash that its pods are no longer there to show.
    pub async fn complete(&mut self, report: &mut ClusterReport, cluster: &ClusterReader) {
        for item in report.items.iter_mut().flatten() {
            let Some(crash) = self.latest.remove(&item.instance.uid) else { continue };
            if logs::crashes(item).next().is_none() && item.verdict() == Verdict::Failed {
                // A Job's message ends in advice on how to see what is about to be shown.
                let advice = item.judgement.message.find(&format!("; {NO_LOG}")).filter(|_| self.with_logs);
                item.judgement.message.truncate(advice.unwrap_or(usize::MAX));
                item.judgement.causes.splice(0..0, crash.causes);
                item.logs = crash.logs;
            } else if self.with_logs {
                let logs = logs::of(item, cluster).await;
                item.logs = if logs.iter().all(|log| log.error.is_none()) { logs } else { crash.logs };
            }
        }
    }
}
