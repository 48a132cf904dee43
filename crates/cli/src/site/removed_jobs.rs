//! Reads the Events that outlive a Job with a TTL.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;
use trueup_cluster::{ApiCatalog, ClusterReader, Reference, Source};
use trueup_health::Judgement;

/// A Job's last Event can be written after the Job has gone, so they are read again, but no sooner than this.
const BETWEEN_READS: Duration = Duration::from_secs(3);

/// By namespace.
#[derive(Default)]
pub struct RemovedJobs(HashMap<Option<String>, (Instant, Vec<Value>)>);

impl RemovedJobs {
    /// The Events that may tell of this Job. Those that cannot be read tell nothing.
    pub async fn events(&mut self, job: &Reference, cluster: &ClusterReader, catalog: &ApiCatalog) -> &[Value] {
        if self.0.get(&job.namespace).is_none_or(|(read_at, _)| read_at.elapsed() >= BETWEEN_READS) {
            let mut events = Vec::new();
            for fields in ["involvedObject.kind=Job", "reason=Pulled"] {
                let Some(resource) = catalog.of_kind("v1", "Event") else { break };
                let source = Source { fields: Some(fields.into()), ..Source::all(resource, job.namespace.as_deref()) };
                events.extend(source.objects(cluster).await.unwrap_or_default());
            }
            self.0.insert(job.namespace.clone(), (Instant::now(), events));
        }
        &self.0[&job.namespace].1
    }
}

/// The verdict on a Job that may have gone by its TTL, when no Event says so.
pub fn untold(mut missing: Judgement, job: &Reference) -> Judgement {
    missing.message = format!(
        "{}; no Event tells that it has run. If its TTL removed it long ago, `--exclude job/{}` goes on without it",
        missing.message, job.name
    );
    missing.recheck_at = Timestamp::now().checked_add(BETWEEN_READS).ok();
    missing
}
