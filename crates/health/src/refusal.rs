//! Pods that the API server will not let a controller create: over a quota, or denied at admission.
//!
//! A StatefulSet, DaemonSet or Job shows a refusal only by Event, and an Event outlives its cause. So one counts only if
//! it is later than the newest pod, and fails nothing while something else may be what holds the workload back.

use jiff::Timestamp;

use crate::case::Case;
use crate::fleet::Fleet;
use crate::object::{Object, after};
use crate::{Cause, Judgement, Verdict};

const REASON: &str = "FailedCreate";

/// A refusal that a controller has reported by Event since it last made a pod.
pub(crate) struct Refusal {
    cause: Cause,
    /// When its grace began, if it is what holds the workload back.
    since: Option<Timestamp>,
}

impl Refusal {
    pub fn of<'a>(creator: Object<'a>, fleet: &Fleet<'a>, case: Case<'a>) -> Option<Self> {
        let last_success = fleet.members.iter().filter_map(|member| member.pod.created()).max();
        let mut warnings = case.index().warnings(creator);
        warnings.retain(|warning| warning.reason() == REASON && !warning.predates(last_success));
        let message = explain(warnings.first()?.message());

        // Times are in whole seconds, so a complaint in the second of a success may have come before it.
        let later = warnings.iter().filter(|warning| warning.last_seen() > last_success);
        // An Event that recurs keeps its first time, which may belong to a refusal that was overcome.
        let starts = later
            .filter_map(|warning| warning.first_seen().filter(|at| Some(*at) >= last_success).or(warning.last_seen()));
        // A pod that is shutting down has yet to give up its name and its share of a quota.
        let is_stuck = fleet.is_at_hand() && fleet.count(|member| member.health.terminating) == 0;
        let seen_at = last_attempt(creator, case);
        Some(Self {
            cause: Cause { seen_at, ..Cause::new(creator, REASON, message) },
            since: starts.min().filter(|_| is_stuck),
        })
    }

    /// Keeps it as an explanation only, unless `decisive`.
    pub fn fatal_if(self, decisive: bool) -> Self {
        Self { since: self.since.filter(|_| decisive), ..self }
    }
}

/// When a controller was last refused a pod. It tries again with a back-off, and not when a quota is raised.
pub(crate) fn last_attempt<'a>(creator: Object<'a>, case: Case<'a>) -> Option<Timestamp> {
    case.index().warnings(creator).into_iter().find(|warning| warning.reason() == REASON)?.last_seen()
}

/// Makes a refusal the reason for a workload's lack of progress, and fails it after a configuration error's grace.
pub(crate) fn blocked_by(mut judgement: Judgement, refusal: Option<Refusal>, case: Case<'_>) -> Judgement {
    let Some(Refusal { cause, since }) = refusal.filter(|_| judgement.verdict == Verdict::Progressing) else {
        return judgement;
    };
    let fatal_at = since.map(|since| after(since, case.grace.start_error));
    let Judgement { verdict, recheck_at, .. } = Judgement::failing(REASON, "", fatal_at, case.now);
    judgement = judgement.overruled(verdict, REASON).noting(&cause.message);
    judgement.recheck(recheck_at);
    // An Event outlives its cause, so it may be older than the gap between a pod and its replacement.
    judgement.freshness_unproven |= verdict == Verdict::Failed;
    judgement.causes.push(cause);
    judgement
}

/// The API server's answer, without the controller's preamble or the pod's name, which is new at each attempt.
pub(crate) fn explain(message: &str) -> String {
    let answer = ["Error creating: ", " failed error: "]
        .iter()
        .find_map(|preamble| message.split_once(preamble))
        .map_or(message, |(_, answer)| answer);
    let about_pod = ["pods \"", "Pod \""].iter().find_map(|kind| answer.strip_prefix(kind));
    let answer = about_pod.and_then(|rest| rest.split_once(": ")).map_or(answer, |(_, why)| why);
    format!("pods cannot be created: {answer}")
}
