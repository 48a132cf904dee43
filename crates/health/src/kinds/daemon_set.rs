use super::BuiltInKind;
use crate::case::Case;
use crate::fleet::Fleet;
use crate::object::{Field, Object};
use crate::refusal::{Refusal, blocked_by};
use crate::tally::Tally;
use crate::{Judgement, Related, Verdict, freshness};

pub(super) const KINDS: &[BuiltInKind] =
    &[BuiltInKind::new(&["apps", "extensions"], "DaemonSet", judge).reading(&[Related::Pod, Related::Event])];

const HASH: &str = "controller-revision-hash";

fn judge<'a>(set: Object<'a>, case: Case<'a>) -> Judgement {
    let counters = counters(set);
    let hash = newest_hash(set, case);
    let all_updated = counters.updated > 0 && counters.updated >= counters.existing;
    let mut fleet =
        Fleet::of(set, case, |pod| hash.map_or(all_updated, |hash| pod.label(HASH) == hash)).without_ended();
    let serves = fleet.serves(counters.ready);
    if let Some(judgement) = freshness::unobserved(set) {
        return judgement.serving(serves);
    }

    // A pod stays on a node that gets a NoSchedule taint, counted as misscheduled and in nothing else. One that has
    // to leave its node is deleted before the status is written, and so shows as terminating.
    let misscheduled = set.status()["numberMisscheduled"].count();
    let strays = misscheduled - drop_old_strays(&mut fleet, counters, misscheduled);
    let tally = fleet.check(counters);
    let tally = Tally { surplus: tally.surplus - strays, ..tally };
    let mut judgement = tally.judgement();
    if judgement.verdict == Verdict::Ready && tally.wanted == 0 {
        judgement = Judgement::ready("NoNodes", "it matches no node, so it wants no pod").serving(false);
    } else if set.spec()["updateStrategy"]["type"] == "OnDelete" && tally.outdated > 0 && tally.is_at_rest() {
        judgement = judgement
            .overruled(Verdict::Held, "OnDelete")
            .noting("under OnDelete nothing replaces the old pods: delete them");
    } else if tally.existing < tally.wanted {
        judgement = blocked_by(judgement, Refusal::of(set, &fleet, case), case);
    }
    if misscheduled > 0 {
        judgement = judgement.noting("some pods run on nodes that would get no new one, as after a NoSchedule taint");
    }
    fleet.explain(judgement).serving(serves)
}

/// Once every wanted node has a new pod, the old pods are the misscheduled ones. Returns how many it dropped.
fn drop_old_strays(fleet: &mut Fleet<'_>, counters: Tally, misscheduled: i64) -> i64 {
    let mut dropped = 0;
    fleet.members.retain(|member| {
        let is_stray =
            counters.outdated <= 0 && dropped < misscheduled && !member.updated && !member.health.terminating;
        dropped += i64::from(is_stray);
        !is_stray
    });
    dropped
}

fn counters(set: Object<'_>) -> Tally {
    let count = |field: &str| set.status()[field].count();
    let (wanted, updated) = (count("desiredNumberScheduled"), count("updatedNumberScheduled"));
    let available = count("numberAvailable").min(wanted - count("numberUnavailable")).max(0);
    Tally {
        wanted,
        existing: count("currentNumberScheduled").max(available),
        updated,
        outdated: wanted - updated,
        ready: count("numberReady").max(available),
        available,
        surplus: 0,
        terminating: 0,
    }
}

/// The status names no revision, but a pod that was made from the current template carries its hash.
fn newest_hash<'a>(set: Object<'a>, case: Case<'a>) -> Option<&'a str> {
    let template = set.annotation("deprecated.daemonset.template.generation");
    let pods = case.index().owned(Related::Pod, set);
    let newest =
        pods.into_iter().find(|pod| !template.is_empty() && pod.label("pod-template-generation") == template)?;
    Some(newest.label(HASH))
}
