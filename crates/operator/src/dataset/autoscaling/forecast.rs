//! The autoscaler's part of `trueup plan`. That runs where pods are out of reach, so it reads the search cluster
//! through the API server, with the user's own rights.

use kube::ResourceExt;
use serde::de::DeserializeOwned;
use trueup_api::{ElasticsearchDataSet, Explanation};
use trueup_drivers::{
    Namespace,
    elasticsearch::{Error, Source, indices},
};
use trueup_plan::Set;

use crate::{
    Kube,
    dataset::manifests::HTTP_PORT,
    engine::{Engine, Reading},
};

/// What the autoscaler would change at once.
pub async fn forecast(engine: &Engine, reading: &Reading, data_set: &ElasticsearchDataSet) -> Vec<Explanation> {
    let sets = &reading.snapshot.sets;
    let pods = sets.iter().map(|set| set.replicas).sum();
    if data_set.spec.autoscaling().is_none() || pods == 0 {
        return Vec::new();
    }
    let layout = async {
        let ready = sets.iter().flat_map(Set::present).find(|(_, pod)| pod.is_ready());
        let (_, pod) = ready.ok_or_else(|| "no pod is ready".to_owned())?;
        let namespace = data_set.namespace().unwrap_or_default();
        let base = format!("/api/v1/namespaces/{namespace}/pods/{}:{HTTP_PORT}", pod.name);
        indices::layout(&Proxy { kube: &engine.kube, base }, &engine.namespace(reading).members()).await
    };
    match layout.await {
        Ok(layout) => trueup_autoscale::forecast(data_set, pods, layout),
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

impl Source for Proxy<'_> {
    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let request = http::Request::get(format!("{}/proxy{path}", self.base)).body(Vec::new());
        let request = request.map_err(|error| error.to_string())?;
        let answer = self.kube.send("read the search cluster".into(), self.kube.client.request(request)).await;
        Ok(answer.map_err(|error| error.to_string())?)
    }
}
