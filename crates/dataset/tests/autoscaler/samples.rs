use trueup_api::{Direction, Quantity, Sample, Scaling, ScalingStatus};
use trueup_dataset::autoscaler::cpu::{ContainerCpu, due_at, hint, measure, record};

use crate::{at, settings};

fn samples(taken: &[(i64, i32)]) -> Vec<Sample> {
    taken.iter().map(|&(second, value)| Sample { timestamp: at(second), value }).collect()
}

fn hint_at(second: i64, taken: &[(i64, i32)]) -> Option<Direction> {
    hint(&samples(taken), &settings(), &ScalingStatus::default(), at(second))
}

#[test]
fn a_sample_is_the_lower_median_of_the_busiest_containers() {
    let pod = |containers: &[(&str, &str)]| {
        let quantity = |text| Quantity::parse(text).unwrap();
        containers
            .iter()
            .map(|&(usage, request)| ContainerCpu { usage: quantity(usage), request: quantity(request) })
            .collect()
    };
    let busy =
        [pod(&[("100m", "1"), ("59999999n", "100m")]), pod(&[("3", "1")]), pod(&[("0", "1")]), pod(&[("1", "1")])];
    assert_eq!(measure(busy), Some(59));
    assert_eq!(measure([pod(&[]), pod(&[("1", "0")]), pod(&[("1", "2")])]), Some(50));
    assert_eq!(measure([pod(&[])]), None);
}

#[test]
fn every_sample_of_the_threshold_must_be_beyond_the_boundary() {
    assert_eq!(hint_at(120, &[(0, 0), (60, 61), (120, 61)]), Some(Direction::Up));
    assert_eq!(hint_at(120, &[(0, 99), (60, 29), (120, 29)]), Some(Direction::Down));
    assert_eq!(hint_at(120, &[(0, 99), (60, 60), (120, 99)]), None);
    assert_eq!(hint_at(120, &[(60, 0), (120, 30)]), None);
    assert_eq!(hint_at(120, &[(120, 99)]), None);
}

#[test]
fn stale_broken_or_future_samples_call_for_nothing() {
    assert_eq!(hint_at(270, &[(0, 0), (120, 0)]), Some(Direction::Down));
    assert_eq!(hint_at(271, &[(60, 0), (120, 0)]), None);
    assert_eq!(hint_at(3600, &[(0, 0), (60, 0), (3600, 0)]), None);
    assert_eq!(hint_at(0, &[(3600, 0), (3660, 0)]), None);
}

#[test]
fn a_threshold_of_zero_still_needs_a_sample_and_load_wins_an_overlap() {
    let hasty = Scaling { scale_down_threshold_duration_seconds: 0, scale_down_cpu_boundary: 90, ..settings() };
    let hint_of = |taken| hint(&samples(taken), &hasty, &ScalingStatus::default(), at(60));
    assert_eq!(hint_of(&[]), None);
    assert_eq!(hint_of(&[(60, 5)]), Some(Direction::Down));
    assert_eq!(hint_of(&[(0, 70), (60, 70)]), Some(Direction::Up));
}

#[test]
fn a_cooldown_holds_its_own_direction_and_each_step_needs_a_new_sample() {
    let cooled = Scaling { scale_up_cooldown_seconds: 600, scale_down_cooldown_seconds: u64::MAX, ..settings() };
    let mut status = ScalingStatus { last_scale_up_started: Some(at(0)), ..ScalingStatus::default() };
    let (busy, idle) = (samples(&[(500, 99), (560, 99)]), samples(&[(500, 0), (560, 0)]));
    assert_eq!(hint(&busy, &cooled, &status, at(599)), None);
    assert_eq!(hint(&busy, &cooled, &status, at(600)), Some(Direction::Up));
    assert_eq!(hint(&idle, &cooled, &status, at(599)), Some(Direction::Down));

    status.last_scale_down_started = Some(at(0));
    assert_eq!(hint(&idle, &cooled, &status, at(600)), None);
    status.last_scale_up_ended = Some(at(561));
    assert_eq!(hint(&busy, &cooled, &status, at(600)), None);
}

#[test]
fn samples_are_kept_by_number_so_that_late_ones_still_fill_a_threshold() {
    let settings = Scaling { scale_down_threshold_duration_seconds: 150, ..settings() };
    let mut kept = samples(&[(0, 1), (80, 2), (160, 3), (9999, 4)]);
    assert_eq!(due_at(&kept, at(240)), at(240));
    record(&mut kept, Sample { timestamp: at(240), value: 5 }, &settings);
    assert_eq!(kept, samples(&[(80, 2), (160, 3), (240, 5)]));
    assert_eq!(due_at(&kept, at(241)), at(300));
}
