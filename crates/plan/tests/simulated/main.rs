//! The real planner against a simulated cluster, which checks the engine's promises at every request.
//! docs/dev/testing.md says what is modelled, and what is not.

// The world.
mod application;
mod cache;
mod checks;
mod cluster;
mod disturbance;
mod executor;
mod world;

// The model checker.
mod canonical;
mod graph;
mod model;
mod search;
mod trace;

// The tests.
mod bounds;
mod drivers;
mod exhaustive;
mod found;
mod membership;
mod nodes;
mod planted;
mod preview;
mod promises;
mod proof;
mod random;
mod reports;
mod serving;
mod stragglers;
