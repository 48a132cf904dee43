use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Held, Progressing, Ready, Unknown};
use trueup_health::{Evidence, Judge, Judgement, Rules};

use crate::fixtures::*;

fn rule(fields: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Cache"}).with(fields)
}

fn cache(patch: &str) -> Value {
    object("example.com/v1beta1", "Cache", "c").with(yaml(patch))
}

fn judged(document: &Value, object: &Value) -> Judgement {
    let mut rules = Rules::new();
    rules.load(document).unwrap();
    Judge::new().with_rules(rules).judge(object, &Evidence::new(), NOW)
}

fn refusal(document: &Value) -> String {
    Rules::new().load(document).unwrap_err().to_string()
}

#[test]
fn a_kustomization_is_a_rule_file() {
    let kustomization = yaml(
        "
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: apps}
        spec:
          healthCheckExprs:
            - apiVersion: example.com/v1
              kind: Cache
              inProgress: status.conditions.exists(e, e.type == 'Warming' && e.status == 'True')
              failed: status.conditions.filter(e, e.type == 'Warm').all(e, e.status == 'False')
              current: status.conditions.filter(e, e.type == 'Warm').all(e, e.status == 'True')
        ",
    );
    for (warming, warm, verdict) in [
        ("True", "False", Progressing),
        ("False", "False", Failed),
        ("False", "True", Ready),
        ("False", "Unknown", Progressing),
    ] {
        let conditions = [condition("Warming", warming, ""), condition("Warm", warm, "")];
        let object = cache("{}").with(json!({"status": {"conditions": conditions}}));
        for document in [&kustomization, &kustomization["spec"], &kustomization["spec"]["healthCheckExprs"]] {
            assert_eq!(judged(document, &object).verdict, verdict, "{warming} {warm}");
        }
    }
}

#[test]
fn the_language_is_fluxs() {
    let object = cache("{data: {key: aGk=}, status: {replicas: 2, zones: [a, b], at: '2020-01-01T00:00:00Z'}}");
    for expression in [
        "status.replicas + 1 == 3",
        "status.?absent.?field.orValue('x') == 'x' && !has(spec.absent)",
        "status.?absent.or(status.?replicas).value() == 2",
        "status.?replicas.optMap(n, n * 2).orValue(0) == 4",
        "kind.lowerAscii().matches('^ca') && 'a,b'.split(',') == status.zones",
        "string(base64.decode(data.key)) == 'hi'",
        "sets.contains(status.zones, ['a']) && !sets.intersects(status.zones, ['c']) && sets.equivalent(status.zones, ['b', 'a'])",
        "timestamp(status.at) + duration('1h') > timestamp(status.at)",
        "[1, 2].sum() == 3 && status.zones.exists_one(z, z == 'a') && type(kind) == string",
    ] {
        assert_is(&judged(&rule(json!({"current": expression})), &object), Ready, "Current");
    }
}

#[test]
fn a_rule_can_hold_explain_and_decline() {
    let rule = rule(json!({
        "when": "has(status.shards)", "held": "has(spec.frozen)", "current": "status.shards == 2",
        "available": "status.shards > 0", "message": "string(status.shards) + ' shards'",
    }));
    let held = judged(&rule, &cache("{spec: {frozen: true}, status: {shards: 1, observedGeneration: 1}}"));
    assert_eq!((held.verdict, held.message.as_str(), held.available), (Held, "1 shards", Some(true)));
    assert_is(&judged(&rule, &cache("status: {phase: Running}")), Ready, "Running");
}

/// fluxcd/kustomize-controller#1737.
#[test]
fn a_stale_generation_comes_first_unless_the_rule_opts_out() {
    let (stale, rule) = (cache("status: {observedGeneration: 1}"), rule(json!({"current": true})));
    assert_is(&judged(&rule, &stale), Progressing, "GenerationNotObserved");
    assert_is(&judged(&rule.with(json!({"ignoreObservedGeneration": true})), &stale), Ready, "Current");
}

#[test]
fn a_kinds_rule_beats_its_groups_and_any_rule_beats_the_built_in_one() {
    let rules =
        json!([rule(json!({"current": true})), {"apiVersion": "example.com/v1", "failed": true, "current": false}]);
    assert_eq!(judged(&rules, &cache("{}")).verdict, Ready);
    assert_eq!(judged(&rules, &cache("kind: Queue")).verdict, Failed);
    let ingress = json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "current": true});
    assert_eq!(judged(&ingress, &object("networking.k8s.io/v1", "Ingress", "x")).verdict, Ready);
}

#[test]
fn an_error_in_evaluation_is_unknown_names_its_cause_and_quotes_no_value() {
    let judgement = judged(&rule(json!({"current": "status.redy"})), &cache("status: {ready: true}"));
    assert_is(&judgement, Unknown, "RuleError");
    assert_says(&judgement, "`current` cannot be evaluated: the field `redy` is absent");
    for expression in [
        "data.key",
        "data.key + 1 == 2",
        "data.key > 1",
        "int(data.key) == 1",
        "[1][data.key] == 1",
        "{'a': true}[data.key]",
    ] {
        let judgement = judged(&rule(json!({"current": expression})), &cache("data: {key: hunter2}"));
        assert_is(&judgement, Unknown, "RuleError");
        assert!(!judgement.message.contains("hunter2"), "{}", judgement.message);
    }
}

/// cozystack/cozystack#4154: a typo must not become a wait until the timeout.
#[test]
fn a_broken_rule_is_refused_at_load_with_its_place() {
    for (fields, expected) in [
        (json!({"current": "status.ready =="}), "rule 2 (Cache), current: line 1, column 16 of the expression"),
        (json!({"current": "status.zones.exist(z, z)"}), "current: there is no function `exist`"),
        (json!({"current": "stauts.ready"}), "did you mean `status`?"),
        (json!({"current": "'yes'"}), "must yield true or false"),
        (json!({"current": true, "faild": "false"}), "rule 2 (Cache), faild: no such field"),
        (json!({"failed": true}), "current: it is required"),
        (json!({"current": true, "apiVersion": "example.com"}), "apiVersion: expected a group and a version"),
        (json!({"current": "true || ".repeat(600) + "true"}), "longer than 4096 bytes"),
    ] {
        let message = refusal(&json!([rule(json!({"current": true})), rule(fields)]));
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal(&stateful_set("pg")).starts_with("the document: expected a rule"));
}

#[test]
fn deep_expressions_are_refused_without_exhausting_the_stack() {
    let nested = |open: &str, close: &str| format!("{}true{}", open.repeat(1000), close.repeat(1000));
    for expression in
        [nested("(", ")"), nested("[", "]"), nested("f(", ")"), nested("", ".a"), nested("", "+1"), nested("a?b:", "")]
    {
        assert!(refusal(&rule(json!({"current": expression}))).contains("current"));
    }
}

#[test]
fn the_deepest_expression_that_loads_can_be_evaluated() {
    let nested = |depth| rule(json!({"current": format!("{}true{}", "bool(".repeat(depth), ")".repeat(depth))}));
    let deepest = (1..100).take_while(|depth| Rules::new().load(&nested(*depth)).is_ok()).last().unwrap();
    assert!((20..40).contains(&deepest), "{deepest}");
    assert_eq!(judged(&nested(deepest), &cache("{}")).verdict, Ready);
}
