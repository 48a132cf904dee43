//! The schemas that the server publishes. Everybody may read them, so they stand in for rights that a user lacks.

use serde_json::{Value, json};

use crate::{ClusterReader, ClusterSnapshot, ReadError, ResourceType};

impl ClusterSnapshot {
    /// Whether the user may not read this type's CustomResourceDefinition, as few may who deploy to one namespace.
    pub fn is_denied_definition(&self, resource: &ResourceType) -> bool {
        let name = Some(format!("{}.{}", resource.plural, resource.group()));
        let mut denied = self.listings.iter().filter(|(_, listing)| matches!(listing, Err(ReadError::Forbidden(_))));
        denied.any(|(source, _)| source.resource.kind == "CustomResourceDefinition" && source.name == name)
    }
}

impl ClusterReader {
    /// The parts of a type's definition that tell of its status, in the form of a definition.
    pub async fn published_definition(&self, resource: &ResourceType) -> Result<Value, ReadError> {
        let ResourceType { kind, plural, .. } = resource;
        let document = self.openapi(resource).await?;
        let schema = schema_of(resource, &document)?;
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

    /// The object without the fields that its type doesn't have, which a server drops.
    pub async fn pruned(&self, resource: &ResourceType, mut object: Value) -> Result<Value, ReadError> {
        let document = self.openapi(resource).await?;
        prune(&mut object, schema_of(resource, &document)?, &document);
        Ok(object)
    }

    async fn openapi(&self, resource: &ResourceType) -> Result<Value, ReadError> {
        let root = if resource.group().is_empty() { "api" } else { "apis" };
        self.json(&format!("/openapi/v3/{root}/{}", resource.api_version)).await
    }
}

fn schema_of<'a>(resource: &ResourceType, document: &'a Value) -> Result<&'a Value, ReadError> {
    let this = json!([{"group": resource.group(), "version": resource.version(), "kind": resource.kind}]);
    let mut schemas = entries(&document["components"]["schemas"]).map(|(_, schema)| schema);
    let schema = schemas.find(|schema| schema["x-kubernetes-group-version-kind"] == this);
    schema.ok_or_else(|| ReadError::NotFound(format!("no schema of {} is published", resource.kind)))
}

fn prune(value: &mut Value, schema: &Value, document: &Value) {
    let reference = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str());
    let schema = reference.and_then(|to| document.pointer(to.trim_start_matches('#'))).unwrap_or(schema);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, &schema["items"], document)),
        Value::Object(fields) => {
            let is_closed = schema["properties"].is_object() && schema["x-kubernetes-preserve-unknown-fields"] != true;
            fields.retain(|name, _| !is_closed || schema["properties"].get(name).is_some());
            for (name, field) in fields {
                prune(field, schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]), document);
            }
        }
        _ => {}
    }
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
