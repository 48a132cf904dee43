//! Images that a change of claim would leave behind, wholly or in part.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox};

use super::rig::{self, Client, IMAGE, REGISTRY, STORE, TRUEUP, message, settles_in, until_state};

async fn in_store(sandbox: &Sandbox, pod: &Value, script: &str) {
    sandbox.kubectl(&format!("exec {} -- sh -ec", pod.name())).arg(format!("cd {STORE}; {script}")).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registrys_copy_that_has_every_tag_and_lacks_any_part_does_not_take_over() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    rig::create(&sandbox, "default", json!({})).await;
    let client = Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await;
    client.push("short").await;
    for name in ["layer", "config"] {
        client.push_as("member", name).await.exits(0);
    }
    for name in ["index", "nested", "sparse"] {
        let append = format!("index append -m {} -t", client.image("pushAddress", "base"));
        client.crane("member", &append, name).await.exits(0);
    }
    let hash = async |name: &str, pointer: &str| {
        let manifest = client.crane("member", "manifest", name).await.exits(0).json();
        manifest.pointer(pointer).unwrap().as_str().unwrap().trim_start_matches("sha256:").to_owned()
    };
    let (layer, config) = (hash("base", "/layers/0/digest").await, hash("base", "/config/digest").await);
    let (child, last) = (hash("index", "/manifests/0/digest").await, hash("short", "/layers/1/digest").await);

    rig::create_claim(&sandbox, "next").await;
    rig::edit(&sandbox, json!({"storage": {"pvc": {"name": "next"}}}), "Warning").await;
    for name in ["base", "short", "layer", "config", "index", "nested", "sparse"] {
        client.copy(name, &rig::address_on_trial(&sandbox).await).await;
    }
    // What neither store has is no loss.
    let thin_out = format!("rm -r repositories/sparse/_manifests/revisions/sha256/{child}");
    in_store(&sandbox, &rig::pod(&sandbox).await, &thin_out).await;
    let spoil = format!(
        "{thin_out}; cp -r . ../whole; : >blobs/sha256/{}/{last}/data; cd repositories; rm -r layer/_layers/sha256/{layer} \
         config/_layers/sha256/{config} index/_manifests/revisions/sha256/{child} nested/_layers/sha256/{layer}",
        &last[..2]
    );
    in_store(&sandbox, &rig::pod_on_trial(&sandbox).await, &spoil).await;
    sandbox.trueup("retry dockerregistry/default").await.exits(0);
    let refused = settles_in(&sandbox, "Warning").await;
    assert!(message(&refused).contains("5 of the 7 images"), "{refused:#}");
    assert!(message(&refused).contains(&format!("config:1, which lacks sha256:{config}")), "{refused:#}");

    in_store(&sandbox, &rig::pod_on_trial(&sandbox).await, "cp -r ../whole/. .").await;
    sandbox.trueup("retry dockerregistry/default").await.exits(0);
    assert_eq!(settles_in(&sandbox, "Ready").await["status"]["pvc"], "next");
    client.assert_pulls("short").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_that_was_never_ready_does_not_leave_the_images_that_it_found() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    rig::create(&sandbox, "default", json!({})).await;
    Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await.push("app").await;
    in_store(&sandbox, &rig::pod(&sandbox).await, "chmod -R a-w .").await;
    sandbox.kubectl(&format!("delete {REGISTRY}")).await;

    rig::create(&sandbox, "default", json!({})).await;
    assert_eq!(until_state(&sandbox, "Error").await["status"]["currentRevision"], Value::Null);
    rig::create_claim(&sandbox, "next").await;
    sandbox.patch(REGISTRY, json!({"spec": {"storage": {"pvc": {"name": "next"}}}})).await;
    let refused = settles_in(&sandbox, "Warning").await;
    assert!(message(&refused).contains("2 of the 2 images"), "{refused:#}");

    let serving = sandbox.until(REGISTRY, |it| it["status"]["internalAccess"]["enabled"] == "True").await;
    let client = Client::of(&sandbox, &serving).await;
    for name in ["base", "app"] {
        client.copy(name, &rig::address_on_trial(&sandbox).await).await;
    }
    sandbox.trueup("retry dockerregistry/default").await.exits(0);
    settles_in(&sandbox, "Ready").await;
    client.assert_pulls("app").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_whose_next_pod_can_write_and_cannot_read_the_images_is_not_changed() {
    let sandbox = Sandbox::new(TRUEUP).await;
    let _operator = rig::operator(&sandbox, IMAGE).await;
    rig::create(&sandbox, "default", json!({})).await;
    let client = Client::of(&sandbox, &until_state(&sandbox, "Ready").await).await;
    client.push_as("member", "app").await.exits(0);
    rig::create_claim(&sandbox, "next").await;
    rig::edit(&sandbox, json!({"storage": {"pvc": {"name": "next"}}}), "Warning").await;
    client.copy("app", &rig::address_on_trial(&sandbox).await).await;
    let digest = client.crane("member", "digest", "app").await.exits(0).stdout;
    let hash = digest.trim().trim_start_matches("sha256:");
    let lock = format!("chmod a-r blobs/sha256/{}/{hash}/data", &hash[..2]);
    in_store(&sandbox, &rig::pod_on_trial(&sandbox).await, &lock).await;

    sandbox.trueup("retry dockerregistry/default").await.exits(0);
    let refused = settles_in(&sandbox, "Warning").await;
    let blame = format!("pod {} cannot read them", rig::pod_on_trial(&sandbox).await.name());
    assert!(message(&refused).contains(&blame), "{refused:#}");
}
