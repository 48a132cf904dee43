//! Credential plugins. kube would run one three times for each client, and again for every request in the last minute
//! of a token, and would tell it that somebody is at the terminal.

use std::io::{IsTerminal, stdin};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request};
use jiff::{SignedDuration, Timestamp};
use kube::client::Body;
use kube::config::{ExecConfig, ExecInteractiveMode};
use kube::{Client, Config};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;
use tokio::sync::Mutex;

use crate::ReadError;
use crate::timeouts::within;

/// A plugin may be waiting for a person to log in.
const PLUGIN_TIMEOUT: Duration = Duration::from_mins(1);
/// A token is renewed this long before it expires, or half way through a shorter life.
const MARGIN: SignedDuration = SignedDuration::from_secs(30);

/// What a context's credential plugin gave, if it has one.
#[derive(Default)]
pub(crate) struct PluginLogin {
    bearer: Option<Arc<Mutex<Bearer>>>,
    certificate_expires: Option<Timestamp>,
}

struct Bearer {
    plugin: ExecConfig,
    header: HeaderValue,
    renew_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: PluginCredentials,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PluginCredentials {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

impl PluginLogin {
    /// Takes the plugin out of `config`, and runs it once. A client made from `config` must then be [signed](Self::sign).
    pub async fn new(config: &mut Config) -> Result<Self, ReadError> {
        let user = &mut config.auth_info;
        let has_token = user.token.is_some() || user.token_file.is_some();
        let Some(plugin) = user.exec.take().filter(|_| !has_token) else { return Ok(Self::default()) };
        let credentials = run(&plugin).await?;
        let mut login = Self::default();
        if let Some((certificate, key)) =
            credentials.client_certificate_data.as_ref().zip(credentials.client_key_data.as_ref())
        {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
            login.certificate_expires = credentials.expiration_timestamp;
        }
        if credentials.token.is_some() {
            login.bearer = Some(Arc::new(Mutex::new(Bearer::new(plugin, credentials)?)));
        }
        Ok(login)
    }

    /// A client that sends the token with each request, and has it renewed in time.
    pub fn sign(&self, client: Client) -> Client {
        let Some(bearer) = self.bearer.clone() else { return client.with_valid_until(self.certificate_expires) };
        let namespace = client.default_namespace().to_owned();
        let service = tower::service_fn(move |mut request: Request<Body>| {
            let (client, bearer) = (client.clone(), bearer.clone());
            async move {
                let header = bearer.lock().await.header().await.map_err(|error| kube::Error::Service(error.into()))?;
                request.headers_mut().insert(AUTHORIZATION, header);
                client.send(request).await
            }
        });
        Client::new(service, namespace).with_valid_until(self.certificate_expires)
    }
}

impl Bearer {
    fn new(plugin: ExecConfig, credentials: PluginCredentials) -> Result<Self, ReadError> {
        let header = credentials.token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
        let mut header = header.ok_or_else(|| problem("gave no usable token"))?;
        header.set_sensitive(true);
        let margin = |expiry: Timestamp| (expiry.duration_since(Timestamp::now()) / 2).min(MARGIN);
        let renew_at = credentials.expiration_timestamp.and_then(|expiry| expiry.checked_sub(margin(expiry)).ok());
        Ok(Self { plugin, header, renew_at })
    }

    async fn header(&mut self) -> Result<HeaderValue, ReadError> {
        if self.renew_at.is_some_and(|moment| moment <= Timestamp::now()) {
            *self = Self::new(self.plugin.clone(), run(&self.plugin).await?)?;
        }
        Ok(self.header.clone())
    }
}

/// No error quotes the plugin's arguments, environment or standard output, where the credentials are.
async fn run(plugin: &ExecConfig) -> Result<PluginCredentials, ReadError> {
    let interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && stdin().is_terminal();
    if plugin.interactive_mode == Some(ExecInteractiveMode::Always) && !interactive {
        return Err(problem("needs a terminal, and standard input is none"));
    }
    let mut spec = json!({"interactive": interactive});
    if plugin.provide_cluster_info {
        spec["cluster"] = json!(plugin.cluster);
    }
    let request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec});
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let mut command = Command::new(plugin.command.as_deref().unwrap_or_default());
    command.args(plugin.args.iter().flatten()).envs(variables).env("KUBERNETES_EXEC_INFO", request.to_string());
    // Even with no terminal, a plugin may print an address at which to log in.
    command.stdin(if interactive { Stdio::inherit() } else { Stdio::null() }).stderr(Stdio::inherit());
    let process = command.stdout(Stdio::piped()).kill_on_drop(true).spawn();
    let hint = plugin.install_hint.as_deref().unwrap_or_default();
    let broken = |cause| problem(format!("cannot be started: {cause}. {hint}").trim_end_matches(['.', ' ']));
    let output = within(PLUGIN_TIMEOUT, process.map_err(broken)?.wait_with_output()).await;
    let output =
        output.map_err(|_| problem(&format!("gave no answer in {}s", PLUGIN_TIMEOUT.as_secs())))?.map_err(broken)?;
    if !output.status.success() {
        return Err(problem(&format!("failed ({})", output.status)));
    }
    // kubectl takes YAML too.
    let reply: Result<ExecCredential, _> = serde_saphyr::from_slice(&output.stdout);
    reply.map(|reply| reply.status).map_err(|_| problem("printed something that is not an ExecCredential"))
}

fn problem(what: &str) -> ReadError {
    ReadError::Unreachable(format!("the credential plugin {what}"))
}
