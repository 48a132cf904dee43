//! What containers print.

use futures::AsyncBufRead;
use serde_json::Value;

use crate::timeouts::{CONTACT, PAGE, within};
use crate::{ClusterReader, ReadError, ResourceType, Source};

/// Bounds the reply when lines are very long.
const MAX_BYTES: u32 = 64 << 10;
/// What the kubelet sends in place of a log, with status 200, when it has just removed that run.
const REMOVED: &str = "unable to retrieve container logs for ";

impl ClusterReader {
    /// The last `lines` that a container wrote before it last exited.
    pub async fn crash_log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        lines: u32,
    ) -> Result<String, ReadError> {
        let path = path_of(namespace, pod);
        let pod: Value = self.json(&path).await?;
        // Until the kubelet moves on, the run that crashed is still the current one.
        let statuses = ["initContainerStatuses", "containerStatuses"].map(|field| pod["status"][field].as_array());
        let mut statuses = statuses.into_iter().flatten().flatten();
        let previous = !statuses.any(|status| status["name"] == container && status["state"]["terminated"].is_object());
        let container: String = form_urlencoded::byte_serialize(container.as_bytes()).collect();
        // The kubelet can move on at any moment, and its status lags. The next best is the other run that it keeps.
        for previous in [previous, !previous] {
            let query = format!("container={container}&previous={previous}&tailLines={lines}&limitBytes={MAX_BYTES}");
            let body = self.get(&format!("{path}/log?{query}"), "*/*", CONTACT).await?;
            if !body.starts_with(REMOVED.as_bytes()) {
                return Ok(String::from_utf8_lossy(&body).into_owned());
            }
        }
        Err(ReadError::NotFound("the node has already removed it".into()))
    }

    /// The log of a container's latest run, from its last `lines` on, until the run ends or has printed `bytes`.
    pub async fn follow_log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        (lines, bytes): (u32, u32),
    ) -> Result<impl AsyncBufRead + use<>, ReadError> {
        let container: String = form_urlencoded::byte_serialize(container.as_bytes()).collect();
        let query = format!("container={container}&follow=true&tailLines={lines}&limitBytes={bytes}");
        let request = http::Request::get(format!("{}/log?{query}", path_of(namespace, pod))).body(Vec::new());
        let request = request.map_err(|error| ReadError::Invalid(format!("cannot ask for the log: {error}")))?;
        Ok(within(PAGE, self.client().await?.request_stream(request)).await??)
    }
}

fn path_of(namespace: &str, pod: &str) -> String {
    let pods = ResourceType { api_version: "v1".into(), kind: "Pod".into(), plural: "pods".into(), namespaced: true };
    Source::all(&pods, Some(namespace)).path_of(pod)
}
