//! The `patroni` driver. Election and failover stay Patroni's: this only picks the moment and the candidate.
//!
//! A replica needs no drain. The primary's is a switchover, which is recorded first, so that it is made once and so that
//! a hold in PgBouncer is ended even after a crash.

mod cluster;
mod decide;
mod hold;
mod rest;
mod settings;

use std::{collections::BTreeMap, time::Duration};

use futures::future::select_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use settings::{Checkpoint, PatroniDriver, PgBouncerHold};
use tokio::time::{sleep, timeout};
use trueup_api::{Bytes, Undo, postgres::Published};
use trueup_plan::{Answer, Ending, PodRef, Purpose};

use self::{
    cluster::{Members, PatroniCluster, Status},
    decide::WayOut,
    hold::{Held, Poolers},
    rest::{ORDER_TIMEOUT, Rest},
};
use crate::{
    Contact, ContactProbe, Flag, Namespace, RolledPod, Traits,
    driver::{Driver, DriverReply},
};

const LOOK_AGAIN: Duration = Duration::from_millis(200);
/// How long Patroni itself waits for a switchover, by default.
const TAKE_OVER: Duration = Duration::from_secs(20);

/// This is stored in resources' journals, so its form is stable.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PatroniRecord {
    /// The primary's timeline before we touched it.
    timeline: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pg_bouncer: Option<PgBouncerHold>,
    /// The poolers that did not answer, and so are not held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    silent_poolers: Vec<String>,
}

impl Driver for PatroniDriver {
    const NAME: &str = "patroni";
    const FLAGS: &[Flag] = &[
        Flag::PORT,
        Flag::CREDENTIALS,
        Flag::USERNAME,
        Flag::TLS,
        Flag::SERVER_NAME,
        Flag::new(
            "max-lag",
            "SIZE",
            |size| Ok(json!(size.parse::<Bytes>()?)),
            "How far Patroni's other replicas may be behind in replay",
        ),
    ];

    type Record = PatroniRecord;

    fn traits(&self) -> Traits {
        Traits { relieves: true, ..Traits::DATABASE }
    }

    fn contacts(&self) -> Vec<Contact> {
        let (tls, credentials) = (self.tls.clone(), self.credentials.clone());
        let probe = ContactProbe::PostNothing("/switchover");
        let mut contacts = vec![Contact { service: None, port: self.port, tls, credentials, probe }];
        if let Some(PgBouncerHold { service, port, credentials, tls, checkpoint, .. }) = self.pg_bouncer.clone() {
            let login = |service, port, tls, credentials, database| Contact {
                service,
                port,
                tls,
                credentials: Some(credentials),
                probe: ContactProbe::Login(database),
            };
            contacts.push(login(Some(service), port, tls, credentials, "pgbouncer"));
            contacts.extend(checkpoint.map(|it| login(None, it.port, it.tls, it.credentials, "postgres")));
        }
        contacts
    }

    fn is_restart_pending(annotations: &BTreeMap<String, String>) -> bool {
        Published::of(annotations).pending_restart
    }

    fn remove_heartbeats(annotations: &mut BTreeMap<String, String>) {
        Published::remove_positions(annotations);
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        let (cluster, _) = cluster::read(self, namespace).await?;
        Ok(cluster.ranks().map_or_else(Answer::No, Answer::Ranks))
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        let (cluster, _) = cluster::read(self, namespace).await?;
        Ok(cluster.way(&pod.name, purpose, self.max_lag).map_or_else(Answer::No, |_| Answer::Yes))
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<PatroniRecord>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let (cluster, members) = cluster::read(self, namespace).await?;
        let drain = Drain { spec: self, namespace, cluster: &cluster, members: &members, pod };
        Ok(drain.advance(purpose, &recorded).await.unwrap_or_else(Answer::No))
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let has_no_claim = |member: &RolledPod| member.name == pod.name && !member.has_claim();
        match cluster::read(self, namespace).await {
            Ok((cluster, _)) => Ok(cluster.verify(&pod.name, self.max_lag)),
            Err(why) if namespace.members().iter().any(has_no_claim) => {
                Ok(Answer::Indispensable(format!("{why}; {}", decide::NO_CLAIM)))
            }
            Err(why) => Err(why),
        }
    }

    /// Only the pods that Services reach are asked, as a silent one would cost a timeout in every pass.
    async fn relieve(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let ready: Vec<RolledPod> = namespace.members().into_iter().filter(|it| it.ready_for.is_some()).collect();
        if ready.is_empty() {
            return Ok(Answer::Yes);
        }
        let (cluster, members) = cluster::read_from(self, ready, namespace).await?;
        if cluster.roster.pause || !cluster.may_be_leading(&pod.name) {
            return Ok(Answer::Yes);
        }
        let Some(heir) = cluster.heir() else { return Ok(Answer::NotYet { remaining: None }) };
        let replica = members.of(heir)?;
        Ok(match switch_over(replica, &pod.name, heir, vec![replica], TAKE_OVER).await {
            Ok(()) => Answer::Caution(format!("{heir} has taken over")),
            Err(why) => Answer::No(format!("{heir} was asked to take over, which failed: {why}")),
        })
    }

    async fn undo(
        current: Option<&Self>,
        record: PatroniRecord,
        _: &PodRef,
        _: Ending,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let Some(recorded) = &record.pg_bouncer else { return Ok(Answer::Yes) };
        // The spec may have mended a Secret since. It cannot move the debt to other poolers.
        let mended = current.and_then(|spec| spec.pg_bouncer.as_ref()).filter(|hold| hold.service == recorded.service);
        let timeout = current.cloned().unwrap_or_default().timeout.0.unsigned_abs();
        hold::release(mended.unwrap_or(recorded), &record.silent_poolers, timeout, namespace).await?;
        Ok(Answer::Yes)
    }
}

impl PatroniDriver {
    /// Has a replica throw its data away, and clone the leader again. Patroni refuses this on a leader, and with none.
    pub async fn reinitialize(&self, pod: &PodRef, namespace: &impl Namespace) -> Result<(), String> {
        let endpoint = namespace.pod(pod, self.port).await?;
        Rest { spec: self, namespace, endpoint }.order("/reinitialize", &json!({})).await
    }

    /// Has a member write its configuration afresh in its next loop, and find out what needs a restart.
    pub async fn reload(&self, pod: &PodRef, namespace: &impl Namespace) -> Result<(), String> {
        let endpoint = namespace.pod(pod, self.port).await?;
        Rest { spec: self, namespace, endpoint }.reload().await
    }
}

struct Drain<'a, N> {
    spec: &'a PatroniDriver,
    namespace: &'a N,
    cluster: &'a PatroniCluster,
    members: &'a Members<'a, N>,
    pod: &'a PodRef,
}

impl<N: Namespace> Drain<'_, N> {
    async fn advance(&self, purpose: Purpose, records: &[PatroniRecord]) -> Result<Answer, String> {
        let Self { spec, namespace, cluster, pod, .. } = *self;
        let way = cluster.way_to_drain(&pod.name, purpose, spec.max_lag)?;
        if let WayOut::Go(cost) = way {
            return Ok(cost.map_or(Answer::Yes, |cost| Answer::Caution(cost.into())));
        }
        let timeline = cluster.leader()?.status.timeline.ok_or("the primary doesn't tell its timeline")?;
        if records.iter().any(|record| record.timeline < timeline) {
            return Err("it is the primary again after its switchover, which is not repeated; see Patroni's log".into());
        }
        // Whatever can be refused is tried before any client is held.
        self.members.of(&pod.name)?.check_authority().await?;
        let timeout = spec.timeout.0.unsigned_abs();
        let mut poolers: Option<Poolers<'_>> = None;
        if let Some(hold) = &spec.pg_bouncer {
            // A pooler would get its first clients before we could hold them.
            if namespace.is_gaining_pod(&hold.service).await.unwrap_or(false) {
                return Ok(Answer::NotYet { remaining: None });
            }
            poolers = Some(Poolers::connect(hold, timeout, namespace).await?);
        }
        let silent_poolers = poolers.as_ref().map(|poolers| poolers.silent.clone()).unwrap_or_default();
        let record = PatroniRecord { timeline, pg_bouncer: spec.pg_bouncer.clone(), silent_poolers };
        if !records.contains(&record) {
            // A checkpoint can take minutes, so it comes before the record, after which everything is checked again.
            if let Some(checkpoint) = spec.pg_bouncer.as_ref().and_then(|hold| hold.checkpoint.as_ref()) {
                hold::checkpoint(checkpoint, pod, timeout, namespace).await?;
            }
            let undo = if record.pg_bouncer.is_some() { Undo::AtOnce } else { Undo::Needless };
            return Ok(PatroniDriver::owe(undo, &record));
        }

        let Held { result, caution } = match poolers {
            Some(poolers) => poolers.hold(self.take(&way), namespace).await?,
            None => Held { result: self.take(&way).await, caution: None },
        };
        result?;
        Ok(match way {
            WayOut::RestartInPlace => Answer::Restarted,
            _ => caution.map_or(Answer::Yes, |cost| Answer::Caution(cost.into())),
        })
    }

    /// Returns once there is a primary again that clients can reach.
    async fn take(&self, way: &WayOut) -> Result<(), String> {
        let primary = self.members.of(&self.pod.name)?;
        let WayOut::SwitchOver { to } = way else {
            return primary.order("/restart", &json!({"restart_pending": true})).await;
        };
        // If the candidate fails meanwhile, another takes over.
        switch_over(primary, &self.pod.name, to, self.members.but(&self.pod.name).collect(), ORDER_TIMEOUT).await?;
        if let Some(hold) = &self.spec.pg_bouncer {
            sleep(hold.routing_delay.0.unsigned_abs()).await;
        }
        Ok(())
    }
}

/// Gives `asked` the order, and returns once one of the `successors` leads. Patroni's own answer comes late, and says
/// nothing of whether the new primary runs yet.
async fn switch_over<N: Namespace>(
    asked: &Rest<'_, N>,
    from: &str,
    to: &str,
    successors: Vec<&Rest<'_, N>>,
    patience: Duration,
) -> Result<(), String> {
    let refusal = async {
        asked.ask_for_switchover(from, to).await?;
        std::future::pending().await
    };
    let leading = select_all(successors.into_iter().map(|member| Box::pin(until_it_leads(member))));
    tokio::select! {
        refusal = refusal => refusal,
        seen = timeout(patience, leading) => seen.map(drop).map_err(|_| format!("{to} did not take over within {patience:?}")),
    }
}

async fn until_it_leads(member: &Rest<'_, impl Namespace>) {
    while !member.get::<Status>("/patroni").await.is_ok_and(|status| status.leads()) {
        sleep(LOOK_AGAIN).await;
    }
}
