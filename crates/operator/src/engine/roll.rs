//! The conversation between the planner and the cluster.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use trueup_plan::{Action, Call, Outcome, Plan, Progress, RolloutInput, plan};
use trueup_reconcile::{ApiError, Report, State, status::stored_conditions};

use super::{execute::perform, observation::Observation, observe::observe, sets};
use crate::runtime::{Abort, Pass};

/// Others can change the cluster as fast as we read it. A pass gives way after this many observations, and starts anew.
const MAX_OBSERVATIONS: usize = 200;
/// How old a gate's answer may be when the step that rests on it is stored.
const GATE_HOLDS: Duration = Duration::from_secs(1);

/// Does all that can be done without waiting. Returns the last observation and the outcome, or nothing if the pass
/// ends with an eviction, whose events bring the next.
pub async fn roll(pass: &Pass<'_>, input: &RolloutInput) -> Result<Option<(Observation, Outcome)>, Abort> {
    let mut observation = observe_again(pass, input).await?;
    let mut observations = 1;
    while observations < MAX_OBSERVATIONS {
        let action = match plan(&observation.snapshot) {
            Plan::Report(outcome) => {
                pass.saw_pods(observation.pods.values());
                return Ok(Some((observation, *outcome)));
            }
            Plan::Act(action) => action,
        };
        let (is_asked, changes_cluster) = (action == Action::Observe, action.changes_cluster());
        for action in action.into_requests() {
            let answer = Box::pin(perform(pass, &observation, &action)).await?;
            tracing::debug!(?action, ?answer);
            if matches!(action, Action::Call(Call::Gate { .. })) {
                observation.gated_at.get_or_insert_with(Instant::now);
            }
            observation.snapshot.learn(action, answer);
        }
        if let Some(evicted) =
            observation.snapshot.only_awaits_replacement().filter(|_| !input.compat.reports_evictions)
        {
            pass.saw_pods(observation.pods.values());
            pass.saw_leave(evicted);
            return Ok(None);
        }
        observation.snapshot.now = Timestamp::now();
        if is_asked || changes_cluster {
            // Unless it is made anew, an observation may have parts from before the application's answers.
            let is_aged = observation.snapshot.aged && !is_asked;
            if is_asked {
                pass.refresh()?;
            }
            observation.refresh(observe_again(pass, input).await?);
            observation.snapshot.aged = is_aged;
            observations += 1;
        }
    }
    Err(ApiError::new("finish a pass", "the cluster kept changing under it").into())
}

/// A pause or an edit must be seen as late as can be.
async fn observe_again(pass: &Pass<'_>, input: &RolloutInput) -> Result<Observation, Abort> {
    pass.confirm_resource().await?;
    Ok(Box::pin(observe(pass, input)).await?)
}

/// To be called last. What makes a pass slow is often the loss of a member, so a slow one asks its questions again before
/// it stores a new step.
pub async fn confirm_steps(pass: &Pass<'_>, observation: &Observation, outcome: &Outcome) -> Result<(), Abort> {
    if observation.gated_at.is_some_and(|at| at.elapsed() > GATE_HOLDS) {
        for question in outcome.grounds_for_new_steps(&observation.snapshot) {
            if Box::pin(perform(pass, observation, question)).await?.objection().is_some() {
                return Err(Abort::Outdated);
            }
        }
    }
    Ok(())
}

/// For a controller that has called its application since the engine's turn: a resource turns Ready only if its pods
/// are still as they were.
pub async fn confirm_ready(pass: &Pass<'_>, observation: &Observation, report: &Report) -> Result<(), Abort> {
    if !turns_ready(observation, report) {
        return Ok(());
    }
    pass.refresh()?;
    let progress = |observation: &Observation| Progress::of(&observation.snapshot).sets;
    let is_same = progress(&observe_again(pass, &observation.input).await?) == progress(observation);
    if is_same { Ok(()) } else { Err(Abort::Outdated) }
}

/// For a resource that owns its sets: whether it would turn Ready before their controller has counted their pods. Whoever
/// then looked at a set would find it unready, so the report waits for the set's next change.
pub fn is_ahead_of_sets(observation: &Observation, report: &Report) -> bool {
    turns_ready(observation, report) && !observation.sets.values().all(sets::has_counted_all)
}

fn turns_ready(Observation { resource, .. }: &Observation, report: &Report) -> bool {
    report.state == State::Ready && stored_conditions(resource).why("Ready", resource.metadata.generation).is_none()
}
