//! One Valkey server, and how it stands to its primary. This is the same with Sentinel and in cluster mode.

use super::connection::{Connection, Fields};
use crate::{RolledPod, group::State};

/// A primary pings every ten seconds, and a replica takes a minute to miss it.
const LONGEST_SILENCE: u64 = 15;

pub(super) struct Server {
    pub info: Info,
    pub connection: Connection,
}

/// The reply to INFO.
#[derive(Clone, Debug, Default)]
pub(super) struct Info(pub Fields);

pub(super) type Servers = [(RolledPod, Result<Server, String>)];

impl Info {
    pub fn is_clustered(&self) -> bool {
        self.0.number("cluster_enabled") == 1
    }

    pub fn is_primary(&self) -> bool {
        self.0.text("role") == "master"
    }

    pub fn run_id(&self) -> &str {
        self.0.text("run_id")
    }

    /// How much of the stream it has written, or applied.
    pub fn offset(&self) -> u64 {
        self.0.number(if self.is_primary() { "master_repl_offset" } else { "slave_repl_offset" })
    }

    pub fn as_replica_of(&self, primary: &Self, max_lag: u64) -> State {
        let Self(own) = self;
        if self.is_primary() {
            State::Down("is a second primary".into())
        } else if own.number("loading") == 1 || own.number("master_sync_in_progress") == 1 {
            State::Behind("is loading the primary's data".into())
        } else if own.text("master_link_status") != "up" || own.text("master_replid") != primary.0.text("master_replid")
        {
            State::Down("has no link to the primary".into())
        } else {
            match State::by_lag(primary.offset().saturating_sub(self.offset()), max_lag, "bytes") {
                State::InStep if own.number("master_last_io_seconds_ago") > LONGEST_SILENCE => {
                    State::Behind("hears nothing from the primary".into())
                }
                state => state,
            }
        }
    }
}

#[cfg(test)]
pub(super) fn fields(text: &str) -> Fields {
    Fields(text.split(' ').filter_map(|field| field.split_once('=')).map(|(a, b)| (a.into(), b.into())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replica_is_in_step_only_on_a_live_link_to_this_very_primary() {
        let primary = Info(fields("role=master master_replid=a master_repl_offset=200"));
        for (difference, expected) in [
            ("", "InStep"),
            ("slave_repl_offset=99", "100 bytes behind"),
            ("master_replid=b", "no link"),
            ("master_link_status=down", "no link"),
            ("master_last_io_seconds_ago=30", "hears nothing"),
            ("loading=1", "loading"),
            ("role=master", "second primary"),
        ] {
            let own = format!("role=slave master_replid=a master_link_status=up slave_repl_offset=100 {difference}");
            let state = Info(fields(&own)).as_replica_of(&primary, 100);
            assert!(format!("{state:?}").contains(expected), "{state:?}");
        }
    }
}
