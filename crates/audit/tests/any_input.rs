//! Whatever a trace holds, the audit ends with a short report, to which the order of conditions never matters.
//! The seed is fixed, so a failure repeats.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use trueup_audit::{Audit, AuditReport, Code};
use trueup_health::Judge;

/// A state, and whether it is its object's last.
type Event = (Value, bool);

fn config() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn junk() -> impl Strategy<Value = Value> {
    let edges = vec![
        json!(null),
        json!(i64::MIN),
        json!(i64::MAX),
        json!(u64::MAX),
        json!(1e308),
        json!("18446744073709551615"),
        json!("9999-12-30T22:00:00Z"),
        json!("-009999-01-02T01:59:59Z"),
        json!("2026-01-01T00:00:00."),
        json!("2026-01-01T00:00:0é"),
    ];
    let leaf = prop_oneof![4 => select(edges), 1 => any::<String>().prop_map(Value::from)];
    let fields = ["uid", "type", "time", "kind", "metadata", "status", "conditions", "startTime"];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(select(fields.to_vec()), inner, 0..3).prop_map(|fields| json!(fields)),
        ]
    })
}

/// A database that owns a set, which owns a pod and is rolled by a rollout. Each has every field that the audit reads.
fn state(object: usize, version: usize, generation: usize, reason: &str, history: &[&str]) -> Value {
    let types = [
        ("example.com/v1", "Database"),
        ("apps/v1", "StatefulSet"),
        ("v1", "Pod"),
        ("trueup.dev/v1alpha1", "StatefulRollout"),
    ];
    let ((api_version, kind), owner) = (types[object], types[object.saturating_sub(1)]);
    let uid = if kind == "Pod" { version.to_string() } else { kind.into() };
    let (now, earlier) = (format!("2026-01-01T00:{:02}:{:02}Z", version / 60, version % 60), "2025-01-01T00:00:00Z");
    let ready = |reason: &str, time: &str| {
        let status = if reason == "Ready" { "True" } else { "False" };
        json!({"type": "Ready", "status": status, "reason": reason, "lastTransitionTime": time})
    };
    let mut conditions =
        vec![ready(reason, &now), json!({"type": "Available", "status": "True", "lastProbeTime": now})];
    conditions.extend(history.iter().map(|reason| ready(reason, earlier)));
    json!({
        "apiVersion": api_version, "kind": kind,
        "metadata": {
            "name": "x", "uid": uid, "generation": generation, "resourceVersion": version.to_string(),
            "creationTimestamp": earlier, "managedFields": [{"time": now}],
            "labels": {"controller-revision-hash": "a"},
            "annotations": {"status": r#"{"pending_restart_reason": {}}"#},
            "ownerReferences": [{"apiVersion": owner.0, "kind": owner.1, "name": "x", "uid": owner.1}],
        },
        "spec": {"replicas": 3, "containers": [{"image": "pg"}]},
        "status": {
            "observedGeneration": generation, "replicas": 3, "updatedReplicas": 3, "startTime": 1_800_000_000 + version,
            "readyReplicas": if reason == "Ready" { 3 } else { 2 },
            "statefulSets": [{"name": "x", "uid": "StatefulSet", "generation": 1, "updateRevision": "a"}],
            "journal": {"steps": [{"motives": [{"cause": "Outdated"}]}]},
            "conditions": conditions,
        },
    })
}

/// Each object stays as it is for a few states, since several findings need that.
fn sound_trace() -> impl Strategy<Value = Vec<Event>> {
    let reason = || select(vec!["Ready", "Ready", "Ready", "Updating", "Updating", "Degraded"]);
    let spell = (select(vec![0, 0, 0, 1, 2, 3]), reason(), select(vec![1, 1, 1, 4]), prop::bool::weighted(0.1));
    let history = prop::collection::vec(reason(), 0..3);
    (prop::collection::vec(spell, 0..20), history, prop::bool::weighted(0.2)).prop_map(
        |(spells, history, is_deleted)| {
            let (mut trace, mut generation) = (Vec::new(), 1);
            for (object, reason, length, is_edited) in spells {
                generation += usize::from(is_edited);
                for _ in 0..length {
                    trace.push((state(object, trace.len(), generation, reason, &history), false));
                }
            }
            trace.last_mut().into_iter().for_each(|last| last.1 = is_deleted);
            trace
        },
    )
}

fn damaged_trace() -> impl Strategy<Value = Vec<Event>> {
    let damage = prop::collection::vec((any::<Index>(), any::<Index>(), junk()), 1..12);
    (sound_trace(), damage, junk()).prop_map(|(mut trace, damage, stray)| {
        trace.push((stray, false));
        for (which, place, junk) in damage {
            let (state, _) = which.get_mut(&mut trace);
            *state.pointer_mut(place.get(&places(state)).as_str()).unwrap() = junk;
        }
        trace
    })
}

/// The JSON pointer of each value, the whole included.
fn places(value: &Value) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, child)| (key.clone(), child));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, child)| (index.to_string(), child));
    let within = |(key, child): (String, &Value)| places(child).into_iter().map(move |place| format!("/{key}{place}"));
    [String::new()].into_iter().chain(fields.chain(items).flat_map(within)).collect()
}

fn report(trace: &[Event]) -> AuditReport {
    let mut audit = Audit::new(Judge::new());
    for (state, deleted) in trace {
        audit.observe(state, *deleted);
    }
    audit.report()
}

/// Otherwise the properties would hold of empty reports, and prove little.
#[test]
fn damaged_traces_reach_every_finding() {
    let (mut runner, traces) = (TestRunner::new(config()), damaged_trace());
    let reports = (0..200).map(|_| report(&traces.new_tree(&mut runner).unwrap().current()));
    let codes: BTreeSet<Code> = reports.flat_map(|report| report.findings).map(|finding| finding.code).collect();
    let all = [Code::ReadyFlaps, Code::StaleReady, Code::ReadyWhileRolling, Code::StatusChurn, Code::ReplacementLoop];
    assert_eq!(codes, all.into());
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_trace_gets_a_short_repeatable_report(trace in damaged_trace()) {
        let first = report(&trace);
        prop_assert!(first.findings.iter().all(|finding| (2..=7).contains(&finding.timeline.len())));
        prop_assert_eq!(first, report(&trace));
    }

    /// Each state gets an order of its own, as from a controller that keeps its conditions in a map.
    #[test]
    fn the_order_of_conditions_never_matters(
        trace in prop_oneof![sound_trace(), damaged_trace()],
        mut chance in Just(()).prop_perturb(|(), chance| chance),
    ) {
        let mut shuffled = trace.clone();
        for (state, _) in &mut shuffled {
            if let Some(Value::Array(conditions)) = state.pointer_mut("/status/conditions") {
                conditions.sort_by_cached_key(|_| chance.next_u32());
            }
        }
        prop_assert_eq!(report(&trace), report(&shuffled));
    }
}
