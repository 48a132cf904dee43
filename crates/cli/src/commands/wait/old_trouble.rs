//! Keeps trouble from before a wait from failing it. The user may have just mended the cause, and until the next
//! attempt, which can be minutes away, the cluster goes on showing the last one.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use trueup_health::Verdict;

use crate::report::Item;

/// The kubelet's back-off, and its limit on repeated Events, are 5 minutes at most.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_secs(330);

pub struct OldTrouble {
    until: Timestamp,
    /// When each object's trouble had last been seen at the first look, by UID. No clocks need agree on that.
    first_seen: Option<HashMap<String, Timestamp>>,
}

impl OldTrouble {
    pub fn new(now: Timestamp) -> Self {
        Self { until: now + LONGEST_SILENCE, first_seen: None }
    }

    pub fn review(&mut self, items: &mut [Item], now: Timestamp) {
        let last_seen = |item: &Item| Some((item.instance.uid.clone(), item.judgement.trouble_seen_at()?));
        let first_seen = self.first_seen.get_or_insert_with(|| items.iter().filter_map(last_seen).collect());
        for item in items.iter_mut().filter(|item| item.verdict() == Verdict::Failed && now < self.until) {
            if last_seen(item).is_some_and(|(uid, seen_at)| first_seen.get(&uid).is_some_and(|first| seen_at <= *first))
            {
                let judgement = &mut item.judgement;
                judgement.verdict = Verdict::Progressing;
                judgement.message.push_str("; that was before the wait began, and fails it if it is seen again");
                judgement.recheck_at = judgement.recheck_at.into_iter().chain([self.until]).min();
            }
        }
    }
}
