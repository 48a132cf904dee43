//! The StatefulRollout controller.

mod counts;
mod forecast;
mod glance;
mod reach;
mod secrets;
mod subject;

use std::sync::{Arc, Mutex};

pub use counts::{Counts, is_exposed, protect_count};
pub use forecast::forecast;
use jiff::{SignedDuration, Timestamp};
use kube::api::{ApiResource, DynamicObject};
pub use reach::CONDITION as DRIVER_REACHABLE;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot::Receiver;
use trueup_api::{Journal, StatefulRollout, StatefulRolloutStatus};
use trueup_plan::{Outcome, State};

use self::{
    reach::{Checked, Reached},
    subject::{Rollout, spec_of},
};
use crate::{
    ApiError,
    controller::{Claim, Claims, Conclusion, Controller, Glance, Key, status_of},
    engine::{Engine, Reading},
    mirror::Mirrors,
    progress::Progress,
    status::Report,
};

const KIND: &str = "StatefulRollout";
/// A reading that has waited longer is made again before a pod goes. No probe reports a failure faster than this.
const LONGEST_WAIT_FOR_WRITE: SignedDuration = SignedDuration::from_millis(500);
/// No watch tells when a Secret has been edited, or a right mended.
const CHECK_AGAIN: SignedDuration = SignedDuration::from_secs(15);

pub struct Rollouts {
    engine: Engine,
    claims: Arc<Claims>,
    mirrors: Arc<Mirrors>,
    counts: Arc<Counts>,
    reached: Reached,
}

impl Rollouts {
    pub fn new(engine: Engine, claims: Arc<Claims>, mirrors: Arc<Mirrors>, counts: Arc<Counts>) -> Self {
        Self { engine, claims, mirrors, counts, reached: Reached::default() }
    }

    /// Has the engine make its pass, and adds what is wrong beside it.
    async fn conclude(
        &self,
        rollout: &Rollout<'_>,
        reading: Reading,
        Checked { fault: unreachable, secrets, .. }: Checked,
    ) -> Result<Option<Conclusion>, ApiError> {
        let Some((reading, outcome)) = self.engine.pass_from(rollout, reading).await? else { return Ok(None) };
        let mut conclusion = conclusion(reading, &outcome);
        if !secrets.is_empty() {
            conclusion.report.fields["secrets"] = json!(secrets);
        }
        if unreachable.is_some() || !secrets.is_empty() || !self.counts.are_protected(rollout.key) {
            let soon = Timestamp::now() + CHECK_AGAIN;
            conclusion.wake_at = Some(conclusion.wake_at.map_or(soon, |at| at.min(soon)));
        }
        let warnings = [(counts::CONDITION, self.counts.refusal(rollout.key)), (reach::CONDITION, unreachable)];
        conclusion.report.warnings.extend(warnings.into_iter().filter_map(|(kind, why)| Some((kind, why?))));
        Ok(Some(conclusion))
    }

    fn rollout<'a>(&'a self, key: &'a Key) -> Rollout<'a> {
        Rollout {
            kube: &self.engine.kube,
            claims: &self.claims,
            mirrors: Some(&self.mirrors),
            key,
            in_hand: Mutex::default(),
        }
    }
}

impl Controller for Rollouts {
    const KIND: &'static str = KIND;

    fn resource() -> ApiResource {
        kind()
    }

    fn claim(&self, object: &DynamicObject) -> Claim {
        claim(object)
    }

    fn is_mirrored(claim: &Claim, object: &DynamicObject) -> bool {
        glance::is_self_contained(&claim.spec, object)
    }

    fn glance(&self, key: &Key) -> Option<Glance> {
        self.counts.are_protected(key).then(|| glance::glance(&self.rollout(key), Timestamp::now()))?
    }

    async fn pass(&self, key: &Key) -> Result<Option<Conclusion>, ApiError> {
        let rollout = self.rollout(key);
        let Some(mut reading) = self.engine.observe(&rollout).await? else { return Ok(None) };
        let has_changed_a_set = self.counts.protect(&self.engine.kube, key, &reading).await;
        let checked = Box::pin(self.reached.check(&self.engine, key, &reading)).await;
        if has_changed_a_set || checked.has_called {
            let Some(fresh) = self.engine.observe(&rollout).await? else { return Ok(None) };
            reading = fresh;
        }
        Box::pin(self.conclude(&rollout, reading, checked)).await
    }

    fn forget(&self, key: &Key) {
        self.counts.forget(key);
        self.reached.forget(key);
    }

    fn goes_on(Conclusion { object, report, .. }: &Conclusion) -> bool {
        let journal = &report.fields["journal"];
        *journal != object.data["status"]["journal"]
            && Journal::deserialize(journal).is_ok_and(|journal| glance::calls_for_action(&journal))
            && spec_of(object).is_ok_and(|spec| glance::is_self_contained(&spec, object))
    }

    /// The write fails if the resource has changed, so the sets and pods that it names can be read meanwhile. A rollout
    /// with peers could not do this, as it has to read them afterwards.
    async fn go_on(
        &self,
        key: &Key,
        before: DynamicObject,
        stored: Receiver<DynamicObject>,
    ) -> Result<Option<Conclusion>, ApiError> {
        let rollout = Rollout { in_hand: Mutex::new(Some(before)), ..self.rollout(key) };
        let (Some(mut reading), Ok(stored)) = (self.engine.observe(&rollout).await?, stored.await) else {
            return Ok(None);
        };
        if Timestamp::now().duration_since(reading.snapshot.now) > LONGEST_WAIT_FOR_WRITE {
            return Box::pin(self.pass(key)).await;
        }
        let journal = status_of::<StatefulRolloutStatus>(KIND, &stored)?.journal;
        reading.see_stored(stored, journal);
        Box::pin(self.conclude(&rollout, reading, Checked::default())).await
    }
}

fn conclusion(reading: Reading, outcome: &Outcome) -> Conclusion {
    Conclusion { report: report(&reading, outcome), object: reading.assignment.owner, wake_at: outcome.wake_at }
}

fn kind() -> ApiResource {
    ApiResource::erase::<StatefulRollout>(&())
}

/// A malformed spec claims nothing.
fn claim(object: &DynamicObject) -> Claim {
    Claim { spec: spec_of(object).unwrap_or_default(), children: Vec::new() }
}

fn report(reading: &Reading, outcome: &Outcome) -> Report {
    let Reading { snapshot, assignment, .. } = reading;
    let progress = Progress::of(snapshot);
    let revision = match &assignment.spec {
        Ok(spec) if outcome.state == State::Ready => spec.revision.clone(),
        _ => assignment.owner.data["status"]["revision"].as_str().map(Into::into),
    };
    let status = StatefulRolloutStatus {
        revision,
        replicas: Some(progress.wanted()),
        updated_replicas: Some(progress.updated()),
        available_replicas: Some(progress.available()),
        stateful_sets: progress.sets.clone(),
        journal: outcome.journal.clone(),
        ..StatefulRolloutStatus::default()
    };
    progress.report(snapshot, outcome, json!(status))
}
