//! trueup's custom resources, from which its CRDs are generated.
//!
//! The doc comment of each field is what `kubectl explain` shows. The stored form of these types is stable.
//!
//! This crate is internal to trueup, and has no stable API. It may not depend on a client or a runtime.

pub mod admission;
mod amount;
mod bytes;
mod conditions;
mod dataset;
mod driver;
mod duration;
mod journal;
mod metric_set;
pub mod names;
mod ordinals;
pub mod patterns;
pub mod postgres;
mod quantity;
mod registry;
mod rollout;
mod scaling;
mod schema;
mod secrets;
mod status;
mod strategy;
mod text;

pub use amount::Amount;
pub use bytes::Bytes;
pub use conditions::{Conditions, OwnCondition};
pub use dataset::{
    Draining, ElasticsearchDataSet, ElasticsearchDataSetSpec, ElasticsearchDataSetStatus, PodTemplate, dataset_crd,
};
pub use driver::DriverSpec;
pub use duration::Duration;
pub use journal::{
    Attempts, Cause, Debt, Explanation, Journal, Motive, Phase, RECORD_DEPTH, Setback, Soak, Standing, Step, Trial,
    Undo, Waiting,
};
pub use metric_set::{ElasticsearchMetricSet, Sample, Samples, metric_set_crd};
pub use ordinals::Ordinals;
pub use quantity::Quantity;
pub use registry::{
    Access, DockerRegistry, DockerRegistrySpec, DockerRegistryStatus, GcsStorage, LogFormat, RegistryState,
    RegistryStorage, Rollback, S3Storage, StorageStatus, registry_crd,
};
pub use rollout::{StatefulRollout, StatefulRolloutSpec, rollout_crd};
pub use scaling::{AutoscalerStatus, Direction, IndexChange, RefusedIndices, Scaling, ScalingStatus, ScalingStep};
pub use secrets::SecretStatus;
pub use status::{SetStatus, StatefulRolloutStatus};
pub use strategy::{HOLDING_PARTITION, is_on_delete};
pub use text::{printable, printable_json};
