//! Replacing a cluster's data: seeding a new cluster, restoring in place, and upgrading.
//!
//! ```text
//! Archiving ─► Checking ─► Stopping ─► Writing ─► Switching ─► Starting ─► BackingUp
//!  (restore)      │           └───────────┴─► Reverting                    (upgrade)
//!                 └─► refused, with nothing changed
//! ```
//!
//! A seed begins at Writing. Each pass acts on the phase that is stored, and records the next. Up to Switching, the new
//! data is only made beside the old or in place of a replica's, so the old can start again. A stop of all members is no
//! rollout, and must work when none is healthy, so it goes past the engine.

mod restore;
mod seed;
mod switch;
mod upgrade;

use kube_core::ResourceExt;
use trueup_api::{
    Explanation,
    postgres::{
        InstanceSet, Ledger, Operation, OperationKind as Kind, OperationPhase as Phase, RequestKind, RequestState,
    },
};
use trueup_reconcile::{Blocker, Event, Report, State, split_pod_name};

use crate::{
    backups::archive::Archive,
    cluster::Cluster,
    election::{self, Record},
    flow::{ChildError, Flow},
    jobs::{Outcome, Progress},
    requests::{Records, Request, Task, because},
    volumes,
    work::Work,
};

/// What a pass has made of an operation.
enum Step {
    /// It stays in its phase, for this reason, and perhaps with this pod at work.
    Wait(Blocker, Option<String>),
    Next(Phase),
    Failed(Explanation),
    Succeeded(String),
}

impl Step {
    fn wait(reason: &str, message: String) -> Self {
        Self::Wait(Blocker::wait(reason, message), None)
    }

    fn refused(why: &str) -> Self {
        Self::Failed(because("CheckFailed", format!("{why}. Nothing was changed")))
    }
}

fn begin(kind: Kind, name: &str, uid: &str, phase: Phase, since: jiff::Timestamp) -> Operation {
    let (segment, backup, timeline, primary, member, database, version, image, failure) = Default::default();
    let (name, uid) = (name.into(), uid.into());
    Operation {
        kind,
        name,
        uid,
        phase,
        since,
        segment,
        backup,
        timeline,
        primary,
        member,
        database,
        version,
        image,
        failure,
    }
}

/// The set of a member that the spec asks for.
fn set_of<'a>(cluster: &'a Cluster, member: &str) -> Option<&'a InstanceSet> {
    let (name, ordinal) = split_pod_name(member)?;
    cluster.spec.instances.iter().find(|set| cluster.stateful_set(set) == name && ordinal < set.replicas)
}

fn first_member(cluster: &Cluster) -> String {
    format!("{}-0", cluster.stateful_set(&cluster.spec.instances[0]))
}

impl<'a> Work<'a, '_> {
    /// Takes the operation one phase further at most, or begins the next. Returns why no member runs, if that is its doing.
    pub fn operate(&mut self, archive: Option<&Archive>) -> Flow<Option<Blocker>> {
        let stored = self.cluster.status.ledger.operation.clone();
        let was_stopped = stored.as_ref().is_some_and(|it| it.phase.stops_members());
        let mut blocker = None;
        match stored {
            Some(operation) => blocker = self.advance(operation, archive)?,
            None if self.children.needs_seed => {
                let seed = begin(Kind::Seed, &self.cluster.name.name, &self.cluster.uid, Phase::Writing, self.now);
                self.ledger.operation = Some(Operation { member: Some(first_member(self.cluster)), ..seed });
            }
            None => {}
        }
        self.take_up_next();
        let is_stopped = was_stopped || self.ledger.operation.as_ref().is_some_and(|it| it.phase.stops_members());
        let Some(operation) = self.ledger.operation.as_ref().or(self.cluster.status.ledger.operation.as_ref()) else {
            return Ok(None);
        };
        let reason = match operation.kind {
            Kind::Seed => "Seeding",
            Kind::Restore => "Restoring",
            Kind::Upgrade => "Upgrading",
        };
        let Blocker { explanation, is_stalled } =
            blocker.unwrap_or_else(|| Blocker::wait("", "it is under way".into()));
        let reason = if is_stalled { &explanation.reason } else { reason };
        let message = format!("{}: {}", operation.title(), explanation.message);
        Ok(is_stopped.then(|| Blocker { is_stalled, ..Blocker::wait(reason, message) }))
    }

    /// A restore need not wait for data that has been replaced, and does not come up.
    fn take_up_next(&mut self) {
        let (cluster, now) = (self.cluster, self.now);
        for request in self.requests.iter().filter(|request| request.kind != RequestKind::Backup) {
            let current = self.ledger.operation.clone();
            if !self.records().is_open(cluster, request) || current.as_ref().is_some_and(|it| it.uid == request.uid) {
                continue;
            }
            let is_restore = request.kind == RequestKind::Restore;
            let has_switched = |it: &Operation| matches!(it.phase, Phase::Starting | Phase::BackingUp);
            let gives_way = is_restore
                && [&current, &cluster.status.ledger.operation].iter().all(|it| it.as_ref().is_none_or(has_switched));
            let (kind, phase) =
                if is_restore { (Kind::Restore, Phase::Archiving) } else { (Kind::Upgrade, Phase::Checking) };
            let doing = match current {
                Some(current) if !gives_way => format!("waiting for {}", current.title()),
                // Its pods have to go first.
                None if cluster.status.ledger.operation.is_some() && !gives_way => "waiting for its turn".into(),
                current => {
                    if let Some(current) = current.filter(|it| it.kind != Kind::Seed) {
                        let message =
                            format!("the data was replaced, but {} came before the cluster was ready", request.name);
                        self.records().fail(&current.uid, because("Superseded", message), now);
                    }
                    self.ledger.operation = Some(begin(kind, &request.name, &request.uid, phase, now));
                    "checking, while the cluster runs".into()
                }
            };
            self.records().set(&request.uid, RequestState::Starting, Blocker::wait("Waiting", doing));
        }
    }

    fn advance(&mut self, mut operation: Operation, archive: Option<&Archive>) -> Flow<Option<Blocker>> {
        let (now, uid) = (self.now, operation.uid.clone());
        let step = match self.step(&mut operation, archive) {
            Ok(step) => step,
            Err(ChildError::Blocked(blocker)) if operation.phase == Phase::Writing && operation.kind != Kind::Seed => {
                revert(&mut operation, blocker.explanation.message)
            }
            Err(ChildError::Blocked(blocker)) => Step::Wait(blocker, None),
            Err(ChildError::Stopped(stop)) => return Err(stop),
        };
        let has_record = self.request(&uid).is_some();
        if let Some(record) = self.ledger.requests.iter_mut().find(|record| record.uid == uid) {
            record.progress.backup_name.clone_from(&operation.backup);
        }
        self.ledger.operation = None;
        let blocker = match step {
            Step::Wait(blocker, pod) => {
                if has_record && operation.phase != Phase::Starting {
                    self.records().set(&uid, RequestState::Running, blocker.clone()).progress.pod = pod;
                }
                self.ledger.operation = Some(operation);
                Some(blocker)
            }
            Step::Next(phase) => {
                if phase == Phase::Stopping {
                    let message = format!("Stopping every member for {}", operation.title());
                    self.events.push(Event { reason: "Stopping", message, warning: false });
                }
                self.ledger.operation = Some(Operation { phase, since: now, ..operation });
                None
            }
            Step::Failed(why) => {
                let message = format!("{}: {}", operation.title(), why.message);
                self.events.push(Event { reason: "OperationFailed", message, warning: true });
                if has_record {
                    self.records().fail(&uid, why, now);
                }
                None
            }
            Step::Succeeded(message) => {
                if has_record {
                    self.records().succeed(&uid, message, now);
                }
                None
            }
        };
        Ok(blocker)
    }

    fn step(&mut self, operation: &mut Operation, archive: Option<&Archive>) -> Result<Step, ChildError> {
        match operation.phase {
            Phase::Reverting => return self.go_back(operation),
            Phase::Switching => return Ok(self.switch(operation)?),
            Phase::Starting => return Ok(Step::wait("Starting", "the members are starting".into())),
            Phase::BackingUp => return Ok(self.finish_upgrade(operation, archive)?),
            Phase::Writing if operation.kind == Kind::Seed => return self.seed(operation),
            Phase::Archiving | Phase::Checking | Phase::Stopping | Phase::Writing => {}
        }
        let request = self.request(&operation.uid).ok_or_else(|| "it was deleted".to_owned());
        let task = match request.and_then(|request: &Request<'_>| request.task(self.cluster)) {
            Ok(task) => task,
            Err(why) if operation.phase.stops_members() => return Ok(revert(operation, why)),
            Err(why) => return Ok(Step::refused(&why)),
        };
        match (operation.phase, task) {
            (Phase::Stopping, _) => Ok(self.until_stopped(operation)?),
            (Phase::Archiving, Task::Restore { target, .. }) => Ok(self.archive_a_commit(operation, &target)?),
            (Phase::Checking, Task::Restore { repo, target }) => {
                Ok(self.check_restore(operation, repo, &target, archive)?)
            }
            (_, Task::Restore { repo, target }) => self.restore(operation, repo, target),
            (Phase::Checking, Task::Upgrade { version, image }) => Ok(self.rehearse(operation, version, image)?),
            _ => self.upgrade(operation),
        }
    }

    /// The members' own plan has deleted their StatefulSets.
    fn until_stopped(&mut self, operation: &mut Operation) -> Flow<Step> {
        if let Some(blocker) = self.member_in_the_way(operation)? {
            return Ok(Step::Wait(blocker, None));
        }
        self.have_members_prepare()?;
        // A replica may have taken over as they stopped.
        let last = Record::read(self.cluster, self.store).last_primary;
        if let Some(last) = last.filter(|last| operation.primary.as_ref().is_some_and(|primary| primary != last)) {
            let earlier = operation.primary.replace(last);
            if operation.kind == Kind::Upgrade {
                operation.member.clone_from(&operation.primary);
            } else if operation.member == operation.primary {
                operation.member = earlier;
            }
        }
        Ok(Step::Next(Phase::Writing))
    }

    fn member_in_the_way(&mut self, operation: &Operation) -> Flow<Option<Blocker>> {
        let pod = election::member_pods(self.cluster, self.store)?.first().map(|pod| pod.name_any());
        let blocker = pod.map(|pod| Blocker::wait("Stopping", format!("waiting for pod {pod} to stop")));
        let (waited, deadline) =
            (self.now.duration_since(operation.since), self.cluster.spec.rollout.progress_deadline);
        Ok(blocker.map(|blocker| blocker.after(waited, deadline)))
    }

    /// The set and the name of the member on whose volumes the new data is made, once it has those.
    fn claim_volumes<'o>(&mut self, operation: &'o Operation) -> Result<(&'a InstanceSet, &'o str), ChildError> {
        let member = operation.member.as_deref().unwrap_or_default();
        let gone =
            || ChildError::Blocked(Blocker::stall("InvalidSpec", format!("the spec no longer has member {member}")));
        let set = set_of(self.cluster, member).ok_or_else(gone)?;
        volumes::claim_for_member(self.cluster, &mut self.store.io, (set, member), operation.kind == Kind::Seed)?;
        Ok((set, member))
    }

    fn go_back(&mut self, operation: &Operation) -> Result<Step, ChildError> {
        if let Some(pod) = self.jobs.writer() {
            return Ok(Step::wait("Reverting", format!("waiting for pod {pod} to stop")));
        }
        if let Some(blocker) = self.member_in_the_way(operation)? {
            return Ok(Step::Wait(blocker, None));
        }
        if operation.kind == Kind::Seed {
            return Ok(Step::Next(Phase::Starting));
        }
        election::before_cold_start(self.cluster, self.store, false, self.now)?;
        let (reason, outcome) = match operation.kind {
            Kind::Upgrade => {
                ("UpgradeFailed", format!("PostgreSQL {} starts again", self.cluster.spec.postgres_version))
            }
            _ => ("RestoreFailed", "The cluster starts again with the data that it had".into()),
        };
        Ok(Step::Failed(because(reason, format!("{}. {outcome}", operation.failure.as_deref().unwrap_or_default()))))
    }
}

fn revert(operation: &mut Operation, why: String) -> Step {
    operation.failure = Some(why);
    Step::Next(Phase::Reverting)
}

/// The step for a job that makes the new data.
fn written(operation: &mut Operation, progress: Progress, reason: &str, doing: &str) -> Step {
    match progress {
        Progress::Running { pod } => Step::Wait(Blocker::wait(reason, format!("pod {pod} is {doing}")), Some(pod)),
        Progress::Interrupted { pod } => Step::wait(reason, format!("waiting for pod {pod} to stop")),
        Progress::Ended(Outcome { failure: Some(why), .. }) => revert(operation, why),
        Progress::Ended(Outcome { database, backup, .. }) => {
            (operation.database, operation.backup, operation.failure) = (database, backup, None);
            Step::Next(Phase::Switching)
        }
    }
}

/// An operation whose members are starting is as far as the cluster is, which only its report knows.
pub fn conclude(ledger: &mut Ledger, report: &Report, now: jiff::Timestamp) {
    let Some(operation) = ledger.operation.as_mut().filter(|it| it.phase == Phase::Starting) else { return };
    let (uid, mut records) = (operation.uid.clone(), Records(&mut ledger.requests));
    let has_record = records.get(&uid).is_some();
    if report.state != State::Ready {
        let message = format!("the data is in place; {}", report.explanation.message);
        let blocker = Blocker { is_stalled: report.state == State::Stalled, ..Blocker::wait("Starting", message) };
        has_record.then(|| records.set(&uid, RequestState::Running, blocker));
    } else if operation.kind == Kind::Upgrade {
        (operation.phase, operation.since) = (Phase::BackingUp, now);
    } else {
        has_record.then(|| records.succeed(&uid, "the cluster is ready with the restored data".into(), now));
        ledger.operation = None;
    }
}
