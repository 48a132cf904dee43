//! `trueup show`: a cluster on one screen.

use jiff::Timestamp;
use trueup_api::{
    Bytes,
    postgres::{DrillStatus, MemberState, MemberStatus, PostgresClusterStatus, RepoStatus},
};

use super::ClusterArgs;
use crate::{
    output,
    text::{printable, span},
};

/// What the first line has already.
const OF_EVERY_RESOURCE: [&str; 4] = ["Ready", "Available", "Reconciling", "Stalled"];

pub async fn show(args: ClusterArgs) -> anyhow::Result<()> {
    let cluster = args.read().await?;
    let is_current = Some(cluster.status.conditions.observed_generation) == cluster.object.metadata.generation;
    let title = format!("pg/{}, PostgreSQL {}", cluster.name, cluster.spec.postgres_version);
    let lines = screen(&title, &cluster.status, is_current, !cluster.spec.repos().is_empty(), Timestamp::now());
    output::text(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())
}

fn screen(
    title: &str,
    status: &PostgresClusterStatus,
    is_current: bool,
    has_repos: bool,
    now: Timestamp,
) -> Vec<String> {
    let state = match status.conditions.get("Ready").filter(|_| is_current) {
        None => "the operator has yet to see this spec".into(),
        Some(ready) if ready.status == "True" => "Ready".into(),
        Some(ready) if status.conditions.is_true("Stalled") => format!("Stalled: {}", ready.message),
        Some(ready) => format!("{}: {}", ready.reason, ready.message),
    };
    let mut lines = vec![format!("{title}: {state}")];
    lines.extend(status.host.as_ref().map(|host| format!("Clients connect to {host}")));

    let member = |member: &MemberStatus| {
        let is_synchronous = status.postgres.synchronous_standbys.contains(&member.name);
        // One that doesn't stream is judged by the positions that were last published, which may be far behind.
        let lag = member.lag_bytes.filter(|bytes| *bytes > 0 || member.state == MemberState::Streaming);
        let lag = lag.map(|bytes| if bytes == 0 { "none".into() } else { format!("about {}", Bytes(bytes)) });
        let synchronous = if is_synchronous { "yes" } else { "" };
        [member.name.clone(), format!("{:?}", member.state), synchronous.into(), lag.unwrap_or_default()]
    };
    lines.extend(table(["MEMBER", "STATE", "SYNCHRONOUS", "LAG"], status.postgres.members.iter().map(member)));

    let ago = |time: Timestamp| format!("{} ago", span(now.duration_since(time)));
    let repo = |repo: &RepoStatus| {
        let latest = repo.latest_backup.as_ref().zip(repo.latest_backup_time);
        let window = repo.earliest_restorable_time.zip(repo.latest_restorable_time);
        [
            repo.name.clone(),
            repo.backups.to_string(),
            latest.map(|(name, time)| format!("{name}, {}", ago(time))).unwrap_or_default(),
            window.map_or("nothing".into(), |(from, to)| format!("{from} to {to}")),
        ]
    };
    lines.extend(table(["REPOSITORY", "BACKUPS", "LATEST", "RESTORABLE"], status.backups.repos.iter().map(repo)));

    lines.push(String::new());
    lines.extend((!has_repos).then(|| "Backups: none are configured".into()));
    for it in status.conditions.conditions.iter().filter(|it| !OF_EVERY_RESOURCE.contains(&it.type_.as_str())) {
        lines.push(match it.status.as_str() {
            "True" => format!("{}: yes", it.type_),
            "False" => format!("{}: NO: {}", it.type_, it.message),
            _ => format!("{}: not known ({})", it.type_, it.reason),
        });
    }
    let drill = |it: &DrillStatus| format!("Last drill that worked: {}, in {} s", ago(it.completed), it.seconds);
    lines.extend(status.backups.last_successful_drill.as_ref().map(drill));
    let under_way = status.ledger.requests.iter().filter(|record| !record.progress.is_over());
    lines.extend(under_way.map(|record| format!("Under way: {}", record.explanation.message)));
    lines
}

/// It follows an empty line. With no rows it is nothing.
fn table(header: [&str; 4], rows: impl Iterator<Item = [String; 4]>) -> Vec<String> {
    let rows: Vec<[String; 4]> = [header.map(String::from)].into_iter().chain(rows).collect();
    let [first, second, third] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |[a, b, c, d]: &[String; 4]| format!("{a:first$}  {b:second$}  {c:third$}  {d}").trim_end().into();
    if rows.len() == 1 { Vec::new() } else { [String::new()].into_iter().chain(rows.iter().map(line)).collect() }
}
