//! A watch that starts from now. kube's own begins with a list, which for pods would be of the whole cluster, at each start.

use std::{future::ready, time::Duration};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use kube::{
    Client,
    api::{ApiResource, ListParams, ObjectMeta, WatchEvent, WatchParams},
    core::{ListMeta, Request},
    runtime::{utils::Backoff, watcher::DefaultBackoff},
};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::{sleep, timeout};
use trueup_cluster::Kube;

use crate::{runtime::requests::endpoint, telemetry::METRICS};

/// The server ends each watch after 290 s, so a longer silence means that the connection is dead.
const SILENCE: Duration = Duration::from_secs(295);

pub enum Change<K> {
    /// Anything may have happened before this. Every change after it will be told.
    Start,
    Of {
        object: K,
        exists: bool,
    },
}

#[derive(Deserialize)]
struct ListHead {
    metadata: ListMeta,
}

struct FromNow<K> {
    client: Client,
    plural: String,
    endpoint: Request,
    params: WatchParams,
    metadata: fn(&K) -> &ObjectMeta,
    /// Up to where changes have been told, unless some were lost.
    version: Option<String>,
    events: Option<BoxStream<'static, kube::Result<WatchEvent<K>>>>,
    backoff: DefaultBackoff,
}

/// `K` is as much of each object as is wanted. The stream never ends: failures are logged and tried again.
pub fn changes<K: Clone + DeserializeOwned + Send + 'static>(
    kube: &Kube,
    kind: ApiResource,
    namespace: Option<&str>,
    labels: Option<&str>,
    metadata: fn(&K) -> &ObjectMeta,
) -> BoxStream<'static, Change<K>> {
    let watch = FromNow {
        client: kube.client.clone(),
        endpoint: endpoint(&kind, namespace),
        plural: kind.plural,
        params: WatchParams { label_selector: labels.map(Into::into), ..WatchParams::default() },
        metadata,
        version: None,
        events: None,
        backoff: DefaultBackoff::default(),
    };
    let step = async |mut watch: FromNow<K>| {
        let change = match timeout(SILENCE, watch.advance()).await {
            Ok(Ok(change)) => change,
            Ok(Err(error)) => {
                watch.recover(&error).await;
                None
            }
            Err(_) => {
                watch.events = None;
                None
            }
        };
        Some((change, watch))
    };
    stream::unfold(watch, step).filter_map(ready).boxed()
}

impl<K: Clone + DeserializeOwned + Send + 'static> FromNow<K> {
    async fn advance(&mut self) -> kube::Result<Option<Change<K>>> {
        let Some(version) = &self.version else {
            let request =
                self.endpoint.list_metadata(&ListParams::default().limit(1)).map_err(kube::Error::BuildRequest)?;
            self.version = self.client.request::<ListHead>(request).await?.metadata.resource_version;
            return Ok(Some(Change::Start));
        };
        let Some(events) = &mut self.events else {
            let request = self.endpoint.watch(&self.params, version).map_err(kube::Error::BuildRequest)?;
            self.events = Some(self.client.request_events(request).await?.boxed());
            return Ok(None);
        };
        let (version, change) = match events.try_next().await? {
            Some(WatchEvent::Added(object) | WatchEvent::Modified(object)) => {
                ((self.metadata)(&object).resource_version.clone(), Some(Change::Of { object, exists: true }))
            }
            Some(WatchEvent::Deleted(object)) => {
                ((self.metadata)(&object).resource_version.clone(), Some(Change::Of { object, exists: false }))
            }
            Some(WatchEvent::Bookmark(bookmark)) => (Some(bookmark.metadata.resource_version), None),
            Some(WatchEvent::Error(status)) => return Err(kube::Error::Api(status)),
            None => {
                self.events = None;
                self.pause().await;
                return Ok(None);
            }
        };
        self.version = version;
        self.backoff.reset();
        Ok(change)
    }

    /// Starting anew costs one small request, and is right whatever went wrong.
    async fn recover(&mut self, error: &kube::Error) {
        let why = match error {
            kube::Error::Api(status) => (status.code != 410).then(|| status.message.clone()),
            error => Some(error.to_string()),
        };
        if let Some(why) = why {
            METRICS.watch_failed(&self.plural);
            tracing::warn!("could not watch {}: {why}", self.plural);
        }
        (self.version, self.events) = (None, None);
        self.pause().await;
    }

    async fn pause(&mut self) {
        sleep(self.backoff.next().unwrap_or(SILENCE)).await;
    }
}
