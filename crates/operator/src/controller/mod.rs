//! What every controller shares: one index of who cares about what, one set of watches, and the loop that runs passes,
//! retries them and stores their reports. A controller adds only what is particular to its resource.

mod changes;
mod claims;
mod failures;
mod heartbeats;
mod queue;
mod triggers;
mod watch;
mod worker;

use std::{collections::HashMap, sync::Arc};

pub use claims::{Claim, Claims, Key, Name};
use futures::{
    StreamExt,
    future::{BoxFuture, join, join_all},
    stream,
};
use jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::sync::{
    Notify,
    mpsc::{UnboundedSender, unbounded_channel},
    oneshot,
};
pub use watch::{Audience, Watch};

use self::{
    triggers::{Triggers, Watches},
    worker::Worker,
};
use crate::{ApiError, Kube, lease::Leases, mirror::Mirrors, rollout::Counts, status::Report};

pub trait Controller: Send + Sync + 'static {
    /// The kind of its resource.
    const KIND: &'static str;
    /// Whether it has the engine roll StatefulSets. If no controller does, they are not watched.
    const ROLLS: bool = true;

    fn resource() -> ApiResource;

    /// Whether this resource is ours to look after. Nothing is ever written to one that is not.
    fn serves(&self, _object: &DynamicObject) -> bool {
        true
    }

    fn claim(&self, object: &DynamicObject) -> Claim;

    /// What to watch besides its resources, and the StatefulSets, pods, budgets and nodes of their rollouts.
    fn watches(&self) -> Vec<Watch> {
        Vec::new()
    }

    /// Whether to keep a mirror of this resource and its sets. Its passes must then call no application.
    fn is_mirrored(_claim: &Claim, _object: &DynamicObject) -> bool {
        false
    }

    /// What the mirror says, if that spares a pass.
    fn glance(&self, _key: &Key) -> Option<Glance> {
        None
    }

    /// Does all that can be done without waiting. Returns nothing if there is nothing to report until the resource
    /// next changes. It is dropped where it stands if the Lease runs out, so it must spawn no request that changes anything.
    fn pass(&self, key: &Key) -> impl Future<Output = Result<Option<Conclusion>, ApiError>> + Send;

    /// Whether this calls for another pass as soon as it is stored. Otherwise the watch brings that pass.
    fn goes_on(_conclusion: &Conclusion) -> bool {
        false
    }

    /// That pass. It runs beside the write, and may act only once `stored` has given the server's reply.
    fn go_on(
        &self,
        _key: &Key,
        _before: DynamicObject,
        _stored: oneshot::Receiver<DynamicObject>,
    ) -> impl Future<Output = Result<Option<Conclusion>, ApiError>> + Send {
        async { Ok(None) }
    }

    /// Drops what it keeps in memory about a resource that has gone.
    fn forget(&self, _key: &Key) {}

    /// What to report when its passes keep failing.
    fn failure(object: &DynamicObject, error: &ApiError) -> Report {
        Report::failure(object, error)
    }
}

/// How a pass ended.
pub struct Conclusion {
    /// The resource, as the pass last read it.
    pub object: DynamicObject,
    pub report: Report,
    /// When to look again even if no watch says so.
    pub wake_at: Option<Timestamp>,
}

pub enum Glance {
    Enough(Box<Conclusion>),
    /// Nothing needs doing before this time.
    Later(Timestamp),
}

/// Runs controllers side by side, for one namespace or for all.
pub struct Manager {
    kube: Kube,
    claims: Arc<Claims>,
    mirrors: Arc<Mirrors>,
    watches: Watches,
    first_lists: Vec<BoxFuture<'static, ()>>,
    triggers: Vec<Triggers>,
    queues: HashMap<&'static str, UnboundedSender<Name>>,
    workers: Vec<BoxFuture<'static, ()>>,
    rolls: bool,
}

impl Manager {
    pub fn new(
        kube: Kube,
        namespace: Option<String>,
        claims: Arc<Claims>,
        mirrors: Arc<Mirrors>,
        counts: Arc<Counts>,
    ) -> Self {
        let watches = Watches::new(kube.clone(), namespace, claims.clone(), mirrors.clone(), counts);
        let (first_lists, triggers, queues, workers) = Default::default();
        Self { kube, claims, mirrors, watches, first_lists, triggers, queues, workers, rolls: false }
    }

    /// Its passes run only under these Leases.
    pub fn add<C: Controller>(&mut self, controller: C, leases: Arc<Leases>) {
        let (controller, listed) = (Arc::new(controller), Arc::new(Notify::new()));
        let (sender, names) = unbounded_channel();
        self.queues.insert(C::KIND, sender);
        self.triggers.push(self.watches.leases(leases.clone()));
        let worker =
            Worker::new(self.kube.clone(), self.claims.clone(), self.mirrors.clone(), leases, controller.clone());
        let all_known = listed.clone().notified_owned();
        self.workers.push(Box::pin(async move {
            all_known.await;
            queue::serve(names, |name, bell| worker.attend(name, bell)).await;
        }));
        self.first_lists.push(self.watches.list(controller.clone()));
        self.triggers.extend(controller.watches().into_iter().map(|watch| self.watches.declared(C::KIND, watch)));
        self.triggers.push(self.watches.resources(controller, listed));
        self.rolls |= C::ROLLS;
    }

    /// It may be dropped at any point.
    pub async fn run(mut self) {
        // Each worker waits for the list of its own kind, but a rival may be of another.
        if self.workers.len() > 1 {
            join_all(self.first_lists).await;
        }
        if self.rolls {
            let watches = &self.watches;
            self.triggers.extend([watches.sets(), watches.pods(), watches.budgets(), watches.nodes()]);
        }
        let queues = self.queues;
        let route = stream::select_all(self.triggers).flat_map(stream::iter).for_each(|key| {
            // A worker outlives the watches, so its queue is open.
            let _ = queues.get(key.kind).map(|queue| queue.send(key.name));
            async {}
        });
        join(route, join_all(self.workers)).await;
    }
}

/// Reads a resource live. Untyped, as it must be readable even when it is malformed.
pub async fn get(kube: &Kube, resource: &ApiResource, name: &Name) -> Result<Option<DynamicObject>, ApiError> {
    let api = kube.untyped(&name.namespace, resource);
    kube.send(format!("read {} {}", resource.kind, name.name), api.get_opt(&name.name)).await
}

/// A status that cannot be read is an error and never a blank: it may record a debt.
pub fn status_of<S: DeserializeOwned + Default>(kind: &str, object: &DynamicObject) -> Result<S, ApiError> {
    let what = || format!("read the status of {kind} {}", object.metadata.name.as_deref().unwrap_or_default());
    let status =
        Option::deserialize(&object.data["status"]).map_err(|error| ApiError::new(what(), error.to_string()))?;
    Ok(status.unwrap_or_default())
}
