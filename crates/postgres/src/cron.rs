//! Schedules.

use cronexpr::{Crontab, FallbackTimezoneOption, ParseOptions};
use jiff::Timestamp;

fn parse(schedule: &str) -> Option<Crontab> {
    let mut options = ParseOptions::default();
    options.fallback_timezone_option = FallbackTimezoneOption::UTC;
    cronexpr::parse_crontab_with(schedule, options).ok()
}

pub fn next(schedule: &str, after: Timestamp) -> Option<Timestamp> {
    Some(parse(schedule)?.find_next(after).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_is_crons_in_utc() {
        let after = |schedule| next(schedule, "2026-03-04T10:00:00Z".parse().unwrap()).map(|time| time.to_string());
        assert_eq!(after("0 10 * * *").unwrap(), "2026-03-05T10:00:00Z");
        assert_eq!(after("30 1 * * 0").unwrap(), "2026-03-08T01:30:00Z");
        assert_eq!([after("0 0 30 2 *"), after("61 * * * *")], [None, None]);
    }
}
