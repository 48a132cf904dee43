//! Restoring in place.

use jiff::SignedDuration;
use postgres_protocol::escape::escape_literal as literal;
use serde_json::json;
use trueup_api::{
    Bytes,
    postgres::{MemberState, Operation, OperationPhase as Phase, Repo},
};
use trueup_reconcile::Blocker;

use super::{Step, first_member, set_of, written};
use crate::{
    backups::archive::Archive,
    database::{attempt, execute, query},
    election::Record,
    flow::{ChildError, Flow},
    jobs::{Outcome, Progress},
    manifests::{
        job::{Data, Job},
        programs,
    },
    requests::options::{End, Target},
    work::Work,
};

/// Replay stops only at a commit that is later than its target.
const COMMIT: &str = "SELECT pg_logical_emit_message(true, 'trueup', 'restore')";
const SWITCH: &str = "SELECT to_json(pg_walfile_name(pg_switch_wal() - 1))";
const ARCHIVED_WITHIN: SignedDuration = SignedDuration::from_mins(1);
/// A primary that stops cleanly may name its last checkpoint, which follows a segment's header and is not archived.
const SEGMENT_HEADER: u64 = 40;

impl<'a> Work<'a, '_> {
    pub(super) fn archive_a_commit(&mut self, operation: &mut Operation, target: &Target) -> Flow<Step> {
        if matches!(target.end, End::Time(time) if time > self.now) {
            return Ok(Step::refused(&format!("{target} is in the future")));
        }
        let Some(primary) = self.primary().filter(|_| target.end != End::OfBackup) else {
            return Ok(Step::Next(Phase::Checking));
        };
        let io = &mut self.store.io;
        if let Some(segment) = &operation.segment {
            let status = literal(&format!("pg_wal/archive_status/{segment}.ready"));
            let is_archived = format!("SELECT to_json(pg_stat_file({status}, true) IS NULL)");
            if attempt(query(io, &primary.pod, &is_archived))? == Ok(true) {
                return Ok(Step::Next(Phase::Checking));
            }
        } else if attempt(execute(io, &primary.pod, "postgres", || vec![COMMIT.into()]))?.is_ok() {
            operation.segment = attempt(query(io, &primary.pod, SWITCH))?.ok();
        }
        Ok(if self.now < operation.since + ARCHIVED_WITHIN {
            Step::wait("Checking", "archiving the latest commits".into())
        } else if target.end == End::OfArchive {
            Step::refused(
                "the latest commits do not reach the archive, and would be lost; to accept that, name a target",
            )
        } else {
            Step::Next(Phase::Checking)
        })
    }

    pub(super) fn check_restore(
        &mut self,
        operation: &mut Operation,
        repo: &Repo,
        target: &Target,
        archive: Option<&Archive>,
    ) -> Flow<Step> {
        let mut job = self.restore_job("check", operation, repo, target);
        // The cluster's timeline means nothing in another database's archive.
        let is_own = archive.is_some_and(|it| it.repos.get(&repo.name).is_some_and(|found| found.backups.is_some()));
        job.arguments["target"]["likelyTimeline"] = json!(archive.filter(|_| is_own).and_then(|it| it.timeline));
        let outcome = match self.jobs.run(&mut self.store.io, job)? {
            Progress::Running { pod } | Progress::Interrupted { pod } => {
                let checking = Blocker::wait("Checking", format!("checking that {} can reach {target}", repo.name));
                return Ok(Step::Wait(checking, Some(pod)));
            }
            Progress::Ended(Outcome { failure: Some(why), .. }) => return Ok(Step::refused(&why)),
            Progress::Ended(outcome) => outcome,
        };
        let (cluster, primary) = (self.cluster, self.primary().map(|primary| primary.pod.name.clone()));
        let streaming = cluster.status.postgres.members.iter().filter(|it| it.state == MemberState::Streaming);
        let replicas =
            streaming.map(|it| it.name.clone()).filter(|it| primary.as_ref().is_some_and(|primary| primary != it));
        let replica = replicas
            .filter(|name| set_of(cluster, name).is_some())
            .min_by_key(|it| cluster.status.postgres.synchronous_standbys.contains(it));
        if let Some(archive) = archive.filter(|archive| replica.is_none() && archive.free < outcome.size) {
            let [needed, free] = [outcome.size, archive.free].map(|bytes| Bytes(bytes.next_multiple_of(1 << 20)));
            return Ok(Step::refused(&format!(
                "with no replica, the restored data is made beside the old, and needs {needed} where {free} are free; \
                 grow the volume, or add a replica"
            )));
        }
        let own = primary.clone().filter(|primary| set_of(cluster, primary).is_some());
        operation.member = replica.or(own).or_else(|| Some(first_member(cluster)));
        (operation.primary, operation.backup, operation.timeline) = (primary, outcome.backup, outcome.timeline);
        Ok(Step::Next(Phase::Stopping))
    }

    pub(super) fn restore(
        &mut self,
        operation: &mut Operation,
        repo: &Repo,
        target: Target,
    ) -> Result<Step, ChildError> {
        let (doing, known) = (format!("restoring to {target}"), operation.clone());
        let (set, member) = self.claim_volumes(&known)?;
        let target = Target { backup: operation.backup.clone(), timeline: operation.timeline, ..target };
        let mut job = self.restore_job("restore", operation, repo, &target);
        (job.placement, job.data) = (set.placement.clone(), Data::Next(set, member));
        job.arguments["lineage"] = json!(operation.uid);
        job.arguments["target"]["isChecked"] = true.into();
        job.arguments["reusesData"] = operation.primary.as_ref().is_some_and(|primary| primary != member).into();
        if target.end == End::OfArchive && operation.primary.is_some() {
            let last = Record::read(self.cluster, self.store).position;
            job.arguments["target"]["through"] = json!(last.map(|last| last.saturating_sub(SEGMENT_HEADER + 1)));
        }
        let progress = self.jobs.run(&mut self.store.io, job)?;
        Ok(written(operation, progress, "Restoring", &doing))
    }

    fn restore_job(&self, task: &'static str, operation: &Operation, repo: &Repo, target: &Target) -> Job<'a> {
        let cluster = self.cluster;
        let access = cluster.spec.pgbackrest().map(|spec| spec.options.clone()).unwrap_or_default();
        let mut job = Job::new(cluster, task, json!(operation.uid), self.image());
        job.volumes.extend(programs::repo_volumes(cluster, &access));
        job.arguments = json!({"repo": programs::repository(cluster, repo, &access), "target": target.arguments()});
        job
    }
}
