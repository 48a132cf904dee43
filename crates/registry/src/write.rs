//! Changes to the cluster, and telling whether one is needed.
//!
//! A manifest doubles as its own JSON merge patch. Unlike a server-side apply, that removes what another manager put in
//! a list, as taking over from Kyma's operator must; and it leaves alone the fields that we say nothing about.

use serde_json::Value;

/// Each holds a whole object, with its kind, namespace and name. It may hold secrets, and so cannot be printed.
#[derive(Clone)]
pub enum Write {
    Create(Value),
    Patch(Value),
    /// Of the object with this UID, and after its dependents.
    Delete(Value),
    /// The first of these that the API server does not find invalid.
    FirstValid(Vec<Self>),
}

impl Write {
    /// The write that makes `live` as wanted, unless it already is.
    pub(crate) fn towards(mut wanted: Value, live: Option<&Value>) -> Option<Self> {
        let Some(live) = live else { return Some(Self::Create(without_nulls(wanted))) };
        if satisfies(live, &wanted) {
            return None;
        }
        // A manifest may hold what was read from the object, such as a password or a port, and must not undo a later
        // edit of that. The Deployment's comes from its revision, and its status changes all the time.
        if let Some(version) = live["metadata"].get("resourceVersion").filter(|_| wanted["kind"] != "Deployment") {
            wanted["metadata"]["resourceVersion"] = version.clone();
        }
        Some(Self::Patch(wanted))
    }

    pub(crate) fn removing(live: &Value) -> Option<Self> {
        live["metadata"]["deletionTimestamp"].is_null().then(|| Self::Delete(live.clone()))
    }
}

/// A null means something only in a patch.
fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, without_nulls(value))).collect()
}

/// Fields that `wanted` doesn't mention may be anything, as the API server adds defaults.
fn satisfies(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Object(_), Value::Object(wanted)) => wanted.iter().all(|(key, value)| satisfies(&live[key], value)),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(live, wanted)| satisfies(live, wanted))
        }
        _ => live == wanted,
    }
}

/// What a merge patch makes of `target`.
pub(crate) fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (key, value) in patch {
                merge(target.entry(key).or_insert(Value::Null), value);
            }
        }
        (target, patch) => *target = patch,
    }
}

/// Makes `wanted` remove the fields that only `live` has.
pub(crate) fn exclude_extras(wanted: &mut Value, live: &Value) {
    if let (Value::Object(wanted), Value::Object(live)) = (wanted, live) {
        for (key, value) in live {
            exclude_extras(wanted.entry(key).or_insert(Value::Null), value);
        }
    }
}
