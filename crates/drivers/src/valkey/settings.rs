//! The settings of the `valkey` driver.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueup_api::{Bytes, Duration, patterns::SERVICE_NAME};

use super::connection::Login;
use crate::{Credentials, Namespace, Tls, driver::TIMEOUT_RULE};

/// Valkey or Redis, with Sentinel or in cluster mode: replicas first, then one failover for each primary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [TIMEOUT_RULE]))]
pub(crate) struct ValkeyDriver {
    /// The server's port on each pod.
    #[schemars(range(min = 1))]
    pub port: u16,

    /// The Sentinels' port, if it is not 26379. Cluster mode has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub sentinel_port: Option<u16>,

    /// A Service of this namespace, with a selector, in front of Sentinels that have pods of their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = SERVICE_NAME))]
    pub sentinel_service: Option<String>,

    /// How far the other replicas may be behind when a pod goes, in bytes.
    pub max_lag: Bytes,

    /// How long one question to a server may take.
    pub timeout: Duration,

    /// Use TLS, for the Sentinels too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,

    /// The password, and the user unless it is the default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,

    /// The Sentinels' own, if they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentinel_credentials: Option<Credentials>,
}

impl Default for ValkeyDriver {
    fn default() -> Self {
        let (sentinel_port, sentinel_service, tls, credentials, sentinel_credentials) = Default::default();
        let (max_lag, timeout) = (Bytes(1 << 20), Duration::from_secs(3));
        Self { port: 6379, sentinel_port, sentinel_service, max_lag, timeout, tls, credentials, sentinel_credentials }
    }
}

impl ValkeyDriver {
    pub(super) fn sentinel_port(&self) -> u16 {
        self.sentinel_port.unwrap_or(26379)
    }

    pub(super) fn timeout(&self) -> std::time::Duration {
        self.timeout.0.unsigned_abs()
    }

    pub(super) async fn login(&self, namespace: &impl Namespace) -> Result<Login, String> {
        Login::read(self.credentials.as_ref(), self.tls.as_ref(), self.timeout(), namespace).await
    }
}
