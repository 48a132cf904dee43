//! Nodes that exist only in the API, for tests that need more than the lab's one.

use std::time::Duration;

use futures::{StreamExt, stream};
use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::api::Api;
use crate::object::{Object, items, text};
use crate::{Arrival, Feed, Sandbox};

const SANDBOX_TAINT: &str = "test.trueup.dev/sandbox";
const KUBELET_WORKERS: usize = 8;
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

/// Describes a simulated Node.
///
/// Every test sees every node. So give labels a value of your own, such as the sandbox's namespace, and tie a
/// DaemonSet to the real node, `kubernetes.io/hostname: lab`: its controller ignores that a node is full.
#[derive(Debug, Clone)]
#[must_use]
pub struct Node {
    name: String,
    labels: Value,
    taints: Vec<Value>,
    capacity: Value,
    has_kubelet: bool,
    pod_ip: Option<&'static str>,
}

impl Node {
    /// A node that is Ready and untainted but has room for no pod, so that nothing ever lands on it.
    pub fn full(name: &str) -> Self {
        let capacity = json!({"cpu": "4", "memory": "8Gi", "pods": "0"});
        Self {
            name: name.to_owned(),
            labels: json!({}),
            taints: Vec::new(),
            capacity,
            has_kubelet: false,
            pod_ip: None,
        }
    }

    /// A node whose pods turn Running and Ready at once, and go at once. They run nothing and have no address.
    ///
    /// It is tainted: only pods with the sandbox's [`tolerations`](Sandbox::tolerations) can land on it.
    pub fn with_kubelet(name: &str) -> Self {
        Self { has_kubelet: true, ..Self::full(name).capacity("pods", "1000") }
    }

    /// Gives its pods the address at which [`LoopbackHooks`](crate::LoopbackHooks) answer for them.
    pub fn pods_on_loopback(self) -> Self {
        Self { pod_ip: Some("127.0.0.1"), ..self }
    }

    /// Adds a label.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.labels[key] = json!(value);
        self
    }

    /// Adds a taint.
    pub fn taint(mut self, key: &str, value: &str, effect: &str) -> Self {
        self.taints.push(json!({"key": key, "value": value, "effect": effect}));
        self
    }

    /// Sets how much of a resource the node has.
    pub fn capacity(mut self, resource: &str, quantity: &str) -> Self {
        self.capacity[resource] = json!(quantity);
        self
    }

    /// Registers the node as `NAMESPACE-NAME`, and waits until Kubernetes takes it for Ready.
    pub async fn join(mut self, sandbox: &Sandbox) -> SimulatedNode<'_> {
        let name = format!("{}-{}", sandbox.namespace(), self.name);
        self = self.label("kubernetes.io/hostname", &name).label("kubernetes.io/os", "linux");
        // The taint is all that keeps other tests' pods off a node with room.
        if self.capacity["pods"] != "0" {
            self = self.taint(SANDBOX_TAINT, sandbox.namespace(), "NoSchedule");
        }
        let now = Timestamp::now();
        let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": now, "lastTransitionTime": now});
        let node = json!({
            "metadata": {"name": name, "labels": self.labels},
            "spec": {"taints": self.taints},
            "status": {"capacity": self.capacity, "allocatable": self.capacity, "conditions": [ready]},
        });
        let api = &sandbox.api;
        let node = api.must(Method::POST, "/api/v1/nodes", &node).await;
        let mut joined = SimulatedNode { sandbox, name: name.clone(), tasks: JoinSet::new() };

        let owner = json!({"apiVersion": "v1", "kind": "Node", "name": name, "uid": node.uid()});
        // Once Kubernetes has seen a Lease with no time, no later one counts as a renewal.
        let lease = json!({"metadata": {"name": name, "ownerReferences": [owner]}, "spec": renewal(&name)});
        api.must(Method::POST, LEASES, &lease).await;
        joined.tasks.spawn(heartbeat(api.clone(), name.clone()));
        if self.has_kubelet {
            let pods = Feed::start(api.clone(), format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{name}")).await;
            joined.tasks.spawn(kubelet(api.clone(), pods, self.pod_ip));
        }
        sandbox.until(&format!("node/{name}"), |node| !has_taint(node, "node.kubernetes.io/not-ready")).await;
        joined
    }
}

impl Sandbox {
    /// The `tolerations` that let a pod onto this sandbox's simulated nodes.
    pub fn tolerations(&self) -> Value {
        json!([{"key": SANDBOX_TAINT, "value": self.namespace(), "effect": "NoSchedule"}])
    }
}

/// A simulated Node that has joined the lab. It is removed on drop, with its pods.
pub struct SimulatedNode<'a> {
    sandbox: &'a Sandbox,
    name: String,
    tasks: JoinSet<()>,
}

impl SimulatedNode<'_> {
    /// The node's full name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Cordons or uncordons the node, and waits for the taint to follow.
    pub async fn set_cordoned(&self, cordoned: bool) {
        let node = format!("node/{}", self.name);
        self.sandbox.patch(&node, json!({"spec": {"unschedulable": cordoned}})).await;
        self.sandbox.until(&node, |node| has_taint(node, "node.kubernetes.io/unschedulable") == cordoned).await;
    }
}

impl Drop for SimulatedNode<'_> {
    fn drop(&mut self) {
        let Self { sandbox, name, .. } = self;
        sandbox.kubectl_blocking(&format!("delete node {name} --wait=false"));
        sandbox.kubectl_blocking(&format!("delete pods --field-selector spec.nodeName={name} --force --wait=false"));
    }
}

fn has_taint(node: &Value, key: &str) -> bool {
    items(&node["spec"]["taints"]).iter().any(|taint| taint["key"] == key)
}

fn renewal(node: &str) -> Value {
    json!({"holderIdentity": node, "renewTime": format!("{:.6}", Timestamp::now())})
}

async fn heartbeat(api: Api, node: String) {
    loop {
        // Kubernetes forgives several missed beats.
        let _ = api.send(Method::PATCH, &format!("{LEASES}/{node}"), &json!({"spec": renewal(&node)})).await;
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}

async fn kubelet(api: Api, pods: Feed, pod_ip: Option<&str>) {
    let changes = stream::unfold(pods, async |mut pods| Some((pods.next_if_any().await, pods)));
    changes.for_each_concurrent(KUBELET_WORKERS, |change| sync_pod(&api, change, pod_ip)).await;
}

/// Either request is refused if the pod has moved on, and then a later change is on its way.
async fn sync_pod(api: &Api, Arrival { object: pod, deleted, .. }: Arrival, pod_ip: Option<&str>) {
    let path = format!("/api/v1/namespaces/{}/pods/{}", text(&pod["metadata"]["namespace"]), pod.name());
    if deleted || pod["metadata"]["deletionGracePeriodSeconds"] == 0 {
        return;
    }
    if pod.is_terminating() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid()}});
        let _ = api.send(Method::DELETE, &path, &options).await;
    } else if pod["status"]["phase"] == "Pending" {
        let _ = api.send(Method::PATCH, &format!("{path}/status"), &running(&pod, pod_ip)).await;
    }
}

fn running(pod: &Value, ip: Option<&str>) -> Value {
    let now = Timestamp::now();
    let condition = |kind| json!({"type": kind, "status": "True", "lastTransitionTime": now});
    let container = |container: &Value| {
        json!({
            "name": container["name"], "image": container["image"], "imageID": "", "restartCount": 0,
            "ready": true, "started": true, "state": {"running": {"startedAt": now}},
        })
    };
    let conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"].map(condition);
    let containers: Vec<_> = items(&pod["spec"]["containers"]).iter().map(container).collect();
    json!({
        "metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]},
        "status": {
            "phase": "Running", "podIP": ip, "startTime": now, "conditions": conditions, "containerStatuses": containers,
        },
    })
}
