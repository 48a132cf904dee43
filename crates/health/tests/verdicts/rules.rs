use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Held, Progressing, Ready, Unknown};
use trueup_health::{Evidence, Judge, Judgement, Rules};

use crate::fixtures::*;

pub fn rule(fields: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Cache"}).with(fields)
}

pub fn cache(patch: &str) -> Value {
    object("example.com/v1beta1", "Cache", "c").with(yaml(patch))
}

pub fn judged(document: &Value, object: &Value) -> Judgement {
    let mut rules = Rules::new();
    rules.load(document).unwrap();
    Judge::new().with_rules(rules).judge(object, &Evidence::new(), NOW)
}

pub fn refusal(document: &Value) -> String {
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
        "status.zones.first().value() == 'a' && status.zones.last() == optional.of('b') && ![].last().hasValue()",
        "status.zones.filter(z, z == 'c').first().orValue('none') == 'none'",
        "optional.unwrap([status.?absent, status.?replicas]) == [2] && [status.?zones].unwrapOpt() == [['a', 'b']]",
        "[1].all(a, [2].all(b, [3].all(c, [4].all(d, a + b + c + d == 10))))",
        "['a', 'b'] == status.zones && status.zones != ['a'] && {'key': 'aGk='} == data && data != {'key': ''}",
        "status.zones in [['a', 'b']] && 'b' in status.zones && 'key' in data && !('other' in data)",
        "status.zones + ['c'] == ['a'] + ['b', 'c'] && (['c'] + status.zones)[1] == status.zones[0]",
        "type(status) == map && type(status.zones) == list && size(data) == 1 && data.map(k, k) == ['key']",
        "status.zones.join('-').replace('-', '+').indexOf('+') == 1 && '%s'.format([status.zones]) == '[a, b]'",
        "matches(kind, '(?i)^[a-c]+HE$') && kind.matches('^C' + status.zones[0]) && kind.matches('^\\\\w{1,63}$')",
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
        (json!({"current": true, "apiVersion": "example.*/v1"}), "apiVersion: a wildcard can only begin a group"),
        (json!({"current": true, "kind": []}), "kind: expected a kind's name, or a list"),
        (json!({"current": "kind.matches('(')"}), "current: the pattern `(` is invalid"),
        (json!({"current": "true || ".repeat(600) + "true"}), "longer than 4096 bytes"),
    ] {
        let message = refusal(&json!([rule(json!({"current": true})), rule(fields)]));
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal(&stateful_set("pg")).starts_with("the document: expected a rule"));
}

#[test]
fn deep_expressions_are_refused_plainly_and_without_exhausting_the_stack() {
    for depth in [34, 800] {
        for (open, close) in [("(", ")"), ("[", "]"), ("dyn(", ")"), ("", ".a"), ("", "+1"), ("a?b:", "")] {
            let expression = format!("{}true{}", open.repeat(depth), close.repeat(depth));
            let message = refusal(&rule(json!({"current": expression})));
            assert_eq!(message, "rule 1 (Cache), current: the expression is nested more than 32 deep", "{open}{close}");
        }
    }
}

#[test]
fn the_deepest_expression_that_loads_can_be_evaluated() {
    for (open, close) in [("string(", ")"), ("", ".replace('a', 'a')")] {
        let nested =
            |depth| rule(json!({"current": format!("{}'a'{} == 'a'", open.repeat(depth), close.repeat(depth))}));
        let deepest = (1..100).take_while(|depth| Rules::new().load(&nested(*depth)).is_ok()).last().unwrap();
        assert!((20..40).contains(&deepest), "{deepest}");
        assert_eq!(judged(&nested(deepest), &cache("{}")).verdict, Ready);
    }
}

#[test]
fn the_closest_rule_is_tried_first_and_passes_on_what_it_declines() {
    let named = |name: &str, api_version: &str, kind: Value| {
        let when = format!("!('{name}' in spec.declined)");
        json!({"apiVersion": api_version, "kind": kind, "when": when, "current": true, "reason": format!("'{name}'")})
    };
    let rules = json!([
        named("Earlier", "a.example.com/v1", json!("Cache")),
        named("Later", "a.example.com/v1", json!(["Queue", "Cache"])),
        named("Group", "a.example.com/v1", Value::Null),
        named("WildKind", "*.example.com/v1", json!("Cache")),
        named("Wild", "*.example.com/v1", Value::Null),
        named("Wilder", "*.com/v1", json!("Cache")),
        named("Never", "*.a.example.com/v1", json!("Cache")),
    ]);
    let order = ["Later", "Earlier", "Group", "WildKind", "Wild", "Wilder", "NoStatus"];
    for (tried, expected) in order.iter().enumerate() {
        let object = object("a.example.com/v1", "Cache", "c").with(json!({"spec": {"declined": order[..tried]}}));
        assert_eq!(judged(&rules, &object).reason, *expected);
    }
}

#[test]
fn a_condition_is_the_latest_of_its_type_and_has_every_field() {
    let object = cache(
        "status:
           conditions:
           - {type: Ready, status: 'True', lastTransitionTime: '2020-01-02T00:00:00Z', observedGeneration: '2'}
           - {type: Ready, status: 'False', lastTransitionTime: '2020-01-01T00:00:00Z', reason: Old}
           - {type: Warm, status: false, message: null}
           parents: [{conditions: [{type: Accepted, status: 'true'}]}, {conditions: null}]",
    );
    for expression in [
        "status.isTrue('Ready') && !status.isFalse('Ready') && status.isFalse('Warm')",
        "!status.isTrue('Absent') && !status.isFalse('Absent') && !status.?absent.isTrue('Ready')",
        "status.condition('Ready').reason == '' && status.condition('Ready').observedGeneration == 2",
        "status.condition('Ready').lastTransitionTime == '2020-01-02T00:00:00Z'",
        "status.condition('Warm').status == 'False' && status.condition('Warm').message == ''",
        "spec.condition('A') == {'type': '', 'status': '', 'reason': '', 'message': '', 'severity': '', 'observedGeneration': 0}",
        "status.parents.map(p, p.isTrue('Accepted')) == [true, false]",
    ] {
        assert_is(&judged(&rule(json!({"current": expression})), &object), Ready, "Current");
    }
    assert_is(&judged(&rule(json!({"current": "status.conditions.isTrue('Ready')"})), &object), Unknown, "RuleError");
}

#[test]
fn a_rule_can_say_where_the_generation_is() {
    let rule = rule(json!({"observedGeneration": "status.seen", "current": true}));
    for (seen, verdict, unproven) in [
        (json!(2), Ready, false),
        (json!("2"), Ready, false),
        (json!(1), Progressing, false),
        (json!("1"), Progressing, false),
        (json!(0), Ready, true),
        (json!("5d8f"), Ready, true),
        (json!("58613"), Ready, true),
        (json!([]), Unknown, false),
    ] {
        let judgement = judged(&rule, &cache("{}").with(json!({"status": {"seen": seen, "observedGeneration": 1}})));
        assert_eq!((judgement.verdict, judgement.freshness_unproven), (verdict, unproven), "{seen}");
    }
}

#[test]
fn the_ready_condition_explains_what_the_rule_does_not_if_it_agrees() {
    let object = cache("status: {conditions: [{type: Ready, status: 'False', reason: Cold, message: no shard}]}");
    for (fields, reason, message) in [
        (json!({"current": false}), "Cold", "no shard"),
        (json!({"current": false, "reason": "''", "message": "''"}), "Cold", "no shard"),
        (json!({"current": false, "reason": "'Mine'", "message": "'my own'"}), "Mine", "my own"),
        (json!({"current": false, "reason": "'not a word'"}), "Cold", "no shard"),
        (json!({"current": true}), "Current", "the rule's `current` is true"),
        (
            json!({"current": false, "reason": "status.why"}),
            "Cold",
            "no shard; the rule's `reason` cannot be evaluated: the field `why` is absent",
        ),
    ] {
        let judgement = judged(&rule(fields), &object);
        assert_eq!((judgement.reason.as_str(), judgement.message.as_str()), (reason, message));
    }
}

#[test]
fn an_absent_status_proves_neither_success_nor_failure() {
    for (fields, verdict) in [
        (json!({"current": "!has(status.error)"}), Progressing),
        (json!({"current": "status.?conditions.orValue([]).all(c, c.status == 'True')"}), Progressing),
        (json!({"failed": "!status.isTrue('Valid')", "current": true}), Progressing),
        (json!({"current": true}), Ready),
        (json!({"current": "spec.replicas == 0"}), Ready),
        (json!({"current": "status.isTrue('Ready') || spec.replicas == 0"}), Ready),
        (json!({"when": "size(status) == 0", "failed": "has(status.error)", "current": true}), Ready),
    ] {
        assert_eq!(judged(&rule(fields.clone()), &cache("spec: {replicas: 0}")).verdict, verdict, "{fields}");
    }
    assert_eq!(judged(&rule(json!({"current": "!has(status.error)"})), &cache("status: {shards: 1}")).verdict, Ready);
}
