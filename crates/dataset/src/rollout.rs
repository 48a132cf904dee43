//! The StatefulRollout that a data set amounts to.

use kube_core::{DynamicObject, ResourceExt};
use trueup_api::{Draining, DriverSpec, Duration, Journal, StatefulRolloutSpec};
use trueup_plan::{Compat, GuardShape, RolloutInput};

use crate::{
    autoscaler::desired_replicas,
    children::Children,
    resource::{DATA_SET_LABEL, Options, typed},
};

/// On a pod, with any value: replace it. We never set it, as our own mark would outlive its cause.
const DRAINING_ANNOTATION: &str = "operator.zalando.org/draining";
/// The bounds of a deadline, in seconds. The lower gives a node time to start, however few the retries.
const DEADLINES: (i64, i64) = (60, 365 * 24 * 3600);

/// `driver` moves the shards off a pod. Data sets of one search cluster take turns through that, and so have no peers.
pub fn rollout(data_set: &DynamicObject, children: &Children, options: &Options, driver: DriverSpec) -> RolloutInput {
    let name = data_set.name_any();
    let compat = Compat {
        guard: Some(GuardShape { name: name.clone(), labels: [(DATA_SET_LABEL.into(), name)].into() }),
        replace_annotation: Some(DRAINING_ANNOTATION),
        service_url: options.endpoint.clone(),
        reports_evictions: true,
    };
    RolloutInput { compat, ..RolloutInput::new(spec(data_set, children, options, driver)) }
}

fn spec(
    data_set: &DynamicObject,
    Children { obstacle, set_is_foreign, budget_is_foreign, .. }: &Children,
    options: &Options,
    driver: DriverSpec,
) -> Result<StatefulRolloutSpec, String> {
    let (outline, data_set) = (outline(&data_set.name_any(), options), typed(data_set)?);
    if *set_is_foreign {
        return Err("its StatefulSet is somebody else's".into());
    }
    let replicas = desired_replicas(&data_set).filter(|_| obstacle.is_none());
    let draining = data_set.spec.experimental.and_then(|experimental| experimental.draining).unwrap_or_default();
    let journal = data_set.status.map(|status| status.journal).unwrap_or_default();
    Ok(StatefulRolloutSpec {
        // The pods are still counted and guarded, but none goes for the sake of a spec that is not the latest.
        paused: obstacle.is_some(),
        replicas,
        surge: replicas.is_some(),
        guard_evictions: !budget_is_foreign,
        progress_deadline: deadline(&draining, &journal, outline.progress_deadline),
        driver: (!data_set.spec.skip_draining).then_some(driver),
        ..outline
    })
}

/// What every data set has in common, as a rollout.
pub fn outline(name: &str, options: &Options) -> StatefulRolloutSpec {
    StatefulRolloutSpec {
        stateful_sets: vec![name.into()],
        preferred_nodes: options.preferred_nodes.clone(),
        guard_evictions: true,
        ..StatefulRolloutSpec::default()
    }
}

/// One large shard can take hours to move, so moving shards, ours or another data set's, get as long as es-operator
/// would have given a drain. Nothing else deserves so long a wait.
fn deadline(draining: &Draining, journal: &Journal, usual: Duration) -> Duration {
    let wait = draining.maximum_wait_time_duration_seconds.max(draining.minimum_wait_time_duration_seconds);
    let seconds = i64::try_from(wait.saturating_mul(draining.max_retries.into())).unwrap_or(i64::MAX);
    let waits_for_shards = journal.steps.iter().any(|step| step.remaining.is_some())
        || journal.waiting.as_ref().is_some_and(|waiting| waiting.behind.is_some());
    let longest = if waits_for_shards { DEADLINES.1 } else { usual.0.as_secs() };
    Duration::from_secs(seconds.min(longest).max(DEADLINES.0))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn deadline_of(max_retries: u32, wait: u64, journal: &Value) -> String {
        let draining = Draining { max_retries, maximum_wait_time_duration_seconds: wait, ..Draining::default() };
        deadline(&draining, &from_value(journal.clone()).unwrap(), Duration::from_secs(600)).to_string()
    }

    #[test]
    fn only_moving_shards_get_the_long_deadline_and_it_has_bounds() {
        let since = "2026-03-01T10:00:00Z";
        let draining = |remaining: Option<u64>| {
            json!({"steps": [{
                "set": "hot", "ordinal": 0, "pod": "hot-0", "uid": "1", "motives": [], "standing": "Serving",
                "phase": "Draining", "since": since, "remaining": remaining,
            }]})
        };
        let (moving, stuck) = (draining(Some(3)), draining(None));
        let queued = json!({"waiting": {"since": since, "available": 1, "behind": "warm"}});
        assert_eq!([&moving, &queued, &stuck].map(|it| deadline_of(999, 30, it)), ["8h19m30s", "8h19m30s", "10m"]);
        assert_eq!([&moving, &stuck].map(|it| deadline_of(0, 30, it)), ["1m", "1m"]);
        assert_eq!(deadline_of(u32::MAX, u64::MAX, &moving), "8760h");
    }
}
