//! Load on a search cluster, and what must be true of its answers.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use trueup_testkit::OpenSearch;

/// Requests that go on in the background. One that gets no answer has the status 0.
pub struct Traffic(Arc<AtomicBool>, JoinHandle<Vec<(u16, Value)>>);

impl Traffic {
    pub fn start(search: &OpenSearch, method: &'static str, path: &'static str, body: Value) -> Self {
        let (search, stop) = (search.clone(), Arc::new(AtomicBool::new(false)));
        let is_stopped = stop.clone();
        let requests = async move {
            let mut answers = Vec::new();
            while !is_stopped.load(Ordering::Relaxed) && answers.len() < 20_000 {
                answers.push(search.attempt(method, path, &body).await.unwrap_or_default());
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            answers
        };
        Self(stop, tokio::spawn(requests))
    }

    pub async fn stop(self) -> Vec<(u16, Value)> {
        self.0.store(true, Ordering::Relaxed);
        self.1.await.unwrap()
    }

    /// Stops counting documents. Every count that was answered must have found them all.
    pub async fn assert_complete(self, documents: usize) {
        let (unanswered, counts): (Vec<_>, Vec<_>) =
            self.stop().await.into_iter().partition(|(status, _)| *status == 0);
        let incomplete: Vec<_> = counts.iter().filter(|(_, reply)| reply["count"] != documents).collect();
        println!("{} of {} counts incomplete; {} more got no answer", incomplete.len(), counts.len(), unanswered.len());
        assert!(counts.len() > 20 && incomplete.is_empty(), "{incomplete:?}");
    }

    /// Stops writing documents. Every one that was acknowledged must be there.
    pub async fn assert_kept(self, search: &OpenSearch, index: &str) {
        let writes = self.stop().await;
        let acknowledged: Vec<&Value> =
            writes.iter().filter(|(status, _)| *status == 201).map(|(_, reply)| &reply["_id"]).collect();
        search.count(index).await;
        let query = json!({"query": {"ids": {"values": acknowledged}}});
        let found = search.send("POST", &format!("/{index}/_count"), query).await;
        println!("{} of {} acknowledged writes found; {} were sent", found["count"], acknowledged.len(), writes.len());
        assert!(acknowledged.len() > 20);
        assert_eq!(found["count"], acknowledged.len());
    }
}
