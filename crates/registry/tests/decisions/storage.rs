use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::world::{RunningPod, World};

const GOOGLE_KEY: &str = r#"{"type": "service_account"}"#;
const S3_KEYS: [(&str, &str); 2] = [("accessKey", "id"), ("secretKey", "hush\n")];

type Keys<'a> = &'a [(&'a str, &'a str)];

fn s3(more: &Value) -> Value {
    let mut s3 = json!({"bucket": "images", "region": "eu-west-1", "secretName": "keys"});
    s3.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"s3": s3})
}

fn switched_to(storage: &Value, keys: Keys) -> World {
    let mut world = World::installed();
    world.put_secret("keys", keys);
    world.edit(json!({"storage": storage}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"], "{}", world.message());
    assert!(!world.get("PersistentVolumeClaim", "dockerregistry").is_null());
    world
}

#[test]
fn each_object_store_gets_its_settings_and_rolls_without_an_outage() {
    let (btp, binding) = (json!({"btpObjectStore": {"secretName": "keys"}}), BASE64_STANDARD.encode(GOOGLE_KEY));
    let keyfile = "/etc/distribution/keyfile.json";
    let cases: [(Value, Keys, &str, Value); 5] = [
        (
            s3(&json!({"regionEndpoint": "minio:9000", "secure": false, "encrypt": true})),
            &S3_KEYS,
            "s3",
            json!({"s3": {"bucket": "images", "region": "eu-west-1", "regionendpoint": "minio:9000", "secure": false,
                          "encrypt": true, "forcepathstyle": true, "accesskey": "id", "secretkey": "hush"}}),
        ),
        (
            json!({"azure": {"secretName": "keys"}}),
            &[("accountName", "a"), ("accountKey", "hush"), ("container", "c")],
            "azure",
            json!({"azure": {"accountname": "a", "accountkey": "hush", "container": "c",
                             "credentials": {"type": "shared_key"}}}),
        ),
        (
            json!({"gcs": {"bucket": "b", "secretName": "keys", "rootdirectory": "r", "chunksize": 524_288}}),
            &[("accountkey", GOOGLE_KEY)],
            "gcs",
            json!({"gcs": {"bucket": "b", "keyfile": keyfile, "rootdirectory": "r", "chunksize": 524_288}}),
        ),
        (
            btp.clone(),
            &[("host", "h"), ("bucket", "b"), ("region", "r"), ("access_key_id", "id"), ("secret_access_key", "hush")],
            "btp-objectstore-aws",
            json!({"s3": {"bucket": "b", "region": "r", "secure": true, "accesskey": "id", "secretkey": "hush"}}),
        ),
        (
            btp,
            &[("base64EncodedPrivateKeyData", &binding), ("bucket", "b")],
            "btp-objectstore-gcp",
            json!({"gcs": {"bucket": "b", "keyfile": keyfile}}),
        ),
    ];
    for (storage, keys, name, settings) in cases {
        let world = switched_to(&storage, keys);
        let (driver, parameters) = settings.as_object().unwrap().iter().next().unwrap();
        assert_eq!(&world.config()["storage"][driver], parameters);
        assert_eq!(world.config()["storage"]["filesystem"], Value::Null);
        assert_eq!(world.status()["storage"], name);
        assert_eq!(world.deployment()["strategy"]["rollingUpdate"], json!({"maxSurge": 1, "maxUnavailable": 0}));
        assert!(!world.get("NetworkPolicy", "kyma-project.io--dockerregistry-allow-to-all").is_null());
        if driver == "gcs" {
            assert_eq!(world.file("keyfile.json"), GOOGLE_KEY);
        }
        let public = json!([world.status(), world.deployment(), world.get("ConfigMap", "dockerregistry-config")]);
        let http_secret = world.config()["http"]["secret"].clone();
        assert!(!public.to_string().contains("hush") && !public.to_string().contains(http_secret.as_str().unwrap()));
    }
}

#[test]
fn a_users_claim_is_mounted_and_surges_only_if_it_can_be_shared() {
    for (mode, strategy) in [("ReadWriteOnce", "Recreate"), ("ReadWriteMany", "RollingUpdate")] {
        let mut world = World::new(json!({"storage": {"pvc": {"name": "mine"}}}));
        let claim =
            json!({"kind": "PersistentVolumeClaim", "metadata": {"name": "mine"}, "spec": {"accessModes": [mode]}});
        world.objects.push(claim);
        world.run(RunningPod::Serves);
        assert_eq!(json!([world.status()["storage"], world.status()["pvc"]]), json!(["pvc", "mine"]));
        assert_eq!(world.deployment()["template"]["spec"]["volumes"][1]["persistentVolumeClaim"]["claimName"], "mine");
        assert_eq!(world.deployment()["strategy"]["type"], strategy);
        assert!(world.get("PersistentVolumeClaim", "dockerregistry").is_null());
    }
}

#[test]
fn a_spec_that_cannot_work_changes_nothing_and_says_why() {
    let mut two = s3(&json!({}));
    two["pvc"] = json!({"name": "dockerregistry"});
    for (storage, why) in [
        (two, "has s3 and pvc"),
        (s3(&json!({"secretName": "absent"})), "Secret absent not found"),
        (s3(&json!({"secretName": ""})), "must name a Secret"),
        (s3(&json!({"secretName": "../other/keys"})), "must name a Secret"),
        (s3(&json!({"bucket": ""})), "needs a bucket"),
        (s3(&json!({"regionEndpoint": "ftp://store"})), "regionEndpoint"),
        (s3(&json!({"regionEndpoint": "https://me:hush@store"})), "regionEndpoint"),
        (json!({"azure": {"secretName": "keys"}}), "key accountName"),
        (json!({"gcs": {"bucket": "b", "secretName": "keys"}}), "not a service account's"),
        (json!({"gcs": {"bucket": "b", "secretName": "keys", "chunksize": 1000}}), "multiple of 262144"),
        (json!({"btpObjectStore": {"secretName": "keys"}}), "on Azure"),
        (json!({"pvc": {"name": "absent"}}), "not found"),
    ] {
        let mut world = World::installed();
        world.put_secret("keys", &[S3_KEYS[0], S3_KEYS[1], ("sas_token", "hush"), ("accountkey", "hush")]);
        let before = world.deployment().clone();
        world.edit(json!({"storage": storage}));
        assert_eq!(world.run(RunningPod::Serves), ["Warning"], "{why}");
        assert!(world.message().contains(why) && !world.message().contains("hush"), "{}", world.message());
        assert_eq!((&world.status()["storage"], world.deployment()), (&json!("filesystem"), &before));

        world.remove("Deployment", "dockerregistry");
        world.run(RunningPod::Serves);
        assert_eq!(world.deployment(), &before, "the last good installation is still repaired");
    }
}

#[test]
fn users_text_stays_text() {
    for text in ["0123", "true", "a: b # c", "\"}\n\"auth\": {", "$(HOME) {{x}}", "a\u{85}b\u{2028}c\u{7f}é🙂\\u0041"]
    {
        let world = switched_to(&s3(&json!({"bucket": text})), &[("accessKey", text), ("secretKey", text)]);
        let s3 = &world.config()["storage"]["s3"];
        assert_eq!([&s3["bucket"], &s3["accesskey"], &s3["secretkey"]], [text; 3]);
        assert!(world.file("config.yml").bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)));
    }
}

#[test]
fn a_rotated_key_is_rolled_out_and_a_deleted_one_is_survived() {
    let mut world = switched_to(&s3(&json!({})), &S3_KEYS);
    world.put_secret("keys", &[("accessKey", "id"), ("secretKey", "new")]);
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
    world.remove("Secret", "keys");
    assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
    assert_eq!(world.config()["storage"]["s3"]["secretkey"], "new");
}

#[test]
fn an_endpoint_is_dialled_on_the_port_that_it_implies() {
    for (endpoint, secure, address) in [
        ("store", true, "store:443"),
        ("store", false, "store:80"),
        ("http://store/path", true, "store:80"),
        ("https://[fd00::1]:9000", false, "[fd00::1]:9000"),
    ] {
        let world = switched_to(&s3(&json!({"regionEndpoint": endpoint, "secure": secure})), &S3_KEYS);
        assert_eq!(world.config()["health"]["tcp"][0]["addr"], address);
    }
}

#[test]
fn a_store_may_take_buckets_only_as_hosts() {
    let world = switched_to(&s3(&json!({"regionEndpoint": "store", "forcePathStyle": false})), &S3_KEYS);
    assert_eq!(world.config()["storage"]["s3"]["forcepathstyle"], false);
}
