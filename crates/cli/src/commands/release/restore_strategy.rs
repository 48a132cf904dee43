//! What `release` does to one StatefulSet, worked out before anything is changed.

use std::time::Duration;

use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::{
    ResourceExt,
    api::{ListParams, ObjectMeta, Patch, PatchParams},
    core::Selector,
    runtime::wait::await_condition,
};
use serde_json::{Value, json};
use trueup_api::{
    StatefulRollout, is_on_delete,
    names::{ADOPTED, EARLIER_STRATEGY, MANAGER},
};
use trueup_reconcile::json::replacing;

use crate::{
    field_managers,
    output::{remark, say},
    target::{NamespaceClient, Owner},
};

const CONTROLLER_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_NAMED_PODS: usize = 5;

pub struct StrategyRestore {
    set: StatefulSet,
    /// The strategy that the set is left with.
    strategy: Value,
    /// Who else claims the set, which is then left alone.
    other_claimant: Option<OtherClaimant>,
    /// The pods that Kubernetes would replace at once. Unknown while its controller has not seen the set's spec.
    old_pods: Option<Vec<String>>,
    /// The count that the rollout asked for.
    wanted_replicas: Option<u32>,
}

struct OtherClaimant {
    name: String,
    is_leaving: bool,
}

impl StrategyRestore {
    pub async fn prepare(
        namespace: &NamespaceClient,
        sets: &[String],
        rollout: Option<&StatefulRollout>,
    ) -> anyhow::Result<Vec<Self>> {
        let mut restores = Vec::new();
        for name in sets {
            let set = Box::pin(observed_set(namespace, name)).await?;
            let other_claimant = other_claimant(namespace, &set, rollout).await?;
            let partition = rollout.map_or(0, |rollout| rollout.spec.partition);
            let strategy =
                if other_claimant.is_some() { strategy_of(&set) } else { restored_strategy(&set, partition) };
            let wanted_replicas = rollout.and_then(|rollout| rollout.spec.replicas);
            let mut restore = Self { set, strategy, other_claimant, old_pods: Some(Vec::new()), wanted_replicas };
            if restore.lets_kubernetes_roll() {
                let pods = pods_of(namespace, &restore.set).await?;
                restore.old_pods = old_pods(&restore.set, &pods, &restore.strategy);
            }
            restores.push(restore);
        }
        Ok(restores)
    }

    pub fn lets_kubernetes_roll(&self) -> bool {
        strategy_of(&self.set)["type"] == "OnDelete" && self.strategy["type"] != "OnDelete"
    }

    /// What Kubernetes `would` or `will` do that the rollout was there to prevent.
    pub fn danger(&self, will: &str) -> Option<String> {
        let pods = match self.old_pods.as_deref() {
            Some([]) => return None,
            Some([pod]) => format!("old pod {pod}"),
            Some(pods) if pods.len() <= MAX_NAMED_PODS => format!("old pods {}", pods.join(", ")),
            Some(pods) => format!("{} old pods of {}", pods.len(), self.set.name_any()),
            None => format!("any old pods of {}, whose latest change it has not seen yet,", self.set.name_any()),
        };
        Some(format!("Kubernetes {will} replace {pods} with no drain"))
    }

    pub async fn dry_run(&self, namespace: &NamespaceClient) -> anyhow::Result<()> {
        if self.other_claimant.is_none() { self.patch(namespace, true).await } else { Ok(()) }
    }

    pub async fn perform(&self, namespace: &NamespaceClient) -> anyhow::Result<()> {
        if self.other_claimant.is_none() {
            self.patch(namespace, false).await?;
            self.drop_conditions(namespace).await;
            field_managers::disown(namespace, &self.set.name_any()).await?;
        }
        Ok(())
    }

    /// The set's controller drops them at its next write, and a set that keeps its strategy may see none for long.
    async fn drop_conditions(&self, namespace: &NamespaceClient) {
        let mut conditions = self.set.status.iter().flat_map(|status| status.conditions.iter().flatten());
        if self.lets_kubernetes_roll() || conditions.all(|condition| condition.status != "True") {
            return;
        }
        let (name, api, patch) =
            (self.set.name_any(), namespace.sets(), Patch::Merge(json!({"status": {"conditions": null}})));
        let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
        let what = format!("clear the conditions of StatefulSet {name}");
        if let Err(error) = namespace.kube.send(what, api.patch_status(&name, &params, &patch)).await {
            remark(&format!("warning: Helm sees the set as unfinished until its next change, as we {error}"));
        }
    }

    async fn patch(&self, namespace: &NamespaceClient, dry_run: bool) -> anyhow::Result<()> {
        let patch = Patch::Merge(json!({
            "metadata": {"uid": self.set.uid(), "annotations": {EARLIER_STRATEGY: null}, "labels": {ADOPTED: null}},
            "spec": {"updateStrategy": replacing(&json!(self.set.spec)["updateStrategy"], &self.strategy)},
        }));
        let (name, api) = (self.set.name_any(), namespace.sets());
        let params = PatchParams { dry_run, field_manager: Some(MANAGER.into()), ..PatchParams::default() };
        namespace.kube.send(format!("change StatefulSet {name}"), api.patch(&name, &params, &patch)).await?;
        Ok(())
    }

    pub fn report(&self, dry_run: bool) {
        let (name, kind) = (self.set.name_any(), self.strategy["type"].as_str().unwrap_or_default());
        let (is, stays, will) = if dry_run { ("would be", "would stay", "would") } else { ("is", "stays", "will") };
        if let Some(claimant) = &self.other_claimant {
            say(&format!("statefulset/{name} {stays} {kind}, as {} still claims it", claimant.name));
            if claimant.is_leaving {
                remark(&format!(
                    "warning: that is being deleted too; once it is gone, run `trueup release sts/{name} -n {}`",
                    self.set.namespace().unwrap_or_default()
                ));
            }
            return;
        }
        say(&format!("statefulset/{name} {is} {kind}"));
        if kind == "OnDelete" {
            remark(&format!("warning: it was OnDelete before it was adopted, so nothing {will} update its pods"));
        }
        if let Some(danger) = self.danger(will) {
            remark(&format!("warning: {danger}"));
        }
        let replicas = replicas_of(&self.set);
        if let Some(wanted) = self.wanted_replicas.filter(|wanted| *wanted != replicas) {
            remark(&format!("warning: it {is} left with {replicas} replicas, and the rollout asked for {wanted}"));
        }
        if self.wanted_replicas.is_some() {
            remark(&format!(
                "warning: a chart or manifest that states another count than {replicas} {will} scale it undrained"
            ));
        }
        // Only the mutating policies give a set conditions, and under them its chart needed no edit.
        if self.set.status.as_ref().is_none_or(|status| status.conditions.as_ref().is_none_or(Vec::is_empty)) {
            field_managers::advise(&self.set, &self.strategy);
        }
    }
}

/// Which pods are old shows only once the controller has seen the spec, so the controller gets a moment for that.
async fn observed_set(namespace: &NamespaceClient, name: &str) -> anyhow::Result<StatefulSet> {
    let set = namespace.set(name).await?;
    if revision_of(&set).is_some() {
        return Ok(set);
    }
    let is_observed = |set: Option<&StatefulSet>| set.is_none_or(|set| revision_of(set).is_some());
    let _ = tokio::time::timeout(CONTROLLER_TIMEOUT, await_condition(namespace.sets(), name, is_observed)).await;
    namespace.set(name).await
}

async fn other_claimant(
    namespace: &NamespaceClient,
    set: &StatefulSet,
    own: Option<&StatefulRollout>,
) -> anyhow::Result<Option<OtherClaimant>> {
    if let Some((owner, name)) = Owner::of(set) {
        return Ok(Some(OtherClaimant { name: format!("{}/{name}", owner.kind().to_lowercase()), is_leaving: false }));
    }
    let others =
        namespace.claimants(set).await?.into_iter().filter(|other| own.is_none_or(|own| own.uid() != other.uid()));
    let claimants = others.map(|other| OtherClaimant {
        name: format!("statefulrollout/{}", other.name_any()),
        is_leaving: other.metadata.deletion_timestamp.is_some(),
    });
    Ok(claimants.min_by_key(|claimant| claimant.is_leaving))
}

async fn pods_of(namespace: &NamespaceClient, set: &StatefulSet) -> anyhow::Result<Vec<ObjectMeta>> {
    let selector = Selector::try_from(set.spec.as_ref().map(|spec| spec.selector.clone()).unwrap_or_default())?;
    let (api, params) = (namespace.kube.api::<Pod>(&namespace.name), ListParams::default().labels_from(&selector));
    let pods = namespace.kube.send("list Pods".into(), api.list_metadata(&params)).await?;
    Ok(pods.into_iter().map(|pod| pod.metadata).collect())
}

fn strategy_of(set: &StatefulSet) -> Value {
    if is_on_delete(set) { json!({"type": "OnDelete"}) } else { json!(set.spec)["updateStrategy"].take() }
}

fn replicas_of(set: &StatefulSet) -> u32 {
    set.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(1).unsigned_abs()
}

fn revision_of(set: &StatefulSet) -> Option<&String> {
    set.status.as_ref().filter(|status| status.observed_generation == set.metadata.generation)?.update_revision.as_ref()
}

fn restored_strategy(set: &StatefulSet, partition: u32) -> Value {
    let current = strategy_of(set);
    if current["type"] != "OnDelete" {
        // Somebody has chosen another since.
        return current;
    }
    let earlier = set.annotations().get(EARLIER_STRATEGY).and_then(|text| serde_json::from_str::<Value>(text).ok());
    let mut strategy =
        earlier.filter(|earlier| earlier["type"].is_string()).unwrap_or_else(|| json!({"type": "RollingUpdate"}));
    if partition > 0 && strategy["type"] == "RollingUpdate" {
        if !strategy["rollingUpdate"].is_object() {
            strategy["rollingUpdate"] = json!({});
        }
        strategy["rollingUpdate"]["partition"] = partition.into();
    }
    strategy
}

/// The wanted pods from the partition up that are not on the set's revision, in the order that they would go.
fn old_pods(set: &StatefulSet, pods: &[ObjectMeta], strategy: &Value) -> Option<Vec<String>> {
    let (revision, prefix) = (revision_of(set)?, format!("{}-", set.name_any()));
    let start = set.spec.as_ref().and_then(|spec| spec.ordinals.as_ref()?.start).map_or(0, i64::from);
    let partition = strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
    let exposed = start.saturating_add(partition)..start + i64::from(replicas_of(set));
    let is_old = |pod: &&ObjectMeta| {
        let hash = pod.labels.as_ref().and_then(|labels| labels.get("controller-revision-hash"));
        pod.deletion_timestamp.is_none() && hash != Some(revision)
    };
    let ordinals = pods.iter().filter(is_old).filter_map(|pod| pod.name.as_ref()?.strip_prefix(&prefix)?.parse().ok());
    let mut ordinals: Vec<i64> = ordinals.filter(|ordinal| exposed.contains(ordinal)).collect();
    ordinals.sort_unstable();
    Some(ordinals.iter().rev().map(|ordinal| format!("{prefix}{ordinal}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(generation: i64, strategy: &str) -> StatefulSet {
        let spec = json!({
            "replicas": 3, "ordinals": {"start": 9}, "updateStrategy": {"type": strategy}, "selector": {}, "template": {},
        });
        let status = json!({"observedGeneration": 2, "replicas": 4, "updateRevision": "new"});
        let metadata = json!({"name": "web", "generation": generation});
        serde_json::from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap()
    }

    #[test]
    fn old_pods_count_from_the_partition_up_and_only_once_the_revision_is_known() {
        let pods = [(9, "old"), (10, "old"), (11, "new"), (12, "old")].map(|(ordinal, revision)| {
            let pod = json!({"name": format!("web-{ordinal}"), "labels": {"controller-revision-hash": revision}});
            serde_json::from_value(pod).unwrap()
        });
        let old = |set: StatefulSet, partition| old_pods(&set, &pods, &restored_strategy(&set, partition));
        assert_eq!(old(set(2, "OnDelete"), 0).unwrap(), ["web-10", "web-9"]);
        assert_eq!(old(set(2, "OnDelete"), 1).unwrap(), ["web-10"]);
        assert_eq!(old(set(2, "OnDelete"), 2), Some(Vec::new()));
        assert_eq!(old(set(3, "OnDelete"), 2), None);
    }

    #[test]
    fn a_strategy_that_somebody_chose_since_is_kept_as_it_is() {
        assert_eq!(restored_strategy(&set(2, "RollingUpdate"), 2), json!({"type": "RollingUpdate"}));
    }
}
