//! The `elasticsearch` driver against a scripted server on loopback, for what a real cluster won't do on demand. The
//! answers have the shapes that Elasticsearch documents.

mod tests;
mod upgrades;

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{IpAddr, SocketAddr, TcpListener},
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, crypto::CryptoProvider};
use serde_json::{Value, json};
use trueup_api::{Debt, DriverSpec};
use trueup_drivers::{Backend, Endpoint, LookupError, Mount, Namespace, Pick, RolledPod, SecretData, SetPod};
use trueup_plan::{Answer, Call, Ending, PodRef, Purpose};

const HOST: &str = "search.db.svc";
const EXCLUDE: &str = "cluster.routing.allocation.exclude._id";
const WRITE: &str = "PUT /_cluster/settings";
const SETTINGS: &str = "GET /_cluster/settings";
const SHARDS: &str = "GET /_cat/shards";
const NODES: &str = "GET /_cat/nodes";
const STATE: &str = "GET /_cluster/state/metadata/NONE*";
const DISKS: &str = "GET /_nodes/id-0/stats/fs";
const ELECTED_DISKS: &str = "GET /_nodes/id-1/stats/fs";
const CONFIGURED: &str = "GET /_nodes/id-1/settings";
const SNAPSHOTS: &str = "GET /_snapshot/_status";
const EXPLAIN: &str = "POST /_cluster/allocation/explain";

/// What the server answers. It stores settings, and acts on none.
#[derive(Default)]
struct Script {
    answers: BTreeMap<&'static str, Value>,
    /// By index name.
    explanations: BTreeMap<&'static str, Value>,
    /// A request, and the status and body that it gets instead.
    fault: Option<(&'static str, u16, &'static str)>,
    authorization: Option<&'static str>,
}

impl Script {
    fn answer(&mut self, request: &str, authorization: Option<&str>, body: &Value) -> (u16, String) {
        if self.authorization != authorization {
            return (401, json!({"error": {"type": "security_exception", "reason": authorization}}).to_string());
        }
        let answer = match (request, self.fault) {
            (_, Some((faulty, status, body))) if faulty == request => return (status, body.into()),
            (EXPLAIN, _) if body["shard"].is_u64() => self.explanations.get(body["index"].as_str().unwrap()).cloned(),
            (WRITE, _) => {
                let stored = self.answers.get_mut(SETTINGS).unwrap()["persistent"].as_object_mut().unwrap();
                stored.extend(body["persistent"].as_object().unwrap().clone());
                stored.retain(|_, value| !value.is_null());
                Some(json!({"acknowledged": true}))
            }
            _ => self.answers.get(request).cloned(),
        };
        answer.map_or((400, String::new()), |answer| (200, answer.to_string()))
    }
}

fn use_ring() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "the binary uses ring too")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().unwrap().clone()
}

fn serve(stream: impl Read + Write, script: &Mutex<Script>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let head: Vec<String> = (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(line) = head.first() else { return Ok(()) };
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let request = line.trim_end_matches(" HTTP/1.1").split('?').next().unwrap();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let (status, body) = script.lock().unwrap().answer(request, header("authorization"), &body);
    write!(stream.get_mut(), "HTTP/1.1 {status} -\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

/// Pods `es-0` to `es-2`, whose nodes are a data node, the elected manager and another manager. `es-0` is to go.
struct Search {
    address: SocketAddr,
    /// Where the Service leads, unless it is gone.
    service: Option<SocketAddr>,
    /// What is found at a pod's address.
    pods: Pods,
    script: Arc<Mutex<Script>>,
    secrets: BTreeMap<&'static str, SecretData>,
    spec: Value,
    /// Where each pod has a claim mounted. The nodes keep their data under `/data`.
    claim: Option<&'static str>,
    /// How many of the pods are the rollout's.
    members: u8,
    never_ready: bool,
    /// The image that `es-0` runs, and the template's.
    images: (&'static str, &'static str),
    debts: Vec<Debt>,
}

enum Pods {
    Gone,
    Unreadable,
    At(SocketAddr),
}

impl Namespace for Search {
    fn name(&self) -> &'static str {
        "db"
    }

    fn members(&self) -> Vec<RolledPod> {
        let member = |ordinal: u8| RolledPod {
            preference: None,
            name: format!("es-{ordinal}"),
            uid: format!("uid-{ordinal}"),
            ips: vec![[0xfd00, 0, 0, 0, 0, 0, 0, ordinal.into()].into(), [10, 0, 0, ordinal].into()],
            ready_for: None,
            never_ready: self.never_ready,
            mounts: self.claim.iter().map(|path| Mount { path: (*path).into(), persistent: true }).collect(),
        };
        (0..self.members).map(member).collect()
    }

    async fn set_pods(&self) -> Result<Vec<SetPod>, LookupError> {
        let (now, next) = self.images;
        let pod = |RolledPod { name, ips, .. }| SetPod {
            set: "es".into(),
            ips,
            is_outdated: true,
            images: [("es".into(), if name == "es-0" { now } else { "search:8.19.0" }.into())].into(),
            name,
            next_images: [("es".into(), next.into())].into(),
        };
        Ok(self.members().into_iter().map(pod).collect())
    }

    async fn pod(&self, pod: &PodRef, _: u16) -> Result<Endpoint, LookupError> {
        Err(LookupError::Gone(pod.name.clone()))
    }

    async fn pod_at(&self, ip: IpAddr, _: u16) -> Result<Endpoint, LookupError> {
        match self.pods {
            Pods::Gone => Err(LookupError::Gone(ip.to_string())),
            Pods::Unreadable => Err(LookupError::Unusable("cannot list pods".into())),
            Pods::At(address) => Ok(Endpoint::Pod { address, host: HOST.into() }),
        }
    }

    async fn service(&self, name: &str, _: u16, _: Pick) -> Result<Endpoint, LookupError> {
        let address = self.service.ok_or_else(|| LookupError::Gone(format!("Service {name}")))?;
        Ok(Endpoint::Pod { address, host: HOST.into() })
    }

    async fn backends(&self, name: &str, port: u16) -> Result<Vec<Backend>, LookupError> {
        let endpoint = self.service(name, port, Pick::AnyRunning).await?;
        Ok(vec![Backend { pod: name.into(), endpoint, is_ready: true, is_terminating: false, is_served: true }])
    }

    async fn secret(&self, name: &str) -> Result<SecretData, LookupError> {
        self.secrets.get(name).cloned().ok_or_else(|| LookupError::Gone(format!("Secret {name}")))
    }
}

impl Search {
    fn holding(shards: &[Value]) -> Self {
        let search = Self::start(None);
        search.set(SHARDS, shards.into());
        search
    }

    fn start(tls: Option<Arc<ServerConfig>>) -> Self {
        use_ring();
        let node = |ordinal: u8, roles: &str, master: &str| {
            json!({"id": format!("id-{ordinal}"), "name": format!("es-{ordinal}"), "ip": format!("10.0.0.{ordinal}"),
                   "version": "8.19.0", "node.role": roles, "master": master})
        };
        let metadata = json!({"cluster_uuid": "first", "cluster_coordination": {"last_committed_config": ["id-1"]}});
        let answers = BTreeMap::from([
            (SETTINGS, json!({"persistent": {}, "transient": {}})),
            (SHARDS, json!([])),
            (NODES, json!([node(0, "hs", "-"), node(1, "cdfhilmrstw", "*"), node(2, "cdfhilmrstw", "-")])),
            (STATE, json!({"metadata": metadata})),
            (DISKS, json!({"nodes": {"id-0": {"fs": {"data": [{"path": "/data/nodes/0"}]}}}})),
            (ELECTED_DISKS, json!({"nodes": {"id-1": {"fs": {"data": [{"path": "/data/nodes/0"}]}}}})),
            (CONFIGURED, json!({"nodes": {"id-1": {"settings": {}}}})),
            (SNAPSHOTS, json!({"snapshots": []})),
        ]);
        let script = Arc::new(Mutex::new(Script { answers, ..Script::default() }));
        let (listener, served) = (TcpListener::bind("127.0.0.1:0").unwrap(), script.clone());
        let address = listener.local_addr().unwrap();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let _client_left = match &tls {
                    None => serve(stream, &served),
                    Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), &served),
                };
            }
        });
        let (spec, service, pods) = (json!({"service": "search"}), Some(address), Pods::Gone);
        Self {
            address,
            service,
            pods,
            script,
            secrets: BTreeMap::new(),
            spec,
            claim: None,
            members: 3,
            never_ready: false,
            images: ("search:8.19.0", "search:8.19.0"),
            debts: Vec::new(),
        }
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    fn set(&self, request: &'static str, answer: Value) {
        self.script().answers.insert(request, answer);
    }

    fn edit(&self, request: &str, edit: impl FnOnce(&mut Value)) {
        edit(self.script().answers.get_mut(request).unwrap());
    }

    fn settings(&self) -> Value {
        self.script().answers[SETTINGS]["persistent"].clone()
    }

    fn add_secret(&mut self, name: &'static str, data: &[(&str, &str)]) {
        self.secrets.insert(name, data.iter().map(|(key, value)| ((*key).into(), value.as_bytes().into())).collect());
    }

    async fn call(&self, call: Call) -> Answer {
        let driver: DriverSpec = serde_json::from_value(json!({"elasticsearch": self.spec})).unwrap();
        trueup_drivers::call(Some(&driver), &call, self).await
    }

    async fn gate(&self) -> Answer {
        self.call(Call::Gate { pod: pod(), purpose: Purpose::Replace }).await
    }

    /// Stores each debt and asks again, as the engine does.
    async fn drain(&mut self) -> Answer {
        for _ in 0..5 {
            match self.call(Call::Drain { pod: pod(), purpose: Purpose::Replace, debts: self.debts.clone() }).await {
                Answer::Owe(debt) => self.debts.push(debt),
                answer => return answer,
            }
        }
        panic!("the debts never end: {:?}", self.debts);
    }

    /// Pays the debts, latest first, as the engine does.
    async fn undo(&mut self, ending: Ending) -> Answer {
        while let Some(debt) = self.debts.last().cloned() {
            match self.call(Call::Undo { pod: pod(), debt, ending }).await {
                Answer::Yes => drop(self.debts.pop()),
                answer => return answer,
            }
        }
        Answer::Yes
    }
}

fn pod() -> PodRef {
    PodRef { name: "es-0".into(), ordinal: 0, uid: "uid-0".into() }
}

fn started(index: &str, prirep: &str, ordinal: u8) -> Value {
    json!({"index": index, "shard": "0", "prirep": prirep, "state": "STARTED", "id": format!("id-{ordinal}"),
           "node": format!("es-{ordinal}"), "unassigned.details": null})
}

fn unassigned(index: &str, prirep: &str) -> Value {
    json!({"index": index, "shard": "0", "prirep": prirep, "state": "UNASSIGNED", "id": null, "node": null,
           "unassigned.details": null})
}

/// An explanation whose `question` is answered no, with one node's decision and its decider.
fn explanation(question: &str, decision: &str, decider: &str) -> Value {
    let deciders = json!([{"decider": decider, "explanation": format!("{decider} says so"),
                           "decision": if decision == "no" { "NO" } else { "THROTTLE" }}]);
    json!({question: "no", "node_allocation_decisions": [
        {"node_name": "es-1", "node_decision": "no",
         "deciders": [{"decider": "same_shard", "decision": "NO", "explanation": "it has a copy"}]},
        {"node_name": "es-2", "node_decision": decision, "deciders": deciders},
    ]})
}

#[track_caller]
fn assert_refused(answer: &Answer, text: &str) {
    assert!(matches!(answer, Answer::No(why) if why.contains(text)), "{answer:?}");
}

#[track_caller]
fn assert_failed(answer: &Answer, text: &str) {
    assert!(matches!(answer, Answer::Failed(why) if why.contains(text)), "{answer:?}");
}

const FAULTS: [(u16, &str); 9] = [
    (403, r#"{"error": {"type": "security_exception"}, "status": 403}"#),
    (404, "[]"),
    (408, r#"{"timed_out": true}"#),
    (429, "[]"),
    (503, r#"{"error": {"type": "master_not_discovered_exception"}, "status": 503}"#),
    (200, ""),
    (200, "{}"),
    (200, "<html>Sign in</html>"),
    (200, r#"[{"index": "logs", "shard": "0", "prirep": "p", "sta"#),
];
