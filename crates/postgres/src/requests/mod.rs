//! PostgresBackups, PostgresRestores and PostgresUpgrades.
//!
//! The cluster's own pass does the work, so that one thing happens at a time, and keeps a record of each request in its
//! ledger. A request's pass only binds it to its cluster, and copies that record into its status.

pub mod options;
mod report;

use jiff::Timestamp;
use kube_core::{DynamicObject, ResourceExt};
use serde::Deserialize;
use trueup_api::{
    Explanation,
    postgres::{
        PostgresBackupSpec, PostgresRestoreSpec, PostgresUpgradeSpec, Repo, RequestKind, RequestProgress,
        RequestRecord, RequestState, RequestStatus,
    },
};
use trueup_reconcile::{Blocker, Io, Read};

use self::options::Target;
pub use self::report::{cluster_of, failure, report};
use crate::{cluster::Cluster, flow::Flow};

/// A label on a PostgresBackup that trueup has made: why.
pub(crate) const CAUSE: &str = "trueup.dev/cause";
/// On a PostgresBackup: its repository no longer has it.
pub(crate) const EXPIRED: &str = "trueup.dev/expired";

pub(crate) struct Request<'a> {
    pub kind: RequestKind,
    pub object: &'a DynamicObject,
    pub name: String,
    pub uid: String,
    pub status: RequestStatus,
}

/// What a request asks of a cluster that can do it.
pub(crate) enum Task<'a> {
    Backup { repo: &'a Repo, options: Vec<String> },
    Restore { repo: &'a Repo, target: Target },
    Upgrade { version: u32, image: String },
}

impl<'a> Request<'a> {
    pub fn of(kind: RequestKind, object: &'a DynamicObject) -> Self {
        let status = RequestStatus::deserialize(&object.data["status"]).unwrap_or_default();
        Self { kind, object, name: object.name_any(), uid: object.uid().unwrap_or_default(), status }
    }

    /// Those that name this cluster, oldest first. Where a kind's CRD has not been installed yet, there are none.
    pub fn read_all(io: &mut Io<'a>, cluster: &Cluster) -> Flow<Vec<Self>> {
        let has_use = |kind: &RequestKind| {
            *kind == RequestKind::Upgrade
                || !cluster.spec.repos().is_empty()
                || !cluster.status.ledger.requests.is_empty()
        };
        let mut requests = Vec::new();
        for kind in RequestKind::ALL.into_iter().filter(has_use) {
            let objects = match io.try_list(Read::list(kind.resource(), &cluster.name.namespace).watched())? {
                Err(error) if error.is_not_found() || error.is_forbidden() => &[],
                objects => objects?,
            };
            let own = objects.iter().filter(|object| cluster_of(kind, object) == cluster.name.name);
            requests.extend(own.filter(|it| it.metadata.deletion_timestamp.is_none()).map(|it| Self::of(kind, it)));
        }
        requests.sort_by_key(|request| request.object.creation_timestamp());
        Ok(requests)
    }

    pub fn repo_name(&self) -> &str {
        self.object.data["spec"]["repoName"].as_str().unwrap_or_default()
    }

    /// Fails with why this cluster cannot do it.
    pub fn task<'c>(&self, cluster: &'c Cluster) -> Result<Task<'c>, String> {
        let (spec, name) = (&self.object.data["spec"], &cluster.name.name);
        if cluster.spec.followed_repo().is_some() {
            return Err(format!("{name} is a standby cluster; promote it first"));
        }
        let repo = || {
            let repo = cluster.spec.own_repos().find(|repo| repo.name == self.repo_name());
            repo.ok_or_else(|| {
                format!("{name} does not archive to {}; see its backups.pgbackrest.repos", self.repo_name())
            })
        };
        let unreadable = |error: serde_json::Error| error.to_string();
        match self.kind {
            RequestKind::Backup => {
                let options = PostgresBackupSpec::deserialize(spec).map_err(unreadable)?.options;
                Ok(Task::Backup { repo: repo()?, options: options::for_backup(&options)? })
            }
            RequestKind::Restore => {
                let options = PostgresRestoreSpec::deserialize(spec).map_err(unreadable)?.options;
                Ok(Task::Restore { repo: repo()?, target: Target::parse(&options)? })
            }
            RequestKind::Upgrade => {
                let spec = PostgresUpgradeSpec::deserialize(spec).map_err(unreadable)?;
                let (now, version) = (cluster.spec.postgres_version, spec.to_postgres_version);
                if spec.from_postgres_version != now {
                    Err(format!("{name} runs PostgreSQL {now}, and not {}", spec.from_postgres_version))
                } else if version <= now {
                    Err("toPostgresVersion must be later than fromPostgresVersion".into())
                } else {
                    Ok(Task::Upgrade { version, image: spec.to_postgres_image })
                }
            }
        }
    }
}

/// The ledger's records of requests.
pub(crate) struct Records<'a>(pub &'a mut Vec<RequestRecord>);

impl Records<'_> {
    /// Drops those of requests that have gone, or that have taken their result over.
    pub fn prune(&mut self, requests: &[Request<'_>]) {
        self.0.retain(|record| requests.iter().any(|it| it.uid == record.uid && !it.status.progress.is_over()));
    }

    pub fn get(&self, uid: &str) -> Option<&RequestRecord> {
        self.0.iter().find(|record| record.uid == uid)
    }

    /// Whether it is this cluster's to do.
    pub fn is_open(&self, cluster: &Cluster, request: &Request<'_>) -> bool {
        request.status.cluster_uid.as_ref() == Some(&cluster.uid) && !self.is_over(request)
    }

    pub fn is_over(&self, request: &Request<'_>) -> bool {
        request.status.progress.is_over() || self.get(&request.uid).is_some_and(|record| record.progress.is_over())
    }

    pub fn set(
        &mut self,
        uid: &str,
        state: RequestState,
        Blocker { explanation, is_stalled }: Blocker,
    ) -> &mut RequestRecord {
        let position = self.0.iter().position(|record| record.uid == uid).unwrap_or_else(|| {
            let (progress, explanation) = (RequestProgress::default(), explanation.clone());
            let record =
                RequestRecord { uid: uid.into(), progress, explanation, stalled: false, failures: 0, not_before: None };
            self.0.push(record);
            self.0.len() - 1
        });
        let record = &mut self.0[position];
        (record.progress.state, record.progress.pod) = (Some(state), None);
        (record.explanation, record.stalled) = (explanation, is_stalled);
        record
    }

    pub fn succeed(&mut self, uid: &str, message: String, now: Timestamp) -> &mut RequestRecord {
        let record = self.set(uid, RequestState::Succeeded, Blocker::wait("Complete", message));
        record.progress.completed = Some(now);
        record
    }

    pub fn fail(&mut self, uid: &str, Explanation { reason, message }: Explanation, now: Timestamp) {
        self.set(uid, RequestState::Failed, Blocker::stall(&reason, message)).progress.completed = Some(now);
    }
}

pub(crate) fn because(reason: &str, message: String) -> Explanation {
    Explanation { reason: reason.into(), message }
}
