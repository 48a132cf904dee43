//! What the drivers of replicated stores share: a group of members with a leader, and the rules for taking one out.
//!
//! A driver reads its store into a [`Group`]. All that follows from that is decided here, with no I/O.

mod roster;

use std::{cmp::Reverse, time::Duration};

pub(crate) use roster::{PodNames, survey};
use serde::{Deserialize, Serialize};
use trueup_api::Undo;
use trueup_plan::{Answer, PodRef, Purpose, SuccessorPreference};

use crate::{
    RolledPod,
    driver::{Driver, DriverReply},
};

/// How often a hand-over is looked at while it lasts.
pub(crate) const LOOK_AGAIN: Duration = Duration::from_millis(25);
/// How long a successor may take to lead.
pub(crate) const TAKE_OVER: Duration = Duration::from_secs(10);
/// An election can fail, but a pod that keeps coming back to lead has a reason to.
const MAX_HAND_OVERS: usize = 3;

const STOPS_WRITES: &str = "the other members are too few to take writes while it is away";
const ONLY_COPY: &str = "it has the only copy of its data, and no persistent volume; add a replica, or delete the pod \
    yourself and lose that data";

#[derive(Debug)]
pub(crate) struct Group {
    pub members: Vec<Member>,
    /// Whether a write needs a majority of the voters.
    pub needs_majority: bool,
    /// What is wrong with the store as a whole.
    pub trouble: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Member {
    /// The pod's name, or else the store's for it.
    pub name: String,
    /// If it is one of those being rolled.
    pub pod: Option<RolledPod>,
    /// Each has its own leader.
    pub shard: String,
    pub state: State,
    pub votes: bool,
    pub has_data: bool,
    pub can_lead: bool,
    /// How much of the leader's log it has.
    pub position: u64,
}

/// Each text goes on from "it" or from the member's name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum State {
    Leads,
    InStep,
    /// It follows the leader, and is not caught up.
    Behind(String),
    /// It answers, and follows no leader.
    Down(String),
    /// It doesn't answer, and why.
    Silent(String),
    /// It is not a full member.
    Outside(String),
    /// It waits for a person.
    Held(String),
}

/// A hand-over that was begun. This is stored in journals, so its form is stable.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct HandOver {
    /// The leader's term before it.
    pub term: u64,
}

pub(crate) enum NextStep<'a> {
    Answer(Answer),
    HandOverTo(&'a Member),
}

impl State {
    fn fault(&self) -> Option<String> {
        match self {
            Self::Leads | Self::InStep => None,
            Self::Silent(why) => Some(format!("does not answer ({why})")),
            Self::Behind(what) | Self::Down(what) | Self::Outside(what) | Self::Held(what) => Some(what.clone()),
        }
    }

    /// By how far it is behind, in a unit such as "entries".
    pub fn by_lag(lag: u64, most: u64, unit: &str) -> Self {
        // The figure itself would make every status differ from the last.
        if lag > most { Self::Behind(format!("is more than {most} {unit} behind")) } else { Self::InStep }
    }
}

impl Member {
    pub fn of_pod(pod: &RolledPod, state: State) -> Self {
        Self { pod: Some(pod.clone()), ..Self::named(&pod.name, state) }
    }

    pub fn named(name: &str, state: State) -> Self {
        let (pod, shard, position) = Default::default();
        Self { name: name.into(), pod, shard, state, votes: true, has_data: true, can_lead: true, position }
    }

    fn fault(&self) -> Option<String> {
        let kind = if self.pod.is_some() { "pod" } else { "member" };
        self.state.fault().map(|fault| format!("{kind} {} {fault}", self.name))
    }

    fn is_full_member(&self) -> bool {
        !matches!(self.state, State::Outside(_)) && (self.votes || self.pod.is_some())
    }

    fn persists(&self) -> bool {
        !self.has_data || self.pod.as_ref().is_none_or(RolledPod::has_claim)
    }
}

impl Group {
    pub fn of_voters(members: Vec<Member>) -> Self {
        Self { members, needs_majority: true, trouble: None }
    }

    /// Leaders last.
    pub fn ranks(&self) -> Answer {
        let leaders = self.members.iter().filter(|member| member.state == State::Leads);
        match leaders.map(|leader| (leader.name.clone(), 1)).collect::<Vec<_>>() {
            leaders if leaders.is_empty() => Answer::No(self.why_leaderless()),
            leaders => Answer::Ranks(leaders.into_iter().collect()),
        }
    }

    pub fn gate(&self, pod: &PodRef, purpose: Purpose) -> DriverReply {
        Ok(self.objection(self.member(pod)?, purpose, false).map_or(Answer::Yes, Answer::No))
    }

    pub fn verify(&self, pod: &PodRef) -> DriverReply {
        let own = self.member(pod)?;
        let Some(fault) = own.state.fault().map(|fault| format!("it {fault}")) else { return Ok(Answer::Yes) };
        Ok(match own.state {
            State::Held(_) => Answer::Held(fault),
            State::Outside(_) => Answer::Outsider(fault),
            State::Behind(_) => Answer::Behind(fault),
            _ if self.leader_of(own).is_some() => Answer::No(fault),
            // It may be the leader.
            State::Silent(_) => return Err(fault),
            _ if own.persists() => Answer::No(fault),
            _ => Answer::Indispensable(fault),
        })
    }

    /// A hand-over is recorded before it is made, as `record`, which must differ from one term to the next.
    pub fn drain<D: Driver<Record: PartialEq>>(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        (record, undo): (&D::Record, Undo),
        recorded: &[D::Record],
    ) -> Result<NextStep<'_>, String> {
        let own = self.member(pod)?;
        let answer = match (self.objection(own, purpose, !recorded.is_empty()), self.successor(own)) {
            (Some(why), _) => Answer::No(why),
            (None, None) => self.cost(own, purpose).map_or(Answer::Yes, |cost| Answer::Caution(cost.into())),
            (None, Some(successor)) if recorded.contains(record) => return Ok(NextStep::HandOverTo(successor)),
            (None, Some(_)) if recorded.len() < MAX_HAND_OVERS => D::owe(undo, record),
            (None, Some(_)) => Answer::No(format!("it leads again after {MAX_HAND_OVERS} hand-overs")),
        };
        Ok(NextStep::Answer(answer))
    }

    pub fn leads(&self, pod: &str) -> bool {
        self.members.iter().any(|member| member.name == pod && member.state == State::Leads)
    }

    /// If the pod leads: a member that could succeed it, and has been Ready for less than this time.
    pub fn newcomer(&self, pod: &PodRef, time: Duration) -> Option<&str> {
        let own = self.member(pod).ok().filter(|own| own.state == State::Leads)?;
        let is_new = |pod: &RolledPod| pod.ready_for.is_some_and(|ready_for| ready_for < time);
        self.peers(own).find(|peer| peer.can_lead && peer.pod.as_ref().is_some_and(is_new)).map(|peer| &*peer.name)
    }

    /// Why the list of members cannot lose this one now.
    pub fn objection_to_leaving(&self, pod: &PodRef) -> Option<String> {
        let has_leader = self.members.iter().any(|member| member.state == State::Leads);
        if self.leads(&pod.name) { Some("it leads".into()) } else { (!has_leader).then(|| self.why_leaderless()) }
    }

    fn member(&self, pod: &PodRef) -> Result<&Member, String> {
        let is_it = |member: &&Member| member.pod.as_ref().is_some_and(|own| own.uid == pod.uid);
        self.members.iter().find(is_it).ok_or_else(|| format!("pod {} does not exist", pod.name))
    }

    fn others<'a>(&'a self, own: &'a Member) -> impl Iterator<Item = &'a Member> {
        self.members.iter().filter(move |other| other.name != own.name && other.is_full_member())
    }

    fn peers<'a>(&'a self, own: &'a Member) -> impl Iterator<Item = &'a Member> {
        self.others(own).filter(move |other| other.shard == own.shard)
    }

    fn leader_of(&self, own: &Member) -> Option<&Member> {
        self.members.iter().find(|member| member.state == State::Leads && member.shard == own.shard)
    }

    fn why_leaderless(&self) -> String {
        let is_telling = |member: &&Member| matches!(member.state, State::Silent(_) | State::Held(_));
        let fault = self.members.iter().filter(is_telling).chain(&self.members).find_map(Member::fault);
        format!("there is no leader{}", fault.map(|fault| format!(": {fault}")).unwrap_or_default())
    }

    /// A member that serves goes only while all the others are in step, whatever the quorum could spare. One that
    /// doesn't serve waits for nobody that the quorum can do without, or two of them would wait for each other.
    fn objection(&self, own: &Member, purpose: Purpose, has_handed_over: bool) -> Option<String> {
        let first_fault = || self.others(own).find_map(Member::fault);
        match &own.state {
            State::Outside(_) | State::Held(_) if own.persists() => None,
            _ if self.leader_of(own).is_none() => Some(self.why_leaderless()),
            State::Leads if self.successor(own).is_none() && purpose == Purpose::Remove => {
                first_fault().or(Some("no other member can lead".into()))
            }
            State::Leads if !own.persists() && !self.peers(own).any(|peer| peer.has_data) => Some(ONLY_COPY.into()),
            state if has_handed_over || state.fault().is_none() => first_fault().or_else(|| self.trouble.clone()),
            State::Behind(_) if self.needs_majority => {
                let follows = |peer: &Member| matches!(peer.state, State::Leads | State::InStep | State::Behind(_));
                let is_needed = !self.is_majority(own, follows);
                self.others(own).filter(|other| is_needed && !follows(other)).find_map(Member::fault)
            }
            _ => None,
        }
    }

    /// Whether those of the other voters that pass the test are a majority of all.
    fn is_majority(&self, own: &Member, passes: impl Fn(&Member) -> bool) -> bool {
        let voters = || self.peers(own).filter(|peer| peer.votes);
        2 * voters().filter(|voter| passes(voter)).count() > voters().count() + usize::from(own.votes)
    }

    /// If it leads: one that won't have to hand over in its turn, and then the one that has the most.
    fn successor<'a>(&'a self, own: &Member) -> Option<&'a Member> {
        let is_fit = |other: &&Member| other.shard == own.shard && other.state == State::InStep && other.can_lead;
        let preference =
            |member: &Member| member.pod.as_ref().map_or(Some(SuccessorPreference::Leaves), |pod| pod.preference);
        let fit = self.members.iter().filter(is_fit).filter(|_| own.state == State::Leads);
        fit.min_by_key(|member| (preference(member).is_none(), preference(member), Reverse(member.position)))
    }

    fn cost(&self, own: &Member, purpose: Purpose) -> Option<&'static str> {
        let is_needed = match own.state {
            State::Leads => true,
            State::InStep => self.needs_majority && own.has_data && !self.is_majority(own, |peer| peer.has_data),
            _ => false,
        };
        (is_needed && purpose == Purpose::Replace).then_some(STOPS_WRITES)
    }
}

#[cfg(test)]
mod tests;
