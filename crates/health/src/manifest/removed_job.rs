//! How a Job ended, once its TTL has removed it and only its Events are left.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::Judgement;
use crate::event::WarningEvent;
use crate::object::{Field, Object, after};

/// The reasons with which the Job controller gives up.
const FAILURES: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes", "MaxFailedIndexesExceeded", "PodFailurePolicy"];
/// A short Job can finish before the rest of its deploy has been applied.
const ONE_DEPLOY: SignedDuration = SignedDuration::from_mins(1);

pub(super) fn judge(job: Object<'_>, events: &[Value], deployed_at: Option<Timestamp>) -> Option<Judgement> {
    let events = || events.iter().map(|event| WarningEvent(Object(event)));
    let of_name = || events().filter(|it| it.subject()["kind"] == "Job" && it.subject()["name"] == job.name());
    let is_end = |event: &WarningEvent<'_>| event.reason() == "Completed" || FAILURES.contains(&event.reason());
    // Times are in whole seconds, and in a tie a failure is the safe one to believe.
    let end = of_name().max_by_key(|event| (event.last_seen(), is_end(event), event.reason() != "Completed"));
    let end = end.filter(is_end).filter(|end| end.last_seen().map(|at| after(at, ONE_DEPLOY)) >= deployed_at)?;

    // The spec has gone with the Job. What is left of it is the images that the kubelet reported for its pods.
    let of_run = of_name().filter(|event| event.subject()["uid"] == end.subject()["uid"]);
    let last_pod = of_run.filter_map(|event| event.message().strip_prefix("Created pod: ")).next_back();
    let is_pull = |event: &WarningEvent<'_>| event.reason() == "Pulled" && event.subject()["name"].as_str() == last_pod;
    let pulls: Vec<_> = events().filter(is_pull).collect();
    let was_pulled = |image: &str| pulls.iter().any(|pull| pull.message().contains(&format!("{image}\"")));
    let containers = job.spec()["template"]["spec"]["containers"].items();
    if !pulls.is_empty() && !containers.iter().all(|container| was_pulled(container["image"].text())) {
        return None;
    }
    let judgement = match end.reason() {
        "Completed" => Judgement::ready("Complete", "it has completed"),
        reason => Judgement::failed(reason, end.message()),
    };
    // A deploy that is under way may be about to make it again.
    Some(Judgement { freshness_unproven: true, ..judgement }.noting("its TTL has removed it, so this is by its Events"))
}
