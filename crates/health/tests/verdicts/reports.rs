//! Objects in the shapes of public bug reports. Each file in `reports/` names its report. Verdicts are model-labelled.

use std::fs;

use serde_json::{Value, json};
use trueup_health::Verdict::{self, Failed, Held, Progressing, Ready};
use trueup_health::{Judge, Judgement};

use crate::fixtures::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verdicts/reports");

/// Each file, its verdict, and what the generic rule's message names. With `None`, no convention can tell.
const REPORTS: [(&str, Verdict, Option<&str>); 14] = [
    ("ack-terminal", Failed, Some("the name is not allowed")),
    ("acme-order-state-ready", Progressing, None),
    ("argo-rollout-workloadref-stale", Progressing, Some("generation 4 of its workload")),
    ("capi-cluster-upgrade-pending", Progressing, Some("TopologyReconciled is False")),
    ("cnpg-archiving-broken", Progressing, Some("the archive is not empty")),
    ("crossplane-providerconfig", Ready, None),
    ("externalsecret-stale-version", Progressing, Some("describes generation 3")),
    ("flux-helmrelease-exhausted", Failed, None),
    ("httproute-leftover-parent", Ready, Some("in parents[1]")),
    ("httproute-parent-unreported", Progressing, Some("spec.parentRefs[1], outer")),
    ("kafkaconnector-task-failed", Failed, Some("connectorStatus.tasks[1].state is FAILED")),
    ("keda-fallback", Progressing, Some("Fallback is True")),
    ("knative-revision-deadline", Failed, Some("it never scaled up")),
    ("olm-subscription-approval", Held, Some("InstallPlanPending is True")),
];

/// The first document is the object, and any others are its evidence.
fn judged(name: &str, judge: &Judge, patch: Value) -> Judgement {
    let text = fs::read_to_string(format!("{FOLDER}/{name}.yaml")).unwrap();
    let documents: Vec<Value> =
        serde_saphyr::from_str_multiple_with_options(&text, serde_saphyr::Options::default()).unwrap();
    judge.judge(&documents[0].clone().with(patch), &documents[1..].iter().collect(), NOW)
}

#[test]
fn every_report_gets_its_verdict() {
    assert_eq!(fs::read_dir(FOLDER).unwrap().count(), REPORTS.len());
    let judgements = REPORTS.map(|(name, verdict, _)| (name, verdict, judged(name, &Judge::new(), json!({}))));
    let wrong: Vec<_> = judgements.iter().filter(|(_, verdict, got)| got.verdict != *verdict).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn so_does_the_same_shape_in_a_group_that_has_no_rule() {
    for (name, verdict, words) in REPORTS {
        let Some(words) = words else { continue };
        let judgement = judged(name, &Judge::new(), json!({"apiVersion": "example.com/v1"}));
        // Only its own rule knows that Kafka Connect leaves a failed task as it is.
        let verdict = if name == "kafkaconnector-task-failed" { Progressing } else { verdict };
        assert_eq!(judgement.verdict, verdict, "{name}: {}", judgement.message);
        assert_says(&judgement, words);
    }
}
