//! Why a rollout is where it is. Messages hold no clock, so that an unchanged situation is an unchanged status.

use std::fmt;

use jiff::Timestamp;
use trueup_api::{Amount, Cause, Duration, Explanation, names::WAIVE_DRAIN};

/// What is wrong with a pod that is not Ready.
#[derive(Clone, Debug, PartialEq)]
pub struct PodTrouble {
    pub reason: String,
    pub message: String,
    /// When it counts as a failure. Absent while it may be a single crash.
    pub fatal_at: Option<Timestamp>,
}

const REVISION_FAILED: &str = "the pod that tried the newest template was scaled away before it had proved it; \
    fix the template, or run `trueup retry` to try it on one more pod";

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Complete,
    PartitionReached { partition: u32 },
    Paused,
    Held { pod: String, why: String },
    Deleting,

    // The sets must be left alone.
    InvalidSpec { why: String },
    SetMissing { set: String },
    NothingSelected { selector: String },
    SetTerminating { set: String },
    SetTooLarge { set: String, limit: u32 },
    NotOnDelete { set: String },
    Contested { set: String, rival: String },
    Autoscaled { set: String, autoscaler: String },

    // Work under way.
    SetUnobserved { set: String },
    Starting { pod: String },
    Draining { pod: String, remaining: Option<Remaining> },
    Undoing { pod: String },
    UndoRepeated { pod: String },
    Terminating { pod: String, finalizers: Vec<String> },
    AwaitingPod { pod: String },
    Unavailable { pod: String },
    Unverified { pod: String, why: String },
    Recovering { pod: String, remaining: Option<Remaining> },
    Unrecovered { pod: String, why: String },
    Restarted { pod: String },

    Soaking { pod: String, soak: Duration },
    Scaling { set: String, replicas: u32 },
    ScaleDownWaits { reason: Box<Reason> },
    Joining { pod: String, why: Option<String> },
    Leaving { pod: String, why: String },

    // What keeps a pod from going.
    BudgetSpent { pod: String, out: String, budget: usize },
    OtherSetNotWhole { pod: String, out: String },
    LowerOrdinalUnready { pod: String, blocker: String },
    ClaimTemplateAdded { pod: String, blocker: String, claim: String },
    PeerBusy { peer: String },
    DisruptionBudget { pod: String, why: String },
    GateClosed { pod: String, why: String },
    Refused { pod: String, why: String },
    DrainFailed { pod: String, uid: Option<String>, why: String },
    UndoFailed { pod: String, uid: Option<String>, why: String },
    ScalingRefused { set: String, why: String },
    RankingFailed { why: String },
    RequestFailed { why: String },

    // What a node has to mend.
    NodeLost { pod: String, node: String },
    AwaitingNode { pod: String, node: String },
    NodeFenced { pod: String, node: String },
    VolumeOnLostNode { pod: String, node: String },
    TiedTogether { pod: String, other: String, node: String },

    // What has gone wrong.
    PodTrouble { pod: String, trouble: PodTrouble },
    RevisionFailed { pod: String },
    AttemptsExhausted { pod: String, cause: Cause, attempts: u32 },
    TooManyFailures,
    GaveUp { pod: String, explanation: Explanation },
    NoPreferredNode { pod: String, labels: String },
    NoOtherNode { pod: String, node: String },
    BudgetOverlaps { pod: String, budget: String },
    BelowPartition { pod: String },
    LeftDrained { pod: String, uid: String },
    Overdue { deadline: Duration, reason: Box<Reason> },
}

/// How much of a drain or a recovery is still to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Remaining {
    pub count: Amount,
    pub unit: Option<&'static str>,
}

impl fmt::Display for Remaining {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.count, self.unit) {
            (count, None) => write!(f, "{count}"),
            (count, Some(unit)) if count == 1.into() => write!(f, "1 {unit}"),
            (count, Some(unit)) => write!(f, "{count} {unit}s"),
        }
    }
}

impl Reason {
    /// The reason as one word, for conditions.
    pub fn code(&self) -> &str {
        match self {
            Self::Complete => "Complete",
            Self::PartitionReached { .. } => "PartitionReached",
            Self::Paused => "Paused",
            Self::Held { .. } => "WaitingForPerson",
            Self::Deleting => "Deleting",
            Self::InvalidSpec { .. } => "InvalidSpec",
            Self::SetMissing { .. } | Self::NothingSelected { .. } | Self::SetTerminating { .. } => {
                "StatefulSetMissing"
            }
            Self::SetTooLarge { .. } => "StatefulSetTooLarge",
            Self::NotOnDelete { .. } => "NotOnDelete",
            Self::Contested { .. } => "Contested",
            Self::Autoscaled { .. } => "Autoscaled",
            Self::SetUnobserved { .. } => "StatefulSetUnobserved",
            Self::Starting { .. } | Self::Terminating { .. } => "RemovingPod",
            Self::Draining { .. } => "Draining",
            Self::Undoing { .. } | Self::UndoRepeated { .. } => "Undoing",
            Self::AwaitingPod { .. } | Self::Unavailable { .. } => "WaitingForPod",
            Self::Unverified { .. } => "Verifying",
            Self::Recovering { .. } | Self::Unrecovered { .. } | Self::Restarted { .. } => "Recovering",
            Self::Soaking { .. } => "Soaking",
            Self::Scaling { .. } => "Scaling",
            Self::Joining { .. } => "Joining",
            Self::Leaving { .. } => "Leaving",
            Self::ScalingRefused { .. } => "ScalingRefused",
            Self::BudgetSpent { .. } => "BudgetSpent",
            Self::OtherSetNotWhole { .. } => "OtherSetNotWhole",
            Self::LowerOrdinalUnready { .. } => "LowerOrdinalUnready",
            Self::ClaimTemplateAdded { .. } => "ClaimTemplateAdded",
            Self::Refused { .. } => "Refused",
            Self::TooManyFailures => "TooManyFailures",
            Self::PeerBusy { .. } => "WaitingForTurn",
            Self::DisruptionBudget { .. } => "DisruptionBudget",
            Self::GateClosed { .. } => "GateClosed",
            Self::DrainFailed { .. } => "DrainFailed",
            Self::UndoFailed { .. } => "UndoFailed",
            Self::RankingFailed { .. } => "DriverFailed",
            Self::RequestFailed { .. } => "RequestFailed",
            Self::PodTrouble { trouble, .. } => &trouble.reason,
            Self::NodeLost { .. } | Self::VolumeOnLostNode { .. } => "NodeLost",
            Self::TiedTogether { .. } => "TiedTogether",
            Self::AwaitingNode { .. } | Self::NodeFenced { .. } => "WaitingForNode",
            Self::BudgetOverlaps { .. } => "BudgetOverlaps",
            Self::RevisionFailed { .. } => "RevisionFailed",
            Self::AttemptsExhausted { .. } => "AttemptsExhausted",
            Self::GaveUp { explanation, .. } => &explanation.reason,
            Self::NoPreferredNode { .. } => "NoPreferredNode",
            Self::NoOtherNode { .. } => "NoOtherNode",
            Self::BelowPartition { .. } => "BelowPartition",
            Self::LeftDrained { .. } => "LeftDrained",
            Self::Overdue { reason, .. } | Self::ScaleDownWaits { reason } => reason.code(),
        }
    }

    pub fn explain(&self) -> Explanation {
        Explanation { reason: self.code().into(), message: self.to_string() }
    }

    /// Whether it waits for a person, and so has no deadline.
    pub(crate) fn is_held(&self) -> bool {
        matches!(self, Self::Paused | Self::Held { .. })
    }

    /// Whether the driver has said that waiting is no use.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::ScalingRefused { .. })
    }

    /// Whether only an edit can end this.
    pub(crate) fn is_misconfiguration(&self) -> bool {
        matches!(
            self,
            Self::InvalidSpec { .. }
                | Self::SetTooLarge { .. }
                | Self::NotOnDelete { .. }
                | Self::Contested { .. }
                | Self::Autoscaled { .. }
        )
    }
}

impl fmt::Display for Reason {
    #[expect(clippy::too_many_lines, reason = "it is a table")]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Complete => write!(f, "all are available"),
            Self::PartitionReached { partition } => {
                write!(f, "partition {partition} is reached, and all are available")
            }
            Self::Paused => write!(f, "paused; to go on, run `trueup resume`, or clear spec.paused if it is set"),
            Self::Held { pod, why } => write!(f, "pod {pod} waits for you: {why}"),
            Self::Deleting => write!(f, "the rollout is being deleted"),

            Self::InvalidSpec { why } => write!(f, "the spec cannot be used: {why}"),
            Self::SetMissing { set } => write!(f, "StatefulSet {set} does not exist"),
            Self::NothingSelected { selector } => write!(f, "no StatefulSet has the labels {selector}"),
            Self::SetTerminating { set } => write!(f, "StatefulSet {set} is being deleted"),
            Self::SetTooLarge { set, limit } => write!(f, "StatefulSet {set} has more than {limit} replicas"),
            Self::NotOnDelete { set } => {
                write!(
                    f,
                    "StatefulSet {set} is left alone, as its strategy is not OnDelete; run `trueup adopt sts/{set}`"
                )
            }
            Self::Contested { set, rival } => {
                write!(f, "StatefulSet {set} is left alone, as {rival} claims it too; keep one claim")
            }
            Self::Autoscaled { set, autoscaler } => write!(
                f,
                "StatefulSet {set} is left alone, as HorizontalPodAutoscaler {autoscaler} scales it too; \
                 remove that or spec.replicas"
            ),

            Self::SetUnobserved { set } => write!(f, "the StatefulSet controller has not seen the change to {set} yet"),
            Self::Starting { pod } => write!(f, "pod {pod} goes next"),
            Self::Draining { pod, remaining: None } => write!(f, "pod {pod} is draining"),
            Self::Draining { pod, remaining: Some(left) } => write!(f, "pod {pod} is draining, with {left} left"),
            Self::Undoing { pod } => write!(f, "the drain of pod {pod} is being undone"),
            Self::UndoRepeated { pod } => {
                write!(f, "the undo for pod {pod} is repeated for a while, as a call that failed may yet take effect")
            }
            Self::Terminating { pod, finalizers } if finalizers.is_empty() => write!(f, "pod {pod} is shutting down"),
            Self::Terminating { pod, finalizers } => {
                write!(f, "pod {pod} is being deleted, and waits for the finalizer {}", finalizers.join(" and "))
            }
            Self::AwaitingPod { pod } => write!(f, "pod {pod} has not been created yet"),
            Self::Unavailable { pod } => write!(f, "pod {pod} is not available"),
            Self::Unverified { pod, why } => write!(f, "pod {pod} is not in service yet: {why}"),
            Self::Recovering { pod, remaining: None } => write!(f, "the application is recovering after pod {pod}"),
            Self::Recovering { pod, remaining: Some(left) } => {
                write!(f, "the application is recovering after pod {pod}, with {left} left")
            }

            Self::Unrecovered { pod, why } => write!(f, "the application has not recovered after pod {pod}: {why}"),
            Self::Restarted { pod } => write!(f, "the application of pod {pod} has restarted in place"),
            Self::Soaking { pod, soak } => write!(f, "pod {pod}, the first of its revision, must stay up for {soak}"),
            Self::Scaling { set, replicas } => write!(f, "scaling StatefulSet {set} to {replicas}"),
            Self::ScaleDownWaits { reason } => {
                write!(f, "{reason}; the scale-down waits for this pod to prove its template, up to progressDeadline")
            }
            Self::Joining { pod, why: None } => write!(f, "pod {pod} is joining the application"),
            Self::Joining { pod, why: Some(why) } => write!(f, "pod {pod} has not joined the application yet: {why}"),
            Self::Leaving { pod, why } => write!(f, "pod {pod} has not left the application yet: {why}"),
            Self::ScalingRefused { set, why } => {
                write!(f, "StatefulSet {set} is not scaled, as {why}; take replicas out of the rollout")
            }

            Self::BudgetSpent { pod, out, budget } => {
                write!(f, "pod {pod} must wait: {out} is out of service, and maxUnavailable is {budget}")
            }
            Self::OtherSetNotWhole { pod, out } => {
                write!(f, "pod {pod} must wait: {out}, of another set, is out of service")
            }
            Self::LowerOrdinalUnready { pod, blocker } => {
                write!(f, "under OrderedReady, pod {pod} is not recreated while {blocker} is unready")
            }
            Self::ClaimTemplateAdded { pod, blocker, claim } => write!(
                f,
                "Kubernetes cannot create or remove pod {pod} until pod {blocker} is replaced, which has no volume for \
                 the set's claim template {claim}"
            ),
            Self::PeerBusy { peer } => write!(f, "it is the turn of {peer}, which works on the same application"),
            Self::DisruptionBudget { pod, why } => write!(f, "pod {pod} may not be evicted: {why}"),
            Self::GateClosed { pod, why } | Self::Refused { pod, why } => write!(f, "pod {pod} may not go: {why}"),
            Self::DrainFailed { pod, uid: None, why } => write!(f, "pod {pod} is not drained: {why}"),
            Self::DrainFailed { pod, uid: Some(uid), why } => write!(
                f,
                "pod {pod} is not drained: {why} (to let it go undrained, losing whatever only it holds, annotate it \
                 {WAIVE_DRAIN}={uid})"
            ),
            Self::UndoFailed { pod, uid: None, why } => write!(f, "the drain of pod {pod} is not undone: {why}"),
            Self::UndoFailed { pod, uid: Some(uid), why } => write!(
                f,
                "the drain of pod {pod} is not undone: {why} (to write that off, annotate it {WAIVE_DRAIN}={uid})"
            ),
            Self::RankingFailed { why } => write!(f, "the driver could not order the pods: {why}"),
            Self::RequestFailed { why } => write!(f, "{why}"),

            Self::NodeLost { pod, node } => write!(
                f,
                "pod {pod} may still run on node {node}, which is lost or not ready. Bring the node back; or make sure \
                 that it is powered off, and run `kubectl taint node {node} node.kubernetes.io/out-of-service=:NoExecute`"
            ),
            Self::AwaitingNode { pod, node } => write!(
                f,
                "pod {pod} waits for node {node}, which has its volume and is cordoned; once you are done with it, \
                 run `kubectl uncordon {node}`"
            ),
            Self::NodeFenced { pod, node } => write!(
                f,
                "pod {pod} waits for node {node}, which has its volume and is marked out of service; if it is back, \
                 run `kubectl taint node {node} node.kubernetes.io/out-of-service-`"
            ),
            Self::VolumeOnLostNode { pod, node } => write!(
                f,
                "the volume of pod {pod} is on node {node}, which is down. Bring the node back; or, only if the other \
                 pods serve all of its data, add a node and delete the pod's claims and then the pod"
            ),
            Self::TiedTogether { pod, other, node } => write!(
                f,
                "the drain of node {node} cannot end: pod {pod} waits for pod {other}, whose volume is there too. \
                 Uncordon the node; or to move {other}, losing whatever only its volume holds, delete its claims and then \
                 the pod"
            ),

            Self::PodTrouble { pod, trouble } => write!(f, "pod {pod}: {}", trouble.message),
            Self::RevisionFailed { pod } => write!(f, "pod {pod} stays, as {REVISION_FAILED}"),
            Self::AttemptsExhausted { pod, cause, attempts } => {
                let still = symptom(*cause);
                write!(
                    f,
                    "pod {pod} is still {still} after {attempts} of {attempts} attempts; mend that, then run `trueup retry`"
                )
            }
            Self::TooManyFailures => {
                write!(f, "too many pods were drained or replaced in vain; mend the cause, then run `trueup retry`")
            }
            Self::GaveUp { pod, explanation } => {
                let why = &explanation.message;
                write!(f, "{why}; pod {pod} is left alone until `trueup retry` or the next change, and the rest go on")
            }
            Self::NoPreferredNode { pod, labels } => {
                write!(f, "pod {pod} stays where it is, as no node with the labels {labels} can take it")
            }
            Self::NoOtherNode { pod, node } => {
                write!(f, "pod {pod} stays on cordoned node {node}, as no other node can take it")
            }
            Self::BudgetOverlaps { pod, budget } => write!(
                f,
                "`kubectl drain` fails on pod {pod} and does not wait for it, as PodDisruptionBudget {budget} covers it \
                 beside the guard; keep one such budget, and only this resource's pods under it"
            ),
            Self::BelowPartition { pod } => {
                write!(f, "pod {pod} is below the partition, and a replacement would get the new template")
            }
            Self::LeftDrained { pod, uid } => write!(
                f,
                "pod {pod} may still be drained, as there was no undo hook; delete it, or put it back in service \
                 and annotate it {WAIVE_DRAIN}={uid}"
            ),
            Self::Overdue { deadline, reason } => write!(f, "no progress for {deadline}: {reason}{}", way_out(reason)),
        }
    }
}

pub fn allows_no_disruption(budget: &str) -> String {
    format!("PodDisruptionBudget {budget} allows no disruption")
}

fn symptom(cause: Cause) -> &'static str {
    match cause {
        Cause::Outdated => "on an old revision",
        Cause::Cordoned => "on a cordoned node",
        Cause::NotPreferred => "not on a preferred node",
        Cause::Requested => "annotated for replacement",
        Cause::PendingRestart => "in need of a restart",
        Cause::ScaleDown => "there",
    }
}

/// Where to look when a wait that is normal has lasted too long.
fn way_out(reason: &Reason) -> &'static str {
    match reason {
        Reason::AwaitingPod { .. } => "; the StatefulSet's Events say why, such as a quota or an admission rule",
        Reason::Unavailable { .. } => {
            "; see its Events and readiness probe, then fix the template or, unless it has upgraded its data, roll it back"
        }
        _ => "",
    }
}
