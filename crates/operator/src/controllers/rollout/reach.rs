//! Whether a rollout's driver can reach its application, found out before any pod has to go.

use std::{collections::BTreeSet, time::Duration};

use k8s_openapi::api::core::v1::{Secret, Service};
use kube::api::ObjectMeta;
use serde::{Deserialize, de::IgnoredAny};
use tokio::time::timeout;
use trueup_api::{DriverSpec, Explanation, SecretStatus, printable};
use trueup_cluster::Kube;
use trueup_drivers::{Contact, ContactProbe, Endpoint};
use trueup_plan::{PodRef, RolloutInput, Set};
use trueup_reconcile::{Read, status::stored_conditions};

use crate::{
    engine::{LiveNamespace, Observation},
    runtime::Pass,
};

pub const CONDITION: &str = "DriverReachable";
const PROXY_TIMEOUT: Duration = Duration::from_secs(3);

/// The generation and the Secrets with which the driver was last reached.
#[derive(Clone, Default)]
pub struct Reached(Option<(i64, Vec<SecretStatus>)>);

#[derive(Default)]
pub struct Checked {
    pub fault: Option<Explanation>,
    /// Whether it has called the application, which may have taken long.
    pub has_called: bool,
}

#[derive(Deserialize)]
struct SecretHead {
    metadata: ObjectMeta,
}

/// The versions of the driver's Secrets, for the status to say which it was checked with. They are read before any call,
/// so that none uses an older Secret than is recorded. One that cannot be read is left out, and the check says why.
pub async fn secret_versions(pass: &Pass<'_>, input: &RolloutInput) -> Vec<SecretStatus> {
    let contacts = contacts(input.spec.as_ref().ok().and_then(|spec| spec.driver.as_ref()));
    let mut versions = Vec::new();
    for name in contacts.iter().flat_map(Contact::secrets).collect::<BTreeSet<_>>() {
        if let Ok(secret) = pass.get::<SecretHead>(&Read::all::<Secret>(&pass.name.namespace).named(name)).await {
            let resource_version = secret.and_then(|secret| secret.metadata.resource_version);
            versions.push(SecretStatus { name: name.clone(), resource_version });
        }
    }
    versions
}

impl Reached {
    /// The operator's check, which makes each contact's probe. It is made until it passes, and then not again for this
    /// spec and these Secrets.
    pub async fn check(&mut self, pass: &Pass<'_>, observation: &Observation, secrets: &[SecretStatus]) -> Checked {
        let (contacts, snapshot, mut checked) =
            (contacts(observation.driver()), &observation.snapshot, Checked::default());
        let spec = Some((snapshot.policy.generation, secrets.to_vec()));
        if contacts.is_empty() || snapshot.deleting || self.0 == spec {
            return checked;
        }
        // A step makes the real calls, and must not wait for ours.
        if !snapshot.journal.steps.is_empty() {
            return Checked { fault: stored(observation), ..checked };
        }
        let (namespace, pod) = (LiveNamespace::new(pass, observation), ready_pod(observation));
        let mut has_reached_all = true;
        for contact in &contacts {
            let reached = async {
                contact.check_secrets(&namespace).await?;
                let (Some((name, endpoint)), Some(pod)) = (contact.locate(pod.as_ref(), &namespace).await?, &pod)
                else {
                    return Ok(false);
                };
                checked.has_called = true;
                // A store's driver asks all its pods, and names the one at fault.
                let place = match contact.probe {
                    ContactProbe::Rank => String::new(),
                    ContactProbe::Command(_) => format!("pod {name}: "),
                    _ => place(&name, &endpoint) + ": ",
                };
                let probed = trueup_drivers::probe(observation.driver(), contact, (endpoint, pod), &namespace).await;
                probed.map(|()| true).map_err(|why| place + &why)
            };
            match reached.await {
                Ok(has_reached) => has_reached_all &= has_reached,
                Err(why) => {
                    return Checked { fault: Some(unreachable(&(why + &grant(&contacts, secrets)))), ..checked };
                }
            }
        }
        if has_reached_all {
            self.0 = spec;
        }
        checked
    }
}

/// How to let the operator read all the Secrets that it could not, so that nobody has to find them one by one.
fn grant(contacts: &[Contact], read: &[SecretStatus]) -> String {
    let names: BTreeSet<&str> = contacts.iter().flat_map(Contact::secrets).map(String::as_str).collect();
    let unread: Vec<&str> = names.into_iter().filter(|name| read.iter().all(|it| it.name != *name)).collect();
    if unread.is_empty() { String::new() } else { format!(", as with --set 'rbac.secrets={{{}}}'", unread.join(",")) }
}

/// A command's check. It goes through the API server alone: from a laptop, a pod's address may be any host's.
pub async fn inspect(pass: &Pass<'_>, observation: &Observation) -> Vec<Explanation> {
    let (kube, namespace, pod) = (&pass.context.kube, LiveNamespace::new(pass, observation), ready_pod(observation));
    let name = &pass.name.namespace;
    let mut faults: Vec<Explanation> = Vec::new();
    for contact in contacts(observation.driver()).into_iter().filter(|it| !matches!(it.probe, ContactProbe::Command(_)))
    {
        // What the user may not read is left to the operator.
        let mut may_read = true;
        for secret in contact.secrets() {
            may_read &= pass.get::<IgnoredAny>(&Read::all::<Secret>(name).named(secret)).await.is_ok();
        }
        if may_read && let Err(why) = contact.check_secrets(&namespace).await {
            faults.push(unreachable(&why));
        }
        if let Some(service) = &contact.service
            && pass.get::<IgnoredAny>(&Read::all::<Service>(name).named(service)).await.is_err()
        {
            continue;
        }
        match contact.locate(pod.as_ref(), &namespace).await {
            Ok(Some((pod, endpoint))) if refuses(kube, name, &pod, &endpoint).await => {
                faults.push(unreachable(&format!("{}: the connection is refused", place(&pod, &endpoint))));
            }
            Ok(_) => {}
            Err(why) => faults.push(unreachable(&why)),
        }
    }
    faults.dedup();
    if faults.is_empty() { stored(observation).into_iter().collect() } else { faults }
}

/// Whether the API server finds the port closed. Its proxy may be forbidden, or have no route, and that tells nothing.
async fn refuses(kube: &Kube, namespace: &str, pod: &str, endpoint: &Endpoint) -> bool {
    let Endpoint::Pod { address, .. } = endpoint else { return false };
    let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}:{}/proxy/", address.port());
    let Ok(request) = http::Request::get(path).body(Vec::new()) else { return false };
    match timeout(PROXY_TIMEOUT, kube.client.request_text(request)).await {
        Ok(Err(kube::Error::Api(status))) => {
            status.message.ends_with(&format!("{address}: connect: connection refused"))
        }
        _ => false,
    }
}

/// What the operator found wrong with this spec.
fn stored(observation: &Observation) -> Option<Explanation> {
    let conditions = stored_conditions(&observation.resource);
    let generation = Some(observation.snapshot.policy.generation);
    let condition = conditions.get(CONDITION).filter(|it| it.observed_generation == generation)?;
    Some(Explanation { reason: condition.reason.clone(), message: condition.message.clone() })
}

fn contacts(driver: Option<&DriverSpec>) -> Vec<Contact> {
    driver.map(trueup_drivers::contacts).unwrap_or_default()
}

/// An updated one if there is any, as a new template may be what opens the port.
fn ready_pod(observation: &Observation) -> Option<PodRef> {
    let ready_in = |set: &'_ Set| -> Vec<(bool, PodRef)> {
        let ready = set.present().filter(|(_, pod)| pod.is_ready());
        let is_outdated = |revision: &String| set.revision.as_ref() != Some(revision);
        ready
            .map(|(ordinal, pod)| {
                (is_outdated(&pod.revision), PodRef { name: pod.name.clone(), uid: pod.uid.clone(), ordinal })
            })
            .collect()
    };
    observation.snapshot.sets.iter().flat_map(ready_in).min_by_key(|(is_outdated, _)| *is_outdated).map(|(_, pod)| pod)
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
