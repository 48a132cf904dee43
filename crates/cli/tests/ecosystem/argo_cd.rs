//! The Argo CD health check, run by Lua 5.1 on what the operator really writes. `scripts/check-argo-cd` runs
//! Argo CD itself.

use std::fmt::Write;

use serde_json::{Value, json};
use trueup_testkit::{Command, Object, Sandbox, StatefulSet, Template};

use super::TRUEUP;

const PATCH: &str = include_str!("../../../../examples/argo-cd-health.yaml");
const KEY: &str = "resource.customizations.health.";

/// Argo CD gives a check the base and table libraries, and no string library.
const RUNNER: &str = r#"
getmetatable("").__index = nil
local function run(check, obj)
  local health = setfenv(check, {obj = obj, ipairs = ipairs, pairs = pairs, table = table})()
  print(health.status .. ": " .. health.message)
end
"#;

fn checks() -> Value {
    serde_saphyr::from_str::<Value>(PATCH).unwrap()["data"].take()
}

/// As for the cluster, a lack is a failure only in CI.
fn has_lua() -> bool {
    let found = std::process::Command::new("lua5.1").arg("-v").output().is_ok();
    if !found {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI=true, and lua5.1 is not installed");
        // Past the harness, which would hide it.
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: the Argo CD health check needs lua5.1\n").unwrap();
    }
    found
}

fn lua(value: &Value) -> String {
    match value {
        Value::Null => "nil".into(),
        Value::String(text) => text.bytes().fold("'".to_owned(), |quoted, byte| format!("{quoted}\\{byte}")) + "'",
        Value::Array(items) => format!("{{{}}}", items.iter().map(lua).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| format!("[{}]={}", lua(&json!(key)), lua(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }
        other => other.to_string(),
    }
}

/// "STATUS: MESSAGE" for each object, from the check that its kind has.
async fn healths(objects: impl IntoIterator<Item = &Value>) -> Vec<String> {
    let (checks, mut program) = (checks(), RUNNER.to_owned());
    for object in objects {
        let group = object["apiVersion"].as_str().unwrap().split('/').next().unwrap();
        let check = checks[format!("{KEY}{group}_{}", object["kind"].as_str().unwrap())].as_str().unwrap();
        writeln!(program, "run(function()\n{check}\nend, {})", lua(object)).unwrap();
    }
    Command::new("lua5.1", "-").stdin(program).await.exits(0).stdout.lines().map(String::from).collect()
}

async fn assert_health(object: &Value, status: &str, part: &str) {
    let health = healths([object]).await.remove(0);
    assert!(health.starts_with(status) && health.contains(part), "{health}, not {status}: {part}\n{object:#}");
}

fn resource(api_version: &str, kind: &str, spec: Value) -> Value {
    let mut resource = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": kind.to_lowercase()}});
    resource["spec"] = spec;
    resource
}

fn has_reason(condition: &str, reason: &str) -> impl Fn(&Value) -> bool {
    move |object| object.condition(condition)["reason"] == reason
}

#[tokio::test]
async fn every_kind_with_conditions_has_a_check() {
    let (crds, checks) = (Command::new(TRUEUP, "crds --controllers all").await.exits(0).stdout, checks());
    let mut keys = Vec::new();
    for crd in crds.split("\n---\n").filter(|crd| crd.contains("Stalled")) {
        let spec = serde_saphyr::from_str::<Value>(crd).unwrap()["spec"].take();
        keys.push(format!("{KEY}{}_{}", spec["group"].as_str().unwrap(), spec["names"]["kind"].as_str().unwrap()));
    }
    assert_eq!(keys.len(), checks.as_object().unwrap().len(), "{keys:?}");
    assert!(keys.iter().all(|key| checks[key].is_string()), "{keys:?}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn argo_cd_follows_a_rollout_and_believes_no_stale_status() {
    const ROLLOUT: &str = "statefulrollout/statefulrollout";
    if !has_lua() {
        return;
    }
    let sandbox = Sandbox::new(TRUEUP).await;
    let web = StatefulSet::new("web").replicas(1).on_delete().deploy(&sandbox).await;
    let mut operator = sandbox.operator_with("--grace-start-error 1s").await;
    let now_is = async |status, part| assert_health(&sandbox.get(ROLLOUT).await, status, part).await;

    operator.kill();
    let spec = json!({"statefulSets": ["web"], "soak": "0s"});
    sandbox.apply(resource("trueup.dev/v1alpha1", "StatefulRollout", spec)).await;
    now_is("Progressing", "no operator").await;
    operator.restart();
    assert_health(&sandbox.until(ROLLOUT, Value::is_ready).await, "Healthy", "1 of 1").await;

    operator.kill();
    web.set_template(Template::MissingImage).await;
    let stale = sandbox.patch(ROLLOUT, json!({"spec": {"revision": "2"}})).await;
    assert_eq!(stale.condition("Ready")["status"], "True");
    assert_health(&stale, "Progressing", "latest spec").await;
    let recorded = sandbox.record(ROLLOUT).await;
    sandbox.trueup("pause sts/web").await.exits(0);
    operator.restart();
    assert_health(&sandbox.until(ROLLOUT, has_reason("Ready", "Paused")).await, "Suspended", "paused").await;

    operator.kill();
    sandbox.trueup("resume sts/web").await.exits(0);
    now_is("Progressing", "").await;
    operator.restart();
    let failed = sandbox.until(ROLLOUT, has_reason("Stalled", "ImagePullBackOff")).await;
    assert_health(&failed, "Degraded", "ImagePullBackOff").await;

    operator.kill();
    sandbox.trueup("retry sts/web").await.exits(0);
    now_is("Progressing", "request to retry").await;
    web.set_template(Template::Version(2)).await;
    sandbox.patch(ROLLOUT, json!({"spec": {"revision": "3"}})).await;
    now_is("Progressing", "latest spec").await;
    operator.restart();
    let history =
        recorded.until(|history| history.states("statefulrollout").any(|seen| seen["status"]["revision"] == "3")).await;
    let healths = healths(history.states("statefulrollout").filter(|state| !state.is_null())).await;
    assert_eq!(
        healths.iter().position(|health| health.starts_with("Healthy")),
        Some(healths.len() - 1),
        "{healths:#?}"
    );
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn argo_cd_reads_a_data_set_and_a_stopped_database() {
    if !has_lua() {
        return;
    }
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = sandbox.operator_with("--controllers all").await;
    let template = json!({"spec": {"containers": [{"name": "node", "image": "lab.local/absent:1"}]}});
    sandbox
        .apply(resource("zalando.org/v1", "ElasticsearchDataSet", json!({"replicas": 0, "template": template})))
        .await;
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let instances = json!([{"name": "a", "replicas": 1, "dataVolumeClaimSpec": claim}]);
    let spec = json!({"image": "lab.local/absent:1", "postgresVersion": 17, "pause": true, "instances": instances});
    sandbox.apply(resource("trueup.dev/v1alpha1", "PostgresCluster", spec)).await;

    assert_health(&sandbox.until("elasticsearchdataset/elasticsearchdataset", Value::is_ready).await, "Healthy", "")
        .await;
    let stopped = sandbox.until("postgrescluster/postgrescluster", has_reason("Ready", "Stopped")).await;
    assert_health(&stopped, "Suspended", "spec.pause").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_that_was_rolled_back_is_degraded_until_trueup_retry_is_taken_up() {
    const REGISTRY: &str = "dockerregistry/dockerregistry";
    let sandbox = Sandbox::new(TRUEUP).await;
    let operator = async |image| {
        sandbox.operator_with(&format!("--controllers registry --grace-start-error 1s --registry-image {image}")).await
    };
    let good = operator("lab.local/registry:1").await;
    sandbox.apply(resource("operator.kyma-project.io/v1alpha1", "DockerRegistry", json!({}))).await;
    let ready = sandbox.until(REGISTRY, Value::is_ready).await;
    sandbox.trueup("retry").arg(REGISTRY).await.exits(0).says("no change that was rolled back");
    sandbox.trueup("retry dockerregistry absent").await.exits(2).says("absent");

    drop(good);
    let mut bad = operator("lab.local/absent:1").await;
    sandbox.until(REGISTRY, |registry| registry["status"]["rollback"].is_object()).await;
    // The rollback is recorded before it is made, and a wait that saw it happen would fail.
    let image = |deployment: &Value| deployment["spec"]["template"]["spec"]["containers"][0]["image"].clone();
    sandbox.until("deploy/dockerregistry", |deployment| image(deployment) == "lab.local/registry:1").await;
    sandbox.trueup("wait deploy/dockerregistry --grace-start-error 10m").await.exits(0);
    let failed = sandbox.get(REGISTRY).await;
    bad.kill();
    let (recorded, mut retry) = (sandbox.record(REGISTRY).await, sandbox.trueup("retry").arg(REGISTRY).spawn());
    let request = |registry: &Value| registry["metadata"]["annotations"]["trueup.dev/retry"].clone();
    let asked = sandbox.until(REGISTRY, |registry| request(registry) != request(&failed)).await;
    assert!(retry.is_running(), "{}", retry.printed());
    bad.restart();
    retry.finish().await.exits(0).says("is trying again");
    let history = recorded.history().await;
    assert!(history.states("dockerregistry").any(|state| state["status"]["state"] == "Processing"), "{history}");

    if has_lua() {
        assert_health(&ready, "Healthy", "installed").await;
        assert_health(&failed, "Degraded", "rolled back").await;
        assert_health(&asked, "Progressing", "request to retry").await;
    }
}
