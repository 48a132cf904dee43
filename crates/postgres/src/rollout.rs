//! The StatefulRollout that a cluster amounts to.

use trueup_api::{
    DriverSpec, StatefulRolloutSpec,
    names::REPLACE,
    postgres::{Operation, OperationKind, OperationPhase},
};
use trueup_plan::{Compat, RolloutInput};

use crate::{children::Children, cluster::Cluster};

/// `driver` reaches the cluster's Patroni. An operator that cannot see nodes would never lift a guard, and so makes none.
pub fn rollout(cluster: &Cluster, children: &Children, driver: DriverSpec, sees_nodes: bool) -> RolloutInput {
    if children.counts.is_empty() {
        return RolloutInput::new(Err("it has no StatefulSet yet".into()));
    }
    let is_blocked = children.obstacle.is_some();
    let spec = StatefulRolloutSpec {
        // The pods are still counted, but none goes for the sake of a spec that is half applied.
        paused: is_blocked,
        soak: cluster.spec.rollout.soak,
        progress_deadline: cluster.spec.rollout.progress_deadline,
        guard_evictions: sees_nodes && wants_guard(cluster),
        driver: Some(driver),
        ..naming(children.counts.iter().map(|(set, _)| set.clone()))
    };
    let replicas = children.counts.iter().filter(|_| !is_blocked).cloned().collect();
    let compat = Compat { replace_annotation: Some(REPLACE), ..Compat::default() };
    RolloutInput { replicas, sees_nodes, compat, turn_of: turn_of(cluster), ..RolloutInput::new(Ok(spec)) }
}

/// For a cluster that is being deleted, or whose spec cannot be read, for this reason. Either may still owe an undo.
pub fn unattended_rollout(name: &str, unreadable: Option<String>) -> RolloutInput {
    RolloutInput::new(unreadable.map_or_else(|| Ok(naming([name.into()])), Err))
}

/// The sets that the spec asks for, whether or not they exist. Nodes and budgets matter even with no guard.
pub fn outline(cluster: &Cluster) -> StatefulRolloutSpec {
    let sets = cluster.spec.instances.iter().map(|set| cluster.stateful_set(set));
    StatefulRolloutSpec { guard_evictions: true, ..naming(sets) }
}

/// A switchover would end a backup, and a restore's check chooses among the members as they are.
fn turn_of(cluster: &Cluster) -> Option<String> {
    let ledger = &cluster.status.ledger;
    let is_checking = |it: &&Operation| it.kind == OperationKind::Restore && it.phase != OperationPhase::Starting;
    let backup = ledger.backup.as_ref().map(|backup| format!("PostgresBackup {}", backup.name));
    backup.or(ledger.operation.as_ref().filter(is_checking).map(Operation::title))
}

/// A lone member has nobody to hand over to, and a mere cordon must not take it down.
fn wants_guard(cluster: &Cluster) -> bool {
    cluster.spec.rollout.guard_evictions && cluster.size() > 1
}

fn naming(sets: impl IntoIterator<Item = String>) -> StatefulRolloutSpec {
    StatefulRolloutSpec { stateful_sets: sets.into_iter().collect(), ..StatefulRolloutSpec::default() }
}
