//! The watches. They only say which resource to look at, and how soon.

mod from_now;
mod listing;
mod resources;
mod workloads;

use std::{collections::BTreeSet, sync::Arc};

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{
    Api, Resource,
    api::{ApiResource, DynamicObject, PartialObjectMeta},
    runtime::watcher::{Config, Event},
};
use tokio::sync::watch;

use self::listing::OnFailure;
use super::{claims::Key, inbox::Wakeup, lease::Leases, pass::Context, pod_digest::Urgency, watch::Watch};

/// In batches, one for each event.
pub type Wakeups = BoxStream<'static, Vec<(Key, Wakeup)>>;

type Metadata = PartialObjectMeta<DynamicObject>;

#[derive(Clone)]
pub struct Watches {
    context: Arc<Context>,
    namespace: Option<String>,
    needs_nodes: watch::Sender<bool>,
}

impl Watches {
    pub fn new(context: Arc<Context>, namespace: Option<String>) -> Self {
        Self { context, namespace, needs_nodes: watch::Sender::new(false) }
    }

    /// A watch that the controller of `kind` asked for.
    pub fn declared(&self, kind: &'static str, watch: Watch) -> Wakeups {
        let Watch { resource, labels, audience, is_cluster_wide, is_optional } = watch;
        let context = self.context.clone();
        let api: Api<Metadata> =
            if is_cluster_wide { Api::all_with(context.kube.client.clone(), &resource) } else { self.api(&resource) };
        let follow = move |event: Event<Metadata>| match event {
            Event::Apply(object) | Event::Delete(object) => {
                urgently(audience.of(kind, &context.claims, &object.metadata))
            }
            Event::Init | Event::InitApply(_) => Vec::new(),
            Event::InitDone => urgently(context.claims.of_kind(kind)),
        };
        let on_failure = if is_optional { OnFailure::KeepQuiet } else { OnFailure::Warn(resource.plural) };
        listing::events(api, Config { label_selector: labels, ..Config::default() }, on_failure).map(follow).boxed()
    }

    /// It brings no pass, but tells when another operator asks for a Lease or lets go of one.
    pub fn leases(&self, leases: Arc<Leases>) -> Wakeups {
        let config = Config::default().fields(&format!("metadata.name={}", leases.name));
        let follow = move |event: Event<DynamicObject>| {
            if let Event::Apply(lease) | Event::InitApply(lease) | Event::Delete(lease) = event
                && let Ok(lease) = lease.try_parse()
            {
                leases.saw(&lease);
            }
            Vec::new()
        };
        let api = self.api(&ApiResource::erase::<Lease>(&()));
        listing::events(api, config, OnFailure::Warn("leases".into())).map(follow).boxed()
    }

    /// For the namespace that the operator serves, or for all. Few types stand in for all kinds, as kube's watcher is
    /// compiled anew for each.
    fn api<K: Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>>(
        &self,
        kind: &ApiResource,
    ) -> Api<K> {
        let client = self.context.kube.client.clone();
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, kind),
            None => Api::all_with(client, kind),
        }
    }
}

fn each(keys: BTreeSet<Key>, wakeup: &Wakeup) -> Vec<(Key, Wakeup)> {
    keys.into_iter().map(|key| (key, wakeup.clone())).collect()
}

fn urgently(keys: BTreeSet<Key>) -> Vec<(Key, Wakeup)> {
    each(keys, &Wakeup::Other(Urgency::Urgent))
}
