//! Verdicts through the public interface, on objects shaped as a cluster returns them.

mod any_input;
mod built_in;
mod bundled;
mod conventions;
mod custom;
mod deployments;
mod edits;
mod fixtures;
mod growth;
mod jobs;
mod kills;
mod manifests;
mod pods;
mod probes;
mod properties;
mod recorded;
mod referents;
mod refusals;
mod reports;
mod rollouts;
mod rule_costs;
mod rules;
mod secrets;
mod sightings;
mod stateful_sets;
mod wiring;
