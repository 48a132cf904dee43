//! Releases of the chart in `lab/examples/stores`, and their users. Those are the stores' own client libraries, in
//! `clients/`, so that a failover is met as real programs meet it. The images are loaded by `scripts/test`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::object::{items, text};
use crate::patience::poll;
use crate::{Background, Command, Object, Sandbox};

/// A wait for an acknowledgement that is longer than this counts as time without writes.
const NOTICEABLE: f64 = 0.25;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One release. It, its StatefulSet and its Secret are named after the store.
pub struct Store<'a> {
    sandbox: &'a Sandbox,
    /// The chart's `store`, such as `etcd`.
    pub name: &'static str,
    values: Value,
    /// What the client is told.
    description: Value,
}

impl Sandbox {
    /// Installs a store with these of the chart's values, and returns once it takes writes.
    ///
    /// Vault's token for a driver is then in the Secret `vault-token`.
    pub async fn store(&self, name: &'static str, mut values: Value) -> Store<'_> {
        values["store"] = name.into();
        let pods = values["replicas"].as_u64().unwrap_or(3) * if name == "valkey-cluster" { 2 } else { 1 };
        let description = json!({
            "store": name, "name": name, "namespace": self.namespace(), "pods": pods, "password": "example",
            "busy": values["busy"] == true, "waits": false, "certificates": null, "keys": null,
        });
        let mut store = Store { sandbox: self, name, values, description };
        store.helm("install", "").await;
        for (file, content) in self.get(&format!("secret/{name}-tls")).await["data"].as_object().into_iter().flatten() {
            let path = self.write(&format!("{name}/{file}"), BASE64_STANDARD.decode(text(content)).expect("a Secret"));
            store.description["certificates"] = json!(path.parent());
        }
        store.description["keys"] = store.ask("prepare").await;
        if let Some(token) = store.description["keys"]["driver"].as_str() {
            self.kubectl(&format!("create secret generic vault-token --from-literal token={token}")).await;
        }
        self.until(&format!("sts/{name}"), |set| set["status"]["readyReplicas"] == pods).await;
        store
    }
}

impl Store<'_> {
    /// `helm install` or `helm upgrade`, with the release's values and then these flags.
    pub fn helm(&self, verb: &str, flags: &str) -> Command {
        let helm = self.sandbox.helm(&format!("{verb} {} --values=- {flags}", self.name));
        helm.arg(source("../../lab/examples/stores")).stdin(self.values.to_string())
    }

    /// `trueup adopt`, with no flag but Vault's token, which no chart has.
    pub fn adopt(&self, flags: &str) -> Command {
        let token = if self.name == "vault" { "--credentials vault-token" } else { "" };
        self.sandbox.trueup(&format!("adopt --release {} {token} {flags}", self.name))
    }

    /// The pods that the chart made.
    pub fn pods(&self) -> Vec<String> {
        (0..self.description["pods"].as_u64().unwrap_or(0)).map(|ordinal| format!("{}-{ordinal}", self.name)).collect()
    }

    /// Has Valkey's writers wait for a replica, as only that keeps a write through the loss of a node.
    pub fn wait_for_replicas(&mut self) {
        self.description["waits"] = true.into();
    }

    /// Stores Vault's key where its new pods find it. The other stores need none.
    pub async fn unseal_from_now_on(&self) {
        if let Some(key) = self.description["keys"]["unseal"].as_str() {
            self.sandbox.kubectl(&format!("create secret generic vault-unseal --from-literal unseal-key={key}")).await;
        }
    }

    /// The client, with a method of its class and that method's arguments.
    pub fn client(&self, words: &str) -> Command {
        let python = Command::new(self.sandbox.lab.path("images/../store-clients/bin/python"), "-B");
        let python = python.arg(source("clients/main.py")).env("STORE", self.description.to_string());
        words.split_whitespace().fold(python, Command::arg).must_succeed()
    }

    /// What that method returns, once it succeeds.
    pub async fn ask(&self, words: &str) -> Value {
        self.client(words).await.json()
    }

    /// Puts the leaders on the highest ordinals, where a native rolling update hits them first.
    pub async fn lead_last(&self) {
        let leaders = if self.name == "vault" { self.ask("leaders").await } else { Value::Null };
        let rival =
            [("vault-0", "vault-1"), ("vault-1", "vault-0")].into_iter().find(|(leader, _)| leaders[0] == *leader);
        if let Some((_, rival)) = rival {
            self.set_lagging(rival, true).await;
        }
        self.ask("lead-last").await;
        if let Some((_, rival)) = rival {
            self.set_lagging(rival, false).await;
            self.ask("until-in-step").await;
        }
    }

    /// Starts to write the numbers from `first` on, one after each pause, and returns once the leaders are known.
    pub async fn write(&self, first: u64, pause: Duration) -> StoreWriter<'_> {
        let mut process = self.client(&format!("write {first} {}", pause.as_secs_f64())).spawn();
        process.until_printed(if self.name == "rabbitmq" { "acknowledged" } else { "leaders" }).await;
        let writer = StoreWriter { store: self, process };
        writer.until_more(1).await;
        writer
    }

    /// Keeps a follower from applying the leader's log, or lets it again. It goes on answering.
    pub async fn set_lagging(&self, pod: &str, lags: bool) {
        let port = match self.name {
            "etcd" => 2380,
            "vault" => 8201,
            _ => return drop(self.ask(&format!("{} {pod}", if lags { "lag" } else { "catch-up" })).await),
        };
        let (id, change) = (self.container_of(pod).await, if lags { "-A" } else { "-D" });
        let tasks = self.on_node("ctr -n k8s.io tasks ls").await;
        let pid = tasks.lines().find_map(|line| line.strip_prefix(&id)?.split_whitespace().next()).expect("it runs");
        self.on_node(&format!(
            "nsenter -t {pid} -n iptables {change} INPUT -p tcp -m multiport --ports {port} -j DROP"
        ))
        .await;
    }

    /// Sends a signal, such as "STOP" or "CONT", to a pod's server.
    pub async fn signal(&self, pod: &str, signal: &str) {
        self.on_node(&format!("ctr -n k8s.io tasks kill -s {signal} {}", self.container_of(pod).await)).await;
    }

    async fn container_of(&self, pod: &str) -> String {
        let pod = self.sandbox.get(&format!("pod/{pod}")).await;
        let status = items(&pod["status"]["containerStatuses"]).iter().find(|status| status["name"] == self.name);
        let id = status.unwrap_or_else(|| panic!("{} has no server", pod.name()));
        text(&id["containerID"]).trim_start_matches("containerd://").into()
    }

    async fn on_node(&self, words: &str) -> String {
        let lab = Command::new(source("../../lab/lab"), &format!("node {words}"));
        lab.env("LAB_DIR", self.sandbox.lab.folder()).must_succeed().await.stdout
    }
}

/// A client that writes one number after another. It is killed on drop.
pub struct StoreWriter<'a> {
    store: &'a Store<'a>,
    process: Background,
}

/// What became of a [`StoreWriter`]'s writes.
#[derive(Debug)]
pub struct StoreWrites {
    /// Those that were acknowledged.
    pub acknowledged: Vec<u64>,
    /// All that the store has.
    pub stored: Vec<u64>,
    /// Those that were acknowledged, and are not stored.
    pub lost: Vec<u64>,
    /// Why each of the others failed.
    pub failed: Vec<String>,
    /// The leaders at first, and after each change.
    pub leaders: Vec<Vec<String>>,
    /// The noticeable waits between two writes that were kept, in all.
    pub without_writes: Duration,
}

impl StoreWriter<'_> {
    fn events(&self) -> Vec<Value> {
        self.process.printed().lines().filter_map(|line| line.parse().ok()).collect()
    }

    /// Waits until so many more writes are acknowledged.
    pub async fn until_more(&self, writes: usize) {
        let count = || self.process.printed().matches("acknowledged").count();
        let target = count() + writes;
        let reached = poll(async || (count() >= target).then_some(())).await;
        reached.unwrap_or_else(|| panic!("{} takes no writes: {:?}", self.store.name, self.events().last()));
    }

    /// Stops once a few more are acknowledged, and reads the store.
    pub async fn finish(self) -> StoreWrites {
        self.until_more(20).await;
        let events = self.events();
        self.process.kill().await;
        let stored: BTreeSet<u64> = items(&self.store.ask("read").await).iter().filter_map(Value::as_u64).collect();
        let acknowledged =
            || events.iter().filter_map(|event| event["acknowledged"].as_u64().zip(event["at"].as_f64()));
        let mut kept: Vec<f64> =
            acknowledged().filter(|(number, _)| stored.contains(number)).map(|(_, at)| at).collect();
        kept.sort_by(f64::total_cmp);
        let waits = kept.windows(2).map(|pair| pair[1] - pair[0]).filter(|wait| *wait > NOTICEABLE);
        let names = |list: &Vec<Value>| list.iter().map(|name| text(name).to_owned()).collect();
        StoreWrites {
            stored: stored.iter().copied().collect(),
            acknowledged: acknowledged().map(|(number, _)| number).collect(),
            lost: acknowledged().map(|(number, _)| number).filter(|number| !stored.contains(number)).collect(),
            failed: events.iter().filter_map(|event| Some(event["why"].as_str()?.to_owned())).collect(),
            leaders: events.iter().filter_map(|event| event["leaders"].as_array()).map(names).collect(),
            without_writes: Duration::from_secs_f64(waits.fold(0.0, |sum, wait| sum + wait)),
        }
    }
}

impl StoreWrites {
    /// Each shard's counts.
    pub fn leader_changes(&self) -> usize {
        self.leaders.windows(2).map(|pair| pair[1].iter().filter(|leader| !pair[0].contains(leader)).count()).sum()
    }
}
