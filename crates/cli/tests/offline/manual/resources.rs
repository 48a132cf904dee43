//! Generates the reference of resources from the CRDs that the binary prints.

use std::fmt::Write;

use serde_json::Value;

use super::{assert_current, cell};
use crate::trueup;

const INTRODUCTION: &str = "\
# Resources

Every field in `trueup crds --controllers all`; `kubectl explain` has the same. Kubernetes' own types are named and not
spelt out, and a part that recurs is described once. A field in **bold** is required.
";

/// The ends of the paths where a type of Kubernetes' own begins, each with its name.
const KUBERNETES_TYPES: [(&str, &str); 10] = [
    ("affinity", "Affinity"),
    ("conditions", "Condition"),
    ("dataVolumeClaimSpec", "PersistentVolumeClaimSpec"),
    ("imagePullSecrets", "LocalObjectReference"),
    ("resources", "ResourceRequirements"),
    ("spec.selector", "LabelSelector"),
    ("template.spec", "PodSpec"),
    ("tolerations", "Toleration"),
    ("topologySpreadConstraints", "TopologySpreadConstraint"),
    ("volumeClaimTemplates[].spec", "PersistentVolumeClaimSpec"),
];

#[derive(Default)]
struct Page {
    text: String,
    kind: String,
    /// The fields of each object so far, with its kind and path.
    described: Vec<(Value, String, String)>,
}

impl Page {
    fn add_resource(&mut self, crd: &Value) {
        let (names, version) = (&crd["spec"]["names"], &crd["spec"]["versions"][0]);
        let schema = &version["schema"]["openAPIV3Schema"];
        self.kind = text(&names["kind"]).into();
        let short = names["shortNames"][0].as_str().map(|name| format!(", or `{name}` for short")).unwrap_or_default();
        let (group, version, about) = (text(&crd["spec"]["group"]), text(&version["name"]), &schema["description"]);
        write!(self.text, "\n## {}\n\n`{group}/{version}`{short}. {}\n", self.kind, cell(text(about))).unwrap();
        for (part, fields) in schema["properties"].as_object().unwrap() {
            write!(self.text, "\n| `{part}` | Type | Default | Meaning |\n|---|---|---|---|\n").unwrap();
            self.add_fields(part, element(fields));
        }
    }

    fn add_fields(&mut self, parent: &str, object: &Value) {
        for (name, field) in object["properties"].as_object().into_iter().flatten() {
            let (path, inner) = (format!("{parent}.{name}"), element(field));
            let theirs = KUBERNETES_TYPES.iter().find(|(end, _)| format!(".{path}").ends_with(&format!(".{end}")));
            let fields = &inner["properties"];
            let earlier = self.described.iter().find(|(same, ..)| same == fields);
            let known = theirs.map(|(_, name)| (*name).to_owned()).or_else(|| {
                let (_, kind, path) = earlier?;
                Some(if *kind == self.kind {
                    format!("object like `{path}`")
                } else {
                    format!("object like {kind}'s `{path}`")
                })
            });

            let is_required = object["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
            let (bold, shown) = (if is_required { "**" } else { "" }, path.split_once('.').unwrap().1);
            let (kind, meaning) = (type_of(field, known.as_deref()), cell(text(&field["description"])));
            writeln!(self.text, "| {bold}`{shown}`{bold} | {kind} | {} | {meaning} |", default(field)).unwrap();
            if known.is_none() && fields.is_object() {
                let path = path + if field["type"] == "array" { "[]" } else { "" };
                self.described.push((fields.clone(), self.kind.clone(), path.clone()));
                self.add_fields(&path, inner);
            }
        }
    }
}

/// What a list or a map holds, or else the field itself.
fn element(field: &Value) -> &Value {
    [&field["items"], &field["additionalProperties"]].into_iter().find(|inner| inner.is_object()).map_or(field, element)
}

fn type_of(field: &Value, known: Option<&str>) -> String {
    if field["items"].is_object() {
        format!("list of {}", type_of(&field["items"], known))
    } else if field["additionalProperties"].is_object() {
        format!("map of {}", type_of(&field["additionalProperties"], known))
    } else if let Some(choices) = field["enum"].as_array() {
        choices.iter().filter_map(Value::as_str).map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(", ")
    } else if field["x-kubernetes-int-or-string"] == true {
        "integer or string".into()
    } else {
        known.or(field["type"].as_str()).unwrap_or("any").into()
    }
}

/// An object's default is only those of its fields.
fn default(field: &Value) -> String {
    match &field["default"] {
        Value::String(word) if !word.is_empty() => format!("`{word}`"),
        value @ (Value::Bool(_) | Value::Number(_)) => format!("`{value}`"),
        _ => String::new(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[tokio::test]
async fn the_reference_of_resources_is_current() {
    let mut page = Page { text: INTRODUCTION.into(), ..Page::default() };
    let printed = trueup("crds --controllers all").await.exits(0).stdout;
    for crd in printed.split("\n---\n").filter(|object| object.contains("kind: CustomResourceDefinition")) {
        page.add_resource(&serde_saphyr::from_str(crd).unwrap());
    }
    assert_current("docs/reference/resources.md", &page.text);
}
