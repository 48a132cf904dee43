//! The cluster's nodes as the watch has shown them, so that no pass has to list them all.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::Node;
use kube::{ResourceExt, api::DynamicObject, core::Request};
use serde_json::{Value, json};
use trueup_cluster::Kube;
use trueup_reconcile::ApiError;

use super::requests;

/// A right that is missing may be granted without a restart.
pub const ASK_AGAIN: Duration = Duration::from_mins(5);

pub type Listed = BTreeMap<String, Arc<Node>>;

#[derive(Default)]
pub struct Nodes(Mutex<State>);

#[derive(Default)]
struct State {
    listed: Option<Listed>,
    /// Whether we may watch them, and when we asked.
    right: Option<(bool, Instant)>,
}

impl Nodes {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Nothing, unless a watch runs and has listed them. It can be late.
    pub fn all(&self) -> Option<Vec<Arc<Node>>> {
        Some(self.state().listed.as_ref()?.values().cloned().collect())
    }

    pub fn replace(&self, listed: Option<Listed>) {
        self.state().listed = listed;
    }

    /// Returns whether anything has changed that decides where a pod can go.
    pub fn saw(&self, name: String, node: Option<Arc<Node>>) -> bool {
        let mut state = self.state();
        let Some(listed) = &mut state.listed else { return false };
        match node {
            Some(node) => listed.insert(name, node.clone()) != Some(node),
            None => listed.remove(&name).is_some(),
        }
    }

    /// An operator that serves one namespace often has no such right, and asking spares it a refusal in every pass.
    pub async fn may_be_read(&self, kube: &Kube) -> Result<bool, ApiError> {
        if let Some((may, _)) = self.state().right.filter(|(may, asked)| *may || asked.elapsed() < ASK_AGAIN) {
            return Ok(may);
        }
        let review = json!({"spec": {"resourceAttributes": {"verb": "watch", "resource": "nodes"}}});
        let request = Request::new("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews")
            .create(&requests::post_as_us(), review.to_string().into_bytes());
        let reply = requests::send(kube, "ask for the right to read nodes".into(), request).await?;
        let may = reply.parse::<Value>().is_ok_and(|review| review["status"]["allowed"] == true);
        self.state().right = Some((may, Instant::now()));
        Ok(may)
    }
}

/// Only what the scheduler goes by. A whole node lists its images, and changes with every heartbeat.
pub fn essentials(node: &DynamicObject) -> Arc<Node> {
    let conditions = node.data["status"]["conditions"].as_array().into_iter().flatten();
    let ready =
        conditions.filter(|it| it["type"] == "Ready").map(|it| json!({"type": "Ready", "status": it["status"]}));
    let essentials = json!({
        "metadata": {"name": node.name_any(), "labels": node.labels()},
        "spec": {"unschedulable": node.data["spec"]["unschedulable"], "taints": node.data["spec"]["taints"]},
        "status": {"conditions": ready.collect::<Vec<_>>()},
    });
    Arc::new(serde_json::from_value(essentials).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heartbeat_is_no_change_and_a_taint_or_a_loss_is() {
        let nodes = Nodes::default();
        let see = |beat: &str, ready: &str, taints: Value| {
            let conditions = json!([{"type": "Ready", "status": ready, "lastHeartbeatTime": beat}]);
            let node =
                json!({"metadata": {"name": "a"}, "spec": {"taints": taints}, "status": {"conditions": conditions}});
            nodes.saw("a".into(), Some(essentials(&serde_json::from_value(node).unwrap())))
        };
        nodes.replace(Some(Listed::new()));
        assert!(see("1", "True", Value::Null));
        assert!(!see("2", "True", Value::Null));
        assert!(see("2", "Unknown", Value::Null));
        assert!(see("2", "Unknown", json!([{"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}])));
        assert!(nodes.saw("a".into(), None) && nodes.all().unwrap().is_empty());
    }
}
