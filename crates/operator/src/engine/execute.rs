//! The executor. It makes no choices: each action is one request, and each failure is an answer.

use jiff::Timestamp;
use k8s_openapi::{
    NamespaceResourceScope,
    api::{apps::v1::StatefulSet, core::v1::Pod},
};
use kube::{
    Resource,
    api::{DeleteParams, EvictParams, Patch, Preconditions},
};
use serde_json::json;
use trueup_api::names::{LEFT_DRAINED, SPARED, TRIAL, UNDO_FINALIZER};
use trueup_plan::{Action, Answer, Mark, PodRef, Purpose};

use super::{Assignment, Engine, Reading};
use crate::{ApiError, api::Object, lease, metrics::METRICS, objects, shutdown};

impl Engine {
    pub(super) async fn perform(&self, reading: &Reading, action: &Action) -> Answer {
        let assignment = &reading.assignment;
        let namespace = &assignment.namespace();
        let _hold = shutdown::delay_for(action).await;
        let done = |()| Answer::Yes;
        let answer = match action {
            Action::Observe => Ok(Answer::Yes),
            Action::CheckBudgets(pod) => self.check_budgets(reading, pod).await,
            Action::Call(call) => {
                let driver = assignment.spec.as_ref().ok().and_then(|spec| spec.driver.as_ref());
                let (allowance, namespace) = (lease::Allowance::of(call, driver), self.namespace(reading));
                Ok(lease::calling(allowance, Box::pin(trueup_drivers::call(driver, call, &namespace))).await)
            }
            Action::Evict { pod, resource_version } => self.evict(namespace, pod, resource_version).await,
            Action::Recall { pod, purpose: Purpose::Replace, .. } => self.touch::<Pod>(namespace, &pod.name).await,
            Action::Recall { set, purpose: Purpose::Remove, .. } => self.touch::<StatefulSet>(namespace, set).await,
            Action::Delete { pod, resource_version } => self.delete(namespace, pod, resource_version).await.map(done),
            Action::Mark(pod, mark) => self.mark(namespace, pod, mark).await.map(done),
            Action::Each(_) => Ok(Answer::Failed("several actions were taken for one".into())),
            Action::Scale { set, replicas, resource_version } => {
                self.scale(namespace, set, *replicas, resource_version).await.map(done)
            }
            Action::Guard(pods) => self.write_guard(reading, pods.as_ref()).await.map(done),
            Action::Finalizer(wanted) => {
                let (Assignment { owner, kind, .. }, wanted) = (assignment, wanted.then_some(UNDO_FINALIZER));
                objects::set_finalizer(&self.kube, kind, owner, &[UNDO_FINALIZER], wanted).await.map(done)
            }
        };
        let answer = answer.unwrap_or_else(|error| Answer::Failed(error.to_string()));
        METRICS.performed(&assignment.kind.kind, action, &answer);
        answer
    }

    async fn evict(&self, namespace: &str, pod: &PodRef, resource_version: &str) -> Result<Answer, ApiError> {
        let params = EvictParams { delete_options: Some(only(pod, resource_version)), ..EvictParams::default() };
        let api = self.kube.api::<Pod>(namespace);
        match self.kube.send(format!("evict pod {}", pod.name), api.evict(&pod.name, &params)).await {
            Ok(_) => Ok(Answer::Yes),
            // Preconditions are checked after the budgets, whose own update can conflict too.
            Err(error) if error.is_conflict() && error.why.contains("precondition") => Ok(Answer::Changed),
            // A 429 alone may be the API server shedding load.
            Err(error) => match error.causes.iter().find(|(reason, _)| reason == "DisruptionBudget") {
                Some((_, message)) => Ok(Answer::No(message.clone())),
                None => Err(error),
            },
        }
    }

    async fn delete(&self, namespace: &str, pod: &PodRef, resource_version: &str) -> Result<(), ApiError> {
        let (api, params) = (self.kube.api::<Pod>(namespace), only(pod, resource_version));
        self.kube.send(format!("delete pod {}", pod.name), api.delete(&pod.name, &params)).await.map(drop)
    }

    async fn touch<K>(&self, namespace: &str, name: &str) -> Result<Answer, ApiError>
    where
        K: Object + Resource<Scope = NamespaceResourceScope>,
    {
        let patch = Patch::Merge(json!({"metadata": {"annotations": {SPARED: Timestamp::now()}}}));
        let (api, what) = (self.kube.api::<K>(namespace), format!("annotate {} {name}", K::kind(&())));
        match self.kube.send(what, api.patch_metadata(name, &objects::patch_as_us(), &patch)).await {
            Err(error) if matches!(error.code, Some(400 | 403 | 422)) => Ok(Answer::No(error.to_string())),
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(Answer::Yes),
        }
    }

    async fn mark(&self, namespace: &str, pod: &PodRef, mark: &Mark) -> Result<(), ApiError> {
        let annotations = match mark {
            Mark::Trial(trial) => json!({TRIAL: trial.as_ref().map(|trial| json!(trial).to_string())}),
            Mark::LeftDrained => json!({LEFT_DRAINED: pod.uid}),
        };
        objects::patch_pod(&self.kube, namespace, pod, json!({"annotations": annotations})).await
    }

    async fn scale(&self, namespace: &str, set: &str, replicas: u32, resource_version: &str) -> Result<(), ApiError> {
        let patch =
            Patch::Merge(json!({"metadata": {"resourceVersion": resource_version}, "spec": {"replicas": replicas}}));
        let api = self.kube.api::<StatefulSet>(namespace);
        self.kube
            .send(format!("scale StatefulSet {set}"), api.patch_scale(set, &objects::patch_as_us(), &patch))
            .await
            .map(drop)
    }
}

/// A removal names its pod by UID and version: by now the name may be its replacement's, or its step be abandoned.
fn only(pod: &PodRef, resource_version: &str) -> DeleteParams {
    let preconditions = Preconditions { uid: Some(pod.uid.clone()), resource_version: Some(resource_version.into()) };
    DeleteParams::default().preconditions(preconditions)
}
