//! The planner, against a namespace held in memory.

mod access;
mod checks;
mod lifecycle;
mod moves;
mod storage;
mod world;
