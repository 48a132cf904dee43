//! A status of ours, and the Secrets that it was checked with.

use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing, Ready};
use trueup_health::{Evidence, Judge, Judgement, Related, Wanted};

use crate::fixtures::*;

/// Each kind that names Secrets, with a status that has seen version 7 of `keys`.
fn resources(conditions: &[Value]) -> [Value; 3] {
    let conditions: Vec<_> = conditions.iter().map(|it| it.clone().with(json!({"observedGeneration": 2}))).collect();
    let secrets = json!([{"name": "keys", "resourceVersion": "7"}]);
    let status = json!({"status": {"observedGeneration": 2, "conditions": conditions, "secrets": secrets}});
    [
        ("operator.kyma-project.io/v1alpha1", "DockerRegistry"),
        ("trueup.dev/v1alpha1", "PostgresCluster"),
        ("trueup.dev/v1alpha1", "StatefulRollout"),
    ]
    .map(|(api_version, kind)| object(api_version, kind, "ours").with(status.clone()))
}

fn ready() -> [Value; 3] {
    resources(&[condition("Ready", "True", "Complete")])
}

fn stalled(reason: &str) -> [Value; 3] {
    resources(&[condition("Ready", "False", reason), condition("Stalled", "True", reason)])
}

fn keys(version: &str) -> [Value; 1] {
    [object("v1", "Secret", "keys").with(json!({"metadata": {"resourceVersion": version}}))]
}

fn judge_with(resource: &Value, mark: impl FnOnce(&mut Evidence<'_>)) -> Judgement {
    let mut evidence = Evidence::new();
    mark(&mut evidence);
    Judge::new().judge(resource, &evidence, NOW)
}

#[test]
fn neither_ready_nor_stalled_outlives_an_edit() {
    for (resources, verdict) in [(ready(), Ready), (stalled("Refused"), Failed)] {
        for resource in resources {
            assert_eq!(Wanted::by(&resource, &Evidence::new()), [Wanted::Metadata(Related::Secret, "keys")]);
            let current = judge(&resource, &keys("7"));
            assert_eq!((current.verdict, current.freshness_unproven), (verdict, false), "{resource}");
            let edited = judge(&resource, &keys("8"));
            assert_is(&edited, Progressing, "StatusStale");
            assert_says(&edited, "the latest change to Secret keys");
        }
    }
}

#[test]
fn deleting_a_secret_is_an_edit_and_so_is_creating_one() {
    let absent = |evidence: &mut Evidence<'_>| evidence.mark_absent(Related::Secret, "db", "keys");
    for resource in ready() {
        assert_is(&judge_with(&resource, absent), Progressing, "StatusStale");
    }
    for resource in stalled("Refused").map(|it| it.with(json!({"status": {"secrets": [{"name": "keys"}]}}))) {
        assert_is(&judge_with(&resource, absent), Failed, "Refused");
        assert_is(&judge(&resource, &keys("8")), Progressing, "StatusStale");
    }
}

#[test]
fn a_user_who_may_not_read_secrets_passes_once_it_has_settled_and_is_told() {
    for resource in ready() {
        let judgement = judge_with(&resource, |evidence| evidence.mark_forbidden(Related::Secret, Some("db")));
        assert_eq!((judgement.verdict, judgement.freshness_unproven), (Ready, true));
        assert_says(&judgement, "may predate an edit of its Secrets: reading them is forbidden");
    }
}

#[test]
fn a_status_from_before_the_record_is_believed_once_it_has_settled() {
    let judgements = ready().map(|resource| judge(&resource.with(json!({"status": {"secrets": null}})), &keys("8")));
    let seen = judgements.map(|judgement| (judgement.verdict, judgement.freshness_unproven));
    assert_eq!(seen, [(Ready, true), (Ready, true), (Ready, false)]);
}

#[test]
fn an_operator_that_cannot_read_is_not_taken_for_late() {
    for resource in stalled("RequestFailed") {
        assert_is(&judge(&resource, &keys("8")), Failed, "RequestFailed");
    }
}

#[test]
fn a_claimed_set_does_not_fail_on_a_stall_that_predates_the_edit() {
    let set = stateful_set("pg").with(on_delete());
    let record = json!({"name": "pg", "generation": 2, "updateRevision": "new"});
    let [.., rollout] = stalled("DrainFailed");
    let rollout = rollout.with(json!({"spec": {"statefulSets": ["pg"]}, "status": {"statefulSets": [record]}}));
    for (version, verdict, reason) in [("7", Failed, "DrainFailed"), ("8", Progressing, "StatusStale")] {
        let [secret] = keys(version);
        assert_is(&judge(&set, &[rollout.clone(), set.clone(), secret]), verdict, reason);
    }
}

#[test]
fn another_projects_field_of_that_name_is_not_read() {
    let [.., rollout] = ready();
    let other = rollout.with(json!({"apiVersion": "example.com/v1"}));
    assert_eq!(Wanted::by(&other, &Evidence::new()), []);
    assert_eq!(judge(&other, &keys("8")).verdict, Ready);
}
