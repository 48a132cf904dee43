//! Objects recorded on Kubernetes 1.34, 85 seconds after they were created, less their templates and addresses.

use jiff::Timestamp;
use serde_json::Value;
use trueup_health::Judge;
use trueup_health::Verdict::{Failed, Progressing, Ready};

use crate::fixtures::*;

/// 2026-12-25T12:35:35Z
pub const AT: Timestamp = Timestamp::constant(1_798_202_135, 0);

pub fn objects() -> Vec<Value> {
    include_str!("recorded.jsonl").lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn real_failures_are_named() {
    let objects = objects();
    let evidence = objects.iter().collect();
    for (kind, name, verdict, reason, words) in [
        ("StatefulSet", "healthy", Ready, "Complete", "1 of 1"),
        ("StatefulSet", "crash", Failed, "CrashLoopBackOff", "pod crash-0: container app keeps exiting with code 7"),
        ("StatefulSet", "no-binary", Failed, "CrashLoopBackOff", "StartError"),
        ("StatefulSet", "no-volume", Failed, "FailedMount", "secret \"tls\" not found"),
        ("StatefulSet", "no-account", Progressing, "FailedCreate", "serviceaccount \"absent\" not found"),
        ("Deployment", "no-image", Failed, "ImagePullBackOff", "busybox:missing"),
        ("Deployment", "no-secret", Failed, "CreateContainerConfigError", "secret \"absent\" not found"),
        ("Deployment", "refused", Failed, "FailedCreate", "serviceaccount \"absent\" not found"),
        ("Deployment", "too-big", Progressing, "Unschedulable", "Insufficient cpu"),
        ("Deployment", "probe", Progressing, "ReadinessProbeFailed", "qz52f: Readiness probe failed"),
        ("DaemonSet", "init-crash", Failed, "CrashLoopBackOff", "container setup"),
        ("Job", "succeeds", Ready, "Complete", "1 of 1"),
        ("Job", "fails", Failed, "BackoffLimitExceeded", "exited with code 3"),
        ("PersistentVolumeClaim", "unbound", Progressing, "Pending", "\"absent\" not found"),
        ("PodDisruptionBudget", "budget", Ready, "BudgetMet", "healthy pods: 1"),
        ("HorizontalPodAutoscaler", "no-target", Failed, "FailedGetScale", "\"absent\" not found"),
    ] {
        let object =
            objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap();
        let judgement = Judge::new().judge(object, &evidence, AT);
        assert_is(&judgement, verdict, reason);
        assert_says(&judgement, words);
    }
}
