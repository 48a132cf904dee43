//! The count moves from a set's manifest to its rollout and back, under each way of applying.

use futures::future::join_all;
use serde_json::{Value, json};
use trueup_testkit::{Command, Object, Sandbox, StatefulSet};

use super::sandbox;
use crate::chart::rig::operator_with_its_rights;

const CLIENT_SIDE: &str = "apply";
const SERVER_SIDE: &str = "apply --server-side";
const FLUX: &str = "apply --server-side --field-manager kustomize-controller";
const HELM: &str = "upgrade --install --server-side=true";
const HELM_CLIENT_SIDE: &str = "upgrade --install --server-side=false";

#[derive(Clone, Copy)]
struct Set<'a> {
    sandbox: &'a Sandbox,
    name: &'a str,
}

impl Set<'_> {
    /// Its pods stay Pending, which costs nothing, and Kubernetes would delete them all the same.
    async fn apply(self, way: &str, replicas: Option<u32>) {
        self.applying(way, replicas).await;
    }

    fn applying(self, way: &str, replicas: Option<u32>) -> Command {
        let Self { sandbox, name } = self;
        let set = StatefulSet::new(name).policy("Parallel").on_delete().pod_spec("nodeSelector", json!({"no": "node"}));
        let mut manifest = set.replicas(replicas.unwrap_or_default()).manifest();
        manifest["spec"].as_object_mut().unwrap().retain(|field, _| field != "replicas" || replicas.is_some());
        // The server adds defaults inside these, which kubectl takes for a conflict when it changes sides.
        manifest["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "A", "value": "b"}]);
        if way.starts_with("upgrade") {
            sandbox.write(&format!("{name}/Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}");
            sandbox.write(&format!("{name}/templates/set.yaml"), serde_saphyr::to_string(&manifest).unwrap());
            sandbox.helm(&format!("{way} {name}")).arg(sandbox.path(name))
        } else {
            sandbox.kubectl(&format!("{way} -f -")).stdin(manifest.to_string())
        }
    }

    async fn edit_rollout(self, replicas: Option<u32>) {
        self.sandbox.patch(&format!("sro/{}", self.name), json!({"spec": {"replicas": replicas}})).await;
    }

    async fn until_operator_has_seen(self, replicas: u32) {
        let has_seen = |rollout: &Value| {
            rollout["status"]["replicas"] == replicas
                && rollout["status"]["observedGeneration"] == rollout["metadata"]["generation"]
        };
        self.sandbox.until(&format!("sro/{}", self.name), has_seen).await;
    }

    async fn assert_has(self, replicas: u32) {
        let spec = self.sandbox.get(&format!("sts/{}", self.name)).await["spec"].take();
        assert_eq!(
            json!([spec["replicas"], spec["updateStrategy"]["type"]]),
            json!([replicas, "OnDelete"]),
            "{}",
            self.name
        );
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn taking_replicas_out_of_a_manifest_drops_no_pod_and_putting_it_back_meets_no_conflict() {
    let sandbox = sandbox().await;
    let _operator = operator_with_its_rights(&sandbox, "rollout", "").await;
    let pods = sandbox.record("pods").await;
    let story = async |(name, at_first, later): (&str, &str, &str)| {
        let set = Set { sandbox: &sandbox, name };
        set.apply(at_first, Some(2)).await;
        let adopted = sandbox.trueup(&format!("adopt sts/{name}")).await.exits(0);
        set.apply(at_first, Some(3)).await;
        set.until_operator_has_seen(3).await;

        // One commit, of which the set is applied first.
        set.apply(later, None).await;
        set.assert_has(3).await;
        assert_eq!(adopted.stderr.contains("--server-side=true"), at_first == HELM_CLIENT_SIDE, "{adopted}");
        set.edit_rollout(Some(4)).await;
        set.until_operator_has_seen(4).await;

        set.apply(later, Some(4)).await;
        set.edit_rollout(None).await;
        set.until_operator_has_seen(4).await;
        set.apply(later, Some(5)).await;
        set.until_operator_has_seen(5).await;

        sandbox.trueup(&format!("release sts/{name}")).await.exits(0);
        set.apply(later, Some(6)).await;
        set.assert_has(6).await;
    };
    let stories = [
        ("client", CLIENT_SIDE, CLIENT_SIDE),
        ("server", FLUX, FLUX),
        ("client-then-server", CLIENT_SIDE, SERVER_SIDE),
        ("helm", HELM, HELM),
        ("older-helm", HELM_CLIENT_SIDE, HELM),
    ];
    join_all(stories.map(story)).await;
    let pods = pods.history().await;
    assert!(pods.removed().is_empty(), "{pods}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_count_is_protected_by_adopt_alone_and_again_after_an_apply_that_changes_nothing() {
    let sandbox = sandbox().await;
    let set = Set { sandbox: &sandbox, name: "web" };
    set.apply(FLUX, Some(2)).await;
    sandbox.trueup("adopt sts/web").await.exits(0);
    set.apply(FLUX, None).await;
    set.assert_has(2).await;

    let _operator = sandbox.operator().await;
    set.until_operator_has_seen(2).await;
    set.apply(FLUX, Some(2)).await;
    let has_count = |entry: &Value| entry["fieldsV1"]["f:spec"]["f:replicas"].is_object();
    sandbox.until("sts/web", |set| !set["metadata"]["managedFields"].as_array().unwrap().iter().any(has_count)).await;
    set.apply(FLUX, None).await;
    set.assert_has(2).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_reset_to_one_pod_is_refused_with_no_operator_and_the_advice_works() {
    let sandbox = sandbox().await;
    let pods = sandbox.record("pods").await;
    let is_refused = async |command: Command| drop(command.may_fail().await.exits(1).says("3 pods to 1 with no drain"));
    let story = async |(name, way): (&'static str, &str)| {
        let set = Set { sandbox: &sandbox, name };
        set.apply(if way == "replace" { "create" } else { way }, Some(3)).await;
        sandbox.trueup(&format!("adopt sts/{name}")).await.exits(0);
        if way != "replace" {
            set.apply(way, Some(3)).await;
        }
        is_refused(set.applying(way, None)).await;
        set.assert_has(3).await;
        set
    };
    let stories = [("client", CLIENT_SIDE), ("server", FLUX), ("helm", HELM_CLIENT_SIDE), ("replaced", "replace")];
    let sets = join_all(stories.map(story)).await;
    let (client, server, helm) = (sets[0], sets[1], sets[2]);
    is_refused(sandbox.kubectl(r#"patch sts/client -p {"spec":{"replicas":null}}"#)).await;
    // What a chart renders once the value has been taken out.
    let mut empty = sandbox.get("sts/server").await;
    (empty["metadata"], empty["spec"]["replicas"]) = (json!({"name": "server"}), Value::Null);
    is_refused(sandbox.kubectl(&format!("{FLUX} -f -")).stdin(empty.to_string())).await;

    let _operator = sandbox.operator().await;
    helm.until_operator_has_seen(3).await;
    helm.apply(HELM, None).await;
    helm.assert_has(3).await;
    let pods = pods.history().await;
    assert!(pods.removed().is_empty(), "{pods}");

    client.edit_rollout(Some(1)).await;
    sandbox.until("sts/client", |set| set["spec"]["replicas"] == 1).await;
    client.apply(CLIENT_SIDE, Some(1)).await;
    sandbox.kubectl("scale sts/helm --replicas 1").await;
    sandbox.trueup("release sts/server").await.exits(0);
    server.apply(FLUX, Some(1)).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_operator_that_may_not_protect_a_count_says_so_and_goes_on() {
    let sandbox = sandbox().await;
    let _operator = operator_with_its_rights(&sandbox, "rollout", "").await;
    let role = sandbox.list("roles").await.remove(0);
    let mut rules = role["rules"].as_array().unwrap().clone();
    rules.retain(|rule| rule["resources"] != json!(["statefulsets"]) || rule["verbs"] != json!(["patch"]));
    sandbox.patch(&format!("role/{}", role.name()), json!({"rules": rules})).await;

    let set = Set { sandbox: &sandbox, name: "web" };
    set.apply(FLUX, Some(1)).await;
    sandbox.trueup("adopt sts/web").await.exits(0);
    set.apply(FLUX, Some(0)).await;
    set.until_operator_has_seen(0).await;
    let rollout = sandbox.until("sro/web", Value::is_ready).await;
    assert_eq!(rollout.condition("ReplicasProtected")["reason"], "PatchRefused", "{rollout:#}");
}
