//! Installations that own CRDs and serve every namespace. They would fight the other tests, so they get an API server of
//! their own. That runs no pods, so the operator is a process, with the Deployment's arguments and its account's rights.

use std::fs;

use serde_json::{Value, json};
use trueup_testkit::{ApiServer, Background, Object, Sandbox};

use super::rig::{Endpoints, TRUEUP, account, documents, helm, json_lines, source};
use crate::postgres;

const HOME: &str = "trueup-system";

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn every_namespace_is_served_and_the_crds_are_upgraded_but_never_deleted() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let cluster = Cluster { server: sandbox.second_api_server().await, sandbox: &sandbox };
    cluster.the_plain_manifests_serve_rollouts().await;
    cluster.the_chart_takes_over_an_older_crd_and_installs_no_other().await;
    cluster.an_upgrade_adds_every_controller().await;
    cluster.no_crd_goes_with_its_controller_or_the_release().await;
}

struct Cluster<'a> {
    sandbox: &'a Sandbox,
    server: ApiServer<'a>,
}

impl Cluster<'_> {
    async fn the_plain_manifests_serve_rollouts(&self) {
        let crds = self.sandbox.trueup("crds").await.exits(0).stdout;
        self.server.kubectl("apply -f -").stdin(crds).await;
        self.server.kubectl("wait crd --all --for condition=Established --timeout 350s").await;
        // A pod template that is not `restricted` would draw a warning.
        for (words, file) in [("apply", "deploy/rollout.yaml"), ("apply --dry-run=server", "deploy/all.yaml")] {
            self.server.kubectl(&format!("{words} --warnings-as-errors -f")).arg(source(file)).await;
        }
        let rollout = |namespace: &str| {
            let (metadata, spec) = (json!({"name": "web", "namespace": namespace}), json!({"statefulSets": ["web"]}));
            json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": metadata, "spec": spec})
        };
        self.serves(&[rollout("default"), rollout(self.sandbox.namespace())]).await;

        // With no controllers, a namespace would never finish going.
        let all = "deploy,pdb,sa,role,rolebinding,clusterrole,clusterrolebinding";
        self.server.kubectl(&format!("delete {all} -n {HOME} -l app.kubernetes.io/name=trueup")).await;
    }

    async fn the_chart_takes_over_an_older_crd_and_installs_no_other(&self) {
        let older =
            r#"[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/soak"}]"#;
        self.server.kubectl("patch crd statefulrollouts.trueup.dev --type json -p").arg(older).await;
        self.helm("install trueup --take-ownership --force-conflicts", &["rollout"]).await;
        self.assert_crds_are_those_of("rollout").await;
        // This server has no mutating policies, and the chart finds that out as the command does.
        let printed =
            self.server.trueup("policies --context second").await.exits(0).says("has no MutatingAdmissionPolicy");
        self.server.kubectl("get -f -").stdin(printed.stdout).await;
    }

    async fn an_upgrade_adds_every_controller(&self) {
        self.helm("upgrade trueup", &["all"]).await;
        self.assert_crds_are_those_of("all").await;
        self.server.kubectl("wait crd --all --for condition=Established --timeout 350s").await;
        let example = |name: &str| documents(&fs::read_to_string(source(name)).unwrap()).pop().unwrap();
        let cluster = postgres::rig::manifest(&[("a", 1)], &json!({}));
        self.serves(&[cluster, example("examples/data-set.yaml"), example("examples/registry.yaml")]).await;
    }

    async fn no_crd_goes_with_its_controller_or_the_release(&self) {
        self.helm("upgrade trueup", &["rollout"]).await;
        let uninstall = self.sandbox.helm(&format!("uninstall trueup --no-hooks --kube-context second -n {HOME}"));
        uninstall.env("KUBECONFIG", self.server.kubeconfig()).await;
        self.assert_crds_are_those_of("all").await;
        let left = self.server.kubectl("get deploy,clusterrole,role -A -l app.kubernetes.io/name=trueup -o name").await;
        assert_eq!(left.stdout, "");
    }

    async fn helm(&self, words: &str, controllers: &[&str]) {
        let words = format!("{words} --kube-context second -n {HOME}");
        let helm = helm(self.sandbox, &words, &json!({"controllers": controllers}));
        helm.env("KUBECONFIG", self.server.kubeconfig()).await;
    }

    async fn assert_crds_are_those_of(&self, controllers: &str) {
        let schema = |crd: &Value| (crd.name().to_owned(), crd["spec"]["versions"][0]["schema"].clone());
        let printed = self.sandbox.trueup(&format!("crds --controllers {controllers}")).await.exits(0).stdout;
        let mut wanted: Vec<_> = documents(&printed)
            .iter()
            .filter(|object| object["kind"] == "CustomResourceDefinition")
            .map(schema)
            .collect();
        wanted.sort_by(|(one, _), (other, _)| one.cmp(other));
        let live = self.server.kubectl("get crd -o json").await.json();
        let live = live["items"].as_array().unwrap().iter().filter(|crd| !crd.is_terminating());
        let live: Vec<_> = live.map(schema).collect();
        let fields = |crds: &[(String, Value)]| -> Vec<(String, Vec<String>)> {
            let of_spec = |schema: &Value| {
                let fields = schema["openAPIV3Schema"]["properties"]["spec"]["properties"].as_object();
                fields.into_iter().flatten().map(|(field, _)| field.clone()).collect()
            };
            crds.iter().map(|(name, schema)| (name.clone(), of_spec(schema))).collect()
        };
        assert_eq!(fields(&live), fields(&wanted));
    }

    /// Asserts that the installed operator gets each of these resources a status, and is refused nothing.
    async fn serves(&self, resources: &[Value]) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": resources});
        self.server.kubectl("apply -f -").stdin(list.to_string()).await;
        let mut operator = self.operator().await;
        let endpoints = Endpoints::of_process(&mut operator).await;
        let is_shown = |page: &str, resource: &Value| {
            let namespace = resource["metadata"]["namespace"].as_str().unwrap_or(self.sandbox.namespace());
            page.contains(&format!(r#"{{kind={},namespace="{namespace}",name="{}""#, resource["kind"], resource.name()))
        };
        let is_done = |page: &str| resources.iter().all(|it| is_shown(page, it)) && !page.contains("\"Unobserved\"");
        let page = endpoints.until(is_done).await;
        assert!(page.contains("trueup_api_requests_total{result=\"forbidden\"} 0\n"), "{page}{}", operator.printed());
        assert!(!page.contains("trueup_watch_errors_total{"), "{page}{}", operator.printed());
        assert_eq!(endpoints.get("/readyz").await.0, 200);
        let log = json_lines(&operator.interrupt().await.exits(0).stderr);
        assert!(log.iter().any(|entry| entry["message"] == format!("leading, by Lease {HOME}/trueup-operator")));
    }

    async fn operator(&self) -> Background {
        let deployment = self.server.kubectl(&format!("get deploy/trueup -n {HOME} -o json")).await.json();
        let arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap().iter();
        let arguments: Vec<_> = arguments.map(|argument| argument.as_str().unwrap()).collect();

        let mut kubeconfig: Value = serde_json::from_slice(&fs::read(self.server.kubeconfig()).unwrap()).unwrap();
        kubeconfig["current-context"] = "second".into();
        kubeconfig["contexts"][1]["context"]["namespace"] = HOME.into();
        kubeconfig["users"][0]["user"]["as"] = account(HOME).into();
        let kubeconfig = self.sandbox.write("account.kubeconfig", kubeconfig.to_string());
        let arguments = arguments.join(" ").replace("=:8080", "=127.0.0.1:0");
        self.sandbox.trueup(&arguments).env("KUBECONFIG", kubeconfig).spawn()
    }
}
