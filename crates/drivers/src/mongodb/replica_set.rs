//! A replica set, as its primary and its pods tell of it.

use bson::{DateTime, Document};
use serde::Deserialize;

use crate::{
    RolledPod,
    group::{Group, Member, PodNames, State},
};

/// What a server tells anybody.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are MongoDB's")]
pub(super) struct Hello {
    #[serde(rename = "ismaster")]
    pub is_primary: bool,
    pub secondary: bool,
    pub arbiter_only: bool,
    pub set_name: Option<String>,
    /// Whether it waits to be added to a replica set.
    #[serde(rename = "isreplicaset")]
    pub is_unconfigured: bool,
    pub me: Option<String>,
    pub primary: Option<String>,
    pub hosts: Vec<String>,
    pub election_id: Option<bson::oid::ObjectId>,
    pub max_wire_version: u32,
}

/// The primary's view.
#[derive(Default)]
pub(super) struct View {
    pub status: Status,
    pub members: Vec<Configured>,
    pub builds_index: bool,
}

#[derive(Default, Deserialize)]
pub(super) struct Status {
    pub term: u64,
    members: Vec<Seen>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Seen {
    name: String,
    state_str: String,
    optime_date: Option<DateTime>,
    #[serde(default)]
    sync_source_host: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Configured {
    #[serde(rename = "_id")]
    pub id: i32,
    pub host: String,
    arbiter_only: bool,
    priority: f64,
    pub votes: u32,
    #[serde(alias = "slaveDelay")]
    secondary_delay_secs: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ConfigReply {
    pub config: Document,
    /// Whether a majority has this configuration.
    pub commitment_status: bool,
}

pub(super) type Hellos = [(RolledPod, Result<Hello, String>)];

impl View {
    pub fn addresses(&self) -> PodNames<'_> {
        PodNames(self.members.iter().map(|member| member.host.as_str()).collect())
    }

    /// A pod knows its own address, even if that is a load balancer's.
    pub fn member_of(&self, pod: &RolledPod, hello: Option<&Hello>) -> Option<&Configured> {
        let me = hello.and_then(|hello| hello.me.as_ref());
        self.members.iter().find(|member| Some(&member.host) == me || PodNames::is_of(&member.host, pod))
    }

    fn judge(&self, member: &Configured, max_lag: u64) -> Member {
        let seen = self.status.members.iter().find(|seen| seen.name == member.host);
        let primary = self.status.members.iter().find(|seen| seen.state_str == "PRIMARY");
        let seconds =
            |seen: Option<&Seen>| seen.and_then(|it| it.optime_date).map_or(0, |it| it.timestamp_millis() / 1000);
        let lag = u64::try_from(seconds(primary) - seconds(seen) - member.secondary_delay_secs).unwrap_or(0);
        let state = match seen.map_or("UNKNOWN", |seen| &seen.state_str) {
            "PRIMARY" => State::Leads,
            "ARBITER" => State::InStep,
            "SECONDARY" => match State::by_lag(lag, max_lag, "seconds") {
                // A quick restart leaves it little behind, though it acknowledges nothing yet.
                State::InStep if seen.is_some_and(|seen| seen.sync_source_host.is_empty()) => {
                    State::Behind("has no member to replicate from".into())
                }
                state => state,
            },
            "STARTUP2" => State::Behind("is in its initial sync".into()),
            state @ ("RECOVERING" | "ROLLBACK") => State::Behind(format!("is in the state {state}")),
            _ => State::Down("is out of the primary's reach".into()),
        };
        Member {
            votes: member.votes > 0,
            has_data: !member.arbiter_only,
            can_lead: member.priority > 0.0,
            ..Member::named(&member.host, state)
        }
    }
}

pub(super) fn group(hellos: &Hellos, view: Option<&View>, max_lag: u64) -> Group {
    let Some(view) = view else {
        let state = |hello: &Result<Hello, String>| match hello {
            Ok(Hello { set_name: None, .. }) => State::Down("is in no replica set".into()),
            Ok(_) => State::Down("follows no primary".into()),
            Err(why) => State::Silent(why.clone()),
        };
        return Group::of_voters(hellos.iter().map(|(pod, hello)| Member::of_pod(pod, state(hello))).collect());
    };
    let mut unrolled: Vec<&Configured> = view.members.iter().collect();
    let mut members: Vec<Member> = Vec::new();
    for (pod, hello) in hellos {
        let Some(configured) = view.member_of(pod, hello.as_ref().ok()) else {
            members.push(Member::of_pod(pod, State::Outside("is not a member".into())));
            continue;
        };
        unrolled.retain(|other| other.id != configured.id);
        let judged = view.judge(configured, max_lag);
        // The primary takes ten seconds to miss a member, so the pod has to bear it out.
        let state = match (hello, judged.state.clone()) {
            (Err(why), _) => State::Silent(why.clone()),
            (Ok(hello), State::InStep) if !hello.secondary && !hello.arbiter_only => {
                State::Down("is not a secondary by its own word".into())
            }
            (_, state) => state,
        };
        members.push(Member { name: pod.name.clone(), pod: Some(pod.clone()), state, ..judged });
    }
    members.extend(unrolled.into_iter().map(|member| view.judge(member, max_lag)));
    Group { trouble: view.builds_index.then(|| "an index is being built".into()), ..Group::of_voters(members) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lag_allows_for_a_members_delay_and_a_pod_must_bear_out_the_primary() {
        let rows = [
            ("PRIMARY", 100, 0),
            ("SECONDARY", 94, 0),
            ("SECONDARY", 40, 60),
            ("SECONDARY", 100, 0),
            ("SECONDARY", 100, 0),
        ];
        let host = |ordinal: i32| format!("db-{ordinal}.db:27017");
        let mut view = View::default();
        for (id, (state, second, secondary_delay_secs)) in (0..).zip(rows) {
            let optime_date = Some(DateTime::from_millis(second * 1000));
            let sync_source_host = if id == 4 { String::new() } else { host(0) };
            view.status.members.push(Seen { name: host(id), state_str: state.into(), optime_date, sync_source_host });
            view.members.push(Configured { id, host: host(id), secondary_delay_secs, ..Configured::default() });
        }
        let pod = |ordinal| {
            let hello = Hello { secondary: ordinal != 3, ..Hello::default() };
            (RolledPod { name: format!("db-{ordinal}"), ..RolledPod::default() }, Ok(hello))
        };
        let states = group(&[1, 2, 3, 4, 5].map(pod), Some(&view), 5).members.into_iter().map(|member| member.state);
        let expected = ["5 seconds behind", "InStep", "own word", "to replicate from", "not a member", "Leads"];
        assert_eq!(states.len(), expected.len());
        states.zip(expected).for_each(|(state, part)| assert!(format!("{state:?}").contains(part), "{state:?}"));
    }
}
