//! `trueup pre-delete`, the chart's hook. An OnDelete set with no operator never updates.

use anyhow::ensure;
use clap::Args;
use kube::{Api, ResourceExt, api::ListParams};
use trueup_api::StatefulRollout;
use trueup_cluster::Kube;

use crate::connection::Connection;

const MAX_NAMED: u32 = 20;

#[derive(Args)]
pub struct PreDeleteArgs {
    /// The command that calls the uninstall off, since Helm upgrades no release that it has begun to remove
    #[arg(long, value_name = "COMMAND", default_value = "helm rollback")]
    way_back: String,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(PreDeleteArgs { way_back, connection }: PreDeleteArgs) -> anyhow::Result<()> {
    let kube = Kube::connect(connection.config().await?).await?.waiting_out_throttling();
    let api: Api<StatefulRollout> =
        connection.namespace.as_ref().map_or_else(|| Api::all(kube.client.clone()), |namespace| kube.api(namespace));
    let left = match kube
        .send("list StatefulRollouts".into(), api.list_metadata(&ListParams::default().limit(MAX_NAMED)))
        .await
    {
        Err(error) if error.is_not_found() => return Ok(()),
        left => left?.items,
    };
    let command = |rollout: &_| {
        format!(
            "trueup release -n {} sro/{}",
            ResourceExt::namespace(rollout).unwrap_or_default(),
            ResourceExt::name_any(rollout)
        )
    };
    ensure!(
        left.is_empty(),
        "with no operator, nothing would update the pods of adopted StatefulSets. Run `{}`, and uninstall again; or \
         pass --no-hooks if another operator takes over. To keep trueup, run `{way_back}`",
        left.iter().map(command).collect::<Vec<_>>().join("`, `")
    );
    Ok(())
}
