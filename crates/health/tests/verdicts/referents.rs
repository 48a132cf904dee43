//! Custom resources whose Ready depends on an object that they name.

use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing, Ready};
use trueup_health::{Evidence, Judge, Related, Rules, Wanted};

use crate::fixtures::*;

fn canary(phase: &str) -> Value {
    object("flagger.app/v1beta1", "Canary", "web").with(json!({
        "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
        "status": {"phase": phase, "lastTransitionTime": "2020-01-02T00:00:00Z"},
    }))
}

/// A Deployment that needs no pod to be Ready.
fn idle(name: &str, template: &str) -> Value {
    object("apps/v1", "Deployment", name)
        .with(json!({"spec": {"replicas": 0, "template": yaml(template)}, "status": {"observedGeneration": 2}}))
}

fn target() -> Value {
    idle(
        "web",
        "{metadata: {labels: {app: web, kustomize.toolkit.fluxcd.io/name: shop}},
          spec: {containers: [{image: 'web:1', envFrom: [{secretRef: {name: keys}}, {configMapRef: {name: untracked}}]}],
                 nodeSelector: {flagger.app/scale-to-zero: 'true'},
                 topologySpreadConstraints: [{labelSelector: {matchLabels: {app: web}}}]}}",
    )
}

fn primary() -> Value {
    idle(
        "web-primary",
        "{metadata: {labels: {app: web-primary},
                     annotations: {flagger-id: a1, kubectl.kubernetes.io/restartedAt: '2020-01-02T00:00:00Z'}},
          spec: {containers: [{image: 'web:1', envFrom: [{secretRef: {name: keys-primary}}, {configMapRef: {name: untracked}}]}],
                 topologySpreadConstraints: [{labelSelector: {matchLabels: {app: web-primary}}}]}}",
    )
    .with(owned_by(&canary("Succeeded")))
}

#[test]
fn a_canary_is_not_ready_until_its_targets_template_is_the_primarys() {
    assert_eq!(judge_live(&canary("Succeeded"), &[target(), primary()]).verdict, Ready);
    for (edit, field) in [
        ("spec: {containers: [{image: 'web:2', envFrom: [{secretRef: {name: keys}}]}]}", "containers[0]"),
        ("spec: {priorityClassName: high}", "priorityClassName"),
        ("spec: {topologySpreadConstraints: null}", "topologySpreadConstraints"),
        ("metadata: {annotations: {checksum: b2}}", "checksum"),
        ("metadata: {annotations: {kubectl.kubernetes.io/restartedAt: '2020-01-03T00:00:00Z'}}", "restartedAt"),
    ] {
        let edited = target().with(json!({"spec": {"template": yaml(edit)}}));
        let judgement = judge(&canary("Succeeded"), &[edited, primary()]);
        assert_is(&judgement, Progressing, "ReleaseNotStarted");
        assert_says(&judgement, field);
    }
}

#[test]
fn a_failed_canary_is_history_once_its_target_has_a_later_revision() {
    let with_revision_of = |created: &str| {
        let revision = object("apps/v1", "ReplicaSet", "web-1").with(owned_by(&target()));
        judge(&canary("Failed"), &[target(), revision.with(json!({"metadata": {"creationTimestamp": created}}))])
    };
    assert_eq!(with_revision_of("2020-01-01T00:00:00Z").verdict, Failed);
    assert_is(&with_revision_of("2020-01-03T00:00:00Z"), Progressing, "ReleaseNotStarted");
}

#[test]
fn an_absent_referent_counts_only_if_it_was_looked_for() {
    assert_eq!(judge(&canary("Succeeded"), &[]).verdict, Ready);
    assert_is(&judge_live(&canary("Succeeded"), &[]), Progressing, "NotFound");
}

#[test]
fn a_users_rule_is_not_held_to_the_referent() {
    let mut rules = Rules::new();
    rules.load(&yaml("{apiVersion: flagger.app/v1beta1, kind: Canary, current: true}")).unwrap();
    let canary = canary("Succeeded");
    assert_eq!(Judge::new().with_rules(rules).judge(&canary, &live(&canary, &[]), NOW).verdict, Ready);
}

#[test]
fn a_kruise_rollout_waits_for_its_workload() {
    let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    for spec in [json!({"workloadRef": reference}), json!({"objectRef": {"workloadRef": reference}})] {
        let rollout = object("rollouts.kruise.io/v1beta1", "Rollout", "web")
            .with(json!({"spec": spec, "status": {"observedGeneration": 2, "phase": "Healthy"}}));
        let with = |patch| judge(&rollout, &[target().with(yaml(patch))]);
        assert_eq!(with("{}").verdict, Ready);
        let marked = "metadata: {annotations: {rollouts.kruise.io/in-progressing: '{}'}}";
        assert_is(&with(marked), Progressing, "ReleaseNotStarted");
        assert_is(&with("spec: {replicas: 1}"), Progressing, "WorkloadNotReady");
    }
}

fn subscription() -> Value {
    object("operators.coreos.com/v1alpha1", "Subscription", "q")
        .with(yaml("status: {state: AtLatestKnown, installedCSV: q.v2, currentCSV: q.v2}"))
}

#[test]
fn a_subscription_is_not_ready_before_its_version_has_succeeded() {
    let version = |phase: &str| {
        object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "q.v2")
            .with(json!({"status": {"phase": phase}}))
    };
    for (phase, verdict) in [("Succeeded", Ready), ("Installing", Progressing), ("Failed", Failed)] {
        assert_eq!(judge(&subscription(), &[version(phase)]).verdict, verdict, "{phase}");
    }
    let starting = target().with(owned_by(&version("Succeeded"))).with(yaml("spec: {replicas: 1}"));
    assert_says(&judge(&subscription(), &[version("Succeeded"), starting]), "q.v2: Deployment web");

    let upgrading = subscription().with(yaml("status: {state: UpgradePending, currentCSV: q.v3}"));
    assert_eq!(judge(&upgrading, &[version("Failed")]).verdict, Progressing);
}

#[test]
fn a_version_is_asked_for_by_name_and_a_refusal_is_told() {
    let (kind, mut evidence) = (Related::ClusterServiceVersion, Evidence::new());
    assert_eq!(Wanted::by(&subscription(), &evidence), [Wanted::Object(kind, "q.v2")]);
    assert_eq!(Wanted::by(&subscription().with(yaml("status: {installedCSV: ../q}")), &evidence), []);
    assert_eq!(Wanted::by(&canary("Succeeded"), &evidence), []);
    evidence.mark_forbidden(kind, None);
    assert_says(&Judge::new().judge(&subscription(), &evidence, NOW), "without clusterserviceversions");
}

#[test]
fn a_cluster_scoped_resources_evidence_is_in_the_namespace_that_it_names() {
    for (fields, namespace) in [
        ("spec: {targetNamespace: a}", Some("a")),
        ("status: {namespace: a}", Some("a")),
        ("{metadata: {namespace: own}, spec: {namespace: a}}", Some("own")),
        ("spec: {namespace: '*'}", None),
        ("spec: {}", None),
    ] {
        let resource = json!({"apiVersion": "example.com/v1", "kind": "Mesh"}).with(yaml(fields));
        assert_eq!(Related::namespace_for(&resource), namespace, "{fields}");
    }
}
