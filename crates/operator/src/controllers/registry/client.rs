//! The registry's HTTP API on one pod. Whatever that answers, no request goes to another address.

use std::{
    fmt::{self, Write},
    time::Duration,
};

use reqwest::{Method, RequestBuilder, Response, StatusCode, Url, header, redirect};
use ring::digest::{SHA256, digest};
use serde_json::Value;
use trueup_registry::Server;

/// Where the storage check writes. It has no manifest, so only distribution 2 puts it in the catalog.
pub const CHECK_REPOSITORY: &str = "trueup-storage-check";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A cloud's client tries several times before it gives up.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY: usize = 16 << 20;
const PAGE: usize = 100;
/// A registry hides a manifest whose type the client doesn't name.
const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";

/// It never quotes an answer, which may hold a store's keys, or an ID that differs each time.
pub enum Error {
    Unreachable,
    Answered(StatusCode),
    Silent,
    Garbled,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable => write!(out, "the operator cannot connect to it"),
            Self::Answered(status) => write!(out, "it answered {}", status.as_u16()),
            Self::Silent => write!(out, "it gave no answer within {TIMEOUT:?}"),
            Self::Garbled => write!(out, "it gave an unexpected answer"),
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() {
            Self::Unreachable
        } else if error.is_timeout() {
            Self::Silent
        } else {
            Self::Garbled
        }
    }
}

pub struct Client<'a> {
    server: &'a Server,
    http: reqwest::Client,
}

/// A blob that is being uploaded.
pub struct Upload {
    /// It holds the upload's signed state, which each answer renews.
    path_and_query: String,
}

impl<'a> Client<'a> {
    pub fn new(server: &'a Server) -> Result<Self, Error> {
        let http = reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).tls_certs_only([]);
        let http = http.connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT);
        Ok(Self { server, http: http.user_agent(concat!("trueup/", env!("CARGO_PKG_VERSION"))).build()? })
    }

    /// `path` begins with a slash, so nothing in it can name a host.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let Server { address, username, password, .. } = self.server;
        self.http.request(method, format!("http://{address}{path}")).basic_auth(username, Some(password))
    }

    pub async fn ping(&self) -> Result<(), Error> {
        send(self.request(Method::GET, "/")).await.map(drop)
    }

    pub async fn begin_upload(&self, repository: &str) -> Result<Upload, Error> {
        let request = self.request(Method::POST, &format!("/v2/{repository}/blobs/uploads/"));
        Upload::named_by(&send(request.header(header::CONTENT_LENGTH, 0)).await?)
    }

    pub async fn append(&self, upload: &mut Upload, text: &str) -> Result<(), Error> {
        let request = self.request(Method::PATCH, &upload.path_and_query);
        let response =
            send(request.header(header::CONTENT_TYPE, "application/octet-stream").body(text.to_owned())).await?;
        *upload = Upload::named_by(&response)?;
        Ok(())
    }

    /// How many bytes the store has of it, if it has the upload at all. The API cannot tell no byte from one.
    pub async fn size_of(&self, upload: &Upload) -> Result<Option<usize>, Error> {
        let response = self.request(Method::GET, &upload.path_and_query).send().await?;
        match response.status() {
            StatusCode::NO_CONTENT => {
                let last =
                    header_of(&response, "range")?.strip_prefix("0-").and_then(|last| last.parse::<usize>().ok());
                last.and_then(|last| last.checked_add(1)).map(Some).ok_or(Error::Garbled)
            }
            StatusCode::NOT_FOUND if json_of(response).await?["errors"][0]["code"] == "BLOB_UPLOAD_UNKNOWN" => Ok(None),
            status => Err(Error::Answered(status)),
        }
    }

    pub async fn complete(&self, upload: &Upload, digest: &str) -> Result<(), Error> {
        let request = self.request(Method::PUT, &format!("{}&digest={digest}", upload.path_and_query));
        send(request.header(header::CONTENT_LENGTH, 0)).await.map(drop)
    }

    /// The registry says yes even if its store refuses, and leaves a small file that it never purges.
    pub async fn cancel(&self, upload: &Upload) -> Result<(), Error> {
        send(self.request(Method::DELETE, &upload.path_and_query)).await.map(drop)
    }

    /// Those of users.
    pub async fn repositories(&self, most: usize) -> Result<Vec<String>, Error> {
        let all = self.list("/v2/_catalog", "repositories", most.saturating_add(1)).await?;
        Ok(all.into_iter().filter(|name| name != CHECK_REPOSITORY).take(most).collect())
    }

    pub async fn tags(&self, repository: &str, most: usize) -> Result<Vec<String>, Error> {
        match self.list(&format!("/v2/{repository}/tags/list"), "tags", most).await {
            Err(Error::Answered(StatusCode::NOT_FOUND)) => Ok(Vec::new()),
            tags => tags,
        }
    }

    /// The digest of the manifest that a tag leads to, if it leads to one.
    pub async fn digest_of(&self, repository: &str, tag: &str) -> Result<Option<String>, Error> {
        let request = self.request(Method::HEAD, &format!("/v2/{repository}/manifests/{tag}"));
        match send(request.header(header::ACCEPT, MANIFESTS)).await {
            Err(Error::Answered(StatusCode::NOT_FOUND)) => Ok(None),
            response => Ok(Some(header_of(&response?, "docker-content-digest")?.into())),
        }
    }

    pub async fn manifest(&self, repository: &str, digest: &str) -> Result<Option<Value>, Error> {
        let request = self.request(Method::GET, &format!("/v2/{repository}/manifests/{digest}"));
        match send(request.header(header::ACCEPT, MANIFESTS)).await {
            Err(Error::Answered(StatusCode::NOT_FOUND)) => Ok(None),
            response => json_of(response?).await.map(Some),
        }
    }

    /// The registry redirects only to a blob that it has found, but doesn't tell its size then.
    pub async fn has_blob(&self, repository: &str, digest: &str, size: Option<u64>) -> Result<bool, Error> {
        match send(self.request(Method::HEAD, &format!("/v2/{repository}/blobs/{digest}"))).await {
            Err(Error::Answered(StatusCode::NOT_FOUND)) => Ok(false),
            Err(Error::Answered(StatusCode::TEMPORARY_REDIRECT)) => Ok(true),
            response => {
                let found: u64 = header_of(&response?, "content-length")?.parse().map_err(|_| Error::Garbled)?;
                Ok(size.is_none_or(|size| size == found))
            }
        }
    }

    async fn list(&self, path: &str, field: &str, most: usize) -> Result<Vec<String>, Error> {
        let mut names: Vec<String> = Vec::new();
        loop {
            let after = names.last().map(|last| format!("&last={last}")).unwrap_or_default();
            let response = send(self.request(Method::GET, &format!("{path}?n={}{after}", most.min(PAGE)))).await?;
            let has_more = response.headers().contains_key(header::LINK);
            let page = serde_json::from_value::<Option<Vec<String>>>(json_of(response).await?[field].take());
            let page = page.map_err(|_| Error::Garbled)?.unwrap_or_default();
            let is_last = !has_more || page.is_empty();
            names.extend(page);
            if is_last || names.len() >= most {
                names.truncate(most);
                return Ok(names);
            }
        }
    }
}

impl Upload {
    fn named_by(response: &Response) -> Result<Self, Error> {
        let url = Url::parse(header_of(response, "location")?).ok().filter(|url| url.path().starts_with("/v2/"));
        let url = url.ok_or(Error::Garbled)?;
        Ok(Self { path_and_query: format!("{}?{}", url.path(), url.query().unwrap_or_default()) })
    }
}

/// The name that this text has as a blob.
pub fn blob_name(text: &str) -> String {
    digest(&SHA256, text.as_bytes()).as_ref().iter().fold("sha256:".into(), |mut name: String, byte| {
        let _ = write!(name, "{byte:02x}");
        name
    })
}

async fn send(request: RequestBuilder) -> Result<Response, Error> {
    let response = request.send().await?;
    if response.status().is_success() { Ok(response) } else { Err(Error::Answered(response.status())) }
}

fn header_of<'a>(response: &'a Response, name: &str) -> Result<&'a str, Error> {
    response.headers().get(name).and_then(|value| value.to_str().ok()).ok_or(Error::Garbled)
}

async fn json_of(mut response: Response) -> Result<Value, Error> {
    let mut body: Vec<u8> = Vec::new();
    while body.len() < MAX_BODY
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    serde_json::from_slice(&body).ok().filter(Value::is_object).ok_or(Error::Garbled)
}
