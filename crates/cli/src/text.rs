//! Text on its way to and from a person.

use std::io::IsTerminal;
use std::time::Duration;

use jiff::SignedDuration;
use textwrap::{Options, WordSplitter};
pub use trueup_api::printable;

use crate::invocation::Invocation;

/// A message of ours or of the operator's: [`printable`], with its commands as this user would type them.
pub fn advice(message: &str) -> String {
    Invocation::current().respell(printable(message))
}

/// The size of a terminal.
#[derive(Clone, Copy)]
pub struct Screen {
    pub columns: usize,
    pub rows: usize,
}

impl Screen {
    /// `None` unless the stream is a terminal.
    pub fn of(stream: &impl IsTerminal) -> Option<Self> {
        let (width, height) = terminal_size::terminal_size().filter(|_| stream.is_terminal())?;
        Some(Self { columns: width.0.into(), rows: height.0.into() })
    }
}

/// The columns of the terminal, if the stream is one.
pub fn terminal_width(stream: &impl IsTerminal) -> Option<usize> {
    Screen::of(stream).map(|screen| screen.columns)
}

/// Breaks each line between words to fit a terminal, indenting what runs over. With no width, lines stay whole.
pub fn wrapped(text: &str, width: Option<usize>) -> String {
    hanging(text, width, "    ")
}

/// As [`wrapped`], with an indent of the caller's.
pub fn hanging(text: &str, width: Option<usize>, indent: &str) -> String {
    let Some(width) = width else { return text.to_owned() };
    // A name that is broken at a hyphen cannot be copied.
    let options = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    let options = options.subsequent_indent(indent);
    text.lines().map(|line| textwrap::fill(line, &options)).collect::<Vec<_>>().join("\n")
}

/// Parses a duration as kubectl writes it: `90s`, `1h30m`, `500ms` or `0`.
pub fn duration(text: &str) -> Result<Duration, String> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let signed: SignedDuration = text.parse().map_err(|_| "expected a duration such as 30s, 10m or 1h30m")?;
    // The bound keeps every deadline computed from a flag within what a clock can hold.
    if signed > SignedDuration::from_hours(24 * 365) {
        return Err("must be at most a year".into());
    }
    signed.try_into().map_err(|_| "must not be negative".into())
}

/// A length of time in its largest unit, or in two if that is a small number.
pub fn span(length: SignedDuration) -> String {
    match length.as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h{}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_whole_words_and_a_log_whole_lines() {
        let text = "\x1b[31mFailed\x1b[0m  pod web-0 cannot pull\n  pod api-5d9c-x7 is up";
        assert_eq!(
            wrapped(text, Some(15)),
            "\x1b[31mFailed\x1b[0m  pod\n    web-0\n    cannot pull\n  pod\n    api-5d9c-x7\n    is up"
        );
        assert_eq!(wrapped(text, None), text);
    }

    #[test]
    fn durations_read_as_in_kubectl() {
        for (text, millis) in [("0", 0), ("500ms", 500), ("90s", 90_000), ("1.5m", 90_000), ("1h30m", 5_400_000)] {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in ["", "10", "-5s", "soon", "9999999h"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
