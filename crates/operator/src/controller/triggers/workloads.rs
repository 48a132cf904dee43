//! The watches on what every rollout depends on: sets, pods, disruption budgets and nodes.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, RandomState},
};

use futures::{StreamExt, stream};
use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        apps::v1::StatefulSet,
        core::v1::{Node, Pod},
        policy::v1::PodDisruptionBudget,
    },
};
use kube::{
    Api, Resource, ResourceExt,
    api::PartialObjectMeta,
    runtime::watcher::{Config, Event},
};

use super::{Triggers, Watches, events};
use crate::{
    api::Object,
    controller::{
        Key, Name,
        changes::{Change, changes},
        claims::Topic,
        heartbeats::Heartbeats,
    },
    engine::{POD_NAME_LABEL, sets::split_name},
    lean::LeanPod,
    rollout::is_exposed,
};

impl Watches {
    pub fn sets(&self) -> Triggers {
        let Self { claims, mirrors, counts, .. } = self.clone();
        let follow = move |change: Change<StatefulSet>| {
            let Change::Of { object: mut set, exists } = change else {
                counts.forget_all();
                mirrors.doubt_sets();
                return claims.all();
            };
            let keys = &claims.claimants(&set.metadata) | &claims.interested_in(&Topic::Set(Name::of(&set.metadata)));
            let is_exposed = !keys.is_empty() && is_exposed(&set.metadata);
            set.metadata.managed_fields = None;
            let needs_a_look = |key: &Key| (is_exposed && counts.forget(key)) | mirrors.see_set(key, &set, exists);
            keys.into_iter().filter(needs_a_look).collect()
        };
        changes(self.api(), None).map(follow).boxed()
    }

    pub fn pods(&self) -> Triggers {
        let (Self { claims, mirrors, .. }, mut heartbeats) = (self.clone(), Heartbeats::default());
        let follow = move |change: Change<LeanPod>| {
            let Change::Of { object, exists } = change else {
                heartbeats = Heartbeats::default();
                mirrors.doubt_sets();
                return claims.all();
            };
            let pod = Pod::from(object);
            let name = Name::of(&pod.metadata);
            let (set, _) = split_name(&name.name).unwrap_or_default();
            let keys = claims.interested_in(&Topic::Set(name.sibling(set)));
            if keys.is_empty() || !exists {
                heartbeats.forget(&pod.metadata);
            } else if heartbeats.is_mere_heartbeat(&pod.metadata) {
                // A mirror needs the new version all the same.
                return keys
                    .into_iter()
                    .filter(|key| mirrors.follows(key) && mirrors.see_pod(key, &pod, exists))
                    .collect();
            }
            keys.into_iter().filter(|key| mirrors.see_pod(key, &pod, exists)).collect()
        };
        changes(self.api(), Some(POD_NAME_LABEL)).map(follow).boxed()
    }

    pub fn budgets(&self) -> Triggers {
        let (Self { claims, mirrors, .. }, mut listed) = (self.clone(), Vec::<Name>::new());
        let follow = move |event: Event<PartialObjectMeta<PodDisruptionBudget>>| {
            let exists = !matches!(event, Event::Delete(_));
            match event {
                Event::Apply(budget) | Event::Delete(budget) => {
                    let name = Name::of(&budget.metadata);
                    mirrors.see_budget(name.clone(), exists);
                    let held_up = claims.interested_in(&Topic::Budgets(name.namespace.clone()));
                    return &(&held_up | &claims.owners(&budget.metadata)) | &claims.interested_in(&Topic::Child(name));
                }
                Event::Init => listed.clear(),
                Event::InitApply(budget) => listed.push(Name::of(&budget.metadata)),
                Event::InitDone => {
                    mirrors.see_budgets(listed.drain(..));
                    // A list doesn't show what was deleted while the watch was down.
                    return claims.all();
                }
            }
            BTreeSet::new()
        };
        events(self.api(), Config::default(), "poddisruptionbudgets".into()).map(follow).boxed()
    }

    pub(super) fn api<K: Object + Resource<Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        self.namespace.as_ref().map_or_else(|| Api::all(self.kube.client.clone()), |name| self.kube.api(name))
    }

    /// Runs only while a resource cares, so that an operator with none needs no rights outside its namespace.
    pub fn nodes(&self) -> Triggers {
        let spell = async |watches: Self| {
            let mut needed = watches.needs_nodes.subscribe();
            needed.wait_for(|needed| *needed).await.ok()?;
            let needless = async move { needed.wait_for(|needed| !needed).await.is_ok() };
            Some((watches.node_changes().take_until(needless), watches))
        };
        stream::unfold(self.clone(), spell).flatten().boxed()
    }

    fn node_changes(&self) -> Triggers {
        let api: Api<Node> = Api::all(self.kube.client.clone());
        let claims = self.claims.clone();
        let hasher = RandomState::new();
        let mut known: HashMap<String, u64> = HashMap::new();
        let follow = move |event: Event<Node>| {
            // Nodes report in often. Losing readiness shows as a taint, so labels and spec say all that matters.
            let mut is_changed = |node: &Node| {
                let digest = hasher.hash_one((node.labels(), serde_json::json!(node.spec).to_string()));
                known.insert(node.name_any(), digest) != Some(digest)
            };
            let matters = match event {
                Event::Apply(node) => is_changed(&node),
                Event::InitApply(node) => {
                    is_changed(&node);
                    false
                }
                Event::Delete(node) => known.remove(&node.name_any()).is_some(),
                Event::Init => {
                    known.clear();
                    false
                }
                Event::InitDone => true,
            };
            if matters { claims.interested_in(&Topic::Nodes) } else { BTreeSet::new() }
        };
        events(api, Config::default(), "nodes".into()).map(follow).boxed()
    }
}
