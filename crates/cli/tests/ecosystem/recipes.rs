//! The commands in the manual's recipes, run as they stand there. The tools that would run them are not, so their
//! manifests are held against the rules in those tools' source.

use std::{env, fs, path::Path};

use serde_json::Value;
use trueup_testkit::{Command, Sandbox, StatefulSet};

use super::TRUEUP;

const RECIPES: &str = include_str!("../../../../docs/delivery.md");

/// The blocks of code under a heading.
fn blocks(heading: &str) -> impl Iterator<Item = &'static str> {
    let section = RECIPES.split_once(&format!("\n## {heading}\n")).unwrap().1.split("\n## ").next().unwrap();
    section.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1)
}

fn block(heading: &str) -> &'static str {
    blocks(heading).next().unwrap()
}

fn specs_of(kind: &str, heading: &str) -> Vec<Value> {
    let manifests = blocks(heading).map(|block| serde_saphyr::from_str::<Value>(block).unwrap());
    manifests.filter(|manifest| manifest["kind"] == kind).map(|mut manifest| manifest["spec"].take()).collect()
}

/// PipeCD's planner takes the quick sync, which runs no stage of ours, unless a Deployment's pods change or it is told
/// otherwise. Its rollback is on by default, and follows any exit but 0.
#[test]
fn pipecd_always_waits_for_a_stateful_set_and_rolls_nothing_back_on_a_timeout() {
    let [app] = &specs_of("KubernetesApp", "PipeCD")[..] else { panic!("one application") };
    assert_eq!(app["planner"]["alwaysUsePipeline"], true);
    assert_eq!(app["input"]["autoRollback"], false);
    let last = app["pipeline"]["stages"].as_array().unwrap().last().unwrap();
    assert!(last["name"] == "SCRIPT_RUN" && last["with"]["run"].as_str().unwrap().starts_with("trueup wait"));
}

/// With `wait`, kustomize-controller ignores `healthChecks`. helm-controller reads a custom resource only with the
/// poller, which a feature gate can make not the default, and gives up after five minutes of its own.
#[test]
fn flux_waits_for_the_rollout_whoever_applies_it() {
    let minutes = |spec: &Value| spec["timeout"].as_str().and_then(|it| it.strip_suffix('m')?.parse::<u32>().ok());
    let [release] = &specs_of("HelmRelease", "Flux")[..] else { panic!("one HelmRelease") };
    assert_eq!(release["waitStrategy"]["name"], "poller");
    assert!(minutes(release) > Some(5));

    let [applying, checking] = &specs_of("Kustomization", "Flux")[..] else { panic!("two Kustomizations") };
    assert!(applying["wait"] == true && applying["healthChecks"].is_null());
    assert!(minutes(applying) >= minutes(release), "it may apply the HelmRelease, and then waits for that");
    assert!(checking["wait"] != true && checking["healthChecks"][0]["kind"] == "StatefulRollout");
    // Only a dependency with the same source has to have applied the same commit.
    assert!(checking["dependsOn"][0]["name"] == "shop" && checking["sourceRef"] == applying["sourceRef"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_recipes_for_ci_pipecd_and_argo_cd_run() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let path = format!("{}:{}", Path::new(TRUEUP).parent().unwrap().display(), env::var("PATH").unwrap());
    let shell = |script: &str| {
        let script = ["shop", "argocd"].iter().fold(script.to_owned(), |script, name| {
            script.replace(&format!("-n {name}"), &format!("-n {}", sandbox.namespace()))
        });
        Command::new("bash", "-euc")
            .arg(format!("cd '{}'\n{script}", sandbox.path("").display()))
            .env("PATH", &path)
            .env("KUBECONFIG", sandbox.path("kubeconfig"))
            .env("KUBECACHEDIR", sandbox.path("cache"))
    };

    let pipeline: Value = serde_saphyr::from_str(block("PipeCD")).unwrap();
    let stage = shell(pipeline["spec"]["pipeline"]["stages"][1]["with"]["run"].as_str().unwrap()).spawn();
    sandbox.write("deploy/web.yaml", StatefulSet::new("web").replicas(1).manifest().to_string());
    shell(block("CI")).await.exits(0).says("1 of 1");
    let document: Value = serde_json::from_slice(&fs::read(sandbox.path("verdict.json")).unwrap()).unwrap();
    assert_eq!(document["verdict"], "Ready");
    stage.finish().await.exits(0).says("1 of 1");

    sandbox.write("examples/argo-cd-health.yaml", include_str!("../../../../examples/argo-cd-health.yaml"));
    sandbox.kubectl("create configmap argocd-cm --from-literal theirs=kept").await;
    shell(block("Argo CD")).await.exits(0);
    let settings = sandbox.get("configmap/argocd-cm").await["data"].take();
    assert_eq!(settings["theirs"], "kept");
    assert!(
        settings["resource.customizations.health.trueup.dev_PostgresCluster"].as_str().unwrap().contains("Healthy")
    );
}
