//! A PostgresCluster named `shop`, and the ways to change and watch it.

use std::time::Duration;

use k8s_openapi::ByteString;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, from_value, json};
use trueup_testkit::{History, Object, Postgres, Recorder, Sandbox, Writer};

pub const KIND: &str = "postgresclusters.trueup.dev";
pub const SHOP: &str = "postgresclusters.trueup.dev/shop";
/// Longer than any hold, so that a transaction which only waits has not failed.
pub const PATIENT: Duration = Duration::from_mins(1);

pub async fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    sandbox.patch(&format!("namespace/{}", sandbox.namespace()), json!({"metadata": {"labels": labels}})).await;
    sandbox.install_crds().await;
    sandbox
}

pub fn sets(sets: &[(&str, u32)]) -> Value {
    let volume = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    sets.iter()
        .map(|(name, replicas)| json!({"name": name, "replicas": replicas, "dataVolumeClaimSpec": volume}))
        .collect()
}

/// The set `a`, with a WAL volume and one for the tablespace `cold`.
pub fn with_more_volumes(replicas: u32) -> Value {
    let mut sets = sets(&[("a", replicas)]);
    let claim = sets[0]["dataVolumeClaimSpec"].clone();
    sets[0]["tablespaceVolumes"] = json!([{"name": "cold", "dataVolumeClaimSpec": claim}]);
    sets[0]["walVolumeClaimSpec"] = claim;
    sets
}

/// The content of a TLS Secret, from an authority of its own.
pub fn certificate(hosts: &[&str], common_name: &str) -> Value {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, format!("authority {}", fastrand::u64(..)));
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let mut leaf = CertificateParams::new(hosts.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
    leaf.distinguished_name.push(DnType::CommonName, common_name);
    let key = KeyPair::generate().unwrap();
    json!({"ca.crt": authority.pem(), "tls.crt": leaf.signed_by(&key, &authority).unwrap().pem(), "tls.key": key.serialize_pem()})
}

/// With a short loop and no soak, and otherwise what `more` says.
pub fn manifest(instances: &[(&str, u32)], more: &Value) -> Value {
    let mut spec = json!({
        "image": "lab.local/postgres:1",
        "imagePullPolicy": "Never",
        "postgresVersion": 17,
        "instances": sets(instances),
        "patroni": {"syncPeriodSeconds": 2},
        "rollout": {"soak": "0s"},
    });
    for (field, value) in more.as_object().unwrap() {
        spec[field] = value.clone();
    }
    json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "PostgresCluster", "metadata": {"name": "shop"}, "spec": spec})
}

/// The message of the condition Ready.
pub fn message(shop: &Value) -> &str {
    shop.condition("Ready")["message"].as_str().unwrap_or_default()
}

#[derive(Clone, Copy)]
pub struct Shop<'a>(pub &'a Sandbox);

impl Shop<'_> {
    pub async fn edit(self, spec: Value) {
        self.0.patch(SHOP, json!({"spec": spec})).await;
    }

    /// Waits as a user would, but not for the first liveness probe, which takes a minute. Returns the resource.
    pub async fn until_ready(self) -> Value {
        self.0.trueup("wait pg/shop --settle 0 --timeout 350s").await.exits(0);
        self.0.get(SHOP).await
    }

    pub async fn until_told(self, text: &str) -> Value {
        self.0.until(SHOP, |shop| message(shop).contains(text)).await
    }

    /// The resource, once the operator has reported on a generation that is newer than this call.
    pub async fn after_a_pass(self) -> Value {
        let generation = self.0.get(SHOP).await["metadata"]["generation"].as_u64().unwrap();
        self.edit(json!({"rollout": {"progressDeadline": format!("{}s", 601 + generation)}})).await;
        self.0.until(SHOP, |shop| shop["status"]["observedGeneration"] == generation + 1).await
    }

    /// Runs the command that a message has in backticks.
    pub async fn run(self, message: &str) {
        let command = message.split('`').nth(1).unwrap_or_else(|| panic!("no command in: {message}")).replace('\'', "");
        match command.split_once(' ') {
            Some(("kubectl", words)) => self.0.kubectl(words).await,
            Some(("trueup", words)) => self.0.trueup(words).await.exits(0),
            _ => panic!("`{command}` cannot be run from outside the cluster"),
        };
    }

    /// Deletes the resource, and waits for its pods to go.
    pub async fn delete(self) {
        let pods = self.0.record("pods").await;
        self.0.delete(SHOP).await;
        pods.until(|pods| pods.latest().is_empty()).await;
    }

    /// By Patroni's record, and not by our status.
    pub async fn synchronous_standby(self) -> String {
        let standby = |sync: &Value| sync["metadata"]["annotations"]["sync_standby"].as_str().map(String::from);
        let primary = self.primary().await;
        let is_current = |sync: &Value| sync["metadata"]["annotations"]["leader"] == primary && standby(sync).is_some();
        standby(&self.0.until("configmap/shop-ha-sync", is_current).await).unwrap()
    }

    pub async fn shell(self, pod: &str, script: &str) {
        self.0.kubectl(&format!("exec {pod} -- sh -c")).arg(script).await;
    }

    /// By Patroni's lock, and not by our status.
    pub async fn primary(self) -> String {
        let lock =
            self.0.until("configmap/shop-ha-leader", |lock| lock["metadata"]["annotations"]["leader"].is_string());
        lock.await["metadata"]["annotations"]["leader"].as_str().unwrap().into()
    }

    pub async fn secret(self, name: &str, key: &str) -> String {
        let secret = self.0.get(&format!("secret/{name}")).await;
        String::from_utf8(from_value::<ByteString>(secret["data"][key].clone()).unwrap().0).unwrap()
    }

    /// A client that knows only what a user's Secret says, and verifies the server's name.
    pub async fn client(self, service: &str, secret: &str) -> Postgres {
        let [user, password, database] = [
            self.secret(secret, "user").await,
            self.secret(secret, "password").await,
            self.secret(secret, "dbname").await,
        ];
        self.client_as(service, (&user, &password), &database).await
    }

    pub async fn client_as(self, service: &str, login: (&str, &str), database: &str) -> Postgres {
        let authority = self.secret("shop-cluster-cert", "ca.crt").await;
        self.0.postgres(&format!("shop-{service}"), login, database).await.trusting(&authority)
    }

    /// Runs SQL in a member as the superuser.
    pub async fn psql(self, pod: &str, sql: &str) -> String {
        self.0.kubectl(&format!("exec {pod} -- psql -XAtc")).arg(sql).await.stdout.trim().into()
    }

    /// The names of the cluster's objects of a kind that are not on their way out.
    pub async fn all(self, kind: &str) -> Vec<String> {
        let is_its = |object: &&Value| object.name().contains("shop-") && !object.is_terminating();
        self.0.list(kind).await.iter().filter(is_its).map(|object| object.name().into()).collect()
    }

    /// Starts to watch one change, under continuous writes.
    pub async fn watch(self, client: &Postgres) -> Watch {
        Watch {
            writer: client.write(PATIENT).await,
            status: self.0.record(SHOP).await,
            pods: self.0.record("pods").await,
            lock: self.0.record("configmap/shop-ha-leader").await,
        }
    }
}

pub struct Watch {
    pub writer: Writer,
    pub status: Recorder,
    pub pods: Recorder,
    pub lock: Recorder,
}

/// What happened during a change.
pub struct Seen {
    pub status: History,
    pub pods: History,
    pub leaders: Vec<String>,
    pub failures: Vec<String>,
}

impl Watch {
    /// Asserts that no acknowledged commit is lost, and that `state` left `ready` once and returned once.
    pub async fn finish(self, what: &str) -> Seen {
        let writes = self.writer.finish().await;
        let (status, pods) = (self.status.history().await, self.pods.history().await);
        let leaders = self.lock.history().await.leaders();
        let (commits, pause, failed) = (writes.commits(), writes.time_without_writes(), writes.failures.len());
        println!("{what}: {commits} commits, {failed} failed, {pause:.1?} without writes, led by {leaders:?}");
        assert_eq!(states(&status), ["ready", "initializing", "ready"], "{what}:\n{status}");
        Seen { status, pods, leaders, failures: writes.failures }
    }
}

/// Each new value of `state`.
pub fn states(status: &History) -> Vec<&str> {
    let mut values: Vec<&str> = status.states("shop").filter_map(|shop| shop["status"]["state"].as_str()).collect();
    values.dedup();
    values
}
