//! `pause`, `resume` and `retry` set annotations and leave the spec alone, so that they don't fight a chart.

use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use serde_json::json;
use trueup_api::names::MANAGER;

use crate::target::{NamespaceClient, TargetArgs};

/// Returns the resource's `TYPE/NAME`, and the resource as stored.
pub async fn annotate(
    target: &TargetArgs,
    key: &str,
    value: Option<String>,
) -> anyhow::Result<(String, DynamicObject)> {
    let named = target.named()?;
    let namespace = target.connect().await?;
    let (resource, name) = namespace.resource_for(named).await?;
    let stored = annotate_resource(&namespace, &resource, &name, key, value).await?;
    Ok((format!("{}/{name}", resource.kind.to_lowercase()), stored))
}

pub async fn annotate_resource(
    namespace: &NamespaceClient,
    resource: &ApiResource,
    name: &str,
    key: &str,
    value: Option<String>,
) -> anyhow::Result<DynamicObject> {
    let patch = Patch::Merge(json!({"metadata": {"annotations": {key: value}}}));
    let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
    let (kind, api) = (&resource.kind, namespace.kube.untyped(&namespace.name, resource));
    Ok(namespace.kube.send(format!("annotate {kind} {name}"), api.patch(name, &params, &patch)).await?)
}
