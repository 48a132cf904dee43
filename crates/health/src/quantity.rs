use serde_json::Value;

/// A Kubernetes quantity in thousandths, precisely enough to compare sizes.
pub(crate) fn millis(quantity: &Value) -> Option<f64> {
    let text = quantity.as_str()?;
    let number = text.trim_end_matches(char::is_alphabetic);
    let factor = match text.strip_prefix(number)? {
        "" => 1.0,
        "m" => 0.001,
        suffix => {
            let (prefix, base) = suffix.strip_suffix('i').map_or((suffix, 1000_f64), |prefix| (prefix, 1024.0));
            let (_, power) =
                ["K", "M", "G", "T", "P", "E"].iter().zip(1..).find(|(unit, _)| unit.eq_ignore_ascii_case(prefix))?;
            base.powi(power)
        }
    };
    Some((number.parse::<f64>().ok()? * factor * 1000.0).round())
}

/// A quantity in whole bytes, as a volume or a cgroup has it.
pub(crate) fn bytes(quantity: &Value) -> Option<f64> {
    Some((millis(quantity)? / 1000.0).round())
}
