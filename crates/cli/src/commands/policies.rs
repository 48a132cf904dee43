//! `trueup policies`.

use clap::{Args, ValueEnum};
use serde_json::Value;
use trueup_api::admission::{GROUP, chart_policies};
use trueup_cluster::Kube;

use crate::{
    connection::Connection,
    output::{self, remark},
};

#[derive(Args)]
#[command(mut_arg("namespace", |arg| arg.hide(true)))]
pub struct PoliciesArgs {
    /// The server's version of MutatingAdmissionPolicy [default: ask the server]
    #[arg(long, value_name = "VERSION")]
    mutating_api: Option<MutatingApi>,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum MutatingApi {
    V1,
    V1beta1,
    None,
}

impl PoliciesArgs {
    pub async fn run(self) -> anyhow::Result<()> {
        let version = match self.mutating_api {
            Some(MutatingApi::V1) => Some("v1"),
            Some(MutatingApi::V1beta1) => Some("v1beta1"),
            Some(MutatingApi::None) => None,
            None => served_version(&Kube::connect(self.connection.config().await?).await?).await?,
        };
        let objects: Vec<Value> = chart_policies(version).into_iter().flatten().collect();
        output::documents(&objects)
    }
}

async fn served_version(kube: &Kube) -> anyhow::Result<Option<&'static str>> {
    for version in ["v1", "v1beta1"] {
        let group = format!("{GROUP}/{version}");
        match kube.send(format!("read the API {group}"), kube.client.list_api_group_resources(&group)).await {
            Ok(served) if served.resources.iter().any(|it| it.kind == "MutatingAdmissionPolicy") => {
                return Ok(Some(version));
            }
            Err(error) if !error.is_not_found() => return Err(error.into()),
            _ => {}
        }
    }
    remark("warning: this server has no MutatingAdmissionPolicy, so an adopted set's chart must say OnDelete");
    Ok(None)
}
