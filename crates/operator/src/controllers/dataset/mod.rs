//! The ElasticsearchDataSet controller, which stands in for Zalando's es-operator. It carries out what `trueup_dataset`
//! plans, before and after the engine's turn.

mod autoscaling;
mod dry_run;

pub use dry_run::dry_run;
use k8s_openapi::api::core::v1::Service;
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject, ObjectMeta},
};
use trueup_api::ElasticsearchDataSet;
use trueup_dataset::{self as dataset, Children, Options};
use trueup_drivers::elasticsearch::{ElasticsearchDriver, Mode};
use trueup_plan::RolloutInput;
use trueup_reconcile::{Report, State};

use crate::{
    engine,
    runtime::{Abort, Claim, Controller, Pass, Watch},
};

pub struct DataSets {
    pub options: Options,
}

impl Controller for DataSets {
    const KIND: &'static str = dataset::KIND;

    type Memory = ();

    fn resource() -> ApiResource {
        ApiResource::erase::<ElasticsearchDataSet>(&())
    }

    fn serves(&self, data_set: &DynamicObject) -> bool {
        dataset::operator_id(data_set) == self.options.operator_id
    }

    fn claim(&self, data_set: &DynamicObject) -> Claim {
        Claim { spec: dataset::outline(&data_set.name_any(), &self.options), children: vec![data_set.name_any()] }
    }

    fn watches(&self) -> Vec<Watch> {
        vec![Watch::of::<Service>()]
    }

    async fn reconcile(&self, pass: &Pass<'_>, (): &mut ()) -> Result<Option<Report>, Abort> {
        let data_set = &*pass.resource();
        let is_contested = |set: &ObjectMeta| pass.context.claims.rival(&pass.key(), set).is_some();
        let children = pass.apply(|io| dataset::plan(io, data_set, is_contested)).await?;
        let input = self.input(data_set, &children);
        let Some((observation, outcome)) = &engine::roll(pass, &input).await? else { return Ok(None) };

        let snapshot = &observation.snapshot;
        let may_scale = children.obstacle.is_none() && snapshot.obstacle.is_none() && !snapshot.deleting;
        let advice = match dataset::typed(data_set).ok().filter(|_| may_scale) {
            Some(typed) => {
                Some(Box::pin(autoscaling::advise(pass, observation, &typed, outcome.state == State::Ready)).await?)
            }
            None => None,
        };
        let has_called = advice.as_ref().is_some_and(|advice| advice.status.autoscaler.is_some());
        let report = dataset::report(data_set, (&observation.input, snapshot, outcome), children, advice)?;
        if engine::is_ahead_of_sets(observation, &report) {
            return Ok(None);
        }
        if has_called {
            engine::confirm_ready(pass, observation, &report).await?;
        }
        engine::confirm_steps(pass, observation, outcome).await?;
        Ok(Some(report))
    }
}

impl DataSets {
    fn input(&self, data_set: &DynamicObject, children: &Children) -> RolloutInput {
        let driver = ElasticsearchDriver { mode: Mode::Migrate, ..ElasticsearchDriver::new(data_set.name_any()) };
        dataset::rollout(data_set, children, &self.options, driver.into())
    }
}
