//! A cluster as the engine's subject: the StatefulRollout that it amounts to.

use std::collections::BTreeMap;

use kube::api::{DynamicObject, ObjectMeta};
use trueup_api::{StatefulRolloutSpec, postgres::PostgresClusterStatus};

use super::{KIND, PostgresClusters, children::Children, cluster::Cluster};
use crate::{
    ApiError,
    controller::{Controller, Key, status_of},
    engine::{Assignment, Dialect, Subject},
    prepared::Prepared,
};

pub struct Members<'a> {
    pub controller: &'a PostgresClusters,
    pub key: &'a Key,
    pub prepared: Prepared<'a>,
    /// What it asks for, or why no pod can be looked after.
    pub spec: Result<StatefulRolloutSpec, String>,
    pub counts: BTreeMap<String, u32>,
}

impl<'a> Members<'a> {
    pub fn of(
        controller: &'a PostgresClusters,
        key: &'a Key,
        resource: &'a DynamicObject,
        cluster: &Cluster,
        children: &Children,
    ) -> Self {
        let is_obstructed = children.obstacle.is_some();
        let spec = StatefulRolloutSpec {
            stateful_sets: children.counts.iter().map(|(set, _)| set.clone()).collect(),
            // The pods are still counted, but none goes for the sake of a spec that is half applied.
            paused: is_obstructed,
            soak: cluster.spec.rollout.soak,
            progress_deadline: cluster.spec.rollout.progress_deadline,
            driver: Some(cluster.driver().into()),
            ..StatefulRolloutSpec::default()
        };
        let spec = if spec.stateful_sets.is_empty() { Err("it has no StatefulSet yet".into()) } else { Ok(spec) };
        let counts = children.counts.iter().filter(|_| !is_obstructed).cloned().collect();
        Self { controller, key, prepared: Prepared::new(resource), spec, counts }
    }
}

impl Subject for Members<'_> {
    async fn read(&self) -> Result<Option<Assignment>, ApiError> {
        let (kube, kind) = (&self.controller.engine.kube, PostgresClusters::resource());
        let Some(owner) = self.prepared.read(kube, &kind).await? else { return Ok(None) };
        let journal = status_of::<PostgresClusterStatus>(KIND, &owner)?.journal;
        let (spec, replicas) = (self.spec.clone(), self.counts.clone());
        Ok(Some(Assignment { owner, kind, spec, replicas, journal, peers: Vec::new(), dialect: Dialect::default() }))
    }

    fn rival(&self, set: &ObjectMeta) -> Option<String> {
        self.controller.claims.rival(self.key, set)
    }
}
