//! How a Deployment of the registry is doing, in the verdict engine's judgement, and which pod it runs.

use std::net::SocketAddr;

use jiff::Timestamp;
use serde_json::Value;
use trueup_health::{Evidence, Judge, Judgement, Related, Verdict};

use crate::{
    RegistryObservation, RegistrySettings, Server,
    identity::Identity,
    names::{DEPLOYMENT, Id, PORT, TRIAL},
    observation::{items, name_of, text},
};

pub fn judge(observation: &RegistryObservation, deployment: Id, settings: &RegistrySettings) -> Judgement {
    let Some(deployment) = observation.find(deployment) else {
        return Judgement::new(Verdict::Missing, "Missing", "it does not exist yet");
    };
    let mut evidence: Evidence = observation.objects.iter().collect();
    for kind in [Related::Pod, Related::ReplicaSet] {
        evidence.mark_complete(kind, Some(observation.namespace()));
    }
    Judge::new().with_grace(settings.grace.clone()).judge(deployment, &evidence, observation.now)
}

/// A pod whose registry runs.
pub struct RunningPod<'a> {
    pub name: &'a str,
    pub uid: &'a str,
    /// Whether its probe passes, whatever its gates say.
    pub is_ready: bool,
    /// Since when it has run, and been as ready as it is.
    pub since: Timestamp,
    address: SocketAddr,
}

impl<'a> RunningPod<'a> {
    /// Among the pods that the judged Deployment owns, one with its latest template.
    pub fn of(observation: &'a RegistryObservation, judgement: &Judgement) -> Option<Self> {
        let mut updated = judgement.pods.iter().filter(|pod| pod.updated);
        updated.find_map(|pod| Self::read(observation.find(Id { api_version: "v1", kind: "Pod", name: &pod.name })?))
    }

    fn read(pod: &'a Value) -> Option<Self> {
        // A pod that has ended still shows its address, which may be another's by now.
        let status = Some(&pod["status"])
            .filter(|status| status["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null())?;
        let name = &pod["spec"]["containers"][0]["name"];
        let container = items(&status["containerStatuses"]).iter().find(|container| container["name"] == *name)?;
        let started: Timestamp = text(&container["state"]["running"]["startedAt"]).parse().ok()?;
        let ready = items(&status["conditions"]).iter().find(|condition| condition["type"] == "ContainersReady")?;
        Some(Self {
            name: name_of(pod),
            uid: text(&pod["metadata"]["uid"]),
            is_ready: ready["status"] == "True",
            since: text(&ready["lastTransitionTime"]).parse().map_or(started, |changed| started.max(changed)),
            address: SocketAddr::new(text(&status["podIP"]).parse().ok()?, PORT),
        })
    }

    pub fn server(&self, Identity { username, password, .. }: &Identity) -> Server {
        Server { pod: self.name.into(), address: self.address, username: username.clone(), password: password.clone() }
    }
}

/// Why the pods of the registry or of its trial are refused, if they are.
pub fn replica_failure(observation: &RegistryObservation) -> Option<&str> {
    let is_failure = |condition: &&Value| condition["type"] == "ReplicaFailure" && condition["status"] == "True";
    let conditions = |id| items(observation.find(id).map_or(&Value::Null, |live| &live["status"]["conditions"]));
    Some(text(&conditions(DEPLOYMENT).iter().chain(conditions(TRIAL)).find(is_failure)?["message"]))
}
