use super::BuiltInKind;
use crate::case::Case;
use crate::fleet::{Fleet, FleetPod};
use crate::object::{Field, Object};
use crate::refusal::{Refusal, blocked_by};
use crate::trouble::latest_crash;
use crate::{Judgement, Related, freshness};

pub(super) const KINDS: &[BuiltInKind] = &[
    BuiltInKind::new(&["batch"], "Job", judge).reading(&[Related::Pod, Related::Event]),
    BuiltInKind::new(&["batch"], "CronJob", judge_cron_job),
];

/// The last clause of a failed Job's message if its log is lost. `trueup wait --logs` has the log, and cuts this off.
pub const NO_LOG: &str = "under restartPolicy OnFailure its pod is deleted, and the exit code and the log with it: \
    to see them, run it again with `trueup wait --logs`, or with restartPolicy Never";

fn judge<'a>(job: Object<'a>, case: Case<'a>) -> Judgement {
    if job.status().is_null() && job.generation().is_none() {
        return freshness::no_status();
    }
    let count = |field: &str| job.status()[field].count();
    let summary = match job.spec()["completions"].integer() {
        Some(completions) => format!("{} of {completions} completions", count("succeeded")),
        None => format!("{} succeeded", count("succeeded")),
    };
    // FailureTarget comes first, while the remaining pods are stopped.
    let failure =
        ["Failed", "FailureTarget"].into_iter().map(|name| job.condition(name)).find(|failure| failure.is_true());
    if failure.is_none() && job.condition("Complete").is_true() {
        return Judgement::ready("Complete", "it ran to completion").noting(summary);
    }

    let mut fleet = Fleet::of(job, case, |_| true);
    let refusal = Refusal::of(job, &fleet, case).filter(|_| count("active") == 0);
    fleet.members.retain(|member| member.pod.status()["phase"] != "Succeeded");
    for member in &mut fleet.members {
        if !has_crashed(member) && (failure.is_some() || member.health.trouble.is_none()) {
            // The pod goes as soon as the Job fails, so every sight of it has to tell how it crashed.
            member.health.trouble = latest_crash(member.pod).or(member.health.trouble.take());
        }
        member.accountable &= failure.is_none() && !is_left_to_backoff_limit(member);
    }
    let judgement = if let Some(failure) = failure {
        let is_log_lost = job.spec()["template"]["spec"]["restartPolicy"] == "OnFailure"
            && failure.reason() == "BackoffLimitExceeded"
            && !fleet.members.iter().any(has_crashed);
        Judgement::failed(failure.reason_or("Failed"), failure.message_or("it has failed")).noting(if is_log_lost {
            NO_LOG
        } else {
            ""
        })
    } else if job.spec()["suspend"] == true || job.spec()["suspend"].is_null() && job.condition("Suspended").is_true() {
        Judgement::held("Suspended", "it is suspended: set spec.suspend to false")
    } else {
        let running = Judgement::progressing(
            "Running",
            format!("{summary}; {} active; {} failed", count("active"), count("failed")),
        );
        blocked_by(running, refusal, case)
    };
    fleet.explain(judgement)
}

fn has_crashed(member: &FleetPod<'_>) -> bool {
    member.health.trouble.as_ref().is_some_and(|trouble| trouble.crashed.is_some())
}

/// How many crashes are too many is for the Job to say. But it never counts a pod that cannot start, and under
/// restartPolicy Never it counts no restarts, such as a sidecar's.
fn is_left_to_backoff_limit(member: &FleetPod<'_>) -> bool {
    let is_looping = member.health.trouble.as_ref().is_some_and(|trouble| trouble.fatal_at.is_some());
    has_crashed(member) && !(is_looping && member.pod.spec()["restartPolicy"] == "Never")
}

/// A CronJob's spec is a schedule, which is in effect whatever became of the last run.
fn judge_cron_job(cron_job: Object<'_>, _: Case<'_>) -> Judgement {
    if cron_job.spec()["suspend"] == true {
        return Judgement::held("Suspended", "it is suspended: set spec.suspend to false");
    }
    let status = cron_job.status();
    let last_run = match (status["lastScheduleTime"].time(), status["lastSuccessfulTime"].time()) {
        _ if !status["active"].items().is_empty() => "a run is active",
        (None, None) => "it has not run yet",
        (scheduled, succeeded) if succeeded >= scheduled => "its last run succeeded",
        _ => "its last run did not succeed",
    };
    Judgement::ready("Scheduled", "it is scheduled").noting(last_run)
}
