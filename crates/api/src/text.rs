//! Text that somebody else has chosen.

use std::fmt::Write;

/// `text` on one line, with nothing in it that a terminal or a CI runner would obey.
///
/// Whoever can write to a cluster or to an application chooses its names and messages, so all of them pass through here.
pub fn printable(text: &str) -> String {
    escaped(text, |line, character| match character {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
        _ => line.extend(character.escape_unicode()),
    })
}

/// The same JSON, with whatever [`printable`] would change in its strings written as an escape.
pub fn printable_json(json: String) -> String {
    // JSON has escaped the C0 controls already, and these searches are far quicker than a look at each colon.
    if json.is_ascii() && !["\x7f", "::", "##"].iter().any(|mark| json.contains(mark)) {
        return json;
    }
    escaped(&json, |json, character| match character {
        // In a string, it would have been escaped already.
        '\n' => json.push(character),
        _ => _ = write!(json, "\\u{:04x}", u32::from(character)),
    })
}

fn escaped(text: &str, escape: impl Fn(&mut String, char)) -> String {
    let (mut safe, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, character) in text.char_indices().filter(|(at, character)| is_obeyed(text, *at, *character)) {
        safe.push_str(&text[copied..at]);
        escape(&mut safe, character);
        copied = at + character.len_utf8();
    }
    safe + &text[copied..]
}

fn is_obeyed(text: &str, at: usize, character: char) -> bool {
    let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
    match character {
        // The C0 and C1 controls, and those that break or reorder a line.
        '\0'..='\u{1f}'
        | '\u{7f}'..='\u{9f}'
        | '\u{61c}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}' => true,
        // GitHub's `::error::` at the start of a line, where wrapping can put any word.
        ':' => {
            after.strip_prefix(':').is_some_and(|name| name.starts_with(char::is_alphabetic))
                && before.chars().next_back().is_none_or(|last| last.is_whitespace() || last.is_control())
        }
        // `##[error]`, Azure's `##vso[` and TeamCity's `##teamcity[`, anywhere in a line.
        '#' => before.ends_with('#') && after.trim_start_matches(|c: char| c.is_ascii_alphabetic()).starts_with('['),
        // Buildkite's headings.
        '-' | '+' | '~' | '^' => at == 0 && ["--- ", "+++ ", "~~~ ", "^^^ "].iter().any(|it| text.starts_with(it)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_shown_not_sent() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}c\nd\u{202e}é"), r"a\u{1b}[2Jb\u{9b}c d\u{202e}é");
    }

    #[test]
    fn commands_of_ci_runners_are_broken_up_and_their_lookalikes_are_not() {
        assert_eq!(printable("::error::x\n::add-mask::y"), r"\u{3a}:error::x \u{3a}:add-mask::y");
        assert_eq!(printable("a ###vso[task.complete] ##[error]"), r"a ##\u{23}vso[task.complete] #\u{23}[error]");
        for harmless in ["dial [::1]:80 or ::1", "std::io::Error", "## Notes [1]", "a --- b"] {
            assert_eq!(printable(harmless), harmless);
        }
    }

    #[test]
    fn json_keeps_its_meaning() {
        for obeyed in ["##[error]", " ::error::x", "\u{9b}", "\u{7f}", "\u{202e}", "\u{2028}", "\x1b"] {
            let document = serde_json::json!({"a": [format!("{obeyed}\n")]});
            let json = printable_json(format!("{document:#}"));
            assert!(!json.contains(obeyed), "{json}");
            assert_eq!(json.parse::<serde_json::Value>().unwrap(), document);
        }
    }
}
