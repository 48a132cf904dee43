//! The requests that every controller makes about its resource and its children, whatever their kind.

use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, PostParams,
        Preconditions, TypeMeta,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};
use trueup_api::{Explanation, names::MANAGER};
use trueup_plan::PodRef;

use crate::{ApiError, Kube, controller::Name};

pub fn kind(api_version: &str, kind: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

pub fn post_as_us() -> PostParams {
    PostParams { field_manager: Some(MANAGER.into()), dry_run: false }
}

pub fn patch_as_us() -> PatchParams {
    PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() }
}

/// Merges labels or annotations into this very pod. The UID in the patch makes it fail on a replacement.
pub async fn patch_pod(kube: &Kube, namespace: &str, pod: &PodRef, mut metadata: Value) -> Result<(), ApiError> {
    metadata["uid"] = pod.uid.as_str().into();
    let (api, patch) = (kube.api::<Pod>(namespace), Patch::Merge(json!({"metadata": metadata})));
    kube.send(format!("patch pod {}", pod.name), api.patch_metadata(&pod.name, &patch_as_us(), &patch)).await.map(drop)
}

/// Lists objects, in one namespace or in all, and gives each the kind that the items of a list lack.
pub async fn list(
    kube: &Kube,
    namespace: Option<&str>,
    kind: &ApiResource,
    params: &ListParams,
) -> Result<Vec<DynamicObject>, ApiError> {
    let listed = kube.send(format!("list {}", kind.plural), kube.untyped_in(namespace, kind).list(params)).await?;
    let types = Some(TypeMeta { api_version: kind.api_version.clone(), kind: kind.kind.clone() });
    Ok(listed.into_iter().map(|object| DynamicObject { types: types.clone(), ..object }).collect())
}

pub async fn create(
    kube: &Kube,
    what: String,
    api: &Api<DynamicObject>,
    manifest: &Value,
) -> Result<DynamicObject, ApiError> {
    let object =
        DynamicObject::deserialize(manifest).map_err(|error| ApiError::new(what.clone(), error.to_string()))?;
    kube.send(what, api.create(&post_as_us(), &object)).await
}

/// Deletes this very object, and not a later one of its name. It may be gone already.
pub async fn delete(
    kube: &Kube,
    what: String,
    api: &Api<DynamicObject>,
    (name, uid): (&str, Option<String>),
    params: DeleteParams,
) -> Result<(), ApiError> {
    let params = params.preconditions(Preconditions { uid, resource_version: None });
    match kube.send(what, api.delete(name, &params)).await {
        Err(error) if !error.is_not_found() => Err(error),
        _ => Ok(()),
    }
}

/// Replaces the finalizers that are `ours` with the `wanted` one, unless the resource has changed since it was read.
pub async fn set_finalizer(
    kube: &Kube,
    kind: &ApiResource,
    resource: &DynamicObject,
    ours: &[&str],
    wanted: Option<&str>,
) -> Result<(), ApiError> {
    let others = resource.finalizers().iter().map(String::as_str).filter(|finalizer| !ours.contains(finalizer));
    let finalizers: Vec<&str> = others.chain(wanted).collect();
    let patch = json!({"metadata": {"resourceVersion": resource.resource_version(), "finalizers": finalizers}});
    let Name { namespace, name } = Name::of(&resource.metadata);
    let (what, api) = (format!("change the finalizers of {} {name}", kind.kind), kube.untyped(&namespace, kind));
    kube.send(what, api.patch(&name, &patch_as_us(), &Patch::Merge(patch))).await.map(drop)
}

/// If the API server found a child invalid: why. Trying again would not help, and the reason is the user's to read.
pub fn invalid_spec(error: &ApiError) -> Option<Explanation> {
    matches!(error.code, Some(400 | 422))
        .then(|| Explanation { reason: "InvalidSpec".into(), message: error.to_string() })
}
