//! Prints a report: the result on standard output, and what could not be judged on standard error.

mod pipecd;
mod table;

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Context;
use clap::ValueEnum;
use jiff::Timestamp;
use serde::Serialize;
use trueup_api::printable_json;
use trueup_health::Verdict;

use crate::report::{ClusterReport, Item, VerdictReport};
use crate::text::{Screen, advice, printable, terminal_width, wrapped};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Yaml,
    Pipecd,
}

#[derive(Serialize)]
struct ReportDocument<'a> {
    verdict: Verdict,
    clusters: Vec<ClusterSummary<'a>>,
    items: Vec<&'a Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excluded: Vec<String>,
}

#[derive(Serialize)]
struct ClusterSummary<'a> {
    context: &'a str,
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub fn print(report: &VerdictReport, format: Format) -> anyhow::Result<()> {
    let palette = Palette::of(&io::stdout());
    result(|out| write(out, report, format, palette))?;
    for cluster in &report.clusters {
        let left_out = left_out(cluster);
        if !left_out.is_empty() {
            remark(&format!("left out by their annotation: {}", left_out.join(", ")));
        }
        if let Some(problem) = cluster.problem() {
            remark(&if cluster.items.is_err() { format!("error: {problem}") } else { problem });
        }
    }
    Ok(())
}

/// Writes a command's result to standard output.
pub fn result(write: impl FnOnce(&mut BufWriter<StdoutLock<'_>>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // The reader has all it wants, as with `| head`. The exit status still gives the verdict.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the result"),
    }
}

/// Writes a result that is already text.
pub fn text(text: &str) -> anyhow::Result<()> {
    result(|out| out.write_all(text.as_bytes()))
}

/// Prints objects as a stream of YAML documents.
pub fn documents(objects: &[serde_json::Value]) -> anyhow::Result<()> {
    let documents: Result<Vec<String>, _> = objects.iter().map(serde_saphyr::to_string).collect();
    text(&documents?.join("---\n"))
}

/// Writes a line to standard error, if anybody is there.
pub fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{}", wrapped(&advice(line), terminal_width(&io::stderr())));
}

fn write(out: &mut impl Write, report: &VerdictReport, format: Format, palette: Palette) -> io::Result<()> {
    let text = match format {
        Format::Table => return table::write(out, report, palette, Screen::of(&io::stdout())),
        Format::Json => json(&document(report))?,
        Format::Pipecd => json(&pipecd::live_state(report, Timestamp::now()))?,
        Format::Yaml => yaml(&document(report))?,
    };
    out.write_all(text.as_bytes())
}

/// A document as JSON that is safe in a terminal and in a CI log.
pub fn json(document: &impl Serialize) -> io::Result<String> {
    Ok(printable_json(serde_json::to_string_pretty(document)? + "\n"))
}

/// The same as YAML. Only quoted text can hold an escape, so a document that needs one is in YAML's JSON style.
pub fn yaml(document: &impl Serialize) -> io::Result<String> {
    let yaml = serde_saphyr::to_string(document).map_err(io::Error::other)?;
    if yaml.split('\n').all(|line| printable(line) == line) { Ok(yaml) } else { json(document) }
}

fn document(report: &VerdictReport) -> ReportDocument<'_> {
    let clusters = report.clusters.iter().filter_map(|cluster| {
        let error = cluster.items.as_ref().err().map(ToString::to_string);
        Some(ClusterSummary { context: cluster.context.as_deref()?, verdict: cluster.verdict(), error })
    });
    let excluded = report.clusters.iter().flat_map(left_out).collect();
    ReportDocument {
        verdict: report.verdict(),
        clusters: clusters.collect(),
        items: report.items().collect(),
        excluded,
    }
}

fn left_out(cluster: &ClusterReport) -> Vec<String> {
    cluster.left_out.iter().map(|object| object_name(&object.kind, &object.name)).collect()
}

/// `statefulset/web`, ready to be pasted after `kubectl describe`.
pub fn object_name(kind: &str, name: &str) -> String {
    printable(&format!("{}/{name}", kind.to_lowercase()))
}

/// Colours, if the stream is a terminal and `NO_COLOR` doesn't forbid them.
#[derive(Clone, Copy)]
pub struct Palette {
    coloured: bool,
}

impl Palette {
    #[cfg(test)]
    pub const PLAIN: Self = Self { coloured: false };

    pub fn of(stream: &impl anstream::stream::RawStream) -> Self {
        Self { coloured: AutoStream::choice(stream) != ColorChoice::Never }
    }

    pub fn style(self, verdict: Verdict) -> Style {
        match verdict {
            _ if !self.coloured => Style::new(),
            Verdict::Ready => AnsiColor::Green.on_default(),
            Verdict::Held => AnsiColor::Cyan.on_default(),
            Verdict::Failed => AnsiColor::Red.on_default().bold(),
            _ => AnsiColor::Yellow.on_default(),
        }
    }
}

/// Tells what was done. A reader that has gone away is no reason to stop halfway.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", advice(line));
}
