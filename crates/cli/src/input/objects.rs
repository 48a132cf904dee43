//! Takes objects out of their wrappers: arrays, Lists and watch events.

use anyhow::{Context, bail};
use serde_json::{Map, Value};

use super::memory;

type Keep<'a> = dyn FnMut(Value, bool) + 'a;

/// Calls `keep` with each object in `value`, and whether a watch event says that it was deleted.
pub fn unpack(value: Value, keep: &mut Keep<'_>) -> anyhow::Result<()> {
    let mut fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => return unpack_all(items, keep),
        Value::Null => return Ok(()),
        _ => bail!("expected a Kubernetes object in YAML or JSON, but found plain text"),
    };
    if !fields.contains_key("kind")
        && let Some(object) = fields.remove("object")
    {
        return match word(&fields, "type") {
            Some("ADDED" | "MODIFIED") => unpack(object, keep),
            Some("DELETED") => unpack(object, &mut |object, _| keep(object, true)),
            // Neither says anything about an object.
            Some("BOOKMARK" | "ERROR") => Ok(()),
            _ => bail!("a watch event's `type` must be ADDED, MODIFIED, DELETED, BOOKMARK or ERROR"),
        };
    }
    // Helm prints this above a chart that it fetched from a registry.
    if fields.len() == 2 && fields.contains_key("Pulled") && fields.contains_key("Digest") {
        return Ok(());
    }
    if let Some(items) = list_items(&mut fields) {
        return unpack_all(items, keep);
    }
    match (word(&fields, "apiVersion"), word(&fields, "kind")) {
        (Some("v1"), Some("Status")) => bail!("this is an API server's error reply, not an object"),
        (Some("meta.k8s.io/v1"), Some("Table")) => bail!("this is a Table, which lacks the status; save the objects"),
        (_, None | Some("Kustomization")) if fields.contains_key("resources") => {
            bail!("this is a kustomization, and not what it builds; pipe in `kustomize build FOLDER`, with `-f -`")
        }
        (Some(_), Some(_)) => {}
        (_, None) => bail!("not a Kubernetes object: `kind` is missing (is the file truncated?)"),
        (None, _) => bail!("not a Kubernetes object: `apiVersion` is missing"),
    }
    if !["metadata", "spec", "status"].iter().any(|part| fields.get(*part).is_some_and(Value::is_object)) {
        bail!("not a Kubernetes object: `metadata` is missing (is the file truncated?)");
    }
    for field in ["name", "namespace"] {
        if fields.get("metadata").is_some_and(|metadata| !metadata[field].is_string() && !metadata[field].is_null()) {
            bail!("`metadata.{field}` is not a string; put it in quotes");
        }
    }
    let object = Value::Object(fields);
    memory::take_object(&object)?;
    keep(object, false);
    Ok(())
}

fn unpack_all(items: impl IntoIterator<Item = Value>, keep: &mut Keep<'_>) -> anyhow::Result<()> {
    for (index, item) in items.into_iter().enumerate() {
        unpack(item, keep).with_context(|| format!("item {}", index + 1))?;
    }
    Ok(())
}

/// The items, if this is a list. The API server leaves out their type, which the list's own kind gives.
fn list_items(list: &mut Map<String, Value>) -> Option<impl Iterator<Item = Value> + use<>> {
    let kind = word(list, "kind")?.strip_suffix("List")?.to_owned();
    // A custom kind can end in "List" too, but then it has a name.
    if list.get("metadata").is_some_and(|metadata| metadata["name"].is_string()) {
        return None;
    }
    let items = match list.remove("items")? {
        Value::Array(items) => items,
        other => vec![other],
    };
    let api_version = word(list, "apiVersion").filter(|_| !kind.is_empty()).map(str::to_owned);
    // One at a time, so that each copy is counted before the next is made.
    Some(items.into_iter().map(move |mut item| {
        if let Some((fields, api_version)) = item.as_object_mut().zip(api_version.as_deref()) {
            fields.entry("apiVersion").or_insert_with(|| api_version.into());
            fields.entry("kind").or_insert_with(|| kind.as_str().into());
        }
        item
    }))
}

fn word<'a>(fields: &'a Map<String, Value>, key: &str) -> Option<&'a str> {
    fields.get(key)?.as_str().filter(|word| !word.is_empty())
}
