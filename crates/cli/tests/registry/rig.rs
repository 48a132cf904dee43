//! What the tests of DockerRegistry share.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use trueup_testkit::{Command, History, Object, Operator, Output, Sandbox};

pub const TRUEUP: &str = env!("CARGO_BIN_EXE_trueup");
pub const REGISTRY: &str = "dockerregistry/default";
pub const IMAGE: &str = "lab.local/registry:1";
pub const CREDENTIALS: &str = "secret/dockerregistry-config";
/// Where a pod on a claim has its store.
pub const STORE: &str = "/var/lib/registry/docker/registry/v2";
/// Distribution 2, which the lab has, lists it in the catalog.
pub const CHECK_REPOSITORY: &str = "trueup-storage-check";

pub async fn operator<'a>(sandbox: &'a Sandbox, image: &str) -> Operator<'a> {
    sandbox.operator_with(&format!("--controllers registry --registry-image {image} --grace-start-error 1s")).await
}

pub async fn create(sandbox: &Sandbox, name: &str, spec: Value) {
    let api_version = "operator.kyma-project.io/v1alpha1";
    sandbox
        .apply(json!({"apiVersion": api_version, "kind": "DockerRegistry", "metadata": {"name": name}, "spec": spec}))
        .await;
}

/// Edits the spec, and waits for this state.
pub async fn edit(sandbox: &Sandbox, spec: Value, state: &str) -> Value {
    sandbox.patch(REGISTRY, json!({"spec": spec})).await;
    until_state(sandbox, state).await
}

/// Waits for this state, as of the latest spec.
pub async fn until_state(sandbox: &Sandbox, state: &str) -> Value {
    let is_current = |registry: &Value| registry["status"]["observedGeneration"] == registry["metadata"]["generation"];
    sandbox.until(REGISTRY, |registry| is_current(registry) && registry["status"]["state"] == state).await
}

/// Waits for the spec that is there now to be Ready, or to be refused, and expects this state.
pub async fn settles_in(sandbox: &Sandbox, state: &str) -> Value {
    let is_current = |registry: &Value| registry["status"]["observedGeneration"] == registry["metadata"]["generation"];
    let settled = sandbox.until(REGISTRY, |it| is_current(it) && it["status"]["state"] != "Processing").await;
    assert_eq!(settled["status"]["state"], state, "{settled:#}");
    settled
}

/// Runs the `kubectl patch` that the status prints.
pub async fn obey(sandbox: &Sandbox, registry: &Value) {
    let command = message(registry).split('`').find_map(|part| part.strip_prefix("kubectl ")).unwrap();
    let (words, patch) = command.split_once(" '").unwrap();
    sandbox.kubectl(words).arg(patch.trim_end_matches('\'')).await;
}

/// Each new state that a watcher saw.
pub fn states(history: &History) -> Vec<&str> {
    let mut states: Vec<_> = history.states("default").filter_map(|seen| seen["status"]["state"].as_str()).collect();
    states.dedup();
    states
}

pub fn message(registry: &Value) -> &str {
    registry.condition("Ready")["message"].as_str().unwrap()
}

pub async fn pod(sandbox: &Sandbox) -> Value {
    let is_registry = |pod: &Value| pod["metadata"]["labels"]["app"] == "docker-registry" && pod.is_ready();
    sandbox.list("pods").await.into_iter().find(is_registry).expect("a pod that serves")
}

pub async fn pod_on_trial(sandbox: &Sandbox) -> Value {
    let is_on_trial =
        |pod: &Value| pod["metadata"]["labels"]["trueup.dev/registry-trial"] == "true" && !pod.is_terminating();
    sandbox.list("pods").await.into_iter().find(is_on_trial).expect("a pod on trial")
}

pub async fn address_on_trial(sandbox: &Sandbox) -> String {
    format!("{}:5000", pod_on_trial(sandbox).await["status"]["podIP"].as_str().unwrap())
}

pub async fn create_claim(sandbox: &Sandbox, name: &str) {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    sandbox
        .apply(json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}))
        .await;
}

pub fn secret_key(secret: &Value, key: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
}

/// A user of the addresses and the Secret that a status names.
pub struct Client<'a> {
    sandbox: &'a Sandbox,
    access: Value,
}

impl<'a> Client<'a> {
    pub async fn of(sandbox: &'a Sandbox, registry: &Value) -> Self {
        let client = Self { sandbox, access: registry["status"]["internalAccess"].clone() };
        let secret = sandbox.get(&format!("secret/{}", client.access["secretName"].as_str().unwrap())).await;
        sandbox.write("member/config.json", secret_key(&secret, ".dockerconfigjson"));
        sandbox.write("stranger/config.json", "{}");
        client
    }

    pub fn image(&self, address: &str, name: &str) -> String {
        format!("{}/{name}:1", self.access[address].as_str().unwrap())
    }

    /// crane, as `member` or `stranger`, with the image as its last argument.
    pub async fn crane(&self, user: &str, words: &str, name: &str) -> Output {
        self.sandbox.until_reachable(self.access["pushAddress"].as_str().unwrap()).await;
        let crane = Command::new("crane", words).arg(self.image("pushAddress", name)).arg("--insecure");
        crane.env("DOCKER_CONFIG", self.sandbox.path(user)).await
    }

    pub async fn catalog(&self) -> Vec<String> {
        let address = self.access["pushAddress"].as_str().unwrap();
        self.sandbox.until_reachable(address).await;
        let crane = Command::new("crane", &format!("catalog {address} --insecure"));
        crane.env("DOCKER_CONFIG", self.sandbox.path("member")).await.exits(0).stdout.lines().map(Into::into).collect()
    }

    /// Copies an image to the registry at another address, which takes the same password.
    pub async fn copy(&self, name: &str, address: &str) {
        let mut config: Value = fs::read_to_string(self.sandbox.path("member/config.json")).unwrap().parse().unwrap();
        config["auths"][address] = config["auths"][self.access["pushAddress"].as_str().unwrap()].clone();
        self.sandbox.write("copier/config.json", config.to_string());
        let crane =
            Command::new("crane", &format!("copy {} {address}/{name}:1 --insecure", self.image("pushAddress", name)));
        crane.env("DOCKER_CONFIG", self.sandbox.path("copier")).await.exits(0);
    }

    pub async fn push_as(&self, user: &str, name: &str) -> Output {
        self.crane(user, &format!("push {}", self.sandbox.image_archive("busybox").display()), name).await
    }

    /// Pushes busybox with a layer that the node cannot already have.
    pub async fn push(&self, name: &str) {
        self.push_as("member", "base").await.exits(0);
        self.sandbox.write("proof", format!("{} {name}", self.sandbox.namespace()));
        let (folder, layer) = (self.sandbox.path(""), self.sandbox.path("layer.tar"));
        Command::new("tar", &format!("-C {} -cf {} proof", folder.display(), layer.display())).await.exits(0);
        let append = format!("append -b {} -f {} -t", self.image("pushAddress", "base"), layer.display());
        self.crane("member", &append, name).await.exits(0);
    }

    /// Has the node pull the image, and returns the container's state once it has run or been refused.
    pub async fn run(&self, pod: &str, name: &str, pull_secrets: Value) -> Value {
        let container = json!({
            "name": "user", "image": self.image("pullAddress", name), "imagePullPolicy": "Always",
            "command": ["grep", format!("{} {name}", self.sandbox.namespace()), "/proof"],
            "securityContext": {
                "runAsNonRoot": true, "runAsUser": 1000, "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
            },
        });
        let spec = json!({"restartPolicy": "Never", "imagePullSecrets": pull_secrets, "containers": [container]});
        self.sandbox.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod}, "spec": spec})).await;
        let state = |pod: &Value| pod["status"]["containerStatuses"][0]["state"].clone();
        let has_ended =
            |pod: &Value| state(pod)["terminated"].is_object() || state(pod)["waiting"]["message"].is_string();
        let ended = self.sandbox.until(&format!("pod/{pod}"), has_ended).await;
        self.sandbox.delete(&format!("pod/{pod}")).await;
        state(&ended)
    }

    pub async fn assert_pulls(&self, name: &str) {
        let state = self.run(&format!("uses-{name}"), name, json!([{"name": self.access["secretName"]}])).await;
        assert_eq!(state["terminated"]["exitCode"], 0, "{state}");
    }
}
