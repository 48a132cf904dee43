//! What to make for an ElasticsearchDataSet, how to scale it, and what to report. It stands in for Zalando's es-operator.
//!
//! A pass applies what [`plan`] asks for, has the engine roll the StatefulSet as the [`rollout`] that the data set amounts
//! to, asks the [`autoscaler`], and stores the [`report`]. Which pod goes, and when, is all the engine's business.
//!
//! This crate is internal to trueup, and has no stable API. It may not depend on a client, a runtime or a clock.

pub mod autoscaler;
mod children;
mod events;
mod manifests;
mod report;
mod resource;
mod rollout;

pub use children::{Children, plan, survey};
pub use manifests::HTTP_PORT;
pub use report::report;
pub use resource::{KIND, Options, operator_id, typed};
pub use rollout::{outline, rollout};
