use jiff::Timestamp;
use serde_json::Value;

use crate::object::{Field, Object};

/// One entry of a list of conditions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition<'a>(pub &'a Value);

impl<'a> Condition<'a> {
    /// Neither true nor false.
    pub const ABSENT: Self = Self(&Value::Null);

    /// The latest condition of this type. Some controllers append instead of replacing.
    pub fn latest(conditions: &'a [Value], name: &str) -> Self {
        let of_type = conditions.iter().map(Self).filter(|condition| condition.name() == name);
        of_type.max_by(|one, other| one.recency().cmp(&other.recency())).unwrap_or(Self::ABSENT)
    }

    /// Orders duplicates without regard to their position. A controller starts from Unknown, so at a tie any answer is
    /// later than that; between True and False, False is the safe one to believe.
    pub fn recency(self) -> impl Ord + use<'a> {
        // Whatever a rule reads is part of it, so that no tie is left to the position.
        let status = &self.0["status"];
        let rest = (self.since(), self.0["severity"].text(), status.text(), status.is_null(), self.is_absent());
        (self.generation(), self.updated(), self.is_false(), self.is_true(), self.reason(), self.message(), rest)
    }

    pub fn name(self) -> &'a str {
        self.0["type"].text()
    }

    pub fn is_absent(self) -> bool {
        self.0.is_null()
    }

    pub fn is_true(self) -> bool {
        self.0["status"] == true || self.0["status"].text().eq_ignore_ascii_case("true")
    }

    pub fn is_false(self) -> bool {
        self.0["status"] == false || self.0["status"].text().eq_ignore_ascii_case("false")
    }

    pub fn reason(self) -> &'a str {
        self.0["reason"].text()
    }

    pub fn reason_or(self, fallback: &'a str) -> &'a str {
        if self.reason().is_empty() { fallback } else { self.reason() }
    }

    pub fn message(self) -> &'a str {
        self.0["message"].text()
    }

    pub fn message_or(self, fallback: &'a str) -> &'a str {
        if self.message().is_empty() { fallback } else { self.message() }
    }

    /// The generation it describes.
    pub fn generation(self) -> Option<i64> {
        self.0["observedGeneration"].integer()
    }

    /// When its status last changed.
    pub fn since(self) -> Option<Timestamp> {
        self.0["lastTransitionTime"].time()
    }

    /// When anything in it last changed.
    pub fn updated(self) -> Option<Timestamp> {
        self.0["lastUpdateTime"].time().max(self.since())
    }
}

impl<'a> Object<'a> {
    /// The latest condition of this type in the status, or [`Condition::ABSENT`].
    pub fn condition(self, name: &str) -> Condition<'a> {
        Condition::latest(self.status()["conditions"].items(), name)
    }
}
