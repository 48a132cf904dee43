//! The dry run of a cluster, from its StatefulSets as they stand.

use futures::future::BoxFuture;
use kube::{ResourceExt, api::DynamicObject};
use trueup_api::Cause;
use trueup_cluster::Kube;
use trueup_plan::PreviewEntry;
use trueup_postgres::{self as postgres, Cluster, KIND};
use trueup_reconcile::{ApiError, status};

use super::{PostgresClusters, calls::driver};
use crate::{
    engine::{self, DryRun},
    runtime::{Abort, Context, Controller, Pass},
};

pub fn dry_run(kube: Kube, resource: &DynamicObject) -> BoxFuture<'_, Result<DryRun, ApiError>> {
    Box::pin(async move {
        let unreadable = |why: String| ApiError::new(format!("read {KIND} {}", resource.name_any()), why);
        let cluster = Cluster::of(resource, status::stored(resource)?).map_err(unreadable)?;
        let context = Context::new(kube);
        let pass = Pass::over(&context, KIND, PostgresClusters::resource(), resource.clone());
        let children = pass.apply(|io| postgres::survey(io, &cluster)).await.map_err(Abort::into_error)?;
        let sees_nodes = context.nodes.may_be_read(&context.kube).await?;
        let input = postgres::rollout(&cluster, &children, driver(&cluster).into(), sees_nodes);
        let observation = engine::observe(&pass, &input).await?;
        let mut dry_run = DryRun::of(&pass, &observation).await;
        // The driver is not asked for its order, so the status stands in for it.
        let goes_last = |entry: &PreviewEntry| {
            Some(&entry.pod) == cluster.status.postgres.primary.as_ref()
                && entry.phase.is_none()
                && !entry.causes.contains(&Cause::ScaleDown)
        };
        dry_run.preview.going.sort_by_key(goes_last);

        // What holds it up besides its pods, only the operator can have found out.
        let status = &cluster.status;
        let told = ["Stalled", "Reconciling"]
            .into_iter()
            .find_map(|kind| status.conditions.why(kind, resource.metadata.generation));
        Ok(DryRun { obstacle: told.filter(|_| status.ledger.waiting_since.is_some()), ..dry_run })
    })
}
