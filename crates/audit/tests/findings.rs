//! Each finding, beside the honest histories that come closest to it.

use serde_json::{Value, json};
use trueup_audit::{Audit, AuditReport, Code};
use trueup_health::Judge;

/// Gives the states resource versions in this order.
fn numbered(states: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let number = |(mut state, version): (Value, u64)| {
        state["metadata"]["resourceVersion"] = json!(version.to_string());
        state
    };
    states.into_iter().zip(8..).map(number).collect()
}

fn report<'a>(states: impl IntoIterator<Item = &'a Value>) -> AuditReport {
    let mut audit = Audit::new(Judge::new());
    for state in states {
        audit.observe(state, false);
    }
    audit.report()
}

fn codes(states: impl IntoIterator<Item = Value>) -> Vec<Code> {
    report(&numbered(states)).findings.iter().map(|finding| finding.code).collect()
}

/// A custom resource that is Ready if `reason` is "Ready".
fn database(generation: i64, reason: &str) -> Value {
    let status = if reason == "Ready" { "True" } else { "False" };
    json!({
        "apiVersion": "example.com/v1", "kind": "Database",
        "metadata": {"namespace": "shop", "name": "orders", "uid": "db", "generation": generation},
        "status": {"conditions": [{"type": "Ready", "status": status, "reason": reason}]},
    })
}

fn observed(generation: i64, mut object: Value) -> Value {
    object["status"]["observedGeneration"] = json!(generation);
    object
}

fn owned_by(owner: &Value, mut object: Value) -> Value {
    object["metadata"]["ownerReferences"] = json!([{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"],
        "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
    }]);
    object
}

/// The database's StatefulSet of three.
fn set(updated: u32, ready: u32) -> Value {
    let set = json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "metadata": {"namespace": "shop", "name": "pg", "uid": "set", "generation": 1},
        "spec": {"replicas": 3, "updateStrategy": {"type": "RollingUpdate"}},
        "status": {
            "observedGeneration": 1, "replicas": 3, "updatedReplicas": updated,
            "readyReplicas": ready, "availableReplicas": ready,
            "currentRevision": if updated == 3 { "b" } else { "a" }, "updateRevision": "b",
        },
    });
    owned_by(&database(1, "Ready"), set)
}

fn pod(uid: u32, revision: &str) -> Value {
    let labels = json!({"controller-revision-hash": revision});
    let metadata = json!({"namespace": "shop", "name": "pg-0", "uid": uid.to_string(), "labels": labels});
    owned_by(&set(3, 3), json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}))
}

fn rollout(set_generation: i64, reason: &str) -> Value {
    let mut rollout = observed(1, database(1, reason));
    rollout["apiVersion"] = json!("trueup.dev/v1alpha1");
    rollout["kind"] = json!("StatefulRollout");
    rollout["status"]["conditions"][0]["observedGeneration"] = json!(1);
    rollout["status"]["statefulSets"] = json!([{"name": "pg", "uid": "set", "generation": set_generation}]);
    rollout
}

fn one_generation(reasons: &str) -> Vec<Value> {
    reasons.split(' ').map(|reason| database(1, reason)).collect()
}

#[test]
fn each_step_of_an_autoscaler_is_new_work() {
    let mut states = one_generation("Ready Autoscaling Ready Autoscaling Ready");
    assert_eq!(codes(states.clone()), [Code::ReadyFlaps]);
    states[4]["status"]["lastScaleUpEnded"] = json!("2026-03-01T10:00:00Z");
    assert_eq!(codes(states), []);
}

#[test]
fn a_second_return_to_ready_is_a_flap() {
    assert_eq!(codes(one_generation("Creating Ready Updating Ready Updating")), []);

    let report = report(&numbered(one_generation("Ready Updating Ready Updating Waiting Ready")));
    let [finding] = &report.findings[..] else { panic!("{report:#?}") };
    assert_eq!((finding.code, finding.name.as_str()), (Code::ReadyFlaps, "orders"));
    assert!(finding.message.contains("2 times for generation 1"), "{}", finding.message);
    let versions: Vec<_> = finding.timeline.iter().filter_map(|moment| moment.resource_version).collect();
    assert_eq!(versions, [9, 10, 11, 13]);
}

#[test]
fn lost_pods_are_no_flaps_and_hide_none() {
    assert_eq!(codes(one_generation("Ready Degraded Ready Degraded Starting Ready Updating Ready")), []);
    assert_eq!(codes(one_generation("Ready Updating Ready Degraded Ready Updating Ready")), [Code::ReadyFlaps]);
    assert_eq!(codes([3, 2, 3, 2, 3, 2, 3].map(|ready| set(3, ready))), []);
}

#[test]
fn each_generation_may_leave_ready_once() {
    let change = |to| {
        [
            observed(to - 1, database(to, "Ready")),
            observed(to, database(to, "Updating")),
            observed(to, database(to, "Ready")),
        ]
    };
    assert_eq!(codes((1..5).flat_map(change)), []);
}

#[test]
fn a_rollout_may_leave_ready_once_for_each_edit_of_its_set_and_for_each_move() {
    let roll = |generation, reason| [rollout(generation, reason), rollout(generation, "Ready")];
    assert_eq!(codes((1..5).flat_map(|generation| roll(generation, "Updating"))), []);
    assert_eq!(codes((1..5).flat_map(|_| roll(1, "Updating"))), [Code::ReadyFlaps]);

    let step = |cause| {
        let mut stepping = rollout(1, "RemovingPod");
        stepping["status"]["journal"] = json!({"steps": [{"motives": [{"cause": cause}]}]});
        [rollout(1, "Ready"), rollout(1, "BudgetSpent"), stepping]
    };
    assert_eq!(codes((1..5).flat_map(|_| step("Cordoned"))), []);
    assert_eq!(codes((1..5).flat_map(|_| step("Outdated"))), [Code::ReadyFlaps]);
}

#[test]
fn an_old_ready_is_stale_only_if_work_follows() {
    let edited = || [database(1, "Ready"), database(2, "Ready")];
    assert_eq!(codes(edited()), []);
    assert_eq!(codes(edited().into_iter().chain([database(2, "Degraded")])), []);
    assert_eq!(codes(edited().into_iter().chain([database(2, "Updating")])), [Code::StaleReady]);
}

#[test]
fn a_generation_acknowledged_before_the_work_is_stale_too() {
    let history = |reasons: [&str; 2]| {
        let edit = [observed(1, database(1, "Ready")), observed(1, database(2, "Ready"))];
        edit.into_iter().chain(reasons.map(|reason| observed(2, database(2, reason))))
    };
    assert_eq!(codes(history(["Updating", "Ready"])), []);
    assert_eq!(codes(history(["Ready", "Updating"])), [Code::StaleReady]);
}

#[test]
fn an_owner_may_lag_its_workload_but_not_by_a_whole_pod() {
    let (ready, updating) = (|| database(1, "Ready"), || database(1, "Updating"));
    assert_eq!(codes([set(3, 3), ready(), set(0, 3), set(0, 2), updating(), set(1, 3), set(3, 3), ready()]), []);

    let lies = [
        vec![set(3, 3), ready(), set(0, 2), set(1, 3), updating(), set(3, 3)],
        vec![set(3, 3), ready(), set(0, 3), set(3, 3)],
        vec![set(3, 3), ready(), set(1, 2)],
        vec![updating(), set(1, 3), ready(), set(3, 3)],
    ];
    for lie in lies {
        assert_eq!(codes(lie), [Code::ReadyWhileRolling]);
    }
}

#[test]
fn an_owner_may_miss_a_pod_that_is_unready_for_a_moment_but_no_update() {
    let at = |second: u32, mut set: Value| {
        set["metadata"]["managedFields"] = json!([{"time": format!("2026-01-01T00:00:{second:02}Z")}]);
        set
    };
    let found =
        |updated, back| codes([at(0, set(3, 3)), database(1, "Ready"), at(10, set(updated, 2)), at(back, set(3, 3))]);
    assert_eq!([found(3, 10), found(3, 12)], [[], []]);
    assert_eq!([found(3, 13), found(2, 10)], [[Code::ReadyWhileRolling]; 2]);
}

#[test]
fn a_workload_that_was_deleted_or_is_anothers_does_not_count() {
    assert_eq!(codes([database(1, "Updating"), set(1, 2), set(1, 2), database(1, "Ready")]), []);

    let mut namesake = database(1, "Ready");
    namesake["metadata"]["uid"] = json!("another");
    assert_eq!(codes([set(1, 2), namesake]), []);
}

#[test]
fn an_owner_answers_for_the_workloads_of_what_it_owns() {
    let mut outer = database(1, "Ready");
    outer["metadata"] = json!({"name": "outer", "uid": "outer"});
    let report = report(&numbered([owned_by(&outer, database(1, "Updating")), set(1, 2), outer]));
    let findings: Vec<_> = report.findings.iter().map(|finding| (finding.code, finding.name.as_str())).collect();
    assert_eq!(findings, [(Code::ReadyWhileRolling, "outer")]);
}

#[test]
fn three_rewrites_of_nothing_but_times_are_churn() {
    let rewrites = |count: u64, field: &str, value: fn(u64) -> Value| {
        codes((0..=count).map(|second| {
            let mut state = database(1, "Ready");
            state["status"][field] = value(second);
            state
        }))
    };
    let time = |second| json!(format!("2026-01-01T00:00:0{second}Z"));
    assert_eq!(rewrites(2, "checked", time), []);
    assert_eq!(rewrites(3, "checked", time), [Code::StatusChurn]);
    let go_time = |second| json!(format!("synced at 2026-01-01 00:00:00.{} +0000 UTC", second * 7));
    assert_eq!(rewrites(3, "note", go_time), [Code::StatusChurn]);
    assert_eq!(rewrites(3, "lastSyncTime", |second| json!(1_800_000_000 + second)), [Code::StatusChurn]);
    assert_eq!(rewrites(3, "bytes", |second| json!(1_800_000_000 + second)), []);
    assert_eq!(rewrites(3, "note", |second| json!(format!("{second} left at 2026-01-01T00:00:0{second}Z"))), []);
}

#[test]
fn three_replacements_at_one_revision_are_a_loop() {
    let pods = |revisions: &str| codes(revisions.split(' ').zip(0..).map(|(revision, uid)| pod(uid, revision)));
    assert_eq!(pods("a a a"), []);
    assert_eq!(pods("a b a b a b a b"), []);
    assert_eq!(pods("a b b b"), []);
    assert_eq!(pods("a b b b b"), [Code::ReplacementLoop]);
}

#[test]
fn restarts_for_new_settings_are_a_loop_only_if_the_settings_never_take() {
    let pods = |limits: [u32; 4]| {
        codes(limits.into_iter().zip(0..).map(|(limit, uid)| {
            let status = json!({"pending_restart_reason": {"max_connections": {"new_value": limit}}});
            let mut pod = pod(uid, "a");
            pod["metadata"]["annotations"] = json!({"status": status.to_string()});
            pod
        }))
    };
    assert_eq!(pods([200, 50, 200, 300]), []);
    assert_eq!(pods([50; 4]), [Code::ReplacementLoop]);
}

#[test]
fn concatenated_and_overlapping_traces_read_as_one() {
    let (ready, updating) = (|| database(1, "Ready"), || database(1, "Updating"));
    let honest = numbered([set(3, 3), ready(), set(0, 2), updating(), set(3, 3), ready()]);
    let of_kind = |kind: &'static str| honest.iter().filter(move |state| state["kind"] == kind);
    let concatenated = report(of_kind("Database").chain(of_kind("StatefulSet")).chain(&honest));
    assert_eq!(concatenated, report(&honest));
    assert_eq!((concatenated.findings.len(), concatenated.objects, concatenated.states), (0, 2, 6));
}

#[test]
fn versions_that_are_not_one_sequence_leave_the_order_to_the_input() {
    let sets = numbered([set(3, 3), set(0, 2), set(1, 3), set(3, 3)]);
    let owner = numbered(one_generation("Ready Updating Ready"));
    assert_eq!(report([&sets[0], &owner[0], &owner[1], &sets[1], &sets[2], &sets[3], &owner[2]]).findings, []);
}

#[test]
fn kymas_registry_is_stale_after_an_edit_and_blinks_at_each_resync() {
    let registry = |(generation, state)| {
        json!({
            "apiVersion": "operator.kyma-project.io/v1alpha1", "kind": "DockerRegistry",
            "metadata": {"name": "default", "generation": generation},
            "status": {"served": "True", "state": state, "conditions": [{"type": "Installed", "status": "True"}]},
        })
    };
    assert_eq!(codes([(1, "Ready"), (2, "Ready"), (2, "Processing"), (2, "Ready")].map(registry)), [Code::StaleReady]);
    let resyncs = ["Ready", "Processing", "Ready", "Processing", "Ready"].map(|state| registry((1, state)));
    assert_eq!(codes(resyncs), [Code::ReadyFlaps]);
}

#[test]
fn a_neighbour_counts_only_if_a_subject_owns_or_rolls_it() {
    let findings = |subject: Value| {
        let mut audit = Audit::new(Judge::new());
        audit.observe(&subject, false);
        for neighbour in (0..4).map(|uid| pod(uid, "a")).chain([set(3, 3)]) {
            audit.observe_neighbour(&neighbour, false);
        }
        audit.report().findings.len()
    };
    assert_eq!(findings(database(1, "Ready")), 1);
    assert_eq!(findings(rollout(1, "Ready")), 1);
    assert_eq!(findings(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "pg"}})), 0);
}

#[test]
fn a_kind_that_never_has_a_verdict_is_named() {
    let mut opaque = database(1, "Ready");
    opaque["status"] = json!({"colour": "mauve"});
    assert_eq!(report([&opaque, &set(3, 3)]).unreadable, ["Database"]);
}

#[test]
fn owners_in_a_circle_end() {
    let circle = owned_by(&set(1, 2), database(1, "Ready"));
    assert_eq!(codes([set(1, 2), circle]), [Code::ReadyWhileRolling]);
}
