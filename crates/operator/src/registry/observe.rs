//! Reading what a pass over a DockerRegistry depends on.

use futures::future::{try_join_all, try_join4};
use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{ApiResource, ListParams},
};
use ring::rand::{SystemRandom, generate};
use serde_json::{Value, json};
use trueup_api::DockerRegistry;
use trueup_registry::{
    Gateway, LastCheck, Observation,
    names::{CHILDREN, ISTIO_API, Id, POD_SELECTOR, PRIORITY_CLASS, REVISION, ROUTE},
};

use crate::{
    ApiError, Kube,
    objects::{self, kind},
};

const CLAIM: &str = "PersistentVolumeClaim";

pub async fn observe(
    kube: &Kube,
    resource: DockerRegistry,
    last_check: Option<LastCheck>,
) -> Result<Observation, ApiError> {
    let namespace = &resource.namespace().unwrap_or_default();
    let named = CHILDREN.into_iter().chain(trueup_registry::references(&resource.spec.storage));
    let named = try_join_all(named.filter(|id| id.kind != CLAIM).map(|id| child(kube, namespace, id)));
    let selected = try_join_all(
        [
            (kind("v1", "Secret"), ListParams::default().labels(REVISION)),
            // The claim that holds the images may be one that the spec no longer names.
            (kind("v1", CLAIM), ListParams::default()),
            (kind("apps/v1", "ReplicaSet"), ListParams::default().labels(POD_SELECTOR)),
            (kind("v1", "Pod"), ListParams::default().labels(POD_SELECTOR)),
            (kind("v1", "Event"), ListParams::default().fields("type=Warning")),
        ]
        .map(|(kind, params)| list(kube, Some(namespace), kind, params)),
    );
    let gateways = trueup_registry::gateways(&resource).into_iter();
    let gateways = try_join_all(gateways.map(|(namespace, name)| gateway(kube, namespace, name)));
    let (named, selected, gateways, has_priority_class) =
        try_join4(named, selected, gateways, has_priority_class(kube)).await?;

    let no_entropy = |_| ApiError::new("generate credentials".into(), "the system gave no random bytes".into());
    Ok(Observation {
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
pub async fn list(
    kube: &Kube,
    namespace: Option<&str>,
    kind: ApiResource,
    params: ListParams,
) -> Result<Vec<Value>, ApiError> {
    Ok(objects::list(kube, namespace, &kind, &params).await?.iter().map(|object| json!(object)).collect())
}

/// Unlike a read, this tells a missing object, which is `None`, from a missing kind, which is a 404.
async fn find(kube: &Kube, namespace: &str, kind: ApiResource, name: &str) -> Result<Option<Value>, ApiError> {
    let params = ListParams::default().fields(&format!("metadata.name={name}"));
    Ok(list(kube, Some(namespace), kind, params).await?.pop())
}

async fn child(kube: &Kube, namespace: &str, id: Id<'_>) -> Result<Option<Value>, ApiError> {
    match find(kube, namespace, kind(id.api_version, id.kind), id.name).await {
        // Istio, and rights to its kinds, are needed only for external access.
        Err(error) if id == ROUTE && matches!(error.code, Some(403 | 404)) => Ok(None),
        found => found,
    }
}

async fn gateway(kube: &Kube, namespace: &str, name: &str) -> Result<(String, Gateway), ApiError> {
    let gateway = match find(kube, namespace, kind(ISTIO_API, "Gateway"), name).await {
        Ok(found) => found.map_or(Gateway::Missing, Gateway::Found),
        Err(error) if error.is_not_found() => Gateway::NoIstio,
        Err(error) if error.code == Some(403) => Gateway::Forbidden,
        Err(error) => return Err(error),
    };
    Ok((format!("{namespace}/{name}"), gateway))
}

async fn has_priority_class(kube: &Kube) -> Result<bool, ApiError> {
    let api = kube.untyped_in(None, &kind("scheduling.k8s.io/v1", "PriorityClass"));
    match kube.send(format!("read PriorityClass {PRIORITY_CLASS}"), api.get_opt(PRIORITY_CLASS)).await {
        Err(error) if error.code == Some(403) => Ok(false),
        found => Ok(found?.is_some()),
    }
}
