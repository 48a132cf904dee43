//! Digests and merges of JSON values.

use std::fmt::Write;

use ring::digest::{SHA256, digest};
use serde_json::{Map, Value};

/// A digest that every version of trueup agrees on.
pub fn fingerprint(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    digest(&SHA256, sorted.to_string().as_bytes()).as_ref()[..8].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Lays `over` on `base`, key by key where both are objects.
pub fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}

/// The merge patch that turns `live` into `wanted`.
pub fn replacing(live: &Value, wanted: &Value) -> Value {
    let (Value::Object(live), Value::Object(wanted)) = (live, wanted) else { return wanted.clone() };
    let mut patch: Map<String, Value> = live.keys().map(|key| (key.clone(), Value::Null)).collect();
    patch.extend(wanted.iter().map(|(key, it)| (key.clone(), replacing(live.get(key).unwrap_or(&Value::Null), it))));
    patch.into()
}

pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
