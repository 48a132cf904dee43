//! What the planner can ask of the executor, and what it hears back. Every action is safe to repeat.

use std::collections::{BTreeMap, BTreeSet};

use trueup_api::{Amount, Debt, Step, Trial};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Read the cluster again. This also follows each action that changes it.
    Observe,
    /// Ask whether users' disruption budgets would let this pod go.
    CheckBudgets(PodRef),
    Call(Call),
    /// Evict this very pod, unless it has changed since it was read.
    Evict {
        pod: PodRef,
        resource_version: String,
    },
    /// The same with no budget asked: for a pod that doesn't serve, one that the budgets have just let go, or one
    /// whose budget we have reserved.
    Delete {
        pod: PodRef,
        resource_version: String,
    },
    /// Change the version of the pod, or of the set that is to lose it, so that a removal still on its way is refused.
    Recall {
        set: String,
        pod: PodRef,
        purpose: Purpose,
    },
    /// Mark this very pod.
    Mark(PodRef, Mark),
    /// Perform each of these in turn, with no reading between them. Each has its own answer.
    Each(Vec<Action>),
    /// Set the replica count, unless the set has changed since it was read.
    Scale {
        set: String,
        replicas: u32,
        resource_version: String,
    },
    /// Make the guard protect exactly these pods, or remove it, with its reservations in users' budgets.
    Guard(Option<BTreeSet<String>>),
    /// Add the finalizer, or remove it.
    Finalizer(bool),
}

impl Action {
    /// What it comes to, one request at a time.
    pub fn into_requests(self) -> Vec<Self> {
        if let Self::Each(actions) = self { actions } else { vec![self] }
    }

    /// Whether it changes nothing, in the cluster or in the application.
    pub fn is_question(&self) -> bool {
        matches!(self, Self::CheckBudgets(_) | Self::Call(Call::Rank | Call::Gate { .. } | Call::Verify { .. }))
    }

    pub fn changes_cluster(&self) -> bool {
        !matches!(self, Self::Observe | Self::CheckBudgets(_) | Self::Call(_))
    }
}

/// What is kept on a pod, since the journal goes with its resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Records a trial, or takes the record away.
    Trial(Option<Trial>),
    LeftDrained,
    /// Gives it the finalizer by which a node's drain sees it go, or takes that away, even if the pod has gone.
    Lingering(bool),
}

/// A question or an order for the driver. Drivers report facts and carry out steps; order and safety are not theirs.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    /// Which pods should go before which? Answered by [`Answer::Ranks`].
    Rank,
    /// May this pod go now? Anything but [`Answer::Yes`] is a veto.
    Gate { pod: PodRef, purpose: Purpose },
    /// Take the next step towards letting this pod go. Before changing anything that `debts` doesn't cover yet, answer
    /// [`Answer::Owe`]: the call is repeated once that is stored.
    Drain { pod: PodRef, purpose: Purpose, debts: Vec<Debt> },
    /// Is this pod in service? [`Answer::NotYet`] if it serves but is catching up. [`Answer::No`] must mean that
    /// nothing would be lost with it.
    Verify { pod: PodRef },
    /// Take back one change. [`Answer::Yes`] also if its target is gone, and [`Answer::NotYet`] if the application has
    /// to recover first.
    Undo { pod: PodRef, debt: Debt, ending: Ending },
    /// Take the next step towards making this [`Answer::Outsider`] a member. It has no say in a quorum until it serves.
    Join { pod: PodRef },
    /// Take this pod out of the application's members. [`Answer::Yes`] once it is none. The pod may not exist.
    Leave { pod: PodRef },
    /// This pod's node is lost. If it leads all the same, have another take over, and say so in [`Answer::Caution`].
    /// [`Answer::No`] if that was refused, and [`Answer::NotYet`] while no other is fit.
    Relieve { pod: PodRef },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodRef {
    pub name: String,
    pub ordinal: u32,
    pub uid: String,
}

impl PodRef {
    /// The pod that the step began with, which may have gone since.
    pub(crate) fn of(step: &Step) -> Self {
        Self { name: step.pod.clone(), ordinal: step.ordinal, uid: step.uid.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The pod comes back, with its volumes.
    Replace,
    /// The pod leaves for good.
    Remove,
}

impl Purpose {
    /// As hooks are told it.
    pub fn name(self) -> &'static str {
        if self == Self::Replace { "Replace" } else { "Remove" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Completed,
    Abandoned,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Yes,
    /// Yes, at a cost that the user should hear of.
    Caution(String),
    /// To a drain: the pod has restarted in place, and stays.
    Restarted,
    /// Under way. A new low in `remaining` counts as progress.
    NotYet {
        remaining: Option<Amount>,
    },
    /// To an undo: it waits for the application to recover, and this keeps that from happening.
    Unrecovered(String),
    /// To a verification: it is not in service, but may hold the only copy of something. It never goes undrained.
    Indispensable(String),
    /// To a verification: as [`Answer::NotYet`], with what it lacks.
    Behind(String),
    /// To a verification: it is not a member of the application, or not yet a full one.
    Outsider(String),
    /// To a verification: it waits for a person, and this is what they have to do.
    Held(String),
    Owe(Debt),
    /// Pods of a lower rank go first, whichever set they are in. A pod that is left out has rank 0.
    Ranks(BTreeMap<String, i32>),
    /// It is this other one's turn, which the application knows and Kubernetes doesn't.
    Busy(String),
    /// From a disruption budget: no, but it selects the pod by a label that a drain may move, such as a leader's.
    UnlessDrained(String),
    /// To an eviction: the budgets let the pod go and now count it as gone, but it had changed since it was read.
    Changed,
    /// From a gate or a drain: a refusal that stands until the spec changes, and why.
    Refused(String),
    /// A refusal, and why.
    No(String),
    /// No usable answer, and why.
    Failed(String),
}

impl Answer {
    /// Why this answer is not [`Answer::Yes`], if it isn't.
    pub fn objection(&self) -> Option<String> {
        match self {
            Self::Yes | Self::Caution(_) => None,
            Self::No(why)
            | Self::Failed(why)
            | Self::Unrecovered(why)
            | Self::Indispensable(why)
            | Self::Behind(why)
            | Self::Outsider(why)
            | Self::Held(why)
            | Self::UnlessDrained(why)
            | Self::Refused(why) => Some(why.clone()),
            Self::Busy(holder) => Some(format!("it is the turn of {holder}")),
            Self::Changed => Some("the pod changed as it was being evicted".into()),
            Self::NotYet { .. } => Some("it is catching up".into()),
            Self::Owe(_) | Self::Ranks(_) | Self::Restarted => Some("the driver answered another question".into()),
        }
    }
}
