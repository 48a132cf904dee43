use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;
use trueup_health::{Judge, Verdict};

use crate::history::{History, ObjectIdentity};
use crate::state::{ObjectState, is_rollout, items, text};
use crate::{AuditReport, Finding, checks};

/// Longer than any real chain of owners, and the end of a forged one that is a circle.
const MAX_OWNERS: usize = 8;

/// Collects states, in any order, and reports on them.
///
/// It keeps a digest of each state and not the state itself. Apart from putting states in order, time and memory are
/// linear in their number.
#[derive(Debug)]
pub struct Audit {
    judge: Judge,
    histories: Vec<History>,
    positions: HashMap<ObjectIdentity, usize>,
    /// The objects to report on, with all that they own.
    subjects: HashSet<ObjectIdentity>,
    arrivals: usize,
}

impl Audit {
    /// An audit in which `judge` decides what reads as Ready.
    pub fn new(judge: Judge) -> Self {
        Self { judge, histories: Vec::new(), positions: HashMap::new(), subjects: HashSet::new(), arrivals: 0 }
    }

    /// Adds a state of an object, which must carry its `apiVersion` and `kind`. `deleted` marks its last.
    ///
    /// Resource versions give the order, so all states must come from one cluster. If some state has none, or two
    /// objects share one, the order is that of these calls.
    pub fn observe(&mut self, object: &Value, deleted: bool) {
        self.observe_neighbour(object, deleted);
        self.subjects.insert(ObjectIdentity::of(object));
        if is_rollout(object) {
            self.subjects.extend(items(&object["status"]["statefulSets"]).iter().map(|set| ObjectIdentity {
                group: "apps".into(),
                kind: "StatefulSet".into(),
                ..ObjectIdentity::of_owner(set, text(&object["metadata"]["namespace"]))
            }));
        }
    }

    /// As [`observe`](Self::observe), for an object that counts only if an observed one owns or rolls it.
    pub fn observe_neighbour(&mut self, object: &Value, deleted: bool) {
        let position = *self.positions.entry(ObjectIdentity::of(object)).or_insert_with_key(|identity| {
            self.histories.push(History::new(identity.clone(), object));
            self.histories.len() - 1
        });
        self.histories[position].push(object, ObjectState::read(object, deleted, &self.judge), self.arrivals);
        self.arrivals += 1;
    }

    /// Runs every check.
    pub fn report(mut self) -> AuditReport {
        let by_version = self.versions_give_order();
        for history in &mut self.histories {
            history.settle(by_version);
        }
        let audited: Vec<_> = self.histories.iter().filter(|history| self.is_audited(history)).collect();

        let mut findings = checks::replacement_loops(&audited);
        for history in &audited {
            findings.extend(checks::ready_flaps(history));
            findings.extend(checks::stale_ready(history));
            findings.extend(checks::status_churn(history));
        }
        findings.extend(self.owners_ready_too_soon(&audited));
        findings
            .sort_by(|a, b| (&a.namespace, &a.kind, &a.name, a.code).cmp(&(&b.namespace, &b.kind, &b.name, b.code)));

        let unreadable =
            audited.iter().filter(|history| history.states().all(|state| state.verdict == Verdict::Unknown));
        let unreadable: BTreeSet<_> = unreadable.map(|history| history.identity.kind.clone()).collect();
        let states = audited.iter().map(|history| history.entries.len()).sum();
        AuditReport { findings, objects: audited.len(), states, unreadable: unreadable.into_iter().collect() }
    }

    /// One etcd never gives two objects the same version. Events are often kept in another, and no check compares them.
    fn versions_give_order(&self) -> bool {
        let mut holders = HashMap::new();
        self.histories.iter().filter(|history| history.identity.kind != "Event").all(|history| {
            let is_own = |version| *holders.entry(version).or_insert(&history.identity) == &history.identity;
            let versions: Option<Vec<_>> = history.states().map(|state| state.version).collect();
            versions.is_some_and(|versions| versions.into_iter().all(is_own))
        })
    }

    fn owners_ready_too_soon(&self, audited: &[&History]) -> Vec<Finding> {
        let mut workloads = HashMap::<_, Vec<_>>::new();
        for workload in audited.iter().filter(|history| history.identity.is_workload()) {
            for owner in self.owners(workload) {
                workloads.entry(&owner.identity).or_default().push(*workload);
            }
        }
        let check = |owner: &&History| checks::ready_while_rolling(owner, workloads.get(&owner.identity)?);
        audited.iter().filter_map(check).collect()
    }

    fn is_audited(&self, history: &History) -> bool {
        std::iter::once(history).chain(self.owners(history)).any(|history| self.subjects.contains(&history.identity))
    }

    /// Its owner, that one's owner, and so on, as far as they were observed.
    fn owners<'a>(&'a self, history: &'a History) -> impl Iterator<Item = &'a History> {
        let owner_of = |history: &History| {
            let owner = history.owner.as_ref()?;
            // A reference doesn't say whether the owner is in the same namespace or in none.
            let cluster_wide = || self.positions.get(&ObjectIdentity { namespace: String::new(), ..owner.clone() });
            self.positions.get(owner).or_else(cluster_wide).map(|position| &self.histories[*position])
        };
        std::iter::successors(owner_of(history), move |owner| owner_of(owner)).take(MAX_OWNERS)
    }
}
