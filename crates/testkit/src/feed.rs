//! Changes as they arrive, with none kept: for measuring, and for more objects than a history could hold.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures::{AsyncBufReadExt, StreamExt};
use http::Method;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::api::Api;
use crate::object::{Object, text};
use crate::patience::PATIENCE;

/// One change, as a [`Feed`] received it.
pub struct Arrival {
    /// The object after the change, or as it last was.
    pub object: Value,
    /// Whether it is gone.
    pub deleted: bool,
    /// When the watch delivered it.
    pub at: Instant,
}

/// The changes to some objects from now on, until it is dropped.
pub struct Feed {
    arrivals: UnboundedReceiver<Arrival>,
    task: JoinHandle<()>,
}

impl Feed {
    /// `path` lists the objects, and ends in a query.
    pub(crate) async fn start(api: Api, path: String) -> Self {
        let version = api.must(Method::GET, &format!("{path}&limit=1"), &Value::Null).await.version();
        let (sender, arrivals) = unbounded_channel();
        // Sending fails only once the feed is being dropped.
        let send = move |object, deleted| drop(sender.send(Arrival { object, deleted, at: Instant::now() }));
        Self { arrivals, task: tokio::spawn(follow(api, path, version, send)) }
    }

    /// The next change. There must be one.
    pub async fn next(&mut self) -> Arrival {
        timeout(PATIENCE, self.next_if_any()).await.expect("nothing changes any more")
    }

    /// The next change, however long that takes.
    pub async fn next_if_any(&mut self) -> Arrival {
        self.arrivals.recv().await.expect("the watch expired, so changes were missed")
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Resumes a dropped watch where it left off. It never lists again, as that would hide changes: it ends instead.
pub(crate) async fn follow(api: Api, path: String, mut version: u64, mut changed: impl FnMut(Value, bool)) {
    loop {
        let uri = format!("{path}&watch=true&allowWatchBookmarks=true&resourceVersion={version}");
        let request = http::Request::get(uri).body(Vec::new()).expect("a valid path");
        if let Ok(body) = api.client.request_stream(request).await {
            let mut lines = pin!(body.lines());
            while let Some(Ok(line)) = lines.next().await {
                let Ok(mut event) = serde_json::from_str::<Value>(&line) else { break };
                let object = event["object"].take();
                version = version.max(object.version());
                match text(&event["type"]) {
                    "ERROR" if object["code"] == 410 => return,
                    "ERROR" | "BOOKMARK" => {}
                    kind => changed(object, kind == "DELETED"),
                }
            }
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
