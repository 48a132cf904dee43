use crate::history::History;
use crate::state::ObjectState;
use crate::{Code, Finding};

/// How far the latest generation has come.
#[derive(Clone, Copy)]
enum GenerationStage<'a> {
    /// Work on it was reported, or it is older than the trace.
    Underway,
    /// The status has yet to say anything about it.
    Unanswered { before: &'a ObjectState },
    /// It reads as Ready, though no work was reported.
    Claimed { before: &'a ObjectState, claim: &'a ObjectState },
}

pub(crate) fn stale_ready(history: &History) -> Option<Finding> {
    if history.identity.only_counts_pods() {
        return None;
    }
    let mut stage = GenerationStage::Underway;
    for (previous, state) in history.changes() {
        if state.generation != previous.generation {
            stage = GenerationStage::Unanswered { before: previous };
        }
        stage = match stage {
            GenerationStage::Unanswered { before } if state.is_ready() => {
                GenerationStage::Claimed { before, claim: state }
            }
            GenerationStage::Unanswered { before } if state.behind || state.status == before.status => stage,
            GenerationStage::Claimed { claim, .. } if state.excused || state.target != claim.target => {
                GenerationStage::Underway
            }
            GenerationStage::Claimed { .. } if state.is_ready() => stage,
            GenerationStage::Claimed { before, claim } => return Some(finding(history, before, claim, state)),
            GenerationStage::Unanswered { .. } | GenerationStage::Underway => GenerationStage::Underway,
        };
    }
    None
}

fn finding(history: &History, before: &ObjectState, claim: &ObjectState, work: &ObjectState) -> Finding {
    let (note, remedy) = if claim.status == before.status {
        ("new spec, same status", "the status should carry observedGeneration")
    } else {
        ("new spec, no work reported", "observedGeneration should advance only with a status that describes it")
    };
    let message = format!(
        "read as Ready for {} before work on it had started, so a waiter can go on at once; {remedy}",
        claim.generation_in_words(),
    );
    let timeline = [
        history.moment(before, "before the change"),
        history.moment(claim, note),
        history.moment(work, format!("started work: {}", work.reason)),
    ];
    history.finding(Code::StaleReady, message, timeline)
}
