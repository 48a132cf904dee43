//! Requests to the API server: each has a deadline, and none is repeated behind our back.

use std::{fmt::Debug, sync::Arc, time::Duration};

use k8s_openapi::NamespaceResourceScope;
use kube::{
    Api, Client, Config, Resource,
    api::{ApiResource, DynamicObject, ListParams},
};
use serde::de::DeserializeOwned;
use tokio::{sync::Semaphore, time::timeout};

use crate::metrics::METRICS;

const DEADLINE: Duration = Duration::from_secs(15);
/// Requests are limited and passes are not, so that a slow application delays nobody else.
const CONCURRENT_REQUESTS: usize = 16;

#[derive(Clone)]
pub struct Kube {
    pub client: Client,
    permits: Arc<Semaphore>,
}

/// A request that failed, with what it was for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("could not {what}: {why}")]
pub struct ApiError {
    pub what: String,
    pub why: String,
    /// The HTTP status, if the server answered.
    pub code: Option<u16>,
    /// The details that the server gave, as reason and message.
    pub causes: Vec<(String, String)>,
}

impl ApiError {
    pub(crate) fn new(what: String, why: String) -> Self {
        Self { what, why, code: None, causes: Vec::new() }
    }

    pub fn is_not_found(&self) -> bool {
        self.code == Some(404)
    }

    pub fn is_conflict(&self) -> bool {
        self.code == Some(409)
    }
}

pub(crate) trait Object: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug {}
impl<K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug> Object for K {}

impl Kube {
    pub fn new(mut config: Config) -> Result<Self, kube::Error> {
        // A refused eviction is a 429. Retried, it could land long after the checks that allowed it.
        config.default_retry = false;
        Ok(Self { client: config.try_into()?, permits: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)) })
    }

    pub(crate) fn with_own_permits(&self) -> Self {
        Self { client: self.client.clone(), permits: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)) }
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// For our own resources, which must be readable even when they are malformed.
    pub fn untyped(&self, namespace: &str, kind: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), namespace, kind)
    }

    /// With no namespace: across all of them, or for a kind that has none.
    pub(crate) fn untyped_in(&self, namespace: Option<&str>, kind: &ApiResource) -> Api<DynamicObject> {
        namespace.map_or_else(|| Api::all_with(self.client.clone(), kind), |namespace| self.untyped(namespace, kind))
    }

    /// Sends a request. `what` completes "could not ...".
    pub async fn send<T>(&self, what: String, request: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
        let _permit = self.permits.acquire().await;
        let result = match timeout(DEADLINE, Box::pin(request)).await {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(kube::Error::Api(status))) => {
                let causes = status.details.into_iter().flat_map(|details| details.causes);
                let causes = causes.map(|cause| (cause.reason, cause.message)).collect();
                Err(ApiError { what, why: status.message, code: Some(status.code), causes })
            }
            Ok(Err(error)) => Err(ApiError::new(what, error.to_string())),
            Err(_) => Err(ApiError::new(what, format!("the API server gave no answer within {DEADLINE:?}"))),
        };
        METRICS.requested(result.as_ref().err());
        result
    }

    pub(crate) async fn get<K: Object>(&self, api: &Api<K>, name: &str) -> Result<Option<K>, ApiError> {
        self.send(format!("read {} {name}", K::kind(&())), api.get_opt(name)).await
    }

    pub(crate) async fn list<K: Object>(&self, api: &Api<K>, params: &ListParams) -> Result<Vec<K>, ApiError> {
        Ok(self.send(format!("list {}", K::plural(&())), api.list(params)).await?.items)
    }
}
