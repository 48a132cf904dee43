//! Rules for particular kinds, as data.

mod bundled;
mod language;
mod rule;
mod target;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde_json::Value;

pub(crate) use self::bundled::bundled;
use self::language::{Lens, Quota, Scope};
use self::rule::RuleOrigin;
use self::target::RuleTarget;
use crate::Judgement;
use crate::object::{Field, Object};

/// Users' rules, in the form of Flux's `healthCheckExprs`.
///
/// ```
/// let mut rules = trueup_health::Rules::new();
/// rules.load(&serde_json::json!([{
///     "apiVersion": "example.com/v1", "kind": "Cache",
///     "current": "status.shards == spec.shards",
///     "held": "spec.?frozen.orValue(false)",
/// }]))?;
/// let judge = trueup_health::Judge::new().with_rules(rules);
/// # Ok::<(), trueup_health::RuleError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rules {
    origin: RuleOrigin,
    /// In the order of loading.
    entries: Vec<RuleEntry>,
    quota: Quota,
}

#[derive(Clone, Debug)]
struct RuleEntry {
    target: RuleTarget,
    /// What a bundled rule is compiled from when it is first tried. A user's is compiled at load.
    source: Value,
    rule: OnceLock<rule::Rule>,
}

/// Why a document of rules was refused. It displays as `path: problem`, so put the file's name before it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
#[non_exhaustive]
pub struct RuleError {
    /// Where in the document, such as `rule 2 (Cache), current`.
    pub path: String,
    /// What is wrong there.
    pub problem: String,
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles and adds the rules of one parsed YAML or JSON document, or none of them if any is broken.
    ///
    /// The document is one rule, a list of them, a map with the list under `healthCheckExprs`, or a whole Flux
    /// Kustomization or HelmRelease. Of two rules for one kind, the later is tried first.
    pub fn load(&mut self, document: &Value) -> Result<(), RuleError> {
        let mut quota = self.quota;
        let compiled = entries(document)?.iter().zip(1..).map(|(source, number)| compile(source, number, &mut quota));
        self.entries.extend(compiled.collect::<Result<Vec<_>, _>>()?);
        self.quota = quota;
        Ok(())
    }

    /// The API groups and kinds that have a rule, to check against a cluster's. The kind is empty for a whole group,
    /// and the group may begin with `*.`.
    pub fn kinds(&self) -> BTreeSet<(&str, &str)> {
        let mut all = BTreeSet::new();
        for RuleTarget { group, kinds } in self.entries.iter().map(|entry| &entry.target) {
            let kinds = kinds.iter().map(String::as_str).chain(kinds.is_empty().then_some(""));
            all.extend(kinds.map(|kind| (group.as_str(), kind)));
        }
        all
    }

    fn bundle(sources: impl Iterator<Item = Value>) -> Self {
        let entries = sources.map(|source| {
            let target = RuleTarget::read(&source).expect("every bundled rule is compiled by a test");
            RuleEntry { target, source, rule: OnceLock::new() }
        });
        Self { origin: RuleOrigin::Bundle, entries: entries.collect(), quota: Quota::default() }
    }

    /// The verdict of the first rule that takes the object. The closest fit is tried first, and of equals the later.
    pub(crate) fn judge(&self, object: Object<'_>, owned_workloads: usize) -> Option<Judgement> {
        let mut fitting: Vec<_> =
            self.entries.iter().rev().filter_map(|entry| Some((entry.target.fit(object)?, entry))).collect();
        if fitting.is_empty() {
            return None;
        }
        fitting.sort_by_key(|(fit, _)| Reverse(*fit));
        // A user's rule may rely on the order of conditions. What a bundled one says must not depend on it.
        let lens = if self.origin == RuleOrigin::User { Lens::Literal } else { Lens::Tidy };
        let scope = Scope::new(object, owned_workloads, lens);
        fitting.into_iter().find_map(|(_, RuleEntry { source, rule, .. })| {
            let compile = || {
                rule::Rule::compile(source, self.origin, &mut Quota::default())
                    .expect("every bundled rule is compiled by a test")
            };
            rule.get_or_init(compile).judge(&scope)
        })
    }
}

fn entries(document: &Value) -> Result<&[Value], RuleError> {
    let listed = document.get("healthCheckExprs").or_else(|| document["spec"].get("healthCheckExprs"));
    let problem = match (listed, document) {
        (Some(Value::Array(entries)), _) | (None, Value::Array(entries)) => return Ok(entries),
        (None, Value::Null) => return Ok(&[]),
        (None, Value::Object(rule)) if !rule.contains_key("metadata") => return Ok(std::slice::from_ref(document)),
        (Some(_), _) => "healthCheckExprs is not a list",
        (None, _) => "expected a rule, a list of rules, or an object with healthCheckExprs",
    };
    Err(RuleError { path: "the document".to_owned(), problem: problem.to_owned() })
}

fn compile(source: &Value, number: usize, quota: &mut Quota) -> Result<RuleEntry, RuleError> {
    let error = |field: &str, problem: &str| {
        let kind = source["kind"].get(0).unwrap_or(&source["kind"]).text();
        let name = if kind.is_empty() { String::new() } else { format!(" ({kind})") };
        let field = if field.is_empty() { String::new() } else { format!(", {field}") };
        RuleError { path: format!("rule {number}{name}{field}"), problem: problem.to_owned() }
    };
    if !source.is_object() {
        return Err(error("", "expected a map with apiVersion, kind and current"));
    }
    let rule =
        rule::Rule::compile(source, RuleOrigin::User, quota).map_err(|(field, problem)| error(field, &problem))?;
    let target = RuleTarget::read(source).map_err(|(field, problem)| error(field, problem))?;
    let names = target.kinds.iter().chain([&target.group]);
    names.map(String::len).try_for_each(|bytes| quota.take(bytes)).map_err(|problem| error("", &problem))?;
    Ok(RuleEntry { target, source: Value::Null, rule: rule.into() })
}
