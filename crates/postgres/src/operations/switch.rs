//! Making the new data the cluster's. No member runs, and every write may be repeated.

use kube_core::ResourceExt;
use serde_json::{Value, json};
use trueup_api::postgres::{Operation, OperationKind as Kind, OperationPhase as Phase};
use trueup_reconcile::json::merge;

use super::Step;
use crate::{
    election::{self, Record},
    flow::Flow,
    lineage::{ANNOTATION, Lineage},
    manifests::{
        ChildKind,
        patroni::{self, CONFIG},
    },
    work::Work,
};

impl Work<'_, '_> {
    /// From now on each member clears away what a job has left on its volumes, however the operation ends.
    pub(super) fn have_members_prepare(&mut self) -> Flow<()> {
        let lineage = json!(self.children.lineage.clone().unwrap_or_default()).to_string();
        self.store.annotate(ChildKind::ConfigMap, &self.cluster.child(CONFIG), &json!({ANNOTATION: lineage}))
    }

    pub(super) fn switch(&mut self, operation: &Operation) -> Flow<Step> {
        if let Some(pod) = self.jobs.writer() {
            return Ok(Step::wait("Switching", format!("waiting for pod {pod} to go")));
        }
        if let Some((member, database)) = operation.member.as_ref().zip(operation.database.as_ref()) {
            let earlier = self.children.lineage.clone().unwrap_or_default();
            let upgraded_from = match operation.kind {
                Kind::Upgrade if earlier.id == operation.uid => earlier.upgraded_from,
                Kind::Upgrade => Record::read(self.cluster, self.store).database,
                _ => None,
            };
            self.reset_patroni(&Lineage { id: operation.uid.clone(), upgraded_from }, member, database)?;
        }
        self.raise_version(operation)?;
        (self.ledger.configuration, self.ledger.users, self.ledger.last_standing) = (None, None, None);
        Ok(Step::Next(Phase::Starting))
    }

    /// Has Patroni forget the old data, and wait for `member` to lead with the new.
    fn reset_patroni(&mut self, lineage: &Lineage, member: &str, database: &str) -> Flow<()> {
        let (cluster, store) = (self.cluster, &mut *self.store);
        let config = json!({ANNOTATION: json!(lineage).to_string(), "initialize": database, "history": null});
        store.annotate(ChildKind::ConfigMap, &cluster.child(CONFIG), &config)?;
        for name in patroni::state(cluster).map(|map| map.name) {
            let keys = store.get(ChildKind::ConfigMap, &name).into_iter().flat_map(|map| map.annotations().keys());
            let patronis = keys.filter(|key| !key.contains('/'));
            let mut annotations: Value = patronis.map(|key| (key.clone(), Value::Null)).collect();
            if name == patroni::lock(cluster).name {
                merge(&mut annotations, election::reservation(member, None));
            }
            store.annotate(ChildKind::ConfigMap, &name, &annotations)?;
        }
        Ok(())
    }
}
