//! Follows a source for as long as anybody listens: through dropped watches, restarts and expired credentials.

use std::convert::Infallible;
use std::fmt::Debug;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use kube::api::{Api, ApiResource, DynamicObject, PartialObjectMeta};
use kube::core::{DynamicResourceScope, Resource};
use kube::runtime::watcher::{self, Event};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::timeouts::{PAGE, within};
use crate::{ClusterReader, ReadError, Source};

/// The server ends each watch after this long, so a connection that died silently is noticed soon after.
const WATCH_SECONDS: u32 = 60;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The longest pause before another attempt, when the trouble may pass and when it needs a person.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const LONGEST_PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(30);

/// News about a source. Objects carry their `apiVersion` and `kind`.
#[derive(Debug)]
pub enum SourceChange {
    /// All of its objects, in place of whatever was known. This comes first, and again after every gap.
    Listed(Vec<Value>),
    Applied(Value),
    Deleted(Value),
    /// What is known is out of date until the next `Listed`.
    Interrupted(ReadError),
}

/// An object of any type, whole or as its metadata. kube asks the server for whichever it is.
trait Shape: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope> {}
impl Shape for DynamicObject {}
impl Shape for PartialObjectMeta<DynamicObject> {}

impl Source {
    /// Reports every change, and retries whatever fails. It ends only by being dropped.
    pub async fn watch(&self, cluster: &ClusterReader, mut report: impl FnMut(SourceChange)) -> Infallible {
        let mut pause = FIRST_PAUSE;
        loop {
            let began = Instant::now();
            let Err(error) = if self.is_metadata {
                self.watch_until_failure::<PartialObjectMeta<DynamicObject>>(cluster, &mut report).await
            } else {
                self.watch_until_failure::<DynamicObject>(cluster, &mut report).await
            };
            if began.elapsed() > LONGEST_PAUSE_AFTER_REFUSAL {
                pause = FIRST_PAUSE;
            }
            let longest = if error.may_pass() { LONGEST_PAUSE } else { LONGEST_PAUSE_AFTER_REFUSAL };
            report(match error {
                ReadError::NotFound(_) => SourceChange::Listed(Vec::new()),
                ReadError::Unauthorized => SourceChange::Interrupted(cluster.renew(began).await.err().unwrap_or(error)),
                error => SourceChange::Interrupted(error),
            });
            sleep(pause.min(longest)).await;
            pause = longest.min(pause * 2);
        }
    }

    /// kube's watcher can retry by itself, but it keeps its credentials and gives no sign of having recovered.
    async fn watch_until_failure<K: Shape + Clone + Debug + Serialize + DeserializeOwned + Send + 'static>(
        &self,
        cluster: &ClusterReader,
        report: &mut impl FnMut(SourceChange),
    ) -> Result<Infallible, ReadError> {
        let mut events = pin!(watcher::watcher(self.api::<K>(cluster.client().await?), self.watcher_config()));
        let value = |object| Some(self.entry(serde_json::to_value::<K>(object).ok()?)?.1);
        let mut listing: Option<Vec<Value>> = None;
        loop {
            let event = if listing.is_some() { within(PAGE, events.next()).await? } else { events.next().await };
            match event.unwrap_or(Err(watcher::Error::NoResourceVersion)) {
                Ok(Event::Init) => listing = Some(Vec::new()),
                Ok(Event::InitApply(object)) => listing.get_or_insert_default().extend(value(object)),
                Ok(Event::InitDone) => report(SourceChange::Listed(listing.take().unwrap_or_default())),
                Ok(Event::Apply(object)) => value(object).map(SourceChange::Applied).into_iter().for_each(&mut *report),
                Ok(Event::Delete(object)) => {
                    value(object).map(SourceChange::Deleted).into_iter().for_each(&mut *report);
                }
                // The watcher resumes a dropped watch where it broke off, and lists again after an expired one.
                Err(watcher::Error::WatchFailed(_)) => sleep(FIRST_PAUSE).await,
                Err(watcher::Error::WatchError(status)) if status.code == 410 => sleep(FIRST_PAUSE).await,
                Err(watcher::Error::WatchError(status)) => return Err(kube::Error::Api(status).into()),
                Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error)) => {
                    return Err(error.into());
                }
                Err(watcher::Error::NoResourceVersion) => {
                    return Err(ReadError::Invalid(format!("{} cannot be watched", self.resource.plural)));
                }
            }
        }
    }

    fn api<K: Shape>(&self, client: kube::Client) -> Api<K> {
        let resource = self.api_resource();
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        }
    }

    fn watcher_config(&self) -> watcher::Config {
        let escape = |name: &String| name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let by_name = self.name.as_ref().map(|name| format!("metadata.name={}", escape(name)));
        watcher::Config {
            label_selector: self.labels.clone(),
            field_selector: by_name.or(self.fields.clone()),
            timeout: Some(WATCH_SECONDS),
            ..watcher::Config::default()
        }
    }
}
