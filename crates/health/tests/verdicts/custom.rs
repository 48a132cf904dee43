use serde_json::{Value, json};
use trueup_health::Judgement;
use trueup_health::Verdict::{self, Failed, Held, Progressing, Ready, Unknown};

use crate::fixtures::*;

fn cache(patch: &str) -> Value {
    object("example.com/v1", "Cache", "c").with(yaml(patch))
}

/// Conditions written as `Type=Status/Reason@generation~age`, with the age in seconds.
pub fn conditions(short: &str) -> Vec<Value> {
    let parse = |short: &str| {
        let (short, age) =
            short.split_once('~').map_or((short, json!({})), |(short, n)| (short, since(n.parse().unwrap())));
        let (short, generation) =
            short.split_once('@').map_or((short, None), |(short, n)| (short, n.parse::<i64>().ok()));
        let (name, rest) = short.split_once('=').unwrap();
        let (status, reason) = rest.split_once('/').unwrap_or((rest, ""));
        condition(name, status, reason).with(json!({"observedGeneration": generation})).with(age)
    };
    short.split(' ').map(parse).collect()
}

fn by_conditions(short: &str) -> Judgement {
    judge(&cache("{}").with(json!({"status": {"conditions": conditions(short)}})), &[])
}

#[track_caller]
fn check(rows: &[(&str, Verdict)]) {
    for (patch, verdict) in rows {
        let judgement = judge(&cache(patch), &[]);
        assert_eq!(judgement.verdict, *verdict, "{patch}: {}", judgement.message);
    }
}

pub fn definition(version: Value) -> Value {
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "caches.example.com").with(json!({
        "metadata": {"namespace": null},
        "spec": {"group": "example.com", "names": {"kind": "Cache"}, "versions": [json!({"name": "v1"}).with(version)]},
    }))
}

/// fluxcd/kustomize-controller#387, strimzi/strimzi-kafka-operator#9278.
#[test]
fn silence_is_success_only_for_a_kind_that_has_no_status() {
    let silent = cache("{}");
    for declared in
        [json!({"subresources": {"status": {}}}), yaml("schema: {openAPIV3Schema: {properties: {status: {}}}}")]
    {
        assert_is(&judge_live(&silent, &[definition(declared)]), Unknown, "NoStatus");
    }
    assert_is(&judge_live(&silent, &[definition(json!({}))]), Ready, "Exists");
    assert_says(&judge(&silent, &[]), "{apiVersion: example.com/v1, kind: Cache, current: true}");
    assert_is(&judge(&cache("status: {observedGeneration: 2, clusterId: abc}"), &[]), Unknown, "NoRule");
}

#[test]
fn conditions_are_read_by_their_polarity() {
    for (short, verdict) in [
        ("Ready=True", Ready),
        ("Available=True Degraded=False Progressing=False Upgradeable=False", Ready),
        ("Available=True Progressing=True/NewReplicaSetAvailable", Ready),
        ("Ready=True Active=False/ScalerNotActive Warning=True/UnknownFields", Ready),
        ("DatabaseReady=True BackupReady=False/BackupDisabled", Ready),
        ("Available=True Progressing=True/ReplicaSetUpdated", Progressing),
        ("Ready=True Reconciling=True", Progressing),
        ("Ready=True Degraded=True", Progressing),
        ("DatabaseReady=True ProxyReady=False", Progressing),
        ("NotReady=True", Progressing),
        ("Synced=True/ReconcileSuccess", Progressing),
        ("Ready=False Reconciling=True FetchFailed=True", Progressing),
        ("Ready=False/Paused", Held),
        ("Ready=False ReconciliationPaused=True", Held),
        ("Ready=False Stalled=True", Failed),
        ("Succeeded=False/BuildFailed", Failed),
        ("Complete=True/JobFailed", Failed),
        ("Available=True Progressing=False/ProgressDeadlineExceeded", Failed),
        ("Initialized=True Scheduled=True", Unknown),
        ("Degraded=False", Unknown),
    ] {
        assert_eq!(by_conditions(short).verdict, verdict, "{short}");
    }
}

/// crossplane/docs#1023.
#[test]
fn a_later_failure_is_not_hidden_by_ready() {
    for short in ["Ready=True Synced=False/ReconcileError", "Synced=False/ReconcileError Ready=True"] {
        assert_is(&by_conditions(short), Progressing, "ReconcileError");
    }
}

/// argoproj/argo-cd#28522, pipe-cd/pipecd#388.
#[test]
fn ready_false_alone_is_not_final() {
    assert_is(&by_conditions("Ready=False/HPAMetricsUnavailable"), Progressing, "HPAMetricsUnavailable");
    assert_is(&by_conditions("Ready=False/UpgradeFailed"), Progressing, "UpgradeFailed");
}

/// kedacore/http-add-on#1390.
#[test]
fn of_duplicate_conditions_the_latest_wins() {
    let judgement = by_conditions("Ready=Unknown Ready=True Ready=True");
    assert_eq!(judgement.verdict, Ready);
    assert_says(&judgement, "several Ready conditions");
    for (true_since, verdict) in [(5, Ready), (50, Progressing), (10, Progressing)] {
        let both =
            [condition("Ready", "True", "").with(since(true_since)), condition("Ready", "False", "").with(since(10))];
        assert_eq!(judge(&cache("{}").with(json!({"status": {"conditions": both}})), &[]).verdict, verdict);
    }
}

/// kubernetes/kubectl#1414.
#[test]
fn a_stale_status_neither_passes_nor_fails_and_says_why() {
    for short in ["Ready=True@1", "Ready=False@1 Stalled=True@1", "Accepted=True@2 Programmed=True@1"] {
        let judgement = by_conditions(short);
        assert_is(&judgement, Progressing, "GenerationNotObserved");
        assert_says(&judgement, "describes generation 1, and the spec is at 2");
    }
    assert_eq!(by_conditions("Ready=True@2 Released=True@1 InstallFailed=True@1").verdict, Ready);
    check(&[("status: {observedGeneration: 1, phase: Ready}", Progressing)]);
}

/// helm/helm#32615.
#[test]
fn a_generation_may_be_a_string_and_a_hash_is_none() {
    for (observed, verdict, unproven) in
        [("2", Ready, false), ("1", Progressing, false), ("7bcdbf7bd9", Ready, true), ("8575574967", Ready, true)]
    {
        let judgement = judge(&cache(&format!("status: {{phase: Healthy, observedGeneration: '{observed}'}}")), &[]);
        assert_eq!((judgement.verdict, judgement.freshness_unproven), (verdict, unproven), "{observed}");
    }
}

/// helm/helm#12847.
#[test]
fn without_a_generation_freshness_is_unproven() {
    assert!(by_conditions("Ready=True").freshness_unproven);
    assert!(!by_conditions("Ready=True@2").freshness_unproven);
}

/// argoproj/argo-cd#27900.
#[test]
fn nested_conditions_count_with_their_generations() {
    let policy = |second: &str| {
        let ancestors = json!([{"conditions": conditions("Accepted=True@2")}, {"conditions": conditions(second)}]);
        judge(&cache("{}").with(json!({"status": {"ancestors": ancestors}})), &[])
    };
    assert_eq!(policy("Accepted=True@2").verdict, Ready);
    assert_is(&policy("Accepted=True@1"), Progressing, "GenerationNotObserved");
    assert_is(&policy("Accepted=False/Invalid@2"), Failed, "Invalid");
    assert_says(&policy("Accepted=False/Invalid@2"), "in ancestors[1]");
}

#[test]
fn state_words_flags_and_errors() {
    check(&[
        ("status: {phase: Running}", Ready),
        ("status: Running", Ready),
        ("status: {health: {status: Healthy}}", Ready),
        ("status: {certificateStatus: Active}", Ready),
        ("status: {ready: true, lastBackupStatus: Failed}", Ready),
        ("status: {phase: Ready, health: red}", Progressing),
        ("status: {phase: Ready, proxy: {state: initializing}}", Progressing),
        ("status: {phase: Ready, error: 'no route'}", Progressing),
        ("status: {phase: Defragmenting}", Progressing),
        ("status: {ready: false}", Progressing),
        ("status: {state: PAUSED}", Held),
        ("status: {state: ConfigError}", Failed),
        ("status: {ready: true, failureMessage: gone}", Failed),
        ("status: {phase: Purple, replicas: 1, readyReplicas: 1}", Unknown),
        ("status: {proxy: {state: ready}}", Unknown),
        ("{kind: Backup, status: {phase: Running}}", Progressing),
        ("{kind: Backup, status: {phase: Completed, attempts: [{phase: Failed}]}}", Ready),
    ]);
}

#[test]
fn a_pause_holds_though_the_controller_no_longer_observes() {
    check(&[
        ("{spec: {suspend: true}, status: {observedGeneration: 1, phase: Ready}}", Held),
        ("{metadata: {annotations: {crossplane.io/paused: 'true'}}, status: {phase: Ready}}", Held),
        (
            "{spec: {paused: false}, metadata: {annotations: {crossplane.io/paused: 'false'}}, status: {phase: Ready}}",
            Ready,
        ),
    ]);
}

#[test]
fn counters_can_prove_ready_and_can_refute_it() {
    check(&[
        ("{spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 3}}", Ready),
        ("{spec: {replicas: 2, shards: 2}, status: {replicas: 4, availableReplicas: 4}}", Ready),
        ("{spec: {replicas: 3}, status: {phase: Ready, readyReplicas: 3, updatedReplicas: 1}}", Progressing),
        ("{spec: {replicas: 3}, status: {phase: Ready, readyReplicas: 2}}", Progressing),
        ("{spec: {replicas: 3}, status: {replicas: 5, readyReplicas: 5}}", Progressing),
        ("{spec: {replicas: 3}, status: {replicas: 3}}", Unknown),
        ("{spec: {replicas: 5}, status: {phase: Ready, replicas: 3}}", Progressing),
        ("{spec: {replicas: 1}, status: {readyReplicas: 1, currentRevision: a, updateRevision: b}}", Progressing),
        ("{spec: {replicas: 1}, status: {readyReplicas: 1, currentRevision: b, updateRevision: b}}", Ready),
        ("status: {phase: Running, ready: 1/3}", Progressing),
        ("status: {phase: Running, ready: 3/3}", Ready),
    ]);
}

#[test]
fn an_operators_claim_does_not_outweigh_the_workloads_that_it_owns() {
    let owner = cache("status: {observedGeneration: 2, phase: Ready}");
    let done = stateful_set("pg").with(owned_by(&owner));
    let rolling = done.clone().with(json!({"status": {"updatedReplicas": 1}}));
    assert_eq!(judge(&owner, std::slice::from_ref(&done)).verdict, Ready);
    for set in [rolling.clone(), rolling.clone().with(on_delete())] {
        let judgement = judge(&owner, &[set]);
        assert_is(&judgement, Progressing, "WorkloadNotReady");
        assert_eq!(judgement.causes[0].kind, "StatefulSet");
    }
    let cluster_scoped = owner.clone().with(json!({"metadata": {"namespace": null}}));
    assert_is(&judge(&cluster_scoped, &[rolling]), Progressing, "WorkloadNotReady");

    let crashing = [pod_of(&done, 0, "new").with(crashing(3)), done];
    assert_is(&judge(&owner, &crashing), Failed, "CrashLoopBackOff");
    let corrected = owner.with(json!({"metadata": {"generation": 3}}));
    assert_is(&judge(&corrected, &crashing), Progressing, "GenerationNotObserved");
}

#[test]
fn a_controllers_message_becomes_one_printable_line() {
    let message = format!("first\n  second\u{1b}[2J{}", "é".repeat(5000));
    let judgement = judge(&cache("status: {phase: Failed}").with(json!({"status": {"message": message}})), &[]);
    assert!(judgement.message.starts_with("phase is Failed; first second [2J") && judgement.message.len() < 1100);
}
