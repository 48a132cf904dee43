//! Deployment, and the ReplicaSet and ReplicationController that it is built on.

use jiff::Timestamp;

use super::BuiltInKind;
use super::set_pods::unstated_replicas;
use crate::case::Case;
use crate::condition::Condition;
use crate::fleet::Fleet;
use crate::object::{Field, Object, after};
use crate::refusal::{self, Refusal, blocked_by};
use crate::tally::Tally;
use crate::{Cause, Judgement, Related, Verdict, freshness};

pub(super) const KINDS: &[BuiltInKind] = &[
    BuiltInKind::new(&["apps", "extensions"], "Deployment", judge).reading(&[
        Related::Pod,
        Related::Event,
        Related::ReplicaSet,
    ]),
    BuiltInKind::new(&["apps", "extensions"], "ReplicaSet", judge_replica_set).reading(&[Related::Pod, Related::Event]),
    BuiltInKind::new(&[""], "ReplicationController", judge_replica_set).reading(&[Related::Pod, Related::Event]),
];

const REVISION: &str = "deployment.kubernetes.io/revision";

fn judge<'a>(deployment: Object<'a>, case: Case<'a>) -> Judgement {
    let counters = counters(deployment, deployment.status()["updatedReplicas"].count());
    let progressing = deployment.condition("Progressing");
    let newest = newest_replica_set(deployment, case);
    // A paused Deployment makes no ReplicaSet for a new template, so its newest one may be old.
    let newest_name =
        newest.map(Object::name).or_else(|| replica_set_named_in(progressing)).filter(|_| counters.updated > 0);
    let fleet = Fleet::of(deployment, case, |pod| match newest_name {
        Some(name) => pod.owners().iter().any(|owner| owner["name"] == name),
        None => counters.updated > 0 && counters.updated >= counters.existing,
    })
    .without_ended();
    let serves = fleet.serves(counters.ready);
    if let Some(judgement) = freshness::unobserved(deployment).or_else(|| unstated_replicas(deployment)) {
        return judgement.serving(serves);
    }

    let tally = fleet.check(counters);
    let mut judgement = tally.judgement();
    if deployment.spec()["paused"] == true {
        let way_out = format!("it is paused: run `kubectl rollout resume deployment/{}`", deployment.name());
        judgement = judgement.overruled(Verdict::Held, "Paused").noting(way_out);
    } else if judgement.verdict != Verdict::Ready {
        // Quota can refuse the surge for a whole rollout that gets along without it, so progress restarts the grace.
        let last_progress = progressing.updated().filter(|_| progressing.is_true());
        judgement = refused(judgement, deployment, newest, last_progress, case);
        if judgement.causes.is_empty() && tally.updated < tally.wanted {
            // The Event comes first, but the condition is the better proof: it ends with its cause.
            let refusal = newest.and_then(|set| Refusal::of(set, &fleet, case));
            judgement = blocked_by(judgement, refusal.map(|refusal| refusal.fatal_if(false)), case);
        }
        if has_missed_deadline(progressing, newest) {
            judgement = judgement
                .overruled(Verdict::Failed, progressing.reason())
                .noting(progressing.message_or("it has exceeded its progress deadline"));
        }
    }
    fleet.explain(judgement).serving(serves)
}

fn judge_replica_set<'a>(set: Object<'a>, case: Case<'a>) -> Judgement {
    let counters = counters(set, set.status()["replicas"].count());
    let fleet = Fleet::of(set, case, |_| true).without_ended();
    let serves = fleet.serves(counters.ready);
    if let Some(judgement) = freshness::unobserved(set).or_else(|| unstated_replicas(set)) {
        return judgement.serving(serves);
    }
    fleet.explain(refused(fleet.check(counters).judgement(), set, Some(set), None, case)).serving(serves)
}

fn counters(workload: Object<'_>, updated: i64) -> Tally {
    let status = workload.status();
    let (wanted, available) = (workload.spec()["replicas"].count(), status["availableReplicas"].count());
    let existing = status["replicas"].count().max(available);
    Tally {
        wanted,
        existing,
        updated,
        outdated: wanted - updated,
        ready: status.get("readyReplicas").map_or(available, Field::count),
        available,
        surplus: existing - wanted,
        terminating: status["terminatingReplicas"].count(),
    }
}

/// Reports a refusal to create pods at once, and fails on it after the grace of a configuration error.
fn refused<'a>(
    judgement: Judgement,
    workload: Object<'a>,
    creator: Option<Object<'a>>,
    last_progress: Option<Timestamp>,
    case: Case<'a>,
) -> Judgement {
    let failure = workload.condition("ReplicaFailure");
    if !failure.is_true() {
        return judgement;
    }
    let reason = failure.reason_or("ReplicaFailure");
    let message = match failure.message() {
        answer if reason == "FailedCreate" && !answer.is_empty() => refusal::explain(answer),
        _ => failure.message_or("pods cannot be created").to_owned(),
    };
    let fatal_at = failure.since().max(last_progress).map(|since| after(since, case.grace.start_error));
    let seen_at = creator.and_then(|creator| refusal::last_attempt(creator, case));
    Judgement {
        available: judgement.available,
        causes: vec![Cause { seen_at, ..Cause::new(workload, reason, &message) }],
        ..Judgement::failing(reason, &judgement.message, fatal_at, case.now).noting(message)
    }
}

fn newest_replica_set<'a>(deployment: Object<'a>, case: Case<'a>) -> Option<Object<'a>> {
    let revision = deployment.annotation(REVISION);
    let sets = case.index().owned(Related::ReplicaSet, deployment);
    sets.into_iter().find(|set| !revision.is_empty() && set.annotation(REVISION) == revision)
}

/// The controller quotes the name in each message, as in `ReplicaSet "web-5d9c" is progressing.`
fn replica_set_named_in(progressing: Condition<'_>) -> Option<&str> {
    let (before, rest) = progressing.message().split_once('"')?;
    (!before.starts_with("Deployment")).then_some(rest.split_once('"')?.0)
}

/// The condition can outlast the revision that earned it.
fn has_missed_deadline(progressing: Condition<'_>, newest: Option<Object<'_>>) -> bool {
    let is_about_earlier_revision = newest.is_some_and(|set| {
        replica_set_named_in(progressing).is_some_and(|name| name != set.name())
            || progressing.updated().zip(set.created()).is_some_and(|(missed, created)| missed < created)
    });
    progressing.reason() == "ProgressDeadlineExceeded" && !is_about_earlier_revision
}
