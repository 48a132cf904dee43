//! A primary that keeps its lock and stays unready, so that no Service reaches it. Patroni reads no readiness, and
//! would never fail over. The engine sees to one whose node is lost.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use trueup_plan::Set;
use trueup_reconcile::{Event, Io};

use crate::{
    election::Record,
    flow::{Call, Flow},
    members::Member,
};

/// How long a primary may stay unready.
const GRACE: SignedDuration = SignedDuration::from_secs(30);
const AGAIN: SignedDuration = SignedDuration::from_secs(2);

pub struct Unreachable<'a> {
    name: &'a str,
    /// When to stop waiting for it.
    due: Timestamp,
}

impl<'a> Unreachable<'a> {
    /// `live` gives a pod by its name. The primary's may be terminating, and so no [`Member`].
    pub fn find(
        record: &'a Record,
        sets: &[Set],
        live: impl Fn(&str) -> Option<&'a Pod>,
        now: Timestamp,
    ) -> Option<Self> {
        let name = record.holder(now)?;
        let mut pods = sets.iter().flat_map(|set| set.pods.values());
        pods.find(|pod| pod.name == name && !pod.is_ready() && !pod.is_on_lost_node())?;
        let mut conditions = live(name)?.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let since = conditions.find(|condition| condition.type_ == "Ready")?.last_transition_time.as_ref()?.0;
        Some(Self { name, due: since + GRACE })
    }

    /// Asks for a switchover if it is time and a replica is fit. Returns when to look again.
    pub fn switch_away(
        &self,
        io: &mut Io<'_>,
        record: &Record,
        members: &[Member],
        now: Timestamp,
        events: &mut Vec<Event>,
    ) -> Flow<Timestamp> {
        let Some(successor) = successor(record.may_take_over(), members).filter(|_| self.due <= now) else {
            return Ok(self.due.max(now + AGAIN));
        };
        let (from, to) = (self.name, &successor.pod.name);
        let done = io.command(|| Call::TakeOver { pod: successor.pod.clone(), primary: from.into() })?;
        let failure = done.err().map(|why| format!(", which failed: {why}")).unwrap_or_default();
        let message = format!("No Service reaches the primary, {from}, so {to} was asked to take over{failure}");
        events.push(Event { reason: "PrimaryUnreachable", message, warning: true });
        Ok(now + AGAIN)
    }
}

/// The furthest of the replicas that Services would reach. `allowed` names those that Patroni would accept, if not all.
fn successor<'m>(allowed: Option<&[String]>, members: &'m [Member]) -> Option<&'m Member> {
    let is_fit = |member: &&Member| {
        member.is_ready
            && member.runs_as_replica()
            && member.says.replication_state == "streaming"
            && allowed.is_none_or(|allowed| allowed.contains(&member.pod.name))
    };
    members.iter().filter(is_fit).max_by_key(|member| member.says.xlog_location)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_ready_replica_that_streams_and_has_every_commit_takes_over() {
        let replica = |name, state, position| {
            Member::example(
                name,
                json!({"state": "running", "role": "replica", "replication_state": state, "xlog_location": position}),
            )
        };
        let unready = Member { is_ready: false, ..replica("unready", "streaming", 9) };
        let members = [replica("near", "streaming", 2), replica("far", "streaming", 1), replica("cut", "", 9), unready];
        let chosen = |allowed: Option<&[String]>| successor(allowed, &members).map(|member| member.pod.name.as_str());
        assert_eq!(chosen(None), Some("near"));
        assert_eq!(chosen(Some(&["far".into()])), Some("far"));
        assert_eq!(chosen(Some(&["unready".into(), "cut".into()])), None);
    }
}
