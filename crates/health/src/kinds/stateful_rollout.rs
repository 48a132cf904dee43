//! A StatefulRollout. An owner whose sets trueup rolls counts as one.
//!
//! The operator's status is taken at its word only while it provably describes the live objects, and even then the
//! sets and pods have to agree before anything is Ready.

use super::BuiltInKind;
use super::rollout_status::RolloutStatus;
use super::set_pods::{self, Replacer};
use crate::case::Case;
use crate::object::{Field, Object};
use crate::trouble::is_of_probe;
use crate::{Cause, Judgement, Related, Trouble, Verdict, freshness};

pub(super) const KINDS: &[BuiltInKind] = &[BuiltInKind::new(&["trueup.dev"], "StatefulRollout", judge).reading(&[
    Related::Pod,
    Related::Event,
    Related::StatefulSet,
])];

pub(crate) fn judge<'a>(rollout: Object<'a>, case: Case<'a>) -> Judgement {
    let sets = case.index().sets_claimed_by(rollout);
    let status = RolloutStatus::of(rollout, &sets, case);
    let mut parts: Vec<_> = sets.iter().map(|set| (*set, judge_part(*set, rollout, &status, case))).collect();
    let pods: Vec<_> = parts.iter().flat_map(|(_, part)| part.pods.clone()).collect();
    let all_pods_at_hand = !parts.is_empty() && parts.iter().all(|(_, part)| !part.pods.is_empty());
    let available = match rollout.condition("Available") {
        // Ready members serve nobody without a primary, or without their pooler.
        condition if condition.is_false() && Related::of(rollout) == Some(Related::PostgresCluster) => Some(false),
        _ if !parts.is_empty() => Some(parts.iter().any(|(_, part)| part.available == Some(true))),
        condition => (condition.is_true() || condition.is_false()).then_some(condition.is_true()),
    };

    parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.verdict));
    let worst = parts.first().filter(|(_, part)| part.verdict != Verdict::Ready);
    let about = |set: Object<'_>, part: &Judgement| format!("StatefulSet {}: {}", set.name(), part.message);
    let is_blind = parts.is_empty() && case.evidence.is_forbidden(Related::StatefulSet, rollout.namespace());
    let reported = status.reported;
    let mut judgement = match (reported.verdict, worst) {
        (_, Some((set, part))) if part.verdict == Verdict::Failed && !has_unapplied_spec(rollout) => {
            Judgement::failed(&part.reason, about(*set, part))
        }
        (Verdict::Ready, Some((set, part))) => Judgement::progressing(&part.reason, about(*set, part)),
        // The operator reads no Events, so it cannot name a failing probe.
        (Verdict::Progressing, Some((set, part)))
            if reported.reason == "WaitingForPod" && is_of_probe(&part.reason) =>
        {
            Judgement::progressing(&part.reason, about(*set, part))
        }
        // The operator has its own grace, and the caller's is the one that counts.
        (Verdict::Failed, _) if all_pods_at_hand && Trouble::is_reason(&reported.reason) => {
            Judgement::progressing(reported.reason, reported.message)
        }
        // An edit of a set makes no new generation of the rollout, so only the set can show that the status is stale.
        (Verdict::Ready, _) if is_blind && !rollout.rolls_its_own_sets() => {
            Judgement::unknown("SetsForbidden", "its status may predate an edit of its StatefulSets")
        }
        _ => reported,
    };
    // The count of a rollout's only set is the rollout's own.
    let is_counted = parts.len() == 1 && status.counts_pods;
    for (set, part) in parts {
        judgement.recheck(part.recheck_at);
        let is_said = || (is_counted && part.reason == "Updating") || judgement.message.contains(&part.message);
        if part.causes.is_empty() && part.verdict != Verdict::Ready && !is_said() {
            judgement.causes.push(Cause::new(set, part.reason, part.message));
        }
        judgement.causes.extend(part.causes);
    }
    Judgement { available, pods, ..judgement }
}

/// An owner writes its sets' templates, so a spec that the operator has yet to see may be the fix for a failing pod.
pub(super) fn has_unapplied_spec(rollout: Object<'_>) -> bool {
    rollout.rolls_its_own_sets() && freshness::stale(rollout, freshness::observed_generation(rollout)).is_some()
}

/// Judges a claimed set by its own pods and counters, under the rollout's partition.
pub(super) fn judge_part<'a>(
    set: Object<'a>,
    rollout: Object<'a>,
    status: &RolloutStatus,
    case: Case<'a>,
) -> Judgement {
    let replacer = match Replacer::of(set) {
        Replacer::Nobody => Replacer::Rollout { partition: rollout.spec()["partition"].count() },
        other => other,
    };
    let mut judgement = set_pods::judge(set, replacer, case);
    for pod in judgement.pods.iter_mut().filter(|pod| pod.detail.is_none()) {
        let Some(step) = status.step_of(rollout, &pod.name) else { continue };
        let live = case.index().named(Related::Pod, set.namespace(), step["pod"].text());
        let is_replacement = live.is_some_and(|live| !live.answers_to(&step["uid"]));
        // These phases are about the pod that the step began with.
        let is_past = is_replacement && matches!(step["phase"].text(), "Draining" | "Removed");
        pod.detail = if is_past { Some("Replacement") } else { step["phase"].as_str() }.map(str::to_owned);
    }
    judgement
}
