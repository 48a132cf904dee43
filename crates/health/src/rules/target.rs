//! Which objects a rule is for.

use serde_json::Value;

use crate::object::{Field, Object, group_of};

const MAX_NAME: usize = 253;

#[derive(Clone, Debug)]
pub(super) struct RuleTarget {
    /// It may begin with `*.`.
    pub group: String,
    /// Empty for a whole group.
    pub kinds: Vec<String>,
}

impl RuleTarget {
    /// Reads a rule's `apiVersion` and `kind`. An error is the field and its problem.
    pub fn read(entry: &Value) -> Result<Self, (&'static str, &'static str)> {
        let api_version = entry["apiVersion"].text();
        if api_version != "v1" && !api_version.contains('/') {
            return Err(("apiVersion", "expected a group and a version, such as example.com/v1"));
        }
        let group = group_of(api_version);
        if group == "*." || group.strip_prefix("*.").unwrap_or(group).contains('*') {
            return Err(("apiVersion", "a wildcard can only begin a group, as in *.example.com/v1"));
        }
        let kinds = match &entry["kind"] {
            Value::Null => &[],
            Value::String(kind) if kind.is_empty() => &[],
            kind @ Value::String(_) => std::slice::from_ref(kind),
            Value::Array(kinds) if !kinds.is_empty() && kinds.iter().all(|kind| !kind.text().is_empty()) => &kinds[..],
            _ => return Err(("kind", "expected a kind's name, or a list of them")),
        };
        if kinds.iter().map(Field::text).chain([group]).any(|name| name.len() > MAX_NAME) {
            return Err(("", "its group or a kind is longer than any that Kubernetes allows"));
        }
        Ok(Self { group: group.to_owned(), kinds: kinds.iter().map(|kind| kind.text().to_owned()).collect() })
    }

    /// How closely it fits an object, if at all. The group counts before the kind.
    pub fn fit(&self, object: Object<'_>) -> Option<impl Ord + Copy + use<>> {
        let group = closeness(&self.group, object.group())?;
        let names_kind = self.kinds.iter().any(|kind| kind == object.kind());
        (names_kind || self.kinds.is_empty()).then_some((group, names_kind))
    }
}

/// How closely a group or wildcard covers a group, if at all. An exact group is closest, and then the longest wildcard.
pub(super) fn closeness(pattern: &str, group: &str) -> Option<usize> {
    match pattern.strip_prefix('*') {
        Some(suffix) => group.ends_with(suffix).then_some(suffix.len()),
        None => (pattern == group).then_some(usize::MAX),
    }
}
