//! `trueup wait`: watch until Ready, or fail fast.
//!
//! Watches say when to look, and a fresh read says what is so. The result and the exit status always come from
//! such a read, never from caches of different ages.

mod crashes;
mod deletion;
mod follow;
mod old_trouble;
mod picture;
mod progress;
mod revisions;
mod settling;
mod watched;

use std::ffi::OsString;
use std::future::pending;
use std::io::{IsTerminal, stdout};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use clap::{Args, FromArgMatches};
use futures::FutureExt;
use futures::future::{join_all, select_all};
use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, sleep_until, timeout_at};
use trueup_health::{Comparison, Verdict};

use self::picture::title;
use self::progress::ProgressDisplay;
use self::settling::{Decision, Settling};
use self::watched::Watched;
use super::status;
use crate::connection::Connection;
use crate::goal::Goal;
use crate::output::Format;
use crate::query::Query;
use crate::report::{ClusterReport, Exit, Item, VerdictReport, is_accepted};
use crate::{output, text};

/// How long the watches get to catch up after a read has contradicted them.
const CATCH_UP: Duration = Duration::from_secs(1);
/// How many unfinished objects a timeout names. The result has them all.
const NAMED_ON_TIMEOUT: usize = 10;

#[derive(clap::Args, Debug)]
pub struct WaitArgs {
    /// Give up after this long. 0 judges once
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = text::duration)]
    timeout: Duration,

    /// Require Ready to last this long. 0 also passes new pods that have yet to meet their probes [default: 5s for a
    /// status that doesn't show its generation, else none]
    #[arg(long, value_name = "DURATION", value_parser = text::duration)]
    settle: Option<Duration>,

    /// With `delete`, wait until the objects are gone
    #[arg(long = "for", value_name = "delete", value_parser = only_deletion, conflicts_with_all = ["local", "follow"])]
    deletion: Option<ForDelete>,

    /// Print the logs and Events of new pods as they come
    #[arg(long, conflicts_with = "local")]
    follow: bool,

    #[command(flatten)]
    query: Query,
}

impl WaitArgs {
    /// For a command that ends by waiting for one resource, whose pods have met their probes before.
    pub fn on(resource: &str, connection: &Connection, timeout: Duration) -> Result<Self, clap::Error> {
        let namespace = connection.namespace.iter().map(|name| format!("--namespace={name}").into());
        let words = ["wait".into(), resource.into()].into_iter().chain(connection.flags()).chain(namespace);
        let matches = Self::augment_args(clap::Command::new("wait")).try_get_matches_from::<_, OsString>(words)?;
        Ok(Self { timeout, settle: Some(Duration::ZERO), ..Self::from_arg_matches(&matches)? })
    }
}

#[derive(Clone, Debug)]
struct ForDelete;

fn only_deletion(condition: &str) -> Result<ForDelete, &'static str> {
    let advice = "trueup always waits until objects exist and are Ready; leave --for out, or define Ready with --rules";
    (condition == "delete").then_some(ForDelete).ok_or(advice)
}

pub async fn run(args: &WaitArgs) -> anyhow::Result<ExitCode> {
    let (query, deadline) = (&args.query, Instant::now() + args.timeout);
    let unless_once = Some(deadline).filter(|_| !args.timeout.is_zero());
    if query.local {
        // A file's content will not change.
        return status::run(query, unless_once).await;
    }
    let (judging, contexts, mut goal) = (query.judging(unless_once)?, query.contexts()?, query.goal()?);
    if args.deletion.is_some() {
        ensure!(goal.names_something(), "--for=delete needs a type, a name, -f, -l or --release");
        goal = Goal { until_deleted: true, names_only: true, ..goal };
        goal.selection.keeps_finished_jobs = false;
    }
    let mut progress = ProgressDisplay::new(query.output);
    let begin = |context| Watched::begin(context, &goal, &judging, args, progress.printer(), deadline);
    let mut watched = join_all(contexts.iter().map(begin)).await;
    progress.aside(|| goal.check(judging.judge.rules(), watched.iter().filter_map(Watched::catalog)));
    let settling = Settling::new(args.settle, query.allow_held);
    let (mut report, decision) = until_over(&mut watched, settling, &mut progress, deadline).await;
    join_all(watched.iter_mut().zip(&mut report.clusters).map(|(one, report)| one.finish(report))).await;
    progress.finish();

    output::print(&report, query.output)?;
    let exit = report.exit(query.allow_held);
    if decision == Decision::Over {
        return Ok(exit.into());
    }
    explain_timeout(&report, args);
    Ok(if exit == Exit::Ready { Exit::NotReady } else { exit }.into())
}

/// Returns the last report, from a fresh read. Any decision but `Over` means that time ran out.
async fn until_over(
    watched: &mut [Watched<'_>],
    mut settling: Settling,
    progress: &mut ProgressDisplay,
    deadline: Instant,
) -> (VerdictReport, Decision) {
    let mut report = VerdictReport { clusters: join_all(watched.iter_mut().map(|one| one.first(deadline))).await };
    if settling.decide(&report, Instant::now(), Timestamp::now()) != Decision::Over {
        // Before anything is shown, since whoever sees a failure may roll back at once.
        let _ = timeout_at(deadline, join_all(watched.iter_mut().map(Watched::read_history))).await;
    }
    let mut consider = |report: &VerdictReport| {
        let decision = settling.decide(report, Instant::now(), Timestamp::now());
        let more_to_show = progress.show(report, matches!(decision, Decision::OverAt(_)));
        (decision, more_to_show)
    };
    let mut pause = Duration::ZERO;
    loop {
        let (decision, _) = consider(&report);
        if decision == Decision::Over || Instant::now() >= deadline {
            return (report, decision);
        }
        let watching = async {
            changed(watched, Some(Instant::now() + pause)).await;
            watch_until_over(watched, &mut consider).await;
        };
        let _ = timeout_at(deadline, watching).await;
        report = VerdictReport { clusters: join_all(watched.iter_mut().map(|one| one.confirm(deadline))).await };
        pause = CATCH_UP;
    }
}

/// Judges again on every change, and whenever time alone could make one, until the wait seems to be over.
///
/// `consider` also says when it has more to show, even if nothing changes.
async fn watch_until_over(
    watched: &mut [Watched<'_>],
    consider: &mut impl FnMut(&VerdictReport) -> (Decision, Option<Instant>),
) {
    loop {
        let mut alarm = None;
        let clusters: Option<_> = join_all(watched.iter_mut().map(Watched::cached_report)).await.into_iter().collect();
        if let Some(report) = clusters.map(|clusters| VerdictReport { clusters }) {
            let (decision, more_to_show) = consider(&report);
            let settled = match decision {
                Decision::Over => return,
                Decision::OverAt(moment) => Some(moment),
                Decision::Waiting => None,
            };
            let recheck = report.items().filter_map(|item| item.judgement.recheck_at).min();
            alarm = recheck.and_then(instant_of).into_iter().chain(settled).chain(more_to_show).min();
        }
        changed(watched, alarm).await;
    }
}

/// Waits for a change in any cluster, or for the alarm.
async fn changed(watched: &mut [Watched<'_>], alarm: Option<Instant>) {
    let mut wakers: Vec<_> = watched.iter_mut().map(|one| one.changed().boxed_local()).collect();
    wakers.push(alarm.map_or_else(|| pending().boxed_local(), |alarm| sleep_until(alarm).boxed_local()));
    // `select_all` stops at the first that is ready, so a busy cluster would starve those after it.
    let ((), _, others) = select_all(wakers).await;
    for other in others {
        other.now_or_never();
    }
}

fn instant_of(moment: Timestamp) -> Option<Instant> {
    Instant::now().checked_add(moment.duration_since(Timestamp::now()).try_into().unwrap_or_default())
}

fn explain_timeout(report: &VerdictReport, args: &WaitArgs) {
    let timeout = SignedDuration::try_from(args.timeout).unwrap_or(SignedDuration::MAX);
    if report.exit(args.query.allow_held) == Exit::Ready {
        let why = "Ready, but not yet for long enough to be sure of it; `--settle 0` passes at once";
        return output::remark(&format!("timed out after {timeout:#}: {why}"));
    }
    if args.query.output == Format::Table && stdout().is_terminal() {
        // The table has just said what for, and must stay on the screen.
        output::remark(&format!("timed out after {timeout:#}"));
    } else {
        let items = report.items().filter(|item| !is_accepted(item.verdict(), args.query.allow_held));
        let items =
            items.map(|item| format!("{}: {}: {}", title(report, item), item.verdict(), item.judgement.message));
        let awaited: Vec<_> = report.clusters.iter().filter_map(ClusterReport::problem).chain(items).collect();
        output::remark(&format!("timed out after {timeout:#}, still waiting for:"));
        for line in awaited.iter().take(NAMED_ON_TIMEOUT) {
            output::remark(&format!("  {line}"));
        }
        if awaited.len() > NAMED_ON_TIMEOUT {
            output::remark(&format!("  and {} more", awaited.len() - NAMED_ON_TIMEOUT));
        }
    }
    if report.items().any(|item| item.judgement.reason == Comparison::NOT_APPLIED) {
        output::remark("NotApplied: check that the deploy succeeded. `--names-only` would pass the old spec too");
    }
    let needs_a_controller = |item: &&Item| matches!(&*item.kind, "HorizontalPodAutoscaler" | "Ingress" | "Service");
    if let Some(item) = report.items().filter(needs_a_controller).find(|item| item.verdict() == Verdict::Progressing)
        && item.judgement.reason != Comparison::NOT_APPLIED
        && args.deletion.is_none()
    {
        let name = output::object_name(&item.kind, &item.name);
        output::remark(&format!("if nothing in this cluster serves it, `--exclude {name}` leaves it out"));
    }
}
