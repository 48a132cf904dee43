//! One pass over one resource. All its reads go through the [`Cache`], and all its changes through an [`Act`], which
//! cannot be had on the strength of a stale reply.

use std::{
    future::ready,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use futures::future::try_join_all;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Resource, ResourceExt,
    api::{ApiResource, DynamicObject},
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use trueup_cluster::Kube;
use trueup_health::Grace;
use trueup_reconcile::{ApiError, Event, Flow, Io, Name, Read, Request, Response, Stop, Write};

use super::{
    cache::{Cache, Freshness},
    claims::{Claims, Key},
    events,
    inbox::Seen,
    nodes::Nodes,
    pod_digest::PodDigest,
    requests::{self, Built, Reply},
};

/// What all passes share.
pub struct Context {
    pub kube: Kube,
    pub claims: Claims,
    pub nodes: Nodes,
    pub grace: Grace,
}

impl Context {
    pub fn new(kube: Kube) -> Self {
        Self { kube, claims: Claims::default(), nodes: Nodes::default(), grace: Grace::default() }
    }
}

/// Why a pass has no report.
#[derive(Debug)]
pub enum Abort {
    Failed(ApiError),
    /// It cannot go on from what it has read. That is no fault, and it is made again from live reads.
    Outdated,
}

impl From<ApiError> for Abort {
    fn from(error: ApiError) -> Self {
        Self::Failed(error)
    }
}

impl Abort {
    /// For a command, which has no next pass.
    pub fn into_error(self) -> ApiError {
        match self {
            Self::Failed(error) => error,
            Self::Outdated => ApiError::new("read the resource", "it changed meanwhile; try again"),
        }
    }
}

pub struct Pass<'a> {
    pub context: &'a Context,
    pub kind: ApiResource,
    pub name: Name,
    kind_name: &'static str,
    state: Mutex<State>,
}

struct State {
    /// As the pass read it, or has written it since.
    resource: Arc<DynamicObject>,
    cache: Cache,
    /// No live reply is older.
    read_at: Timestamp,
    may_use_stale: bool,
    has_used_stale: bool,
    seen: Seen,
}

/// What a pass leaves for the loop that runs it.
pub(super) struct Ended {
    pub cache: Cache,
    pub seen: Seen,
}

impl<'a> Pass<'a> {
    /// For a command, which has read the resource itself, or has made it up.
    pub fn over(context: &'a Context, kind_name: &'static str, kind: ApiResource, resource: DynamicObject) -> Self {
        let name = Name::of(&resource.metadata);
        let state = State {
            resource: Arc::new(resource),
            cache: Cache::default(),
            read_at: Timestamp::now(),
            may_use_stale: false,
            has_used_stale: false,
            seen: Seen::default(),
        };
        Self { context, kind, name, kind_name, state: Mutex::new(state) }
    }

    /// Reads the resource. Nothing, if it is gone.
    pub(super) async fn begin(
        context: &'a Context,
        kind: ApiResource,
        key: &Key,
        cache: Cache,
        allowed: Freshness,
    ) -> Result<Option<Self>, ApiError> {
        let unread = DynamicObject::new(&key.name.name, &kind).within(&key.name.namespace);
        let pass = Self::over(context, key.kind, kind, unread);
        pass.state().cache = cache;
        pass.state().may_use_stale = allowed == Freshness::Stale;
        let Some(resource) = pass.read_resource().await? else { return Ok(None) };
        pass.state().resource = Arc::new(resource);
        Ok(Some(pass))
    }

    pub(super) fn end(self) -> Ended {
        let State { cache, seen, .. } = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ended { cache, seen }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn key(&self) -> Key {
        Key { kind: self.kind_name, name: self.name.clone() }
    }

    /// Untyped, as it must be readable even when it is malformed.
    pub fn resource(&self) -> Arc<DynamicObject> {
        self.state().resource.clone()
    }

    pub fn read_at(&self) -> Timestamp {
        self.state().read_at
    }

    pub fn has_used_stale(&self) -> bool {
        self.state().has_used_stale
    }

    /// Ends the pass if somebody else has changed the resource: all that was worked out from it may be wrong.
    pub async fn confirm_resource(&self) -> Result<(), Abort> {
        let version = self.read_resource().await?.and_then(|live| live.metadata.resource_version);
        if version == self.resource().resource_version() { Ok(()) } else { Err(Abort::Outdated) }
    }

    /// Has all that follows read anew.
    pub fn refresh(&self) -> Result<(), Abort> {
        self.act()?;
        self.state().cache.clear();
        Ok(())
    }

    fn own_read(&self) -> Read {
        Read::get(self.kind.clone(), &self.name)
    }

    /// The resource as it is now, which need not be the version that the pass goes by.
    pub async fn read_resource(&self) -> Result<Option<DynamicObject>, ApiError> {
        self.get(&self.own_read()).await
    }

    async fn reply(&self, read: &Read) -> Result<Arc<Reply>, ApiError> {
        {
            let mut state = self.state();
            match state.cache.get(read, Instant::now()) {
                Some((reply, Freshness::Live)) => return Ok(reply),
                Some((reply, Freshness::Stale)) if state.may_use_stale => {
                    state.has_used_stale = true;
                    return Ok(reply);
                }
                _ => {}
            }
        }
        let sent_at = Timestamp::now();
        let reply = Arc::new(requests::read(&self.context.kube, read).await?);
        let (mut state, now) = (self.state(), Instant::now());
        if *read == self.own_read() {
            state.cache.restart(now);
            state.read_at = sent_at;
        }
        state.cache.insert(read.clone(), reply.clone(), now);
        Ok(reply)
    }

    pub async fn get<K: DeserializeOwned>(&self, read: &Read) -> Result<Option<K>, ApiError> {
        Ok(self.list(read).await?.pop())
    }

    pub async fn list<K: DeserializeOwned>(&self, read: &Read) -> Result<Vec<K>, ApiError> {
        self.reply(read).await?.objects()
    }

    /// What the read finds, each object with its kind.
    pub async fn untyped(&self, read: &Read) -> Result<Vec<DynamicObject>, ApiError> {
        self.reply(read).await?.untyped(&read.resource)
    }

    /// The pass has taken in these pods, and the resource as it now has it. An event that shows them so brings no pass.
    pub fn saw_pods<'p>(&self, pods: impl IntoIterator<Item = &'p Pod>) {
        let pods = pods.into_iter().map(|pod| (pod.name_any(), PodDigest::of(pod))).collect();
        let versions = self.resource().resource_version().into_iter().collect();
        self.state().seen = Seen { versions, pods };
    }

    /// The pass has removed this pod, so it is no urgent news that it has ceased to serve.
    pub fn saw_leave(&self, pod: &str) {
        self.state().seen.pods.insert(pod.into(), PodDigest::LEAVING);
    }

    /// The right to change something. From here on the pass uses nothing stale.
    pub fn act(&self) -> Result<Act<'_>, Abort> {
        let mut state = self.state();
        state.may_use_stale = false;
        if state.has_used_stale { Err(Abort::Outdated) } else { Ok(Act(self)) }
    }

    /// Runs a plan to its end, with `call` to make the calls that it asks for.
    pub async fn run<T, C, F: Future<Output = Result<Value, String>>>(
        &self,
        plan: impl Fn(Io<'_>) -> Flow<T, C>,
        call: impl Fn(C) -> F,
    ) -> Result<T, Abort> {
        let mut responses: Vec<Response> = Vec::new();
        loop {
            let request = match plan(Io::new(&responses)) {
                Ok(result) => return Ok(result),
                Err(Stop::Failed(error)) => return Err(error.into()),
                Err(Stop::Needs(request)) => *request,
            };
            responses.push(match request {
                Request::Read(reads) => {
                    let found = try_join_all(reads.iter().map(|read| self.untyped(read))).await;
                    Response::Objects(found.map(|found| found.into_iter().flatten().collect()))
                }
                Request::Write(write) => Response::Objects(self.act()?.write(&write).await.map(Vec::from_iter)),
                Request::Publish(event) => {
                    self.act()?.publish(vec![event]);
                    Response::Published
                }
                Request::Query(query) => Response::Call(call(query).await),
                Request::Command(command) => {
                    self.act()?;
                    Response::Call(call(command).await)
                }
            });
        }
    }

    /// Runs a plan that has no call to make.
    pub async fn apply<T, C>(&self, plan: impl Fn(Io<'_>) -> Flow<T, C>) -> Result<T, Abort> {
        self.run(plan, |_| ready(Err("trueup has a bug: nobody makes this call".into()))).await
    }
}

/// Changes the cluster, and drops from the cache what that may outdate. It does so first, as a request that fails may
/// still have taken effect.
#[derive(Clone, Copy)]
pub struct Act<'a>(&'a Pass<'a>);

impl Act<'_> {
    /// Returns the object as it is stored, unless it was deleted.
    pub async fn write(self, write: &Write) -> Result<Option<DynamicObject>, ApiError> {
        let (pass, (kind, name)) = (self.0, write.target());
        let writing = requests::write(&pass.context.kube, write, &pass.name.namespace);
        if kind.kind == pass.kind.kind && name == pass.name {
            return Ok(self.change_resource(writing).await?.as_deref().cloned());
        }
        self.outdate(&kind);
        Ok(Reply::of_get(&Read::get(kind, &name), writing.await?).objects()?.pop())
    }

    /// For what no [`Write`] says: a subresource, or a deletion that depends on a version.
    pub async fn send(self, kind: &ApiResource, what: String, request: Built) -> Result<(), ApiError> {
        self.outdate(kind);
        requests::send(&self.0.context.kube, what, request).await.map(drop)
    }

    pub fn publish(self, events: Vec<Event>) {
        events::publish(&self.0.context.kube, &self.0.resource().object_ref(&self.0.kind), events);
    }

    /// Takes the reply for the resource from now on. The write must depend on the version that the pass has, or the
    /// reply could bring in somebody else's edit unnoticed.
    pub(super) async fn change_resource(
        self,
        writing: impl Future<Output = Result<Option<String>, ApiError>>,
    ) -> Result<Option<Arc<DynamicObject>>, ApiError> {
        let own = self.0.own_read();
        self.0.state().cache.retain(|read| *read != own);
        let reply = Reply::of_get(&own, writing.await?);
        let Some(stored) = reply.objects()?.pop().map(Arc::new) else { return Ok(None) };
        let mut state = self.0.state();
        state.cache.insert(own, Arc::new(reply), Instant::now());
        state.resource = Arc::clone(&stored);
        Ok(Some(stored))
    }

    /// A change to a pod reaches no other object that we read, but for a budget's count. Any other may reach anything.
    fn outdate(self, changed: &ApiResource) {
        let own = self.0.own_read();
        let is_spared = |kind: &str| changed.kind == "Pod" && !matches!(kind, "Pod" | "PodDisruptionBudget");
        self.0.state().cache.retain(|read| *read == own || is_spared(&read.resource.kind));
    }
}
