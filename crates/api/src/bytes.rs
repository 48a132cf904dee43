//! Sizes as Kubernetes users write them.

use std::{borrow::Cow, fmt};

use k8s_openapi::apimachinery::pkg::{api::resource::Quantity, util::intstr::IntOrString};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A size, written as a number or as `512Ki`, `16Mi` or `1G`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "IntOrString", into = "String")]
pub struct Bytes(pub u64);

const UNITS: [(&str, u64); 7] =
    [("Gi", 1 << 30), ("G", 1_000_000_000), ("Mi", 1 << 20), ("M", 1_000_000), ("Ki", 1 << 10), ("k", 1000), ("", 1)];

impl Bytes {
    /// Reads any of Kubernetes' spellings of a size, such as `1.5Gi` or `2e9`, to the nearest byte.
    pub fn of_quantity(Quantity(text): &Quantity) -> Option<Self> {
        crate::Quantity::parse(text).map(|size| Self(size.round()))
    }
}

impl std::str::FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_unit = |(unit, size): (&str, u64)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(size);
        UNITS.into_iter().find_map(in_unit).map(Self).ok_or("expected a size such as 0, 512Ki or 16Mi")
    }
}

impl TryFrom<IntOrString> for Bytes {
    type Error = &'static str;

    fn try_from(value: IntOrString) -> Result<Self, Self::Error> {
        match value {
            IntOrString::Int(bytes) => bytes.to_string().parse(),
            IntOrString::String(text) => text.parse(),
        }
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        bytes.to_string()
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fits = |(_, size): &(&str, u64)| self.0 > 0 && self.0.is_multiple_of(*size);
        let (unit, size) = UNITS.into_iter().find(fits).unwrap_or(("", 1));
        write!(f, "{}{unit}", self.0 / size)
    }
}

impl JsonSchema for Bytes {
    fn schema_name() -> Cow<'static, str> {
        "Bytes".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "maxLength": 16,
            "x-kubernetes-validations": [{
                "rule": "type(self) == int ? self >= 0 && self <= 2147483647 \
                         : self.matches('^[0-9]{1,10}(k|Ki|M|Mi|G|Gi)?$')",
                "message": "must be a size such as 0, 512Ki or 16Mi",
            }],
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_quantity_has_many_spellings() {
        let read = |text: &str| Bytes::of_quantity(&Quantity(text.into())).map(|bytes| bytes.0);
        let sizes = ["1.5Ki", "1536", "1.536k", "1536e0", "1536000m"].map(read);
        assert_eq!((sizes, read("2Ti"), read("big")), ([Some(1536); 5], Some(2 << 40), None));
    }

    #[test]
    fn a_size_is_a_number_or_has_a_unit() {
        for (written, bytes, shown) in [
            (json!(0), 0, "0"),
            (json!(2048), 2048, "2Ki"),
            (json!("16Mi"), 16 << 20, "16Mi"),
            (json!("3k"), 3000, "3k"),
        ] {
            let size: Bytes = from_value(written).unwrap();
            assert_eq!((size.0, json!(size)), (bytes, json!(shown)));
        }
        for nonsense in [json!(-1), json!("Mi"), json!("1.5Gi"), json!("16MB"), json!("99999999999999Gi")] {
            assert!(from_value::<Bytes>(nonsense).is_err());
        }
    }
}
