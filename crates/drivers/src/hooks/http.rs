//! The `http` driver: hooks that any application can serve.
//!
//! A hook for a Service goes to a ready pod behind it, and never to the Service's own address. An ExternalName or
//! hand-written endpoints would otherwise let a rollout's author aim the operator outside the namespace.

use std::io::ErrorKind;

use reqwest::{Method, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{net::TcpStream, time::timeout};
use trueup_api::{Duration, Undo, patterns::SERVICE_NAME};
use trueup_plan::{Answer, Drains, Ending, Membership, PodRef, Purpose};

use super::{MAX_OUTPUT, about, leaders_last, progress, reason};
use crate::{
    Contact, ContactProbe, Credentials, Endpoint, Flag, LookupError, Namespace, Pick, Tls, Traits,
    driver::{Driver, DriverReply},
    flags::Parsed,
    transport::{HttpRequest, HttpResponse},
};

const PREDATES_HOOKS: &str = "it predates the container that serves the hooks";

/// Hooks that the application serves over HTTP. Each is optional, and must be safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.gate) || has(self.drain) || has(self.verify) || has(self.leader)",
        "message": "set at least one of gate, drain, verify and leader",
    },
    {"rule": "!has(self.undo) || has(self.drain)", "message": "undo needs a drain to undo"},
    {
        "rule": "!has(self.undo) || !has(self.drain) || has(self.service) || has(self.undo.service) == has(self.drain.service)",
        "message": "drain and undo must both go to the pod, or both to a service",
    },
    {
        "rule": "duration(self.timeout) >= duration('100ms') && duration(self.timeout) <= duration('1m')",
        "message": "timeout must be from 100ms to 1m; a slow drain answers 202",
    },
]))]
pub(crate) struct HttpDriver {
    /// The pod's port, or the Service's for a hook that goes to one.
    #[schemars(range(min = 1))]
    port: u16,

    /// Send the hooks to this Service of the same namespace, and not to the pod. It must have a selector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = SERVICE_NAME))]
    service: Option<String>,

    /// GET before a pod is drained, and again before it is removed. 2xx: go ahead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gate: Option<Hook>,

    /// POST until the pod is drained. 200 or 204: drained. 202: ask again. Anything else: not drained.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    drain: Option<Hook>,

    /// DELETE when a drain is abandoned, until it answers 2xx other than 202. A Service is also told when the step
    /// has succeeded, since it outlives the pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undo: Option<Hook>,

    /// GET once the replacement is available. 2xx: back in service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    verify: Option<Hook>,

    /// GET for each pod that is to go. 2xx: it leads, and so goes last. 401, 403 or 404: an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    leader: Option<Hook>,

    /// Put a refusal's reason, message or error field, or else its last line, into the status. It must then hold no
    /// secret.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    show_reason: bool,

    /// How long one call may take.
    #[serde(default = "default_timeout")]
    timeout: Duration,

    /// Use HTTPS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tls: Option<Tls>,

    /// Authenticate each call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    credentials: Option<Credentials>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Hook {
    /// The path, with a query if any. {pod} and {ordinal} stand for the pod concerned.
    #[schemars(length(max = 1024), regex(pattern = r#"^/[!"$-~]*$"#))]
    path: String,

    /// A Service for this hook alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = SERVICE_NAME))]
    service: Option<String>,

    /// A port for this hook alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    port: Option<u16>,
}

fn default_timeout() -> Duration {
    Duration::from_secs(10)
}

impl Driver for HttpDriver {
    const NAME: &str = "http";
    const FLAGS: &[Flag] = &[
        Flag::PORT,
        Flag::SERVICE,
        Flag::CREDENTIALS,
        Flag::USERNAME,
        Flag::TLS,
        Flag::SERVER_NAME,
        Flag::new("gate", "PATH", hook_at, "GET before each disruption"),
        Flag::new("drain", "PATH", hook_at, "POST until the pod is drained"),
        Flag::new("undo", "PATH", hook_at, "DELETE when a drain is abandoned"),
        Flag::new("verify", "PATH", hook_at, "GET on the replacement"),
        Flag::new("leader", "PATH", hook_at, "GET that succeeds on the pod that goes last"),
    ];

    /// The settings as they were, less the other hooks.
    type Record = Self;

    fn traits(&self) -> Traits {
        let hooks = [&self.gate, &self.drain, &self.undo, &self.verify, &self.leader].into_iter().flatten();
        Traits {
            drains: if self.drain.is_some() { Drains::Served } else { Drains::Nothing },
            verifies: self.verify.is_some(),
            relieves: false,
            membership: Membership::Implicit,
            // A hook may count anything.
            unit: None,
            may_overlap: true,
            services: hooks.filter_map(|hook| self.service_of(hook)).map(Into::into).collect(),
        }
    }

    /// A hook is called only to try the credentials, and then one that merely asks.
    fn contacts(&self) -> Vec<Contact> {
        let mut contacts: Vec<Contact> = Vec::new();
        let Self { verify, gate, leader, drain, undo, .. } = self;
        for (hook, asks) in [(verify, true), (gate, true), (leader, true), (drain, false), (undo, false)] {
            let Some(hook) = hook else { continue };
            let (service, port) = (self.service_of(hook).map(String::from), hook.port.unwrap_or(self.port));
            let probe = if asks && self.credentials.is_some() {
                ContactProbe::Get(hook.path.clone())
            } else {
                ContactProbe::Connect
            };
            if !contacts.iter().any(|known| known.service == service && known.port == port) {
                let (tls, credentials) = (self.tls.clone(), self.credentials.clone());
                contacts.push(Contact { service, port, tls, credentials, probe });
            }
        }
        contacts
    }

    fn check_flags(&self) -> Result<(), &'static str> {
        match self {
            Self { undo: Some(_), drain: None, .. } => Err("--undo needs a --drain to undo"),
            Self { gate: None, drain: None, verify: None, leader: None, .. } => {
                Err("--driver http needs at least one of --gate, --drain, --verify and --leader")
            }
            _ => Ok(()),
        }
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        let Some(hook) = &self.leader else { return Ok(Answer::Yes) };
        let leads = |pod: PodRef| async move {
            let call = HookCall { name: "leader", method: Method::GET, http: self, hook, pod: &pod, header: None };
            if call.is_yet_to_be_added(namespace).await {
                return Ok(false);
            }
            let reply = call.send(namespace).await;
            let is_mistake = reply.as_ref().is_ok_and(|it| matches!(it.status.as_u16(), 401 | 403 | 404));
            match call.judge(reply, |status| status.is_success())? {
                Answer::No(why) if is_mistake => Err(why),
                answer => Ok(answer == Answer::Yes),
            }
        };
        leaders_last(namespace, leads).await
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        let Some(hook) = &self.gate else { return Ok(Answer::Yes) };
        let header = Some(purpose_header(purpose));
        let call = HookCall { name: "gate", method: Method::GET, http: self, hook, pod, header };
        if call.is_yet_to_be_added(namespace).await {
            return Ok(Answer::Yes);
        }
        call.judge(call.send(namespace).await, |status| status.is_success())
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<Self>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let Some(hook) = &self.drain else { return Ok(Answer::Yes) };
        let header = Some(purpose_header(purpose));
        let call = HookCall { name: "drain", method: Method::POST, http: self, hook, pod, header };
        // A drain that has begun shows that the pod had the hook.
        if recorded.is_empty() && call.is_yet_to_be_added(namespace).await {
            return Ok(Answer::Caution(format!("{PREDATES_HOOKS}, and goes undrained")));
        }
        let record = Self { gate: None, drain: None, verify: None, leader: None, ..self.clone() };
        if !recorded.contains(&record) {
            let undo = match self.undo_target() {
                None => Undo::Impossible,
                Some(HookTarget::Pod) => Undo::WhilePodLives,
                Some(HookTarget::Service(_)) => Undo::Always,
            };
            return Ok(Self::owe(undo, &record));
        }
        match call.send(namespace).await {
            Ok(HttpResponse { status: StatusCode::ACCEPTED, body }) => Ok(progress(&body)),
            reply => call.judge(reply, |status| matches!(status, StatusCode::OK | StatusCode::NO_CONTENT)),
        }
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let Some(hook) = &self.verify else { return Ok(Answer::Yes) };
        let call = HookCall { name: "verify", method: Method::GET, http: self, hook, pod, header: None };
        if call.is_yet_to_be_added(namespace).await {
            return Ok(Answer::Caution(PREDATES_HOOKS.into()));
        }
        call.judge(call.send(namespace).await, |status| status.is_success())
    }

    async fn undo(
        current: Option<&Self>,
        record: Self,
        pod: &PodRef,
        ending: Ending,
        namespace: &impl Namespace,
    ) -> DriverReply {
        // The spec may have mended a path or a Secret since. It cannot move the debt to another target.
        let http = current.filter(|current| current.undo_target() == record.undo_target()).unwrap_or(&record);
        let Some(hook) = &http.undo else { return Ok(Answer::Yes) };
        let header = Some(("Trueup-Ending", if ending == Ending::Completed { "Completed" } else { "Abandoned" }));
        let call = HookCall { name: "undo", method: Method::DELETE, http, hook, pod, header };
        match call.send(namespace).await {
            Err(LookupError::Gone(_)) => Ok(Answer::Yes),
            reply => call.judge(reply, |status| status.is_success() && status != StatusCode::ACCEPTED),
        }
    }
}

#[derive(PartialEq)]
enum HookTarget<'a> {
    Pod,
    Service(&'a str),
}

impl HttpDriver {
    /// The Service that a hook goes to, if it doesn't go to the pod.
    fn service_of<'a>(&'a self, hook: &'a Hook) -> Option<&'a str> {
        hook.service.as_deref().or(self.service.as_deref())
    }

    fn undo_target(&self) -> Option<HookTarget<'_>> {
        Some(self.service_of(self.undo.as_ref()?).map_or(HookTarget::Pod, HookTarget::Service))
    }
}

fn hook_at(path: &str) -> Parsed {
    let is_valid =
        path.starts_with('/') && path.len() <= 1024 && path.bytes().all(|b| b.is_ascii_graphic() && b != b'#');
    is_valid
        .then(|| json!({"path": path}))
        .ok_or("must be a path that starts with /, in ASCII with no space or #, such as /drain")
}

fn purpose_header(purpose: Purpose) -> (&'static str, &'static str) {
    ("Trueup-Purpose", purpose.name())
}

struct HookCall<'a> {
    name: &'static str,
    method: Method,
    http: &'a HttpDriver,
    hook: &'a Hook,
    pod: &'a PodRef,
    header: Option<(&'static str, &'static str)>,
}

impl HookCall<'_> {
    /// Whether the pod cannot have the hook: only the newest template has the container with its port, and nothing
    /// listens there. Otherwise the change that adds the hooks could never be rolled out.
    async fn is_yet_to_be_added(&self, namespace: &impl Namespace) -> bool {
        let Self { http, hook, pod, .. } = *self;
        let port = hook.port.unwrap_or(http.port);
        if http.service_of(hook).is_some() || !namespace.predates_port(pod, port) {
            return false;
        }
        let Ok(Endpoint::Pod { address, .. }) = namespace.pod(pod, port).await else { return false };
        let connection = timeout(http.timeout.0.unsigned_abs(), TcpStream::connect(address)).await;
        matches!(connection, Ok(Err(error)) if error.kind() == ErrorKind::ConnectionRefused)
    }

    /// [`LookupError::Gone`] is about the hook's target alone, and never about a Secret.
    async fn send(&self, namespace: &impl Namespace) -> Result<HttpResponse, LookupError> {
        let Self { http, hook, pod, .. } = *self;
        let port = hook.port.unwrap_or(http.port);
        let endpoint = match http.service_of(hook) {
            Some(service) => namespace.service(service, port, Pick::Serving).await?,
            None => namespace.pod(pod, port).await?,
        };
        let request = HttpRequest {
            method: self.method.clone(),
            endpoint,
            path: about(&hook.path, pod),
            headers: [("Trueup-Pod", &*pod.name), ("Trueup-Pod-Uid", &*pod.uid)]
                .into_iter()
                .chain(self.header)
                .collect(),
            body: None,
            max_body: MAX_OUTPUT,
            timeout: http.timeout.0.unsigned_abs(),
            tls: http.tls.as_ref(),
            credentials: http.credentials.as_ref(),
        };
        request.send(namespace).await.map_err(LookupError::Unusable)
    }

    fn judge(&self, reply: Result<HttpResponse, LookupError>, is_yes: fn(StatusCode) -> bool) -> DriverReply {
        let Self { name, method, hook, http, .. } = self;
        // A query may hold a key.
        let path = hook.path.split('?').next().unwrap_or_default();
        let request = format!("{method} {path}, port {}", hook.port.unwrap_or(http.port));
        match reply {
            Ok(response) if is_yes(response.status) => Ok(Answer::Yes),
            Ok(HttpResponse { status, body }) => {
                let reason = reason(&body, http.show_reason);
                let why = format!("the {name} hook answered {} to {request}{reason}", status.as_u16());
                // A proxy has given up on the hook, which may yet do as it was told.
                let is_proxys = matches!(status, StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT);
                if is_proxys && method != Method::GET { Err(why) } else { Ok(Answer::No(why)) }
            }
            Err(error) => Err(format!("the {name} hook failed ({request}): {error}")),
        }
    }
}
