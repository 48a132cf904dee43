//! The `http` driver against a server on loopback, with and without TLS.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{IpAddr, SocketAddr, TcpListener},
    sync::{Arc, Mutex, mpsc},
    thread,
};

use rustls::{
    RootCertStore, ServerConfig, ServerConnection, StreamOwned, crypto::CryptoProvider, server::WebPkiClientVerifier,
};
use serde_json::{Value, json};
use trueup_api::{Debt, DriverSpec, Undo};
use trueup_drivers::{Backend, Endpoint, LookupError, Namespace, Pick, RolledPod, SecretData};
use trueup_plan::{Answer, Call, Ending, PodRef, Purpose};

const HOST: &str = "web-0.web.shop.svc";

/// A namespace of one pod, which gives every request the same reply.
struct App {
    address: SocketAddr,
    requests: Mutex<mpsc::Receiver<String>>,
    secrets: BTreeMap<&'static str, SecretData>,
    is_gone: bool,
}

impl Namespace for App {
    fn name(&self) -> &'static str {
        "shop"
    }

    fn members(&self) -> Vec<RolledPod> {
        Vec::new()
    }

    async fn pod_at(&self, ip: IpAddr, _: u16) -> Result<Endpoint, LookupError> {
        Err(LookupError::Gone(ip.to_string()))
    }

    async fn pod(&self, pod: &PodRef, _: u16) -> Result<Endpoint, LookupError> {
        if self.is_gone {
            Err(LookupError::Gone(pod.name.clone()))
        } else {
            Ok(Endpoint::Pod { address: self.address, host: HOST.into() })
        }
    }

    async fn service(&self, name: &str, _: u16, _: Pick) -> Result<Endpoint, LookupError> {
        Ok(Endpoint::Pod { address: self.address, host: format!("{name}.shop.svc") })
    }

    async fn backends(&self, name: &str, port: u16) -> Result<Vec<Backend>, LookupError> {
        let endpoint = self.service(name, port, Pick::AnyRunning).await?;
        Ok(vec![Backend { pod: name.into(), endpoint, is_ready: true, is_terminating: false, is_served: true }])
    }

    async fn secret(&self, name: &str) -> Result<SecretData, LookupError> {
        self.secrets.get(name).cloned().ok_or_else(|| LookupError::Gone(format!("Secret {name}")))
    }
}

fn use_ring() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "the binary uses ring too")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().unwrap().clone()
}

fn serve(mut stream: impl Read + Write, reply: &str, requests: &mpsc::Sender<String>) {
    let head = BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    if !head.is_empty() {
        let (status, body) = reply.split_once('|').unwrap_or((reply, ""));
        let _test_is_over = requests.send(head.join("\n"));
        let _client_left = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    }
}

impl App {
    /// `reply` is the rest of the status line, any headers, and after a `|` the body.
    fn replying(reply: &str) -> Self {
        Self::start(reply, None)
    }

    fn start(reply: &str, tls: Option<Arc<ServerConfig>>) -> Self {
        use_ring();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, reply, (sender, requests)) = (listener.local_addr().unwrap(), reply.to_owned(), mpsc::channel());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                match &tls {
                    None => serve(stream, &reply, &sender),
                    Some(tls) => {
                        serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), &reply, &sender);
                    }
                }
            }
        });
        Self { address, requests: requests.into(), secrets: BTreeMap::new(), is_gone: false }
    }

    fn with_secret(mut self, name: &'static str, data: &[(&str, &str)]) -> Self {
        self.secrets.insert(name, data.iter().map(|(key, value)| ((*key).into(), value.as_bytes().into())).collect());
        self
    }

    async fn call(&self, driver: Option<&DriverSpec>, call: Call) -> Answer {
        trueup_drivers::call(driver, &call, self).await
    }

    async fn gate(&self, settings: Value) -> Answer {
        self.call(Some(&driver(settings)), Call::Gate { pod: pod(), purpose: Purpose::Replace }).await
    }

    async fn debt(&self, driver: &DriverSpec) -> Debt {
        match self.call(Some(driver), Call::Drain { pod: pod(), purpose: Purpose::Replace, debts: Vec::new() }).await {
            Answer::Owe(debt) => debt,
            other => panic!("a drain must be recorded first, but it answered {other:?}"),
        }
    }

    async fn drain(&self) -> Answer {
        let driver = driver(json!({}));
        let debts = vec![self.debt(&driver).await];
        assert_eq!(self.received(), Vec::<String>::new());
        self.call(Some(&driver), Call::Drain { pod: pod(), purpose: Purpose::Replace, debts }).await
    }

    async fn undo(&self, recorded: Value, current: Option<Value>) -> Answer {
        let debt = self.debt(&driver(recorded)).await;
        self.call(current.map(driver).as_ref(), Call::Undo { pod: pod(), debt, ending: Ending::Abandoned }).await
    }

    fn received(&self) -> Vec<String> {
        self.requests.lock().unwrap().try_iter().collect()
    }
}

fn pod() -> PodRef {
    PodRef { name: "web-0".into(), ordinal: 0, uid: "1234".into() }
}

fn driver(settings: Value) -> DriverSpec {
    let mut http =
        json!({"port": 80, "gate": {"path": "/safe"}, "drain": {"path": "/drain"}, "undo": {"path": "/drain"}});
    http.as_object_mut().unwrap().extend(serde_json::from_value::<BTreeMap<String, Value>>(settings).unwrap());
    serde_json::from_value(json!({"http": http})).unwrap()
}

#[track_caller]
fn assert_failed(answer: &Answer, text: &str) {
    assert!(matches!(answer, Answer::Failed(why) if why.contains(text)), "{answer:?}");
}

#[tokio::test]
async fn only_200_and_204_mean_drained() {
    for status in [200, 201, 203, 204, 206, 304, 400, 404, 500] {
        let answer = App::replying(&format!("{status} Whatever")).drain().await;
        assert_eq!(answer == Answer::Yes, [200, 204].contains(&status), "{status}: {answer:?}");
    }
    assert_failed(&App::replying("nonsense").drain().await, "the drain hook failed");
}

#[tokio::test]
async fn a_proxy_that_gives_up_on_a_drain_is_no_answer_from_the_hook() {
    assert_failed(&App::replying("502 Bad Gateway").drain().await, "answered 502");
    assert_failed(&App::replying("504 Gateway Timeout").drain().await, "answered 504");
    assert!(matches!(App::replying("500 Oops").drain().await, Answer::No(_)));
}

#[tokio::test]
async fn a_202_may_say_how_much_is_left() {
    let huge = "x".repeat(1 << 20);
    for (body, remaining) in [
        (r#"{"remaining": 7}"#, Some(7.into())),
        (r#"{"remaining": 0.5}"#, trueup_api::Amount::new(0.5)),
        (r#"{"remaining": -1}"#, None),
        ("", None),
        (&huge, None),
    ] {
        assert_eq!(App::replying(&format!("202 Accepted|{body}")).drain().await, Answer::NotYet { remaining });
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = App::replying("200 OK");
    let app = App::replying(&format!("307 Moved\r\nLocation: http://{}/", elsewhere.address));
    assert_eq!(app.gate(json!({})).await, Answer::No("the gate hook answered 307 to GET /safe, port 80".into()));
    assert!(elsewhere.received().is_empty());
}

#[tokio::test]
async fn no_path_or_server_name_changes_where_a_call_goes() {
    let (app, elsewhere) = (App::replying("200 OK"), App::replying("200 OK"));
    for path in
        [format!("//{}/", elsewhere.address), format!("/@{}/", elsewhere.address), format!("/\\{}", elsewhere.address)]
    {
        assert_eq!(app.gate(json!({"gate": {"path": path}})).await, Answer::Yes);
    }
    for name in ["127.0.0.1", "2130706433", "0x7f.1"] {
        assert_failed(&app.gate(json!({"tls": {"secretName": "ca", "serverName": name}})).await, "not a DNS name");
    }
    assert_eq!((app.received().len(), elsewhere.received().len()), (3, 0));
}

#[tokio::test]
async fn credentials_are_sent_and_never_shown() {
    let app = App::replying("200 OK")
        .with_secret("token", &[("token", "s3cret\n")])
        .with_secret("basic", &[("username", "a"), ("password", "b")])
        .with_secret("broken", &[("token", "s3cret\r\nX-Injected: 1")])
        .with_secret("key", &[("apiKey", "aWQ6a2V5")])
        .with_secret("empty", &[]);
    let with = |name: &str| json!({"credentials": {"secretName": name}});
    for (name, header) in [
        ("token", "authorization: Bearer s3cret"),
        ("basic", "authorization: Basic YTpi"),
        ("key", "authorization: ApiKey aWQ6a2V5"),
    ] {
        assert_eq!(app.gate(with(name)).await, Answer::Yes);
        assert!(app.received()[0].lines().any(|line| line == header));
    }
    assert_failed(&app.gate(with("broken")).await, "the credentials don't fit in a header");
    assert_failed(&app.gate(with("empty")).await, "neither token");
    assert_failed(&app.gate(with("absent")).await, "Secret absent does not exist");
    assert!(app.received().is_empty());
}

#[tokio::test]
async fn tls_trusts_only_the_secrets_authority_and_presents_its_key() {
    let ring = use_ring();
    let identity = |name: &str| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let (server, client, stranger) = (identity(HOST), identity("trueup"), identity(HOST));
    let mut clients = RootCertStore::empty();
    clients.add(client.cert.der().clone()).unwrap();
    let config = ServerConfig::builder_with_provider(ring.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(WebPkiClientVerifier::builder_with_provider(clients.into(), ring).build().unwrap())
        .with_single_cert(vec![server.cert.der().clone()], server.signing_key.serialize_der().try_into().unwrap());
    let (certificate, key) = (client.cert.pem(), client.signing_key.serialize_pem());
    let app = App::start("200 OK", Some(config.unwrap().into()))
        .with_secret("right", &[("ca.crt", &server.cert.pem()), ("tls.crt", &certificate), ("tls.key", &key)])
        .with_secret("wrong", &[("ca.crt", &stranger.cert.pem()), ("tls.crt", &certificate), ("tls.key", &key)])
        .with_secret("anonymous", &[("ca.crt", &server.cert.pem())])
        .with_secret("garbled", &[("ca.crt", "not a certificate")]);
    let with = |name: &str| json!({"tls": {"secretName": name}});

    assert_failed(&app.gate(with("wrong")).await, "invalid peer certificate");
    assert_failed(&app.gate(with("anonymous")).await, "the gate hook failed");
    assert_failed(&app.gate(with("garbled")).await, "no usable ca.crt");
    assert_failed(
        &app.gate(json!({"tls": {"secretName": "right", "serverName": "other"}})).await,
        "not valid for name",
    );
    assert!(app.received().is_empty());
    assert_eq!(app.gate(with("right")).await, Answer::Yes);
}

#[tokio::test]
async fn a_debt_says_whether_it_outlives_the_pod() {
    let app = App::replying("200 OK");
    for (settings, undo) in [
        (json!({}), Undo::WhilePodLives),
        (json!({"service": "admin"}), Undo::Always),
        (json!({"undo": null}), Undo::Impossible),
    ] {
        assert_eq!(app.debt(&driver(settings)).await.undo, undo);
    }
}

#[tokio::test]
async fn an_undo_follows_a_mended_path_but_not_another_target() {
    let app = App::replying("204 No Content");
    let mended = json!({"undo": {"path": "/mended"}});
    let moved = json!({"undo": {"path": "/mended"}, "service": "admin"});
    for (current, path) in [(None, "/drain"), (Some(mended), "/mended"), (Some(moved), "/drain")] {
        assert_eq!(app.undo(json!({}), current).await, Answer::Yes);
        let request = &app.received()[0];
        assert!(request.starts_with(&format!("DELETE {path} ")) && request.contains(HOST), "{request}");
    }
}

#[tokio::test]
async fn an_undo_is_done_when_its_target_is_gone_and_not_when_its_secret_is() {
    let mut app = App::replying("202 Accepted");
    assert_eq!(
        app.undo(json!({}), None).await,
        Answer::No("the undo hook answered 202 to DELETE /drain, port 80".into())
    );
    assert_failed(&app.undo(json!({"credentials": {"secretName": "absent"}}), None).await, "Secret absent");
    app.is_gone = true;
    assert_eq!(app.undo(json!({}), None).await, Answer::Yes);
    assert_failed(&app.gate(json!({})).await, "web-0 does not exist");
}
