//! What the error fields in a custom resource's status say.

use serde_json::Value;

use super::parts::StatusPart;
use super::phrase::Phrase;
use super::testimony::Testimony;
use super::vocabulary::among;
use crate::Verdict;
use crate::object::Field;

const ENDINGS: [&str; 7] = ["rror", "rrors", "rrorMessage", "rrorDescription", "roblems", "ailedMessage", "ailure"];

pub(super) fn testify(part: StatusPart<'_>, testimony: &mut Testimony) {
    // Cluster API's convention for an error that no retry can cure.
    let (reason, message) = (text(&part.fields["failureReason"]), text(&part.fields["failureMessage"]));
    if let Some(message) = message.or(reason).filter(|_| part.is_whole()) {
        testimony.hear(Verdict::Failed, || (reason.unwrap_or("Failed").to_owned(), message.to_owned()));
    }
    let is_complaint = |key: &str| {
        if part.is_whole() {
            ENDINGS.iter().any(|ending| key.ends_with(ending)) && Phrase::of(key).is_present_tense()
        } else {
            matches!(key, "error" | "errors")
        }
    };
    if let Some(message) = part.entries().filter(|(key, _)| is_complaint(key)).find_map(|(_, value)| text(value)) {
        testimony.hear(Verdict::Progressing, || {
            ("Error".to_owned(), if part.is_whole() { message.to_owned() } else { format!("{part}: {message}") })
        });
    }
}

fn text(value: &Value) -> Option<&str> {
    let value = value.items().first().unwrap_or(value);
    value
        .as_str()
        .or(value["message"].as_str())
        .or(value["description"].as_str())
        .filter(|text| !text.is_empty() && !among("0 <nil> false none", text))
}
