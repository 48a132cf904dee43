//! Shows a wait while it lasts: a live picture on a terminal, and one line per change in a log.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tokio::time::Instant;
use trueup_health::{PodState, Verdict};

use super::picture::{self, SETTLING, describe, title};
use crate::output::{Format, Palette};
use crate::report::{ClusterReport, VerdictReport};
use crate::text::{Screen, advice, printable};

/// Counters change several times for each pod. In a log, only a new verdict is worth a line sooner than this.
const BETWEEN_SUMMARIES: Duration = Duration::from_secs(3);
/// For a terminal that doesn't tell its size.
const USUAL_SCREEN: Screen = Screen { columns: 80, rows: 24 };

pub struct ProgressDisplay {
    printer: Printer,
    palette: Palette,
    said: Said,
}

/// Adds lines to the log, or above the picture.
#[derive(Clone)]
pub struct Printer {
    /// Progress shares standard output with a table, but keeps out of a document's way.
    is_on_stdout: bool,
    picture: Option<ProgressBar>,
    began: Instant,
}

/// What was last said about each thing that is still there.
#[derive(Default)]
struct Said {
    states: HashMap<String, String>,
    /// By title and API version.
    summaries: HashMap<(String, String), Summary>,
}

struct Summary {
    verdict: Verdict,
    line: String,
    stands_until: Instant,
}

impl ProgressDisplay {
    pub fn new(format: Format) -> Self {
        let is_on_stdout = format == Format::Table;
        let (target, palette) = if is_on_stdout {
            (ProgressDrawTarget::stdout(), Palette::of(&io::stdout()))
        } else {
            (ProgressDrawTarget::stderr(), Palette::of(&io::stderr()))
        };
        let picture = (!target.is_hidden()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}").expect("the template is a constant");
            let bar = ProgressBar::with_draw_target(None, target).with_style(style);
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        Self { printer: Printer { is_on_stdout, picture, began: Instant::now() }, palette, said: Said::default() }
    }

    pub fn printer(&self) -> Printer {
        self.printer.clone()
    }

    /// Returns when it should be shown the report again, if it has held a line back.
    pub fn show(&mut self, report: &VerdictReport, settling: bool) -> Option<Instant> {
        if let Some(bar) = &self.printer.picture {
            // A terminal can be resized during a wait.
            let screen = if self.printer.is_on_stdout { Screen::of(&io::stdout()) } else { Screen::of(&io::stderr()) };
            bar.set_message(picture::draw(report, settling, self.palette, screen.unwrap_or(USUAL_SCREEN)));
            return None;
        }
        let (lines, due) = self.said.update(report, settling, Instant::now());
        for line in &lines {
            self.printer.line(line);
        }
        due
    }

    /// Lets `print` write to the terminal without being drawn over.
    pub fn aside(&self, print: impl FnOnce()) {
        self.printer.aside(print);
    }

    /// Clears the picture to make way for the result.
    pub fn finish(self) {
        self.printer.picture.iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Printer {
    pub fn line(&self, text: &str) {
        let line = printable(&format!("[{:>4}s] {text}", self.began.elapsed().as_secs())) + "\n";
        let out: &mut dyn Write = if self.is_on_stdout { &mut io::stdout() } else { &mut io::stderr() };
        // A closed pipe ends the progress, not the wait.
        self.aside(|| drop(out.write_all(line.as_bytes())));
    }

    fn aside(&self, print: impl FnOnce()) {
        match &self.picture {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Said {
    /// The lines for what has changed since the last call, and when to call again for those that were held back.
    fn update(&mut self, report: &VerdictReport, settling: bool, now: Instant) -> (Vec<String>, Option<Instant>) {
        let mut before = std::mem::take(self);
        let (mut lines, mut due) = (Vec::new(), None);
        let mut news = |subject: String, state: String, worth_introducing: bool| {
            let is_news = before.states.remove(&subject).map_or(worth_introducing, |earlier| earlier != state);
            let line = is_news.then(|| format!("{subject}{state}"));
            self.states.insert(subject, state);
            line
        };
        for problem in report.clusters.iter().filter_map(ClusterReport::problem) {
            lines.extend(news(printable(&problem), String::new(), true));
        }
        for item in report.items() {
            let title = title(report, item);
            for pod in &item.judgement.pods {
                let subject = format!("{title}: pod {} ", printable(&pod.name));
                lines.extend(news(subject, describe(pod), pod.state != PodState::Available));
            }
            let (verdict, key) = (item.verdict(), (title, item.api_version.clone()));
            let line = format!("{}: {verdict}: {}", key.0, advice(&item.judgement.message));
            let summary = match before.summaries.remove(&key) {
                Some(last) if last.line == line => last,
                Some(last) if last.verdict == verdict && now < last.stands_until => {
                    due = due.into_iter().chain([last.stands_until]).min();
                    last
                }
                _ => {
                    lines.push(line.clone());
                    Summary { verdict, line, stands_until: now + BETWEEN_SUMMARIES }
                }
            };
            self.summaries.insert(key, summary);
        }
        if settling {
            lines.extend(news(SETTLING.into(), String::new(), true));
        }
        (lines, due)
    }
}

#[cfg(test)]
mod tests {
    use Verdict::{Progressing, Ready};

    use super::*;
    use crate::report::Item;

    #[test]
    fn a_log_gets_a_new_verdict_at_once_and_the_latest_counts_after_a_pause() {
        let (start, mut said) = (Instant::now(), Said::default());
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut update = |verdict, message, seconds| {
            let report =
                VerdictReport { clusters: vec![ClusterReport::new(None, vec![Item::example("a", verdict, message)])] };
            let (lines, due) = said.update(&report, false, at(seconds));
            (lines.concat(), due)
        };
        assert_eq!(update(Progressing, "1 of 4", 0), ("job/a: Progressing: 1 of 4".into(), None));
        assert_eq!(update(Progressing, "2 of 4", 1), (String::new(), Some(at(3))));
        assert_eq!(update(Progressing, "3 of 4", 2), (String::new(), Some(at(3))));
        assert_eq!(update(Progressing, "3 of 4", 3), ("job/a: Progressing: 3 of 4".into(), None));
        assert_eq!(update(Ready, "4 of 4", 3), ("job/a: Ready: 4 of 4".into(), None));
        assert_eq!(update(Ready, "4 of 4", 9), (String::new(), None));
    }
}
