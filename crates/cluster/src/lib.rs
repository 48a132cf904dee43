//! Finds, reads and watches objects in clusters. It judges nothing: that is `trueup-health`'s job.
//!
//! ```text
//! Contexts -> ClusterReader -> ApiCatalog --+
//!                                           +-> Sources -- read --> ClusterSnapshot -> subjects and evidence
//!                               Selection --+          \-- watch --> WatchedSnapshot, which is kept current
//! ```
//!
//! To follow plain objects with no evidence, take [`Selection::sources`] and call [`Source::watch`] on each.
//! To change anything, use [`Kube`].
//!
//! This crate is internal to trueup, and has no stable API.

mod catalog;
mod client;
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
mod reader;
mod selection;
mod snapshot;
mod source;
mod throttling;
mod timeouts;
mod watch;
mod watched_snapshot;

pub use catalog::{ApiCatalog, ResourceType, group_of};
pub use client::Kube;
pub use contexts::{ContextError, Contexts};
pub use error::ReadError;
pub use labels::LabelSelector;
pub use reader::ClusterReader;
pub use selection::{Reference, Selection, Subject};
pub use snapshot::ClusterSnapshot;
pub use source::Source;
pub use watch::SourceChange;
pub use watched_snapshot::WatchedSnapshot;
