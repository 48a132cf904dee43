//! One rule: its fields, and the order in which they decide.

use std::collections::BTreeMap;

use serde_json::Value;

use super::language::{Expression, Quota, Scope};
use crate::object::{Field, Object};
use crate::{Judgement, Verdict, freshness};

const TESTS: [&str; 7] = ["when", "unknown", "held", "inProgress", "failed", "current", "available"];
const VALUES: [&str; 3] = ["observedGeneration", "reason", "message"];
const SETTINGS: [&str; 3] = ["apiVersion", "kind", "ignoreObservedGeneration"];

const MAX_REASON: usize = 128;

/// A test, the verdict if it is true, and the reason if there is no better.
type RuleStep = (&'static str, Verdict, &'static str);

/// These come before the generation is compared, since a controller that is told to stand still stops observing.
const BEFORE_GENERATION: [RuleStep; 2] = [("unknown", Verdict::Unknown, "Unknowable"), ("held", Verdict::Held, "Held")];
/// Flux's order.
const AFTER_GENERATION: [RuleStep; 3] = [
    ("inProgress", Verdict::Progressing, "InProgress"),
    ("failed", Verdict::Failed, "Failed"),
    ("current", Verdict::Ready, "Current"),
];

/// A user's rule reads an object as Flux would. A bundled one need not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum RuleOrigin {
    #[default]
    User,
    Bundle,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    origin: RuleOrigin,
    ignores_generation: bool,
    expressions: BTreeMap<&'static str, Expression>,
}

impl Rule {
    /// An error is the field and its problem.
    pub fn compile<'a>(entry: &'a Value, origin: RuleOrigin, quota: &mut Quota) -> Result<Self, (&'a str, String)> {
        let known = || SETTINGS.into_iter().chain(TESTS).chain(VALUES);
        let mut fields = entry.as_object().into_iter().flatten().map(|(field, _)| field.as_str());
        if let Some(field) = fields.find(|field| !known().any(|known| known == *field)) {
            return Err((field, format!("no such field; a rule has {}", known().collect::<Vec<_>>().join(", "))));
        }
        if !matches!(entry["ignoreObservedGeneration"], Value::Null | Value::Bool(_)) {
            return Err(("ignoreObservedGeneration", "expected true or false".to_owned()));
        }

        let mut expressions = BTreeMap::new();
        for field in TESTS.into_iter().chain(VALUES) {
            let source = match &entry[field] {
                Value::Null => continue,
                Value::String(source) if source.trim().is_empty() => continue,
                Value::String(source) => source.clone(),
                constant @ (Value::Bool(_) | Value::Number(_)) => constant.to_string(),
                _ => return Err((field, "expected a CEL expression, as a string".to_owned())),
            };
            let expression = Expression::compile(&source, quota).map_err(|problem| (field, problem))?;
            if TESTS.contains(&field) && expression.cannot_be_boolean() {
                return Err((field, "the expression must yield true or false".to_owned()));
            }
            expressions.insert(field, expression);
        }
        if !expressions.contains_key("current") {
            return Err(("current", "it is required".to_owned()));
        }
        Ok(Self { origin, ignores_generation: entry["ignoreObservedGeneration"] == true, expressions })
    }

    /// The rule's verdict, unless its `when` declines the object.
    pub fn judge(&self, scope: &Scope<'_>) -> Option<Judgement> {
        let judged = || if self.test("when", scope)? == Some(false) { Ok(None) } else { self.decide(scope).map(Some) };
        judged().unwrap_or_else(|error| Some(Judgement::unknown("RuleError", error)))
    }

    fn decide(&self, scope: &Scope<'_>) -> Result<Judgement, String> {
        let early = self.first_true(&BEFORE_GENERATION, scope)?;
        let observed = match self.observed_generation(scope) {
            Err(_) if early.is_some() => None,
            observed => observed?,
        };
        let judgement = match early.or_else(|| freshness::stale(scope.object, observed)) {
            Some(judgement) => judgement,
            None => self.first_true(&AFTER_GENERATION, scope)?.unwrap_or_else(|| {
                self.explain(self.plainly(Verdict::Progressing, "InProgress", "`current` is not true yet"), scope)
            }),
        };
        let freshness_unproven = observed.is_none() && self.expressions.values().any(Expression::reads_status);
        Ok(Judgement { freshness_unproven, ..judgement }.serving(self.test("available", scope).ok().flatten()))
    }

    fn first_true(&self, steps: &[RuleStep], scope: &Scope<'_>) -> Result<Option<Judgement>, String> {
        for &(field, verdict, reason) in steps {
            if self.test(field, scope)? != Some(true) {
                continue;
            }
            // `!has(status.error)` is true of an object that no controller has seen.
            let is_vacuous = || scope.object.status().is_null() && self.test(field, &scope.strict()).is_err();
            return Ok(Some(if matches!(verdict, Verdict::Ready | Verdict::Failed) && is_vacuous() {
                Judgement::progressing("NoStatus", "no controller has reported a status")
            } else {
                self.explain(self.plainly(verdict, reason, &format!("`{field}` is true")), scope)
            }));
        }
        Ok(None)
    }

    /// A verdict with no better message. The name of a test means something only to whoever wrote the rule.
    fn plainly(&self, verdict: Verdict, reason: &str, test: &str) -> Judgement {
        let message = match verdict {
            _ if self.origin == RuleOrigin::User => &format!("the rule's {test}"),
            Verdict::Ready => "its controller reports that it is ready",
            Verdict::Failed => "its controller reports that it has failed",
            Verdict::Held => "it is paused",
            Verdict::Progressing => "its controller has not reported that it is ready",
            _ => "its status cannot tell whether it is ready",
        };
        Judgement::new(verdict, reason, message)
    }

    fn test(&self, field: &str, scope: &Scope<'_>) -> Result<Option<bool>, String> {
        self.evaluate(field, |expression| scope.test(expression))
    }

    fn evaluate<T>(&self, field: &str, with: impl Fn(&Expression) -> Result<T, String>) -> Result<Option<T>, String> {
        let outcome = self.expressions.get(field).map(with).transpose();
        outcome.map_err(|problem| format!("the rule's `{field}` cannot be evaluated: {problem}"))
    }

    fn observed_generation(&self, scope: &Scope<'_>) -> Result<Option<i64>, String> {
        let object = scope.object;
        if self.ignores_generation {
            return Ok(None);
        }
        Ok(match self.evaluate("observedGeneration", |expression| scope.number(expression))? {
            Some(said) => generation(&said, object),
            None if self.origin == RuleOrigin::User => freshness::observed_generation(object),
            None => freshness::observed_generation(object)
                .or_else(|| generation(&object.condition("Ready").0["observedGeneration"], object)),
        })
    }

    /// Puts in the rule's own reason and message, or else the Ready condition's. Neither ever costs the verdict.
    fn explain(&self, mut judgement: Judgement, scope: &Scope<'_>) -> Judgement {
        let ready = scope.object.condition("Ready");
        let agrees = match judgement.verdict {
            Verdict::Ready => ready.is_true(),
            Verdict::Progressing | Verdict::Failed => !ready.is_true(),
            _ => false,
        };
        let (ready_reason, ready_message) = if agrees { (ready.reason(), ready.message()) } else { ("", "") };
        let [reason, message] = ["reason", "message"].map(|field| self.evaluate(field, |text| scope.text(text)));
        let [own_reason, own_message] = [&reason, &message].map(|text| text.iter().flatten().map(String::as_str));

        // A reason is one word for programs, though some controllers write a sentence there.
        let is_word = |reason: &&str| (1..=MAX_REASON).contains(&reason.len()) && !reason.contains(char::is_whitespace);
        if let Some(reason) = own_reason.chain([ready_reason]).find(is_word) {
            reason.clone_into(&mut judgement.reason);
        }
        if let Some(message) = own_message.chain([ready_message]).find(|message| !message.is_empty()) {
            message.clone_into(&mut judgement.message);
        }
        [reason, message].into_iter().filter_map(Result::err).fold(judgement, Judgement::noting)
    }
}

/// A string may be a hash that happens to be all digits. A generation is never ahead of the object's own.
fn generation(said: &Value, object: Object<'_>) -> Option<i64> {
    said.integer().filter(|number| *number > 0 && (said.is_number() || Some(*number) <= object.generation()))
}
