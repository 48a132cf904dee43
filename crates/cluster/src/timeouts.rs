//! How long a read may take. kube sets no deadline of its own.

use std::time::Duration;

use crate::ReadError;

/// How long a server may take to begin answering something trivial. Past this it is out of reach.
pub(crate) const CONTACT: Duration = Duration::from_secs(5);

/// How long one page of a list may take.
pub(crate) const PAGE: Duration = Duration::from_secs(30);

pub(crate) async fn within<T>(timeout: Duration, work: impl Future<Output = T>) -> Result<T, ReadError> {
    tokio::time::timeout(timeout, work)
        .await
        .map_err(|_| ReadError::Unreachable(format!("no answer in {}s", timeout.as_secs())))
}
