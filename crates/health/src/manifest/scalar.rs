//! Values that are written differently and mean the same.

use jiff::SignedDuration;
use serde_json::Value;

use super::defaults::is_custom;
use super::is_secret;
use super::path::Path;
use crate::object::Object;
use crate::quantity::{millis, nanos};

/// Quantities, and maps of them. A server stores `0.5` as `500m`; anywhere else, `1.10` is not `1.1`.
const QUANTITIES: [&str; 5] = ["sizeLimit", "divisor", "averageValue", "targetAverageValue", "tolerance"];
const MAPS_OF_QUANTITIES: [&str; 12] = [
    "limits",
    "requests",
    "hard",
    "capacity",
    "overhead",
    "podFixed",
    "max",
    "min",
    "default",
    "defaultRequest",
    "maxLimitRequestRatio",
    "target",
];

pub(super) fn same(wanted: &Value, live: &Value, path: &Path<'_>, object: Object<'_>) -> bool {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let equal_as = |read: fn(&str) -> Option<i128>| read(&text(wanted)).is_some_and(|it| read(&text(live)) == Some(it));
    match (wanted, live) {
        _ if wanted == live => true,
        // A number that passes through a float loses its last digits.
        (Value::Number(wanted), Value::Number(live)) => wanted.as_f64() == live.as_f64(),
        _ if QUANTITIES.contains(&path.field()) || MAPS_OF_QUANTITIES.contains(&path.parent()) => {
            // A server rounds resources up to a thousandth.
            equal_as(nanos) || !is_custom(object) && equal_as(|text| millis(&text.into()))
        }
        // Base64 may be wrapped, and a server stores the bytes.
        (Value::String(wanted), Value::String(live)) if holds_bytes(path, object) => {
            wanted.replace(['\r', '\n'], "") == *live
        }
        // A webhook written in Go hands `1h` back as `1h0m0s`.
        (Value::String(_), Value::String(live)) if is_custom(object) && live.ends_with('s') => equal_as(duration),
        _ => false,
    }
}

fn holds_bytes(path: &Path<'_>, object: Object<'_>) -> bool {
    path.field() == "caBundle" || path.parent() == "binaryData" || path.parent() == "data" && is_secret(object)
}

fn duration(text: &str) -> Option<i128> {
    text.parse::<SignedDuration>().ok().map(|duration| duration.as_nanos())
}
