//! From `metrics.k8s.io` into a data set's ElasticsearchMetricSet.

use std::{collections::BTreeMap, convert::Infallible};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube_core::{ApiResource, DynamicObject, GroupVersionKind, Resource, ResourceExt};
use serde::Deserialize;
use serde_json::json;
use trueup_api::{ElasticsearchDataSet, ElasticsearchMetricSet, Quantity, Sample, Samples, Scaling};
use trueup_reconcile::{ApiError, Flow, Io, Name, Read, Write, is_owned_by};

use super::cpu;
use crate::resource::DATA_SET_LABEL;

/// A metrics server that has lost touch with a node may go on serving its last figures.
const OLDEST_METRICS: SignedDuration = SignedDuration::from_mins(5);

#[derive(Deserialize)]
struct PodMetrics {
    timestamp: Timestamp,
    containers: Vec<ContainerMetrics>,
}

#[derive(Deserialize)]
struct ContainerMetrics {
    name: String,
    usage: BTreeMap<String, String>,
}

/// The stored samples, after taking one if it is due; or why it cannot be taken. Samples keep their time, so a restart
/// takes none too many.
pub fn samples(
    mut io: Io<'_>,
    data_set: &ElasticsearchDataSet,
    settings: &Scaling,
    pods: &BTreeMap<String, Pod>,
    now: Timestamp,
) -> Flow<Result<Vec<Sample>, String>, Infallible> {
    let Name { namespace, name } = Name::of(&data_set.metadata);
    let stored = io.get(Read::all::<ElasticsearchMetricSet>(&namespace).named(&name))?;
    let mut set = match stored.map(|stored| ElasticsearchMetricSet::deserialize(json!(stored))) {
        None => new_set(data_set),
        Some(Ok(set)) if is_owned_by(&set.metadata, &data_set.metadata) => set,
        Some(Ok(_)) => return Ok(Err(format!("ElasticsearchMetricSet {name} is not this data set's; remove it"))),
        Some(Err(error)) => return Ok(Err(format!("ElasticsearchMetricSet {name} cannot be read: {error}"))),
    };
    if now < cpu::due_at(&set.spec.metrics, now) {
        return Ok(Ok(set.spec.metrics));
    }

    let kind = GroupVersionKind::gvk("metrics.k8s.io", "v1beta1", "PodMetrics");
    let usage = Read::list(ApiResource::from_gvk_with_plural(&kind, "pods"), &namespace);
    let usage = io.try_list(usage.labels(format!("{DATA_SET_LABEL}={name}")))?.map_err(|error| {
        let why = if error.is_not_found() { "the cluster has no metrics server".into() } else { error.why };
        ApiError::new("list pod metrics", why)
    })?;
    let measured = usage.iter().filter_map(|usage| containers(pods.get(&usage.name_any())?, usage, now));
    let Some(value) = cpu::measure(measured) else {
        return Ok(Err("no pod has both recent metrics and a container that requests CPU".into()));
    };
    cpu::record(&mut set.spec.metrics, Sample { timestamp: now, value }, settings);
    io.write(if stored.is_some() { Write::Replace(json!(set)) } else { Write::Create(json!(set)) })?;
    Ok(Ok(set.spec.metrics))
}

fn new_set(data_set: &ElasticsearchDataSet) -> ElasticsearchMetricSet {
    let mut set = ElasticsearchMetricSet::new(&data_set.name_any(), Samples::default());
    set.metadata.namespace = data_set.namespace();
    set.metadata.labels.clone_from(&data_set.metadata.labels);
    set.metadata.owner_references = data_set.owner_ref(&()).map(|owner| vec![owner]);
    set
}

/// The pod's containers that have both figures. Nothing, if its metrics are old or unreadable.
fn containers(pod: &Pod, usage: &DynamicObject, now: Timestamp) -> Option<Vec<cpu::ContainerCpu>> {
    let metrics = PodMetrics::deserialize(&usage.data).ok()?;
    let container = |measured: &ContainerMetrics| {
        let spec = pod.spec.as_ref()?.containers.iter().find(|container| container.name == measured.name)?;
        let request = spec.resources.as_ref()?.requests.as_ref()?.get("cpu")?;
        Some(cpu::ContainerCpu {
            usage: Quantity::parse(measured.usage.get("cpu")?)?,
            request: Quantity::parse(&request.0)?,
        })
    };
    let is_recent = now.duration_since(metrics.timestamp) <= OLDEST_METRICS;
    is_recent.then(|| metrics.containers.iter().filter_map(container).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::from_value;

    use super::*;

    #[test]
    fn only_recent_metrics_of_containers_with_a_request_count() {
        let specs = json!([{"name": "search", "resources": {"requests": {"cpu": "2"}}}, {"name": "sidecar"}]);
        let pod: Pod = from_value(json!({"spec": {"containers": specs}})).unwrap();
        let used = json!([{"name": "sidecar", "usage": {"cpu": "9"}}, {"name": "search", "usage": {"cpu": "500m"}}]);
        let usage =
            from_value(json!({"metadata": {}, "timestamp": "2026-03-01T10:00:00Z", "containers": used})).unwrap();
        let sample_at = |time: &str| cpu::measure(containers(&pod, &usage, time.parse().unwrap()));
        assert_eq!(sample_at("2026-03-01T10:05:00Z"), Some(25));
        assert_eq!(sample_at("2026-03-01T10:05:01Z"), None);
    }
}
