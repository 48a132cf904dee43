//! The built binary on the real cluster. It is one program so that all its tests share one pool of threads.

mod adoption;
mod audit;
mod chart;
mod ecosystem;
mod elasticsearch;
mod faults;
mod gate;
mod operators;
mod postgres;
mod registry;
mod released;
mod rollout;
mod stores;
mod three_nodes;
mod verdicts;
