//! What a pass has read.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};
use trueup_api::{DockerRegistry, DockerRegistryStatus};
use trueup_health::Grace;

use crate::{CheckResult, LastCheck, names::Id};

/// Random bytes.
pub type Entropy = [u8; 64];

/// What the operator's flags say.
#[derive(Clone, Debug)]
pub struct RegistrySettings {
    pub image: String,
    pub grace: Grace,
}

/// It holds secrets, and so cannot be printed.
pub struct RegistryObservation {
    pub resource: DockerRegistry,
    /// From its namespace, each with its kind: the children, the revisions, the spec's [`references`](crate::references),
    /// the claims, and the registry's ReplicaSets, pods and warning Events.
    pub objects: Vec<Value>,
    /// Each of [`gateways`](crate::gateways), by `NAMESPACE/NAME`.
    pub gateways: BTreeMap<String, Gateway>,
    pub has_priority_class: bool,
    /// What came of the [check](crate::RegistryPlan::check) that a plan for this same observation asked for.
    pub finding: Option<CheckResult>,
    /// From the last plan, if this process made one.
    pub last_check: Option<LastCheck>,
    /// Used only for what has never been generated.
    pub entropy: Entropy,
    pub now: Timestamp,
}

pub enum Gateway {
    Found(Value),
    Missing,
    /// The cluster serves no such kind.
    NoIstio,
    Forbidden,
}

impl RegistryObservation {
    pub(crate) fn find(&self, id: Id) -> Option<&Value> {
        self.objects.iter().find(|object| object["kind"] == id.kind && name_of(object) == id.name)
    }

    pub(crate) fn namespace(&self) -> &str {
        self.resource.metadata.namespace.as_deref().unwrap_or_default()
    }

    /// The status as it is stored.
    pub(crate) fn status(&self) -> DockerRegistryStatus {
        self.resource.status.clone().unwrap_or_default()
    }

    pub(crate) fn annotation(&self, key: &str) -> &str {
        self.resource.metadata.annotations.as_ref().and_then(|all| all.get(key)).map_or("", String::as_str)
    }

    /// The command that merges this into the spec.
    pub(crate) fn command_to_set(&self, spec: &Value) -> String {
        let (name, patch) = (self.resource.metadata.name.as_deref().unwrap_or_default(), json!({"spec": spec}));
        format!("`kubectl patch -n {} dockerregistry/{name} --type merge -p '{patch}'`", self.namespace())
    }

    pub(crate) fn owns(&self, object: &Value) -> bool {
        let uid = self.resource.metadata.uid.as_deref();
        items(&object["metadata"]["ownerReferences"]).iter().any(|owner| owner["uid"].as_str() == uid)
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(crate) fn version_of(object: &Value) -> Option<String> {
    object["metadata"]["resourceVersion"].as_str().map(Into::into)
}

/// A key of a Secret, if it holds text. The line end that `echo` leaves is not part of it.
pub(crate) fn secret_key(secret: &Value, key: &str) -> Option<String> {
    let value = decode(secret["data"][key].as_str()?)?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn decode(base64: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok()
}

pub(crate) fn encode(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}
