//! `trueup crds`.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition as Crd;
use serde_json::{Value, json};
use trueup_api::{
    admission::{self, AdmissionPolicy},
    dataset_crd, metric_set_crd,
    postgres::{RequestKind, postgres_crd},
    registry_crd, rollout_crd,
};

use crate::{
    controllers::{ControllerName, Controllers},
    output,
};

pub fn run(controllers: &Controllers) -> anyhow::Result<()> {
    let mut objects: Vec<Value> = Vec::new();
    let mut add = |crd: Crd, policy: fn(&Crd) -> AdmissionPolicy, others: &[Value]| {
        objects.push(json!(crd));
        objects.extend(others.iter().cloned().chain(policy(&crd)));
    };
    if controllers.include(ControllerName::Rollout) {
        let crd = rollout_crd::<trueup_drivers::Drivers>();
        let others = [admission::adopted_set_policy(), admission::journal_policy(&crd)].concat();
        add(crd, admission::rollout_policy, &others);
    }
    if controllers.include(ControllerName::Postgres) {
        let request = |kind: RequestKind| {
            [json!(kind.crd())].into_iter().chain(admission::request_policy(kind).into_iter().flatten())
        };
        let requests: Vec<Value> = RequestKind::ALL.into_iter().flat_map(request).collect();
        add(postgres_crd(), admission::postgres_policy, &requests);
    }
    if controllers.include(ControllerName::Elasticsearch) {
        add(dataset_crd(), admission::dataset_policy, &[json!(metric_set_crd())]);
    }
    if controllers.include(ControllerName::Registry) {
        add(registry_crd(), admission::registry_policy, &[]);
    }
    output::documents(&objects)
}
