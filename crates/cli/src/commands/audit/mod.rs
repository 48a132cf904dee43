//! `trueup audit`: find lies in a status history, saved or live.

mod live;
mod print;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use trueup_audit::Audit;
use trueup_cluster::{LabelSelector, Selection};
use trueup_health::Judge;

use crate::connection::Connection;
use crate::report::Exit;
use crate::{input, output, rules, text};

const AFTER_HELP: &str = "\
Findings:
  ReadyFlaps         Left Ready and returned more than once for one generation and target revision
  StaleReady         Read as Ready for a new generation, and then started work
  ReadyWhileRolling  Read as Ready while a workload it owns was not
  StatusChurn        Status rewritten repeatedly with only timestamps changed
  ReplacementLoop    A pod of one name replaced three times or more at the same revision

Exit status:
  0  No findings
  1  Findings
  2  Could not judge: bad usage, unreadable input, or a cluster out of reach
  3  No findings, but nothing was seen, or the watch had a gap";

#[derive(clap::Args, Debug)]
#[command(after_help = AFTER_HELP)]
pub struct AuditArgs {
    /// What to watch, as for `kubectl get`. The workloads and pods that it owns are audited too
    #[arg(value_name = "TYPE[/NAME]", required_unless_present = "traces")]
    words: Vec<String>,

    /// Read a trace, as `kubectl get -w -o yaml` or `-o json` prints it, from this file, folder or `-`
    #[arg(short = 'f', long = "filename", value_name = "TRACE")]
    #[arg(conflicts_with_all = ["words", "span", "selector", "all_namespaces", "namespace", "context"])]
    traces: Vec<PathBuf>,

    /// How long to watch. Ctrl-C ends it early, with a report
    #[arg(long = "for", value_name = "DURATION", default_value = "10m", value_parser = text::duration)]
    span: Duration,

    /// Select by label, such as `app=web`
    #[arg(short = 'l', long, value_name = "LABELS")]
    selector: Option<LabelSelector>,

    /// Read kinds as Ready by the CEL rules in this file or folder, as `status` does
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,

    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: print::AuditFormat,

    #[command(flatten)]
    connection: Connection,

    /// Every namespace
    #[arg(short = 'A', long, help_heading = "Cluster")]
    all_namespaces: bool,
}

pub async fn run(args: AuditArgs) -> anyhow::Result<ExitCode> {
    let rules = rules::load(&args.rules)?;
    let mut audit = Audit::new(Judge::new().with_rules(rules.clone()));
    let unless_found = if args.traces.is_empty() {
        let selection = Selection {
            words: args.words,
            namespace: args.connection.namespace.clone(),
            all_namespaces: args.all_namespaces,
            labels: args.selector,
            ..Selection::default()
        };
        live::watch(&args.connection, &selection, &rules, args.span, &mut audit).await?
    } else {
        let records = input::read(&args.traces)?;
        rules::check_against_objects(&rules, records.iter().map(|record| &record.object));
        for record in records {
            audit.observe(&record.object, record.deleted);
        }
        Exit::Ready
    };

    let report = audit.report();
    print::report(&report, args.output)?;
    for kind in &report.unreadable {
        output::remark(&format!("warning: a {kind} never read as anything but Unknown; teach it with --rules"));
    }
    if !args.traces.is_empty() && report.objects > 0 && report.states == report.objects {
        output::remark("warning: no object appears twice, so there is no history; record with `kubectl get -w`");
    }
    let exit = match unless_found {
        _ if !report.findings.is_empty() => Exit::Failed,
        Exit::Ready if report.objects == 0 => {
            output::remark("no object was seen, so nothing was audited");
            Exit::NotReady
        }
        exit => exit,
    };
    Ok(exit.into())
}
