//! Kubernetes' quantities, such as `500m` and `1.5Gi`.

use serde_json::Value;

/// A quantity in thousandths, as a CPU is shared out.
pub(crate) fn millis(quantity: &Value) -> Option<i128> {
    divided_up(nanos(quantity.as_str()?)?, 1_000_000)
}

/// A quantity in whole bytes, as a volume or a cgroup has it.
pub(crate) fn bytes(quantity: &Value) -> Option<i128> {
    divided_up(nanos(quantity.as_str()?)?, 1_000_000_000)
}

/// Kubernetes rounds up.
fn divided_up(amount: i128, unit: i128) -> Option<i128> {
    Some(amount.checked_add(unit - 1)?.div_euclid(unit))
}

/// A quantity in billionths.
pub(crate) fn nanos(quantity: &str) -> Option<i128> {
    let end = quantity.find(|c: char| !c.is_ascii_digit() && !"+-.".contains(c)).unwrap_or(quantity.len());
    let (number, suffix) = quantity.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let position = |list: &[&str]| list.iter().position(|one| *one == suffix).and_then(|at| i32::try_from(at).ok());
    let binary = position(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
    let decimal = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|at| 3 * at - 9);
    let exponent = decimal.or(binary.map(|_| 0)).or_else(|| suffix.strip_prefix(['e', 'E'])?.parse().ok())?;

    let digits = format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(1 << (10 * binary.unwrap_or(0)))?;
    let shift = exponent.checked_add(9)?.checked_sub(fraction.len().try_into().ok()?)?;
    let scale = 10_i128.checked_pow(shift.unsigned_abs())?;
    if shift < 0 { divided_up(digits, scale) } else { digits.checked_mul(scale) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_equal_by_their_amount() {
        for (one, other) in [("0.5", "500m"), ("1024Mi", "1Gi"), ("1.5Gi", "1536Mi"), ("1e3", "1k"), (".1n", "1n")] {
            assert!(nanos(one).is_some() && nanos(one) == nanos(other), "{one}");
        }
        assert_ne!(nanos("1G"), nanos("1Gi"));
        for nonsense in ["", "Gi", "1Gb", "1e9999999999", "1e99", "1.2.3"] {
            assert_eq!(nanos(nonsense), None, "{nonsense}");
        }
    }
}
