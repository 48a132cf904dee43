//! Patroni's REST API on one pod.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::PatroniDriver;
use crate::{
    Endpoint, Namespace,
    transport::{HttpRequest, HttpResponse},
};

const MAX_BODY: usize = 1 << 20;
/// How long an order may take, with the checkpoint that comes first. It is more than any `maxHold`.
pub(super) const ORDER_TIMEOUT: Duration = Duration::from_mins(3);

pub(super) struct Rest<'a, N> {
    pub spec: &'a PatroniDriver,
    pub namespace: &'a N,
    pub endpoint: Endpoint,
}

impl<N: Namespace> Rest<'_, N> {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, String> {
        let HttpResponse { status, body } = self.send(path, None, self.spec.timeout.0.unsigned_abs()).await?;
        // Some versions describe a server that is down with a 503.
        let is_answer = status.is_success() || (path == "/patroni" && status == StatusCode::SERVICE_UNAVAILABLE);
        if !is_answer {
            return Err(format!("GET {path} answered {}", status.as_u16()));
        }
        serde_json::from_slice(&body).map_err(|_| format!("GET {path} gave an unexpected answer"))
    }

    pub async fn order(&self, path: &str, order: &Value) -> Result<(), String> {
        match self.send(path, Some(order), ORDER_TIMEOUT).await? {
            HttpResponse { status: StatusCode::OK, .. } => Ok(()),
            response => Err(refusal(path, &response)),
        }
    }

    pub async fn reload(&self) -> Result<(), String> {
        match self.send("/reload", Some(&json!({})), self.spec.timeout.0.unsigned_abs()).await? {
            HttpResponse { status: StatusCode::ACCEPTED, .. } => Ok(()),
            response => Err(refusal("/reload", &response)),
        }
    }

    /// Fails only if the switchover is known not to happen. Patroni stops waiting for one after 20 s by default, and
    /// goes on with it. Only its words tell that from a failure.
    pub async fn ask_for_switchover(&self, leader: &str, candidate: &str) -> Result<(), String> {
        let order = json!({"leader": leader, "candidate": candidate});
        match self.send("/switchover", Some(&order), ORDER_TIMEOUT).await {
            Ok(response) if response.status != StatusCode::OK && !response.body.ends_with(b"status unknown") => {
                Err(refusal("/switchover", &response))
            }
            _ => Ok(()),
        }
    }

    /// Whether orders would be accepted. An empty one is malformed, which Patroni says only to those that it obeys.
    pub async fn check_authority(&self) -> Result<(), String> {
        match self.send("/switchover", Some(&json!({})), self.spec.timeout.0.unsigned_abs()).await? {
            HttpResponse { status: StatusCode::BAD_REQUEST, .. } => Ok(()),
            response => Err(refusal("/switchover", &response)),
        }
    }

    async fn send(&self, path: &str, order: Option<&Value>, timeout: Duration) -> Result<HttpResponse, String> {
        let method = if order.is_some() { Method::POST } else { Method::GET };
        let request = HttpRequest {
            method: method.clone(),
            endpoint: self.endpoint.clone(),
            path: path.into(),
            headers: Vec::new(),
            body: order,
            max_body: MAX_BODY,
            timeout,
            tls: self.spec.tls.as_ref(),
            credentials: self.spec.credentials.as_ref().filter(|_| order.is_some()),
        };
        request.send(self.namespace).await.map_err(|why| format!("{method} {path} failed: {why}"))
    }
}

fn refusal(path: &str, response: &HttpResponse) -> String {
    let why: String = match response.status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => ": check the driver's credentials and tls".into(),
        // These codes come with one of Patroni's own sentences.
        StatusCode::PRECONDITION_FAILED | StatusCode::SERVICE_UNAVAILABLE => {
            ": ".chars().chain(String::from_utf8_lossy(&response.body).chars().take(200)).collect()
        }
        _ => String::new(),
    };
    format!("POST {path} answered {}{why}", response.status.as_u16())
}
