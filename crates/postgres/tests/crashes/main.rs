//! The real plans and the real rollout planner against a simulated namespace, with a crash after every change that they
//! make. Nothing moves during a pass, and no read is stale: the model check in `trueup-plan` covers those.

// The world.
mod api;
mod collations;
mod database;
mod jobs;
mod kubernetes;
mod patroni;
mod world;

// The operator in it.
mod engine;
mod pass;

// The tests.
mod checks;
mod operations;
mod search;
mod stories;
mod waiting;
