//! Running jobs. A pod stays until the status has its result, and so is the record of that meanwhile.

use std::collections::BTreeSet;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube_core::{ApiResource, DynamicObject, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use trueup_health::{Evidence, Judge, Verdict};
use trueup_reconcile::{Io, Name, Read, Write};

use crate::{
    cluster::Cluster,
    flow::Flow,
    manifests::job::{COMPONENT, Job, WRITER},
};

/// What a program says as it ends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Outcome {
    pub failure: Option<String>,
    /// Whether that may go away unaided.
    pub is_transient: bool,
    pub backup: Option<String>,
    pub timeline: Option<u32>,
    /// Of the backup once restored, in bytes.
    pub size: u64,
    pub has_bad_pages: bool,
    pub database: Option<String>,
    /// Of the collations that it was asked about.
    pub versions: Vec<Option<String>>,
    #[serde(skip)]
    pub ended: Option<Timestamp>,
}

impl Outcome {
    fn failed(why: String) -> Self {
        Self { failure: Some(why), ..Self::default() }
    }
}

pub enum Progress {
    Running {
        pod: String,
    },
    /// The pod is being deleted, as when its node is drained. Once it has gone, another takes its place.
    Interrupted {
        pod: String,
    },
    Ended(Outcome),
}

pub struct Jobs<'a> {
    cluster: &'a Cluster,
    judge: &'a Judge,
    now: Timestamp,
    /// The part of the dynamic configuration that the spec gave.
    config: &'a Value,
    pods: &'a [DynamicObject],
    in_use: BTreeSet<String>,
}

impl<'a> Jobs<'a> {
    pub fn new(cluster: &'a Cluster, judge: &'a Judge, config: &'a Value, now: Timestamp) -> Self {
        Self { cluster, judge, now, config, pods: &[], in_use: BTreeSet::new() }
    }

    pub fn read<'io: 'a>(&mut self, io: &mut Io<'io>) -> Flow<()> {
        let selector = self.cluster.labels_of(COMPONENT);
        self.pods = io.list(Read::all::<Pod>(&self.cluster.name.namespace).labels(selector).watched())?;
        Ok(())
    }

    /// A pod that still mounts a member's volumes.
    pub fn writer(&self) -> Option<String> {
        self.pods.iter().find(|pod| pod.labels().contains_key(WRITER)).map(ResourceExt::name_any)
    }

    /// Starts the job, unless it has a pod.
    pub fn run(&mut self, io: &mut Io<'_>, job: Job<'_>) -> Flow<Progress> {
        let name = job.name(self.cluster);
        self.in_use.insert(name.clone());
        let Some(pod) = self.pods.iter().find(|pod| pod.name_any() == name) else {
            let pod = job.pod(self.cluster, self.config);
            if let Some(writer) = self.writer().filter(|_| pod["metadata"]["labels"][WRITER].is_string()) {
                return Ok(Progress::Interrupted { pod: writer });
            }
            return match io.try_write(Write::Create(pod))? {
                // A quota or a rule of admission must not keep the rest of the cluster from being looked after.
                Err(error) if error.is_refusal() => {
                    Ok(Progress::Ended(Outcome::failed(format!("trueup could not create pod {name}: {}", error.why))))
                }
                Err(error) => Err(error.into()),
                Ok(_) => Ok(Progress::Running { pod: name }),
            };
        };
        if pod.metadata.deletion_timestamp.is_some() {
            return Ok(Progress::Interrupted { pod: name });
        }
        if let Some(outcome) = outcome(&pod.data["status"]) {
            return Ok(Progress::Ended(outcome));
        }
        let judgement = self.judge.judge(&json!(pod), &Evidence::new(), self.now);
        Ok(match judgement.verdict {
            Verdict::Failed => Progress::Ended(Outcome::failed(format!("pod {name}: {}", judgement.message))),
            _ => Progress::Running { pod: name },
        })
    }

    /// Has the job that was run last under this name begin again.
    pub fn forget(&mut self, name: &str) {
        self.in_use.remove(name);
    }

    /// Deletes the pods that this pass has had no use for.
    pub fn sweep(self, io: &mut Io<'_>) -> Flow<()> {
        let is_left = |pod: &&DynamicObject| !self.in_use.contains(&pod.name_any());
        for pod in self.pods.iter().filter(is_left).filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            io.write(Write::delete(&ApiResource::erase::<Pod>(&()), &Name::of(&pod.metadata), pod.uid().as_deref()))?;
        }
        Ok(())
    }
}

/// It goes by the container, as a mesh's sidecar would keep the pod running.
fn outcome(status: &Value) -> Option<Outcome> {
    if let Some(reason) = status["reason"].as_str().filter(|_| status["phase"] == "Failed") {
        let why = format!("its pod was stopped: {reason}: {}", status["message"].as_str().unwrap_or_default());
        return Some(Outcome { is_transient: true, ..Outcome::failed(why) });
    }
    let container = status["containerStatuses"].as_array()?.iter().find(|container| container["name"] == COMPONENT)?;
    let ended = &container["state"]["terminated"];
    let (code, message) = (ended["exitCode"].as_i64()?, ended["message"].as_str().unwrap_or_default());
    let outcome = match serde_json::from_str::<Outcome>(message) {
        Ok(outcome) if outcome.failure.is_some() == (code != 0) => outcome,
        _ if ended["reason"] == "OOMKilled" => Outcome::failed("its pod ran out of memory".into()),
        _ => {
            let last = message.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
            Outcome::failed(format!("its pod ended with exit code {code}: {last}"))
        }
    };
    Some(Outcome { ended: ended["finishedAt"].as_str().and_then(|time| time.parse().ok()), ..outcome })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_that_says_so_has_succeeded() {
        let failure = |code: i32, message: &str| {
            let state = json!({"terminated": {"exitCode": code, "message": message}});
            outcome(&json!({"containerStatuses": [{"name": COMPONENT, "state": state}]})).unwrap().failure
        };
        assert_eq!(failure(0, r#"{"backup": "b"}"#), None);
        assert_eq!(failure(1, r#"{"failure": "why"}"#).unwrap(), "why");
        assert_eq!(failure(1, "Traceback\nKeyError: 'a'\n").unwrap(), "its pod ended with exit code 1: KeyError: 'a'");
        assert!(failure(0, "").is_some() && failure(137, "{}").is_some());
        assert_eq!(outcome(&json!({"containerStatuses": [{"name": COMPONENT, "state": {"running": {}}}]})), None);
    }
}
