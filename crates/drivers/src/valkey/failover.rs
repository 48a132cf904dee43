//! A failover by Sentinel that loses no write.
//!
//! Sentinel promotes a replica and tells the old primary only seconds later, and all that it takes meanwhile is lost.
//! So its writes are paused until the replicas have them all, and it is demoted before they go on. The pause ends by
//! itself if we die. For that case the primary is first fenced: it refuses writes once its replicas begin to follow
//! another.

use std::{collections::BTreeMap, time::Duration};

use futures::future::{join_all, try_join_all};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use trueup_plan::{Answer, PodRef};

use super::{
    connection::{Connection, Fields, NOTHING_LISTENS},
    sentinel::{Sentinel, View},
    server::{Info, Server},
    settings::ValkeyDriver,
};
use crate::{
    LookupError, Namespace,
    driver::DriverReply,
    group::{LOOK_AGAIN, TAKE_OVER},
};

const FENCE: &str = "min-replicas-to-write";
/// How long the replicas get to catch up.
const CATCH_UP: Duration = Duration::from_secs(2);
/// How long the Sentinels get to learn of the successor before clients are sent to ask them.
const SPREAD: Duration = Duration::from_secs(3);

/// This is stored in journals, so its form is stable.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Failover {
    pub connection: ValkeyDriver,
    /// The Sentinels' name for the primary, and its host and port before the failover.
    group: String,
    address: [String; 2],
    min_replicas_before: u64,
    min_replicas: u64,
}

fn address_of(primary: &Fields) -> [String; 2] {
    ["ip", "port"].map(|field| primary.text(field).into())
}

/// How many replicas the primary must keep. A refusal comes before the pause, so this spares the one that is promoted:
/// Sentinel takes a second to announce it, and then at once moves another.
fn fence(replicas: u64) -> u64 {
    replicas.saturating_sub(1).max(1)
}

async fn min_replicas(server: &Connection) -> Result<u64, String> {
    let setting: BTreeMap<String, u64> = server.run(&["CONFIG", "GET", FENCE]).await?;
    setting.into_values().next().ok_or_else(|| format!("it does not tell its {FENCE}"))
}

impl Failover {
    pub async fn plan(spec: &ValkeyDriver, primary: &Server, view: &View) -> Result<Self, String> {
        let min_replicas_before = min_replicas(&primary.connection).await?;
        Ok(Self {
            connection: spec.clone(),
            group: view.primary.text("name").into(),
            address: address_of(&view.primary),
            min_replicas_before,
            min_replicas: fence(primary.info.0.number("connected_slaves")).max(min_replicas_before),
        })
    }

    /// `sentinels` has first the one to give the order to.
    pub async fn run(&self, primary: &Connection, replicas: &[&Connection], sentinels: &[&Connection]) -> DriverReply {
        // Whatever can be refused is tried before any client is held.
        let (asked, others) = sentinels.split_first().ok_or("no Sentinel answers")?;
        catch_up(primary, replicas).await?;
        let failing_over = async {
            primary.run::<()>(&["CONFIG", "SET", FENCE, &self.min_replicas.to_string()]).await?;
            let pause = (CATCH_UP + TAKE_OVER + SPREAD + self.connection.timeout()).as_millis().to_string();
            primary.run::<()>(&["CLIENT", "PAUSE", &pause, "WRITE"]).await?;
            catch_up(primary, replicas).await?;
            asked.run::<()>(&["SENTINEL", "FAILOVER", &self.group]).await?;
            let promotion = timeout(TAKE_OVER, self.until_told_of_successor(asked)).await;
            promotion.map_err(|_| format!("no replica was promoted within {TAKE_OVER:?}"))?;
            let _ = timeout(SPREAD, join_all(others.iter().map(|it| self.until_switched(it)))).await;
            Ok::<(), String>(())
        };
        let outcome = failing_over.await;
        let released = self.release(primary, sentinels).await;
        outcome.and(released)?;
        // The asked Sentinel lists the old primary until every replica has moved, and meanwhile disagrees with the rest.
        let _ = timeout(SPREAD, self.until_switched(asked)).await;
        Ok(Answer::NotYet { remaining: None })
    }

    pub async fn undo(&self, spec: &ValkeyDriver, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let endpoint = match namespace.pod(pod, spec.port).await {
            Err(LookupError::Gone(_)) => return Ok(Answer::Yes),
            endpoint => endpoint?,
        };
        let primary = match spec.login(namespace).await?.connect(&endpoint).await {
            // The pause and the fence have ended with the process.
            Err(why) if why == NOTHING_LISTENS => return Ok(Answer::Yes),
            connection => connection?,
        };
        let sentinels = Sentinel::connect_all(spec, namespace).await?;
        let sentinels: Vec<&Connection> = sentinels.iter().filter_map(|it| it.connection.as_ref().ok()).collect();
        self.release(&primary, &sentinels).await
    }

    /// Lets clients go on, at whichever server is the primary now. It is safe at any point of a failover, or with none.
    async fn release(&self, server: &Connection, sentinels: &[&Connection]) -> DriverReply {
        if Info(server.info(&["INFO", "replication"]).await?).is_primary() {
            let answers = join_all(sentinels.iter().map(|sentinel| self.ask(sentinel))).await;
            let answers: Vec<_> = answers.into_iter().flatten().collect();
            if let Some(([host, port], _)) = answers.iter().find(|(address, _)| *address != self.address) {
                server.run::<()>(&["REPLICAOF", host, port]).await?;
                // As Sentinel does, so that its clients ask for the primary again.
                for kind in ["normal", "pubsub"] {
                    server.run::<()>(&["CLIENT", "KILL", "TYPE", kind]).await?;
                }
            } else if answers.is_empty() {
                return Err("no Sentinel says whether it is still the primary".into());
            } else if answers.iter().any(|(_, is_failing_over)| *is_failing_over) {
                return Ok(Answer::NotYet { remaining: None });
            }
        }
        if self.min_replicas != self.min_replicas_before && min_replicas(server).await? == self.min_replicas {
            server.run::<()>(&["CONFIG", "SET", FENCE, &self.min_replicas_before.to_string()]).await?;
            // Sentinel has a server that it demotes save its settings, fence and all. It may have no file to save to.
            let _ = server.run::<()>(&["CONFIG", "REWRITE"]).await;
        }
        server.run::<()>(&["CLIENT", "UNPAUSE"]).await?;
        Ok(Answer::Yes)
    }

    /// Where a Sentinel sends clients, and whether it is failing over. In this order, no promotion falls between them.
    async fn ask(&self, sentinel: &Connection) -> Result<([String; 2], bool), String> {
        let primary = Fields(sentinel.run(&["SENTINEL", "MASTER", &self.group]).await?);
        let (host, port) = sentinel.run(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", &self.group]).await?;
        Ok(([host, port], primary.has_flag("failover_in_progress")))
    }

    /// Most clients go by the Sentinel's list of primaries, or by the event with which that changes.
    async fn until_switched(&self, sentinel: &Connection) {
        let listed =
            || async { sentinel.run(&["SENTINEL", "MASTER", &self.group]).await.map(|it| address_of(&Fields(it))) };
        while listed().await.is_ok_and(|address| address == self.address) {
            sleep(LOOK_AGAIN).await;
        }
    }

    async fn until_told_of_successor(&self, sentinel: &Connection) {
        while !self.ask(sentinel).await.is_ok_and(|(address, _)| address != self.address) {
            sleep(LOOK_AGAIN).await;
        }
    }
}

/// Waits until every replica has all that the primary has now, since Sentinel may pick any.
async fn catch_up(primary: &Connection, replicas: &[&Connection]) -> Result<(), String> {
    let waiting = async {
        let target = offset(primary).await?;
        while try_join_all(replicas.iter().map(|replica| offset(replica))).await?.iter().any(|it| *it < target) {
            sleep(LOOK_AGAIN).await;
        }
        Ok(())
    };
    timeout(CATCH_UP, waiting).await.map_err(|_| format!("its replicas did not catch up within {CATCH_UP:?}"))?
}

async fn offset(server: &Connection) -> Result<u64, String> {
    Ok(Info(server.info(&["INFO", "replication"]).await?).offset())
}
