use serde_json::Value;

use super::BuiltInKind;
use crate::case::Case;
use crate::condition::Condition;
use crate::object::{Field, Object, after};
use crate::{Cause, Judgement, Related, freshness};

pub(super) const KINDS: &[BuiltInKind] =
    &[BuiltInKind::new(&["autoscaling"], "HorizontalPodAutoscaler", judge).reading(&[Related::Event])];

/// `autoscaling/v1` has no field for conditions, and carries them here.
const V1_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";

fn judge<'a>(autoscaler: Object<'a>, case: Case<'a>) -> Judgement {
    let observed = freshness::observed_generation(autoscaler);
    if let Some(stale) = freshness::stale(autoscaler, observed) {
        return stale;
    }
    let annotated: Value = serde_json::from_str(autoscaler.annotation(V1_CONDITIONS)).unwrap_or_default();
    let conditions = autoscaler.status().get("conditions").unwrap_or(&annotated).items();
    let (able, active) = (Condition::latest(conditions, "AbleToScale"), Condition::latest(conditions, "ScalingActive"));
    let misconfigured = |condition: Condition<'_>| {
        let fatal_at = condition.since().map(|since| after(since, case.grace.start_error));
        let (reason, message) = (condition.reason(), condition.message_or("it cannot scale its target"));
        // Its controller looks only every 15 seconds, so the condition outlasts the fix.
        let warning = case.index().warnings(autoscaler).into_iter().find(|warning| warning.reason() == reason);
        let latest_attempt =
            warning.map(|seen| Cause { seen_at: seen.last_seen(), ..Cause::new(autoscaler, reason, message) });
        Judgement {
            causes: latest_attempt.into_iter().collect(),
            ..Judgement::failing(reason, message, fatal_at, case.now)
        }
    };

    let judgement = match (able.reason(), active.reason()) {
        (reason, _) if able.is_false() && reason.starts_with("Failed") => misconfigured(able),
        (_, "InvalidSelector" | "AmbiguousSelector") => misconfigured(active),
        (_, "ScalingDisabled") => Judgement::ready("ScalingDisabled", "it is idle, as its target is scaled to zero"),
        // Metrics are absent for a while after every start and every hiccup of their server.
        _ if active.is_false() => {
            Judgement::progressing(active.reason_or("ScalingInactive"), active.message_or("it has no metrics"))
        }
        _ if active.is_true() && !able.is_absent() || able.is_true() && able.reason() != "SucceededGetScale" => {
            let limited = Condition::latest(conditions, "ScalingLimited");
            Judgement::ready("ScalingActive", "it controls its target's scale").noting(if limited.is_true() {
                limited.message()
            } else {
                ""
            })
        }
        _ => Judgement::progressing("ScalingInactive", "it has not computed a scale yet"),
    };
    Judgement { freshness_unproven: observed.is_none(), ..judgement }
}
