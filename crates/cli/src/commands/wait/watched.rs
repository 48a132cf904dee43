//! One cluster for the length of a wait: its watches, and what must be remembered from one look to the next.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use trueup_cluster::{ApiCatalog, ClusterSnapshot, ReadError, Reference, WatchedSnapshot};

use super::WaitArgs;
use super::crashes::Crashes;
use super::deletion::Deletion;
use super::follow::Follower;
use super::old_trouble::OldTrouble;
use super::progress::Printer;
use super::revisions::Revisions;
use crate::goal::{Goal, KubeContext};
use crate::judging::Judging;
use crate::report::ClusterReport;
use crate::site::Site;

/// What a read is allowed even when that overruns the timeout, so that there is a result to give.
const LAST_READ: Duration = Duration::from_secs(10);

/// A cluster being waited on, or why its first read failed.
pub struct Watched<'w> {
    context: String,
    live: Result<LiveCluster<'w>, ReadError>,
}

struct LiveCluster<'w> {
    cache: WatchedSnapshot,
    /// The manifests that the cache was made for.
    watched_manifests: Option<Vec<Reference>>,
    release: ReleaseWatch,
    observer: Observer<'w>,
}

#[derive(Default)]
struct ReleaseWatch {
    news: Arc<Notify>,
    is_stale: bool,
    task: JoinSet<()>,
}

/// Turns snapshots into reports, each in the light of those before it.
struct Observer<'w> {
    site: Site<'w>,
    judging: &'w Judging,
    revisions: Revisions,
    old_trouble: Option<OldTrouble>,
    crashes: Crashes,
    deletion: Option<Deletion>,
    follower: Option<Follower>,
}

impl<'w> Watched<'w> {
    pub async fn begin(
        context: &KubeContext,
        goal: &'w Goal,
        judging: &'w Judging,
        args: &WaitArgs,
        printer: Printer,
        deadline: Instant,
    ) -> Self {
        let live = in_time(deadline, Box::pin(Site::open(context, goal))).await.and_then(|(site, snapshot)| {
            snapshot.view()?;
            let follower = args.follow.then(|| Follower::new(site.cluster.clone(), snapshot.catalog(), printer));
            Ok(LiveCluster {
                cache: WatchedSnapshot::new(site.cluster.clone(), site.selection.clone(), snapshot),
                watched_manifests: site.selection.manifests.clone(),
                release: ReleaseWatch::default(),
                observer: Observer {
                    site,
                    judging,
                    revisions: Revisions::default(),
                    // A single look cannot see anything twice.
                    old_trouble: (!args.timeout.is_zero()).then(|| OldTrouble::new(Timestamp::now())),
                    crashes: Crashes::new(args.query.logs),
                    deletion: goal.until_deleted.then(Deletion::default),
                    follower: follower.flatten(),
                },
            })
        });
        Self { context: context.name.clone(), live }
    }

    pub fn catalog(&self) -> Option<&ApiCatalog> {
        Some(self.live.as_ref().ok()?.cache.snapshot()?.catalog())
    }

    /// The report on the first read. No watch has started yet, so the cache holds nothing else.
    pub async fn first(&mut self, deadline: Instant) -> ClusterReport {
        let report = in_time(deadline, async { self.cached_report().await.ok_or_else(no_answer) }).await;
        report.unwrap_or_else(|error| ClusterReport::failed(&self.context, error))
    }

    /// Learns which revisions came before the ones that the wait begins with.
    pub async fn read_history(&mut self) {
        if let Ok(LiveCluster { cache, observer: Observer { site, revisions, deletion: None, .. }, .. }) =
            &mut self.live
            && let Some(snapshot) = cache.snapshot()
        {
            revisions.read_history(&site.cluster, snapshot.catalog(), site.selection.all_namespaces).await;
        }
    }

    /// Waits for a change. It is safe to cancel.
    pub async fn changed(&mut self) {
        let Ok(LiveCluster { cache, release, observer, .. }) = &mut self.live else { return pending().await };
        if let Some(records) = observer.site.release_records().filter(|_| release.task.is_empty()) {
            let (records, cluster, news) = (records.clone(), observer.site.cluster.clone(), release.news.clone());
            release.task.spawn(async move { match records.watch(&cluster, |_| news.notify_one()).await {} });
        }
        tokio::select! {
            () = cache.changed() => {}
            () = release.news.notified() => release.is_stale = true,
        }
    }

    /// The report according to the watches, unless one of them is still loading.
    pub async fn cached_report(&mut self) -> Option<ClusterReport> {
        let report = async {
            let live = self.live.as_mut().map_err(|error| error.clone())?;
            if live.release.is_stale {
                Box::pin(live.follow_release()).await?;
            }
            let Some(snapshot) = live.cache.snapshot() else { return Ok(None) };
            Ok(Some(live.observer.report(snapshot).await))
        };
        report.await.unwrap_or_else(|error| Some(ClusterReport::failed(&self.context, error)))
    }

    /// The report on a fresh read.
    pub async fn confirm(&mut self, deadline: Instant) -> ClusterReport {
        let report = in_time(deadline, async {
            let live = self.live.as_mut().map_err(|error| error.clone())?;
            Box::pin(live.follow_release()).await?;
            let snapshot = live.cache.confirm().await?;
            Ok(live.observer.report(&snapshot).await)
        });
        report.await.unwrap_or_else(|error| ClusterReport::failed(&self.context, error))
    }

    /// Completes the last report, and stops following.
    pub async fn finish(&mut self, report: &mut ClusterReport) {
        let Ok(LiveCluster { observer, .. }) = &mut self.live else { return };
        observer.crashes.complete(report, &observer.site.cluster).await;
        if let Some(follower) = observer.follower.take() {
            follower.finish().await;
        }
    }
}

impl LiveCluster<'_> {
    /// Takes up the release's latest revision, which may consist of other objects.
    async fn follow_release(&mut self) -> Result<(), ReadError> {
        let site = &mut self.observer.site;
        site.read_release().await?;
        if self.watched_manifests != site.selection.manifests {
            // The revision may have brought CRDs.
            let snapshot =
                ClusterSnapshot::read(&site.cluster, ApiCatalog::discover(&site.cluster).await?, &site.selection)
                    .await?;
            self.cache = WatchedSnapshot::new(site.cluster.clone(), site.selection.clone(), snapshot);
            self.watched_manifests.clone_from(&site.selection.manifests);
        }
        self.release.is_stale = false;
        Ok(())
    }
}

impl Observer<'_> {
    async fn report(&mut self, snapshot: &ClusterSnapshot) -> ClusterReport {
        let Self { site, judging, revisions, .. } = self;
        let report =
            site.report(snapshot, judging, |items, subjects, evidence| revisions.review(items, subjects, evidence));
        let mut report = Box::pin(report).await;
        if let Some(deletion) = &mut self.deletion {
            deletion.review(&mut report);
        } else if let Ok(items) = &mut report.items {
            self.follower.iter_mut().for_each(|follower| follower.notice(items));
            self.old_trouble.iter_mut().for_each(|trouble| trouble.review(items, Timestamp::now()));
            self.crashes.notice(items, &self.site.cluster).await;
        }
        report
    }
}

async fn in_time<T>(deadline: Instant, read: impl Future<Output = Result<T, ReadError>>) -> Result<T, ReadError> {
    timeout_at(deadline.max(Instant::now() + LAST_READ), read).await.unwrap_or_else(|_| Err(no_answer()))
}

fn no_answer() -> ReadError {
    ReadError::Unreachable("no answer before the timeout".into())
}
