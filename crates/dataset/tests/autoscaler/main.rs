//! The autoscaler: its rules by example and by property, its samples, and whole steps in a simulated world.

mod rules;
mod samples;
mod steps;

use jiff::Timestamp;
use trueup_api::Scaling;
use trueup_dataset::autoscaler::IndexLayout;

/// 2 to 6 shards a pod, 1 to 3 index replicas, 2 to 99 pods; up above 60% and down below 30%, after two minutes.
fn settings() -> Scaling {
    Scaling {
        enabled: true,
        min_replicas: 2,
        max_replicas: 99,
        min_index_replicas: Some(1),
        max_index_replicas: 3,
        min_shards_per_node: 2,
        max_shards_per_node: 6,
        scale_up_cpu_boundary: 60,
        scale_up_threshold_duration_seconds: 120,
        scale_down_cpu_boundary: 30,
        scale_down_threshold_duration_seconds: 120,
        ..Scaling::default()
    }
}

/// Indices named by their position, from primaries and replicas.
fn indices(shapes: &[(u32, u32)]) -> Vec<IndexLayout> {
    let index = |(position, &(primaries, replicas)): (usize, &(u32, u32))| IndexLayout {
        name: position.to_string(),
        primaries,
        replicas,
        is_here: true,
        ..IndexLayout::default()
    };
    shapes.iter().enumerate().map(index).collect()
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}
