//! Reading a condition's type, a reason, a state or a field's name as English.

use super::vocabulary::{Sense, Senses, among};

/// No more of a phrase is read, so reading takes constant space.
const MAX_WORDS: usize = 24;

/// No word or idiom in the vocabulary is longer.
const MAX_LETTERS: usize = 24;

/// What a whole phrase says about an object. Each but the last is as the [`Sense`] of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Milestone,
    Busy,
    Unwell,
    Bad,
    Paused,
    Unclear,
    /// None of its words has a tone.
    Neutral,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Phrase<'a> {
    pub tone: Tone,
    /// Its last word.
    pub last: &'a str,
    is_one_term: bool,
    senses: Senses,
    last_senses: Senses,
}

impl<'a> Phrase<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::skipping(text, |_| false)
    }

    /// Reads a phrase without its first words, as long as `is_filler` says so and one is left.
    pub fn skipping(text: &'a str, is_filler: impl Fn(&str) -> bool) -> Self {
        let (mut all, mut count) = ([""; MAX_WORDS], 0);
        for word in words(text).take(MAX_WORDS) {
            all[count] = word;
            count += 1;
        }
        let mut rest = &all[..count];
        while rest.len() > 1 && is_filler(rest[0]) {
            rest = &rest[1..];
        }
        let (last, is_one_word) = (rest.last().copied().unwrap_or_default(), rest.len() == 1);
        let (mut reader, mut terms) = (PhraseParser::default(), 0);
        while !rest.is_empty() {
            let (senses, length) = first_term(rest);
            // Alone these are states. In "scaling up" they are not.
            let is_particle = length == 1 && !is_one_word && among("up down", rest[0]);
            // "Non" denies only the next word, which in `NonAdminReady` is a name.
            let begins_name = rest.len() > 2 && among("non", rest[0]) && first_term(&rest[1..]).0.is_empty();
            reader.read(if is_particle || begins_name { Senses::default() } else { senses });
            (rest, terms) = (&rest[length..], terms + 1);
        }
        Self { tone: reader.tone(last), last, is_one_term: terms == 1, senses: reader.all, last_senses: reader.last }
    }

    pub fn has(self, sense: Sense) -> bool {
        self.senses.has(sense)
    }

    pub fn ends_in(self, sense: Sense) -> bool {
        self.last_senses.has(sense)
    }

    /// Whether it is a single word or idiom.
    pub fn is_one_term(self) -> bool {
        self.is_one_term
    }

    /// Whether it is just one of these words.
    pub fn is(self, list: &str) -> bool {
        self.is_one_term && among(list, self.last)
    }

    pub fn is_success(self) -> bool {
        self.tone == Tone::Good && self.has(Sense::Outcome)
    }

    pub fn is_final(self) -> bool {
        self.has(Sense::Final) && !self.has(Sense::Negation)
    }

    /// Whether it says that the matter does not apply, as `NotRequired` does.
    pub fn is_excuse(self) -> bool {
        self.has(Sense::Excuse) || self.has(Sense::Negation) && self.has(Sense::Wanted)
    }

    /// Whether it only says that something inessential is absent, as `NotInstalled` does.
    pub fn is_mere_absence(self) -> bool {
        self.tone == Tone::Unwell && ![Sense::Unwell, Sense::Bad, Sense::Essential].iter().any(|sense| self.has(*sense))
    }

    /// Whether a field of this name is about how the object is, and not how it was or should be.
    pub fn is_present_tense(self) -> bool {
        !self.has(Sense::Past) && !self.has(Sense::Aside)
    }
}

/// The senses of the idiom or word that `words` begins with, and how many words that is.
fn first_term(words: &[&str]) -> (Senses, usize) {
    let joined = |length: usize| {
        let (mut letters, mut end) = ([0; MAX_LETTERS], 0);
        for word in words.get(..length)? {
            letters.get_mut(end..end + word.len())?.copy_from_slice(word.as_bytes());
            end += word.len();
        }
        letters[..end].make_ascii_lowercase();
        Some((Senses::of(str::from_utf8(&letters[..end]).ok()?), length)).filter(|(senses, _)| !senses.is_empty())
    };
    match joined(1) {
        Some(word) if word.0.has(Sense::Opening) => joined(3).or_else(|| joined(2)).unwrap_or(word),
        word => word.unwrap_or((Senses::default(), 1)),
    }
}

/// Gathers the senses of a phrase from left to right.
#[derive(Default)]
struct PhraseParser {
    all: Senses,
    last: Senses,
    /// The senses of the words that no negation came before.
    affirmed: Senses,
    denies_good: bool,
    latest: Option<Tone>,
}

impl PhraseParser {
    fn read(&mut self, senses: Senses) {
        let tones = [
            (Sense::Good, Tone::Good),
            (Sense::Milestone, Tone::Milestone),
            (Sense::Busy, Tone::Busy),
            (Sense::Unwell, Tone::Unwell),
            (Sense::Bad, Tone::Bad),
            (Sense::Paused, Tone::Paused),
            (Sense::Unclear, Tone::Unclear),
        ];
        let tone = tones.into_iter().find(|(sense, _)| senses.has(*sense)).map(|(_, tone)| tone);
        match (tone, self.all.has(Sense::Negation)) {
            (_, false) => (self.affirmed, self.latest) = (self.affirmed.and(senses), tone.or(self.latest)),
            (Some(Tone::Good | Tone::Milestone), true) => self.denies_good = true,
            // "No errors" proves little.
            (Some(_), true) => self.latest = self.latest.or(Some(Tone::Milestone)),
            (None, true) => {}
        }
        (self.all, self.last) = (self.all.and(senses), senses);
    }

    /// Bad news anywhere counts. Otherwise the last word with a tone does, as in `UpgradeSucceeded`.
    fn tone(&self, last_word: &str) -> Tone {
        let says = |sense| self.affirmed.has(sense);
        let awaits = (says(Sense::Waiting) || says(Sense::Need)) && !says(Sense::Negation);
        match () {
            () if says(Sense::Bad) && (says(Sense::Final) || !says(Sense::Retry)) => Tone::Bad,
            () if says(Sense::Paused) || awaits && says(Sense::Consent) => Tone::Paused,
            () if says(Sense::Bad) || says(Sense::Unwell) || self.denies_good => Tone::Unwell,
            () if awaits && (says(Sense::Waiting) || says(Sense::Activity)) => Tone::Busy,
            () if says(Sense::Activity) && among("running started", last_word) => Tone::Busy,
            () if says(Sense::Activity) && self.last.has(Sense::Activity) && says(Sense::Good) => Tone::Busy,
            () if says(Sense::Preliminary) && self.latest == Some(Tone::Good) => Tone::Milestone,
            () => self.latest.unwrap_or(Tone::Neutral),
        }
    }
}

/// The words of `camelCase`, `SNAKE_CASE` or a sentence.
pub(super) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.bytes().position(|byte| byte.is_ascii_alphabetic())?..];
        let bytes = text.as_bytes();
        let begins_word = |at: usize| {
            let ends_acronym = || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || ends_acronym())
        };
        let end = (1..bytes.len()).find(|at| !bytes[*at].is_ascii_alphabetic() || begins_word(*at));
        let word;
        (word, text) = text.split_at(end.unwrap_or(bytes.len()));
        Some(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_are_read_as_a_person_would() {
        for (expected, phrases) in [
            (Tone::Good, "Cluster in healthy state, UpToDate, ProvisioningSucceeded, DNSReady, RolledOut, Up"),
            (Tone::Milestone, "NoErrors, ReadyForUpgrade, PreflightChecksPassed"),
            (Tone::Busy, "ScalingUp, In-progress, WaitingForReady, PENDING_RERUN, UpgradeRunning, RestartRequired"),
            (
                Tone::Unwell,
                "NotReady, Unverified,  OutOfSync, OutOfDate, PartiallyReady, ErrorRetrying, ACK.Recoverable",
            ),
            (Tone::Bad, "ErrorOccurred, CompletedWithErrors, ROLLED_BACK, TimedOut, RetryLimitExceeded"),
            (Tone::Paused, "ReconciliationPaused, RequiresApproval, Waiting for user action"),
            (Tone::Neutral, "Steadying, TLSRequired, NoRestartRequired, é"),
        ] {
            for phrase in phrases.split(", ") {
                assert_eq!(Phrase::of(phrase).tone, expected, "{phrase}");
            }
        }
    }
}
