//! Changing the back end, with MinIO for S3.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox};

use super::rig::{
    self, CHECK_REPOSITORY, Client, IMAGE, REGISTRY, TRUEUP, address_on_trial, edit, message, settles_in, states,
    until_state,
};

/// It would be something else as YAML, or in a pod's environment.
pub const KEY: &str = r#"0123: "a" #{b}, \é"#;

pub async fn start_minio(sandbox: &Sandbox) {
    let serve = "D=data; touch /tmp/env; . /tmp/env; mkdir -p /tmp/$D/images && exec minio server --quiet /tmp/$D";
    let container = json!({
        "name": "minio", "image": "lab.local/minio:1",
        "command": ["sh", "-c", serve],
        "env": [
            {"name": "HOME", "value": "/tmp"},
            {"name": "MINIO_BROWSER", "value": "off"},
            {"name": "MINIO_UPDATE", "value": "off"},
            {"name": "MINIO_ROOT_USER", "value": "01234567"},
            {"name": "MINIO_ROOT_PASSWORD", "value": KEY},
        ],
        "readinessProbe": {"httpGet": {"path": "/minio/health/cluster", "port": 9000}, "periodSeconds": 2},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    });
    let metadata = json!({"name": "minio", "labels": {"app": "minio"}});
    let pod = json!({"containers": [container], "volumes": [{"name": "tmp", "emptyDir": {}}]});
    let service = json!({"selector": {"app": "minio"}, "ports": [{"port": 9000}]});
    let items = [("Pod", pod), ("Service", service)]
        .map(|(kind, spec)| json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}));
    sandbox.apply(json!({"apiVersion": "v1", "kind": "List", "items": items})).await;
}

/// Restarts MinIO so that it knows only this access key, and keeps its buckets in this folder.
async fn give_minio_to(sandbox: &Sandbox, access_key: &str, folder: &str) {
    let restarts = |pod: &Value| pod["status"]["containerStatuses"][0]["restartCount"].clone();
    let before = restarts(&sandbox.get("pod/minio").await);
    let script = format!("echo 'D={folder} MINIO_ROOT_USER={access_key}' >/tmp/env && kill 1");
    sandbox.kubectl("exec minio -- sh -c").arg(script).may_fail().await;
    sandbox.until("pod/minio", |pod| restarts(pod) != before && pod.is_ready()).await;
}

pub async fn set_key(sandbox: &Sandbox, key: &str) {
    let keys = json!({"accessKey": "01234567", "secretKey": key});
    sandbox.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s3"}, "stringData": keys})).await;
}

/// The scheduler then places no pod of a new revision but the one on trial.
async fn keep_new_pods_waiting(sandbox: &Sandbox, old: &Value) {
    let hash = &old["metadata"]["labels"]["pod-template-hash"];
    let new_pods = json!({"matchLabels": {"app": "docker-registry"}, "matchExpressions": [
        {"key": "trueup.dev/registry-trial", "operator": "DoesNotExist"},
        {"key": "pod-template-hash", "operator": "NotIn", "values": [hash]},
    ]});
    let rule = json!({"labelSelector": new_pods, "topologyKey": "kubernetes.io/os"});
    let pod = json!({
        "containers": [{"name": "idle", "image": "lab.local/busybox:1", "command": ["sleep", "3600"]}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}},
        "terminationGracePeriodSeconds": 0,
    });
    sandbox.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "obstacle"}, "spec": pod})).await;
    sandbox.until("pod/obstacle", |pod| pod["spec"]["nodeName"].is_string()).await;
}

async fn stop_keeping_pods_waiting(sandbox: &Sandbox) {
    sandbox.delete("pod/obstacle").await;
    sandbox.until("pod/obstacle", Value::is_null).await;
    // The scheduler may not try a pod that it has turned down for another five minutes.
    sandbox.kubectl("delete pods --wait=false --field-selector spec.nodeName=").await;
}

/// A store that lists an empty bucket and refuses every write, as one does to a key that may only read.
async fn start_store_that_only_lists(sandbox: &Sandbox) {
    let serve = "echo '<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>' >/tmp/images && exec httpd -f -p 9000 -h /tmp";
    let container = json!({
        "name": "store", "image": "lab.local/busybox:1", "command": ["sh", "-c", serve],
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    });
    let pod = json!({"containers": [container], "volumes": [{"name": "tmp", "emptyDir": {}}], "terminationGracePeriodSeconds": 1});
    sandbox.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "store"}, "spec": pod})).await;
}

pub fn s3_at(endpoint: &str) -> Value {
    let s3 = json!({"bucket": "images", "region": "us-east-1", "regionEndpoint": endpoint, "secure": false, "secretName": "s3"});
    json!({"storage": {"s3": s3}})
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_says_s3_only_once_minio_takes_its_key() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let operator = rig::operator(&sandbox, IMAGE).await;
    let (trace, recorded) = (sandbox.trace_of("dockerregistries").await, sandbox.record(REGISTRY).await);
    start_minio(&sandbox).await;
    rig::create(&sandbox, "default", json!({})).await;
    let client = Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await;
    client.push("old").await;
    let first_pod = rig::pod(&sandbox).await;

    let warned = edit(&sandbox, s3_at("minio:9000"), "Warning").await;
    assert!(message(&warned).starts_with("Warning: Secret s3 not found"), "{warned:#}");
    assert_eq!(warned["status"]["storage"], "filesystem");
    sandbox.trueup("wait dockerregistry/default").await.exits(1).says("Secret s3 not found");
    client.assert_pulls("old").await;

    sandbox.until("pod/minio", Value::is_ready).await;
    set_key(&sandbox, "not-the-key").await;
    let failed = until_state(&sandbox, "Error").await;
    assert!(message(&failed).contains("rolled back") && message(&failed).contains("its storage"), "{failed:#}");
    client.crane("member", "validate --remote", "old").await.exits(0);
    assert_eq!(rig::pod(&sandbox).await.uid(), first_pod.uid());
    assert!(recorded.history().await.states("default").all(|seen| seen["status"]["storage"] != "s3"));

    set_key(&sandbox, KEY).await;
    let refused =
        sandbox.until(REGISTRY, |it| it["status"]["state"] == "Ready" || it["status"]["state"] == "Warning").await;
    assert!(message(&refused).contains("2 of the 2 images"), "{refused:#}");
    client.assert_pulls("old").await;

    // A copy that is half done is not enough.
    let copy_and_retry = async |name| {
        client.copy(name, &address_on_trial(&sandbox).await).await;
        sandbox.trueup("retry dockerregistry/default").await.exits(0);
    };
    copy_and_retry("base").await;
    sandbox.trueup("wait dockerregistry/default").await.exits(1).says("1 of the 2 images");

    // The old pod takes a push after the trial has passed.
    keep_new_pods_waiting(&sandbox, &first_pod).await;
    copy_and_retry("old").await;
    sandbox.until("deploy/dockerregistry", |it| it["spec"]["strategy"]["type"] == "RollingUpdate").await;
    client.push_as("member", "late").await.exits(0);
    stop_keeping_pods_waiting(&sandbox).await;
    let warned = settles_in(&sandbox, "Warning").await;
    assert!(message(&warned).contains("1 of the 3 images") && message(&warned).contains("late:1"), "{warned:#}");
    client.push_as("member", "late").await.exits(0);
    assert_eq!(until_state(&sandbox, "Ready").await["status"]["storage"], "s3");
    client.assert_pulls("old").await;
    client.push("new").await;
    client.assert_pulls("new").await;
    assert_eq!(client.catalog().await, ["base", "late", "new", "old", CHECK_REPOSITORY]);
    sandbox.kubectl("exec minio -- ls /tmp/data/images/docker/registry/v2/repositories").await.says("new");
    let history = recorded.history().await;
    let changes: Vec<&str> = states(&history).into_iter().filter(|state| *state != "Processing").collect();
    assert_eq!(changes, ["Ready", "Warning", "Error", "Warning", "Warning", "Warning", "Ready"]);
    let available: Vec<_> = history.transitions("Available").into_iter().map(|step| step.status).collect();
    assert_eq!(available, ["False", "True"], "there was no outage");

    sandbox.patch(REGISTRY, json!({"spec": {"storage": null}})).await;
    let refused = settles_in(&sandbox, "Warning").await;
    assert!(message(&refused).contains("such as new:1"), "{refused:#}");
    rig::obey(&sandbox, &refused).await;
    assert_eq!(settles_in(&sandbox, "Ready").await["status"]["storage"], "filesystem");
    sandbox.until("deploy/dockerregistry-trial", Value::is_null).await;
    client.crane("member", "validate --remote", "old").await.exits(0);
    let told = operator.log() + &sandbox.kubectl("get events,cm,deploy,dockerregistries -o yaml").await.stdout;
    assert!(!told.contains("not-the-key") && !told.contains("#{b}"));
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registrys_revoked_key_is_replaced_unasked_only_by_one_for_the_same_bucket() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    start_minio(&sandbox).await;
    sandbox.until("pod/minio", Value::is_ready).await;
    set_key(&sandbox, "not-the-key").await;
    rig::create(&sandbox, "default", s3_at("minio:9000")).await;
    until_state(&sandbox, "Error").await;
    set_key(&sandbox, KEY).await;
    let client = Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await;
    client.push("app").await;

    // Another tenant has a bucket of the same name.
    give_minio_to(&sandbox, "another", "elsewhere").await;
    let recorded = sandbox.record(REGISTRY).await;
    sandbox.patch("secret/s3", json!({"stringData": {"accessKey": "another"}})).await;
    let has_ended = |it: &Value| it["status"]["rollback"].is_object();
    let refused = sandbox.until(REGISTRY, has_ended).await;
    assert_eq!(refused.condition("Stalled")["reason"], "ImagesOutOfReach", "{refused:#}");
    let output = sandbox.trueup("wait dockerregistry/default").await.exits(1);
    assert!(!output.stdout.contains("readiness gate"), "the pod on trial is healthy: {output}");
    let revision = &refused["status"]["rollback"]["revision"];
    assert!(recorded.history().await.states("default").all(|seen| seen["status"]["currentRevision"] != *revision));

    give_minio_to(&sandbox, "another", "data").await;
    sandbox.trueup("retry dockerregistry/default").await.exits(0);
    assert_eq!(settles_in(&sandbox, "Ready").await["status"]["currentRevision"], *revision);
    client.assert_pulls("app").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_whose_store_never_answers_is_never_ready_and_your_own_claim_works() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    let (trace, recorded) = (sandbox.trace_of("dockerregistries").await, sandbox.record(REGISTRY).await);
    set_key(&sandbox, KEY).await;
    // An address of the lab's own pod network that no pod has.
    rig::create(&sandbox, "default", s3_at("10.88.255.254:9000")).await;
    assert_eq!(until_state(&sandbox, "Error").await.condition("Ready")["reason"], "StorageCheckFailed");
    assert_eq!(states(&recorded.history().await), ["Processing", "Error"]);

    rig::create_claim(&sandbox, "mine").await;
    let ready = edit(&sandbox, json!({"storage": {"s3": null, "pvc": {"name": "mine"}}}), "Ready").await;
    assert_eq!(json!([ready["status"]["storage"], ready["status"]["pvc"]]), json!(["pvc", "mine"]));
    Client::of(&sandbox, &ready).await.push("app").await;
    assert!(sandbox.get("pvc/dockerregistry").await.is_null());

    // The claim still counts once the spec has stopped naming it.
    let refused = edit(&sandbox, json!({"storage": null}), "Warning").await;
    assert!(message(&refused).contains("2 of the 2 images"), "{refused:#}");
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_store_that_takes_no_write_never_replaces_a_registry_and_serves_only_a_read_only_one() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    let trace = sandbox.trace_of("dockerregistries").await;
    start_store_that_only_lists(&sandbox).await;
    set_key(&sandbox, KEY).await;
    rig::create(&sandbox, "default", json!({})).await;
    let good = until_state(&sandbox, "Ready").await;
    let (first_pod, endpoints) = (rig::pod(&sandbox).await, sandbox.record("endpoints/dockerregistry").await);

    let store = sandbox.until("pod/store", Value::is_ready).await;
    sandbox
        .patch(REGISTRY, json!({"spec": s3_at(&format!("{}:9000", store["status"]["podIP"].as_str().unwrap()))}))
        .await;
    let failed = settles_in(&sandbox, "Error").await;
    assert!(message(&failed).contains("cannot write to its storage"), "{failed:#}");
    assert_eq!(failed["status"]["currentRevision"], good["status"]["currentRevision"]);
    for seen in endpoints.history().await.states("dockerregistry") {
        let serving: Vec<&Value> =
            seen["subsets"][0]["addresses"].as_array().unwrap().iter().map(|it| &it["targetRef"]["uid"]).collect();
        assert_eq!(serving, [first_pod.uid()], "only the good pod ever gets a client");
    }

    // The claim holds no image, so nothing has to be accepted.
    sandbox.patch(REGISTRY, json!({"spec": {"storage": {"readOnly": true}}})).await;
    let ready = settles_in(&sandbox, "Ready").await;
    assert_eq!(ready["status"]["storage"], "s3");
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_whose_claim_is_lost_or_takes_no_write_is_not_ready() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let mut operator = rig::operator(&sandbox, IMAGE).await;
    let trace = sandbox.trace_of("dockerregistries").await;
    rig::create(&sandbox, "default", json!({})).await;
    let client = Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await;
    client.push("app").await;
    let replace_pod = async || {
        sandbox.kubectl(&format!("delete pod/{}", rig::pod(&sandbox).await.name())).await;
    };

    // The claim goes, and a tool that keeps it in git makes another, all while the operator is away.
    operator.kill();
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    sandbox.delete("pvc/dockerregistry").await;
    replace_pod().await;
    sandbox.until("pvc/dockerregistry", Value::is_null).await;
    sandbox.apply(json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "dockerregistry"}, "spec": spec})).await;
    sandbox.patch(REGISTRY, json!({"spec": {"logging": {"level": "warn"}}})).await;
    operator.restart();
    let warned = settles_in(&sandbox, "Warning").await;
    assert_eq!(warned.condition("Stalled")["reason"], "ClaimLost");
    rig::obey(&sandbox, &warned).await;
    settles_in(&sandbox, "Ready").await;

    let folder = "/var/lib/registry/docker/registry/v2/repositories";
    sandbox.kubectl(&format!("exec {} -- chmod -R a-w {folder}", rig::pod(&sandbox).await.name())).await;
    replace_pod().await;
    let failed = until_state(&sandbox, "Error").await;
    assert!(message(&failed).contains("cannot write to its storage"), "{failed:#}");
    sandbox.patch(REGISTRY, json!({"spec": {"storage": {"readOnly": true}}})).await;
    settles_in(&sandbox, "Ready").await;
    client.push_as("member", "app").await.exits(1).says("405");
    trace.assert_clean().await;
}
