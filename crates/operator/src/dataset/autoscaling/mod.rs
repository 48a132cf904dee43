//! The autoscaler's executor. It makes no choices: it samples, then reads and writes the cluster as it is asked to.

mod forecast;
mod sampling;

use jiff::Timestamp;
use trueup_api::{ElasticsearchDataSet, IndexChange};
pub use trueup_autoscale::{Advice, desired_replicas};
use trueup_autoscale::{Layout, Next, Situation, Written};
use trueup_drivers::{
    Namespace,
    elasticsearch::{Client, ElasticsearchDriver, Error, indices},
};
use trueup_plan::Set;

pub use self::forecast::forecast;
use crate::{
    engine::{Engine, Reading},
    lease::{self, Allowance},
};

pub async fn advise(engine: &Engine, reading: &Reading, data_set: &ElasticsearchDataSet, is_ready: bool) -> Advice {
    let samples = match data_set.spec.autoscaling() {
        Some(settings) => Box::pin(sampling::samples(&engine.kube, reading, data_set, settings)).await,
        None => Ok(Vec::new()),
    };
    let mut situation = Situation {
        now: Timestamp::now(),
        data_set,
        pods: reading.snapshot.sets.iter().map(|set| set.replicas).sum(),
        is_ready,
        is_paused: reading.snapshot.policy.paused,
        deadline: reading.snapshot.policy.deadline,
        samples,
        layout: None,
        written: None,
    };
    let driver = ElasticsearchDriver::new(data_set.metadata.name.as_deref().unwrap_or_default());
    let namespace = engine.namespace(reading);
    loop {
        match trueup_autoscale::advise(&situation) {
            Next::Report(advice) => return *advice,
            Next::ReadLayout => {
                let layout = Box::pin(read_layout(&driver, &namespace, reading)).await;
                situation.layout = Some(layout.map_err(|error| error.to_string()));
            }
            Next::SetReplicas(changes) => {
                let written = Box::pin(set_replicas(&driver, &namespace, &changes)).await;
                (situation.written, situation.layout) = (Some(written), None);
            }
        }
        situation.now = Timestamp::now();
    }
}

async fn read_layout(
    driver: &ElasticsearchDriver,
    namespace: &impl Namespace,
    reading: &Reading,
) -> Result<Layout, Error> {
    let sets = &reading.snapshot.sets;
    // There is nobody to ask, and no shard to ask about.
    if sets.iter().all(|set| set.replicas == 0) {
        return Ok(Layout::default());
    }
    let mut layout = indices::layout(&Client::connect(driver, namespace).await?, &namespace.members()).await?;
    layout.strays.retain(|name| sets.iter().flat_map(Set::present).any(|(_, pod)| pod.name == *name && pod.is_ready()));
    Ok(layout)
}

async fn set_replicas(driver: &ElasticsearchDriver, namespace: &impl Namespace, changes: &[IndexChange]) -> Written {
    match Client::connect(driver, namespace).await {
        Ok(client) => {
            let allowance = Allowance::to_answer(driver.timeout.0.unsigned_abs());
            lease::calling(allowance, indices::set_replicas(&client, changes)).await
        }
        Err(error) => Written { failure: Some(error.into()), ..Written::default() },
    }
}
