//! One rollout and all that surrounds it. Scripted tests, the exhaustive search and the random runs all move this world,
//! and all are held to its [checks](crate::checks).

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use jiff::{SignedDuration, Timestamp};
use trueup_api::{Journal, Undo};
use trueup_plan::{Action, Answer, Budget, Drains, Membership, Outcome, Peer, Plan, Policy, Reason, Snapshot, plan};
use trueup_reconcile::State;

use crate::{
    cache::Cache,
    checks::{Breach, Ledger, News},
    cluster::Cluster,
    executor::{Fate, Next, Pass, Status},
};

pub const DEADLINE: usize = 60;

#[derive(Clone)]
pub struct World {
    /// The real one, unless a test plants a fault.
    pub planner: fn(&Snapshot) -> Plan,

    pub cluster: Cluster,
    pub guard: Option<BTreeSet<String>>,
    pub obstacle: Option<Reason>,
    pub peers: Vec<Peer>,

    // The resource.
    pub policy: Policy,
    pub status: Option<Rc<Status>>,
    pub has_finalizer: bool,
    pub deleting: bool,

    // The application.
    /// What it answers in place of yes, by hook and pod: `"drain web-2"`, or `"drain *"`.
    pub answers: BTreeMap<&'static str, Answer>,
    /// What a drain owes, in the order that it takes its steps.
    pub debts: Vec<Undo>,
    /// The pods that a drain has taken out of service, by UID.
    pub drained: BTreeSet<String>,
    /// The changes in effect that don't end with their pod, by its name and the debt's.
    pub changed: BTreeSet<(String, String)>,
    /// The names on its list of members, if it keeps one.
    pub members: Option<BTreeSet<String>>,

    // The operator's process.
    pub pass: Option<Rc<Pass>>,
    /// A request that it has given up on, and the pass that sent it.
    pub in_flight: Option<Rc<(Pass, Action)>>,
    /// Scripted tests have none.
    pub cache: Option<Cache>,
    /// Whether a watch or a timer has asked for a pass.
    pub is_due: bool,
    pub wake_at: Option<Timestamp>,
    /// It dies when it has made this many more requests, reads aside, and never hears the last one's answer.
    pub dies_after: Option<usize>,

    // What has happened.
    pub ledger: Ledger,
    pub breaches: Vec<Breach>,
    /// The operator's writes that changed something.
    pub writes: usize,
    /// How often it has read a set's pods.
    pub listings: usize,
    pub removed: Vec<String>,
    /// Each call to the application, as in `answers`.
    pub calls: Vec<String>,
    /// Each new value of Ready.
    pub readiness: Vec<bool>,
    /// The reason of each warning Event.
    pub warnings: Vec<&'static str>,
    /// What the operator does, in words, while a trace is being told.
    pub story: Option<Vec<String>>,
}

impl World {
    /// A Ready set named `web`, with a driver whose drains can be undone.
    pub fn new(replicas: u32) -> Self {
        Self::with(&[("web", replicas)], false)
    }

    pub fn with(sets: &[(&str, u32)], ordered: bool) -> Self {
        let mut cluster = Cluster::new();
        for (name, replicas) in sets {
            cluster.add_set(name, *replicas, ordered);
        }
        (0..60).for_each(|_| cluster.tick());
        let policy = Policy {
            generation: 1,
            retry: None,
            max_unavailable: Budget::Pods(1),
            soak: SignedDuration::from_secs(5),
            partition: 0,
            paused: false,
            deadline: SignedDuration::from_secs(DEADLINE.try_into().unwrap()),
            max_attempts: 2,
            preferred_nodes: None,
            guard_evictions: false,
            replicas: BTreeMap::new(),
            surge: false,
            driven: true,
            verifies: true,
            relieves: false,
            drains: Drains::Served,
            membership: Membership::Implicit,
            unit: None,
        };
        let mut world = Self {
            planner: plan,
            cluster,
            guard: None,
            obstacle: None,
            peers: Vec::new(),
            policy,
            status: None,
            has_finalizer: false,
            deleting: false,
            answers: BTreeMap::new(),
            debts: vec![Undo::WhilePodLives],
            drained: BTreeSet::new(),
            changed: BTreeSet::new(),
            members: None,
            pass: None,
            in_flight: None,
            cache: None,
            is_due: false,
            wake_at: None,
            dies_after: None,
            ledger: Ledger::default(),
            breaches: Vec::new(),
            writes: 0,
            listings: 0,
            removed: Vec::new(),
            calls: Vec::new(),
            readiness: Vec::new(),
            warnings: Vec::new(),
            story: None,
        };
        world.run(1);
        world.calls.clear();
        world
    }

    /// A store that lists its members, and whose count is the rollout's.
    pub fn quorum(replicas: u32) -> Self {
        let mut world = Self::new(replicas);
        world.members = Some(world.cluster.pods().map(|pod| pod.name.clone()).collect());
        (world.policy.membership, world.policy.drains) = (Membership::Managed, Drains::Members);
        world.debts.clear();
        world.scale(replicas);
        world.run(1);
        world
    }

    pub fn is_outsider(&self, pod: &str) -> bool {
        self.members.as_ref().is_some_and(|members| !members.contains(pod))
    }

    pub fn edit(&mut self) -> &mut Policy {
        self.policy.generation += 1;
        &mut self.policy
    }

    pub fn drop_driver(&mut self) {
        let policy = self.edit();
        (policy.driven, policy.verifies, policy.drains) = (false, false, Drains::Nothing);
    }

    pub fn scale(&mut self, replicas: u32) {
        self.edit().replicas.insert("web".into(), replicas);
    }

    pub fn roll(&mut self, revision: &'static str) {
        self.cluster.set_template("web", revision);
    }

    pub fn sicken(&mut self, pod: &str) {
        let uid = self.cluster.get(pod).map(|pod| pod.uid.clone());
        self.cluster.sick.extend(uid);
    }

    /// Changes sets or pods, and lets the watches know.
    pub fn change_cluster(&mut self, change: impl FnOnce(&mut Cluster)) {
        self.is_due = true;
        change(&mut self.cluster);
    }

    pub fn is_gone(&self) -> bool {
        self.deleting && !self.has_finalizer
    }

    pub fn outcome(&self) -> &Outcome {
        &self.status.as_ref().unwrap().outcome
    }

    pub fn journal(&self) -> &Journal {
        &self.outcome().journal
    }

    pub fn state(&self) -> (State, &str) {
        (self.outcome().state, self.outcome().reason.code())
    }

    pub fn message(&self) -> String {
        self.outcome().reason.to_string()
    }

    pub fn count(&self, call: &str) -> usize {
        self.calls.iter().filter(|made| *made == call).count()
    }

    pub fn tell(&mut self, words: impl FnOnce() -> String) {
        if let Some(story) = &mut self.story {
            story.push(words());
        }
    }

    /// A reading of everything at one instant.
    pub fn observe(&self) -> Snapshot {
        Snapshot { sets: self.cluster.sets.clone(), ..self.read_resource() }
    }

    /// Makes a whole pass while nothing else moves. Returns whether it calls for another.
    pub fn pass(&mut self) -> bool {
        // A script may have changed anything, without saying so.
        self.ledger.news = News::Unread;
        self.update_ledger();
        self.request(Fate::Answered);
        while let Some(pass) = &self.pass {
            let (is_read, is_last) = (matches!(pass.next, Next::Read(_)), matches!(pass.next, Next::Store(_)));
            let count_down = |left: &mut usize| left.checked_sub(1).map(|fewer| *left = fewer).is_none();
            let dies = !is_read && self.dies_after.take_if(count_down).is_some();
            if !(dies && is_last) {
                self.request(Fate::Answered);
            }
            if dies {
                self.restart();
            }
        }
        assert!(self.breaches.is_empty(), "{:#?}", self.breaches);
        self.is_due
    }

    /// Lets seconds pass. Each write sets off another pass, as its watch event would.
    pub fn run(&mut self, seconds: usize) {
        for _ in 0..seconds {
            self.cluster.tick();
            assert!((0..30).any(|_| !self.pass()), "the status never stops changing: {:?}", self.journal());
        }
    }

    pub fn run_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        let reached = (0..2000).any(|_| {
            self.run(1);
            is_reached(self)
        });
        assert!(reached, "stuck at {:?}", self.outcome());
    }

    /// Makes one request after another while nothing else moves.
    pub fn run_requests_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        self.ledger.news = News::Unread;
        let reached = (0..200).any(|_| {
            self.request(Fate::Answered);
            is_reached(self)
        });
        assert!(reached && self.breaches.is_empty(), "{:#?}", self.breaches);
    }

    /// Runs until Ready, and checks that nothing is left over and nothing more happens.
    pub fn finish(&mut self) {
        self.run_until(|world| world.state().0 == State::Ready);
        let before = (self.writes, self.calls.len());
        // Every timer lies within these, and a pass that it sets off would still find its work afterwards.
        for seconds in [1, DEADLINE, DEADLINE] {
            (0..seconds).for_each(|_| self.cluster.tick());
            self.run(1);
        }
        assert_eq!((self.writes, self.calls.len()), before);
        self.check_rest();
        assert!(self.breaches.is_empty(), "{:#?}", self.breaches);
    }
}

pub fn no() -> Answer {
    Answer::No("the hook answered 503".into())
}

pub fn silence() -> Answer {
    Answer::Failed("no answer".into())
}

pub fn not_yet() -> Answer {
    Answer::NotYet { remaining: None }
}
