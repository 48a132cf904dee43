//! The dry run of a data set, from its StatefulSet as it stands. It runs where pods are out of reach, so it reads the
//! search cluster through the API server, with the user's own rights.

use futures::future::BoxFuture;
use kube::{ResourceExt, api::DynamicObject};
use serde::de::DeserializeOwned;
use trueup_api::{ElasticsearchDataSet, ElasticsearchDataSetStatus, Explanation};
use trueup_cluster::Kube;
use trueup_dataset::{self as dataset, HTTP_PORT, KIND, Options, autoscaler};
use trueup_drivers::{
    Namespace,
    elasticsearch::{ApiReader, Error, indices},
};
use trueup_plan::Set;
use trueup_reconcile::{ApiError, status};

use super::DataSets;
use crate::{
    engine::{self, DryRun, LiveNamespace, Observation},
    runtime::{Abort, Context, Controller, Pass},
};

pub fn dry_run(kube: Kube, data_set: &DynamicObject) -> BoxFuture<'_, Result<DryRun, ApiError>> {
    Box::pin(async move {
        let status: ElasticsearchDataSetStatus = status::stored(data_set)?;
        let options = Options { preferred_nodes: status.preferred_nodes.clone(), ..Options::default() };
        let context = Context::new(kube);
        let pass = Pass::over(&context, KIND, DataSets::resource(), data_set.clone());
        let mut children = pass.apply(|io| dataset::survey(io, data_set)).await.map_err(Abort::into_error)?;
        children.obstacle = children.obstacle.or_else(|| refusal(data_set, &status));

        let observation = engine::observe(&pass, &DataSets { options }.input(data_set, &children)).await?;
        let warnings = match dataset::typed(data_set) {
            Ok(data_set) => autoscaling(&pass, &observation, &data_set).await,
            Err(_) => Vec::new(),
        };
        Ok(DryRun { obstacle: children.obstacle, warnings, ..DryRun::of(&pass, &observation).await })
    })
}

/// What only the operator can have found out: that the API server refuses the spec, or that the set has a rival claim.
fn refusal(data_set: &DynamicObject, status: &ElasticsearchDataSetStatus) -> Option<Explanation> {
    let stalled = status.conditions.why("Stalled", data_set.metadata.generation);
    stalled.filter(|stalled| matches!(stalled.reason.as_str(), "InvalidSpec" | "Contested"))
}

/// What the autoscaler would change at once.
async fn autoscaling(pass: &Pass<'_>, observation: &Observation, data_set: &ElasticsearchDataSet) -> Vec<Explanation> {
    let sets = &observation.snapshot.sets;
    let pods = sets.iter().map(|set| set.replicas).sum();
    if data_set.spec.autoscaling().is_none() || pods == 0 {
        return Vec::new();
    }
    let layout = async {
        let ready = sets.iter().flat_map(Set::present).find(|(_, pod)| pod.is_ready());
        let (_, pod) = ready.ok_or_else(|| "no pod is ready".to_owned())?;
        let namespace = data_set.namespace().unwrap_or_default();
        let base = format!("/api/v1/namespaces/{namespace}/pods/{}:{HTTP_PORT}", pod.name);
        indices::layout(&Proxy { kube: &pass.context.kube, base }, &LiveNamespace::new(pass, observation).members())
            .await
    };
    match layout.await {
        Ok(layout) => autoscaler::dry_run(data_set, pods, layout),
        Err(why) => {
            let message = format!(
                "the autoscaler may change indices that this plan cannot show: {why}. After `trueup pause` it changes \
                 none, and names the first in status.autoscaler.obstacle"
            );
            vec![Explanation { reason: "ClusterUnreadable".into(), message }]
        }
    }
}

struct Proxy<'a> {
    kube: &'a Kube,
    /// The path of a pod's port.
    base: String,
}

impl ApiReader for Proxy<'_> {
    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let request = http::Request::get(format!("{}/proxy{path}", self.base)).body(Vec::new());
        let request = request.map_err(|error| error.to_string())?;
        let answer = self.kube.send("read the search cluster".into(), self.kube.client.request(request)).await;
        Ok(answer.map_err(|error| error.to_string())?)
    }
}
