//! How much a pod's change matters, told from a few bytes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;

/// How soon a change calls for a pass, the least pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// What an application rewrites all the time, such as its position in a log. It is worth a look now and then.
    Heartbeat,
    /// One of the many steps of a pod that doesn't serve. The status shows it, and nothing waits for it.
    Progress,
    /// A pod has begun or ceased to serve, or somebody has edited something.
    Urgent,
}

/// The default is that of a pod that doesn't exist.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodDigest {
    /// Absent unless it serves.
    service: Option<u64>,
    state: u64,
    version: u64,
}

impl PodDigest {
    /// It doesn't serve, and is otherwise like no pod, so that any event is progress.
    pub const LEAVING: Self = Self { service: None, state: 1, version: 1 };

    pub fn of(pod: &Pod) -> Self {
        let (metadata, mut annotations) = (&pod.metadata, pod.annotations().clone());
        trueup_drivers::remove_heartbeats(&mut annotations);
        let identity = digest((&metadata.uid, &metadata.labels, annotations));
        let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let ready = conditions.find(|condition| condition.type_ == "Ready" && condition.status == "True");
        let serving = ready.filter(|_| metadata.deletion_timestamp.is_none());
        let node = pod.spec.as_ref().map(|spec| &spec.node_name);
        let state =
            json!([metadata.deletion_timestamp, metadata.finalizers, metadata.owner_references, node, pod.status]);
        Self {
            service: serving.map(|ready| digest((identity, ready.last_transition_time.as_ref().map(|time| time.0)))),
            state: digest((identity, state)),
            version: digest(&metadata.resource_version),
        }
    }

    pub fn serves(self) -> bool {
        self.service.is_some()
    }

    /// Nothing, if the two are of the same version.
    pub fn change_to(self, other: Self) -> Option<Urgency> {
        let changes = [
            (self.service != other.service, Urgency::Urgent),
            (self.state != other.state, Urgency::Progress),
            (self.version != other.version, Urgency::Heartbeat),
        ];
        changes.into_iter().find_map(|(has_changed, urgency)| has_changed.then_some(urgency))
    }
}

/// It is never stored, so it may differ between builds.
pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};
    use trueup_reconcile::json::merge;

    use super::{Urgency::*, *};

    fn pod(ready: &str, edit: Value) -> PodDigest {
        let status = json!({"xlog_location": 1, "state": "running"}).to_string();
        let mut pod = json!({
            "metadata": {"uid": "1", "resourceVersion": "1", "annotations": {"status": status}},
            "status": {"conditions": [{"type": "Ready", "status": ready}]},
        });
        if !edit.is_null() {
            merge(&mut pod, json!({"metadata": {"resourceVersion": "2"}}));
            merge(&mut pod, edit);
        }
        PodDigest::of(&from_value(pod).unwrap())
    }

    #[test]
    fn only_a_change_to_what_serves_is_urgent() {
        let published = |status: Value| json!({"metadata": {"annotations": {"status": status.to_string()}}});
        for (edit, if_ready, if_not) in [
            (Value::Null, None, None),
            (published(json!({"xlog_location": 2, "state": "running"})), Some(Heartbeat), Some(Heartbeat)),
            (published(json!({"xlog_location": 2, "state": "stopped"})), Some(Urgent), Some(Progress)),
            (json!({"metadata": {"uid": "2"}}), Some(Urgent), Some(Progress)),
            (json!({"metadata": {"deletionTimestamp": "2026-03-01T00:00:00Z"}}), Some(Urgent), Some(Progress)),
            (json!({"status": {"phase": "Running"}}), Some(Progress), Some(Progress)),
        ] {
            let change = |ready| pod(ready, Value::Null).change_to(pod(ready, edit.clone()));
            assert_eq!([change("True"), change("False")], [if_ready, if_not], "{edit}");
        }
        let [ready, unready] = ["True", "False"].map(|ready| pod(ready, Value::Null));
        assert_eq!([ready.change_to(unready), unready.change_to(ready)], [Some(Urgent); 2]);
        let after_eviction = [unready, PodDigest::default(), ready].map(|pod| PodDigest::LEAVING.change_to(pod));
        assert_eq!(after_eviction, [Some(Progress), Some(Progress), Some(Urgent)]);
        assert_eq!([ready, unready].map(|pod| pod.change_to(PodDigest::default())), [Some(Urgent), Some(Progress)]);
    }
}
