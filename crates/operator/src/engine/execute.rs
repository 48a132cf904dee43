//! The executor. It makes no choices: each action is one change or question, and each failure is an answer.

use jiff::Timestamp;
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::api::{ApiResource, DeleteParams, EvictParams, Patch, Preconditions};
use serde_json::json;
use trueup_api::names::{DRAIN_FINALIZER, LEFT_DRAINED, MANAGER, SPARED, TRIAL, UNDO_FINALIZER};
use trueup_plan::{Action, Answer, Call, Mark, PodRef, Purpose};
use trueup_reconcile::{ApiError, Name, Write};

use super::{budgets, guard, namespace::LiveNamespace, observation::Observation};
use crate::{
    runtime::{
        Abort, Act, Pass, lease,
        requests::{endpoint, patch_as},
        shutdown,
    },
    telemetry::METRICS,
};

pub async fn perform(pass: &Pass<'_>, observation: &Observation, action: &Action) -> Result<Answer, Abort> {
    let (name, done) = (&pass.name, |()| Answer::Yes);
    let write = async |write: Write| Ok::<_, Abort>(pass.act()?.write(&write).await.map(|_| Answer::Yes));
    let answer = match action {
        Action::Observe => Ok(Answer::Yes),
        Action::CheckBudgets(pod) => budgets::check(pass, observation, pod).await,
        Action::Call(call) => {
            if !action.is_question() {
                pass.act()?;
            }
            let _hold = shutdown::delay_for(action).await;
            let answer = call_driver(pass, observation, call).await;
            if let Call::Relieve { pod } = call {
                pass.act()?.publish(answer.relief(&pod.name).into_iter().collect());
            }
            Ok(answer)
        }
        Action::Evict { pod, resource_version } => evict(pass.act()?, name, pod, resource_version).await,
        Action::Delete { pod, resource_version } => delete(pass.act()?, name, pod, resource_version).await.map(done),
        Action::Recall { pod, purpose: Purpose::Replace, .. } => {
            recalled(write(touch(&pods(), &name.sibling(&pod.name))).await?)
        }
        Action::Recall { set, purpose: Purpose::Remove, .. } => {
            recalled(write(touch(&sets(), &name.sibling(set))).await?)
        }
        Action::Mark(pod, mark) => set_mark(pass.act()?, name, pod, mark).await.map(done),
        Action::Each(_) => Ok(Answer::Failed("several actions were taken for one".into())),
        Action::Scale { set, replicas, resource_version } => {
            scale(pass.act()?, &name.sibling(set), *replicas, resource_version).await.map(done)
        }
        Action::Guard(pods) => guard::apply(pass.act()?, &pass.kind, observation, pods.as_ref()).await.map(done),
        Action::Finalizer(wanted) => {
            let wanted = wanted.then_some(UNDO_FINALIZER);
            write(Write::finalizers(&pass.kind, &observation.resource, &[UNDO_FINALIZER], wanted)).await?
        }
    };
    let answer = answer.unwrap_or_else(|error| Answer::Failed(error.to_string()));
    METRICS.performed(&pass.kind.kind, action, &answer);
    Ok(answer)
}

fn pods() -> ApiResource {
    ApiResource::erase::<Pod>(&())
}

fn sets() -> ApiResource {
    ApiResource::erase::<StatefulSet>(&())
}

/// For a controller that has its own cause to take the lead from a pod.
pub async fn relieve(namespace: &LiveNamespace<'_>, pod: PodRef) -> Result<(), Abort> {
    perform(namespace.pass, namespace.observation, &Action::Call(Call::Relieve { pod })).await.map(drop)
}

async fn call_driver(pass: &Pass<'_>, observation: &Observation, call: &Call) -> Answer {
    let (driver, namespace) = (observation.driver(), LiveNamespace::new(pass, observation));
    lease::calling(lease::Allowance::of(call, driver), Box::pin(trueup_drivers::call(driver, call, &namespace))).await
}

async fn evict(act: Act<'_>, resource: &Name, pod: &PodRef, resource_version: &str) -> Result<Answer, ApiError> {
    let params = EvictParams { delete_options: Some(only(pod, resource_version)), ..EvictParams::default() };
    let request = endpoint(&pods(), Some(&resource.namespace)).evict(&pod.name, &params);
    match act.send(&pods(), format!("evict pod {}", pod.name), request).await {
        Ok(()) => Ok(Answer::Yes),
        // Preconditions are checked after the budgets, whose own update can conflict too. Only the message tells which.
        Err(error) if error.is_conflict() && error.why.contains("precondition") => Ok(Answer::Changed),
        // A 429 alone may be the API server shedding load.
        Err(error) => match error.causes.iter().find(|(reason, _)| reason == "DisruptionBudget") {
            Some((_, message)) => Ok(Answer::No(message.clone())),
            None => Err(error),
        },
    }
}

async fn delete(act: Act<'_>, resource: &Name, pod: &PodRef, resource_version: &str) -> Result<(), ApiError> {
    let request = endpoint(&pods(), Some(&resource.namespace)).delete(&pod.name, &only(pod, resource_version));
    act.send(&pods(), format!("delete pod {}", pod.name), request).await
}

/// A removal names its pod by UID and version: by now the name may be its replacement's, or its step be abandoned.
fn only(pod: &PodRef, resource_version: &str) -> DeleteParams {
    let preconditions = Preconditions { uid: Some(pod.uid.clone()), resource_version: Some(resource_version.into()) };
    DeleteParams::default().preconditions(preconditions)
}

async fn scale(act: Act<'_>, set: &Name, replicas: u32, resource_version: &str) -> Result<(), ApiError> {
    let patch =
        Patch::Merge(json!({"metadata": {"resourceVersion": resource_version}, "spec": {"replicas": replicas}}));
    let request =
        endpoint(&sets(), Some(&set.namespace)).patch_subresource("scale", &set.name, &patch_as(MANAGER), &patch);
    act.send(&sets(), format!("scale StatefulSet {}", set.name), request).await
}

/// Gives the object a new version.
fn touch(kind: &ApiResource, name: &Name) -> Write {
    Write::patch(kind, name, json!({"metadata": {"annotations": {SPARED: Timestamp::now()}}}))
}

fn recalled(touched: Result<Answer, ApiError>) -> Result<Answer, ApiError> {
    match touched {
        Err(error) if error.is_refusal() => Ok(Answer::No(error.to_string())),
        Err(error) if error.is_not_found() => Ok(Answer::Yes),
        touched => touched,
    }
}

async fn set_mark(act: Act<'_>, resource: &Name, pod: &PodRef, mark: &Mark) -> Result<(), ApiError> {
    let mut metadata = match mark {
        Mark::Trial(trial) => json!({"annotations": {TRIAL: trial.as_ref().map(|trial| json!(trial).to_string())}}),
        Mark::LeftDrained => json!({"annotations": {LEFT_DRAINED: pod.uid}}),
        Mark::Lingering(true) => json!({"finalizers": [DRAIN_FINALIZER]}),
        Mark::Lingering(false) => json!({"$deleteFromPrimitiveList/finalizers": [DRAIN_FINALIZER]}),
    };
    // The UID makes the patch fail on a replacement. Only a strategic one leaves others' finalizers as they are.
    metadata["uid"] = json!(pod.uid);
    let patch = Patch::Strategic(json!({"metadata": metadata}));
    let request = endpoint(&pods(), Some(&resource.namespace)).patch(&pod.name, &patch_as(MANAGER), &patch);
    match act.send(&pods(), format!("update Pod {}", pod.name), request).await {
        Err(error)
            if *mark == Mark::Lingering(false) && (error.is_not_found() || error.why.contains("metadata.uid")) =>
        {
            Ok(())
        }
        result => result,
    }
}
