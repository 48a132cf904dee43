//! Lag never stands still, so the status shows it coarsely, and it is sampled only while there is something to see.

use jiff::{SignedDuration, Timestamp};
use trueup_api::postgres::{MemberState, MemberStatus};

const PERIOD: SignedDuration = SignedDuration::from_secs(30);
/// Less is shown as none.
const LEAST: u64 = 1 << 20;

/// When a cluster was last sampled, and where its primary's WAL ended then. To forget this only delays a sample.
#[derive(Clone, Copy, Debug)]
pub struct LagSample {
    at: Timestamp,
    position: Option<u64>,
}

/// Whether a sample is due, and when the next may be. If one is, it becomes the `last`.
///
/// The primary's `position` tells whether anything is written. `None` if that is not known.
pub fn schedule(
    last: &mut Option<LagSample>,
    position: Option<u64>,
    shown: &[MemberStatus],
    now: Timestamp,
) -> (bool, Option<Timestamp>) {
    let last = last.get_or_insert(LagSample { at: now, position });
    let may_shrink = |status: &MemberStatus| status.state == MemberState::Streaming && status.lag_bytes != Some(0);
    if position.is_some() && last.position == position && !shown.iter().any(may_shrink) {
        return (false, None);
    }
    let is_due = now >= last.at + PERIOD;
    if is_due {
        *last = LagSample { at: now, position };
    }
    (is_due, Some(last.at + PERIOD))
}

/// Rounds each lag down to a power of two. Unless the member's state has changed, what was shown stays until a sample
/// is due and finds the lag at less than half of that, or at four times as much.
pub fn steady(members: &mut [MemberStatus], earlier: &[MemberStatus], is_due: bool) {
    for member in members {
        let earlier = earlier.iter().find(|earlier| (&earlier.name, earlier.state) == (&member.name, member.state));
        member.lag_bytes = match (earlier.and_then(|earlier| earlier.lag_bytes), member.lag_bytes) {
            (Some(shown), Some(lag)) if !is_due || (shown / 2..shown.saturating_mul(4)).contains(&lag) => Some(shown),
            (_, Some(lag)) => Some(if lag < LEAST { 0 } else { 1 << lag.ilog2() }),
            (shown, None) => shown,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replica(lag_bytes: Option<u64>) -> [MemberStatus; 1] {
        [MemberStatus { name: "r".into(), state: MemberState::Streaming, lag_bytes, out_of_step_since: None }]
    }

    #[test]
    fn a_lag_that_wavers_is_not_news() {
        let mut shown = replica(None);
        let seen = [5_000, 900_000, 5 << 20, 3 << 20, 9 << 20, 40 << 20, 0].map(|lag| {
            let mut now = replica(Some(lag));
            steady(&mut now, &shown, true);
            shown = now;
            shown[0].lag_bytes.unwrap() >> 20
        });
        assert_eq!(seen, [0, 0, 4, 4, 4, 32, 0]);
    }

    #[test]
    fn an_idle_cluster_is_never_sampled_and_a_busy_one_once_a_period() {
        let mut last = None;
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut turn = |second, position, lag| schedule(&mut last, Some(position), &replica(Some(lag)), at(second));
        assert_eq!([turn(0, 1, 0), turn(100, 1, 0)], [(false, None); 2]);
        assert_eq!([turn(101, 2, 0), turn(102, 3, 0)], [(true, Some(at(131))), (false, Some(at(131)))]);
        assert_eq!([turn(131, 3, 0), turn(161, 3, 0)], [(true, Some(at(161))), (false, None)]);
        assert!(turn(200, 3, LEAST).0);
        assert!([230, 260].into_iter().all(|second| schedule(&mut last, None, &replica(Some(0)), at(second)).0));
    }
}
