//! A request as the operator sent it.

use std::time::Instant;

use axum::body::{Bytes, to_bytes};
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::request::Parts;
use http::{Method, Request};
use serde_json::Value;

/// A request that has reached the proxy.
#[derive(Debug)]
pub struct Sent {
    /// When it arrived.
    pub at: Instant,
    head: Parts,
    body: Bytes,
}

impl Sent {
    /// Nothing, if the sender went away halfway.
    pub(super) async fn read(request: axum::extract::Request) -> Option<Self> {
        let (head, body) = request.into_parts();
        Some(Self { body: to_bytes(body, usize::MAX).await.ok()?, head, at: Instant::now() })
    }

    pub(super) fn to_request(&self) -> Request<kube::client::Body> {
        let mut request = Request::new(self.body.clone().into());
        (*request.method_mut(), *request.uri_mut()) = (self.head.method.clone(), self.head.uri.clone());
        for name in [ACCEPT, CONTENT_TYPE, USER_AGENT] {
            request.headers_mut().extend(self.head.headers.get(&name).map(|value| (name, value.clone())));
        }
        request
    }

    /// The plural, without any subresource.
    pub fn resource(&self) -> &str {
        self.target().next().unwrap_or_default()
    }

    /// The object's name, or "".
    pub fn name(&self) -> &str {
        self.target().nth(1).unwrap_or_default()
    }

    /// "status", "scale", "eviction" and so on, or "".
    pub fn subresource(&self) -> &str {
        self.target().nth(2).unwrap_or_default()
    }

    /// The body, or null.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Each `User-Agent` header.
    pub fn user_agents(&self) -> Vec<&str> {
        self.head.headers.get_all(USER_AGENT).iter().filter_map(|agent| agent.to_str().ok()).collect()
    }

    /// Whether it asks for a change.
    pub fn is_write(&self) -> bool {
        self.head.method != Method::GET && !self.has_parameter("dryRun=All")
    }

    /// Whether it opens a watch.
    pub fn is_watch(&self) -> bool {
        self.has_parameter("watch=true")
    }

    /// Whether it is about a Lease.
    pub fn is_lease(&self) -> bool {
        self.resource() == "leases"
    }

    fn has_parameter(&self, wanted: &str) -> bool {
        self.head.uri.query().unwrap_or_default().split('&').any(|parameter| parameter == wanted)
    }

    /// The path after the API's version and any namespace.
    fn target(&self) -> impl Iterator<Item = &str> {
        let path = self.head.uri.path();
        let prefix = if path.starts_with("/api/") { 3 } else { 4 };
        let is_namespaced = path.split('/').nth(prefix) == Some("namespaces");
        path.split('/').skip(prefix + if is_namespaced { 2 } else { 0 })
    }
}
