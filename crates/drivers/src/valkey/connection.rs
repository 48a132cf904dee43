//! A connection to Valkey, Redis or a Sentinel in one pod.

use std::{collections::BTreeMap, io, time::Duration};

use redis::{AsyncConnectionConfig, FromRedisValue, RedisConnectionInfo, RedisError, aio::MultiplexedConnection};

use crate::{
    Credentials, Endpoint, Namespace, Tls,
    access::login_advice,
    socket::{Dialer, within},
    transport::root_cause,
};

pub(super) const NOTHING_LISTENS: &str = "nothing listens there";

/// How to connect and log in, read from Secrets once.
pub(super) struct Login {
    dialer: Dialer,
    /// The words of the AUTH command.
    auth: Vec<String>,
    advice: String,
    timeout: Duration,
}

#[derive(Clone)]
pub(super) struct Connection {
    inner: MultiplexedConnection,
    advice: String,
    timeout: Duration,
}

/// Names and values, as in the reply to INFO.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields(pub BTreeMap<String, String>);

impl Login {
    pub async fn read(
        credentials: Option<&Credentials>,
        tls: Option<&Tls>,
        timeout: Duration,
        namespace: &impl Namespace,
    ) -> Result<Self, String> {
        let mut auth: Vec<String> = Vec::new();
        if let Some(credentials) = credentials {
            let keys = credentials.read(namespace).await?;
            auth.extend(["AUTH"].into_iter().chain(keys.user().ok()).chain([keys.password()?]).map(Into::into));
        }
        Ok(Self { dialer: Dialer::new(tls, namespace).await?, auth, advice: login_advice(credentials), timeout })
    }

    /// The connection lasts as long as any copy of it.
    pub async fn connect(&self, endpoint: &Endpoint) -> Result<Connection, String> {
        let info = RedisConnectionInfo::default().set_skip_set_lib_name();
        let connecting = async {
            let stream = self.dialer.dial(endpoint).await.map_err(|error| match error.kind() {
                io::ErrorKind::ConnectionRefused => NOTHING_LISTENS.into(),
                _ => root_cause(&error),
            })?;
            let config = AsyncConnectionConfig::new().set_response_timeout(None);
            let connected = MultiplexedConnection::new_with_config(&info, stream, config).await;
            let (inner, driver) = connected.map_err(|error| root_cause(&error))?;
            tokio::spawn(driver);
            Ok(inner)
        };
        let inner = within(self.timeout, connecting).await?;
        let connection = Connection { inner, advice: self.advice.clone(), timeout: self.timeout };
        if !self.auth.is_empty() {
            // A chart may give its servers a password, and its Sentinels none.
            let words: Vec<&str> = self.auth.iter().map(String::as_str).collect();
            let refusal = connection.run::<()>(&words).await.err();
            refusal.filter(|why| !why.contains("without any password configured")).map_or(Ok(()), Err)?;
        }
        Ok(connection)
    }
}

impl Connection {
    pub async fn run<T: FromRedisValue>(&self, words: &[&str]) -> Result<T, String> {
        let (mut command, mut inner) = (redis::Cmd::new(), self.inner.clone());
        command.arg(words);
        let running = async { command.query_async(&mut inner).await.map_err(|error| self.describe(words[0], &error)) };
        within(self.timeout, running).await
    }

    pub async fn info(&self, section: &[&str]) -> Result<Fields, String> {
        let text: String = self.run(section).await?;
        let field = |line: &str| line.split_once(':').map(|(name, value)| (name.into(), value.into()));
        Ok(Fields(text.lines().filter_map(field).collect()))
    }

    /// A list of records, as Sentinels give them.
    pub async fn records(&self, words: &[&str]) -> Result<Vec<Fields>, String> {
        Ok(self.run::<Vec<BTreeMap<String, String>>>(words).await?.into_iter().map(Fields).collect())
    }

    fn describe(&self, command: &str, error: &RedisError) -> String {
        // What follows an unknown command quotes its arguments, which for AUTH are the password.
        let detail = error.detail().and_then(|detail| detail.split(", with args").next()).unwrap_or_default();
        match error.code() {
            Some(code @ ("NOAUTH" | "WRONGPASS" | "NOPERM")) => format!("{command}: {code}; {}", self.advice),
            Some(code) => format!("{command}: {code} {}", detail.chars().take(200).collect::<String>()),
            None => format!("it hung up on {command}, or is not Valkey; check the driver's port and tls"),
        }
    }
}

impl Fields {
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> u64 {
        self.text(name).parse().unwrap_or(0)
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.text("flags").split(',').any(|it| it == flag)
    }
}
