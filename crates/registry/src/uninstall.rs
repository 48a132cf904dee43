//! Deleting a DockerRegistry: stop advertising it, remove what it owns, and only then say that it is gone.

use serde_json::Value;
use trueup_api::{DockerRegistryStatus, OwnCondition, RegistryState};

use crate::{
    RegistryObservation, RegistryOutcome, RegistryPlan,
    names::{CHILDREN, CLAIM, DELETE_VOLUME},
    outcome::flag,
    revision, write,
};

pub fn plan(observation: &RegistryObservation) -> RegistryPlan {
    let stored = observation.status();
    let children = CHILDREN.into_iter().filter_map(|id| observation.find(id)).chain(revision::secrets(observation));
    let left: Vec<_> = children.filter(|child| observation.owns(child)).chain(doomed_claim(observation)).collect();
    // For `kubectl delete --cascade=orphan`, the garbage collector disowns the children and then takes this off.
    let is_orphaning = observation.resource.metadata.finalizers.iter().flatten().any(|name| name == "orphan");
    let may_act = stored.conditions.get("Deleted").is_some() && !is_orphaning;
    let is_done = may_act && left.is_empty();

    let deleted = if is_done {
        OwnCondition::new("Deleted", Some(true), "Deleted", "DockerRegistry module deleted")
    } else {
        OwnCondition::new("Deleted", None, "Deletion", "Uninstalling")
    };
    let status = DockerRegistryStatus { served: flag(true), ..DockerRegistryStatus::default() };
    let outcome = RegistryOutcome::new(status, RegistryState::Deleting, deleted.reason, deleted.message.clone());
    RegistryPlan {
        check: None,
        last_check: None,
        writes: left.into_iter().filter(|_| may_act).filter_map(write::removing).collect(),
        shared: may_act.then(Vec::new),
        outcome: RegistryOutcome { conditions: vec![deleted], available: Some(false), ..outcome },
        releases_finalizer: is_done && stored.conditions.is_true("Deleted"),
    }
}

/// The managed claim, if the user asked for it to go. Kubernetes keeps it for as long as any pod mounts it.
fn doomed_claim(observation: &RegistryObservation) -> Option<&Value> {
    let is_users = observation.resource.spec.storage.pvc.as_ref().is_some_and(|pvc| pvc.name == CLAIM.name);
    let claim = observation.find(CLAIM).filter(|claim| claim["metadata"]["deletionTimestamp"].is_null());
    claim.filter(|_| observation.annotation(DELETE_VOLUME) == "true" && !is_users)
}
