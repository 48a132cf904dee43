//! `trueup status`: judge once.

use std::process::ExitCode;

use futures::future::join_all;
use tokio::time::Instant;

use crate::judging::Judging;
use crate::query::Query;
use crate::report::{ClusterReport, VerdictReport};
use crate::site::{Site, leave_out};
use crate::{logs, output, rules};

pub async fn run(query: &Query, deadline: Option<Instant>) -> anyhow::Result<ExitCode> {
    let judging = query.judging(deadline)?;
    let report = if query.local { judge_files(query, &judging)? } else { judge_clusters(query, &judging).await? };
    output::print(&report, query.output)?;
    Ok(report.exit(query.allow_held).into())
}

fn judge_files(query: &Query, judging: &Judging) -> anyhow::Result<VerdictReport> {
    let selection = query.selection();
    // Freeing a large dump takes a good part of the time that parsing it does, and the process is about to end.
    let objects = &*query.objects_in_files()?.leak();
    rules::check_against_objects(judging.judge.rules(), objects.iter());
    let subjects = selection.pick(objects)?;
    let mut report = ClusterReport::of_files(&subjects, objects, judging);
    if let Ok(items) = &mut report.items {
        report.left_out = leave_out(items, &subjects, &selection);
    }
    Ok(VerdictReport { clusters: vec![report] })
}

async fn judge_clusters(query: &Query, judging: &Judging) -> anyhow::Result<VerdictReport> {
    let (contexts, goal) = (query.contexts()?, query.goal()?);
    let readings = join_all(contexts.iter().map(|context| Site::open(context, &goal))).await;
    goal.check(judging.judge.rules(), readings.iter().flatten().map(|(_, snapshot)| snapshot.catalog()));
    let clusters = contexts.iter().zip(readings).map(async |(context, reading)| {
        let (mut site, snapshot) = match reading {
            Ok(reading) => reading,
            Err(error) => return ClusterReport::failed(&context.name, error),
        };
        let mut report = site.report(&snapshot, judging, |_, _, _| {}).await;
        for item in report.items.iter_mut().flatten().filter(|_| query.logs) {
            item.logs = logs::of(item, &site.cluster).await;
        }
        report
    });
    Ok(VerdictReport { clusters: join_all(clusters).await })
}
