//! The `elasticsearch` driver, for OpenSearch too.
//!
//! A drain is a short series of [`DrainChange`]s, each recorded as a debt before it is made: a claim on the cluster, then
//! either an exclusion or a hold on allocation, then for some managers the loss of their vote. They are undone latest
//! first once the replacement has rejoined, and the claim not until the cluster has recovered.

mod allocator;
mod changes;
mod client;
mod cluster;
mod decide;
pub mod indices;
mod outsider;
mod settings;
mod undo;
mod upgrade;
mod version;

use std::net::IpAddr;

pub use client::{ApiReader, Error, SearchClient};
use reqwest::Method;
use serde_json::Value;
pub use settings::{ElasticsearchDriver, Mode};
use trueup_api::Undo;
use trueup_plan::{Answer, Ending, PodRef, Purpose};

use self::{
    allocator::{MAX_EXPLAINED, Unrecovered, explain, unrecovered},
    changes::{CLAIMS, DrainChange},
    cluster::{SearchCluster, Shard, node_of},
    decide::{Departure, DrainAction},
    outsider::Outsider,
    undo::{MAX_WITNESSES, UndoRecord, find_cluster, take_back},
    upgrade::UpgradeOutlook,
};
use crate::{
    Contact, ContactProbe, Endpoint, Flag, FlagValue, LookupError, Namespace, Pick, RolledPod, Traits,
    driver::{Driver, DriverReply},
};

/// Each write is followed by a new reading, and no drain needs more than this in a row.
const MAX_READINGS: usize = 5;

impl Driver for ElasticsearchDriver {
    const NAME: &str = "elasticsearch";
    const ALIASES: &[&str] = &["opensearch"];
    const FLAGS: &[Flag] = &[
        Flag::PORT,
        Flag::SERVICE,
        Flag::CREDENTIALS,
        Flag::USERNAME,
        Flag::TLS,
        Flag::SERVER_NAME,
        Flag {
            name: "mode",
            setting: None,
            help: "How an Elasticsearch node is made ready to go",
            value: FlagValue::OneOf("MODE", &["Auto", "Migrate", "Restart"]),
        },
    ];

    type Record = UndoRecord;

    fn traits(&self) -> Traits {
        Traits { unit: Some("shard"), ..Traits::DATABASE }
    }

    fn contacts(&self) -> Vec<Contact> {
        let Self { service, port, tls, credentials, .. } = self.clone();
        vec![Contact {
            service: Some(service),
            port,
            tls,
            credentials,
            probe: ContactProbe::Get("/_cluster/health".into()),
        }]
    }

    /// Tier by tier, and the elected manager last of all, so that there is only one election.
    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        let nodes = cluster::nodes(&SearchClient::connect(self, namespace).await?).await?;
        let rank = |pod: RolledPod| {
            let node = node_of(&nodes, &pod)?;
            Some((pod.name, node.tier() + i32::from(node.is_elected())))
        };
        Ok(Answer::Ranks(namespace.members().into_iter().filter_map(rank).collect()))
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        let client = SearchClient::connect(self, namespace).await?;
        Ok(Leaving { spec: self, namespace, pod, purpose }.gate(&client).await?)
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<UndoRecord>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let member = member(namespace, pod)?;
        let changes: Vec<DrainChange> = recorded.into_iter().map(|record| record.change).collect();
        let drain = async {
            let client = SearchClient::connect(self, namespace).await?;
            Leaving { spec: self, namespace, pod, purpose }.drain(&client, &changes).await
        };
        drain.await.map_err(|error| outsider::with_risk(&member, error))
    }

    /// The engine lets a pod that never joined go undrained, so No has to mean that nothing would be lost with it.
    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let member = member(namespace, pod)?;
        let read = async {
            let client = SearchClient::connect(self, namespace).await?;
            Ok((SearchCluster::read(&client).await?, client))
        };
        Ok(match read.await {
            Ok((cluster, _)) if node_of(&cluster.nodes, &member).is_some() => Answer::Yes,
            Ok((cluster, client)) => {
                let (client, cluster) = (&client, &cluster);
                Outsider { spec: self, namespace, client, cluster, reference: pod, pod: &member }.verdict().await?
            }
            Err(error) => outsider::judge_unasked(&member, error)?,
        })
    }

    async fn undo(
        current: Option<&Self>,
        record: UndoRecord,
        _: &PodRef,
        ending: Ending,
        namespace: &impl Namespace,
    ) -> DriverReply {
        // The spec may have mended a Secret since. It cannot move the debt to another cluster.
        let spec = current.filter(|current| current.service == record.connection.service).unwrap_or(&record.connection);
        match find_cluster(&record, spec, namespace).await? {
            Some((client, cluster)) => Ok(take_back(&client, &cluster, &record.change, ending).await?),
            None => Ok(Answer::Yes),
        }
    }
}

fn member(namespace: &impl Namespace, pod: &PodRef) -> Result<RolledPod, Error> {
    let found = namespace.members().into_iter().find(|member| member.uid == pod.uid);
    Ok(found.ok_or_else(|| LookupError::Gone(format!("pod {}", pod.name)))?)
}

/// The managers through which a drain can be undone.
fn witnesses(departure: &Departure<'_>) -> Vec<IpAddr> {
    let others = departure.cluster.nodes.iter().filter(|node| node.is_manager() && node.id != departure.node.id);
    others.map(|node| node.ip).take(MAX_WITNESSES).collect()
}

/// The answer to a drain whose shards don't move. None, if only the excuses hold them.
async fn why_shards_stay(
    client: &SearchClient<'_, impl Namespace>,
    shards: &[&Shard],
    remaining: u64,
    excuses: &[&str],
) -> Option<Answer> {
    for shard in shards.iter().take(MAX_EXPLAINED) {
        // The shard may have moved since, and then there is nothing to explain.
        match explain(client, shard).await.ok().filter(allocator::AllocationExplanation::is_stuck) {
            None => return Some(Answer::NotYet { remaining: Some(remaining.into()) }),
            Some(explanation) if explanation.is_held_only_by(excuses) => {}
            Some(explanation) => return Some(Answer::No(explanation.describe(shard))),
        }
    }
    None
}

const NOT_A_MEMBER: &str = "it is not a member of the cluster";
const NOBODY_LEFT: &str = "it is the last pod behind the Service and no manager is in this namespace, so its drain could \
    never be undone; use a Service that leads to other nodes too, or --elasticsearch-endpoint for a data set";

struct Leaving<'a, N> {
    spec: &'a ElasticsearchDriver,
    namespace: &'a N,
    pod: &'a PodRef,
    purpose: Purpose,
}

impl<N: Namespace> Leaving<'_, N> {
    async fn departure<'a>(
        &self,
        client: &SearchClient<'_, N>,
        cluster: &'a SearchCluster,
        recorded: &'a [DrainChange],
    ) -> Result<Departure<'a>, Error> {
        let pod = member(self.namespace, self.pod)?;
        let node = node_of(&cluster.nodes, &pod).ok_or_else(|| NOT_A_MEMBER.to_owned())?;
        let (namespace, name) = (self.namespace.name(), &pod.name);
        // By name and not UID, so that a replacement that must go too inherits it. A dot would nest the key.
        let key = format!("{CLAIMS}{namespace}_{}", name.replace('.', "_"));
        let own: Vec<String> = self.namespace.members().into_iter().map(|member| member.name).collect();
        Ok(Departure {
            cluster,
            node,
            keeps_its_data: cluster::keeps_its_data(client, &node.id, &pod).await?,
            outlook: UpgradeOutlook::of(node, &cluster.nodes, &self.namespace.set_pods().await?, &own),
            abandons_copies: false,
            unrecovered: None,
            mode: self.spec.mode,
            purpose: self.purpose,
            claim: DrainChange::Claim { key, holder: format!("the rollout of pod {namespace}/{name}") },
            recorded,
        })
    }

    async fn gate(&self, client: &SearchClient<'_, N>) -> Result<Answer, Error> {
        let cluster = SearchCluster::read(client).await?;
        let departure = self.departure(client, &cluster, &[]).await?;
        if let Some(why) = departure.downgrade() {
            return Ok(Answer::Refused(why));
        }
        if let Some(holder) = departure.other_holder() {
            return Ok(Answer::Busy(holder));
        }
        if let Some(refusal) = departure.refusal() {
            return Ok(refusal);
        }
        if self.would_strand_undo(&departure).await? {
            return Ok(Answer::No(NOBODY_LEFT.into()));
        }
        if departure.restarts() && cluster::is_in_snapshot(client, departure.node).await? {
            return Ok(Answer::No("a snapshot is still copying its shards".into()));
        }
        Ok(match unrecovered(client, &cluster).await? {
            None => Answer::Yes,
            Some(Unrecovered::UnderWay { .. }) => Answer::No("the cluster is still recovering shards".into()),
            Some(Unrecovered::Stuck(why)) => Answer::No(why),
        })
    }

    /// Whether nobody would be left to call once the pod has gone, so that the claim would block the cluster for good.
    async fn would_strand_undo(&self, departure: &Departure<'_>) -> Result<bool, Error> {
        let Self { spec, namespace, .. } = *self;
        if self.purpose == Purpose::Replace
            || namespace.members().len() > 1
            || matches!(namespace.service(&spec.service, spec.port, Pick::AnyRunning).await?, Endpoint::Url(_))
            || namespace.backends(&spec.service, spec.port).await?.len() > 1
        {
            return Ok(false);
        }
        for ip in witnesses(departure) {
            match namespace.pod_at(ip, spec.port).await {
                Ok(_) => return Ok(false),
                Err(LookupError::Gone(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(true)
    }

    async fn objection_to_outsider(
        &self,
        client: &SearchClient<'_, N>,
        cluster: &SearchCluster,
    ) -> Result<Option<Answer>, Error> {
        let (Self { spec, namespace, pod: reference, .. }, pod) = (self, &member(self.namespace, self.pod)?);
        if node_of(&cluster.nodes, pod).is_some() {
            return Ok(None);
        }
        Outsider { spec, namespace: *namespace, client, cluster, reference, pod }.objection().await
    }

    async fn drain(&self, client: &SearchClient<'_, N>, recorded: &[DrainChange]) -> Result<Answer, Error> {
        for _ in 0..MAX_READINGS {
            let cluster = SearchCluster::read(client).await?;
            if let Some(objection) = self.objection_to_outsider(client, &cluster).await? {
                return Ok(objection);
            }
            let mut departure = self.departure(client, &cluster, recorded).await?;
            if departure.restarts() {
                departure.unrecovered = unrecovered(client, &cluster).await?;
            }
            if let DrainAction::AskAllocator { shards, remaining, excuses } = departure.next() {
                if let Some(answer) = why_shards_stay(client, &shards, remaining, &excuses).await {
                    return Ok(answer);
                }
                departure.abandons_copies = true;
            }
            match departure.next() {
                DrainAction::Write(write) => write.send(client).await?,
                DrainAction::Record(change) => return Ok(self.owe(change, &departure)),
                DrainAction::Answer(answer) => return Ok(answer),
                DrainAction::AskAllocator { remaining, .. } => {
                    return Ok(Answer::NotYet { remaining: Some(remaining.into()) });
                }
                DrainAction::Flush => {
                    let _only_saves_time = client.send::<Value>(Method::POST, "/_flush", None).await;
                    return Ok(Answer::Yes);
                }
            }
        }
        Ok(Answer::Failed("somebody keeps changing the cluster's settings back".into()))
    }

    fn owe(&self, change: DrainChange, departure: &Departure<'_>) -> Answer {
        let record = UndoRecord {
            change,
            connection: self.spec.clone(),
            cluster: departure.cluster.uuid.clone(),
            witnesses: witnesses(departure),
        };
        ElasticsearchDriver::owe(Undo::Always, &record)
    }
}
