//! Which write, if any, brings an object into line.
//!
//! A manifest doubles as its own JSON merge patch. Unlike a server-side apply, that removes what another manager put in
//! a list, as taking over from Kyma's operator must; and it leaves alone the fields that we say nothing about.

use serde_json::Value;
use trueup_reconcile::{
    Write,
    json::{drop_nulls, is_subset},
};

/// The write that makes `live` as wanted, unless it already is.
pub(crate) fn towards(mut wanted: Value, live: Option<&Value>) -> Option<Write> {
    let Some(live) = live else {
        drop_nulls(&mut wanted);
        return Some(Write::Create(wanted));
    };
    if is_subset(&wanted, live) {
        return None;
    }
    // A manifest may hold what was read from the object, such as a password or a port, and must not undo a later
    // edit of that. The Deployment's comes from its revision, and its status changes all the time.
    if let Some(version) = live["metadata"].get("resourceVersion").filter(|_| wanted["kind"] != "Deployment") {
        wanted["metadata"]["resourceVersion"] = version.clone();
    }
    Some(Write::Merge(wanted))
}

pub(crate) fn removing(live: &Value) -> Option<Write> {
    // Only a Deployment has dependents, and waiting for the garbage collector takes time.
    let delete = if live["kind"] == "Deployment" { Write::DeleteForeground } else { Write::Delete };
    live["metadata"]["deletionTimestamp"].is_null().then(|| delete(live.clone()))
}

/// Makes `wanted` remove the fields that only `live` has.
pub(crate) fn exclude_extras(wanted: &mut Value, live: &Value) {
    if let (Value::Object(wanted), Value::Object(live)) = (wanted, live) {
        for (key, value) in live {
            exclude_extras(wanted.entry(key).or_insert(Value::Null), value);
        }
    }
}
