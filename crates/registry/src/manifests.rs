//! The objects of an installation.

use serde_json::{Value, json};
use trueup_api::names::RETRY;
use trueup_reconcile::{Write, json::merge};

use crate::{
    RegistryObservation,
    deployment::selector,
    identity::Identity,
    names::{
        self, ALLOW_API, ALLOW_DNS, ALLOW_EGRESS, ALLOW_METRICS, CLAIM, CONFIG, COPIED_FROM, CREDENTIALS,
        CREDENTIALS_LABEL, DEPLOYMENT, EXTERNAL_CREDENTIALS, Id, METRICS, METRICS_PORT, ON_TRIAL, PORT, REVISION,
        ROUTE, SERVICE, TRIAL,
    },
    observation::{encode, items, secret_key, text},
    revision::Revision,
    route::Route,
    write::{self, exclude_extras},
};

const USUAL_NODE_PORT: u16 = 32137;
const MAY_SCRAPE: (&str, &str) = ("networking.kyma-project.io/metrics-scraping", "allowed");
/// Kyma's operator puts this on the credentials, and nothing else would take it off.
const KYMAS_FINALIZER: &str = "dockerregistry.kyma-project.io/finalizer-registry-config";

#[derive(Clone, Copy)]
pub struct Manifests<'a>(pub &'a RegistryObservation);

impl Manifests<'_> {
    /// The write that brings about this manifest, if one is needed.
    pub fn apply(self, manifest: Value) -> Option<Write> {
        let is_same = |live: &&Value| {
            live["kind"] == manifest["kind"] && live["metadata"]["name"] == manifest["metadata"]["name"]
        };
        let live = self.0.objects.iter().find(is_same);
        write::towards(manifest, live)
    }

    /// Removes an object, if we or Kyma's operator made it.
    pub fn remove(self, id: Id) -> Option<Write> {
        let is_ours = |live: &&Value| {
            let labels = &live["metadata"]["labels"];
            self.0.owns(live)
                || labels["app"] == selector()["app"]
                || labels[CREDENTIALS_LABEL.0] == CREDENTIALS_LABEL.1
        };
        let live = self.0.find(id).filter(is_ours)?;
        let Some(finalizers) = without_kymas_finalizer(live) else { return write::removing(live) };
        self.apply(self.object(id, json!({"metadata": {"finalizers": finalizers}})))
    }

    /// Completes `object` with its kind, name, labels and owner.
    fn object(self, id: Id, mut object: Value) -> Value {
        let owner = &self.0.resource.metadata;
        object["apiVersion"] = id.api_version.into();
        object["kind"] = id.kind.into();
        let metadata = &mut object["metadata"];
        metadata["name"] = id.name.into();
        metadata["namespace"] = self.0.namespace().into();
        for label in ["app", "release"] {
            metadata["labels"][label] = selector()[label].take();
        }
        // The claim has no owner, so that no garbage collector can take the images.
        if id != CLAIM {
            metadata["ownerReferences"] = json!([{
                "apiVersion": "operator.kyma-project.io/v1alpha1",
                "kind": "DockerRegistry",
                "name": owner.name,
                "uid": owner.uid,
                "controller": true,
            }]);
        }
        object
    }

    /// As [`object`](Self::object), with nothing else allowed in the part that `pointer` leads to.
    fn exact(self, id: Id, pointer: &str, mut object: Value) -> Value {
        let live = self.0.find(id).and_then(|live| live.pointer(pointer));
        if let Some((wanted, live)) = object.pointer_mut(pointer).zip(live) {
            exclude_extras(wanted, live);
        }
        self.object(id, object)
    }

    pub fn revision(self, revision: &Revision) -> Value {
        let secret = json!({"metadata": {"labels": {REVISION: revision.name}}, "data": revision.secret_data()});
        self.object(names::secret(&revision.name), secret)
    }

    pub fn deployment(self, revision: &Revision) -> Value {
        let object =
            json!({"metadata": {"annotations": {REVISION: revision.name}}, "spec": revision.deployment_spec()});
        // Kyma's pods run an init container as root, which they cannot with any of our settings left behind.
        if revision.is_inherited() { self.exact(DEPLOYMENT, "/spec", object) } else { self.object(DEPLOYMENT, object) }
    }

    /// A Deployment whose pod is the one that the registry would get, with the fields that users have added. It has the
    /// registry's labels, so the same network policies hold, and a gate that nobody opens keeps it out of the Services.
    pub fn trial(self, revision: &Revision) -> Value {
        // Kyma's pods cannot run with our settings.
        let live = self.0.find(DEPLOYMENT).filter(|_| !revision.is_inherited());
        let mut template = live.map_or(Value::Null, |live| live["spec"]["template"].clone());
        merge(&mut template, revision.deployment_spec()["template"].take());
        let gate = json!({"readinessGates": [{"conditionType": ON_TRIAL}]});
        merge(&mut template, json!({"metadata": {"labels": {ON_TRIAL: "true"}}, "spec": gate}));
        // No client is waiting for it, and its claim may be.
        template["spec"]["containers"][0]["lifecycle"] = Value::Null;
        let annotations = json!({REVISION: revision.name, RETRY: self.0.annotation(RETRY)});
        let spec = json!({"replicas": 1, "selector": {"matchLabels": {ON_TRIAL: "true"}}, "template": template});
        self.object(TRIAL, json!({"metadata": {"annotations": annotations}, "spec": spec}))
    }

    /// Whether there is a trial of this revision, made since the last retry.
    pub fn has_trial_of(self, revision: &Revision) -> bool {
        self.0.find(TRIAL).map(|live| &live["metadata"]).is_some_and(|metadata| {
            metadata["annotations"][REVISION] == revision.name
                && text(&metadata["annotations"][RETRY]) == self.0.annotation(RETRY)
                && metadata["deletionTimestamp"].is_null()
        })
    }

    pub fn claim(self) -> Value {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "20Gi"}}});
        self.object(CLAIM, json!({"spec": spec}))
    }

    pub fn config(self, public_config: &str) -> Value {
        let copy = format!("# What runs, without its secrets. This is only a copy.\n{public_config}");
        self.object(CONFIG, json!({"data": {"config.yml": copy}}))
    }

    /// The port that the Service has now.
    pub fn node_port(self) -> Option<u16> {
        let ports = items(&self.0.find(SERVICE)?["spec"]["ports"]);
        ports.iter().find(|port| port["port"] == PORT).or(ports.first())?["nodePort"].as_u64()?.try_into().ok()
    }

    /// Keeps the port, as it is part of every image's name. Only the API server knows which ports are free.
    pub fn open_port(self) -> Option<Write> {
        if let Some(port) = self.node_port() {
            return self.apply(self.service(Some(port)));
        }
        let published = self.0.find(CREDENTIALS).and_then(|secret| secret_key(secret, "pullRegAddr"));
        let addresses = [Some(self.0.status().internal_access.pull_address), published].into_iter().flatten();
        let mut earlier = addresses.filter_map(|address| address.strip_prefix("localhost:")?.parse().ok());
        let mut ports: Vec<_> = earlier.next().into_iter().chain([USUAL_NODE_PORT]).map(Some).chain([None]).collect();
        ports.dedup();
        Some(Write::FirstValid(ports.into_iter().filter_map(|port| self.apply(self.service(port))).collect()))
    }

    fn service(self, node_port: Option<u16>) -> Value {
        let port = json!({"name": "http-registry", "port": PORT, "targetPort": PORT, "nodePort": node_port});
        let spec = json!({"type": "NodePort", "selector": selector(), "ports": [port]});
        self.exact(SERVICE, "/spec/selector", json!({"spec": spec}))
    }

    pub fn metrics(self) -> Value {
        let annotations = json!({
            "prometheus.io/scrape": "true",
            "prometheus.io/path": "/metrics",
            "prometheus.io/port": METRICS_PORT.to_string(),
        });
        let port = json!({"name": "http", "port": METRICS_PORT, "targetPort": METRICS_PORT});
        let spec = json!({"type": "ClusterIP", "selector": selector(), "ports": [port]});
        self.exact(METRICS, "/spec/selector", json!({"metadata": {"annotations": annotations}, "spec": spec}))
    }

    /// The network policies that every back end needs.
    pub fn policies(self) -> [Value; 3] {
        // That port serves profiles and the store's errors too, and anybody can label a pod of their own.
        let trusted = [
            ("kubernetes.io/metadata.name", self.0.namespace()),
            ("kubernetes.io/metadata.name", "kyma-system"),
            MAY_SCRAPE,
        ];
        let matching = |(label, value): (&str, &str)| json!({"matchLabels": {label: value}});
        let scrapers = [("app.kubernetes.io/instance", "rma"), MAY_SCRAPE].into_iter().flat_map(|pods| {
            trusted.map(|namespace| json!({"namespaceSelector": matching(namespace), "podSelector": matching(pods)}))
        });
        let scrapers: Vec<Value> = scrapers.collect();
        // On Gardener, which runs Kyma, CoreDNS listens on 8053.
        let dns = [(53, "UDP"), (53, "TCP"), (8053, "UDP"), (8053, "TCP")]
            .map(|(port, protocol)| json!({"port": port, "protocol": protocol}));
        [
            self.policy(ALLOW_API, "Ingress", &json!({"from": null, "ports": [{"port": PORT}]})),
            self.policy(ALLOW_METRICS, "Ingress", &json!({"from": scrapers, "ports": [{"port": METRICS_PORT}]})),
            self.policy(ALLOW_DNS, "Egress", &json!({"to": null, "ports": dns})),
        ]
    }

    pub fn egress_policy(self) -> Value {
        self.policy(ALLOW_EGRESS, "Egress", &json!({"to": null, "ports": null}))
    }

    fn policy(self, id: Id, direction: &str, rule: &Value) -> Value {
        let spec = json!({
            "podSelector": {"matchLabels": selector()},
            "policyTypes": [direction],
            direction.to_lowercase(): [rule],
        });
        self.exact(id, "/spec", json!({"spec": spec}))
    }

    pub fn push_address(self) -> String {
        format!("{}:{PORT}", self.service_host())
    }

    fn service_host(self) -> String {
        format!("{}.{}.svc.cluster.local", SERVICE.name, self.0.namespace())
    }

    pub fn credentials(self, id: Id, identity: &Identity, push: &str, pull: &str) -> Value {
        let Identity { username, password, .. } = identity;
        let auth = json!({"auth": encode(&format!("{username}:{password}"))});
        let mut secret = json!({
            // The Secret may once have been a copy of another registry's.
            "metadata": {"labels": {CREDENTIALS_LABEL.0: CREDENTIALS_LABEL.1, COPIED_FROM: null}},
            "type": "kubernetes.io/dockerconfigjson",
            "data": {
                "username": encode(username),
                "password": encode(password),
                "pushRegAddr": encode(push),
                "pullRegAddr": encode(pull),
                ".dockerconfigjson": encode(&json!({"auths": {push: auth, pull: auth}}).to_string()),
            },
        });
        if let Some(finalizers) = self.0.find(id).and_then(without_kymas_finalizer) {
            secret["metadata"]["finalizers"] = finalizers;
        }
        self.object(id, secret)
    }

    pub fn external_credentials(self, identity: &Identity, route: &Route) -> Value {
        self.credentials(EXTERNAL_CREDENTIALS, identity, &route.host, &route.host)
    }

    pub fn virtual_service(self, route: &Route) -> Value {
        let destination = json!({"host": self.service_host(), "port": {"number": PORT}});
        let http = json!([{"route": [{"destination": destination}]}]);
        self.exact(ROUTE, "/spec", json!({"spec": {"gateways": [route.gateway], "hosts": [route.host], "http": http}}))
    }

    /// Why nothing may be installed, if another application's Deployment or Service has our name.
    pub fn name_conflict(self) -> Option<String> {
        let pods = "/spec/selector/matchLabels";
        [(DEPLOYMENT, pods), (TRIAL, pods), (SERVICE, "/spec/selector")].into_iter().find_map(|(id, pods)| {
            let live = self.0.find(id)?;
            let is_foreign = !self.0.owns(live) && live.pointer(pods) != Some(&selector());
            let way_out = "remove it, or use another namespace";
            is_foreign
                .then(|| format!("{} {} is another application's, and is left alone; {way_out}", id.kind, id.name))
        })
    }
}

/// An object's other finalizers, if it has Kyma's.
fn without_kymas_finalizer(live: &Value) -> Option<Value> {
    let all = items(&live["metadata"]["finalizers"]);
    let others: Vec<_> = all.iter().map(text).filter(|name| *name != KYMAS_FINALIZER).collect();
    (others.len() < all.len()).then(|| others.into())
}
