//! Which of a list's conditions still hold, and which generation they describe.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use super::kind::KindName;
use super::parts::StatusPart;
use super::phrase::{Phrase, Tone};
use super::vocabulary::Sense;
use crate::condition::Condition;
use crate::object::Field;

/// The latest condition of a type.
#[derive(Clone, Copy)]
pub(super) struct ConditionEntry<'a> {
    pub condition: Condition<'a>,
    pub name: Phrase<'a>,
    pub reason: Phrase<'a>,
    pub has_duplicates: bool,
}

impl<'a> ConditionEntry<'a> {
    /// Whether it speaks for the whole object, so that even `Ready=True` does not outweigh it.
    pub fn is_summary(self) -> bool {
        self.name.is_one_term() && self.name.has(Sense::Summary)
    }

    /// Whether it tells how the object's own work ended.
    pub fn is_outcome(self) -> bool {
        self.name.is_one_term() && self.name.is_success()
    }

    pub fn is_success(self) -> bool {
        self.condition.is_true() && self.name.is_success()
    }

    fn generation(self) -> Option<i64> {
        self.condition.generation().filter(|generation| *generation > 0)
    }

    /// Its type but for the last word: `ReconcileSuccess` and `ReconcileError` have one subject.
    fn subject(self) -> &'a str {
        self.condition.name().strip_suffix(self.name.last).unwrap_or(self.condition.name())
    }
}

/// The conditions of one part: `Ready`, the other summaries, and the rest, in an order that owes nothing to the list's.
pub(super) struct PartConditions<'a> {
    pub part: StatusPart<'a>,
    pub entries: Vec<ConditionEntry<'a>>,
}

impl<'a> PartConditions<'a> {
    pub fn of(part: StatusPart<'a>, kind: &KindName<'_>, state_says_done: bool) -> Self {
        let mut all: Vec<_> = listed(part.fields).map(|fields| (Condition(fields).name(), Condition(fields))).collect();
        all.sort_unstable_by_key(|(name, _)| *name);
        let of_each_type = all.chunk_by(|one, other| one.0 == other.0);
        let mut entries: Vec<_> = of_each_type.filter_map(|same| latest(same, kind)).collect();
        entries.sort_by_cached_key(|entry| {
            (entry.condition.name() != "Ready", !entry.name.is("ready"), !entry.is_summary())
        });
        let mut conditions = Self { part, entries };
        conditions.forget_earlier_generations();
        conditions.forget_trail(state_says_done);
        conditions
    }

    pub fn get(&self, name: &str) -> Condition<'a> {
        self.entries.iter().find(|entry| entry.name.is(name)).map_or(Condition::ABSENT, |entry| entry.condition)
    }

    /// The generation that they describe. A summary must be current, while a step may be left as it was.
    pub fn generation(&self) -> Option<i64> {
        let ready = self.entries.first().filter(|entry| entry.name.is("ready")).and_then(|entry| entry.generation());
        let summaries = self.entries.iter().filter(|entry| entry.is_summary()).filter_map(|entry| entry.generation());
        ready.or(summaries.min()).or_else(|| self.entries.iter().filter_map(|entry| entry.generation()).max())
    }

    /// Once a spec has succeeded, what was said of earlier ones is history.
    fn forget_earlier_generations(&mut self) {
        let succeeded = self.entries.iter().filter(|entry| entry.condition.is_true());
        let succeeded = succeeded.filter(|entry| entry.is_summary() || entry.is_success());
        let Some(newest) = succeeded.filter_map(|entry| entry.generation()).max() else { return };
        let ready = self.get("ready");
        // Short of Ready, an old summary is one that has yet to catch up.
        let is_ready = ready.is_true() && ready.generation() == Some(newest);
        self.entries
            .retain(|entry| entry.generation().is_none_or(|own| own >= newest) || entry.is_summary() && !is_ready);
    }

    /// Some controllers never reset a condition, and leave a trail of those that once were true.
    fn forget_trail(&mut self, state_says_done: bool) {
        let is_good = |entry: &ConditionEntry<'_>| matches!(entry.name.tone, Tone::Good | Tone::Milestone);
        let may_be_trail = |entry: &ConditionEntry<'_>| {
            entry.condition.is_true() && !is_good(entry) && !entry.name.is("degraded reconciling stalled")
        };
        if !self.entries.iter().any(may_be_trail) {
            return;
        }
        let mut succeeded: HashMap<&str, Option<Timestamp>> = HashMap::new();
        // Only a list in which nothing was ever reset is taken for a trail with no word of success.
        let is_never_reset = self.entries.iter().all(|entry| entry.condition.is_true());
        let ends_step = |entry: &ConditionEntry<'_>| {
            is_never_reset && entry.name.last == "Ready" && is_good(entry) && !entry.subject().is_empty()
        };
        let readied: HashMap<_, _> =
            self.entries.iter().filter(|it| ends_step(it)).map(|it| (it.subject(), it.condition.since())).collect();
        for entry in self.entries.iter().filter(|entry| entry.is_success()) {
            let kept = succeeded.entry(entry.subject()).or_default();
            *kept = entry.condition.since().max(*kept);
        }
        let ends_trail = |entry: &&ConditionEntry<'_>| {
            state_says_done
                && entry.condition.is_true()
                && (entry.name.is("ready") || entry.is_outcome() || is_never_reset && entry.name.tone == Tone::Good)
        };
        let done = self.entries.iter().filter(ends_trail).filter_map(|entry| entry.condition.since()).max();
        self.entries.retain(|entry| {
            // A controller that dates its conditions keeps them current, and what is amiss may well outlast a recovery.
            let is_kept_current = entry.generation().is_some() || entry.name.is("progressing");
            let done = done.filter(|_| !is_kept_current && entry.name.tone != Tone::Unwell);
            let is_step = entry.name.tone == Tone::Busy && !is_kept_current;
            let readied = readied.get(entry.subject()).copied().flatten().filter(|_| is_step);
            let end = succeeded.get(entry.subject()).copied().flatten().max(done).max(readied);
            !may_be_trail(entry) || entry.condition.since().is_none_or(|since| Some(since) >= end)
        });
    }
}

/// A few kinds keep their conditions in a map, or have only one.
fn listed(fields: &Value) -> impl Iterator<Item = &Value> {
    let conditions = &fields["conditions"];
    let keyed = conditions.as_object().into_iter().flat_map(serde_json::Map::values);
    conditions.items().iter().chain(keyed).chain([&fields["condition"]]).filter(|fields| fields["type"].is_string())
}

fn latest<'a>(of_one_type: &[(&'a str, Condition<'a>)], kind: &KindName<'_>) -> Option<ConditionEntry<'a>> {
    let mut name = kind.read(of_one_type.first()?.0);
    // In `FailureDomainsReady`, the bad news is only the name of a thing.
    if name.ends_in(Sense::Summary)
        && matches!(name.tone, Tone::Bad | Tone::Unwell)
        && !name.has(Sense::Negation)
        && !name.has(Sense::Insufficient)
    {
        name.tone = Tone::Good;
    }
    // Of two entries of the same age, the one that reports a problem is the safe one to believe.
    let rank = |condition: &Condition<'a>| {
        let is_problem = condition.is_true() && !matches!(name.tone, Tone::Good | Tone::Milestone);
        (condition.generation(), condition.updated(), is_problem, condition.recency())
    };
    let condition = match of_one_type {
        [(_, only)] => *only,
        several => several.iter().map(|(_, condition)| *condition).max_by_key(rank)?,
    };
    Some(ConditionEntry {
        condition,
        name,
        reason: Phrase::of(condition.reason()),
        has_duplicates: of_one_type.len() > 1,
    })
}
