//! Where a cluster's backups go, and where a new cluster's data comes from.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{KeyToPath, PersistentVolumeClaimSpec};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Placement, volumes::claim_schema};
use crate::{
    patterns::DNS_NAME,
    schema::{is_default, undescribed},
};

pub(super) const REPO_NAME: &str = "^repo[1-4]$";
const CRON: &str = r"^\S+( +\S+){4}$";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.pgbackrest) || (has(self.enabled) && !self.enabled)",
    "message": "backups need pgbackrest.repos",
}]))]
pub struct Backups {
    /// False stops archiving and backups, and keeps those that there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,

    /// The repositories. Turning this on or off replaces the members, with one switchover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pgbackrest: Option<PgBackRest>,

    /// Restore the newest backup in a scratch pod now and then, and check it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drill: Option<Drill>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PgBackRest {
    /// WAL goes to each, and a backup to one. One that is taken out keeps what it holds.
    #[schemars(length(min = 1, max = 4))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub repos: Vec<Repo>,

    #[serde(flatten)]
    pub options: PgBackRestOptions,

    /// The pods that take backups and run drills.
    #[serde(default, skip_serializing_if = "is_default")]
    pub jobs: Placement,

    /// The pod that serves the repositories which are on volumes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repo_host: Placement,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PgBackRestOptions {
    /// Files for /etc/pgbackrest/conf.d. Those whose names end in .conf hold options, such as keys and passphrases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 4))]
    pub configuration: Vec<Projection>,

    /// Options of pgBackRest's that are no secret, such as repo1-retention-full. With no retention, nothing expires.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "global_schema")]
    pub global: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.secret) != has(self.configMap)", "message": "give one of secret and configMap"},
]))]
pub struct Projection {
    /// A Secret of this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Projected>,

    /// A ConfigMap of this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<Projected>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Projected {
    /// Its name.
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub name: String,

    /// The keys to take, if not all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "undescribed::<Vec<KeyToPath>>")]
    pub items: Vec<KeyToPath>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "[has(self.volume), has(self.s3), has(self.gcs), has(self.azure)].exists_one(given, given)",
    "message": "give one of volume, s3, gcs and azure",
}]))]
pub struct Repo {
    /// repo1 to repo4, which is also how its options begin.
    #[schemars(length(max = 5), regex(pattern = REPO_NAME))]
    pub name: String,

    /// The claim CLUSTER-NAME, which trueup never deletes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume: Option<RepoVolume>,

    /// A bucket of S3, or of a server that is like it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,

    /// A bucket of Google Cloud Storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gcs: Option<Gcs>,

    /// A container of Azure Blob Storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azure: Option<Azure>,

    /// When to take backups: five fields of cron, in UTC.
    #[serde(default, skip_serializing_if = "is_default")]
    pub schedules: Schedules,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepoVolume {
    /// Only its size can change, and a claim never shrinks. See `kubectl explain pvc.spec`.
    #[schemars(schema_with = "claim_schema")]
    pub volume_claim_spec: PersistentVolumeClaimSpec,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct S3 {
    /// It must exist.
    pub bucket: String,
    /// A host, with a port if that is not 443. It must speak TLS.
    pub endpoint: String,
    /// The bucket's region.
    pub region: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gcs {
    /// It must exist.
    pub bucket: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Azure {
    /// It must exist.
    pub container: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Schedules {
    /// Of every file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200), regex(pattern = CRON))]
    pub full: Option<String>,

    /// Of what has changed since the last full backup.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200), regex(pattern = CRON))]
    pub differential: Option<String>,

    /// Of what has changed since the last backup.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 200), regex(pattern = CRON))]
    pub incremental: Option<String>,
}

impl Schedules {
    /// Each with pgBackRest's name for the type of backup that it asks for.
    pub fn all(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [("full", &self.full), ("diff", &self.differential), ("incr", &self.incremental)];
        all.into_iter().filter_map(|(kind, schedule)| Some((kind, schedule.as_deref()?)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drill {
    /// Five fields of cron, in UTC. The first drill runs as soon as there is a backup.
    #[schemars(length(max = 200), regex(pattern = CRON))]
    pub schedule: String,

    /// The first repository by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = REPO_NAME))]
    pub repo_name: Option<String>,

    /// A query that must give true. The superuser runs it in the restored copy, after amcheck.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 8192))]
    pub query: Option<String>,

    /// Where the query runs. The first user's first database by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub database: Option<String>,

    /// The scratch volume. By default it has the class of the first set's data, and the size of all its volumes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "undescribed::<PersistentVolumeClaimSpec>")]
    pub volume_claim_spec: Option<PersistentVolumeClaimSpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "[has(self.postgresCluster), has(self.pgbackrest), has(self.postgres)].exists_one(given, given)",
        "message": "give one of postgresCluster, pgbackrest and postgres",
    },
    {"rule": "!(has(self.postgres) && has(self.orEmpty))", "message": "orEmpty is for backups"},
]))]
pub struct DataSource {
    /// A repository of a PostgresCluster in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub postgres_cluster: Option<ClusterSource>,

    /// Any repository of pgBackRest's in a bucket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pgbackrest: Option<RepoSource>,

    /// Any running PostgreSQL of this version or an earlier one, through pg_dump. Later writes to it are not copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub postgres: Option<ServerSource>,

    /// Start empty if the repository answers that it has no backup.
    #[serde(default, skip_serializing_if = "is_default")]
    pub or_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSource {
    /// This cluster by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = DNS_NAME))]
    pub cluster_name: Option<String>,

    /// One of its repositories.
    #[schemars(regex(pattern = REPO_NAME))]
    pub repo_name: String,

    /// As for a PostgresRestore. With none, all that is in the archive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.repo.volume)",
    "message": "for a repository on a volume, use dataSource.postgresCluster",
}]))]
pub struct RepoSource {
    /// It is only read. Give its path in `global`.
    pub repo: Repo,

    /// trueup and Percona's operator both call theirs db.
    #[serde(default = "stanza")]
    #[schemars(regex(pattern = "^[A-Za-z0-9][-A-Za-z0-9_.]*$"))]
    pub stanza: String,

    #[serde(flatten)]
    pub access: PgBackRestOptions,

    /// As for a PostgresRestore. With none, all that is in the archive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerSource {
    /// A Secret with host, user and password. It may have port, sslmode and ca.crt. The default sslmode is verify-full
    /// with a ca.crt, and otherwise require.
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub secret_name: String,

    /// By default all that take connections, but for postgres and the templates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub databases: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Standby {
    /// False promotes the cluster, once it has replayed all that it can get. That cannot be undone.
    #[serde(default = "super::yes")]
    pub enabled: bool,

    /// The repository to follow, which another PostgresCluster writes. This one never does, even once promoted.
    #[schemars(regex(pattern = REPO_NAME))]
    pub repo_name: String,
}

fn stanza() -> String {
    "db".into()
}

fn global_schema(_: &mut SchemaGenerator) -> Schema {
    let rules = [
        ("key.matches('^[a-z0-9-]+$')", "each key must be the name of an option"),
        (
            "!key.matches('-(cipher-pass|s3-key|s3-key-secret|s3-token|customer-key|azure-key)$')",
            "keys and passphrases belong in a Secret, under configuration",
        ),
        (
            "!key.matches('^(pg[0-9]*-|tls-server-|config|cmd|stanza|archive-check|repo[0-9]*-(type$|host))')",
            "hosts, commands, checks and the database's location are set by trueup",
        ),
    ];
    let rule = |(test, message)| serde_json::json!({"rule": format!("self.all(key, {test})"), "message": message});
    json_schema!({
        "type": "object",
        "maxProperties": 64,
        "additionalProperties": {"type": "string", "maxLength": 1024, "pattern": r"^[^\x00-\x1f]*$"},
        "x-kubernetes-validations": rules.map(rule),
    })
}
