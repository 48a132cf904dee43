//! The autoscaler of an ElasticsearchDataSet: its settings and its memory.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Explanation, schema::is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Scaling {
    /// Sample CPU use, and scale.
    #[serde(skip_serializing_if = "is_default")]
    pub enabled: bool,

    /// The fewest pods. It must be more than minIndexReplicas.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(max = i32::MAX))]
    pub min_replicas: u32,
    /// The most pods. It must be more than maxIndexReplicas.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(max = i32::MAX))]
    pub max_replicas: u32,

    /// The lowest number_of_replicas for an index on these pods. An index below it is raised. If this is left out,
    /// no index loses its last replica.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = i32::MAX))]
    pub min_index_replicas: Option<u32>,
    /// The highest number_of_replicas for an index on these pods. An index above it is lowered. If this is 0 or left
    /// out, no index is changed.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(max = i32::MAX))]
    pub max_index_replicas: u32,

    /// At this many shard copies per pod or fewer, scaling up adds index replicas too.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 1, max = i32::MAX))]
    pub min_shards_per_node: u32,
    /// Above this many shard copies per pod, pods are added whatever the CPU use. Needed when scaling is on.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 1, max = i32::MAX))]
    pub max_shards_per_node: u32,

    /// Scale up when the median pod uses more than this percentage of its CPU request.
    #[serde(rename = "scaleUpCPUBoundary", skip_serializing_if = "is_default")]
    #[schemars(range(max = i32::MAX))]
    pub scale_up_cpu_boundary: u32,
    /// How long it must do so. There is one sample a minute.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_up_threshold_duration_seconds: u64,
    /// The least time from the start of one step up to the start of the next.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_up_cooldown_seconds: u64,

    /// Scale down when the median pod uses less than this percentage of its CPU request.
    #[serde(rename = "scaleDownCPUBoundary", skip_serializing_if = "is_default")]
    #[schemars(range(max = i32::MAX))]
    pub scale_down_cpu_boundary: u32,
    /// How long it must do so. There is one sample a minute.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_threshold_duration_seconds: u64,
    /// The least time from the start of one step down to the start of the next.
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_cooldown_seconds: u64,

    /// Start no step down while a pod's disk is fuller than this percentage. 0 turns the check off.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(max = 100))]
    pub disk_usage_percent_scaledown_watermark: u32,
}

impl Scaling {
    /// The number_of_replicas below which no index is lowered. es-operator stores a 0 for a bound that was left out,
    /// so a maximum of 0 is no request to remove every replica.
    pub fn index_replica_floor(&self) -> u32 {
        if self.max_index_replicas == 0 { u32::MAX } else { self.min_index_replicas.unwrap_or(1) }
    }
}

/// The autoscaler's part of a data set's status.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ScalingStatus {
    /// When the latest step up was decided. The cooldown runs from here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scale_up_started: Option<Timestamp>,
    /// When a step up last ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scale_up_ended: Option<Timestamp>,
    /// When the latest step down was decided. The cooldown runs from here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scale_down_started: Option<Timestamp>,
    /// When a step down last ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scale_down_ended: Option<Timestamp>,
    /// What the autoscaler has decided. Present while scaling is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaler: Option<AutoscalerStatus>,
    /// Whether the step in es-operator's current-scaling-operation annotation has been dealt with.
    #[serde(skip_serializing_if = "is_default")]
    pub scaling_annotation_handled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoscalerStatus {
    /// The pods wanted right now.
    pub replicas: u32,
    /// spec.replicas as last seen. When the two differ, the spec's count takes over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec_replicas: Option<u32>,
    /// The step under way. It is stored before any of it is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<ScalingStep>,
    /// What keeps the autoscaler from working, from taking a step that is called for, or from ending one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Explanation>,
    /// The indices that have refused a change. They are counted, and not changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<RefusedIndices>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RefusedIndices {
    /// The generation and the retry that they refused under. With another, they are asked again.
    pub attempt: String,
    /// The cluster's answer, by index.
    pub indices: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScalingStep {
    /// Up or Down.
    pub direction: Direction,
    /// The pods wanted at the end of the step.
    pub replicas: u32,
    /// The index changes still to make, or whose new replicas are still being copied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub indices: Vec<IndexChange>,
    /// Why the step is taken.
    pub cause: String,
    /// Since when its index changes have been failing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hindered_since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IndexChange {
    /// The index's name.
    pub index: String,
    /// Its number_of_replicas when the step was decided. If somebody changes that meanwhile, it is left alone.
    /// Absent at first in a step that es-operator began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<u32>,
    /// Its new number_of_replicas.
    pub to: u32,
}
