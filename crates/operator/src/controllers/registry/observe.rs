//! Reading what a pass over a DockerRegistry depends on.

use futures::future::{try_join_all, try_join4};
use jiff::Timestamp;
use kube::api::ApiResource;
use ring::rand::{SystemRandom, generate};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use trueup_api::DockerRegistry;
use trueup_registry::{
    Gateway, LastCheck, RegistryObservation,
    names::{CHILDREN, ISTIO_API, Id, POD_SELECTOR, PRIORITY_CLASS, REVISION, ROUTE},
};

use trueup_reconcile::{ApiError, Read, api_resource};

use crate::runtime::Pass;

const CLAIM: &str = "PersistentVolumeClaim";

pub async fn observe(
    pass: &Pass<'_>,
    resource: DockerRegistry,
    last_check: Option<LastCheck>,
) -> Result<RegistryObservation, ApiError> {
    let namespace = &pass.name.namespace;
    let named = CHILDREN.into_iter().chain(trueup_registry::references(&resource.spec.storage));
    let named = try_join_all(named.filter(|id| id.kind != CLAIM).map(|id| child(pass, namespace, id)));
    let all = |api_version: &str, kind: &str| Read::list(api_resource(api_version, kind), namespace);
    let selected = [
        all("v1", "Secret").labels(REVISION),
        // The claim that holds the images may be one that the spec no longer names.
        all("v1", CLAIM),
        all("apps/v1", "ReplicaSet").labels(POD_SELECTOR),
        all("v1", "Pod").labels(POD_SELECTOR),
        all("v1", "Event").fields("type=Warning"),
    ];
    let selected = try_join_all(selected.map(|read| list(pass, read)));
    let gateways = trueup_registry::gateways(&resource).into_iter();
    let gateways = try_join_all(gateways.map(|(namespace, name)| gateway(pass, namespace, name)));
    let (named, selected, gateways, has_priority_class) =
        try_join4(named, selected, gateways, has_priority_class(pass)).await?;

    let no_entropy = |_| ApiError::new("generate credentials", "the system gave no random bytes");
    Ok(RegistryObservation {
        resource,
        objects: named.into_iter().flatten().chain(selected.into_iter().flatten()).collect(),
        gateways: gateways.into_iter().collect(),
        has_priority_class,
        finding: None,
        last_check,
        entropy: generate(&SystemRandom::new()).map_err(no_entropy)?.expose(),
        now: Timestamp::now(),
    })
}

/// As the plain values that `trueup_registry` takes.
pub async fn list(pass: &Pass<'_>, read: Read) -> Result<Vec<Value>, ApiError> {
    Ok(pass.untyped(&read).await?.iter().map(|object| json!(object)).collect())
}

/// Unlike a read, this tells a missing object, which is `None`, from a missing kind, which is a 404.
async fn find(pass: &Pass<'_>, namespace: &str, kind: ApiResource, name: &str) -> Result<Option<Value>, ApiError> {
    Ok(list(pass, Read::list(kind, namespace).fields(format!("metadata.name={name}"))).await?.pop())
}

async fn child(pass: &Pass<'_>, namespace: &str, id: Id<'_>) -> Result<Option<Value>, ApiError> {
    match find(pass, namespace, api_resource(id.api_version, id.kind), id.name).await {
        // Istio, and rights to its kinds, are needed only for external access.
        Err(error) if id == ROUTE && matches!(error.code, Some(403 | 404)) => Ok(None),
        found => found,
    }
}

async fn gateway(pass: &Pass<'_>, namespace: &str, name: &str) -> Result<(String, Gateway), ApiError> {
    let gateway = match find(pass, namespace, api_resource(ISTIO_API, "Gateway"), name).await {
        Ok(found) => found.map_or(Gateway::Missing, Gateway::Found),
        Err(error) if error.is_not_found() => Gateway::NoIstio,
        Err(error) if error.is_forbidden() => Gateway::Forbidden,
        Err(error) => return Err(error),
    };
    Ok((format!("{namespace}/{name}"), gateway))
}

/// We never create the class, which would take a right over the whole cluster.
async fn has_priority_class(pass: &Pass<'_>) -> Result<bool, ApiError> {
    let class = Read::cluster_wide(api_resource("scheduling.k8s.io/v1", "PriorityClass")).named(PRIORITY_CLASS);
    match pass.get::<IgnoredAny>(&class).await {
        Err(error) if error.is_forbidden() => Ok(false),
        found => Ok(found?.is_some()),
    }
}
