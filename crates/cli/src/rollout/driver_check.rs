//! `adopt` tries a driver's settings, so that a mistake doesn't wait for the first pod that has to go.

use std::time::Duration;

use anyhow::{bail, ensure};
use kube::runtime::wait::await_condition;
use serde::Deserialize;
use serde_json::Value;
use trueup_api::StatefulRollout;
use trueup_operator::{DRIVER_REACHABLE, forecast_rollout};

use super::target::Namespace;
use crate::output::remark;

/// There may be no operator yet.
const OPERATOR_PATIENCE: Duration = Duration::from_secs(5);

/// What can be seen through the API server: Secrets and their keys, Services, and a port that is closed.
pub async fn before_adopting(namespace: &Namespace, manifest: &Value) -> anyhow::Result<()> {
    match forecast_rollout(namespace.kube.clone(), &StatefulRollout::deserialize(manifest)?).await {
        Ok(forecast) => {
            let faults: Vec<String> = forecast.warnings.into_iter().map(|fault| fault.message).collect();
            ensure!(
                faults.is_empty(),
                "{}; nothing was changed. To adopt all the same, pass --force",
                faults.join("; ")
            );
        }
        Err(error) => remark(&format!("warning: the driver's settings were not checked, as we {error}")),
    }
    Ok(())
}

/// Only the operator can log in to the application. What it finds is in the rollout's first status.
pub async fn after_adopting(namespace: &Namespace, name: &str) -> anyhow::Result<()> {
    // The CRD gives a new one a status with no conditions.
    let has_status = |rollout: Option<&StatefulRollout>| {
        rollout.and_then(|rollout| rollout.status.as_ref()?.conditions.get("Ready")).is_some()
    };
    let seen = tokio::time::timeout(OPERATOR_PATIENCE, await_condition(namespace.rollouts(), name, has_status)).await;
    let Ok(Ok(Some(StatefulRollout { status: Some(status), .. }))) = seen else {
        remark(&format!("no operator has tried the driver yet; `trueup plan sts/{name}` will show what it finds"));
        return Ok(());
    };
    if let Some(fault) = status.conditions.get(DRIVER_REACHABLE) {
        bail!("the set is adopted, but {}. Mend the Secret, or edit statefulrollout/{name}", fault.message);
    }
    Ok(())
}
