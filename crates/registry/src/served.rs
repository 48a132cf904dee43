//! Which of the DockerRegistries that an operator sees is served. The finalizer records the choice.

use trueup_api::{DockerRegistry, DockerRegistryStatus, OwnCondition, RegistryState};

use crate::{RegistryOutcome, names::FINALIZER, outcome::flag};

pub fn has_finalizer(resource: &DockerRegistry) -> bool {
    resource.metadata.finalizers.iter().flatten().any(|finalizer| finalizer == FINALIZER)
}

/// One that is served stays so until it has been uninstalled. Then the oldest of the rest takes over.
pub fn instance(all: &[DockerRegistry]) -> Option<&DockerRegistry> {
    let candidates = all.iter().filter(|one| has_finalizer(one) || one.metadata.deletion_timestamp.is_none());
    candidates.min_by_key(|one| {
        // `kubectl replace` drops finalizers, and keeps the status.
        let was_served = one.status.as_ref().is_some_and(|status| status.served == "True");
        let metadata = &one.metadata;
        (!has_finalizer(one), !was_served, &metadata.creation_timestamp, &metadata.namespace, &metadata.name)
    })
}

/// What to report for any other.
pub fn duplicate_of(holder: &DockerRegistry) -> RegistryOutcome {
    let [namespace, name] =
        [&holder.metadata.namespace, &holder.metadata.name].map(|part| part.as_deref().unwrap_or_default());
    let message = format!("only one DockerRegistry is served, and that is {namespace}/{name}; remove this one");
    let conditions = vec![OwnCondition::new("Configured", Some(false), "Duplicated", &message)];
    let status = DockerRegistryStatus { served: flag(false), ..DockerRegistryStatus::default() };
    RegistryOutcome {
        conditions,
        available: Some(false),
        ..RegistryOutcome::new(status, RegistryState::Warning, "Duplicated", message)
    }
}
