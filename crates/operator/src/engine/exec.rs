//! Runs a hook's command in a pod, through the API server.

use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::Status};
use kube::{Api, ResourceExt, api::AttachParams};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    time::timeout,
};
use trueup_drivers::{Exited, Run};

const FORBIDDEN: &str = "the operator may not run commands; install its chart with --set rbac.exec=true";

pub async fn exec(pods: &Api<Pod>, pod: &Pod, run: Run) -> Result<Exited, String> {
    let containers =
        pod.spec.iter().flat_map(|spec| spec.containers.iter().chain(spec.init_containers.iter().flatten()));
    let container = containers.map(|it| &it.name).find(|name| run.container.as_ref().is_none_or(|it| it == *name));
    let container = container.ok_or_else(|| format!("it has no container {}", run.container.unwrap_or_default()))?;
    let running = async {
        let started = pods.exec(&pod.name_any(), run.command, &AttachParams::default().container(container)).await;
        let mut process = started.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 403 => FORBIDDEN.into(),
            kube::Error::Api(status) => status.message,
            error => error.to_string(),
        })?;
        let (stdout, stderr) = (tail(process.stdout(), run.max_output), tail(process.stderr(), run.max_output));
        let status = process.take_status().ok_or("its status was lost")?;
        let (stdout, stderr, status) = tokio::join!(stdout, stderr, status);
        Ok(Exited { code: exit_code(status.ok_or("the connection to it was lost")?), stdout, stderr })
    };
    timeout(run.timeout, running).await.map_err(|_| format!("it did not end within {:?}", run.timeout))?
}

/// All of it is read, or the command would block.
async fn tail(stream: Option<impl AsyncRead + Unpin>, most: usize) -> Vec<u8> {
    let (mut kept, Some(mut stream)) = (Vec::new(), stream) else { return Vec::new() };
    while stream.read_buf(&mut kept).await.is_ok_and(|read| read > 0) {
        kept.drain(..kept.len().saturating_sub(most));
    }
    kept
}

/// The runtime's own message is left out, as it quotes the command and differs at each try.
fn exit_code(status: Status) -> i32 {
    if status.status.as_deref() == Some("Success") {
        return 0;
    }
    let mut causes = status.details.and_then(|details| details.causes).into_iter().flatten();
    let code = causes.find(|cause| cause.reason.as_deref() == Some("ExitCode")).and_then(|it| it.message?.parse().ok());
    code.unwrap_or(Exited::NOT_STARTED)
}
