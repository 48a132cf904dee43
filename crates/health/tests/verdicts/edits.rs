//! Pods and claims that are changed in place, where no generation shows whether the change is in effect.

use serde_json::{Value, json};
use trueup_health::Verdict::{Failed, Progressing, Ready};

use crate::fixtures::*;

/// As before Kubernetes 1.33.
fn pod_with(spec: Value, status: Value) -> Value {
    let running = json!({"name": "app", "ready": true, "state": {"running": {"startedAt": ago(900)}}});
    pod("web").with(json!({
        "metadata": {"generation": null},
        "spec": {"containers": [json!({"name": "app"}).with(spec)]},
        "status": {"containerStatuses": [running.with(status)]},
    }))
}

#[test]
fn a_pod_is_not_ready_while_it_runs_its_former_image() {
    let imaged = |wanted: &str, running: &str| pod_with(json!({"image": wanted}), json!({"image": running}));
    for (wanted, running, verdict) in [
        ("nginx:2", "docker.io/library/nginx:1", Progressing),
        ("nginx@sha256:bb", "docker.io/library/nginx@sha256:aa", Progressing),
        ("nginx", "docker.io/library/nginx:latest", Ready),
        ("example.com:5000/nginx:2", "mirror.example.com/nginx:2", Ready),
        ("nginx:2@sha256:bb", "sha256:aa", Ready),
    ] {
        assert_eq!(judge(&imaged(wanted, running), &[]).verdict, verdict, "{wanted}");
    }

    // The runtime may know one image by two tags, so a pod that was not edited is believed.
    let of_generation =
        |number: u32| json!({"metadata": {"generation": number}, "status": {"observedGeneration": number}});
    let differing = || imaged("nginx:2", "nginx:1");
    assert_is(&judge(&differing().with(of_generation(1)), &[]), Ready, "Ready");
    assert_is(&judge(&differing().with(owned_by(&stateful_set("pg"))), &[]), Ready, "Ready");
    assert_is(&judge(&differing().with(of_generation(2)), &[]), Progressing, "Updating");
    let restarted = pod_with(json!({"image": "nginx:2"}), json!({"image": "nginx:1", "restartCount": 1}));
    assert_is(&judge(&restarted.with(of_generation(2)), &[]), Ready, "Ready");
}

#[test]
fn a_pod_is_not_ready_while_it_has_its_former_resources() {
    let asking =
        |cpu: &str, memory: &str| json!({"resources": {"requests": {"cpu": cpu}, "limits": {"memory": memory}}});
    let granted = |cpu, memory| pod_with(asking("0.2", "1Gi"), asking(cpu, memory));
    assert_is(&judge(&granted("200m", "1024Mi"), &[]), Ready, "Ready");
    assert_is(&judge(&granted("100m", "1Gi"), &[]), Progressing, "Resizing");
    assert_is(&judge(&granted("200m", "512Mi"), &[]), Progressing, "Resizing");
    let told = |phase: &str| judge(&pod("web").with(json!({"status": {"resize": phase}})), &[]);
    assert_is(&told("Proposed"), Progressing, "Resizing");
    assert_is(&told("Infeasible"), Failed, "ResizeInfeasible");
}

fn claim(spec: &str, status: &str) -> Value {
    object("v1", "PersistentVolumeClaim", "data")
        .with(yaml(&format!("{{spec: {spec}, status: {{phase: Bound, {status}}}}}")))
}

#[test]
fn a_claim_is_ready_once_it_has_the_attributes_class_that_it_asks_for() {
    let changing = |target: &str, status: &str| {
        format!("modifyVolumeStatus: {{targetVolumeAttributesClassName: {target}, status: {status}}}")
    };
    for (status, verdict, reason) in [
        ("currentVolumeAttributesClassName: gold".to_owned(), Ready, "Bound"),
        ("currentVolumeAttributesClassName: tin".to_owned(), Progressing, "ModifyingVolume"),
        (changing("gold", "Pending"), Progressing, "ModifyingVolume"),
        (
            changing("gold", "Infeasible") + ", conditions: [{type: ModifyingVolume, status: 'True'}]",
            Failed,
            "ModifyInfeasible",
        ),
        (changing("lead", "Infeasible"), Progressing, "ModifyingVolume"),
    ] {
        assert_is(&judge(&claim("{volumeAttributesClassName: gold}", &status), &[]), verdict, reason);
    }
}

#[test]
fn an_infeasible_size_fails_a_claim_until_it_asks_for_less() {
    let refused = "capacity: {storage: 1Gi}, allocatedResources: {storage: 9Pi}, \
        allocatedResourceStatuses: {storage: ControllerResizeInfeasible}";
    let asking = |size: &str| judge(&claim(&format!("{{resources: {{requests: {{storage: {size}}}}}}}"), refused), &[]);
    assert_is(&asking("9Pi"), Failed, "ResizeInfeasible");
    assert_is(&asking("9Gi"), Progressing, "Resizing");
}
