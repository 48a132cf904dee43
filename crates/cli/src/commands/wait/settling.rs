//! Decides when a wait is over. It does no I/O, and the time is an argument.

use std::collections::HashMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;
use trueup_health::{MAX_PROOF, Verdict};

use crate::report::{ClusterReport, Item, VerdictReport, is_accepted};

/// Long enough for a controller to notice a change and say that it has work to do.
const DEFAULT_SETTLE: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    /// Something failed, or everything that can be judged is accepted.
    Over,
    /// The wait will be over at this moment, if nothing changes.
    OverAt(Instant),
    Waiting,
}

/// One verdict on one generation of one object. When any part changes, settling starts again.
type VerdictKey = (Option<String>, String, Option<i64>, Verdict);

pub struct Settling {
    settle: Option<Duration>,
    allow_held: bool,
    since: HashMap<VerdictKey, Instant>,
    /// The clusters that have answered at least once, and whether each has been out of reach since.
    had_outage: HashMap<Option<String>, bool>,
}

impl Settling {
    pub fn new(settle: Option<Duration>, allow_held: bool) -> Self {
        Self { settle, allow_held, since: HashMap::new(), had_outage: HashMap::new() }
    }

    /// Takes in the latest report. It must see every one, since it keeps track of how long verdicts have lasted.
    ///
    /// `clock` is `now` as a date, to be compared with the cluster's.
    pub fn decide(&mut self, report: &VerdictReport, now: Instant, clock: Timestamp) -> Decision {
        let keys = report.items().map(verdict_key).map(|key| (self.since.get(&key).copied().unwrap_or(now), key));
        self.since = keys.map(|(since, key)| (key, since)).collect();
        let awaited: Vec<_> = report.clusters.iter().filter(|cluster| self.is_worth_waiting_for(cluster)).collect();

        let failed = report.items().filter(|item| item.verdict() == Verdict::Failed);
        let over_at = failed.map(|item| self.settled_at(item, now)).min().or_else(|| {
            let accepted = awaited.iter().all(|cluster| is_accepted(cluster.verdict(), self.allow_held));
            let believed_at = |item| self.settled_at(item, now).max(self.proven_at(item, now, clock));
            accepted.then(|| report.items().map(believed_at).max().unwrap_or(now))
        });
        match over_at {
            Some(moment) if moment <= now => Decision::Over,
            Some(moment) => Decision::OverAt(moment),
            None => Decision::Waiting,
        }
    }

    /// A cluster that never answered is given up at once, and so is one that refuses us. But a server that has just
    /// restarted refuses everybody until it has loaded its roles.
    fn is_worth_waiting_for(&mut self, cluster: &ClusterReport) -> bool {
        let Err(error) = &cluster.items else {
            self.had_outage.entry(cluster.context.clone()).or_insert(false);
            return true;
        };
        self.had_outage.get_mut(&cluster.context).is_some_and(|had_outage| {
            *had_outage |= error.may_pass();
            *had_outage
        })
    }

    /// When the item's verdict will have lasted long enough to be believed.
    fn settled_at(&self, item: &Item, now: Instant) -> Instant {
        let by_default = if item.judgement.freshness_unproven { DEFAULT_SETTLE } else { Duration::ZERO };
        let settle = match self.settle {
            // A failure that may predate the latest change gets a moment too, but failing stays fast.
            Some(settle) if item.verdict() == Verdict::Failed => settle.min(by_default),
            settle => settle.unwrap_or(by_default),
        };
        self.since(item, now) + settle
    }

    /// When the item's new pods will have met their probes. A node whose clock runs ahead cannot put that off for long.
    fn proven_at(&self, item: &Item, now: Instant, clock: Timestamp) -> Instant {
        let proven_at = item.judgement.proven_at().filter(|_| self.settle != Some(Duration::ZERO));
        let left = proven_at.map_or(SignedDuration::ZERO, |at| at.duration_since(clock).max(SignedDuration::ZERO));
        (now + left.min(MAX_PROOF).unsigned_abs()).min(self.since(item, now) + MAX_PROOF.unsigned_abs())
    }

    fn since(&self, item: &Item, now: Instant) -> Instant {
        self.since.get(&verdict_key(item)).copied().unwrap_or(now)
    }
}

fn verdict_key(item: &Item) -> VerdictKey {
    (item.context.clone(), item.instance.uid.clone(), item.instance.generation, item.verdict())
}

#[cfg(test)]
mod tests {
    use Decision::{Over, OverAt, Waiting};
    use Verdict::{Failed, Held, Missing, Progressing, Ready, Terminating, Unknown};
    use trueup_cluster::ReadError;

    use super::*;

    impl Settling {
        fn look(&mut self, report: &VerdictReport, now: Instant) -> Decision {
            self.decide(report, now, Timestamp::UNIX_EPOCH)
        }
    }

    fn item(name: &str, verdict: Verdict) -> Item {
        Item::example(name, verdict, "")
    }

    fn unproven(verdict: Verdict, generation: i64) -> Item {
        let mut item = item("custom", verdict);
        item.judgement.freshness_unproven = true;
        item.instance.generation = Some(generation);
        item
    }

    fn clusters<const N: usize>(clusters: [Result<Vec<Item>, ReadError>; N]) -> VerdictReport {
        let numbered = clusters.into_iter().enumerate();
        VerdictReport {
            clusters: numbered
                .map(|(n, items)| ClusterReport { items, ..ClusterReport::new(Some(&n.to_string()), Vec::new()) })
                .collect(),
        }
    }

    fn report<const N: usize>(items: [Item; N]) -> VerdictReport {
        clusters([Ok(items.into())])
    }

    fn clock() -> impl Fn(u64) -> Instant {
        let start = Instant::now();
        move |seconds| start + Duration::from_secs(seconds)
    }

    fn down() -> ReadError {
        ReadError::Unreachable("connection refused".into())
    }

    #[test]
    fn only_ready_and_failed_end_a_wait() {
        let decide = |report, allow_held| Settling::new(None, allow_held).look(&report, Instant::now());
        for verdict in [Held, Progressing, Terminating, Missing, Unknown] {
            assert_eq!(decide(report([item("a", Ready), item("b", verdict)]), false), Waiting, "{verdict}");
        }
        assert_eq!(decide(report([]), true), Waiting);
        assert_eq!(decide(report([item("a", Ready)]), false), Over);
        assert_eq!(decide(report([item("a", Ready), item("b", Held)]), true), Over);
        assert_eq!(decide(report([item("a", Progressing), item("b", Failed)]), false), Over);
    }

    #[test]
    fn a_lapse_starts_the_settling_again() {
        let (at, mut settling) = (clock(), Settling::new(Some(Duration::from_secs(10)), false));
        assert_eq!(settling.look(&report([item("a", Ready)]), at(0)), OverAt(at(10)));
        assert_eq!(settling.look(&report([item("a", Progressing)]), at(8)), Waiting);
        assert_eq!(settling.look(&report([item("a", Ready)]), at(9)), OverAt(at(19)));
        assert_eq!(settling.look(&clusters([Err(down())]), at(12)), Waiting);
        assert_eq!(settling.look(&report([item("a", Ready)]), at(20)), OverAt(at(30)));
        assert_eq!(settling.look(&report([item("a", Ready)]), at(30)), Over);
    }

    #[test]
    fn a_status_with_no_generation_settles_by_default_and_again_after_each_edit() {
        let (at, mut settling) = (clock(), Settling::new(None, false));
        assert_eq!(settling.look(&report([unproven(Ready, 1)]), at(0)), OverAt(at(5)));
        assert_eq!(settling.look(&report([unproven(Ready, 2)]), at(4)), OverAt(at(9)));
        assert_eq!(settling.look(&report([unproven(Ready, 2)]), at(9)), Over);
        assert_eq!(Settling::new(Some(Duration::ZERO), false).look(&report([unproven(Ready, 1)]), at(0)), Over);
    }

    #[test]
    fn settling_does_not_slow_a_failure_that_is_known_to_be_current() {
        let (at, mut settling) = (clock(), Settling::new(Some(Duration::from_mins(1)), false));
        assert_eq!(settling.look(&report([unproven(Failed, 1)]), at(0)), OverAt(at(5)));
        assert_eq!(settling.look(&report([item("a", Failed)]), at(1)), Over);
    }

    #[test]
    fn a_cluster_that_never_answered_is_given_up_but_the_others_are_awaited() {
        let (at, mut settling) = (clock(), Settling::new(None, false));
        assert_eq!(settling.look(&clusters([Err(down()), Ok(vec![item("a", Progressing)])]), at(0)), Waiting);
        assert_eq!(settling.look(&clusters([Err(down()), Ok(vec![item("a", Ready)])]), at(1)), Over);
    }

    #[test]
    fn a_refusal_is_final_unless_it_follows_an_outage() {
        let forbidden = || clusters([Err(ReadError::Forbidden("no".into()))]);
        let (at, mut settling) = (clock(), Settling::new(None, false));
        assert_eq!(settling.look(&report([item("a", Progressing)]), at(0)), Waiting);
        assert_eq!(settling.look(&forbidden(), at(1)), Over);
        assert_eq!(settling.look(&clusters([Err(down())]), at(2)), Waiting);
        assert_eq!(settling.look(&forbidden(), at(3)), Waiting);
    }
}
