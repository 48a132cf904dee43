//! Judging against the clock. A rule's cost is bounded for each object, but not for thousands of them.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;
use trueup_health::{Evidence, Judge, Judgement, Verdict};

/// What a round is allowed even when that overruns the timeout, so that there is a result to give.
const LAST_ROUND: Duration = Duration::from_secs(3);

pub struct Judging {
    pub judge: Judge,
    pub deadline: Option<Instant>,
}

impl Judging {
    /// Judges objects as of now, for as long as there is time.
    pub fn round(&self) -> impl Fn(&Value, &Evidence<'_>) -> Judgement {
        let (now, end) = (Timestamp::now(), self.deadline.map(|deadline| deadline.max(Instant::now() + LAST_ROUND)));
        move |object, evidence| {
            if end.is_some_and(|end| Instant::now() > end) {
                return Judgement::new(Verdict::Unknown, "NotJudged", "the time ran out; a rule may be too slow");
            }
            self.judge.judge(object, evidence, now)
        }
    }
}
