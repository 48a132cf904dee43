//! Whose count holds: the spec's, the autoscaler's, or that of a step which es-operator left unfinished.

use serde::Deserialize;
use trueup_api::{AutoscalerStatus, Direction, ElasticsearchDataSet, IndexChange, ScalingStep};

pub(super) const ANNOTATION: &str = "es-operator.zalando.org/current-scaling-operation";

/// The pods that the data set should have right now. Nothing, if its StatefulSet's count is to be left alone.
pub fn desired_replicas(data_set: &ElasticsearchDataSet) -> Option<u32> {
    let wanted = wanted(data_set)?;
    // es-operator lowers the count in the spec before it lowers the index replicas, and no drain may come between.
    let is_held = matches!(inherited_step(data_set), Ok(Some(step)) if step.direction == Direction::Down);
    Some(running(data_set).filter(|_| is_held).map_or(wanted, |running| running.max(wanted)))
}

fn wanted(data_set: &ElasticsearchDataSet) -> Option<u32> {
    let spec = &data_set.spec;
    let Some(settings) = spec.autoscaling() else { return spec.replicas };
    // The running count includes the extra pod of an update, so it serves only once, before we have one of our own.
    let first = || (settings.min_replicas > 0).then(|| running(data_set).unwrap_or(0).max(settings.min_replicas));
    memory(data_set).map(|memory| memory.replicas).or(spec.replicas).or_else(first)
}

fn running(data_set: &ElasticsearchDataSet) -> Option<u32> {
    data_set.status.as_ref()?.replicas
}

/// What the autoscaler has decided, unless a new count in the spec has overruled it.
pub(super) fn memory(data_set: &ElasticsearchDataSet) -> Option<&AutoscalerStatus> {
    let memory = data_set.status.as_ref()?.scaling.autoscaler.as_ref()?;
    (data_set.spec.replicas.is_none() || data_set.spec.replicas == memory.spec_replicas).then_some(memory)
}

pub(super) fn annotation(data_set: &ElasticsearchDataSet) -> Option<&String> {
    data_set.metadata.annotations.as_ref()?.get(ANNOTATION)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Operation {
    scaling_direction: u8,
    index_replicas: Option<Vec<IndexReplicas>>,
}

#[derive(Deserialize)]
struct IndexReplicas {
    index: String,
    rep: u32,
}

/// What is left to do of es-operator's last step, or why that is not done. Its pod count is in the spec already.
pub(super) fn inherited_step(data_set: &ElasticsearchDataSet) -> Result<Option<ScalingStep>, &'static str> {
    let is_handled = data_set.status.as_ref().is_some_and(|status| status.scaling.scaling_annotation_handled);
    let Some(text) = annotation(data_set).filter(|_| !is_handled) else { return Ok(None) };
    let operation: Operation = serde_json::from_str(text).map_err(|_| "it cannot be read")?;
    let direction = match operation.scaling_direction {
        0 => Direction::Down,
        2 => Direction::Up,
        _ => return Ok(None),
    };
    let change = |IndexReplicas { index, rep }| IndexChange { index, from: None, to: rep };
    let indices: Vec<IndexChange> = operation.index_replicas.into_iter().flatten().map(change).collect();
    if indices.is_empty() {
        return Ok(None);
    }
    let replicas = data_set.spec.autoscaling().and(wanted(data_set)).ok_or("scaling is off")?;
    Ok(Some(ScalingStep { direction, replicas, indices, cause: "es-operator began it".into(), hindered_since: None }))
}
