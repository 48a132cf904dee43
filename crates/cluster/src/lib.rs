//! Finds, reads and watches objects in clusters. It judges nothing: that is `trueup-health`'s job.
//!
//! ```text
//! Contexts -> Cluster -> Catalog --+
//!                                  +-> Sources -- read --> Snapshot -> subjects and evidence
//!                      Selection --+          \-- watch --> WatchedSnapshot, a Snapshot kept current
//! ```
//!
//! To follow plain objects with no evidence, take [`Selection::sources`] and call [`Source::watch`] on each.
//!
//! This crate is internal to trueup, and has no stable API.

mod catalog;
mod client;
mod cluster;
mod connect;
mod contexts;
mod discovery;
mod dry_run;
mod error;
mod labels;
mod login;
mod logs;
mod needs;
mod openapi;
mod selection;
mod snapshot;
mod source;
mod throttling;
mod timeouts;
mod watch;
mod watched_snapshot;

pub use catalog::{Catalog, ResourceType, group_of};
pub use client::Kube;
pub use cluster::Cluster;
pub use contexts::{ContextError, Contexts};
pub use error::ReadError;
pub use labels::LabelSelector;
pub use selection::{Reference, Selection, Subject};
pub use snapshot::Snapshot;
pub use source::Source;
pub use watch::Change;
pub use watched_snapshot::WatchedSnapshot;
