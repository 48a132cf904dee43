//! Whether a status describes the current spec.

use crate::Judgement;
use crate::condition::Condition;
use crate::object::{Field, Object};

/// The generation that the status says it describes, if it says so.
pub(crate) fn observed_generation(object: Object<'_>) -> Option<i64> {
    let observed = &object.status()["observedGeneration"];
    // A string may be a hash that happens to be all digits. A generation is never ahead of the object's own.
    observed.as_i64().or_else(|| observed.integer().filter(|number| Some(*number) <= object.generation()))
}

/// The verdict on an object whose status, or a part of it, describes another generation.
pub(crate) fn stale(object: Object<'_>, observed: Option<i64>) -> Option<Judgement> {
    let (generation, observed) = object.generation().zip(observed)?;
    let message = match observed {
        _ if observed == generation => return None,
        ..=0 => format!("its controller has not seen generation {generation} yet"),
        _ => format!("the status is stale: it describes generation {observed}, and the spec is at {generation}"),
    };
    Some(Judgement::progressing(NOT_OBSERVED, message))
}

/// The verdict on an object whose controller always states the generation it has seen, if that is not the current one.
pub(crate) fn unobserved(object: Object<'_>) -> Option<Judgement> {
    match (observed_generation(object).unwrap_or(0), object.generation()) {
        (observed @ 1.., _) => stale(object, Some(observed)),
        (_, None) if object.status().is_null() => Some(no_status()),
        _ => Some(Judgement::progressing(NOT_OBSERVED, "its controller has not seen it yet")),
    }
}

/// The verdict on a manifest that has never been through an API server.
pub(crate) fn no_status() -> Judgement {
    Judgement::unknown("NoStatus", "it has no status; judge the object in the cluster, not its manifest")
}

pub(crate) const NOT_OBSERVED: &str = "GenerationNotObserved";

/// With a spec that it cannot use, or a request that fails, trueup's operator cannot record what it has seen.
pub(crate) fn is_blind(stalled: Condition<'_>) -> bool {
    matches!(stalled.reason(), "InvalidSpec" | "RequestFailed")
}
