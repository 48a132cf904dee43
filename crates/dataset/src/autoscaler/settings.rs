//! The rules about settings that the schema cannot state.

use trueup_api::Scaling;

/// A week of samples is a third of the largest object that Kubernetes stores.
pub(super) const LONGEST_THRESHOLD_SECONDS: u64 = 7 * 24 * 3600;

/// Says all that is wrong with the settings.
pub fn validate(settings: &Scaling) -> Result<(), String> {
    let Scaling { min_replicas, max_replicas, min_index_replicas, max_index_replicas, .. } = settings;
    let min_index_replicas = &min_index_replicas.unwrap_or(0);
    let Scaling { min_shards_per_node, max_shards_per_node, .. } = settings;
    let threshold = settings.scale_up_threshold_duration_seconds.max(settings.scale_down_threshold_duration_seconds);
    let rules = [
        (min_replicas <= max_replicas, "minReplicas must not be above maxReplicas"),
        (min_index_replicas <= max_index_replicas, "minIndexReplicas must not be above maxIndexReplicas"),
        (min_shards_per_node <= max_shards_per_node, "minShardsPerNode must not be above maxShardsPerNode"),
        (min_replicas > min_index_replicas, "minReplicas must be above minIndexReplicas, to give each copy a pod"),
        (max_replicas > max_index_replicas, "maxReplicas must be above maxIndexReplicas, to give each copy a pod"),
        (*max_shards_per_node > 0, "maxShardsPerNode must be set"),
        (threshold <= LONGEST_THRESHOLD_SECONDS, "a threshold duration must not be above 604800 seconds, a week"),
    ];
    let broken: Vec<&str> = rules.into_iter().filter(|(holds, _)| !holds).map(|(_, rule)| rule).collect();
    if broken.is_empty() { Ok(()) } else { Err(broken.join("; ")) }
}
