//! Reads a history, and says which promises it breaks. It is a pure function.

use std::collections::{BTreeMap, BTreeSet};

use super::history::{Entry, Event, Pod, Write};
use crate::three_nodes::rig::App;

/// A pod that fails this shortly before an act may have failed after the operator last looked. In seconds.
const LAST_LOOK: f64 = 2.0;
/// How long an operator that runs may take to notice that a member is out. A call to a silent pod takes 5 s.
const NOTICE: f64 = 15.0;
/// From each kind of client. Fewer prove nothing.
const ENOUGH_WRITES: usize = 20;

#[derive(Debug, PartialEq)]
pub enum Violation {
    TooFewWrites(App),
    /// The acknowledged writes that are not stored.
    Lost(App, Vec<u64>),
    /// A write went to a primary after its successor had acknowledged one.
    TwoPrimaries {
        at: f64,
    },
    /// A member that served was removed while another was out.
    OverBudget {
        at: f64,
        removed: String,
        out: String,
    },
    /// A member that served was removed with no step of trueup's.
    Unguarded {
        at: f64,
        removed: String,
    },
    FalselyReady {
        at: f64,
        out: String,
    },
    DrainFailed(String),
    Owed(App, String),
    Unconverged(App, String),
}

pub fn check(history: &[Entry], apps: &[App]) -> Vec<Violation> {
    let mut violations = unconverged(history, apps);
    violations.extend(two_primaries(history));
    for app in apps {
        violations.extend(lost_writes(history, *app));
        violations.extend(disruptions(history, *app));
        violations.extend(steps_in_the_dark(history, *app));
    }
    violations.extend(history.iter().filter_map(|entry| match &entry.event {
        Event::Owed(app, what) => Some(Violation::Owed(*app, what.clone())),
        Event::DrainFailed(why) => Some(Violation::DrainFailed(why.clone())),
        _ => None,
    }));
    violations
}

fn writes(history: &[Entry], app: App) -> impl Iterator<Item = (f64, &Write)> {
    history.iter().filter_map(move |entry| match &entry.event {
        Event::Acknowledged(write) if write.app == app => Some((entry.at, write)),
        _ => None,
    })
}

fn lost_writes(history: &[Entry], app: App) -> Option<Violation> {
    let mut missing: BTreeSet<u64> = writes(history, app).map(|(_, write)| write.id).collect();
    let direct = writes(history, app).filter(|(_, write)| write.member.is_some()).count();
    let fewest = match app {
        App::Postgres => direct.min(missing.len() - direct),
        App::Hooked => return None,
        _ => missing.len(),
    };
    if fewest < ENOUGH_WRITES {
        return Some(Violation::TooFewWrites(app));
    }
    for entry in history {
        if let Event::Stored(of, ids) = &entry.event
            && *of == app
        {
            missing = &missing - &ids.iter().copied().collect();
        }
    }
    (!missing.is_empty()).then(|| Violation::Lost(app, missing.into_iter().collect()))
}

/// Each promotion begins a timeline, so two primaries show as an old timeline that goes on, or as one with two members.
fn two_primaries(history: &[Entry]) -> Option<Violation> {
    let mut first_acknowledged: BTreeMap<u64, f64> = BTreeMap::new();
    let mut writers: BTreeMap<u64, &String> = BTreeMap::new();
    writes(history, App::Postgres).find_map(|(at, write)| {
        let timeline = write.timeline?;
        first_acknowledged.entry(timeline).or_insert(at);
        let is_superseded = first_acknowledged.range(timeline + 1..).any(|(_, since)| *since < write.began);
        let is_shared =
            write.member.as_ref().is_some_and(|member| *writers.entry(timeline).or_insert(member) != member);
        (is_superseded || is_shared).then_some(Violation::TwoPrimaries { at })
    })
}

/// The budget, the guard and Ready, all judged by the pods' own states.
fn disruptions(history: &[Entry], app: App) -> Vec<Violation> {
    let mut violations = Vec::new();
    let mut out_since: BTreeMap<&String, f64> = BTreeMap::new();
    let (mut is_ready, mut is_reported, mut operator_back) = (false, false, 0.0_f64);
    for Entry { at, event } in history.iter().take_while(|entry| !matches!(entry.event, Event::End)) {
        let at = *at;
        let out_before = |time: f64| out_since.iter().find(|(_, since)| **since < time).map(|(pod, _)| (*pod).clone());
        let mut falsely_ready = out_before(at - NOTICE).filter(|_| is_ready && operator_back < at - NOTICE);
        match event {
            Event::OperatorAway(seconds) => operator_back = operator_back.max(at + seconds),
            Event::Status(status) if status.app == app => {
                falsely_ready = falsely_ready.or(out_before(at - LAST_LOOK).filter(|_| status.is_ready && !is_ready));
                is_ready = status.is_ready;
            }
            Event::Pod(pod) if pod.app == app && pod.is_ready => drop(out_since.remove(&pod.name)),
            Event::Pod(pod) if pod.app == app && !out_since.contains_key(&pod.name) => {
                let removed = || pod.name.clone();
                if pod.is_removed {
                    let is_out =
                        |(other, since): &(&&String, &f64)| **since < at - LAST_LOOK && !follows(history, other, at);
                    let out = out_since.iter().find(is_out).map(|(other, _)| (*other).clone());
                    violations.extend(out.map(|out| Violation::OverBudget { at, removed: removed(), out }));
                    violations
                        .extend((!has_step(history, pod)).then(|| Violation::Unguarded { at, removed: removed() }));
                }
                out_since.insert(&pod.name, at);
            }
            _ => {}
        }
        if let Some(out) = falsely_ready.filter(|_| !is_reported) {
            violations.push(Violation::FalselyReady { at, out });
            is_reported = true;
        }
    }
    violations
}

/// The budget, judged by what is really so: no step begins on a serving member while another's node is down.
fn steps_in_the_dark(history: &[Entry], app: App) -> Vec<Violation> {
    let mut violations = Vec::new();
    let (mut pods, mut begun) = (BTreeMap::<&String, &Pod>::new(), BTreeSet::<&String>::new());
    let mut down: Option<(&String, f64)> = None;
    for Entry { at, event } in history {
        match event {
            Event::Unreachable(node) => down = node.as_ref().map(|node| (node, *at)),
            Event::Pod(pod) if pod.app == app => drop(pods.insert(&pod.name, pod)),
            Event::Status(status) if status.app == app => {
                let new: Vec<&String> = status.steps.iter().filter(|uid| begun.insert(uid)).collect();
                let Some((node, _)) = down.filter(|(_, since)| *since < at - LAST_LOOK) else { continue };
                let (out, rest): (Vec<&Pod>, Vec<&Pod>) =
                    pods.values().partition(|pod| pod.node.as_ref() == Some(node));
                let taken = rest.into_iter().find(|pod| pod.is_ready && new.contains(&&pod.uid));
                let both = taken.zip(out.first()).map(|(taken, out)| (taken.name.clone(), out.name.clone()));
                violations.extend(both.map(|(removed, out)| Violation::OverBudget { at: *at, removed, out }));
            }
            _ => {}
        }
    }
    violations
}

/// A replica that streams counts for the budget, though its kubelet has yet to say that it is ready.
fn follows(history: &[Entry], member: &str, at: f64) -> bool {
    let is_then = |entry: &&Entry| (entry.at - at).abs() < LAST_LOOK;
    history.iter().filter(is_then).any(|entry| matches!(&entry.event, Event::Follows(it) if it == member))
}

fn has_step(history: &[Entry], pod: &Pod) -> bool {
    history.iter().any(|entry| matches!(&entry.event, Event::Status(status) if status.steps.contains(&pod.uid)))
}

/// What is not yet as it was last asked to be.
pub fn unconverged(history: &[Entry], apps: &[App]) -> Vec<Violation> {
    let lack = |app: App| {
        let (mut pods, mut edition, mut status) = (BTreeMap::new(), None, None);
        for entry in history {
            match &entry.event {
                Event::Pod(pod) => drop(pods.insert(&pod.name, pod)),
                Event::Changed(of, wanted) if *of == app => edition = Some(*wanted),
                Event::Status(latest) if latest.app == app => status = Some(latest),
                _ => {}
            }
        }
        let is_done = |pod: &&Pod| pod.is_ready && edition.is_none_or(|edition| pod.edition == edition);
        let behind = app.members().into_iter().find(|member| !pods.get(member).is_some_and(is_done));
        let says = status.map_or("", |status| &status.message);
        (behind.is_some() || !status.is_some_and(|status| status.is_ready)).then(|| format!("{behind:?}: {says}"))
    };
    apps.iter().filter_map(|app| Some(Violation::Unconverged(*app, lack(*app)?))).collect()
}

#[cfg(test)]
mod tests;
