use jiff::{SignedDuration, Timestamp};
use trueup_health::Verdict;

use crate::history::{History, HistoryEntry};
use crate::state::ObjectState;
use crate::{Code, Finding, TimelineEntry};

/// A pod that fails a probe can pass the next before any owner has heard of it.
const BLIP: SignedDuration = SignedDuration::from_secs(2);

pub(crate) fn ready_while_rolling(owner: &History, workloads: &[&History]) -> Option<Finding> {
    let spans = ReadySpans::of(owner);
    workloads.iter().find_map(|workload| spans.compare_with(workload))
}

/// When an owner read as Ready. It is indexed once, so that an owner of many workloads is not reread for each.
struct ReadySpans<'a> {
    owner: &'a History,
    spans: Vec<Span<'a>>,
}

/// An unbroken time of Ready.
struct Span<'a> {
    start: &'a HistoryEntry,
    /// The first entry after it, unless it lasts to the end of the trace.
    end: Option<&'a HistoryEntry>,
}

impl<'a> ReadySpans<'a> {
    fn of(owner: &'a History) -> Self {
        let mut runs =
            owner.entries.chunk_by(|a, b| a.state.is_ready() == b.state.is_ready()).map(|run| &run[0]).peekable();
        let mut spans = Vec::new();
        while let Some(start) = runs.find(|entry| entry.state.is_ready()) {
            spans.push(Span { start, end: runs.peek().copied() });
        }
        Self { owner, spans }
    }

    fn compare_with(&self, workload: &History) -> Option<Finding> {
        let (mut since, mut now) = (None, None);
        let timeline = workload.entries.iter().enumerate().find_map(|(position, entry)| {
            now = entry.state.time.or(now);
            since = is_rolling(&entry.state).then(|| since.unwrap_or((entry, now)));
            let ((since, began), next) = (since?, workload.entries.get(position + 1));
            let is_blip = next.is_some_and(|next| is_blip(&since.state, began, next.state.time.or(now)));
            self.evidence(workload, since, entry, next, is_blip)
        })?;
        let message = format!(
            "read as Ready while its {} {} was not, so a waiter can go on before the pods serve; \
             Ready should need every pod of it updated and available",
            workload.identity.kind, workload.identity.name,
        );
        Some(self.owner.finding(Code::ReadyWhileRolling, message, timeline))
    }

    /// Looks at the time from `entry` to `next`, in a workload that has been rolling `since` then or earlier.
    ///
    /// An owner can only follow its workload, so a short overlap at the start is no lie. It is one if the owner turns
    /// Ready meanwhile, or has not followed by the time that a pod comes up, the rollout ends or the trace does.
    fn evidence(
        &self,
        workload: &History,
        since: &HistoryEntry,
        entry: &HistoryEntry,
        next: Option<&HistoryEntry>,
        is_blip: bool,
    ) -> Option<Vec<TimelineEntry>> {
        let before_next = |other: &HistoryEntry| next.is_none_or(|next| other.order < next.order);
        let rolling = |HistoryEntry { state, .. }: &HistoryEntry| workload.moment(state, &state.reason);
        let (earlier, later) = self.spans.split_at(self.spans.partition_point(|span| span.start.order < entry.order));

        if let Some(span) = later.first().filter(|span| before_next(span.start)) {
            return Some(vec![rolling(entry), self.owner.moment(&span.start.state, "turned Ready")]);
        }
        let span = earlier.last().filter(|span| !span.end.is_some_and(before_next))?;
        let last = match next {
            Some(next) if is_blip || !took_time(&entry.state, &next.state) => return None,
            Some(next) => workload.moment(&next.state, "the owner has been Ready all along"),
            None => workload.moment(&entry.state, "the trace ends, and the owner is still Ready"),
        };
        Some(vec![self.owner.moment(&span.start.state, "Ready from here on"), rolling(since), last])
    }
}

/// A new generation that its controller has yet to see may need no work at all.
fn is_rolling(workload: &ObjectState) -> bool {
    !workload.deleted
        && !workload.behind
        && matches!(workload.verdict, Verdict::Progressing | Verdict::Held | Verdict::Failed)
}

/// Whether a workload with nothing to update has had an unready pod for only a moment, by its own timestamps.
fn is_blip(first: &ObjectState, began: Option<Timestamp>, now: Option<Timestamp>) -> bool {
    first.reason == "PodsNotReady" && began.zip(now).is_some_and(|(began, now)| now.duration_since(began) <= BLIP)
}

/// A watch has no clock, but starting a pod or finishing a rollout takes far longer than writing a status.
fn took_time(before: &ObjectState, after: &ObjectState) -> bool {
    after.ready_pods > before.ready_pods || after.is_ready() || after.deleted
}
