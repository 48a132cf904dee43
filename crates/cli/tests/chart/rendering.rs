//! What the chart renders. Most of these are cluster tests only because Helm comes with the cluster.

use std::fs;

use serde_json::{Value, json};
use trueup_testkit::{Command, Sandbox};

use super::rig::{TRUEUP, documents, helm, source};

#[tokio::test]
async fn the_chart_has_the_crds_and_the_version_of_the_code() {
    let read = |path: &str| documents(&fs::read_to_string(source(&format!("charts/trueup/{path}.yaml"))).unwrap());
    let controllers = ["rollout", "postgres", "elasticsearch", "registry"];
    let charted: Vec<_> = controllers.iter().flat_map(|name| read(&format!("definitions/{name}"))).collect();
    let printed = documents(&Command::new(TRUEUP, "crds --controllers all").await.exits(0).stdout);
    assert!(charted == printed, "the chart's CRDs are out of date; run scripts/manifests");
    assert_eq!(read("Chart")[0]["appVersion"], env!("CARGO_PKG_VERSION"));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_plain_manifests_are_the_charts() {
    Command::new(source("scripts/manifests"), "--check").env("TRUEUP", TRUEUP).await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_chart_has_the_policies_that_the_server_can_take() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let chart = helm(&sandbox, "template trueup --dry-run=server --take-ownership", &json!({})).await;
    let identity =
        |object: &Value| json!([object["apiVersion"], object["kind"], object["metadata"]["name"], object["spec"]]);
    let charted: Vec<Value> = documents(&chart.stdout).iter().map(identity).collect();
    let printed = documents(&sandbox.trueup("policies").await.exits(0).stdout);
    assert_eq!(printed.len(), if sandbox.has_mutating_policies().await { 12 } else { 4 });
    assert!(printed.iter().all(|object| charted.contains(&identity(object))));
}

async fn render(sandbox: &Sandbox, mut values: Value) -> Vec<Value> {
    values["crds"]["install"] = false.into();
    documents(&helm(sandbox, "template trueup", &values).await.stdout)
}

fn of_kind<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap_or(&Value::Null)
}

/// The rules of a role that are about this resource.
fn rules<'a>(role: &'a Value, resource: &str) -> Vec<&'a Value> {
    let rules = role["rules"].as_array().into_iter().flatten();
    rules.filter(|rule| rule["resources"].as_array().unwrap().contains(&resource.into())).collect()
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn wider_rights_come_only_when_asked_for() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let plain = render(&sandbox, json!({})).await;
    for resource in ["secrets", "nodes", "configmaps", "postgresclusters", "pods/exec"] {
        assert_eq!(rules(of_kind(&plain, "ClusterRole"), resource), [&Value::Null; 0], "{resource}");
    }

    // It must not be able to take a node's Lease, or the scheduler's.
    let values = json!({"controllers": ["rollout", "elasticsearch"], "extraArgs": ["--operator-id", "blue"]});
    let leases = rules(of_kind(&render(&sandbox, values).await, "ClusterRole"), "leases")
        .into_iter()
        .filter(|rule| rule["verbs"] != json!(["create"]))
        .map(|rule| rule["resourceNames"].clone())
        .collect::<Value>();
    assert_eq!(leases, json!([["trueup-rollout", "trueup-elasticsearch-16477688"]]));

    let local = json!({"controllers": ["rollout", "postgres", "registry"], "watchNamespace": "shop"});
    assert!(of_kind(&render(&sandbox, local).await, "ClusterRole").is_null());

    let named = render(&sandbox, json!({"watchNamespace": "shop", "rbac": {"secrets": ["hook"]}})).await;
    let expected = json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["hook"], "verbs": ["get"]});
    assert_eq!(rules(of_kind(&named, "Role"), "secrets"), [&expected]);

    // The rights that the other tests prove in one namespace are those that the whole cluster gets.
    let asked = json!({"gateways": true, "credentialCopies": true});
    let one = render(&sandbox, json!({"controllers": ["all"], "watchNamespace": "shop", "rbac": asked})).await;
    let all = render(&sandbox, json!({"controllers": ["all"]})).await;
    let [one, all] = [one, all].map(|objects| {
        ["Role", "ClusterRole"].map(|kind| of_kind(&objects, kind)["rules"].as_array().unwrap().clone()).concat()
    });
    assert_eq!(one, all);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn values_reach_their_objects_and_mistakes_are_refused() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let (digest, wanted) = (format!("sha256:{}", "0".repeat(64)), json!({"enabled": true, "labels": {"team": "db"}}));
    let values = json!({
        "image": {"digest": digest}, "nodeSelector": {"pool": "system"}, "extraArgs": ["--grace-restarts=5"],
        "metrics": {"serviceMonitor": wanted, "podMonitor": wanted, "prometheusRule": wanted},
    });
    let objects = render(&sandbox, values).await;
    let pod = &of_kind(&objects, "Deployment")["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["image"], format!("lab.local/trueup@{digest}"));
    assert_eq!(pod["containers"][0]["args"].as_array().unwrap().last().unwrap(), "--grace-restarts=5");
    assert_eq!(pod["nodeSelector"], json!({"pool": "system"}));
    let [service, monitor, rule] = ["Service", "ServiceMonitor", "PrometheusRule"].map(|it| of_kind(&objects, it));
    assert_eq!(monitor["spec"]["selector"]["matchLabels"], service["spec"]["selector"]);
    assert_eq!(monitor["spec"]["endpoints"][0]["port"], service["spec"]["ports"][0]["name"]);
    assert_eq!([monitor, rule].map(|object| &object["metadata"]["labels"]["team"]), ["db", "db"]);
    assert_eq!(of_kind(&objects, "PodMonitor")["metadata"]["labels"]["team"], "db");
    assert_eq!(rule["spec"], documents(&fs::read_to_string(source("charts/trueup/alerts.yaml")).unwrap())[0]);

    for (values, complaint) in [
        (json!({"controllers": ["kafka"]}), "/controllers/0"),
        (json!({"namespace": "shop"}), "'namespace' not allowed"),
        (json!({"serviceAccount": {"create": false}}), "set serviceAccount.name"),
    ] {
        helm(&sandbox, "template trueup", &values).may_fail().await.exits(1).says(complaint);
    }
    sandbox.helm("template").arg(source("charts/trueup")).may_fail().await.exits(1).says("set image.repository");
    let with_image = |name: &str| {
        sandbox.helm("template").arg(source("charts/trueup")).arg(format!("--set=image.repository={name}"))
    };
    with_image("lab.local/trueup:1").may_fail().await.exits(1).says("move that to image.tag");
    with_image("lab.local:5000/trueup").await.exits(0).says("lab.local:5000/trueup:");
}
