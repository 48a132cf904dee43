//! The watches on what every rollout depends on: sets, pods, disruption budgets and nodes.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
};

use futures::{StreamExt, stream};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Node, Pod},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, ObjectMeta},
    runtime::watcher::{Config, Event},
};
use serde::Deserialize;
use serde_json::json;
use trueup_api::names::POD_NAME_LABEL;
use trueup_reconcile::{Name, split_pod_name};

use super::{
    Metadata, Wakeups, Watches, each,
    from_now::{Change, changes},
    listing::{self, OnFailure},
    urgently,
};
use crate::runtime::{
    claims::Topic,
    inbox::Wakeup,
    nodes,
    pod_digest::{PodDigest, Urgency, digest},
    without_managed_fields::BarePod,
};

/// What tells an edit of a StatefulSet from a change to its counts of pods.
#[derive(Clone, Deserialize)]
struct SetHead {
    metadata: ObjectMeta,
    #[serde(default)]
    status: Observed,
}

#[derive(Clone, Default, Deserialize, Hash)]
#[serde(rename_all = "camelCase")]
struct Observed {
    observed_generation: Option<i64>,
    update_revision: Option<String>,
}

impl SetHead {
    /// The managed fields count, as they decide whether the next apply would reset the replicas.
    fn digest(mut self) -> u64 {
        self.metadata.resource_version = None;
        if let Some(entries) = &mut self.metadata.managed_fields {
            entries.retain(|entry| entry.subresource.as_deref() != Some("status"));
        }
        digest((json!(self.metadata), self.status))
    }
}

impl Watches {
    pub fn sets(&self) -> Wakeups {
        let (context, mut claimed) = (self.context.clone(), HashMap::<Name, u64>::new());
        let follow = move |change: Change<SetHead>| {
            let claims = &context.claims;
            let Change::Of { object: set, exists } = change else {
                claimed.clear();
                return urgently(claims.all());
            };
            let name = Name::of(&set.metadata);
            let keys = &claims.claimants(&set.metadata) | &claims.interested_in(&Topic::Set(name.clone()));
            if keys.is_empty() || !exists {
                claimed.remove(&name);
                return urgently(keys);
            }
            let digest = set.digest();
            let is_edited = claimed.insert(name, digest) != Some(digest);
            each(keys, &Wakeup::Other(if is_edited { Urgency::Urgent } else { Urgency::Progress }))
        };
        let kind = ApiResource::erase::<StatefulSet>(&());
        changes(&self.context.kube, kind, self.namespace.as_deref(), None, |set: &SetHead| &set.metadata)
            .map(follow)
            .boxed()
    }

    pub fn pods(&self) -> Wakeups {
        let context = self.context.clone();
        let follow = move |change: Change<BarePod>| {
            let Change::Of { object, exists } = change else { return urgently(context.claims.all()) };
            let pod = Pod::from(object);
            let name = Name::of(&pod.metadata);
            let (set, _) = split_pod_name(&name.name).unwrap_or_default();
            let keys = context.claims.interested_in(&Topic::Set(name.sibling(set)));
            let digest = if exists && !keys.is_empty() { PodDigest::of(&pod) } else { PodDigest::default() };
            each(keys, &Wakeup::Pod(name.name, digest))
        };
        let (kind, namespace) = (ApiResource::erase::<Pod>(&()), self.namespace.as_deref());
        changes(&self.context.kube, kind, namespace, Some(POD_NAME_LABEL), |pod: &BarePod| &pod.metadata)
            .map(follow)
            .boxed()
    }

    pub fn budgets(&self) -> Wakeups {
        let (context, mut listed) = (self.context.clone(), BTreeSet::<Name>::new());
        let follow = move |event: Event<Metadata>| {
            let (claims, exists) = (&context.claims, !matches!(event, Event::Delete(_)));
            urgently(match event {
                Event::Apply(budget) | Event::Delete(budget) => {
                    let name = Name::of(&budget.metadata);
                    claims.saw_budget(name.clone(), exists);
                    let held_up = claims.interested_in(&Topic::Budgets(name.namespace.clone()));
                    &(&held_up | &claims.owners(&budget.metadata)) | &claims.interested_in(&Topic::Child(name))
                }
                Event::Init => {
                    listed.clear();
                    BTreeSet::new()
                }
                Event::InitApply(budget) => {
                    listed.insert(Name::of(&budget.metadata));
                    BTreeSet::new()
                }
                // A list doesn't show what was deleted while the watch was down.
                Event::InitDone => {
                    claims.listed_budgets(mem::take(&mut listed));
                    claims.all()
                }
            })
        };
        let kind = ApiResource::erase::<PodDisruptionBudget>(&());
        listing::events(self.api(&kind), Config::default(), OnFailure::Warn(kind.plural)).map(follow).boxed()
    }

    /// Runs only while a resource cares, so that an operator with none needs no rights outside its namespace.
    pub fn nodes(&self) -> Wakeups {
        let while_needed = async |watches: Self| {
            let mut needed = watches.needs_nodes.subscribe();
            needed.wait_for(|needed| *needed).await.ok()?;
            let context = watches.context.clone();
            // If nobody answers, the watch's own failures say more.
            while context.nodes.may_be_read(&context.kube).await.is_ok_and(|may| !may) {
                tokio::time::sleep(nodes::ASK_AGAIN).await;
            }
            let needless = async move {
                let _closed = needed.wait_for(|needed| !needed).await;
                context.nodes.replace(None);
            };
            Some((watches.node_changes().take_until(needless), watches))
        };
        stream::unfold(self.clone(), while_needed).flatten().boxed()
    }

    fn node_changes(&self) -> Wakeups {
        let (context, kind) = (self.context.clone(), ApiResource::erase::<Node>(&()));
        let api: Api<DynamicObject> = Api::all_with(context.kube.client.clone(), &kind);
        let mut listed = nodes::Listed::new();
        let follow = move |event: Event<DynamicObject>| {
            let matters = match event {
                Event::Apply(node) => context.nodes.saw(node.name_any(), Some(nodes::essentials(&node))),
                Event::Delete(node) => context.nodes.saw(node.name_any(), None),
                Event::Init => {
                    listed.clear();
                    false
                }
                Event::InitApply(node) => {
                    listed.insert(node.name_any(), nodes::essentials(&node));
                    false
                }
                Event::InitDone => {
                    context.nodes.replace(Some(mem::take(&mut listed)));
                    true
                }
            };
            if matters { urgently(context.claims.interested_in(&Topic::Nodes)) } else { Vec::new() }
        };
        listing::events(api, Config::default().page_size(super::resources::PAGE), OnFailure::Warn(kind.plural))
            .map(follow)
            .boxed()
    }
}
