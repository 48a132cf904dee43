//! What Patroni publishes on its own pod, when Kubernetes is its store.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

/// The port of Patroni's REST API, unless a spec says otherwise.
pub const PATRONI_PORT: u16 = 8008;

const ANNOTATION: &str = "status";
const WAL_POSITIONS: [&str; 3] = ["xlog_location", "receive_lsn", "replay_lsn"];

/// A member's word on itself, which can be one of Patroni's loops old.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Published {
    pub state: String,
    pub role: String,
    pub replication_state: String,
    pub timeline: u64,
    pub xlog_location: Option<u64>,
    pub pending_restart: bool,
}

impl Published {
    pub fn of(annotations: &BTreeMap<String, String>) -> Self {
        annotations.get(ANNOTATION).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Takes the WAL positions out of a pod's annotations, as a busy member rewrites those in every loop.
    pub fn remove_positions(annotations: &mut BTreeMap<String, String>) {
        if let Some(text) = annotations.get_mut(ANNOTATION)
            && let Ok(mut fields) = serde_json::from_str::<Map<String, Value>>(text)
        {
            fields.retain(|key, _| !WAL_POSITIONS.contains(&key.as_str()));
            *text = Value::from(fields).to_string();
        }
    }
}
