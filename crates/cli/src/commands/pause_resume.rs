//! `trueup pause` and `trueup resume`.

use std::process::ExitCode;

use trueup_api::names::PAUSED;

use crate::{
    annotate::annotate,
    output::{remark, say},
    target::TargetArgs,
};

pub async fn pause(target: TargetArgs) -> anyhow::Result<()> {
    let (name, resource) = annotate(&target, PAUSED, Some("true".into())).await?;
    say(&format!("{name} paused"));
    if resource.data["status"]["conditions"].is_null() {
        remark("warning: no operator of trueup's has seen it, and no other heeds a pause");
    }
    Ok(())
}

pub async fn resume(target: TargetArgs) -> anyhow::Result<ExitCode> {
    let (name, resource) = annotate(&target, PAUSED, None).await?;
    if resource.data["spec"]["paused"] == true {
        remark(&format!("{name} is still paused, by spec.paused in its manifest"));
        return Ok(ExitCode::from(3));
    }
    say(&format!("{name} resumed"));
    Ok(ExitCode::SUCCESS)
}
