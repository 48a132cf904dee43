//! Untyped reads of one cluster, for whatever only looks at it. A read is safe to repeat, so unlike [`Kube`](crate::Kube)
//! this renews rejected credentials and asks again.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::AsyncReadExt;
use http::{Request, header::ACCEPT};
use kube::Client;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::connect::connect;
use crate::throttling::wait_out_throttling;
use crate::timeouts::{PAGE, within};
use crate::{Contexts, ReadError};

/// Reads one cluster.
pub struct ClusterReader {
    kubeconfig: Option<PathBuf>,
    context: Option<String>,
    default_namespace: String,
    session: Mutex<Session>,
}

struct Session {
    client: Client,
    began: Instant,
}

impl ClusterReader {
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

    pub(crate) async fn get(&self, path: &str, accept: &str, timeout: Duration) -> Result<Vec<u8>, ReadError> {
        let request = Request::get(path).header(ACCEPT, accept).body(Vec::new());
        let request = request.map_err(|error| ReadError::Invalid(format!("cannot ask for {path}: {error}")))?;
        self.read(request, timeout).await
    }

    /// The body of the reply to a request that changes nothing. `timeout` bounds the wait for its first byte.
    pub(crate) async fn read(&self, request: Request<Vec<u8>>, timeout: Duration) -> Result<Vec<u8>, ReadError> {
        let asked = Instant::now();
        match read_with(&self.client().await?, request.clone(), timeout).await {
            Err(ReadError::Unauthorized) => read_with(&self.renew(asked).await?, request, timeout).await,
            outcome => outcome,
        }
    }
}

impl Session {
    async fn begin(contexts: &Contexts, context: Option<&str>) -> Result<Self, ReadError> {
        let client = connect(contexts.config(context).await?).await?;
        Ok(Self { client: wait_out_throttling(client), began: Instant::now() })
    }
}

async fn read_with(client: &Client, request: Request<Vec<u8>>, timeout: Duration) -> Result<Vec<u8>, ReadError> {
    let reply = within(timeout, client.request_stream(request)).await??;
    let mut body = Vec::new();
    let read = within(PAGE, std::pin::pin!(reply).read_to_end(&mut body)).await?;
    read.map_err(|error| ReadError::Unreachable(format!("the reply broke off: {error}")))?;
    Ok(body)
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, ReadError> {
    serde_json::from_slice(body).map_err(|error| kube::Error::SerdeError(error).into())
}
