//! When a failed pass is tried again, and when its failure reaches the status.

use std::time::{Duration, Instant};

use trueup_reconcile::ApiError;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// A hiccup of the API server must not make Ready leave, but neither may a stale Ready stand for good.
const TOLERANCE: Duration = Duration::from_secs(30);
/// An API server that has just started refuses everybody until it has read the roles.
const TOLERANCE_IF_FORBIDDEN: Duration = Duration::from_secs(5);

/// The passes in a row that have stored no report. Watches bring passes at any rate, so their number is no measure of time.
#[derive(Default)]
pub struct Failures {
    count: u32,
    /// When the first error of those in a row came.
    since: Option<Instant>,
}

impl Failures {
    /// Returns whether errors have lasted long enough to be reported.
    pub fn add(&mut self, error: &ApiError, now: Instant) -> bool {
        self.count = self.count.saturating_add(1);
        let tolerance = if error.is_forbidden() { TOLERANCE_IF_FORBIDDEN } else { TOLERANCE };
        now.duration_since(*self.since.get_or_insert(now)) >= tolerance
    }

    /// A pass that was cut short, or overtaken by an edit. It is tried again, but is no fault.
    pub fn add_blameless(&mut self) {
        *self = Self { count: self.count.saturating_add(1), since: None };
    }

    pub fn delay(&self) -> Duration {
        FIRST_RETRY.saturating_mul(2_u32.saturating_pow(self.count.saturating_sub(1))).min(LONGEST_RETRY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_reported_for_lasting_and_not_for_being_many() {
        let (start, mut failures) = (Instant::now(), Failures::default());
        let add = |failures: &mut Failures, code: u16, second: u64| {
            let error = ApiError { code: Some(code), ..ApiError::new(String::new(), String::new()) };
            failures.add(&error, start + Duration::from_secs(second))
        };
        assert!((0..100).all(|_| !add(&mut failures, 429, 0) && !add(&mut failures, 403, 4)));
        assert_eq!(
            [(403, 5), (500, 29), (500, 30)].map(|(code, at)| add(&mut failures, code, at)),
            [true, false, true]
        );
        failures.add_blameless();
        assert!(!add(&mut failures, 500, 31));
    }
}
