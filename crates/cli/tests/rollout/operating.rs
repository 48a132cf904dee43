//! The operator among others: rival claims, malformed resources, missing rights, a second replica.

use serde_json::{Value, json};
use trueup_testkit::{Object, Policies, StatefulSet, Template};

use super::rig::{ROLLOUT, Rig, assert_says, rollout, sandbox, web};
use crate::chart::rig::operator_with_its_rights;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_that_two_rollouts_claim_is_reported_and_left_alone() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, web().replicas(1), json!({})).await;
    sandbox.apply(rollout("rival", json!({"selector": {"matchLabels": {"app": "web"}}}))).await;
    assert_says(&rig.until_condition("Stalled", "Contested").await, "Stalled", &["rival"]);
    sandbox.trueup("wait sts/web").await.exits(1).says("both claim it");
    let generation = rig.web.set_template(Template::Version(2)).await["metadata"]["generation"].clone();
    for name in [ROLLOUT, "statefulrollout/rival"] {
        let has_seen = |rollout: &Value| {
            let set = &rollout["status"]["statefulSets"][0];
            set["generation"] == generation && set["updateRevision"].is_string()
        };
        let seen = sandbox.until(name, has_seen).await;
        assert_eq!(
            (&seen.condition("Stalled")["reason"], &seen["status"]["journal"]["steps"]),
            (&json!("Contested"), &Value::Null)
        );
    }
    rig.assert_no_pod_went().await;

    sandbox.delete("statefulrollout/rival").await;
    rig.pods.until(|pods| !pods.removed().is_empty()).await;
    assert_eq!(rig.finish().await.replacements(), ["web-0"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_missing_set_is_awaited_and_one_that_is_not_on_delete_is_reported() {
    let sandbox = sandbox().await;
    sandbox.keep_policies(Policies::None).await;
    let _operator = sandbox.operator().await;
    sandbox.apply(rollout("web", json!({}))).await;
    let missing = sandbox.until(ROLLOUT, |rollout| rollout.condition("Ready")["reason"] == "StatefulSetMissing").await;
    assert_eq!(missing.condition("Stalled")["status"], "False");

    web().replicas(1).deploy(&sandbox).await;
    sandbox.until(ROLLOUT, |rollout| rollout.condition("Stalled")["reason"] == "NotOnDelete").await;
    sandbox.trueup("wait statefulrollout/web").await.exits(1).says("trueup adopt sts/web");
    sandbox.trueup("wait sts/web").await.exits(1).says("trueup adopt sts/web");
    sandbox.trueup("adopt sts/web").await.exits(0);
    sandbox.trueup("wait statefulrollout/web sts/web").await.exits(0);
}

/// Our CRD lets no malformed resource in, so this needs an API server of its own, with a CRD that checks nothing.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_malformed_resource_is_reported_and_never_stops_the_others() {
    let sandbox = sandbox().await;
    let server = sandbox.second_api_server().await;
    let mut crd: Value = serde_saphyr::from_multiple(&sandbox.trueup("crds").await.exits(0).stdout).unwrap().remove(0);
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let apply = |manifest: Value| server.kubectl("apply --server-side -f -").stdin(manifest.to_string());
    apply(crd).await;
    server.kubectl("wait crd/statefulrollouts.trueup.dev --for condition=Established --timeout 350s").await;
    apply(rollout("garbled", json!({"soak": ["soon"]}))).await;
    apply(rollout("senseless", json!({"selector": {}}))).await;
    apply(rollout("forgetful", json!({}))).await;
    server
        .kubectl("patch sro forgetful --subresource status --type merge -p")
        .arg(r#"{"status": {"journal": {"steps": 1}}}"#)
        .await;
    apply(rollout("sound", json!({}))).await;

    let _operator = server.trueup("operator --context second").spawn();
    for (name, reason) in [
        ("garbled", "InvalidSpec"),
        ("senseless", "InvalidSpec"),
        ("sound", "StatefulSetMissing"),
        ("forgetful", "RequestFailed"),
    ] {
        let ready = format!(r#"--for=jsonpath={{.status.conditions[?(@.type=="Ready")].reason}}={reason}"#);
        server.kubectl(&format!("wait sro/{name} --timeout 350s")).arg(ready).await;
    }
    assert_eq!(server.kubectl("get sro forgetful -o json").await.json()["status"]["journal"], json!({"steps": 1}));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_charts_default_rights_suffice_and_a_missing_one_is_reported() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let set = web().replicas(1).on_delete().deploy(&sandbox).await;
    let operator = operator_with_its_rights(&sandbox, "rollout", "--leader-elect").await;

    let spec = json!({"replicas": 1, "surge": true, "driver": trueup_testkit::Hooks::driver()});
    sandbox.apply(rollout("web", spec)).await;
    set.set_template(Template::Version(2)).await;
    sandbox.trueup("wait sts/web --timeout 350s").await.exits(0);
    assert!(!operator.printed().contains("forbidden"), "{}", operator.printed());

    sandbox.patch(ROLLOUT, json!({"spec": {"preferredNodes": {"pool": "fast"}}})).await;
    let refused = sandbox.until(ROLLOUT, |rollout| rollout.condition("Stalled")["status"] == "True").await;
    assert_says(&refused, "Stalled", &["could not read Node", "forbidden"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_second_replica_waits_and_takes_over_when_the_leader_dies() {
    let sandbox = sandbox().await;
    let web = StatefulSet::new("web").replicas(2).on_delete().deploy(&sandbox).await;
    let mut leader = sandbox.operator_with("--leader-elect").await;
    sandbox.apply(rollout("web", json!({}))).await;
    sandbox.until(ROLLOUT, Value::is_ready).await;
    let mut standby = sandbox.trueup(&format!("operator --leader-elect --namespace {}", sandbox.namespace())).spawn();
    let pods = sandbox.record("pods").await;

    sandbox.hold("web-1");
    web.set_template(Template::Version(2)).await;
    pods.until(|pods| pods.times_replaced("web-1") == 1).await;
    let by_standby = |all: &[trueup_testkit::Request]| {
        all.iter().filter(|r| !r.by_operator).map(|r| (r.verb.clone(), r.resource.clone())).collect::<Vec<_>>()
    };
    let requests = by_standby(&sandbox.until_requests(|all| by_standby(all).len() >= 3).await);
    assert!(requests.iter().all(|(verb, resource)| verb == "get" && resource == "leases"), "{requests:?}");

    leader.kill();
    sandbox.let_start("web-1");
    standby.until_printed("leading").await;
    sandbox.trueup("wait sts/web --timeout 350s").await.exits(0);
    let pods = pods.history().await;
    assert_eq!((pods.replacements(), pods.most_out(&web.pods())), (vec!["web-1", "web-0"], 1));
    standby.interrupt().await.exits(0);
    assert_eq!(sandbox.get("lease/trueup-operator").await["spec"]["holderIdentity"], Value::Null);
}
