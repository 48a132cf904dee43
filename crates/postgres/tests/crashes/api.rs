//! An API server with one namespace.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use kube_core::DynamicObject;
use serde::Deserialize;
use serde_json::{Value, json};
use trueup_reconcile::{ApiError, Read, Write, json::merge};

/// A kind and a name.
type Key = (String, String);

#[derive(Clone, Default)]
pub struct Api {
    pub now: Timestamp,
    pub objects: BTreeMap<Key, Arc<Value>>,
    /// What trueup last applied. The next apply removes whatever of that it lacks.
    applied: BTreeMap<Key, Arc<Value>>,
    /// How many objects have had each name. UIDs come from this, so that they are the same in every run.
    births: BTreeMap<Key, u64>,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    text(&object["metadata"]["annotations"][key])
}

pub fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

pub fn untyped(object: &Value) -> DynamicObject {
    DynamicObject::deserialize(object).unwrap()
}

fn key(object: &Value) -> Key {
    (text(&object["kind"]).into(), name(object).into())
}

impl Api {
    pub fn get(&self, kind: &str, name: &str) -> Option<Arc<Value>> {
        self.objects.get(&(kind.into(), name.into())).cloned()
    }

    pub fn all(&self, kind: &str) -> Vec<Arc<Value>> {
        self.objects.iter().filter(|((of, _), _)| of == kind).map(|(_, object)| object.clone()).collect()
    }

    pub fn read(&self, read: &Read) -> Vec<DynamicObject> {
        assert_eq!((read.namespace.as_deref(), &read.fields), (Some("db"), &None), "{}", read.describe());
        let is_found = |object: &&Arc<Value>| {
            let labels = &object["metadata"]["labels"];
            let holds = |term: &str| match term.split_once("!=") {
                Some((key, value)) => labels[key] != value,
                None => term.split_once('=').is_some_and(|(key, value)| labels[key] == value),
            };
            read.name.as_ref().is_none_or(|wanted| wanted == name(object))
                && read.labels.iter().flat_map(|selector| selector.split(',')).all(holds)
        };
        self.all(&read.resource.kind).iter().filter(is_found).map(|object| untyped(object)).collect()
    }

    /// Returns the object as it is stored, unless it was deleted.
    pub fn write(&mut self, write: &Write) -> Result<Option<Arc<Value>>, ApiError> {
        let (body, key) = (write.object(), key(write.object()));
        let refuse = |code| Err(ApiError { code: Some(code), ..ApiError::new(format!("write {key:?}"), "refused") });
        let live = self.objects.get(&key).cloned();
        let holds = |field: &str| {
            let wanted = &body["metadata"][field];
            wanted.is_null() || live.as_ref().is_some_and(|live| live["metadata"][field] == *wanted)
        };
        match (write, &live) {
            (Write::Delete(_), None) => {}
            (Write::Merge(_), None) => return refuse(404),
            (Write::Create(_), Some(_)) => return refuse(409),
            _ if !holds("uid") || !holds("resourceVersion") => return refuse(409),
            (Write::Create(_) | Write::Apply(_), None) => self.create(body.clone()),
            (Write::Merge(_), _) => self.patch(&key.0, &key.1, body),
            (Write::Apply(_), Some(live)) => {
                let mut object = Value::clone(live);
                self.applied.get(&key).iter().for_each(|earlier| remove_dropped(&mut object, earlier, body));
                merge_patch(&mut object, body);
                self.replace(object);
            }
            (Write::Delete(_), _) => self.delete(&key.0, &key.1),
            _ => panic!("this kind of write is not simulated"),
        }
        if matches!(write, Write::Apply(_)) {
            self.applied.insert(key.clone(), Arc::new(body.clone()));
        }
        Ok(self.objects.get(&key).cloned().filter(|_| !matches!(write, Write::Delete(_))))
    }

    pub fn create(&mut self, mut object: Value) {
        let key = key(&object);
        let births = self.births.entry(key.clone()).or_default();
        *births += 1;
        let metadata = json!({
            "namespace": "db",
            "uid": format!("{}-{}-{births}", key.0, key.1),
            "resourceVersion": (*births * 10_000).to_string(),
            "generation": 1,
            "creationTimestamp": self.now,
        });
        merge(&mut object["metadata"], metadata);
        add_defaults(&mut object);
        assert!(self.objects.insert(key, Arc::new(object)).is_none());
    }

    /// Merges into the object, if there is one.
    pub fn patch(&mut self, kind: &str, name: &str, patch: &Value) {
        if let Some(live) = self.get(kind, name) {
            let mut object = Value::clone(&live);
            merge_patch(&mut object, patch);
            self.replace(object);
        }
    }

    pub fn annotate(&mut self, kind: &str, name: &str, annotations: &Value) {
        self.patch(kind, name, &json!({"metadata": {"annotations": annotations}}));
    }

    pub fn replace(&mut self, mut object: Value) {
        let key = key(&object);
        let live = self.objects[&key].clone();
        add_defaults(&mut object);
        let is_held = key.0 == "Pod" || object["metadata"]["finalizers"].as_array().is_some_and(|all| !all.is_empty());
        if is_terminating(&object) && !is_held {
            self.remove(&key.0, &key.1);
        } else if object != *live {
            let (old, is_new_generation) = (&live["metadata"], object["spec"] != live["spec"]);
            let version = text(&old["resourceVersion"]).parse::<u64>().unwrap() + 1;
            object["metadata"]["resourceVersion"] = version.to_string().into();
            object["metadata"]["generation"] =
                json!(old["generation"].as_u64().unwrap() + u64::from(is_new_generation));
            self.objects.insert(key, Arc::new(object));
        }
    }

    /// A pod stays until its kubelet removes it, and any object until its finalizers have gone.
    pub fn delete(&mut self, kind: &str, name: &str) {
        if self.get(kind, name).is_some_and(|live| !is_terminating(&live)) {
            self.patch(kind, name, &json!({"metadata": {"deletionTimestamp": self.now}}));
        }
    }

    pub fn remove(&mut self, kind: &str, name: &str) {
        let key = (kind.into(), name.into());
        self.objects.remove(&key);
        self.applied.remove(&key);
    }
}

/// One default for each kind whose spec is digested, as the drift check must not take those for edits.
fn add_defaults(object: &mut Value) {
    let (field, default) = match text(&object["kind"]) {
        "StatefulSet" | "Deployment" => ("revisionHistoryLimit", json!(10)),
        "Service" => ("sessionAffinity", json!("None")),
        _ => return,
    };
    object["spec"].as_object_mut().unwrap().entry(field).or_insert(default);
}

fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    let fields = target.as_object_mut().unwrap();
    for (key, change) in changes {
        if change.is_null() {
            fields.remove(key);
        } else {
            merge_patch(fields.entry(key).or_insert(Value::Null), change);
        }
    }
}

/// Removes what was applied `earlier` and is not `wanted` now, and spares what others have put beside it.
fn remove_dropped(live: &mut Value, earlier: &Value, wanted: &Value) {
    let (Some(live), Some(earlier)) = (live.as_object_mut(), earlier.as_object()) else { return };
    for (key, earlier) in earlier.iter().filter(|(key, _)| *key != "resourceVersion") {
        match live.get_mut(key) {
            Some(field) if field.is_object() => remove_dropped(field, earlier, &wanted[key]),
            Some(_) if wanted[key].is_null() => drop(live.remove(key)),
            _ => {}
        }
    }
}
