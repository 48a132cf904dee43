//! The names that trueup puts on objects, or reads from them.

/// On a StatefulRollout, `"true"`: remove no pod. Set by `trueup pause`.
pub const PAUSED: &str = "trueup.dev/paused";
/// On a StatefulRollout: each new value forgets the attempts made so far. Set by `trueup retry`.
pub const RETRY: &str = "trueup.dev/retry";
/// On a PostgresCluster's member: replace it. Set by `trueup restart` and `trueup switchover`.
pub const REPLACE: &str = "trueup.dev/replace";
/// On a pod: let it go undrained. The value is the pod's UID, so that no template can waive a drain in advance.
pub const WAIVE_DRAIN: &str = "trueup.dev/waive-drain";
/// On a pod, set by the operator: a higher pod has been replaced to try a revision. The value is a [`Trial`](crate::Trial).
pub const TRIAL: &str = "trueup.dev/trial";
/// On a pod, set by the operator before a drain that has no undo. The value is the pod's UID.
pub const LEFT_DRAINED: &str = "trueup.dev/left-drained";
/// On a pod or its StatefulSet, set by the operator: when a step was last abandoned. Only the change of version matters.
pub const SPARED: &str = "trueup.dev/spared";
/// A label on a StatefulSet that a rollout claims, `"true"`: the admission policy guards its count and strategy.
pub const ADOPTED: &str = "trueup.dev/adopted";
/// On a StatefulRollout: the Helm release that `trueup adopt --release` made it for, which it outlives.
pub const RELEASE: &str = "trueup.dev/release";
/// On a StatefulSet: its update strategy before `trueup adopt`, for `trueup release` to restore.
pub const EARLIER_STRATEGY: &str = "trueup.dev/earlier-update-strategy";
/// The finalizer that a resource carries while it owes an undo, or has anything else to take back.
pub const UNDO_FINALIZER: &str = "trueup.dev/undo";
/// The finalizer that keeps a pod in being for a moment when it leaves a cordoned node.
pub const DRAIN_FINALIZER: &str = "trueup.dev/node-drain";
/// trueup's name as a field manager.
pub const MANAGER: &str = "trueup";
/// Kubernetes' own label on each pod of a StatefulSet.
pub const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
