//! A Vault cluster, as its servers tell of it.

use std::{collections::BTreeMap, time::Duration};

use serde::Deserialize;

use crate::{
    RolledPod,
    group::{Group, Member, PodNames, State},
};

/// The leader can spend ten seconds dialling a replacement's old address. With nothing being written, no answer of any
/// server's shows that, and taking the next standby meanwhile would cost the quorum.
const REDIAL: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub(super) struct Server {
    pub seal: SealStatus,
    pub view: Leader,
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct SealStatus {
    #[serde(rename = "type")]
    kind: String,
    initialized: bool,
    pub sealed: bool,
    #[serde(default)]
    version: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Leader {
    ha_enabled: bool,
    pub is_self: bool,
    #[serde(rename = "leader_address")]
    address: String,
    pub raft_applied_index: u64,
}

#[derive(Default, Deserialize)]
pub(super) struct Autopilot {
    pub servers: BTreeMap<String, Peer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Peer {
    pub address: String,
    healthy: bool,
    status: String,
    last_term: u64,
}

impl Server {
    pub fn is_active(&self) -> bool {
        !self.seal.sealed && (self.view.is_self || !self.view.ha_enabled)
    }

    fn version(&self) -> Vec<u32> {
        self.seal.version.split(['.', '+', '-']).map_while(|part| part.parse().ok()).collect()
    }
}

impl Peer {
    fn votes(&self) -> bool {
        matches!(self.status.as_str(), "leader" | "voter")
    }

    fn state(&self) -> State {
        match self {
            _ if !self.votes() => State::Outside("has no vote yet".into()),
            Self { healthy: false, .. } => State::Behind("is unhealthy by Raft's autopilot".into()),
            _ => State::InStep,
        }
    }
}

impl Autopilot {
    pub fn term(&self) -> u64 {
        self.servers.values().map(|peer| peer.last_term).max().unwrap_or(0)
    }
}

/// A newer version may have changed what is stored, so it must never hand over to an older one.
pub(super) fn downgrade(servers: &BTreeMap<String, Server>, pod: &str) -> Option<String> {
    let own = servers.get(pod).filter(|own| own.is_active())?;
    let (name, older) = servers.iter().find(|(_, other)| other.version() < own.version())?;
    let (ours, theirs) = (&own.seal.version, &older.seal.version);
    Some(format!("it leads on version {ours}, and must not hand over to pod {name} on {theirs}"))
}

pub(super) fn group(
    pods: &[(RolledPod, Result<Server, String>)],
    autopilot: Option<&Autopilot>,
    namespace: &str,
) -> Group {
    let leader = pods.iter().filter_map(|(_, server)| server.as_ref().ok()).find(|server| server.is_active());
    let peers = || autopilot.into_iter().flat_map(|autopilot| &autopilot.servers);
    let is_of = |id: &String, peer: &Peer, pod: &RolledPod| *id == pod.name || PodNames::is_of(&peer.address, pod);
    let of_pod = |(pod, server): &(RolledPod, Result<Server, String>)| {
        let peer = peers().find(|(id, peer)| is_of(id, peer, pod)).map(|(_, peer)| peer);
        let state = match (server, leader) {
            (Ok(Server { seal, .. }), _) if seal.sealed && seal.initialized && seal.kind == "shamir" => {
                let command = format!("kubectl exec -it -n {namespace} {} -- vault operator unseal", pod.name);
                State::Held(format!("is sealed; run `{command}` for each key"))
            }
            _ if autopilot.is_some() && peer.is_none() => State::Outside("is not a member; see its retry_join".into()),
            (Err(why), _) => State::Silent(why.clone()),
            (Ok(server), _) if !server.seal.initialized => State::Down("is not initialised; see its retry_join".into()),
            (Ok(server), _) if server.seal.sealed => State::Down("has not unsealed itself yet".into()),
            (Ok(server), Some(leader)) if std::ptr::eq(server, leader) => State::Leads,
            (Ok(server), _) if server.is_active() => State::Down("is active beside another server".into()),
            (Ok(Server { view, .. }), Some(leader)) if view.address == leader.view.address => {
                if view.raft_applied_index < leader.view.raft_applied_index {
                    State::Behind("is behind the leader".into())
                } else if pod.ready_for.is_none_or(|time| time < REDIAL) {
                    State::Behind(format!("has not been ready for {REDIAL:?}, which the leader may take to reach it"))
                } else {
                    peer.map_or(State::InStep, Peer::state)
                }
            }
            _ => State::Down("follows no leader".into()),
        };
        Member::of_pod(pod, state)
    };
    let unrolled = peers().filter(|(id, peer)| !pods.iter().any(|(pod, _)| is_of(id, peer, pod)));
    let unrolled = unrolled.map(|(id, peer)| Member::named(id, peer.state()));
    Group::of_voters(pods.iter().map(of_pod).chain(unrolled).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(kind: &str, sealed: bool, is_self: bool, version: &str) -> Server {
        let seal = SealStatus { kind: kind.into(), initialized: true, sealed, version: version.into() };
        Server { seal, view: Leader { ha_enabled: true, is_self, ..Leader::default() } }
    }

    #[test]
    fn only_a_seal_that_needs_keys_waits_for_a_person() {
        let state = |kind: &str| {
            let pods = [(RolledPod::default(), Ok(server(kind, true, false, "")))];
            group(&pods, None, "shop").members.remove(0).state
        };
        assert!(matches!((state("shamir"), state("awskms")), (State::Held(_), State::Down(_))));
    }

    #[test]
    fn a_standby_is_in_step_only_with_all_of_the_leaders_log_and_time_for_the_leader_to_reach_it() {
        let state = |applied: u64, ready_for: u64| {
            let pods = [(true, 7), (false, applied)].map(|(leads, applied)| {
                let mut server = server("", false, leads, "");
                server.view.raft_applied_index = applied;
                (RolledPod { ready_for: Some(Duration::from_secs(ready_for)), ..RolledPod::default() }, Ok(server))
            });
            group(&pods, None, "shop").members.remove(1).state
        };
        assert!(matches!(
            [state(7, 15), state(6, 15), state(7, 14)],
            [State::InStep, State::Behind(_), State::Behind(_)]
        ));
    }

    #[test]
    fn a_leader_hands_over_to_no_older_version() {
        let refuses = |pod: &str, leader: &str, standby: &str| {
            let servers = [("a", true, leader), ("b", false, standby)];
            let servers = servers.map(|(name, leads, version)| (name.into(), server("", false, leads, version)));
            downgrade(&servers.into(), pod).is_some()
        };
        assert!(refuses("a", "1.21.0+ent", "1.9.4"));
        assert!(
            !refuses("b", "1.21.0", "1.9.4") && !refuses("a", "1.9.4", "1.21.0") && !refuses("a", "2.0.0", "2.0.0")
        );
    }
}
