//! The DockerRegistry controller, which stands in for Kyma's docker-registry operator. It carries out what
//! `trueup_registry` plans.

mod check;
mod client;
mod compare;
mod observe;
mod share;

use std::mem;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{ConfigMap, Namespace, PersistentVolumeClaim, Pod, Secret, Service},
    networking::v1::NetworkPolicy,
};
use kube::api::{ApiResource, DynamicObject};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;
use trueup_api::{DockerRegistry, DockerRegistrySpec};
use trueup_reconcile::{ApiError, Read, Report, Write, api_resource, status};
use trueup_registry::{
    LastCheck, RegistryOutcome, RegistrySettings,
    names::{CHILDREN, COPIED_FROM, FINALIZER, ISTIO_API, POD_SELECTOR, ROUTE},
    served,
};

use crate::runtime::{Abort, Audience, Claim, Controller, Pass, Watch, requests};

/// How soon to repeat a write that was refused. What lifts a refusal, such as a new quota, is not watched.
const AFTER_REFUSAL: SignedDuration = SignedDuration::from_secs(20);

#[derive(Clone, Debug)]
pub struct Options {
    pub image: String,
    /// Copy the credentials to every namespace, and not only to those that ask.
    pub copies_to_all: bool,
}

pub struct Registries {
    /// The namespace in which one DockerRegistry is served. With none, the cluster has one.
    scope: Option<String>,
    options: Options,
    /// Held from listing the candidates to marking the winner, so that two cannot both win.
    election: Mutex<()>,
}

impl Controller for Registries {
    const KIND: &'static str = "DockerRegistry";
    const ROLLS: bool = false;

    type Memory = Option<LastCheck>;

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
            Watch { is_optional: true, ..Watch::untyped(api_resource(ISTIO_API, ROUTE.kind)) },
            elsewhere(Watch::untyped(api_resource(ISTIO_API, "Gateway"))),
            elsewhere(Watch { labels: self.receivers(), ..Watch::of::<Namespace>() }),
            elsewhere(Watch { labels: Some(COPIED_FROM.into()), ..Watch::of::<Secret>() }),
        ]
    }

    async fn reconcile(&self, pass: &Pass<'_>, last_check: &mut Self::Memory) -> Result<Option<Report>, Abort> {
        // Our CRD gives this a default. Kyma's would drop it, along with the name of the last good revision.
        if pass.resource().data["status"]["observedGeneration"].is_null() {
            let why = "the cluster has Kyma's CRD; replace it with the one from `trueup crds --controllers registry`";
            return Err(ApiError::new(format!("look after {}", pass.key()), why).into());
        }
        let resource = typed(&pass.resource())?;
        if !served::has_finalizer(&resource) {
            return self.elect(pass, &resource).await;
        }

        let settings = RegistrySettings { image: self.options.image.clone(), grace: pass.context.grace.clone() };
        let mut observation = Box::pin(observe::observe(pass, resource, last_check.clone())).await?;
        let mut plan = trueup_registry::plan(&observation, &settings);
        if let Some(check) = &plan.check {
            observation.finding = Some(Box::pin(check::make(check)).await);
            // A check can take minutes. Only an edit of the spec makes its finding worthless.
            pass.refresh()?;
            let generation = pass.read_resource().await?.and_then(|latest| latest.metadata.generation);
            if generation != pass.resource().metadata.generation {
                return Err(Abort::Outdated);
            }
            plan = trueup_registry::plan(&observation, &settings);
        }
        *last_check = plan.last_check;

        let (act, mut outcome, resource) = (pass.act()?, plan.outcome, &observation.resource);
        let retry_at = Some(Timestamp::now() + AFTER_REFUSAL);
        let mut written: Vec<DynamicObject> = Vec::new();
        for write in &plan.writes {
            match act.write(write).await {
                Err(error) if error.is_refusal() => {
                    let refused = outcome.refused(resource, error.to_string());
                    return Ok(Some(Report { wake_at: retry_at, ..refused.report(resource) }));
                }
                stored => written.extend(stored?),
            }
        }
        for object in &written {
            outcome.see_written(&json!(object));
        }
        act.publish(mem::take(&mut outcome.repairs));
        if let Some(originals) = &plan.shared
            && let Err(error) = Box::pin(self.share(pass, act, originals)).await
        {
            // A copy was edited meanwhile, which calls for another look and no warning.
            if error.is_conflict() {
                return Err(error.into());
            }
            outcome.warn_of_copies(&error.to_string());
            outcome.wake_at = outcome.wake_at.into_iter().chain(retry_at).min();
        }
        if plan.releases_finalizer {
            return set_finalizer(pass, None).await;
        }
        Ok(Some(outcome.report(resource)))
    }

    fn failure(object: &DynamicObject, error: &ApiError) -> Report {
        match typed(object) {
            Ok(resource) => RegistryOutcome::failure(&resource, error.to_string()).report(&resource),
            Err(_) => Report::failure(object, error),
        }
    }
}

impl Registries {
    pub fn new(scope: Option<String>, options: Options) -> Self {
        Self { scope, options, election: Mutex::default() }
    }

    /// Gives the finalizer to the resource that is to be served, or reports a duplicate.
    async fn elect(&self, pass: &Pass<'_>, resource: &DockerRegistry) -> Result<Option<Report>, Abort> {
        if resource.metadata.deletion_timestamp.is_some() {
            return Ok(None);
        }
        let _election = self.election.lock().await;
        // Not through the cache, which may have a list from before the lock.
        let candidates = Read { namespace: self.scope.clone(), ..Read::cluster_wide(Self::resource()) };
        let candidates: Vec<DynamicObject> = requests::read(&pass.context.kube, &candidates).await?.objects()?;
        let all: Vec<_> = candidates.iter().filter_map(|one| typed(one).ok()).collect();
        match served::instance(&all) {
            Some(holder) if holder.metadata.uid == resource.metadata.uid => set_finalizer(pass, Some(FINALIZER)).await,
            holder => Ok(holder.map(|holder| served::duplicate_of(holder).report(resource))),
        }
    }
}

/// There is no report, as the change brings the next pass.
async fn set_finalizer(pass: &Pass<'_>, wanted: Option<&str>) -> Result<Option<Report>, Abort> {
    pass.act()?.write(&Write::finalizers(&pass.kind, &pass.resource(), &[FINALIZER], wanted)).await?;
    Ok(None)
}

fn typed(object: &DynamicObject) -> Result<DockerRegistry, ApiError> {
    let spec = DockerRegistrySpec::deserialize(&object.data["spec"]);
    Ok(DockerRegistry {
        metadata: object.metadata.clone(),
        spec: spec.map_err(|error| ApiError::new("read the spec", error.to_string()))?,
        status: Some(status::stored(object)?),
    })
}
