//! No push is left in another store unannounced, whenever it came, and whether or not a pod can tell of it.

use serde_json::{Value, json};
use trueup_registry::{CheckResult, Scope};

use crate::{
    checks::{azure, lacking, old_and_new, on, s3, set_keys},
    world::{REGISTRY, RunningPod, TRIAL, World},
};

fn revision_of(world: &World, deployment: &str) -> Value {
    world.get("Deployment", deployment)["metadata"]["annotations"]["trueup.dev/registry-revision"].clone()
}

/// Its Deployment has just been given the other store.
fn moved(from: &Value, to: &Value) -> World {
    let mut world = on(from);
    let before = revision_of(&world, REGISTRY);
    world.edit(json!({"storage": to}));
    assert!((0..5).any(|_| world.pass(RunningPod::Serves) && revision_of(&world, REGISTRY) != before));
    world
}

fn bucket(world: &World) -> Value {
    world.config()["storage"]["s3"]["bucket"].clone()
}

#[test]
fn a_push_that_the_old_pod_took_after_the_trial_is_a_warning_until_it_is_copied_or_given_up() {
    for (from, to, storage) in
        [(json!({}), s3("b"), "s3"), (s3("b"), json!({}), "filesystem"), (s3("b"), s3("c"), "s3")]
    {
        for finding in [lacking(), CheckResult::NotCompared("it answered 500".into())] {
            for is_copied in [true, false] {
                let mut world = moved(&from, &to);
                let (old, new) = (world.status()["currentRevision"].clone(), revision_of(&world, REGISTRY));
                world.last_comparison = finding.clone();
                assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"], "{from} to {to}");
                assert_eq!(world.condition("Ready")["reason"], "ImagesOutOfReach");
                assert_eq!(world.checks.last(), Some(&(REGISTRY, true, Some(Scope::All))));
                assert_eq!([revision_of(&world, TRIAL), revision_of(&world, REGISTRY)], [old, new.clone()]);
                assert_eq!(world.status()["storage"], storage);

                if is_copied {
                    world.last_comparison = CheckResult::Passed;
                } else {
                    world.obey("Ready");
                }
                assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
                assert!(world.status()["currentRevision"] == new && world.get("Deployment", TRIAL).is_null());
            }
        }
    }
}

#[test]
fn another_image_on_azure_is_compared_after_its_takeover_too() {
    let mut world = on(&azure());
    (world.image, world.last_comparison) = ("registry:3", lacking());
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
}

#[test]
fn the_last_comparison_waits_for_the_old_pod_to_end() {
    let mut world = moved(&s3("b"), &s3("c"));
    let metadata = json!({"name": "draining", "deletionTimestamp": "2026-01-02T00:00:00Z"});
    world
        .objects
        .push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"phase": "Running"}}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing"]);
    assert!(world.message().contains("pod draining"), "{}", world.message());
    world.remove("Pod", "draining");
    assert_eq!(world.run(RunningPod::Serves).last().unwrap(), "Ready");
}

#[test]
fn an_earlier_store_that_cannot_be_opened_again_is_a_warning() {
    type Loss = fn(&mut World);
    let losses: [Loss; 3] = [
        |world| world.remove("PersistentVolumeClaim", "dockerregistry"),
        |world| world.get_mut("PersistentVolumeClaim", "dockerregistry")["metadata"]["uid"] = "another".into(),
        |world| world.remove("Secret", world.status()["currentRevision"].clone().as_str().unwrap()),
    ];
    for lose in losses {
        let mut world = moved(&json!({}), &s3("b"));
        lose(&mut world);
        assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
        world.obey("Ready");
        assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
    }
    let mut world = moved(&s3("b"), &s3("c"));
    assert_eq!(
        world.run_with(old_and_new(&world, RunningPod::Serves, RunningPod::LacksImage)),
        ["Processing", "Warning"]
    );
}

#[test]
fn a_pod_that_fails_on_the_new_store_is_not_rolled_back_and_can_be_mended() {
    let mut world = moved(&s3("b"), &s3("c"));
    let fates = old_and_new(&world, RunningPod::CannotWrite, RunningPod::Serves);
    assert_eq!(world.run_with(&fates), ["Error"]);
    assert_eq!(bucket(&world), "c");
    set_keys(&mut world, "second", "account");
    assert_eq!(world.run_with(&fates), ["Processing", "Ready"]);
    assert_eq!(world.checks.last(), Some(&(REGISTRY, true, Some(Scope::All))));
}

#[test]
fn going_back_from_a_pod_that_is_down_takes_the_users_word() {
    let mut world = moved(&s3("b"), &s3("c"));
    let fates = old_and_new(&world, RunningPod::LacksStore, RunningPod::Serves);
    world.edit(json!({"storage": s3("b")}));
    for state in ["Error", "Warning"] {
        assert_eq!(world.run_with(&fates).last().unwrap(), state);
        assert_eq!(bucket(&world), "c");
        world.obey("Ready");
    }
    assert_eq!(world.run_with(&fates), ["Processing", "Ready"]);
    assert_eq!(bucket(&world), "b");
}

#[test]
fn no_edit_during_a_move_leaves_the_new_pods_pushes_behind() {
    for storage in [s3("b"), s3("d"), json!({"pvc": {"name": "absent"}})] {
        let mut world = moved(&s3("b"), &s3("c"));
        world.comparison = lacking();
        world.edit(json!({"storage": storage}));
        let states = world.run(RunningPod::Serves);
        assert!(states.last().unwrap() == "Warning" && !states.contains(&"Ready".into()), "{storage}: {states:?}");
        assert_eq!(bucket(&world), "c");
    }
}

#[test]
fn a_deployment_that_is_deleted_during_a_move_comes_back_on_the_new_store() {
    let mut world = moved(&s3("b"), &s3("c"));
    (world.comparison, world.last_comparison) = (lacking(), lacking());
    world.run(RunningPod::Serves);
    world.remove("Deployment", REGISTRY);
    assert_eq!(world.run(RunningPod::Serves).last().unwrap(), "Warning");
    assert_eq!(bucket(&world), "c");
}

/// Kyma's Deployment on the claim `old`, and a spec that asks for this storage.
fn from_kyma(storage: &Value) -> World {
    let mut world = World::new(json!({"storage": storage}));
    set_keys(&mut world, "first", "account");
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "old"}});
    let spec = json!({
        "replicas": 1,
        "selector": {"matchLabels": {"app": "docker-registry", "release": "dockerregistry"}},
        "template": {"spec": {"containers": [{"name": "registry", "image": "kyma"}], "volumes": [volume]}},
    });
    world.objects.extend([
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": REGISTRY}, "spec": spec}),
        json!({"kind": "PersistentVolumeClaim", "metadata": {"name": "old", "uid": "old"}}),
    ]);
    world
}

#[test]
fn kymas_store_is_not_left_unasked_while_its_pod_is_down() {
    let mut world = from_kyma(&s3("b"));
    let (before, fates) = (world.deployment().clone(), old_and_new(&world, RunningPod::LacksImage, RunningPod::Serves));
    assert_eq!(world.run_with(&fates), ["Processing", "Warning"]);
    assert!(world.condition("Ready")["reason"] == "ImagesOutOfReach" && world.deployment() == &before);
    world.obey("Ready");
    assert_eq!(world.run_with(&fates), ["Processing", "Ready"]);

    assert_eq!(from_kyma(&json!({"pvc": {"name": "old"}})).run_with(&fates), ["Processing", "Ready"]);
}

#[test]
fn kymas_store_is_compared_once_more_through_kymas_own_pod() {
    let mut world = from_kyma(&s3("b"));
    world.last_comparison = lacking();
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
    let pod = world.pod_spec(TRIAL);
    assert!(pod["containers"][0]["image"] == "kyma" && pod["securityContext"].is_null(), "{pod}");
}

#[test]
fn a_store_is_not_left_unasked_while_its_pod_is_down_even_if_the_status_is_lost() {
    for is_status_lost in [false, true] {
        let mut world = on(&s3("b"));
        if is_status_lost {
            world.resource["status"] = Value::Null;
        }
        world.edit(json!({"storage": s3("c")}));
        assert_eq!(
            world.run_with(old_and_new(&world, RunningPod::Starts, RunningPod::Serves)),
            ["Processing", "Warning"]
        );
        assert_eq!(bucket(&world), "b");
    }
}
