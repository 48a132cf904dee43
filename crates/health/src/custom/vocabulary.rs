//! What the words in a status mean. An idiom is written with hyphens, and matches with or without breaks.

use std::collections::HashMap;
use std::sync::LazyLock;

/// One thing that a word may mean. A word can have several senses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sense {
    /// The work is done.
    Good,
    /// An early step is done. Its absence is bad news, but its presence proves little.
    Milestone,
    /// Work is under way.
    Busy,
    /// Something is amiss that may heal.
    Unwell,
    /// Something has gone wrong.
    Bad,
    /// It waits for a person.
    Paused,
    /// The controller says that it cannot tell.
    Unclear,

    Negation,
    /// Whatever follows is what is being waited for.
    Waiting,
    Need,
    /// What only a person can give.
    Consent,
    /// A piece of work, which is not done while it is running or needed.
    Activity,
    /// What comes before the real work, so that its success is only a milestone.
    Preliminary,
    /// The controller has given up.
    Final,
    /// The controller has not given up.
    Retry,

    /// How a piece of work ended.
    Outcome,
    /// As a condition's whole type, it speaks for the whole object.
    Summary,
    /// Unless this holds, the spec is not in effect, whatever else does.
    Essential,
    /// It takes back part of a claim to be done.
    Insufficient,
    /// The matter does not apply.
    Excuse,
    /// When negated, the matter does not apply.
    Wanted,

    /// The name of a field that holds a state.
    State,
    /// About how things were.
    Past,
    /// About how things should be, or a record of other things.
    Aside,
    /// About how things are, though it begins with "last".
    Standing,
    /// The first word of an idiom.
    Opening,
}

const WORDS: &[(Sense, &str)] = &[
    (
        Sense::Good,
        "accepted active admitted alive applied attached available balanced bootstrapped bound built complete \
         completed compliant connected converged current deployed done enforced established exists finished formed \
         functional good green healthy in-use installed issued joined latest listening live loaded mounted normal ok \
         online operational pass passed passing passive programmed promoted protected provided provisioned published \
         reachable ready ready-to-serve ready-to-use realized reconciled released replicated restored rolled-out \
         running serving stable steady streaming succeed succeeded success successful successfully sync synced \
         synchronised synchronized up up-to-date updated upgraded uploaded usable valid verified",
    ),
    (
        Sense::Milestone,
        "allocated approved assigned configured created discovered enabled found generated initialised initialized \
         launched matched open ready-for ready-to registered reserved resolved resolved-refs scheduled started submitted \
         validated",
    ),
    (
        Sense::Busy,
        "activating adding allocating applying attaching awaited awaiting binding booting bootstrapping building canceling \
         cancelling cleaning cloning compiling completing configuring connecting copying creating deactivating \
         decommissioning deleting deploying deprovisioning destroying detaching disrupting downgrading downloading \
         downscaling draining evicting executing expanding fetching finalising finalizing generating importing \
         in-progress initialising initializing inspecting installing issuing joining launching leaving loading \
         migrating modifying new ongoing pausing pending planning preparing processing progress progressing \
         promoting provisioning pulling queued rebalancing rebooting rebuilding reconciling reconfiguring recovering \
         recreating registering reloading remediating removing rendering renewing repairing replacing resharding \
         resizing resolving restarting restoring resuming retrying rolling rotating scaling scheduling setting-up \
         shutting starting stopping suspending switching synchronizing syncing terminating uninstalling unpacking \
         updating upgrading uploading upscaling validating verifying wait waiting warming",
    ),
    (
        Sense::Unwell,
        "abnormal already back-off blocked conflict conflicted conflicting conflicts critical degraded delayed \
         deleted disconnected diverged down drift drifted evicted expired fallback ignored impaired inactive \
         incompatible incomplete inconsistent insufficient interrupted irreconcilable lagging lost mismatch missing \
         no-quorum noncompliant notready offline orphan orphaned out-of-date out-of-sync outdated overridden partial \
         partially problem problems recoverable red remediated split-brain stale stuck unschedulable warn warning \
         warnings yellow",
    ),
    (
        Sense::Bad,
        "aborted broken canceled cancelled corrupt corrupted crash crashed crashing denied err error errored errors \
         exceeded fail failed failing failure failures fatal fault faulted faulty forbidden invalid invalid-spec \
         irrecoverable misconfigured refused rejected retries-exceeded retries-exhausted reverted revoked rolled-back \
         spec-invalid stalled terminal terminated timed-out unauthorized timeout unrecoverable unsuccessful \
         unsupported",
    ),
    (
        Sense::Paused,
        "action-required cordoned halted hibernated hibernating on-hold paused powered-off shut-down stopped suspend suspended \
         unapproved",
    ),
    (Sense::Unclear, "inconclusive uncertain unknown"),
    (Sense::Negation, "cannot never no non not out-of unable without"),
    (Sense::Waiting, "awaiting pending wait waiting"),
    (Sense::Need, "need needed needs required requires"),
    (Sense::Consent, "approval confirmation intervention manual user-action user-input"),
    (
        Sense::Activity,
        "backup bootstrap build cleanup creation decommission deletion downscale expansion failover init \
         initialization installation migration rebalance reboot recovery reload resize restart restore rollback \
         rollout scale switchover update upgrade upscale workflow",
    ),
    (
        Sense::Final,
        "backoff-limit fatal immutable invalid-spec irrecoverable non-retriable non-retryable permanent permanently \
         progress-deadline retries-exceeded retries-exhausted retry-limit spec-invalid stalled terminal unrecoverable",
    ),
    (
        Sense::Preliminary,
        "dependencies dependency init initialization pre-check pre-flight precondition preconditions preliminary \
         prerequisites requirements validation",
    ),
    (Sense::Retry, "recoverable retriable retry retryable retrying temporary transient"),
    (Sense::Outcome, "complete completed done finished succeed succeeded success successful successfully"),
    (
        Sense::Summary,
        "accepted admitted available healthy programmed ready reconciled resolved-refs succeeded successful synced",
    ),
    (
        Sense::Essential,
        "accepted admitted applied compliant converged deployed enforced healthy programmed ready reconcile \
         reconciled reconciliation released rolled-out sync synced synchronised synchronized up-to-date updated valid",
    ),
    (
        Sense::Insufficient,
        "degraded fallback in-progress outdated partial partially progressing restarting rolling stale updating \
         upgrading",
    ),
    (Sense::Excuse, "as-expected disabled optional skip skipped unmanaged unused"),
    (Sense::Wanted, "applicable configured defined enabled managed needed requested required specified used"),
    (
        Sense::State,
        "health outcome phase progress readiness result robustness spec-status stage state status statuses verdict",
    ),
    (Sense::Past, "history last old previous prior recent timeline timestamps transitions"),
    (
        Sense::Aside,
        "at-provider attempts backups deprecated desired events expected next outputs requested retries revisions \
         runs snapshots spec target template violations",
    ),
    (Sense::Standing, "last-apply last-async last-operation last-reconcile last-reconciliation last-sync"),
];

/// A set of senses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Senses(u32);

impl Senses {
    /// The senses of a word or idiom, given in lower case with no breaks. A good word after "un" is unwell.
    pub fn of(word: &str) -> Self {
        static SENSES: LazyLock<HashMap<String, Senses>> = LazyLock::new(|| {
            let mut senses: HashMap<String, Senses> = HashMap::new();
            for (sense, entry) in WORDS.iter().flat_map(|(sense, list)| list.split(' ').map(|entry| (*sense, entry))) {
                senses.entry(entry.replace('-', "")).or_default().0 |= 1 << sense as u32;
                if let Some((first, _)) = entry.split_once('-') {
                    senses.entry(first.to_owned()).or_default().0 |= 1 << Sense::Opening as u32;
                }
            }
            senses
        });
        let undone =
            || SENSES.get(word.strip_prefix("un")?).filter(|done| done.has(Sense::Good) || done.has(Sense::Milestone));
        SENSES.get(word).copied().or_else(|| undone().map(|_| Self(1 << Sense::Unwell as u32))).unwrap_or_default()
    }

    pub fn has(self, sense: Sense) -> bool {
        self.0 & 1 << sense as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Whether a space-separated list has the word, in any case.
pub(super) fn among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}
