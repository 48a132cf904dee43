//! The spec of the registry's Deployment. A null says that the field must be absent.

use serde_json::{Value, json};

use crate::{
    backend::{CONFIG_FOLDER, DATA_FOLDER, StorageBackend},
    config::CONFIG_FILE,
    names::{METRICS_PORT, PORT, PRIORITY_CLASS},
};

/// Where in the spec the revision's Secret is named. That name is the spec's own digest, so it is filled in last.
pub const SECRET_NAME: &str = "/template/spec/volumes/0/secret/secretName";

const IMAGE: &str = "/template/spec/containers/0/image";

pub fn image(spec: &Value) -> Option<&Value> {
    spec.pointer(IMAGE)
}

/// The parts of a spec that users decide. The rest changes only with trueup's version.
pub fn choices(spec: &Value) -> [Option<&Value>; 3] {
    [IMAGE, "/strategy/type", "/template/spec/priorityClassName"].map(|part| spec.pointer(part))
}

/// Whether its pod has to stop before another can start.
pub fn is_exclusive(spec: &Value) -> bool {
    spec["strategy"]["type"] == "Recreate"
}

pub fn selector() -> Value {
    json!({"app": "docker-registry", "release": "dockerregistry"})
}

pub fn spec<'a>(
    image: &str,
    backend: &StorageBackend,
    files: impl Iterator<Item = &'a String>,
    has_priority_class: bool,
) -> Value {
    let files: Vec<_> = files.map(|file| json!({"key": file, "path": file})).collect();
    let mut volumes = vec![json!({"name": "config", "secret": {"secretName": "", "items": files}})];
    volumes.extend(
        backend.claim.iter().map(|claim| json!({"name": "data", "persistentVolumeClaim": {"claimName": claim}})),
    );
    let strategy = if backend.is_exclusive {
        json!({"type": "Recreate", "rollingUpdate": null})
    } else {
        json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}})
    };
    let mut labels = selector();
    labels["sidecar.istio.io/inject"] = "false".into();
    json!({
        "replicas": 1,
        "paused": null,
        "selector": {"matchLabels": selector()},
        "strategy": strategy,
        // Long enough for nodes to learn the pod's address.
        "minReadySeconds": 2,
        "revisionHistoryLimit": 1,
        "template": {
            "metadata": {"labels": labels},
            "spec": {
                "automountServiceAccountToken": false,
                // A Service named registry would set REGISTRY_PORT and the like, which the registry reads as settings.
                "enableServiceLinks": false,
                "priorityClassName": has_priority_class.then_some(PRIORITY_CLASS),
                "securityContext": {
                    "runAsNonRoot": true,
                    "runAsUser": 1000,
                    "runAsGroup": 1000,
                    "fsGroup": 1000,
                    "fsGroupChangePolicy": "OnRootMismatch",
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "initContainers": null,
                "containers": [container(image, backend)],
                "volumes": volumes,
            },
        },
    })
}

fn container(image: &str, backend: &StorageBackend) -> Value {
    let mut mounts = vec![json!({"name": "config", "mountPath": CONFIG_FOLDER, "readOnly": true})];
    mounts.extend(backend.claim.iter().map(|_| json!({"name": "data", "mountPath": DATA_FOLDER})));
    json!({
        "name": "docker-registry",
        "image": image,
        "command": ["registry", "serve", format!("{CONFIG_FOLDER}/{CONFIG_FILE}")],
        "args": null,
        "env": [{"name": "OTEL_TRACES_EXPORTER", "value": "none"}],
        "envFrom": null,
        "ports": [{"name": "registry", "containerPort": PORT}, {"name": "metrics", "containerPort": METRICS_PORT}],
        // The registry answers 503 once its own look at the store has failed twice. Until then it says 200 without knowing.
        "readinessProbe": {
            "httpGet": {"path": "/", "port": PORT},
            "initialDelaySeconds": null,
            "periodSeconds": 2,
            "timeoutSeconds": 3,
        },
        // A restart would not mend a storage outage, so liveness asks only whether it listens.
        "livenessProbe": {"tcpSocket": {"port": PORT}, "timeoutSeconds": 3},
        // Where a new pod takes over, the old one serves until nodes have stopped sending to it.
        "lifecycle": (!backend.is_exclusive).then(|| json!({"preStop": {"sleep": {"seconds": 2}}})),
        "resources": {"requests": {"cpu": "10m", "memory": "300Mi"}, "limits": {"cpu": "400m", "memory": "800Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": true,
        },
        "volumeMounts": mounts,
    })
}
