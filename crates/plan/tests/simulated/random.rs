//! Seeded random runs, for sets too large and histories too long to search. Whatever happens on the way, no promise is
//! broken, and once all is well the rollout ends.

use std::collections::HashSet;

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestCaseResult, TestRng},
};
use trueup_api::Undo;
use trueup_plan::{Budget, Drains};
use trueup_reconcile::State;

use crate::{
    canonical::fingerprint,
    checks::Breach,
    disturbance::Disturbance::{self, *},
    executor::Fate,
    exhaustive::is_deep,
    model::{DEADLINE, Model, Move, SOAK},
    search::{WRITES_PER_POD, pods_involved},
    trace,
    world::{World, no, not_yet, silence},
};

const PODS: [&str; 7] = ["web-0", "web-1", "web-2", "web-3", "web-4", "web-6", "data-1"];
const HOOKS: [&str; 10] =
    ["drain *", "drain web-1", "gate *", "gate web-2", "verify *", "verify web-2", "undo *", "rank", "budget", "evict"];

fn all_is_well() -> [Disturbance; 7] {
    [Mend, Recover, Pause(false), Obstruct(false), Partition(0), Roll("web", "v9"), Roll("data", "v9")]
}

fn config(cases: u32, deep_cases: u32) -> Config {
    let cases = if is_deep() { deep_cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent settings")]
struct Setup {
    sets: Vec<(&'static str, u32)>,
    ordered: bool,
    owns_count: bool,
    surge: bool,
    guard: bool,
    drains: Drains,
    budget: u32,
    undo: Undo,
}

impl Setup {
    fn any(most_replicas: u32) -> impl Strategy<Value = Self> {
        let drains = select(vec![Drains::Nothing, Drains::Served, Drains::Members]);
        let undo = select(vec![Undo::WhilePodLives, Undo::Always]);
        let sets = (3..=most_replicas, prop::bool::weighted(0.25));
        (sets, any::<[bool; 4]>(), drains, 1..4_u32, undo).prop_map(|(sets, flags, drains, budget, undo)| {
            let sets = sets.1.then_some(("data", 2)).into_iter().chain([("web", sets.0)]).collect();
            let [ordered, owns_count, surge, guard] = flags;
            Self { sets, ordered, owns_count, surge, guard, drains, budget, undo }
        })
    }

    fn world(&self) -> World {
        let mut world = World::with(&self.sets, self.ordered);
        world.debts = vec![self.undo];
        let policy = world.edit();
        policy.max_unavailable = Budget::Pods(self.budget);
        policy.replicas.extend(self.sets.last().filter(|_| self.owns_count).map(|(set, n)| ((*set).into(), *n)));
        (policy.surge, policy.guard_evictions, policy.drains) =
            (self.owns_count && self.surge, self.guard, self.drains);
        world
    }
}

fn any_disturbance(revisions: &'static [&'static str]) -> impl Strategy<Value = Disturbance> {
    let of_pod =
        |pod| select(vec![Sicken(pod), Crash(pod), Lose(pod), Cordon(pod, true), Cordon(pod, false), Waive(pod)]);
    let switch = |is_on| select(vec![Pause(is_on), Surge(is_on), Guard(is_on), Obstruct(is_on)]);
    prop_oneof![
        6 => (select(vec!["web", "web", "data"]), select(revisions)).prop_map(|(set, revision)| Roll(set, revision)),
        2 => (0..8_u32).prop_map(Scale),
        1 => (0..3_u32).prop_map(Partition),
        1 => (1..4_u32).prop_map(MaxUnavailable),
        2 => prop::bool::weighted(0.3).prop_flat_map(switch),
        4 => select(&PODS[..]).prop_flat_map(of_pod),
        2 => (select(&HOOKS[..]), select(vec![no(), silence(), not_yet()])).prop_map(|(hook, answer)| Hook(hook, answer)),
        3 => select(vec![Mend, Recover, Retry]),
        1 => select(vec![Hide, Recreate]),
    ]
}

fn any_mishap() -> impl Strategy<Value = Disturbance> {
    select(vec![Restart, Fail(Fate::Dropped), Fail(Fate::ReplyLost), Delay(SOAK), Delay(DEADLINE)])
}

/// One path through the model, on which chance decides who moves next.
struct Walk {
    start: Model,
    model: Model,
    path: Vec<Move>,
    writes: usize,
    chance: TestRng,
}

impl Walk {
    /// Returns whether the move had an effect.
    fn make(&mut self, step: Move) -> Result<bool, TestCaseError> {
        let Some((next, effect)) = self.model.after(&step) else { return Ok(false) };
        self.model = next;
        self.path.push(step);
        self.writes += effect.writes;
        self.judge(&effect.breaches).map(|()| true)
    }

    fn judge(&self, breaches: &[Breach]) -> TestCaseResult {
        prop_assert!(breaches.is_empty(), "{breaches:?}\n{}", self.trace());
        Ok(())
    }

    fn trace(&self) -> String {
        trace::tell(&self.start, &self.path, &[])
    }

    fn step(&mut self) -> TestCaseResult {
        let mut moves = self.model.moves();
        loop {
            let step = moves.swap_remove(self.chance.next_u32() as usize % moves.len());
            if self.make(step)? {
                return Ok(());
            }
        }
    }

    /// Goes on until time passes to no effect.
    fn come_to_rest(&mut self) -> TestCaseResult {
        let (limit, mut idle) = (self.writes + WRITES_PER_POD * pods_involved(&self.model), HashSet::new());
        while !matches!(self.model.moves()[..], [Move::Wait]) || idle.insert((fingerprint(&self.model), self.writes)) {
            self.step()?;
            prop_assert!(self.writes <= limit, "the rollout doesn't end:\n{}", self.trace());
        }
        self.judge(&self.model.check_rest())
    }
}

proptest! {
    #![proptest_config(config(40, 2000))]

    #[test]
    fn in_any_order_of_requests(
        setup in Setup::any(7),
        events in prop::collection::vec(
            (prop_oneof![3 => any_disturbance(&["v1", "v2", "v3", "crash", "unready", "unverified"]), 1 => any_mishap()], 0..60),
            1..16,
        ),
        chance in Just(()).prop_perturb(|(), chance| chance),
    ) {
        let start = Model::new([setup.world()]);
        let mut walk = Walk { model: start.clone(), start, path: Vec::new(), writes: 0, chance };
        for (disturbance, moves) in events {
            walk.make(Move::Disturb(0, disturbance))?;
            (0..moves).try_for_each(|_| walk.step())?;
        }
        walk.come_to_rest()?;

        for disturbance in all_is_well() {
            walk.make(Move::Disturb(0, disturbance))?;
        }
        walk.come_to_rest()?;
        prop_assert_eq!(walk.model.worlds[0].state().0, State::Ready, "{}", walk.trace());
    }
}

proptest! {
    #![proptest_config(config(24, 1000))]

    /// Here pods take time to start, and can flash Ready between crashes.
    #[test]
    fn second_by_second(
        setup in Setup::any(4),
        events in prop::collection::vec(
            (
                any_disturbance(&["v1", "v2", "v3", "crash", "flash", "unready", "unverified"]),
                prop::option::weighted(0.2, 0..12_usize),
                select(vec![0, 0, 1, 1, 2, 3, 7, 20, 70]),
            ),
            1..16,
        ),
    ) {
        let mut world = setup.world();
        for (disturbance, dies_after, seconds) in events {
            disturbance.befall(&mut world);
            world.dies_after = dies_after.or(world.dies_after);
            world.pass();
            world.run(seconds);
        }

        for disturbance in all_is_well() {
            disturbance.befall(&mut world);
        }
        world.dies_after = None;
        world.finish();
    }
}
