//! Without the cost limit, each costly rule here would run for hours or exhaust memory.

use serde_json::{Value, json};
use trueup_health::Rules;
use trueup_health::Verdict::{Ready, Unknown};

use crate::fixtures::*;
use crate::rules::{cache, judged, refusal, rule};

fn sizeable() -> Value {
    let list: Vec<_> = (0..200).collect();
    cache("{}").with(json!({"status": {"list": list, "text": "a".repeat(10_000), "pattern": "(a{99}){99}b"}}))
}

#[track_caller]
fn assert_stopped(document: &Value, object: &Value) {
    let judgement = judged(document, object);
    assert_is(&judgement, Unknown, "RuleError");
    assert_says(&judgement, "it goes over the cost limit");
}

fn chain(start: &str, link: &str, links: usize) -> String {
    format!("size({start}{}) > 0", link.repeat(links))
}

#[test]
fn loops_are_stopped_even_where_cel_forgives_an_error() {
    let loops = "status.list.all(a, status.list.all(b, status.list.all(c, status.list.all(d, d >= 0))))";
    for current in [loops.to_owned(), format!("{loops} || true"), loops.replace("d >= 0", "status.absent")] {
        assert_stopped(&rule(json!({"current": current})), &sizeable());
    }
}

#[test]
fn values_cannot_grow_without_bound() {
    for current in [
        chain("'aaaaaaaaaa'", ".replace('a', 'aaaaaaaaaa')", 12),
        chain("status.text", ".replace('', status.text)", 3),
        chain("status.text", ".split('').join(status.text)", 3),
        chain("[status.text]", ".map(s, s + s + s + s + s + s)", 12),
        chain("[status.list]", ".map(l, l + l + l + l + l + l)", 12),
        chain("[1]", ".map(l, [l, l, l, l, l, l, l, l])", 12),
        chain("[1]", ".map(m, {1: m, 2: m, 3: m, 4: m, 5: m, 6: m})", 12),
        chain("[status]", ".map(s, '%s%s%s%s%s%s'.format([s, s, s, s, s, s]))", 12),
        chain("[b'a']", ".map(b, b + b + b + b + b + b + b + b)", 12),
        chain("status.?text", ".optMap(s, s + s + s + s + s + s + s + s + s + s)", 7).replace(") > 0", ".value()) > 0"),
        format!("size({}'\"'{}) > 0", "strings.quote(".repeat(28), ")".repeat(28)),
    ] {
        assert_stopped(&rule(json!({"current": current})), &sizeable());
    }
}

/// The loop alone is well within the limit.
#[test]
fn what_a_function_reads_is_paid_for() {
    let looped = |test: &str| {
        rule(json!({"current": format!("status.list.all(a, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(b, {test}))")}))
    };
    assert_eq!(judged(&looped("size(status.list) > 0"), &sizeable()).verdict, Ready);
    for test in [
        "status.list == status.list",
        "199 in status.list",
        "sets.equivalent(status.list, status.list)",
        "!sets.intersects(status.list, [-1])",
        "status.list.sum() > 0",
        "!status.text.contains('b')",
        "status.text.indexOf('b') < 0",
        "!'a'.matches(status.pattern)",
        "'%s'.format([status]) != ''",
    ] {
        assert_stopped(&looped(test), &sizeable());
    }
    assert_stopped(&rule(json!({"current": "status.text.matches('(a{99}){99}b')"})), &sizeable());
}

#[test]
fn the_rules_for_an_object_share_one_allowance() {
    let declines = rule(json!({"when": "status.list.exists(a, a < 0)", "current": false}));
    let rules = |count| Value::from([vec![rule(json!({"current": true}))], vec![declines.clone(); count]].concat());
    assert_eq!(judged(&rules(10), &sizeable()).verdict, Ready);
    assert_stopped(&rules(300), &sizeable());
}

#[test]
fn honest_rules_have_room_on_the_largest_objects() {
    let resource = |number| {
        let conditions = [condition("Ready", "True", "Applied")];
        json!({"name": format!("resource-{number}"), "kind": "ConfigMap", "health": "Healthy", "conditions": conditions})
    };
    let object = cache("{}").with(json!({
        "status": {"resources": (0..12_000).map(resource).collect::<Value>()},
    }));
    assert!(object["status"].to_string().len() > 1_500_000);
    let rule = rule(json!({
        "failed": "status.resources.exists(r, r.health in ['Degraded', 'Missing'] || r.isFalse('Ready'))",
        "current": "status.resources.all(r, r.name.matches('^[a-z]+-[0-9]+$'))",
        "message": "status.resources.filter(r, r.health == 'Healthy').map(r, r.kind + '/' + r.name).join(', ')",
    }));
    let judgement = judged(&rule, &object);
    assert_is(&judgement, Ready, "Current");
    assert_says(&judgement, "ConfigMap/resource-0, ");
}

#[test]
fn honest_rules_may_compare_two_lists() {
    let members: Value = (0..150).map(|number| json!({"name": format!("m-{number}"), "ready": true})).collect();
    let object = cache("{}").with(json!({"spec": {"members": members}, "status": {"members": members}}));
    let current = "spec.members.all(wanted, status.members.exists(m, m.name == wanted.name && m.ready))";
    assert_is(&judged(&rule(json!({"current": current})), &object), Ready, "Current");
}

#[test]
fn there_is_a_limit_to_what_is_compiled() {
    let long = rule(json!({"current": format!("kind == '{}'", "a".repeat(4000))}));
    let mut rules = Rules::new();
    let loaded = (0..1000).take_while(|_| rules.load(&long).is_ok()).count();
    assert!((60..66).contains(&loaded), "{loaded}");
    assert!(refusal(&vec![long; 1000].into()).contains("larger in all than the limit of 256 KiB"));

    let folded = rule(json!({"current": format!("kind.matches(r'(?i){}')", r"\p{Any}".repeat(500))}));
    assert!(refusal(&folded).contains("with their patterns compiled"));
}
