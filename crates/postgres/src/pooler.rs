//! Making the pooler, and judging it.

use jiff::Timestamp;
use k8s_openapi::api::{apps::v1::ReplicaSet, core::v1::Pod};
use serde_json::{Value, json};
use trueup_api::postgres::{Counts, PgBouncerStatus};
use trueup_health::{Evidence, Judge, Verdict};
use trueup_plan::Outcome;
use trueup_reconcile::{Blocker, Read, State};

use crate::{
    cluster::Cluster,
    flow::{ChildError, Flow},
    manifests::{ChildKind, pooler},
    store::Store,
    templates,
};

#[derive(Default)]
pub struct Pooler {
    pub status: Option<PgBouncerStatus>,
    pub blocker: Option<Blocker>,
}

/// Brings the pooler up to the spec, except while members are being replaced: one that starts during a switchover
/// would not be held, and a pause keeps its clients until the primary has stopped.
pub fn make(cluster: &Cluster, store: &mut Store<'_>, outcome: &Outcome) -> Result<(), ChildError> {
    let name = cluster.child(pooler::COMPONENT);
    let is_rolling = outcome.state == State::Progressing && !outcome.journal.steps.is_empty();
    if is_rolling && store.get(ChildKind::Deployment, &name).is_some() {
        return Ok(());
    }
    let Some(spec) = cluster.spec.pooler() else {
        for kind in [ChildKind::Service, ChildKind::Deployment, ChildKind::PodDisruptionBudget] {
            store.delete(kind, &name)?;
        }
        return Ok(());
    };
    let replicas = if cluster.spec.pause && outcome.state == State::Ready { 0 } else { spec.replicas };
    let (deployment, _) = templates::deployment(cluster, store, spec, replicas);
    for manifest in pooler::service_and_budget(cluster, spec).into_iter().chain([deployment]) {
        store.ensure(cluster, manifest)?;
    }
    Ok(())
}

/// The pooler's pods only explain why it is not ready, so they are read only if that is what will be reported.
pub fn judge(cluster: &Cluster, store: &mut Store<'_>, judge: &Judge, explain: bool, now: Timestamp) -> Flow<Pooler> {
    let Some(spec) = cluster.spec.pooler() else { return Ok(Pooler::default()) };
    let size = if cluster.spec.pause { 0 } else { spec.replicas };
    let deployment = without_leavers(json!(store.get(ChildKind::Deployment, &cluster.child(pooler::COMPONENT))));
    let mut judgement = judge.judge(&deployment, &Evidence::new(), now);
    let is_done = judgement.verdict == Verdict::Ready;
    if explain && !is_done && !deployment.is_null() {
        let selector = cluster.labels_of(pooler::COMPONENT);
        // A ReplicaSet's changes show in the status of its Deployment, which is watched.
        let reads = [Read::all::<Pod>, Read::all::<ReplicaSet>]
            .map(|all| all(&cluster.name.namespace).labels(&selector).watched());
        let evidence: Vec<Value> = store.io.read_all(reads.into())?.iter().map(|object| json!(object)).collect();
        judgement = judge.judge(&deployment, &evidence.iter().collect(), now);
    }

    let count = |field: &str| deployment["status"][field].as_u64().and_then(|n| n.try_into().ok()).unwrap_or(0);
    let image = if is_done {
        deployment["spec"]["template"]["spec"]["containers"][0]["image"].as_str().filter(|_| size > 0).map(Into::into)
    } else {
        cluster.status.pgbouncer.as_ref().and_then(|status| status.image.clone()).filter(|_| size > 0)
    };
    let counts = Counts { size, ready: count("readyReplicas"), updated: count("updatedReplicas") };
    let message = format!("PgBouncer: {}", judgement.message);
    let blocker = match judgement.verdict {
        Verdict::Failed => Blocker::stall("PoolerFailed", message),
        _ => Blocker::wait("WaitingForPooler", message),
    };
    Ok(Pooler { status: Some(PgBouncerStatus { counts, image }), blocker: (!is_done).then_some(blocker) })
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
