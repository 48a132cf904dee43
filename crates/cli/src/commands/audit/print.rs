//! Prints an audit's report: each finding with a table of its evidence, or one document.

use std::io::{self, Write};

use clap::ValueEnum;
use trueup_audit::{AuditReport, Finding, TimelineEntry};
use trueup_health::Verdict;

use crate::output::{self, Palette, object_name};
use crate::text::{hanging, printable, terminal_width};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum AuditFormat {
    Table,
    Json,
    Yaml,
}

const TITLES: [&str; 6] = ["TIME", "VERSION", "OBJECT", "GENERATION", "VERDICT", "NOTE"];
/// One absurd name must not widen every row.
const MAX_PADDING: usize = 80;

pub fn report(report: &AuditReport, format: AuditFormat) -> anyhow::Result<()> {
    output::result(|out| write(out, report, format))
}

fn write(out: &mut impl Write, report: &AuditReport, format: AuditFormat) -> io::Result<()> {
    match format {
        AuditFormat::Json => out.write_all(output::json(report)?.as_bytes())?,
        AuditFormat::Yaml => out.write_all(output::yaml(report)?.as_bytes())?,
        AuditFormat::Table => {
            for finding in &report.findings {
                write_finding(out, finding)?;
            }
            let (states, objects) = (count(report.states, "state"), count(report.objects, "object"));
            writeln!(out, "{} in {states} of {objects}", count(report.findings.len(), "finding"))?;
        }
    }
    Ok(())
}

fn write_finding(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let style = Palette::of(&io::stdout()).style(Verdict::Failed);
    let place = finding.namespace.as_ref().map(|namespace| format!(" in {}", printable(namespace))).unwrap_or_default();
    writeln!(out, "{style}{}{style:#}  {}{place}", finding.code, object_name(&finding.kind, &finding.name))?;
    // A message is what happened and then the remedy: a line for each.
    let message = format!("  {}", printable(&finding.message).replacen("; ", ";\n  ", 1));
    writeln!(out, "{}\n", hanging(&message, terminal_width(&io::stdout()), "  "))?;

    let rows: Vec<_> = [TITLES.map(String::from)].into_iter().chain(finding.timeline.iter().map(cells)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MAX_PADDING);
    for [padded @ .., note] in &rows {
        for (column, cell) in padded.iter().enumerate() {
            write!(out, "  {cell:0$}", width(column))?;
        }
        writeln!(out, "  {note}")?;
    }
    writeln!(out)
}

fn cells(moment: &TimelineEntry) -> [String; 6] {
    [
        or_dash(moment.time),
        or_dash(moment.resource_version),
        object_name(&moment.kind, &moment.name),
        or_dash(moment.generation),
        moment.verdict.to_string(),
        printable(&moment.note),
    ]
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
