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
mod etcd;
mod flags;
mod group;
mod hooks;
mod list;
mod mongodb;
mod namespace;
pub mod patroni;
pub mod postgres;
mod socket;
mod template;
mod tls;
mod transport;
mod valkey;
mod vault;

pub use access::{Credentials, Tls};
pub use contact::{Contact, ContactProbe};
pub use driver::Traits;
pub use flags::{Flag, FlagValue};
pub use list::{
    Drivers, Listed, call, contacts, is_restart_pending, probe, recognise, remove_heartbeats, services, traits,
};
pub use namespace::{
    Backend, Endpoint, Exited, LookupError, Mount, Namespace, Pick, RolledPod, Run, SecretData, SetPod,
};

list::drivers![
    hooks::HttpDriver,
    elasticsearch::ElasticsearchDriver,
    patroni::PatroniDriver,
    valkey::ValkeyDriver,
    mongodb::MongoDbDriver,
    etcd::EtcdDriver,
    vault::VaultDriver,
    hooks::ExecDriver
];
