//! Filling a new cluster from its `dataSource`, or from the repository that it is to follow.

use jiff::SignedDuration;
use kube_core::ApiResource;
use serde_json::json;
use trueup_api::postgres::{DataSource, Operation, OperationPhase as Phase, PgBackRestOptions, PostgresCluster, Repo};
use trueup_reconcile::{Blocker, Read, json::merge, status};

use super::{Step, first_member, set_of, written};
use crate::{
    cluster::Cluster,
    flow::ChildError,
    jobs::{Outcome, Progress},
    manifests::{
        ChildKind,
        job::{Data, Job},
        programs,
    },
    requests::options::Target,
    work::Work,
};

const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(15);

fn stall(reason: &str, message: String) -> ChildError {
    ChildError::Blocked(Blocker::stall(reason, message))
}

impl<'a> Work<'a, '_> {
    /// A new cluster has nothing to go back to, so after a failure it waits for another spec or Secret, or a retry.
    pub(super) fn seed(&mut self, operation: &mut Operation) -> Result<Step, ChildError> {
        let cluster = self.cluster;
        if !cluster.spec.has_source() {
            return Ok(Step::Next(Phase::Reverting));
        }
        if operation.member.as_ref().is_none_or(|member| set_of(cluster, member).is_none()) {
            operation.member = Some(first_member(cluster));
        }
        let mut job = self.seed_job()?;
        let known = operation.clone();
        let (set, member) = self.claim_volumes(&known)?;
        self.have_members_prepare()?;
        (job.placement, job.data) = (set.placement.clone(), Data::Next(set, member));
        job.arguments["lineage"] = json!(operation.uid);
        job.key = json!([job.key, job.arguments, job.image, job.placement, member, cluster.retry]);

        let (name, doing) = (job.name(cluster), if job.task == "import" { "copying the source" } else { "restoring" });
        Ok(match self.jobs.run(&mut self.store.io, job)? {
            Progress::Ended(Outcome { failure: Some(why), is_transient: true, ended, .. }) => {
                if ended.is_none_or(|ended| ended + RETRY_AFTER < self.now) {
                    self.jobs.forget(&name);
                }
                let first_failed = operation.failure.replace(why.clone()).map_or(self.now, |_| operation.since);
                operation.since = first_failed;
                let blocker = Blocker::wait("SourceUnreachable", format!("{why}; trying again"));
                Step::Wait(
                    blocker.after(self.now.duration_since(first_failed), cluster.spec.rollout.progress_deadline),
                    None,
                )
            }
            Progress::Ended(Outcome { failure: Some(why), .. }) => {
                let retry = format!("trueup retry -n {} pg/{}", cluster.name.namespace, cluster.name.name);
                Step::Wait(
                    Blocker::stall(
                        "SeedFailed",
                        format!("{why}. Change the spec, or mend the cause and run `{retry}`"),
                    ),
                    None,
                )
            }
            progress => {
                let earlier = operation.failure.as_ref().map(|why| format!(" again, after: {why}")).unwrap_or_default();
                written(operation, progress, "Seeding", &format!("{doing}{earlier}"))
            }
        })
    }

    /// Its key has the versions of the Secrets that it uses.
    fn seed_job(&mut self) -> Result<Job<'a>, ChildError> {
        let cluster = self.cluster;
        let of_cluster = |owner: &Cluster, name: &str| {
            let found = owner
                .spec
                .pgbackrest()
                .and_then(|it| Some((it.repos.iter().find(|it| it.name == name)?.clone(), it.options.clone())));
            found.ok_or_else(|| {
                stall("InvalidSpec", format!("PostgresCluster {} has no repository {name}", owner.name.name))
            })
        };
        let mut job = match (cluster.spec.data_source.as_ref(), cluster.spec.followed_repo()) {
            (_, Some(followed)) => {
                let (repo, access) = of_cluster(cluster, followed)?;
                self.job_from(cluster, &repo, &access, &["--type=immediate".into()], json!({"staysStandby": true}))?
            }
            (Some(DataSource { postgres_cluster: Some(source), .. }), _) => {
                let other = source.cluster_name.as_deref().filter(|name| *name != cluster.name.name);
                let other = other.map(|name| self.read_cluster(name)).transpose()?;
                let owner = other.as_ref().unwrap_or(cluster);
                let (repo, access) = of_cluster(owner, &source.repo_name)?;
                self.job_from(owner, &repo, &access, &source.options, json!({}))?
            }
            (Some(DataSource { pgbackrest: Some(source), .. }), _) => {
                let stanza = json!({"repo": {"stanza": source.stanza}});
                self.job_from(cluster, &source.repo, &source.access, &source.options, stanza)?
            }
            (source, _) => {
                let source = source
                    .and_then(|it| it.postgres.as_ref())
                    .ok_or_else(|| stall("InvalidSpec", "it names no source".into()))?;
                let mut job = Job::new(
                    cluster,
                    "import",
                    json!([self.secret_version(&source.secret_name)?]),
                    &cluster.spec.image,
                );
                let secret = json!({"secretName": source.secret_name, "defaultMode": 0o440});
                job.volumes.push(("/etc/trueup/source", json!({"name": "source", "secret": secret})));
                job.arguments = json!({"databases": source.databases});
                job
            }
        };
        let or_empty = cluster.spec.data_source.as_ref().is_some_and(|source| source.or_empty);
        job.arguments["orEmpty"] = (or_empty && cluster.spec.followed_repo().is_none()).into();
        Ok(job)
    }

    fn job_from(
        &mut self,
        owner: &Cluster,
        repo: &Repo,
        access: &PgBackRestOptions,
        options: &[String],
        mut arguments: serde_json::Value,
    ) -> Result<Job<'a>, ChildError> {
        let target = Target::parse(options).map_err(|why| stall("InvalidSpec", why))?;
        let secrets = access.configuration.iter().filter_map(|source| source.secret.as_ref());
        let versions: Vec<_> = secrets.map(|secret| self.secret_version(&secret.name)).collect::<Result<_, _>>()?;
        let mut job = Job::new(self.cluster, "restore", json!(versions), &self.cluster.spec.image);
        job.volumes.extend(repo.volume.as_ref().map(|_| programs::repo_keys(owner)));
        job.volumes.extend(programs::configuration(access));
        job.arguments = json!({"repo": programs::repository(owner, repo, access), "target": target.arguments()});
        merge(&mut job.arguments, arguments.take());
        Ok(job)
    }

    fn secret_version(&mut self, name: &str) -> Result<Option<String>, ChildError> {
        let missing =
            || ChildError::Blocked(Blocker::wait("WaitingForSecret", format!("Secret {name} does not exist")));
        Ok(self.store.find(ChildKind::Secret, name)?.ok_or_else(missing)?.metadata.resource_version)
    }

    fn read_cluster(&mut self, name: &str) -> Result<Cluster, ChildError> {
        let read = Read::get(ApiResource::erase::<PostgresCluster>(&()), &self.cluster.name.sibling(name));
        let found = self.store.io.get(read)?.and_then(|it| Cluster::of(it, status::stored(it).ok()?).ok());
        found.ok_or_else(|| stall("SourceMissing", format!("this namespace has no PostgresCluster {name}")))
    }
}
