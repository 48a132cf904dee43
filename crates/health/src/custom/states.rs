//! What the words and flags in a custom resource's status say.

use std::collections::HashSet;

use serde_json::Value;

use super::flags;
use super::kind::KindName;
use super::overview::Overview;
use super::parts::StatusPart;
use super::phrase::{Phrase, Tone, words};
use super::testimony::Testimony;
use super::vocabulary::{Sense, Senses, among};
use crate::Verdict;

/// A longer value is a message, not a state.
const MAX_STATE_LENGTH: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StateRank {
    /// `phase`, `state`, `ready` and the like: about the whole object.
    Whole,
    /// `certificateStatus`: about the whole only if nothing else is.
    Aspect,
    /// Inside a component.
    Component,
}

struct StateField<'a> {
    part: StatusPart<'a>,
    key: &'a str,
    word: &'a str,
    phrase: Phrase<'a>,
    tone: Tone,
    rank: StateRank,
    /// It is a flag or a count, and `phrase` is its name.
    is_flag: bool,
}

/// Every state in a status, the highest rank first.
pub(super) struct States<'a>(Vec<StateField<'a>>);

impl<'a> States<'a> {
    pub fn of(whole: StatusPart<'a>, parts: &[StatusPart<'a>], kind: &KindName<'_>) -> Self {
        let states_in = |part: StatusPart<'a>| {
            part.entries().filter_map(move |(key, value)| StateField::of(part, key, value, kind))
        };
        let mut states: Vec<_> =
            StateField::of(whole, "status", whole.fields, kind).into_iter().chain(states_in(whole)).collect();
        // A run reports how it ended, whatever became of each attempt.
        if !kind.is_run || states.is_empty() {
            states.extend(parts.iter().copied().flat_map(states_in));
        }
        states.sort_by_key(|state| state.rank);
        Self(states)
    }

    pub fn says_done(&self) -> bool {
        self.of_the_whole().next().is_some_and(|state| state.tone == Tone::Good)
    }

    pub fn says_succeeded(&self) -> bool {
        let mut leading = self.0.iter().take_while(|state| state.rank == self.leading_rank());
        leading.any(|state| state.tone == Tone::Good && state.phrase.is_success())
    }

    /// Whether any is about more than a component.
    pub fn speak_for_the_whole(&self) -> bool {
        self.0.first().is_some_and(|state| state.rank < StateRank::Component)
    }

    /// An account of a state of the whole that is in no list of ours, if no other such state can be read.
    pub fn unreadable(&self) -> Option<String> {
        let first = self.of_the_whole().next()?;
        self.of_the_whole()
            .all(|state| state.tone == Tone::Neutral)
            .then(|| format!("{}, a word with no known meaning", first.account()))
    }

    pub fn testify(&self, overview: &Overview, detail: &str, testimony: &mut Testimony) {
        let leading = if overview.says_ready { StateRank::Whole } else { self.leading_rank() };
        let in_doubt: HashSet<_> =
            self.0.iter().filter(|state| state.tone != Tone::Good).filter_map(StateField::peers).collect();
        let peers_lead =
            |state: &StateField<'_>| overview.is_silent && state.peers().is_some_and(|key| !in_doubt.contains(&key));
        let is_health = |state: &StateField<'_>| state.part.is_whole() && state.key.starts_with("health");
        let is_healthy = self.0.iter().any(|state| is_health(state) && state.tone == Tone::Good);
        for state in &self.0 {
            // Where there are conditions, a flag such as `active` is a detail.
            let is_detail = state.is_flag && state.rank != StateRank::Whole && overview.has_conditions;
            let verdict = match () {
                () if is_health(state) && state.tone == Tone::Good && !overview.is_run => Some(Verdict::Ready),
                () if is_detail && state.tone != Tone::Good => state.when_minor(overview),
                () if state.rank == leading => state.when_leading(overview, is_healthy),
                () if peers_lead(state) => Some(Verdict::Ready),
                () => state.when_minor(overview),
            };
            if let Some(verdict) = verdict {
                let separator = if detail.is_empty() { "" } else { "; " };
                testimony.hear(verdict, || (state.reason(), format!("{}{separator}{detail}", state.account())));
            }
        }
    }

    fn leading_rank(&self) -> StateRank {
        self.0.first().map_or(StateRank::Whole, |state| state.rank.min(StateRank::Aspect))
    }

    fn of_the_whole(&self) -> impl Iterator<Item = &StateField<'a>> {
        self.0.iter().take_while(|state| state.rank == StateRank::Whole)
    }
}

impl<'a> StateField<'a> {
    fn of(part: StatusPart<'a>, key: &'a str, value: &'a Value, kind: &KindName<'_>) -> Option<Self> {
        let word = match value {
            Value::Bool(flag) => ["false", "true"][usize::from(*flag)],
            Value::String(word) if (1..=MAX_STATE_LENGTH).contains(&word.len()) => word,
            _ => return None,
        };
        // Most fields are data, and their last word shows it.
        let is_flag = flags::is_flag(word);
        if !is_flag && !may_hold_state(key) {
            return None;
        }
        let name = Some(kind.read(key)).filter(|name| name.is_present_tense())?;
        let rank = rank(part, name, kind);
        if is_flag {
            // A flag may stay set after the run has ended, so it says nothing either way.
            let tone = flags::tone(name, word).filter(|_| !is_under_way(name, name.tone, kind))?;
            return Some(Self { part, key, word, phrase: name, tone, rank, is_flag });
        }
        if !name.ends_in(Sense::State) && !name.is_one_term() {
            return None;
        }
        let phrase = kind.read(word);
        let tone = match phrase.tone {
            tone if is_under_way(phrase, tone, kind) => Tone::Busy,
            // Health can come back.
            Tone::Bad if name.is("health") && !part.is_whole() => Tone::Unwell,
            Tone::Neutral if !name.ends_in(Sense::State) => return None,
            Tone::Neutral if phrase.ends_in(Sense::Activity) && !phrase.is_excuse() => Tone::Busy,
            Tone::Neutral if rank == StateRank::Whole && phrase.is("disabled") => Tone::Paused,
            tone => tone,
        };
        Some(Self { part, key, word, phrase, tone, rank, is_flag })
    }

    /// The list or map of peers that it reports for, by the address of its key, which may be long. The phases of the
    /// components in the status itself are peers too.
    fn peers(&self) -> Option<*const u8> {
        if self.part.is_peer() {
            return self.part.outer.or(self.part.own).map(|step| step.key.as_ptr());
        }
        (self.part.outer.is_none() && !self.part.is_whole() && self.key == "phase").then(std::ptr::null)
    }

    fn when_leading(&self, overview: &Overview, is_healthy: bool) -> Option<Verdict> {
        match self.tone {
            Tone::Good => Some(Verdict::Ready),
            Tone::Bad => Some(Verdict::Failed),
            Tone::Paused => Some(Verdict::Held),
            Tone::Unclear => Some(Verdict::Unknown),
            Tone::Busy | Tone::Unwell => {
                (self.rank == StateRank::Whole || !self.phrase.is_excuse()).then_some(Verdict::Progressing)
            }
            Tone::Neutral => (self.word.ends_with("ing") && !overview.says_ready).then_some(Verdict::Progressing),
            Tone::Milestone if self.rank != StateRank::Whole => None,
            // For an object that stands for something outside the cluster, "Created" is as far as it goes.
            Tone::Milestone
                if self.phrase.is("allocated configured created enabled open registered reserved resolved") =>
            {
                Some(Verdict::Ready)
            }
            // What is initialized may run as it will ever run, and only its health can tell.
            Tone::Milestone if self.phrase.is("initialized started") && is_healthy => None,
            Tone::Milestone => (!overview.says_ready).then_some(Verdict::Progressing),
        }
    }

    /// What does not speak for the whole can only object.
    fn when_minor(&self, overview: &Overview) -> Option<Verdict> {
        let is_absence = if self.is_flag {
            self.phrase.tone != self.tone && !self.phrase.has(Sense::Essential)
        } else {
            self.phrase.is_mere_absence() || self.phrase.is_excuse()
        };
        match self.tone {
            Tone::Bad if self.phrase.is_final() && !overview.doubts_failure => Some(Verdict::Failed),
            Tone::Bad if overview.is_over && self.rank == StateRank::Aspect && self.key == "result" => {
                Some(Verdict::Failed)
            }
            Tone::Paused if self.phrase.has(Sense::Consent) => Some(Verdict::Held),
            // Beside Ready, a list of nameless states is a log of those that it went through.
            Tone::Busy if overview.says_ready && self.part.is_nameless_entry() => None,
            Tone::Bad | Tone::Busy | Tone::Unwell if !is_absence => Some(Verdict::Progressing),
            _ => None,
        }
    }

    fn account(&self) -> String {
        format!("{} is {}", self.part.path_of(self.key), self.word)
    }

    fn reason(&self) -> String {
        let denial =
            if self.is_flag && self.tone == Tone::Unwell && self.phrase.tone != Tone::Unwell { "not" } else { "" };
        let capitalise = |word: &str| word[..1].to_ascii_uppercase() + &word[1..].to_ascii_lowercase();
        words(denial).chain(words(if self.is_flag { self.key } else { self.word })).map(capitalise).collect()
    }
}

/// Whether this is a run that has only begun.
fn is_under_way(phrase: Phrase<'_>, tone: Tone, kind: &KindName<'_>) -> bool {
    kind.is_run
        && matches!(tone, Tone::Good | Tone::Milestone)
        && among("accepted active created running started", phrase.last)
}

/// Whether a field is named as a state is, like `syncStatus`, or as a flag that may hold a word, like `compliant`.
fn may_hold_state(key: &str) -> bool {
    let last = &key[key.rfind(|letter: char| letter.is_ascii_uppercase() || letter == '_').unwrap_or(0)..];
    let senses = Senses::of(&last.trim_start_matches('_').to_ascii_lowercase());
    senses.has(Sense::State) || senses.has(Sense::Essential)
}

fn rank(part: StatusPart<'_>, name: Phrase<'_>, kind: &KindName<'_>) -> StateRank {
    let is_plain = name.is("available health healthy phase ready stage state status succeeded success use");
    match (part.outer, part.own) {
        (_, None) if is_plain => StateRank::Whole,
        (_, None) => StateRank::Aspect,
        (None, Some(own)) if own.index.is_none() && own.name.is("health") && is_plain => StateRank::Aspect,
        _ if !name.is_one_term() || !name.has(Sense::State) => StateRank::Component,
        // As in `health: {status: Healthy}`, or an `InnoDBCluster`'s `cluster: {status: ONLINE}`.
        (None, Some(own)) if own.index.is_none() && own.name.ends_in(Sense::State) => StateRank::Aspect,
        (None, Some(own)) if own.index.is_none() && (kind.is_named_by(own.key) || own.key.starts_with("status")) => {
            StateRank::Aspect
        }
        // As in `statuses: {east: {state: Accepted}}`.
        (Some(first), _) | (None, Some(first)) if first.key == "statuses" => StateRank::Aspect,
        _ => StateRank::Component,
    }
}
