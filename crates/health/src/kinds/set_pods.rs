//! A StatefulSet by its own pods and counters, which the verdicts on the set and on its rollout both start from.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::case::Case;
use crate::fleet::{Fleet, FleetPod};
use crate::object::{Field, Object};
use crate::refusal::{Refusal, blocked_by};
use crate::tally::Tally;
use crate::{Judgement, PodProgress, PodState, Verdict, freshness};

/// No more absent pods than this are listed one by one, whatever `replicas` asks for.
const MAX_LISTED_ABSENT: usize = 1000;

/// Who replaces outdated pods.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Replacer {
    Controller,
    Rollout { partition: i64 },
    Nobody,
}

impl Replacer {
    /// The replacer of a set that no rollout claims. New strategies keep appearing, and only one is manual.
    pub fn of(set: Object<'_>) -> Self {
        if set.is_on_delete() { Self::Nobody } else { Self::Controller }
    }
}

pub(super) fn judge<'a>(set: Object<'a>, replacer: Replacer, case: Case<'a>) -> Judgement {
    let partition = match replacer {
        Replacer::Controller => set.spec()["updateStrategy"]["rollingUpdate"]["partition"].count(),
        Replacer::Rollout { partition } => partition,
        Replacer::Nobody => 0,
    };
    let start = set.spec()["ordinals"]["start"].count();
    let wanted = start..start + set.spec()["replicas"].count();
    let mut tally = counters(set, partition);
    let mut fleet = fleet(set, &wanted, case);
    if partition > 0 {
        // A partition leaves these alone however broken they are, so their trouble will not go away with them.
        let kept = start..wanted.end.min(start + partition);
        for member in fleet.members.iter_mut().filter(|member| slot(member.pod, &kept).is_some()) {
            member.accountable |= member.state == PodState::Troubled && member.pod.status()["phase"] != "Failed";
        }
    }
    let serves = fleet.serves(tally.ready);
    if let Some(judgement) = freshness::unobserved(set).or_else(|| unstated_replicas(set)) {
        return judgement.serving(serves);
    }

    let slots: BTreeMap<i64, &FleetPod<'_>> =
        fleet.members.iter().filter_map(|member| Some((slot(member.pod, &wanted)?, member))).collect();
    if fleet.is_at_hand() {
        tally = tally.and(count(&fleet, &slots, &wanted, partition));
    }
    let mut judgement = tally.judgement();
    if judgement.reason == "PartitionComplete" {
        judgement = judgement.noting(format!("partition {partition} is complete, and keeps the rest as they are"));
    } else if judgement.verdict == Verdict::Ready && !fleet.is_at_hand() && awaits_promotion(set, replacer) {
        judgement = judgement.overruled(Verdict::Progressing, "Updating").noting("the revision is not yet current");
    } else if replacer == Replacer::Nobody && tally.outdated > 0 && tally.is_at_rest() {
        judgement = judgement.overruled(Verdict::Held, "OnDelete").noting(way_out_of_on_delete(set));
    }
    if tally.existing < tally.wanted {
        // A rollout has a deadline of its own.
        let decisive = !matches!(replacer, Replacer::Rollout { .. }) && !awaits_lower_ordinal(set, &slots, &wanted);
        let refusal = Refusal::of(set, &fleet, case).map(|refusal| refusal.fatal_if(decisive));
        judgement = blocked_by(judgement, refusal, case);
    }
    judgement = fleet.explain(judgement).serving(serves);
    if fleet.members.iter().any(|member| needs_deleting(set, member, replacer, start + partition)) {
        judgement = judgement.noting("Kubernetes does not replace an old pod that is down here: delete it");
    }
    if fleet.is_at_hand() {
        judgement = with_absent(judgement, set, wanted.filter(|ordinal| !slots.contains_key(ordinal)));
    }
    judgement
}

fn way_out_of_on_delete(set: Object<'_>) -> String {
    match set.owners().first() {
        Some(owner) => format!(
            "under OnDelete the old pods stay until you, or the operator of {} {}, delete them",
            owner["kind"].text(),
            owner["name"].text()
        ),
        None => format!(
            "under OnDelete nothing replaces the old pods: delete them, or run `trueup adopt sts/{}`",
            set.name()
        ),
    }
}

/// Only a file can lack the count, since the API server defaults it.
pub(super) fn unstated_replicas(workload: Object<'_>) -> Option<Judgement> {
    let stated = workload.spec()["replicas"].integer().is_some_and(|replicas| replicas >= 0);
    (!stated).then(|| Judgement::unknown("ReplicasNotStated", "spec.replicas does not say how many pods are wanted"))
}

fn counters(set: Object<'_>, partition: i64) -> Tally {
    let status = set.status();
    let (wanted, existing, ready) =
        (set.spec()["replicas"].count(), status["replicas"].count(), status["readyReplicas"].count());
    // Early versions of Kubernetes stop counting updated pods once the revision is current, and count no available ones.
    let is_current = status["updateRevision"].is_string() && status["currentRevision"] == status["updateRevision"];
    let updated = match &status["updatedReplicas"] {
        absent if absent.is_null() && is_current => status["currentReplicas"].count(),
        updated => updated.count(),
    };
    let available = match &status["availableReplicas"] {
        absent if absent.is_null() && set.spec()["minReadySeconds"].count() == 0 => ready,
        available => available.count(),
    };
    let existing = existing.max(ready);
    let (outdated, surplus) = (wanted - partition - updated, existing - wanted);
    Tally { wanted, existing, updated, outdated, ready, available, surplus, terminating: 0 }
}

fn fleet<'a>(set: Object<'a>, wanted: &Range<i64>, case: Case<'a>) -> Fleet<'a> {
    let revision = set.status()["updateRevision"].text();
    let mut fleet =
        Fleet::of(set, case, |pod| revision.is_empty() || pod.label("controller-revision-hash") == revision);
    fleet.members.sort_by_cached_key(|member| ordinal(member.pod.name()));
    for member in &mut fleet.members {
        member.accountable &= slot(member.pod, wanted).is_some();
    }
    fleet
}

fn count(fleet: &Fleet<'_>, slots: &BTreeMap<i64, &FleetPod<'_>>, wanted: &Range<i64>, partition: i64) -> Tally {
    let count = |from: i64, test: fn(&FleetPod<'_>) -> bool| -> i64 {
        slots.range(from..).map(|(_, member)| i64::from(test(member))).sum()
    };
    let is_updated = |member: &FleetPod<'_>| member.updated && !member.health.terminating;
    // The partition counts from the first ordinal, not from zero.
    let first_to_update = wanted.start + partition;
    Tally {
        wanted: wanted.end - wanted.start,
        existing: count(0, |member| !member.health.terminating),
        updated: count(0, is_updated),
        outdated: wanted.end - first_to_update - count(first_to_update, is_updated),
        ready: count(0, |member| matches!(member.state, PodState::Available | PodState::Warming)),
        available: count(0, |member| member.state == PodState::Available),
        surplus: fleet.count(|member| slot(member.pod, wanted).is_none() && !member.health.terminating),
        terminating: fleet.count(|member| member.health.terminating),
    }
}

/// With no `rollingUpdate` block the controller creates pods from the current revision, so it is not done until it
/// has promoted the new one. Elsewhere the name proves nothing: under OnDelete it can stay old for ever.
fn awaits_promotion(set: Object<'_>, replacer: Replacer) -> bool {
    replacer == Replacer::Controller
        && set.spec()["updateStrategy"]["rollingUpdate"].is_null()
        && set.status()["currentRevision"] != set.status()["updateRevision"]
}

/// Under OrderedReady the controller does not try to create a pod before those below it are available.
fn awaits_lower_ordinal(set: Object<'_>, slots: &BTreeMap<i64, &FleetPod<'_>>, wanted: &Range<i64>) -> bool {
    let mut before_gap = wanted.clone().map_while(|ordinal| slots.get(&ordinal));
    set.spec()["podManagementPolicy"] != "Parallel" && before_gap.any(|member| member.state != PodState::Available)
}

/// Under OrderedReady the controller waits for a broken pod to recover before it acts on the template that fixes it.
fn needs_deleting(set: Object<'_>, member: &FleetPod<'_>, replacer: Replacer, first_to_update: i64) -> bool {
    let is_stuck = match replacer {
        Replacer::Controller => set.spec()["podManagementPolicy"] != "Parallel",
        Replacer::Rollout { .. } => false,
        Replacer::Nobody => true,
    };
    is_stuck
        && !member.updated
        && member.state == PodState::Troubled
        && ordinal(member.pod.name()) >= Some(first_to_update)
}

fn with_absent(mut judgement: Judgement, set: Object<'_>, ordinals: impl Iterator<Item = i64>) -> Judgement {
    let names: Vec<_> = ordinals.take(MAX_LISTED_ABSENT).map(|ordinal| format!("{}-{ordinal}", set.name())).collect();
    if let [name] = names.as_slice() {
        judgement = judgement.noting(format!("pod {name} does not exist"));
    }
    judgement.pods.extend(names.into_iter().map(PodProgress::missing));
    judgement.pods.sort_by_cached_key(|pod| ordinal(&pod.name));
    judgement
}

fn ordinal(pod_name: &str) -> Option<i64> {
    pod_name.rsplit_once('-')?.1.parse().ok()
}

/// The pod's ordinal, if it is a wanted one.
fn slot(pod: Object<'_>, wanted: &Range<i64>) -> Option<i64> {
    ordinal(pod.name()).filter(|ordinal| wanted.contains(ordinal))
}
