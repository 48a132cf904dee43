//! A connection to one cluster, with a deadline on every read and credentials that can be renewed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::AsyncReadExt;
use http::header::ACCEPT;
use kube::Client;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::{Contexts, Login, ReadError, wait_out_throttling};

/// How long a server may take to begin answering something trivial. Past this it is out of reach.
pub(crate) const CONTACT: Duration = Duration::from_secs(5);
/// How long one page of a list may take.
pub(crate) const PAGE: Duration = Duration::from_secs(30);

/// One cluster.
pub struct Cluster {
    kubeconfig: Option<PathBuf>,
    context: Option<String>,
    default_namespace: String,
    session: Mutex<Session>,
}

struct Session {
    client: Client,
    began: Instant,
}

impl Cluster {
    /// Prepares a client, running the context's credential plugin if it has one. It sends no request.
    ///
    /// `None` for `context` is the current one, as of now: a later `kubectl config use-context` changes nothing.
    pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, ReadError> {
        let contexts = Contexts::load(kubeconfig)?;
        let context = context.or(contexts.current());
        let session = Session::begin(&contexts, context).await?;
        Ok(Self {
            kubeconfig: kubeconfig.map(Path::to_owned),
            context: context.map(str::to_owned),
            default_namespace: session.client.default_namespace().to_owned(),
            session: Mutex::new(session),
        })
    }

    /// The context's namespace.
    pub fn default_namespace(&self) -> &str {
        &self.default_namespace
    }

    pub(crate) async fn client(&self) -> Result<Client, ReadError> {
        let asked = Instant::now();
        let client = self.session.lock().await.client.clone();
        // A token is renewed by the client itself, but a certificate takes a new one.
        if client.valid_until().is_some_and(|expiry| expiry <= jiff::Timestamp::now()) {
            return self.renew(asked).await;
        }
        Ok(client)
    }

    /// Reads the kubeconfig and runs its plugin again, unless another request has done so since `asked`.
    pub(crate) async fn renew(&self, asked: Instant) -> Result<Client, ReadError> {
        let mut session = self.session.lock().await;
        if session.began <= asked {
            *session = Session::begin(&Contexts::load(self.kubeconfig.as_deref())?, self.context.as_deref()).await?;
        }
        Ok(session.client.clone())
    }

    pub(crate) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, ReadError> {
        parse(&self.get(path, "application/json", PAGE).await?)
    }

    /// The body of the reply to a GET. `patience` bounds the wait for its first byte.
    pub(crate) async fn get(&self, path: &str, accept: &str, patience: Duration) -> Result<Vec<u8>, ReadError> {
        let asked = Instant::now();
        match get_with(&self.client().await?, path, accept, patience).await {
            Err(ReadError::Unauthorized) => get_with(&self.renew(asked).await?, path, accept, patience).await,
            outcome => outcome,
        }
    }
}

impl Session {
    async fn begin(contexts: &Contexts, context: Option<&str>) -> Result<Self, ReadError> {
        let mut config = contexts.config(context).await?;
        config.connect_timeout = Some(CONTACT);
        // kube would retry a 503 for minutes and hide it.
        config.default_retry = false;
        let client = Login::new(&mut config).await?.sign(Client::try_from(config)?);
        Ok(Self { client: wait_out_throttling(client), began: Instant::now() })
    }
}

async fn get_with(client: &Client, path: &str, accept: &str, patience: Duration) -> Result<Vec<u8>, ReadError> {
    let request = http::Request::get(path).header(ACCEPT, accept).body(Vec::new());
    let request = request.map_err(|error| ReadError::Invalid(format!("cannot ask for {path}: {error}")))?;
    let reply = within(patience, client.request_stream(request)).await??;
    let mut body = Vec::new();
    let read = within(PAGE, std::pin::pin!(reply).read_to_end(&mut body)).await?;
    read.map_err(|error| ReadError::Unreachable(format!("the reply broke off: {error}")))?;
    Ok(body)
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, ReadError> {
    serde_json::from_slice(body).map_err(|error| kube::Error::SerdeError(error).into())
}

/// kube sets no deadline of its own on a read.
pub(crate) async fn within<T>(patience: Duration, work: impl Future<Output = T>) -> Result<T, ReadError> {
    timeout(patience, work).await.map_err(|_| ReadError::Unreachable(format!("no answer in {}s", patience.as_secs())))
}
