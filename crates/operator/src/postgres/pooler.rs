//! Making the pooler, and judging it.

use jiff::Timestamp;
use k8s_openapi::api::{apps::v1::ReplicaSet, core::v1::Pod};
use kube::ResourceExt;
use serde_json::{Value, json};
use trueup_api::postgres::{Counts, PgBouncer, PgBouncerStatus};
use trueup_health::{Evidence, Judge, Verdict};
use trueup_plan::{Outcome, State};

use super::{
    cluster::Cluster,
    manifests::{Kind, Manifest, pooler},
    shortfall::{Setback, Shortfall},
    store::{Store, labelled},
    templates,
};
use crate::ApiError;

#[derive(Default)]
pub struct Pooler {
    pub status: Option<PgBouncerStatus>,
    pub shortfall: Option<Shortfall>,
}

/// Brings the pooler up to the spec, except while members are being replaced: one that starts during a switchover
/// would not be held, and a pause keeps its clients until the primary has stopped.
pub async fn make(cluster: &Cluster, store: &mut Store<'_>, outcome: &Outcome) -> Result<(), Setback> {
    let name = cluster.child(pooler::COMPONENT);
    let is_rolling = outcome.state == State::Progressing && !outcome.journal.steps.is_empty();
    if is_rolling && store.get(Kind::Deployment, &name).is_some() {
        return Ok(());
    }
    let Some(spec) = cluster.spec.pooler() else {
        for kind in [Kind::Service, Kind::Deployment, Kind::PodDisruptionBudget] {
            store.delete(kind, &name).await?;
        }
        return Ok(());
    };
    let replicas = if cluster.spec.pause && outcome.state == State::Ready { 0 } else { spec.replicas };
    let (deployment, _) = deployment(cluster, store, spec, replicas);
    for manifest in pooler::service_and_budget(cluster, spec).into_iter().chain([deployment]) {
        store.ensure(cluster, manifest).await?;
    }
    Ok(())
}

/// With whether it keeps an earlier template.
pub fn deployment(cluster: &Cluster, store: &Store<'_>, spec: &PgBouncer, replicas: u32) -> (Manifest, bool) {
    let keys = store.get(Kind::Secret, &cluster.system_secret()).and_then(ResourceExt::uid).unwrap_or_default();
    templates::choose(cluster, store, |edition| pooler::deployment(cluster, spec, replicas, &keys, edition))
}

/// Its pods only explain a shortfall, so they are read only if that is the one to be reported.
pub async fn judge(cluster: &Cluster, store: &Store<'_>, judge: &Judge, explain: bool) -> Result<Pooler, ApiError> {
    let Some(spec) = cluster.spec.pooler() else { return Ok(Pooler::default()) };
    let size = if cluster.spec.pause { 0 } else { spec.replicas };
    let deployment = without_leavers(json!(store.get(Kind::Deployment, &cluster.child(pooler::COMPONENT))));
    let mut judgement = judge.judge(&deployment, &Evidence::new(), Timestamp::now());
    let is_done = judgement.verdict == Verdict::Ready;
    if explain && !is_done && !deployment.is_null() {
        let (kube, namespace, params) = (store.kube, &cluster.name.namespace, labelled(&cluster.name));
        let pods = kube.list(&kube.api::<Pod>(namespace), &params).await?;
        let sets = kube.list(&kube.api::<ReplicaSet>(namespace), &params).await?;
        let evidence: Vec<Value> = pods.iter().map(|pod| json!(pod)).chain(sets.iter().map(|set| json!(set))).collect();
        judgement = judge.judge(&deployment, &evidence.iter().collect(), Timestamp::now());
    }

    let count = |field: &str| deployment["status"][field].as_u64().and_then(|n| n.try_into().ok()).unwrap_or(0);
    let image = if is_done {
        deployment["spec"]["template"]["spec"]["containers"][0]["image"].as_str().filter(|_| size > 0).map(Into::into)
    } else {
        cluster.status.pgbouncer.as_ref().and_then(|status| status.image.clone()).filter(|_| size > 0)
    };
    let counts = Counts { size, ready: count("readyReplicas"), updated: count("updatedReplicas") };
    let message = format!("PgBouncer: {}", judgement.message);
    let shortfall = match judgement.verdict {
        Verdict::Failed => Shortfall::stall("PoolerFailed", message),
        _ => Shortfall::wait("WaitingForPooler", message),
    };
    Ok(Pooler { status: Some(PgBouncerStatus { counts, image }), shortfall: (!is_done).then_some(shortfall) })
}

/// Old poolers wait for their clients, which is no reason not to be ready. Only this counter has them.
fn without_leavers(mut deployment: Value) -> Value {
    if let Some(status) = deployment.get_mut("status").and_then(Value::as_object_mut) {
        status.remove("terminatingReplicas");
    }
    deployment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pooler_that_drains_leaves_the_rest_ready() {
        let status = json!({
            "observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2,
            "terminatingReplicas": 2,
        });
        let deployment = json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generation": 1}, "spec": {"replicas": 2},
            "status": status,
        });
        let verdict = |deployment| Judge::new().judge(&deployment, &Evidence::new(), Timestamp::now()).verdict;
        assert_eq!(verdict(deployment.clone()), Verdict::Progressing);
        assert_eq!(verdict(without_leavers(deployment)), Verdict::Ready);
        assert_eq!(without_leavers(Value::Null), Value::Null);
    }
}
