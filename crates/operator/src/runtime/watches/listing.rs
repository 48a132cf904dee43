//! kube's watcher, which begins with a list, with failures logged and backed off from.

use std::{fmt::Debug, future::ready};

use futures::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use kube::{
    Api, Resource,
    runtime::{
        WatchStreamExt,
        watcher::{self, Config, Event, watcher},
    },
};
use serde::de::DeserializeOwned;

use crate::telemetry::METRICS;

pub enum OnFailure {
    /// With the plural of the kind.
    Warn(String),
    KeepQuiet,
}

/// It never ends.
pub fn events<K>(api: Api<K>, config: Config, on_failure: OnFailure) -> BoxStream<'static, Event<K>>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let log = move |error: watcher::Error| {
        if let OnFailure::Warn(plural) = &on_failure {
            warn(plural, error);
        }
    };
    with_backoff(watcher(api, config)).filter_map(move |event| ready(event.map_err(&log).ok())).boxed()
}

fn warn(plural: &str, error: watcher::Error) {
    METRICS.watch_failed(plural);
    match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404 => {
            tracing::warn!("the cluster has no {plural}; apply what `trueup crds` prints for these --controllers");
        }
        watcher::Error::InitialListFailed(kube::Error::Api(status)) => {
            tracing::warn!("could not list {plural}: {}", status.message);
        }
        error => tracing::warn!("could not watch {plural}: {error}"),
    }
}

/// Each attempt to list begins with an `Init`, which kube's backoff would take for a success, so that is held back until
/// the attempt has worked.
fn with_backoff<K>(
    events: impl Stream<Item = watcher::Result<Event<K>>>,
) -> impl Stream<Item = watcher::Result<Event<K>>> {
    let mut held: Option<Event<K>> = None;
    let defer = move |event: Event<K>| {
        let is_init = matches!(event, Event::Init);
        let earlier = std::mem::replace(&mut held, is_init.then_some(Event::Init));
        ready(Ok((!is_init).then(|| stream::iter(earlier.into_iter().chain([event]).map(Ok)))))
    };
    events.try_filter_map(defer).default_backoff().try_flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_list_that_works_is_announced() {
        let events =
            [Ok(Event::Init), Err(watcher::Error::NoResourceVersion), Ok(Event::Init), Ok(Event::<()>::InitDone)];
        let told: Vec<String> = with_backoff(stream::iter(events)).map(|event| format!("{event:?}")).collect().await;
        assert_eq!(told, ["Err(NoResourceVersion)", "Ok(Init)", "Ok(InitDone)"]);
    }
}
