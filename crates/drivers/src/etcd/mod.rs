//! The `etcd` driver, by way of the JSON gateway on each member's client port.

mod cluster;
mod gateway;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trueup_api::{Duration, Undo};
use trueup_plan::{Answer, Ending, PodRef, Purpose};

use self::cluster::Cluster;
use crate::{
    Contact, Credentials, Flag, Namespace, Tls, Traits,
    driver::{Driver, DriverReply, TIMEOUT_RULE},
    group::{HandOver, NextStep},
    template::{Template, port_of},
};

/// etcd: followers first, then one transfer of leadership.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [TIMEOUT_RULE]))]
pub(crate) struct EtcdDriver {
    /// The client port of each pod.
    #[schemars(range(min = 1))]
    port: u16,

    /// How many entries the other members may have yet to apply when a pod goes.
    max_lag: u32,

    /// How long one question to a member may take.
    timeout: Duration,

    /// Use HTTPS.
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<Tls>,

    /// The password of a user with the role root. The user is root by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    credentials: Option<Credentials>,
}

impl Default for EtcdDriver {
    fn default() -> Self {
        Self { port: 2379, max_lag: 1000, timeout: Duration::from_secs(3), tls: None, credentials: None }
    }
}

impl Driver for EtcdDriver {
    const NAME: &str = "etcd";
    const FLAGS: &[Flag] = &[Flag::PORT, Flag::CREDENTIALS, Flag::USERNAME, Flag::TLS, Flag::SERVER_NAME];

    type Record = HandOver;

    fn traits(&self) -> Traits {
        Traits::QUORUM
    }

    fn contacts(&self) -> Vec<Contact> {
        vec![Contact::of_store(self.port, self.tls.clone(), self.credentials.clone())]
    }

    fn recognise(template: Template<'_>) -> Option<Value> {
        let etcd = template.running(&["etcd"])?;
        let setting = |variable: &str, option: &str| etcd.env(variable).or_else(|| etcd.option(option));
        let authority = setting("ETCD_TRUSTED_CA_FILE", "--trusted-ca-file");
        Some(json!({
            "port": setting("ETCD_LISTEN_CLIENT_URLS", "--listen-client-urls").and_then(port_of),
            "tls": etcd.tls(authority.or_else(|| setting("ETCD_CERT_FILE", "--cert-file"))),
            "credentials": etcd.credentials(&["ETCD_ROOT_PASSWORD"], Some("root")),
        }))
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        Ok(Cluster::read(self, namespace).await?.group.ranks())
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        Cluster::read(self, namespace).await?.group.gate(pod, purpose)
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<HandOver>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let cluster = Cluster::read(self, namespace).await?;
        let record = HandOver { term: cluster.term };
        let successor = match cluster.group.drain::<Self>(pod, purpose, (&record, Undo::Needless), &recorded)? {
            NextStep::Answer(answer) => return Ok(answer),
            NextStep::HandOverTo(successor) => cluster.listed(&successor.name).ok_or("its successor has left")?,
        };
        // It answers once the successor leads.
        cluster.leader()?.post("maintenance/transfer-leadership", &json!({"targetID": successor.id})).await?;
        Ok(Answer::NotYet { remaining: None })
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        Cluster::read(self, namespace).await?.group.verify(pod)
    }

    async fn undo(_: Option<&Self>, _: HandOver, _: &PodRef, _: Ending, _: &impl Namespace) -> DriverReply {
        Ok(Answer::Yes)
    }

    /// As a learner, which has no vote. etcd itself refuses to promote one that has not caught up.
    async fn join(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let cluster = Cluster::read(self, namespace).await?;
        let (leader, listed) = (cluster.leader()?, cluster.listed(&pod.name));
        let (path, order) = match (listed, cluster.peer_urls().address_for(pod)) {
            (Some(member), _) if !member.is_learner => return Ok(Answer::Yes),
            (Some(learner), _) => ("cluster/member/promote", json!({"ID": learner.id})),
            (None, Ok(url)) => ("cluster/member/add", json!({"peerURLs": [url], "isLearner": true})),
            (None, Err(why)) => return Ok(Answer::Refused(why)),
        };
        Ok(leader.post(path, &order).await.map_or_else(Answer::No, |_| Answer::Yes))
    }

    async fn leave(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let cluster = Cluster::read(self, namespace).await?;
        if let Some(why) = cluster.group.objection_to_leaving(pod) {
            return Ok(Answer::No(why));
        }
        let Some(member) = cluster.listed(&pod.name) else {
            // Unless members have their pods' names, a silent pod could be any of them.
            return Ok(cluster.peer_urls().address_for(pod).map_or_else(Answer::Refused, |_| Answer::Yes));
        };
        cluster.leader()?.post("cluster/member/remove", &json!({"ID": member.id})).await?;
        Ok(Answer::Yes)
    }
}
