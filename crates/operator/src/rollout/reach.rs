//! Whether a rollout's driver can reach its application, found out before any pod has to go.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use k8s_openapi::api::core::v1::{Secret, Service};
use kube::ResourceExt;
use serde::Deserialize;
use tokio::time::timeout;
use trueup_api::{Conditions, Explanation, SecretStatus, printable};
use trueup_drivers::{Contact, Endpoint};
use trueup_plan::{PodRef, Set};

use super::secrets::versions;
use crate::{
    Kube,
    controller::Key,
    engine::{Engine, Reading},
};

pub const CONDITION: &str = "DriverReachable";
const PROXY_PATIENCE: Duration = Duration::from_secs(3);

/// A rollout's UID and generation, and the versions of its Secrets.
type Spec = (Option<String>, i64, Vec<SecretStatus>);

/// With what each rollout's driver was reached.
#[derive(Default)]
pub struct Reached(Mutex<HashMap<Key, Spec>>);

#[derive(Default)]
pub struct Checked {
    pub fault: Option<Explanation>,
    /// Whether it has called the application, which may have taken long.
    pub has_called: bool,
    pub secrets: Vec<SecretStatus>,
}

impl Reached {
    /// The operator's check, which makes each contact's probe. It is made until it passes, and then not again for this
    /// spec and these Secrets.
    pub async fn check(&self, engine: &Engine, key: &Key, reading: &Reading) -> Checked {
        let (contacts, snapshot) = (contacts(reading), &reading.snapshot);
        let mut checked = Checked { secrets: versions(&engine.kube, reading, &contacts).await, ..Checked::default() };
        let spec = (reading.assignment.owner.uid(), snapshot.policy.generation, checked.secrets.clone());
        if contacts.is_empty() || snapshot.deleting || self.specs().get(key) == Some(&spec) {
            return checked;
        }
        // A step makes the real calls, and must not wait for ours.
        if !snapshot.journal.steps.is_empty() {
            return Checked { fault: stored(reading), ..checked };
        }
        let (namespace, pod) = (engine.namespace(reading), ready_pod(reading));
        let mut has_reached_all = true;
        for contact in contacts {
            let reached = async {
                contact.check_secrets(&namespace).await?;
                let (Some((name, endpoint)), Some(pod)) = (contact.locate(pod.as_ref(), &namespace).await?, &pod)
                else {
                    return Ok(false);
                };
                checked.has_called = true;
                let place = place(&name, &endpoint);
                contact.probe(endpoint, pod, &namespace).await.map(|()| true).map_err(|why| format!("{place}: {why}"))
            };
            match reached.await {
                Ok(has_reached) => has_reached_all &= has_reached,
                Err(why) => return Checked { fault: Some(unreachable(&why)), ..checked },
            }
        }
        if has_reached_all {
            self.specs().insert(key.clone(), spec);
        }
        checked
    }

    pub fn forget(&self, key: &Key) {
        self.specs().remove(key);
    }

    fn specs(&self) -> MutexGuard<'_, HashMap<Key, Spec>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A command's check. It goes through the API server alone: from a laptop, a pod's address may be any host's.
pub async fn inspect(engine: &Engine, reading: &Reading) -> Vec<Explanation> {
    let (kube, namespace, pod) = (&engine.kube, engine.namespace(reading), ready_pod(reading));
    let name = reading.assignment.owner.namespace().unwrap_or_default();
    let mut faults: Vec<Explanation> = Vec::new();
    for contact in contacts(reading) {
        // What the user may not read is left to the operator.
        let mut may_read = true;
        for secret in contact.secrets() {
            may_read &= kube.get(&kube.api::<Secret>(&name), secret).await.is_ok();
        }
        if may_read && let Err(why) = contact.check_secrets(&namespace).await {
            faults.push(unreachable(&why));
        }
        if let Some(service) = &contact.service
            && kube.get(&kube.api::<Service>(&name), service).await.is_err()
        {
            continue;
        }
        match contact.locate(pod.as_ref(), &namespace).await {
            Ok(Some((pod, endpoint))) if refuses(kube, &name, &pod, &endpoint).await => {
                faults.push(unreachable(&format!("{}: the connection is refused", place(&pod, &endpoint))));
            }
            Ok(_) => {}
            Err(why) => faults.push(unreachable(&why)),
        }
    }
    faults.dedup();
    if faults.is_empty() { stored(reading).into_iter().collect() } else { faults }
}

/// Whether the API server finds the port closed. Its proxy may be forbidden, or have no route, and that tells nothing.
async fn refuses(kube: &Kube, namespace: &str, pod: &str, endpoint: &Endpoint) -> bool {
    let Endpoint::Pod { address, .. } = endpoint else { return false };
    let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}:{}/proxy/", address.port());
    let Ok(request) = http::Request::get(path).body(Vec::new()) else { return false };
    match timeout(PROXY_PATIENCE, kube.client.request_text(request)).await {
        Ok(Err(kube::Error::Api(status))) => {
            status.message.ends_with(&format!("{address}: connect: connection refused"))
        }
        _ => false,
    }
}

/// What the operator found wrong with this spec.
fn stored(reading: &Reading) -> Option<Explanation> {
    let conditions = Conditions::deserialize(&reading.assignment.owner.data["status"]).ok()?;
    let condition =
        conditions.get(CONDITION).filter(|it| it.observed_generation == Some(reading.snapshot.policy.generation))?;
    Some(Explanation { reason: condition.reason.clone(), message: condition.message.clone() })
}

fn contacts(reading: &Reading) -> Vec<Contact> {
    let driver = reading.assignment.spec.as_ref().ok().and_then(|spec| spec.driver.as_ref());
    driver.map(trueup_drivers::contacts).unwrap_or_default()
}

/// An updated one if there is any, as a new template may be what opens the port.
fn ready_pod(reading: &Reading) -> Option<PodRef> {
    let ready_in = |set: &'_ Set| -> Vec<(bool, PodRef)> {
        let ready = set.present().filter(|(_, pod)| pod.is_ready());
        let is_outdated = |revision: &String| set.revision.as_ref() != Some(revision);
        ready
            .map(|(ordinal, pod)| {
                (is_outdated(&pod.revision), PodRef { name: pod.name.clone(), uid: pod.uid.clone(), ordinal })
            })
            .collect()
    };
    reading.snapshot.sets.iter().flat_map(ready_in).min_by_key(|(is_outdated, _)| *is_outdated).map(|(_, pod)| pod)
}

fn place(pod: &str, endpoint: &Endpoint) -> String {
    match endpoint {
        Endpoint::Pod { address, .. } => format!("port {} of pod {pod}", address.port()),
        Endpoint::Url(_) => format!("pod {pod}"),
    }
}

fn unreachable(why: &str) -> Explanation {
    Explanation {
        reason: "DriverUnreachable".into(),
        message: printable(&format!("the driver cannot make its calls: {why}")),
    }
}
