//! The generic rule's conventions, by the kind of fault that each prevents, and on the shapes of real operators.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use trueup_health::Verdict::{self, Failed, Held, Progressing, Ready, Unknown};

use crate::custom::{conditions, definition};
use crate::fixtures::*;

/// An object of this kind from its status, which may bring a `spec`, and conditions in short.
fn with_status(kind: &str, mut status: Value) -> Value {
    fn expand(value: &mut Value) {
        if let Some(short) = value["conditions"].as_str() {
            value["conditions"] = conditions(short).into();
        }
        match value {
            Value::Object(fields) => fields.values_mut().for_each(expand),
            Value::Array(items) => items.iter_mut().for_each(expand),
            _ => {}
        }
    }
    expand(&mut status);
    let spec = status.as_object_mut().unwrap().remove("spec");
    object("example.com/v1", kind, "c").with(json!({"spec": spec, "status": status}))
}

fn fault(kind: &str, verdict: Verdict, status: &Value, evidence: &[Value]) -> Option<String> {
    let got = judge(&with_status(kind, status.clone()), evidence);
    (got.verdict != verdict).then(|| format!("{kind} {status} is {}, not {verdict}: {}", got.verdict, got.message))
}

#[track_caller]
fn check_with(evidence: &[Value], rows: &[(Verdict, &str)]) {
    let fault =
        |(verdict, status): &(Verdict, &str)| fault("Cache", *verdict, &yaml(&format!("{{{status}}}")), evidence);
    let faults: Vec<_> = rows.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn check(rows: &[(Verdict, &str)]) {
    check_with(&[], rows);
}

fn declaring(status: &str) -> [Value; 1] {
    let schema = json!({"openAPIV3Schema": {"properties": {"status": yaml(status)}}});
    [definition(json!({"subresources": {"status": {}}, "schema": schema}))]
}

#[test]
fn operators_are_read_with_no_rule_of_their_own() {
    let kinds: BTreeMap<String, Vec<BTreeMap<Verdict, Value>>> =
        serde_json::from_value(yaml(include_str!("operators.yaml"))).unwrap();
    let rows = kinds.iter().flat_map(|(kind, rows)| rows.iter().flatten().map(move |row| (kind, row)));
    let faults: Vec<_> = rows.filter_map(|(kind, (verdict, status))| fault(kind, *verdict, status, &[])).collect();
    assert!(kinds.len() > 50 && faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn ready_does_not_outweigh_what_says_that_the_spec_is_not_in_effect() {
    check(&[
        (Progressing, "conditions: Ready=True ConfigApplied=False"),
        (Progressing, "conditions: Ready=True WorkersReady=False"),
        (Progressing, "conditions: Ready=True ProxyAvailable=False/MinimumReplicasUnavailable"),
        (Progressing, "conditions: Ready=True CertificateIssued=Unknown/Pending"),
        (Progressing, "conditions: Ready=True RestartRequired=True"),
        (Progressing, "conditions: Ready=True RolledBack=True"),
        (Progressing, "conditions: Ready=True/PartiallyReady"),
        (Progressing, "conditions: Ready=True, syncStatus: OutOfSync"),
        (Progressing, "conditions: Ready=True, shards: [{name: a, phase: Pending}]"),
        (Progressing, "conditions: Ready=True, workers: {replicas: 3, readyReplicas: 2}"),
        (Progressing, "conditions: Ready=True ConfigApplied=False/SkippedAfterFailure"),
        (Ready, "conditions: Ready=True DefaultCNIConfigured=False/SkipUpgrades"),
        (Progressing, "phase: Running, conditions: [{type: Update, status: InProgress}]"),
        (Ready, "conditions: Ready=True BackupReady=False/NotConfigured MetricsAvailable=False/NotInstalled"),
        (Ready, "conditions: Ready=True LastBackupSucceeded=False/Failed LiveMigratable=False/DiskError"),
        (Ready, "conditions: Ready=True, proxy: {state: NotInstalled}, backupState: Disabled, active: false"),
        (Ready, "conditions: Available=True UpgradeAvailable=False FailureDomainsReady=True, active: false"),
    ]);
}

#[test]
fn staleness_is_found_outside_observed_generation() {
    check(&[
        (Progressing, "phase: Ready, lastReconciledGeneration: 1"),
        (Progressing, "phase: Ready, observedGeneration: 2, appliedGeneration: 1"),
        (Progressing, "phase: Ready, currentVersion: v1.2.9, spec: {version: 1.3.0}"),
        (Progressing, "phase: Ready, image: 'mirror/db:1.2', spec: {image: 'db:1.3'}"),
        (Progressing, "phase: Ready, generations: {reconciled: 1}"),
        (Progressing, "phase: Ready, currentPrimary: a, targetPrimary: b"),
        (Ready, "phase: Ready, lastReconciledGeneration: 2, keyGeneration: 1, generation: 1700000000"),
        (Ready, "phase: Ready, version: 8.0.21-12, spec: {version: '8.0'}"),
        (Ready, "phase: Ready, version: 8.0.21, spec: {version: latest}"),
        (Ready, "phase: Ready, image: 'db@sha256:12.34', spec: {image: 'db:1.3'}"),
        (Ready, "phase: Ready, sets: [{name: a, observedGeneration: 1}]"),
    ]);
    let fresh = with_status("Cache", yaml("{phase: Ready, lastReconciledGeneration: 2}"));
    assert!(!judge(&fresh, &[]).freshness_unproven);
}

#[test]
fn every_item_of_the_spec_needs_its_answer() {
    check(&[
        (Progressing, "phase: Ready, pools: [{name: a, state: Ready}], spec: {pools: [{name: a}, {name: b}]}"),
        (Progressing, "phase: Ready, poolStatuses: {a: {ready: true}}, spec: {pools: [{name: a}, {name: b}]}"),
        (
            Ready,
            "phase: Ready, pools: [{name: a, state: Ready}], spec: {pools: [{name: a}, {name: b, enabled: false}]}",
        ),
        (Ready, "phase: Ready, pools: [{name: c-a, state: Ready}], spec: {pools: [{name: a}]}"),
        (Ready, "phase: Ready, pools: [{name: a, address: x}], spec: {pools: [{name: a}, {name: b}]}"),
        (
            Ready,
            "parents: [{parentRef: {name: a, namespace: db}, conditions: Accepted=True@2}],
             spec: {parentRefs: [{name: a}]}",
        ),
        (
            Progressing,
            "parents: [{parentRef: {name: a, namespace: other}, conditions: Accepted=True@2}],
             spec: {parentRefs: [{name: a}]}",
        ),
    ]);
}

#[test]
fn leftovers_do_not_block_what_is_done() {
    check(&[
        (Ready, "conditions: Available=True@2 ConfigError=True@1"),
        (Ready, "conditions: SyncFailed=True~60 SyncSucceeded=True~10"),
        (Ready, "phase: Running, conditions: Progressing=True~60 Complete=True~10"),
        (Ready, "conditions: Ready=True, phases: [{phase: Pending}, {phase: Running}], backups: [{state: Failed}]"),
        (Ready, "conditions: Available=False, readyReplicas: 0, spec: {replicas: 0}"),
        (
            Ready,
            "pools: [{name: a, conditions: Ready=True@2}, {name: b, conditions: Ready=False@1}],
             spec: {pools: [{name: a}]}",
        ),
        (Failed, "conditions: SyncFailed=True~60 BackupSucceeded=True~10"),
        (Held, "phase: Deployed, conditions: Paused=True@2~60 ChildHealthy=True@2~10"),
        (Progressing, "phase: Running, conditions: Fallback=True~60 Ready=True~10"),
        (
            Progressing,
            "phase: Ready, pools: [{name: a, state: Ready}, {name: b, state: Draining}], spec: {pools: [{name: a}]}",
        ),
    ]);
    let ended = yaml("{phase: Succeeded, conditions: Ready=False/PodCompleted, replicas: 1, readyReplicas: 0}");
    assert_eq!(fault("Backup", Ready, &ended, &[]).or(fault("Cache", Progressing, &ended, &[])), None);
}

#[test]
fn a_final_failure_fails_and_a_wait_for_a_person_holds() {
    check(&[
        (Failed, "conditions: Ready=True Terminal=True"),
        (Failed, "conditions: Ready=False/RetriesExceeded"),
        (Failed, "conditions: Ready=False/InvalidSpec"),
        (Failed, "conditions: Available=False Degraded=True/ProgressDeadlineExceeded"),
        (Failed, "phase: RolledBack"),
        (Progressing, "conditions: Ready=False/ContextDeadlineExceeded"),
        (Progressing, "conditions: Error=True/RetryableError"),
        (Progressing, "phase: FailedWillRetry"),
        (Held, "phase: AwaitingApproval"),
        (Held, "conditions: Ready=False/ManualInterventionRequired"),
        (Held, "conditions: Ready=True UpgradePending=True/RequiresApproval"),
    ]);
}

#[test]
fn a_status_with_no_conditions_and_no_phase_can_still_be_read() {
    check(&[
        (Ready, "synced: true"),
        (Ready, "ready: 3/3"),
        (Ready, "health: {available: true, healthy: true}"),
        (Ready, "nodes: {a: {ok: true}, b: {ok: true}}"),
        (Ready, "conditions: {ready: {type: Ready, status: 'True'}}"),
        (Ready, "loadBalancer: {ingress: [{ip: 10.0.0.1}]}"),
        (Ready, "message: Healthy"),
        (Ready, "availableNodes: 2, spec: {count: 2}"),
        (Progressing, "nodes: {a: {ok: true}, b: {error: refused}}"),
        (Unknown, "nodes: [{state: Ready}, {state: Purple}]"),
        (Unknown, "message: the disk was attached"),
        (Unknown, "conditions: PreflightChecksPassed=True"),
        (Unknown, "total: 250, available: 3"),
    ]);
    assert_eq!(fault("Backup", Unknown, &json!({"active": true}), &[]), None);
}

#[test]
fn a_definition_tells_that_a_status_will_never_report_health() {
    check_with(&declaring("{type: object}"), &[(Ready, "")]);
    check_with(&declaring("{type: object, x-kubernetes-preserve-unknown-fields: true}"), &[(Unknown, "")]);
    let generation = "observedGeneration: {type: integer}";
    check_with(
        &declaring(&format!("{{type: object, properties: {{{generation}, id: {{type: string}}}}}}")),
        &[(Unknown, ""), (Progressing, "observedGeneration: 1"), (Ready, "observedGeneration: 2")],
    );
    for field in ["conditions: {type: array}", "phase: {type: string}", "error: {type: string}"] {
        let declared = declaring(&format!("{{type: object, properties: {{{generation}, {field}}}}}"));
        check_with(&declared, &[(Unknown, "observedGeneration: 2")]);
    }
}

#[test]
fn a_count_of_ready_replicas_that_is_left_out_is_zero_if_the_kind_has_one() {
    let running = "phase: Running, replicas: 3, spec: {replicas: 3}";
    let declared = declaring("{type: object, properties: {readyReplicas: {type: integer}}}");
    check_with(&declared, &[(Progressing, running), (Ready, "phase: Running, spec: {replicas: 0}")]);
    check_with(&declaring("{type: object, properties: {replicas: {type: integer}}}"), &[(Ready, running)]);
    check(&[(Progressing, &format!("{running}, updatedReplicas: 3"))]);
}

/// At this size, work that grew with the square would take hours.
#[test]
fn work_grows_in_step_with_conditions_parts_and_keys() {
    const COUNT: usize = 50_000;
    let long = "x".repeat(COUNT * 100);
    let list = |item: &dyn Fn(usize) -> Value| (0..COUNT).map(item).collect::<Value>();
    let map =
        |ending: &str, value: Value| (0..COUNT).map(|at| (format!("k{at}{ending}"), value.clone())).collect::<Value>();
    let named = list(&|at| json!({"name": format!("p{at}"), "state": "Ready"}));
    let mut under_a_long_key = json!({"message": long, "phase": "Ready"});
    under_a_long_key[&long] = list(&|_| json!({"state": "Failed", "error": "no", "replicas": 1, "readyReplicas": 0}));
    for (verdict, status) in [
        (Failed, json!({"conditions": list(&|at| condition(&format!("Part{at}Error"), "True", "").with(since(9)))})),
        (Ready, json!({"conditions": list(&|at| condition("Ready", "True", "").with(json!({"message": at})))})),
        (Ready, json!({"pools": named, "spec": {"pools": named}})),
        (Progressing, map("Status", json!("Pending")).with(json!({"message": long}))),
        (Progressing, under_a_long_key),
    ] {
        assert_eq!(judge(&with_status("Cache", status), &[]).verdict, verdict);
    }
}
