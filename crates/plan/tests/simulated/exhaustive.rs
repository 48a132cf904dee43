//! Every interleaving, for small sets. `MODEL_CHECK=deep` widens the scope, as `scripts/model-check` does.

use std::collections::{HashMap, VecDeque};

use trueup_api::Undo;
use trueup_plan::{Answer, Budget, Drains, Placement};

use crate::{
    canonical::fingerprint,
    disturbance::Disturbance::{self, *},
    executor::Fate,
    model::{DEADLINE, Model, Move, SOAK, good_node},
    search::{Report, explore},
    world::{World, no, not_yet, silence},
};

pub fn is_deep() -> bool {
    std::env::var("MODEL_CHECK").is_ok_and(|scope| scope == "deep")
}

/// What can go wrong with the operator itself. Every scenario has these.
const MISHAPS: [Disturbance; 5] = [Restart, Fail(Fate::Dropped), Fail(Fate::ReplyLost), Delay(SOAK), Delay(DEADLINE)];

const ROLL_BACK: Disturbance = Roll("web", "v1");

/// Searches the runs that have up to `limit` disturbances.
fn check(name: &str, worlds: &[World], disturbances: &[Disturbance], limit: usize) {
    let disturbances = [disturbances, &MISHAPS].concat();
    let report = explore(&Model::new(worlds.to_vec()), &disturbances, limit);
    let Report { states, moves, most_writes, .. } = report;
    let choice = disturbances.len();
    print!(
        "\n  {name:<28} {limit} of {choice:>2} disturbances {states:>8} states {moves:>8} moves {most_writes:>3} writes "
    );
    assert!(report.counterexamples.is_empty(), "\n{report}");
}

/// Searches with any one of `all` and, in the deep scope, with any two of `some`.
fn check_pairs(name: &str, world: World, all: &[Disturbance], some: &[Disturbance]) {
    let worlds = [world];
    check(name, &worlds, all, 1);
    if is_deep() {
        check(name, &worlds, some, 2);
    }
}

pub fn updating(replicas: u32) -> World {
    let mut world = World::new(replicas);
    world.roll("v2");
    world
}

pub fn without_driver(mut world: World) -> World {
    world.drop_driver();
    world
}

/// Pods that are not on a preferred node, and whose replacements won't be either.
pub fn misplaced(replicas: u32, can_reach_preferred: bool) -> World {
    let mut world = World::new(replicas);
    let placement = Placement { preferred: false, can_reach_preferred, ..good_node() };
    world.cluster.sets[0].pods.values_mut().for_each(|pod| pod.placement = Some(placement.clone()));
    world.cluster.landing = Some(placement);
    world.edit().preferred_nodes = Some("lifecycle-status=ready".into());
    world
}

fn templates() -> Vec<Disturbance> {
    ["v1", "v2", "v3", "crash"].map(|revision| Roll("web", revision)).into()
}

fn pod_faults(pods: &[&'static str]) -> Vec<Disturbance> {
    pods.iter().flat_map(|pod| [Sicken(pod), Crash(pod), Lose(pod)]).chain([Recover]).collect()
}

fn driver_errors() -> Vec<Disturbance> {
    let refusals = ["gate *", "drain *", "verify *", "undo *", "budget", "evict"].map(|hook| Hook(hook, no()));
    [
        &refusals[..],
        &[Hook("drain web-1", not_yet()), Hook("verify *", silence()), Waive("web-0"), Waive("web-1"), Mend],
    ]
    .concat()
}

fn edits() -> Vec<Disturbance> {
    vec![
        Pause(true),
        Pause(false),
        Partition(1),
        Retry,
        Delete,
        Recreate,
        Hide,
        DropDriver,
        Obstruct(true),
        Obstruct(false),
    ]
}

fn everything() -> Vec<Disturbance> {
    [templates(), pod_faults(&["web-0", "web-1"]), driver_errors(), edits(), vec![Scale(1), Scale(2)]].concat()
}

#[test]
fn update_with_hooks() {
    let some = [ROLL_BACK, Scale(1), Scale(2), Crash("web-0"), Hook("undo *", no())];
    check_pairs("update with hooks", updating(2), &everything(), &some);
}

#[test]
fn one_pod_through_many_disturbances() {
    let disturbances = [ROLL_BACK, Roll("web", "v2"), Crash("web-0"), Lose("web-0")];
    check("one pod, with hooks", &[updating(1)], &disturbances, if is_deep() { 3 } else { 1 });
}

#[test]
fn update_without_a_driver() {
    let all = [templates(), pod_faults(&["web-0", "web-1"]), vec![Pause(true), Partition(2), Scale(1)]].concat();
    let some = [ROLL_BACK, Roll("web", "v2"), Crash("web-1"), Lose("web-0"), Recover];
    check_pairs("update without a driver", without_driver(updating(2)), &all, &some);
}

#[test]
fn bad_template() {
    let mut world = World::with(&[("web", 2)], true);
    world.roll("crash");
    let all = [templates(), pod_faults(&["web-0", "web-1"]), vec![Roll("web", "unready")]].concat();
    check_pairs("bad template, OrderedReady", world, &all, &[ROLL_BACK, Roll("web", "v2"), Lose("web-0")]);
}

/// Its pods turn Ready and never get into service. The budget would let all go at once.
pub fn failing_verification(replicas: u32, budget: u32) -> World {
    let mut world = World::new(replicas);
    (world.edit().max_unavailable, world.policy.drains) = (Budget::Pods(budget), Drains::Nothing);
    world.roll("unverified");
    world
}

pub fn failing_probe() -> World {
    let mut world = without_driver(World::new(2));
    world.roll("unready");
    world
}

#[test]
fn template_that_fails_verification() {
    let some = [Hide, Recreate, Scale(1), ROLL_BACK];
    let all = [&some[..], &[Roll("web", "v2"), Lose("web-0"), Lose("web-1"), Retry]].concat();
    check_pairs("fails verify, budget of 1", failing_verification(2, 1), &all, &some);
    check_pairs("fails verify, budget of 2", failing_verification(2, 2), &all, &some);
}

#[test]
fn template_that_fails_its_probe() {
    let some = [Hide, Recreate, Scale(1), Retry];
    check_pairs("fails its probe", failing_probe(), &[&some[..], &[ROLL_BACK, Lose("web-0")]].concat(), &some);
}

/// Its pods fail their probe, and serve by the driver's word.
pub fn lagging(replicas: u32) -> World {
    let mut world = World::new(replicas);
    world.answers.insert("verify *", Answer::Yes);
    world.cluster.sick = world.cluster.pods().map(|pod| pod.uid.clone()).collect();
    world.run(1);
    world.edit().drains = Drains::Nothing;
    world
}

#[test]
fn unready_pods_that_serve() {
    let mut world = lagging(2);
    world.roll("crash");
    let some = [Roll("web", "v2"), Recover, Mend];
    check_pairs("unready pods that serve", world, &[&some[..], &[ROLL_BACK, Crash("web-1"), Recreate]].concat(), &some);
}

#[test]
fn claim_template_added() {
    let mut world = without_driver(updating(2));
    world.cluster.sets[0].pods.values_mut().for_each(|pod| pod.lacks_claim = Some("extra".into()));
    check("a claim template added", &[world], &[ROLL_BACK, Roll("web", "crash"), Partition(1), Crash("web-1")], 1);
}

#[test]
fn changes_that_outlive_the_pod() {
    let mut world = updating(1);
    (world.debts, world.edit().drains) = (vec![Undo::Always], Drains::Members);
    let some = [ROLL_BACK, Crash("web-0"), Lose("web-0"), Hook("undo *", no()), Delete];
    check_pairs("changes that outlive the pod", world, &everything(), &some);
}

#[test]
fn drain_with_no_undo() {
    let mut world = updating(2);
    world.debts = vec![Undo::Impossible];
    let some = [ROLL_BACK, Crash("web-1"), Hook("drain web-1", not_yet())];
    let all = [&some[..], &[Sicken("web-0"), Lose("web-1"), Waive("web-1")], &edits()].concat();
    check_pairs("drain with no undo", world, &all, &some);
}

#[test]
fn hold_on_clients() {
    let mut world = updating(1);
    world.debts = vec![Undo::AtOnce];
    let some = [ROLL_BACK, Crash("web-0"), Hook("undo *", no()), Hook("evict", no()), Delete];
    check_pairs("hold on clients", world, &everything(), &some);
}

#[test]
fn scale_down() {
    let mut world = World::new(2);
    world.debts = vec![Undo::Always];
    world.scale(1);
    let some = [Scale(2), Crash("web-1"), Lose("web-1"), Hook("drain *", no())];
    check_pairs("scale-down", world, &[everything(), vec![Scale(0)]].concat(), &some);
}

pub fn resizing(from: u32, to: u32) -> World {
    let mut world = World::quorum(from);
    world.scale(to);
    world
}

#[test]
fn changes_of_membership() {
    let some = [Scale(1), Scale(2), Crash("web-1"), Lose("web-1")];
    let others = [Hook("join *", no()), Hook("leave *", no()), Hook("budget", no()), Pause(true), Recreate, Delete];
    let all = [&some[..], &others, &[Roll("web", "v2")]].concat();
    check_pairs("a member joins", resizing(1, 2), &all, &some);
    check("a new member is lost", &[resizing(1, 2)], &[Lose("web-1"), Scale(1)], 2);
    check_pairs("a member leaves", resizing(2, 1), &all, &some);
}

#[test]
fn cordons() {
    let mut world = World::new(2);
    world.edit().guard_evictions = true;
    world.cluster.pod("web-0").unwrap().placement = Some(Placement { cordoned: true, ..good_node() });
    let some = [Cordon("web-0", false), Cordon("web-0", true), Guard(false), Hook("evict", no())];
    let others = [Cordon("web-1", true), Roll("web", "crash"), Partition(1), Pause(true), Delete];
    let all = [&some[..], &others, &pod_faults(&["web-0", "web-1"])].concat();
    check_pairs("cordons, with the guard", world, &all, &some);
}

#[test]
fn moves_that_do_not_help() {
    let all = [templates(), pod_faults(&["web-0"]), vec![Retry, Pause(true)]].concat();
    check_pairs("moves that don't help", misplaced(1, true), &all, &[Retry, Lose("web-0")]);
}

#[test]
fn surge() {
    let mut world = updating(1);
    world.scale(1);
    world.policy.surge = true;
    let disturbances = if is_deep() { [everything(), vec![Surge(false)]].concat() } else { vec![ROLL_BACK] };
    check("surge", &[world], &disturbances, 1);
}

#[test]
fn two_pods_at_a_time() {
    let mut world = updating(3);
    world.edit().max_unavailable = Budget::Pods(2);
    let disturbances = [ROLL_BACK, Roll("web", "crash"), Crash("web-2"), MaxUnavailable(1)];
    check("two pods at a time", &[world], &disturbances, is_deep().into());
}

#[test]
fn two_sets() {
    let mut world = World::with(&[("data", 1), ("web", 1)], false);
    world.cluster.set_template("data", "v2");
    world.roll("v2");
    let disturbances = [pod_faults(&["data-0", "web-0"]), vec![Roll("data", "v1"), Roll("data", "crash")]].concat();
    check("two sets", &[world], &disturbances, is_deep().into());
}

#[test]
fn two_rollouts_of_one_application() {
    let world = without_driver(updating(1));
    check("two rollouts", &[world.clone(), world], &[Pause(true), Lose("web-0")], is_deep().into());
    if is_deep() {
        check("two rollouts, with hooks", &[updating(1), updating(1)], &[], 0);
    }
}

/// Here there is no limit on restarts: the search ends when one more leads nowhere new.
#[test]
fn restarts_change_nothing_but_the_time_taken() {
    let mut scaling = World::new(2);
    scaling.scale(1);
    for world in [updating(2), misplaced(1, true), scaling] {
        let model = Model { keeps_history: true, ..Model::new([world]) };
        let (calm, restarted) = (explore(&model, &[], 0), explore(&model, &[Restart], usize::MAX));
        assert!(restarted.counterexamples.is_empty(), "\n{restarted}");
        assert!(restarted.is_closed && calm.endings.len() == 1, "{:?}", calm.endings);
        assert_eq!(restarted.endings, calm.endings);
    }
}

/// Were it otherwise, the search would skip states that it has not seen.
#[test]
fn states_with_one_fingerprint_have_the_same_successors() {
    let disturbances: Vec<Move> =
        [Delay(DEADLINE), Lose("web-0"), Hook("drain *", no())].map(|disturbance| Move::Disturb(0, disturbance)).into();
    let (mut known, mut merges) = (HashMap::new(), 0);
    let mut queue = VecDeque::from([(Model::new([updating(1)]), false)]);
    while let Some((model, is_disturbed)) = queue.pop_front() {
        let steps = model.moves().into_iter().chain(disturbances.iter().filter(|_| !is_disturbed).cloned());
        let next: Vec<_> = steps.filter_map(|step| Some((model.after(&step)?, step))).collect();
        let successors: Vec<_> = next.iter().map(|((model, effect), _)| (fingerprint(model), effect.writes)).collect();
        if let Some(earlier) = known.insert((fingerprint(&model), is_disturbed), successors.clone()) {
            assert_eq!(earlier, successors);
            merges += 1;
        } else {
            let disturbs = |step: &Move| is_disturbed || matches!(step, Move::Disturb(..));
            queue.extend(next.into_iter().map(|((model, _), step)| (model, disturbs(&step))));
        }
    }
    assert!(merges > 100, "only {merges} states were merged");
}
