//! A request's own pass.

use jiff::{SignedDuration, Timestamp};
use kube_core::{ApiResource, DynamicObject, ResourceExt};
use serde_json::json;
use trueup_api::{
    Explanation,
    postgres::{PostgresCluster, RequestKind, RequestState, RequestStatus},
};
use trueup_reconcile::{ApiError, Io, Name, Read, Report, State, status};

use super::{EXPIRED, Request, because};
use crate::{cluster::Cluster, flow::Flow};

/// What is created this soon after a cluster came in the same manifest.
const TOGETHER: SignedDuration = SignedDuration::from_mins(1);

pub fn cluster_of(kind: RequestKind, request: &DynamicObject) -> &str {
    request.data["spec"][kind.cluster_field()].as_str().unwrap_or_default()
}

pub fn report(mut io: Io<'_>, kind: RequestKind, resource: &DynamicObject, now: Timestamp) -> Flow<Report> {
    let request = Request::of(kind, resource);
    let mut status: RequestStatus = status::stored(resource)?;
    let (is_stalled, explanation) = if status.progress.is_over() {
        (false, keep(&request, &mut status))
    } else {
        let name = Name::of(&resource.metadata).sibling(cluster_of(kind, resource));
        let cluster = io.get(Read::get(ApiResource::erase::<PostgresCluster>(&()), &name))?;
        follow(&request, cluster, &mut status).unwrap_or_else(|refusal| {
            (status.progress.state, status.progress.completed) = (Some(RequestState::Failed), Some(now));
            status.progress.pod = None;
            (true, refusal)
        })
    };
    Ok(of(&status, is_stalled, explanation))
}

/// For a request whose passes keep failing. One that is over stays as it ended.
pub fn failure(resource: &DynamicObject, error: &ApiError) -> Report {
    let request = Request::of(RequestKind::Backup, resource);
    let mut status = request.status.clone();
    if !status.progress.is_over() {
        return Report::failure(resource, error);
    }
    let explanation = keep(&request, &mut status);
    of(&status, false, explanation)
}

fn of(status: &RequestStatus, is_stalled: bool, explanation: Explanation) -> Report {
    let state = match status.progress.state {
        Some(RequestState::Succeeded) => State::Ready,
        Some(RequestState::Expired) => State::Held,
        Some(RequestState::Failed) => State::Stalled,
        _ if is_stalled => State::Stalled,
        _ => State::Progressing,
    };
    Report { available: Some(state == State::Ready), ..Report::new(state, explanation, json!(status)) }
}

fn keep(request: &Request<'_>, status: &mut RequestStatus) -> Explanation {
    let is_expired = request.object.annotations().get(EXPIRED) == Some(&request.uid);
    if is_expired && status.progress.state != Some(RequestState::Failed) {
        status.progress.state = Some(RequestState::Expired);
        let backup = status.progress.backup_name.as_deref().unwrap_or_default();
        return because("Expired", format!("{} no longer has backup {backup}", request.repo_name()));
    }
    let ready = status.conditions.get("Ready");
    ready.map_or_else(|| because("Complete", String::new()), |ready| because(&ready.reason, ready.message.clone()))
}

/// Whether it is stalled, and why it is where it is. Fails with why it is never going to run.
fn follow(
    request: &Request<'_>,
    object: Option<&DynamicObject>,
    status: &mut RequestStatus,
) -> Result<(bool, Explanation), Explanation> {
    let name = cluster_of(request.kind, request.object);
    if status.cluster_uid.is_some() && object.and_then(ResourceExt::uid) != status.cluster_uid {
        return Err(because("ClusterDeleted", format!("PostgresCluster {name} was deleted before this was done")));
    }
    status.progress.state.get_or_insert(RequestState::Starting);
    let read = |object: &DynamicObject| Cluster::of(object, status::stored(object).ok()?).ok();
    let Some((object, cluster)) = object.and_then(|object| Some((object, read(object)?))) else {
        return Ok((true, because("ClusterMissing", format!("this namespace has no PostgresCluster {name}"))));
    };
    if let Some(record) = cluster.status.ledger.requests.iter().find(|record| record.uid == request.uid) {
        status.progress = record.progress.clone();
        return Ok((record.stalled, record.explanation.clone()));
    }
    if status.cluster_uid.is_none() && request.kind != RequestKind::Backup && is_left_over(request, object, &cluster) {
        let message = format!(
            "it was not created for this {name}, but before it or with it, and so does not run; create another. A new \
             cluster gets its data through dataSource"
        );
        return Err(because("ClusterRecreated", message));
    }
    request.task(&cluster).map_err(|why| because("InvalidSpec", why))?;
    status.cluster_uid = Some(cluster.uid.clone());
    let ready = cluster.status.conditions.get("Ready").filter(|ready| ready.status != "True");
    let detail = ready.map(|ready| format!(": {}", ready.message)).unwrap_or_default();
    Ok((false, because("Waiting", format!("waiting for PostgresCluster {name}{detail}"))))
}

/// A restore that stayed in a repository of manifests would otherwise run again wherever those are next applied.
fn is_left_over(request: &Request<'_>, object: &DynamicObject, cluster: &Cluster) -> bool {
    let [asked, born] = [request.object, object].map(|it| it.creation_timestamp().map(|time| time.0));
    let delay = asked.zip(born).map_or(SignedDuration::ZERO, |(asked, born)| asked.duration_since(born));
    delay <= SignedDuration::ZERO || (delay < TOGETHER && cluster.status.host.is_none())
}
