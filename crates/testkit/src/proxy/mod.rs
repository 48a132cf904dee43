//! A proxy between the operator and the API server, through which a test can break their conversation.
//!
//! It runs in the test's process, on loopback. Until it is told otherwise, it passes everything on.

mod interception;
mod sent;
mod watches;

use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use axum::serve::ListenerExt;
use futures::stream;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use kube::config::KubeConfigOptions;
use kube::{Client, Config};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub use self::interception::{Answered, Caught, Interception};
use self::interception::{Trap, Verdict};
pub use self::sent::Sent;
pub use self::watches::WatchEnd;
use self::watches::Watches;
use crate::patience::poll;
use crate::{ApiServer, Sandbox, lab};

/// A way to the API server for one operator. See [`Sandbox::operator_behind`].
pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: PathBuf,
    server: JoinHandle<()>,
}

struct Shared {
    upstream: Client,
    log: Mutex<Vec<Arc<Sent>>>,
    trap: Mutex<Option<Trap>>,
    watches: Watches,
}

impl Sandbox {
    /// Starts a proxy in front of the lab's API server.
    pub async fn proxy(&self) -> Proxy {
        Proxy::start(self, lab::PORT).await
    }

    /// Starts a proxy in front of an API server of the test's own.
    pub async fn proxy_to(&self, server: &ApiServer<'_>) -> Proxy {
        Proxy::start(self, server.port).await
    }
}

impl Proxy {
    async fn start(sandbox: &Sandbox, upstream_port: u16) -> Self {
        let upstream = connect(sandbox, upstream_port).await;
        let shared =
            Arc::new(Shared { upstream, log: Mutex::default(), trap: Mutex::default(), watches: Watches::default() });
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a free port");
        let address = listener.local_addr().expect("a bound port");
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "proxy",
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{address}")}}],
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "namespace": sandbox.namespace()}}],
        });
        let kubeconfig = sandbox.write(&format!("proxy-{}.kubeconfig", address.port()), kubeconfig.to_string());

        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let router = Router::new().fallback(handle).with_state(shared.clone());
        let server = tokio::spawn(async { axum::serve(listener, router).await.expect("serving never ends") });
        Self { shared, kubeconfig, server }
    }

    pub(crate) fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// Hands the test each request that is `wanted`, until the interception is dropped or another begins.
    pub fn intercept(&self, wanted: fn(&Sent) -> bool) -> Interception {
        let (trap, interception) = Trap::set(wanted);
        *lock(&self.shared.trap) = Some(trap);
        interception
    }

    /// Delivers the events of these watches, named by plural, this much late, and the others' on time. It applies to
    /// events that are already waiting.
    pub fn delay_watches(&self, resources: &[&str], by: Duration) {
        self.shared.watches.delay(resources, by);
    }

    /// Keeps back the events of these watches, until [`release_watches`](Self::release_watches).
    pub fn hold_watches(&self, resources: &[&str]) {
        self.delay_watches(resources, Duration::from_hours(1));
    }

    /// Ends any delay. What was waiting comes one event at a time, so that the operator can act on each stale state.
    pub fn release_watches(&self) {
        self.delay_watches(&[], Duration::ZERO);
    }

    /// Ends every open watch, and with it the events that were waiting. Returns how many watches there were.
    pub fn end_watches(&self, how: WatchEnd) -> usize {
        self.shared.watches.end(how)
    }

    /// Waits until a change has been kept from the operator by a delay.
    pub async fn until_event_delayed(&self) {
        poll(async || self.shared.watches.has_delayed().then_some(())).await.expect("no event was ever delayed");
    }

    /// Every request that has arrived since then, in order.
    pub fn requests_since(&self, then: Instant) -> Vec<Arc<Sent>> {
        lock(&self.shared.log).iter().filter(|sent| sent.at >= then).cloned().collect()
    }

    /// Waits until a request that is `wanted` has arrived since then.
    pub async fn until_request(&self, then: Instant, wanted: impl Fn(&Sent) -> bool) {
        let found = poll(async || self.requests_since(then).iter().any(|sent| wanted(sent)).then_some(())).await;
        found.expect("the request never came");
    }

    /// Waits until every event has been delivered.
    pub async fn until_caught_up(&self) {
        poll(async || self.shared.watches.is_caught_up().then_some(())).await.expect("the watches never caught up");
    }

    /// Waits until the operator has asked for nothing but its Lease for this long.
    pub async fn until_quiet(&self, length: Duration) {
        let began = Instant::now();
        let is_quiet = || {
            let last = self.requests_since(began).into_iter().rfind(|sent| !sent.is_lease());
            last.map_or(began, |sent| sent.at).elapsed() >= length
        };
        poll(async || is_quiet().then_some(())).await.expect("the operator never came to rest");
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// A client that goes by the operator's name, and adds nothing of its own.
async fn connect(sandbox: &Sandbox, port: u16) -> Client {
    let mut kubeconfig = sandbox.lab.kubeconfig(sandbox.namespace());
    sandbox.lab.add_context(&mut kubeconfig, "upstream", port, sandbox.namespace());
    let kubeconfig = serde_json::from_value(kubeconfig).expect("a kubeconfig of ours");
    let options = KubeConfigOptions { context: Some("upstream".into()), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await.expect("the lab's kubeconfig");
    config.auth_info.impersonate = Some(lab::OPERATOR_USER.into());
    config.auth_info.impersonate_groups = Some(vec!["system:masters".into()]);
    (config.proxy_url, config.default_retry, config.disable_compression) = (None, false, true);
    Client::try_from(config).expect("a client for the lab")
}

async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let Some(sent) = Sent::read(request).await.map(Arc::new) else { return hang_up() };
    lock(&shared.log).push(sent.clone());
    let verdict = lock(&shared.trap).as_ref().and_then(|trap| trap.spring(&sent, &shared.upstream));
    if let Some(verdict) = verdict {
        match verdict.await {
            Ok(Verdict::Pass) => {}
            Ok(Verdict::Answer(response)) => return response,
            Err(_) => return hang_up(),
        }
    }
    let Some(response) = forward(&shared.upstream, &sent).await else { return hang_up() };
    if sent.is_watch() && response.status().is_success() {
        response.map(|events| shared.watches.relay(sent.resource(), events))
    } else {
        response
    }
}

/// The API server's response, if there was one.
async fn forward(upstream: &Client, sent: &Sent) -> Option<Response> {
    let (head, body) = upstream.send(sent.to_request()).await.ok()?.into_parts();
    let mut response = Response::new(Body::new(body));
    *response.status_mut() = head.status;
    response.headers_mut().extend(head.headers.get(CONTENT_TYPE).map(|kind| (CONTENT_TYPE, kind.clone())));
    Some(response)
}

/// A body that fails makes the server close the connection.
fn hang_up() -> Response {
    let failure = stream::iter([Err::<Vec<u8>, _>(io::Error::from(io::ErrorKind::ConnectionAborted))]);
    let mut response = Response::new(Body::from_stream(failure));
    *response.status_mut() = StatusCode::BAD_GATEWAY;
    response
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}
