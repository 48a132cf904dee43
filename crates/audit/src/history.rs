//! The states of one object, in the order in which they happened.

use serde_json::Value;

use crate::state::{ObjectState, items, text};
use crate::{Code, Finding, TimelineEntry};

/// A timeline is evidence, not a copy of the trace.
const TIMELINE_LIMIT: usize = 7;

/// What tells one object from another. A namesake made later has another UID.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectIdentity {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

impl ObjectIdentity {
    pub fn of(object: &Value) -> Self {
        Self::new(object, &object["metadata"], text(&object["metadata"]["namespace"]))
    }

    /// An owner reference holds its type and its name side by side.
    pub fn of_owner(reference: &Value, namespace: &str) -> Self {
        Self::new(reference, reference, namespace)
    }

    fn new(typed: &Value, named: &Value, namespace: &str) -> Self {
        Self {
            group: text(&typed["apiVersion"]).rsplit_once('/').map_or("", |(group, _)| group).into(),
            kind: text(&typed["kind"]).into(),
            namespace: namespace.into(),
            name: text(&named["name"]).into(),
            uid: text(&named["uid"]).into(),
        }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    pub fn is_workload(&self) -> bool {
        ["StatefulSet", "Deployment", "DaemonSet", "ReplicaSet"].iter().any(|kind| self.is("apps", kind))
            || self.is("", "ReplicationController")
    }

    /// Such a status claims nothing of its own: when it leaves Ready unasked, a pod was lost.
    pub fn only_counts_pods(&self) -> bool {
        self.is_workload() || self.is("", "Pod") || self.is("policy", "PodDisruptionBudget")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct History {
    pub identity: ObjectIdentity,
    pub api_version: String,
    /// Its first owner that is a controller, or else its first owner.
    pub owner: Option<ObjectIdentity>,
    /// For a pod, the revision of the template that it was made from.
    pub revision: String,
    /// For a member of Patroni's, the last change of settings that it needed a restart for.
    pub restart_for: String,
    /// Never empty.
    pub entries: Vec<HistoryEntry>,
}

#[derive(Clone, Debug)]
pub(crate) struct HistoryEntry {
    /// Its place among the entries of all histories: first of arrival, then, once settled, of occurrence.
    pub order: (u64, usize),
    pub state: ObjectState,
}

impl History {
    pub fn new(identity: ObjectIdentity, object: &Value) -> Self {
        let (api_version, revision) = (text(&object["apiVersion"]).into(), revision(object));
        Self { identity, api_version, owner: None, revision, restart_for: String::new(), entries: Vec::new() }
    }

    pub fn push(&mut self, object: &Value, state: ObjectState, arrival: usize) {
        let owners = items(&object["metadata"]["ownerReferences"]);
        if let Some(owner) = owners.iter().find(|owner| owner["controller"] == true).or(owners.first()) {
            self.owner = Some(ObjectIdentity::of_owner(owner, &self.identity.namespace));
        }
        let published: Value = text(&object["metadata"]["annotations"]["status"]).parse().unwrap_or_default();
        if let Some(change) = published.get("pending_restart_reason") {
            self.restart_for = change.to_string();
        }
        self.entries.push(HistoryEntry { order: (0, arrival), state });
    }

    /// Puts the entries in order of occurrence, drops what overlapping traces repeat, and adds what hindsight shows.
    pub fn settle(&mut self, by_version: bool) {
        if by_version {
            for entry in &mut self.entries {
                entry.order.0 = entry.state.version.unwrap_or(0);
            }
            self.entries.sort_by_key(|entry| entry.order);
        }
        self.entries.dedup_by(|HistoryEntry { state: later, .. }, HistoryEntry { state: earlier, .. }| {
            let repeated = (later.version, later.content) == (earlier.version, earlier.content);
            earlier.deleted |= repeated && later.deleted;
            repeated
        });
        // Without `--output-watch-events`, kubectl prints a deletion as the last state again, with a new version.
        if let [.., before, last] = self.entries.as_mut_slice() {
            last.state.deleted |= last.state.content == before.state.content;
        }
        // A move may have to wait before its first step, and only the step tells what it is.
        for period in self.entries.split_mut(|entry| entry.state.is_ready()) {
            if period.iter().any(|entry| entry.state.moving) {
                period[0].state.excused = true;
            }
        }
        let mut newest = None;
        for HistoryEntry { state, .. } in &mut self.entries {
            state.time = state.time.filter(|time| Some(*time) > newest);
            newest = newest.max(state.time);
        }
    }

    pub fn states(&self) -> impl Iterator<Item = &ObjectState> {
        self.entries.iter().map(|entry| &entry.state)
    }

    /// Each state but the first, after the one before it.
    pub fn changes(&self) -> impl Iterator<Item = (&ObjectState, &ObjectState)> {
        self.states().zip(self.states().skip(1)).filter(|(_, after)| !after.deleted)
    }

    pub fn moment(&self, state: &ObjectState, note: impl Into<String>) -> TimelineEntry {
        TimelineEntry {
            kind: self.identity.kind.clone(),
            name: self.identity.name.clone(),
            resource_version: state.version,
            time: state.time,
            generation: state.generation,
            verdict: state.verdict,
            note: note.into(),
        }
    }

    pub fn finding(&self, code: Code, message: String, timeline: impl IntoIterator<Item = TimelineEntry>) -> Finding {
        let ObjectIdentity { kind, namespace, name, .. } = self.identity.clone();
        let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
        let timeline = timeline.into_iter().take(TIMELINE_LIMIT).collect();
        Finding { code, api_version: self.api_version.clone(), kind, namespace, name, message, timeline }
    }
}

/// A pod with no revision label is known by its images.
fn revision(pod: &Value) -> String {
    let labels = &pod["metadata"]["labels"];
    let label = labels["controller-revision-hash"].as_str().or(labels["pod-template-hash"].as_str());
    let images = items(&pod["spec"]["containers"]).iter().map(|container| text(&container["image"]));
    label.map_or_else(|| images.collect::<Vec<_>>().join(", "), str::to_owned)
}
