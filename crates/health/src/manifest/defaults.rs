//! What servers and deployment tools add to a manifest, or drop from it.

use serde_json::Value;

use super::path::Path;
use crate::object::{Field, Object};

/// The defaults of built-in kinds, by the name of the field, or of it and its parent. With no value, it depends on other
/// fields, or on what they once were.
const DEFAULTS: &str = "allocateLoadBalancerNodePorts=true apiGroup apiVersion=v1 backoffLimit=6|2147483647 \
    clusterIP clusterIPs completionMode=NonIndexed completions=1 concurrencyPolicy=Allow defaultMode=420 divisor=0 \
    dnsPolicy=ClusterFirst enableServiceLinks=true expirationSeconds=3600 externalTrafficPolicy=Cluster \
    failedJobsHistoryLimit=1 failurePolicy=Fail failureThreshold=3 healthCheckNodePort imagePullPolicy \
    internalTrafficPolicy=Cluster ipFamilies ipFamilyPolicy kind=PersistentVolumeClaim listKind manualSelector=false \
    matchPolicy=Equivalent maxSurge=25%|0 rollingUpdate.maxUnavailable=25%|1 minReplicas=1 nodePort parallelism=1 \
    partition=0 httpGet.path=/ persistentVolumeReclaimPolicy=Retain phase=Pending podManagementPolicy=OrderedReady \
    podReplacementPolicy periodSeconds=10 service.port=443 preemptionPolicy=PreemptLowerPriority \
    progressDeadlineSeconds=600 protocol=TCP reclaimPolicy=Delete reinvocationPolicy=Never replicas=1 \
    spec.restartPolicy=Always revisionHistoryLimit=10 schedulerName=default-scheduler scheme=HTTP scope=* \
    serviceAccount sessionAffinity=None singular strategy=None successThreshold=1 successfulJobsHistoryLimit=3 \
    suspend=false terminationGracePeriodSeconds=30 terminationMessagePath=/dev/termination-log \
    terminationMessagePolicy=File timeoutSeconds=1|10|10800 type=RollingUpdate|ClusterIP|Opaque \
    volumeBindingMode=Immediate volumeMode=Filesystem whenDeleted=Retain whenScaled=Retain";

/// The fields whose default is the value of the one beside them.
const COPIES: [(&str, &str); 2] = [("targetPort", "port"), ("hostPort", "containerPort")];

/// Parts of a kind that are filled in as a whole, or from other parts.
const DERIVED: [(&str, &str); 10] = [
    ("CSIDriver", "spec"),
    ("HorizontalPodAutoscaler", "behavior"),
    ("HorizontalPodAutoscaler", "metrics"),
    ("Job", "labels"),
    ("LimitRange", "default"),
    ("LimitRange", "defaultRequest"),
    ("NetworkPolicy", "policyTypes"),
    ("Pod", "requests"),
    ("ReplicationController", "labels"),
    ("ReplicationController", "selector"),
];

/// Maps that manifests and Go's types leave empty, for a server or a webhook to fill in.
const OFTEN_EMPTY: [&str; 10] = [
    "affinity",
    "annotations",
    "data",
    "labels",
    "metadata",
    "resources",
    "securityContext",
    "spec",
    "strategy",
    "updateStrategy",
];

/// The fields of built-in kinds that are not stored when they are 0 or false. In any other, that is a setting.
const DROPPED_ZEROS: &str = "deprecated exclusiveMaximum exclusiveMinimum failureThreshold globalDefault \
    healthCheckNodePort hostIPC hostNetwork hostPID hostPort initialDelaySeconds minReadySeconds nodePort nullable \
    paused periodSeconds preserveUnknownFields priority publishNotReadyAddresses readOnly stdin stdinOnce \
    successThreshold targetPort timeoutSeconds tty uniqueItems unschedulable";

/// Maps whose keys the author chooses, so that even an empty entry is one.
const FREE_MAPS: [&str; 7] = ["annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "selector"];

/// The domains of the labels and annotations that tools add to what they apply.
const TOOLS: &str = "applyset.kubernetes.io argoproj.io cattle.io config.k8s.io \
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

/// Who may have put a value into an object whose manifest doesn't have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ValueOrigin {
    Server,
    /// The server may have, and only it can tell.
    Unknown,
    Author,
}

pub(super) fn origin(live: &Value, path: &Path<'_>, object: Object<'_>) -> ValueOrigin {
    let is_default = |default: &str| live == default || default.parse::<Value>().is_ok_and(|default| default == *live);
    let is_copy = |(field, source): &(&str, &str)| *field == path.field() && path.sibling(source, object.0) == live;
    let is_derived = |(kind, part): &(&str, &str)| *kind == object.kind() && path.names().any(|name| name == *part);
    match () {
        // A volume with no source is an `emptyDir`.
        () if !live.is_boolean() && !live.is_number() && is_dropped(live, path) || path.field() == "emptyDir" => {
            ValueOrigin::Server
        }
        () if DERIVED.iter().any(is_derived) => ValueOrigin::Unknown,
        () if is_custom(object) && path.names().next() != Some("metadata") => ValueOrigin::Unknown,
        () if is_entry(path) => ValueOrigin::Author,
        () if COPIES.iter().any(is_copy) => ValueOrigin::Server,
        () if default_of(path).is_some_and(|it| it.is_empty() || it.split('|').any(is_default)) => ValueOrigin::Server,
        () => ValueOrigin::Author,
    }
}

/// Whether a server stores nothing for this value of a built-in kind.
pub(super) fn is_dropped(wanted: &Value, path: &Path<'_>) -> bool {
    match wanted {
        _ if !is_blank(wanted) || is_entry(path) => false,
        Value::Bool(_) | Value::Number(_) => DROPPED_ZEROS.split(' ').any(|name| name == path.field()),
        // Empty, these ask for no class, a volume, a subresource, and the traffic of everybody.
        _ => {
            !matches!(path.field(), "storageClassName" | "emptyDir")
                && !matches!(path.parent(), "subresources" | "from" | "to")
        }
    }
}

/// Whether a map that is owned with none of its fields may have been applied empty, and not in one piece.
pub(super) fn is_often_empty(path: &Path<'_>) -> bool {
    OFTEN_EMPTY.contains(&path.field())
}

/// Whether this field is cleared, as it has no use beside the others.
pub(super) fn is_cleared(path: &Path<'_>, live: Object<'_>) -> bool {
    match path.field() {
        "sessionAffinityConfig" => live.spec()["sessionAffinity"] == "None",
        "rollingUpdate" => path.sibling("type", live.0) == "OnDelete",
        _ => false,
    }
}

/// Whether a cluster drops this field unless a feature is on.
pub(super) fn is_behind_a_feature_gate(path: &Path<'_>) -> bool {
    (path.parent(), path.field()) == ("rollingUpdate", "maxUnavailable")
}

/// Whether it is one of the labels and annotations that tools add.
pub(super) fn is_of_a_tool(path: &Path<'_>) -> bool {
    let (domain, _) = path.field().split_once('/').filter(|_| is_entry(path)).unwrap_or_default();
    let is_within = |tool: &str| domain.strip_suffix(tool).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let marks = ["app.kubernetes.io/instance", "kubernetes.io/change-cause", "kubernetes.io/metadata.name"];
    TOOLS.split(' ').any(is_within)
        || is_overwritten(path)
        || path.names().next() == Some("metadata") && marks.contains(&path.field())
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

pub(super) fn is_entry(path: &Path<'_>) -> bool {
    FREE_MAPS.contains(&path.parent()) && !matches!(path.field(), "matchLabels" | "matchExpressions")
}

fn default_of(path: &Path<'_>) -> Option<&'static str> {
    let mut entries = DEFAULTS.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, "")));
    let is_named = |name: &str| name == path.field() || name.split_once('.') == Some((path.parent(), path.field()));
    entries.find(|(name, _)| is_named(name)).map(|(_, values)| values)
}
