//! A pass can wait long for an application, above all for one that has just lost a pod. Ready must not last that long.

use std::{collections::HashSet, time::Duration};

use k8s_openapi::api::core::v1::Pod;
use kube::api::DynamicObject;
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

pub struct Watchdog {
    /// The pods that served when the last pass saw them.
    serving: HashSet<String>,
    /// One of those that no longer does.
    lost: Option<String>,
}

impl Watchdog {
    /// To be made before a pass clears the inbox.
    pub fn new(inbox: &Inbox, seen: &Seen) -> Self {
        let serving = seen.pods.iter().filter(|(_, pod)| pod.serves()).map(|(name, _)| name.clone()).collect();
        Self { lost: inbox.lost_pod(&serving), serving }
    }

    /// Runs beside a pass, and ends Ready if a pod is lost meanwhile. That overtakes the pass as any edit would.
    pub async fn watch<C: Controller>(mut self, context: &Context, key: &Key, inbox: &Inbox) -> Result<(), Abort> {
        loop {
            let name = match self.lost.take() {
                Some(name) => name,
                None => inbox.until_lost_pod(&self.serving).await,
            };
            self.serving.remove(&name);
            sleep(PATIENCE).await;
            let pass = Pass::begin(context, C::resource(), key, Cache::default(), Freshness::Live).await?;
            let Some(pass) = pass.filter(|pass| is_ready(&pass.resource())) else { return Ok(()) };
            // A watch can be behind the last pass.
            let pod: Option<Pod> = pass.get(&Read::all::<Pod>(&key.name.namespace).named(&name)).await?;
            if !pod.is_some_and(|pod| PodDigest::of(&pod).serves()) {
                let why = Explanation { reason: "WaitingForPod".into(), message: format!("pod {name} is not ready") };
                return status::write(&pass, C::degraded(&pass.resource(), why)).await.map(drop);
            }
        }
    }
}

pub fn is_ready(resource: &DynamicObject) -> bool {
    stored_conditions(resource).why("Ready", resource.metadata.generation).is_some()
}
