//! PostgresCluster, whose fields have the names that Percona's operator gives them.

#![allow(clippy::duplicated_attributes, reason = "printer columns share their types")]

mod backups;
mod collations;
mod ledger;
mod pods;
mod published;
mod requests;
mod status;
mod users;
mod volumes;

use std::collections::BTreeMap;

pub use backups::{Backups, DataSource, Drill, PgBackRest, PgBackRestOptions, Repo, Standby};
pub use collations::{Collation, CollationProvider, Collations, OnCollationChange};
use k8s_openapi::{
    api::core::v1::LocalObjectReference,
    apiextensions_apiserver::pkg::apis::apiextensions::v1::{CustomResourceDefinition, ValidationRule},
};
use kube_core::CustomResourceExt;
use kube_derive::CustomResource;
pub use ledger::{Ledger, Operation, OperationKind, OperationPhase, RequestRecord, RunningBackup};
pub use pods::{Additions, Expose, InstanceSet, PgBouncer, Placement, ServiceType};
use pods::{Proxy, PullPolicy};
pub use published::{PATRONI_PORT, Published};
pub use requests::{
    PostgresBackupSpec, PostgresRestoreSpec, PostgresUpgradeSpec, RequestKind, RequestProgress, RequestState,
    RequestStatus,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use status::{
    BackupsStatus, ClusterState, Counts, DrillStatus, InstanceStatus, MemberState, MemberStatus, PgBouncerStatus,
    PostgresClusterStatus, PostgresStatus, RepoStatus, UserStatus,
};
pub use users::User;

use crate::{
    Bytes, Duration, StatefulRolloutSpec,
    patterns::DNS_NAME,
    schema::{any_object, field_of, is_default, undescribed, unobserved_by_default},
};

/// Also that of the `patroni` driver.
pub const DEFAULT_MAX_LAG: Bytes = Bytes(16 << 20);

/// A PostgreSQL primary with its replicas, its users and its pooler.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "trueup.dev",
    version = "v1alpha1",
    kind = "PostgresCluster",
    shortname = "pg",
    namespaced,
    status = "PostgresClusterStatus",
    doc = "PostgreSQL under Patroni, changed with one switchover and no commit lost. Its backups are tried by restoring them.",
    crates(kube_core = "::kube_core"),
    printcolumn(name = "State", type_ = "string", json_path = ".status.state"),
    printcolumn(name = "Reason", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].reason"#),
    printcolumn(name = "Wanted", type_ = "integer", json_path = ".status.postgres.size"),
    printcolumn(name = "Updated", type_ = "integer", json_path = ".status.postgres.updated"),
    printcolumn(name = "Ready", type_ = "integer", json_path = ".status.postgres.ready"),
    printcolumn(name = "Primary", type_ = "string", json_path = ".status.postgres.primary"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Host", type_ = "string", json_path = ".status.host", priority = "1"),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].message"#,
        priority = "1"
    )
)]
#[serde(rename_all = "camelCase")]
pub struct PostgresClusterSpec {
    /// An image with PostgreSQL and Patroni, and a numeric user named postgres. A change replaces the replicas one at a
    /// time, switches over, and replaces the old primary.
    #[schemars(length(min = 1, max = 512))]
    pub image: String,

    /// What to do when an image has another version of a collation that indexes are sorted by. Refuse gives it to no
    /// member. Reindex rolls it out and rebuilds those indexes, and Manual leaves that to you; until it is done, they can
    /// give wrong answers, and the cluster is not ready.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_collation_change: OnCollationChange,

    /// When to pull the images.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_pull_policy: Option<PullPolicy>,

    /// The Secrets to pull them with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "undescribed::<Vec<LocalObjectReference>>")]
    pub image_pull_secrets: Vec<LocalObjectReference>,

    /// The major version. Only a PostgresUpgrade changes it, and an image of another is not started.
    #[schemars(range(min = 14, max = 99))]
    pub postgres_version: u32,

    /// Groups of like members. Any member can become the primary. A set that is removed is scaled down, and its volumes
    /// are kept.
    #[schemars(length(min = 1, max = 16))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub instances: Vec<InstanceSet>,

    /// Settings of Patroni and of PostgreSQL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patroni: Patroni,

    /// The roles and databases to create. If absent, one of each, named after the cluster. A user that is removed
    /// can no longer log in, and keeps its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 100))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub users: Option<Vec<User>>,

    /// Give each user a schema of their own name in each of their databases.
    #[serde(default = "yes")]
    pub auto_create_user_schema: bool,

    /// Stop every pod, the primary last, and keep the volumes. To stop only a rollout, use `trueup pause`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pause: bool,

    /// The Service NAME-ha, which leads to the primary.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expose: Expose,

    /// The Service NAME-replicas.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expose_replicas: Expose,

    /// A pooler in front of the primary.
    #[serde(default, skip_serializing_if = "is_default")]
    pub proxy: Proxy,

    /// How carefully members are replaced.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rollout: Pace,

    /// Continuous archiving, backups and drills, with pgBackRest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backups: Option<Backups>,

    /// Where a new cluster gets its data. It has no effect on one that has some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_source: Option<DataSource>,

    /// Start from a repository, and follow it read-only until promoted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standby: Option<Standby>,

    /// Extensions of the image, by name, to create in each user's databases and to keep at the image's version. Those
    /// known to need it are added to shared_preload_libraries. None is ever dropped.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub extensions: BTreeMap<String, Switch>,

    /// Have each member serve PostgreSQL's metrics on port 9187. A change replaces the members.
    #[serde(default, skip_serializing_if = "is_default")]
    pub metrics: Switch,

    /// Secrets of your own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Secrets,

    /// Not supported.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "upgrade_schema", default)]
    pub upgrade: Option<Value>,
}

impl PostgresClusterSpec {
    /// The pooler, if any pod of it is asked for.
    pub fn pooler(&self) -> Option<&PgBouncer> {
        self.proxy.pg_bouncer.as_ref().filter(|pooler| pooler.replicas > 0)
    }

    /// The repositories, unless backups are off.
    pub fn pgbackrest(&self) -> Option<&PgBackRest> {
        self.backups.as_ref().filter(|backups| backups.enabled != Some(false))?.pgbackrest.as_ref()
    }

    pub fn repos(&self) -> &[Repo] {
        self.pgbackrest().map_or(&[], |pgbackrest| &pgbackrest.repos)
    }

    /// The repositories that get this cluster's WAL and backups.
    pub fn own_repos(&self) -> impl Iterator<Item = &Repo> {
        self.repos().iter().filter(|repo| self.standby.as_ref().is_none_or(|standby| standby.repo_name != repo.name))
    }

    pub fn drill(&self) -> Option<&Drill> {
        self.pgbackrest().and(self.backups.as_ref())?.drill.as_ref()
    }

    /// The repository that the drill restores from.
    pub fn drill_repo(&self) -> Option<&Repo> {
        let named = &self.drill()?.repo_name;
        self.own_repos().find(|repo| named.as_ref().is_none_or(|name| *name == repo.name))
    }

    /// Whether a new cluster gets its data from elsewhere.
    pub fn has_source(&self) -> bool {
        self.data_source.is_some() || self.followed_repo().is_some()
    }

    /// The repository that it follows, while it is a standby cluster.
    pub fn followed_repo(&self) -> Option<&str> {
        self.standby.as_ref().filter(|standby| standby.enabled).map(|standby| standby.repo_name.as_str())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Switch {
    /// Whether it is wanted.
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Secrets {
    /// The certificate that clients see, with tls.crt, tls.key and ca.crt. It must name NAME-primary, and
    /// NAME-pgbouncer if there is a pooler. Members take a new one by reload.
    #[serde(rename = "customTLSSecret", skip_serializing_if = "Option::is_none")]
    pub custom_tls_secret: Option<SecretName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretName {
    /// The Secret's name.
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Patroni {
    /// Patroni's dynamic configuration, with PostgreSQL's under postgresql.parameters. A change is tried in a pod of its
    /// own first, and one that would be refused or dropped changes nothing. Members restart if they must, in the order
    /// that the change needs. synchronous_mode and failsafe_mode are on unless you turn them off, and so is
    /// synchronous_mode_strict for three or more members, if no node's loss would leave just one.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub dynamic_configuration: Map<String, Value>,

    /// Patroni's ttl: how long a primary may be silent before another member takes over. 30 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 20, max = 3600))]
    pub leader_lease_duration_seconds: Option<u32>,

    /// Patroni's loop_wait: how often each member looks at the cluster. 10 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 600))]
    pub sync_period_seconds: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "duration(self.progressDeadline) >= duration('1s')", "message": "progressDeadline must be at least 1s"},
]))]
pub struct Pace {
    /// How long the first changed member of each set must stay up before a second member goes.
    pub soak: Duration,

    /// A step that makes no progress for this long is Stalled. It is never forced. Allow for cloning a replica.
    pub progress_deadline: Duration,

    /// How far the other replicas may be behind in replay when a member goes, in bytes of WAL.
    pub max_lag: Bytes,

    /// Block everybody else's evictions of members, and move a member off a cordoned node as a rollout would. It needs
    /// two members, and an operator that may read nodes.
    pub guard_evictions: bool,

    /// Replace pods as soon as a new trueup has a better template for them, and not only with their next change.
    #[serde(skip_serializing_if = "is_default")]
    pub update_templates: bool,
}

impl Default for Pace {
    fn default() -> Self {
        let StatefulRolloutSpec { soak, progress_deadline, .. } = StatefulRolloutSpec::default();
        Self { soak, progress_deadline, max_lag: DEFAULT_MAX_LAG, guard_evictions: true, update_templates: false }
    }
}

/// The CustomResourceDefinition of PostgresCluster.
pub fn postgres_crd() -> CustomResourceDefinition {
    let rules = [
        (
            "self.metadata.name.matches('^[a-z][-a-z0-9]*$')",
            "Services are named after the cluster, so its name must start with a letter and have no dot",
        ),
        // Kubernetes adds a hash to a StatefulSet's name, and puts that in a label.
        (
            "self.spec.instances.all(set, size(self.metadata.name) + size(set.name) <= 51)",
            "the names of the cluster and of an instance set may have 51 characters together",
        ),
        // A manifest from before an upgrade is refused whole, and so cannot bring its image back either.
        (
            "self.spec.postgresVersion == oldSelf.spec.postgresVersion || oldSelf.?status.?ledger.?operation\
               .optMap(it, it.phase == 'Switching' && it.?version.orValue(0) == self.spec.postgresVersion).orValue(false)",
            "only a PostgresUpgrade changes postgresVersion; after one, put the new version and image in your manifest. \
             If the cluster never started, delete it and create it again",
        ),
        (
            "!self.spec.?standby.?enabled.orValue(false) || oldSelf.spec.?standby.?enabled.orValue(false)",
            "a cluster that has taken writes cannot become a standby; create a new one",
        ),
    ];
    let rule = |(rule, message): (&str, &str)| ValidationRule {
        rule: rule.into(),
        message: Some(message.into()),
        ..ValidationRule::default()
    };
    let mut crd = unobserved_by_default(PostgresCluster::crd());
    field_of(&mut crd, &[]).x_kubernetes_validations = Some(rules.map(rule).into());
    crd
}

fn yes() -> bool {
    true
}

/// The API server drops a field that it doesn't know, and the user would believe that it had an effect.
fn upgrade_schema(_: &mut SchemaGenerator) -> Schema {
    let message = "for a major upgrade, create a PostgresUpgrade; for a minor one, change the image";
    json_schema!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "x-kubernetes-validations": [{"rule": "false", "message": message}],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crd_fits_in_the_annotation_that_kubectl_apply_writes() {
        let size = serde_json::to_vec(&postgres_crd()).unwrap().len();
        assert!(size < 200 * 1024, "{size} bytes");
    }
}
