//! What the engine would do, for `trueup plan`. It observes and plans as the operator does, and changes nothing.

use trueup_api::Explanation;
use trueup_plan::{Action, Answer, Outcome, Plan, Preview, plan, preview};

use super::{budgets, observation::Observation};
use crate::runtime::Pass;

pub struct DryRun {
    pub preview: Preview,
    /// Where the next pass would stop if no hook objected. Nothing, if it would go ahead and change something.
    pub outcome: Option<Outcome>,
    /// What holds the resource up before the engine has its turn.
    pub obstacle: Option<Explanation>,
    /// What the user should know before it goes ahead.
    pub warnings: Vec<Explanation>,
}

impl DryRun {
    /// It calls no application.
    pub(crate) async fn of(pass: &Pass<'_>, observation: &Observation) -> Self {
        let mut snapshot = observation.snapshot.clone();
        let outcome = loop {
            let action = match plan(&snapshot) {
                Plan::Report(outcome) => break Some(*outcome),
                Plan::Act(action) => action,
            };
            let answer = match &action {
                Action::CheckBudgets(pod) => budgets::check(pass, observation, pod)
                    .await
                    .unwrap_or_else(|error| Answer::Failed(error.to_string())),
                Action::Call(_) => Answer::Yes,
                _ => break None,
            };
            snapshot.learn(action, answer);
        };
        Self { preview: preview(&observation.snapshot), outcome, obstacle: None, warnings: Vec::new() }
    }
}
