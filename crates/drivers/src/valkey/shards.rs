//! Valkey in cluster mode, as its nodes tell of it.

use tokio::time::{sleep, timeout};

use super::{
    connection::Connection,
    server::{Info, Server},
};
use crate::{
    RolledPod,
    group::{Group, LOOK_AGAIN, Member, State, TAKE_OVER},
};

/// One node's word on itself and on the cluster.
pub(super) struct NodeView {
    info: Info,
    is_ok: bool,
    /// The reply to CLUSTER NODES.
    nodes: String,
}

/// A line of CLUSTER NODES.
#[derive(Clone, Copy)]
struct Node<'a>(&'a str);

pub(super) type NodeViews<'a> = [(&'a RolledPod, Result<NodeView, String>)];

impl<'a> Node<'a> {
    fn field(self, position: usize) -> &'a str {
        self.0.split(' ').nth(position).unwrap_or_default()
    }

    fn id(self) -> &'a str {
        self.field(0)
    }

    fn has(self, flag: &str) -> bool {
        self.field(2).split(',').any(|it| it == flag)
    }

    /// The ID of its primary, which may be itself.
    fn shard(self) -> &'a str {
        if self.has("master") { self.id() } else { self.field(3) }
    }

    fn leads(self) -> bool {
        self.has("master") && !self.field(8).is_empty()
    }

    fn is_sound(self) -> bool {
        !["fail", "fail?", "noaddr", "handshake"].iter().any(|flag| self.has(flag)) && self.field(7) == "connected"
    }
}

impl NodeView {
    pub async fn read(server: &Result<Server, String>) -> Result<Self, String> {
        let Server { info, connection } = server.as_ref()?;
        let is_ok = connection.info(&["CLUSTER", "INFO"]).await?.text("cluster_state") == "ok";
        Ok(Self { info: info.clone(), is_ok, nodes: connection.run(&["CLUSTER", "NODES"]).await? })
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes.lines().map(Node)
    }

    fn own(&self) -> Node<'_> {
        self.nodes().find(|node| node.has("myself")).unwrap_or(Node(""))
    }

    /// It rises with each failover in its shard.
    pub fn epoch(&self) -> u64 {
        self.own().field(6).parse().unwrap_or(0)
    }
}

pub(super) fn group(views: &NodeViews<'_>, max_lag: u64) -> Group {
    let answering = || views.iter().filter_map(|(pod, view)| Some((&pod.name, view.as_ref().ok()?)));
    let witness = answering().map(|(_, view)| view).max_by_key(|view| view.nodes().count());
    let known = || witness.into_iter().flat_map(NodeView::nodes);
    let as_replica = |view: &NodeView| {
        let own = view.own();
        let primary = answering().map(|(_, it)| it).find(|it| it.own().id() == own.shard() && it.own().leads());
        let Some(primary) = primary else { return State::Down("follows no primary among the rolled pods".into()) };
        let agrees = |node: Node<'_>| node.id() == own.id() && node.shard() == own.shard() && node.is_sound();
        // Its failover needs the primaries' votes, and they give none to a node that they don't know as a replica.
        match (view.info.as_replica_of(&primary.info, max_lag), answering().find(|(_, it)| !it.nodes().any(agrees))) {
            (State::InStep, Some((pod, _))) => State::Behind(format!("is not yet a sound replica to pod {pod}")),
            (state, _) => state,
        }
    };
    let member = |(pod, view): &(&RolledPod, Result<NodeView, String>)| {
        let view = match view {
            Ok(view) => view,
            Err(why) => return Member::of_pod(pod, State::Silent(why.clone())),
        };
        let state = match view.own() {
            own if own.leads() => State::Leads,
            own if own.has("master") && view.nodes().count() == 1 => State::Outside("is not in the cluster".into()),
            // It has no slots, and so nothing to hand over.
            own if own.has("master") => State::InStep,
            _ => as_replica(view),
        };
        let shard = if view.own().has("master") && !view.own().leads() { "" } else { view.own().shard() };
        let (can_lead, position) = (!view.own().has("nofailover"), view.info.offset());
        Member { shard: shard.into(), can_lead, position, ..Member::of_pod(pod, state) }
    };
    let mut members: Vec<Member> = views.iter().map(member).collect();
    let failed = known().find(|node| node.leads() && !node.is_sound());
    let is_in_cluster = |(_, view): &(&String, &NodeView)| view.nodes().count() > 1;
    let trouble = answering().filter(is_in_cluster).find_map(|(pod, view)| match view {
        NodeView { is_ok: false, .. } => Some(format!("the cluster is down to pod {pod}")),
        view => view.own().0.contains('[').then(|| format!("pod {pod} is moving a slot")),
    });
    // A pod with no known shard costs nothing as long as every slot is served, so any leader stands in for its own.
    let served = members.iter().find(|member| member.state == State::Leads).map(|leader| leader.shard.clone());
    let is_answered = |node: Node<'_>| answering().any(|(_, view)| view.own().id() == node.id());
    if let Some(shard) = served.filter(|_| known().filter(|node| node.leads()).all(is_answered)) {
        for member in members.iter_mut().filter(|member| member.shard.is_empty()) {
            (member.shard, member.can_lead, member.has_data) = (shard.clone(), false, false);
        }
    }
    let trouble = trouble.or(failed.map(|node| format!("the primary at {} has failed", node.field(1))));
    Group { members, needs_majority: false, trouble }
}

/// The primary pauses its clients until the replica has everything, and ends that by itself.
pub(super) async fn take_over(replica: &Connection) -> Result<(), String> {
    replica.run::<()>(&["CLUSTER", "FAILOVER"]).await?;
    let promotion = async {
        while !Info(replica.info(&["INFO", "replication"]).await?).is_primary() {
            sleep(LOOK_AGAIN).await;
        }
        Ok(())
    };
    timeout(TAKE_OVER, promotion).await.map_err(|_| format!("its replica did not take over within {TAKE_OVER:?}"))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::valkey::server::fields;

    const NODES: [&str; 3] = [
        "a a:1@2 master - 0 0 1 connected 0-16383",
        "b b:1@2 slave a 0 0 1 connected",
        "c c:1@2 slave a 0 0 1 connected",
    ];

    /// `edit` gets each node's position, and its view.
    fn judged(edit: impl Fn(usize, String) -> Option<String>) -> (Vec<State>, Option<String>) {
        let pods = ["a", "b", "c"].map(|name| RolledPod { name: name.into(), ..RolledPod::default() });
        let view = |position: usize| {
            let nodes = NODES.join("\n").replace(&format!("{}:1@2 ", pods[position].name), "here myself,");
            let info = Info(fields(if position == 0 { "role=master" } else { "master_link_status=up" }));
            (
                &pods[position],
                edit(position, nodes).map(|nodes| NodeView { info, is_ok: true, nodes }).ok_or(String::new()),
            )
        };
        let group = group(&[0, 1, 2].map(view), 0);
        (group.members.into_iter().map(|member| member.state).collect(), group.trouble)
    }

    #[test]
    fn a_replica_counts_once_every_node_knows_it_and_a_moving_slot_holds_all() {
        assert_eq!(judged(|_, nodes| Some(nodes)), (vec![State::Leads, State::InStep, State::InStep], None));
        let (states, _) = judged(|_, nodes| Some(nodes.replace("b:1@2 slave", "b:1@2 slave,fail?")));
        assert_eq!(states[1], State::Behind("is not yet a sound replica to pod a".into()));
        let (_, trouble) = judged(|_, nodes| Some(nodes.replace("16383", "16383 [5->-b]")));
        assert_eq!(trouble.unwrap(), "pod a is moving a slot");
        let (states, _) = judged(|position, nodes| (position > 0).then_some(nodes));
        assert!(matches!(states[..], [State::Silent(_), State::Down(_), State::Down(_)]));
    }
}
