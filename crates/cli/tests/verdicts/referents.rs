//! Evidence that a custom resource names: an object in its namespace, or the namespace of a cluster-scoped one.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox, Template};

use super::{deployment, sandbox};

/// Defines a kind that keeps whatever status it is applied with. The definition goes when the namespace does.
async fn define(sandbox: &Sandbox, api_version: &str, kind: &str, scope: &str) {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = [json!({"name": version, "served": true, "storage": true, "schema": schema})];
    let namespace = sandbox.get(&format!("namespace/{}", sandbox.namespace())).await;
    let name = format!("{plural}.{group}");
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "ownerReferences": [reference("v1", "Namespace", &namespace)]},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions},
    });
    sandbox.apply(definition).await;
    // This waits until discovery shows the kind.
    sandbox.list(&name).await;
}

fn reference(api_version: &str, kind: &str, owner: &Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "name": owner.name(), "uid": owner.uid()})
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_wait_for_a_subscription_follows_its_version() {
    const OLM: &str = "operators.coreos.com/v1alpha1";
    let sandbox = sandbox().await;
    for kind in ["Subscription", "ClusterServiceVersion"] {
        define(&sandbox, OLM, kind, "Namespaced").await;
    }
    let manifest =
        |kind, name, status| json!({"apiVersion": OLM, "kind": kind, "metadata": {"name": name}, "status": status});
    sandbox.apply(manifest("Subscription", "q", json!({"state": "AtLatestKnown", "installedCSV": "q.v2"}))).await;

    let mut wait = sandbox.trueup("wait subscriptions.operators.coreos.com/q").spawn();
    wait.until_printed("ClusterServiceVersion q.v2: it does not exist").await;
    sandbox.apply(manifest("ClusterServiceVersion", "q.v2", json!({"phase": "Installing"}))).await;
    wait.until_printed("phase is Installing").await;
    sandbox.apply(manifest("ClusterServiceVersion", "q.v2", json!({"phase": "Succeeded"}))).await;
    wait.finish().await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_cluster_scoped_resource_waits_for_its_workload_in_the_namespace_that_it_names() {
    let sandbox = sandbox().await;
    let group = format!("{}.example.com", sandbox.namespace());
    let (api_version, name) = (format!("{group}/v1"), format!("addons.{group}/a"));
    define(&sandbox, &api_version, "Addon", "Cluster").await;
    let addon = json!({
        "apiVersion": api_version, "kind": "Addon", "metadata": {"name": "a"},
        "spec": {"namespace": sandbox.namespace()}, "status": {"phase": "Ready"},
    });
    sandbox.apply(addon).await;
    let mut agent = deployment("agent", Template::Version(1));
    agent["metadata"]["ownerReferences"] = json!([reference(&api_version, "Addon", &sandbox.get(&name).await)]);
    agent["spec"]["template"]["spec"]["schedulingGates"] = json!([{"name": "example.com/closed"}]);
    sandbox.apply(agent).await;

    let mut wait = sandbox.trueup(&format!("wait {name}")).spawn();
    wait.until_printed("Deployment agent").await;
    sandbox.patch("deploy/agent", json!({"spec": {"replicas": 0}})).await;
    wait.finish().await.exits(0);
}
