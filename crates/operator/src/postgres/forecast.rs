//! The forecast for a cluster, from its StatefulSets as they stand.

use std::sync::Arc;

use futures::future::BoxFuture;
use kube::api::DynamicObject;
use trueup_api::Cause;
use trueup_health::Grace;
use trueup_plan::Entry;

use super::{
    KIND, PostgresClusters, children::Children, cluster::Cluster, manifests::Kind, store::Store, subject::Members,
};
use crate::{
    ApiError, Forecast, Kube,
    controller::{Key, status_of},
    engine::Engine,
};

pub fn forecast(kube: Kube, resource: &DynamicObject) -> BoxFuture<'_, Result<Forecast, ApiError>> {
    Box::pin(async move {
        let key = Key::of(KIND, &resource.metadata);
        let unreadable = |why: String| ApiError::new(format!("read {key}"), why);
        let cluster = Cluster::of(resource, status_of(KIND, resource)?).map_err(unreadable)?;
        let controller = PostgresClusters::new(Engine { kube, grace: Grace::default() }, Arc::default());
        let store = Store::read(&controller.engine.kube, &cluster.name, &cluster.uid, &[Kind::StatefulSet]).await?;
        let members = Members::of(&controller, &key, resource, &cluster, &Children::survey(&cluster, &store));
        let mut forecast = Forecast::observing(&controller.engine, &key, &members).await?;
        // The driver is not asked for its order, so the status stands in for it.
        let goes_last = |entry: &Entry| {
            Some(&entry.pod) == cluster.status.postgres.primary.as_ref()
                && entry.phase.is_none()
                && !entry.causes.contains(&Cause::ScaleDown)
        };
        forecast.preview.going.sort_by_key(goes_last);

        // What holds it up besides its pods, only the operator can have found out.
        let status = &cluster.status;
        let told = ["Stalled", "Reconciling"]
            .into_iter()
            .find_map(|kind| status.conditions.why(kind, resource.metadata.generation));
        let obstacle = told.filter(|_| status.ledger.waiting_since.is_some());
        Ok(Forecast { obstacle, ..forecast })
    })
}
