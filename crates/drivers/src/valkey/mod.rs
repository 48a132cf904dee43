//! The `valkey` driver, for Redis too. The servers themselves say whether they are a cluster or have Sentinels.

mod connection;
mod failover;
mod sentinel;
mod server;
mod settings;
mod shards;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub(crate) use settings::ValkeyDriver;
use trueup_api::Undo;
use trueup_plan::{Answer, Ending, Membership, PodRef, Purpose};

use self::{
    connection::Connection,
    failover::Failover,
    sentinel::{Sentinel, View},
    server::{Info, Server},
    shards::NodeView,
};
use crate::{
    Contact, Flag, Namespace, RolledPod, Traits,
    driver::{Driver, DriverReply},
    group::{Group, NextStep, survey},
    template::{Container, Template},
};

const CANNOT_SCALE: &str = "Sentinels forget a member only by a reset that leaves them blind for a while, and in cluster \
    mode you have to decide where its slots go";

/// This is stored in journals, so its form is stable.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct ValkeyRecord {
    /// The primary's epoch before the failover.
    epoch: u64,
    /// Cluster mode leaves nothing to undo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failover: Option<Failover>,
}

impl Driver for ValkeyDriver {
    const NAME: &str = "valkey";
    const ALIASES: &[&str] = &["redis"];
    const FLAGS: &[Flag] = &[
        Flag::PORT,
        Flag::CREDENTIALS,
        Flag::USERNAME,
        Flag::TLS,
        Flag::SERVER_NAME,
        Flag::PORT.renamed("sentinel-port", "The port of Valkey's Sentinels, if it is not 26379"),
        Flag::SERVICE.renamed("sentinel-service", "The Service of Sentinels that have pods of their own"),
    ];

    type Record = ValkeyRecord;

    fn traits(&self) -> Traits {
        Traits { membership: Membership::Fixed(CANNOT_SCALE), ..Traits::DATABASE }
    }

    fn contacts(&self) -> Vec<Contact> {
        let servers = Contact::of_store(self.port, self.tls.clone(), self.credentials.clone());
        let has_sentinels =
            self.sentinel_port.is_some() || self.sentinel_service.is_some() || self.sentinel_credentials.is_some();
        let sentinels = has_sentinels.then(|| Contact {
            service: self.sentinel_service.clone(),
            ..Contact::of_store(self.sentinel_port(), self.tls.clone(), self.sentinel_credentials.clone())
        });
        [servers].into_iter().chain(sentinels).collect()
    }

    /// Plain replication has no failover to make, so it is not recognised.
    fn recognise(template: Template<'_>) -> Option<Value> {
        let server = template.running(&["valkey", "redis", "valkey-cluster", "redis-cluster"])?;
        let env = |name: &str| server.env(&format!("VALKEY_{name}")).or_else(|| server.env(&format!("REDIS_{name}")));
        let sentinel = template.containers().skip(1).find(|container| container.name().contains("sentinel"));
        let is_cluster = env("NODES").is_some() || server.option("--cluster-enabled") == Some("yes");
        let passwords = ["VALKEY_PASSWORD", "REDIS_PASSWORD", "AUTH", "REDISCLI_AUTH"];
        (is_cluster || sentinel.is_some()).then(|| {
            json!({
                "port": server.port(),
                "sentinelPort": sentinel.and_then(Container::port),
                "tls": server.tls(env("TLS_CA_FILE").or_else(|| server.option("--tls-ca-cert-file"))),
                "credentials": server.credentials(&passwords, None),
                "sentinelCredentials": sentinel.and_then(|sentinel| sentinel.credentials(&["SENTINELAUTH"], None)),
            })
        })
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        let Reading { group, mode, .. } = Reading::of(self, namespace).await?;
        match (mode, group.trouble.clone()) {
            (Mode::Sentinel { view: None, .. }, Some(why)) => Err(why),
            _ => Ok(group.ranks()),
        }
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        Reading::of(self, namespace).await?.group.gate(pod, purpose)
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<ValkeyRecord>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let reading = Reading::of(self, namespace).await?;
        let (record, undo) = reading.record(self, pod).await?;
        let successor = match reading.group.drain::<Self>(pod, purpose, (&record, undo), &recorded)? {
            NextStep::Answer(answer) => return Ok(answer),
            NextStep::HandOverTo(successor) => reading.server(&successor.name)?,
        };
        let (Some(failover), Mode::Sentinel { sentinels, .. }) = (&record.failover, &reading.mode) else {
            return shards::take_over(&successor.connection).await.map(|()| Answer::NotYet { remaining: None });
        };
        let others = reading.servers.iter().filter(|(other, _)| other.name != pod.name);
        let replicas: Vec<&Connection> = others.flat_map(|(_, server)| server).map(|it| &it.connection).collect();
        // The Sentinel that gets the order sees the failover through, so it should be one that stays. It is also the
        // last to list the successor, and clients ask the first on their list.
        let mut sentinels: Vec<&Sentinel> = sentinels.iter().rev().collect();
        sentinels.sort_by_key(|sentinel| sentinel.pod == pod.name);
        let sentinels: Vec<&Connection> = sentinels.into_iter().flat_map(|sentinel| &sentinel.connection).collect();
        failover.run(&reading.server(&pod.name)?.connection, &replicas, &sentinels).await
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        Reading::of(self, namespace).await?.group.verify(pod)
    }

    async fn undo(
        current: Option<&Self>,
        record: ValkeyRecord,
        pod: &PodRef,
        _: Ending,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let Some(failover) = &record.failover else { return Ok(Answer::Yes) };
        // The spec may have mended a Secret since.
        failover.undo(current.unwrap_or(&failover.connection), pod, namespace).await
    }
}

struct Reading {
    group: Group,
    servers: Vec<(RolledPod, Result<Server, String>)>,
    mode: Mode,
}

enum Mode {
    Sentinel {
        sentinels: Vec<Sentinel>,
        view: Option<View>,
    },
    /// With each pod's epoch, in the order of the servers.
    Cluster(Vec<u64>),
}

impl Reading {
    async fn of(spec: &ValkeyDriver, namespace: &impl Namespace) -> Result<Self, String> {
        let login = &spec.login(namespace).await?;
        let ask = |endpoint| async move {
            let connection = login.connect(&endpoint).await?;
            Ok(Server { info: Info(connection.info(&["INFO"]).await?), connection })
        };
        let servers = survey(spec.port, namespace, ask).await?;
        let pods = || servers.iter().map(|(pod, _)| pod);
        let (group, mode) = if servers.iter().flat_map(|(_, server)| server).any(|server| server.info.is_clustered()) {
            let views = join_all(servers.iter().map(|(_, server)| NodeView::read(server))).await;
            let epochs = views.iter().map(|view| view.as_ref().map_or(0, NodeView::epoch)).collect();
            (shards::group(&pods().zip(views).collect::<Vec<_>>(), spec.max_lag.0), Mode::Cluster(epochs))
        } else {
            let sentinels = Sentinel::connect_all(spec, namespace).await?;
            let views = join_all(sentinels.iter().map(|sentinel| sentinel.view(&servers))).await;
            let infos: Vec<_> = servers.iter().map(|(pod, server)| (pod, server.as_ref().map(|it| &it.info))).collect();
            let view = sentinel::latest(&views).cloned();
            (sentinel::group(&infos, &views, spec.max_lag.0), Mode::Sentinel { sentinels, view })
        };
        Ok(Self { group, servers, mode })
    }

    fn server(&self, pod: &str) -> Result<&Server, String> {
        let found = self.servers.iter().find(|(own, _)| own.name == pod).and_then(|(_, server)| server.as_ref().ok());
        found.ok_or_else(|| format!("pod {pod} does not answer"))
    }

    /// What a hand-over by this pod would have to record.
    async fn record(&self, spec: &ValkeyDriver, pod: &PodRef) -> Result<(ValkeyRecord, Undo), String> {
        let (epoch, failover) = match &self.mode {
            Mode::Sentinel { view: Some(view), .. } if self.group.leads(&pod.name) => {
                let failover = Failover::plan(spec, self.server(&pod.name)?, view).await?;
                (view.primary.number("config-epoch"), Some(failover))
            }
            Mode::Sentinel { .. } => (0, None),
            Mode::Cluster(epochs) => {
                let own = self.servers.iter().zip(epochs).find(|((own, _), _)| own.name == pod.name);
                (own.map_or(0, |(_, epoch)| *epoch), None)
            }
        };
        let undo = if failover.is_some() { Undo::AtOnce } else { Undo::Needless };
        Ok((ValkeyRecord { epoch, failover }, undo))
    }
}
