//! What a custom resource's counters say, under whatever names: `readyReplicas`, `numberReady`, `readyMachineCount`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::parts::StatusPart;
use super::phrase::words;
use super::testimony::Testimony;
use super::vocabulary::among;
use crate::Verdict;
use crate::object::{Field, Object};

/// Other words for the pods that `spec.replicas` asks for.
const PODS: &str = "instance member node pod replica";

/// What else should all be ready. Of addresses or bytes, few may be available and all be well.
const OTHER_UNITS: &str = "agent broker cluster component deployment machine resource runner server shard stack worker";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Existing,
    Ready,
    /// Ready, and handed out from a pool.
    Taken,
    Updated,
    Amiss,
    Wanted,
}

/// The counters of one thing. Any may be missing because it is zero or because the kind has none.
#[derive(Default)]
struct CounterGroup {
    wanted: Option<i64>,
    existing: Option<i64>,
    ready: Option<i64>,
    updated: Option<i64>,
    taken: i64,
    amiss: i64,
    /// The kind has a count of ready ones, so that its absence is Go's way to say zero.
    counts_ready: bool,
}

/// The tallies of one part, by what they count: `replica`, `worker replica`, or nothing that is named.
pub(super) struct Counters<'a> {
    part: StatusPart<'a>,
    tallies: BTreeMap<String, CounterGroup>,
}

impl<'a> Counters<'a> {
    pub fn of(part: StatusPart<'a>) -> Self {
        let mut tallies: BTreeMap<String, CounterGroup> = BTreeMap::new();
        for (key, value) in part.entries().filter(|(_, value)| value.is_i64()) {
            if let Some((role, unit)) = read_name(key) {
                tallies.entry(unit).or_default().add(role, value.count());
            }
        }
        Self { part, tallies }
    }

    /// Adds what the spec asks for, and the counters that the kind's definition declares.
    pub fn against<'d>(mut self, object: Object<'_>, declared: impl Iterator<Item = (&'d str, &'d Value)>) -> Self {
        let (spec, status) = (object.spec(), object.status());
        let stated = |key: &str| spec[key].is_i64().then(|| spec[key].count());
        let replicas = stated("replicas").map(|replicas| replicas * spec["shards"].count().max(1));
        // Go leaves out a zero, so a rollout that has only begun shows in nothing but its revisions.
        let revisions = status["currentRevision"].as_str().zip(status["updateRevision"].as_str());
        if replicas.is_some() {
            self.tallies.entry("replica".into()).or_default();
        }
        if let Some(tally) = self.tallies.get_mut("replica") {
            tally.wanted = replicas.or(tally.wanted);
            tally.updated = tally.updated.or(revisions.filter(|(current, update)| current != update).map(|_| 0));
        }
        let pods = replicas.or_else(|| ["size", "count", "instances", "members"].into_iter().find_map(stated));
        for (unit, tally) in &mut self.tallies {
            let is_of_pods = unit.is_empty() || among(PODS, unit);
            let own = stated(&format!("{unit}s")).filter(|_| tally.ready.is_some());
            tally.wanted = tally.wanted.or(own).or(pods.filter(|_| is_of_pods && tally.existing.is_none()));
        }
        let integers = declared.filter(|(_, schema)| schema["type"] == "integer");
        let is_counted = self.tallies.values().any(|tally| tally.ready.is_some());
        for (_, unit) in integers.filter_map(|(key, _)| read_name(key)).filter(|(role, _)| *role == Role::Ready) {
            self.tallies.entry(unit).and_modify(|tally| tally.counts_ready |= !is_counted);
        }
        self
    }

    /// Whether anything that they count is ready.
    pub fn available(&self) -> Option<bool> {
        self.tallies.values().filter_map(CounterGroup::ready).map(|ready| ready > 0).max()
    }

    /// With `may_vouch`, full counts speak for Ready. Short ones always speak against it.
    pub fn testify(&self, may_vouch: bool, testimony: &mut Testimony) {
        for (unit, tally) in &self.tallies {
            let noun = if unit.is_empty() { "replica" } else { unit };
            let Some(wanted) = tally.wanted.or(tally.existing) else { continue };
            let account = |count: i64, state: &str| format!("{count} of {wanted} {noun}s {state}{}", self.part.place());
            if let Some((count, state)) = tally.deficit(wanted, unit == "replica") {
                testimony.hear(Verdict::Progressing, || ("ReplicasNotReady".into(), account(count, state)));
            } else if may_vouch
                && !unit.contains(' ')
                && tally.ready.is_some()
                && (wanted > 0 || tally.wanted.is_some())
            {
                testimony.hear(Verdict::Ready, || ("ReplicasReady".into(), account(wanted, "ready")));
            }
        }
    }
}

impl CounterGroup {
    fn add(&mut self, role: Role, count: i64) {
        let least = |kept: Option<i64>| Some(kept.map_or(count, |kept| kept.min(count)));
        match role {
            Role::Wanted => self.wanted = self.wanted.max(Some(count)),
            Role::Existing => self.existing = self.existing.max(Some(count)),
            Role::Ready => self.ready = least(self.ready),
            Role::Updated => self.updated = least(self.updated),
            Role::Taken => self.taken += count,
            Role::Amiss => self.amiss = self.amiss.max(count),
        }
        // Whoever counts the updated ones beside all of them counts the ready ones too.
        self.counts_ready |= self.updated.is_some() && self.existing.is_some();
    }

    fn ready(&self) -> Option<i64> {
        self.ready.or(self.counts_ready.then_some(0)).map(|ready| ready + self.taken)
    }

    fn deficit(&self, wanted: i64, are_replicas: bool) -> Option<(i64, &'static str)> {
        let short = |count: Option<i64>, state| count.filter(|count| *count < wanted).map(|count| (count, state));
        // Alone, `replicas` may count anything. Beside a count of ready ones, it counts the same pods.
        let surplus = self.existing.filter(|existing| are_replicas && self.ready.is_some() && *existing > wanted);
        short(self.updated, "updated")
            .or(short(self.ready(), "ready"))
            .or(short(self.existing, "exist"))
            .or(surplus.map(|existing| (existing, "exist")))
            .or((self.amiss > 0).then_some((self.amiss, "unavailable")))
    }
}

/// What a field of this name counts, if it is a counter: their state, and their name in the singular.
fn read_name(key: &str) -> Option<(Role, String)> {
    // Without a noun, these are as likely to count addresses or attempts.
    if among("allocated available count failed reserved", key) {
        return None;
    }
    let (mut role, mut unit) = (Role::Existing, String::new());
    for word in words(key).map(str::to_ascii_lowercase) {
        let said = match word.as_str() {
            "desired" | "expected" if key.contains("Updated") => return None,
            "desired" | "expected" => Role::Wanted,
            "degraded" | "not" | "unavailable" | "unhealthy" | "unready" => Role::Amiss,
            "updated" | "date" => Role::Updated,
            "allocated" | "reserved" => Role::Taken,
            "available" | "healthy" | "online" | "ready" => Role::Ready,
            "count" | "current" | "num" | "number" | "of" | "scheduled" | "size" | "to" | "total" | "up" => {
                Role::Existing
            }
            noun => {
                unit.push_str(if unit.is_empty() { "" } else { " " });
                unit.push_str(noun.strip_suffix('s').unwrap_or(noun));
                continue;
            }
        };
        role = role.max(said);
    }
    let noun = unit.rsplit(' ').next().unwrap_or_default();
    (unit.is_empty() || among(PODS, noun) || among(OTHER_UNITS, noun)).then_some((role, unit))
}
