//! The PostgresCluster controller.
//!
//! A pass makes the children, has the engine roll and scale the StatefulSets under the `patroni` driver, and then looks
//! after the pooler and what is inside the database. Which pod goes, and when, is all the engine's business; election
//! and failover are Patroni's.

mod children;
mod cluster;
mod counts;
mod credentials;
mod database;
mod deletion;
mod election;
mod forecast;
mod intent;
mod json;
mod manifests;
mod members;
mod pooler;
mod replication;
mod report;
mod settings;
mod shortfall;
mod sql;
mod store;
mod subject;
mod templates;
mod upkeep;
mod warnings;

use std::{collections::BTreeMap, sync::Arc};

pub use forecast::forecast;
use kube::api::{ApiResource, DynamicObject};
use trueup_api::{
    StatefulRolloutSpec,
    postgres::{PostgresCluster, PostgresClusterStatus},
};
use trueup_health::Judge;
use trueup_plan::State;

use self::{
    children::Children,
    cluster::{CLUSTER_LABEL, COMPONENT_LABEL, Cluster},
    manifests::Kind,
    replication::Samples,
    store::Store,
    subject::Members,
    upkeep::Upkeep,
};
use crate::{
    ApiError,
    controller::{self, Audience, Claim, Claims, Conclusion, Controller, Key, Watch, status_of},
    engine::Engine,
    prepared::Prepared,
    status::Report,
};

const KIND: &str = "PostgresCluster";

pub struct PostgresClusters {
    engine: Engine,
    claims: Arc<Claims>,
    samples: Samples,
}

impl Controller for PostgresClusters {
    const KIND: &'static str = KIND;

    fn resource() -> ApiResource {
        ApiResource::erase::<PostgresCluster>(&())
    }

    fn claim(&self, object: &DynamicObject) -> Claim {
        let Ok(cluster) = Cluster::of(object, PostgresClusterStatus::default()) else { return Claim::default() };
        let stateful_sets = cluster.spec.instances.iter().map(|set| cluster.stateful_set(set)).collect();
        let mut children: Vec<String> = cluster.users().iter().map(|user| cluster.user_secret(user)).collect();
        children.extend([cluster.system_secret(), cluster.authority_secret()]);
        Claim { spec: StatefulRolloutSpec { stateful_sets, ..StatefulRolloutSpec::default() }, children }
    }

    fn watches(&self) -> Vec<Watch> {
        let labelled = |kind: Kind| Watch {
            // Patroni renews its lock in every loop.
            labels: Some(format!("{CLUSTER_LABEL},{COMPONENT_LABEL}!=lock")),
            audience: Audience::NamedByLabel(CLUSTER_LABEL),
            ..Watch::untyped(kind.resource())
        };
        let ours =
            [Kind::ConfigMap, Kind::ServiceAccount, Kind::Role, Kind::RoleBinding, Kind::Service, Kind::Deployment];
        // A user's Secret may be somebody else's, with no label.
        ours.map(labelled).into_iter().chain([Watch::untyped(Kind::Secret.resource())]).collect()
    }

    async fn pass(&self, key: &Key) -> Result<Option<Conclusion>, ApiError> {
        let kube = &self.engine.kube;
        let Some(resource) = controller::get(kube, &Self::resource(), &key.name).await? else {
            self.samples.forget(&key.name);
            return Ok(None);
        };
        let cluster = match Cluster::of(&resource, status_of(KIND, &resource)?) {
            Ok(cluster) if resource.metadata.deletion_timestamp.is_none() => cluster,
            other => return Box::pin(self.wind_up(key, &resource, other.err())).await,
        };
        let mut store = Store::read(kube, &cluster.name, &cluster.uid, &Kind::ALL).await?;
        let judge = Judge::new().with_grace(self.engine.grace.clone());
        let children = Box::pin(Children::make(&cluster, &resource, &mut store, &judge)).await?;
        let members = Members::of(self, key, &resource, &cluster, &children);
        let Some((reading, outcome)) = Box::pin(self.engine.pass(&members)).await? else { return Ok(None) };

        let upkeep =
            Upkeep { controller: self, cluster: &cluster, reading: &reading, outcome: &outcome, judge: &judge };
        let found = Box::pin(upkeep.run(&mut store, children)).await?;
        let (report, wake_at) = report::conclude(&cluster, &reading.snapshot, &outcome, found);
        if report.state == State::Ready && Box::pin(self.engine.is_ready_no_longer(&members, &reading)).await? {
            return Ok(None);
        }
        Ok(Some(Conclusion { object: reading.assignment.owner, report, wake_at }))
    }

    fn failure(object: &DynamicObject, error: &ApiError) -> Report {
        let mut report = Report::failure(object, error);
        if report.fields["state"] == "ready" {
            report.fields["state"] = "initializing".into();
        }
        report
    }
}

impl PostgresClusters {
    pub fn new(engine: Engine, claims: Arc<Claims>) -> Self {
        Self { engine, claims, samples: Samples::default() }
    }

    /// A pass for a cluster that is being deleted, or whose spec cannot be read. Either may still owe an undo.
    async fn wind_up(
        &self,
        key: &Key,
        resource: &DynamicObject,
        why: Option<String>,
    ) -> Result<Option<Conclusion>, ApiError> {
        self.samples.forget(&key.name);
        let outline =
            StatefulRolloutSpec { stateful_sets: vec![key.name.name.clone()], ..StatefulRolloutSpec::default() };
        let spec = why.map_or(Ok(outline), Err);
        let members =
            Members { controller: self, key, prepared: Prepared::new(resource), spec, counts: BTreeMap::new() };
        let Some((reading, outcome)) = self.engine.pass(&members).await? else { return Ok(None) };
        let owner = reading.assignment.owner;
        // An undo needs the Secret.
        if !outcome.journal.owes_undo() && deletion::delete_data(&self.engine.kube, &owner).await? {
            return Ok(None);
        }
        let report = report::unattended(status_of(KIND, &owner)?, &reading.snapshot, &outcome);
        Ok(Some(Conclusion { object: owner, report, wake_at: outcome.wake_at }))
    }
}
