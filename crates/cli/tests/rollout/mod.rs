//! Rollouts on the real cluster. Each test judges by its own watch on the pods, and by the calls that they received.
//!
//! To show that something never happens, a test lets the operator's own deadline pass, and then looks at the history.

mod commands;
mod drains;
mod exec;
mod fleet;
mod healing;
mod helm;
mod holds;
mod operating;
mod placement;
mod proof;
mod release;
mod rig;
mod rolling;
mod scaling;
mod schema;
mod serving;
mod staleness;
mod stragglers;
