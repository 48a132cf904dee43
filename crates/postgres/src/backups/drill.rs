//! Proving that the newest backup restores.

use k8s_openapi::{api::core::v1::PersistentVolumeClaimSpec, apimachinery::pkg::api::resource::Quantity};
use serde_json::{Value, json};
use trueup_api::{
    OwnCondition,
    postgres::{BackupsStatus, Drill, DrillStatus, InstanceSet, Repo},
};
use trueup_reconcile::{Event, json};

use super::archive::Archive;
use crate::{
    cron,
    flow::Flow,
    jobs::Progress,
    manifests::{
        job::{Data, Job},
        members, programs, size,
    },
    requests::options::Target,
    work::Work,
};

impl<'a> Work<'a, '_> {
    pub(super) fn drill(&mut self, archive: Option<&Archive>, status: &mut BackupsStatus) -> Flow<()> {
        let (cluster, now) = (self.cluster, self.now);
        self.ledger.drill = None;
        let Some((drill, repo)) = cluster.spec.drill().zip(cluster.spec.drill_repo()) else {
            (status.last_drill, status.last_successful_drill) = (None, None);
            return Ok(());
        };
        // The data, or its version, is about to be another.
        if self.ledger.operation.is_some() {
            return Ok(());
        }
        let attempt = json::digest(&json!([drill, cluster.retry]));
        let Some(began) = cluster.status.ledger.drill else {
            let has_backup = status.repos.iter().any(|it| it.name == repo.name && it.latest_backup.is_some());
            let is_due = status.last_drill.as_ref().is_none_or(|last| {
                last.attempt != attempt || cron::next(&drill.schedule, last.completed).is_some_and(|due| due <= now)
            });
            self.ledger.drill = (has_backup && is_due).then_some(now);
            return Ok(());
        };
        let job =
            self.drill_job(drill, repo, archive, json!([attempt, status.last_drill.as_ref().map(|it| it.completed)]));
        let Progress::Ended(outcome) = self.jobs.run(&mut self.store.io, job)? else {
            self.ledger.drill = Some(began);
            return Ok(());
        };
        let completed = outcome.ended.unwrap_or(now);
        let seconds = completed.duration_since(began).as_secs().try_into().unwrap_or(0);
        let last = DrillStatus { completed, seconds, backup: outcome.backup, failure: outcome.failure, attempt };
        let OwnCondition { reason, message, .. } = condition(Some(&last));
        self.events.push(Event { reason, message, warning: last.failure.is_some() });
        if last.failure.is_none() {
            status.last_successful_drill = Some(last.clone());
        }
        status.last_drill = Some(last);
        Ok(())
    }

    fn drill_job(&self, drill: &Drill, repo: &Repo, archive: Option<&Archive>, key: Value) -> Job<'a> {
        let (cluster, set) = (self.cluster, &self.cluster.spec.instances[0]);
        let access = cluster.spec.pgbackrest().map(|spec| spec.options.clone()).unwrap_or_default();
        let mut job = Job::new(cluster, "drill", key, self.image());
        job.volumes.extend(programs::repo_volumes(cluster, &access));
        let claim = drill.volume_claim_spec.clone().unwrap_or_else(|| scratch_claim(set));
        job.data = Data::Scratch(json!({"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}));
        let mut target = Target::default().arguments();
        target["likelyTimeline"] = json!(archive.and_then(|archive| archive.timeline));
        let first_database = cluster.users().into_iter().flat_map(|user| user.databases).next();
        job.arguments = json!({
            "repo": programs::repository(cluster, repo, &access),
            "target": target,
            "tablespaces": set.tablespace_volumes.iter().map(|volume| &volume.name).collect::<Vec<_>>(),
            "query": drill.query,
            "database": drill.database.clone().or(first_database).unwrap_or_else(|| "postgres".into()),
        });
        job
    }
}

fn scratch_claim(set: &InstanceSet) -> PersistentVolumeClaimSpec {
    let total: u64 = members::volumes(set).iter().filter_map(|volume| size(volume.spec)).sum();
    let PersistentVolumeClaimSpec { access_modes, storage_class_name, mut resources, .. } =
        set.data_volume_claim_spec.clone();
    let resources_for_all = resources.get_or_insert_default();
    resources_for_all.limits = None;
    resources_for_all.requests = Some([("storage".into(), Quantity(total.to_string()))].into());
    PersistentVolumeClaimSpec { access_modes, storage_class_name, resources, ..PersistentVolumeClaimSpec::default() }
}

pub fn condition(last: Option<&DrillStatus>) -> OwnCondition {
    let (holds, reason, message) = match last {
        None => (None, "NoDrillYet", String::new()),
        Some(DrillStatus { failure: Some(why), .. }) => {
            (Some(false), "DrillFailed", format!("the last drill failed: {why}"))
        }
        Some(DrillStatus { backup, seconds, .. }) => {
            let backup = backup.as_deref().unwrap_or_default();
            (Some(true), "DrillPassed", format!("backup {backup} was restored and checked in {seconds} s"))
        }
    };
    OwnCondition::new("Restorable", holds, reason, &message)
}
