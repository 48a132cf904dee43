//! The rule for a kind that nobody has described.
//!
//! Conditions, state words, counters and error fields are each read for or against readiness. Ready needs one of them
//! for it and none against, since a false Ready lets a broken deploy through and a false Progressing only delays one.
//! `Ready=False` alone is not Failed, since controllers retry.

use std::iter;

use serde_json::Value;

use super::answers::Answers;
use super::conditions::PartConditions;
use super::counters::Counters;
use super::definition::{Definition, has_no_status};
use super::kind::KindName;
use super::overview::Overview;
use super::parts::StatusPart;
use super::phrase::{Phrase, Tone};
use super::states::States;
use super::testimony::Testimony;
use super::vocabulary::among;
use super::{complaints, how_to_accept, polarity, staleness};
use crate::object::{Field, Object};
use crate::selector::pairs;
use crate::{Judgement, Verdict, freshness};

/// A status, taken apart.
struct ParsedStatus<'a> {
    object: Object<'a>,
    overview: Overview,
    answers: Answers,
    parts: Vec<StatusPart<'a>>,
    states: States<'a>,
    conditions: PartConditions<'a>,
    conditions_of_parts: Vec<PartConditions<'a>>,
    counters: Counters<'a>,
}

/// The verdict, or `None` if the object gives no sign either way.
pub(super) fn judge<'a>(object: Object<'a>, definition: Option<Definition<'a>>) -> Option<Judgement> {
    let status = ParsedStatus::of(object, definition);
    let generations = status.generations();
    let current = object.generation();
    let stale = || freshness::stale(object, generations.iter().copied().find(|seen| Some(*seen) != current));
    // A controller that is paused stops observing, so the pause comes first.
    let judgement =
        pause(object).or_else(stale).or_else(|| staleness::of_referent(object)).or_else(|| status.weigh())?;

    let stated = status.conditions.get("available");
    let available = (stated.is_true() || stated.is_false()).then_some(stated.is_true());
    let available = available.or(status.counters.available()).or((judgement.verdict == Verdict::Ready).then_some(true));
    Some(Judgement { available, freshness_unproven: generations.is_empty(), ..judgement })
}

impl<'a> ParsedStatus<'a> {
    fn of(object: Object<'a>, definition: Option<Definition<'a>>) -> Self {
        let (kind, whole, answers) = (KindName::named(object.kind()), StatusPart::whole(object), Answers::of(object));
        let mut parts = StatusPart::all(object, |entry| answers.is_leftover(entry));
        let states = States::of(whole, &parts, &kind);
        let conditions = PartConditions::of(whole, &kind, states.says_done());

        let (entries, says_ready) = (&conditions.entries, conditions.get("ready").is_true());
        let has_outcome = entries.iter().any(|entry| entry.is_outcome() && entry.condition.is_true());
        let overview = Overview {
            has_conditions: !entries.is_empty(),
            is_silent: entries.is_empty() && !states.speak_for_the_whole(),
            says_ready,
            is_summed_up: says_ready || conditions.get("available").is_true() && conditions.get("degraded").is_false(),
            doubts_failure: says_ready || conditions.get("reconciling").is_true(),
            has_succeeded: states.says_succeeded() || entries.iter().any(|entry| entry.is_success()),
            is_run: kind.is_run,
            is_over: kind.is_run && (has_outcome || states.says_succeeded()),
            is_scaled_to_zero: object.spec()["replicas"] == 0,
        };
        if overview.is_over {
            parts.clear();
        }
        let of_parts = parts.iter().map(|part| PartConditions::of(*part, &kind, false));
        let conditions_of_parts = of_parts.filter(|conditions| !conditions.entries.is_empty()).collect();
        let declared = definition.filter(|_| !has_no_status(object)).into_iter().flat_map(Definition::fields);
        let counters = Counters::of(whole).against(object, declared);
        Self { object, overview, answers, parts, states, conditions, conditions_of_parts, counters }
    }

    /// Each generation that some piece of the status claims to describe.
    fn generations(&self) -> Vec<i64> {
        let mut generations: Vec<_> = staleness::generations(self.object).chain(self.conditions.generation()).collect();
        if generations.is_empty() && !self.overview.has_conditions {
            generations.extend(self.parts.iter().copied().filter_map(staleness::generation_of_peer));
        }
        // Under a Ready of its own, a part's generation may be that of a child object whose status is embedded.
        if self.conditions.get("ready").is_absent() {
            generations.extend(self.conditions_of_parts.iter().filter_map(PartConditions::generation));
        }
        generations
    }

    fn weigh(&self) -> Option<Judgement> {
        let (overview, status, mut testimony) = (&self.overview, self.object.status(), Testimony::default());
        for conditions in iter::once(&self.conditions).chain(&self.conditions_of_parts) {
            polarity::testify(conditions, overview, &mut testimony);
        }
        let detail = ["message", "reason"].into_iter().find_map(|key| status[key].as_str()).unwrap_or_default();
        self.states.testify(overview, detail, &mut testimony);
        for part in iter::once(StatusPart::whole(self.object)).chain(self.parts.iter().copied()) {
            complaints::testify(part, &mut testimony);
            staleness::testify(part, self.object.spec(), &mut testimony);
        }
        if !overview.is_over {
            self.counters.testify(!overview.is_run, &mut testimony);
            for part in &self.parts {
                Counters::of(*part).testify(overview.is_silent && part.is_peer() && !overview.is_run, &mut testimony);
            }
            if let Some(gap) = &self.answers.gap {
                testimony.hear(Verdict::Progressing, || ("NotReported".into(), gap.clone()));
            }
        }
        if overview.is_silent {
            last_resorts(status, &mut testimony);
        }
        // A state that we cannot read may mean anything, so only a summary of conditions outweighs it.
        if let Some(account) = self.states.unreadable()
            && !self.conditions.entries.iter().any(|entry| entry.is_summary())
        {
            testimony
                .hear(Verdict::Unknown, || ("NoRule".into(), format!("{account}; {}", how_to_accept(self.object))));
        }
        let has_not_ended = overview.is_run && overview.has_conditions;
        testimony.judgement().or_else(|| has_not_ended.then(|| Judgement::progressing("NotEnded", "it has not ended")))
    }
}

/// What is left to go by when a status has neither conditions nor a state.
fn last_resorts(status: &Value, testimony: &mut Testimony) {
    if !status["loadBalancer"]["ingress"].items().is_empty() {
        testimony.hear(Verdict::Ready, || ("AddressAssigned".into(), "its load balancer has an address".into()));
    }
    // A sentence may tell of any step, so only a bare word of success counts in favour.
    let (message, phrase) = (status["message"].text(), Phrase::of(status["message"].text()));
    match phrase.tone {
        Tone::Good if phrase.is_one_term() => testimony.hear(Verdict::Ready, || ("Reported".into(), message.into())),
        Tone::Bad | Tone::Busy => testimony.hear(Verdict::Progressing, || ("Reported".into(), message.into())),
        _ => {}
    }
}

fn pause(object: Object<'_>) -> Option<Judgement> {
    const FLAGS: &str = "pause paused suspend suspended";
    if let Some(flag) = FLAGS.split(' ').find(|flag| object.spec()[flag] == true) {
        return Some(Judgement::held("Paused", format!("spec.{flag} is set")));
    }
    let (key, _) = pairs(&object.metadata()["annotations"]).find(|(key, value)| {
        let name = key.rsplit('/').next().unwrap_or_default();
        (value.eq_ignore_ascii_case("true") || value.is_empty())
            && (among(FLAGS, name) || name == "pause-reconciliation")
    })?;
    Some(Judgement::held("Paused", format!("the annotation {key} is set")))
}
