//! The names of what is installed. Where Kyma's operator has the same object, the name is the same.

pub const FINALIZER: &str = "dockerregistry-operator.kyma-project.io/deletion-hook";
/// Selects the registry's pods.
pub const POD_SELECTOR: &str = "app=docker-registry,release=dockerregistry";
/// A label on a revision's Secret, and an annotation on the Deployment that names the revision it runs.
pub const REVISION: &str = "trueup.dev/registry-revision";
/// A label that tells the trial's pod from the registry's, and a readiness gate on that pod.
pub(crate) const ON_TRIAL: &str = "trueup.dev/registry-trial";
/// On a DockerRegistry, `"true"`: delete the managed claim along with it.
pub(crate) const DELETE_VOLUME: &str = "trueup.dev/delete-volume";
/// A label on a namespace that wants the credentials. Its value is the registry's namespace.
pub const OPT_IN: &str = "trueup.dev/registry-credentials";
/// A label on a copy of the credentials. Its value is the registry's namespace.
pub const COPIED_FROM: &str = "trueup.dev/copied-from";
/// A label on the credentials, and on every copy.
pub const CREDENTIALS_LABEL: (&str, &str) = ("dockerregistry.kyma-project.io/config", "credentials");
/// Used if the cluster has it.
pub const PRIORITY_CLASS: &str = "dockerregistry-priority";
pub const ISTIO_API: &str = "networking.istio.io/v1beta1";

pub(crate) const PORT: u16 = 5000;
pub(crate) const METRICS_PORT: u16 = 5001;

/// An object in the DockerRegistry's namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id<'a> {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub name: &'a str,
}

pub(crate) const DEPLOYMENT: Id = Id { api_version: "apps/v1", kind: "Deployment", name: "dockerregistry" };
pub(crate) const TRIAL: Id = Id { name: "dockerregistry-trial", ..DEPLOYMENT };
pub(crate) const SERVICE: Id = core("Service", "dockerregistry");
pub(crate) const METRICS: Id = core("Service", "docker-registry-metrics-service");
pub(crate) const CONFIG: Id = core("ConfigMap", "dockerregistry-config");
pub(crate) const CLAIM: Id = claim("dockerregistry");
pub(crate) const CREDENTIALS: Id = secret("dockerregistry-config");
pub(crate) const EXTERNAL_CREDENTIALS: Id = secret("dockerregistry-config-external");
pub const ROUTE: Id = Id { api_version: ISTIO_API, kind: "VirtualService", name: "dockerregistry" };
pub(crate) const ALLOW_API: Id = policy("kyma-project.io--dockerregistry-allow-registry-api");
pub(crate) const ALLOW_METRICS: Id = policy("kyma-project.io--dockerregistry-allow-metrics-policy");
pub(crate) const ALLOW_DNS: Id = policy("kyma-project.io--dockerregistry-allow-to-dns");
pub(crate) const ALLOW_EGRESS: Id = policy("kyma-project.io--dockerregistry-allow-to-all");

/// Everything with a fixed name.
pub const CHILDREN: [Id; 13] = [
    ROUTE,
    DEPLOYMENT,
    TRIAL,
    SERVICE,
    METRICS,
    CONFIG,
    CLAIM,
    CREDENTIALS,
    EXTERNAL_CREDENTIALS,
    ALLOW_API,
    ALLOW_METRICS,
    ALLOW_DNS,
    ALLOW_EGRESS,
];

pub(crate) const fn secret(name: &str) -> Id<'_> {
    core("Secret", name)
}

pub(crate) const fn claim(name: &str) -> Id<'_> {
    core("PersistentVolumeClaim", name)
}

const fn core<'a>(kind: &'static str, name: &'a str) -> Id<'a> {
    Id { api_version: "v1", kind, name }
}

const fn policy(name: &str) -> Id<'_> {
    Id { api_version: "networking.k8s.io/v1", kind: "NetworkPolicy", name }
}

/// Whether this can name an object or a host. Only such a name may become part of a URL.
pub(crate) fn is_dns_name(name: &str) -> bool {
    let is_label = |label: &str| {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        !label.is_empty() && label.chars().all(is_allowed) && !label.starts_with('-') && !label.ends_with('-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}
