//! The PostgresBackups that trueup makes by itself, and takes away when their data has gone.

use jiff::SignedDuration;
use kube_core::ResourceExt;
use serde_json::json;
use trueup_api::postgres::{Repo, RequestKind, RequestState};
use trueup_reconcile::{Event, Name, Write, json};

use super::archive::Archive;
use crate::{
    cluster::CLUSTER_LABEL,
    cron,
    flow::Flow,
    lineage::Lineage,
    requests::{CAUSE, EXPIRED, Request},
    work::Work,
};

pub const SCHEDULED: &str = "schedule";
/// The repository has no backup from which the present data can be restored.
const NEEDED: &str = "needed";
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(5);
/// By then any report has been made since the backup ended, whatever the clocks say.
const LISTED_WITHIN: SignedDuration = SignedDuration::from_mins(2);

impl<'a> Work<'a, '_> {
    fn backups_to(&self, repo: &'a str) -> impl Iterator<Item = &'a Request<'a>> + use<'a> {
        self.requests.iter().filter(move |it| it.kind == RequestKind::Backup && it.repo_name() == repo)
    }

    /// However many turns were missed, each schedule gets one backup, and none while its last one waits.
    pub(super) fn ask_for_scheduled_backups(&mut self) -> Flow<()> {
        let (cluster, now) = (self.cluster, self.now);
        let repos = cluster.spec.own_repos().filter(|_| cluster.spec.followed_repo().is_none());
        let all: Vec<_> = repos.flat_map(|repo| repo.schedules.all().map(move |schedule| (repo, schedule))).collect();
        let through = self.ledger.scheduled_through.unwrap_or(now);
        self.ledger.scheduled_through = (!all.is_empty()).then_some(through);
        for (repo, (kind, schedule)) in all {
            let Some(due) = cron::next(schedule, through).filter(|due| *due <= now) else { continue };
            let prefix = cluster.child(&format!("{}-{kind}-", repo.name));
            if !self.backups_to(&repo.name).any(|it| it.name.starts_with(&prefix) && !it.status.progress.is_over()) {
                self.create(&format!("{prefix}{}", due.strftime("%Y%m%d-%H%M")), repo, kind, SCHEDULED)?;
            }
            self.ledger.scheduled_through = Some(now);
        }
        Ok(())
    }

    /// For a new repository, and after a restore, an upgrade or a gap. pgBackRest makes it a full one if it must.
    pub(super) fn ask_for_needed_backups(&mut self, archive: &Archive) -> Flow<()> {
        let lineage = Lineage::name(self.children.lineage.as_ref());
        for repo in self.cluster.spec.own_repos() {
            let Some(found) = archive.repos.get(&repo.name).filter(|it| it.problem.is_none() && !it.covers(lineage))
            else {
                continue;
            };
            let key = json::digest(&json!([archive.settings, found.gap]));
            let name = self.cluster.child(&format!("{}-{}", repo.name, &key[..8]));
            match self.backups_to(&repo.name).find(|it| it.name == name || !it.status.progress.is_over()) {
                None => self.create(&name, repo, "incr", NEEDED)?,
                Some(earlier) if earlier.status.progress.completed.is_some_and(|at| at + RETRY_AFTER < self.now) => {
                    self.delete(earlier)?;
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// A user's own stays and says so, or whatever applied it would ask for another.
    pub(super) fn follow_expiry(&mut self, archive: &'a Archive) -> Flow<()> {
        for (name, repo) in archive.repos.iter().filter(|(_, repo)| repo.backups.is_some()) {
            let newest = repo.backups.iter().flatten().map(|backup| backup.ended).max();
            for request in self.backups_to(name) {
                let progress = &request.status.progress;
                let Some(completed) = progress.completed else { continue };
                let is_overtaken = newest.is_some_and(|newest| newest > completed.as_second());
                let is_settled = is_overtaken || archive.at > (completed + LISTED_WITHIN).as_duration().as_secs_f64();
                let is_gone = is_settled && progress.backup_name.as_ref().is_some_and(|label| !repo.lists(label));
                let is_ours = request.object.labels().contains_key(CAUSE);
                match progress.state {
                    Some(RequestState::Failed) if is_ours && is_overtaken => self.delete(request)?,
                    Some(RequestState::Succeeded) if is_gone && is_ours => self.delete(request)?,
                    Some(RequestState::Succeeded) if is_gone => self.mark_expired(request)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// It has no owner: deleting a cluster deletes no backup, and so no record of one.
    fn create(&mut self, name: &str, repo: &Repo, kind: &str, cause: &str) -> Flow<()> {
        let Name { namespace, name: cluster } = &self.cluster.name;
        let backup = json!({
            "apiVersion": "trueup.dev/v1alpha1",
            "kind": RequestKind::Backup.name(),
            "metadata": {"namespace": namespace, "name": name, "labels": {CLUSTER_LABEL: cluster, CAUSE: cause}},
            "spec": {"pgCluster": cluster, "repoName": repo.name, "options": [format!("--type={kind}")]},
        });
        match self.store.io.try_write(Write::Create(backup))? {
            Err(error) if error.is_refusal() || error.is_not_found() => {
                let message = format!("Could not create PostgresBackup {name}: {}", error.why);
                self.store.io.publish(Event { reason: "BackupFailed", message, warning: true })
            }
            Err(error) if !error.is_conflict() => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn delete(&mut self, request: &Request<'_>) -> Flow<()> {
        let name = self.cluster.name.sibling(&request.name);
        self.store.io.write(Write::delete(&request.kind.resource(), &name, Some(&request.uid))).map(drop)
    }

    fn mark_expired(&mut self, request: &Request<'_>) -> Flow<()> {
        if request.object.annotations().get(EXPIRED) != Some(&request.uid) {
            let patch = json!({"metadata": {"uid": request.uid, "annotations": {EXPIRED: request.uid}}});
            self.store.io.write(Write::patch(
                &request.kind.resource(),
                &self.cluster.name.sibling(&request.name),
                patch,
            ))?;
        }
        Ok(())
    }
}
