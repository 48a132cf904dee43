//! The watches. They say which resource to look at, and keep the mirrors up to date.

mod workloads;

use std::{collections::BTreeSet, fmt::Debug, future::ready, sync::Arc};

use futures::{
    FutureExt, Stream, StreamExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{
    Api, Resource,
    api::{ApiResource, DynamicObject, ListParams, PartialObjectMeta},
    runtime::{
        WatchStreamExt,
        watcher::{self, Config, Event, watcher},
    },
};
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, watch};

use super::{Claim, Claims, Controller, Key, Watch, claims::Topic};
use crate::{Kube, lease::Leases, metrics::METRICS, mirror::Mirrors, rollout::Counts};

/// Resources are listed this many at a time, as they take much memory while they are parsed.
const PAGE: u32 = 50;

/// Batches of resources to look at.
pub type Triggers = BoxStream<'static, BTreeSet<Key>>;

#[derive(Clone)]
pub struct Watches {
    kube: Kube,
    namespace: Option<String>,
    claims: Arc<Claims>,
    mirrors: Arc<Mirrors>,
    counts: Arc<Counts>,
    needs_nodes: watch::Sender<bool>,
}

impl Watches {
    pub fn new(
        kube: Kube,
        namespace: Option<String>,
        claims: Arc<Claims>,
        mirrors: Arc<Mirrors>,
        counts: Arc<Counts>,
    ) -> Self {
        Self { kube, namespace, claims, mirrors, counts, needs_nodes: watch::Sender::new(false) }
    }

    /// A watch that the controller of `kind` asked for.
    pub fn declared(&self, kind: &'static str, watch: Watch) -> Triggers {
        let Watch { resource, labels, audience, is_cluster_wide, is_optional } = watch;
        let (client, claims) = (self.kube.client.clone(), self.claims.clone());
        let api: Api<PartialObjectMeta<DynamicObject>> = match &self.namespace {
            Some(namespace) if !is_cluster_wide => Api::namespaced_with(client, namespace, &resource),
            _ => Api::all_with(client, &resource),
        };
        let follow = move |event: Event<PartialObjectMeta<DynamicObject>>| match event {
            Event::Apply(object) | Event::Delete(object) => audience.of(kind, &claims, &object.metadata),
            Event::Init | Event::InitApply(_) => BTreeSet::new(),
            Event::InitDone => claims.all().into_iter().filter(|key| key.kind == kind).collect(),
        };
        let config = Config { label_selector: labels, ..Config::default() };
        if is_optional {
            patiently(watcher(api, config)).filter_map(|event| ready(event.ok())).map(follow).boxed()
        } else {
            events(api, config, resource.plural).map(follow).boxed()
        }
    }

    /// It brings no pass, but tells when another operator asks for a Lease or lets go of one.
    pub fn leases(&self, leases: Arc<Leases>) -> Triggers {
        let config = Config::default().fields(&format!("metadata.name={}", leases.name));
        let follow = move |event: Event<Lease>| {
            if let Event::Apply(lease) | Event::InitApply(lease) | Event::Delete(lease) = event {
                leases.saw(&lease);
            }
            BTreeSet::new()
        };
        events(self.api(), config, "leases".into()).map(follow).boxed()
    }

    /// Records the claims of a controller's resources once. A failure is left for the watch to report.
    pub fn list<C: Controller>(&self, controller: Arc<C>) -> BoxFuture<'static, ()> {
        let (watches, api) = (self.clone(), self.untyped(&C::resource()));
        async move {
            let listed =
                watches.kube.send(format!("list {}", C::resource().plural), api.list(&ListParams::default())).await;
            for object in listed.into_iter().flatten() {
                watches.record(&*controller, &object);
            }
        }
        .boxed()
    }

    /// Notifies `listed` once it knows them all.
    pub fn resources<C: Controller>(&self, controller: Arc<C>, listed: Arc<Notify>) -> Triggers {
        let watches = self.clone();
        let mut unlisted: BTreeSet<Key> = BTreeSet::new();
        let follow = move |event: Event<DynamicObject>| {
            let (claims, key) = (&watches.claims, |object: &DynamicObject| Key::of(C::KIND, &object.metadata));
            let keys = match &event {
                Event::Init => {
                    unlisted = claims.all().into_iter().filter(|key| key.kind == C::KIND).collect();
                    BTreeSet::new()
                }
                Event::InitApply(object) => {
                    unlisted.remove(&key(object));
                    watches.mirrors.forget(&key(object));
                    watches.record(&*controller, object);
                    BTreeSet::new()
                }
                Event::InitDone => {
                    for key in &unlisted {
                        watches.forget(key);
                    }
                    listed.notify_one();
                    tracing::info!("watching {}", C::resource().plural);
                    claims.all()
                }
                Event::Apply(object) => watches.record(&*controller, object).into_iter().chain([key(object)]).collect(),
                Event::Delete(object) => watches.forget(&key(object)),
            };
            watches.needs_nodes.send_replace(claims.anybody_cares_about(&Topic::Nodes));
            METRICS.watched(C::KIND, &event, |object| controller.serves(object));
            keys
        };
        let events = events(self.untyped(&C::resource()), Config::default().page_size(PAGE), C::resource().plural);
        events.map(|event| event.modify(|object| object.metadata.managed_fields = None)).map(follow).boxed()
    }

    fn record<C: Controller>(&self, controller: &C, object: &DynamicObject) -> BTreeSet<Key> {
        let claim = if controller.serves(object) { controller.claim(object) } else { Claim::default() };
        let key = Key::of(C::KIND, &object.metadata);
        if C::is_mirrored(&claim, object) {
            self.mirrors.follow(key, object, &claim.spec.stateful_sets);
        } else {
            self.mirrors.forget(&key);
        }
        self.claims.insert(C::KIND, object, claim)
    }

    fn forget(&self, key: &Key) -> BTreeSet<Key> {
        self.mirrors.forget(key);
        self.claims.remove(key).into_iter().chain([key.clone()]).collect()
    }

    /// Untyped, so that one malformed resource cannot fail the list.
    fn untyped(&self, resource: &ApiResource) -> Api<DynamicObject> {
        self.kube.untyped_in(self.namespace.as_deref(), resource)
    }
}

fn events<K>(api: Api<K>, config: Config, plural: String) -> BoxStream<'static, Event<K>>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let log = move |error: watcher::Error| {
        METRICS.watch_failed(&plural);
        match error {
            watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404 => {
                tracing::warn!("the cluster has no {plural}; apply what `trueup crds` prints for these --controllers");
            }
            watcher::Error::InitialListFailed(kube::Error::Api(status)) => {
                tracing::warn!("could not list {plural}: {}", status.message);
            }
            error => tracing::warn!("could not watch {plural}: {error}"),
        }
    };
    patiently(watcher(api, config)).filter_map(move |event| ready(event.map_err(&log).ok())).boxed()
}

/// Backs off from failures. Each attempt to list begins with an `Init`, which kube's backoff would take for a success, so
/// that is held back until the attempt has worked.
fn patiently<K>(
    events: impl Stream<Item = watcher::Result<Event<K>>>,
) -> impl Stream<Item = watcher::Result<Event<K>>> {
    let mut held: Option<Event<K>> = None;
    let defer = move |event: Event<K>| {
        let is_init = matches!(event, Event::Init);
        let earlier = std::mem::replace(&mut held, is_init.then_some(Event::Init));
        ready(Ok((!is_init).then(|| stream::iter(earlier.into_iter().chain([event]).map(Ok)))))
    };
    events.try_filter_map(defer).default_backoff().try_flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_list_that_works_is_announced() {
        let events =
            [Ok(Event::Init), Err(watcher::Error::NoResourceVersion), Ok(Event::Init), Ok(Event::<()>::InitDone)];
        let told: Vec<String> = patiently(stream::iter(events)).map(|event| format!("{event:?}")).collect().await;
        assert_eq!(told, ["Err(NoResourceVersion)", "Ok(Init)", "Ok(InitDone)"]);
    }
}
