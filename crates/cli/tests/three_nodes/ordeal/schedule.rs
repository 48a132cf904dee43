//! From a seed to what befalls the cluster.

use std::{fmt, time::Duration};

use fastrand::Rng;
use trueup_testkit::Loss;

use crate::three_nodes::rig::App;

/// The second strikes while the cluster is still recovering from the first.
const ROUNDS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Lose(Loss),
    Drain,
    /// The target and the next node at once. With local volumes, they may wait for each other until they are uncordoned.
    DrainTwo,
}

/// A node, by what it has when the fault strikes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Primary,
    Standby,
    Operator,
    Node(usize),
}

/// Templates change, a fault strikes and lasts, and is healed.
#[derive(Debug, PartialEq)]
pub struct Round {
    pub changes: Vec<App>,
    pub lead: Duration,
    pub fault: Fault,
    pub target: Target,
    pub lasts: Duration,
    /// When the leading operator is killed, from the start of the round.
    pub operator_dies: Option<Duration>,
}

impl Round {
    pub fn of(fault: Fault, target: Target) -> Self {
        Self {
            changes: Vec::new(),
            lead: Duration::from_secs(2),
            fault,
            target,
            lasts: Duration::ZERO,
            operator_dies: None,
        }
    }
}

pub fn of(seed: u64, apps: &[App]) -> Vec<Round> {
    let mut rng = Rng::with_seed(seed);
    (0..ROUNDS).map(|_| round(&mut rng, apps)).collect()
}

fn round(rng: &mut Rng, apps: &[App]) -> Round {
    let [cut, freeze, kill] = [Loss::Cut, Loss::Freeze, Loss::Kill].map(Fault::Lose);
    let fault = rng.choice([cut, cut, freeze, kill, kill, Fault::Drain, Fault::DrainTwo]).unwrap();
    let any = Target::Node(rng.usize(..3));
    // Patroni gives a member up after 30 s, and Kubernetes a node after 50.
    let lasts = match fault {
        Fault::Lose(Loss::Freeze) => 65,
        Fault::Lose(_) => rng.choice([10, 42, 65]).unwrap(),
        Fault::Drain => 2,
        Fault::DrainTwo => 25,
    };
    Round {
        changes: apps.iter().copied().filter(|_| rng.u8(..5) < 2).collect(),
        lead: Duration::from_millis(rng.u64(200..20_000)),
        fault,
        target: rng.choice([Target::Primary, Target::Primary, Target::Standby, Target::Operator, any]).unwrap(),
        lasts: Duration::from_secs(lasts),
        operator_dies: (rng.u8(..3) == 0).then(|| Duration::from_millis(rng.u64(200..20_000))),
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { changes, fault, target, lasts, operator_dies, .. } = self;
        let operator = if operator_dies.is_some() { ", killing the operator" } else { "" };
        write!(f, "{fault:?} at {target:?} for {lasts:?}, changing {changes:?}{operator}")
    }
}

#[test]
fn twenty_seeds_have_every_fault_under_the_primary() {
    for apps in [&App::DATABASES[..], &App::STORES] {
        let rounds: Vec<Round> = (1..=20).flat_map(|seed| of(seed, apps)).collect();
        let losses = [Loss::Cut, Loss::Freeze, Loss::Kill].map(Fault::Lose);
        for fault in losses.into_iter().chain([Fault::Drain, Fault::DrainTwo]) {
            assert!(rounds.iter().any(|round| round.fault == fault && round.target == Target::Primary), "{fault:?}");
        }
        assert!(apps.iter().all(|app| rounds.iter().any(|it| it.changes.contains(app) && it.operator_dies.is_some())));
        assert_eq!(of(7, apps), of(7, apps));
    }
}
