//! What the API server makes of the CRD.

use serde_json::{Value, json};

use super::rig::{rollout, sandbox};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_nonsensical_spec_is_refused_when_it_is_applied() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let http = |http: Value| json!({"driver": {"http": http}});
    let hook = json!({"path": "/hook"});
    let labels = json!({"matchLabels": {"app": "web"}});
    for (spec, complaint) in [
        (json!({"statefulSets": ["a"], "selector": labels}), "exactly one of"),
        (json!({"statefulSets": []}), "at least 1"),
        (json!({"statefulSets": ["a", "a"]}), "Duplicate"),
        (json!({"statefulSets": ["../pods/a"]}), "should match"),
        (json!({"selector": {}}), "empty selector"),
        (json!({"selector": {"matchExpressions": [{"key": "app", "operator": "In"}]}}), "need values"),
        (json!({"maxUnavailable": 0}), "from 1 to"),
        (json!({"maxUnavailable": "150%"}), "from 1% to 100%"),
        (json!({"soak": "-1s"}), "must be a duration"),
        (json!({"progressDeadline": "0s"}), "at least 1s"),
        (json!({"partition": -1}), "greater than or equal to 0"),
        (json!({"maxAttempts": 0}), "greater than or equal to 1"),
        (json!({"surge": true}), "surge needs replicas"),
        (json!({"statefulSets": ["a", "b"], "replicas": 3}), "exactly one set"),
        (json!({"preferredNodes": {"a,b": "c"}}), "label name"),
        (json!({"driver": {"carrierPigeon": {}}}), "name a driver"),
        (http(json!({"port": 80})), "at least one of"),
        (http(json!({"port": 70000, "gate": hook})), "65535"),
        (http(json!({"port": 80, "gate": hook, "undo": hook})), "undo needs a drain"),
        (http(json!({"port": 80, "gate": {"path": "@elsewhere/"}})), "should match"),
        (http(json!({"port": 80, "gate": hook, "service": "a.other-namespace"})), "should match"),
        (http(json!({"port": 80, "gate": hook, "timeout": "1h"})), "answers 202"),
    ] {
        // With no validation by the client, as from a careless tool.
        let apply = sandbox.kubectl("create --validate=false --dry-run=server -f -").may_fail();
        apply.stdin(rollout("web", spec).to_string()).await.exits(1).says(complaint);
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn defaults_columns_and_field_docs_reach_kubectl() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let mut bare = rollout("web", json!({}));
    bare["spec"] = json!({"statefulSets": ["web"]});
    sandbox.apply(bare).await;
    let expected = json!({
        "statefulSets": ["web"], "maxUnavailable": 1, "soak": "10s", "partition": 0, "paused": false,
        "progressDeadline": "10m", "maxAttempts": 2, "guardEvictions": false, "surge": false,
    });
    assert_eq!(sandbox.get("statefulrollout/web").await["spec"], expected);
    sandbox.kubectl("get sro").await.says("READY").says("UPDATED");
    sandbox.kubectl("explain statefulrollout.spec.driver.http.drain").await.says("202: ask again");
}

#[test]
fn every_field_is_documented() {
    fn undocumented(schema: &Value, path: &str) -> Vec<String> {
        let fields = schema["properties"].as_object().into_iter().flatten();
        let below = fields.flat_map(|(name, field)| {
            let path = format!("{path}.{name}");
            let own = field["description"].is_null().then(|| path.clone());
            [own.into_iter().collect(), undocumented(field, &path), undocumented(&field["items"], &path)].concat()
        });
        below.collect()
    }
    let printed = std::process::Command::new(env!("CARGO_BIN_EXE_trueup")).arg("crds").output().unwrap();
    let crd: Value = serde_saphyr::from_slice_multiple(&printed.stdout).unwrap().remove(0);
    let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    assert!(schema["properties"]["spec"]["properties"]["soak"].is_object());
    assert_eq!(undocumented(schema, ""), Vec::<String>::new());
}
