//! `trueup plan`: which pods would go, in what order, why, and what blocks. The operator's own planner answers.

use clap::{Args, ValueEnum};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trueup_api::{Cause, Conditions, Explanation, Phase, StatefulRollout, StatefulRolloutSpec};
use trueup_health::{Evidence, Judge};
use trueup_operator::{DryRun, dry_run_data_set, dry_run_postgres, dry_run_rollout};
use trueup_plan::Reason;
use trueup_reconcile::State;

use crate::{
    other_operator::other_operator,
    output,
    target::{Named, NamespaceClient, Owner, TargetArgs},
    text::advice,
};

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    target: TargetArgs,

    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: PlanFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum PlanFormat {
    Table,
    Json,
    Yaml,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PlanDocument {
    namespace: String,
    name: String,
    /// False for a set that no rollout claims. The plan is then what `adopt` would lead to.
    adopted: bool,
    scale_up_to: Option<u32>,
    going: Vec<Going>,
    staying: Vec<Staying>,
    waiting_for: Option<Explanation>,
    /// What may keep the plan from being carried out, such as there being no operator.
    warnings: Vec<Explanation>,
}

#[derive(Serialize)]
struct Going {
    pod: String,
    causes: Vec<Cause>,
    message: String,
    phase: Option<Phase>,
    /// Whether the pod of this name is already the replacement.
    replaced: bool,
}

#[derive(Serialize)]
struct Staying {
    pod: String,
    #[serde(flatten)]
    why: Explanation,
}

impl PlanArgs {
    pub async fn run(self) -> anyhow::Result<()> {
        let named = self.target.named()?;
        let namespace = self.target.connect().await?;
        let document = match namespace.resolve(named).await? {
            Named::Rollout(name) => of_rollout(&namespace, namespace.rollout(name).await?).await?,
            Named::Set(name) => {
                let set = namespace.set(name).await?;
                let claimant = namespace.claimant(&set).await?;
                let mut document =
                    of_rollout(&namespace, claimant.unwrap_or_else(|| as_if_adopted(&namespace, name))).await?;
                document.warnings.extend(other_operator(&set).map(|sign| Explanation {
                    reason: "OtherOperator".into(),
                    message: format!("another operator seems to roll this set, as {sign}"),
                }));
                document
            }
            Named::Owner(owner, name) => Box::pin(of_owner(namespace, owner, &name)).await?,
        };
        match self.output {
            PlanFormat::Table => {
                output::text(&lines(&document).iter().map(|line| advice(line) + "\n").collect::<String>())?;
            }
            PlanFormat::Json => output::text(&crate::output::json(&document)?)?,
            PlanFormat::Yaml => output::text(&crate::output::yaml(&document)?)?,
        }
        Ok(())
    }
}

/// The rollout that `adopt` would make for this set.
fn as_if_adopted(namespace: &NamespaceClient, set: &str) -> StatefulRollout {
    let spec = StatefulRolloutSpec { stateful_sets: vec![set.into()], ..StatefulRolloutSpec::default() };
    let mut rollout = StatefulRollout::new(set, spec);
    rollout.metadata.namespace = Some(namespace.name.clone());
    rollout
}

async fn of_rollout(namespace: &NamespaceClient, rollout: StatefulRollout) -> anyhow::Result<PlanDocument> {
    let dry_run = dry_run_rollout(namespace.kube.clone(), &rollout).await?;
    let unseen = if rollout.metadata.uid.is_some() { unseen_by_operator(namespace, &rollout).await? } else { None };
    Ok(document(&rollout.metadata, &rollout.status.unwrap_or_default().conditions, unseen, dry_run))
}

async fn of_owner(namespace: NamespaceClient, owner: Owner, name: &str) -> anyhow::Result<PlanDocument> {
    let resource = namespace.owner(owner, name).await?;
    let (controller, dry_run) = match owner {
        Owner::DataSet => ("elasticsearch", dry_run_data_set(namespace.kube, &resource).await?),
        Owner::Postgres => ("postgres", dry_run_postgres(namespace.kube, &resource).await?),
    };
    let conditions = Conditions::deserialize(&resource.data["status"]).unwrap_or_default();
    // es-operator writes an observedGeneration too, but no conditions.
    let seen = conditions.get("Ready").and_then(|ready| ready.observed_generation);
    let unseen = (seen != resource.metadata.generation).then(|| {
        let message = format!(
            "no operator of trueup's has seen its latest change yet; if this lasts, check that \
             `trueup operator --controllers {controller}` runs for namespace {}",
            namespace.name
        );
        Explanation { reason: "GenerationNotObserved".into(), message }
    });
    Ok(document(&resource.metadata, &conditions, unseen, dry_run))
}

/// What the operator has yet to see, which is the only sign from here that there may be none.
async fn unseen_by_operator(
    namespace: &NamespaceClient,
    rollout: &StatefulRollout,
) -> anyhow::Result<Option<Explanation>> {
    let sets: Vec<_> = namespace.sets_of(rollout).await?.iter().map(|set| json!(set)).collect();
    let judgement = Judge::new().judge(&json!(rollout), &sets.iter().collect::<Evidence<'_>>(), Timestamp::now());
    let is_unseen = ["OperatorNotSeen", "GenerationNotObserved", "StatusStale"].contains(&&*judgement.reason);
    Ok(is_unseen.then_some(Explanation { reason: judgement.reason, message: judgement.message }))
}

fn document(
    resource: &ObjectMeta,
    conditions: &Conditions,
    unseen: Option<Explanation>,
    DryRun { preview, outcome, obstacle, warnings }: DryRun,
) -> PlanDocument {
    let is_wait = |state: State, reason: &Reason| state != State::Ready && !matches!(reason, Reason::Starting { .. });
    let planned =
        outcome.filter(|outcome| is_wait(outcome.state, &outcome.reason)).map(|outcome| outcome.reason.explain());
    let going = preview.going.into_iter().map(|e| Going {
        pod: e.pod,
        causes: e.causes,
        message: e.why,
        phase: e.phase,
        replaced: e.replaced,
    });
    let ready =
        conditions.get("Ready").filter(|ready| ready.observed_generation == resource.generation && unseen.is_none());
    let waiting_for = obstacle.or(planned).or_else(|| ready.filter(|ready| is_from_driver(ready)).map(explanation));
    // Such as a right that the operator lacks and the user has.
    let stall =
        conditions.get("Stalled").filter(|stalled| stalled.status == "True" && ready.is_some()).map(explanation);
    let stall = stall.filter(|stall| waiting_for.as_ref().is_none_or(|why| why.reason != stall.reason));
    PlanDocument {
        namespace: resource.namespace.clone().unwrap_or_default(),
        name: resource.name.clone().unwrap_or_default(),
        adopted: resource.uid.is_some(),
        scale_up_to: preview.scale_up_to,
        going: going.collect(),
        staying: preview.staying.into_iter().map(|(pod, reason)| Staying { pod, why: reason.explain() }).collect(),
        waiting_for,
        warnings: unseen.into_iter().chain(stall).chain(warnings).collect(),
    }
}

/// `plan` calls no hook: pods may be out of reach from here, and a drain changes them. The operator has, though.
fn is_from_driver(ready: &Condition) -> bool {
    ["GateClosed", "Draining", "DrainFailed", "UndoFailed", "Verifying", "Recovering", "WaitingForTurn", "DriverFailed"]
        .contains(&&*ready.reason)
}

fn explanation(condition: &Condition) -> Explanation {
    Explanation { reason: condition.reason.clone(), message: condition.message.clone() }
}

fn lines(document: &PlanDocument) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    if !document.adopted {
        lines.push(format!("statefulset/{} is not adopted. This is what `trueup adopt` would lead to.", document.name));
    }
    lines.extend(document.scale_up_to.map(|replicas| format!("First, the set is scaled up to {replicas}.")));
    if document.going.is_empty() {
        lines.push("No pod would go.".into());
    } else {
        let width = document.going.iter().map(|going| going.pod.len()).max().unwrap_or(0);
        lines.push(format!("ORDER  {:width$}  {:8}  WHY", "POD", "STEP"));
        lines.extend(document.going.iter().zip(1..).map(|(Going { pod, message, phase, replaced, .. }, order)| {
            let step = match phase {
                None => "Queued".into(),
                Some(Phase::Removed) if *replaced => "Replaced".into(),
                Some(phase) => format!("{phase:?}"),
            };
            format!("{order:<5}  {pod:width$}  {step:8}  {message}")
        }));
    }
    lines.extend(document.staying.iter().map(|staying| format!("Stays: {}", staying.why.message)));
    lines.extend(document.waiting_for.iter().map(|why| format!("Waiting ({}): {}", why.reason, why.message)));
    lines.extend(document.warnings.iter().map(|why| format!("Warning ({}): {}", why.reason, why.message)));
    lines
}
