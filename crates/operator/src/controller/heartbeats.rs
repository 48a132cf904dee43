//! Patroni rewrites its pod's `status` annotation in every loop, mostly with only a new WAL position. That is worth a
//! pass only now and then, to see the replicas' lag, and one write cannot also be the kubelet's.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use kube::api::ObjectMeta;
use serde_json::{Map, Value};

use super::Name;

const POSITIONS: [&str; 3] = ["xlog_location", "receive_lsn", "replay_lsn"];
/// How long a pod's heartbeats are passed over after one that was not.
const QUIET: Duration = Duration::from_secs(30);

/// What each Patroni pod last published.
#[derive(Default)]
pub struct Heartbeats(HashMap<Name, Published>);

struct Published {
    positions: [Option<Value>; 3],
    rest: Map<String, Value>,
    quiet_since: Instant,
}

impl Heartbeats {
    /// Notes a pod's new state, and says whether it differs from the last in its WAL position alone, and can wait.
    pub fn is_mere_heartbeat(&mut self, pod: &ObjectMeta) -> bool {
        self.can_wait(pod, Instant::now())
    }

    fn can_wait(&mut self, pod: &ObjectMeta, now: Instant) -> bool {
        let status = pod.annotations.as_ref().and_then(|annotations| annotations.get("status"));
        let Some(mut rest) = status.and_then(|status| serde_json::from_str::<Map<String, Value>>(status).ok()) else {
            self.forget(pod);
            return false;
        };
        let positions = POSITIONS.map(|key| rest.remove(key));
        let last = self.0.get(&Name::of(pod));
        let quiet =
            last.filter(|last| last.rest == rest && last.positions != positions && now < last.quiet_since + QUIET);
        let quiet_since = quiet.map(|last| last.quiet_since);
        self.0.insert(Name::of(pod), Published { positions, rest, quiet_since: quiet_since.unwrap_or(now) });
        quiet_since.is_some()
    }

    pub fn forget(&mut self, pod: &ObjectMeta) {
        self.0.remove(&Name::of(pod));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_a_new_position_with_nothing_else_is_a_heartbeat() {
        let mut heartbeats = Heartbeats::default();
        let published = [(1, "running"), (2, "running"), (2, "running"), (3, "stopped"), (4, "stopped")];
        let seen = published.map(|(position, state)| {
            let status = json!({"xlog_location": position, "state": state}).to_string();
            heartbeats
                .is_mere_heartbeat(&from_value(json!({"name": "pg-0", "annotations": {"status": status}})).unwrap())
        });
        // The third is somebody else's write, such as a change of readiness.
        assert_eq!(seen, [false, true, false, false, true]);
    }

    #[test]
    fn steady_writes_are_news_once_in_a_while() {
        let (mut heartbeats, start) = (Heartbeats::default(), Instant::now());
        let seen = [0, 10, 20, 30, 40].map(|second| {
            let status = json!({"xlog_location": second}).to_string();
            let pod = from_value(json!({"name": "pg-0", "annotations": {"status": status}})).unwrap();
            heartbeats.can_wait(&pod, start + Duration::from_secs(second))
        });
        assert_eq!(seen, [false, true, true, false, true]);
    }
}
