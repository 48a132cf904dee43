//! Saving a namespace's objects to a file, and putting them back.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox};

use crate::chart::rig::{documents, source};

const FOLDER: &str = "crates/cli/tests/released";
/// In the order in which they are put back.
const CHILDREN: &str = "secrets,configmaps,serviceaccounts,roles,rolebindings,services,networkpolicies,\
                        poddisruptionbudgets,persistentvolumeclaims,statefulsets,deployments,pods";

/// The folder of one release's files.
pub struct Release(PathBuf);

impl Release {
    pub fn all() -> Vec<Self> {
        let paths = fs::read_dir(source(FOLDER)).unwrap().map(|entry| entry.unwrap().path());
        let all: Vec<_> = paths.filter(|path| path.is_dir()).map(Self).collect();
        assert!(!all.is_empty(), "{FOLDER} has no release");
        all
    }

    /// The one that `scripts/capture-release` names.
    pub fn being_captured() -> Option<Self> {
        env::var_os("TRUEUP_CAPTURE").map(|version| Self(source(FOLDER).join(version)))
    }

    pub fn is(&self, version: &str) -> bool {
        self.0.ends_with(version)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(&self.0).unwrap();
        fs::write(self.0.join(file), text).unwrap();
    }

    /// The resource, and then all else that was in its namespace.
    pub fn objects(&self, name: &str) -> Vec<Value> {
        documents(&self.read(&format!("{name}.yaml")))
    }

    pub async fn save(&self, name: &str, sandbox: &Sandbox, resource: &str) {
        let listed = sandbox.kubectl(&format!("get {CHILDREN} -o json --show-managed-fields")).await.json();
        let children = listed["items"].as_array().unwrap().iter().filter(|child| !is_made_by_kubernetes(child));
        let objects = [sandbox.get(resource).await].into_iter().chain(children.cloned().map(portable));
        let documents: Vec<String> = objects.map(|object| serde_saphyr::to_string(&object).unwrap()).collect();
        self.write(&format!("{name}.yaml"), &documents.join("---\n"));
    }
}

/// A set's pods are kept all the same, as a journal names them by UID.
fn is_made_by_kubernetes(object: &Value) -> bool {
    let maker = &object["metadata"]["ownerReferences"][0]["kind"];
    ["default", "kube-root-ca.crt"].contains(&object.name())
        || maker == "ReplicaSet"
        || object["kind"] == "PersistentVolumeClaim" && object.name().ends_with(|last: char| last.is_ascii_digit())
}

/// Without what belongs to one cluster, or to one run of Patroni.
fn portable(mut object: Value) -> Value {
    let remove = |object: &mut Value, names: &[&str]| {
        object.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| !names.contains(&name.as_str())));
    };
    remove(&mut object, &["status"]);
    remove(&mut object["metadata"], &["resourceVersion", "creationTimestamp", "generation"]);
    if let Some(entries) = object.pointer_mut("/metadata/managedFields").and_then(Value::as_array_mut) {
        entries.retain(|entry| entry["manager"] != "kube-controller-manager" && entry["manager"] != "Patroni");
    }
    match object["kind"].as_str().unwrap() {
        "Pod" => {
            let revision = &object["metadata"]["labels"]["controller-revision-hash"];
            let metadata =
                json!({"name": object.name(), "uid": object.uid(), "labels": {"controller-revision-hash": revision}});
            return json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
        }
        "Service" if object["spec"]["clusterIP"] != "None" => remove(&mut object["spec"], &["clusterIP", "clusterIPs"]),
        "PersistentVolumeClaim" => {
            remove(&mut object["spec"], &["volumeName"]);
            remove(&mut object["metadata"], &["annotations", "finalizers"]);
        }
        "ConfigMap" => {
            if let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
                annotations.retain(|key, _| key == "config" || key.starts_with("trueup.dev/"));
            }
        }
        _ => {}
    }
    object
}

/// Puts objects back. Each gets a new UID, and perhaps revision, which then takes the place of the old one in all the others.
pub struct Restorer<'a> {
    sandbox: &'a Sandbox,
    renamed: BTreeMap<String, String>,
}

impl<'a> Restorer<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, renamed: BTreeMap::new() }
    }

    /// Returns once the pods are ready and the status is stored. A later state may be restored over an earlier one.
    pub async fn restore(&mut self, objects: &[Value]) {
        for object in objects {
            let uid = if object["kind"] == "Pod" { self.until_running(object).await } else { self.put(object).await };
            self.renamed.insert(object.uid().into(), uid);
        }
        for workload in
            objects.iter().filter(|object| object["spec"]["replicas"].is_number() && object["apiVersion"] == "apps/v1")
        {
            let is_whole = |live: &Value| {
                live["status"]["availableReplicas"] == live["spec"]["replicas"]
                    && live["status"]["observedGeneration"] == live["metadata"]["generation"]
            };
            self.sandbox.until(&reference(workload), is_whole).await;
        }

        for set in objects[0]["status"]["statefulSets"].as_array().into_iter().flatten() {
            let live = self.sandbox.get(&format!("statefulset/{}", set["name"].as_str().unwrap())).await;
            self.rename_revision(&set["updateRevision"], &live["status"]["updateRevision"]);
        }
        let resource = self.renewed(&objects[0]);
        let patch = json!([{"op": "add", "path": "/status", "value": resource["status"]}]).to_string();
        let words = format!("patch {} --subresource status --type json -o json -p", reference(&resource));
        let stored = self.sandbox.kubectl(&words).arg(patch).await.json();
        for part in ["spec", "status"] {
            assert_holds(&stored[part], &resource[part], &format!("under today's CRD, the {part}"));
        }
    }

    async fn until_running(&mut self, pod: &Value) -> String {
        let live = self.sandbox.until(&reference(pod), Value::is_ready).await;
        let [stored, now] = [pod, &live].map(|pod| &pod["metadata"]["labels"]["controller-revision-hash"]);
        self.rename_revision(stored, now);
        live.uid().into()
    }

    /// Versions of Kubernetes hash a template differently. What was one revision must still be one.
    fn rename_revision(&mut self, stored: &Value, now: &Value) {
        let [stored, now] = [stored, now].map(|revision| revision.as_str().unwrap());
        assert_eq!(self.renamed.entry(stored.into()).or_insert(now.into()), now, "revision {stored} has changed");
    }

    async fn put(&self, object: &Value) -> String {
        let (reference, mut object) = (reference(object), self.renewed(object));
        let metadata = object["metadata"].as_object_mut().unwrap();
        let managers = metadata.remove("managedFields");
        metadata.retain(|field, _| {
            !["uid", "resourceVersion", "generation", "creationTimestamp"].contains(&field.as_str())
        });
        object.as_object_mut().unwrap().remove("status");
        if self.sandbox.get(&reference).await.is_null() {
            self.sandbox.create(&object).await;
        } else {
            self.sandbox.patch(&reference, object).await;
        }
        // Who owns which field decides what a later apply removes. A create would credit them all to us.
        let patch = json!({"metadata": {"managedFields": managers}});
        self.sandbox.patch(&reference, patch).await.uid().into()
    }

    fn renewed(&self, object: &Value) -> Value {
        self.renamed.iter().fold(object.to_string(), |text, (old, new)| text.replace(old, new)).parse().unwrap()
    }
}

fn reference(object: &Value) -> String {
    format!("{}/{}", object["kind"].as_str().unwrap(), object.name())
}

/// Asserts that `now` says all that `stored` does. It may have more fields.
#[track_caller]
pub fn assert_holds(now: &Value, stored: &Value, path: &str) {
    match (now, stored) {
        (_, Value::Object(fields)) => {
            for (name, field) in fields {
                assert_holds(&now[name], field, &format!("{path}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(stored)) if now.len() == stored.len() => {
            for (index, item) in stored.iter().enumerate() {
                assert_holds(&now[index], item, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, stored, "{path} has changed"),
    }
}
