//! A pass's Events, under the reasons that es-operator's users know. Those that it has no reason for keep ours.

use trueup_api::{Cause, Journal, Phase, Step};
use trueup_plan::{Action, Answer, Call, Outcome, Snapshot, describe};
use trueup_reconcile::Event;

/// `earlier` is the set's count before the pass.
pub fn translate(snapshot: &Snapshot, outcome: &Outcome, earlier: Option<u64>) -> Vec<Event> {
    let was_draining = |step: &Step| replacements(&snapshot.journal, Phase::Draining).any(|old| old.uid == step.uid);
    let gone = replacements(&outcome.journal, Phase::Removed).chain(replacements(&outcome.journal, Phase::Soaking));
    let removals = gone.filter(|step| was_draining(step)).flat_map(|step| removal(snapshot, step));
    let starts = replacements(&outcome.journal, Phase::Draining).filter(|step| !was_draining(step)).map(start);
    let others = outcome.events.iter().filter_map(|event| {
        let reason = match event.reason {
            // Told from the journal instead. A scale-down shows only as a change of the count.
            "StepStarted" | "PodRemoved" => return None,
            "Scaled" if has_added_extra_pod(snapshot, earlier) => "ScaledStatefulSet",
            "Scaled" => "ChangingReplicas",
            reason => reason,
        };
        Some(Event { reason, ..event.clone() })
    });
    removals.chain(others).chain(starts).collect()
}

fn replacements(journal: &Journal, phase: Phase) -> impl Iterator<Item = &Step> {
    journal.steps.iter().filter(move |step| step.phase == phase && !step.has_cause(Cause::ScaleDown))
}

fn has_added_extra_pod(snapshot: &Snapshot, earlier: Option<u64>) -> bool {
    let Some((set, wanted)) = snapshot.sets.first().zip(snapshot.policy.replicas.values().copied().next()) else {
        return false;
    };
    set.replicas > wanted && earlier.is_none_or(|earlier| earlier < set.replicas.into())
}

fn start(step: &Step) -> Event {
    let why: Vec<String> = step.motives.iter().map(describe).collect();
    event("DrainingPod", format!("Replacing pod {}: {}", step.pod, why.join(", and ")))
}

/// Only what this pass did itself is claimed: the pod may have gone by another's hand.
fn removal(snapshot: &Snapshot, step: &Step) -> Vec<Event> {
    let done = || snapshot.answers.iter().filter(|(_, answer)| *answer == Answer::Yes).map(|(action, _)| action);
    if !done()
        .any(|action| matches!(action, Action::Evict { pod, .. } | Action::Delete { pod, .. } if pod.uid == step.uid))
    {
        return vec![event("DeletedPod", format!("Pod {} has gone", step.pod))];
    }
    let is_its_drain = |action: &Action| matches!(action, Action::Call(Call::Drain { pod, .. }) if pod.uid == step.uid);
    let drain = match snapshot.answers.iter().rfind(|(action, _)| is_its_drain(action)) {
        Some((_, Answer::Yes)) => "holds no shard",
        Some((_, Answer::Caution(_))) => "holds only shards that have a started copy elsewhere",
        _ => "goes without a drain",
    };
    vec![
        event("DrainedPod", format!("Pod {} {drain}", step.pod)),
        event("DeletingPod", format!("Removing pod {}", step.pod)),
        event("DeletedPod", format!("Removed pod {}", step.pod)),
    ]
}

fn event(reason: &'static str, message: String) -> Event {
    Event { reason, message, warning: false }
}
