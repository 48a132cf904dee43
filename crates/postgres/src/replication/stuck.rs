//! Whether a replica that doesn't stream may be cloned again. That erases its volume, so all that it holds must be a
//! part of the primary's own past.

use postgres_protocol::escape::escape_literal as literal;
use serde::Deserialize;

/// A server's WAL. Positions are in bytes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Wal {
    timeline: u64,
    /// The timeline's history file. The first has none.
    history: Option<String>,
    end: u64,
    /// On the primary: where its oldest file begins.
    start: u64,
    /// On a replica: whether it has replayed all that it has.
    is_waiting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    /// The WAL that it needs is still there.
    Wait,
    Clone,
    /// It may hold commits that the primary lacks.
    Ask,
}

const HISTORY: &str =
    "pg_read_file('pg_wal/' || lpad(upper(to_hex(timeline)), 8, '0') || '.history', 0, 1 << 24, true)";

pub fn of_replica() -> String {
    format!(
        "SELECT json_build_object('timeline', timeline, 'history', {HISTORY}, \
           'end', greatest(pg_last_wal_replay_lsn(), pg_last_wal_receive_lsn()) - '0/0', \
           'is_waiting', EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'startup' \
             AND wait_event IN ('RecoveryRetrieveRetryInterval', 'RecoveryWalStream'))) \
         FROM (SELECT greatest(timeline_id, min_recovery_end_timeline) AS timeline \
               FROM pg_control_checkpoint(), pg_control_recovery()) AS control"
    )
}

/// A file's name is its timeline, the high half of its position, and its number within that.
pub fn of_primary() -> String {
    format!(
        "SELECT json_build_object('timeline', timeline, 'history', {HISTORY}, 'end', pg_current_wal_lsn() - '0/0', \
           'start', (SELECT min((('x' || substr(name, 9, 8))::bit(32)::bigint << 32) \
                                + ('x' || substr(name, 17))::bit(32)::bigint * bytes_per_wal_segment) \
                     FROM pg_ls_waldir(), pg_control_init() WHERE name ~ '^[0-9A-F]{{24}}$')) \
         FROM (SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint AS timeline) AS own"
    )
}

/// A slot that has outgrown its limit keeps no WAL ever again, and Patroni 4.0 doesn't replace it.
pub fn renew_slot(member: &str) -> String {
    format!(
        "DO $$ DECLARE lost name; BEGIN \
           FOR lost IN SELECT slot_name FROM pg_replication_slots \
                       WHERE slot_name = {} AND wal_status = 'lost' AND NOT active LOOP \
             PERFORM pg_drop_replication_slot(lost); PERFORM pg_create_physical_replication_slot(lost, true); \
           END LOOP; END $$",
        literal(&member.replace('-', "_"))
    )
}

pub fn remedy(replica: &Wal, primary: &Wal) -> Remedy {
    // Two promotions can pick the same number, so the timelines must also have begun at the same places.
    let (own, known) = (switches(replica), switches(primary));
    let end_of_timeline = match known.as_deref().zip(own).and_then(|(known, own)| known.strip_prefix(&*own)) {
        Some([]) if replica.timeline == primary.timeline => Some(primary.end),
        Some([(timeline, end), ..]) if *timeline == replica.timeline => Some(*end),
        _ => None,
    };
    if end_of_timeline.is_none_or(|end| replica.end > end) {
        Remedy::Ask
    } else if replica.is_waiting && replica.end < primary.start {
        Remedy::Clone
    } else {
        Remedy::Wait
    }
}

/// Each earlier timeline, with where it was left.
fn switches(wal: &Wal) -> Option<Vec<(u64, u64)>> {
    let switch = |line: &str| {
        let mut words = line.split_whitespace();
        let (timeline, (high, low)) = (words.next()?.parse().ok()?, words.next()?.split_once('/')?);
        Some((timeline, u64::from_str_radix(high, 16).ok()? << 32 | u64::from_str_radix(low, 16).ok()?))
    };
    let history = wal.history.as_deref().or((wal.timeline == 1).then_some(""))?;
    history.lines().filter(|line| !line.trim().is_empty()).map(switch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_part_of_the_primarys_past_is_erased() {
        let (first, both) =
            ("1\t0/100\tno recovery target specified\n", "1\t0/100\tno target\n\n2\t0/200\tno target\n");
        let primary = Wal { timeline: 3, history: Some(both.into()), start: 0x800, end: 0x900, is_waiting: false };
        for (timeline, history, end, expected) in [
            (1, None, 0x100, Remedy::Clone),
            (2, Some(first), 0x180, Remedy::Clone),
            (3, Some(both), 0x7ff, Remedy::Clone),
            (3, Some(both), 0x800, Remedy::Wait),
            (1, None, 0x101, Remedy::Ask),
            (2, Some("1\t0/90\tanother promotion\n"), 0x180, Remedy::Ask),
            (2, None, 0x180, Remedy::Ask),
            (3, Some(first), 0x180, Remedy::Ask),
            (3, Some(both), 0x901, Remedy::Ask),
            (4, Some("1\t0/100\t\n2\t0/200\t\n3\t0/300\t\n"), 0x400, Remedy::Ask),
        ] {
            let replica = Wal { timeline, history: history.map(Into::into), end, start: 0, is_waiting: true };
            assert_eq!(remedy(&replica, &primary), expected, "{replica:?}");
            assert_ne!(remedy(&Wal { is_waiting: false, ..replica }, &primary), Remedy::Clone);
        }
    }
}
