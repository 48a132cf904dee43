//! An etcd cluster, as its members tell of it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{EtcdDriver, gateway::Gateway};
use crate::{
    Namespace, RolledPod,
    group::{Group, Member, PodNames, State, survey},
    tls::client_config,
};

pub(super) struct Cluster<'a, N> {
    pub group: Group,
    pub term: u64,
    leader: Option<Gateway<'a, N>>,
    /// By pod, or else by their own names.
    listed: BTreeMap<String, Listed>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Listed {
    #[serde(rename = "ID")]
    pub id: String,
    name: String,
    #[serde(rename = "peerURLs")]
    peer_urls: Vec<String>,
    pub is_learner: bool,
}

/// One member's word on itself.
#[derive(Clone, Default)]
struct Status {
    id: String,
    cluster: String,
    leader: Option<String>,
    term: u64,
    applied: u64,
    /// Its alarms, among others.
    errors: Vec<String>,
    can_read: bool,
}

type Statuses = [(RolledPod, Result<Status, String>)];

impl Status {
    /// The gateway writes numbers as text, and leaves out those that are 0.
    fn of(reply: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let number = |field: &str| reply[field].as_str().and_then(|it| it.parse().ok()).unwrap_or(0);
        Self {
            id: text(&reply["header"]["member_id"]).unwrap_or_default(),
            cluster: text(&reply["header"]["cluster_id"]).unwrap_or_default(),
            leader: text(&reply["leader"]),
            term: number("raftTerm"),
            applied: number("raftAppliedIndex"),
            errors: reply["errors"].as_array().into_iter().flatten().filter_map(text).collect(),
            can_read: false,
        }
    }
}

impl<'a, N: Namespace> Cluster<'a, N> {
    pub async fn read(spec: &'a EtcdDriver, namespace: &'a N) -> Result<Self, String> {
        // Or a Secret that cannot be read would look like pods that don't answer.
        client_config(spec.tls.as_ref(), namespace).await?;
        let ask = |endpoint| async move {
            let mut gateway = Gateway::new(spec, namespace, endpoint);
            let status = Status::of(&gateway.status().await?);
            Ok((Status { can_read: status.leader.is_some() && gateway.can_read().await, ..status }, gateway))
        };
        let (mut statuses, mut gateways) = (Vec::new(), BTreeMap::new());
        for (pod, answer) in survey(spec.port, namespace, ask).await? {
            let status = answer.map(|(status, gateway)| {
                gateways.insert(status.id.clone(), gateway);
                status
            });
            statuses.push((pod, status));
        }
        let head = leader_among(&statuses).cloned();
        let mut leader = head.as_ref().and_then(|head| gateways.remove(&head.id));
        let mut list: Vec<Listed> = Vec::new();
        if let Some(leader) = &mut leader {
            leader.log_in().await?;
            let reply = leader.post("cluster/member/list", &json!({})).await?;
            list = Vec::deserialize(&reply["members"]).map_err(|_| "its list of members cannot be read")?;
        }
        let listed = by_pod(list, &statuses);
        let group = group(&statuses, head.as_ref(), &listed, spec.max_lag.into());
        Ok(Self { group, term: head.map_or(0, |head| head.term), leader, listed })
    }

    pub fn leader(&self) -> Result<&Gateway<'a, N>, String> {
        self.leader.as_ref().ok_or_else(|| "there is no leader".into())
    }

    pub fn listed(&self, pod: &str) -> Option<&Listed> {
        self.listed.get(pod)
    }

    pub fn peer_urls(&self) -> PodNames<'_> {
        PodNames(self.listed.values().flat_map(|member| &member.peer_urls).map(String::as_str).collect())
    }
}

/// A pod that has lost its data may have founded a cluster of its own, so this is the leader of the largest.
fn leader_among(statuses: &Statuses) -> Option<&Status> {
    let answers = || statuses.iter().filter_map(|(_, status)| status.as_ref().ok());
    let size = |status: &&Status| answers().filter(|other| other.cluster == status.cluster).count();
    let cluster = &answers().max_by_key(|status| (size(status), status.applied))?.cluster;
    let leads = |status: &&Status| status.cluster == *cluster && status.leader.as_ref() == Some(&status.id);
    answers().filter(leads).filter(|status| status.can_read).max_by_key(|status| status.term)
}

fn by_pod(list: Vec<Listed>, statuses: &Statuses) -> BTreeMap<String, Listed> {
    let name = |member: &Listed| {
        let url = member.peer_urls.first().map_or("", String::as_str);
        let has_its_id = |(_, status): &&(_, Result<Status, _>)| status.as_ref().is_ok_and(|it| it.id == member.id);
        let has_its_name = |(pod, _): &&(RolledPod, _)| pod.name == member.name || PodNames::is_of(url, pod);
        match statuses.iter().find(has_its_id).or_else(|| statuses.iter().find(has_its_name)) {
            Some((pod, _)) => pod.name.clone(),
            None if member.name.is_empty() => PodNames::pod_of(url).into(),
            None => member.name.clone(),
        }
    };
    list.into_iter().map(|member| (name(&member), member)).collect()
}

fn group(statuses: &Statuses, leader: Option<&Status>, listed: &BTreeMap<String, Listed>, max_lag: u64) -> Group {
    let of_pod = |(pod, status): &(RolledPod, Result<Status, String>)| {
        let state = match (status, leader, listed.get(&pod.name)) {
            (Ok(status), Some(leader), _) if status.cluster != leader.cluster => {
                State::Down("belongs to another etcd cluster".into())
            }
            (_, Some(_), None) => State::Outside("is not a member".into()),
            (_, _, Some(member)) if member.is_learner => State::Outside("is only a learner".into()),
            (Err(why), ..) => State::Silent(why.clone()),
            (Ok(status), Some(leader), _) if status.id == leader.id => State::Leads,
            (Ok(status), Some(leader), _) if status.leader == leader.leader => {
                match State::by_lag(leader.applied.saturating_sub(status.applied), max_lag, "entries") {
                    State::InStep if !status.can_read => State::Behind("cannot make a linearizable read".into()),
                    state => state,
                }
            }
            _ => State::Down("follows no leader".into()),
        };
        Member { position: status.as_ref().map_or(0, |status| status.applied), ..Member::of_pod(pod, state) }
    };
    let unrolled = listed.iter().filter(|(name, _)| statuses.iter().all(|(pod, _)| pod.name != **name));
    let unrolled = unrolled.map(|(name, member)| Member {
        votes: !member.is_learner,
        ..Member::named(name, State::Down("has no pod among those that are rolled".into()))
    });
    let alarm = leader.and_then(|leader| leader.errors.first()).map(|alarm| format!("etcd reports {}", alarm.trim()));
    Group { trouble: alarm, ..Group::of_voters(statuses.iter().map(of_pod).chain(unrolled).collect()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(id: &str, cluster: &str, leader: &str, applied: u64) -> Status {
        let (id, cluster, leader) = (id.into(), cluster.into(), Some(leader.into()));
        Status { id, cluster, leader, applied, can_read: true, ..Status::default() }
    }

    #[test]
    fn each_pod_is_judged_against_the_leader_of_the_largest_cluster() {
        let answers = [
            Ok(status("x", "own", "x", 5000)),
            Ok(status("1", "main", "1", 2000)),
            Ok(status("2", "main", "1", 999)),
            Ok(status("3", "main", "1", 2000)),
            Err("refused".into()),
            Err("refused".into()),
        ];
        let pod = |ordinal| RolledPod { name: format!("db-{ordinal}"), ..RolledPod::default() };
        let statuses: Vec<_> = (0..).map(pod).zip(answers).collect();
        let member = |id: u8| Listed {
            id: id.to_string(),
            peer_urls: vec![format!("http://db-{id}.db:2380")],
            is_learner: id == 3,
            ..Listed::default()
        };
        let listed = by_pod([0, 1, 2, 3, 4, 7].map(member).into(), &statuses);
        let states = group(&statuses, leader_among(&statuses), &listed, 1000).members.into_iter().map(|it| it.state);
        let expected = ["another etcd", "Leads", "1000 entries", "learner", "Silent", "not a member", "has no pod"];
        assert_eq!(states.len(), expected.len());
        states.zip(expected).for_each(|(state, part)| assert!(format!("{state:?}").contains(part), "{state:?}"));
    }
}
