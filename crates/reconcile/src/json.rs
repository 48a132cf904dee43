//! Comparing, merging and digesting JSON values.

use ring::digest::{self, SHA256};
use serde_json::{Map, Value};

/// The drift check: whether `live` says all that `wanted` does.
///
/// The API server adds defaults and leaves out what is empty, so neither counts. A null in `wanted` is a field that must
/// not be there, as in a merge patch.
pub fn is_subset(wanted: &Value, live: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(key, field)| is_subset(field, &live[key])),
        Value::Array(items) => {
            let live = live.as_array().map_or(&[][..], Vec::as_slice);
            items.len() == live.len() && items.iter().zip(live).all(|(item, live)| is_subset(item, live))
        }
        _ => wanted == live || (live.is_null() && wanted == ""),
    }
}

/// A short digest. It is stored in labels and statuses, so every version of trueup must agree on it.
pub fn digest(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sha256(&sorted.to_string())[..16].into()
}

/// In hexadecimal.
pub fn sha256(text: &str) -> String {
    hex::encode(digest::digest(&SHA256, text.as_bytes()))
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

/// For a new object: a null means something only in a patch.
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_and_omissions_are_no_drift() {
        let wanted = json!({"ports": [{"port": 80}], "labels": {}, "args": [], "class": "", "gone": null});
        assert!(is_subset(&wanted, &json!({"ports": [{"port": 80, "protocol": "TCP"}], "type": "ClusterIP"})));
        for edit in
            [json!({"ports": [{"port": 81}]}), json!({"args": ["-v"]}), json!({"class": "a"}), json!({"gone": 1})]
        {
            let mut live = json!({"ports": [{"port": 80}]});
            merge(&mut live, edit);
            assert!(!is_subset(&wanted, &live), "{live}");
        }
    }

    #[test]
    fn a_digest_is_as_it_was_released() {
        assert_eq!(digest(&json!({"b": 1, "a": [true]})), "708747538ba81fd6");
    }
}
