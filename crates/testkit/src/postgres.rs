//! Real PostgreSQL: a plain client, and a writer that knows which commits were acknowledged.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::object::text;
use crate::patience::{PATIENCE, poll};
use crate::{Machine, Sandbox};

const DIAL: Duration = Duration::from_millis(300);
const BETWEEN_WRITES: Duration = Duration::from_millis(50);
/// A longer wait for the next commit counts as time without writes.
const OUTAGE: Duration = Duration::from_millis(500);

impl Sandbox {
    /// A client for port 5432 of a Service, with no TLS.
    pub async fn postgres(&self, service: &str, (user, password): (&str, &str), database: &str) -> Postgres {
        let found = self.until(&format!("service/{service}"), |service| !service.is_null()).await;
        let mut config = Config::new();
        config.user(user).password(password).dbname(database).ssl_mode(SslMode::Disable);
        Postgres {
            config,
            host: format!("{service}.{}.svc", self.namespace()),
            ip: text(&found["spec"]["clusterIP"]).parse().expect("a cluster IP"),
            origin: None,
            lifetime: Duration::MAX,
            authorities: RootCertStore::empty(),
        }
    }
}

/// One user's way into one database.
#[derive(Clone)]
pub struct Postgres {
    config: Config,
    /// The name in its certificate.
    host: String,
    ip: IpAddr,
    origin: Option<Machine>,
    lifetime: Duration,
    authorities: RootCertStore,
}

/// One open connection.
pub struct Session(Client);

impl Session {
    /// Runs SQL, and returns the first column of each row.
    pub async fn run(&self, sql: &str) -> Result<Vec<String>, String> {
        let first = |reply: &SimpleQueryMessage| match reply {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or_default().to_owned()),
            _ => None,
        };
        Ok(self.0.simple_query(sql).await.map_err(|error| format!("{error:?}"))?.iter().filter_map(first).collect())
    }
}

impl Postgres {
    /// Requires TLS, with a certificate from this authority that holds `SERVICE.NAMESPACE.svc`.
    #[must_use]
    pub fn trusting(mut self, pem: &str) -> Self {
        self.authorities.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
        self.config.ssl_mode(SslMode::Require);
        self
    }

    /// Goes straight to this pod's address, from its own node if that is given. `None` if it has no address.
    pub fn at_pod(&self, pod: &Value, origin: Option<Machine>) -> Option<Self> {
        Some(Self { ip: text(&pod["status"]["podIP"]).parse().ok()?, origin, ..self.clone() })
    }

    /// Has a [`Writer`] open a new connection this often, as an application's pool does.
    #[must_use]
    pub fn recycling(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }

    /// Opens a connection. It gives up soon on an address that is silent.
    pub async fn connect(&self) -> Result<Session, String> {
        let address = SocketAddr::new(self.ip, 5432);
        let dial = async {
            match &self.origin {
                Some(machine) => machine.connect(address).await,
                None => TcpStream::connect(address).await,
            }
        };
        let stream = timeout(DIAL, dial).await.map_err(|_| "no connection")?.map_err(|error| error.to_string())?;
        stream.set_nodelay(true).map_err(|error| error.to_string())?;
        #[expect(deprecated, reason = "the binary uses ring too")]
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let tls = tls.with_safe_default_protocol_versions().expect("ring has them");
        let tls = tls.with_root_certificates(self.authorities.clone()).with_no_client_auth();
        let tls = MakeTlsConnect::<TcpStream>::make_tls_connect(&mut MakeRustlsConnect::new(tls), &self.host);
        let connecting = self.config.connect_raw(stream, tls.expect("a Service's name is a valid one"));
        let (client, connection) = connecting.await.map_err(|error| format!("{error:?}"))?;
        tokio::spawn(connection);
        Ok(Session(client))
    }

    /// Runs SQL once, on a connection of its own, and returns the first column of each row.
    pub async fn attempt(&self, sql: &str) -> Result<Vec<String>, String> {
        timeout(PATIENCE, async { self.connect().await?.run(sql).await }).await.map_err(|_| "no answer")?
    }

    /// As [`attempt`](Self::attempt), again and again until it succeeds.
    pub async fn query(&self, sql: &str) -> Vec<String> {
        let mut failure = String::new();
        let rows = poll(async || self.attempt(sql).await.map_err(|why| failure = why).ok()).await;
        rows.unwrap_or_else(|| panic!("`{sql}` never succeeded: {failure}"))
    }

    /// How many rows of a [`Writer`]'s came from a server that waited for no standby.
    pub async fn lone_commits(&self) -> usize {
        self.query("SELECT id FROM writes WHERE standbys = ''").await.len()
    }

    /// Starts to commit a row every 50 ms, reconnecting as needed. A commit that takes `patience` has failed.
    pub async fn write(&self, patience: Duration) -> Writer {
        let standbys = "standbys text DEFAULT current_setting('synchronous_standby_names')";
        self.query(&format!("CREATE TABLE IF NOT EXISTS writes (id bigint PRIMARY KEY, {standbys})")).await;
        let first: u64 = self.query("SELECT coalesce(max(id), 0) + 1 FROM writes").await[0].parse().expect("a number");
        let (sender, writes) = watch::channel(Writes::default());
        let postgres = self.clone();
        let task = tokio::spawn(async move {
            let mut open: Option<(Session, Instant)> = None;
            for id in first.. {
                let commit = async {
                    let (session, opened) = match open.take().filter(|(_, at)| at.elapsed() < postgres.lifetime) {
                        Some(open) => open,
                        None => (postgres.connect().await?, Instant::now()),
                    };
                    session.run(&format!("BEGIN; INSERT INTO writes VALUES ({id}); COMMIT")).await?;
                    Ok((session, opened))
                };
                match timeout(patience, commit).await {
                    Ok(Ok(used)) => {
                        open = Some(used);
                        sender.send_modify(|writes| writes.acknowledged.push((id, Instant::now())));
                    }
                    Ok(Err(why)) => sender.send_modify(|writes| writes.failures.push(why)),
                    Err(_) => sender.send_modify(|writes| writes.failures.push("no answer".into())),
                }
                sleep(BETWEEN_WRITES).await;
            }
        });
        let mut started = Writer { postgres: self.clone(), writes, task };
        started.until_next_commit().await;
        started
    }
}

/// Continuous writes. They stop on drop.
pub struct Writer {
    postgres: Postgres,
    writes: watch::Receiver<Writes>,
    task: JoinHandle<()>,
}

/// What a [`Writer`] saw.
#[derive(Clone, Default)]
pub struct Writes {
    acknowledged: Vec<(u64, Instant)>,
    /// Why each transaction that was not acknowledged failed.
    pub failures: Vec<String>,
}

impl Writer {
    /// Waits until one more commit is acknowledged.
    pub async fn until_next_commit(&mut self) {
        let before = self.writes.borrow().acknowledged.len();
        let next = timeout(PATIENCE, self.writes.wait_for(|writes| writes.acknowledged.len() > before)).await.is_ok();
        assert!(next, "no write succeeds: {:?}", self.writes.borrow().failures.last());
    }

    /// Why each transaction has failed so far.
    pub fn failures(&self) -> Vec<String> {
        self.writes.borrow().failures.clone()
    }

    /// Stops after one more commit, and asserts that every acknowledged one is in the database.
    pub async fn finish(mut self) -> Writes {
        self.until_next_commit().await;
        self.task.abort();
        let writes = self.writes.borrow().clone();
        let stored: BTreeSet<String> = self.postgres.query("SELECT id FROM writes").await.into_iter().collect();
        let ids = writes.acknowledged.iter().map(|(id, _)| id.to_string());
        let lost: Vec<String> = ids.filter(|id| !stored.contains(id)).collect();
        assert!(lost.is_empty(), "acknowledged commits are lost: {lost:?}");
        writes
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Writes {
    /// How many commits were acknowledged.
    pub fn commits(&self) -> usize {
        self.acknowledged.len()
    }

    /// The longest wait for the next commit.
    pub fn longest_gap(&self) -> Duration {
        self.acknowledged.windows(2).map(|pair| pair[1].1 - pair[0].1).max().unwrap_or_default()
    }

    /// The sum of the gaps between commits that are longer than half a second.
    pub fn time_without_writes(&self) -> Duration {
        self.acknowledged.windows(2).map(|pair| pair[1].1 - pair[0].1).filter(|gap| *gap > OUTAGE).sum()
    }
}
