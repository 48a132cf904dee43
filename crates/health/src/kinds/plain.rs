//! The kinds that have no lifecycle.

use crate::Judgement;

/// The verdict on an object of such a kind.
pub(crate) fn exists() -> Judgement {
    Judgement::ready("Exists", "it exists, and its kind has no progress to report")
}

pub(super) fn is_plain_data(group: &str, kind: &str) -> bool {
    match group {
        "" => matches!(kind, "ServiceAccount" | "Endpoints" | "Event" | "LimitRange" | "ResourceQuota" | "PodTemplate"),
        "apps" => kind == "ControllerRevision",
        "certificates.k8s.io" => kind == "ClusterTrustBundle",
        "networking.k8s.io" => matches!(kind, "NetworkPolicy" | "IngressClass" | "IPAddress"),
        "policy" => kind == "PodSecurityPolicy",
        "resource.k8s.io" => matches!(kind, "DeviceClass" | "ResourceClaimTemplate" | "ResourceSlice"),
        "admissionregistration.k8s.io"
        | "coordination.k8s.io"
        | "discovery.k8s.io"
        | "events.k8s.io"
        | "flowcontrol.apiserver.k8s.io"
        | "node.k8s.io"
        | "rbac.authorization.k8s.io"
        | "scheduling.k8s.io"
        | "storage.k8s.io" => true,
        _ => false,
    }
}
