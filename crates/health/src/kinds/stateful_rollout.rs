//! A StatefulRollout, and the StatefulSets that one claims. An owner whose sets trueup rolls counts as one.
//!
//! The operator's status is taken at its word only while it provably describes the live objects, and even then the
//! sets and pods have to agree before anything is Ready.

use serde_json::Value;

use super::Kind;
use super::stateful_set::{self, Replacer};
use crate::condition::Condition;
use crate::judge::Case;
use crate::object::{Field, Object};
use crate::{Cause, Judgement, Related, Trouble, Verdict, freshness};

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["apps"], "StatefulSet", judge_set).reading(&[
        Related::Pod,
        Related::Event,
        Related::StatefulRollout,
        Related::ElasticsearchDataSet,
        Related::PostgresCluster,
        Related::StatefulSet,
    ]),
    Kind::new(&["trueup.dev"], "StatefulRollout", judge).reading(&[Related::Pod, Related::Event, Related::StatefulSet]),
];

const PAUSED_ANNOTATION: &str = "trueup.dev/paused";
const RETRY_ANNOTATION: &str = "trueup.dev/retry";
/// The conditions that are False when a Ready resource has something to tell.
const WARNINGS: &[&str] = &["PodsPlaced", "DrainsUndone", "CommitsReplicated", "FailoverEnabled", "TemplatesCurrent"];
/// The operator's messages open with "N of M" and this.
const COUNT: &str = " pods updated; ";

pub(crate) fn judge<'a>(rollout: Object<'a>, case: Case<'a>) -> Judgement {
    let sets = case.index().sets_claimed_by(rollout);
    let word = word(rollout, &sets, case);
    let mut parts: Vec<_> = sets.iter().map(|set| (*set, judge_claimed(*set, rollout, case))).collect();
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
    let account = |set: Object<'_>, part: &Judgement| format!("StatefulSet {}: {}", set.name(), part.message);
    let is_blind = parts.is_empty() && case.evidence.is_forbidden(Related::StatefulSet, rollout.namespace());
    let mut judgement = match (word.verdict, worst) {
        (_, Some((set, part))) if part.verdict == Verdict::Failed && !has_unapplied_spec(rollout) => {
            Judgement::failed(&part.reason, account(*set, part))
        }
        (Verdict::Ready, Some((set, part))) => Judgement::progressing(&part.reason, account(*set, part)),
        // The operator has its own grace, and the caller's is the one that counts.
        (Verdict::Failed, _) if all_pods_at_hand && Trouble::is_reason(&word.reason) => {
            Judgement::progressing(word.reason, word.message)
        }
        // An edit of a set makes no new generation of the rollout, so only the set can show that the status is stale.
        (Verdict::Ready, _) if is_blind && !rollout.rolls_its_own_sets() => {
            Judgement::unknown("SetsForbidden", "its status may predate an edit of its StatefulSets")
        }
        _ => word,
    };
    // The count of a rollout's only set is the rollout's own.
    let is_counted = parts.len() == 1 && judgement.message.contains(COUNT);
    for (set, part) in parts {
        judgement.recheck(part.recheck_at);
        let is_said = (is_counted && part.reason == "Updating") || judgement.message.contains(&part.message);
        if part.causes.is_empty() && part.verdict != Verdict::Ready && !is_said {
            judgement.causes.push(Cause::new(set, part.reason, part.message));
        }
        judgement.causes.extend(part.causes);
    }
    Judgement { available, pods, ..judgement }
}

/// Judges a StatefulSet, with the rollout that claims it, if there is one.
fn judge_set<'a>(set: Object<'a>, case: Case<'a>) -> Judgement {
    let replacer = Replacer::of(set);
    let rollouts = if replacer == Replacer::Nobody { case.index().rollouts_claiming(set) } else { Vec::new() };
    let Some(rollout) = rollouts.into_iter().find(|rollout| !rollout.is_terminating()) else {
        return stateful_set::judge(set, replacer, case);
    };
    let mut own = judge_claimed(set, rollout, case);
    if own.verdict == Verdict::Failed && has_unapplied_spec(rollout) {
        own.verdict = Verdict::Progressing;
    }
    if !matches!(own.verdict, Verdict::Ready | Verdict::Progressing) || own.reason == freshness::NOT_OBSERVED {
        return own;
    }

    let mut sets = case.index().sets_claimed_by(rollout);
    sets.retain(|other| other.name() != set.name());
    sets.push(set);
    let mut word = word(rollout, &sets, case);
    if word.verdict == Verdict::Failed && Trouble::is_reason(&word.reason) && !own.pods.is_empty() {
        // By the caller's grace no pod of this set has failed, though one of another set may have.
        word = if sets.len() > 1 { judge(rollout, case) } else { Judgement::progressing(word.reason, word.message) };
    }
    if word.verdict == Verdict::Ready {
        return own;
    }
    let keeps_reason = word.verdict == Verdict::Progressing && Trouble::is_reason(&own.reason);
    let mut judgement = if keeps_reason { own } else { own.overruled(word.verdict, &word.reason) };
    judgement.recheck(word.recheck_at);
    let news = without_count(&word.message);
    if is_already_told(&judgement, &word.reason, news) {
        return judgement;
    }
    judgement.causes.push(Cause::new(rollout, &word.reason, news));
    judgement.noting(format!("{} {}: {news}", rollout.kind(), rollout.name()))
}

/// An owner writes its sets' templates, so a spec that the operator has yet to see may be the fix for a failing pod.
fn has_unapplied_spec(rollout: Object<'_>) -> bool {
    rollout.rolls_its_own_sets() && freshness::stale(rollout, freshness::observed_generation(rollout)).is_some()
}

/// A set's message has a count of its own.
fn without_count(message: &str) -> &str {
    let is_count = |text: &str| text.split(" of ").all(|number| number.parse::<u32>().is_ok());
    message.split_once(COUNT).filter(|(count, _)| is_count(count)).map_or(message, |(_, rest)| rest)
}

/// Whether the operator only reports the state of a pod that the set's own message tells of.
fn is_already_told(own: &Judgement, reason: &str, news: &str) -> bool {
    let about_pod = match reason {
        // Not "no progress for ...", which is news.
        "WaitingForPod" | "Degraded" => news.strip_prefix("pod "),
        _ if Trouble::is_reason(reason) => news.split_once("pod ").map(|(_, rest)| rest),
        _ => None,
    };
    let pod = about_pod.and_then(|rest| rest.split([' ', ':']).next());
    pod.is_some_and(|pod| own.message.split([' ', ':', ';']).any(|word| word == pod))
}

/// Judges a claimed set by its own pods and counters, under the rollout's partition.
fn judge_claimed<'a>(set: Object<'a>, rollout: Object<'a>, case: Case<'a>) -> Judgement {
    let replacer = match Replacer::of(set) {
        Replacer::Nobody => Replacer::Rollout { partition: rollout.spec()["partition"].count() },
        other => other,
    };
    let mut judgement = stateful_set::judge(set, replacer, case);
    let steps = rollout.status()["journal"]["steps"].items();
    for pod in judgement.pods.iter_mut().filter(|pod| pod.detail.is_none()) {
        let Some(step) = steps.iter().find(|step| step["pod"] == pod.name.as_str()) else { continue };
        let live = case.index().named(Related::Pod, set.namespace(), step["pod"].text());
        let is_replacement = live.is_some_and(|live| !live.answers_to(&step["uid"]));
        // These phases are about the pod that the step began with.
        let is_past = is_replacement && matches!(step["phase"].text(), "Draining" | "Removed");
        pod.detail = if is_past { Some("Replacement") } else { step["phase"].as_str() }.map(str::to_owned);
    }
    judgement
}

/// What the operator says, or why that cannot be believed.
fn word(rollout: Object<'_>, sets: &[Object<'_>], case: Case<'_>) -> Judgement {
    let (ready, stalled) = (rollout.condition("Ready"), rollout.condition("Stalled"));
    let observed = freshness::observed_generation(rollout).filter(|observed| *observed > 0);
    let unseen = |reason: &str, message: &str| {
        let scope = Some(rollout.namespace()).filter(|name| !name.is_empty());
        let scope = scope.map(|name| format!(" for namespace {name}")).unwrap_or_default();
        Judgement::progressing(reason, message)
            .noting(format!("if this lasts, check that `trueup operator` runs{scope}"))
    };
    if observed.is_none() {
        return unseen("OperatorNotSeen", "no operator has seen it yet");
    }
    let generations = [observed, ready.generation(), stalled.generation()];
    if let Some(stale) = generations.into_iter().find_map(|observed| freshness::stale(rollout, observed)) {
        return unseen(&stale.reason, &stale.message);
    }
    // With a spec that it cannot use, or a request that fails, the operator cannot record the sets.
    let is_blind = matches!(stalled.reason(), "InvalidSpec" | "RequestFailed");
    let change = if is_blind { None } else { unseen_change(rollout, sets, case) };
    if let Some(change) = unseen_request(rollout, ready).or(change) {
        return unseen("StatusStale", &format!("the operator has not seen {change} yet"));
    }

    if stalled.is_true() {
        Judgement::failed(stalled.reason_or("Stalled"), stalled.message_or("the rollout has stalled"))
    } else if ready.is_true() {
        let complete = Judgement::ready(ready.reason_or("Complete"), ready.message_or("the rollout is complete"));
        let warnings = WARNINGS.iter().map(|kind| rollout.condition(kind)).filter(|warning| warning.is_false());
        warnings.fold(complete, |judgement, warning| judgement.noting(warning.message()))
    } else if matches!(ready.reason(), "Paused" | "Stopped" | "PatroniPaused") {
        Judgement::held(ready.reason(), ready.message_or("it is paused"))
    } else {
        Judgement::progressing(ready.reason_or("Reconciling"), ready.message_or("the rollout is under way"))
    }
}

/// Annotations do not change the generation.
fn unseen_request(rollout: Object<'_>, ready: Condition<'_>) -> Option<String> {
    let retry = rollout.annotation(RETRY_ANNOTATION);
    let is_paused = rollout.spec()["paused"] == true || rollout.annotation(PAUSED_ANNOTATION) == "true";
    if !retry.is_empty() && rollout.status()["journal"]["retry"] != retry {
        Some("the request to retry".to_owned())
    } else {
        (ready.reason() == "Paused" && !is_paused).then(|| "the request to resume".to_owned())
    }
}

/// Nor do changes to the sets, so the status records which state of each it describes.
fn unseen_change(rollout: Object<'_>, sets: &[Object<'_>], case: Case<'_>) -> Option<String> {
    let records = rollout.status()["statefulSets"].items();
    let record_of = |set: &Object<'_>| records.iter().find(|record| record["name"] == set.name());
    if let Some(set) = sets.iter().find(|set| !record_of(set).is_some_and(|record| describes(record, **set))) {
        return Some(format!("the latest change to StatefulSet {}", set.name()));
    }
    let namespace = rollout.namespace();
    let is_gone = |name: &&str| {
        !sets.iter().any(|set| set.name() == *name)
            && (case.evidence.is_complete(Related::StatefulSet, namespace)
                || case.index().named(Related::StatefulSet, namespace, name).is_some())
    };
    let gone = records.iter().map(|record| record["name"].text()).find(is_gone)?;
    Some(format!("StatefulSet {gone} leave"))
}

fn describes(record: &Value, set: Object<'_>) -> bool {
    set.answers_to(&record["uid"])
        && record["generation"].integer() == set.generation()
        && record["updateRevision"].text() == set.status()["updateRevision"].text()
}
