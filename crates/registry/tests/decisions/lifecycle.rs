use serde_json::{Value, from_value, json};
use trueup_api::DockerRegistry;
use trueup_registry::{names::FINALIZER, served};

use crate::world::{RunningPod, World};

const CREDENTIALS: &str = "dockerregistry-config";

/// The pod of a world in which only `registry:1` and Kyma's image exist.
fn by_image(pod: &Value) -> RunningPod {
    let image = &pod["containers"][0]["image"];
    if image == "registry:1" || image == "kyma" { RunningPod::Serves } else { RunningPod::LacksImage }
}

#[test]
fn nothing_is_advertised_before_it_serves() {
    let mut world = World::new(json!({}));
    assert_eq!(world.run(RunningPod::Starts), ["Processing"]);
    assert_eq!((&world.status()["internalAccess"], &world.status()["storage"]), (&json!({}), &Value::Null));
    assert_eq!(world.condition("Installed")["status"], "Unknown");

    assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
    assert_eq!(world.statuses.len(), 1);
    assert_eq!(world.status()["internalAccess"]["pullAddress"], "localhost:32137");
    let htpasswd = world.file("htpasswd");
    let (username, hash) = htpasswd.trim().split_once(':').unwrap();
    assert_eq!(username, world.secret_key(CREDENTIALS, "username"));
    assert!(bcrypt::verify(world.secret_key(CREDENTIALS, "password"), hash).unwrap());
}

#[test]
fn ready_leaves_before_the_deployment_changes() {
    let mut world = World::installed();
    let before = world.deployment().clone();
    world.edit(json!({"logging": {"level": "debug", "format": "console", "accessLogEnabled": true}}));
    world.pass(RunningPod::Serves);
    assert_eq!((&world.status()["state"], world.deployment()), (&json!("Processing"), &before));

    world.run(RunningPod::Serves);
    let log = &world.config()["log"];
    assert_eq!(json!([log["level"], log["formatter"], log["accesslog"]["disabled"]]), json!(["debug", "text", false]));
    assert_eq!(world.objects.iter().filter(|object| object["data"]["revision.json"].is_string()).count(), 1);
}

#[test]
fn a_lost_pod_is_degraded() {
    let mut world = World::installed();
    assert_eq!(world.run(RunningPod::Starts), ["Processing"]);
    assert_eq!(world.condition("Ready")["reason"], "Degraded");
    assert_eq!(world.run(RunningPod::LacksImage), ["Error"]);
    assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
}

#[test]
fn a_failed_change_is_undone_once_and_retried_only_when_asked() {
    let mut world = World::installed();
    let good = world.deployment().clone();
    world.image = "registry:typo";
    assert_eq!(world.run_with(by_image), ["Processing", "Error"]);
    assert!(world.message().contains("rolled back") && world.message().contains("registry:typo"));
    assert_eq!(world.deployment(), &good);
    assert!(!world.pass(RunningPod::Serves));

    world.resource["metadata"]["annotations"] = json!({"trueup.dev/retry": "1"});
    assert_eq!(world.run_with(by_image), ["Processing", "Error"]);
    world.image = "registry:1";
    assert_eq!(world.run_with(by_image), ["Ready"]);
    assert_eq!(world.status()["rollback"], Value::Null);
}

#[test]
fn any_one_lost_object_but_the_claim_comes_back_with_the_same_credentials_and_port() {
    let installed = World::installed();
    let is_replaceable = |object: &&Value| {
        object["metadata"]["labels"]["pod-template-hash"].is_null() && object["kind"] != "PersistentVolumeClaim"
    };
    for object in installed.objects.iter().filter(is_replaceable) {
        let (kind, name) = (object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
        let mut world = World::installed();
        world.remove(kind, name);
        world.run(RunningPod::Serves);
        assert_eq!(world.status()["state"], "Ready", "{kind} {name}");
        assert_eq!(world.objects.len(), installed.objects.len(), "{kind} {name}");
        assert_eq!(world.get("Secret", CREDENTIALS), installed.get("Secret", CREDENTIALS), "{kind} {name}");
    }
}

#[test]
fn drift_is_repaired_and_placement_is_left_to_the_user() {
    let mut world = World::installed();
    let mut wanted = world.deployment().clone();
    let pod = &mut world.get_mut("Deployment", "dockerregistry")["spec"]["template"]["spec"];
    pod["initContainers"] = json!([{"name": "extra"}]);
    pod["containers"][0]["args"] = json!(["--help"]);
    pod["nodeSelector"] = json!({"pool": "a"});
    world.get_mut("Service", "dockerregistry")["spec"]["selector"]["extra"] = "label".into();
    world.run(RunningPod::Serves);
    wanted["template"]["spec"]["nodeSelector"] = json!({"pool": "a"});
    assert_eq!(world.deployment(), &wanted);
    assert_eq!(world.get("Service", "dockerregistry")["spec"]["selector"]["extra"], Value::Null);
}

#[test]
fn an_edited_revision_is_never_run() {
    let mut world = World::installed();
    let (name, before) = (world.status()["currentRevision"].as_str().unwrap().to_owned(), world.deployment().clone());
    let edited = world.secret_key(&name, "revision.json").replace("registry:1", "other:1");
    world.put_secret(&name, &[("revision.json", &edited)]);
    world.edit(json!({"storage": {"pvc": {"name": "absent"}}}));
    assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
    assert_eq!(world.deployment(), &before);
}

#[test]
fn another_applications_service_is_left_alone() {
    let mut world = World::new(json!({}));
    let theirs = json!({"kind": "Service", "metadata": {"name": "dockerregistry"}, "spec": {"selector": {"app": "x"}}});
    world.objects.push(theirs.clone());
    assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
    assert_eq!(world.objects, [theirs]);
}

/// What Kyma's operator leaves when it finds no back end in this `storage`.
fn on_kymas_emptydir(storage: &Value, claimed: &str) -> World {
    let mut world = World::new(json!({"storage": storage}));
    world.resource["status"] = json!({"served": "True", "state": "Warning", "storage": claimed});
    let spec = json!({
        "replicas": 1,
        "selector": {"matchLabels": {"app": "docker-registry", "release": "dockerregistry"}},
        "template": {"spec": {"containers": [{"image": "kyma"}], "volumes": [{"name": "data", "emptyDir": {}}]}},
    });
    let metadata = json!({"name": "dockerregistry"});
    world.objects.push(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}));
    world
}

#[test]
fn kymas_emptydir_is_not_reported_as_the_s3_that_it_claimed() {
    let mut world = on_kymas_emptydir(&json!({"s3": {"bucket": "b", "region": "r", "secretName": "absent"}}), "s3");
    let before = world.deployment().clone();
    assert_eq!(world.run_with(by_image), ["Warning"]);
    assert!(world.statuses.iter().all(|status| status["storage"] == "filesystem"));
    assert_eq!(world.deployment(), &before);
}

#[test]
fn kymas_emptydir_is_given_up_only_by_the_user() {
    for pod in [RunningPod::Serves, RunningPod::Starts] {
        let mut world = on_kymas_emptydir(&json!({"deleteEnabled": true}), "filesystem");
        let before = world.deployment().clone();
        assert_eq!(world.run(pod), ["Warning"]);
        assert!(world.message().contains("emptyDir"), "{}", world.message());
        assert_eq!(world.deployment(), &before);

        world.remove("Deployment", "dockerregistry");
        assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
        assert!(!world.get("PersistentVolumeClaim", "dockerregistry").is_null());
    }
}

#[test]
fn clients_get_a_new_password_only_once_the_registry_takes_it() {
    type Obstacle = fn(&mut World);
    let obstacles: [(Obstacle, &str); 2] = [
        (|world| world.edit(json!({"storage": {"pvc": {"name": "absent"}}})), "Warning"),
        (|world| world.image = "registry:typo", "Error"),
    ];
    for (obstruct, state) in obstacles {
        let mut world = World::installed();
        let (login, shared) = (world.secret_key(CREDENTIALS, ".dockerconfigjson"), world.shared.clone());
        obstruct(&mut world);
        world.set_key(CREDENTIALS, "password", "new");
        assert_eq!(world.run_with(by_image).last().unwrap(), state);
        assert_eq!((&world.secret_key(CREDENTIALS, ".dockerconfigjson"), &world.shared), (&login, &shared));

        world.edit(json!({}));
        world.image = "registry:1";
        assert_eq!(world.run(RunningPod::Starts), ["Processing"]);
        assert_eq!(world.secret_key(CREDENTIALS, ".dockerconfigjson"), login);
        world.pass(RunningPod::Serves);
        assert_eq!(world.status()["state"], "Ready");
        assert!(bcrypt::verify("new", world.file("htpasswd").trim().split_once(':').unwrap().1).unwrap());
        assert_ne!(world.secret_key(CREDENTIALS, ".dockerconfigjson"), login);
        assert_eq!(world.shared[0]["data"], world.get("Secret", CREDENTIALS)["data"]);
    }
}

#[test]
fn a_password_that_is_set_during_any_pass_is_never_overwritten() {
    for passes_before in 0..5 {
        let mut world = World::installed();
        world.edit_key(CREDENTIALS, "password", "first");
        for _ in 0..passes_before {
            world.pass(RunningPod::Serves);
        }
        world.pass_during(RunningPod::Serves, |world| world.edit_key(CREDENTIALS, "password", "second"));
        world.run(RunningPod::Serves);
        assert_eq!(world.secret_key(CREDENTIALS, "password"), "second", "after {passes_before} passes");
        assert!(bcrypt::verify("second", world.file("htpasswd").trim().split_once(':').unwrap().1).unwrap());
    }
}

#[test]
fn unusable_credentials_are_put_back_with_a_warning() {
    for (key, value) in [("username", "a:b"), ("username", "#a"), ("username", "a\nb"), ("password", "")] {
        let mut world = World::installed();
        let before = world.get("Secret", CREDENTIALS).clone();
        world.set_key(CREDENTIALS, key, value);
        world.run(RunningPod::Serves);
        assert_eq!(world.get("Secret", CREDENTIALS), &before);
        assert_eq!(world.repairs, ["CredentialsRestored"]);
    }
}

#[test]
fn a_claim_that_is_being_deleted_is_a_warning_and_keeps_its_pod() {
    let mut world = World::installed();
    let before = world.deployment().clone();
    world.get_mut("PersistentVolumeClaim", "dockerregistry")["metadata"]["deletionTimestamp"] =
        "2026-01-01T00:00:00Z".into();
    assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
    assert!(world.message().contains("is being deleted"), "{}", world.message());
    world.edit(json!({"logging": {"level": "debug"}}));
    assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
    assert_eq!(world.deployment(), &before);

    world.remove("PersistentVolumeClaim", "dockerregistry");
    assert_eq!(world.run(RunningPod::Starts), ["Warning"]);
    assert!(world.get("PersistentVolumeClaim", "dockerregistry").is_null(), "its name is free for a restored volume");
    world.obey("Ready");
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
    assert_eq!(world.repairs, ["ClaimReplaced"]);
}

#[test]
fn deletion_keeps_the_claim_unless_asked_and_says_deleted_last() {
    for (annotation, keeps_claim) in [("", true), ("false", true), ("true", false)] {
        let mut world = World::installed();
        world.resource["metadata"]["annotations"] = json!({"trueup.dev/delete-volume": annotation});
        world.resource["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
        for _ in 0..2 {
            world.pass(RunningPod::Serves);
            assert_eq!((&world.condition("Deleted")["status"], world.is_released), (&json!("Unknown"), false));
        }
        world.run(RunningPod::Serves);
        assert!(world.condition("Deleted")["status"] == "True" && world.is_released);
        let left: Vec<_> = world.objects.iter().map(|object| &object["kind"]).collect();
        assert_eq!(left, if keeps_claim { vec!["PersistentVolumeClaim"] } else { vec![] });
    }
}

#[test]
fn the_served_one_keeps_its_seat_until_it_is_gone_and_then_the_oldest_takes_it() {
    let registry = |name: &str, day: u8, more: Value| -> DockerRegistry {
        let mut metadata = more;
        (metadata["name"], metadata["creationTimestamp"]) = (name.into(), format!("2026-01-0{day}T00:00:00Z").into());
        let kind = "DockerRegistry";
        from_value(
            json!({"apiVersion": "operator.kyma-project.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": {}}),
        )
        .unwrap()
    };
    let going = "2026-02-01T00:00:00Z";
    let all = [
        registry("served", 4, json!({"finalizers": [FINALIZER], "deletionTimestamp": going})),
        registry("younger", 3, json!({})),
        registry("older", 2, json!({})),
        registry("going", 1, json!({"deletionTimestamp": going})),
    ];
    let holder = |all| served::instance(all).and_then(|holder| holder.metadata.name.as_deref());
    assert_eq!([holder(&all), holder(&all[1..]), holder(&all[3..])], [Some("served"), Some("older"), None]);
}
