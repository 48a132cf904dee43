//! The worlds of the rollouts that share an application, as states and the moves between them.
//!
//! The operator, the StatefulSet controller and the kubelets move in any order. A pass starts only when a watch or the
//! planner's timer asks for one, and time passes only when nobody has anything to do, or by a delay.

use std::rc::Rc;

use jiff::SignedDuration;
use trueup_plan::{Peer, Placement, Turn};
use trueup_reconcile::State;

use crate::{
    cache::{Cache, Stale},
    checks::{Breach, News},
    cluster::Change,
    disturbance::Disturbance,
    executor::Fate,
    world::World,
};

/// The seconds that pass at once: a soak of one, and the one that the planner adds for rounding.
pub const SOAK: i64 = 2;
pub const DEADLINE: i64 = 2 * SOAK;

#[derive(Clone)]
pub struct Model {
    pub worlds: Vec<Rc<World>>,
    /// Whether the pods removed and the changes of Ready so far tell two states apart.
    pub keeps_history: bool,
}

/// Most name the world that they happen in.
#[derive(Clone, Debug)]
pub enum Move {
    Request(usize),
    /// The next reading comes from the cache, as live.
    Reuse(usize),
    PassFromCache(usize, Stale),
    Change(usize, Change),
    /// A request that was held up arrives.
    Deliver(usize),
    Wait,
    Disturb(usize, Disturbance),
}

/// What a move came to.
#[derive(Default)]
pub struct Effect {
    pub writes: usize,
    pub breaches: Vec<Breach>,
}

pub fn good_node() -> Placement {
    Placement { node: "n".into(), cordoned: false, preferred: true, can_leave: true, can_reach_preferred: true }
}

impl Model {
    /// Takes on worlds that are at rest, and gives them a cache and the fewest instants that tell timers apart.
    pub fn new(worlds: impl IntoIterator<Item = World>) -> Self {
        let prepare = |mut world: World| {
            world.policy.soak = SignedDuration::from_secs(SOAK - 1);
            world.policy.deadline = SignedDuration::from_secs(DEADLINE);
            (world.cluster.startup, world.cluster.grace) = (0, SOAK);
            world.cluster.landing.get_or_insert_with(good_node);
            for pod in world.cluster.sets.iter_mut().flat_map(|set| set.pods.values_mut()) {
                pod.placement.get_or_insert_with(good_node);
            }
            world.cache.get_or_insert_default();
            (world.is_due, world.ledger.news) = (true, News::Unread);
            Rc::new(world)
        };
        let mut model = Self { worlds: worlds.into_iter().map(prepare).collect(), keeps_history: false };
        model.introduce_peers();
        model
    }

    /// What can happen with no disturbance. It is never empty.
    pub fn moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        for (at, world) in self.worlds.iter().enumerate() {
            let can_begin = world.pass.is_none() && world.is_due && !world.is_gone();
            if can_begin || world.pass.is_some() {
                moves.push(Move::Request(at));
            }
            let cache = world.cache.as_ref().filter(|_| !world.is_gone());
            if (can_begin || world.pass.is_some()) && cache.is_some_and(Cache::can_serve_live) {
                moves.push(Move::Reuse(at));
            }
            if can_begin && !world.deleting && cache.is_some_and(|cache| cache.kept.is_some()) {
                moves.extend([Stale::Pods, Stale::SetsAndPods].map(|stale| Move::PassFromCache(at, stale)));
            }
            moves.extend(world.cluster.changes().into_iter().map(|change| Move::Change(at, change)));
            moves.extend(world.in_flight.as_ref().map(|_| Move::Deliver(at)));
        }
        if moves.is_empty() {
            moves.push(Move::Wait);
        }
        moves
    }

    /// The state after a move, unless that has no effect.
    pub fn after(&self, step: &Move) -> Option<(Self, Effect)> {
        let mut next = self.clone();
        let mut effect = Effect::default();
        for (position, world) in next.worlds.iter_mut().enumerate() {
            let is_concerned = match step {
                Move::Wait | Move::Disturb(_, Disturbance::Restart | Disturbance::Delay(_)) => true,
                Move::Request(at)
                | Move::Reuse(at)
                | Move::PassFromCache(at, _)
                | Move::Change(at, _)
                | Move::Deliver(at)
                | Move::Disturb(at, _) => *at == position,
            };
            if !is_concerned {
                continue;
            }
            let world = Rc::make_mut(world);
            world.writes = 0;
            if !make(step, world) {
                return None;
            }
            world.ring_timer();
            effect.writes += world.writes;
            effect.breaches.append(&mut world.breaches);
            world.calls.clear();
            world.warnings.clear();
            if !self.keeps_history {
                world.removed.clear();
                world.readiness.clear();
            }
        }
        next.introduce_peers();
        Some((next, effect))
    }

    /// What is wrong, if this is how things stay.
    pub fn check_rest(&self) -> Vec<Breach> {
        let check = |world: &Rc<World>| {
            let mut world = World::clone(world);
            world.check_rest();
            world.breaches
        };
        self.worlds.iter().flat_map(check).collect()
    }

    /// Shows each rollout the stored status of the others. A change of that sets off a pass.
    fn introduce_peers(&mut self) {
        for at in 0..self.worlds.len() {
            let others = || self.worlds.iter().enumerate().filter(|(other, world)| *other != at && !world.is_gone());
            let peer = |(other, world): (usize, &Rc<World>)| Peer {
                name: format!("rollout {other}"),
                turn: Turn::of(&world.journal().steps, world.status.as_ref().unwrap().is_whole, other < at),
                stalled: world.state().0 == State::Stalled,
            };
            let peers: Vec<Peer> = others().map(peer).collect();
            let is_peer_working = others().any(|(_, world)| world.has_taken_a_pod());
            if (&peers, is_peer_working) != (&self.worlds[at].peers, self.worlds[at].ledger.is_peer_working) {
                let world = Rc::make_mut(&mut self.worlds[at]);
                world.is_due |= world.peers != peers;
                (world.peers, world.ledger.is_peer_working) = (peers, is_peer_working);
                world.ring_timer();
            }
        }
    }
}

fn make(step: &Move, world: &mut World) -> bool {
    match step {
        Move::Request(_) => world.request(Fate::Answered),
        Move::Reuse(_) => world.reuse_reading(),
        Move::PassFromCache(_, stale) => return world.pass_from_cache(*stale),
        Move::Change(_, change) => {
            world.change_cluster(|cluster| cluster.apply(*change));
            world.update_ledger();
        }
        Move::Deliver(_) => world.deliver(),
        Move::Wait => return Disturbance::Delay(SOAK).befall(world),
        Move::Disturb(_, disturbance) => return disturbance.befall(world),
    }
    true
}
