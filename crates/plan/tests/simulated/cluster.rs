//! A StatefulSet controller and kubelets, one change at a time. A revision's name says how its pods behave.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use trueup_plan::{Placement, Pod, PodTrouble, Set};

pub const SECOND: SignedDuration = SignedDuration::from_secs(1);
pub const UID_PREFIX: &str = "uid-";

#[derive(Clone, Default)]
pub struct Cluster {
    pub now: Timestamp,
    pub sets: Vec<Set>,
    /// Each set's newest revision, which its controller may not have published yet.
    pub templates: BTreeMap<String, &'static str>,
    /// The seconds that a pod takes to become Ready.
    pub startup: i64,
    /// The seconds after which crashes count as a loop.
    pub grace: i64,
    /// Where new pods land.
    pub landing: Option<Placement>,
    /// A revision that new pods get whatever the template, as from a webhook that mutates them.
    pub forced_revision: Option<String>,
    /// Whether new pods need a restart too.
    pub restarts_are_futile: bool,
    /// Pods that fail their probe for a reason of their own, by UID.
    pub sick: Vec<String>,
    /// Pods that crash for a reason of their own, by UID, and since when.
    pub crashing: BTreeMap<String, Timestamp>,
    born: BTreeMap<String, Timestamp>,
    serial: u64,
}

/// One write by the StatefulSet controller or a kubelet.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    kind: Kind,
    set: usize,
    ordinal: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Observe,
    Finish,
    Retire,
    Report,
    Create,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Health {
    Ready,
    Unready,
    Crashed,
    CrashLooping,
}

impl Health {
    fn reported(pod: &Pod) -> Self {
        match &pod.trouble {
            Some(PodTrouble { fatal_at: Some(_), .. }) => Self::CrashLooping,
            Some(_) => Self::Crashed,
            None if pod.is_ready() => Self::Ready,
            None => Self::Unready,
        }
    }
}

impl Cluster {
    pub fn new() -> Self {
        Self { startup: 2, grace: 30, ..Self::default() }
    }

    pub fn add_set(&mut self, name: &str, replicas: u32, ordered: bool) {
        self.sets.push(Set {
            name: name.into(),
            uid: name.into(),
            generation: 0,
            resource_version: String::new(),
            revision: None,
            replicas,
            first_ordinal: 0,
            ordered,
            min_ready: SignedDuration::ZERO,
            has_volumes: true,
            pods: BTreeMap::new(),
        });
        self.set_template(name, "v1");
    }

    pub fn edit(&mut self, name: &str) -> &mut Set {
        let version = self.next_serial();
        let set = self.sets.iter_mut().find(|set| set.name == name).unwrap();
        set.generation += 1;
        (set.revision, set.resource_version) = (None, version);
        set
    }

    /// An edit of its metadata alone.
    pub fn touch(&mut self, name: &str) {
        let version = self.next_serial();
        self.sets.iter_mut().find(|set| set.name == name).unwrap().resource_version = version;
    }

    pub fn set_template(&mut self, set: &str, revision: &'static str) {
        self.edit(set);
        self.templates.insert(set.into(), revision);
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.sets.iter().flat_map(|set| set.pods.values())
    }

    pub fn get(&self, name: &str) -> Option<&Pod> {
        self.pods().find(|pod| pod.name == name)
    }

    /// A pod to change.
    pub fn pod(&mut self, name: &str) -> Option<&mut Pod> {
        let version = self.next_serial();
        let pod = self.sets.iter_mut().flat_map(|set| set.pods.values_mut()).find(|pod| pod.name == name)?;
        pod.resource_version = version;
        Some(pod)
    }

    /// Lets a second pass, in which the controller and each kubelet act once.
    pub fn tick(&mut self) {
        self.now += SECOND;
        let mut due = self.changes();
        for kind in [Kind::Observe, Kind::Finish, Kind::Retire, Kind::Report, Kind::Create] {
            if due.iter().any(|change| change.kind == kind) {
                due.into_iter().filter(|change| change.kind == kind).for_each(|change| self.apply(change));
                due = self.changes();
            }
        }
    }

    /// All that could happen next.
    pub fn changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (position, set) in self.sets.iter().enumerate() {
            let mut add = |kind, ordinal| changes.push(Change { kind, set: position, ordinal });
            if set.revision.is_none() {
                add(Kind::Observe, 0);
            }
            let stuck_at = set.present().find(|(_, pod)| pod.lacks_claim.is_some()).map(|(ordinal, _)| ordinal);
            for (ordinal, pod) in &set.pods {
                if pod.terminating {
                    if pod.finalizers.is_empty() {
                        add(Kind::Finish, *ordinal);
                    }
                    continue;
                }
                if !set.ordinals().contains(ordinal) && stuck_at.is_none() {
                    add(Kind::Retire, *ordinal);
                }
                if self.health(pod) != Health::reported(pod) {
                    add(Kind::Report, *ordinal);
                }
            }
            for ordinal in set.ordinals() {
                if !set.pods.contains_key(&ordinal) {
                    add(Kind::Create, ordinal);
                }
                if stuck_at == Some(ordinal) || (set.ordered && !set.is_available(ordinal, self.now)) {
                    break;
                }
            }
        }
        changes
    }

    pub fn apply(&mut self, Change { kind, set, ordinal }: Change) {
        let (name, template) = (self.sets[set].pod_name(ordinal), self.templates[&self.sets[set].name]);
        match kind {
            Kind::Observe => {
                self.sets[set].revision = Some(template.into());
                self.sets[set].resource_version = self.next_serial();
            }
            Kind::Finish => self.lose(&name),
            Kind::Retire => self.pod(&name).unwrap().terminating = true,
            Kind::Report => self.report(&name),
            Kind::Create => {
                let pod = self.create(name, template);
                self.sets[set].pods.insert(ordinal, pod);
            }
        }
    }

    pub fn describe(&self, Change { kind, set, ordinal }: Change) -> String {
        let set = &self.sets[set];
        let (name, template) = (set.pod_name(ordinal), self.templates[&set.name]);
        match kind {
            Kind::Observe => format!("{} publishes {template}", set.name),
            Kind::Finish => format!("{name} is gone"),
            Kind::Retire => format!("{name} is surplus, and terminates"),
            Kind::Report => format!("{name} is {:?}", self.health(&set.pods[&ordinal])),
            Kind::Create => format!("{name} is created"),
        }
    }

    pub fn lose(&mut self, name: &str) {
        let Some(uid) = self.get(name).map(|pod| pod.uid.clone()) else { return };
        self.sets.iter_mut().for_each(|set| set.pods.retain(|_, pod| pod.uid != uid));
        self.sick.retain(|sick| *sick != uid);
        self.crashing.remove(&uid);
        self.born.remove(&uid);
    }

    /// Brings a pod's status up to date.
    pub fn report(&mut self, name: &str) {
        let (health, now) = (self.health(self.get(name).unwrap()), self.now);
        let pod = self.pod(name).unwrap();
        pod.ready_since = (health == Health::Ready).then(|| pod.ready_since.unwrap_or(now));
        pod.available_at = pod.ready_since;
        pod.never_ready &= health != Health::Ready;
        pod.trouble = matches!(health, Health::Crashed | Health::CrashLooping).then(|| PodTrouble {
            reason: "CrashLoopBackOff".into(),
            message: "exits with 1".into(),
            fatal_at: (health == Health::CrashLooping).then_some(Timestamp::UNIX_EPOCH),
        });
    }

    pub fn crashing_since(&self, pod: &Pod) -> Option<Timestamp> {
        if pod.revision == "crash" { Some(self.born[&pod.uid]) } else { self.crashing.get(&pod.uid).copied() }
    }

    fn health(&self, pod: &Pod) -> Health {
        let age = |since: Timestamp| since.duration_until(self.now).as_secs();
        let crashed = |since| if age(since) >= self.grace { Health::CrashLooping } else { Health::Crashed };
        let born = self.born[&pod.uid];
        match (self.crashing_since(pod), pod.revision.as_str()) {
            (Some(since), _) => crashed(since),
            (_, "flash") if (2..5).contains(&(age(born) % 10)) => Health::Ready,
            (_, "flash") if age(born) >= 5 => crashed(born),
            (_, "flash" | "unready") => Health::Unready,
            _ if age(born) < self.startup || self.sick.contains(&pod.uid) => Health::Unready,
            _ => Health::Ready,
        }
    }

    fn create(&mut self, name: String, template: &str) -> Pod {
        let version = self.next_serial();
        let uid = format!("{UID_PREFIX}{version}");
        self.born.insert(uid.clone(), self.now);
        Pod {
            name,
            uid,
            resource_version: version,
            revision: self.forced_revision.clone().unwrap_or(template.into()),
            never_ready: true,
            started: true,
            pending_restart: self.restarts_are_futile,
            placement: self.landing.clone(),
            ..Pod::default()
        }
    }

    fn next_serial(&mut self) -> String {
        self.serial += 1;
        self.serial.to_string()
    }
}
