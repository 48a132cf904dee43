//! The `vault` driver, for OpenBao too.
//!
//! Without a token it goes by what each server tells anybody, and the leader hands over as it stops. With one, it also
//! gates on Raft's autopilot, hands over first, and can take members off the list.

mod cluster;

use std::collections::BTreeMap;

use futures::future::join_all;
use reqwest::{Method, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};
use trueup_api::{Duration, Undo};
use trueup_plan::{Answer, Ending, Membership, PodRef, Purpose};

use self::cluster::{Autopilot, Leader, SealStatus, Server};
use crate::{
    Contact, Credentials, Endpoint, Flag, Namespace, RolledPod, Tls, Traits,
    access::login_advice,
    driver::{Driver, DriverReply, TIMEOUT_RULE},
    group::{Group, HandOver, LOOK_AGAIN, NextStep, PodNames, TAKE_OVER, survey},
    template::{Template, port_of},
    tls::client_config,
    transport::HttpRequest,
};

const CATCH_UP: std::time::Duration = std::time::Duration::from_secs(1);

/// Vault or OpenBao on Raft: standbys first, then one step-down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [TIMEOUT_RULE]))]
pub(crate) struct VaultDriver {
    /// The API's port on each pod.
    #[schemars(range(min = 1))]
    port: u16,

    /// How long one question to a member may take.
    timeout: Duration,

    /// Use HTTPS.
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<Tls>,

    /// A token that may read sys/storage/raft/autopilot/state, and update sys/step-down with sudo. To scale, it must
    /// also update sys/storage/raft/remove-peer.
    #[serde(skip_serializing_if = "Option::is_none")]
    credentials: Option<Credentials>,
}

impl Default for VaultDriver {
    fn default() -> Self {
        Self { port: 8200, timeout: Duration::from_secs(3), tls: None, credentials: None }
    }
}

impl Driver for VaultDriver {
    const NAME: &str = "vault";
    const ALIASES: &[&str] = &["openbao"];
    const FLAGS: &[Flag] = &[Flag::PORT, Flag::CREDENTIALS, Flag::TLS, Flag::SERVER_NAME];

    type Record = HandOver;

    fn traits(&self) -> Traits {
        let fixed = Membership::Fixed("the driver needs a token to take a member off Raft's list");
        Traits { membership: if self.credentials.is_some() { Membership::Managed } else { fixed }, ..Traits::QUORUM }
    }

    fn contacts(&self) -> Vec<Contact> {
        vec![Contact::of_store(self.port, self.tls.clone(), self.credentials.clone())]
    }

    /// No chart gives its servers a token.
    fn recognise(template: Template<'_>) -> Option<Value> {
        let vault = template.running(&["vault", "vault-enterprise", "openbao"])?;
        let env = |name: &str| vault.env(&format!("VAULT_{name}")).or_else(|| vault.env(&format!("BAO_{name}")));
        Some(json!({"port": env("ADDR").and_then(port_of), "tls": vault.tls(env("CACERT"))}))
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        Ok(Cluster::read(self, namespace).await?.group.ranks())
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        let cluster = Cluster::read(self, namespace).await?;
        cluster.downgrade_by(pod).map_or_else(|| cluster.group.gate(pod, purpose), |why| Ok(Answer::No(why)))
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<HandOver>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let cluster = Cluster::read(self, namespace).await?;
        if let Some(why) = cluster.downgrade_by(pod) {
            return Ok(Answer::No(why));
        }
        let record = HandOver { term: cluster.autopilot.as_ref().map_or(0, Autopilot::term) };
        match cluster.group.drain::<Self>(pod, purpose, (&record, Undo::Needless), &recorded)? {
            NextStep::Answer(answer) => Ok(answer),
            NextStep::HandOverTo(_) if self.credentials.is_none() => Ok(Answer::Yes),
            NextStep::HandOverTo(_) => cluster.leader()?.step_down().await.map(|()| Answer::NotYet { remaining: None }),
        }
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        Cluster::read(self, namespace).await?.group.verify(pod)
    }

    async fn undo(_: Option<&Self>, _: HandOver, _: &PodRef, _: Ending, _: &impl Namespace) -> DriverReply {
        Ok(Answer::Yes)
    }

    /// A server joins by itself once it is unsealed, and autopilot gives it its vote.
    async fn join(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        self.verify(pod, namespace).await
    }

    async fn leave(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let cluster = Cluster::read(self, namespace).await?;
        if let Some(why) = cluster.group.objection_to_leaving(pod) {
            return Ok(Answer::No(why));
        }
        let peers = &cluster.autopilot.as_ref().ok_or("Raft's list of members cannot be read")?.servers;
        let is_it =
            |(id, peer): &(&String, &cluster::Peer)| **id == pod.name || PodNames::pod_of(&peer.address) == pod.name;
        let Some((id, _)) = peers.iter().find(is_it) else {
            let addresses = PodNames(peers.values().map(|peer| peer.address.as_str()).collect());
            return Ok(addresses.address_for(pod).map_or_else(Answer::Refused, |_| Answer::Yes));
        };
        cluster.leader()?.order("storage/raft/remove-peer", &json!({"server_id": id})).await?;
        Ok(Answer::Yes)
    }
}

struct Cluster<'a, N> {
    group: Group,
    /// Those that answer, by pod.
    servers: BTreeMap<String, Server>,
    leader: Option<Api<'a, N>>,
    autopilot: Option<Autopilot>,
}

impl<'a, N: Namespace> Cluster<'a, N> {
    async fn read(spec: &'a VaultDriver, namespace: &'a N) -> Result<Self, String> {
        // Or a Secret that cannot be read would look like pods that don't answer.
        client_config(spec.tls.as_ref(), namespace).await?;
        let ask = |endpoint: Endpoint| async move {
            let api = Api { spec, namespace, endpoint };
            let seal: SealStatus = api.get("seal-status", false).await?;
            let view: Leader = if seal.sealed { Leader::default() } else { api.get("leader", false).await? };
            Ok((Server { seal, view }, api))
        };
        let answers = survey(spec.port, namespace, ask).await?;
        let active = answers.iter().flat_map(|(_, answer)| answer).find(|(server, _)| server.is_active());
        let (leader, target) = active.map(|(server, api)| (api.clone(), server.view.raft_applied_index)).unzip();
        let catch_up = |(pod, answer): (RolledPod, Result<(Server, Api<'a, N>), String>)| async move {
            match answer {
                Ok((server, api)) => (pod, api.catch_up(server, target.unwrap_or(0)).await),
                Err(why) => (pod, Err(why)),
            }
        };
        let pods = join_all(answers.into_iter().map(catch_up)).await;
        let autopilot = match leader.as_ref().filter(|_| spec.credentials.is_some()) {
            Some(leader) => Some(leader.get("storage/raft/autopilot/state", true).await?),
            None => None,
        };
        let group = cluster::group(&pods, autopilot.as_ref(), namespace.name());
        let servers = pods.into_iter().filter_map(|(pod, server)| Some((pod.name, server.ok()?))).collect();
        Ok(Self { group, servers, leader, autopilot })
    }

    fn leader(&self) -> Result<&Api<'a, N>, String> {
        self.leader.as_ref().ok_or_else(|| "there is no leader".into())
    }

    fn downgrade_by(&self, pod: &PodRef) -> Option<String> {
        cluster::downgrade(&self.servers, &pod.name)
    }
}

/// The API under `/v1/sys` on one pod.
struct Api<'a, N> {
    spec: &'a VaultDriver,
    namespace: &'a N,
    endpoint: Endpoint,
}

impl<N> Clone for Api<'_, N> {
    fn clone(&self) -> Self {
        Self { endpoint: self.endpoint.clone(), ..*self }
    }
}

impl<N: Namespace> Api<'_, N> {
    /// Gives a standby a moment to apply all that the leader had. No bound on its lag would show that Raft reaches it.
    async fn catch_up(&self, mut server: Server, target: u64) -> Result<Server, String> {
        let deadline = Instant::now() + CATCH_UP;
        while !server.seal.sealed && server.view.raft_applied_index < target && Instant::now() < deadline {
            sleep(4 * LOOK_AGAIN).await;
            server.view = self.get("leader", false).await?;
        }
        Ok(server)
    }

    /// It steps down only after it has answered, and must not be asked again meanwhile.
    async fn step_down(&self) -> Result<(), String> {
        self.order("step-down", &json!({})).await?;
        let stepping_down = async {
            while self.get::<Leader>("leader", false).await.is_ok_and(|view| view.is_self) {
                sleep(LOOK_AGAIN).await;
            }
        };
        timeout(TAKE_OVER, stepping_down).await.map_err(|_| format!("it still leads {TAKE_OVER:?} after its step-down"))
    }

    async fn get<T: DeserializeOwned>(&self, path: &str, needs_token: bool) -> Result<T, String> {
        let reply = self.send(Method::GET, path, None, needs_token).await?;
        T::deserialize(reply.get("data").unwrap_or(&reply)).map_err(|_| format!("sys/{path} gave an unexpected answer"))
    }

    async fn order(&self, path: &str, order: &Value) -> Result<(), String> {
        self.send(Method::POST, path, Some(order), true).await.map(drop)
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>, needs_token: bool) -> Result<Value, String> {
        let VaultDriver { timeout, tls, credentials, .. } = self.spec;
        let keys = match credentials.as_ref().filter(|_| needs_token) {
            Some(credentials) => Some(credentials.read(self.namespace).await?),
            None => None,
        };
        let token = keys.as_ref().map(|keys| keys.token()).transpose()?;
        let headers = token.into_iter().map(|token| ("X-Vault-Token", token)).collect();
        let request =
            HttpRequest::new(method, self.endpoint.clone(), format!("/v1/sys/{path}"), *timeout, tls.as_ref());
        match (HttpRequest { headers, body, ..request }).json(self.namespace).await? {
            (status, reply) if status.is_success() => Ok(reply),
            (StatusCode::FORBIDDEN, _) => {
                Err(format!("sys/{path} answered 403; {} and the token's policy", login_advice(credentials.as_ref())))
            }
            (StatusCode::BAD_REQUEST, Value::Null) if tls.is_none() => Err("it answered 400; it may need tls".into()),
            (status, _) => Err(format!("sys/{path} answered {}", status.as_u16())),
        }
    }
}
