//! Kubernetes' quantities and plain decimals, kept exact.

const ONE: u128 = 1_000_000_000;
const DECIMAL: [(&str, i32); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
const BINARY: [(&str, u32); 6] = [("Ki", 10), ("Mi", 20), ("Gi", 30), ("Ti", 40), ("Pi", 50), ("Ei", 60)];

/// A number that is not negative, in billionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(u128);

impl Quantity {
    /// Reads any of Kubernetes' spellings: `22.92`, `250m`, `1.5Gi`, `1e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let binary = BINARY.iter().find(|(unit, _)| *unit == suffix).map(|(_, bits)| (0, *bits));
        let decimal = DECIMAL.iter().find(|(unit, _)| *unit == suffix).map(|(_, exponent)| (*exponent, 0));
        let scientific = || Some((suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into(), 0));
        let (exponent, bits): (i32, u32) = binary.or(decimal).or_else(scientific)?;

        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(1 << bits)?;
        let shift = exponent + 9 - i32::try_from(fraction.len()).ok()?;
        let factor = 10_u128.checked_pow(shift.unsigned_abs())?;
        if shift < 0 { Some(digits.div_ceil(factor)) } else { digits.checked_mul(factor) }.map(Self)
    }

    pub fn whole(number: u32) -> Self {
        Self(u128::from(number) * ONE)
    }

    /// The nearest whole number, or the largest that fits.
    pub fn round(self) -> u64 {
        (self.0.saturating_add(ONE / 2) / ONE).try_into().unwrap_or(u64::MAX)
    }

    /// Rounded down. Nothing is a percentage of zero.
    pub fn percent_of(self, whole: Self) -> Option<i32> {
        Some(self.0.saturating_mul(100).checked_div(whole.0)?.try_into().unwrap_or(i32::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_quarter_is_the_same() {
        for text in ["0.25", ".25", "+0.250", "250m", "250000u", "250000000n", "25e-2", "0.00025k"] {
            assert_eq!(Quantity::parse(text), Some(Quantity(250_000_000)), "{text}");
        }
    }

    #[test]
    fn what_is_no_number_is_never_zero() {
        for text in ["", ".", "m", "-1", "-1.00", "1.2.3", "22,92", "NaN", "1x", "1e", "1e99", "1é"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
