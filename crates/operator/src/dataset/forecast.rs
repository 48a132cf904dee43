//! The forecast for a data set, from its StatefulSet as it stands.

use std::sync::Arc;

use futures::future::BoxFuture;
use kube::{ResourceExt, api::DynamicObject};
use trueup_api::{ElasticsearchDataSetStatus, Explanation};
use trueup_health::Grace;

use super::{DataSets, KIND, OPERATOR_ANNOTATION, Options, autoscaling, children, subject::DataSet, typed};
use crate::{
    ApiError, Forecast, Kube,
    controller::{Key, status_of},
    engine::Engine,
    prepared::Prepared,
};

pub fn forecast(kube: Kube, data_set: &DynamicObject) -> BoxFuture<'_, Result<Forecast, ApiError>> {
    Box::pin(async move {
        let (key, status) =
            (Key::of(KIND, &data_set.metadata), status_of::<ElasticsearchDataSetStatus>(KIND, data_set)?);
        let options = Options {
            operator_id: data_set.annotations().get(OPERATOR_ANNOTATION).cloned().unwrap_or_default(),
            preferred_nodes: status.preferred_nodes.clone(),
            ..Options::default()
        };
        let mut children = children::survey(&kube, &key, data_set).await?;
        children.obstacle = children.obstacle.or_else(|| refusal(data_set, &status));

        let controller = DataSets { engine: Engine { kube, grace: Grace::default() }, claims: Arc::default(), options };
        let subject =
            DataSet { controller: &controller, key: &key, prepared: Prepared::new(data_set), children: &children };
        let forecast = Forecast::observing(&controller.engine, &key, &subject).await?;
        let mut warnings = Vec::new();
        if let Some(reading) = controller.engine.observe(&subject).await?
            && let Ok(data_set) = typed(data_set)
        {
            warnings = autoscaling::forecast(&controller.engine, &reading, &data_set).await;
        }
        warnings.extend(forecast.warnings);
        Ok(Forecast { obstacle: children.obstacle, warnings, ..forecast })
    })
}

/// What only the operator can have found out: that the API server refuses the spec, or that the set has a rival claim.
fn refusal(data_set: &DynamicObject, status: &ElasticsearchDataSetStatus) -> Option<Explanation> {
    let stalled = status.conditions.why("Stalled", data_set.metadata.generation);
    stalled.filter(|stalled| matches!(stalled.reason.as_str(), "InvalidSpec" | "Contested"))
}
