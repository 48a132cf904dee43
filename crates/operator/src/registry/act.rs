//! Carrying out a plan's writes.

use kube::{
    Api,
    api::{DeleteParams, DynamicObject, Patch},
};
use serde_json::{Value, json};
use trueup_registry::Write;

use crate::{
    ApiError, Kube,
    objects::{self, kind, patch_as_us},
};

/// Returns the objects that were created or updated, as they are stored.
pub async fn perform_all(kube: &Kube, writes: &[Write]) -> Result<Vec<Value>, ApiError> {
    let mut written = Vec::new();
    for write in writes {
        written.extend(perform(kube, write).await?.map(|object| json!(object)));
    }
    Ok(written)
}

pub async fn perform(kube: &Kube, write: &Write) -> Result<Option<DynamicObject>, ApiError> {
    match write {
        Write::Create(manifest) => {
            let Address { api, subject, .. } = Address::of(kube, manifest);
            objects::create(kube, format!("create {subject}"), &api, manifest).await.map(Some)
        }
        Write::Patch(manifest) => {
            let Address { api, name, subject } = Address::of(kube, manifest);
            kube.send(format!("update {subject}"), api.patch(name, &patch_as_us(), &Patch::Merge(manifest)))
                .await
                .map(Some)
        }
        Write::Delete(live) => {
            let Address { api, name, subject } = Address::of(kube, live);
            // Only a Deployment has dependents, and waiting for the garbage collector takes time.
            let params =
                if live["kind"] == "Deployment" { DeleteParams::foreground() } else { DeleteParams::background() };
            let uid = live["metadata"]["uid"].as_str().map(Into::into);
            objects::delete(kube, format!("delete {subject}"), &api, (name, uid), params).await.map(|()| None)
        }
        Write::FirstValid(choices) => {
            let mut result = Ok(None);
            for choice in choices {
                result = Box::pin(perform(kube, choice)).await;
                if !result.as_ref().is_err_and(|error| error.code == Some(422)) {
                    break;
                }
            }
            result
        }
    }
}

pub struct Address<'a> {
    pub api: Api<DynamicObject>,
    pub name: &'a str,
    /// For messages.
    pub subject: String,
}

impl<'a> Address<'a> {
    pub fn of(kube: &Kube, object: &'a Value) -> Self {
        let [api_version, of_kind, namespace, name] = ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"]
            .map(|field| object.pointer(field).and_then(Value::as_str).unwrap_or_default());
        let api = kube.untyped(namespace, &kind(api_version, of_kind));
        Self { api, name, subject: format!("{of_kind} {namespace}/{name}") }
    }
}
