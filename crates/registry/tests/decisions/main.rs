//! The planner, against a namespace held in memory.

mod access;
mod checks;
mod first;
mod lifecycle;
mod moves;
mod parts;
mod rechecks;
mod storage;
mod world;
