//! What servers and deployment tools add to a manifest, or drop from it.

use serde_json::Value;

use super::path::Path;
use crate::object::{Field, Object};

/// The defaults of built-in kinds, by the name of the field. With no value, it depends on other fields.
const DEFAULTS: &str = "allocateLoadBalancerNodePorts apiGroup apiVersion=v1 backoffLimit=6|2147483647 \
    clusterIP clusterIPs completionMode=NonIndexed completions=1 concurrencyPolicy=Allow defaultMode=420 divisor=0 \
    dnsPolicy=ClusterFirst enableServiceLinks=true expirationSeconds=3600 externalTrafficPolicy=Cluster \
    failedJobsHistoryLimit=1 failurePolicy=Fail failureThreshold=3 healthCheckNodePort hostPort imagePullPolicy \
    internalTrafficPolicy=Cluster ipFamilies ipFamilyPolicy kind=PersistentVolumeClaim listKind manualSelector=false matchPolicy=Equivalent \
    maxSurge=25%|0 maxUnavailable=25%|1 minReplicas=1 nodePort parallelism=1 partition=0 path=/ \
    persistentVolumeReclaimPolicy=Retain phase=Pending podManagementPolicy=OrderedReady podReplacementPolicy \
    periodSeconds=10 policyTypes port=443 preemptionPolicy=PreemptLowerPriority progressDeadlineSeconds=600 \
    protocol=TCP reclaimPolicy=Delete reinvocationPolicy=Never replicas=1 restartPolicy=Always \
    revisionHistoryLimit=10 schedulerName=default-scheduler scheme=HTTP scope=* serviceAccount \
    sessionAffinity=None singular strategy=None successThreshold=1 successfulJobsHistoryLimit=3 suspend=false \
    targetPort terminationGracePeriodSeconds=30 terminationMessagePath=/dev/termination-log \
    terminationMessagePolicy=File timeoutSeconds=1|10|10800 type=RollingUpdate|ClusterIP|Opaque \
    volumeBindingMode=Immediate volumeMode=Filesystem whenDeleted=Retain whenScaled=Retain";

/// Parts of a kind that are filled in as a whole, or from other parts.
const DERIVED: [(&str, &str); 9] = [
    ("HorizontalPodAutoscaler", "behavior"),
    ("HorizontalPodAutoscaler", "metrics"),
    ("Job", "labels"),
    ("LimitRange", "default"),
    ("LimitRange", "defaultRequest"),
    ("Pod", "requests"),
    ("ReplicationController", "labels"),
    ("ReplicationController", "selector"),
    ("CSIDriver", "spec"),
];

/// The fields of built-in kinds that are not stored when they are 0 or false. In any other, that is a setting.
const DROPPED_ZEROS: &str = "deprecated exclusiveMaximum exclusiveMinimum failureThreshold globalDefault \
    healthCheckNodePort hostIPC hostNetwork hostPID hostPort initialDelaySeconds minReadySeconds nodePort nullable \
    paused periodSeconds preserveUnknownFields priority publishNotReadyAddresses readOnly stdin stdinOnce \
    successThreshold targetPort timeoutSeconds tty uniqueItems unschedulable";

/// Maps whose keys the author chooses, so that even an empty entry is one.
const FREE_MAPS: [&str; 7] = ["annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "selector"];

/// The domains of the labels and annotations that tools add to what they apply.
const TOOLS: &str = "app.kubernetes.io applyset.kubernetes.io argoproj.io cattle.io config.k8s.io \
    config.kubernetes.io configmanagement.gke.io configsync.gke.io deploy.cloud.google.com deployment.kubernetes.io \
    fluxcd.io harness.io helm.sh k14s.io kluctl.io kubectl.kubernetes.io pipecd.dev pulumi.com skaffold.dev \
    spinnaker.io tanka.dev werf.io";

/// Whether its kind is defined by a CustomResourceDefinition, whose defaults are not known here.
pub(super) fn is_custom(object: Object<'_>) -> bool {
    let group = object.group();
    let is_kubernetes = group.strip_suffix(".k8s.io").is_some_and(|name| match name {
        "rbac.authorization" | "flowcontrol.apiserver" => true,
        name => !name.contains('.') && name != "autoscaling",
    });
    group.contains('.') && !is_kubernetes
}

/// Whether a server or a tool could have added this value, which the manifest does not have.
pub(super) fn is_added(live: &Value, path: &Path<'_>, object: Object<'_>) -> bool {
    if DERIVED.iter().any(|(kind, part)| *kind == object.kind() && path.names().any(|name| name == *part)) {
        return true;
    }
    if is_entry(path) {
        return is_of_a_tool(path.field()) || is_overwritten(path);
    }
    let is_default = |default: &str| live == default || default.parse::<Value>().is_ok_and(|default| default == *live);
    is_blank(live) && !live.is_boolean() && !live.is_number()
        || !is_custom(object)
            && default_of(path.field()).is_some_and(|it| it.is_empty() || it.split('|').any(is_default))
}

/// Whether a server stores nothing for this value of a built-in kind.
pub(super) fn is_dropped(wanted: &Value, path: &Path<'_>) -> bool {
    match wanted {
        _ if !is_blank(wanted) || is_entry(path) => false,
        Value::Bool(_) | Value::Number(_) => DROPPED_ZEROS.split(' ').any(|name| name == path.field()),
        // The first asks for no class, and the second for a volume.
        _ => !matches!(path.field(), "storageClassName" | "emptyDir"),
    }
}

/// Whether a tool or a controller writes this entry over whatever a manifest says.
pub(super) fn is_overwritten(path: &Path<'_>) -> bool {
    let counters = ["deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];
    let marks = ["app.kubernetes.io/managed-by", super::ownership::LAST_APPLIED];
    is_entry(path) && counters.iter().chain(&marks).any(|key| *key == path.field())
}

/// What the node lifecycle adds to every pod.
pub(super) fn is_default_toleration(item: &Value, path: &Path<'_>) -> bool {
    path.field() == "tolerations" && item["key"].text().starts_with("node.kubernetes.io/")
}

/// Go's zero value.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(value) => !value,
        Value::Number(_) => *value == 0,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => {
            fields.values().all(|field| !field.is_boolean() && !field.is_number() && is_blank(field))
        }
    }
}

fn is_entry(path: &Path<'_>) -> bool {
    FREE_MAPS.contains(&path.parent()) && !matches!(path.field(), "matchLabels" | "matchExpressions")
}

fn is_of_a_tool(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else { return false };
    let is_within = |tool: &str| domain.strip_suffix(tool).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    TOOLS.split(' ').any(is_within) || matches!(key, "kubernetes.io/metadata.name" | "kubernetes.io/change-cause")
}

fn default_of(field: &str) -> Option<&'static str> {
    let mut entries = DEFAULTS.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, "")));
    entries.find(|(name, _)| *name == field).map(|(_, values)| values)
}
