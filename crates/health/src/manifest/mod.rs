//! Whether what a manifest says is what the cluster has.

mod change;
mod comparison;
mod defaults;
mod diff;
mod leftover;
mod ownership;
mod path;
mod removed_job;
mod scalar;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::{Map, Value};

pub use self::comparison::Comparison;
use crate::Judgement;
use crate::object::{Field, Object};

/// An object as its author wrote it, to be compared with the live one.
///
/// ```
/// use serde_json::json;
///
/// let map = |mode| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}, "data": {"mode": mode}});
/// let manifest = trueup_health::Manifest::new(map("fast"));
/// assert!(manifest.compare(&map("fast"), &[]).is_applied());
/// assert!(!manifest.compare(&map("slow"), &[]).is_applied());
/// ```
#[derive(Clone, PartialEq)]
pub struct Manifest {
    object: Value,
    is_known_applied: bool,
    /// Until SOPS has decrypted a file, only its names can be read.
    is_encrypted: bool,
    has_string_data: bool,
}

/// It may be a Secret.
impl std::fmt::Debug for Manifest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Manifest({} {})", Object(&self.object).kind(), Object(&self.object).name())
    }
}

impl Manifest {
    /// Takes what the object asks for. Its status, and the metadata that a server writes, are dropped.
    pub fn new(object: Value) -> Self {
        let (is_encrypted, has_string_data) = (object["sops"].is_object(), object.get("stringData").is_some());
        Self { object: as_stored(object), is_known_applied: false, is_encrypted, has_string_data }
    }

    /// States that this very manifest was applied, as Helm's record of a deployed release does. Then only what others
    /// have changed since counts against it.
    #[must_use]
    pub fn known_applied(mut self) -> Self {
        self.is_known_applied = true;
        self
    }

    /// Compares it with the live object, which should have its `managedFields`.
    ///
    /// `dry_runs` are the server's answers to [`Comparison::dry_run`], if any. A field that they leave as it is live
    /// was rewritten at admission.
    pub fn compare<'a>(&'a self, live: &'a Value, dry_runs: &[Value]) -> Comparison<'a> {
        Comparison::new(self, Object(live), dry_runs)
    }

    /// Whether it is a Job that Kubernetes deletes some time after it has finished.
    pub fn is_removed_when_finished(&self) -> bool {
        let job = Object(&self.object);
        (job.group(), job.kind()) == ("batch", "Job") && job.spec()["ttlSecondsAfterFinished"].is_number()
    }

    /// The verdict on such a Job once it is gone, if the Events of its namespace tell how it ended.
    ///
    /// `deployed_at` is when the manifests that came with it were last applied. An earlier run was another deploy's.
    pub fn judge_removed(&self, events: &[Value], deployed_at: Option<Timestamp>) -> Option<Judgement> {
        removed_job::judge(Object(&self.object), events, deployed_at).map(crate::judge::tidy)
    }
}

/// The object in the form in which a server would store it.
fn as_stored(mut object: Value) -> Value {
    let is_secret = is_secret(Object(&object));
    let Some(fields) = object.as_object_mut() else { return Value::Object(Map::new()) };
    fields.remove("status");
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        metadata.retain(|key, _| matches!(key.as_str(), "name" | "labels" | "annotations"));
    }
    if is_secret && let Some(Value::Object(plain)) = fields.remove("stringData") {
        let encoded = plain.into_iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value.text()).into()));
        let given = fields.remove("data").and_then(|data| serde_json::from_value::<Map<_, _>>(data).ok());
        fields.insert("data".into(), given.into_iter().flatten().chain(encoded).collect::<Map<_, _>>().into());
    }
    object
}

fn is_secret(object: Object<'_>) -> bool {
    (object.group(), object.kind()) == ("", "Secret")
}
