//! The autoscaler's executor. It makes no choices: it samples, then reads and writes the cluster as it is asked to.

use jiff::Timestamp;
use trueup_api::{ElasticsearchDataSet, IndexChange};
use trueup_dataset::autoscaler::{self, Advice, Layout, Next, Situation, Written};
use trueup_drivers::{
    Namespace,
    elasticsearch::{ElasticsearchDriver, Error, SearchClient, indices},
};
use trueup_plan::Set;

use crate::{
    engine::{LiveNamespace, Observation},
    runtime::{
        Abort, Pass,
        lease::{self, Allowance},
    },
};

pub async fn advise(
    pass: &Pass<'_>,
    observation: &Observation,
    data_set: &ElasticsearchDataSet,
    is_ready: bool,
) -> Result<Advice, Abort> {
    let (pods, now) = (&observation.pods, Timestamp::now());
    let samples = match data_set.spec.autoscaling() {
        Some(settings) => match pass.apply(|io| autoscaler::samples(io, data_set, settings, pods, now)).await {
            Err(Abort::Failed(error)) => Err(error.to_string()),
            samples => samples?,
        },
        None => Ok(Vec::new()),
    };
    let mut situation = Situation {
        now: Timestamp::now(),
        data_set,
        pods: observation.snapshot.sets.iter().map(|set| set.replicas).sum(),
        is_ready,
        is_paused: observation.snapshot.policy.paused,
        deadline: observation.snapshot.policy.deadline,
        samples,
        layout: None,
        written: None,
    };
    let driver = ElasticsearchDriver::new(data_set.metadata.name.as_deref().unwrap_or_default());
    let namespace = LiveNamespace::new(pass, observation);
    loop {
        match autoscaler::advise(&situation) {
            Next::Report(advice) => return Ok(*advice),
            Next::ReadLayout => {
                let layout = Box::pin(read_layout(&driver, &namespace, observation)).await;
                situation.layout = Some(layout.map_err(|error| error.to_string()));
            }
            Next::SetReplicas(changes) => {
                pass.act()?;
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
    observation: &Observation,
) -> Result<Layout, Error> {
    let sets = &observation.snapshot.sets;
    // There is nobody to ask, and no shard to ask about.
    if sets.iter().all(|set| set.replicas == 0) {
        return Ok(Layout::default());
    }
    let mut layout = indices::layout(&SearchClient::connect(driver, namespace).await?, &namespace.members()).await?;
    layout.strays.retain(|name| sets.iter().flat_map(Set::present).any(|(_, pod)| pod.name == *name && pod.is_ready()));
    Ok(layout)
}

async fn set_replicas(driver: &ElasticsearchDriver, namespace: &impl Namespace, changes: &[IndexChange]) -> Written {
    match SearchClient::connect(driver, namespace).await {
        Ok(client) => {
            let allowance = Allowance::to_answer(driver.timeout.0.unsigned_abs());
            lease::calling(allowance, indices::set_replicas(&client, changes)).await
        }
        Err(error) => Written { failure: Some(error.into()), ..Written::default() },
    }
}
