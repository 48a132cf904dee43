//! A connection to PostgreSQL or PgBouncer in one pod.

use std::{error::Error as _, io, time::Duration};

use rustls::ClientConfig;
pub use tokio_postgres::{Client, SimpleQueryMessage};
use tokio_postgres::{Config, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Credentials, Endpoint, Namespace, Tls, tls::client_config, transport::root_cause};

/// Why a connection or a statement failed. It holds neither the statement nor the server's details.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("nothing listens there")]
    Refused,
    /// It did not answer in time, or the network failed.
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Other(String),
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let system = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        match error.as_db_error() {
            Some(refusal) => Self::Other(refusal.message().into()),
            None if system.is_some_and(|system| system.kind() == io::ErrorKind::ConnectionRefused) => Self::Refused,
            None if system.is_some_and(|system| system.raw_os_error().is_some()) => {
                Self::Unreachable(root_cause(&error))
            }
            None => Self::Other(root_cause(&error)),
        }
    }
}

/// How to log in, read from Secrets once.
pub struct Login {
    config: Config,
    tls: ClientConfig,
    server_name: Option<String>,
    timeout: Duration,
}

impl Login {
    pub async fn read(
        credentials: &Credentials,
        tls: Option<&Tls>,
        timeout: Duration,
        namespace: &impl Namespace,
    ) -> Result<Self, Error> {
        let (keys, mut config) = (credentials.read(namespace).await.map_err(Error::Other)?, Config::new());
        config.user(keys.user().map_err(Error::Other)?).password(keys.password().map_err(Error::Other)?);
        config.application_name("trueup").ssl_mode(if tls.is_some() { SslMode::Require } else { SslMode::Disable });
        let trust = client_config(tls, namespace).await.map_err(Error::Other)?;
        Ok(Self { config, tls: trust, server_name: tls.and_then(|tls| tls.server_name.clone()), timeout })
    }

    /// The connection lasts as long as the client.
    pub async fn connect(&self, endpoint: &Endpoint, database: &str) -> Result<Client, Error> {
        let Endpoint::Pod { address, host } = endpoint else {
            return Err(Error::Other("PostgreSQL cannot be reached through a URL".into()));
        };
        let mut config = self.config.clone();
        config.host(self.server_name.as_ref().unwrap_or(host)).hostaddr(address.ip()).port(address.port());
        let connecting = config.dbname(database).connect(MakeRustlsConnect::new(self.tls.clone()));
        let (client, connection) = within(self.timeout, connecting).await?;
        tokio::spawn(connection);
        Ok(client)
    }
}

/// Gives a statement a deadline.
pub async fn within<T>(
    timeout: Duration,
    request: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, Error> {
    let reply = tokio::time::timeout(timeout, request).await;
    Ok(reply.map_err(|_| Error::Unreachable(format!("no answer within {timeout:?}")))??)
}
