//! A namespace that stores what a plan writes, and whose pod does as the test says.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, from_value, json};
use trueup_health::Grace;
use trueup_reconcile::{State, Write, json::drop_nulls};
use trueup_registry::{Check, CheckResult, Gateway, LastCheck, RegistryObservation, RegistrySettings, Scope, plan};

pub const REGISTRY: &str = "dockerregistry";
pub const TRIAL: &str = "dockerregistry-trial";
const LONG_AGO: &str = "2026-01-01T00:00:00Z";

#[derive(Clone, Copy, PartialEq)]
pub enum RunningPod {
    Serves,
    Starts,
    LacksImage,
    /// It is ready, and its store takes no write.
    CannotWrite,
    /// It runs, and its own look at the store has made it unready.
    LacksStore,
}

pub struct World {
    pub resource: Value,
    pub objects: Vec<Value>,
    /// The hosts of each Gateway. With none at all, the cluster has no Istio.
    pub gateways: BTreeMap<&'static str, Value>,
    pub image: &'static str,
    pub taken_ports: Vec<u64>,
    /// Each status that differed from the one before.
    pub statuses: Vec<Value>,
    pub is_released: bool,
    /// The Secrets that other namespaces were last given.
    pub shared: Vec<Value>,
    /// The reason of each repair that was reported.
    pub repairs: Vec<&'static str>,
    /// What a comparison of images finds.
    pub comparison: CheckResult,
    /// What it finds instead, if the registry's own pod is compared with the earlier store.
    pub last_comparison: CheckResult,
    /// Each check of a store: the pod's Deployment, whether it was to write, and which images were to be compared.
    pub checks: Vec<(&'static str, bool, Option<Scope>)>,
    /// The protocol and the TLS settings of every Gateway's server.
    pub server: Value,
    /// Whether the store of a first installation holds images.
    pub has_images: bool,
    /// What checks have written, in the store that a new pod sees.
    pub marks: Vec<String>,
    /// The operator's memory.
    pub last_check: Option<LastCheck>,
    wake_at: Option<Timestamp>,
    now: Timestamp,
    passes: u8,
}

impl World {
    pub fn new(spec: Value) -> Self {
        let metadata = json!({"namespace": "shop", "name": "default", "uid": "r", "generation": 1});
        let mut resource = json!({"apiVersion": "operator.kyma-project.io/v1alpha1", "kind": "DockerRegistry"});
        (resource["metadata"], resource["spec"]) = (metadata, spec);
        let (objects, gateways, taken_ports, statuses, is_released, shared, repairs, passes) = Default::default();
        let (image, comparison, checks) = ("registry:1", CheckResult::Passed, Vec::new());
        let server = json!({"port": {"protocol": "HTTPS"}, "tls": {"mode": "SIMPLE"}});
        Self {
            resource,
            objects,
            gateways,
            image,
            taken_ports,
            statuses,
            is_released,
            shared,
            repairs,
            comparison,
            last_comparison: CheckResult::Passed,
            checks,
            server,
            has_images: false,
            marks: Vec::new(),
            last_check: None,
            wake_at: None,
            now: "2026-01-02T00:00:00Z".parse().unwrap(),
            passes,
        }
    }

    /// A Ready registry on the managed claim.
    pub fn installed() -> Self {
        let mut world = Self::new(json!({}));
        assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
        world
    }

    pub fn edit(&mut self, spec: Value) {
        self.resource["spec"] = spec;
        self.resource["metadata"]["generation"] =
            (self.resource["metadata"]["generation"].as_i64().unwrap() + 1).into();
    }

    pub fn put_secret(&mut self, name: &str, keys: &[(&str, &str)]) {
        let data: Value = keys.iter().map(|(key, value)| (*key, BASE64_STANDARD.encode(value))).collect();
        self.remove("Secret", name);
        self.objects.push(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}));
    }

    pub fn set_key(&mut self, secret: &str, key: &str, value: &str) {
        self.get_mut("Secret", secret)["data"][key] = BASE64_STANDARD.encode(value).into();
    }

    /// As [`set_key`](Self::set_key), and gives the Secret a new version as the API server would.
    pub fn edit_key(&mut self, secret: &str, key: &str, value: &str) {
        self.set_key(secret, key, value);
        self.get_mut("Secret", secret)["metadata"]["resourceVersion"] = value.into();
    }

    pub fn get(&self, kind: &str, name: &str) -> &Value {
        self.objects.iter().find(|object| is(object, kind, name)).unwrap_or(&Value::Null)
    }

    pub fn get_mut(&mut self, kind: &str, name: &str) -> &mut Value {
        self.objects.iter_mut().find(|object| is(object, kind, name)).unwrap()
    }

    pub fn remove(&mut self, kind: &str, name: &str) {
        self.objects.retain(|object| !is(object, kind, name));
    }

    pub fn secret_key(&self, name: &str, key: &str) -> String {
        let encoded = self.get("Secret", name)["data"][key].as_str().unwrap();
        String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
    }

    pub fn deployment(&self) -> &Value {
        &self.get("Deployment", "dockerregistry")["spec"]
    }

    /// A file that the Deployment's pods mount.
    pub fn file(&self, name: &str) -> String {
        self.secret_key(
            self.deployment()["template"]["spec"]["volumes"][0]["secret"]["secretName"].as_str().unwrap(),
            name,
        )
    }

    pub fn config(&self) -> Value {
        serde_saphyr::from_str(&self.file("config.yml")).unwrap()
    }

    pub fn status(&self) -> &Value {
        &self.resource["status"]
    }

    pub fn condition(&self, kind: &str) -> &Value {
        self.status()["conditions"].as_array().unwrap().iter().find(|condition| condition["type"] == kind).unwrap()
    }

    pub fn message(&self) -> &str {
        self.condition("Ready")["message"].as_str().unwrap()
    }

    /// Runs the `kubectl patch` in a condition's message.
    pub fn obey(&mut self, condition: &str) {
        let message = self.condition(condition)["message"].as_str().unwrap();
        let patch: Value = message.rsplit('\'').nth(1).expect(message).parse().unwrap();
        self.patch(&patch["spec"]);
    }

    pub fn patch(&mut self, patch: &Value) {
        let mut spec = self.resource["spec"].clone();
        merge(&mut spec, patch);
        self.edit(spec);
    }

    /// Makes passes until one writes nothing, and returns the states that a watcher saw.
    pub fn run(&mut self, pod: RunningPod) -> Vec<String> {
        self.run_with(|_| pod)
    }

    /// As [`run`](Self::run), with each pod's fate depending on its spec.
    pub fn run_with(&mut self, pod: impl Fn(&Value) -> RunningPod) -> Vec<String> {
        self.statuses.clear();
        assert!((0..20).any(|_| !self.pass_with(&pod, |_| {})), "it never came to rest");
        let mut states: Vec<String> =
            self.statuses.iter().map(|status| status["state"].as_str().unwrap().into()).collect();
        states.dedup();
        states
    }

    /// Lets time go by until the operator wakes by itself, and returns how many seconds that was.
    pub fn sleep(&mut self) -> i64 {
        let seconds = self.now.duration_until(self.wake_at.expect("it would never wake")).as_secs();
        self.wait(seconds);
        seconds
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    /// Returns whether it wrote anything.
    pub fn pass(&mut self, pod: RunningPod) -> bool {
        self.pass_during(pod, |_| {})
    }

    /// A pass in which somebody else acts between its reads and its writes.
    pub fn pass_during(&mut self, pod: RunningPod, meanwhile: impl FnOnce(&mut Self)) -> bool {
        self.pass_with(&|_| pod, meanwhile)
    }

    fn pass_with(&mut self, pod: &impl Fn(&Value) -> RunningPod, meanwhile: impl FnOnce(&mut Self)) -> bool {
        self.objects.retain(|object| object["metadata"]["labels"]["pod-template-hash"].is_null());
        for deployment in [REGISTRY, TRIAL] {
            self.run_controllers(deployment, pod(self.pod_spec(deployment)));
        }
        self.passes += 1;
        let resource = from_value(self.resource.clone()).unwrap();
        let gateway = |name: &str| match self.gateways.get(name) {
            Some(hosts) => {
                let mut server = self.server.clone();
                server["hosts"] = hosts.clone();
                Gateway::Found(json!({"spec": {"servers": [server]}}))
            }
            None if self.gateways.is_empty() => Gateway::NoIstio,
            None => Gateway::Missing,
        };
        let gateways = trueup_registry::gateways(&resource).into_iter().map(|(space, name)| format!("{space}/{name}"));
        let mut observation = RegistryObservation {
            gateways: gateways.map(|name| (name.clone(), gateway(&name))).collect(),
            resource,
            objects: self.objects.clone(),
            has_priority_class: false,
            finding: None,
            entropy: [self.passes; 64],
            last_check: self.last_check.clone(),
            now: self.now,
        };
        let settings = RegistrySettings { image: self.image.into(), grace: Grace::default() };
        observation.finding = plan(&observation, &settings).check.map(|check| self.make(&check, pod));
        let plan = plan(&observation, &settings);
        assert!(plan.check.is_none());
        (self.last_check, self.wake_at) = (plan.last_check, plan.outcome.wake_at);
        meanwhile(self);
        for write in &plan.writes {
            if self.conflicts_with(write) {
                return true;
            }
            assert!(self.perform(write));
        }
        self.is_released = plan.releases_finalizer;
        if let Some(shared) = plan.shared {
            self.shared = shared;
        }
        self.repairs.extend(plan.outcome.repairs.iter().map(|note| note.reason));

        let (outcome, generation) = (plan.outcome, &self.resource["metadata"]["generation"]);
        let condition = |kind: &str, status: &str, reason: &str, message: &str| {
            json!({"type": kind, "status": status, "reason": reason, "message": message,
                   "observedGeneration": generation, "lastTransitionTime": LONG_AGO})
        };
        let ready = if outcome.state() == State::Ready { "True" } else { "False" };
        let reason = if outcome.degraded { "Degraded" } else { &outcome.explanation.reason };
        let own = outcome.conditions.iter().map(|own| condition(own.kind, own.status(), own.reason, &own.message));
        let mut status = json!(outcome.status);
        let warnings = outcome.warnings.iter().map(|(kind, why)| condition(kind, "False", &why.reason, &why.message));
        status["conditions"] =
            own.chain(warnings).chain([condition("Ready", ready, reason, &outcome.explanation.message)]).collect();
        let is_changed = status != self.resource["status"];
        self.statuses.extend(is_changed.then(|| status.clone()));
        self.resource["status"] = status;
        is_changed || !plan.writes.is_empty()
    }

    pub fn pod_spec(&self, deployment: &str) -> &Value {
        &self.get("Deployment", deployment)["spec"]["template"]["spec"]
    }

    fn make(&mut self, check: &Check, pod: &impl Fn(&Value) -> RunningPod) -> CheckResult {
        let (Check::Health(server) | Check::Storage { server, .. } | Check::Use { server, .. }) = check;
        assert_eq!(server.address.to_string(), "192.0.2.1:5000", "only a pod's own address is called");
        let deployment = if server.pod.starts_with(TRIAL) { TRIAL } else { REGISTRY };
        let fate = pod(self.pod_spec(deployment));
        let (writes, mark, comparison) = match check {
            Check::Health(_) => return CheckResult::Failed("cannot use its storage".into()),
            Check::Use { writes, .. } if self.has_images || *writes && fate == RunningPod::Serves => {
                return CheckResult::InUse;
            }
            Check::Use { .. } => return CheckResult::Passed,
            Check::Storage { writes, mark, comparison, .. } => (writes, mark, comparison),
        };
        self.checks.push((deployment, *writes, comparison.as_ref().map(|comparison| comparison.scope)));
        if *writes && fate == RunningPod::CannotWrite {
            return CheckResult::Failed("cannot write to its storage".into());
        }
        self.marks.extend(writes.then(|| mark.clone()));
        let Some(comparison) = comparison else { return CheckResult::Passed };
        let finding = match &comparison.with {
            None if matches!(self.comparison, CheckResult::Unreadable(_)) => self.comparison.clone(),
            None => CheckResult::NotCompared("the registry that has them doesn't serve".into()),
            Some(with) if deployment == REGISTRY => {
                assert!(with.pod.starts_with(TRIAL));
                self.last_comparison.clone()
            }
            Some(_) => self.comparison.clone(),
        };
        let finds_mark = comparison.mark.as_ref().is_some_and(|mark| self.marks.contains(mark));
        if finds_mark && matches!(finding, CheckResult::NotCompared(_)) { CheckResult::Passed } else { finding }
    }

    fn conflicts_with(&self, write: &Write) -> bool {
        let Write::Merge(patch) = write else { return false };
        let stored = self.get(patch["kind"].as_str().unwrap(), patch["metadata"]["name"].as_str().unwrap());
        patch["metadata"].get("resourceVersion").is_some_and(|read| *read != stored["metadata"]["resourceVersion"])
    }

    /// Returns whether the write was valid.
    fn perform(&mut self, write: &Write) -> bool {
        let object = match write {
            Write::FirstValid(choices) => return choices.iter().any(|choice| self.perform(choice)),
            write => write.object(),
        };
        let (kind, name) = (object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
        let mut stored = self.get(kind, name).clone();
        assert_eq!(stored.is_null(), matches!(write, Write::Create(_)), "{kind} {name}");
        merge(&mut stored, object);
        // As the API server does, in lists too.
        drop_nulls(&mut stored);
        assert!(!matches!(write, Write::Create(_)) || stored == *object, "a new {kind} has a null in it");
        if kind == "Deployment" {
            stored["metadata"]["generation"] = self.passes.into();
        }
        if kind == "PersistentVolumeClaim"
            || stored["data"]["revision.json"].is_string() && matches!(write, Write::Create(_))
        {
            stored["metadata"]["uid"] = self.passes.to_string().into();
        }
        if stored["spec"]["type"] == "NodePort" {
            let port = &mut stored["spec"]["ports"][0]["nodePort"];
            *port = port.as_u64().unwrap_or(30001).into();
            if self.taken_ports.iter().any(|taken| port == taken) {
                return false;
            }
        }
        self.remove(kind, name);
        self.objects.extend((!matches!(write, Write::Delete(_) | Write::DeleteForeground(_))).then_some(stored));
        true
    }

    /// A pod is replaced at once, and its UID is the revision that it runs.
    fn run_controllers(&mut self, name: &str, pod: RunningPod) {
        if self.get("Deployment", name).is_null() {
            return;
        }
        let spec = self.pod_spec(name).clone();
        let passes_probe = matches!(pod, RunningPod::Serves | RunningPod::CannotWrite);
        let (runs, is_ready) =
            (passes_probe || pod == RunningPod::LacksStore, passes_probe && spec["readinessGates"].is_null());
        let serving = u8::from(is_ready);
        let deployment = self.get_mut("Deployment", name);
        let generation = deployment["metadata"]["generation"].as_u64().unwrap_or(1);
        let counters =
            json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": serving, "availableReplicas": serving});
        merge(deployment, &json!({"metadata": {"generation": generation, "namespace": "shop"}, "status": counters}));
        deployment["status"]["observedGeneration"] = generation.into();
        let mut labels = deployment["spec"]["selector"]["matchLabels"].clone();
        labels["pod-template-hash"] = "1".into();
        let child = |api_version, kind, name: &str, owner_kind, owner: &str| {
            let owners = json!([{"kind": owner_kind, "name": owner, "controller": true}]);
            let metadata = json!({"namespace": "shop", "name": name, "labels": labels, "ownerReferences": owners});
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
        };
        let waiting = if pod == RunningPod::LacksImage { "ErrImagePull" } else { "ContainerCreating" };
        let state =
            if runs { json!({"running": {"startedAt": LONG_AGO}}) } else { json!({"waiting": {"reason": waiting}}) };
        let condition = |kind, holds| json!({"type": kind, "status": if holds { "True" } else { "False" }, "lastTransitionTime": LONG_AGO});
        let (set, container) = (format!("{name}-1"), &spec["containers"][0]);
        let mut running = child("v1", "Pod", &format!("{set}-a"), "ReplicaSet", &set);
        running["metadata"]["uid"] = spec["volumes"][0]["secret"]["secretName"].clone();
        running["status"] = json!({
            "phase": if runs { "Running" } else { "Pending" },
            "podIP": "192.0.2.1",
            "conditions": [condition("Ready", is_ready), condition("ContainersReady", passes_probe)],
            "containerStatuses": [{"name": container["name"], "image": container["image"], "ready": passes_probe, "state": state}],
        });
        running["spec"] = spec;
        self.objects.extend([running, child("apps/v1", "ReplicaSet", &set, "Deployment", name)]);
    }
}

fn is(object: &Value, kind: &str, name: &str) -> bool {
    object["kind"] == kind && object["metadata"]["name"] == name
}

/// A JSON merge patch.
fn merge(target: &mut Value, patch: &Value) {
    let Some(patch) = patch.as_object() else { return patch.clone_into(target) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in patch {
        if value.is_null() {
            target.as_object_mut().unwrap().remove(key);
        } else {
            merge(&mut target[key], value);
        }
    }
}
