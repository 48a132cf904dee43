//! What a pass can write.

use kube_core::{ApiResource, DynamicObject, ResourceExt};
use serde_json::{Value, json};

use crate::{Name, api_resource, json::merge};

/// One request that changes the cluster, as trueup's field manager.
///
/// Each holds an object with its `apiVersion`, `kind`, namespace and name. A `uid` or a `resourceVersion` in that is a
/// precondition. It may hold secrets, and so cannot be printed.
#[derive(Clone, PartialEq)]
pub enum Write {
    Create(Value),
    /// A JSON merge patch. Unlike an apply, it removes what another manager has put in a list.
    Merge(Value),
    /// The same, in the name of this other field manager.
    MergeAs(String, Value),
    /// A server-side apply, which takes fields from other managers.
    Apply(Value),
    Replace(Value),
    /// Of the object with this UID, which may be gone already.
    Delete(Value),
    /// The same, after its dependents.
    DeleteForeground(Value),
    /// The first of these that the API server does not find invalid.
    FirstValid(Vec<Self>),
}

impl Write {
    /// Merges `changes` into whichever object has this name.
    pub fn patch(resource: &ApiResource, name: &Name, changes: Value) -> Self {
        Self::Merge(addressed(resource, name, changes))
    }

    pub fn patch_as(manager: String, resource: &ApiResource, name: &Name, changes: Value) -> Self {
        Self::MergeAs(manager, addressed(resource, name, changes))
    }

    /// Deletes this very object, and not a later one of its name.
    pub fn delete(resource: &ApiResource, name: &Name, uid: Option<&str>) -> Self {
        Self::Delete(addressed(resource, name, json!({"metadata": {"uid": uid}})))
    }

    /// Replaces the finalizers that are `ours` with the `wanted` one, unless the object has changed since it was read.
    pub fn finalizers(resource: &ApiResource, object: &DynamicObject, ours: &[&str], wanted: Option<&str>) -> Self {
        let others = object.finalizers().iter().map(String::as_str).filter(|finalizer| !ours.contains(finalizer));
        let finalizers: Vec<&str> = others.chain(wanted).collect();
        let changes = json!({"metadata": {"resourceVersion": object.resource_version(), "finalizers": finalizers}});
        Self::patch(resource, &Name::of(&object.metadata), changes)
    }

    pub fn object(&self) -> &Value {
        match self {
            Self::Create(object)
            | Self::Merge(object)
            | Self::MergeAs(_, object)
            | Self::Apply(object)
            | Self::Replace(object)
            | Self::Delete(object)
            | Self::DeleteForeground(object) => object,
            Self::FirstValid(choices) => choices.first().map_or(&Value::Null, Self::object),
        }
    }

    /// The object that it changes.
    pub fn target(&self) -> (ApiResource, Name) {
        let [api_version, kind, namespace, name] = ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"]
            .map(|field| self.object().pointer(field).and_then(Value::as_str).unwrap_or_default());
        (api_resource(api_version, kind), Name { namespace: namespace.into(), name: name.into() })
    }
}

fn addressed(resource: &ApiResource, Name { namespace, name }: &Name, mut object: Value) -> Value {
    let metadata = json!({"namespace": namespace, "name": name});
    merge(&mut object, json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}));
    object
}
