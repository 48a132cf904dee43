//! Upgrading to a later major version.

use kube_core::ApiResource;
use serde_json::{Value, json};
use trueup_api::postgres::{Operation, OperationPhase as Phase, PostgresCluster};
use trueup_reconcile::{Blocker, Write};

use super::{Step, written};
use crate::{
    backups::archive::Archive,
    collations::Trial,
    flow::{ChildError, Flow},
    jobs::{Outcome, Progress},
    lineage::Lineage,
    manifests::{
        beside_members,
        job::{Data, Job},
    },
    settings,
    work::Work,
};

impl Work<'_, '_> {
    pub(super) fn rehearse(&mut self, operation: &mut Operation, version: u32, image: String) -> Flow<Step> {
        let cluster = self.cluster;
        let conditions = &cluster.status.conditions;
        let is_ready = conditions.why("Ready", cluster.generation).is_some();
        let Some(primary) = self.primary().filter(|_| is_ready) else {
            let why = conditions.get("Ready").map_or("", |ready| &ready.message);
            return Ok(if conditions.why("Stalled", cluster.generation).is_some() {
                Step::refused(&format!("the cluster must be ready first: {why}"))
            } else {
                Step::wait("Waiting", format!("waiting for the cluster to be ready: {why}"))
            });
        };
        match self.try_image(&image, &json!([operation.uid, cluster.generation]))? {
            Trial::Passed => {}
            Trial::Pending(doing) => return Ok(Step::wait("Checking", doing)),
            Trial::Failed(why) => return Ok(Step::refused(&why)),
            // pg_upgrade would forget the versions of most collations.
            Trial::Differs(how) => {
                let advice = "First change the cluster's image to one with that library and the present PostgreSQL";
                return Ok(Step::refused(&format!("{how}. {advice}")));
            }
        }
        let applied = self.children.configuration.as_ref().map_or(&Value::Null, |it| &it.settings.applied);
        let parameters = settings::parameters(applied).filter(|(name, _)| settings::is_in_the_file(name));
        let mut job = Job::new(cluster, "rehearsal", json!([operation.uid, cluster.generation]), &image);
        (job.placement, job.data) = (beside_members(cluster), Data::Scratch(json!({"emptyDir": {}})));
        job.keys = Job::OPERATOR_KEYS;
        job.arguments = json!({
            "to": version,
            "primary": cluster.host("primary"),
            "allParameters": parameters.map(|(name, value)| (name.clone(), settings::text(value))).collect::<Value>(),
            "hasBackups": cluster.spec.pgbackrest().is_some(),
        });
        match self.jobs.run(&mut self.store.io, job)? {
            Progress::Running { pod } | Progress::Interrupted { pod } => {
                let doing = Blocker::wait("Checking", "rehearsing the upgrade on a copy of the schema".into());
                return Ok(Step::Wait(doing, Some(pod)));
            }
            Progress::Ended(Outcome { failure: Some(why), .. }) => return Ok(Step::refused(&why)),
            Progress::Ended(_) => {}
        }
        if let Some(backup) = &self.ledger.backup {
            return Ok(Step::wait("Waiting", format!("waiting for PostgresBackup {}", backup.name)));
        }
        (operation.version, operation.image) = (Some(version), Some(image));
        (operation.primary, operation.member) = (Some(primary.pod.name.clone()), Some(primary.pod.name.clone()));
        Ok(Step::Next(Phase::Stopping))
    }

    pub(super) fn upgrade(&mut self, operation: &mut Operation) -> Result<Step, ChildError> {
        let known = operation.clone();
        let (set, member) = self.claim_volumes(&known)?;
        let mut job = Job::new(self.cluster, "upgrade", json!(known.uid), known.image.as_deref().unwrap_or_default());
        (job.placement, job.data) = (set.placement.clone(), Data::Whole(set, member));
        job.arguments = json!({"to": known.version, "lineage": known.uid});
        let progress = self.jobs.run(&mut self.store.io, job)?;
        Ok(written(operation, progress, "Upgrading", "running pg_upgrade"))
    }

    /// The CRD lets the version change only in this phase, and only to the operation's.
    pub(super) fn raise_version(&mut self, operation: &Operation) -> Flow<()> {
        let cluster = self.cluster;
        if operation.version.is_some_and(|version| version != cluster.spec.postgres_version) {
            let patch = json!({
                "metadata": {"resourceVersion": cluster.resource_version},
                "spec": {"postgresVersion": operation.version, "image": operation.image},
            });
            self.store.io.write(Write::patch(&ApiResource::erase::<PostgresCluster>(&()), &cluster.name, patch))?;
        }
        Ok(())
    }

    /// pg_upgrade leaves the planner without statistics, or from 18 without some, and autovacuum waits for writes.
    pub(super) fn finish_upgrade(&mut self, operation: &Operation, archive: Option<&Archive>) -> Flow<Step> {
        let mut job = Job::new(self.cluster, "analyze", json!(operation.uid), self.image());
        (job.keys, job.arguments) = (Job::OPERATOR_KEYS, json!({"primary": self.cluster.host("primary")}));
        Ok(match (self.jobs.run(&mut self.store.io, job)?, self.until_backed_up(archive)) {
            (Progress::Running { pod } | Progress::Interrupted { pod }, Step::Succeeded(_)) => {
                Step::Wait(Blocker::wait("Analyzing", format!("pod {pod} is gathering statistics")), Some(pod))
            }
            (Progress::Ended(Outcome { failure: Some(why), .. }), Step::Succeeded(done)) => {
                Step::Succeeded(format!("{done}. Run ANALYZE in each database, as ours failed: {why}"))
            }
            (_, step) => step,
        })
    }

    /// No earlier backup can be replayed across an upgrade.
    fn until_backed_up(&self, archive: Option<&Archive>) -> Step {
        let (spec, lineage) = (&self.cluster.spec, Lineage::name(self.children.lineage.as_ref()));
        let is_covered = |name: &String| archive.and_then(|it| it.repos.get(name)).is_some_and(|it| it.covers(lineage));
        let running = format!("the cluster is ready on PostgreSQL {}", spec.postgres_version);
        let Some(repo) = spec.own_repos().find(|repo| !is_covered(&repo.name)) else {
            return Step::Succeeded(format!("{running}; put that version and image {} in its manifest", spec.image));
        };
        match self.cluster.status.conditions.get("BackedUp").filter(|it| it.reason == "BackupFailed") {
            Some(failure) => {
                Step::Wait(Blocker::stall("BackupFailed", format!("{running}, but {}", failure.message)), None)
            }
            None => Step::wait("BackingUp", format!("{running}, and {} has yet to get a backup of it", repo.name)),
        }
    }
}
