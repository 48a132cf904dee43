//! Reading cluster data. Any field may be absent or of the wrong type, and then reads as empty.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

/// A Kubernetes object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object<'a>(pub &'a Value);

impl<'a> Object<'a> {
    pub fn group(self) -> &'a str {
        group_of(self.0["apiVersion"].text())
    }

    pub fn kind(self) -> &'a str {
        self.0["kind"].text()
    }

    pub fn metadata(self) -> &'a Value {
        &self.0["metadata"]
    }

    pub fn spec(self) -> &'a Value {
        &self.0["spec"]
    }

    pub fn status(self) -> &'a Value {
        &self.0["status"]
    }

    pub fn name(self) -> &'a str {
        self.metadata()["name"].text()
    }

    pub fn namespace(self) -> &'a str {
        self.metadata()["namespace"].text()
    }

    pub fn uid(self) -> &'a str {
        self.metadata()["uid"].text()
    }

    pub fn labels(self) -> &'a Value {
        &self.metadata()["labels"]
    }

    pub fn label(self, key: &str) -> &'a str {
        self.labels()[key].text()
    }

    pub fn annotation(self, key: &str) -> &'a str {
        self.metadata()["annotations"][key].text()
    }

    pub fn owners(self) -> &'a [Value] {
        self.metadata()["ownerReferences"].items()
    }

    /// The kind and name of a pod's owner. A ReplicaSet stands for the Deployment that its name begins with.
    pub fn workload(self) -> Option<(&'a str, &'a str)> {
        let owner = self.owners().first()?;
        let (kind, name) = (owner["kind"].text(), owner["name"].text());
        let deployment = name.rsplit_once('-').filter(|_| kind == "ReplicaSet");
        Some(deployment.map_or((kind, name), |(deployment, _)| ("Deployment", deployment)))
    }

    pub fn generation(self) -> Option<i64> {
        self.metadata()["generation"].integer()
    }

    pub fn created(self) -> Option<Timestamp> {
        self.metadata()["creationTimestamp"].time()
    }

    /// A set that trueup adopts as it is made has the highest partition instead, until its first edit.
    pub fn is_on_delete(self) -> bool {
        let strategy = &self.spec()["updateStrategy"];
        strategy["type"] == "OnDelete" || strategy["rollingUpdate"]["partition"] == i32::MAX
    }

    pub fn is_terminating(self) -> bool {
        !self.metadata()["deletionTimestamp"].is_null()
    }

    /// Whether a reference with this UID can mean this object, and not an earlier one of the same name.
    pub fn answers_to(self, uid: &Value) -> bool {
        uid.text().is_empty() || self.uid().is_empty() || uid == self.uid()
    }
}

/// Lenient readings of a JSON value.
pub(crate) trait Field {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn integer(&self) -> Option<i64>;
    fn time(&self) -> Option<Timestamp>;

    /// A number of pods. Kubernetes omits zeros, and keeps counts within 32 bits, so sums of them cannot overflow.
    fn count(&self) -> i64 {
        self.integer().unwrap_or(0).clamp(0, i32::MAX.into())
    }
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    /// Some controllers write their numbers as strings.
    fn integer(&self) -> Option<i64> {
        self.as_i64().or_else(|| self.as_str()?.parse().ok())
    }

    fn time(&self) -> Option<Timestamp> {
        self.as_str()?.parse().ok()
    }
}

/// The API group of an `apiVersion`. The core group is empty.
pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// `start + wait`, or the end of time.
pub(crate) fn after(start: Timestamp, wait: SignedDuration) -> Timestamp {
    start.checked_add(wait).unwrap_or(Timestamp::MAX)
}
