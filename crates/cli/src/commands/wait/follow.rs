//! `--follow`: prints the Events and logs of new pods while a wait lasts.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::AsyncBufReadExt;
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::timeout;
use trueup_cluster::{ApiCatalog, ClusterReader, ReadError, ResourceType, Source, SourceChange};
use trueup_health::{PodState, Verdict};

use super::progress::Printer;
use crate::report::Item;

/// Each takes a few connections, and more than this cannot be read anyway.
const MAX_PODS: usize = 20;
/// Of one run of a container: the lines from before it was found, and the bytes in all.
const LOG_LIMITS: (u32, u32) = (100, 1 << 20);
const MAX_LINE: usize = 2000;
/// When the wait is over, lines that are on their way get until there is a lull, or this long.
const LULL: Duration = Duration::from_millis(500);
const LAST_LINES: Duration = Duration::from_secs(3);

/// A namespace and a name.
type PodName = (String, String);

pub struct Follower {
    feed: LogFeed,
    /// The pods that were done at the first look, for as long as they stay so.
    old: Option<HashSet<PodName>>,
    followed: HashSet<PodName>,
    tasks: JoinSet<()>,
}

#[derive(Clone)]
struct LogFeed {
    cluster: Arc<ClusterReader>,
    pods: ResourceType,
    events: ResourceType,
    printer: Printer,
    activity: Arc<Notify>,
}

impl Follower {
    pub fn new(cluster: Arc<ClusterReader>, catalog: &ApiCatalog, printer: Printer) -> Option<Self> {
        let [pods, events] = ["Pod", "Event"].map(|kind| catalog.of_kind("v1", kind).cloned());
        let feed = LogFeed { cluster, pods: pods?, events: events?, printer, activity: Arc::default() };
        Some(Self { feed, old: None, followed: HashSet::new(), tasks: JoinSet::new() })
    }

    /// Begins to follow the pods of the newest revisions that were not done before the wait.
    pub fn notice(&mut self, items: &[Item]) {
        let pods: Vec<_> = items.iter().flat_map(newest_pods).collect();
        let done: HashSet<_> = pods.iter().filter(|(_, is_done)| *is_done).map(|(pod, _)| pod).collect();
        let old = self.old.get_or_insert_with(|| done.iter().copied().cloned().collect());
        old.retain(|pod| done.contains(pod));
        for (pod, _) in pods.iter().filter(|(pod, _)| !old.contains(pod)) {
            if !self.followed.insert(pod.clone()) {
                continue;
            }
            match self.followed.len() {
                ..=MAX_PODS => drop(self.tasks.spawn(self.feed.clone().pod(pod.clone()))),
                count if count == MAX_PODS + 1 => self.feed.say(&format!("only {MAX_PODS} new pods are followed")),
                _ => {}
            }
        }
    }

    pub async fn finish(self) {
        let busy = async { while timeout(LULL, self.feed.activity.notified()).await.is_ok() {} };
        if !self.tasks.is_empty() {
            let _ = timeout(LAST_LINES, busy).await;
        }
    }
}

/// An object's pods of the newest revision, each with whether it has nothing more to show.
fn newest_pods(item: &Item) -> Vec<(PodName, bool)> {
    let pod = |name: &str| (item.namespace.clone().unwrap_or_default(), name.to_owned());
    let is_proven = item.judgement.proven_at().is_none_or(|at| at <= Timestamp::now());
    let is_ready = item.verdict() == Verdict::Ready;
    if item.api_version == "v1" && item.kind == "Pod" && item.verdict() != Verdict::Missing {
        return vec![(pod(&item.name), is_ready && is_proven)];
    }
    let newest = item.judgement.pods.iter().filter(|it| it.updated && it.state != PodState::Missing);
    newest.map(|it| (pod(&it.name), is_proven && (is_ready || it.state == PodState::Available))).collect()
}

impl LogFeed {
    /// Follows every pod that has this name, and every run of its containers.
    async fn pod(self, (namespace, name): PodName) {
        let source = Source { name: Some(name.clone()), ..Source::all(&self.pods, Some(&namespace)) };
        let (mut begun, mut tasks) = (HashSet::new(), JoinSet::new());
        let watch = source.watch(&self.cluster, |change| {
            for pod in self.objects(change, &format!("pod/{name}")) {
                let uid = text(&pod["metadata"]["uid"]);
                if begun.insert(uid.to_owned()) {
                    tasks.spawn(self.clone().events((namespace.clone(), name.clone()), uid.to_owned()));
                }
                let lists = ["initContainerStatuses", "containerStatuses"].map(|list| pod["status"][list].as_array());
                for container in lists.into_iter().flatten().flatten() {
                    let run = text(&container["containerID"]);
                    if !run.is_empty() && begun.insert(run.to_owned()) {
                        let container = text(&container["name"]).to_owned();
                        tasks.spawn(self.clone().log((namespace.clone(), name.clone()), container));
                    }
                }
            }
        });
        match watch.await {}
    }

    async fn events(self, (namespace, name): PodName, uid: String) {
        let fields = Some(format!("involvedObject.uid={uid}"));
        let source = Source { fields, ..Source::all(&self.events, Some(&namespace)) };
        let mut said = HashSet::new();
        let watch = source.watch(&self.cluster, |change| {
            let mut events = self.objects(change, &format!("the Events of pod/{name}"));
            events.sort_by_cached_key(|event| text(&event["metadata"]["resourceVersion"]).parse::<u64>().ok());
            for event in events {
                let [kind, reason, message] = ["type", "reason", "message"].map(|field| text(&event[field]));
                let line = format!("pod/{name}: {kind} {reason}: {}", message.trim_end());
                if said.insert(line.clone()) {
                    self.say(&line);
                }
            }
        });
        match watch.await {}
    }

    async fn log(self, (namespace, name): PodName, container: String) {
        let mut log = match self.cluster.follow_log(&namespace, &name, &container, LOG_LIMITS).await {
            Ok(log) => Box::pin(log),
            Err(error) => return self.say(&format!("pod/{name}: no log of container {container}: {error}")),
        };
        let (mut line, mut bytes) = (Vec::new(), 0);
        while let Ok(length @ 1..) = log.read_until(b'\n', &mut line).await {
            bytes += length;
            line.truncate(MAX_LINE);
            self.say(&format!("pod/{name} {container} | {}", String::from_utf8_lossy(&line).trim_end()));
            line.clear();
        }
        if u32::try_from(bytes).is_ok_and(|bytes| bytes >= LOG_LIMITS.1) {
            self.say(&format!("pod/{name}: container {container} has printed 1 MiB, and is no longer followed"));
        }
    }

    fn objects(&self, change: SourceChange, what: &str) -> Vec<Value> {
        self.activity.notify_one();
        match change {
            SourceChange::Listed(objects) => objects,
            SourceChange::Applied(object) => vec![object],
            SourceChange::Interrupted(error @ ReadError::Forbidden(_)) => {
                self.say(&format!("cannot follow {what}: {error}"));
                Vec::new()
            }
            SourceChange::Deleted(_) | SourceChange::Interrupted(_) => Vec::new(),
        }
    }

    fn say(&self, line: &str) {
        self.activity.notify_one();
        self.printer.line(line);
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
