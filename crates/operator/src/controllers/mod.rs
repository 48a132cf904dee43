//! A controller for each kind of resource. Each only reads, makes calls and hands over: what to write and what to report
//! is decided in a pure crate, and which pod goes by the engine.

pub mod dataset;
pub mod postgres;
pub mod registry;
pub mod rollout;
