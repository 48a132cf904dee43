//! `--logs`: the last words of containers that crashed.

use trueup_cluster::ClusterReader;
use trueup_health::Cause;

use crate::report::{Item, Log};

const LINES: u32 = 20;
/// The pods of one workload mostly crash alike.
const PER_ITEM: usize = 2;

/// The causes that name a container.
pub fn crashes(item: &Item) -> impl Iterator<Item = &Cause> {
    item.judgement.causes.iter().filter(|cause| cause.container.is_some()).take(PER_ITEM)
}

pub async fn of(item: &Item, cluster: &ClusterReader) -> Vec<Log> {
    let (namespace, mut logs) = (item.namespace.as_deref().unwrap_or_default(), Vec::new());
    for crash in crashes(item) {
        let (pod, container) = (crash.name.clone(), crash.container.clone().unwrap_or_default());
        let (lines, error) = match cluster.crash_log(namespace, &pod, &container, LINES).await {
            Ok(text) => (text.lines().map(str::to_owned).collect(), None),
            Err(error) => (Vec::new(), Some(error.to_string())),
        };
        logs.push(Log { pod, container, lines, error });
    }
    logs
}
