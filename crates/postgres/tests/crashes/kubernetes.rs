//! Kubernetes' controllers and kubelets.

use std::sync::Arc;

use serde_json::{Value, json};
use trueup_postgres::COMPONENT_LABEL;
use trueup_reconcile::{json::digest, split_pod_name};

use crate::{
    api::{annotation, is_terminating, name, text},
    world::World,
};

pub const CLAIM: &str = "PersistentVolumeClaim";
/// PostgreSQL refuses to start with this parameter.
pub const UNKNOWN_PARAMETER: &str = "shared_bufers";

pub fn is_ready(pod: &Value) -> bool {
    pod["status"]["conditions"][0]["status"] == "True"
}

pub fn is_running(pod: &Value) -> bool {
    pod["status"]["phase"] == "Running"
}

pub fn claim_of(pod: &str) -> String {
    format!("pgdata-{pod}")
}

pub fn replicas(workload: &Value) -> u32 {
    workload["spec"]["replicas"].as_u64().unwrap().try_into().unwrap()
}

impl World {
    pub fn run_kubernetes(&mut self) {
        self.run_kubelets();
        self.collect_garbage();
        for claim in self.api.all(CLAIM).iter().filter(|claim| claim["spec"] == json!({})) {
            self.api.patch(CLAIM, name(claim), &json!({"spec": {"volumeName": name(claim)}}));
        }
        self.api.all("StatefulSet").iter().for_each(|set| self.run_stateful_set(set));
        self.api.all("Deployment").iter().for_each(|deployment| self.run_deployment(deployment));
    }

    pub fn members(&self) -> Vec<Arc<Value>> {
        let mut pods = self.api.all("Pod");
        pods.retain(|pod| pod["metadata"]["labels"][COMPONENT_LABEL] == "database");
        pods
    }

    /// By ordinal.
    pub fn pods_of(&self, set: &Value) -> Vec<(u32, Arc<Value>)> {
        let own = |pod: Arc<Value>| {
            let (_, ordinal) = split_pod_name(name(&pod))?;
            (pod["metadata"]["ownerReferences"][0]["uid"] == set["metadata"]["uid"]).then_some((ordinal, pod))
        };
        self.members().into_iter().filter_map(own).collect()
    }

    /// One pod starts at a time, the last first: that one is the likeliest to lack commits.
    fn run_kubelets(&mut self) {
        let mut may_start = self.api.get("Secret", "shop-system").is_some();
        let stuck = self.stuck.clone();
        for pod in self.api.all("Pod").iter().rev().filter(|pod| !stuck.contains(name(pod))) {
            let is_job = pod["metadata"]["labels"][COMPONENT_LABEL] == "job";
            if is_terminating(pod) {
                self.api.remove("Pod", name(pod));
            } else if is_job && is_running(pod) {
                let status = self.end_job(pod);
                self.api.patch("Pod", name(pod), &json!({"status": status}));
            } else if pod["status"].is_null() && may_start && self.prepare(pod) {
                may_start = false;
                if is_job {
                    self.start_job(pod);
                }
                let is_trial = pod["spec"]["restartPolicy"] == "Never" && !is_job;
                let status = if is_trial { end_of_trial(pod) } else { json!({"phase": "Running"}) };
                self.api.patch("Pod", name(pod), &json!({"status": status}));
            }
        }
    }

    fn collect_garbage(&mut self) {
        for ((kind, name), object) in self.api.objects.clone() {
            let owner = &object["metadata"]["ownerReferences"][0];
            let live = self.api.get(text(&owner["kind"]), text(&owner["name"]));
            if !owner.is_null() && live.is_none_or(|live| live["metadata"]["uid"] != owner["uid"]) {
                self.api.delete(&kind, &name);
            }
            if kind == CLAIM && is_terminating(&object) && self.names("Pod").iter().all(|pod| claim_of(pod) != name) {
                self.api.remove(&kind, &name);
            }
        }
    }

    /// As with `OnDelete` and `Parallel`.
    fn run_stateful_set(&mut self, set: &Value) {
        let (spec, revision) = (&set["spec"], digest(&set["spec"]["template"]));
        for pod in (0..replicas(set)).map(|ordinal| format!("{}-{ordinal}", name(set))) {
            if self.api.get(CLAIM, &claim_of(&pod)).is_none() {
                let (labels, finalizers) = (&spec["selector"]["matchLabels"], ["kubernetes.io/pvc-protection"]);
                let metadata = json!({"name": claim_of(&pod), "labels": labels, "finalizers": finalizers});
                let spec = json!({"volumeName": pod});
                self.api.create(json!({"apiVersion": "v1", "kind": CLAIM, "metadata": metadata, "spec": spec}));
            }
            if self.api.get("Pod", &pod).is_none() {
                let mut labels = spec["template"]["metadata"]["labels"].clone();
                labels["controller-revision-hash"] = json!(revision);
                let uid = &set["metadata"]["uid"];
                let owner = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name(set), "uid": uid});
                let metadata = json!({"name": pod, "labels": labels, "ownerReferences": [owner]});
                let image = &spec["template"]["spec"]["containers"][0]["image"];
                let prepare = &spec["template"]["spec"]["initContainers"];
                let spec = json!({"containers": [{"name": "database", "image": image}], "initContainers": prepare});
                self.api.create(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
            }
        }
        let pods = self.pods_of(set);
        for (_, pod) in pods.iter().filter(|(ordinal, _)| *ordinal >= replicas(set)) {
            self.api.delete("Pod", name(pod));
        }
        let status = json!({
            "observedGeneration": set["metadata"]["generation"],
            "updateRevision": revision,
            "replicas": pods.len(),
            "readyReplicas": pods.iter().filter(|(_, pod)| is_ready(pod)).count(),
        });
        self.api.patch("StatefulSet", name(set), &json!({"status": status}));
    }

    /// Its pods are only counted.
    fn run_deployment(&mut self, deployment: &Value) {
        let count = replicas(deployment);
        let ready = if self.stuck.contains(name(deployment)) { 0 } else { count };
        let status = json!({
            "observedGeneration": deployment["metadata"]["generation"],
            "replicas": count,
            "updatedReplicas": count,
            "readyReplicas": ready,
            "availableReplicas": ready,
        });
        self.api.patch("Deployment", name(deployment), &json!({"status": status}));
    }
}

fn end_of_trial(pod: &Value) -> Value {
    let (phase, ended) = if annotation(pod, "trueup.dev/postgresql.conf").contains(UNKNOWN_PARAMETER) {
        ("Failed", json!({"exitCode": 1, "message": "FATAL: unrecognized configuration parameter"}))
    } else {
        ("Succeeded", json!({"exitCode": 0}))
    };
    let container = &pod["spec"]["containers"][0]["name"];
    json!({"phase": phase, "containerStatuses": [{"name": container, "state": {"terminated": ended}}]})
}
