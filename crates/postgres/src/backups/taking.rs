//! Taking the backups that are asked for, one at a time.

use jiff::SignedDuration;
use kube_core::ResourceExt;
use serde_json::{Value, json};
use trueup_api::postgres::{Repo, RequestKind, RequestState, RunningBackup};
use trueup_reconcile::{Blocker, Event, json::merge};

use super::{
    archive::{AFTER_GAP, Archive, LINEAGE},
    schedule::SCHEDULED,
};
use crate::{
    flow::Flow,
    jobs::{Outcome, Progress},
    lineage::Lineage,
    manifests::{job::Job, programs, repo_host},
    requests::{CAUSE, Request, Task, because},
    work::Work,
};

/// A failover or a drain ends a backup, and the next try has a good chance.
const ATTEMPTS: u32 = 3;
const BETWEEN_ATTEMPTS: SignedDuration = SignedDuration::from_secs(15);
/// How long a finished backup waits for the cluster's status to have it.
const LISTED_WITHIN: SignedDuration = SignedDuration::from_secs(30);

impl<'a> Work<'a, '_> {
    /// `obstacle` is what the cluster is busy with.
    pub(super) fn take_backups(&mut self, archive: Option<&Archive>, obstacle: Option<&str>) -> Flow<()> {
        self.ledger.backup = None;
        let running = self.cluster.status.ledger.backup.as_ref().and_then(|backup| self.request(&backup.uid));
        if let Some(request) = running {
            self.go_on_with(request, archive)?;
        }
        let cluster = self.cluster;
        for request in self.requests.iter().filter(|it| it.kind == RequestKind::Backup) {
            if !self.records().is_open(cluster, request) || running.is_some_and(|it| it.uid == request.uid) {
                continue;
            }
            match self.hindrance(request, archive, obstacle) {
                Some(blocker) => drop(self.records().set(&request.uid, RequestState::Starting, blocker)),
                None => self.begin(request, None),
            }
        }
        Ok(())
    }

    fn hindrance(
        &mut self,
        request: &Request<'_>,
        archive: Option<&Archive>,
        obstacle: Option<&str>,
    ) -> Option<Blocker> {
        let (now, wait) = (self.now, |what: &str| Some(Blocker::wait("Waiting", format!("waiting for {what}"))));
        if let Some(record) = self.records().get(&request.uid).filter(|it| it.not_before.is_some_and(|at| at > now)) {
            return Some(Blocker::wait("Retrying", record.explanation.message.clone()));
        }
        if let Some(running) = &self.ledger.backup {
            return wait(&format!("PostgresBackup {}", running.name));
        }
        if let Some(obstacle) = obstacle {
            return wait(obstacle);
        }
        match archive.map(|archive| archive.doubt_about(self.cluster, &[request.repo_name()])) {
            None => wait("a primary that archives"),
            Some(doubt) => doubt,
        }
    }

    fn begin(&mut self, request: &Request<'_>, pod: Option<String>) {
        self.ledger.backup = Some(RunningBackup { name: request.name.clone(), uid: request.uid.clone() });
        let doing = Blocker::wait("BackingUp", format!("backing up to {}", request.repo_name()));
        self.records().set(&request.uid, RequestState::Running, doing).progress.pod = pod;
    }

    fn go_on_with(&mut self, request: &Request<'_>, archive: Option<&Archive>) -> Flow<()> {
        let (now, failures) = (self.now, self.records().get(&request.uid).map_or(0, |record| record.failures));
        let (repo, options) = match request.task(self.cluster) {
            Ok(Task::Backup { repo, options }) => (repo, options),
            refusal => {
                self.records().fail(&request.uid, because("InvalidSpec", refusal.err().unwrap_or_default()), now);
                return Ok(());
            }
        };
        if self.cluster.status.ledger.operation.as_ref().is_some_and(|operation| operation.phase.stops_members()) {
            self.try_again(request, "the members were stopped");
            return Ok(());
        }
        let job = self.backup_job(request, repo, options, archive, failures);
        match self.jobs.run(&mut self.store.io, job)? {
            Progress::Running { pod } => self.begin(request, Some(pod)),
            Progress::Interrupted { .. } => self.try_again(request, "its pod was deleted"),
            Progress::Ended(Outcome { failure: Some(why), .. }) => self.try_again(request, &why),
            Progress::Ended(outcome) => self.finish(request, outcome, archive)?,
        }
        Ok(())
    }

    fn try_again(&mut self, request: &Request<'_>, why: &str) {
        let (now, mut records) = (self.now, self.records());
        let failures = records.get(&request.uid).map_or(0, |record| record.failures) + 1;
        if failures < ATTEMPTS {
            let again = Blocker::wait("Retrying", format!("attempt {failures} of {ATTEMPTS} failed: {why}"));
            let record = records.set(&request.uid, RequestState::Starting, again);
            (record.failures, record.not_before) = (failures, Some(now + BETWEEN_ATTEMPTS));
            return;
        }
        records.fail(&request.uid, because("BackupFailed", format!("it failed {ATTEMPTS} times: {why}")), now);
        let message = format!("PostgresBackup {} failed: {why}", request.name);
        self.events.push(Event { reason: "BackupFailed", message, warning: true });
    }

    fn finish(&mut self, request: &Request<'_>, outcome: Outcome, archive: Option<&Archive>) -> Flow<()> {
        let (now, repo, label) = (self.now, request.repo_name(), outcome.backup.unwrap_or_default());
        let found = archive.and_then(|archive| archive.repos.get(repo)).filter(|found| found.backups.is_some());
        if let Some(primary) = self.primary()
            && found.is_some_and(|found| !found.lists(&label))
            && outcome.ended.is_some_and(|ended| now < ended + LISTED_WITHIN)
        {
            self.begin(request, None);
            return Archive::ask_for_a_look(&mut self.store.io, primary);
        }
        let damage = if outcome.has_bad_pages { ", but some of the primary's pages have wrong checksums" } else { "" };
        let message = format!("{repo} has backup {label} and its WAL{damage}");
        self.events.push(Event { reason: "BackedUp", message: message.clone(), warning: outcome.has_bad_pages });
        self.records().succeed(&request.uid, message, outcome.ended.unwrap_or(now)).progress.backup_name = Some(label);
        Ok(())
    }

    fn backup_job(
        &self,
        request: &Request<'_>,
        repo: &Repo,
        mut options: Vec<String>,
        archive: Option<&Archive>,
        failures: u32,
    ) -> Job<'a> {
        let cluster = self.cluster;
        let access = cluster.spec.pgbackrest().map(|spec| spec.options.clone()).unwrap_or_default();
        let mut job = Job::new(cluster, "backup", json!([request.uid, failures]), self.image());
        job.volumes.extend(programs::repo_volumes(cluster, &access));
        let mut described = programs::repository(cluster, repo, &access);
        if repo.volume.is_some() {
            beside_the_volume(&mut job, &mut described, self, repo);
        }
        let primary = self.primary().map_or("primary", |primary| &primary.pod.name);
        merge(&mut described["options"], programs::host("pg1", &format!("{primary}.{}", cluster.child("pods"))));
        // After a restore, the backups of the abandoned data are the way back to it.
        if request.object.labels().get(CAUSE).is_some_and(|cause| cause != SCHEDULED) {
            options.push("--no-expire-auto".into());
        }
        let annotations = json!({
            "trueup-cluster": format!("{}/{}", cluster.name.namespace, cluster.name.name),
            "trueup-uid": cluster.uid,
            "trueup-site": archive.map(|archive| &archive.site),
            "trueup-request": request.uid,
            LINEAGE: Lineage::name(self.children.lineage.as_ref()),
            AFTER_GAP: archive.and_then(|archive| archive.repos.get(&repo.name)?.gap.as_ref()),
        });
        job.arguments = json!({"repo": described, "options": options, "annotations": annotations});
        job
    }
}

/// pgBackRest takes a backup only where the repository is, and a volume can be shared within one node.
fn beside_the_volume(job: &mut Job<'_>, described: &mut Value, work: &Work<'_, '_>, repo: &Repo) {
    const MOUNT: &str = "/pgbackrest/repo";
    let (cluster, prefix) = (work.cluster, format!("{}-host", repo.name));
    described["options"].as_object_mut().into_iter().for_each(|it| it.retain(|key, _| !key.starts_with(&prefix)));
    described["options"][format!("{}-path", repo.name)] = MOUNT.into();
    job.volumes.push((MOUNT, repo_host::volume(cluster, repo)));
    let host = json!({"matchLabels": cluster.selector(repo_host::COMPONENT)});
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": host});
    let affinity = json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    job.placement.affinity = serde_json::from_value(affinity).ok();
    job.placement.tolerations = repo_host::placement(cluster).tolerations;
}
