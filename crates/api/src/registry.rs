//! DockerRegistry, which takes the same manifests as Kyma's docker-registry operator.

#![allow(clippy::duplicated_attributes, reason = "printer columns share their types")]

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube_core::CustomResourceExt;
use kube_derive::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Conditions, Explanation, SecretStatus,
    schema::{is_default, unobserved_by_default},
};

/// Where the registry keeps its images, who can reach it, and what it logs. It may be empty.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "operator.kyma-project.io",
    version = "v1alpha1",
    kind = "DockerRegistry",
    plural = "dockerregistries",
    namespaced,
    status = "DockerRegistryStatus",
    doc = "A container image registry inside the cluster.",
    crates(kube_core = "::kube_core"),
    printcolumn(
        name = "Configured",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Configured")].status"#
    ),
    printcolumn(
        name = "Installed",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Installed")].status"#
    ),
    printcolumn(name = "generation", type_ = "integer", json_path = ".metadata.generation"),
    printcolumn(name = "age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "state", type_ = "string", json_path = ".status.state"),
    printcolumn(name = "Storage", type_ = "string", json_path = ".status.storage", priority = "1"),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].message"#,
        priority = "1"
    )
)]
#[serde(rename_all = "camelCase")]
pub struct DockerRegistrySpec {
    /// At most one back end. With none, images are kept on the claim dockerregistry, which is made if it is absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub storage: RegistryStorage,

    /// A route from outside the cluster, through an Istio Gateway.
    #[serde(default, skip_serializing_if = "is_default")]
    pub external_access: ExternalAccess,

    /// What the registry logs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub logging: RegistryLogging,

    /// Restart the registry when a new version of trueup has a better pod template. Otherwise that waits for the next
    /// change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub update_templates: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegistryStorage {
    /// Let clients delete manifests and blobs by digest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delete_enabled: bool,
    /// Serve pulls and refuse pushes. The store is then checked only by reading it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// Go on without images that a change or a lost claim leaves out of reach. The status gives the value, which names
    /// one loss and accepts no later one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub accept_missing_images: String,
    /// Azure Blob Storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azure: Option<AzureStorage>,
    /// Amazon S3, or a store that speaks its API.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3Storage>,
    /// Google Cloud Storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gcs: Option<GcsStorage>,
    /// An SAP BTP Object Store on AWS or Google Cloud.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub btp_object_store: Option<BtpStorage>,
    /// A claim of your own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvc: Option<ClaimStorage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureStorage {
    /// A Secret in this namespace with the keys accountName, accountKey and container.
    pub secret_name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct S3Storage {
    /// A bucket that exists.
    pub bucket: String,
    /// The bucket's region.
    pub region: String,
    /// The URL of a store other than Amazon's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub region_endpoint: String,
    /// A Secret in this namespace with the keys accessKey and secretKey.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret_name: String,
    /// Have the store encrypt what it keeps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub encrypt: bool,
    /// Use HTTPS, unless regionEndpoint names a scheme. The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secure: Option<bool>,
    /// With a regionEndpoint, name the bucket in the path and not in the host. The default is true, and distribution 2.8
    /// knows no other way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub force_path_style: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GcsStorage {
    /// A bucket that exists.
    pub bucket: String,
    /// A Secret in this namespace whose key accountkey holds a service account's JSON key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret_name: String,
    /// A prefix for everything that the registry stores.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rootdirectory: String,
    /// The size of each part of an upload, in bytes: a multiple of 262144.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chunksize: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BtpStorage {
    /// The Secret of the store's service binding, in this namespace.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret_name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClaimStorage {
    /// A PersistentVolumeClaim in this namespace. It is never changed or deleted.
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExternalAccess {
    /// Whether to make the route.
    #[serde(default, skip_serializing_if = "is_default")]
    pub enabled: bool,
    /// The Gateway, as NAMESPACE/NAME. The default is kyma-system/kyma-gateway; any other needs a host.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gateway: String,
    /// A host name that the Gateway serves. The default is registry-NAME-NAMESPACE in the Gateway's domain.
    #[serde(default, skip_serializing_if = "is_default")]
    pub host: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegistryLogging {
    /// The least grave messages to log. The default is info.
    #[serde(default, skip_serializing_if = "is_default")]
    pub level: LogLevel,
    /// The default is json; console means text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: LogFormat,
    /// Log each request too, in Apache's combined format.
    #[serde(default, skip_serializing_if = "is_default")]
    pub access_log_enabled: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Json,
    Text,
    Console,
}

/// What runs. As in Kyma's operator, its flags are the strings True and False.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DockerRegistryStatus {
    #[serde(flatten)]
    pub conditions: Conditions,

    /// Whether this is the one DockerRegistry that the operator installs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub served: String,

    /// Warning: the spec cannot work as it is. Error: the registry, or a change to it, has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<RegistryState>,

    #[serde(flatten)]
    pub storage: StorageStatus,

    /// How to reach the registry from inside the cluster. It is empty until the registry serves.
    #[serde(default)]
    pub internal_access: Access,

    /// How to reach the registry from outside. It is empty until the registry serves.
    #[serde(default)]
    pub external_access: Access,

    /// The last configuration that worked, which the rest of this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_revision: Option<String>,

    /// The configuration that should run now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_revision: Option<String>,

    /// A change that failed and was undone. It is not tried again until it differs, or trueup.dev/retry does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<Rollback>,

    /// The pod that has passed the storage check, for as long as it stays ready.
    #[serde(rename = "checkedPodUID", skip_serializing_if = "Option::is_none")]
    pub checked_pod_uid: Option<String>,

    /// The claim that holds the images. Another claim of the same name doesn't have them.
    #[serde(rename = "claimUID", skip_serializing_if = "Option::is_none")]
    pub claim_uid: Option<String>,

    /// The Secrets that this status was checked with. If a live one differs from its entry, the status is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<SecretStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RegistryState {
    Processing,
    Deleting,
    Ready,
    Error,
    Warning,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StorageStatus {
    /// The back end in use: filesystem, pvc, s3, azure, gcs, btp-objectstore-aws or btp-objectstore-gcp.
    #[serde(default, skip_serializing_if = "is_default")]
    pub storage: String,
    /// Your claim, if that is the back end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pvc: String,
    /// Whether clients may delete.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delete_enabled: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    /// Whether this way in exists.
    #[serde(default, skip_serializing_if = "is_default")]
    pub enabled: String,
    /// The Secret that holds the credentials for these addresses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret_name: String,
    /// Where to push.
    #[serde(default, skip_serializing_if = "is_default")]
    pub push_address: String,
    /// Where nodes pull.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pull_address: String,
    /// The Gateway, for external access.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gateway: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rollback {
    /// The configuration that failed.
    pub revision: String,
    /// Why it failed.
    pub cause: Explanation,
    /// The value of the annotation trueup.dev/retry at the time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: String,
}

/// The CustomResourceDefinition of DockerRegistry.
pub fn registry_crd() -> CustomResourceDefinition {
    unobserved_by_default(DockerRegistry::crd())
}
