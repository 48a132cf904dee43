//! JSON requests to an Elasticsearch or OpenSearch cluster.

use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ElasticsearchDriver;
use crate::{Endpoint, LookupError, Namespace, Pick, transport::HttpRequest};

/// Enough for the shard table of the largest clusters.
const MAX_BODY: usize = 64 << 20;

pub struct SearchClient<'a, N> {
    spec: &'a ElasticsearchDriver,
    namespace: &'a N,
    endpoint: Endpoint,
}

/// A request that failed. It names the API and the kind of error, and never quotes a response.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The HTTP status, if the cluster answered.
    pub(super) status: Option<u16>,
    /// The type of error that the cluster gave.
    pub(super) kind: Option<String>,
    message: String,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self { status: None, kind: None, message }
    }
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.message
    }
}

impl From<LookupError> for Error {
    fn from(error: LookupError) -> Self {
        error.to_string().into()
    }
}

/// A way to read a cluster's HTTP API.
pub trait ApiReader: Sync {
    /// `path` is sent as it is, so whatever a user has named must be escaped first.
    fn get<T: DeserializeOwned>(&self, path: &str) -> impl Future<Output = Result<T, Error>> + Send;
}

impl<N: Namespace> ApiReader for SearchClient<'_, N> {
    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        self.send(Method::GET, path, None).await
    }
}

impl<'a, N: Namespace> SearchClient<'a, N> {
    pub async fn connect(spec: &'a ElasticsearchDriver, namespace: &'a N) -> Result<Self, LookupError> {
        // A node whose probe is wrong still answers, and the cluster has to be asked before that can be mended.
        Ok(Self::at(namespace.service(&spec.service, spec.port, Pick::AnyRunning).await?, spec, namespace))
    }

    pub(super) fn at(endpoint: Endpoint, spec: &'a ElasticsearchDriver, namespace: &'a N) -> Self {
        Self { spec, namespace, endpoint }
    }

    pub(super) async fn put(&self, path: &str, body: &Value) -> Result<(), Error> {
        let reply: Value = self.send(Method::PUT, path, Some(body)).await?;
        if reply["acknowledged"] == true { Ok(()) } else { Err(format!("PUT {path} was not acknowledged").into()) }
    }

    /// Which of the Service's pods was called. A URL may hold a password.
    fn at_whom(&self) -> String {
        match &self.endpoint {
            Endpoint::Pod { address, .. } => format!(" to {address}"),
            Endpoint::Url(_) => String::new(),
        }
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, Error> {
        let call = format!("{method} {}", path.split('?').next().unwrap_or_default());
        let request = HttpRequest {
            method,
            endpoint: self.endpoint.clone(),
            path: path.into(),
            headers: vec![("Accept", "application/json")],
            body,
            max_body: MAX_BODY,
            timeout: self.spec.timeout.0.unsigned_abs(),
            tls: self.spec.tls.as_ref(),
            credentials: self.spec.credentials.as_ref(),
        };
        let response =
            request.send(self.namespace).await.map_err(|why| format!("{call}{} failed: {why}", self.at_whom()))?;
        let status = Some(response.status.as_u16());
        if !response.status.is_success() {
            let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
            let kind = reply["error"]["type"].as_str().map(str::to_owned);
            let note = kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
            return Err(Error { status, kind, message: format!("{call} answered {}{note}", response.status.as_u16()) });
        }
        // The voting API answers with no body.
        let body = if response.body.is_empty() { b"null" } else { response.body.as_slice() };
        serde_json::from_slice(body).map_err(|_| Error {
            status,
            kind: None,
            message: format!("{call} gave an unexpected answer"),
        })
    }
}
