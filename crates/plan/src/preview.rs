//! The work ahead, for people to read.

use std::collections::BTreeMap;

use trueup_api::{Cause, Motive, Phase, Step};

use crate::{
    Reason, Snapshot,
    causes::has,
    opening::describe,
    planner::{Planner, SetMember, member, members},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Preview {
    /// The pods that would go, in order, if nothing changed and the driver had no order of its own.
    pub going: Vec<PreviewEntry>,
    /// The pods that stay although something is wrong with them.
    pub staying: Vec<(String, Reason)>,
    /// The count that a set would be raised to first.
    pub scale_up_to: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PreviewEntry {
    pub pod: String,
    pub causes: Vec<Cause>,
    /// Why it goes or, once it has gone or is to stay after all, where its step stands.
    pub why: String,
    /// How far its step is, if it has begun.
    pub phase: Option<Phase>,
    /// Whether the pod of this name is already the replacement.
    pub replaced: bool,
}

pub fn preview(snapshot: &Snapshot) -> Preview {
    let planner = Planner::new(snapshot);
    let entry = |pod: String, motives: &[Motive], phase: Option<Phase>| PreviewEntry {
        pod,
        causes: motives.iter().map(|motive| motive.cause).collect(),
        why: describe_all(motives),
        phase,
        replaced: false,
    };
    let begun = planner.journal.steps.iter().map(|step| {
        let (why, replaced) = standing(&planner, step);
        PreviewEntry { why, replaced, ..entry(step.pod.clone(), &step.motives, Some(step.phase)) }
    });
    let (down, serving): (Vec<_>, Vec<_>) =
        planner.queue(&BTreeMap::new()).into_iter().partition(|candidate| !candidate.member.pod.is_ready());
    let serving = serving.iter().filter(|candidate| !has(&candidate.motives, Cause::ScaleDown));

    // The queue holds only the next pod to leave, so the whole scale-down is spelt out here.
    let leaves = [Motive { cause: Cause::ScaleDown, target: String::new() }];
    let mut going: Vec<PreviewEntry> =
        begun.chain(down.iter().map(|c| entry(c.member.name(), &c.motives, None))).collect();
    let mut surge_pod: Option<PreviewEntry> = None;
    let mut scale_up_to: Option<u32> = None;
    for (set, replicas) in snapshot.sets.iter().filter_map(|set| Some((set, planner.wanted_replicas(set)?))) {
        let target = planner.target_replicas(set);
        let extra = members(set).filter(|member| member.index() >= target).map(SetMember::name);
        let extra: Vec<String> = extra.filter(|pod| going.iter().all(|entry| entry.pod != *pod)).collect();
        going.extend(extra.into_iter().rev().map(|pod| entry(pod, &leaves, None)));
        surge_pod =
            surge_pod.or((target > replicas).then(|| entry(set.pod_name(set.lowest(replicas).end), &leaves, None)));
        scale_up_to = scale_up_to.or((target > set.replicas).then_some(target));
    }
    going.extend(serving.map(|c| entry(c.member.name(), &c.motives, None)).chain(surge_pod));

    let staying = planner.members().filter(|member| going.iter().all(|entry| entry.pod != member.pod.name));
    let staying = staying.filter_map(|member| {
        let held_back = member.is_outdated().then(|| Reason::BelowPartition { pod: member.name() });
        Some((member.name(), planner.faults(member).into_iter().find_map(|fault| fault.futile).or(held_back)?))
    });
    Preview { staying: staying.collect(), going, scale_up_to }
}

/// Where a step stands, and whether its pod has been replaced. Its motives are true only of the pod that it began with.
fn standing(planner: &Planner<'_>, step: &Step) -> (String, bool) {
    let set = planner.set(&step.set);
    let pod = set.and_then(|set| set.pods.get(&step.ordinal));
    let replaced = pod.is_some_and(|pod| pod.uid != step.uid);
    let motives = set.and_then(|set| member(set, step.ordinal)).map(|now| planner.motives(now)).unwrap_or_default();
    let why = match (step.phase, pod) {
        (Phase::Undoing, _) => "its drain is being undone".into(),
        (_, None) if step.has_cause(Cause::ScaleDown) => "it is gone".into(),
        (_, None) => "it is gone, and its replacement has not been created yet".into(),
        (Phase::Draining, _) if !replaced => describe_all(&step.motives),
        _ if !replaced => "it is shutting down".into(),
        _ if !motives.is_empty() => format!("its replacement must go too: {}", describe_all(&motives)),
        (Phase::Soaking, Some(pod)) if pod.is_available(planner.seen.now) => "its replacement is soaking".into(),
        _ => "its replacement is not in service yet".into(),
    };
    (why, replaced)
}

fn describe_all(motives: &[Motive]) -> String {
    motives.iter().map(describe).collect::<Vec<String>>().join(", and ")
}
