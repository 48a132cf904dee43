//! Whether a member may go, and what has to happen first: pure functions of what the members say.

use std::{
    cmp::Ordering::{Greater, Less},
    collections::BTreeMap,
};

use trueup_api::Bytes;
use trueup_plan::{Answer, Purpose, SuccessorPreference};

use super::cluster::{PatroniCluster, PatroniNode, Status};

const CLONING: [&str; 3] = ["creating replica", "running custom bootstrap script", "initializing new cluster"];
const STOPPED: &str = "its PostgreSQL is stopped, as it is briefly after a switchover, and may be in pg_rewind; if that \
                       lasts and its log says otherwise, delete the pod";
pub(super) const NO_CLAIM: &str = "it has no claim, so its data would go with it, and may be the only copy";

/// What it takes for a pod to go.
#[derive(Debug, PartialEq)]
pub(super) enum WayOut {
    /// Nothing; but this is what it costs, if anything.
    Go(Option<&'static str>),
    SwitchOver {
        to: String,
    },
    /// A limit is being lowered. No standby can run below its primary, so no switchover could bring that about.
    RestartInPlace,
}

#[derive(Clone, Copy)]
pub(super) struct Leader<'a> {
    pub name: &'a str,
    pub status: &'a Status,
}

impl PatroniCluster {
    /// The one member that holds the lock and acts on it.
    pub fn leader(&self) -> Result<Leader<'_>, String> {
        let holder = self.roster.members.iter().find(|member| member.holds_the_lock());
        let name = holder.ok_or("the cluster has no leader")?.name.as_str();
        let node = self.node(name).ok_or_else(|| format!("the leader, {name}, is not among the rollout's pods"))?;
        let status = node.status.as_ref().map_err(|why| format!("the leader, {name}, doesn't answer: {why}"))?;
        if !status.leads() {
            return Err(format!("the leader, {name}, is not running as the primary"));
        }
        match self.nodes.iter().find(|other| other.name != name && other.status.as_ref().is_ok_and(Status::leads)) {
            Some(other) => Err(format!("both {name} and {} run as the primary", other.name)),
            None => Ok(Leader { name, status }),
        }
    }

    /// Whether it holds the lock or acts as if it did.
    pub fn may_be_leading(&self, pod: &str) -> bool {
        self.listing(pod).is_some_and(super::cluster::ListedMember::holds_the_lock)
            || self.status(pod).is_some_and(Status::leads)
    }

    /// What it is doing to its data that must not be cut short.
    fn rebuilding(&self, pod: &str) -> Option<&'static str> {
        let state = self.status(pod).map(|status| &status.state).or(self.listing(pod).map(|listing| &listing.state));
        if state.is_some_and(|state| CLONING.contains(&state.as_str())) {
            return Some("it is still cloning");
        }
        // Patroni has no state for pg_rewind. Under a leader it leaves a member that has data stopped for nothing else.
        let is_stopped =
            self.status(pod).is_some_and(|status| status.state == "stopped" && status.role != "uninitialized");
        (is_stopped && !self.roster.pause && self.leader().is_ok()).then_some(STOPPED)
    }

    fn status(&self, pod: &str) -> Option<&Status> {
        self.node(pod)?.status.as_ref().ok()
    }

    /// The wanted pods, but for these.
    fn others<'a>(&'a self, but: [&'a str; 2]) -> impl Iterator<Item = &'a PatroniNode> {
        self.nodes.iter().filter(move |node| node.preference.is_some() && !but.contains(&node.name.as_str()))
    }

    /// How far a replica is behind, if it keeps up as well as its tags say that it should. The lag itself stays out of
    /// the reason, as it never stands still.
    fn lag(&self, node: &PatroniNode, leader: Leader<'_>, max_lag: Bytes) -> Result<u64, String> {
        let name = &node.name;
        let status = node.status.as_ref().map_err(|why| format!("replica {name} doesn't answer: {why}"))?;
        let listing = self.listing(name).ok_or_else(|| format!("pod {name} is not a member of the cluster"))?;
        let within_limit = |kind: &str, position: Option<u64>| {
            let lag = leader.status.position().zip(position).map(|(end, at)| end.saturating_sub(at));
            lag.filter(|lag| *lag <= max_lag.0)
                .ok_or_else(|| format!("replica {name} has a {kind} lag above {max_lag}"))
        };
        if !status.is_running() {
            Err(format!("replica {name} is in the state `{}`", status.state))
        } else if listing.has_tag("nostream") {
            // This replica replays the archive, so nothing bounds its lag.
            Ok(u64::MAX)
        } else if !status.streams_from(name, leader.status) {
            Err(format!("replica {name} is not streaming"))
        } else if !listing.may_lead() {
            // This replica never takes over, and its replay may be delayed on purpose.
            within_limit("receive", status.xlog.received_location)
        } else if status.xlog.paused == Some(true) {
            Err(format!("replica {name} has paused replay, so its lag can only grow; run pg_wal_replay_resume() there"))
        } else if status.timeline.is_none() || status.timeline != leader.status.timeline {
            Err(format!("replica {name} is not on the leader's timeline yet"))
        } else {
            within_limit("replay", status.xlog.replayed_location)
        }
    }

    /// Whether WAL reaches it, by its own word or by the leader's. Commits may then be waiting for it.
    fn receives_wal(&self, pod: &str, leader: Leader<'_>) -> bool {
        self.status(pod).is_some_and(|status| status.streams_from(pod, leader.status)) || leader.status.sends_to(pod)
    }

    /// With no leader, nobody knows which member has the newest commits.
    fn why_indispensable(&self, pod: &str) -> Option<String> {
        let why = self.leader().err()?;
        if self.status(pod).is_some_and(Status::is_running) {
            Some(format!("{why}, and this member may be the one to take over"))
        } else {
            self.node(pod).is_some_and(|node| !node.has_claim).then(|| format!("{why}; {NO_CLAIM}"))
        }
    }

    /// Replicas first and the primary last, except for replicas that wait for it to lower a limit.
    pub fn ranks(&self) -> Result<BTreeMap<String, i32>, String> {
        let leader = self.leader()?;
        let rank = |name: &str| if name == leader.name { 1 } else { 2 * i32::from(self.waits_for(leader, name)) };
        Ok(self.nodes.iter().map(|node| (node.name.clone(), rank(&node.name))).collect())
    }

    fn waits_for(&self, leader: Leader<'_>, replica: &str) -> bool {
        leader.status.would_move_a_limit(Less) && self.status(replica).is_some_and(only_lowers_limits)
    }

    /// Whether a pod is in service. No lets the engine take an unready pod unasked, so it is said only of one that has no
    /// role and whose loss costs nothing.
    pub fn verify(&self, pod: &str, max_lag: Bytes) -> Answer {
        if let Some(why) = self.rebuilding(pod) {
            return Answer::Failed(why.into());
        }
        let leader = match (self.leader(), self.why_indispensable(pod)) {
            (Ok(leader), _) => leader,
            (Err(_), Some(why)) => return Answer::Indispensable(why),
            (Err(why), None) if self.may_be_leading(pod) => return Answer::Failed(why),
            (Err(why), None) => return Answer::No(why),
        };
        let Some(replica) = self.node(pod).filter(|_| pod != leader.name) else { return Answer::Yes };
        match self.lag(replica, leader, max_lag) {
            Ok(_) => Answer::Yes,
            Err(_) if self.receives_wal(pod, leader) => Answer::NotYet { remaining: None },
            Err(why) => Answer::No(why),
        }
    }

    /// As [`Self::way`], but the others' faults don't keep a member that has nothing to hand over. If it serves, the
    /// gate still has its say.
    pub fn way_to_drain(&self, pod: &str, purpose: Purpose, max_lag: Bytes) -> Result<WayOut, String> {
        if let Some(why) = self.why_indispensable(pod) {
            return Err(why);
        }
        // A member that leaves for good takes its volume out of the election.
        let may_strand_commits = purpose == Purpose::Remove && self.leader().is_err();
        match self.way(pod, purpose, max_lag) {
            Err(_) if !self.may_be_leading(pod) && self.rebuilding(pod).is_none() && !may_strand_commits => {
                Ok(WayOut::Go(None))
            }
            way => way,
        }
    }

    /// How this pod can go, or why it must stay.
    pub fn way(&self, pod: &str, purpose: Purpose, max_lag: Bytes) -> Result<WayOut, String> {
        if self.roster.pause {
            return Err("Patroni is paused; run `patronictl resume`".into());
        }
        if self.roster.scheduled_switchover.is_some() {
            return Err("a switchover is scheduled; wait for it, or run `patronictl flush`".into());
        }
        if let Some(why) = self.rebuilding(pod) {
            return Err(why.into());
        }
        let leader = self.leader()?;
        let replicas = self.others([pod, leader.name]).map(|node| Ok((self.lag(node, leader, max_lag)?, node)));
        let replicas: Vec<(u64, &PatroniNode)> = replicas.collect::<Result<_, String>>()?;
        let is_replaced = purpose == Purpose::Replace;
        if is_replaced {
            self.check_restart_order(pod, leader)?;
        }

        if pod != leader.name {
            let blocks_commits = replicas.is_empty() && self.has_setting("synchronous_mode_strict");
            Ok(WayOut::Go(blocks_commits.then_some("it is the only standby, so strict synchronous mode holds commits")))
        } else if replicas.is_empty() && self.roster.members.len() == 1 {
            Ok(WayOut::Go(Some("it is the only member, so the database is down while it is away")))
        } else if is_replaced && leader.status.would_move_a_limit(Less) {
            Ok(WayOut::RestartInPlace)
        } else {
            self.successor(replicas, purpose).map(|to| WayOut::SwitchOver { to })
        }
    }

    /// Members notice a change at different times, and publish that later still. Acting on half of it would cost a
    /// second switchover.
    fn check_restart_order(&self, pod: &str, leader: Leader<'_>) -> Result<(), String> {
        if self.is_config_spreading {
            return Err("not every member has seen the new configuration yet".into());
        }
        let has_published = |node: &&PatroniNode| match (&node.status, self.listing(&node.name)) {
            (Ok(status), Some(listing)) if status.is_running() => status.pending_restart == listing.pending_restart,
            _ => true,
        };
        if let Some(node) = self.nodes.iter().find(|node| !has_published(node)) {
            return Err(format!("member {} has not yet published whether it needs a restart", node.name));
        }
        let must_raise =
            |node: &&PatroniNode| node.status.as_ref().is_ok_and(|status| status.would_move_a_limit(Greater));
        // A standby starts with the limits that it last saw in the WAL, if those are higher.
        let would_keep_its_limit = |own: &Status| only_lowers_limits(own) && !own.has_replayed_start_of(leader.status);
        if pod != leader.name && self.waits_for(leader, pod) {
            Err(format!("a limit is being lowered, so the primary, {}, restarts first", leader.name))
        } else if pod != leader.name && self.status(pod).is_some_and(would_keep_its_limit) {
            Err("a limit is being lowered, and it has not replayed the primary's restart yet".into())
        } else if let Some(node) = self.others([pod, pod]).find(must_raise).filter(|_| pod == leader.name) {
            Err(format!("a limit is being raised, so replica {} restarts first", node.name))
        } else {
            Ok(())
        }
    }

    /// One that stays, so that a change costs one switchover. A primary that leaves for good takes whichever there is.
    fn successor(&self, replicas: Vec<(u64, &PatroniNode)>, purpose: Purpose) -> Result<String, String> {
        let is_fit = |node: &PatroniNode| {
            let is_due = node.preference == Some(SuccessorPreference::IsDue)
                || self.status(&node.name).is_some_and(|s| s.pending_restart);
            self.may_take_over(&node.name) && (!is_due || purpose == Purpose::Remove)
        };
        let best =
            replicas.into_iter().filter(|(_, node)| is_fit(node)).min_by_key(|(lag, node)| (node.preference, *lag));
        best.map(|(_, node)| node.name.clone()).ok_or_else(|| {
            let mode = if self.has_setting("synchronous_mode") { ", synchronous" } else { "" };
            format!("it is the primary, and no replica is up to date{mode} and allowed to take over")
        })
    }

    /// The furthest replica that may take over from a primary which cannot be asked.
    pub fn heir(&self) -> Option<&str> {
        let answering = self.nodes.iter().filter_map(|node| Some((node.name.as_str(), node.status.as_ref().ok()?)));
        let fit =
            answering.filter(|(name, status)| !status.leads() && status.may_be_streaming() && self.may_take_over(name));
        fit.max_by_key(|(_, status)| status.position()).map(|(name, _)| name)
    }

    fn may_take_over(&self, pod: &str) -> bool {
        self.listing(pod).is_some_and(|listing| {
            let has_every_commit = listing.is_synchronous() || !self.has_setting("synchronous_mode");
            listing.may_lead() && !listing.has_tag("nostream") && has_every_commit
        })
    }
}

fn only_lowers_limits(status: &Status) -> bool {
    status.would_move_a_limit(Less) && !status.would_move_a_limit(Greater)
}

#[cfg(test)]
mod tests;
