//! Everything that a decision may depend on, as plain values.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use jiff::{SignedDuration, Timestamp};
use trueup_api::{Journal, Trial, Undo};

use crate::{Action, Answer, PodTrouble, Reason};

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Snapshot {
    pub now: Timestamp,
    /// When the pods were read.
    pub read_at: Timestamp,
    pub policy: Policy,
    /// The claimed sets that exist, in the order that they roll.
    pub sets: Vec<Set>,
    /// Why the sets must be left alone, if they must.
    pub obstacle: Option<Reason>,
    /// The other resources that disrupt the same application.
    pub peers: Vec<Peer>,
    /// The journal as it is stored.
    pub journal: Journal,
    pub deleting: bool,
    pub has_finalizer: bool,
    /// The pods that our guard budget protects, if it exists.
    pub guard: Option<BTreeSet<String>>,
    /// Whether the guard has been edited, or no longer fits the users' budgets.
    pub guard_has_gaps: bool,
    /// Whether some budget of a user's has a reservation of ours.
    pub has_reservations: bool,
    /// What this pass has done so far.
    pub answers: Vec<(Action, Answer)>,
    /// Whether the application has been called since the cluster was read. That can take long.
    pub aged: bool,
    /// Whether part of this was read by an earlier pass, and is taken as current only because no watch has said otherwise.
    pub cached: bool,
}

impl Snapshot {
    pub fn learn(&mut self, action: Action, answer: Answer) {
        self.aged |= matches!(action, Action::Call(_));
        self.answers.push((action, answer));
    }

    /// The pod that the pass has just evicted, if that leaves nothing to do but record it. The record can wait for what
    /// becomes of the pod, as it would after a crash.
    pub fn only_awaits_replacement(&self) -> Option<&str> {
        let ([step], Some((Action::Evict { pod, .. }, Answer::Yes))) = (&self.journal.steps[..], self.answers.last())
        else {
            return None;
        };
        let holds_clients = step.debts.iter().any(|debt| debt.undo == Undo::AtOnce);
        let has_warning = self.answers.iter().any(|(_, answer)| matches!(answer, Answer::Caution(_)));
        (!holds_clients && !has_warning).then_some(&pod.name)
    }

    /// Takes on a new reading of the cluster. Answers given under another spec or journal are dropped.
    pub fn refresh(&mut self, mut fresh: Self) {
        if fresh.policy == self.policy && fresh.journal == self.journal {
            fresh.answers = std::mem::take(&mut self.answers);
        }
        *self = fresh;
    }
}

/// What the user asked for.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent settings")]
pub struct Policy {
    pub generation: i64,
    pub retry: Option<String>,
    pub max_unavailable: Budget,
    pub soak: SignedDuration,
    pub partition: u32,
    pub paused: bool,
    pub deadline: SignedDuration,
    pub max_attempts: u32,
    /// The preferred nodes' labels, as `key=value,...`.
    pub preferred_nodes: Option<String>,
    pub guard_evictions: bool,
    /// The count of each set whose count is ours.
    pub replicas: BTreeMap<String, u32>,
    pub surge: bool,
    /// Whether there is a driver to call.
    pub driven: bool,
    /// Whether the driver can tell if a pod is in service.
    pub verifies: bool,
    /// Whether the driver can take the lead from a pod that no Service reaches.
    pub relieves: bool,
    pub drains: Drains,
    pub membership: Membership,
    /// What the driver counts its progress in, in the singular, if that is known.
    pub unit: Option<&'static str>,
}

/// Which pods the driver has to drain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drains {
    Nothing,
    /// Those that have served.
    Served,
    /// Those too that have joined the application, as it hands them data whether or not they are Ready.
    Members,
}

/// How pods become members of the application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// They come and go by themselves.
    Implicit,
    /// The application keeps a list, which the driver changes where the count is ours.
    Managed,
    /// The application keeps a list, and this is why the driver cannot change it.
    Fixed(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    Pods(u32),
    Percent(u32),
}

impl Budget {
    pub fn of(self, replicas: u32) -> usize {
        let pods = match self {
            Self::Pods(pods) => pods,
            Self::Percent(percent) => replicas.saturating_mul(percent) / 100,
        };
        pods.max(1) as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Set {
    pub name: String,
    pub uid: String,
    pub generation: i64,
    pub resource_version: String,
    /// The revision that pods should run. Unknown until the set's controller has seen this generation.
    pub revision: Option<String>,
    pub replicas: u32,
    pub first_ordinal: u32,
    /// Whether pods are created in order, each only once the lower ones are available.
    pub ordered: bool,
    pub min_ready: SignedDuration,
    pub has_volumes: bool,
    /// By ordinal, surplus pods included.
    pub pods: BTreeMap<u32, Pod>,
}

impl Set {
    pub fn ordinals(&self) -> Range<u32> {
        self.lowest(self.replicas)
    }

    /// The ordinals that the set would have with `count` replicas.
    pub fn lowest(&self, count: u32) -> Range<u32> {
        self.first_ordinal..self.first_ordinal.saturating_add(count)
    }

    pub fn pod_name(&self, ordinal: u32) -> String {
        format!("{}-{ordinal}", self.name)
    }

    pub fn is_updated(&self, pod: &Pod) -> bool {
        self.revision.as_ref() == Some(&pod.revision)
    }

    pub fn is_available(&self, ordinal: u32, now: Timestamp) -> bool {
        self.pods.get(&ordinal).is_some_and(|pod| pod.is_available(now))
    }

    /// The wanted pods that exist and are not on their way out.
    pub fn present(&self) -> impl Iterator<Item = (u32, &Pod)> {
        self.pods.range(self.ordinals()).filter(|(_, pod)| !pod.terminating).map(|(ordinal, pod)| (*ordinal, pod))
    }

    /// A pod that waits for a restart, or to be replaced on request, has the newest template and still work to do.
    pub fn is_up_to_date(&self, pod: &Pod) -> bool {
        self.is_updated(pod) && !pod.pending_restart && !pod.requested
    }

    pub fn updated(&self) -> u32 {
        self.present().map(|(_, pod)| u32::from(self.is_updated(pod))).sum()
    }

    pub fn available(&self, now: Timestamp) -> u32 {
        self.present().map(|(_, pod)| u32::from(pod.is_available(now))).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub revision: String,
    pub terminating: bool,
    /// What keeps it in being once it has stopped.
    pub finalizers: Vec<String>,
    /// Since when it has been Ready without a break.
    pub ready_since: Option<Timestamp>,
    /// When it has been Ready for long enough to count as available.
    pub available_at: Option<Timestamp>,
    /// When a liveness probe that fails from the start would have had it restarted.
    pub outlives_liveness_at: Option<Timestamp>,
    pub never_ready: bool,
    /// Whether its containers have been started.
    pub started: bool,
    /// Whether a person has asked for it to be replaced.
    pub requested: bool,
    /// Whether its application has settings that only a restart brings into effect.
    pub pending_restart: bool,
    pub trouble: Option<PodTrouble>,
    /// Whether a person has waived its drain.
    pub waived: bool,
    pub trial: Option<Trial>,
    /// Whether a drain that has no undo may have reached it.
    pub left_drained: bool,
    /// A claim template of its set that it has no volume for. The set's controller gets no further than such a pod.
    pub lacks_claim: Option<String>,
    pub node: Option<String>,
    /// Known once it is scheduled, if the policy cares.
    pub placement: Option<Placement>,
    /// What keeps it out of service, if that is a node.
    pub node_trouble: Option<NodeTrouble>,
    /// A user's budget that covers it, if the policy guards it too.
    pub other_budget: Option<OtherBudget>,
}

/// Each has the node's name.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeTrouble {
    /// The pod's node has stopped reporting. Nobody knows whether the pod runs, and nobody can stop it.
    Lost(String),
    /// The pod has no node yet, and its volume fits only one that is cordoned.
    Awaited(String),
    /// The same, where that node is down.
    HasVolume(String),
    /// The same, where that node reports, and still has the taint `out-of-service`.
    Fenced(String),
}

/// Kubernetes answers an eviction under two budgets with an error, which ends a `kubectl drain`.
#[derive(Clone, Debug, PartialEq)]
pub enum OtherBudget {
    /// It stands in for the guard: we have reserved every disruption that it allows, so it refuses all evictions.
    /// `allows` is whether it would otherwise let this pod go.
    Reserved { name: String, allows: bool },
    /// It covers others' pods too, so it is not ours to use up.
    Overlapping { name: String },
}

impl Pod {
    pub fn is_ready(&self) -> bool {
        self.ready_since.is_some()
    }

    pub fn is_available(&self, now: Timestamp) -> bool {
        !self.terminating && self.available_at.is_some_and(|at| at <= now)
    }

    pub fn is_on_lost_node(&self) -> bool {
        matches!(self.node_trouble, Some(NodeTrouble::Lost(_)))
    }

    /// Whether it has nothing to hand over: it never served, or it cannot stay up to be asked.
    pub fn is_broken(&self) -> bool {
        !self.is_ready() && (self.never_ready || self.trouble.as_ref().is_some_and(|t| t.fatal_at.is_some()))
    }
}

/// A pod's node, and where its replacement could go.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Placement {
    pub node: String,
    pub cordoned: bool,
    pub preferred: bool,
    /// Whether it should leave a cordoned node: another could take it but for its volumes, or this one is being removed.
    pub can_leave: bool,
    /// Whether some preferred node could take it.
    pub can_reach_preferred: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    pub name: String,
    pub turn: Turn,
    pub stalled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Idle,
    /// It has recorded a step, and may or may not have acted on it. Of two that claim at once, one has precedence.
    Claiming {
        precedence: bool,
    },
    /// It has a pod out of service.
    Working,
}
