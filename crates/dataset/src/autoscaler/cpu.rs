//! CPU samples: taking one, keeping them, and the direction that they call for.

use jiff::{SignedDuration, Timestamp};
use trueup_api::{Direction, Quantity, Sample, Scaling, ScalingStatus};

use super::settings::LONGEST_THRESHOLD_SECONDS;

/// The time from one sample to the next.
pub(super) const INTERVAL: SignedDuration = SignedDuration::from_mins(1);
/// The longest time without a sample that still counts as no break. It forgives one that was missed.
const LONGEST_GAP: SignedDuration = SignedDuration::from_secs(150);

#[derive(Clone, Copy, Debug)]
pub struct ContainerCpu {
    pub usage: Quantity,
    pub request: Quantity,
}

/// The median pod's use, where a pod is as busy as its busiest container. A pod that requests no CPU is not idle but
/// unknown, and doesn't count.
pub fn measure(pods: impl IntoIterator<Item = Vec<ContainerCpu>>) -> Option<i32> {
    let busiest = |pod: Vec<ContainerCpu>| pod.iter().filter_map(|c| c.usage.percent_of(c.request)).max();
    let mut values: Vec<i32> = pods.into_iter().filter_map(busiest).collect();
    values.sort_unstable();
    values.get(values.len().checked_sub(1)? / 2).copied()
}

/// When the next sample is due. One that is dated well into the future must not put that off.
pub fn due_at(samples: &[Sample], now: Timestamp) -> Timestamp {
    let latest = samples.last().filter(|sample| sample.timestamp.duration_since(now) < INTERVAL);
    latest.map_or(now, |sample| sample.timestamp + INTERVAL)
}

/// Adds a sample, and drops those that no threshold needs.
pub fn record(samples: &mut Vec<Sample>, sample: Sample, settings: &Scaling) {
    let longest = settings.scale_up_threshold_duration_seconds.max(settings.scale_down_threshold_duration_seconds);
    samples.retain(|earlier| earlier.timestamp < sample.timestamp);
    samples.push(sample);
    samples.drain(..samples.len().saturating_sub(needed(longest)));
}

fn needed(threshold_seconds: u64) -> usize {
    let seconds = threshold_seconds.clamp(1, LONGEST_THRESHOLD_SECONDS);
    seconds.div_ceil(INTERVAL.unsigned_abs().as_secs()).try_into().unwrap_or(usize::MAX)
}

/// The direction that the samples call for, if its cooldown has passed. Where the boundaries overlap, up wins.
pub fn hint(samples: &[Sample], settings: &Scaling, status: &ScalingStatus, now: Timestamp) -> Option<Direction> {
    // Samples from before a step would call for it again and again.
    let started = status.last_scale_up_started.max(status.last_scale_down_started);
    let ended = status.last_scale_up_ended.max(status.last_scale_down_ended);
    if samples.last().map(|sample| sample.timestamp) <= started.max(ended) {
        return None;
    }
    let has_lasted = |seconds: u64, is_beyond: &dyn Fn(i64) -> bool| {
        let run = unbroken(samples, now).take_while(|sample| is_beyond(sample.value.into()));
        run.count() >= needed(seconds)
    };
    let has_cooled = |started: Option<Timestamp>, seconds: u64| {
        started.is_none_or(|at| u64::try_from(now.duration_since(at).as_secs()).is_ok_and(|passed| passed >= seconds))
    };
    let (above, below) = (i64::from(settings.scale_up_cpu_boundary), i64::from(settings.scale_down_cpu_boundary));
    if has_lasted(settings.scale_up_threshold_duration_seconds, &|value| value > above) {
        has_cooled(status.last_scale_up_started, settings.scale_up_cooldown_seconds).then_some(Direction::Up)
    } else if has_lasted(settings.scale_down_threshold_duration_seconds, &|value| value < below) {
        has_cooled(status.last_scale_down_started, settings.scale_down_cooldown_seconds).then_some(Direction::Down)
    } else {
        None
    }
}

/// The samples that reach back from now without a break, newest first.
fn unbroken(samples: &[Sample], now: Timestamp) -> impl Iterator<Item = &Sample> {
    samples.iter().rev().scan(now, |later, sample| {
        let gap = std::mem::replace(later, sample.timestamp).duration_since(sample.timestamp);
        (gap.abs() <= LONGEST_GAP).then_some(sample)
    })
}
