//! What a DockerRegistry adds to the verdict on a custom resource. It has no rule here, as Kyma's operator may run it.

use super::rollout_status::status_stale;
use super::secrets;
use crate::case::Case;
use crate::object::Object;
use crate::{Cause, Judgement, freshness};

/// The Deployment that tries a new configuration out of the Services.
const TRIAL: &str = "dockerregistry-trial";

pub(crate) fn refine(mut judgement: Judgement, registry: Object<'_>, case: Case<'_>) -> Judgement {
    drop_healthy_trial(&mut judgement.causes);
    let has_news = judgement.reason != freshness::NOT_OBSERVED && !freshness::is_blind(registry.condition("Stalled"));
    let Some(edit) = secrets::unseen_edit(registry, case).filter(|_| has_news) else {
        return secrets::qualify(judgement, registry, case);
    };
    let Judgement { available, recheck_at, pods, .. } = judgement;
    Judgement { available, recheck_at, pods, ..status_stale(registry, &edit) }
}

/// A gate keeps the pod on trial unready on purpose, so that explains nothing.
fn drop_healthy_trial(causes: &mut Vec<Cause>) {
    let is_on_trial = |cause: &Cause| cause.kind == "Pod" && cause.name.starts_with(TRIAL);
    let is_gated = |cause: &Cause| is_on_trial(cause) && cause.reason == "ReadinessGatesNotReady";
    if causes.iter().any(is_gated) && causes.iter().filter(|cause| is_on_trial(cause)).all(is_gated) {
        causes.retain(|cause| !cause.name.starts_with(TRIAL));
    }
}
