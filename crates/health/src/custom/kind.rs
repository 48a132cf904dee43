//! What the name of a kind tells about its status.

use super::phrase::{Phrase, words};
use super::vocabulary::among;

/// For a kind whose name ends in one of these, running is not yet done.
const RUNS_TO_COMPLETION: &str =
    "action backup build execution experiment job migration promotion restore run scan task test workflow";

/// Kubernetes allows 63 letters.
const MAX_WORDS: usize = 12;

pub(super) struct KindName<'a> {
    words: Vec<&'a str>,
    pub is_run: bool,
}

impl<'a> KindName<'a> {
    pub fn named(name: &'a str) -> Self {
        let words: Vec<_> = words(name).take(MAX_WORDS).collect();
        // A `JobSet` is a job, and a `RestoreSession` a restore.
        let noun = words.iter().rfind(|word| !among("request session set", word));
        let recurs = || words.iter().any(|word| among("cron scheduled", word));
        Self { is_run: noun.is_some_and(|noun| among(RUNS_TO_COMPLETION, noun)) && !recurs(), words }
    }

    /// Reads a phrase without the words by which it names the object: a `RayCluster`'s `ClusterReady` is its `Ready`.
    pub fn read<'t>(&self, text: &'t str) -> Phrase<'t> {
        Phrase::skipping(text, |word| self.is_named_by(word))
    }

    /// Whether this word, in a field's name or a condition's type, stands for the whole object.
    pub fn is_named_by(&self, word: &str) -> bool {
        among("condition current is lifecycle overall", word)
            || self.words.iter().any(|own| own.eq_ignore_ascii_case(word))
    }
}
