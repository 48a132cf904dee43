//! A snapshot that watches keep current.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinSet};

use crate::source::{NamespacedName, key_of};
use crate::{ApiCatalog, ClusterReader, ClusterSnapshot, ReadError, Selection, Source, SourceChange};

/// Discovery cannot be watched, and few users may watch CustomResourceDefinitions.
const REDISCOVER_EVERY: Duration = Duration::from_secs(2);

enum WatchMessage {
    Change(Source, SourceChange),
    Catalog(ApiCatalog),
}

/// Watches a selection and its evidence, starting and stopping watches as the selected objects come and go.
///
/// Watches of different kinds lag each other, so the snapshot can show a mix that never existed. It is good for
/// showing progress and for knowing when to look; [`WatchedSnapshot::confirm`] is good for deciding.
pub struct WatchedSnapshot {
    cluster: Arc<ClusterReader>,
    selection: Selection,
    snapshot: ClusterSnapshot,
    /// Finished Jobs that their TTL will remove or has removed, as they were when they finished.
    finished_jobs: BTreeMap<(Source, NamespacedName), Value>,
    tasks: JoinSet<()>,
    watches: BTreeMap<Source, AbortHandle>,
    rediscovery: Option<AbortHandle>,
    sender: UnboundedSender<WatchMessage>,
    receiver: UnboundedReceiver<WatchMessage>,
}

impl WatchedSnapshot {
    /// Begins with a snapshot just read. No watch starts before the first call of [`WatchedSnapshot::changed`].
    pub fn new(cluster: Arc<ClusterReader>, selection: Selection, snapshot: ClusterSnapshot) -> Self {
        let (sender, receiver) = unbounded_channel();
        let listed = snapshot.listings.iter().filter_map(|(source, listing)| Some((source, listing.as_ref().ok()?)));
        let objects = listed.flat_map(|(source, listing)| listing.values().map(move |object| (source, object)));
        let mut finished_jobs = BTreeMap::new();
        for (source, object) in objects.filter(|_| selection.keeps_finished_jobs) {
            remember(&mut finished_jobs, source, object);
        }
        let (tasks, watches) = (JoinSet::new(), BTreeMap::new());
        let mut this =
            Self { cluster, selection, snapshot, finished_jobs, tasks, watches, rediscovery: None, sender, receiver };
        restore(&this.finished_jobs, &mut this.snapshot);
        this
    }

    /// The snapshot, unless a watch that has just become necessary is still loading.
    pub fn snapshot(&self) -> Option<&ClusterSnapshot> {
        self.snapshot.needs().iter().all(|source| self.snapshot.listings.contains_key(source)).then_some(&self.snapshot)
    }

    /// Waits for a change, and takes in all that have arrived. It is safe to cancel.
    pub async fn changed(&mut self) {
        self.adjust_watches();
        let mut batch = Vec::new();
        self.receiver.recv_many(&mut batch, usize::MAX).await;
        for news in batch {
            match news {
                WatchMessage::Change(source, change) if self.watches.contains_key(&source) => {
                    self.apply(source, change);
                }
                // From a watch that has since been stopped.
                WatchMessage::Change(..) => {}
                WatchMessage::Catalog(catalog) => self.resolve_again(catalog),
            }
        }
        restore(&self.finished_jobs, &mut self.snapshot);
    }

    /// Reads everything afresh, the selected objects before their evidence.
    ///
    /// A refusal to watch the selected objects stands, since no read can disprove it.
    pub async fn confirm(&self) -> Result<ClusterSnapshot, ReadError> {
        if let Some(refusal) = self.snapshot.view().err().filter(|error| !error.may_pass()) {
            return Err(refusal);
        }
        let mut snapshot = ClusterSnapshot::read(&self.cluster, self.snapshot.catalog.clone(), &self.selection).await?;
        restore(&self.finished_jobs, &mut snapshot);
        Ok(snapshot)
    }

    fn apply(&mut self, source: Source, change: SourceChange) {
        let objects = match &change {
            SourceChange::Listed(objects) => objects.as_slice(),
            SourceChange::Applied(object) | SourceChange::Deleted(object) => std::slice::from_ref(object),
            SourceChange::Interrupted(_) => &[],
        };
        for object in objects.iter().filter(|_| self.selection.keeps_finished_jobs) {
            remember(&mut self.finished_jobs, &source, object);
        }
        self.snapshot.apply(source, change);
    }

    fn resolve_again(&mut self, catalog: ApiCatalog) {
        // A server that is starting up serves only some of its types. The last good reading stands.
        if let Ok(mut snapshot) = ClusterSnapshot::empty(catalog, &self.selection, self.cluster.default_namespace()) {
            snapshot.listings = std::mem::take(&mut self.snapshot.listings);
            self.snapshot = snapshot;
        }
    }

    fn adjust_watches(&mut self) {
        let needs = self.snapshot.needs();
        self.snapshot.listings.retain(|source, _| needs.contains(source));
        self.watches.extract_if(.., |source, _| !needs.contains(source)).for_each(|(_, watch)| watch.abort());
        for source in needs {
            self.watches.entry(source).or_insert_with_key(|source| {
                let (cluster, source, sender) = (self.cluster.clone(), source.clone(), self.sender.clone());
                self.tasks.spawn(async move {
                    source
                        .watch(&cluster, |change| drop(sender.send(WatchMessage::Change(source.clone(), change))))
                        .await;
                })
            });
        }
        if self.snapshot.awaits_kinds() {
            let rediscover = || self.tasks.spawn(rediscover(self.cluster.clone(), self.sender.clone()));
            self.rediscovery.get_or_insert_with(rediscover);
        } else if let Some(task) = self.rediscovery.take() {
            task.abort();
        }
        while self.tasks.try_join_next().is_some() {}
    }
}

async fn rediscover(cluster: Arc<ClusterReader>, sender: UnboundedSender<WatchMessage>) {
    loop {
        tokio::time::sleep(REDISCOVER_EVERY).await;
        if let Ok(catalog) = ApiCatalog::discover(&cluster).await {
            drop(sender.send(WatchMessage::Catalog(catalog)));
        }
    }
}

/// A Job with a TTL of zero is deleted the moment it finishes. Its outcome must outlive it.
fn remember(finished_jobs: &mut BTreeMap<(Source, NamespacedName), Value>, source: &Source, object: &Value) {
    if source.resource.kind != "Job" || source.resource.group() != "batch" {
        return;
    }
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    let finished = conditions.any(|c| c["status"] == "True" && (c["type"] == "Complete" || c["type"] == "Failed"));
    let key = (source.clone(), key_of(object));
    if finished && object["spec"]["ttlSecondsAfterFinished"].is_number() {
        let mut job = object.clone();
        job["metadata"].as_object_mut().map(|metadata| metadata.remove("deletionTimestamp"));
        finished_jobs.insert(key, job);
    } else {
        finished_jobs.remove(&key);
    }
}

fn restore(finished_jobs: &BTreeMap<(Source, NamespacedName), Value>, snapshot: &mut ClusterSnapshot) {
    for ((source, key), job) in finished_jobs {
        if let Some(Ok(listing)) = snapshot.listings.get_mut(source)
            && listing.get(key).is_none_or(|live| live["metadata"]["uid"] == job["metadata"]["uid"])
        {
            listing.insert(key.clone(), job.clone());
        }
    }
}
