//! A wait at a glance, for a terminal: what blocks comes first, and all of it fits the screen.

use trueup_health::{PodProgress, PodState, Verdict};

use crate::output::{Palette, object_name};
use crate::report::{ClusterReport, Item, VerdictReport};
use crate::text::{Screen, advice, printable, wrapped};

pub const SETTLING: &str = "waiting to see that this lasts, which `--settle 0` skips";

/// What the spinner and the clock take of the first line.
const CLOCK: usize = 8;

/// Which lines get the room, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LinePriority {
    Blocker,
    RestOfMessage,
    UnfinishedPod,
    FinishedPod,
    Ready,
}

pub fn draw(report: &VerdictReport, settling: bool, palette: Palette, screen: Screen) -> String {
    let total = report.items().count();
    let ready = report.items().filter(|item| item.verdict() == Verdict::Ready).count();
    let heading = format!("{ready} of {total} ready{}", if settling { format!("; {SETTLING}") } else { String::new() });
    let heading: String = heading.chars().take(screen.columns.saturating_sub(CLOCK)).collect();

    let mut lines = Vec::new();
    let mut add = |text: String, first: LinePriority, rest: LinePriority| {
        let text = wrapped(&text, Some(screen.columns));
        lines.extend(
            text.lines()
                .zip([first].into_iter().chain(std::iter::repeat(rest)))
                .map(|(it, rank)| (rank, it.to_owned())),
        );
    };
    for problem in report.clusters.iter().filter_map(ClusterReport::problem) {
        add(printable(&problem), LinePriority::Blocker, LinePriority::RestOfMessage);
    }
    let mut items: Vec<&Item> = report.items().collect();
    items.sort_by_key(|item| item.urgency());
    for item in items.into_iter().take(screen.rows) {
        let (verdict, style) = (item.verdict(), palette.style(item.verdict()));
        let line = format!("{}  {style}{verdict}{style:#}  {}", title(report, item), advice(&item.judgement.message));
        if verdict == Verdict::Ready {
            add(line, LinePriority::Ready, LinePriority::Ready);
            continue;
        }
        add(line, LinePriority::Blocker, LinePriority::RestOfMessage);
        for pod in &item.judgement.pods {
            let rank =
                if pod.state == PodState::Available { LinePriority::FinishedPod } else { LinePriority::UnfinishedPod };
            add(format!("  {}  {}", printable(&pod.name), describe(pod)), rank, rank);
        }
    }
    // One row is the heading's, and one the cursor's.
    let lines = fit(lines, screen.rows.saturating_sub(2), screen.columns);
    [heading].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}

/// The lines of the best ranks that fill the room, in their order.
fn fit(lines: Vec<(LinePriority, String)>, mut room: usize, columns: usize) -> Vec<String> {
    let mut lines: Vec<_> = lines.into_iter().enumerate().collect();
    lines.sort_by_key(|(_, (rank, _))| *rank);
    // A word that is wider than the screen runs over.
    let rows = |line: &str| textwrap::core::display_width(line).div_ceil(columns.max(1)).max(1);
    let has_room = |(_, (_, line)): &(usize, (LinePriority, String))| {
        room.checked_sub(rows(line)).map(|left| room = left).is_some()
    };
    let mut shown: Vec<_> = lines.into_iter().take_while(has_room).collect();
    shown.sort_by_key(|(position, _)| *position);
    shown.into_iter().map(|(_, (_, line))| line).collect()
}

pub fn describe(pod: &PodProgress) -> String {
    let revision = match pod.state {
        PodState::Missing => "",
        _ if pod.updated => ", updated",
        _ => ", outdated",
    };
    let detail = pod.detail.as_ref().map(|detail| format!(" ({})", printable(detail)));
    format!("{}{}{revision}", pod.state, detail.unwrap_or_default())
}

/// `prod db/statefulset/pg`, with the context only if there are several.
pub fn title(report: &VerdictReport, item: &Item) -> String {
    let context = item.context.iter().filter(|_| report.clusters.len() > 1).map(|context| format!("{context} "));
    let namespace = item.namespace.iter().map(|namespace| format!("{namespace}/"));
    printable(&context.chain(namespace).collect::<String>()) + &object_name(&item.kind, &item.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_blocks_comes_first_and_all_of_it_fits() {
        let mut items: Vec<_> =
            (0..11).map(|n| Item::example(&format!("map-{n}"), Verdict::Ready, "it exists")).collect();
        items.push(Item::example("slow", Verdict::Progressing, &"on and on ".repeat(100)));
        items.push(Item::example("bad", Verdict::Failed, "it crashes"));
        let report = VerdictReport { clusters: vec![ClusterReport::new(None, items)] };
        let picture = draw(&report, false, Palette::PLAIN, Screen { columns: 80, rows: 12 });
        let lines: Vec<_> = picture.lines().collect();
        assert_eq!(lines[..2], ["11 of 13 ready", "job/bad  Failed  it crashes"]);
        assert!(lines[2].starts_with("job/slow  Progressing") && !picture.contains("map-"), "{picture}");
        assert!(lines.len() == 11 && lines.iter().all(|line| line.len() <= 80), "{picture}");
    }
}
