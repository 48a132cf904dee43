//! Typed reads and writes, for whatever changes a cluster. Each has a deadline, and none is repeated behind our back.

use std::{sync::Arc, time::Duration};

use k8s_openapi::NamespaceResourceScope;
use kube::{
    Api, Client, Config, Resource,
    api::{ApiResource, DynamicObject},
};
use tokio::{sync::Semaphore, time::timeout};
use trueup_reconcile::ApiError;

use crate::{ReadError, connect::connect, throttling::wait_out_throttling};

const DEADLINE: Duration = Duration::from_secs(15);
const CONCURRENT_REQUESTS: usize = 16;

#[derive(Clone)]
pub struct Kube {
    pub client: Client,
    permits: Arc<Semaphore>,
    observer: fn(Option<&ApiError>),
}

impl Kube {
    /// Runs the credential plugin, if there is one. It sends no request.
    pub async fn connect(config: Config) -> Result<Self, ReadError> {
        let permits = Arc::new(Semaphore::new(CONCURRENT_REQUESTS));
        Ok(Self { client: connect(config).await?, permits, observer: |_| {} })
    }

    /// For a command, which has no next pass in which to try again. Never for the operator, which evicts.
    #[must_use]
    pub fn waiting_out_throttling(self) -> Self {
        Self { client: wait_out_throttling(self.client), ..self }
    }

    /// Has `observer` told how each request ends.
    #[must_use]
    pub fn observed_by(self, observer: fn(Option<&ApiError>)) -> Self {
        Self { observer, ..self }
    }

    /// A client whose requests don't queue behind this one's.
    #[must_use]
    pub fn with_own_permits(&self) -> Self {
        Self { permits: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)), ..self.clone() }
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// For our own resources, which must be readable even when they are malformed.
    pub fn untyped(&self, namespace: &str, kind: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), namespace, kind)
    }

    /// Sends a request. `what` completes "could not ...".
    pub async fn send<T>(&self, what: String, request: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
        let _permit = self.permits.acquire().await;
        let result = match timeout(DEADLINE, Box::pin(request)).await {
            Ok(reply) => reply.map_err(|error| failure(what, error)),
            Err(_) => Err(ApiError::new(what, format!("the API server gave no answer within {DEADLINE:?}"))),
        };
        (self.observer)(result.as_ref().err());
        result
    }
}

fn failure(what: String, error: kube::Error) -> ApiError {
    let kube::Error::Api(status) = error else { return ApiError::new(what, error.to_string()) };
    let causes = status.details.into_iter().flat_map(|details| details.causes);
    let causes = causes.map(|cause| (cause.reason, cause.message)).collect();
    ApiError { what, why: status.message, code: Some(status.code), causes }
}
