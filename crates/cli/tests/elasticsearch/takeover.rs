//! Taking data sets over from es-operator, with fixture pods.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::{
    es_operator,
    rig::{edit, operator, sandbox, undrained_data_set, until_ready},
};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_data_set_of_es_operators_keeps_its_pods_and_its_children_are_not_written() {
    let sandbox = sandbox().await;
    let mut manifest = undrained_data_set("hot", 2);
    // A quantity that the API server spells otherwise, and a field that is newer than trueup's own types, from 1.34.
    manifest["spec"]["template"]["spec"]["containers"][0]["resources"] =
        json!({"limits": {"cpu": 1}, "requests": {"cpu": "0.001"}});
    if sandbox.kubectl("explain pod.spec.hostnameOverride").may_fail().await.code == 0 {
        manifest["spec"]["template"]["spec"]["hostnameOverride"] = json!("search");
    }
    es_operator::deploy(&sandbox, manifest).await;
    sandbox.trueup("wait eds/hot").await.exits(0);
    sandbox.trueup("plan eds/hot").await.exits(0).says("No pod would go").says("no operator of trueup's");

    let (pods, trace) = (sandbox.record("pods").await, sandbox.trace_of("eds").await);
    let (status, set) = (sandbox.record("eds/hot").await, sandbox.get("sts/hot").await);
    let _operator = operator(&sandbox, "").await;
    until_ready(&sandbox, "hot").await;
    assert_eq!(status.history().await.readiness(), [true]);
    let writes = sandbox.writes();
    assert!(
        writes.iter().all(|write| ["elasticsearchdatasets/status", "events"].contains(&&*write.resource)),
        "{writes:?}"
    );

    // Now it is trueup that writes the template, and that must not make a new revision.
    edit(&sandbox, "hot", json!({"replicas": 3})).await;
    assert_eq!(until_ready(&sandbox, "hot").await["status"]["updatedReplicas"], 3);
    assert_eq!(sandbox.get("sts/hot").await["spec"]["template"], set["spec"]["template"]);
    assert!(pods.history().await.removed().is_empty());
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_update_that_es_operator_began_is_finished() {
    let sandbox = sandbox().await;
    es_operator::deploy(&sandbox, undrained_data_set("hot", 2)).await;
    let changed = json!({"metadata": {"annotations": {"version": "2"}}});
    edit(&sandbox, "hot", json!({"template": changed})).await;
    let applied = json!({"annotations": {"operator.zalando.org/parent-generation": "2"}});
    sandbox.patch("sts/hot", json!({"metadata": applied, "spec": {"replicas": 3, "template": changed}})).await;
    sandbox.until("pod/hot-2", Value::is_ready).await;
    sandbox.kubectl("annotate pod hot-0 operator.zalando.org/draining=true").await;

    let pods = sandbox.record("pods").await;
    let _operator = operator(&sandbox, "").await;
    assert_eq!(until_ready(&sandbox, "hot").await["status"]["replicas"], 2);
    let pods = pods.history().await;
    assert_eq!((pods.removed(), pods.replacements()), (vec!["hot-0", "hot-1", "hot-2"], vec!["hot-0", "hot-1"]));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_operator_id_hands_over_one_data_set_at_a_time() {
    let sandbox = sandbox().await;
    let _operator = operator(&sandbox, "--operator-id=trueup --interval=10s --metrics-address :7979").await;
    for (name, id) in [("nobodys", None), ("others", Some("other")), ("ours", Some("trueup"))] {
        let mut manifest = undrained_data_set(name, 0);
        manifest["metadata"]["annotations"] = json!(id.map(|id| json!({"es-operator.zalando.org/operator": id})));
        sandbox.apply(manifest).await;
    }
    // One watch brings all three, and ours comes last.
    until_ready(&sandbox, "ours").await;
    assert_eq!(sandbox.list("sts").await.iter().map(Object::name).collect::<Vec<_>>(), ["ours"]);
    for name in ["eds/nobodys", "eds/others"] {
        assert_eq!(sandbox.get(name).await["status"], json!({"observedGeneration": -1}));
    }

    sandbox.kubectl("annotate eds others --overwrite es-operator.zalando.org/operator=trueup").await;
    until_ready(&sandbox, "others").await;
}

/// Every field that es-operator's example manifests use, and the rest of its spec.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn es_operators_fields_pass_strict_validation_and_a_misspelt_one_does_not() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    let scaling = json!({
        "enabled": true, "minReplicas": 2, "maxReplicas": 8, "minIndexReplicas": 1, "maxIndexReplicas": 2,
        "minShardsPerNode": 1, "maxShardsPerNode": 20, "diskUsagePercentScaledownWatermark": 70,
        "scaleUpCPUBoundary": 70, "scaleUpThresholdDurationSeconds": 120, "scaleUpCooldownSeconds": 300,
        "scaleDownCPUBoundary": 20, "scaleDownThresholdDurationSeconds": 600, "scaleDownCooldownSeconds": 900,
    });
    let container = json!({
        "name": "search", "image": "search:1", "ports": [{"name": "nodes", "containerPort": 9300}],
        "env": [{"name": "A", "value": "b"}, {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "readinessProbe": {"httpGet": {"path": "/", "port": 9200}, "timeoutSeconds": 5},
        "resources": {"requests": {"cpu": 1, "memory": "2Gi"}, "limits": {"cpu": "2500m"}},
        "volumeMounts": [{"name": "settings", "mountPath": "/etc/search.yml", "subPath": "search.yml"}],
    });
    let privileged = json!({"privileged": true, "runAsUser": 0});
    let pod = json!({
        "initContainers": [{"name": "tune", "image": "tune:1", "command": ["tune"], "securityContext": privileged}],
        "containers": [container], "securityContext": {"fsGroup": 1000}, "serviceAccountName": "search",
        "volumes": [
            {"name": "settings", "configMap": {"name": "search", "items": [{"key": "yml", "path": "search.yml"}]}},
            {"name": "scratch", "emptyDir": {}},
        ],
    });
    let claim = json!({
        "metadata": {"name": "data", "labels": {"tier": "hot"}, "annotations": {"backup": "no"}},
        "spec": {"storageClassName": "fast", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Ti"}}},
    });
    let draining = json!({"maxRetries": 9, "minimumWaitTimeDurationSeconds": 1, "maximumWaitTimeDurationSeconds": 5});
    let mut manifest = undrained_data_set("hot", 2);
    manifest["spec"] = json!({
        "replicas": 2, "skipDraining": false, "excludeSystemIndices": true, "scaling": scaling,
        "experimental": {"draining": draining}, "volumeClaimTemplates": [claim],
        "template": {"metadata": {"labels": {"tier": "hot"}, "annotations": {"team": "search"}}, "spec": pod},
    });

    let dry_run = || sandbox.kubectl("create --dry-run=server --validate=strict -f -").may_fail();
    dry_run().stdin(manifest.to_string()).await.exits(0);
    manifest["spec"]["scaling"]["scaleUpCpuBoundary"] = json!(70);
    dry_run().stdin(manifest.to_string()).await.exits(1).says("scaleUpCpuBoundary");
}
