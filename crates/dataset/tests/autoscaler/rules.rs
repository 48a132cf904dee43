use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use trueup_api::{Direction, Quantity, Scaling};
use trueup_dataset::autoscaler::{DataNode, Layout, decide, validate};

use crate::{indices, settings};

const UP: Option<Direction> = Some(Direction::Up);
const DOWN: Option<Direction> = Some(Direction::Down);

fn layout(shapes: &[(u32, u32)]) -> Layout {
    Layout { indices: indices(shapes), ..Layout::default() }
}

/// The decision as `DIRECTION PODS INDEX=REPLICAS...`, `nothing`, or the obstacle's reason.
fn outcome(settings: &Scaling, pods: u32, layout: &Layout, hint: Option<Direction>) -> String {
    match decide(settings, true, pods, layout, hint) {
        Ok(None) => "nothing".into(),
        Ok(Some(step)) => {
            let changes = step.indices.iter().map(|change| format!("{}={}", change.index, change.to));
            [format!("{:?} {}", step.direction, step.replicas)].into_iter().chain(changes).collect::<Vec<_>>().join(" ")
        }
        Err(obstacle) => obstacle.reason,
    }
}

macro_rules! examples {
    ($($name:ident: $pods:expr, $shapes:expr, $hint:expr, {$($field:ident: $value:expr),*} => $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            let settings = Scaling { $($field: $value,)* ..settings() };
            assert_eq!(outcome(&settings, $pods, &layout(&$shapes), $hint), $expected);
        }
    )*};
}

/// Pods, each index's primaries and replicas, the hint and other settings.
mod as_in_es_operator {
    use super::*;

    examples! {
        crowding_comes_before_index_bounds: 4, [(10, 5)], None, {} => "Up 10";
        indices_are_brought_within_bounds:
            4, [(1, 0), (1, 1), (1, 2)], None, {min_index_replicas: Some(2), min_replicas: 3} => "Up 4 0=2 1=2";
        sparse_pods_gain_a_replica: 4, [(4, 1)], UP, {} => "Up 6 0=2";
        no_pod_is_added_for_less_than_a_shard: 11, [(5, 1)], UP, {min_shards_per_node: 1} => "Up 15 0=2";
        sparse_pods_stop_at_max_index_replicas: 4, [(2, 3)], UP, {} => "AtMaxIndexReplicas";
        growing_takes_a_shard_off_each_pod: 4, [(6, 3)], UP, {} => "Up 5";
        growing_rounds_shards_per_pod_down: 5, [(4, 1)], UP, {min_shards_per_node: 1} => "Up 8";
        shrinking_takes_a_replica_first: 4, [(4, 2)], DOWN, {} => "Down 3 0=1";
        no_replica_goes_unless_a_pod_does: 4, [(4, 2)], DOWN, {min_replicas: 4} => "nothing";
        shrinking_puts_a_shard_on_each_pod: 4, [(6, 1)], DOWN, {} => "Down 3";
        shrinking_rounds_shards_per_pod_up: 14, [(12, 1)], DOWN, {min_shards_per_node: 1} => "Down 12";
        shrinking_never_crowds: 4, [(18, 1), (5, 1)], DOWN, {max_shards_per_node: 12} => "TooManyShards";
        the_count_is_brought_within_bounds: 4, [(4, 1)], None, {min_replicas: 6} => "Up 6";
    }
}

mod unlike_es_operator {
    use super::*;

    examples! {
        proportions_are_exact: 10, [(7, 1)], UP, {} => "Up 15 0=2";
        load_never_removes_a_pod: 8, [(2, 1)], UP, {min_shards_per_node: 0} => "TooFewShards";
        a_new_replica_gets_a_pod: 2, [(1, 1)], UP, {} => "Up 3 0=2";
        every_copy_keeps_a_pod:
            4, [(10, 1), (1, 3)], DOWN, {min_index_replicas: Some(0)} => "Down 3 0=0 1=2";
        a_small_index_does_not_keep_every_pod: 4, [(6, 1), (1, 2)], DOWN, {} => "Down 3 1=1";
        a_new_replica_never_crowds: 4, [(4, 1)], UP, {max_replicas: 4, max_shards_per_node: 2} => "AtMaxReplicas";
        index_bounds_hold_when_crowded_for_good: 4, [(10, 5)], None, {max_replicas: 4} => "Down 4 0=3";
        no_bounds_take_no_replica: 4, [(4, 2)], None, {min_index_replicas: None, max_index_replicas: 0} => "nothing";
        stored_zeros_take_none_when_idle:
            4, [(4, 2)], DOWN, {min_index_replicas: Some(0), max_index_replicas: 0} => "Down 3";
        no_minimum_keeps_the_last_replica: 4, [(6, 1), (1, 0)], DOWN, {min_index_replicas: None} => "Down 3";
        load_with_no_index_is_told: 4, [], UP, {} => "TooFewShards";
        pod_bounds_hold_without_an_index: 0, [], None, {} => "Up 2";
        shards_per_node_needs_a_maximum:
            4, [(4, 1)], None, {min_shards_per_node: 0, max_shards_per_node: 0} => "ScalingInvalid";
    }
}

#[test]
fn each_invalid_setting_is_named() {
    let cases = [
        (Scaling { min_replicas: 0, min_index_replicas: Some(0), ..settings() }, "minReplicas must be above"),
        (Scaling { min_replicas: 100, ..settings() }, "minReplicas must not"),
        (Scaling { max_replicas: 3, ..settings() }, "maxReplicas must be above"),
        (Scaling { max_index_replicas: 0, ..settings() }, "minIndexReplicas must not"),
        (Scaling { min_shards_per_node: 7, ..settings() }, "minShardsPerNode must not"),
        (Scaling { scale_down_threshold_duration_seconds: u64::MAX, ..settings() }, "a threshold duration"),
    ];
    for (settings, expected) in cases {
        let why = validate(&settings).unwrap_err();
        assert!(why.starts_with(expected) && !why.contains(';'), "{why}");
    }
}

#[test]
fn a_full_or_unknown_disk_stops_only_a_step_down() {
    let guarded = Scaling { disk_usage_percent_scaledown_watermark: 80, ..settings() };
    let with_disk = |text: &str| Layout {
        nodes: vec![DataNode { pod: "hot-0".into(), disk: Quantity::parse(text) }],
        ..layout(&[(6, 1)])
    };
    for (disk, expected) in [("80.00", "Down 3"), ("80.01", "DiskAboveWatermark"), ("", "DiskUnknown")] {
        assert_eq!(outcome(&guarded, 4, &with_disk(disk), DOWN), expected);
        assert_eq!(outcome(&guarded, 4, &with_disk(disk), UP), "Up 6");
        assert_eq!(outcome(&settings(), 4, &with_disk(disk), DOWN), "Down 3");
    }
    let with_stray = Layout { strays: vec!["hot-1".into()], ..with_disk("5") };
    assert_eq!(outcome(&guarded, 4, &with_stray, DOWN), "DiskUnknown");
}

#[test]
fn an_idle_cluster_that_lacks_a_copy_keeps_its_pods() {
    let mut layout = layout(&[(6, 1)]);
    layout.indices[0].lacks_replica = true;
    assert_eq!(outcome(&settings(), 4, &layout, DOWN), "ClusterNotGreen");
}

#[test]
fn control_characters_in_an_index_name_do_not_reach_the_status() {
    let mut layout = layout(&[(2, 3)]);
    layout.indices[0].name = "a\x1b[2J\nb".into();
    let obstacle = decide(&settings(), true, 4, &layout, UP).unwrap_err();
    assert!(obstacle.message.contains(r"index a\u{1b}[2J b "), "{obstacle:?}");
}

#[test]
fn only_indices_on_these_pods_count_and_those_that_expand_are_not_changed() {
    let mut layout = layout(&[(4, 1), (50, 0), (50, 0)]);
    layout.indices[1].is_here = false;
    layout.indices[2].name = ".system".into();
    assert_eq!(outcome(&settings(), 4, &layout, None), "nothing");
    assert_eq!(decide(&settings(), false, 4, &layout, None).unwrap().unwrap().replicas, 10);

    (layout.indices[0].expands, layout.indices[0].replicas) = (true, 0);
    assert_eq!(outcome(&settings(), 2, &layout, None), "nothing");
    assert_eq!(outcome(&settings(), 2, &layout, UP), "Up 4");
}

#[test]
fn a_data_stream_counts_among_excluded_indices_and_is_not_changed() {
    let mut layout = layout(&[(24, 0), (50, 0)]);
    (layout.indices[0].name, layout.indices[1].name) = (".ds-logs-000001".into(), ".ds-.system-000001".into());
    assert_eq!(outcome(&settings(), 4, &layout, None), "nothing");
    assert_eq!(outcome(&settings(), 4, &layout, UP), "Up 5");
}

#[test]
fn an_index_that_other_nodes_share_counts_for_its_copies_here_and_is_not_changed() {
    let mut layout = layout(&[(6, 5)]);
    layout.indices[0].copies_elsewhere = 24;
    assert_eq!(outcome(&settings(), 2, &layout, None), "nothing");
    assert_eq!(outcome(&settings(), 2, &layout, UP), "Up 3");
}

fn number() -> impl Strategy<Value = u32> {
    prop_oneof![12 => 0..8_u32, 3 => 0..100_u32, 1 => select(vec![u32::MAX / 2, u32::MAX])]
}

/// Valid ones, and the same numbers in any order.
fn any_settings() -> impl Strategy<Value = Scaling> {
    (prop::array::uniform6(number()), prop::bool::weighted(0.8)).prop_map(|(mut numbers, is_ordered)| {
        if is_ordered {
            numbers[..4].sort_unstable();
            numbers[4..].sort_unstable();
            numbers[2] = numbers[2].saturating_add(1);
            numbers[3] = numbers[3].saturating_add(1);
        }
        let [min_index_replicas, max_index_replicas, min_replicas, max_replicas, min_shards, max_shards] = numbers;
        Scaling {
            min_replicas: if min_shards % 2 == 0 { min_replicas } else { min_index_replicas.saturating_add(1) },
            max_replicas,
            min_index_replicas: (min_index_replicas > 0 || max_shards % 2 == 0).then_some(min_index_replicas),
            max_index_replicas,
            min_shards_per_node: min_shards,
            max_shards_per_node: max_shards,
            ..settings()
        }
    })
}

proptest! {
    #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Under one hint, steps keep within bounds and come to an end: nothing goes up and down for ever.
    #[test]
    fn bounds_hold_and_steps_end_for_any_settings(
        settings in any_settings(),
        mut pods in number(),
        shapes in prop::collection::vec((number(), number()), 0..4),
        hint in select(vec![None, UP, DOWN]),
    ) {
        let mut layout = layout(&shapes);
        layout.indices.retain(|index| index.primaries > 0);
        let mut visited = Vec::new();
        while let Ok(Some(step)) = decide(&settings, false, pods, &layout, hint) && visited.len() < 30 {
            let is_for_cpu = step.cause.starts_with("CPU");
            prop_assert!(validate(&settings).is_ok());
            prop_assert!((settings.min_replicas..=settings.max_replicas).contains(&step.replicas));
            prop_assert!(!is_for_cpu || Some(step.direction) == hint);
            for change in &step.indices {
                prop_assert!((settings.min_index_replicas.unwrap_or(1)..=settings.max_index_replicas).contains(&change.to));
                prop_assert!(settings.max_index_replicas > 0);
                prop_assert!(change.from > Some(change.to) || change.to < step.replicas, "a copy has no pod");
                layout.indices.iter_mut().find(|index| index.name == change.index).unwrap().replicas = change.to;
            }
            pods = step.replicas;
            let copies: u128 = layout.indices.iter().map(|i| u128::from(i.primaries) * (u128::from(i.replicas) + 1)).sum();
            prop_assert!(!is_for_cpu || copies <= u128::from(pods) * u128::from(settings.max_shards_per_node));
            // An index that may not be lowered can have more copies than there may be pods. Load still adds them all.
            let has_all_it_may = settings.max_index_replicas == 0 && hint == UP && pods == settings.max_replicas;
            prop_assert!(!is_for_cpu || has_all_it_may || layout.indices.iter().all(|index| index.replicas < pods));
            prop_assert!(!visited.contains(&(pods, layout.clone())), "it came back to {pods} pods");
            visited.push((pods, layout.clone()));
        }
        prop_assert!(hint.is_some() || visited.len() <= 3, "restoring the bounds took {} steps", visited.len());
    }
}
