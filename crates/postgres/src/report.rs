//! From all that a pass has found to a cluster's status.

use jiff::{SignedDuration, Timestamp};
use kube_core::DynamicObject;
use serde_json::json;
use trueup_api::{
    Explanation, SecretStatus,
    postgres::{
        ClusterState, Counts, InstanceStatus, Ledger, MemberState, PostgresClusterStatus, PostgresStatus, UserStatus,
    },
};
use trueup_plan::{Outcome, Progress, Set, Snapshot};
use trueup_reconcile::{ApiError, Blocker, Event, Report, State, status::was_ready};

use crate::{
    backups::Protection,
    certificates::Certificates,
    cluster::Cluster,
    collations::Sorting,
    counts, operations,
    pooler::Pooler,
    replication::{LagSample, Replication},
    warnings::{self, Warning},
};

/// No watch reports what members say over SQL, nor a name coming free.
const POLL: SignedDuration = SignedDuration::from_secs(1);
const POLL_WHEN_STALLED: SignedDuration = SignedDuration::from_secs(15);

/// What a pass has found besides the engine's outcome.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Findings {
    /// Why the children are not as the spec has them.
    pub(crate) obstacle: Option<Blocker>,
    /// Why there is no primary, or a replica doesn't follow it.
    pub(crate) member: Option<Blocker>,
    /// Why the members don't have the spec's settings.
    pub(crate) settings: Option<Blocker>,
    /// What else is wrong inside the database. It is looked at in full only once the pods are in order.
    pub(crate) database: Option<Blocker>,
    pub(crate) sorting: Sorting,
    pub(crate) surveyed_at: Option<Timestamp>,
    pub(crate) pooler: Pooler,
    /// Why no member runs, if the data is being replaced.
    pub(crate) operation: Option<Blocker>,
    pub(crate) protection: Protection,
    pub(crate) certificates: Certificates,
    /// Why some claim is smaller than the spec says.
    pub(crate) volumes: Option<Blocker>,
    pub(crate) primary: Option<String>,
    pub(crate) replication: Replication,
    pub(crate) synchronous_standbys: Vec<String>,
    /// The node that has the primary and all of those, if another member belongs elsewhere.
    pub(crate) shared_node: Option<String>,
    /// Whether the settings will put an end to that.
    pub(crate) spans_nodes: bool,
    /// Whether the settings make a commit wait for a standby, if they are known.
    pub(crate) is_synchronous: Option<bool>,
    /// Whether they make it wait even while Patroni has chosen none.
    pub(crate) is_strict: bool,
    /// Whether the cluster has yet to be Ready with the data that it has now.
    pub(crate) has_new_data: bool,
    pub(crate) is_patroni_paused: bool,
    /// The workloads that keep the pod template of an earlier trueup.
    pub(crate) earlier_templates: Vec<String>,
    pub(crate) users: Vec<UserStatus>,
    pub(crate) secrets: Vec<SecretStatus>,
    pub(crate) ledger: Ledger,
    pub(crate) events: Vec<Event>,
    pub(crate) wake_at: Option<Timestamp>,
}

/// What one pass tells the next. To forget it only delays a look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    pub(crate) last_sample: Option<LagSample>,
    /// When the status last had all the collations that are in use.
    pub(crate) surveyed_at: Option<Timestamp>,
}

impl Findings {
    pub fn memory(&self) -> Memory {
        Memory { last_sample: self.replication.last_sample, surveyed_at: self.surveyed_at }
    }

    /// What to say in place of the engine, if anything. It sees only pods, so the deeper cause is often here.
    fn blocker(&self, outcome: &Outcome, engine: &Explanation) -> Option<Blocker> {
        let stalled = |blocker: &Option<Blocker>| blocker.clone().filter(|blocker| blocker.is_stalled);
        let is_stalled = outcome.state == State::Stalled;
        let member = self.member.clone().and_then(|member| match outcome.state {
            State::Ready => Some(member),
            _ if engine.reason == "Verifying" && outcome.journal.steps.is_empty() => {
                Some(Blocker { is_stalled, ..member })
            }
            // From Patroni 4.1, a replica that doesn't stream is unready, which is all that the engine sees.
            State::Progressing
                if (&*engine.reason, &*member.explanation.reason) == ("WaitingForPod", "ReplicaNotStreaming")
                    && outcome.journal.steps.is_empty() =>
            {
                Some(member)
            }
            // The way out of a lost node may give up a volume, and so must not be read without what that holds.
            State::Progressing | State::Stalled
                if (&*engine.reason, &*member.explanation.reason) == ("NodeLost", "NoPrimary") =>
            {
                let message = format!("{}. {}", member.explanation.message, engine.message);
                Some(Blocker { is_stalled, ..Blocker::wait(&engine.reason, message) })
            }
            State::Stalled => {
                Some(Blocker::stall(&engine.reason, format!("{}; {}", engine.message, member.explanation.message)))
            }
            _ => None,
        });
        let Self { settings, sorting, database, certificates, volumes, pooler, protection, .. } = self;
        let rest = [
            settings,
            &sorting.blocker,
            database,
            &certificates.blocker,
            volumes,
            &pooler.blocker,
            &protection.blocker,
            &self.held_commits().map(|(_, why)| Blocker::wait(&why.reason, why.message)),
            &self.missing_standby(),
        ];
        let rest = rest.into_iter().find_map(stalled).or_else(|| rest.into_iter().find_map(Clone::clone));
        (self.obstacle.clone())
            .or_else(|| stalled(&self.member))
            .or_else(|| stalled(&self.settings).filter(|_| !is_stalled))
            .or_else(|| stalled(&self.sorting.blocker).filter(|_| !is_stalled))
            // The new image may be the cure for whatever the engine is stalled on.
            .or_else(|| sorting.blocker.clone().filter(|it| is_stalled && it.explanation.reason == "CheckingImage"))
            .or(member)
            .or(rest.filter(|_| outcome.state == State::Ready))
    }

    fn held_commits(&self) -> Option<Warning> {
        let primary = self.primary.as_deref().filter(|_| self.is_strict && !self.replication.is_followed)?;
        let is_cloning = self.replication.members.iter().any(|member| member.state == MemberState::Cloning);
        Some(warnings::held_commits(primary, self.has_new_data || is_cloning))
    }

    /// Patroni takes a loop or two to choose a synchronous standby, as after each switchover, and fails over to no other.
    fn missing_standby(&self) -> Option<Blocker> {
        let replicas = || self.replication.members.iter().filter(|member| member.state == MemberState::Streaming);
        let is_due = self.is_synchronous == Some(true) && !self.is_patroni_paused && replicas().next().is_some();
        let lack = if !replicas().any(|replica| self.synchronous_standbys.contains(&replica.name)) {
            ""
        } else if self.spans_nodes && self.shared_node.is_some() {
            " on another node than the primary's"
        } else {
            return None;
        };
        let message = format!("Patroni has yet to choose a synchronous standby{lack}, so no member would take over");
        is_due.then(|| Blocker::wait("NoSynchronousStandby", message))
    }
}

pub fn report(cluster: &Cluster, snapshot: &Snapshot, outcome: &Outcome, found: Findings) -> Report {
    let (earlier, progress) = (&cluster.status, Progress::of(snapshot));
    let mut report = progress.report(snapshot, outcome, json!({}));
    let operation = found.operation.clone().filter(|_| found.obstacle.is_none());
    let own = found.blocker(outcome, &report.explanation).filter(|_| operation.is_none());
    let is_reindexing = found.sorting.is_reindexing && own == found.sorting.blocker;
    let (operation, own) = if is_reindexing { (own, None) } else { (operation, own) };
    let held = found.held_commits().filter(|_| !cluster.spec.pause);
    let mut status = PostgresClusterStatus {
        postgres: PostgresStatus {
            synchronous_standbys: found.synchronous_standbys,
            members: found.replication.members,
            primary: found.primary,
            ..count(cluster, &snapshot.sets)
        },
        pgbouncer: found.pooler.status,
        backups: found.protection.status,
        users: found.users,
        secrets: found.secrets,
        stateful_sets: progress.sets.clone(),
        journal: outcome.journal.clone(),
        ledger: Ledger { waiting_since: None, ..found.ledger },
        ..earlier.clone()
    };
    let has_primary = status.postgres.primary.is_some();
    if snapshot.obstacle.is_none() {
        status.ledger.last_standing =
            counts::last_standing(cluster, &snapshot.sets, has_primary, status.ledger.last_standing.take());
    }
    let takes_writes = has_primary && held.is_none();
    report.available = Some(takes_writes && status.pgbouncer.as_ref().is_none_or(|pooler| pooler.counts.ready > 0));
    let no_failover = found.is_patroni_paused.then(|| warnings::failover(cluster, &status.postgres));
    let one_disk = found.is_synchronous.filter(|_| !found.is_strict);
    let one_disk = one_disk.and_then(|is_synchronous| warnings::commits(&status.postgres, is_synchronous));
    let one_place =
        one_disk.or_else(|| found.shared_node.as_deref().map(|node| warnings::one_node(node, found.spans_nodes)));
    let templates = warnings::templates(cluster, &found.earlier_templates);
    report.warnings.extend(
        [held.clone().or(one_place), no_failover.clone(), templates, found.certificates.warning].into_iter().flatten(),
    );
    report.own_conditions.extend(found.protection.conditions);
    report.events.extend(found.events);
    report.events.extend(new_primary(earlier, &status));

    report.wake_by(found.replication.wake_at);
    report.wake_by(found.wake_at);
    report.wake_by(found.protection.wake_at);
    report.wake_by(status.ledger.operation.as_ref().map(|_| snapshot.now + POLL));
    // A job may rightly take hours, so no deadline applies.
    if let Some(blocker) = operation.clone() {
        report.degraded = false;
        report.block(blocker);
    }
    if let Some(blocker) = own {
        let is_same_goal = earlier.conditions.observed_generation == snapshot.policy.generation
            && earlier.journal.retry == snapshot.policy.retry;
        let since = earlier.ledger.waiting_since.filter(|_| is_same_goal).unwrap_or(snapshot.now);
        status.ledger.waiting_since = Some(since);
        let blocker = blocker.after(snapshot.now.duration_since(since), cluster.spec.rollout.progress_deadline);
        report.wake_by(Some(snapshot.now + if blocker.is_stalled { POLL_WHEN_STALLED } else { POLL }));
        report.degraded = is_same_goal && was_ready(&earlier.conditions, cluster.generation);
        report.block(blocker);
    }

    // An empty database is cloned in seconds, and has no writes to stop.
    let is_first_start = status.host.is_none() && status.ledger.operation.is_none() && report.state != State::Stalled;
    if let Some(held) = held.filter(|_| !is_first_start) {
        tell_of_held_commits(&mut report, earlier, held);
    }
    if let Some((_, why)) = no_failover.filter(|_| report.state == State::Ready && !cluster.spec.pause) {
        (report.state, report.explanation) = (State::Held, why);
    }
    status.state = Some(match report.state {
        State::Ready if cluster.spec.pause => {
            let message = "spec.pause has stopped every member; the volumes are kept".into();
            (report.state, report.explanation) = (State::Held, Explanation { reason: "Stopped".into(), message });
            ClusterState::Paused
        }
        State::Ready => {
            status.host = Some(cluster.host(if cluster.spec.pooler().is_some() { "pgbouncer" } else { "primary" }));
            status.postgres.version = Some(cluster.spec.postgres_version);
            status.postgres.image = Some(cluster.spec.image.clone());
            (status.ledger.collations.passed, status.ledger.collations.written_under) = (None, None);
            ClusterState::Ready
        }
        _ if cluster.spec.pause => {
            report.explanation.message.insert_str(0, "spec.pause is stopping every member: ");
            ClusterState::Stopping
        }
        State::Progressing if status.host.is_none() && operation.is_none() => {
            (report.explanation.reason, report.degraded) = ("FirstStart".into(), false);
            ClusterState::Initializing
        }
        _ => ClusterState::Initializing,
    });
    operations::conclude(&mut status.ledger, &report, snapshot.now);
    Report { fields: json!(status), ..report }
}

/// Whatever keeps the replicas away, its message doesn't say that writes have stopped.
fn tell_of_held_commits(report: &mut Report, earlier: &PostgresClusterStatus, (kind, why): Warning) {
    if why.reason != report.explanation.reason {
        report.explanation.message = format!("{}. Meanwhile {}", report.explanation.message, why.message);
    }
    if earlier.conditions.get(kind).is_none_or(|told| told.reason != why.reason) {
        report.events.push(Event { reason: "CommitsHeld", message: why.message, warning: true });
    }
}

/// Patroni fails over unasked, which would otherwise leave no trace among the Events.
fn new_primary(earlier: &PostgresClusterStatus, status: &PostgresClusterStatus) -> Option<Event> {
    let primary = status.postgres.primary.as_ref().filter(|_| status.postgres.primary != earlier.postgres.primary)?;
    Some(Event { reason: "PrimaryReady", message: format!("Pod {primary} serves as the primary"), warning: false })
}

/// For a cluster that is being deleted, or whose spec cannot be read. The engine says which.
pub fn unattended(mut status: PostgresClusterStatus, snapshot: &Snapshot, outcome: &Outcome) -> Report {
    status.state = Some(if snapshot.deleting { ClusterState::Stopping } else { ClusterState::Initializing });
    status.journal = outcome.journal.clone();
    Report { available: None, ..Progress::of(snapshot).report(snapshot, outcome, json!(status)) }
}

/// For a cluster whose passes keep failing.
pub fn failure(resource: &DynamicObject, error: &ApiError) -> Report {
    no_longer_ready(Report::failure(resource, error))
}

/// For a cluster that has lost a pod, ahead of its pass.
pub fn degraded(resource: &DynamicObject, why: Explanation) -> Report {
    no_longer_ready(Report::degraded(resource, why))
}

fn no_longer_ready(mut report: Report) -> Report {
    if report.fields["state"] == json!(ClusterState::Ready) {
        report.fields["state"] = json!(ClusterState::Initializing);
    }
    report
}

/// The size is the spec's, so a member that doesn't exist is missed.
fn count(cluster: &Cluster, sets: &[Set]) -> PostgresStatus {
    let mut status =
        PostgresStatus { counts: Counts::default(), instances: Vec::new(), ..cluster.status.postgres.clone() };
    for instance in &cluster.spec.instances {
        let mut counts = Counts { size: if cluster.spec.pause { 0 } else { instance.replicas }, ..Counts::default() };
        if let Some(set) = sets.iter().find(|set| set.name == cluster.stateful_set(instance)) {
            for (_, pod) in set.present() {
                counts.ready += u32::from(pod.is_ready());
                counts.updated += u32::from(set.is_up_to_date(pod));
            }
        }
        status.counts.size += counts.size;
        status.counts.ready += counts.ready;
        status.counts.updated += counts.updated;
        status.instances.push(InstanceStatus { name: instance.name.clone(), counts });
    }
    status
}

#[cfg(test)]
mod tests;
