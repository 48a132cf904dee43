use serde_json::json;
use trueup_registry::{Part, parts_of};

#[test]
fn every_kind_of_manifest_names_its_parts() {
    let blob = |digest: &str, size| Part::Blob { digest: digest.into(), size };
    let image = json!({"config": {"digest": "sha256:c", "size": 1}, "layers": [{"digest": "sha512:a", "size": 2}]});
    assert_eq!(parts_of(&image), [blob("sha512:a", Some(2)), blob("sha256:c", Some(1))]);
    let index = json!({"manifests": [{"digest": "sha256:a"}], "subject": {"digest": "sha256:b"}});
    assert_eq!(parts_of(&index), [Part::Manifest { digest: "sha256:a".into() }]);
    assert_eq!(parts_of(&json!({"fsLayers": [{"blobSum": "sha256:a"}]})), [blob("sha256:a", None)]);
}

#[test]
fn only_a_digest_goes_into_a_url() {
    for digest in [json!("latest"), json!("sha256:"), json!("sha256:../a"), json!("sha256:a?b"), json!(1)] {
        assert_eq!(parts_of(&json!({"manifests": [{"digest": digest}], "config": {"digest": digest}})), []);
    }
}
