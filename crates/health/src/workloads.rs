//! The workloads whose revisions are an object's.

use serde_json::Value;

use crate::object::Object;
use crate::{Evidence, Related};

impl<'a> Evidence<'a> {
    /// The StatefulSets, Deployments and DaemonSets that run an object: itself, those that it claims, or those that it
    /// owns.
    pub fn workloads_of(&self, object: &'a Value) -> Vec<&'a Value> {
        let workloads = match Related::of(Object(object)) {
            Some(kind) if Related::WORKLOADS.contains(&kind) => return vec![object],
            Some(Related::StatefulRollout) => self.index().sets_claimed_by(Object(object)),
            _ => Related::WORKLOADS.into_iter().flat_map(|kind| self.index().owned(kind, Object(object))).collect(),
        };
        workloads.into_iter().map(|workload| workload.0).collect()
    }

    /// The PostgresCluster or ElasticsearchDataSet that writes a StatefulSet's template.
    pub fn owner_of(&self, object: &'a Value) -> Option<&'a Value> {
        let set = Some(Object(object)).filter(|object| Related::of(*object) == Some(Related::StatefulSet))?;
        self.index().owner_rolling(set).map(|owner| owner.0)
    }
}
