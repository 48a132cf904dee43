//! The operator: one rollout [`engine`], one [`status`] writer, and thin controllers over them.
//!
//! ```text
//! watches ──► which resource? ──► observe (live) ──► plan ◄──► act ──► report
//! ```
//!
//! Watches say when to look. Whatever is done to a pod, and every change of state, rests on what the pass then reads
//! from the API server. Memory follows the resources that we manage, and not the cluster's pods.
//!
//! This crate is internal to trueup, and has no stable API.

mod api;
mod controller;
mod dataset;
mod endpoints;
mod engine;
mod events;
mod forecast;
mod lean;
mod lease;
mod metrics;
mod mirror;
mod objects;
mod postgres;
mod prepared;
mod progress;
mod registry;
mod rollout;
mod shutdown;
mod status;

use std::sync::Arc;

pub use api::{ApiError, Kube};
pub use dataset::{Options as DataSetOptions, forecast as forecast_data_set};
pub use endpoints::serve;
pub use forecast::Forecast;
pub use lease::LeadershipLost;
pub use postgres::forecast as forecast_postgres;
pub use registry::Options as RegistryOptions;
pub use rollout::{DRIVER_REACHABLE, forecast as forecast_rollout, protect_count};
pub use shutdown::finish_holds;

use futures::future::{BoxFuture, join_all};
use ring::digest::{SHA256, digest};
use trueup_health::Grace;

use self::{
    controller::{Claims, Manager},
    dataset::DataSets,
    engine::Engine,
    lease::{Holder, Leases},
    metrics::METRICS,
    mirror::Mirrors,
    postgres::PostgresClusters,
    registry::Registries,
    rollout::{Counts, Rollouts},
};

/// Which controllers to run, and where.
pub struct Settings {
    /// One namespace, or all.
    pub namespace: Option<String>,
    /// The namespace of the Lease that elects a leader, if one is to be.
    pub election: Option<String>,
    pub grace: Grace,
    pub rollouts: bool,
    pub postgres: bool,
    pub data_sets: Option<DataSetOptions>,
    pub registries: Option<RegistryOptions>,
}

/// Runs the controllers until `stop` ends, and then hands their Leases over. It may also be dropped at any point.
// Boxed, like the forecasts, or the calling crate would compile a second copy of the engine.
pub fn run(
    kube: Kube,
    settings: Settings,
    stop: BoxFuture<'static, ()>,
) -> BoxFuture<'static, Result<(), LeadershipLost>> {
    let (holder, mut leases) = (Holder::new(&kube), Vec::new());
    let mut lease = |name: &str| {
        let lease = Leases::new(&holder, name.into());
        leases.push(lease.clone());
        lease
    };
    let (claims, counts) = (Arc::new(Claims::default()), Arc::new(Counts::default()));
    let mirrors = Arc::new(Mirrors::new(settings.grace.clone()));
    let mut manager =
        Manager::new(kube.clone(), settings.namespace.clone(), claims.clone(), mirrors.clone(), counts.clone());
    if let Some(options) = settings.registries {
        let registries = Registries::new(kube.clone(), settings.namespace, settings.grace.clone(), options);
        manager.add(registries, lease("trueup-registry"));
    }
    let engine = Engine { kube, grace: settings.grace };
    if settings.rollouts {
        manager.add(Rollouts::new(engine.clone(), claims.clone(), mirrors, counts), lease("trueup-rollout"));
    }
    if settings.postgres {
        manager.add(PostgresClusters::new(engine.clone(), claims.clone()), lease("trueup-postgres"));
    }
    if let Some(options) = settings.data_sets {
        let lease = lease(&data_set_lease(&options.operator_id));
        manager.add(DataSets { engine, claims, options }, lease);
    }
    Box::pin(async move {
        let work = Box::pin(METRICS.lead(manager.run()));
        if let Some(namespace) = settings.election {
            lease::lead(&holder, &namespace, work, stop).await?;
        } else {
            tokio::select! { () = work => {}, () = stop => {} }
        }
        join_all(leases.iter().map(|lease| lease.resign())).await;
        Ok(())
    })
}

/// Operators of different IDs serve different data sets. The chart makes the same name, for its rights.
fn data_set_lease(operator_id: &str) -> String {
    match digest(&SHA256, operator_id.as_bytes()).as_ref().first_chunk() {
        Some(start) if !operator_id.is_empty() => format!("trueup-elasticsearch-{:08x}", u32::from_be_bytes(*start)),
        _ => "trueup-elasticsearch".into(),
    }
}
