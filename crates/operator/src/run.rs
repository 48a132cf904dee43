//! Starting the controllers, each with its Lease.

use futures::future::{BoxFuture, join_all};
use trueup_cluster::Kube;
use trueup_health::Grace;
use trueup_reconcile::json::sha256;

use crate::{
    controllers::{
        dataset::DataSets,
        postgres::{PostgresClusters, Requests},
        registry::{self, Registries},
        rollout::Rollouts,
    },
    runtime::{
        Context, Manager,
        lease::{self, Holder, LeadershipLost, Leases},
    },
    telemetry::{self, METRICS},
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
    pub data_sets: Option<trueup_dataset::Options>,
    pub registries: Option<registry::Options>,
}

/// Runs the controllers until `stop` ends, and then hands their Leases over. It may also be dropped at any point.
// Boxed, like the dry runs, or the calling crate would compile a second copy of the engine.
pub fn run(
    kube: Kube,
    settings: Settings,
    stop: BoxFuture<'static, ()>,
) -> BoxFuture<'static, Result<(), LeadershipLost>> {
    let kube = kube.observed_by(telemetry::request_ended);
    let (holder, mut leases) = (Holder::new(&kube), Vec::new());
    let mut lease = |name: &str| {
        let lease = Leases::new(&holder, name.into());
        leases.push(lease.clone());
        lease
    };
    let context = Context { grace: settings.grace, ..Context::new(kube) };
    let mut manager = Manager::new(context, settings.namespace.clone());
    if let Some(options) = settings.registries {
        manager.add(Registries::new(settings.namespace, options), lease("trueup-registry"));
    }
    if settings.rollouts {
        manager.add(Rollouts, lease("trueup-rollout"));
    }
    if settings.postgres {
        let lease = lease("trueup-postgres");
        manager.add(Requests::<0>, lease.clone());
        manager.add(Requests::<1>, lease.clone());
        manager.add(Requests::<2>, lease.clone());
        manager.add(PostgresClusters, lease);
    }
    if let Some(options) = settings.data_sets {
        let lease = lease(&data_set_lease(&options.operator_id));
        manager.add(DataSets { options }, lease);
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
    match operator_id {
        "" => "trueup-elasticsearch".into(),
        id => format!("trueup-elasticsearch-{}", &sha256(id)[..8]),
    }
}
