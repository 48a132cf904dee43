//! The bundled rules. `bundled/PROJECT.yaml` holds the cases for the rule file of the same name.
//!
//! A case is an object with `expect`, its verdict. It may have `says`, a part of the message, and `evidence`, a list
//! of related objects.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use trueup_health::Verdict::{Progressing, Ready};
use trueup_health::{Evidence, Judge, Judgement, Rules};

use crate::fixtures::*;

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/rules/bundled");
const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verdicts/bundled");

/// A rule's steps in their order, each with its verdict. The last is what remains when no test is true.
const STEPS: [(&str, &str); 6] = [
    ("unknown", "Unknown"),
    ("held", "Held"),
    ("inProgress", "Progressing"),
    ("failed", "Failed"),
    ("current", "Ready"),
    ("otherwise", "Progressing"),
];

struct Case {
    object: Value,
    expect: Value,
    says: Value,
    evidence: Value,
}

impl Case {
    fn new(mut object: Value) -> Self {
        let mut take = |key| object.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default();
        Self { expect: take("expect"), says: take("says"), evidence: take("evidence"), object }
    }

    fn judged(&self, judge: &Judge) -> Judgement {
        judge.judge(&self.object, &self.evidence.as_array().into_iter().flatten().collect(), NOW)
    }

    fn fault(&self) -> Option<String> {
        let Judgement { verdict, message, .. } = self.judged(&Judge::new());
        let is_right = json!(verdict) == self.expect
            && message.contains(self.says.as_str().unwrap_or_default())
            && !message.contains("cannot be evaluated");
        let (kind, name) = (&self.object["kind"], &self.object["metadata"]["name"]);
        (!is_right).then(|| format!("{kind} {name} is {verdict}, and should be {}: {message}", self.expect))
    }
}

fn file_names(folder: &str) -> BTreeSet<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn documents(folder: &str, name: &str) -> Result<Vec<Value>, String> {
    let text = fs::read_to_string(Path::new(folder).join(name)).map_err(|error| format!("{folder}: {error}"))?;
    serde_saphyr::from_str_multiple_with_options(&text, serde_saphyr::Options::default()).map_err(|e| e.to_string())
}

/// The steps that can decide. A test that is always true hides those after it.
fn steps(rule: &Value) -> Vec<(&'static str, &'static str)> {
    let is =
        |step: &str, constant: bool| rule[step] == constant || rule[step] == if constant { "true" } else { "false" };
    let last = STEPS.iter().position(|(step, _)| is(step, true)).unwrap_or(STEPS.len() - 1);
    let can_decide = |step: &str| step == "otherwise" || !rule[step].is_null() && !is(step, false);
    STEPS[..=last].iter().copied().filter(|(step, _)| can_decide(step)).collect()
}

/// The rule, changed so that its reason is its number, with a mark if `inProgress` decides.
fn traced(rule: &Value, number: usize) -> Value {
    let test = |step: &str| rule[step].as_str().map_or_else(|| (rule[step] == true).to_string(), String::from);
    let [unknown, held, in_progress] = ["unknown", "held", "inProgress"].map(test);
    let reason = format!("!({unknown}) && !({held}) && ({in_progress}) ? '{number}:inProgress' : '{number}'");
    rule.clone().with(json!({"reason": reason}))
}

fn faults(name: &str) -> Result<Vec<String>, String> {
    let file = documents(RULES, name)?.pop().unwrap_or_default();
    Rules::new().load(&file).map_err(|error| error.to_string())?;
    let rules = file.as_array().ok_or("the file is not a list")?;
    let cases: Vec<_> = documents(CASES, name)?.into_iter().map(Case::new).collect();
    Ok(cases.iter().filter_map(Case::fault).chain(steps_with_no_case(rules, &cases)).collect())
}

fn steps_with_no_case(rules: &[Value], cases: &[Case]) -> Vec<String> {
    let mut faults = Vec::new();
    let mut tracers = Rules::new();
    tracers.load(&rules.iter().zip(1..).map(|(rule, number)| traced(rule, number)).collect()).unwrap();
    let tracer = Judge::new().with_rules(tracers);
    let decided: BTreeSet<_> = cases
        .iter()
        .filter(|case| case.judged(&Judge::new()).reason != "GenerationNotObserved")
        .map(|case| (case.judged(&tracer), case))
        .filter(|(trace, case)| json!(trace.verdict) == case.expect)
        .map(|(trace, _)| (trace.reason, trace.verdict.to_string()))
        .collect();
    for (rule, number) in rules.iter().zip(1..) {
        for (step, verdict) in steps(rule) {
            let reason = if step == "inProgress" { format!("{number}:inProgress") } else { number.to_string() };
            if !decided.contains(&(reason, verdict.to_owned())) {
                faults.push(format!("rule {number} ({}) has no case that `{step}` decides", rule["kind"]));
            }
        }
    }
    faults
}

#[test]
fn every_case_gets_its_verdict_and_every_verdict_of_every_rule_has_a_case() {
    let names = &file_names(RULES) | &file_names(CASES);
    assert!(names.contains("percona.yaml"));
    let of_file =
        |name| faults(name).unwrap_or_else(|error| vec![error]).into_iter().map(move |one| format!("{name}: {one}"));
    let faults: Vec<_> = names.iter().map(String::as_str).flat_map(of_file).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Replaces every list of conditions with what `spoil` makes of it.
fn spoil_conditions(value: &mut Value, spoil: fn(&Value) -> Value) {
    if let Some(conditions) = value.get_mut("conditions") {
        *conditions = spoil(conditions);
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|field| spoil_conditions(field, spoil)),
        Value::Array(items) => items.iter_mut().for_each(|item| spoil_conditions(item, spoil)),
        _ => {}
    }
}

#[test]
fn no_message_speaks_of_the_rule_even_if_conditions_are_malformed() {
    fn each(conditions: &Value, patch: &Value) -> Value {
        conditions.as_array().into_iter().flatten().map(|one| one.clone().with(patch.clone())).collect()
    }
    let spoilers: [fn(&Value) -> Value; 5] = [
        Value::clone,
        |_| Value::Null,
        |_| json!([null, {}, {"type": null, "status": true, "reason": null, "message": null}]),
        |conditions| each(conditions, &json!({"type": null})),
        |conditions| each(conditions, &json!({"status": null})),
    ];
    let mut faults = BTreeSet::new();
    for document in file_names(CASES).iter().flat_map(|name| documents(CASES, name).unwrap()) {
        for spoil in spoilers {
            let mut case = Case::new(document.clone());
            if case.object["status"].is_object() && case.object["status"]["conditions"].is_null() {
                case.object["status"]["conditions"] = Value::Null;
            }
            spoil_conditions(&mut case.object["status"], spoil);
            let message = case.judged(&Judge::new()).message;
            faults.extend(message.contains("the rule's").then(|| format!("{}: {message}", case.object["kind"])));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_verdict_with_no_case_is_noticed() {
    let rule =
        yaml("{apiVersion: a/v1, kind: A, inProgress: status.n == 1, failed: status.n == 2, current: status.n == 3}");
    let case = |n, expect| Case::new(object("a/v1", "A", "a").with(json!({"status": {"n": n}, "expect": expect})));
    assert_eq!(
        steps_with_no_case(&[rule], &[case(1, "Progressing"), case(3, "Ready")]),
        ["failed", "otherwise"].map(|step| format!("rule 1 (\"A\") has no case that `{step}` decides"))
    );
}

fn percona() -> Value {
    object("pgv2.percona.com/v2", "PerconaPGCluster", "pg").with(yaml(
        "{spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}},
          status: {observedGeneration: 2, state: ready, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}}",
    ))
}

#[test]
fn the_bundle_can_be_left_out() {
    let one_absent = percona().with(yaml("status: {postgres: {size: 2, ready: 2}}"));
    assert_eq!(judge(&one_absent, &[]).verdict, Progressing);
    assert_eq!(Judge::new().without_bundled_rules().judge(&one_absent, &Evidence::new(), NOW).verdict, Ready);
}

#[test]
fn perconas_sets_belong_to_its_inner_cluster() {
    let inner = object("postgres-operator.crunchydata.com/v1beta1", "PostgresCluster", "pg");
    let rolling =
        stateful_set("pg-a-x").with(on_delete()).with(owned_by(&inner)).with(json!({"status": {"updatedReplicas": 0}}));
    assert_is(&judge(&percona(), &[rolling]), Progressing, "WorkloadNotReady");
}

#[test]
fn the_ready_conditions_generation_stands_in_for_the_statuss() {
    let described = |generation: Option<i64>| {
        let ready = condition("Ready", "True", "").with(json!({"observedGeneration": generation}));
        judge(&percona().with(json!({"status": {"observedGeneration": null, "conditions": [ready]}})), &[])
    };
    assert_is(&described(Some(1)), Progressing, "GenerationNotObserved");
    assert_eq!((described(Some(2)).verdict, described(Some(2)).freshness_unproven), (Ready, false));
    assert_eq!((described(None).verdict, described(None).freshness_unproven), (Ready, true));
}
