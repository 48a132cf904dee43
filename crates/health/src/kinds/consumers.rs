//! Which pods read which ConfigMaps and Secrets, and since when.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::Related;
use crate::index::EvidenceIndex;
use crate::object::{Field, Object};
use crate::pod_health::containers;

/// By namespace, kind and name.
#[derive(Clone, Debug)]
pub(crate) struct Consumers(HashMap<[String; 3], Vec<Consumer>>);

/// One container's use of one ConfigMap or Secret.
#[derive(Clone, Debug)]
pub(super) struct Consumer {
    pub pod: String,
    /// The workload that can restart the pod, as kubectl names it.
    pub workload: Option<String>,
    pub started: Timestamp,
    /// `None` for all of them.
    pub key: Option<String>,
    /// Whether it keeps what it read at its start, as a variable or a subPath does.
    pub is_frozen: bool,
}

/// A kind and a name.
type ConfigRef<'a> = (&'static str, &'a str);

impl Consumers {
    pub fn among(index: &EvidenceIndex<'_>) -> Self {
        let mut consumers = HashMap::<_, Vec<_>>::new();
        let mut newest = HashMap::new();
        for pod in index.all(&[Related::Pod]) {
            let runs = matches!(pod.status()["phase"].text(), "Pending" | "Running") && !pod.is_terminating();
            if runs && !is_outdated(pod, index, &mut newest) {
                for ((kind, name), consumer) in uses(pod) {
                    consumers.entry([pod.namespace(), kind, name].map(str::to_owned)).or_default().push(consumer);
                }
            }
        }
        Self(consumers)
    }

    pub(super) fn of(&self, source: Object<'_>) -> &[Consumer] {
        self.0.get(&[source.namespace(), source.kind(), source.name()].map(str::to_owned)).map_or(&[], Vec::as_slice)
    }
}

/// Whether a rollout is about to replace the pod. `newest` keeps each Deployment's latest ReplicaSet.
fn is_outdated<'a>(
    pod: Object<'a>,
    index: &EvidenceIndex<'a>,
    newest: &mut HashMap<[&'a str; 2], Option<&'a str>>,
) -> bool {
    let namespace = pod.namespace();
    match pod.workload() {
        Some(("StatefulSet", name)) => index.named(Related::StatefulSet, namespace, name).is_some_and(|set| {
            let revision = set.status()["updateRevision"].as_str();
            revision.is_some_and(|revision| pod.label("controller-revision-hash") != revision)
        }),
        Some((kind @ "Deployment", name)) => {
            let newest = newest.entry([namespace, name]).or_insert_with(|| {
                let revision =
                    |set: &Object<'_>| set.annotation("deployment.kubernetes.io/revision").parse::<u64>().ok();
                index
                    .linked(Related::ReplicaSet, namespace, kind, name)
                    .into_iter()
                    .max_by_key(revision)
                    .map(Object::name)
            });
            newest.is_some_and(|newest| pod.owners().iter().all(|owner| owner["name"] != newest))
        }
        _ => false,
    }
}

fn uses(pod: Object<'_>) -> Vec<(ConfigRef<'_>, Consumer)> {
    let spec = pod.spec();
    let volumes: HashMap<&str, Vec<ConfigRef<'_>>> =
        spec["volumes"].items().iter().map(|volume| (volume["name"].text(), sources_of(volume))).collect();
    let starts: HashMap<&str, Timestamp> = containers(pod.0)
        .filter_map(|status| {
            let start = |state: &str| status["state"][state]["startedAt"].time();
            Some((status["name"].text(), start("running").or_else(|| start("terminated"))?))
        })
        .collect();
    let workload = pod.workload().filter(|(kind, _)| matches!(*kind, "Deployment" | "StatefulSet" | "DaemonSet"));
    let workload = workload.map(|(kind, name)| format!("{}/{name}", kind.to_lowercase()));

    let mut uses = Vec::new();
    for container in spec["initContainers"].items().iter().chain(spec["containers"].items()) {
        let Some(&started) = starts.get(container["name"].text()) else { continue };
        let consumer = |key: Option<&str>, is_frozen| {
            let (pod, workload, key) = (pod.name().to_owned(), workload.clone(), key.map(str::to_owned));
            Consumer { pod, workload, started, key, is_frozen }
        };
        for variable in container["env"].items() {
            let found = reference(&variable["valueFrom"], ["configMapKeyRef", "secretKeyRef"]);
            uses.extend(found.map(|(source, reference)| (source, consumer(reference["key"].as_str(), true))));
        }
        for variables in container["envFrom"].items() {
            let found = reference(variables, ["configMapRef", "secretRef"]);
            uses.extend(found.map(|(source, _)| (source, consumer(None, true))));
        }
        for mount in container["volumeMounts"].items() {
            let is_frozen = !mount["subPath"].text().is_empty() || !mount["subPathExpr"].text().is_empty();
            let sources = volumes.get(mount["name"].text()).into_iter().flatten();
            uses.extend(sources.map(|source| (*source, consumer(None, is_frozen))));
        }
    }
    uses
}

fn sources_of(volume: &Value) -> Vec<ConfigRef<'_>> {
    let parts = volume["projected"]["sources"].items().iter().chain([volume]);
    parts.filter_map(|part| Some(reference(part, ["configMap", "secret"])?.0)).collect()
}

/// The reference under whichever is set of these two fields, the first for a ConfigMap and the second for a Secret.
fn reference<'a>(holder: &'a Value, fields: [&str; 2]) -> Option<(ConfigRef<'a>, &'a Value)> {
    ["ConfigMap", "Secret"].into_iter().zip(fields).find_map(|(kind, field)| {
        let reference = &holder[field];
        Some(((kind, reference["name"].as_str().or(reference["secretName"].as_str())?), reference))
    })
}
