//! PostgresBackup, PostgresRestore and PostgresUpgrade. Each asks a cluster to do something once.

#![allow(clippy::duplicated_attributes, reason = "printer columns share their types")]

use jiff::Timestamp;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceColumnDefinition, CustomResourceDefinition, ValidationRule,
};
use kube_core::{ApiResource, CustomResourceExt};
use kube_derive::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::backups::REPO_NAME;
use crate::{
    Conditions,
    patterns::DNS_NAME,
    schema::{field_of, unobserved_by_default},
};

/// One backup.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "trueup.dev",
    version = "v1alpha1",
    kind = "PostgresBackup",
    shortname = "pg-backup",
    namespaced,
    status = "RequestStatus",
    doc = "A backup of a PostgresCluster. It is Ready once its last segment is archived. Deleting it deletes no data.",
    crates(kube_core = "::kube_core")
)]
#[serde(rename_all = "camelCase")]
pub struct PostgresBackupSpec {
    /// The PostgresCluster's name.
    #[schemars(length(max = 63), regex(pattern = DNS_NAME))]
    pub pg_cluster: String,

    /// One of its repositories.
    #[schemars(regex(pattern = REPO_NAME))]
    pub repo_name: String,

    /// --type=full, diff or incr, which is the default; --annotation=KEY=VALUE; --process-max, --compress-type and
    /// --compress-level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), inner(length(max = 256)))]
    pub options: Vec<String>,
}

/// One restore.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "trueup.dev",
    version = "v1alpha1",
    kind = "PostgresRestore",
    shortname = "pg-restore",
    namespaced,
    status = "RequestStatus",
    doc = "Takes a PostgresCluster back to a point in its archive, in place. If that fails, it keeps the data that it had.",
    crates(kube_core = "::kube_core")
)]
#[serde(rename_all = "camelCase")]
pub struct PostgresRestoreSpec {
    /// The PostgresCluster's name.
    #[schemars(length(max = 63), regex(pattern = DNS_NAME))]
    pub pg_cluster: String,

    /// One of its repositories.
    #[schemars(regex(pattern = REPO_NAME))]
    pub repo_name: String,

    /// --type=time or lsn, with --target and perhaps --target-exclusive; or --type=immediate, for the end of the backup.
    /// With no type, all that is in the archive. --set and --target-timeline overrule trueup's choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), inner(length(max = 256)))]
    pub options: Vec<String>,
}

/// One major upgrade.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "trueup.dev",
    version = "v1alpha1",
    kind = "PostgresUpgrade",
    shortname = "pg-upgrade",
    namespaced,
    status = "RequestStatus",
    doc = "Takes a PostgresCluster to a later major version with pg_upgrade. If that fails, the old version runs on.",
    crates(kube_core = "::kube_core")
)]
#[serde(rename_all = "camelCase")]
pub struct PostgresUpgradeSpec {
    /// The PostgresCluster's name.
    #[schemars(length(max = 63), regex(pattern = DNS_NAME))]
    pub postgres_cluster_name: String,

    /// Its version now.
    #[schemars(range(min = 14, max = 99))]
    pub from_postgres_version: u32,

    /// A later one. trueup sets it in the cluster's spec, with the image, once the data has been upgraded.
    #[schemars(range(min = 15, max = 99))]
    pub to_postgres_version: u32,

    /// The cluster's next image. It needs the old version's programs too, in /usr/lib/postgresql/VERSION/bin or
    /// /usr/pgsql-VERSION/bin.
    #[schemars(length(min = 1, max = 512))]
    pub to_postgres_image: String,
}

/// How far it has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestStatus {
    #[serde(flatten)]
    pub conditions: Conditions,

    /// The UID of the cluster that it is for. A later one of the same name does not heed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_uid: Option<String>,

    #[serde(flatten)]
    pub progress: RequestProgress,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestProgress {
    /// Succeeded and Failed are final, but that a backup is Expired once its repository no longer has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<RequestState>,

    /// The pod that is at work on it, whose log shows the progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,

    /// pgBackRest's name for the backup that was taken or restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_name: Option<String>,

    /// When it succeeded or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed: Option<Timestamp>,
}

impl RequestProgress {
    pub fn is_over(&self) -> bool {
        !matches!(self.state, None | Some(RequestState::Starting | RequestState::Running))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RequestState {
    Starting,
    Running,
    Succeeded,
    Failed,
    Expired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    Backup,
    Restore,
    Upgrade,
}

impl RequestKind {
    pub const ALL: [Self; 3] = [Self::Backup, Self::Restore, Self::Upgrade];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Backup => "PostgresBackup",
            Self::Restore => "PostgresRestore",
            Self::Upgrade => "PostgresUpgrade",
        }
    }

    pub fn resource(self) -> ApiResource {
        match self {
            Self::Backup => PostgresBackup::api_resource(),
            Self::Restore => PostgresRestore::api_resource(),
            Self::Upgrade => PostgresUpgrade::api_resource(),
        }
    }

    /// The field of the spec that names the cluster.
    pub fn cluster_field(self) -> &'static str {
        if self == Self::Upgrade { "postgresClusterName" } else { "pgCluster" }
    }

    pub fn crd(self) -> CustomResourceDefinition {
        let (crd, detail) = match self {
            Self::Backup => (PostgresBackup::crd(), ("Backup", ".status.backupName")),
            Self::Restore => (PostgresRestore::crd(), ("Backup", ".status.backupName")),
            Self::Upgrade => (PostgresUpgrade::crd(), ("To", ".spec.toPostgresVersion")),
        };
        let mut crd = unobserved_by_default(crd);
        field_of(&mut crd, &["spec"]).x_kubernetes_validations = Some(vec![ValidationRule {
            rule: "self == oldSelf".into(),
            message: Some("it runs once, and cannot be changed; create another".into()),
            ..ValidationRule::default()
        }]);
        let column = |(name, path): (&str, &str)| CustomResourceColumnDefinition {
            name: name.into(),
            json_path: path.into(),
            type_: if name == "Age" { "date" } else { "string" }.into(),
            priority: (name == "Message").then_some(1),
            ..CustomResourceColumnDefinition::default()
        };
        let columns = [
            ("Cluster", &*format!(".spec.{}", self.cluster_field())),
            ("State", ".status.state"),
            detail,
            ("Age", ".metadata.creationTimestamp"),
            ("Message", r#".status.conditions[?(@.type=="Ready")].message"#),
        ];
        crd.spec.versions[0].additional_printer_columns = Some(columns.map(column).into());
        crd
    }
}
