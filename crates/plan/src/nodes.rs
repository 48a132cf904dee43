//! Pods that a node keeps out of service. Nothing that we could do to them helps, so the rollout holds and says why.

use std::collections::BTreeMap;

use trueup_reconcile::Event;

use crate::{
    Answer, Call, Drains, NodeTrouble, Pod, PodRef, Reason,
    planner::{Flow, Planner, SetMember, Wait},
};

pub(crate) fn why_stranded(pod: &Pod) -> Option<Reason> {
    Some(match pod.node_trouble.clone()? {
        NodeTrouble::Lost(node) => Reason::NodeLost { pod: pod.name.clone(), node },
        NodeTrouble::HasVolume(node) => Reason::VolumeOnLostNode { pod: pod.name.clone(), node },
        NodeTrouble::Awaited(node) => Reason::AwaitingNode { pod: pod.name.clone(), node },
        NodeTrouble::Fenced(node) => Reason::NodeFenced { pod: pod.name.clone(), node },
    })
}

impl Answer {
    /// What this answer to [`Call::Relieve`] says was done, if anything. It is published at once, as the status that
    /// follows may be no different.
    pub fn relief(&self, pod: &str) -> Option<Event> {
        let (Self::Caution(done) | Self::No(done)) = self else { return None };
        let message = format!("No Service reaches the primary, {pod}, so {done}");
        Some(Event { reason: "PrimaryUnreachable", message, warning: true })
    }
}

/// Each costs every step a call.
const MAX_NODES_ASKED: usize = 16;

impl<'a> Planner<'a> {
    /// Under a dead kubelet a leader runs on, out of every Service, and its application sees no cause to fail over.
    /// That is an outage, so a pause doesn't hold this.
    pub fn relieve_lost_leaders(&mut self) -> Flow<()> {
        if !self.policy.relieves || self.seen.deleting || self.seen.obstacle.is_some() {
            return Ok(());
        }
        for (&ordinal, lost) in self.seen.sets.iter().flat_map(|set| &set.pods).filter(|(_, pod)| pod.is_on_lost_node())
        {
            let pod = PodRef { name: lost.name.clone(), ordinal, uid: lost.uid.clone() };
            self.call(Call::Relieve { pod })?;
        }
        Ok(())
    }

    /// Kubernetes takes most of a minute to miss a node, and its pods are Ready meanwhile. So before a pod goes, one
    /// on each other node must answer, or it counts as out until it is verified again. A database's gate asks them all.
    pub fn doubt_silent_nodes(&mut self, next: SetMember<'_>) -> Flow<()> {
        if !self.policy.verifies || self.policy.drains == Drains::Members {
            return Ok(());
        }
        let is_counted_on = |other: &SetMember<'_>| {
            other.pod.is_ready() && self.is_verified(*other) && self.step_of(&other.pod.name).is_none()
        };
        let mut by_node: BTreeMap<&String, Vec<SetMember<'a>>> = BTreeMap::new();
        for other in self.members().filter(is_counted_on).filter(|other| other.pod.node != next.pod.node) {
            other.pod.node.iter().for_each(|node| by_node.entry(node).or_default().push(other));
        }
        for there in by_node.into_values().take(MAX_NODES_ASKED) {
            if matches!(self.verify(there[0])?, Answer::Failed(_)) {
                for silent in there {
                    self.forget_verification(silent);
                }
                break;
            }
        }
        Ok(())
    }

    /// A drain that cannot end, as the pod that it has taken can only come back to the node that another must leave.
    pub fn tied_together(&self) -> Option<Reason> {
        self.members().find_map(|away| {
            let Some(NodeTrouble::Awaited(node)) = &away.pod.node_trouble else { return None };
            let is_there = |other: &SetMember<'_>| other.pod.placement.as_ref().is_some_and(|it| it.node == *node);
            let stays = self.members().filter(is_there).find(|other| self.step_of(&other.pod.name).is_none())?;
            Some(Reason::TiedTogether { pod: stays.name(), other: away.name(), node: node.clone() })
        })
    }

    /// Gates, drains and undos all fail in their own words while a node is lost, and the node is the cause.
    pub fn blame_lost_node(&mut self) {
        let lost = self.seen.sets.iter().flat_map(|set| set.pods.values()).find(|pod| pod.is_on_lost_node());
        let Some(reason) = lost.and_then(why_stranded).filter(|_| self.halt().is_none()) else { return };
        let is_overdue = self.waits.iter().any(|wait| matches!(wait.reason, Reason::Overdue { .. }));
        let reason = if is_overdue { self.overdue(reason) } else { reason };
        self.waits.insert(0, Wait { reason, stalled: is_overdue });
    }
}
