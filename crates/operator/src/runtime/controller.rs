//! What a kind of resource has to say for the runtime to look after it.

use kube::api::{ApiResource, DynamicObject};
use trueup_api::Explanation;
use trueup_reconcile::{ApiError, Report};

use super::{
    claims::Claim,
    pass::{Abort, Pass},
    watch::Watch,
};

pub trait Controller: Send + Sync + 'static {
    /// The kind of its resource.
    const KIND: &'static str;
    /// Whether it has the engine roll StatefulSets. If no controller does, they are not watched.
    const ROLLS: bool = true;

    /// What one pass over a resource tells the next. A restart loses it, so it may only spare work.
    type Memory: Clone + Default + Send + Sync;

    fn resource() -> ApiResource;

    /// Whether this resource is ours to look after. Nothing is ever written to one that is not.
    fn serves(&self, _resource: &DynamicObject) -> bool {
        true
    }

    fn claim(&self, resource: &DynamicObject) -> Claim;

    /// What to watch besides its resources, and the StatefulSets, pods, budgets and nodes of their rollouts.
    fn watches(&self) -> Vec<Watch> {
        Vec::new()
    }

    /// Does all that can be done without waiting. A report that changes the status is followed by another pass at once.
    /// With none, the next pass comes when a watch reports a change.
    ///
    /// It is dropped where it stands if the Lease runs out, so it must spawn no request that changes anything.
    fn reconcile(
        &self,
        pass: &Pass<'_>,
        memory: &mut Self::Memory,
    ) -> impl Future<Output = Result<Option<Report>, Abort>> + Send;

    /// What to report when its passes keep failing.
    fn failure(resource: &DynamicObject, error: &ApiError) -> Report {
        Report::failure(resource, error)
    }

    /// What to report when it has lost a pod, and its pass is slow to say so.
    fn degraded(resource: &DynamicObject, why: Explanation) -> Report {
        Report::degraded(resource, why)
    }
}
