//! Each member's state, from what it has published and what the primary says of it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use trueup_api::postgres::{MemberState, MemberStatus};

use crate::members::{GRACE, Member};

/// Only the members log in as the replicator, so no client can pass for one.
pub const SENDERS: &str = "SELECT coalesce(json_object_agg(application_name, json_build_object(\
    'streams', state = 'streaming', 'lag', greatest(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() \
    ELSE pg_current_wal_lsn() END - replay_lsn, 0))), '{}') \
    FROM pg_stat_replication WHERE usename = '_trueup_replicator' AND state IN ('streaming', 'catchup')";

/// By member.
pub type Senders = BTreeMap<String, Sender>;

#[derive(Deserialize)]
pub struct Sender {
    streams: bool,
    lag: u64,
}

fn find<'a>(statuses: &'a [MemberStatus], member: &Member) -> Option<&'a MemberStatus> {
    statuses.iter().find(|status| status.name == member.pod.name)
}

/// A replica says that it streams for a moment each time that it tries to, so the primary has to confirm it once.
pub fn are_in_doubt(members: &[Member], earlier: &[MemberStatus]) -> bool {
    let is_settled = |member: &Member| {
        let was_streaming = find(earlier, member).is_some_and(|it| it.state == MemberState::Streaming);
        was_streaming && member.is_labelled_in_step && member.says.replication_state == "streaming"
    };
    members.iter().any(|member| !member.leads() && (member.is_ready || member.runs_as_replica()) && !is_settled(member))
}

/// In the order of `members`. A lag is there only if the primary was asked.
pub fn describe(
    members: &[Member],
    earlier: &[MemberStatus],
    senders: Option<&Senders>,
    now: Timestamp,
) -> Vec<MemberStatus> {
    let primary = Member::primary(members);
    let status = |member: &Member| {
        let sender = senders.and_then(|senders| senders.get(&member.pod.name));
        let says_so = senders.is_none() && primary.is_some() && member.says.replication_state == "streaming";
        let state = match sender {
            _ if primary.is_some_and(|primary| primary.pod == member.pod) => MemberState::Primary,
            Some(Sender { streams: true, .. }) => MemberState::Streaming,
            Some(_) => MemberState::CatchingUp,
            None if member.runs_as_replica() && says_so => MemberState::Streaming,
            None if member.runs_as_replica() => MemberState::NotStreaming,
            None if member.is_cloning() => MemberState::Cloning,
            None => MemberState::Down,
        };
        let gap = || Some(primary?.says.xlog_location?.saturating_sub(member.says.xlog_location?));
        let is_out_of_step = primary.is_some() && !matches!(state, MemberState::Primary | MemberState::Streaming);
        let since = find(earlier, member).and_then(|earlier| earlier.out_of_step_since);
        MemberStatus {
            name: member.pod.name.clone(),
            state,
            lag_bytes: sender.map(|it| it.lag).or_else(|| gap().filter(|_| state == MemberState::NotStreaming)),
            out_of_step_since: is_out_of_step.then(|| since.unwrap_or(now)),
        }
    };
    members.iter().map(status).collect()
}

pub fn end_of_grace(status: &MemberStatus) -> Option<Timestamp> {
    status.out_of_step_since.map(|since| since + GRACE)
}

/// A pod serves reads from when it first streams. With no primary nothing is newer, so the replicas go on.
pub fn is_in_step(member: &Member, status: &MemberStatus, now: Timestamp) -> bool {
    status.state == MemberState::Streaming
        || (member.is_labelled_in_step && end_of_grace(status).is_none_or(|end| now < end))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const START: Timestamp = Timestamp::UNIX_EPOCH;

    fn pair(replication_state: &str, is_labelled_in_step: bool) -> [Member; 2] {
        let says = json!({"state": "running", "role": "replica", "replication_state": replication_state, "xlog_location": 100});
        [
            Member::example("p", json!({"state": "running", "role": "primary", "xlog_location": 900})),
            Member { is_labelled_in_step, ..Member::example("r", says) },
        ]
    }

    #[test]
    fn a_replica_gets_reads_only_once_the_primary_says_that_it_streams() {
        let members = pair("streaming", false);
        assert!(are_in_doubt(&members, &[]));
        for (streams, state) in [
            (None, MemberState::NotStreaming),
            (Some(false), MemberState::CatchingUp),
            (Some(true), MemberState::Streaming),
        ] {
            let senders = streams.into_iter().map(|streams| ("r".into(), Sender { streams, lag: 0 })).collect();
            let statuses = describe(&members, &[], Some(&senders), START);
            assert_eq!(statuses[1].state, state);
            assert_eq!(is_in_step(&members[1], &statuses[1], START), streams == Some(true));
            assert_eq!(are_in_doubt(&pair("streaming", true), &statuses), streams != Some(true));
        }
    }

    #[test]
    fn it_loses_them_after_the_grace_unless_there_is_no_primary() {
        let members = pair("", true);
        let first = describe(&members, &[], Some(&Senders::new()), START);
        assert_eq!(first[1].lag_bytes, Some(800));
        assert!(is_in_step(&members[1], &first[1], START));
        let later = describe(&members, &first, Some(&Senders::new()), START + GRACE);
        assert!(!is_in_step(&members[1], &later[1], START + GRACE));
        assert!(is_in_step(&members[1], &describe(&members[1..], &first, None, START + GRACE)[0], START + GRACE));
    }
}
