//! What a pass has found, before it becomes a status.

use jiff::{SignedDuration, Timestamp};
use kube_core::DynamicObject;
use serde::Deserialize;
use serde_json::Value;
use trueup_api::{Conditions, Duration, Explanation, OwnCondition};

use crate::ApiError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    Progressing,
    /// Waits for a person, as asked.
    Held,
    /// Won't get there unaided.
    Stalled,
}

/// A Kubernetes Event about the resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub reason: &'static str,
    pub message: String,
    pub warning: bool,
}

pub struct Report {
    pub state: State,
    pub explanation: Explanation,
    /// Whether the resource fell out of Ready with no work to do.
    pub degraded: bool,
    /// Whether it serves right now, if that is known.
    pub available: Option<bool>,
    /// Conditions that are False but leave it Ready, by type.
    pub warnings: Vec<(&'static str, Explanation)>,
    /// Conditions of its kind alone, such as those of an operator that we stand in for.
    pub own_conditions: Vec<OwnCondition>,
    /// Whether the stored conditions stay, if they are of other types than those here.
    pub is_partial: bool,
    /// The rest of the status.
    pub fields: Value,
    /// To publish once the status is stored.
    pub events: Vec<Event>,
    /// When to look again even if no watch says so.
    pub wake_at: Option<Timestamp>,
}

impl Report {
    pub fn new(state: State, explanation: Explanation, fields: Value) -> Self {
        let (degraded, available, warnings, own_conditions, is_partial, events, wake_at) = Default::default();
        Self { state, explanation, degraded, available, warnings, own_conditions, is_partial, fields, events, wake_at }
    }

    /// For a resource that could not be observed. What its status said before is kept, above all the journal.
    pub fn failure(resource: &DynamicObject, error: &ApiError) -> Self {
        let explanation = Explanation { reason: "RequestFailed".into(), message: error.to_string() };
        Self::new(State::Stalled, explanation, resource.data["status"].clone())
    }

    /// For a resource that is no longer Ready, and of which nothing else is known yet.
    pub fn degraded(resource: &DynamicObject, why: Explanation) -> Self {
        let status = &resource.data["status"];
        let available = Conditions::deserialize(status).ok().map(|stored| stored.is_true("Available"));
        Self { degraded: true, available, is_partial: true, ..Self::new(State::Progressing, why, status.clone()) }
    }

    /// Has the next pass come no later than this.
    pub fn wake_by(&mut self, at: Option<Timestamp>) {
        self.wake_at = self.wake_at.into_iter().chain(at).min();
    }

    /// Gives this as the reason why the resource is not Ready.
    pub fn block(&mut self, Blocker { explanation, is_stalled }: Blocker) {
        (self.state, self.explanation) = (if is_stalled { State::Stalled } else { State::Progressing }, explanation);
    }
}

/// What keeps a resource from being Ready, besides its pods.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub explanation: Explanation,
    /// Whether it won't end unaided.
    pub is_stalled: bool,
}

impl Blocker {
    pub fn wait(reason: &str, message: String) -> Self {
        Self { explanation: Explanation { reason: reason.into(), message }, is_stalled: false }
    }

    pub fn stall(reason: &str, message: String) -> Self {
        Self { is_stalled: true, ..Self::wait(reason, message) }
    }

    /// A wait that has lasted for the whole deadline is a stall.
    #[must_use]
    pub fn after(mut self, waited: SignedDuration, deadline: Duration) -> Self {
        if !self.is_stalled && waited >= deadline.0 {
            self.explanation.message = format!("no progress for {deadline}: {}", self.explanation.message);
            self.is_stalled = true;
        }
        self
    }
}
