//! kubectl's flags for choosing a cluster and a namespace.

use std::{ffi::OsString, path::PathBuf};

use clap::Args;
use trueup_cluster::Contexts;

/// Selects one cluster.
#[derive(Args, Debug, Clone)]
pub struct Connection {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the cluster we run in]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    pub context: Option<String>,

    /// The namespace
    #[arg(short, long, value_name = "NAME", help_heading = "Cluster")]
    pub namespace: Option<String>,
}

impl Connection {
    /// The flags that choose the same cluster in another command.
    pub fn flags(&self) -> Vec<OsString> {
        let kubeconfig = self.kubeconfig.iter().flat_map(|file| ["--kubeconfig".into(), file.into()]);
        kubeconfig.chain(self.context.iter().flat_map(|name| ["--context".into(), name.into()])).collect()
    }

    /// The client configuration, whose `default_namespace` follows `-n`.
    pub async fn config(&self) -> anyhow::Result<kube::Config> {
        let mut config = Contexts::load(self.kubeconfig.as_deref())?.config(self.context.as_deref()).await?;
        if let Some(namespace) = &self.namespace {
            config.default_namespace.clone_from(namespace);
        }
        Ok(config)
    }
}
