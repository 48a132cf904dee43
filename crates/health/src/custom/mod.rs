//! Custom resources: a rule if there is one, else the generic rule, and then the workloads that they own.

mod answers;
mod complaints;
mod conditions;
mod counters;
mod definition;
mod flags;
mod generic;
mod kind;
mod overview;
mod parts;
mod phrase;
mod polarity;
mod promotion;
mod referent;
mod staleness;
mod states;
mod testimony;
mod vocabulary;

use self::definition::{Definition, has_no_status};
pub(crate) use self::referent::{Referent, is_name};
use crate::case::Case;
use crate::object::{Field, Object};
use crate::{Cause, Judgement, Related, Rules, Verdict, freshness, kinds, rules};

pub(crate) const RELATED: &[Related] = &[
    Related::StatefulSet,
    Related::Deployment,
    Related::DaemonSet,
    Related::ReplicaSet,
    Related::StatefulRollout,
    Related::Pod,
    Related::Event,
    Related::CustomResourceDefinition,
];

/// Kinds that hand their work to an object of another kind and the same name, which then owns the workloads.
const DELEGATES: [(&str, &str); 1] = [("PerconaPGCluster", "PostgresCluster")];

/// The rules that come before the generic one.
#[derive(Clone, Copy)]
pub(crate) struct RuleSets<'r> {
    pub user: &'r Rules,
    pub skips_bundled: bool,
}

impl RuleSets<'_> {
    fn bundled(self, object: Object<'_>) -> Option<&'static Rules> {
        if self.skips_bundled { None } else { rules::bundled(object) }
    }
}

pub(crate) fn judge<'a>(object: Object<'a>, rules: RuleSets<'_>, case: Case<'a>) -> Judgement {
    let workloads = owned_workloads(object, case);
    let check = |claim, part| check_against(claim, part, rules, case);
    // A user's rule says all that Ready takes, so only a bundled one is held to a referent.
    let by_bundle = || {
        let claim = rules.bundled(object)?.judge(object, workloads.len())?;
        Some(match Referent::of(object) {
            Some(referent) => referent.check(claim, object, case, check),
            None => claim,
        })
    };
    let claim = match rules.user.judge(object, workloads.len()).or_else(by_bundle) {
        Some(claim) => claim,
        None if object.rolls_its_own_sets() => return kinds::judge_as_rollout(object, case),
        None => {
            let definition = Definition::of(object, case);
            generic::judge(object, definition).or_else(|| definition?.vouch(object)).unwrap_or_else(|| unknown(object))
        }
    };
    workloads.into_iter().fold(claim, check)
}

fn owned_workloads<'a>(owner: Object<'a>, case: Case<'a>) -> Vec<Object<'a>> {
    let delegate = DELEGATES.iter().find(|(kind, _)| *kind == owner.kind());
    let of_kind = |kind| {
        let delegated = delegate.map(|(_, to)| case.index().linked(kind, owner.namespace(), to, owner.name()));
        case.index().owned(kind, owner).into_iter().chain(delegated.into_iter().flatten())
    };
    Related::WORKLOADS.into_iter().flat_map(of_kind).collect()
}

/// Whatever an operator claims, its resource is not Ready while a workload that it owns, or its referent, is not.
fn check_against<'a>(mut claim: Judgement, workload: Object<'a>, rules: RuleSets<'_>, case: Case<'a>) -> Judgement {
    let part = match kinds::built_in(workload.group(), workload.kind()) {
        Some(kind) => (kind.judge)(workload, case),
        None => judge(workload, rules, case),
    };
    claim.recheck(part.recheck_at);
    claim.pods.extend(part.pods);
    let (verdict, reason, message) = match part.verdict {
        _ if workload.is_terminating() => (Verdict::Progressing, "WorkloadNotReady", "it is being deleted"),
        Verdict::Ready | Verdict::Unknown => return claim,
        Verdict::Failed => (Verdict::Failed, part.reason.as_str(), part.message.as_str()),
        // Under OnDelete it is the owner's operator that replaces the pods.
        Verdict::Held if part.reason == "OnDelete" => {
            (Verdict::Progressing, "WorkloadNotReady", "it still has pods of an old revision")
        }
        Verdict::Held => (Verdict::Held, part.reason.as_str(), part.message.as_str()),
        _ => (Verdict::Progressing, "WorkloadNotReady", part.message.as_str()),
    };
    let overrules = match claim.verdict {
        Verdict::Ready => true,
        // While the spec is unobserved, the failing workload may be the very thing that it corrects.
        Verdict::Progressing => verdict == Verdict::Failed && claim.reason != freshness::NOT_OBSERVED,
        Verdict::Unknown => verdict == Verdict::Failed,
        _ => false,
    };
    if overrules {
        claim.message = format!("{} {}: {message}", workload.kind(), workload.name());
        claim = claim.overruled(verdict, reason);
        claim.freshness_unproven |= part.freshness_unproven;
    }
    claim.causes.push(Cause::new(workload, &part.reason, message));
    claim.causes.extend(part.causes);
    claim
}

fn unknown(object: Object<'_>) -> Judgement {
    let judgement = if has_no_status(object) {
        Judgement::unknown("NoStatus", "no controller has reported a status")
    } else {
        Judgement::unknown("NoRule", "its status follows no known convention")
    };
    judgement.noting(how_to_accept(object))
}

fn how_to_accept(object: Object<'_>) -> String {
    format!(
        "to accept it as it is, pass --rules a file with {{apiVersion: {}, kind: {}, current: true}}, \
         or make `current` a CEL test of your own",
        object.0["apiVersion"].text(),
        object.kind(),
    )
}
