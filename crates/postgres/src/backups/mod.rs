//! Archiving, backups and drills. pgBackRest does the work; this says when, and what has come of it.

pub mod archive;
mod drill;
mod schedule;
mod taking;

use jiff::{SignedDuration, Timestamp};
use trueup_api::{
    OwnCondition,
    postgres::{BackupsStatus, OperationPhase, RepoStatus, RequestKind, RequestState},
};
use trueup_reconcile::Blocker;

use self::archive::Archive;
use crate::{
    cluster::Cluster,
    flow::{ChildError, Flow},
    lineage::Lineage,
    manifests::{ChildKind, repo_host},
    members::nudge,
    work::Work,
};

/// No watch tells of the primary's report.
const POLL: SignedDuration = SignedDuration::from_secs(15);
const POLL_WHEN_BUSY: SignedDuration = SignedDuration::from_secs(2);

#[derive(Default)]
pub struct Protection {
    pub status: BackupsStatus,
    pub conditions: Vec<OwnCondition>,
    /// Why the repositories are not known to work as the spec has them. Once they have, a fault is only a condition.
    pub blocker: Option<Blocker>,
    pub wake_at: Option<Timestamp>,
}

impl Protection {
    /// For a pass that an obstacle keeps from the backups.
    pub fn unchecked(cluster: &Cluster) -> Self {
        let earlier = ["Archiving", "BackedUp", "Restorable"].into_iter();
        let unknown = |kind| OwnCondition::new(kind, None, "NotChecked", "no backup is taken or checked; see Ready");
        let conditions = earlier.filter(|kind| cluster.status.conditions.get(kind).is_some()).map(unknown).collect();
        Self { status: cluster.status.backups.clone(), conditions, ..Self::default() }
    }
}

impl<'a> Work<'a, '_> {
    /// The primary's report, if it was made with today's settings.
    pub fn read_archive(&mut self) -> Flow<Option<Archive>> {
        let Some((primary, digest)) = self.primary().zip(self.children.archive_digest.as_ref()) else {
            return Ok(None);
        };
        let Some(archive) = Archive::read(&mut self.store.io, primary)? else { return Ok(None) };
        if archive.settings != *digest {
            nudge(&mut self.store.io, self.cluster, &primary.pod, primary.nudged.as_ref(), digest)?;
            return Ok(None);
        }
        Ok(Some(archive))
    }

    /// `is_rolling` is whether members are being replaced.
    pub fn protect(&mut self, archive: Option<&'a Archive>, is_rolling: bool) -> Flow<Protection> {
        let (cluster, now) = (self.cluster, self.now);
        let unserved = ChildError::blocker(self.serve_volumes())?;
        let is_replacing_data = self.ledger.operation.as_ref().is_some_and(|it| it.phase != OperationPhase::BackingUp);
        let obstacle =
            if is_replacing_data { Some("the data to be replaced") } else { is_rolling.then_some("the rollout") };
        self.take_backups(archive, obstacle)?;
        self.ask_for_scheduled_backups()?;
        let mut status = BackupsStatus { repos: repos(cluster, archive), ..cluster.status.backups.clone() };
        self.drill(archive, &mut status)?;
        let Some(digest) = &self.children.archive_digest else {
            self.ledger.archive = None;
            return Ok(Protection::default());
        };

        let no_report = || Blocker::wait("ProvingArchive", "the primary has yet to try the repositories".into());
        let doubt = archive.map_or_else(|| Some(no_report()), |archive| archive.doubt(cluster));
        if doubt.is_none() {
            self.ledger.archive = Some(digest.clone());
        }
        if let Some(archive) = archive {
            self.follow_expiry(archive)?;
            if doubt.is_none() && !is_replacing_data {
                self.ask_for_needed_backups(archive)?;
            }
        }
        let mut conditions = vec![archive::condition(cluster, archive, self.primary().is_some(), now)];
        if cluster.spec.followed_repo().is_none() {
            conditions.push(self.backed_up(archive));
            conditions.extend(cluster.spec.drill().map(|_| drill::condition(status.last_drill.as_ref())));
        }
        let is_busy = self.ledger.requests.iter().any(|it| it.progress.pod.is_none() && !it.stalled);
        Ok(Protection {
            status,
            conditions,
            blocker: unserved.or(doubt.filter(|_| self.ledger.archive.as_ref() != Some(digest))),
            wake_at: (!cluster.spec.pause).then(|| now + if is_busy { POLL_WHEN_BUSY } else { POLL }),
        })
    }

    fn serve_volumes(&mut self) -> Result<(), ChildError> {
        let cluster = self.cluster;
        if cluster.spec.repos().iter().all(|repo| repo.volume.is_none()) {
            self.store.delete(ChildKind::Service, &cluster.child(repo_host::COMPONENT))?;
            return Ok(self.store.delete(ChildKind::Deployment, &cluster.child(repo_host::COMPONENT))?);
        }
        crate::volumes::claim_for_repos(cluster, &mut self.store.io)?;
        repo_host::manifests(cluster, self.image()).into_iter().try_for_each(|it| self.store.ensure(cluster, it))
    }

    /// Whether each repository has a backup of this data, and the last one that was tried has worked.
    fn backed_up(&self, archive: Option<&Archive>) -> OwnCondition {
        let condition =
            |holds: Option<bool>, reason, message: &str| OwnCondition::new("BackedUp", holds, reason, message);
        let lineage = Lineage::name(self.children.lineage.as_ref());
        if self.cluster.spec.own_repos().next().is_none() {
            return condition(Some(false), "NoRepository", "it has no repository of its own");
        }
        for repo in self.cluster.spec.own_repos() {
            let name = &repo.name;
            let Some(found) = archive.and_then(|it| it.repos.get(name)).filter(|found| found.backups.is_some()) else {
                return condition(None, "NoReport", "");
            };
            let backups = self.requests.iter().filter(|it| it.kind == RequestKind::Backup && it.repo_name() == name);
            let tried = backups.filter(|it| it.status.cluster_uid.as_ref() == Some(&self.cluster.uid));
            let last = tried.max_by_key(|it| it.status.progress.completed);
            if let Some(last) = last.filter(|it| it.status.progress.state == Some(RequestState::Failed)) {
                let why = last.status.conditions.get("Ready").map_or("", |ready| &ready.message);
                return condition(Some(false), "BackupFailed", &format!("PostgresBackup {}: {why}", last.name));
            }
            if let Some(segment) = &found.gap {
                let message = format!(
                    "{name} lacks WAL segment {segment}, so nothing later can be restored until the next backup"
                );
                return condition(Some(false), "ArchiveGap", &message);
            }
            if !found.covers(lineage) {
                return condition(Some(false), "NoBackup", &format!("{name} has no backup of this data yet"));
            }
        }
        condition(Some(true), "BackedUp", "")
    }
}

fn repos(cluster: &Cluster, archive: Option<&Archive>) -> Vec<RepoStatus> {
    let status = |name: &String| {
        let earlier = cluster.status.backups.repos.iter().find(|repo| repo.name == *name).cloned();
        let earlier = earlier.unwrap_or_else(|| RepoStatus { name: name.clone(), ..RepoStatus::default() });
        archive.and_then(|archive| archive.repos.get(name)).map_or(earlier.clone(), |found| found.status(earlier))
    };
    cluster.spec.own_repos().map(|repo| status(&repo.name)).collect()
}
