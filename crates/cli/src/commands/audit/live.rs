//! Feeds an audit from watches: on the selection, and on the workloads and pods around it.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;
use std::time::Duration;

use anyhow::bail;
use futures::future::join_all;
use jiff::SignedDuration;
use serde_json::Value;
use tokio::sync::mpsc::unbounded_channel;
use tokio::time::{Instant, sleep, timeout_at};
use trueup_audit::Audit;
use trueup_cluster::{ApiCatalog, ClusterReader, ReadError, Selection, Source, SourceChange};
use trueup_health::Rules;

use crate::connection::Connection;
use crate::output::remark;
use crate::report::Exit;
use crate::rules;

/// What a selected object may own, directly or not.
const NEIGHBOURS: [(&str, &str); 5] = [
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("v1", "Pod"),
];

/// How far one watch may lag another.
const STRAGGLERS: Duration = Duration::from_millis(500);

/// Watches for `span` from when everything is listed. Returns the exit status that a lack of findings deserves.
pub async fn watch(
    connection: &Connection,
    selection: &Selection,
    rules: &Rules,
    span: Duration,
    audit: &mut Audit,
) -> anyhow::Result<Exit> {
    let cluster = ClusterReader::connect(connection.kubeconfig.as_deref(), connection.context.as_deref()).await?;
    let catalog = ApiCatalog::discover(&cluster).await?;
    let selected: BTreeSet<_> = selection.sources(&catalog, cluster.default_namespace())?.into_iter().collect();
    rules::check_against_clusters(rules, [&catalog].into_iter(), selection);
    if let Some(name) = selected.iter().find_map(|source| source.namespace.as_deref())
        && let Some(namespace) = Source::namespace_named(name, &catalog)
        && namespace.is_empty(&cluster).await
    {
        remark(&format!("warning: there is no namespace {name}"));
    }
    let sources: Vec<_> = selected.union(&neighbours(&selected, &catalog)).cloned().collect();
    let mut feeds: Vec<_> = sources.iter().map(|source| WatchFeed::new(source, selected.contains(source))).collect();

    let (sender, mut changes) = unbounded_channel();
    let mut watches = pin!(join_all(sources.iter().enumerate().map(|(index, source)| {
        let sender = sender.clone();
        source.watch(&cluster, move |change| drop(sender.send((index, change))))
    })));
    let mut next_change = async || {
        tokio::select! {
            Some(change) = changes.recv() => change,
            _ = &mut watches => unreachable!("a watch ends only by being dropped"),
        }
    };

    while feeds.iter().any(|feed| feed.health == WatchState::Starting) {
        match next_change().await {
            (index, SourceChange::Interrupted(error)) if feeds[index].is_selected => bail!(error),
            (index, change) => feeds[index].take(change, audit),
        }
    }
    let mut end = pin!(sleep(span));
    let mut interrupt = pin!(interruption()?);
    remark(&format!("watching for {:#}; Ctrl-C ends it early", SignedDuration::try_from(span)?));
    loop {
        tokio::select! {
            (index, change) = next_change() => feeds[index].take(change, audit),
            () = &mut end => break,
            () = &mut interrupt => break,
        }
    }
    // Watches lag each other, and an owner's Ready must not be judged without the changes that came before it.
    let newest = feeds.iter().map(|feed| feed.newest).max().unwrap_or(0);
    let stragglers = Instant::now() + STRAGGLERS;
    while let Ok((index, change)) = timeout_at(stragglers, next_change()).await {
        if matches!(&change, SourceChange::Applied(object) | SourceChange::Deleted(object) if version(object) <= newest)
        {
            feeds[index].take(change, audit);
        }
    }
    Ok(match feeds.iter().map(|feed| feed.health).max() {
        Some(WatchState::Down) => Exit::CouldNotJudge,
        Some(WatchState::HadGap) => Exit::NotReady,
        _ => Exit::Ready,
    })
}

/// Ctrl-C, caught from this call on.
fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut signal = tokio::signal::windows::ctrl_c()?;
    Ok(async move { signal.recv().await.unwrap_or_default() })
}

fn neighbours(selected: &BTreeSet<Source>, catalog: &ApiCatalog) -> BTreeSet<Source> {
    let owners = selected.iter().filter(|source| source.resource.namespaced && source.resource.kind != "Pod");
    let around = |owner: &Source| {
        let served = NEIGHBOURS.iter().filter_map(|(api_version, kind)| catalog.of_kind(api_version, kind));
        served.map(|resource| Source::all(resource, owner.namespace.as_deref())).collect::<Vec<_>>()
    };
    owners.flat_map(around).collect()
}

/// How a watch has fared, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WatchState {
    Starting,
    Unbroken,
    /// Neighbours that the user may not see. The selection is audited without them.
    Forbidden,
    HadGap,
    Down,
}

/// One watch's way into the audit.
struct WatchFeed<'a> {
    source: &'a Source,
    is_selected: bool,
    health: WatchState,
    /// The highest resource version seen.
    newest: u64,
    /// The last state of each object, by UID: a list after a gap shows deletions only as absences.
    alive: HashMap<String, Value>,
}

impl<'a> WatchFeed<'a> {
    fn new(source: &'a Source, is_selected: bool) -> Self {
        Self { source, is_selected, health: WatchState::Starting, newest: 0, alive: HashMap::new() }
    }

    fn take(&mut self, change: SourceChange, audit: &mut Audit) {
        let plural = &self.source.resource.plural;
        match change {
            SourceChange::Applied(object) => self.observe(object, false, audit),
            SourceChange::Deleted(object) => self.observe(object, true, audit),
            SourceChange::Listed(objects) => {
                if self.health == WatchState::Starting {
                    self.health = WatchState::Unbroken;
                } else {
                    remark(&format!("warning: the watch on {plural} had a gap, and may have missed changes"));
                    self.health = WatchState::HadGap;
                }
                let mut vanished = std::mem::take(&mut self.alive);
                for object in objects {
                    vanished.remove(uid(&object));
                    self.observe(object, false, audit);
                }
                for object in vanished.into_values() {
                    self.observe(object, true, audit);
                }
            }
            SourceChange::Interrupted(error) => {
                let forbidden = matches!(error, ReadError::Forbidden(_)) && !self.is_selected;
                let health = if forbidden { WatchState::Forbidden } else { WatchState::Down };
                if std::mem::replace(&mut self.health, health) != health {
                    remark(&format!("warning: {plural} are not being audited: {error}"));
                }
            }
        }
    }

    fn observe(&mut self, object: Value, deleted: bool, audit: &mut Audit) {
        self.newest = self.newest.max(version(&object));
        if self.is_selected {
            audit.observe(&object, deleted);
        } else {
            audit.observe_neighbour(&object, deleted);
        }
        if deleted {
            self.alive.remove(uid(&object));
        } else {
            self.alive.insert(uid(&object).to_owned(), object);
        }
    }
}

fn version(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse().ok()).unwrap_or(0)
}

fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}
