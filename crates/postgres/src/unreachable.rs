//! A primary that keeps its lock and stays unready, so that no Service reaches it. Patroni reads no readiness, and
//! would never fail over. The engine sees to one whose node is lost.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use trueup_plan::{PodRef, Set};
use trueup_reconcile::Io;

use crate::{
    election::Record,
    flow::{Call, Flow},
};

/// How long a primary may stay unready.
const GRACE: SignedDuration = SignedDuration::from_secs(30);
const AGAIN: SignedDuration = SignedDuration::from_secs(2);

pub struct Unreachable {
    pod: PodRef,
    /// When to stop waiting for it.
    due: Timestamp,
}

impl Unreachable {
    /// `live` gives a pod by its name. The primary's may be terminating, and so no member.
    pub fn find<'a>(
        record: &Record,
        sets: &[Set],
        live: impl Fn(&str) -> Option<&'a Pod>,
        now: Timestamp,
    ) -> Option<Self> {
        let name = record.holder(now)?;
        let mut pods = sets.iter().flat_map(|set| &set.pods);
        let (&ordinal, pod) = pods.find(|(_, pod)| pod.name == name && !pod.is_ready() && !pod.is_on_lost_node())?;
        let mut conditions = live(name)?.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let since = conditions.find(|condition| condition.type_ == "Ready")?.last_transition_time.as_ref()?.0;
        Some(Self { pod: PodRef { name: name.into(), uid: pod.uid.clone(), ordinal }, due: since + GRACE })
    }

    /// Asks for a switchover if it is time. Returns when to look again.
    pub fn switch_away(self, io: &mut Io<'_>, now: Timestamp) -> Flow<Timestamp> {
        if self.due <= now {
            let _is_asked_again = io.command(|| Call::Relieve(self.pod))?;
        }
        Ok(self.due.max(now + AGAIN))
    }
}
