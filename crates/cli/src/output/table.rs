//! The result for people: a row per object, with its causes and logs below it.

use std::fmt::Write as _;
use std::io::{self, BufRead, Write};

use anstyle::Style;
use trueup_health::{Cause, Verdict};

use super::{Palette, object_name};
use crate::report::{Item, VerdictReport};
use crate::text::{Screen, advice, hanging, printable, wrapped};

struct Column {
    title: &'static str,
    cell: fn(&Item) -> String,
}

const CONTEXT: Column = Column { title: "CONTEXT", cell: |item| printable(item.context.as_deref().unwrap_or("-")) };
const NAMESPACE: Column =
    Column { title: "NAMESPACE", cell: |item| printable(item.namespace.as_deref().unwrap_or("-")) };
const NAME: Column = Column { title: "NAME", cell: |item| object_name(&item.kind, &item.name) };
const VERDICT: Column = Column { title: "VERDICT", cell: |item| item.verdict().to_string() };
const AVAILABLE: Column = Column {
    title: "AVAILABLE",
    cell: |item| item.judgement.available.map_or("-", |available| if available { "yes" } else { "no" }).into(),
};
const REASON: Column = Column { title: "REASON", cell: |item| printable(&item.judgement.reason) };

/// One absurd name must not widen every row.
const MAX_PADDING: usize = 80;
/// With less room than this beside the other columns, a message runs on below them.
const NARROWEST_MESSAGE: usize = 30;

/// What a command may print after the table, and the prompt.
const ROWS_BELOW: usize = 3;

pub fn write(out: &mut impl Write, report: &VerdictReport, palette: Palette, screen: Option<Screen>) -> io::Result<()> {
    let mut items: Vec<_> = report.items().collect();
    let Some(screen) = screen else { return write_items(out, report, &items, palette, None) };
    items.sort_by_key(|item| item.urgency());
    let mut table = Vec::new();
    write_items(&mut table, report, &items, palette, Some(screen.columns))?;
    // Rows that are Ready must not push what blocks off the screen.
    let blocking = items.partition_point(|item| !item.is_plainly_ready());
    let is_all_ready = items.first().is_none_or(|first| first.verdict() == Verdict::Ready);
    if is_all_ready || blocking == items.len() || table.lines().count() + ROWS_BELOW <= screen.rows {
        return out.write_all(&table);
    }
    write_items(out, report, &items[..blocking], palette, Some(screen.columns))?;
    writeln!(out, "and {} Ready; `| cat` shows every row", items.len() - blocking)
}

/// `terminal` is the width of the terminal, if there is one.
fn write_items(
    out: &mut impl Write,
    report: &VerdictReport,
    items: &[&Item],
    palette: Palette,
    terminal: Option<usize>,
) -> io::Result<()> {
    let several_clusters = report.clusters.len() > 1;
    if !items.is_empty() {
        let mut namespaces = report.items().filter_map(|item| item.namespace.as_ref());
        let several_namespaces = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
        let optional = [several_clusters.then_some(CONTEXT), several_namespaces.then_some(NAMESPACE)];
        let columns: Vec<_> = optional.into_iter().flatten().chain([NAME, VERDICT, AVAILABLE, REASON]).collect();
        write_rows(out, items, &columns, palette, terminal)?;
    }
    if several_clusters {
        writeln!(out)?;
        for cluster in &report.clusters {
            let (verdict, context) = (cluster.verdict(), printable(cluster.context.as_deref().unwrap_or_default()));
            let style = palette.style(verdict);
            writeln!(out, "context {context}: {style}{verdict}{style:#}")?;
        }
    }
    Ok(())
}

fn write_rows(
    out: &mut impl Write,
    items: &[&Item],
    columns: &[Column],
    palette: Palette,
    terminal: Option<usize>,
) -> io::Result<()> {
    let width = |column: &Column| {
        let cells = items.iter().map(|item| (column.cell)(item).chars().count().min(MAX_PADDING));
        cells.fold(column.title.len(), usize::max)
    };
    let columns: Vec<_> = columns.iter().map(|column| (column, width(column))).collect();
    for (column, width) in &columns {
        write!(out, "{:width$}  ", column.title)?;
    }
    writeln!(out, "MESSAGE")?;
    let margin: usize = columns.iter().map(|(_, width)| width + 2).sum();
    let has_room = terminal.is_some_and(|terminal| terminal >= margin + NARROWEST_MESSAGE);
    let indent = " ".repeat(if has_room { margin } else { 4 });
    for item in items {
        let mut row = String::new();
        for (column, width) in &columns {
            let style = if column.title == VERDICT.title { palette.style(item.verdict()) } else { Style::new() };
            let _ = write!(row, "{style}{:width$}{style:#}  ", (column.cell)(item));
        }
        row.push_str(&advice(&item.judgement.message));
        writeln!(out, "{}", hanging(&row, terminal, &indent))?;
        write_details(out, item, terminal)?;
    }
    Ok(())
}

fn write_details(out: &mut impl Write, item: &Item, terminal: Option<usize>) -> io::Result<()> {
    for cause in item.judgement.causes.iter().filter(|cause| !repeats_row(cause, item)) {
        let name = object_name(&cause.kind, &cause.name);
        let line = format!("  {name}: {}: {}", printable(&cause.reason), advice(&cause.message));
        writeln!(out, "{}", wrapped(&line, terminal))?;
    }
    for log in &item.logs {
        let heading = printable(&format!("log of pod/{}, container {}", log.pod, log.container));
        match &log.error {
            Some(error) => writeln!(out, "  no {heading}: {}", printable(error))?,
            None if log.lines.is_empty() => writeln!(out, "  the {heading} is empty")?,
            None => writeln!(out, "  {heading}:")?,
        }
        for line in &log.lines {
            writeln!(out, "{}", printable(&format!("    | {line}")))?;
        }
    }
    Ok(())
}

/// Whether the row says it all. Among several causes each is listed, unless it is the object itself.
fn repeats_row(cause: &Cause, item: &Item) -> bool {
    let message = &item.judgement.message;
    let is_itself = cause.kind == item.kind && cause.name == item.name;
    message.contains(&cause.message) && (is_itself || item.judgement.causes.len() == 1 && message.contains(&cause.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::ClusterReport;

    fn rows(items: Vec<Item>, columns: usize, rows: usize) -> Vec<String> {
        let (report, mut table) = (VerdictReport { clusters: vec![ClusterReport::new(None, items)] }, Vec::new());
        write(&mut table, &report, Palette::PLAIN, Some(Screen { columns, rows })).unwrap();
        String::from_utf8(table).unwrap().lines().skip(1).map(str::to_owned).collect()
    }

    #[test]
    fn a_long_message_keeps_to_its_column_where_the_terminal_has_room() {
        let job = || vec![Item::example("a", Verdict::Failed, "it has reached the limit on its attempts")];
        let row = "job/a  Failed   -          Limit   it has reached";
        assert_eq!(rows(job(), 70, 24), [format!("{row} the limit on its"), format!("{:35}attempts", "")]);
        assert_eq!(rows(job(), 50, 24), [row, "    the limit on its attempts"]);
    }

    #[test]
    fn what_blocks_comes_first_and_is_not_pushed_off_the_screen() {
        let items = |last| {
            let ready = (0..10).map(|_| Item::example("a", Verdict::Ready, "done"));
            ready.chain([Item::example("z", last, "stuck")]).collect()
        };
        let stuck = "job/z  Failed   -          Limit   stuck";
        assert_eq!(rows(items(Verdict::Failed), 80, 12), [stuck, "and 10 Ready; `| cat` shows every row"]);
        let on_a_tall_screen = rows(items(Verdict::Failed), 80, 24);
        assert_eq!((on_a_tall_screen[0].as_str(), on_a_tall_screen.len()), (stuck, 11));
        assert_eq!(rows(items(Verdict::Ready), 80, 12).len(), 11);
    }
}
