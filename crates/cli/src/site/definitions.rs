//! Stands in for the CustomResourceDefinitions that the user may not read. Without them, a kind that never has a status
//! could not be told from one that has none yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use trueup_cluster::{ClusterReader, ClusterSnapshot, Reference, ResourceType, Subject};

#[derive(Default)]
pub struct Definitions(BTreeMap<ResourceType, Arc<Value>>);

impl Definitions {
    /// The stand-ins so far. A schema is large, so one is read only for an object that `is_unknown` without it.
    pub async fn of(
        &mut self,
        subjects: &[Subject<'_>],
        is_unknown: impl Fn(&Value) -> bool,
        snapshot: &ClusterSnapshot,
        cluster: &ClusterReader,
    ) -> Vec<Arc<Value>> {
        let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for subject in subjects {
            if let Subject::Present(object) = subject {
                let Reference { api_version, kind, .. } = Reference::of(object);
                by_kind.entry((api_version, kind)).or_default().push(*object);
            }
        }
        for ((api_version, kind), objects) in by_kind {
            if let Some(resource) = snapshot.catalog().of_kind(&api_version, &kind)
                && !self.0.contains_key(resource)
                && snapshot.is_denied_definition(resource)
                && objects.into_iter().any(&is_unknown)
                && let Ok(definition) = cluster.published_definition(resource).await
            {
                self.0.insert(resource.clone(), Arc::new(definition));
            }
        }
        self.0.values().cloned().collect()
    }
}
