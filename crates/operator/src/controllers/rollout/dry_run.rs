//! The dry run of a StatefulRollout, or of one that a StatefulSet would get.

use futures::future::BoxFuture;
use kube::api::DynamicObject;
use serde_json::json;
use trueup_api::StatefulRollout;
use trueup_cluster::Kube;
use trueup_plan::Reason;
use trueup_reconcile::{ApiError, Name, Read};

use super::{Rollouts, input, reach};
use crate::{
    engine::{self, DryRun},
    runtime::{Context, Controller, Pass, requests},
};

/// A rollout without a UID doesn't exist yet, and is run as if its set had been adopted.
pub fn dry_run(kube: Kube, rollout: &StatefulRollout) -> BoxFuture<'_, Result<DryRun, ApiError>> {
    Box::pin(async move {
        let (context, exists) = (Context::new(kube), rollout.metadata.uid.is_some());
        if exists {
            let all = Read::list(Rollouts::resource(), &Name::of(&rollout.metadata).namespace);
            for other in requests::read(&context.kube, &all).await?.objects()? {
                context.claims.insert(Rollouts::KIND, &other, Rollouts.claim(&other));
            }
        }
        let data = json!({"spec": rollout.spec, "status": rollout.status});
        let resource = DynamicObject { types: None, metadata: rollout.metadata.clone(), data };
        let pass = Pass::over(&context, Rollouts::KIND, Rollouts::resource(), resource);
        let mut observation = engine::observe(&pass, &input(&pass.resource())).await?;
        observation.snapshot.obstacle.take_if(|obstacle| !exists && matches!(obstacle, Reason::NotOnDelete { .. }));
        let warnings = reach::inspect(&pass, &observation).await;
        Ok(DryRun { warnings, ..DryRun::of(&pass, &observation).await })
    })
}
