//! What a field says by holding `true`, `false`, or a count such as `1/3`.

use super::phrase::{Phrase, Tone};
use super::vocabulary::{Sense, among};

pub(super) fn is_flag(word: &str) -> bool {
    among("true false", word) || fraction(word).is_some()
}

/// The tone of `true`, `false`, or a count for kubectl's READY column, in a field of this name.
pub(super) fn tone(name: Phrase<'_>, word: &str) -> Option<Tone> {
    if let Some((have, want)) = fraction(word) {
        let is_full = (have > 0 && name.is_one_term()).then_some(Tone::Good);
        return if have < want { Some(Tone::Unwell) } else { is_full }.filter(|_| name.has(Sense::Summary));
    }
    let is_set = word.eq_ignore_ascii_case("true");
    match name.tone {
        _ if is_good_flag(name) => Some(if is_set { Tone::Good } else { Tone::Unwell }),
        Tone::Bad | Tone::Unwell | Tone::Paused | Tone::Busy if is_set && name.is_one_term() => Some(name.tone),
        Tone::Busy if is_set && name.has(Sense::Activity) => Some(Tone::Busy),
        _ => None,
    }
}

/// A longer name, as `backupReady`, may be of a feature that nobody asked for.
fn is_good_flag(name: Phrase<'_>) -> bool {
    let is_telling = [Sense::Summary, Sense::Essential, Sense::Outcome].into_iter().any(|sense| name.has(sense));
    name.is_one_term() && name.tone == Tone::Good && is_telling && !name.is("sync")
        || name.is("active bound connected created established installed ok provisioned registered use")
}

fn fraction(word: &str) -> Option<(u32, u32)> {
    let (have, want) = word.split_once('/')?;
    have.trim().parse().ok().zip(want.trim().parse().ok())
}
