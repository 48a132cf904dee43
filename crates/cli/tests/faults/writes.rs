//! Finding "the seventh write" again, in a run that doesn't make quite the same writes as the clean one.

use std::{collections::BTreeMap, fmt};

use serde_json::Value;
use trueup_testkit::{Answered, Caught, Interception, Object, Proxy, Sent};

use super::story::Story;

/// The writes that succeeded in each story's clean run.
pub type Scripts = BTreeMap<Story, Vec<Write>>;

/// What a write does, leaving out times, UIDs and wording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    Status(String),
    /// The condition that tells Helm of the rollout.
    SetStatus(String),
    Finalizers(String),
    /// A change to the annotations or managed fields of a pod or a set.
    Metadata(String),
    /// An eviction, a deletion, or a lower count.
    Removal(String),
}

impl Write {
    fn of(sent: &Sent) -> Self {
        let body = sent.json();
        match (sent.resource(), sent.subresource()) {
            ("statefulrollouts", "status") => Self::Status(gist(&body)),
            ("statefulrollouts", _) => Self::Finalizers(body["metadata"]["finalizers"].to_string()),
            ("statefulsets", "status") => Self::SetStatus(body["status"]["conditions"][0]["reason"].to_string()),
            (resource, "") if body["metadata"].is_object() => Self::Metadata(format!("{resource}/{}", sent.name())),
            (resource, subresource) => Self::Removal(format!("{resource}/{}/{subresource}", sent.name())),
        }
    }
}

fn gist(rollout: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let status = &rollout["status"];
    let steps = status["journal"]["steps"].as_array().into_iter().flatten().map(|step| {
        let owing = if step["debts"].is_null() { "" } else { ", undo owed" };
        format!(", {} {}{owing}", text(&step["pod"]), text(&step["phase"]))
    });
    let (ready, updated) = (text(&rollout.condition("Ready")["status"]), &status["updatedReplicas"]);
    format!("Ready={ready}, {updated} updated{}", steps.collect::<String>())
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(gist) => write!(f, "status: {gist}"),
            Self::SetStatus(reason) => write!(f, "set's status: {reason}"),
            Self::Finalizers(list) => write!(f, "finalizers: {list}"),
            Self::Metadata(path) => write!(f, "metadata: {path}"),
            Self::Removal(path) => write!(f, "removal: {path}"),
        }
    }
}

/// Follows a run's writes, and lets each through until it comes to the one that is wanted.
pub struct Follower {
    interception: Interception,
    pub stored: Vec<Write>,
}

impl Follower {
    /// Nothing reads an Event back, and a Lease is no part of a rollout.
    pub fn new(proxy: &Proxy) -> Self {
        let interception = proxy.intercept(|sent| sent.is_write() && !sent.is_lease() && sent.resource() != "events");
        Self { interception, stored: Vec::new() }
    }

    /// Stops the script's write of this number before the API server sees it.
    pub async fn before(&mut self, script: &[Write], number: usize) -> Caught {
        loop {
            let caught = self.interception.next().await;
            let write = Write::of(&caught.sent);
            if is_due(script, number, &self.stored, &write) {
                return caught;
            }
            let answered = caught.forward().await;
            self.stored.extend(answered.is_success().then_some(write));
            answered.deliver();
        }
    }

    /// Stops that write once it has succeeded, before the operator hears of it.
    pub async fn after(&mut self, script: &[Write], number: usize) -> Answered {
        loop {
            let answered = self.before(script, number).await.forward().await;
            if answered.is_success() {
                return answered;
            }
            answered.deliver();
        }
    }
}

/// Whether `next` is the script's write of this number, or a later one because the run has skipped that.
fn is_due(script: &[Write], number: usize, stored: &[Write], next: &Write) -> bool {
    let repeats = stored.iter().filter(|write| *write == next).count();
    let place = script.iter().zip(1..).filter(|(write, _)| *write == next).nth(repeats).map(|(_, place)| place);
    // Every run makes the last write, but perhaps fewer times than the clean one did.
    place.is_some_and(|place| place >= number) || script.last() == Some(next)
}

#[test]
fn a_write_is_found_again_whether_the_run_adds_writes_or_skips_them() {
    let writes = |letters: &str| letters.chars().map(|letter| Write::Status(letter.into())).collect::<Vec<_>>();
    let strikes = |number, run: &str| {
        let run = writes(run);
        (0..run.len()).find(|&at| is_due(&writes("abbcbd"), number, &run[..at], &run[at]))
    };
    assert_eq!((1..=6).map(|number| strikes(number, "abbcbd")).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5].map(Some));
    assert_eq!(strikes(4, "axabbcbd"), Some(5));
    assert_eq!(strikes(3, "abcbd"), Some(2));
    assert!(is_due(&writes("abb"), 3, &writes("a"), &writes("b")[0]));
}
