//! Which settings the members have, which they had before, and what comes next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use trueup_api::postgres::{MemberState, MemberStatus};
use trueup_reconcile::{Blocker, json::drop_nulls};

use super::{
    parameters::parameters,
    rules::{self, integer},
};
use crate::members::Member;

/// What only a server can judge, in the section `postgresql`.
const FILES: [&str; 3] = ["parameters", "pg_hba", "pg_ident"];

/// This is stored beside Patroni's configuration, in the same write, so its form is stable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    /// The spec's part of the configuration that members have.
    pub applied: Value,
    /// The most members that the cluster has had. Their slots may still exist.
    pub most_members: u32,
    /// The most members on one node, if some share one and others are elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_on_a_node: Option<usize>,
    /// Whether there are members enough for commits to wait for a replica, whichever one member or node is lost.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_a_spare_replica: bool,
    /// Whether PostgreSQL checks clients' certificates against trueup's authorities alone, and not against `ca.crt`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checks_clients_apart: bool,
    /// Present until every member has been seen to run what is applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<Fallback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    taken_back: Option<TakenBack>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fallback {
    attempt: String,
    last_good: Value,
    /// The members that ran on it. The failure of any other says nothing about the new settings, which may be its fix.
    witnesses: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct TakenBack {
    attempt: String,
    why: String,
    /// The defaults of the parameters that were taken out. PostgreSQL goes on asking for a restart for one that just
    /// leaves its file, which would cost a switchover.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    defaults: Map<String, Value>,
}

/// How far the wanted settings have come.
#[derive(Debug, PartialEq)]
pub enum Stage {
    Refused(String),
    Unproven,
    Proven,
    /// All but the lower limits are applied.
    LimitsHeld,
    Applied,
}

impl Stage {
    /// For settings that PostgreSQL accepts.
    pub fn proven(wanted: &Value) -> Self {
        rules::check_patroni(wanted).map_or_else(Self::Refused, |()| Self::Proven)
    }
}

impl Settings {
    /// For a cluster that has no record of ours.
    pub fn running(applied: Option<Value>) -> Self {
        Self { applied: applied.unwrap_or_else(|| json!({})), ..Self::default() }
    }

    /// `attempt` is a digest of the wanted settings, and of all else that could change what becomes of them.
    pub fn stage(&self, wanted: &Value, attempt: &str) -> Stage {
        if let Err(why) = rules::check_form(wanted) {
            return Stage::Refused(why);
        }
        if let Some(taken_back) = self.taken_back.as_ref().filter(|taken_back| taken_back.attempt == attempt) {
            return Stage::Refused(taken_back.why.clone());
        }
        if self.applied != *wanted && self.fallback.as_ref().is_some_and(|fallback| fallback.attempt == attempt) {
            return Stage::LimitsHeld;
        }
        // To go back to what every member ran needs no proof, and must not wait for one.
        let is_known = |known: &Value| changes(known, wanted).is_empty();
        if !is_known(&self.applied) && !self.fallback.as_ref().is_some_and(|fallback| is_known(&fallback.last_good)) {
            return Stage::Unproven;
        }
        match Stage::proven(wanted) {
            Stage::Proven if self.applied == *wanted => Stage::Applied,
            stage => stage,
        }
    }

    pub fn apply(&mut self, wanted: &Value, attempt: &str, members: &[MemberStatus]) {
        let (last_good, mut witnesses) = match self.fallback.take() {
            Some(fallback) => (fallback.last_good, fallback.witnesses),
            None => (self.applied.clone(), BTreeSet::new()),
        };
        let is_running = |member: &&MemberStatus| !matches!(member.state, MemberState::Down | MemberState::Cloning);
        witnesses.extend(members.iter().filter(is_running).map(|member| member.name.clone()));
        (self.applied, self.taken_back) = (wanted.clone(), None);
        if witnesses.is_empty() || last_good == *wanted {
            return;
        }
        // A lower limit restarts the primary first, so whatever comes with it goes to the replicas beforehand.
        let held = with_limits_held(wanted, &last_good);
        if !changes(&last_good, &held).is_empty() {
            self.applied = held;
        }
        self.fallback = Some(Fallback { attempt: attempt.into(), last_good, witnesses });
    }

    /// Notes that every member runs what is applied.
    pub fn confirm(&mut self) {
        self.fallback = None;
    }

    /// A member that ran on the last good settings, and cannot start on these.
    pub fn casualty<'a>(&self, members: &'a [Member]) -> Option<&'a Member> {
        let Fallback { witnesses, .. } =
            self.fallback.as_ref().filter(|fallback| !changes(&fallback.last_good, &self.applied).is_empty())?;
        members.iter().find(|member| member.failed_to_start() && witnesses.contains(&member.pod.name))
    }

    /// `defaults` are the parameters that the primary has had at their defaults since it started.
    pub fn take_back(&mut self, why: &str, mut defaults: Map<String, Value>) {
        if let Some(Fallback { attempt, last_good, .. }) = self.fallback.take() {
            let changed = changes(&last_good, &self.applied);
            defaults.retain(|name, _| changed.contains(name));
            (self.applied, self.taken_back) = (last_good, Some(TakenBack { attempt, why: why.into(), defaults }));
        }
    }

    /// Parameters to spell out, though the spec doesn't.
    pub fn restated_defaults(&self) -> Value {
        self.taken_back.as_ref().map(|taken_back| taken_back.defaults.clone()).unwrap_or_default().into()
    }

    /// The server's reason may name a file or a library, and not the parameter.
    pub fn refusal(&self, wanted: &Value, why: &str) -> Blocker {
        let what = match changes(&self.applied, wanted).join(", ") {
            names if names.is_empty() => "dynamicConfiguration".into(),
            names => format!("the change to {names}"),
        };
        Blocker::stall("SettingRefused", format!("{what} is not in effect: {why}"))
    }
}

/// The parameters and files of PostgreSQL's that differ.
fn changes(old: &Value, new: &Value) -> Vec<String> {
    let (before, after) = (&old["postgresql"], &new["postgresql"]);
    let names: BTreeSet<&String> = parameters(old).chain(parameters(new)).map(|(name, _)| name).collect();
    let names = names.into_iter().filter(|name| before[FILES[0]][name] != after[FILES[0]][name]).cloned();
    names.chain(FILES[1..].iter().filter(|file| before[file] != after[file]).map(ToString::to_string)).collect()
}

fn with_limits_held(wanted: &Value, good: &Value) -> Value {
    let mut held = wanted.clone();
    for (name, default) in rules::shared_limits() {
        let [old, new] = [good, wanted].map(|config| &config["postgresql"]["parameters"][name]);
        if integer(new).unwrap_or(default) < integer(old).unwrap_or(default) {
            held["postgresql"]["parameters"][name] = old.clone();
            drop_nulls(&mut held);
        }
    }
    held
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(parameters: Value) -> Value {
        let mut config = json!({});
        config["postgresql"]["parameters"] = parameters;
        config
    }

    fn members(all: &[(&str, MemberState)]) -> Vec<MemberStatus> {
        let status = |&(name, state): &(&str, MemberState)| MemberStatus {
            name: name.into(),
            state,
            lag_bytes: None,
            out_of_step_since: None,
        };
        all.iter().map(status).collect()
    }

    fn healthy() -> Vec<MemberStatus> {
        members(&[("a", MemberState::Primary), ("b", MemberState::Streaming)])
    }

    #[test]
    fn only_what_postgresql_reads_needs_a_trial() {
        let settings = Settings::running(None);
        assert_eq!(settings.stage(&json!({}), ""), Stage::Applied);
        assert_eq!(settings.stage(&json!({"ttl": 60}), ""), Stage::Proven);
        assert_eq!(settings.stage(&with(json!({"work_mem": "8MB"})), ""), Stage::Unproven);
        assert_eq!(settings.stage(&json!({"postgresql": {"pg_hba": ["x"]}}), ""), Stage::Unproven);
        assert!(matches!(settings.stage(&json!({"ttl": 1}), ""), Stage::Refused(_)));
    }

    #[test]
    fn a_lower_limit_waits_for_what_comes_with_it() {
        let mut settings = Settings::running(Some(with(json!({"max_connections": 200}))));
        let wanted = with(json!({"max_connections": 50, "max_worker_processes": 4, "huge_pages": "on"}));
        settings.apply(&wanted, "1", &healthy());
        assert_eq!(settings.applied, with(json!({"max_connections": 200, "huge_pages": "on"})));
        assert_eq!(settings.stage(&wanted, "1"), Stage::LimitsHeld);
        settings.confirm();
        assert_eq!(settings.stage(&wanted, "1"), Stage::Unproven);
        settings.apply(&wanted, "1", &healthy());
        assert_eq!(settings.stage(&wanted, "1"), Stage::Applied);
    }

    #[test]
    fn what_stops_a_member_is_taken_back_until_something_changes() {
        let (good, first, second) = (with(json!({"a": 1})), with(json!({"a": 2})), with(json!({"a": 3})));
        let failed = [Member::example("b", json!({"state": "start failed"}))];
        let mut settings = Settings::running(Some(good.clone()));
        settings.apply(&first, "1", &healthy());
        assert_eq!(settings.stage(&good, "0"), Stage::Proven);
        settings.apply(&second, "2", &members(&[("a", MemberState::Primary), ("b", MemberState::Down)]));
        assert!(settings.casualty(&failed).is_some());
        settings.take_back("why", serde_json::from_value(json!({"a": 0, "untouched": 0})).unwrap());
        assert_eq!(settings.restated_defaults(), json!({"a": 0}));
        assert_eq!((&settings.applied, settings.stage(&second, "2")), (&good, Stage::Refused("why".into())));
        assert_eq!(settings.stage(&second, "retried"), Stage::Unproven);
        assert!(settings.casualty(&failed).is_none());
    }

    #[test]
    fn a_fix_is_not_blamed_for_a_member_that_was_down_already() {
        let mut settings = Settings::running(Some(with(json!({"a": 1}))));
        settings.apply(&with(json!({})), "1", &members(&[("a", MemberState::Primary), ("b", MemberState::Down)]));
        assert!(settings.casualty(&[Member::example("b", json!({"state": "start failed"}))]).is_none());
    }
}
