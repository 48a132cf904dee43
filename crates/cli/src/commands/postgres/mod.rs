//! The commands for a PostgresCluster.

mod members;
mod requests;
mod show;

use anyhow::{Context, bail};
use clap::Args;
use kube::api::DynamicObject;
use serde::Deserialize;
use trueup_api::postgres::{PostgresClusterSpec, PostgresClusterStatus};
use trueup_reconcile::status;

pub use self::{
    members::{PsqlArgs, RestartArgs, SwitchoverArgs},
    requests::{BackupArgs, RestoreArgs},
    show::show,
};
use crate::{
    connection::Connection,
    target::{self, Named, NamespaceClient, Owner},
};

#[derive(Args)]
pub struct ClusterArgs {
    /// The PostgresCluster
    #[arg(index = 1, value_name = "pg/NAME")]
    cluster: String,

    #[command(flatten)]
    connection: Connection,
}

/// A cluster as it was when the command began.
struct Cluster {
    namespace: NamespaceClient,
    name: String,
    object: DynamicObject,
    spec: PostgresClusterSpec,
    status: PostgresClusterStatus,
}

impl ClusterArgs {
    async fn read(&self) -> anyhow::Result<Cluster> {
        let Ok(Named::Owner(Owner::Postgres, name)) = target::parse(&self.cluster, None) else {
            bail!("expected a PostgresCluster, such as pg/shop, but got `{}`", self.cluster);
        };
        let namespace = NamespaceClient::connect(&self.connection).await?;
        let object = namespace.owner(Owner::Postgres, &name).await?;
        let spec = PostgresClusterSpec::deserialize(&object.data["spec"]).context("cannot read its spec")?;
        Ok(Cluster { namespace, name, spec, status: status::stored(&object)?, object })
    }
}

impl Cluster {
    fn primary(&self) -> anyhow::Result<&str> {
        let advice =
            || format!("pg/{} has no primary; see `trueup status pg/{0} -n {}`", self.name, self.namespace.name);
        self.status.postgres.primary.as_deref().with_context(advice)
    }
}
