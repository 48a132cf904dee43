//! A StatefulSet, with the rollout that claims it, if there is one.

use jiff::Timestamp;

use super::BuiltInKind;
use super::rollout_status::RolloutStatus;
use super::set_pods::{self, Replacer};
use super::stateful_rollout::{self, has_unapplied_spec, judge_part};
use crate::case::Case;
use crate::object::Object;
use crate::{Cause, Grace, Judgement, Related, Trouble, Verdict, freshness};

pub(super) const KINDS: &[BuiltInKind] = &[BuiltInKind::new(&["apps"], "StatefulSet", judge).reading(&[
    Related::Pod,
    Related::Event,
    Related::StatefulRollout,
    Related::ElasticsearchDataSet,
    Related::PostgresCluster,
    Related::StatefulSet,
])];

fn judge<'a>(set: Object<'a>, case: Case<'a>) -> Judgement {
    let mut rollouts = case.index().rollouts_claiming(set).into_iter().filter(|rollout| !rollout.is_terminating());
    let Some(rollout) = rollouts.next() else { return set_pods::judge(set, Replacer::of(set), case) };
    let read = || RolloutStatus::of(rollout, &case.index().sets_claimed_by(rollout), case);
    let status = case.evidence.memos().get(Some(rollout), |_| true, read);
    let mut own = judge_part(set, rollout, &status, case);
    if own.reason == freshness::NOT_OBSERVED {
        return own;
    }
    if let Some((reason, why)) = unmanageable(set, rollout, rollouts.next()) {
        // The reason comes first, as a long message is cut at its end.
        let message = format!("{why}; {}", own.message);
        return Judgement { message, ..own.overruled(Verdict::Failed, reason) };
    }
    if own.verdict == Verdict::Failed && has_unapplied_spec(rollout) {
        own.verdict = Verdict::Progressing;
    }
    if !matches!(own.verdict, Verdict::Ready | Verdict::Progressing) {
        return own;
    }

    let mut reported = status.reported_on(rollout, set);
    if reported.verdict == Verdict::Failed && Trouble::is_reason(&reported.reason) && !own.pods.is_empty() {
        // By the caller's grace no pod of this set has failed, though one of another set may have.
        let is_at_hand = case.index().named(Related::StatefulSet, set.namespace(), set.name()).is_some();
        let has_others = status.sets > usize::from(is_at_hand);
        reported = if has_others {
            RolloutVerdict::on(rollout, case)
        } else {
            Judgement::progressing(reported.reason, reported.message)
        };
    }
    if reported.verdict == Verdict::Ready { own } else { following(own, &reported, rollout) }
}

/// Why no rollout can manage the set, where the specs alone show it. That holds whether or not an operator runs.
fn unmanageable(
    set: Object<'_>,
    rollout: Object<'_>,
    other_claimant: Option<Object<'_>>,
) -> Option<(&'static str, String)> {
    let (kind, name) = (rollout.kind(), rollout.name());
    if let Some(other_claimant) = other_claimant.map(Object::name) {
        let why = format!(
            "{kind} {name} and StatefulRollout {other_claimant} both claim it, so neither rolls it: keep one claim, \
             as with `trueup release sro/{other_claimant}`"
        );
        return Some(("Contested", why));
    }
    // An owner puts the strategy back by itself.
    (Replacer::of(set) != Replacer::Nobody && !rollout.rolls_its_own_sets()).then(|| {
        let why = format!(
            "{kind} {name} cannot manage it, as its strategy is not OnDelete: run `trueup adopt sts/{}`, \
             or `trueup release sro/{name}` to leave it to Kubernetes",
            set.name()
        );
        ("NotOnDelete", why)
    })
}

/// A set's own judgement, held back by a rollout that is not Ready.
fn following(own: Judgement, reported: &Judgement, rollout: Object<'_>) -> Judgement {
    let keeps_reason = reported.verdict == Verdict::Progressing && Trouble::is_reason(&own.reason);
    let mut judgement = if keeps_reason { own } else { own.overruled(reported.verdict, &reported.reason) };
    judgement.recheck(reported.recheck_at);
    judgement.freshness_unproven |= reported.freshness_unproven;
    let news = without_count(&reported.message);
    if is_already_told(&judgement, reported) {
        return judgement;
    }
    judgement.causes.push(Cause::new(rollout, &reported.reason, news));
    judgement.noting(format!("{} {}: {news}", rollout.kind(), rollout.name()))
}

/// The verdict on a rollout as a whole, kept for its other sets until time could change it.
#[derive(Debug)]
struct RolloutVerdict {
    judgement: Judgement,
    grace: Grace,
    since: Timestamp,
}

impl RolloutVerdict {
    fn on<'a>(rollout: Object<'a>, case: Case<'a>) -> Judgement {
        let holds = |earlier: &Self| {
            earlier.grace == *case.grace
                && earlier.since <= case.now
                && earlier.judgement.recheck_at.is_none_or(|at| case.now < at)
        };
        let judge = || {
            let judgement =
                Judgement { pods: Vec::new(), causes: Vec::new(), ..stateful_rollout::judge(rollout, case) };
            Self { judgement, grace: case.grace.clone(), since: case.now }
        };
        case.evidence.memos().get(Some(rollout), holds, judge).judgement.clone()
    }
}

/// Drops the count that the operator's message opens with, as a set's message has its own. This only trims what is
/// shown: a message in other words is passed on whole.
fn without_count(message: &str) -> &str {
    let is_count = |text: &str| text.split(" of ").all(|number| number.parse::<u32>().is_ok());
    message.split_once(" pods updated; ").filter(|(count, _)| is_count(count)).map_or(message, |(_, rest)| rest)
}

/// Whether the operator only reports the state of a pod that the set's own message tells of.
fn is_already_told(own: &Judgement, reported: &Judgement) -> bool {
    // A wait that has stalled is news, whichever pod it is about.
    let is_waiting =
        reported.verdict == Verdict::Progressing && matches!(&*reported.reason, "WaitingForPod" | "Degraded");
    // The status has no field for the pod, so its name is looked for anywhere in the message.
    let names = |judgement: &Judgement, pod: &str| judgement.message.split([' ', ':', ';']).any(|name| name == pod);
    (is_waiting || Trouble::is_reason(&reported.reason))
        && own.pods.iter().any(|pod| names(reported, &pod.name) && names(own, &pod.name))
}
