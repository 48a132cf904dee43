//! The StatefulRollout controller. Its spec is the engine's input as it stands.

mod dry_run;
mod reach;
mod replicas;
mod set_conditions;

pub use dry_run::dry_run;
use jiff::{SignedDuration, Timestamp};
use kube::api::{ApiResource, DynamicObject};
pub use reach::CONDITION as DRIVER_REACHABLE;
pub use replicas::protect_replicas;
use serde::Deserialize;
use serde_json::json;
use trueup_api::{SecretStatus, StatefulRollout, StatefulRolloutSpec, StatefulRolloutStatus};
use trueup_plan::{Outcome, Progress, RolloutInput};
use trueup_reconcile::{ApiError, Report, State, status};

use self::{reach::Reached, replicas::Protection};
use crate::{
    engine::{self, Observation},
    runtime::{Abort, Claim, Controller, Pass},
};

/// No watch tells when a Secret has been edited, or a right mended.
const CHECK_AGAIN: SignedDuration = SignedDuration::from_secs(15);

pub struct Rollouts;

impl Controller for Rollouts {
    const KIND: &'static str = "StatefulRollout";

    type Memory = Reached;

    fn resource() -> ApiResource {
        ApiResource::erase::<StatefulRollout>(&())
    }

    /// A malformed spec claims nothing.
    fn claim(&self, rollout: &DynamicObject) -> Claim {
        Claim { spec: input(rollout).spec.unwrap_or_default(), children: Vec::new() }
    }

    async fn reconcile(&self, pass: &Pass<'_>, reached: &mut Reached) -> Result<Option<Report>, Abort> {
        let input = input(&pass.resource());
        let secrets = reach::secret_versions(pass, &input).await;
        let Some((observation, outcome)) = engine::roll(pass, &input).await? else { return Ok(None) };
        let protection = Box::pin(replicas::protect(pass, &observation)).await?;
        let checked = Box::pin(reached.check(pass, &observation, &secrets)).await;

        let must_poll = checked.fault.is_some() || !secrets.is_empty();
        let mut report = report(&observation, &outcome, secrets)?;
        let informed = Box::pin(set_conditions::inform(pass, &observation, &report)).await?;
        let must_poll = must_poll || protection != Protection::Done || informed != Protection::Done;
        report.wake_by(must_poll.then(|| Timestamp::now() + CHECK_AGAIN));
        for (condition, outcome) in [(replicas::CONDITION, protection), (set_conditions::CONDITION, informed)] {
            if let Protection::Refused(why) = outcome {
                report.warnings.push((condition, why));
            }
        }
        report.warnings.extend(checked.fault.map(|why| (reach::CONDITION, why)));
        if checked.has_called {
            engine::confirm_ready(pass, &observation, &report).await?;
        }
        engine::confirm_steps(pass, &observation, &outcome).await?;
        Ok(Some(report))
    }
}

fn input(rollout: &DynamicObject) -> RolloutInput {
    RolloutInput::new(StatefulRolloutSpec::deserialize(&rollout.data["spec"]).map_err(|error| error.to_string()))
}

fn report(observation: &Observation, outcome: &Outcome, secrets: Vec<SecretStatus>) -> Result<Report, ApiError> {
    let Observation { snapshot, resource, input, .. } = observation;
    let progress = Progress::of(snapshot);
    let revision = match &input.spec {
        Ok(spec) if outcome.state == State::Ready => spec.revision.clone(),
        _ => status::stored::<StatefulRolloutStatus>(resource)?.revision,
    };
    let status = StatefulRolloutStatus {
        revision,
        replicas: Some(progress.wanted()),
        updated_replicas: Some(progress.updated()),
        available_replicas: Some(progress.available()),
        stateful_sets: progress.sets.clone(),
        journal: outcome.journal.clone(),
        secrets,
        ..StatefulRolloutStatus::default()
    };
    Ok(progress.report(snapshot, outcome, json!(status)))
}
