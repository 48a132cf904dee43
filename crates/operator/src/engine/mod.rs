//! The one rollout engine. A controller says what to roll, as an [`Assignment`]; the engine observes, carries out what
//! the planner decides, and returns the outcome for the controller to report.

mod budgets;
mod execute;
mod guard;
mod namespace;
mod observe;
mod placement;
mod pods;
mod policy;
mod scheduling;
pub mod sets;

use std::collections::BTreeMap;

pub use guard::{GuardShape, POD_NAME_LABEL};
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject},
};
pub use observe::Reading;
use serde::Deserialize;
use trueup_api::{Conditions, Journal, StatefulRolloutSpec};
use trueup_health::Grace;
use trueup_plan::{Action, Answer, Outcome, Peer, Plan, plan};

use crate::{ApiError, Kube, mirror::Reader, progress::Progress};

/// Others can change the cluster as fast as we read it. A pass gives way after this many readings, and starts anew.
const MAX_READINGS: usize = 200;

/// A resource whose pods the engine rolls.
pub trait Subject: Sync {
    /// Reads the resource live. Nothing, if it is gone.
    fn read(&self) -> impl Future<Output = Result<Option<Assignment>, ApiError>> + Send;

    /// The kind and name of another resource that claims this StatefulSet.
    fn rival(&self, set: &kube::api::ObjectMeta) -> Option<String>;

    /// Its mirror, if the watches keep one.
    fn mirror(&self) -> Option<Reader<'_>> {
        None
    }
}

pub struct Assignment {
    /// The resource. It carries the annotations and the finalizer, and owns the guard budget.
    pub owner: DynamicObject,
    pub kind: ApiResource,
    /// What it asks for, or why that makes no sense.
    pub spec: Result<StatefulRolloutSpec, String>,
    /// The counts that the resource owns, by set, where spec.replicas cannot say them as there are several.
    pub replicas: BTreeMap<String, u32>,
    pub journal: Journal,
    pub peers: Vec<Peer>,
    pub dialect: Dialect,
}

/// Where a resource of another project has to look as it did there.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub guard: Option<GuardShape>,
    /// A pod that carries this annotation is replaced.
    pub replace_annotation: Option<&'static str>,
    /// The base URL to call in place of the driver's Service. It must come from the operator's flags.
    pub service_url: Option<String>,
}

impl Assignment {
    fn namespace(&self) -> String {
        self.owner.namespace().unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct Engine {
    pub kube: Kube,
    pub grace: Grace,
}

impl Engine {
    /// Does all that can be done without waiting. Returns the last reading and the outcome, or nothing if the resource
    /// is gone or a watch is about to bring another pass.
    pub async fn pass(&self, subject: &impl Subject) -> Result<Option<(Reading, Outcome)>, ApiError> {
        let Some(reading) = self.observe(subject).await? else { return Ok(None) };
        self.pass_from(subject, reading).await
    }

    /// The same, from a live reading that has just been made.
    pub async fn pass_from(
        &self,
        subject: &impl Subject,
        mut reading: Reading,
    ) -> Result<Option<(Reading, Outcome)>, ApiError> {
        let mut readings = 1;
        while readings < MAX_READINGS {
            let action = match plan(&reading.snapshot) {
                Plan::Report(outcome) => return Ok(Some((reading, *outcome))),
                Plan::Act(action) => action,
            };
            let must_observe = action == Action::Observe || action.changes_cluster();
            for action in action.into_requests() {
                let answer = match (&action, subject.mirror()) {
                    // If the watch has missed one, the eviction is refused.
                    (Action::CheckBudgets(_), Some(mirror)) if !mirror.may_have_budgets() => Answer::Yes,
                    _ => self.perform(&reading, &action).await,
                };
                tracing::debug!(?action, ?answer);
                if let (Action::Evict { pod, .. }, Answer::Yes, Some(mirror)) = (&action, &answer, subject.mirror()) {
                    mirror.removed(pod);
                    return Ok(None);
                }
                reading.snapshot.learn(action, answer);
            }
            reading.snapshot.now = jiff::Timestamp::now();
            if must_observe {
                let Some(fresh) = self.observe(subject).await? else { return Ok(None) };
                reading.refresh(fresh);
                readings += 1;
            }
        }
        Err(ApiError::new("finish a pass".into(), "the cluster kept changing under it".into()))
    }

    /// For a controller that has taken its time since a pass came out Ready: whether the pods have changed meanwhile, so
    /// that it must not turn Ready. The watches then bring another pass.
    pub async fn is_ready_no_longer(&self, subject: &impl Subject, reading: &Reading) -> Result<bool, ApiError> {
        let stored = Conditions::deserialize(&reading.assignment.owner.data["status"]).unwrap_or_default();
        if stored.is_true("Ready") {
            return Ok(false);
        }
        let sets = |reading: &Reading| Progress::of(&reading.snapshot).sets;
        Ok(self.observe(subject).await?.is_none_or(|fresh| sets(&fresh) != sets(reading)))
    }

    /// What a pass would come to if the driver had no objection, up to its first change. Changes and calls nothing.
    pub async fn rehearse(&self, reading: &mut Reading) -> Option<Outcome> {
        loop {
            let (action, answer) = match plan(&reading.snapshot) {
                Plan::Report(outcome) => return Some(*outcome),
                Plan::Act(action @ Action::CheckBudgets(_)) => {
                    let answer = self.perform(reading, &action).await;
                    (action, answer)
                }
                Plan::Act(action @ Action::Call(_)) => (action, Answer::Yes),
                Plan::Act(_) => return None,
            };
            reading.snapshot.learn(action, answer);
        }
    }
}
