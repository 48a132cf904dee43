//! What each condition says, by the words of its type and its reason.

use super::conditions::{ConditionEntry, PartConditions};
use super::overview::Overview;
use super::phrase::{Phrase, Tone};
use super::testimony::Testimony;
use super::vocabulary::{Sense, among};
use crate::Verdict;
use crate::object::Field;

pub(super) fn testify(conditions: &PartConditions<'_>, overview: &Overview, testimony: &mut Testimony) {
    let is_own = conditions.part.is_whole();
    for entry in conditions.entries.iter().copied().filter(|entry| !is_beside_the_point(*entry)) {
        let condition = entry.condition;
        let said = match () {
            () if holds(entry) => when_true(entry, overview),
            () if condition.is_false() => when_not_true(entry, overview),
            // A few controllers write a state where True or False belongs.
            () => match Phrase::of(condition.0["status"].text()).tone {
                Tone::Good if entry.name.tone == Tone::Good => when_true(entry, overview),
                Tone::Bad | Tone::Busy | Tone::Unwell => Some(Verdict::Progressing),
                _ => when_not_true(entry, overview),
            },
        };
        let verdict = match said {
            // A part that is well proves nothing about a whole that has conditions of its own.
            Some(Verdict::Ready) if !is_own && overview.has_conditions => continue,
            Some(Verdict::Failed) if overview.doubts_failure && !(is_own && is_outright(entry)) => Verdict::Progressing,
            Some(verdict) => verdict,
            None => continue,
        };
        testimony.hear(verdict, || explain(entry, &conditions.part.place()));
    }
}

/// A list of problems needs no status field.
fn holds(ConditionEntry { condition, name, .. }: ConditionEntry<'_>) -> bool {
    condition.is_true() || condition.0["status"].is_null() && name.tone == Tone::Bad
}

/// Warnings, switches, abilities such as `Upgradeable`, offers such as `UpdateAvailable`, and past runs.
fn is_beside_the_point(ConditionEntry { name, .. }: ConditionEntry<'_>) -> bool {
    let is_ability = name.last.ends_with("able") && !name.ends_in(Sense::Good) && !name.ends_in(Sense::Unwell);
    let is_offer = name.last == "Available" && name.has(Sense::Activity);
    among("deprecated enabled warning warnings", name.last) || is_ability || is_offer || name.has(Sense::Past)
}

/// Whether a failure counts even beside `Ready=True` or a retry.
fn is_outright(entry: ConditionEntry<'_>) -> bool {
    entry.is_summary() || entry.name.is("failed valid") || entry.name.is_final()
}

fn when_true(entry: ConditionEntry<'_>, overview: &Overview) -> Option<Verdict> {
    let ConditionEntry { name, reason, .. } = entry;
    match name.tone {
        Tone::Bad if reason.has(Sense::Retry) && !reason.is_final() && !name.is_final() => Some(Verdict::Progressing),
        // Some controllers call it an error while they wait for a part.
        Tone::Bad if name.is("error") && reason.tone == Tone::Unwell && reason.last == "Ready" => {
            Some(Verdict::Progressing)
        }
        // The rest of the spec is in effect, and may be all that the user needs.
        Tone::Bad if name.has(Sense::Insufficient) && !overview.is_run => Some(Verdict::Progressing),
        Tone::Bad => Some(Verdict::Failed),
        Tone::Paused => Some(Verdict::Held),
        // As in a Deployment, Progressing can stay True to say that the progress was made.
        Tone::Busy if name.is("progressing") && reason.tone == Tone::Good => {
            (reason.last == "Updated").then_some(Verdict::Progressing)
        }
        Tone::Busy if name.is("reconciling") && reason.is_one_term() && reason.is_success() => None,
        Tone::Busy | Tone::Unwell => Some(not_yet(entry)),
        Tone::Good => when_good(entry, overview),
        Tone::Neutral if reason.tone == Tone::Bad => Some(Verdict::Progressing),
        Tone::Milestone | Tone::Unclear | Tone::Neutral => None,
    }
}

fn when_good(entry: ConditionEntry<'_>, overview: &Overview) -> Option<Verdict> {
    let ConditionEntry { condition, name, reason, .. } = entry;
    let falls_short = reason.has(Sense::Insufficient) && matches!(reason.tone, Tone::Busy | Tone::Unwell);
    match () {
        // A run that ended badly has ended all the same.
        () if entry.is_outcome() && reason.tone == Tone::Bad => Some(Verdict::Failed),
        // The reason takes the claim back, as in `Ready=True` for `PartiallyReady`.
        () if entry.is_summary() && (falls_short || matches!(reason.tone, Tone::Bad | Tone::Paused)) => {
            Some(not_yet(entry))
        }
        () if overview.is_run && name.is("running") && !overview.is_over => Some(Verdict::Progressing),
        // A run that was let in, or has passed a step, has yet to end.
        () if overview.is_run && (name.is("accepted admitted") || !entry.is_summary() && !entry.is_outcome()) => None,
        // What runs may be the reconciliation.
        () if name.is("running") && condition.reason() == "Running" => None,
        // Crossplane's Synced says that the provider was asked. Its Ready follows.
        () if name.is("synced") && condition.reason() == "ReconcileSuccess" => {
            (!overview.says_ready).then_some(Verdict::Progressing)
        }
        () => Some(Verdict::Ready),
    }
}

fn when_not_true(entry: ConditionEntry<'_>, overview: &Overview) -> Option<Verdict> {
    let ConditionEntry { condition, name, reason, .. } = entry;
    let is_error = reason.tone == Tone::Bad || condition.0["severity"] == "Error";
    let is_liveness = among("active available healthy ready running", name.last);
    match name.tone {
        // An error that is not denied is one that may yet pass.
        Tone::Bad
            if name.is("error")
                && !condition.is_false()
                && !condition.reason().is_empty()
                && !overview.is_summed_up =>
        {
            Some(Verdict::Progressing)
        }
        // The absence of a problem, whatever the reason calls it.
        Tone::Bad | Tone::Unwell | Tone::Paused => None,
        Tone::Busy if name.is("progressing") && reason.tone == Tone::Bad => Some(Verdict::Failed),
        Tone::Busy if reason.tone == Tone::Paused => Some(Verdict::Held),
        Tone::Busy if name.is("progressing") && condition.0["status"] == "Unknown" && !overview.is_summed_up => {
            Some(Verdict::Progressing)
        }
        Tone::Busy | Tone::Unclear | Tone::Neutral => (is_error && condition.is_false()).then(|| not_yet(entry)),
        _ if !entry.is_summary() && !is_error && (reason.is_excuse() || overview.is_summed_up && is_minor(entry)) => {
            None
        }
        // Nothing is left to be alive, and nothing should be.
        _ if !is_error && (is_liveness && overview.is_over || name.is("available") && overview.is_scaled_to_zero) => {
            None
        }
        _ if !is_error && name.is("running started") && (overview.has_succeeded || reason.is_success()) => None,
        // Ready=False is not final, whatever failed: controllers retry. A refusal of the spec is, and so is a lost run.
        _ if condition.is_false()
            && !matches!(reason.tone, Tone::Busy | Tone::Paused)
            && is_refusal(entry, overview) =>
        {
            Some(Verdict::Failed)
        }
        Tone::Good | Tone::Milestone => Some(not_yet(entry)),
    }
}

/// Whether a good condition that does not hold only says that a feature is absent or idle, as `Active=False` does.
fn is_minor(ConditionEntry { condition, name, reason, .. }: ConditionEntry<'_>) -> bool {
    let is_essential = name.has(Sense::Essential) && condition.is_false();
    let tells_why = matches!(reason.tone, Tone::Busy | Tone::Paused) || reason.has(Sense::Unwell);
    !is_essential && !tells_why && condition.0["severity"] != "Warning"
}

fn is_refusal(entry: ConditionEntry<'_>, overview: &Overview) -> bool {
    let is_lost_run = overview.is_run && entry.is_outcome() && entry.reason.tone == Tone::Bad;
    (is_lost_run || entry.name.is("accepted admitted succeeded valid")) && !entry.reason.has(Sense::Retry)
}

/// The verdict on a condition that objects, by whether its reason leaves the controller anything to do.
fn not_yet(ConditionEntry { condition, reason, .. }: ConditionEntry<'_>) -> Verdict {
    let is_sure = condition.0["status"] != "Unknown";
    match reason.tone {
        _ if is_sure && reason.is_final() => Verdict::Failed,
        Tone::Paused if is_sure || reason.last != "Stopped" => Verdict::Held,
        _ => Verdict::Progressing,
    }
}

fn explain(entry: ConditionEntry<'_>, place: &str) -> (String, String) {
    let (condition, name, holds) = (entry.condition, entry.condition.name(), holds(entry));
    let status = match () {
        () if holds => "True",
        () if condition.is_false() => "False",
        () => condition.0["status"].as_str().filter(|word| !word.is_empty()).unwrap_or("Unknown"),
    };
    let reason = match condition.reason() {
        "" if holds => name.to_owned(),
        "" => format!("Not{name}"),
        reason => reason.to_owned(),
    };
    let detail = if condition.message().is_empty() { String::new() } else { format!(": {}", condition.message()) };
    let note =
        if entry.has_duplicates && name == "Ready" { "; of several Ready conditions, this is the latest" } else { "" };
    (reason, format!("{name} is {status}{place}{detail}{note}"))
}
