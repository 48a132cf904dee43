//! The result of `status` and `wait`. Its serialized form is a promise to scripts: add to it, never change it.

use std::cmp::Reverse;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::Value;
use trueup_cluster::{ReadError, Reference, Subject};
use trueup_health::{Judgement, Verdict};

use crate::judging::Judging;

/// The reason of a failure that only a wait can see.
pub const ROLLED_BACK: &str = "RolledBack";

/// The verdicts of one call.
#[derive(Debug, Default)]
pub struct VerdictReport {
    /// One per cluster. Files judged with `--local` count as one cluster with no context.
    pub clusters: Vec<ClusterReport>,
}

#[derive(Debug)]
pub struct ClusterReport {
    pub context: Option<String>,
    /// Where the objects were looked for, as the end of a sentence. The wrong place is the usual reason for finding none.
    pub place: String,
    pub items: Result<Vec<Item>, ReadError>,
    /// The objects whose annotation asks for that.
    pub left_out: Vec<Reference>,
    /// Whether to find nothing is success.
    pub may_be_empty: bool,
}

/// The verdict on one object.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub context: Option<String>,
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    #[serde(flatten)]
    pub judgement: Judgement,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<Log>,
    #[serde(skip)]
    pub instance: Instance,
}

/// What tells this object from an earlier one of its name, and where it belongs. Empty if it doesn't exist.
#[derive(Debug, Default)]
pub struct Instance {
    pub uid: String,
    pub generation: Option<i64>,
    pub created_at: Option<String>,
    pub owner_uids: Vec<String>,
}

/// The last lines of a container that crashed, or why they could not be had.
#[derive(Debug, Serialize)]
pub struct Log {
    pub pod: String,
    pub container: String,
    pub lines: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Ready = 0,
    Failed = 1,
    CouldNotJudge = 2,
    NotReady = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl VerdictReport {
    pub fn verdict(&self) -> Verdict {
        Verdict::worst(self.clusters.iter().map(ClusterReport::verdict))
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> + Clone {
        self.clusters.iter().flat_map(|cluster| cluster.items.iter().flatten())
    }

    pub fn exit(&self, allow_held: bool) -> Exit {
        match self.verdict() {
            _ if self.clusters.iter().any(|cluster| cluster.items.is_err()) => Exit::CouldNotJudge,
            Verdict::Failed => Exit::Failed,
            verdict if is_accepted(verdict, allow_held) => Exit::Ready,
            _ => Exit::NotReady,
        }
    }
}

pub fn is_accepted(verdict: Verdict, allow_held: bool) -> bool {
    verdict == Verdict::Ready || (allow_held && verdict == Verdict::Held)
}

impl ClusterReport {
    pub fn new(context: Option<&str>, items: Vec<Item>) -> Self {
        let context = context.map(str::to_owned);
        Self { context, place: String::new(), items: Ok(items), left_out: Vec::new(), may_be_empty: false }
    }

    pub fn failed(context: &str, error: ReadError) -> Self {
        Self { items: Err(error), ..Self::new(Some(context), Vec::new()) }
    }

    /// Judges `subjects`, which are among the `objects` of some files, as of now.
    pub fn of_files(subjects: &[Subject<'_>], objects: &[Value], judging: &Judging) -> Self {
        let (evidence, judge) = (objects.iter().collect(), judging.round());
        let items = subjects.iter().map(|subject| match subject {
            Subject::Present(object) => Item::of(None, object, judge(object, &evidence)),
            Subject::Absent(reference) | Subject::Unserved(reference) => {
                let message = format!("it does not exist{}", within(reference.namespace.as_deref()));
                Item::new(None, reference.clone(), Judgement::new(Verdict::Missing, "NotFound", message))
            }
        });
        let place = if objects.is_empty() { ": the input holds no object" } else { "" };
        Self { place: place.to_owned(), ..Self::new(None, items.collect()) }
    }

    pub fn verdict(&self) -> Verdict {
        let Ok(items) = &self.items else { return Verdict::Unknown };
        Verdict::worst(items.iter().map(Item::verdict).chain(self.may_be_empty.then_some(Verdict::Ready)))
    }

    /// Why there are no items, if there are none.
    pub fn problem(&self) -> Option<String> {
        let problem = match &self.items {
            Ok(items) if items.is_empty() => format!("nothing matches the selection{}", self.place),
            Ok(_) => return None,
            Err(ReadError::Forbidden(why)) => format!("{why}; `--exclude TYPE` leaves a type out"),
            Err(error) => error.to_string(),
        };
        Some(self.context.as_ref().map_or_else(|| problem.clone(), |context| format!("context {context}: {problem}")))
    }
}

pub fn within(namespace: Option<&str>) -> String {
    namespace.map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default()
}

impl Item {
    pub fn new(context: Option<&str>, reference: Reference, judgement: Judgement) -> Self {
        let Reference { api_version, kind, namespace, name } = reference;
        let (context, logs, instance) = (context.map(str::to_owned), Vec::new(), Instance::default());
        Self { context, api_version, kind, namespace, name, judgement, logs, instance }
    }

    pub fn of(context: Option<&str>, object: &Value, judgement: Judgement) -> Self {
        Self { instance: Instance::of(object), ..Self::new(context, Reference::of(object), judgement) }
    }

    /// A Job whose UID is its name.
    #[cfg(test)]
    pub fn example(name: &str, verdict: Verdict, message: &str) -> Self {
        let job = serde_json::json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "uid": name}});
        Self::of(None, &job, Judgement::new(verdict, "Limit", message))
    }

    pub fn verdict(&self) -> Verdict {
        self.judgement.verdict
    }

    /// Whether it is Ready, with no note that a person should see.
    pub fn is_plainly_ready(&self) -> bool {
        self.verdict() == Verdict::Ready && !matches!(&*self.judgement.reason, "NoPodsSelected" | "PodsNotRestarted")
    }

    /// Sorts what a person should see first before the rest.
    pub fn urgency(&self) -> impl Ord + use<> {
        (Reverse(self.verdict()), self.is_plainly_ready())
    }
}

impl Instance {
    fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let owners = metadata["ownerReferences"].as_array().into_iter().flatten();
        Self {
            uid: text(&metadata["uid"]).unwrap_or_default(),
            generation: metadata["generation"].as_i64(),
            created_at: text(&metadata["creationTimestamp"]),
            owner_uids: owners.filter_map(|owner| text(&owner["uid"])).collect(),
        }
    }
}
