//! No JSON makes a verdict panic, and the order of conditions never matters. The seed is fixed, so a failure repeats.
//!
//! JSON that is random throughout is turned away at the door. So most tests here damage sound objects of every kind.

use std::{collections::BTreeSet, sync::LazyLock};

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRng};
use serde_json::{Value, json};
use trueup_health::{Evidence, Judge, Judgement, Manifest, Related};

use crate::{fixtures::yaml, recorded};

/// Each is an object to judge, and then its evidence.
static SCENES: LazyLock<Vec<Vec<Value>>> = LazyLock::new(|| {
    let objects = recorded::objects();
    let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
    let subjects = objects.iter().filter(|o| o["kind"] != "Event" && o["metadata"]["ownerReferences"].is_null());
    let scene = |subject: &Value| {
        let related = objects.iter().filter(|other| *other != subject && name(other).starts_with(&name(subject)));
        [subject].into_iter().chain(related).cloned().collect()
    };
    let written: Vec<Vec<Value>> = serde_json::from_value(yaml(include_str!("specimens.yaml"))).unwrap();
    subjects.map(scene).chain(written).collect()
});

/// Every field name and every word in the scenes.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut words = BTreeSet::new();
    for object in SCENES.iter().flatten() {
        for place in places(object) {
            words.extend(place.rsplit('/').next().map(|field| field.replace("~1", "/")));
            words.extend(object.pointer(&place).unwrap().as_str().filter(|text| !text.contains(' ')).map(Into::into));
        }
    }
    words.into_iter().collect()
});

const CONDITION_TYPES: &str = "Ready Ready Ready Available Progressing Stalled Reconciling Synced Degraded Failed Complete \
    FailureTarget Suspended ReplicaFailure PodScheduled Initialized AbleToScale ScalingActive DisruptionAllowed \
    Established Approved Resizing Accepted Installed Configured ProxyAvailable PodsPlaced";

fn extreme_numbers() -> Vec<Value> {
    vec![json!(-1), json!(i64::MAX), json!(i64::MIN), json!(1e308)]
}

fn extreme_times() -> Vec<Value> {
    vec![json!(Timestamp::MAX), json!(Timestamp::MIN)]
}

fn odd_texts() -> Vec<Value> {
    vec![json!("é\u{1b}\"-9223372036854775808"), json!("pg-9223372036854775807")]
}

/// Values of the wrong type for this field, and extremes of the right one.
fn substitutes(value: &Value) -> Vec<Value> {
    let extremes = match value {
        Value::Number(_) => extreme_numbers(),
        Value::String(text) if text.parse::<Timestamp>().is_ok() => extreme_times(),
        Value::String(_) => odd_texts(),
        Value::Bool(flag) => vec![json!(!flag)],
        _ => Vec::new(),
    };
    [extremes, vec![if value.is_array() { json!({"0": null}) } else { json!([null]) }]].concat()
}

fn any_json() -> impl Strategy<Value = Value> {
    let notable = [extreme_numbers(), extreme_times(), odd_texts(), vec![json!(null), json!(true), json!(u64::MAX)]];
    let word = || select(&WORDS[..]);
    let leaf = prop_oneof![
        4 => select(notable.concat()),
        2 => word().prop_map(Value::from),
        1 => (0..4).prop_map(Value::from),
        1 => any::<String>().prop_map(Value::from),
        1 => Just(json!("€".repeat(400))),
    ];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(word(), inner, 0..5).prop_map(|fields| json!(fields)),
        ]
    })
}

/// Few values for each field, so that conditions of one type often tie in all but one.
fn any_conditions() -> impl Strategy<Value = Vec<Value>> {
    let time = || prop::option::of(select(vec!["2026-12-25T12:30:00Z", "2026-12-25T12:35:30Z"]));
    let reasons = vec!["", "Paused", "FailedCreate", "Unschedulable", "SyncFailed", "ProgressDeadlineExceeded"];
    let fields = [
        ("status", select(vec![json!("True"), json!("False"), json!("Unknown"), json!(null), json!(true)]).boxed()),
        ("reason", select(reasons).prop_map(Value::from).boxed()),
        ("message", select(vec![json!(null), json!("one"), json!("two")]).boxed()),
        ("severity", select(vec![json!(null), json!("Error")]).boxed()),
        ("observedGeneration", select(vec![json!(null), json!(1), json!(2)]).boxed()),
        ("lastTransitionTime", time().prop_map(Value::from).boxed()),
        ("lastUpdateTime", time().prop_map(Value::from).boxed()),
    ];
    let names = fields.each_ref().map(|(name, _)| *name);
    let values = fields.map(|(_, values)| values);
    let types = select(CONDITION_TYPES.split(' ').collect::<Vec<_>>());
    let twins = (types, values.clone(), values, prop::option::of(0..names.len())).prop_map(
        move |(kind, values, others, differs_in)| {
            let first: Value = names.into_iter().zip(values).chain([("type", json!(kind))]).collect();
            let twin = differs_in.map(|field| {
                let mut twin = first.clone();
                twin[names[field]] = others[field].clone();
                twin
            });
            [first].into_iter().chain(twin).collect::<Vec<_>>()
        },
    );
    prop::collection::vec(twins, 0..4).prop_map(|twins| twins.concat())
}

/// The JSON pointer of each value, the whole included.
fn places(value: &Value) -> Vec<String> {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, child)| (key.replace('~', "~0").replace('/', "~1"), child));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, child)| (index.to_string(), child));
    let within = |(key, child): (String, &Value)| places(child).into_iter().map(move |place| format!("/{key}{place}"));
    [String::new()].into_iter().chain(fields.chain(items).flat_map(within)).collect()
}

fn condition_lists(object: &Value) -> Vec<String> {
    places(object).into_iter().filter(|place| place.ends_with("/conditions")).collect()
}

/// Judges as in a cluster, where what is absent counts too.
fn judge(object: &Value, scene: &[Value], now: Timestamp) -> Judgement {
    let mut evidence: Evidence<'_> = scene.iter().collect();
    let text = |field: &str| object[field].as_str().unwrap_or_default();
    for kind in Related::to(text("apiVersion"), text("kind")) {
        evidence.mark_complete(*kind, None);
    }
    let judgement = Judge::new().judge(object, &evidence, now);
    assert!(!judgement.message.is_empty() && !judgement.message.contains(char::is_control), "{object}: {judgement:?}");
    assert!(judgement.recheck_at.is_none_or(|at| at > now), "{object}: {judgement:?}");
    judgement
}

#[test]
fn no_field_of_any_kind_panics_with_a_wrong_type_or_an_extreme() {
    let mut reached = BTreeSet::new();
    for mut scene in SCENES.clone() {
        for at in 0..scene.len() {
            for place in places(&scene[at]) {
                let sound = scene[at].pointer(&place).unwrap().clone();
                for substitute in substitutes(&sound) {
                    *scene[at].pointer_mut(&place).unwrap() = substitute;
                    for object in BTreeSet::from([0, at]) {
                        reached.insert(judge(&scene[object], &scene, recorded::AT).reason);
                    }
                }
                *scene[at].pointer_mut(&place).unwrap() = sound;
            }
        }
    }
    // Each of these lies at the far end of some rule, so damaged objects do get that far.
    let deep = "CrashLoopBackOff ImagePullBackOff FailedMount FailedCreate Unschedulable BackoffLimitExceeded \
        FailedGetScale InsufficientPods Resizing WaitForFirstConsumer AddressPending StatusStale WaitingForPod \
        WorkloadNotReady ReplicasNotReady RuleError Current Exists Terminating";
    let missed: Vec<_> = deep.split(' ').filter(|reason| !reached.contains(*reason)).collect();
    assert!(missed.is_empty(), "{missed:?} are not among {reached:?}");
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_json_panics(scene in select(&SCENES[..]), whole in any_json(), parts in [any_json(), any_json(), any_json()]) {
        let [metadata, spec, status] = parts;
        let (api_version, kind) = (&scene[0]["apiVersion"], &scene[0]["kind"]);
        let typed = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status});
        let objects = [scene, vec![whole, typed]].concat();
        for object in objects.iter().rev().take(2).chain(objects.first()) {
            judge(object, &objects, recorded::AT);
        }
    }

    #[test]
    fn any_object_is_as_its_own_manifest_says_and_no_pair_panics(
        scene in select(&SCENES[..]),
        parts in [any_json(), any_json(), any_json()],
    ) {
        let [spec, other_spec, managers] = parts;
        prop_assert!(Manifest::new(scene[0].clone()).compare(&scene[0], &[]).is_applied());
        let managers = json!([{"manager": "helm", "fieldsV1": {"f:spec": {}}}, managers]);
        let live = json!({"apiVersion": scene[0]["apiVersion"], "metadata": {"managedFields": managers}, "spec": spec});
        for wanted in [scene[0].clone(), json!({"spec": other_spec}), other_spec] {
            let manifest = Manifest::new(wanted);
            let comparison = manifest.compare(&live, std::slice::from_ref(&scene[0]));
            prop_assert!(comparison.is_applied() || comparison.dry_run().is_some());
        }
    }

    /// Some sums overflow only when all their terms are extreme, so every number and time may be replaced at once.
    #[test]
    fn no_mix_of_damage_panics(
        mut scene in select(&SCENES[..]),
        damage in prop::collection::vec((any::<Index>(), any::<Index>(), any_json()), 0..6),
        one_in in select(vec![1, 3, 10]),
        now in select(vec![recorded::AT, recorded::AT, Timestamp::MIN, Timestamp::MAX]),
        mut chance in Just(()).prop_perturb(|(), chance| chance),
    ) {
        for object in &mut scene {
            for place in places(object).into_iter().filter(|place| !place.ends_with("eneration")) {
                let value = object.pointer_mut(&place).unwrap();
                let is_time = value.as_str().is_some_and(|text| text.parse::<Timestamp>().is_ok());
                if (is_time || value.is_number()) && below(&mut chance, one_in) == 0 {
                    let mut extremes = if is_time { extreme_times() } else { extreme_numbers() };
                    *value = extremes.swap_remove(below(&mut chance, extremes.len()));
                }
            }
        }
        for (which, place, value) in damage {
            let object = which.get_mut(&mut scene);
            *object.pointer_mut(place.get(&places(object)).as_str()).unwrap() = value;
        }
        for object in &scene {
            judge(object, &scene, now);
        }
    }

    /// In the object, in its parts and in its evidence.
    #[test]
    fn the_order_of_conditions_never_matters(
        mut listed in select(&SCENES[..]),
        added in any_conditions(),
        keeps_its_own in any::<bool>(),
        mut chance in Just(()).prop_perturb(|(), chance| chance),
    ) {
        if listed[0]["status"].is_object() && listed[0]["status"]["conditions"].is_null() {
            listed[0]["status"]["conditions"] = json!([]);
        }
        let (mut reversed, mut shuffled) = (listed.clone(), listed.clone());
        for at in 0..listed.len() {
            for place in condition_lists(&listed[at]) {
                let own = listed[at].pointer(&place).unwrap().as_array().unwrap().iter().filter(|_| keeps_its_own);
                let mut all: Vec<Value> = own.chain(&added).cloned().collect();
                *listed[at].pointer_mut(&place).unwrap() = json!(all);
                all.reverse();
                *reversed[at].pointer_mut(&place).unwrap() = json!(all);
                all.sort_by_cached_key(|_| chance.next_u32());
                *shuffled[at].pointer_mut(&place).unwrap() = json!(all);
            }
        }
        for at in (0..listed.len()).filter(|at| listed[*at]["kind"] != "Event") {
            let [first, second, third] = [&listed, &reversed, &shuffled].map(|all| judge(&all[at], all, recorded::AT));
            prop_assert_eq!(&first, &second);
            prop_assert_eq!(&first, &third);
        }
    }
}

fn below(chance: &mut TestRng, limit: usize) -> usize {
    chance.next_u32() as usize % limit
}
