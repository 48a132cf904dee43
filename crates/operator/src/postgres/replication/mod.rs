//! Whether each replica follows the primary, and how closely. One that doesn't gets no reads, and is cloned again if
//! that is the only way on and loses nothing.

mod lag;
mod states;
mod stuck;

use jiff::Timestamp;
use serde_json::json;
use trueup_api::postgres::{MemberState, MemberStatus};
use trueup_drivers::Namespace;
use trueup_plan::Note;

pub use self::{lag::Samples, states::GRACE};
use self::{
    states::{SENDERS, Senders},
    stuck::{Remedy, Wal},
};
use super::{
    cluster::IN_STEP_LABEL,
    database::{Database, changing, execute, query},
    members::Member,
    shortfall::Shortfall,
};
use crate::{ApiError, Kube, objects};

#[derive(Default)]
pub struct Replication {
    pub members: Vec<MemberStatus>,
    /// When to look again, though no watch says so.
    pub wake_at: Option<Timestamp>,
    /// Whether the primary has answered in this pass.
    is_confirmed: bool,
}

impl Replication {
    /// The primary is asked only if the members' annotations differ from the status, or a new sample of lag is due.
    pub async fn observe(database: &Database<'_, impl Namespace>, samples: &Samples) -> Self {
        let Database { cluster, members, .. } = *database;
        let (earlier, now) = (&cluster.status.postgres.members, Timestamp::now());
        let Some(primary) = Member::primary(members) else {
            return Self { members: states::describe(members, earlier, None, now), ..Self::default() };
        };
        let (is_due, next_sample) = samples.turn(&cluster.name, primary.says.xlog_location, earlier, now);
        let mut senders: Option<Senders> = None;
        if is_due || states::are_in_doubt(members, earlier) {
            let asked = async { query(&database.connect(&primary.pod, "postgres").await?, SENDERS).await };
            senders = asked.await.inspect_err(|error| tracing::debug!("could not ask the primary: {error}")).ok();
        }
        let mut members = states::describe(members, earlier, senders.as_ref(), now);
        lag::steady(&mut members, earlier, is_due);
        let graces = members.iter().filter_map(states::end_of_grace).filter(|end| *end > now);
        Self { wake_at: graces.chain(next_sample).min(), members, is_confirmed: senders.is_some() }
    }

    /// Keeps the label by which the replicas' Service selects. The primary's pod does so too, unless it has the template
    /// of 0.1.0, so a replica's own word must not bring back a label that the primary has taken.
    pub async fn route_reads(&self, kube: &Kube, namespace: &str, members: &[Member]) -> Result<(), ApiError> {
        for (member, status) in members.iter().zip(&self.members) {
            let is_in_step = states::is_in_step(member, status, Timestamp::now());
            if is_in_step != member.is_labelled_in_step && (self.is_confirmed || !is_in_step) {
                let labels = json!({"labels": {IN_STEP_LABEL: is_in_step.then_some("true")}});
                match objects::patch_pod(kube, namespace, &member.pod, labels).await {
                    // The pod has gone, or another has its name.
                    Err(error) if !matches!(error.code, Some(404 | 409 | 422)) => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Says why some replica doesn't stream, and clones anew those that never will.
    pub async fn heal(&self, database: &Database<'_, impl Namespace>, notes: &mut Vec<Note>) -> Option<Shortfall> {
        let (cluster, primary) = (database.cluster, Member::primary(database.members)?);
        let mut first = None;
        for (member, status) in database.members.iter().zip(&self.members) {
            let name = &member.pod.name;
            let message = match status.state {
                MemberState::Primary | MemberState::Streaming => continue,
                // The engine tells of an unready pod.
                MemberState::Down | MemberState::Cloning if !member.is_ready => continue,
                MemberState::CatchingUp => format!("replica {name} is catching up"),
                MemberState::NotStreaming
                    if states::end_of_grace(status).is_some_and(|end| end <= Timestamp::now()) =>
                {
                    match clone_if_safe(database, member, primary).await {
                        Ok(Remedy::Clone) => {
                            let message =
                                format!("Cloning member {name} again: the primary no longer has the WAL that it needs");
                            notes.push(Note { reason: "Recloning", message: message.clone(), warning: true });
                            message
                        }
                        Ok(Remedy::Ask) => format!(
                            "replica {name} is not streaming, and may hold commits that the primary lacks, so it is \
                             left as it is. Copy out what you need; then give up the rest with \
                             `kubectl exec -n {} {name} -- patronictl reinit {} {name} --force`",
                            cluster.name.namespace,
                            cluster.child("ha")
                        ),
                        Ok(Remedy::Wait) => format!("replica {name} is not streaming; see its log"),
                        Err(why) => format!("replica {name} is not streaming, and could not be looked into: {why}"),
                    }
                }
                _ => format!("replica {name} is not streaming"),
            };
            first.get_or_insert(Shortfall::wait("ReplicaNotStreaming", message));
        }
        first
    }
}

async fn clone_if_safe(
    database: &Database<'_, impl Namespace>,
    replica: &Member,
    primary: &Member,
) -> Result<Remedy, String> {
    let decided = async {
        let theirs: Wal = query(&database.connect(&replica.pod, "postgres").await?, &stuck::of_replica()).await?;
        let server = database.connect(&primary.pod, "postgres").await?;
        let remedy = stuck::remedy(&theirs, &query(&server, &stuck::of_primary()).await?);
        if remedy == Remedy::Clone {
            changing(execute(&server, &[stuck::renew_slot(&replica.pod.name)])).await?;
        }
        Ok(remedy)
    };
    let remedy = decided.await.map_err(|error: trueup_drivers::postgres::Error| error.to_string())?;
    if remedy == Remedy::Clone {
        changing(Box::pin(database.cluster.driver().reinitialize(&replica.pod, database.namespace))).await?;
    }
    Ok(remedy)
}
