use jiff::Timestamp;
use serde_json::Value;

use crate::object::{Field, Object};

/// A warning Event, from either of the two APIs that serve them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WarningEvent<'a>(pub Object<'a>);

impl<'a> WarningEvent<'a> {
    /// The reference to the object that it is about.
    pub fn subject(self) -> &'a Value {
        self.either("involvedObject", "regarding")
    }

    pub fn subject_namespace(self) -> &'a str {
        match self.subject()["namespace"].as_str() {
            Some(namespace) => namespace,
            None if matches!(self.subject()["kind"].text(), "Node" | "PersistentVolume") => "",
            None => self.0.namespace(),
        }
    }

    pub fn reason(self) -> &'a str {
        self.0.0["reason"].text()
    }

    pub fn message(self) -> &'a str {
        self.either("message", "note").text().trim().trim_start_matches("(combined from similar events): ")
    }

    /// The container that it is about, from a path such as `spec.containers{app}`.
    pub fn container(self) -> Option<&'a str> {
        self.subject()["fieldPath"].text().split_once('{')?.1.strip_suffix('}')
    }

    /// How many times it has happened.
    pub fn count(self) -> i64 {
        self.either("count", "deprecatedCount").count().max(self.0.0["series"]["count"].count()).max(1)
    }

    pub fn first_seen(self) -> Option<Timestamp> {
        self.either("firstTimestamp", "deprecatedFirstTimestamp").time().or_else(|| self.0.0["eventTime"].time())
    }

    pub fn last_seen(self) -> Option<Timestamp> {
        let event = self.0.0;
        let times = [&event["series"]["lastObservedTime"], self.either("lastTimestamp", "deprecatedLastTimestamp")];
        times.into_iter().chain([&event["eventTime"]]).find_map(Field::time).or_else(|| self.0.created())
    }

    /// Whether it was last seen before `time`. Events outlive their cause by an hour.
    pub fn predates(self, time: Option<Timestamp>) -> bool {
        self.last_seen().zip(time).is_some_and(|(seen, time)| seen < time)
    }

    fn either(self, core: &str, events: &str) -> &'a Value {
        self.0.0.get(core).unwrap_or(&self.0.0[events])
    }
}
