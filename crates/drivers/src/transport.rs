//! One HTTP exchange with one pod. No error says more than its kind: URLs, bodies and Secrets stay out of status.

use std::{error::Error, time::Duration};

use reqwest::{Client, Method, RequestBuilder, StatusCode, Url, redirect};
use serde_json::Value;

use crate::{Credentials, Endpoint, Namespace, Tls, access::HttpLogin, tls::client_config};

pub(crate) struct HttpRequest<'a> {
    pub method: Method,
    pub endpoint: Endpoint,
    pub path: String,
    pub headers: Vec<(&'static str, &'a str)>,
    pub body: Option<&'a Value>,
    /// The rest of a longer response is not read.
    pub max_body: usize,
    pub timeout: Duration,
    pub tls: Option<&'a Tls>,
    pub credentials: Option<&'a Credentials>,
}

pub(crate) struct HttpResponse {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

impl<'a> HttpRequest<'a> {
    /// With no header, body or credentials.
    pub fn new(
        method: Method,
        endpoint: Endpoint,
        path: String,
        timeout: trueup_api::Duration,
        tls: Option<&'a Tls>,
    ) -> Self {
        let (headers, timeout) = (Vec::new(), timeout.0.unsigned_abs());
        Self { method, endpoint, path, headers, body: None, max_body: 1 << 20, timeout, tls, credentials: None }
    }

    /// A body that is not JSON counts as null.
    pub async fn json(self, namespace: &impl Namespace) -> Result<(StatusCode, Value), String> {
        let HttpResponse { status, body } = self.send(namespace).await?;
        Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
    }

    pub async fn send(self, namespace: &impl Namespace) -> Result<HttpResponse, String> {
        let mut client = Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .timeout(self.timeout)
            .user_agent(concat!("trueup/", env!("CARGO_PKG_VERSION")));
        let url = match &self.endpoint {
            Endpoint::Url(base) => Url::parse(&format!("{}{}", base.trim_end_matches('/'), self.path))
                .map_err(|_| "the operator's endpoint is not a URL".to_owned())?,
            Endpoint::Pod { address, host } => {
                let host = self.tls.and_then(|tls| tls.server_name.as_ref()).unwrap_or(host);
                let scheme = if self.tls.is_some() { "https" } else { "http" };
                client = client.resolve(host, *address);
                // A name that reads as an address would be dialled as one.
                let url = Url::parse(&format!("{scheme}://{host}:{}{}", address.port(), self.path)).ok();
                url.filter(|url| url.domain() == Some(host)).ok_or_else(|| format!("{host} is not a DNS name"))?
            }
        };
        // Only the operator's own https endpoint is left to the system's authorities.
        if self.tls.is_some() || url.scheme() != "https" {
            client = client.tls_backend_preconfigured(client_config(self.tls, namespace).await?);
        }
        let client = client.build().map_err(|_| "the TLS Secret cannot be used")?;

        let mut request = client.request(self.method.clone(), url);
        if let Some(body) = self.body {
            request = request.header("Content-Type", "application/json").body(body.to_string());
        } else if self.method == Method::POST {
            // Some servers refuse a POST that states no length.
            request = request.header("Content-Length", "0");
        }
        for (name, value) in &self.headers {
            request = request.header(*name, *value);
        }
        if let Some(credentials) = self.credentials {
            request = match credentials.read(namespace).await?.for_http()? {
                HttpLogin::Bearer(token) => request.bearer_auth(token),
                HttpLogin::ApiKey(key) => request.header("Authorization", format!("ApiKey {key}")),
                HttpLogin::Basic { user, password } => request.basic_auth(user, Some(password)),
            };
        }
        exchange(request, self.max_body).await.map_err(|error| describe(&error, self.timeout))
    }
}

async fn exchange(request: RequestBuilder, max_body: usize) -> reqwest::Result<HttpResponse> {
    let mut response = request.send().await?;
    let mut body: Vec<u8> = Vec::new();
    while body.len() < max_body
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(HttpResponse { status: response.status(), body })
}

fn describe(error: &reqwest::Error, timeout: Duration) -> String {
    if error.is_timeout() {
        return format!("no answer within {timeout:?}");
    }
    if error.is_builder() {
        return "the credentials don't fit in a header".into();
    }
    root_cause(error)
}

pub(crate) fn root_cause(mut cause: &dyn Error) -> String {
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    // The last cause is the operating system's or TLS's. An expired certificate's tells the time, which would make
    // every status differ from the last.
    let text = cause.to_string();
    text.split(": verification time").next().unwrap_or_default().to_owned()
}
