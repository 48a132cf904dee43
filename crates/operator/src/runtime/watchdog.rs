//! A pass can wait long for an application, above all for one that has just lost a pod, and cannot even begin while a
//! dead operator's call is waited out. Ready must not last that long.

use std::{collections::HashSet, time::Duration};

use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::{ResourceExt, api::DynamicObject, core::Selector};
use tokio::time::sleep;
use trueup_api::Explanation;
use trueup_reconcile::{Read, status::stored_conditions};

use super::{
    cache::{Cache, Freshness},
    claims::Key,
    controller::Controller,
    inbox::{Inbox, Seen},
    pass::{Abort, Context, Pass},
    pod_digest::PodDigest,
    status,
};

/// Most passes end sooner, and their own report says more.
const PATIENCE: Duration = Duration::from_millis(300);
/// Before it reads the pods for itself. A new operator has a first pass to make over every resource.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);

pub struct Watchdog {
    inbox: Inbox,
    /// The pods that served when the last pass saw them.
    serving: HashSet<String>,
    /// One of those that no longer does.
    lost: Option<String>,
}

impl Watchdog {
    /// To be made before a pass clears the inbox.
    pub fn new(inbox: &Inbox, seen: &Seen) -> Self {
        let serving = seen.pods.iter().filter(|(_, pod)| pod.serves()).map(|(name, _)| name.clone()).collect();
        Self { inbox: inbox.clone(), lost: inbox.lost_pod(&serving), serving }
    }

    /// Runs beside a pass, and ends Ready if a pod is lost meanwhile. That overtakes the pass as any edit would.
    pub async fn watch<C: Controller>(mut self, context: &Context, key: &Key) -> Result<(), Abort> {
        let look = async || {
            let pass = Pass::begin(context, C::resource(), key, Cache::default(), Freshness::Live).await?;
            Ok::<_, Abort>(pass.filter(|pass| is_ready(&pass.resource())))
        };
        if self.serving.is_empty() && C::ROLLS {
            sleep(FIRST_PATIENCE).await;
            let Some(pass) = look().await? else { return Ok(()) };
            self.read_pods(&pass).await?;
        }
        loop {
            let name = match self.lost.take() {
                Some(name) => name,
                None => self.inbox.until_lost_pod(&self.serving).await,
            };
            self.serving.remove(&name);
            sleep(PATIENCE).await;
            let Some(pass) = look().await? else { return Ok(()) };
            // A watch can be behind the last pass.
            let pod: Option<Pod> = pass.get(&Read::all::<Pod>(&key.name.namespace).named(&name)).await?;
            if !pod.is_some_and(|pod| PodDigest::of(&pod).serves()) {
                let why = Explanation { reason: "WaitingForPod".into(), message: format!("pod {name} is not ready") };
                return status::write(&pass, C::degraded(&pass.resource(), why)).await.map(drop);
            }
        }
    }

    /// Those of the sets in the status, for all of which a Ready that was stored by another operator speaks.
    async fn read_pods(&mut self, pass: &Pass<'_>) -> Result<(), Abort> {
        let (resource, namespace) = (pass.resource(), &pass.name.namespace);
        let sets = resource.data["status"]["statefulSets"].as_array().into_iter().flatten();
        for name in sets.filter_map(|set| set["name"].as_str()) {
            let set: Option<StatefulSet> = pass.get(&Read::all::<StatefulSet>(namespace).named(name)).await?;
            let Some(spec) = set.and_then(|set| set.spec) else { continue };
            let selector = Selector::try_from(spec.selector).unwrap_or_default().to_string();
            let pods: Vec<Pod> = pass.list(&Read::all::<Pod>(namespace).labels(selector)).await?;
            let serving: HashSet<String> =
                pods.iter().filter(|pod| PodDigest::of(pod).serves()).map(ResourceExt::name_any).collect();
            let first = i64::from(spec.ordinals.and_then(|ordinals| ordinals.start).unwrap_or(0));
            let wanted = (first..first + i64::from(spec.replicas.unwrap_or(1))).map(|it| format!("{name}-{it}"));
            // One more than there are is enough to find one that is missing, whatever the count.
            for pod in wanted.take(pods.len() + 1) {
                if !serving.contains(&pod) {
                    self.lost.get_or_insert_with(|| pod.clone());
                }
                self.serving.insert(pod);
            }
        }
        Ok(())
    }
}

pub fn is_ready(resource: &DynamicObject) -> bool {
    stored_conditions(resource).why("Ready", resource.metadata.generation).is_some()
}
