//! Drivers talk to the application that is being rolled. They report facts and carry out steps; the planner decides.
//!
//! To add one, implement `driver::Driver` in a new module and list it in `drivers!` below. Its part of the CRD, its
//! validation and `trueup adopt --driver` follow from that.
//!
//! This crate is internal to trueup, and has no stable API. It has no Kubernetes client, and learns where to call from a
//! [`Namespace`], so that no resource can make a driver reach anything but a pod of its own namespace.

mod access;
mod contact;
mod driver;
pub mod elasticsearch;
mod flags;
mod hooks;
mod list;
mod namespace;
pub mod patroni;
pub mod postgres;
mod tls;
mod transport;

pub use access::{Credentials, Tls};
pub use contact::{Contact, ContactProbe};
pub use driver::Traits;
pub use flags::{Flag, FlagValue};
pub use list::{Drivers, Listed, call, contacts, is_restart_pending, remove_heartbeats, services, traits};
pub use namespace::{Backend, Endpoint, LookupError, Mount, Namespace, Pick, RolledPod, SecretData, SetPod};

list::drivers![hooks::HttpDriver, elasticsearch::ElasticsearchDriver, patroni::PatroniDriver];
