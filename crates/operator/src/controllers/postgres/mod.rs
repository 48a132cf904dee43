//! The PostgresCluster controller. It carries out what `trueup_postgres` plans, before and after the engine's turn.

mod calls;
mod dry_run;
mod requests;

pub use dry_run::dry_run;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::{ApiResource, DynamicObject};
pub use requests::Requests;
use trueup_api::{
    Explanation,
    postgres::{PostgresCluster, PostgresClusterStatus, RequestKind},
};
use trueup_health::Judge;
use trueup_postgres::{self as postgres, CLUSTER_LABEL, COMPONENT_LABEL, ChildKind, Cluster, Memory, Upkeep};
use trueup_reconcile::{ApiError, Report, status};

use self::calls::{driver, make};
use crate::{
    engine::{self, LiveNamespace},
    runtime::{Abort, Audience, Claim, Controller, Pass, Watch},
};

pub struct PostgresClusters;

impl Controller for PostgresClusters {
    const KIND: &'static str = postgres::KIND;

    type Memory = Memory;

    fn resource() -> ApiResource {
        ApiResource::erase::<PostgresCluster>(&())
    }

    fn claim(&self, resource: &DynamicObject) -> Claim {
        let Ok(cluster) = Cluster::of(resource, PostgresClusterStatus::default()) else { return Claim::default() };
        let children =
            cluster.secrets().into_iter().chain([cluster.authority_secret(), cluster.repo_secret()]).collect();
        Claim { spec: postgres::outline(&cluster), children }
    }

    fn watches(&self) -> Vec<Watch> {
        let labelled = |component: &str, watch: Watch| Watch {
            labels: Some(format!("{CLUSTER_LABEL},{COMPONENT_LABEL}{component}")),
            audience: Audience::NamedByLabel(CLUSTER_LABEL),
            ..watch
        };
        // The runtime watches the sets and the budgets.
        let is_left = |kind: &ChildKind| !matches!(kind, ChildKind::StatefulSet | ChildKind::PodDisruptionBudget);
        let child = |kind: ChildKind| match kind {
            // A user's Secret may be somebody else's, with no label.
            ChildKind::Secret => Watch::untyped(kind.resource()),
            // Patroni renews its lock in every loop.
            _ => labelled("!=lock", Watch::untyped(kind.resource())),
        };
        let others = [
            labelled(" in (pgbouncer,job)", Watch::of::<Pod>()),
            // A volume that an earlier cluster has left may have no label.
            Watch { audience: Audience::Namespace, ..Watch::of::<PersistentVolumeClaim>() },
        ];
        // Their own controllers warn of a CRD that is missing.
        let request = |kind: RequestKind| Watch {
            audience: Audience::Namespace,
            is_optional: true,
            ..Watch::untyped(kind.resource())
        };
        ChildKind::ALL
            .into_iter()
            .filter(is_left)
            .map(child)
            .chain(others)
            .chain(RequestKind::ALL.map(request))
            .collect()
    }

    async fn reconcile(&self, pass: &Pass<'_>, memory: &mut Self::Memory) -> Result<Option<Report>, Abort> {
        let resource = pass.resource();
        let cluster = &match Cluster::of(&resource, status::stored(&resource)?) {
            Ok(cluster) if resource.metadata.deletion_timestamp.is_none() => cluster,
            other => return Box::pin(wind_up(pass, other.err())).await,
        };
        let (judge, now) = (&Judge::new().with_grace(pass.context.grace.clone()), Timestamp::now());
        let children =
            &pass.run(|io| postgres::plan(io, cluster, judge, now), |call| make(call, cluster, None)).await?;

        let sees_nodes = pass.context.nodes.may_be_read(&pass.context.kube).await?;
        let input = postgres::rollout(cluster, children, driver(cluster).into(), sees_nodes);
        let Some((observation, outcome)) = &engine::roll(pass, &input).await? else { return Ok(None) };

        let (sets, pods, now) = (&observation.snapshot.sets, &observation.pods, Timestamp::now());
        let upkeep = Upkeep { cluster, children, sets, pods, outcome, judge, memory: *memory, now };
        let namespace = &LiveNamespace::new(pass, observation);
        let found = pass.run(|io| upkeep.plan(io), |call| make(call, cluster, Some(namespace))).await?;
        *memory = found.memory();

        let report = postgres::report(cluster, &observation.snapshot, outcome, found);
        if engine::is_ahead_of_sets(observation, &report) {
            return Ok(None);
        }
        engine::confirm_ready(pass, observation, &report).await?;
        engine::confirm_steps(pass, observation, outcome).await?;
        Ok(Some(report))
    }

    fn failure(resource: &DynamicObject, error: &ApiError) -> Report {
        postgres::failure(resource, error)
    }

    fn degraded(resource: &DynamicObject, why: Explanation) -> Report {
        postgres::degraded(resource, why)
    }
}

/// A pass for a cluster that is being deleted, or whose spec is `unreadable`. Either may still owe an undo.
async fn wind_up(pass: &Pass<'_>, unreadable: Option<String>) -> Result<Option<Report>, Abort> {
    let input = postgres::unattended_rollout(&pass.name.name, unreadable);
    let Some((observation, outcome)) = engine::roll(pass, &input).await? else { return Ok(None) };
    let resource = &pass.resource();
    if postgres::must_delete_data(resource, &outcome.journal) {
        pass.apply(|io| postgres::delete_data(io, resource)).await?;
        return Ok(None);
    }
    Ok(Some(postgres::unattended(status::stored(resource)?, &observation.snapshot, &outcome)))
}
