//! What to make for a PostgresCluster, what to do inside it, and what to report.
//!
//! ```text
//! plan ──► rollout ──► (the engine) ──► Upkeep::plan ──► report
//! ```
//!
//! [`plan`] makes all that the members need. The engine then rolls and scales the StatefulSets, as the [`rollout`] that
//! the cluster amounts to. [`Upkeep`] looks after the pooler and what is inside the database. Which pod goes, and when,
//! is all the engine's business; election and failover are Patroni's. Backups, and the operations that replace the data,
//! are a part of the upkeep. They run as pods, whose programs are in the folder `programs`.
//!
//! Each plan asks for its reads, writes and [`Call`]s through an [`Io`](trueup_reconcile::Io), and is safe to stop after
//! any of them.
//!
//! This crate is internal to trueup, and has no stable API. It may not depend on a client, a runtime or a clock.

mod accounts;
mod additions;
mod backups;
mod certificates;
mod children;
mod cluster;
mod collations;
mod configuration;
mod counts;
pub mod credentials;
mod cron;
mod database;
mod deletion;
mod election;
mod extensions;
mod flow;
mod intent;
mod jobs;
mod lineage;
mod manifests;
mod members;
mod operations;
mod pooler;
mod replication;
mod report;
pub mod requests;
mod rollout;
mod settings;
mod sql;
mod store;
mod templates;
mod unreachable;
mod upkeep;
mod validation;
mod volumes;
mod warnings;
mod work;

pub use children::{Children, plan, survey};
pub use cluster::{CLUSTER_LABEL, COMPONENT_LABEL, Cluster, KIND, PORT};
pub use deletion::{delete_data, must_delete_data};
pub use flow::Call;
pub use manifests::ChildKind;
pub use report::{Findings, Memory, degraded, failure, report, unattended};
pub use rollout::{outline, rollout, unattended_rollout};
pub use sql::SESSION;
pub use upkeep::Upkeep;
