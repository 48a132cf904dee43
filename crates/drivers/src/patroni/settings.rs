//! The settings of the `patroni` driver.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueup_api::{
    Bytes, Duration,
    patterns::SERVICE_NAME,
    postgres::{DEFAULT_MAX_LAG, PATRONI_PORT},
};

use crate::{Credentials, Tls, driver::TIMEOUT_RULE};

/// PostgreSQL under Patroni: replicas first, then one switchover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [TIMEOUT_RULE]))]
pub struct PatroniDriver {
    /// The port of Patroni's REST API on each pod.
    #[schemars(range(min = 1))]
    pub port: u16,

    /// How far the other replicas may be behind in replay when a pod goes, in bytes of WAL.
    pub max_lag: Bytes,

    /// How long one question to a member may take.
    pub timeout: Duration,

    /// Use HTTPS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,

    /// Authenticate the switchover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,

    /// Hold clients' queries in PgBouncer while the primary is away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pg_bouncer: Option<PgBouncerHold>,
}

impl Default for PatroniDriver {
    fn default() -> Self {
        let (max_lag, timeout) = (DEFAULT_MAX_LAG, Duration::from_secs(5));
        Self { port: PATRONI_PORT, max_lag, timeout, tls: None, credentials: None, pg_bouncer: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "duration(self.maxHold) >= duration('1s') && duration(self.maxHold) <= duration('2m')",
        "message": "maxHold must be from 1s to 2m",
    },
    {"rule": "duration(self.routingDelay) < duration(self.maxHold)", "message": "routingDelay must be less than maxHold"},
]))]
pub struct PgBouncerHold {
    /// A Service of this namespace, with a selector, in front of the poolers. Each of its pods is paused.
    #[schemars(length(max = 63), regex(pattern = SERVICE_NAME))]
    pub service: String,

    /// The Service's port.
    #[serde(default = "default_postgres_port")]
    #[schemars(range(min = 1))]
    pub port: u16,

    /// The username and password of one of PgBouncer's admin_users.
    pub credentials: Credentials,

    /// Use TLS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,

    /// The longest that clients are held. Open transactions get the first third of it to end.
    #[serde(default = "default_max_hold")]
    pub max_hold: Duration,

    /// How long after a promotion the poolers' route may still lead to the old primary.
    #[serde(default = "default_routing_delay")]
    pub routing_delay: Duration,

    /// Run a checkpoint before clients are held. Without it, they are held through the one that Patroni begins with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Checkpoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    /// PostgreSQL's port on each pod.
    #[serde(default = "default_postgres_port")]
    #[schemars(range(min = 1))]
    pub port: u16,

    /// The username and password of a superuser or a member of pg_checkpoint. It logs in to the database postgres.
    pub credentials: Credentials,

    /// Use TLS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
}

impl PgBouncerHold {
    pub fn new(service: impl Into<String>, credentials: Credentials) -> Self {
        Self {
            service: service.into(),
            port: default_postgres_port(),
            credentials,
            tls: None,
            max_hold: default_max_hold(),
            routing_delay: default_routing_delay(),
            checkpoint: None,
        }
    }
}

fn default_postgres_port() -> u16 {
    5432
}

fn default_max_hold() -> Duration {
    Duration::from_secs(30)
}

fn default_routing_delay() -> Duration {
    Duration::from_secs(2)
}
