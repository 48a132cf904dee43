//! Pods that a node keeps out of service. Nothing that we could do to them helps, so the rollout holds and says why.

use crate::{
    NodeTrouble, Pod, Reason,
    planner::{Planner, Wait},
};

pub(crate) fn why_stranded(pod: &Pod) -> Option<Reason> {
    Some(match pod.node_trouble.clone()? {
        NodeTrouble::Lost(node) => Reason::NodeLost { pod: pod.name.clone(), node },
        NodeTrouble::Awaited(node) => Reason::AwaitingNode { pod: pod.name.clone(), node },
    })
}

impl Planner<'_> {
    /// Gates, drains and undos all fail in their own words while a node is lost, and the node is the cause.
    pub fn blame_lost_node(&mut self) {
        let lost = self.seen.sets.iter().flat_map(|set| set.pods.values()).find(|pod| pod.is_on_lost_node());
        let Some(reason) = lost.and_then(why_stranded).filter(|_| self.halt().is_none()) else { return };
        let is_overdue = self.waits.iter().any(|wait| matches!(wait.reason, Reason::Overdue { .. }));
        let reason = if is_overdue { self.overdue(reason) } else { reason };
        self.waits.insert(0, Wait { reason, stalled: is_overdue });
    }
}
