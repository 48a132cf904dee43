//! `trueup switchover`, `restart` and `psql`.

use std::{
    io::{IsTerminal, stdin, stdout},
    process::{Command, ExitCode},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use clap::Args;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject},
    runtime::wait::await_condition,
};
use trueup_api::{
    names::REPLACE,
    postgres::{MemberState, PostgresCluster},
};
use trueup_reconcile::status::stored_conditions;

use super::{Cluster, ClusterArgs};
use crate::{
    annotate::annotate_resource,
    commands::wait::{self, WaitArgs},
    output::{remark, say},
    report::Exit,
    text,
};

const NOTICED_WITHIN: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct SwitchoverArgs {
    #[command(flatten)]
    cluster: ClusterArgs,

    /// Stop following after this long, while the work goes on
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = text::duration)]
    timeout: Duration,
}

#[derive(Args)]
pub struct RestartArgs {
    #[command(flatten)]
    common: SwitchoverArgs,

    /// Only this member
    #[arg(long, value_name = "POD")]
    member: Option<String>,
}

#[derive(Args)]
pub struct PsqlArgs {
    #[command(flatten)]
    cluster: ClusterArgs,

    /// On a replica that streams, and not on the primary
    #[arg(long)]
    replica: bool,

    /// For psql, such as `-d shop -c 'TABLE orders'`
    #[arg(index = 2, last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

impl SwitchoverArgs {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let cluster = self.cluster.read().await?;
        let (primary, has_heir) = (cluster.primary()?, streaming(&cluster).is_some());
        ensure!(has_heir, "no replica streams from {primary}, so none could take over");
        self.replace(&cluster, &[primary]).await
    }

    /// The operator takes each pod as in any rollout: past the gate, with clients held, and the primary last.
    async fn replace(&self, cluster: &Cluster, pods: &[&str]) -> anyhow::Result<ExitCode> {
        let namespace = &cluster.namespace;
        for pod in pods {
            annotate_resource(namespace, &ApiResource::erase::<Pod>(&()), pod, REPLACE, Some("true".into())).await?;
        }
        say(&format!("replacing {}", pods.join(", ")));
        // Until then, its status is the Ready of before.
        let ready = |it: &DynamicObject| {
            stored_conditions(it).get("Ready").map(|it| (it.status.clone(), it.last_transition_time.clone()))
        };
        let is_noticed = |now: Option<&DynamicObject>| {
            now.and_then(ready).is_some_and(|now| now.0 != "True" || Some(now) != ready(&cluster.object))
        };
        let api = namespace.kube.untyped(&namespace.name, &ApiResource::erase::<PostgresCluster>(&()));
        let Ok(noticed) =
            tokio::time::timeout(NOTICED_WITHIN, await_condition(api, &cluster.object.name_any(), is_noticed)).await
        else {
            remark("no operator has taken that up yet; check that `trueup operator --controllers postgres` runs");
            return Ok(Exit::NotReady.into());
        };
        noticed.context("it was asked for, but cannot be watched")?;
        let resource = format!("postgresclusters.trueup.dev/{}", cluster.name);
        wait::run(&WaitArgs::on(&resource, &self.cluster.connection, self.timeout)?).await
    }
}

impl RestartArgs {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let cluster = self.common.cluster.read().await?;
        let all: Vec<&str> = cluster.status.postgres.members.iter().map(|member| member.name.as_str()).collect();
        ensure!(!all.is_empty(), "pg/{} has no member that runs", cluster.name);
        match self.member.as_deref() {
            Some(name) if !all.contains(&name) => {
                bail!("pg/{} has no member {name}, but {}", cluster.name, all.join(", "))
            }
            Some(name) => self.common.replace(&cluster, &[name]).await,
            None => self.common.replace(&cluster, &all).await,
        }
    }
}

impl PsqlArgs {
    /// kubectl knows how to lend a terminal.
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let cluster = self.cluster.read().await?;
        let pod = if self.replica { streaming(&cluster).context("no replica streams")? } else { cluster.primary()? };
        let mut kubectl = Command::new("kubectl");
        kubectl.arg("exec").args(self.cluster.connection.flags()).args(["--namespace", &cluster.namespace.name]);
        kubectl.args(["--stdin", "--container=database", pod]);
        kubectl.args((stdin().is_terminal() && stdout().is_terminal()).then_some("--tty"));
        kubectl.args(["--", "psql", "--username=postgres"]).args(&self.arguments);
        let ended = kubectl.status().context("this needs kubectl on the path")?;
        Ok(ended.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

fn streaming(cluster: &Cluster) -> Option<&str> {
    let members = cluster.status.postgres.members.iter();
    members.filter(|member| member.state == MemberState::Streaming).map(|member| member.name.as_str()).next()
}
