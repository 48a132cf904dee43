//! `metrics.k8s.io`, served from the test's own process and registered as a real APIService.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::patience::poll;
use crate::{Object, Sandbox};

const API_SERVICE: &str = "apiservice/v1beta1.metrics.k8s.io";
const GROUP_VERSION: &str = "metrics.k8s.io/v1beta1";

/// The PodMetrics to serve.
type Pods = Mutex<Vec<Value>>;

/// The lab's metrics server. There is one at a time, and it is unregistered however the test ends: an APIService with
/// nobody behind it breaks discovery, and keeps every namespace from being deleted.
pub struct Metrics<'a> {
    sandbox: &'a Sandbox,
    pods: Arc<Pods>,
    port: u16,
    janitor: Child,
}

impl Sandbox {
    /// Starts a metrics server that knows no pod yet, and waits until the API server passes requests on to it.
    pub async fn metrics(&self) -> Metrics<'_> {
        let turn = File::create(self.lab.path("metrics.lock")).expect("a file in the lab's folder");
        poll(async || turn.try_lock().ok()).await.expect("another test never gave up the metrics server");

        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let port = listener.local_addr().expect("a bound socket").port();
        let metrics = Metrics { sandbox: self, pods: Arc::default(), port, janitor: self.janitor(turn) };
        let (tls, pods) = (self.tls(), Arc::downgrade(&metrics.pods));
        thread::spawn(move || serve(&listener, &tls, &pods));

        // The API server shares our network.
        let service = json!({"type": "ExternalName", "externalName": "localhost"});
        self.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "metrics"}, "spec": service}))
            .await;
        self.apply(json!({
            "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
            "metadata": {"name": "v1beta1.metrics.k8s.io"},
            "spec": {
                "group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
                "service": {"namespace": self.namespace(), "name": "metrics", "port": port},
                "insecureSkipTLSVerify": true,
            },
        }))
        .await;
        self.until(API_SERVICE, |service| service.condition("Available")["status"] == "True").await;
        metrics
    }

    /// A process that unregisters the server once its input closes, as it does even if the test is killed. It holds the
    /// lock until then, and has its own process group so that Ctrl-C passes it by.
    fn janitor(&self, turn: File) -> Child {
        let script = format!("read -r _; kubectl delete {API_SERVICE} --ignore-not-found --request-timeout=1m");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).env("KUBECONFIG", self.path("kubeconfig")).env("KUBECACHEDIR", self.path("cache"));
        shell.stdin(Stdio::piped()).stdout(turn).process_group(0).spawn().expect("a shell")
    }

    pub(crate) fn tls(&self) -> Arc<ServerConfig> {
        let certificate = CertificateDer::from_pem_file(self.lab.path("server.crt")).expect("the lab's certificate");
        let key = PrivateKeyDer::from_pem_file(self.lab.path("server.key")).expect("the lab's key");
        #[expect(deprecated, reason = "the binary uses ring too")]
        let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().expect("ring's own versions");
        let config = builder.with_no_client_auth().with_single_cert(vec![certificate], key);
        Arc::new(config.expect("the lab's key pair"))
    }
}

impl Metrics<'_> {
    /// From now on, reports these pods and no others, each with the CPU use of its `container`.
    pub fn report(&self, container: &str, usage: &[(&str, &str)]) {
        let pod = |(name, cpu): &(&str, &str)| {
            json!({
                "metadata": {"name": name, "namespace": self.sandbox.namespace()},
                "window": "15s",
                "containers": [{"name": container, "usage": {"cpu": cpu, "memory": "1Mi"}}],
            })
        };
        *self.pods.lock().expect("a live server") = usage.iter().map(pod).collect();
    }
}

impl Drop for Metrics<'_> {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.janitor.wait();
        // The server ends at its next connection once the pods are gone.
        self.pods = Arc::default();
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(listener: &TcpListener, tls: &Arc<ServerConfig>, pods: &Weak<Pods>) {
    for stream in listener.incoming().flatten() {
        let Some(pods) = pods.upgrade() else { return };
        let (tls, pods) = (tls.clone(), pods.lock().expect("a live test").clone());
        thread::spawn(move || answer(stream, tls, pods));
    }
}

fn answer(stream: TcpStream, tls: Arc<ServerConfig>, pods: Vec<Value>) -> io::Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    let mut stream = StreamOwned::new(ServerConnection::new(tls).map_err(io::Error::other)?, stream);
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let (status, body) =
        route(path, pods).map_or(("404 Not Found", String::new()), |body| ("200 OK", body.to_string()));
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", body.len());
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}")?;
    stream.conn.send_close_notify();
    stream.flush()
}

/// Selectors are ignored, so a client has to pick its own pods.
fn route(path: &str, mut pods: Vec<Value>) -> Option<Value> {
    let rest = path.strip_prefix("/apis/")?.strip_prefix(GROUP_VERSION)?;
    if rest.is_empty() {
        let resource =
            json!({"name": "pods", "singularName": "", "namespaced": true, "kind": "PodMetrics", "verbs": ["list"]});
        return Some(
            json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": GROUP_VERSION, "resources": [resource]}),
        );
    }
    let namespace = rest.strip_prefix("/namespaces/")?.strip_suffix("/pods")?;
    pods.retain(|pod| pod["metadata"]["namespace"] == namespace);
    for pod in &mut pods {
        pod["timestamp"] = json!(Timestamp::now());
    }
    Some(json!({"apiVersion": GROUP_VERSION, "kind": "PodMetricsList", "metadata": {}, "items": pods}))
}
