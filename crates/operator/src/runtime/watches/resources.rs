//! The watch on a controller's own resources, which keeps the index of their claims.

use std::{collections::BTreeSet, sync::Arc};

use futures::{StreamExt, future::BoxFuture};
use kube::{
    ResourceExt,
    api::DynamicObject,
    runtime::watcher::{Config, Event},
};
use tokio::sync::Notify;
use trueup_reconcile::Read;

use super::{
    Wakeups, Watches,
    listing::{self, OnFailure},
    urgently,
};
use crate::{
    runtime::{
        claims::{Claim, Key, Topic},
        controller::Controller,
        inbox::Wakeup,
        requests,
    },
    telemetry::{METRICS, READINESS},
};

/// Objects are listed this many at a time, as they take much memory while they are parsed.
pub(super) const PAGE: u32 = 50;

impl Watches {
    /// Records the claims of a controller's resources once. A failure is left for the watch to report.
    pub fn list<C: Controller>(&self, controller: Arc<C>) -> BoxFuture<'static, ()> {
        let (watches, read) =
            (self.clone(), Read { namespace: self.namespace.clone(), ..Read::cluster_wide(C::resource()) });
        Box::pin(async move {
            let listed = requests::read(&watches.context.kube, &read).await.and_then(|reply| reply.objects());
            for resource in listed.into_iter().flatten() {
                watches.record(&*controller, &resource);
            }
        })
    }

    /// Notifies `listed` once it knows them all. They are untyped, so that one that is malformed cannot fail the list.
    pub fn resources<C: Controller>(&self, controller: Arc<C>, listed: Arc<Notify>) -> Wakeups {
        let watches = self.clone();
        let mut unlisted: BTreeSet<Key> = BTreeSet::new();
        let follow = move |event: Event<DynamicObject>| {
            let claims = &watches.context.claims;
            let key = |resource: &DynamicObject| Key::of(C::KIND, &resource.metadata);
            let wakeups = match &event {
                Event::Init => {
                    unlisted = claims.of_kind(C::KIND);
                    Vec::new()
                }
                Event::InitApply(resource) => {
                    unlisted.remove(&key(resource));
                    watches.record(&*controller, resource);
                    Vec::new()
                }
                Event::InitDone => {
                    let known = claims.all();
                    for key in &unlisted {
                        claims.remove(key);
                    }
                    listed.notify_one();
                    READINESS.granted();
                    tracing::info!("watching {}", C::resource().plural);
                    urgently(known)
                }
                Event::Apply(resource) => {
                    let own = (key(resource), Wakeup::Resource(resource.resource_version().unwrap_or_default()));
                    urgently(watches.record(&*controller, resource)).into_iter().chain([own]).collect()
                }
                Event::Delete(resource) => urgently(&claims.remove(&key(resource)) | &[key(resource)].into()),
            };
            watches.needs_nodes.send_replace(claims.anybody_cares_about(&Topic::Nodes));
            METRICS.watched(C::KIND, &event, |resource| controller.serves(resource));
            wakeups
        };
        let (kind, config) = (C::resource(), Config::default().page_size(PAGE));
        listing::events(self.api(&kind), config, OnFailure::Warn(kind.plural)).map(follow).boxed()
    }

    fn record<C: Controller>(&self, controller: &C, resource: &DynamicObject) -> BTreeSet<Key> {
        let claim = if controller.serves(resource) { controller.claim(resource) } else { Claim::default() };
        self.context.claims.insert(C::KIND, resource, claim)
    }
}
