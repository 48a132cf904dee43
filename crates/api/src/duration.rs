//! Durations as Kubernetes users write them.

use std::{borrow::Cow, fmt};

use jiff::{
    SignedDuration,
    fmt::friendly::{Spacing, SpanPrinter},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// A length of time, written as `500ms`, `10s` or `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Duration(pub SignedDuration);

impl Duration {
    /// What the CRDs accept, but for the empty string. The digits are bounded so that no sum overflows.
    pub const PATTERN: &str = "^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,7}ms)?$";
    /// The complaint about anything else.
    pub const EXPECTED: &str = "must be a duration in whole units, such as 500ms, 10s or 1h30m";

    pub const fn from_secs(seconds: i64) -> Self {
        Self(SignedDuration::from_secs(seconds))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&SpanPrinter::new().spacing(Spacing::None).duration_to_string(&self.0))
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // A rule and not a pattern, for the sake of its message.
        json_schema!({
            "type": "string",
            "maxLength": 32,
            "x-kubernetes-validations": [{
                "rule": format!("self != '' && self.matches('{}')", Self::PATTERN),
                "message": Self::EXPECTED,
            }],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_written_as_it_is_read() {
        for (text, milliseconds) in [("0s", 0), ("500ms", 500), ("10m", 600_000), ("1h30m2s5ms", 5_402_005)] {
            let duration: Duration = serde_json::from_value(text.into()).unwrap();
            assert_eq!(duration.0.as_millis(), milliseconds);
            assert_eq!(serde_json::to_value(duration).unwrap(), text);
        }
    }
}
