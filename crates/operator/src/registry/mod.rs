//! The DockerRegistry controller, which stands in for Kyma's docker-registry operator.
//!
//! It reads, and carries out what `trueup_registry` plans.

mod act;
mod check;
mod client;
mod compare;
mod observe;
mod share;

use std::{
    collections::HashMap,
    mem,
    sync::{self, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{ConfigMap, Namespace, PersistentVolumeClaim, Pod, Secret, Service},
    networking::v1::NetworkPolicy,
};
use kube::{
    Resource,
    api::{ApiResource, DynamicObject, ListParams},
};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;
use trueup_api::{DockerRegistry, DockerRegistrySpec};
use trueup_registry::{
    LastCheck, Outcome, Settings,
    names::{CHILDREN, COPIED_FROM, FINALIZER, ISTIO_API, POD_SELECTOR, ROUTE},
    seat,
};

use crate::{
    ApiError, Kube,
    controller::{self, Audience, Claim, Conclusion, Controller, Key, Watch},
    events,
    objects::{self, kind},
    status::Report,
};

const KIND: &str = "DockerRegistry";
/// How soon to repeat a write that was refused. What lifts a refusal, such as a new quota, is not watched.
const AFTER_REFUSAL: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct Options {
    pub image: String,
    /// Copy the credentials to every namespace, and not only to those that ask.
    pub copies_to_all: bool,
}

pub struct Registries {
    kube: Kube,
    /// The namespace in which one DockerRegistry is served. With none, the cluster has one.
    scope: Option<String>,
    settings: Settings,
    copies_to_all: bool,
    /// Held from listing the candidates to marking the winner, so that two cannot both win.
    election: Mutex<()>,
    last_checks: sync::Mutex<HashMap<Key, Option<LastCheck>>>,
}

impl Controller for Registries {
    const KIND: &'static str = KIND;
    const ROLLS: bool = false;

    fn resource() -> ApiResource {
        ApiResource::erase::<DockerRegistry>(&())
    }

    fn claim(&self, object: &DynamicObject) -> Claim {
        let spec = DockerRegistrySpec::deserialize(&object.data["spec"]).unwrap_or_default();
        let named = trueup_registry::references(&spec.storage).into_iter().chain(CHILDREN);
        Claim { children: named.map(|id| id.name.to_owned()).collect(), ..Claim::default() }
    }

    fn watches(&self) -> Vec<Watch> {
        let everyone = |watch| Watch { audience: Audience::Everyone, ..watch };
        let elsewhere = |watch| Watch { is_cluster_wide: true, is_optional: true, ..everyone(watch) };
        vec![
            // For a duplicate to learn that its turn has come.
            everyone(Watch::of::<DockerRegistry>()),
            everyone(Watch { labels: Some(POD_SELECTOR.into()), ..Watch::of::<Pod>() }),
            Watch::of::<Deployment>(),
            Watch::of::<Service>(),
            Watch::of::<Secret>(),
            Watch::of::<ConfigMap>(),
            Watch::of::<PersistentVolumeClaim>(),
            Watch::of::<NetworkPolicy>(),
            Watch { is_optional: true, ..Watch::untyped(kind(ISTIO_API, ROUTE.kind)) },
            elsewhere(Watch::untyped(kind(ISTIO_API, "Gateway"))),
            elsewhere(Watch { labels: self.receivers(), ..Watch::of::<Namespace>() }),
            elsewhere(Watch { labels: Some(COPIED_FROM.into()), ..Watch::of::<Secret>() }),
        ]
    }

    async fn pass(&self, key: &Key) -> Result<Option<Conclusion>, ApiError> {
        let Some(object) = controller::get(&self.kube, &Self::resource(), &key.name).await? else { return Ok(None) };
        // Our CRD gives this a default. Kyma's would drop it, along with the name of the last good revision.
        if object.data["status"]["observedGeneration"].is_null() {
            let why = "the cluster has Kyma's CRD; replace it with the one from `trueup crds --controllers registry`";
            return Err(ApiError::new(format!("look after {key}"), why.into()));
        }
        let resource = typed(&object)?;
        if !seat::has_finalizer(&resource) {
            return self.elect(object, &resource).await;
        }

        let last_check = self.last_checks().get(key).cloned().flatten();
        let mut observation = observe::observe(&self.kube, resource, last_check).await?;
        let mut plan = trueup_registry::plan(&observation, &self.settings);
        if let Some(check) = &plan.check {
            observation.finding = Some(Box::pin(check::make(check)).await);
            // A check can take minutes. An edit that came meanwhile has set off the next pass.
            let latest = controller::get(&self.kube, &Self::resource(), &key.name).await?;
            if latest.is_none_or(|latest| latest.metadata.generation != object.metadata.generation) {
                return Ok(None);
            }
            plan = trueup_registry::plan(&observation, &self.settings);
        }
        self.last_checks().insert(key.clone(), plan.last_check);
        let (mut outcome, resource) = (plan.outcome, &observation.resource);
        let retry_at = Timestamp::now().checked_add(AFTER_REFUSAL).ok();
        match act::perform_all(&self.kube, &plan.writes).await {
            Err(error) if matches!(error.code, Some(400 | 403 | 422)) => {
                let outcome = Outcome { wake_at: retry_at, ..outcome.refused(resource, error.to_string()) };
                return Ok(Some(conclude(object, resource, outcome)));
            }
            written => written?.iter().for_each(|object| outcome.see_written(object)),
        }
        events::publish(&self.kube, &object.object_ref(&Self::resource()), mem::take(&mut outcome.repairs));
        if let Some(originals) = &plan.shared
            && let Err(error) = self.share(&key.name.namespace, originals).await
        {
            // A copy was edited meanwhile, which calls for another look and no warning.
            if error.is_conflict() {
                return Err(error);
            }
            outcome.warn_of_copies(&error.to_string());
            outcome.wake_at = outcome.wake_at.into_iter().chain(retry_at).min();
        }
        if plan.releases_finalizer {
            self.set_finalizer(&object, None).await?;
            return Ok(None);
        }
        Ok(Some(conclude(object, resource, outcome)))
    }

    fn forget(&self, key: &Key) {
        self.last_checks().remove(key);
    }

    fn failure(object: &DynamicObject, error: &ApiError) -> Report {
        match typed(object) {
            Ok(resource) => report(&resource, Outcome::failure(&resource, error.to_string())),
            Err(_) => Report::failure(object, error),
        }
    }
}

impl Registries {
    pub fn new(kube: Kube, scope: Option<String>, grace: trueup_health::Grace, options: Options) -> Self {
        let Options { image, copies_to_all } = options;
        let (election, last_checks) = Default::default();
        Self { kube, scope, settings: Settings { image, grace }, copies_to_all, election, last_checks }
    }

    fn last_checks(&self) -> MutexGuard<'_, HashMap<Key, Option<LastCheck>>> {
        self.last_checks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the finalizer to the resource that is to be served, which sets off its next pass, or reports a duplicate.
    async fn elect(&self, object: DynamicObject, resource: &DockerRegistry) -> Result<Option<Conclusion>, ApiError> {
        if resource.metadata.deletion_timestamp.is_some() {
            return Ok(None);
        }
        let _election = self.election.lock().await;
        let listed =
            objects::list(&self.kube, self.scope.as_deref(), &Self::resource(), &ListParams::default()).await?;
        let all: Vec<_> = listed.iter().filter_map(|one| typed(one).ok()).collect();
        match seat::holder(&all) {
            Some(holder) if holder.metadata.uid == resource.metadata.uid => {
                self.set_finalizer(&object, Some(FINALIZER)).await.map(|()| None)
            }
            holder => Ok(holder.map(|holder| conclude(object, resource, seat::duplicate_of(holder)))),
        }
    }

    async fn set_finalizer(&self, object: &DynamicObject, wanted: Option<&str>) -> Result<(), ApiError> {
        objects::set_finalizer(&self.kube, &Self::resource(), object, &[FINALIZER], wanted).await
    }
}

fn typed(object: &DynamicObject) -> Result<DockerRegistry, ApiError> {
    let spec = DockerRegistrySpec::deserialize(&object.data["spec"]);
    Ok(DockerRegistry {
        metadata: object.metadata.clone(),
        spec: spec.map_err(|error| ApiError::new("read the spec".into(), error.to_string()))?,
        status: Some(controller::status_of(KIND, object)?),
    })
}

fn conclude(object: DynamicObject, resource: &DockerRegistry, outcome: Outcome) -> Conclusion {
    Conclusion { object, wake_at: outcome.wake_at, report: report(resource, outcome) }
}

fn report(resource: &DockerRegistry, outcome: Outcome) -> Report {
    Report {
        state: outcome.state(),
        notes: outcome.notes(resource),
        explanation: outcome.explanation,
        degraded: outcome.degraded,
        available: outcome.available,
        warnings: outcome.warnings,
        own_conditions: outcome.conditions,
        fields: json!(outcome.status),
    }
}
