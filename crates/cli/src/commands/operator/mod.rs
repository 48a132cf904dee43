//! `trueup operator`.

mod es_operator_flags;
mod listen;
mod log_format;
mod registry_flags;

use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Args;
use futures::{Stream, StreamExt, stream};
use tokio::net::TcpListener;
use trueup_cluster::Kube;
use trueup_operator::{Settings, finish_holds, serve};

use self::{
    es_operator_flags::EsOperatorFlags, listen::listen, log_format::OperatorLogFormat, registry_flags::RegistryFlags,
};
use crate::{
    connection::Connection,
    controllers::{ControllerName, Controllers},
    grace::GraceFlags,
    report::Exit,
};

#[derive(Args)]
#[command(mut_arg("namespace", |arg| arg.help("Watch only this namespace [default: all]")))]
pub struct OperatorArgs {
    #[command(flatten)]
    controllers: Controllers,

    /// Among replicas, let only the holder of the Lease trueup-operator watch and work
    #[arg(long)]
    leader_elect: bool,

    /// Serve /metrics, /healthz and /readyz here, such as :8080 or 127.0.0.1:8080 [default: nowhere]
    #[arg(long, value_name = "[HOST]:PORT")]
    metrics_address: Option<String>,

    /// How to write the log
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: OperatorLogFormat,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    grace: GraceFlags,

    #[command(flatten)]
    elasticsearch: EsOperatorFlags,

    #[command(flatten)]
    registry: RegistryFlags,
}

impl OperatorArgs {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let format = self.log_format;
        format.start(self.elasticsearch.debug);
        match self.operate().await {
            Err(error) if format == OperatorLogFormat::Json => {
                tracing::error!("{error:#}");
                Ok(Exit::CouldNotJudge.into())
            }
            ended => ended,
        }
    }

    async fn operate(mut self) -> anyhow::Result<ExitCode> {
        let has_data_sets = self.controllers.include(ControllerName::Elasticsearch);
        ensure!(
            has_data_sets || !self.elasticsearch.need_controller(),
            "--operator-id, --priority-node-selector and --elasticsearch-endpoint need --controllers elasticsearch"
        );
        let has_registries = self.controllers.include(ControllerName::Registry);
        ensure!(
            has_registries || !self.registry.need_controller(),
            "--registry-image and --registry-credentials need --controllers registry"
        );
        for (flag, why) in self.elasticsearch.ignored() {
            tracing::warn!("{flag} has no effect: {why}");
        }

        // es-operator's manifests spell "all namespaces" as an empty one.
        self.connection.namespace.take_if(|namespace| namespace.is_empty());
        let config = self.config().await?;
        let home = config.default_namespace.clone();
        let scope =
            self.connection.namespace.as_ref().map_or("all namespaces".into(), |name| format!("namespace {name}"));
        tracing::info!("trueup {} starting, for {scope} of {}", env!("CARGO_PKG_VERSION"), config.cluster_url);

        let listener = self.listener().await?;
        let kube = Kube::connect(config).await?;
        let settings = Settings {
            namespace: self.connection.namespace,
            election: self.leader_elect.then_some(home),
            grace: self.grace.grace(),
            rollouts: self.controllers.include(ControllerName::Rollout),
            postgres: self.controllers.include(ControllerName::Postgres),
            data_sets: has_data_sets.then(|| self.elasticsearch.options()),
            registries: has_registries.then(|| self.registry.options()),
        };
        let work = trueup_operator::run(kube, settings, Box::pin(stop(stop_signals()?)));
        let working = async {
            if let Err(lost) = work.await {
                tracing::error!("{lost}");
                return Exit::NotReady.into();
            }
            ExitCode::SUCCESS
        };
        let serving = async {
            if let Some(listener) = listener {
                serve(listener).await;
            }
            std::future::pending().await
        };
        Ok(tokio::select! { code = working => code, code = serving => code })
    }

    async fn listener(&self) -> anyhow::Result<Option<TcpListener>> {
        let Some(address) = self.metrics_address.as_ref().filter(|address| !address.is_empty()) else {
            return Ok(None);
        };
        let listener =
            listen(address).await.with_context(|| format!("cannot listen on --metrics-address {address}"))?;
        tracing::info!("serving /metrics, /healthz and /readyz on {}", listener.local_addr()?);
        Ok(Some(listener))
    }

    async fn config(&self) -> anyhow::Result<kube::Config> {
        let Some(url) = self.elasticsearch.apiserver.clone() else { return self.connection.config().await };
        let mut config = kube::Config::new(url);
        if let Some(namespace) = &self.connection.namespace {
            config.default_namespace.clone_from(namespace);
        }
        Ok(config)
    }
}

/// Ends when the controllers should: after a signal, once they hold no application's clients, or at a second signal.
async fn stop(mut signals: impl Stream<Item = ()> + Unpin) {
    signals.next().await;
    tracing::info!("stopping");
    tokio::select! { () = finish_holds() => {}, _ = signals.next() => {} }
}

#[cfg(unix)]
fn stop_signals() -> std::io::Result<impl Stream<Item = ()> + Unpin> {
    use tokio::signal::unix::{SignalKind, signal};
    let each = |kind| signal(kind).map(|mut signal| stream::poll_fn(move |context| signal.poll_recv(context)));
    Ok(stream::select(each(SignalKind::interrupt())?, each(SignalKind::terminate())?))
}

#[cfg(not(unix))]
fn stop_signals() -> std::io::Result<impl Stream<Item = ()> + Unpin> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(stream::poll_fn(move |context| interrupt.poll_recv(context)))
}
