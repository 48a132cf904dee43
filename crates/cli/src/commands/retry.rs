//! `trueup retry`.

use std::{process::ExitCode, time::Duration};

use anyhow::Context;
use jiff::Timestamp;
use kube::{
    api::{ApiResource, DynamicObject},
    runtime::wait::await_condition,
};
use trueup_api::{DockerRegistry, names::RETRY};

use crate::{
    annotate::{annotate, annotate_resource},
    output::{remark, say},
    target::{NamespaceClient, TargetArgs},
};

pub const TARGETS: &str = "sro/NAME, sts/NAME, pg/NAME or eds/NAME, as for `pause`; or dockerregistry/NAME";
const OPERATOR_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn run(target: TargetArgs) -> anyhow::Result<ExitCode> {
    if let Some(name) = target.registry() {
        return retry_registry(&target.connect().await?, name).await;
    }
    let (name, _) = annotate(&target, RETRY, Some(Timestamp::now().to_string())).await?;
    say(&format!("{name} will try again"));
    Ok(ExitCode::SUCCESS)
}

/// Returns once the operator has taken the request up. Until then the status tells of the old failure, as would a `wait`.
async fn retry_registry(namespace: &NamespaceClient, name: &str) -> anyhow::Result<ExitCode> {
    let resource = ApiResource::erase::<DockerRegistry>(&());
    let request = Timestamp::now().to_string();
    let stored = annotate_resource(namespace, &resource, name, RETRY, Some(request.clone())).await?;
    if stored.data["status"]["rollback"].is_null() {
        say(&format!("dockerregistry/{name} has no change that was rolled back; it tries anything else by itself"));
        return Ok(ExitCode::SUCCESS);
    }
    let is_taken_up = |registry: Option<&DynamicObject>| {
        let rollback = registry.map(|registry| &registry.data["status"]["rollback"]);
        rollback.is_some_and(|rollback| rollback.is_null() || rollback["retry"] == request)
    };
    let taken_up = await_condition(namespace.kube.untyped(&namespace.name, &resource), name, is_taken_up);
    let Ok(watched) = tokio::time::timeout(OPERATOR_TIMEOUT, taken_up).await else {
        remark("no operator has taken that up yet; check that `trueup operator --controllers registry` runs");
        return Ok(ExitCode::from(3));
    };
    watched.context("it will try again, but cannot be watched")?;
    say(&format!("dockerregistry/{name} is trying again"));
    Ok(ExitCode::SUCCESS)
}
