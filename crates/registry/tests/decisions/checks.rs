//! No revision is Ready or takes over unproven, and no image goes out of reach unless the user accepts that.

use std::fmt::Write;

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use trueup_registry::{CheckResult, Scope};

use crate::world::{REGISTRY, RunningPod, TRIAL, World};

const CLAIM: &str = "PersistentVolumeClaim";

type Change = fn(&mut World);

pub fn on(storage: &Value) -> World {
    let mut world = World::new(json!({"storage": storage}));
    set_keys(&mut world, "first", "account");
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
    world.checks.clear();
    world
}

pub fn set_keys(world: &mut World, key: &str, account: &str) {
    let google = json!({"private_key": key}).to_string();
    let keys = [("accessKey", "id"), ("secretKey", key), ("accountkey", &google)];
    let azure = [("accountName", account), ("accountKey", key), ("container", "c")];
    world.put_secret("keys", &[keys, azure].concat());
}

pub fn s3(bucket: &str) -> Value {
    json!({"s3": {"bucket": bucket, "region": "r", "secretName": "keys"}})
}

pub fn azure() -> Value {
    json!({"azure": {"secretName": "keys"}})
}

pub fn gcs(folder: &str) -> Value {
    json!({"gcs": {"bucket": "b", "rootdirectory": folder, "secretName": "keys"}})
}

/// The pod that runs now has one fate, and any other pod the other.
pub fn old_and_new(world: &World, old: RunningPod, new: RunningPod) -> impl Fn(&Value) -> RunningPod + use<> {
    let revision = world.pod_spec(REGISTRY)["volumes"][0].clone();
    move |pod| if pod["volumes"][0] == revision { old } else { new }
}

pub fn lacking() -> CheckResult {
    CheckResult::Lacks { missing: 2, compared: 3, example: "app:1".into() }
}

#[test]
fn no_back_end_is_ready_before_its_pod_has_written_and_the_next_pass_asks_no_more() {
    for storage in [json!({}), s3("b"), azure(), gcs("")] {
        let mut world = World::new(json!({"storage": storage}));
        set_keys(&mut world, "first", "account");
        assert_eq!(world.run(RunningPod::CannotWrite), ["Processing", "Error"], "{storage}");
        assert_eq!(world.condition("Ready")["reason"], "StorageCheckFailed");
        assert_eq!(world.status()["currentRevision"], Value::Null);

        world.checks.clear();
        assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
        assert!(!world.pass(RunningPod::Serves));
        assert_eq!(world.checks, [(REGISTRY, true, None)]);
        assert_eq!(world.pod_spec(REGISTRY)["containers"][0]["readinessProbe"]["initialDelaySeconds"], Value::Null);
    }
}

#[test]
fn a_pod_that_has_been_unready_is_checked_again_once_ready_has_left() {
    let mut world = on(&s3("b"));
    assert_eq!(world.run(RunningPod::LacksStore), ["Processing", "Error"]);
    assert!(world.message().contains("cannot use its storage"), "{}", world.message());
    assert!(world.run(RunningPod::CannotWrite).iter().all(|state| state == "Error"));
    assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
}

#[test]
fn a_read_only_registry_is_only_read() {
    let mut world = World::new(json!({"storage": {"readOnly": true}}));
    assert_eq!(world.run(RunningPod::CannotWrite), ["Processing", "Ready"]);
    assert_eq!(world.checks, [(REGISTRY, false, None)]);
    assert_eq!(world.config()["storage"]["maintenance"]["readonly"]["enabled"], true);
}

#[test]
fn a_revision_that_fails_its_trial_never_touches_the_registry() {
    for fate in [RunningPod::CannotWrite, RunningPod::LacksStore, RunningPod::LacksImage] {
        let mut world = on(&azure());
        world.get_mut("Deployment", REGISTRY)["spec"]["template"]["spec"]["nodeSelector"] = json!({"pool": "a"});
        let (before, good) = (world.deployment().clone(), world.status()["currentRevision"].clone());
        set_keys(&mut world, "first", "typo");
        assert_eq!(world.run_with(old_and_new(&world, RunningPod::Serves, fate)), ["Processing", "Error"]);
        assert_eq!((world.deployment(), &world.status()["currentRevision"]), (&before, &good));
        assert!(world.checks.iter().all(|(deployment, ..)| *deployment == TRIAL));
        let trial = world.pod_spec(TRIAL);
        assert!(trial["nodeSelector"]["pool"] == "a" && trial["readinessGates"].is_array(), "{trial}");

        set_keys(&mut world, "first", "account");
        assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
        assert!(world.get("Deployment", TRIAL).is_null());
    }
}

#[test]
fn the_pod_that_takes_over_is_checked_too() {
    let mut world = on(&s3("b"));
    let (before, is_old) =
        (world.deployment().clone(), old_and_new(&world, RunningPod::Serves, RunningPod::CannotWrite));
    set_keys(&mut world, "second", "account");
    let states = world.run_with(|pod| if pod["readinessGates"].is_array() { RunningPod::Serves } else { is_old(pod) });
    assert_eq!(states, ["Processing", "Error"]);
    assert_eq!(world.checks, [(TRIAL, true, Some(Scope::Sample)), (REGISTRY, true, None)]);
    assert_eq!(world.deployment(), &before);
}

#[test]
fn another_store_takes_over_only_with_every_image_or_the_users_word() {
    for (from, to) in [(json!({}), s3("b")), (s3("b"), json!({})), (s3("b"), s3("c")), (gcs("a"), gcs("b"))] {
        for is_copied in [true, false] {
            let mut world = on(&from);
            let before = world.deployment().clone();
            world.comparison = lacking();
            world.edit(json!({"storage": to}));
            assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"], "{from} to {to}");
            assert_eq!(world.checks, [(TRIAL, true, Some(Scope::All))]);
            assert!(world.message().contains("2 of the 3 images") && world.message().contains("app:1"));
            assert_eq!(world.deployment(), &before);

            if is_copied {
                world.comparison = CheckResult::Passed;
                world.resource["metadata"]["annotations"]["trueup.dev/retry"] = "1".into();
            } else {
                world.last_comparison = lacking();
                world.obey("Ready");
            }
            assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
            assert!(world.deployment() != &before && world.get("Deployment", TRIAL).is_null());
        }
    }
}

#[test]
fn accepting_one_loss_accepts_no_later_one() {
    let mut world = on(&s3("b"));
    world.comparison = lacking();
    world.edit(json!({"storage": s3("c")}));
    world.run(RunningPod::Serves);
    world.obey("Ready");
    world.run(RunningPod::Serves);
    for (bucket, comparison, state) in [("b", CheckResult::Passed, "Ready"), ("c", lacking(), "Warning")] {
        world.comparison = comparison;
        world.patch(&json!({"storage": s3(bucket)}));
        assert_eq!(world.run(RunningPod::Serves), ["Processing", state]);
    }
}

#[test]
fn an_image_that_finds_no_images_in_the_same_store_does_not_take_over() {
    let mut world = on(&azure());
    (world.image, world.comparison) = ("registry:3", lacking());
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
    assert_eq!(world.checks, [(TRIAL, true, Some(Scope::All))], "a copy to the other layout may be half done");
}

#[test]
fn a_key_that_writes_and_cannot_read_the_images_does_not_take_over() {
    for old in [RunningPod::LacksStore, RunningPod::Serves] {
        let mut world = on(&s3("b"));
        world.comparison = CheckResult::Unreadable("it answered 500".into());
        set_keys(&mut world, "second", "account");
        assert_eq!(world.run_with(old_and_new(&world, old, RunningPod::Serves)), ["Processing", "Warning"]);
    }
}

#[test]
fn images_that_cannot_be_compared_hold_only_a_change_that_could_hide_them() {
    let cases: [(Value, Change, &str); 4] = [
        (azure(), |world| set_keys(world, "second", "account"), "Ready"),
        (s3("b"), |world| world.image = "registry:3", "Ready"),
        (azure(), |world| world.image = "registry:3", "Warning"),
        (azure(), |world| set_keys(world, "first", "another"), "Warning"),
    ];
    for (storage, change, state) in cases {
        for old in [RunningPod::LacksStore, RunningPod::Serves] {
            let mut world = on(&storage);
            world.comparison = CheckResult::NotCompared("it answered 500".into());
            change(&mut world);
            assert_eq!(
                world.run_with(old_and_new(&world, old, RunningPod::Serves)),
                ["Processing", state],
                "{storage}"
            );
        }
    }
}

fn at_endpoint() -> Value {
    let mut storage = s3("b");
    storage["s3"]["regionEndpoint"] = "store".into();
    storage
}

/// Each keeps the bucket's name, and may mean another bucket by it.
fn doubtful_changes() -> [(Value, Change); 5] {
    [
        (s3("b"), |world| world.patch(&json!({"storage": {"s3": {"region": "cn-north-1"}}}))),
        (at_endpoint(), |world| world.patch(&json!({"storage": {"s3": {"region": "another"}}}))),
        (at_endpoint(), |world| world.patch(&json!({"storage": {"s3": {"secure": false}}}))),
        (at_endpoint(), |world| world.patch(&json!({"storage": {"s3": {"forcePathStyle": false}}}))),
        (at_endpoint(), |world| world.set_key("keys", "accessKey", "another")),
    ]
}

#[test]
fn a_bucket_of_the_same_name_passes_without_a_comparison_only_if_it_has_the_mark() {
    for (storage, change) in doubtful_changes() {
        for old in [RunningPod::LacksStore, RunningPod::Serves] {
            for (is_same, state) in [(true, "Ready"), (false, "Warning")] {
                let mut world = on(&storage);
                world.comparison = CheckResult::NotCompared("it answered 500".into());
                world.last_comparison = world.comparison.clone();
                world.marks.retain(|_| is_same);
                change(&mut world);
                assert_eq!(
                    world.run_with(old_and_new(&world, old, RunningPod::Serves)),
                    ["Processing", state],
                    "{storage}"
                );
            }
        }
    }
}

#[test]
fn a_bucket_of_the_same_name_is_compared_whole_and_twice_where_it_can_be() {
    for (storage, change) in doubtful_changes() {
        let mut world = on(&storage);
        world.last_comparison = lacking();
        change(&mut world);
        assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"], "{storage}");
        assert_eq!(world.checks[0], (TRIAL, true, Some(Scope::All)));
    }
}

#[test]
fn a_revoked_key_is_replaced_unasked_where_a_name_means_one_bucket() {
    let changes: [(Value, &str, &str); 4] = [
        (s3("b"), "accessKey", "another"),
        (at_endpoint(), "secretKey", "another"),
        (azure(), "accountKey", "another"),
        (gcs(""), "accountkey", "{}"),
    ];
    for (storage, key, value) in changes {
        let mut world = on(&storage);
        world.marks.clear();
        world.set_key("keys", key, value);
        assert_eq!(
            world.run_with(old_and_new(&world, RunningPod::LacksStore, RunningPod::Serves)),
            ["Processing", "Ready"]
        );
    }
}

#[test]
fn losing_the_last_good_revisions_secret_does_not_let_a_change_past() {
    let mut world = on(&s3("b"));
    let (before, good) = (world.deployment().clone(), world.status()["currentRevision"].clone());
    world.remove("Secret", good.as_str().unwrap());
    world.comparison = lacking();
    world.edit(json!({"storage": s3("c")}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
    assert_eq!(world.deployment(), &before);
}

#[test]
fn a_replaced_claim_is_a_warning_through_any_edit_until_it_is_accepted() {
    let mut world = on(&json!({}));
    for (uid, spec) in [("second", json!({})), ("third", json!({"storage": s3("b")}))] {
        world.get_mut(CLAIM, "dockerregistry")["metadata"]["uid"] = uid.into();
        assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
        world.patch(&spec);
        assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
        assert!(world.message().contains("has been replaced"), "{}", world.message());
        world.obey("Ready");
        assert_eq!(world.run(RunningPod::Serves).last().unwrap(), "Ready");
    }
}

#[test]
fn a_lost_claim_is_accepted_once_though_the_store_changes_too() {
    let mut world = on(&json!({}));
    let fates = old_and_new(&world, RunningPod::Starts, RunningPod::Serves);
    world.remove(CLAIM, "dockerregistry");
    world.edit(json!({"storage": s3("b")}));
    assert_eq!(world.run_with(&fates), ["Warning"]);
    world.obey("Ready");
    assert_eq!(world.run_with(&fates), ["Processing", "Ready"]);
    assert!(world.get(CLAIM, "dockerregistry").is_null());
}

/// A registry on S3, as a version of trueup left it whose pods waited before their first probe.
fn with_an_earlier_template() -> World {
    let mut world = on(&s3("b"));
    let name = world.status()["currentRevision"].as_str().unwrap().to_owned();
    let record = world.secret_key(&name, "revision.json");
    let record = record.replace(r#""initialDelaySeconds":null"#, r#""initialDelaySeconds":13"#);
    let mut earlier = "dockerregistry-".to_owned();
    digest(&SHA256, record.as_bytes()).as_ref()[..10].iter().for_each(|byte| write!(earlier, "{byte:02x}").unwrap());
    world.set_key(&name, "revision.json", &record);
    let pod = &mut world.get_mut("Deployment", REGISTRY)["spec"]["template"]["spec"];
    pod["containers"][0]["readinessProbe"]["initialDelaySeconds"] = 13.into();
    world.resource["status"]["checkedPodUID"] = Value::Null;
    let renamed = json!([world.resource, world.objects]).to_string().replace(&name, &earlier);
    (world.resource, world.objects) = serde_json::from_str(&renamed).unwrap();
    world
}

#[test]
fn a_newer_pod_template_comes_with_the_next_change_or_when_asked_for() {
    let changes: [fn(&mut World); 2] =
        [|world| world.obey("TemplatesCurrent"), |world| set_keys(world, "second", "account")];
    for change in changes {
        let mut world = with_an_earlier_template();
        let before = world.deployment().clone();
        assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
        assert_eq!((world.deployment(), &world.checks[..]), (&before, &[(REGISTRY, true, None)][..]));
        assert_eq!(world.condition("TemplatesCurrent")["status"], "False");

        change(&mut world);
        assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
        assert_eq!(world.pod_spec(REGISTRY)["containers"][0]["readinessProbe"]["initialDelaySeconds"], Value::Null);
        assert!(!world.status().to_string().contains("TemplatesCurrent"));
    }
}

#[test]
fn the_network_policies_let_an_operator_in_any_namespace_call_both_pods() {
    let mut world = on(&json!({}));
    world.comparison = lacking();
    world.edit(json!({"storage": s3("b")}));
    world.run(RunningPod::Serves);
    let policy = &world.get("NetworkPolicy", "kyma-project.io--dockerregistry-allow-registry-api")["spec"];
    assert_eq!(policy["ingress"], json!([{"ports": [{"port": 5000}]}]));
    for deployment in [REGISTRY, TRIAL] {
        let labels = &world.get("Deployment", deployment)["spec"]["template"]["metadata"]["labels"];
        assert!(
            policy["podSelector"]["matchLabels"].as_object().unwrap().iter().all(|(key, value)| labels[key] == *value)
        );
    }
}
