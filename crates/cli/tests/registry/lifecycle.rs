//! From creation to deletion.

use serde_json::{Value, json};
use trueup_testkit::{Object, Request, Sandbox};

use super::rig::{self, CHECK_REPOSITORY, CREDENTIALS, Client, IMAGE, REGISTRY, TRUEUP, message, states, until_state};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_empty_spec_makes_a_registry_that_serves_its_members_and_then_rests() {
    let sandbox = Sandbox::new(TRUEUP).await;
    sandbox
        .kubectl(&format!("label namespace {} pod-security.kubernetes.io/enforce=restricted", sandbox.namespace()))
        .await;
    let mut operator = rig::operator(&sandbox, IMAGE).await;
    let (trace, recorded) = (sandbox.trace_of("dockerregistries").await, sandbox.record(REGISTRY).await);
    let pods = sandbox.record("pods").await;
    sandbox.apply(include_str!("../../../../examples/registry.yaml")).await;
    sandbox.trueup("wait dockerregistry/default").await.exits(0);

    let history = recorded.history().await;
    assert_eq!(states(&history), ["Processing", "Ready"]);
    let (ready, earlier) = history.changes().split_last().unwrap();
    for status in earlier.iter().map(|change| &change.object["status"]) {
        let advertised =
            [&status["storage"], &status["internalAccess"]["enabled"], &status["externalAccess"]["enabled"]];
        assert!(status["state"] != "Ready" && advertised.iter().all(|field| field.is_null()), "{status:#}");
    }
    assert!(pods.history().await.at(ready.version).values().any(|pod| pod.is_ready()));
    let installed: Vec<_> = history.transitions("Installed").into_iter().map(|step| step.reason).collect();
    assert_eq!(installed, ["Installation", "Installed"]);
    let status = &ready.object["status"];
    assert_eq!(
        json!([status["served"], status["storage"], status["deleteEnabled"]]),
        json!(["True", "filesystem", "False"])
    );

    let client = Client::of(&sandbox, &ready.object).await;
    assert_eq!(client.catalog().await, [CHECK_REPOSITORY]);
    client.push("app").await;
    client.assert_pulls("app").await;
    client.push_as("stranger", "app").await.exits(1).says("401 Unauthorized");
    let refused = client.run("stranger", "app", json!([])).await;
    assert!(refused["waiting"]["message"].as_str().unwrap().contains("authorization failed"), "{refused}");
    let metrics = format!(
        "/api/v1/namespaces/{}/services/docker-registry-metrics-service:5001/proxy/metrics",
        sandbox.namespace()
    );
    sandbox.kubectl("get --raw").arg(metrics).await.says("registry_storage_action_seconds");
    sandbox.kubectl("events --for dockerregistry/default").await.says("storage set from '' to 'filesystem'");

    // A pass begins by reading the resource, and one resource's passes never overlap: the third read ends the second.
    let (credentials, pod) = (sandbox.get(CREDENTIALS).await, rig::pod(&sandbox).await);
    let (before, logs) = (sandbox.requests().len(), format!("logs {}", pod.name()));
    let is_check = |line: &&str| line.contains(CHECK_REPOSITORY) && line.contains(r#""http.response.status":201"#);
    let checks = async || sandbox.kubectl(&logs).await.stdout.lines().filter(is_check).count();
    operator.kill();
    let checks_before = checks().await;
    operator.restart();
    let is_pass = |request: &&Request| request.verb == "get" && request.resource == "dockerregistries";
    let passes = |requests: &[Request]| requests[before..].iter().filter(is_pass).count();
    for poke in 0..3 {
        let seen = passes(&sandbox.requests());
        sandbox.patch(REGISTRY, json!({"metadata": {"annotations": {"poke": poke.to_string()}}})).await;
        sandbox.until_requests(|requests| passes(requests) > seen).await;
    }
    let writes: Vec<_> = sandbox.requests().split_off(before).into_iter().filter(Request::is_write).collect();
    assert_eq!(writes, []);
    assert_eq!(checks().await, checks_before + 1, "a new operator checks the pod, and then not with every pass");
    assert_eq!(sandbox.get(CREDENTIALS).await, credentials);
    assert_eq!(rig::pod(&sandbox).await["status"], pod["status"]);
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_killed_registry_shows_and_drift_is_repaired() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    let trace = sandbox.trace_of("dockerregistries").await;
    rig::create(&sandbox, "default", json!({})).await;
    let ready = until_state(&sandbox, "Ready").await;
    let (client, credentials) = (Client::of(&sandbox, &ready).await, sandbox.get(CREDENTIALS).await);
    client.push("app").await;

    let (recorded, pods) = (sandbox.record(REGISTRY).await, sandbox.record("pods").await);
    sandbox.delete(&format!("pod/{}", rig::pod(&sandbox).await.name())).await;
    let history = recorded.until(|history| history.readiness() == [true, false, true]).await;
    assert_eq!(history.transitions("Ready")[1].reason, "Degraded");
    let down = &history.transitions("Available")[1];
    assert_eq!(down.status, "False");
    assert!(!pods.history().await.at(down.version).values().any(|pod| pod.is_ready()), "it showed before the recovery");

    sandbox.delete(CREDENTIALS).await;
    assert_eq!(sandbox.until(CREDENTIALS, |secret| !secret.is_null()).await["data"], credentials["data"]);
    let recorded = sandbox.record(REGISTRY).await;
    sandbox.delete("service/dockerregistry").await;
    // Drift between the operator's reading and its writing Ready would make that Ready false, whatever it did.
    recorded.until(|history| history.readiness() == [true, false, true]).await;
    assert!(!sandbox.get("service/dockerregistry").await.is_null());
    sandbox.patch("deploy/dockerregistry", json!({"spec": {"replicas": 2, "paused": true}})).await;
    sandbox.until("deploy/dockerregistry", |it| it["spec"]["replicas"] == 1 && it["spec"]["paused"].is_null()).await;

    let claim = sandbox.get("pvc/dockerregistry").await;
    let deleting = rig::edit(&sandbox, json!({"storage": {"deleteEnabled": true}}), "Ready").await;
    assert_eq!(
        json!([deleting["status"]["storage"], deleting["status"]["deleteEnabled"]]),
        json!(["filesystem", "True"])
    );
    assert_eq!(sandbox.get("pvc/dockerregistry").await, claim);
    client.crane("member", "validate --remote", "app").await.exits(0);
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_bad_image_is_an_error_and_a_duplicate_registry_takes_over_the_volume() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let operator = rig::operator(&sandbox, "lab.local/absent:1").await;
    let (trace, recorded) = (sandbox.trace_of("dockerregistries").await, sandbox.record(REGISTRY).await);
    rig::create(&sandbox, "default", json!({})).await;
    let failed = until_state(&sandbox, "Error").await;
    assert!(message(&failed).contains("cannot pull image lab.local/absent:1"), "{failed:#}");
    assert_eq!((&failed["status"]["internalAccess"], &failed["status"]["storage"]), (&json!({}), &Value::Null));
    sandbox.trueup("wait dockerregistry/default").await.exits(1).says("ImagePullBackOff");

    drop(operator);
    let _operator = rig::operator(&sandbox, IMAGE).await;
    Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await.push("app").await;

    rig::create(&sandbox, "second", json!({})).await;
    let second = sandbox.until("dockerregistry/second", |second| second["status"]["served"] == "False").await;
    assert_eq!(
        json!([second["status"]["state"], second.condition("Configured")["reason"]]),
        json!(["Warning", "Duplicated"])
    );
    assert!(message(&second).contains(&format!("{}/default", sandbox.namespace())));
    assert!(second["metadata"]["finalizers"].is_null());

    let pods = sandbox.record("pods").await;
    sandbox.delete(REGISTRY).await;
    let second = sandbox.until("dockerregistry/second", Value::is_ready).await;
    Client::of(&sandbox, &second).await.crane("member", "validate --remote", "app").await.exits(0);
    let history = recorded.history().await;
    assert_eq!(states(&history), ["Processing", "Error", "Processing", "Ready", "Deleting"]);
    let [begun, done] = &history.transitions("Deleted")[..] else { panic!("{history}") };
    assert_eq!([&begun.status, &done.status], ["Unknown", "True"]);
    assert!(pods.history().await.at(done.version).is_empty());

    sandbox.kubectl("annotate dockerregistry/second trueup.dev/delete-volume=true").await;
    sandbox.kubectl("delete dockerregistry/second").await;
    sandbox.until("pvc/dockerregistry", Value::is_null).await;
    assert_eq!(sandbox.kubectl("get deploy,svc,secret,netpol,pods -o name").await.stdout, "");
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_registry_schema_takes_every_field_and_no_other() {
    let sandbox = Sandbox::new(TRUEUP).await;
    sandbox.install_crds().await;
    let dry_run = |spec: Value| {
        let (api_version, metadata) = ("operator.kyma-project.io/v1alpha1", json!({"name": "default"}));
        let manifest = json!({"apiVersion": api_version, "kind": "DockerRegistry", "metadata": metadata, "spec": spec});
        sandbox.kubectl("create --dry-run=server --validate=strict -o json -f -").stdin(manifest.to_string()).may_fail()
    };
    let everything = json!({
        "storage": {
            "deleteEnabled": true,
            "readOnly": true,
            "acceptMissingImages": "a",
            "azure": {"secretName": "a"},
            "s3": {"bucket": "b", "region": "r", "regionEndpoint": "e", "secretName": "s", "encrypt": true, "secure": false, "forcePathStyle": false},
            "gcs": {"bucket": "b", "secretName": "s", "rootdirectory": "r", "chunksize": 1},
            "btpObjectStore": {"secretName": "s"},
            "pvc": {"name": "n"},
        },
        "externalAccess": {"enabled": true, "gateway": "a/b", "host": "h"},
        "updateTemplates": true,
        "logging": {"level": "warn", "format": "console", "accessLogEnabled": true},
    });
    for spec in [json!({}), json!({"storage": {"btpObjectStore": {}}, "externalAccess": {}}), everything] {
        assert_eq!(dry_run(spec.clone()).await.exits(0).json()["spec"], spec);
    }
    dry_run(json!({"storage": {"gcs": {"bucket": "b", "chunkSize": 1}}})).await.exits(1).says("unknown field");
    dry_run(json!({"logging": {"level": "loud"}})).await.exits(1).says("Unsupported value");
}
