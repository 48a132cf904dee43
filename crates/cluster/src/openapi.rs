//! What everybody may read of a CustomResourceDefinition: the schema that the server publishes.

use serde_json::{Value, json};

use crate::{Cluster, ReadError, ResourceType, Snapshot};

impl Snapshot {
    /// Whether the user may not read this type's CustomResourceDefinition, as few may who deploy to one namespace.
    pub fn is_denied_definition(&self, resource: &ResourceType) -> bool {
        let name = Some(format!("{}.{}", resource.plural, resource.group()));
        let mut denied = self.listings.iter().filter(|(_, listing)| matches!(listing, Err(ReadError::Forbidden(_))));
        denied.any(|(source, _)| source.resource.kind == "CustomResourceDefinition" && source.name == name)
    }
}

impl Cluster {
    /// The parts of a type's definition that tell of its status, in the form of a definition.
    pub async fn published_definition(&self, resource: &ResourceType) -> Result<Value, ReadError> {
        let ResourceType { api_version, kind, plural, .. } = resource;
        let document: Value = self.json(&format!("/openapi/v3/apis/{api_version}")).await?;
        let entries = |map: &Value| map.as_object().cloned().into_iter().flatten();
        let mut schemas = entries(&document["components"]["schemas"]).map(|(_, schema)| schema);
        let this = json!([{"group": resource.group(), "version": resource.version(), "kind": kind}]);
        let schema = schemas.find(|schema| schema["x-kubernetes-group-version-kind"] == this);
        let schema = schema.ok_or_else(|| ReadError::NotFound(format!("no schema of {kind} is published")))?;
        let has_status =
            entries(&document["paths"]).any(|(path, _)| path.ends_with(&format!("/{plural}/{{name}}/status")));
        let subresources = if has_status { json!({"status": {}}) } else { json!({}) };
        let version =
            json!({"name": resource.version(), "subresources": subresources, "schema": {"openAPIV3Schema": schema}});
        Ok(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{}", resource.group())},
            "spec": {"group": resource.group(), "names": {"kind": kind}, "versions": [version]},
        }))
    }
}
