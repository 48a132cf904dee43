//! etcd's JSON gateway on one pod.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::EtcdDriver;
use crate::{Endpoint, Namespace, access::login_advice, transport::HttpRequest};

/// How etcd asks for a login. Which calls need one differs between versions.
const LOGIN_NEEDED: [&str; 3] = ["user name is empty", "permission denied", "invalid auth token"];

pub(super) struct Gateway<'a, N> {
    pub spec: &'a EtcdDriver,
    pub namespace: &'a N,
    pub endpoint: Endpoint,
    token: Option<String>,
}

impl<'a, N: Namespace> Gateway<'a, N> {
    pub fn new(spec: &'a EtcdDriver, namespace: &'a N, endpoint: Endpoint) -> Self {
        Self { spec, namespace, endpoint, token: None }
    }

    /// A login takes a quorum, so it is made only if the member asks for one.
    pub async fn status(&mut self) -> Result<Value, String> {
        match self.post("maintenance/status", &json!({})).await {
            Err(why) if self.spec.credentials.is_some() && LOGIN_NEEDED.iter().any(|it| why.contains(it)) => {
                self.log_in().await?;
                self.post("maintenance/status", &json!({})).await
            }
            status => status,
        }
    }

    pub async fn log_in(&mut self) -> Result<(), String> {
        let Some(credentials) = self.spec.credentials.as_ref().filter(|_| self.token.is_none()) else { return Ok(()) };
        let keys = credentials.read(self.namespace).await?;
        let login = json!({"name": keys.user().unwrap_or("root"), "password": keys.password()?});
        match self.post("auth/authenticate", &login).await {
            Ok(reply) => self.token = reply["token"].as_str().map(Into::into),
            Err(why) if why.contains("authentication is not enabled") => {}
            Err(why) => return Err(why),
        }
        Ok(())
    }

    /// Whether it can make a linearizable read, which shows that it has applied all that is committed.
    pub async fn can_read(&self) -> bool {
        let reply = self.send(Method::GET, "/health?exclude=NOSPACE&exclude=CORRUPT".into(), None).await;
        reply.is_ok_and(|(status, _)| status.is_success())
    }

    pub async fn post(&self, call: &str, body: &Value) -> Result<Value, String> {
        let (status, reply) = self.send(Method::POST, format!("/v3/{call}"), Some(body)).await?;
        if status.is_success() && reply.is_object() {
            return Ok(reply);
        }
        // Only etcd's own sentences are passed on, as another server's could quote the request.
        let Some(why) = reply["message"].as_str().and_then(|message| message.split_once("etcdserver: ")) else {
            let advice = "check the driver's port and tls; beside a password, a client certificate must have no CN";
            return Err(format!("{call} answered {}; {advice}", status.as_u16()));
        };
        let is_login = LOGIN_NEEDED.contains(&why.1) || why.1.starts_with("authentication failed");
        let advice = is_login.then(|| format!("; {}", login_advice(self.spec.credentials.as_ref())));
        Err(format!("{call}: {}{}", why.1, advice.unwrap_or_default()))
    }

    async fn send(&self, method: Method, path: String, body: Option<&Value>) -> Result<(StatusCode, Value), String> {
        let headers = self.token.iter().map(|token| ("Authorization", token.as_str())).collect();
        let request = HttpRequest::new(method, self.endpoint.clone(), path, self.spec.timeout, self.spec.tls.as_ref());
        HttpRequest { headers, body, ..request }.json(self.namespace).await
    }
}
