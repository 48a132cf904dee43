//! How much work is left, in whatever unit an application counts.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// Up to here, a float holds every whole number.
const EXACT: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Amount(f64);

impl Amount {
    /// Nothing for a number that is negative, or too large to be stored as it is.
    pub fn new(amount: f64) -> Option<Self> {
        (0.0..=EXACT).contains(&amount).then_some(Self(amount.abs()))
    }
}

impl From<u64> for Amount {
    #[expect(clippy::cast_precision_loss, reason = "nothing is counted that far")]
    fn from(count: u64) -> Self {
        Self(count as f64)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Amount {
    /// The API server returns 9.0 as 9, and a status that never read back the same would be written for ever.
    #[expect(clippy::cast_possible_truncation, reason = "it is whole")]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 { serializer.serialize_i64(self.0 as i64) } else { serializer.serialize_f64(self.0) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_amounts_are_stored_as_integers_and_senseless_ones_not_at_all() {
        assert_eq!(
            json!([9.0, 9.5, -0.0, -1.0, 1e300, f64::NAN].map(Amount::new)),
            json!([9, 9.5, 0, null, null, null])
        );
    }
}
