//! Which faults strike where, and which of those cases to run.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{
    fault::{Fault, Reach},
    story::Story,
    writes::{Scripts, Write},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub fault: Fault,
    pub story: Story,
    pub moment: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// At this write of the story's clean run, counted from 1.
    Write(usize),
    /// While the rollout waits for the story.
    Middle,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.moment {
            Moment::Write(number) => write!(f, "{}/{}/{number}", self.fault, self.story),
            Moment::Middle => write!(f, "{}/{}/middle", self.fault, self.story),
        }
    }
}

/// In each of these, an operator that acted on what its watches show would remove a pod that has to stay.
const IN_EVERY_SAMPLE: [&str; 3] =
    ["stale-pods/plain-outage", "stale-sets/plain-rollback", "stale-rollouts/plain-pause"];

pub enum Scope {
    /// One case of each fault, chosen by this seed.
    Sample(u64),
    /// Those named `FAULT`, `FAULT/STORY` or `FAULT/STORY/MOMENT`, or `all`.
    Named(Vec<String>),
}

impl Scope {
    pub fn parse(text: &str) -> Self {
        match text.trim().strip_prefix("seed=") {
            Some(seed) => Self::Sample(seed.parse().expect("a seed is a number")),
            None if text.trim().is_empty() => Self::Sample(1),
            None => Self::Named(text.split_whitespace().map(Into::into).collect()),
        }
    }

    /// The slowest come first, so that none is left to run alone at the end.
    pub fn cases(&self, scripts: &Scripts) -> Vec<Case> {
        let of = |fault| cases_of(fault, scripts);
        let mut cases: Vec<Case> = match self {
            Self::Sample(seed) => {
                let chosen = Fault::ALL.into_iter().filter_map(|fault| of(fault).min_by_key(|case| roll(*seed, case)));
                let fixed = IN_EVERY_SAMPLE.iter().flat_map(|name| named(name, scripts));
                let mut cases: Vec<Case> = chosen.collect();
                cases.extend(fixed.filter(|case| !cases.contains(case)).collect::<Vec<_>>());
                cases
            }
            Self::Named(names) => names.iter().flat_map(|name| named(name, scripts)).collect(),
        };
        cases.sort_by_key(|case| std::cmp::Reverse(case.fault));
        cases
    }
}

/// A number that looks random, and is the same each time.
pub fn roll(seed: u64, subject: impl fmt::Display) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seed, subject.to_string()).hash(&mut hasher);
    hasher.finish()
}

fn named(name: &str, scripts: &Scripts) -> Vec<Case> {
    let all = || Fault::ALL.into_iter().flat_map(|fault| cases_of(fault, scripts));
    let under = |name: &str| -> Vec<Case> {
        all().filter(|case| name == "all" || format!("{case}/").starts_with(&format!("{name}/"))).collect()
    };
    let cases = match name.rsplit_once('/').map(|(rest, number)| (rest, number.parse::<usize>())) {
        // Today's clean run may be a write longer or shorter than the one that the name came from.
        Some((rest, Ok(wanted))) => {
            let distance = |case: Case| match case.moment {
                Moment::Write(number) => Some((number.abs_diff(wanted), case)),
                Moment::Middle => None,
            };
            let nearest = under(rest).into_iter().filter_map(distance).min_by_key(|(distance, _)| *distance);
            nearest.map(|(_, case)| case).into_iter().collect()
        }
        _ => under(name),
    };
    assert!(!cases.is_empty(), "no case is named {name}; docs/dev/testing.md lists the faults and stories");
    cases
}

fn cases_of(fault: Fault, scripts: &Scripts) -> impl Iterator<Item = Case> {
    Story::ALL.into_iter().filter(move |story| fault.can_touch(*story)).flat_map(move |story| {
        let script = scripts.get(&story).map_or(&[][..], Vec::as_slice);
        let writes = (1..=script.len()).map(Moment::Write);
        let those = |wanted: fn(&Write) -> bool| {
            script.iter().zip(writes.clone()).filter(move |(write, _)| wanted(write)).map(|(_, moment)| moment)
        };
        let mut removals = those(|write| matches!(write, Write::Removal(_)));
        let finalizers = those(|write| matches!(write, Write::Finalizers(_)));
        let (first, last) = (writes.clone().take(1), writes.clone().next_back());
        let moments: Vec<Moment> = match fault.reach() {
            Reach::EveryWrite => writes.clone().collect(),
            Reach::EverySort => first.chain(finalizers.take(2)).chain(removals).chain(last).collect(),
            Reach::TurningPoints => first.chain([Moment::Middle]).chain(removals).collect(),
            Reach::Once if script.is_empty() => Vec::new(),
            Reach::Once => vec![removals.next().unwrap_or(Moment::Middle)],
        };
        moments.into_iter().map(move |moment| Case { fault, story, moment })
    })
}
