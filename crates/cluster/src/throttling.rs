//! Waiting out a 429, which a server answers when it is busy, and for a moment after a CRD is installed.
//!
//! kube's `RetryPolicy` would repeat a 503 and a 504 too. That hides an outage, and a write that timed out may have landed.

use std::time::Duration;

use http::{Request, Response, StatusCode};
use kube::{Client, client::Body};
use tokio::time::sleep;

const RETRIES: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);

/// A client that repeats a request that was turned away. Such a request did nothing, so writes are repeated too.
///
/// Not for evictions: repeated, one could land long after the checks that allowed it.
pub(crate) fn wait_out_throttling(client: Client) -> Client {
    let (namespace, valid_until) = (client.default_namespace().to_owned(), *client.valid_until());
    let service = tower::service_fn(move |request| send(client.clone(), request));
    Client::new(service, namespace).with_valid_until(valid_until)
}

async fn send(client: Client, request: Request<Body>) -> kube::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect_bytes().await?);
    for _ in 0..RETRIES {
        let reply = client.send(request.clone().map(Body::from)).await?;
        if reply.status() != StatusCode::TOO_MANY_REQUESTS {
            return Ok(reply);
        }
        sleep(PAUSE).await;
    }
    client.send(request.map(Body::from)).await
}
