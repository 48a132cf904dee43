//! `trueup backup` and `trueup restore`. Each creates a resource, and follows it.

use std::{io::stdin, process::ExitCode, time::Duration};

use anyhow::{Context, bail, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    api::{DynamicObject, LogParams, PostParams},
};
use serde_json::{from_value, json};
use tokio::time::{Instant, sleep};
use trueup_api::postgres::{RepoStatus, RequestKind};
use trueup_health::{Evidence, Judge, Verdict};

use super::{Cluster, ClusterArgs};
use crate::{
    output::{remark, say},
    report::Exit,
    target::NamespaceClient,
    text,
};

const LOOK_AGAIN: Duration = Duration::from_millis(500);
/// An operator that runs gives a new resource a status at once.
const NOTICED_WITHIN: Duration = Duration::from_secs(30);

#[derive(Args)]
struct Common {
    #[command(flatten)]
    cluster: ClusterArgs,

    /// The repository [default: the cluster's first]
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,

    /// Stop following after this long, while the work goes on. 0 only asks for it [default: never]
    #[arg(long, value_name = "DURATION", value_parser = text::duration)]
    timeout: Option<Duration>,
}

#[derive(Args)]
pub struct BackupArgs {
    #[command(flatten)]
    common: Common,

    /// Every file, or what has changed since the last full backup, or since the last of any type
    #[arg(long = "type", value_name = "TYPE", default_value = "full")]
    kind: BackupType,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackupType {
    Full,
    Diff,
    Incr,
}

#[derive(Args)]
#[command(group(ArgGroup::new("target").required(true)))]
pub struct RestoreArgs {
    #[command(flatten)]
    common: Common,

    /// Keep the commits up to this time, such as '2026-03-01 14:05:00+00'
    #[arg(long, value_name = "TIME", group = "target", value_parser = time)]
    to_time: Option<Timestamp>,

    /// Keep the WAL up to this position, such as 0/3000148
    #[arg(long, value_name = "LSN", group = "target")]
    to_lsn: Option<String>,

    /// Go back to the end of this backup: a PostgresBackup, or pgBackRest's name for one
    #[arg(long, value_name = "NAME", group = "target")]
    to_backup: Option<String>,

    /// Replay all that is in the archive
    #[arg(long, group = "target")]
    to_latest: bool,

    /// Don't ask
    #[arg(long)]
    yes: bool,
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    text.parse().map_err(|_| "expected a date, a time and its offset from UTC, such as '2026-03-01 14:05:00+00'")
}

impl BackupArgs {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let cluster = self.common.cluster.read().await?;
        let kind = self.kind.to_possible_value().map(|kind| format!("--type={}", kind.get_name()));
        self.common.ask(&cluster, RequestKind::Backup, kind.into_iter().collect()).await
    }
}

impl RestoreArgs {
    pub async fn run(mut self) -> anyhow::Result<ExitCode> {
        let cluster = self.common.cluster.read().await?;
        self.name_backup_as_pgbackrest_does(&cluster).await?;
        let repo = self.common.repo(&cluster)?;
        let window = cluster.status.backups.repos.iter().find(|status| status.name == repo);
        for line in self.consequences(&cluster, window) {
            remark(&line);
        }
        if !self.yes {
            remark(&format!("To go on, type the cluster's name, {}:", cluster.name));
            let answer =
                stdin().lines().next().transpose()?.context("nothing was typed; to go on unasked, add --yes")?;
            ensure!(answer.trim() == cluster.name, "that is not its name, so nothing was done");
        }
        let target = |kind: &str, point: String| vec![format!("--type={kind}"), point];
        let options = (self.to_time.map(|time| target("time", format!("--target={time}"))))
            .or_else(|| self.to_lsn.map(|lsn| target("lsn", format!("--target={lsn}"))))
            .or_else(|| self.to_backup.map(|backup| target("immediate", format!("--set={backup}"))));
        self.common.ask(&cluster, RequestKind::Restore, options.unwrap_or_default()).await
    }

    /// pgBackRest's names have a capital letter, which no resource's can.
    async fn name_backup_as_pgbackrest_does(&mut self, cluster: &Cluster) -> anyhow::Result<()> {
        let Some(name) = self.to_backup.as_ref().filter(|name| !name.contains(char::is_uppercase)) else {
            return Ok(());
        };
        let NamespaceClient { kube, name: namespace, .. } = &cluster.namespace;
        let api = kube.untyped(namespace, &RequestKind::Backup.resource());
        let backup = kube.send(format!("read PostgresBackup {name}"), api.get(name)).await?.data;
        ensure!(backup["spec"]["pgCluster"] == cluster.name, "PostgresBackup {name} is of another cluster");
        let label =
            backup["status"]["backupName"].as_str().with_context(|| format!("PostgresBackup {name} has no data"))?;
        self.to_backup = Some(label.into());
        self.common.repo = self.common.repo.take().or(backup["spec"]["repoName"].as_str().map(String::from));
        Ok(())
    }

    fn consequences(&self, cluster: &Cluster, window: Option<&RepoStatus>) -> Vec<String> {
        let (name, now) = (format!("pg/{} in namespace {}", cluster.name, cluster.namespace.name), Timestamp::now());
        let ago = |time| format!("every commit after {time}, which is {} ago", text::span(now.duration_since(time)));
        let lost = (self.to_time.map(|time| if time < now { ago(time) } else { format!("every commit after {time}") }))
            .or_else(|| self.to_lsn.as_ref().map(|lsn| format!("every commit after LSN {lsn}")))
            .or_else(|| self.to_backup.as_ref().map(|backup| format!("every commit after backup {backup}")))
            .unwrap_or_else(|| "every commit that is not in the archive".into());
        let is_archiving = cluster.status.conditions.is_true("Archiving");
        let afterwards = match window.and_then(|window| window.latest_restorable_time) {
            _ if is_archiving && self.to_latest => "Its archive is up to date.".into(),
            _ if is_archiving => {
                "The archive keeps those commits until its backups expire, so another restore can reach them.".into()
            }
            Some(end) => format!("It is not archiving, so the commits after {end} may be lost for good."),
            None => "It is not known to have archived anything, so those commits may be lost for good.".into(),
        };
        let running = (cluster.status.ledger.operation.iter())
            .map(|it| format!("{} is under way. This comes after it, and replaces its result.", it.title()));
        let stops = format!("This stops {name}, and takes from it {lost}, in all its databases.");
        running.chain([stops, afterwards]).collect()
    }
}

impl Common {
    fn repo(&self, cluster: &Cluster) -> anyhow::Result<String> {
        let names: Vec<&str> = cluster.spec.own_repos().map(|repo| repo.name.as_str()).collect();
        match (self.repo.as_deref(), names.first()) {
            (_, None) => bail!("pg/{} has no repository of its own; set backups.pgbackrest.repos", cluster.name),
            (Some(name), _) if !names.contains(&name) => {
                bail!("pg/{} has no repository {name}; it has {}", cluster.name, names.join(", "))
            }
            (chosen, Some(first)) => Ok(chosen.unwrap_or(first).into()),
        }
    }

    async fn ask(&self, cluster: &Cluster, kind: RequestKind, options: Vec<String>) -> anyhow::Result<ExitCode> {
        let (namespace, resource) = (&cluster.namespace, kind.resource());
        let request: DynamicObject = from_value(json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {"generateName": format!("{}-", cluster.name)},
            "spec": {"pgCluster": cluster.name, "repoName": self.repo(cluster)?, "options": options},
        }))?;
        let (api, params) = (namespace.kube.untyped(&namespace.name, &resource), PostParams::default());
        let mut request =
            namespace.kube.send(format!("create a {}", kind.name()), api.create(&params, &request)).await?;
        let (name, began) = (request.name_any(), Instant::now());
        let title = format!("{}/{name}", kind.name().to_lowercase());
        say(&format!("{title} created"));
        let call_off = format!("kubectl delete {title} -n {}", namespace.name);
        remark(&format!("it goes on if this command is stopped; to call it off, run `{call_off}`"));

        let mut shown = [String::new(), String::new()];
        while self.timeout.is_none_or(|timeout| began.elapsed() < timeout) {
            sleep(LOOK_AGAIN).await;
            request = namespace.kube.send(format!("read {title}"), api.get(&name)).await?;
            let judgement = Judge::new().judge(&json!(request), &Evidence::new(), Timestamp::now());
            let status = &request.data["status"];
            match judgement.verdict {
                Verdict::Ready => {
                    say(&format!("{title} is Ready: {}", judgement.message));
                    return Ok(ExitCode::SUCCESS);
                }
                Verdict::Failed => {
                    let pending = if status["completed"].is_null() {
                        "; it goes on once that is mended, unless you delete it"
                    } else {
                        ""
                    };
                    say(&format!("{title} Failed: {}{pending}", judgement.message));
                    return Ok(Exit::Failed.into());
                }
                _ if status["conditions"].is_null() && began.elapsed() > NOTICED_WITHIN => {
                    remark(
                        "no operator has taken that up yet; check that `trueup operator --controllers postgres` runs",
                    );
                    break;
                }
                _ => {}
            }
            let lines = [judgement.message, last_line(cluster, status["pod"].as_str()).await];
            for (line, shown) in
                lines.into_iter().zip(&mut shown).filter(|(line, shown)| !line.is_empty() && line != *shown)
            {
                remark(&format!("{:>4}s  {line}", began.elapsed().as_secs()));
                *shown = line;
            }
        }
        remark(&format!("it goes on; follow it with `trueup wait {title} -n {}`", namespace.name));
        Ok(if self.timeout == Some(Duration::ZERO) { ExitCode::SUCCESS } else { Exit::NotReady.into() })
    }
}

/// Progress is a courtesy, so a log that cannot be read is empty.
async fn last_line(cluster: &Cluster, pod: Option<&str>) -> String {
    let Some(pod) = pod else { return String::new() };
    let params = LogParams {
        container: Some("job".into()),
        tail_lines: Some(1),
        limit_bytes: Some(200),
        ..LogParams::default()
    };
    let log = cluster.namespace.kube.api::<Pod>(&cluster.namespace.name).logs(pod, &params).await.unwrap_or_default();
    if log.starts_with("unable to retrieve container logs") { String::new() } else { log.trim().into() }
}
