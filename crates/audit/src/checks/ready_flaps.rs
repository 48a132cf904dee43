use crate::history::History;
use crate::state::ObjectState;
use crate::{Code, Finding};

/// A time away from Ready.
struct NotReadyPeriod<'a> {
    left: &'a ObjectState,
    returned: &'a ObjectState,
}

pub(crate) fn ready_flaps(history: &History) -> Option<Finding> {
    if history.identity.only_counts_pods() {
        return None;
    }
    let mut periods = Vec::new();
    let mut left = None;
    for (before, after) in history.changes() {
        if before.is_ready() && !after.is_ready() {
            left = Some(after).filter(|state| !state.excused);
        } else if after.is_ready() {
            periods.extend(left.take().map(|left| NotReadyPeriod { left, returned: after }));
        }
    }
    // A period belongs to the goal that it reached, since the goal can change while it lasts.
    let flaps = periods.chunk_by(|a, b| a.returned.goal() == b.returned.goal()).find(|periods| periods.len() > 1)?;

    let message = format!(
        "left Ready and returned {} times for {}, so a waiter can go on before the work is done; \
         Ready should return only when all of it is, and a lost pod should have the reason Degraded",
        flaps.len(),
        flaps[0].returned.generation_in_words(),
    );
    let timeline = flaps.iter().take(3).flat_map(|NotReadyPeriod { left, returned }| {
        [history.moment(left, format!("left Ready: {}", left.reason)), history.moment(returned, "returned")]
    });
    Some(history.finding(Code::ReadyFlaps, message, timeline))
}
