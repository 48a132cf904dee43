//! What the checks need to know about one state of one object.

use jiff::Timestamp;
use serde_json::Value;
use trueup_health::{Evidence, Judge, Verdict};

use crate::fingerprint::{Fingerprint, hash};

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent fact")]
pub(crate) struct ObjectState {
    pub version: Option<u64>,
    pub time: Option<Timestamp>,
    pub deleted: bool,
    pub generation: Option<i64>,
    /// Whether the status describes an earlier generation, and says so.
    pub behind: bool,
    /// A hash of what the object works towards, beside its generation.
    pub target: u64,
    pub verdict: Verdict,
    pub reason: String,
    /// Whether leaving Ready for this state tells of an event, and so is no fault of the status.
    pub excused: bool,
    /// Whether trueup is moving a pod to another node, which no change of spec has asked for.
    pub moving: bool,
    pub ready_pods: u64,
    pub status: Fingerprint,
    /// A hash of everything but the resource version.
    pub content: u64,
}

impl ObjectState {
    pub fn read(object: &Value, deleted: bool, judge: &Judge) -> Self {
        let (metadata, status) = (&object["metadata"], &object["status"]);
        let time = newest_time(object);
        // Without evidence: the question is what the object itself tells its reader.
        let judgement = judge.judge(object, &Evidence::new(), time.unwrap_or_default());
        let generation = metadata["generation"].as_i64();

        let degraded = judgement.reason == "Degraded" || says_degraded(status);

        Self {
            version: text(&metadata["resourceVersion"]).parse().ok(),
            time,
            deleted,
            generation,
            behind: status["observedGeneration"].as_i64().is_some_and(|observed| Some(observed) < generation),
            target: target(object),
            verdict: judgement.verdict,
            reason: judgement.reason,
            excused: degraded || matches!(judgement.verdict, Verdict::Held | Verdict::Terminating),
            moving: moves_a_pod(status),
            ready_pods: status["readyReplicas"].as_u64().or(status["numberReady"].as_u64()).unwrap_or(0),
            status: Fingerprint::of(status),
            content: content(object),
        }
    }

    pub fn is_ready(&self) -> bool {
        self.verdict == Verdict::Ready && !self.deleted
    }

    /// One goal is one piece of work: Ready should leave for it once, and return once.
    pub fn goal(&self) -> (Option<i64>, u64) {
        (self.generation, self.target)
    }

    /// "generation 2", for a message.
    pub fn generation_in_words(&self) -> String {
        self.generation.map_or("one spec".into(), |generation| format!("generation {generation}"))
    }
}

pub(crate) fn is_rollout(object: &Value) -> bool {
    object["kind"] == "StatefulRollout" && text(&object["apiVersion"]).starts_with("trueup.dev/")
}

/// A StatefulRollout gets new work with no new generation: when one of its sets is edited, and on `trueup retry`.
fn target(object: &Value) -> u64 {
    let status = &object["status"];
    let sets = items(&status["statefulSets"]).iter();
    let sets: Vec<_> = sets.map(|set| (text(&set["uid"]), set["generation"].as_i64())).collect();
    let revisions = items(&status["statefulSets"]).iter().chain([status]).map(|set| text(&set["updateRevision"]));
    // So does a data set, with each step of its autoscaler.
    let steps = ["lastScaleUpEnded", "lastScaleDownEnded"].map(|field| text(&status[field]));
    hash((sets, revisions.collect::<Vec<_>>(), steps, text(&object["metadata"]["annotations"]["trueup.dev/retry"])))
}

/// Some controllers append conditions, so it is the latest Ready that counts, wherever it is listed.
fn says_degraded(status: &Value) -> bool {
    let ready = items(&status["conditions"]).iter().filter(|condition| condition["type"] == "Ready");
    let since = |ready: &Value| text(&ready["lastTransitionTime"]).parse::<Timestamp>().ok();
    ready.map(|ready| (since(ready), ready["reason"] == "Degraded")).max().is_some_and(|(_, degraded)| degraded)
}

fn moves_a_pod(status: &Value) -> bool {
    let is_placement = |motive: &Value| matches!(text(&motive["cause"]), "Cordoned" | "NotPreferred" | "Requested");
    let mut motives = items(&status["journal"]["steps"]).iter().map(|step| items(&step["motives"]));
    motives.any(|motives| !motives.is_empty() && motives.iter().all(is_placement))
}

fn content(object: &Value) -> u64 {
    let fields = |value| Value::as_object(value).into_iter().flatten();
    let metadata = fields(&object["metadata"]).filter(|(field, _)| *field != "resourceVersion");
    hash(fields(object).filter(|(field, _)| *field != "metadata").chain(metadata).collect::<Vec<_>>())
}

/// Only fields that record the past count: a status can also hold an expiry or a next run.
fn newest_time(object: &Value) -> Option<Timestamp> {
    let metadata = &object["metadata"];
    let writes = items(&metadata["managedFields"]).iter().map(|entry| &entry["time"]);
    let conditions = items(&object["status"]["conditions"]).iter().flat_map(|condition| {
        ["lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime"].map(|field| &condition[field])
    });
    writes
        .chain(conditions)
        .chain([&metadata["creationTimestamp"]])
        .filter_map(|time| time.as_str()?.parse().ok())
        .max()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
