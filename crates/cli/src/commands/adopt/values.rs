//! Parsers for the flags that become a rollout's fields. They accept what the CRD does, and say so more plainly.

use regex::Regex;
use serde_json::Value;
use trueup_api::Duration;

type FlagResult<T> = Result<T, &'static str>;

/// The text is kept as it is, since a chart that says `90s` would conflict with `1m30s`.
pub fn duration(text: &str) -> FlagResult<String> {
    let is_valid = !text.is_empty() && Regex::new(Duration::PATTERN).is_ok_and(|pattern| pattern.is_match(text));
    is_valid.then(|| text.into()).ok_or(Duration::EXPECTED)
}

pub fn budget(text: &str) -> FlagResult<Value> {
    let up_to = |text: &str, most: u32| text.parse::<u32>().ok().filter(|number| (1..=most).contains(number));
    let budget = match text.strip_suffix('%') {
        Some(percent) => up_to(percent, 100).map(|percent| format!("{percent}%").into()),
        None => up_to(text, 10_000).map(Value::from),
    };
    budget.ok_or("must be a number from 1 to 10000, or a percentage from 1% to 100%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_sorts<T>(parse: fn(&str) -> FlagResult<T>, good: &[&str], bad: &[&str]) {
        let accepted: Vec<&str> = good.iter().chain(bad).copied().filter(|text| parse(text).is_ok()).collect();
        assert_eq!(accepted, good);
    }

    #[test]
    fn each_parser_accepts_only_what_the_crd_does() {
        assert_sorts(
            duration,
            &["0s", "500ms", "90s", "1h30m", "1m5ms", "1h2m3s4ms"],
            &["", "5", "s", "1.5s", "-1s", "1d", "5s1m", "1m 5s", "1m5", "5min", "100000h", "5µs"],
        );
        assert_sorts(budget, &["1", "10000", "1%", "100%"], &["", "0", "-1", "10001", "0%", "101%", "%", "half"]);
    }
}
