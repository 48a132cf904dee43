//! Where drivers may call. Every address is a pod's own, in the resource's namespace: a Service's name or address
//! could lead anywhere, through ExternalName or endpoints written by hand.

use std::{
    collections::BTreeMap,
    net::{IpAddr, SocketAddr},
};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::{
        apps::v1::StatefulSet,
        core::v1::{Pod, PodSpec, Secret, Service, ServiceSpec},
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{ResourceExt, core::Selector};
use tokio::sync::Mutex;
use trueup_api::names::{POD_NAME_LABEL, WAIVE_DRAIN};
use trueup_drivers::{
    Backend, Endpoint, Exited, LookupError, Mount, Namespace, Pick, RolledPod, Run, SecretData, SetPod,
};
use trueup_plan::{PodRef, successor_preferences};
use trueup_reconcile::{Read, split_pod_name};

use super::{exec::exec, observation::Observation, pods::is_ready, sets};
use crate::runtime::{Pass, requests, without_managed_fields::BarePod};

/// For this long, a pod is taken to be where the observation has it.
const ADDRESS_HOLDS: SignedDuration = SignedDuration::from_millis(500);
/// For this long, a new pod is expected to become ready at any moment.
const STARTING: SignedDuration = SignedDuration::from_secs(30);

/// What a driver may reach.
pub struct LiveNamespace<'a> {
    pub(super) pass: &'a Pass<'a>,
    name: &'a str,
    pub(super) observation: &'a Observation,
    /// Those read so far. One call of a driver makes many requests, some of them while clients are held.
    secrets: Mutex<BTreeMap<String, SecretData>>,
}

impl<'a> LiveNamespace<'a> {
    pub fn new(pass: &'a Pass<'a>, observation: &'a Observation) -> Self {
        Self { pass, name: &pass.name.namespace, observation, secrets: Mutex::default() }
    }

    async fn pods(&self, select: impl FnOnce(Read) -> Read) -> Result<Vec<Pod>, LookupError> {
        let read = select(Read::all::<Pod>(self.name));
        Ok(self.pass.list::<BarePod>(&read).await?.into_iter().map(Pod::from).collect())
    }

    /// A Service, and the pods that it selects.
    async fn selected(&self, name: &str) -> Result<(ServiceSpec, Vec<Pod>), LookupError> {
        let service: Option<Service> = self.pass.get(&Read::all::<Service>(self.name).named(name)).await?;
        let spec =
            service.and_then(|service| service.spec).ok_or_else(|| LookupError::Gone(format!("Service {name}")))?;
        let labels = spec.selector.clone().filter(|labels| !labels.is_empty());
        let labels = labels.ok_or_else(|| LookupError::Unusable(format!("Service {name} has no selector")))?;
        Ok((spec, self.pods(|all| all.labels(Selector::from_iter(labels).to_string())).await?))
    }

    /// The running pods behind a port of a Service, the ready ones first.
    async fn behind(&self, name: &str, port: u16) -> Result<Vec<Backend>, LookupError> {
        let (spec, mut pods) = self.selected(name).await?;
        let served = spec.ports.into_iter().flatten().find(|served| served.port == i32::from(port));
        let target =
            served.ok_or_else(|| LookupError::Unusable(format!("Service {name} has no port {port}")))?.target_port;
        let target = target.unwrap_or(IntOrString::Int(port.into()));

        pods.sort_by_cached_key(order_of_asking);
        let backend = |pod: &Pod| {
            let address = SocketAddr::new(address_of(pod)?, port_of(pod, &target)?);
            Some(Backend {
                pod: pod.name_any(),
                endpoint: Endpoint::Pod { address, host: format!("{name}.{}.svc", self.name) },
                is_ready: is_ready(pod),
                is_terminating: pod.metadata.deletion_timestamp.is_some(),
                is_served: is_ready(pod) || spec.publish_not_ready_addresses == Some(true),
            })
        };
        Ok(pods.iter().filter_map(backend).collect())
    }

    async fn live(&self, wanted: &PodRef) -> Result<Pod, LookupError> {
        existing(self.pods(|all| all.named(&wanted.name)).await?.pop(), wanted)
    }

    fn endpoint(&self, pod: &Pod, port: u16) -> Result<Endpoint, LookupError> {
        let name = pod.name_any();
        let ip = address_of(pod).ok_or_else(|| LookupError::Unusable(format!("pod {name} is not running")))?;
        let subdomain = pod.spec.as_ref().and_then(|spec| spec.subdomain.as_deref()).unwrap_or_default();
        let labels: Vec<&str> =
            [&name, subdomain, self.name, "svc"].into_iter().filter(|label| !label.is_empty()).collect();
        Ok(Endpoint::Pod { address: SocketAddr::new(ip, port), host: labels.join(".") })
    }
}

impl Namespace for LiveNamespace<'_> {
    fn name(&self) -> &str {
        self.name
    }

    fn members(&self) -> Vec<RolledPod> {
        let successor_preferences = successor_preferences(&self.observation.snapshot);
        let facts = self.observation.snapshot.sets.iter().flat_map(|set| set.pods.values());
        let facts: BTreeMap<&String, &trueup_plan::Pod> = facts.map(|pod| (&pod.name, pod)).collect();
        let facts = |pod: &Pod| facts.get(&pod.name_any());
        let age = |since: Timestamp| since.duration_until(Timestamp::now()).try_into().unwrap_or_default();
        let member = |pod: &Pod| RolledPod {
            name: pod.name_any(),
            uid: pod.uid().unwrap_or_default(),
            ips: addresses_of(pod),
            ready_for: facts(pod).and_then(|facts| facts.ready_since).map(age),
            never_ready: facts(pod).is_some_and(|facts| facts.never_ready),
            mounts: mounts_of(pod),
            preference: successor_preferences.get(&pod.name_any()).copied(),
        };
        self.observation.pods.values().map(member).collect()
    }

    async fn set_pods(&self) -> Result<Vec<SetPod>, LookupError> {
        let sets: Vec<StatefulSet> = self.pass.list(&Read::all::<StatefulSet>(self.name)).await?;
        let sets: BTreeMap<String, StatefulSet> = sets.into_iter().map(|set| (set.name_any(), set)).collect();
        let with_set = |pod: &Pod| set_pod(pod, sets.get(split_pod_name(&pod.name_any())?.0)?);
        Ok(self.pods(|all| all.labels(POD_NAME_LABEL)).await?.iter().filter_map(with_set).collect())
    }

    fn predates_port(&self, pod: &PodRef, port: u16) -> bool {
        self.observation.predates_port(&pod.name, port)
    }

    async fn pod(&self, wanted: &PodRef, port: u16) -> Result<Endpoint, LookupError> {
        let snapshot = &self.observation.snapshot;
        let is_fresh = !snapshot.cached && Timestamp::now() < snapshot.read_at + ADDRESS_HOLDS;
        match self.observation.pods.get(&wanted.name).filter(|_| is_fresh) {
            Some(pod) => self.endpoint(&existing(Some(pod.clone()), wanted)?, port),
            None => self.endpoint(&self.live(wanted).await?, port),
        }
    }

    async fn pod_at(&self, ip: IpAddr, port: u16) -> Result<Endpoint, LookupError> {
        let pods = self.pods(|all| all.fields(format!("status.podIP={ip},status.phase=Running"))).await?;
        let pod = pods.iter().find(|pod| pod.metadata.deletion_timestamp.is_none());
        self.endpoint(pod.ok_or_else(|| LookupError::Gone(format!("a pod at {ip}")))?, port)
    }

    async fn service(&self, name: &str, port: u16, pick: Pick) -> Result<Endpoint, LookupError> {
        if let Some(url) = &self.observation.input.compat.service_url {
            return Ok(Endpoint::Url(url.clone()));
        }
        let mut backends = self.behind(name, port).await?;
        backends.retain(|backend| !backend.is_terminating && (pick == Pick::AnyRunning || backend.is_served));
        let first = backends.into_iter().next().map(|backend| backend.endpoint);
        first.ok_or_else(|| LookupError::Unusable(format!("Service {name} has no ready pod")))
    }

    async fn backends(&self, name: &str, port: u16) -> Result<Vec<Backend>, LookupError> {
        self.behind(name, port).await
    }

    async fn is_gaining_pod(&self, name: &str) -> Result<bool, LookupError> {
        let is_new =
            |pod: &Pod| pod.creation_timestamp().is_some_and(|created| Timestamp::now() < created.0 + STARTING);
        let is_starting = |pod: &Pod| is_new(pod) && !is_ready(pod) && pod.metadata.deletion_timestamp.is_none();
        Ok(self.selected(name).await?.1.iter().any(is_starting))
    }

    async fn secret(&self, name: &str) -> Result<SecretData, LookupError> {
        let mut secrets = self.secrets.lock().await;
        if let Some(data) = secrets.get(name) {
            return Ok(data.clone());
        }
        let secret: Option<Secret> = match self.pass.get(&Read::all::<Secret>(self.name).named(name)).await {
            Err(error) if error.code == Some(403) => {
                return Err(LookupError::Unusable(format!("{error}; the chart's rbac.secrets gives that right")));
            }
            secret => secret?,
        };
        let secret = secret.ok_or_else(|| LookupError::Gone(format!("Secret {name}")))?;
        // Sent to a pod of their choice, it would give the resource's author that account's rights everywhere.
        if secret.type_.as_deref() == Some("kubernetes.io/service-account-token") {
            return Err(LookupError::Unusable(format!(
                "Secret {name} is a service account's token, which is never sent"
            )));
        }
        let data = secret.data.into_iter().flatten().map(|(key, value)| (key, value.0)).collect();
        Ok(secrets.entry(name.into()).or_insert(data).clone())
    }

    /// Kubernetes finds the pod by its name alone. Only its UID afterwards shows that the answer is not a replacement's.
    async fn exec(&self, pod: &PodRef, run: Run) -> Result<Exited, LookupError> {
        let (kube, before) = (&self.pass.context.kube, self.live(pod).await?);
        let exited = Box::pin(exec(&kube.api(self.name), &before, run)).await;
        let after = requests::read(kube, &Read::all::<Pod>(self.name).named(&pod.name)).await?;
        existing(after.objects::<BarePod>()?.pop().map(Pod::from), pod)?;
        exited.map_err(LookupError::Unusable)
    }
}

fn existing(found: Option<Pod>, wanted: &PodRef) -> Result<Pod, LookupError> {
    let is_it = |pod: &Pod| pod.metadata.uid.as_ref() == Some(&wanted.uid) && pod.metadata.deletion_timestamp.is_none();
    found.filter(is_it).ok_or_else(|| LookupError::Gone(format!("pod {}", wanted.name)))
}

/// The oldest: a replacement can be Ready without having joined the others, and cannot then speak for them. But a
/// waiver is for a pod that cannot answer, and it would never get to go if every question were still put to it.
fn order_of_asking(pod: &Pod) -> impl Ord + use<> {
    let is_waived = pod.annotations().get(WAIVE_DRAIN).is_some_and(|uid| pod.metadata.uid.as_ref() == Some(uid));
    (!is_ready(pod), is_waived, pod.creation_timestamp(), pod.name_any())
}

/// A pod that has ended still shows its address, which may be another's by now. A pending one may have a container
/// that serves.
fn address_of(pod: &Pod) -> Option<IpAddr> {
    let status = pod.status.as_ref().filter(|status| matches!(status.phase.as_deref(), Some("Running" | "Pending")))?;
    status.pod_ip.as_ref()?.parse().ok()
}

fn addresses_of(pod: &Pod) -> Vec<IpAddr> {
    let Some(first) = address_of(pod) else { return Vec::new() };
    let listed = pod.status.iter().flat_map(|status| status.pod_ips.iter().flatten());
    let others = listed.filter_map(|listed| listed.ip.parse().ok()).filter(|ip| *ip != first);
    [first].into_iter().chain(others).collect()
}

fn set_pod(pod: &Pod, set: &StatefulSet) -> Option<SetPod> {
    let images =
        |spec: &PodSpec| spec.containers.iter().filter_map(|c| Some((c.name.clone(), c.image.clone()?))).collect();
    let revision = set.status.as_ref().filter(|_| sets::is_observed(set)).and_then(|it| it.update_revision.as_ref());
    Some(SetPod {
        name: pod.name_any(),
        set: set.name_any(),
        ips: addresses_of(pod),
        is_outdated: revision.is_none() || revision != pod.labels().get("controller-revision-hash"),
        images: images(pod.spec.as_ref()?),
        next_images: images(set.spec.as_ref()?.template.spec.as_ref()?),
    })
}

fn port_of(pod: &Pod, target: &IntOrString) -> Option<u16> {
    let number = match target {
        IntOrString::Int(number) => *number,
        IntOrString::String(name) => {
            let spec = pod.spec.as_ref()?;
            let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
            let mut ports = containers.flat_map(|container| container.ports.iter().flatten());
            ports.find(|port| port.name.as_ref() == Some(name))?.container_port
        }
    };
    number.try_into().ok()
}

fn mounts_of(pod: &Pod) -> Vec<Mount> {
    let Some(spec) = &pod.spec else { return Vec::new() };
    let is_claim = |name: &str| {
        spec.volumes.iter().flatten().any(|volume| volume.name == name && volume.persistent_volume_claim.is_some())
    };
    let mounts = spec.containers.iter().flat_map(|container| container.volume_mounts.iter().flatten());
    mounts.map(|mount| Mount { path: mount.mount_path.clone(), persistent: is_claim(&mount.name) }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_running_pod_has_an_address_of_each_family() {
        let pod = |phase: &str| -> Pod {
            let status =
                json!({"phase": phase, "podIP": "10.0.0.1", "podIPs": [{"ip": "10.0.0.1"}, {"ip": "fd00::1"}]});
            from_value(json!({"status": status})).unwrap()
        };
        assert_eq!(
            json!([addresses_of(&pod("Running")), addresses_of(&pod("Failed"))]),
            json!([["10.0.0.1", "fd00::1"], []])
        );
    }

    #[test]
    fn the_oldest_ready_pod_is_asked_unless_it_is_waived() {
        let pod = |name: &str, day: u8, ready: &str, waiver: &str| -> Pod {
            let created = format!("2026-03-0{day}T00:00:00Z");
            let metadata =
                json!({"name": name, "uid": name, "creationTimestamp": created, "annotations": {WAIVE_DRAIN: waiver}});
            let status = json!({"conditions": [{"type": "Ready", "status": ready}]});
            from_value(json!({"metadata": metadata, "status": status})).unwrap()
        };
        let mut pods = [
            pod("unready", 1, "False", ""),
            pod("waived", 2, "True", "waived"),
            pod("new", 4, "True", ""),
            pod("old", 3, "True", "another's"),
        ];
        pods.sort_by_cached_key(order_of_asking);
        assert_eq!(pods.map(|pod| pod.name_any()), ["old", "new", "waived", "unready"]);
    }
}
