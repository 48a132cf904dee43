//! Charts and manifests that state RollingUpdate, and are never edited.

use std::path::PathBuf;

use serde_json::{Value, json};
use trueup_testkit::{Answer, Hook, Object, Policies, Sandbox, StatefulSet, Template, poll};

use super::sandbox;

const WAIT: &str = "--wait --timeout 340s";

fn rolling(template: Template) -> Value {
    let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 0}});
    StatefulSet::new("web").replicas(2).template(template).spec("updateStrategy", strategy).manifest()
}

/// Only its template differs, as by a value.
fn chart(sandbox: &Sandbox, sets: &[Value]) -> PathBuf {
    sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    for set in sets {
        sandbox.write(&format!("chart/templates/{}.yaml", set.name()), set.to_string());
    }
    sandbox.path("chart")
}

async fn claim(sandbox: &Sandbox, spec: Value) {
    let (version, metadata) = ("trueup.dev/v1alpha1", json!({"name": "web"}));
    sandbox.apply(json!({"apiVersion": version, "kind": "StatefulRollout", "metadata": metadata, "spec": spec})).await;
}

async fn strategy(sandbox: &Sandbox) -> Value {
    sandbox.get("sts/web").await["spec"]["updateStrategy"]["type"].take()
}

/// The policy that goes by rollouts begins only once the API server has found their CRD, which it looks for twice a minute.
async fn until_a_new_set_is_seen_to_be_claimed(sandbox: &Sandbox) {
    let (set, create) = (rolling(Template::Version(1)).to_string(), "create --dry-run=server -o json -f -");
    let tried = async || sandbox.kubectl(create).stdin(set.as_str()).may_fail().await.to_string();
    poll(async || tried().await.contains("trueup").then_some(())).await.expect("no policy saw the claim");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_chart_is_adopted_upgraded_rolled_back_reinstalled_and_released_with_no_edit() {
    let sandbox = sandbox().await;
    if !sandbox.has_mutating_policies().await {
        return;
    }
    let (mut operator, hooks) = (sandbox.operator_with("--grace-start-error 3s").await, sandbox.hooks());
    let helm =
        |words: &str, template| sandbox.helm(&format!("{words} {WAIT}")).arg(chart(&sandbox, &[rolling(template)]));
    helm("install shop", Template::Version(1)).await;
    let pods = sandbox.record("pods").await;
    let adopted =
        sandbox.trueup("adopt --release shop --soak 0s --driver http --port 8080 --verify /cgi-bin/verify").await;
    assert!(!adopted.exits(0).stderr.contains("warning"));
    sandbox.until("sro/web", Value::is_ready).await;

    // Helm waits though no operator has seen the change, and until the last pod is verified.
    operator.kill();
    hooks.answer("web-0", Hook::Verify, Answer::Status(503));
    let mut upgrade = helm("upgrade shop", Template::Version(2)).spawn();
    sandbox.until("sts/web", |set| set.condition("Reconciling")["status"] == "True").await;
    operator.restart();
    sandbox.until("sro/web", |rollout| rollout.condition("Ready")["reason"] == "Verifying").await;
    sandbox.until("sts/web", |set| set["status"]["updatedReplicas"] == 2 && set["status"]["readyReplicas"] == 2).await;
    hooks.until_called("web-0", Hook::Verify, hooks.count("web-0", Hook::Verify) + 3).await;
    assert!(upgrade.is_running(), "{}", upgrade.printed());
    hooks.answer("web-0", Hook::Verify, Answer::Status(200));
    upgrade.finish().await;
    sandbox.trueup("status --release shop").await.exits(0);

    let failed = helm("upgrade shop", Template::MissingImage).may_fail().await.exits(1).says("Failed");
    assert!(!failed.stderr.contains("deadline"), "{failed}");
    sandbox.helm(&format!("rollback shop 1 {WAIT}")).await;
    let history = pods.history().await;
    assert_eq!(history.replacements(), ["web-1", "web-0", "web-1", "web-1", "web-0"]);
    assert!(history.latest().values().all(|pod| pod.is_ready()), "{history}");

    sandbox.helm("uninstall shop --wait").await;
    until_a_new_set_is_seen_to_be_claimed(&sandbox).await;
    helm("install shop", Template::MissingImage).may_fail().await.exits(1).says("Failed");
    helm("upgrade shop", Template::Version(1)).await;
    assert_eq!(strategy(&sandbox).await, "OnDelete");

    assert!(!sandbox.trueup("release --release shop").await.exits(0).stderr.contains("warning"));
    helm("upgrade shop", Template::Version(2)).await;
    let set = sandbox.get("sts/web").await;
    assert_eq!(set["spec"]["updateStrategy"]["type"], "RollingUpdate");
    assert!(!set.to_string().contains("trueup"), "{set:#}");
    sandbox.helm("uninstall shop").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn no_way_of_applying_a_manifest_conflicts_or_takes_the_set_back() {
    let sandbox = sandbox().await;
    if !sandbox.has_mutating_policies().await {
        return;
    }
    let mut manifest = rolling(Template::Version(1));
    manifest["spec"]["replicas"] = 0.into();
    let kubectl = |words: &str, manifest: &Value| sandbox.kubectl(&format!("{words} -f -")).stdin(manifest.to_string());
    kubectl("apply --server-side", &manifest).await;
    sandbox.trueup("adopt sts/web").await.exits(0);
    let adopted = sandbox.get("sts/web").await["metadata"].take();
    sandbox.kubectl("rollout restart sts/web").await;
    for words in ["apply --server-side", "apply", "replace"] {
        kubectl(words, &manifest).await;
        let set = sandbox.get("sts/web").await;
        assert_eq!(set["spec"]["updateStrategy"], json!({"type": "OnDelete"}), "{words}");
        let earlier = |metadata: &Value| metadata["annotations"]["trueup.dev/earlier-update-strategy"].clone();
        assert_eq!((&set["metadata"]["labels"], earlier(&set["metadata"])), (&adopted["labels"], earlier(&adopted)));
    }

    // A partition that was rewritten away would update the pods that it is to keep.
    manifest["spec"]["updateStrategy"]["rollingUpdate"]["partition"] = 1.into();
    kubectl("apply", &manifest).may_fail().await.exits(1).says("Set spec.partition there");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_that_the_first_release_adopted_is_in_no_conflict_once_the_operator_has_seen_it() {
    let sandbox = sandbox().await;
    if !sandbox.has_mutating_policies().await {
        return;
    }
    let mut manifest = rolling(Template::Version(1));
    manifest["spec"]["replicas"] = 0.into();
    let apply = || sandbox.kubectl("apply --server-side -f -").stdin(manifest.to_string());
    apply().await;
    let patch = json!({"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}});
    sandbox.kubectl("patch sts/web --field-manager trueup --type merge -p").arg(patch.to_string()).await;
    claim(&sandbox, json!({"statefulSets": ["web"]})).await;
    apply().may_fail().await.exits(1).says("conflict");

    let _operator = sandbox.operator().await;
    sandbox.until("sro/web", Value::is_ready).await;
    apply().await;
    assert_eq!(strategy(&sandbox).await, "OnDelete");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_made_anew_over_its_old_pods_loses_none_to_kubernetes_and_can_be_released() {
    let sandbox = sandbox().await;
    if !sandbox.has_mutating_policies().await {
        return;
    }
    sandbox.helm(&format!("install shop {WAIT}")).arg(chart(&sandbox, &[rolling(Template::Version(1))])).await;
    sandbox.trueup("adopt --release shop --soak 0s").await.exits(0);
    let pods = sandbox.record("pods").await;
    sandbox.kubectl("delete sts/web --cascade=orphan").await;
    sandbox.trueup("release sts/web").await.exits(2).says("trueup release sro/web");
    until_a_new_set_is_seen_to_be_claimed(&sandbox).await;
    sandbox.apply(rolling(Template::Version(2))).await;
    sandbox.until("sts/web", |set| set["status"]["readyReplicas"] == 2).await;
    sandbox.trueup("release --release shop").await.exits(2).says("with no drain");
    assert!(pods.history().await.removed().is_empty());

    let _operator = sandbox.operator().await;
    sandbox.trueup("wait sts/web --timeout 350s").await.exits(0);
    assert_eq!(pods.history().await.replacements(), ["web-1", "web-0"]);
    sandbox.trueup("release --release shop").await.exits(0);
    let strategy = sandbox.get("sts/web").await["spec"]["updateStrategy"].take();
    assert_eq!(
        (&strategy["type"], strategy["rollingUpdate"]["partition"].as_u64().unwrap_or(0)),
        (&json!("RollingUpdate"), 0)
    );
}

/// The operator edits a new set's metadata at once, and can come before the set's controller.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_new_set_does_not_look_done_if_it_is_edited_before_it_has_a_status() {
    let sandbox = sandbox().await;
    if !sandbox.has_mutating_policies().await {
        return;
    }
    // The set's controller writes no status until it has made a revision.
    sandbox.kubectl("create quota revisions --hard count/controllerrevisions.apps=0").await;
    sandbox.until("resourcequota/revisions", |quota| quota["status"]["used"].is_object()).await;
    claim(&sandbox, json!({"statefulSets": ["web"]})).await;
    until_a_new_set_is_seen_to_be_claimed(&sandbox).await;
    sandbox.apply(rolling(Template::Version(1))).await;
    sandbox.kubectl("label sts/web edited=early").await;
    assert_eq!(strategy(&sandbox).await, "RollingUpdate");

    sandbox.delete("resourcequota/revisions").await;
    sandbox.until("sts/web", |set| set.condition("Reconciling")["status"] == "True").await;
    sandbox.kubectl("label sts/web edited=late --overwrite").await;
    assert_eq!(strategy(&sandbox).await, "OnDelete");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_charts_count_never_takes_pods_from_a_rollout_that_has_the_count() {
    let sandbox = sandbox().await;
    let set = StatefulSet::new("web").on_delete().pod_spec("nodeSelector", json!({"no": "node"}));
    let apply = |replicas: u32, flags: &str| {
        sandbox
            .kubectl(&format!("apply --server-side -o json {flags} -f -"))
            .stdin(set.clone().replicas(replicas).manifest().to_string())
            .may_fail()
    };
    apply(5, "").await.exits(0);
    sandbox.trueup("adopt sts/web").await.exits(0);
    sandbox.patch("sro/web", json!({"spec": {"replicas": 5}})).await;
    let is_guarded = async || !apply(3, "--dry-run=server").await.stdout.contains(r#""replicas": 3"#);
    poll(async || is_guarded().await.then_some(())).await.expect("no policy saw the count");
    if sandbox.has_mutating_policies().await {
        assert_eq!(apply(3, "").await.exits(0).json()["spec"]["replicas"], 5);
    }
    sandbox.keep_policies(Policies::Validating).await;
    poll(async || (apply(3, "--dry-run=server").await.code == 1).then_some(())).await.expect("it was never refused");
    apply(3, "").await.exits(1).says("Make its replicas 5");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_new_set_is_adopted_only_if_a_rollout_selects_it() {
    let sandbox = sandbox().await;
    if !sandbox.has_mutating_policies().await {
        return;
    }
    let requirement =
        |key: &str, operator: &str, values: Value| json!({"key": key, "operator": operator, "values": values});
    let selector = json!({"matchLabels": {"app": "db"}, "matchExpressions": [
        requirement("zone", "In", json!(["a", "b"])), requirement("tier", "NotIn", json!(["cold"])),
        requirement("team", "Exists", Value::Null), requirement("skip", "DoesNotExist", Value::Null),
    ]});
    claim(&sandbox, json!({"selector": selector})).await;
    let is_adopted = async |changes: Value| {
        let mut set = StatefulSet::new("db").manifest();
        set["metadata"]["labels"] = json!({"app": "db", "zone": "a", "team": "x"});
        let labels = set["metadata"]["labels"].as_object_mut().unwrap();
        labels.extend(changes.as_object().unwrap().clone());
        labels.retain(|_, value| !value.is_null());
        sandbox
            .kubectl("create --dry-run=server -o json -f -")
            .stdin(set.to_string())
            .may_fail()
            .await
            .stdout
            .contains("trueup.dev/adopted")
    };
    poll(async || is_adopted(json!({"tier": "hot"})).await.then_some(())).await.expect("no policy saw the claim");
    assert!(is_adopted(json!({})).await);
    for change in [
        json!({"app": null}),
        json!({"zone": "c"}),
        json!({"zone": null}),
        json!({"tier": "cold"}),
        json!({"team": null}),
        json!({"skip": ""}),
    ] {
        assert!(!is_adopted(change.clone()).await, "{change}");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn with_no_mutating_policy_the_write_is_refused_and_with_none_at_all_adopt_says_so() {
    let sandbox = sandbox().await;
    sandbox.keep_policies(Policies::Validating).await;
    let sets = ["web", "cache"].map(|name| {
        StatefulSet::new(name).replicas(0).spec("updateStrategy", json!({"type": "RollingUpdate"})).manifest()
    });
    let helm = |words: &str| sandbox.helm(words).arg(chart(&sandbox, &sets)).may_fail();
    helm("install shop").await.exits(0);
    sandbox.trueup("adopt --release shpo").await.exits(2).says("no StatefulSet of a Helm release shpo");
    sandbox.trueup("adopt --release shop").await.exits(0).says("is refused").says("trueup policies");
    let applications = sandbox.list("sro").await.into_iter().map(|mut rollout| rollout["spec"]["application"].take());
    assert_eq!(applications.collect::<Value>(), json!(["shop", "shop"]));
    helm("upgrade shop").await.exits(1).says("updateStrategy.type=OnDelete");

    sandbox.helm("uninstall shop --wait").await;
    until_a_new_set_is_seen_to_be_claimed(&sandbox).await;
    helm("install shop").await.exits(1).says("updateStrategy.type=OnDelete").says("trueup release -n");

    sandbox.keep_policies(Policies::None).await;
    sandbox.apply(StatefulSet::new("plain").replicas(0).manifest()).await;
    sandbox.trueup("adopt sts/plain").await.exits(0).says("takes the set back with no warning");
}
