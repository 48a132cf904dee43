//! All that a driver may know of the cluster.

use std::{
    collections::BTreeMap,
    net::{IpAddr, SocketAddr},
    path::Path,
    time::Duration,
};

use trueup_plan::{PodRef, SuccessorPreference};
use trueup_reconcile::{ApiError, split_pod_name};

pub type SecretData = BTreeMap<String, Vec<u8>>;

/// The namespace of the resource being rolled, read live.
pub trait Namespace: Sync {
    fn name(&self) -> &str;

    /// The pods being rolled, as this pass read them.
    fn members(&self) -> Vec<RolledPod>;

    /// The pods of every StatefulSet in the namespace, whoever rolls it.
    fn set_pods(&self) -> impl Future<Output = Result<Vec<SetPod>, LookupError>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Whether only a container that the newest template adds, and this pod lacks, declares the port.
    fn predates_port(&self, _pod: &PodRef, _port: u16) -> bool {
        false
    }

    /// A port of this very pod. Another pod of the same name, or at the same address, is not it.
    fn pod(&self, pod: &PodRef, port: u16) -> impl Future<Output = Result<Endpoint, LookupError>> + Send;

    /// A port of whichever pod of this namespace runs at this address.
    fn pod_at(&self, ip: IpAddr, port: u16) -> impl Future<Output = Result<Endpoint, LookupError>> + Send;

    /// A pod behind this port of a Service.
    fn service(&self, name: &str, port: u16, pick: Pick) -> impl Future<Output = Result<Endpoint, LookupError>> + Send;

    /// Every running pod behind this port of a Service, ready or not.
    fn backends(&self, name: &str, port: u16) -> impl Future<Output = Result<Vec<Backend>, LookupError>> + Send;

    /// Whether a pod of this Service has just been made, and is about to get clients.
    fn is_gaining_pod(&self, _name: &str) -> impl Future<Output = Result<bool, LookupError>> + Send {
        async { Ok(false) }
    }

    fn secret(&self, name: &str) -> impl Future<Output = Result<SecretData, LookupError>> + Send;

    /// Runs a command in this very pod.
    fn exec(&self, _pod: &PodRef, _run: Run) -> impl Future<Output = Result<Exited, LookupError>> + Send {
        async { Err(LookupError::Unusable("no command can be run from here".into())) }
    }
}

pub struct Run {
    /// By default the pod's first.
    pub container: Option<String>,
    pub command: Vec<String>,
    pub timeout: Duration,
    /// Only the end of a longer stream is kept.
    pub max_output: usize,
}

pub struct Exited {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Exited {
    /// As a shell has it.
    pub const NOT_STARTED: i32 = 127;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    /// Only a pod that the Service itself would choose.
    Serving,
    /// A ready pod if there is one.
    AnyRunning,
}

#[derive(Clone, Debug)]
pub enum Endpoint {
    /// `host` is its name in the cluster's DNS, for the Host header and the certificate. It is never looked up.
    Pod { address: SocketAddr, host: String },
    /// A base URL from the operator's own flags, never from a resource.
    Url(String),
}

/// A running pod behind a Service.
#[derive(Clone, Debug)]
pub struct Backend {
    pub pod: String,
    pub endpoint: Endpoint,
    pub is_ready: bool,
    pub is_terminating: bool,
    /// Whether the Service itself would choose it.
    pub is_served: bool,
}

#[derive(Clone, Debug, Default)]
pub struct RolledPod {
    pub name: String,
    pub uid: String,
    /// Its addresses while it runs, one of each family.
    pub ips: Vec<IpAddr>,
    /// For how long it has been Ready, if it is.
    pub ready_for: Option<Duration>,
    /// Whether it is known never to have been Ready.
    pub never_ready: bool,
    /// The mounts of all its containers.
    pub mounts: Vec<Mount>,
    /// None, if it is on its way out.
    pub preference: Option<SuccessorPreference>,
}

/// A pod, and the template that its StatefulSet would replace it from.
#[derive(Clone, Debug)]
pub struct SetPod {
    pub name: String,
    pub set: String,
    pub ips: Vec<IpAddr>,
    pub is_outdated: bool,
    /// Its images, by container.
    pub images: BTreeMap<String, String>,
    /// The template's.
    pub next_images: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Mount {
    pub path: String,
    pub persistent: bool,
}

impl RolledPod {
    pub(crate) fn reference(&self) -> PodRef {
        let ordinal = split_pod_name(&self.name).map_or(0, |(_, ordinal)| ordinal);
        PodRef { name: self.name.clone(), ordinal, uid: self.uid.clone() }
    }

    pub(crate) fn has_claim(&self) -> bool {
        self.mounts.iter().any(|mount| mount.persistent)
    }

    /// Whether a file at this path outlives the pod, whichever container it is in.
    pub(crate) fn persists(&self, path: &str) -> bool {
        let above = || self.mounts.iter().filter(|mount| Path::new(path).starts_with(&mount.path));
        let depth = |mount: &Mount| Path::new(&mount.path).components().count();
        above().map(depth).max().is_some_and(|deepest| above().all(|mount| mount.persistent || depth(mount) < deepest))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("{0} does not exist")]
    Gone(String),
    #[error("{0}")]
    Unusable(String),
}

impl From<ApiError> for LookupError {
    fn from(error: ApiError) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<LookupError> for String {
    fn from(error: LookupError) -> Self {
        error.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_mount_decides_whether_a_path_persists() {
        let mounts =
            [("/data/", true), ("/data/tmp", false)].map(|(path, persistent)| Mount { path: path.into(), persistent });
        let pod = RolledPod { mounts: mounts.into(), ..RolledPod::default() };
        assert_eq!(
            ["/data", "/data/nodes/0", "/data/tmp/0", "/database"].map(|path| pod.persists(path)),
            [true, true, false, false]
        );
    }
}
