//! `adopt` tries a driver's settings, so that a mistake doesn't wait for the first pod that has to go.

use std::time::Duration;

use anyhow::{bail, ensure};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::{ResourceExt, api::ListParams, core::Selector, runtime::wait::await_condition};
use serde::Deserialize;
use serde_json::Value;
use trueup_api::{StatefulRollout, Trial, names::TRIAL};
use trueup_drivers::contacts;
use trueup_operator::{DRIVER_REACHABLE, dry_run_rollout};

use super::claimant;
use crate::{
    output::{remark, say},
    target::NamespaceClient,
};

/// There may be no operator yet.
const OPERATOR_TIMEOUT: Duration = Duration::from_secs(5);
/// The operator tries a driver that has failed every 15 seconds.
const RECHECK_TIMEOUT: Duration = Duration::from_secs(20);

/// What can be seen through the API server: Secrets and their keys, Services, and a port that is closed.
pub async fn before_adopting(namespace: &NamespaceClient, manifest: &Value) -> anyhow::Result<()> {
    match dry_run_rollout(namespace.kube.clone(), &StatefulRollout::deserialize(manifest)?).await {
        Ok(dry_run) => {
            let faults: Vec<String> = dry_run.warnings.into_iter().map(|fault| fault.message).collect();
            ensure!(
                faults.is_empty(),
                "{}; nothing was changed. Correct the driver by its flags, or pass --driver none to do without, or \
                 --force to adopt all the same",
                faults.join("; ")
            );
        }
        Err(error) => remark(&format!("warning: the driver's settings were not checked, as we {error}")),
    }
    Ok(())
}

/// A rollout with a driver may have been deleted in mid-update, perhaps as its driver had stopped a bad template.
pub async fn none_is_missed(namespace: &NamespaceClient, set: &StatefulSet) -> anyhow::Result<()> {
    let selector = set.spec.as_ref().and_then(|spec| Selector::try_from(spec.selector.clone()).ok());
    let (api, params) = (namespace.kube.api::<Pod>(&namespace.name), ListParams::default());
    // Adopting takes no right to read pods.
    let pods = api.list_metadata(&params.labels_from(&selector.unwrap_or_default())).await;
    let revision = set.status.as_ref().and_then(|status| status.update_revision.as_ref());
    let mut trials =
        pods.iter().flatten().filter_map(|pod| serde_json::from_str::<Trial>(pod.annotations().get(TRIAL)?).ok());
    ensure!(
        !trials.any(|trial| trial.driven && Some(&trial.revision) == revision),
        "a rollout with a driver began to update StatefulSet {}, and is gone. With no driver the other pods would go \
         undrained, for a template that may never have passed verification; pass the same --driver and its flags, or \
         --force to do without",
        set.name_any()
    );
    Ok(())
}

/// Adopting again must not pass a rollout whose driver doesn't work. `recognised` is what a first adoption would give it.
pub async fn again(namespace: &NamespaceClient, claimant: &StatefulRollout, recognised: &Value) -> anyhow::Result<()> {
    let (name, driver) = (claimant.name_any(), claimant.spec.driver.as_ref().and_then(|driver| driver.only()));
    let proposed = recognised.as_object().and_then(|driver| driver.keys().next());
    if let Some(proposed) = proposed.filter(|proposed| driver.is_none_or(|(driver, _)| driver != *proposed)) {
        remark(&format!(
            "warning: it lacks the driver {proposed}; adopt with --driver {proposed} prints the patch that adds it"
        ));
    }
    if driver.is_none() {
        return Ok(());
    }
    // The fault may just have been mended.
    let is_sound = |rollout: Option<&StatefulRollout>| {
        rollout.and_then(|rollout| rollout.status.as_ref()?.conditions.get(DRIVER_REACHABLE)).is_none()
    };
    let _ = tokio::time::timeout(RECHECK_TIMEOUT, await_condition(namespace.rollouts(), &name, is_sound)).await;
    after_adopting(namespace, &name, claimant::correction(claimant, recognised)).await
}

/// Only the operator can log in to the application. What it finds is in the rollout's first status.
pub async fn after_adopting(namespace: &NamespaceClient, name: &str, correction: Option<String>) -> anyhow::Result<()> {
    // The CRD gives a new one a status with no conditions.
    let has_status = |rollout: Option<&StatefulRollout>| {
        rollout.and_then(|rollout| rollout.status.as_ref()?.conditions.get("Ready")).is_some()
    };
    let seen = tokio::time::timeout(OPERATOR_TIMEOUT, await_condition(namespace.rollouts(), name, has_status)).await;
    let Ok(Ok(Some(StatefulRollout { status: Some(status), spec, .. }))) = seen else {
        remark_untried("no operator has tried the driver yet", namespace, name);
        return Ok(());
    };
    if let Some(fault) = status.conditions.get(DRIVER_REACHABLE) {
        let or = correction.map_or("correct the flags".into(), |command| {
            format!("replace the rollout's stored settings with this command's by {command}")
        });
        bail!("the set is adopted, but {}. Mend that, or {or}, and adopt again", fault.message);
    }
    if status.available_replicas > Some(0) && spec.driver.is_some_and(|driver| !contacts(&driver).is_empty()) {
        say(&format!("the driver of statefulrollout/{name} works"));
    }
    Ok(())
}

pub fn remark_untried(why: &str, namespace: &NamespaceClient, set: &str) {
    remark(&format!("{why}; `trueup plan sts/{set} -n {}` will show what the operator finds", namespace.name));
}

/// The end of a sentence about a rollout, as in ", with the driver etcd: port 2379; credentials db:key for root".
pub fn describe(driver: &Value) -> String {
    let Some((name, settings)) = driver.as_object().and_then(|driver| driver.iter().next()) else {
        return String::new();
    };
    let setting = |(field, value): (&String, &Value)| {
        let text = |key: &str, before: &str| value[key].as_str().map(|it| format!("{before}{it}")).unwrap_or_default();
        match value {
            Value::Number(number) => Some(format!("{field} {number}")),
            Value::String(text) => Some(format!("{field} {text}")),
            _ => value.get("secretName").map(|_| {
                [field.clone(), text("secretName", " in Secret "), text("key", ", key "), text("username", ", user ")]
                    .concat()
            }),
        }
    };
    let settings: Vec<String> = settings.as_object().into_iter().flatten().filter_map(setting).collect();
    format!(", with the driver {name}{}{}", if settings.is_empty() { "" } else { ": " }, settings.join("; "))
}
