//! Whether each replica follows the primary, and how closely. One that doesn't gets no reads, and is cloned again if
//! that is the only way on and loses nothing.

mod lag;
mod states;
mod stuck;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube_core::ApiResource;
use serde_json::json;
use trueup_api::postgres::{MemberState, MemberStatus};
use trueup_reconcile::{Blocker, Event, Io, Write};

pub use self::lag::LagSample;
use self::{
    states::{SENDERS, Senders},
    stuck::{Remedy, Wal},
};
use crate::{
    cluster::IN_STEP_LABEL,
    database::{Database, SqlError, attempt, execute, query},
    flow::{Call, Flow},
    members::Member,
};

#[derive(Default)]
pub struct Replication {
    pub members: Vec<MemberStatus>,
    /// When to look again, though no watch says so.
    pub wake_at: Option<Timestamp>,
    /// For the next pass.
    pub last_sample: Option<LagSample>,
    /// Whether some replica streams, or did a moment ago.
    pub is_followed: bool,
    /// Whether the primary has answered in this pass.
    is_confirmed: bool,
}

impl Replication {
    /// The primary is asked only if the members' annotations differ from the status, or a new sample of lag is due.
    pub fn observe(
        io: &mut Io<'_>,
        Database { cluster, members }: Database<'_>,
        mut last_sample: Option<LagSample>,
        now: Timestamp,
    ) -> Flow<Self> {
        let earlier = &cluster.status.postgres.members;
        let Some(primary) = Member::primary(members) else {
            return Ok(Self { members: states::describe(members, earlier, None, now), last_sample, ..Self::default() });
        };
        // A cluster that is not Ready may poll from lists that it has kept, where no position moves.
        let position = primary.says.xlog_location.filter(|_| cluster.status.conditions.is_true("Ready"));
        let (is_due, next_sample) = lag::schedule(&mut last_sample, position, earlier, now);
        let mut senders: Option<Senders> = None;
        if is_due || states::are_in_doubt(members, earlier) {
            senders = attempt(query(io, &primary.pod, SENDERS))?.ok();
        }
        let mut statuses = states::describe(members, earlier, senders.as_ref(), now);
        lag::steady(&mut statuses, earlier, is_due);
        let graces = statuses.iter().filter_map(states::end_of_grace).filter(|end| *end > now);
        let mut replicas = members.iter().zip(&statuses).filter(|(member, _)| member.pod != primary.pod);
        Ok(Self {
            wake_at: graces.chain(next_sample).min(),
            is_followed: replicas.any(|(member, status)| states::is_in_step(member, status, now)),
            members: statuses,
            last_sample,
            is_confirmed: senders.is_some(),
        })
    }

    /// Keeps the label by which the replicas' Service selects. The primary's pod does so too, unless it has the template
    /// of 0.1.0, so a replica's own word must not bring back a label that the primary has taken.
    pub fn route_reads(
        &self,
        io: &mut Io<'_>,
        Database { cluster, members }: Database<'_>,
        now: Timestamp,
    ) -> Flow<()> {
        for (member, status) in members.iter().zip(&self.members) {
            let is_in_step = states::is_in_step(member, status, now);
            if is_in_step != member.is_labelled_in_step && (self.is_confirmed || !is_in_step) {
                let metadata = json!({"uid": member.pod.uid, "labels": {IN_STEP_LABEL: is_in_step.then_some("true")}});
                let (pods, name) = (ApiResource::erase::<Pod>(&()), cluster.name.sibling(&member.pod.name));
                match io.try_write(Write::patch(&pods, &name, json!({"metadata": metadata})))? {
                    // These codes mean that the pod has gone, or that another has its name.
                    Err(error) if !matches!(error.code, Some(404 | 409 | 422)) => return Err(error.into()),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Says why some replica doesn't stream, and clones anew those that never will.
    pub fn heal(
        &self,
        io: &mut Io<'_>,
        Database { cluster, members }: Database<'_>,
        now: Timestamp,
        events: &mut Vec<Event>,
    ) -> Flow<Option<Blocker>> {
        let Some(primary) = Member::primary(members) else { return Ok(None) };
        let mut first = None;
        for (member, status) in members.iter().zip(&self.members) {
            let name = &member.pod.name;
            let message = match status.state {
                MemberState::Primary | MemberState::Streaming => continue,
                // The engine tells of an unready pod.
                MemberState::Down | MemberState::Cloning if !member.is_ready => continue,
                // Either may be the former primary, on a node that Kubernetes has yet to miss.
                MemberState::Down => format!("member {name} does not follow {}, as in a failover", primary.pod.name),
                MemberState::CatchingUp => format!("replica {name} is catching up"),
                MemberState::NotStreaming if states::end_of_grace(status).is_some_and(|end| end <= now) => {
                    match attempt(clone_if_safe(io, member, primary))? {
                        Ok(Remedy::Clone) => {
                            let message =
                                format!("Cloning member {name} again: the primary no longer has the WAL that it needs");
                            events.push(Event { reason: "Recloning", message: message.clone(), warning: true });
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
            first.get_or_insert(Blocker::wait("ReplicaNotStreaming", message));
        }
        Ok(first)
    }
}

fn clone_if_safe(io: &mut Io<'_>, replica: &Member, primary: &Member) -> Result<Remedy, SqlError> {
    let theirs: Wal = query(io, &replica.pod, &stuck::of_replica())?;
    let remedy = stuck::remedy(&theirs, &query(io, &primary.pod, &stuck::of_primary())?);
    if remedy == Remedy::Clone {
        execute(io, &primary.pod, "postgres", || vec![stuck::renew_slot(&replica.pod.name)])?;
        io.command(|| Call::Reinitialize(replica.pod.clone()))?.map_err(SqlError::Member)?;
    }
    Ok(remedy)
}
