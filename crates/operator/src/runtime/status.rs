//! The one status writer.

use futures::TryFutureExt;
use jiff::Timestamp;
use kube::api::DynamicObject;
use serde_json::json;
use trueup_reconcile::{
    ApiError, Report,
    status::{Update, update},
};

use super::{
    pass::{Abort, Pass},
    requests::{self, endpoint, post_as_us},
};

/// Stores the report, unless the resource has changed since it was read. Returns whether that changed its status.
pub async fn write(pass: &Pass<'_>, report: Report) -> Result<bool, Abort> {
    let resource = pass.resource();
    let Some(Update { status, events }) = update(&resource, report, Timestamp::now()) else { return Ok(false) };
    let act = pass.act()?;
    let mut wanted = DynamicObject::clone(&resource);
    (wanted.data["status"], wanted.metadata.managed_fields) = (status, None);

    let (name, body) = (&pass.name, json!(wanted).to_string().into_bytes());
    let what = format!("write the status of {} {}", pass.kind.kind, name.name);
    let request =
        endpoint(&pass.kind, Some(&name.namespace)).replace_subresource("status", &name.name, &post_as_us(), body);
    let stored = match act.change_resource(requests::send(&pass.context.kube, what.clone(), request).map_ok(Some)).await
    {
        // Releasing the finalizer may have been the end of it.
        Err(error) if error.is_not_found() => return Ok(false),
        stored => stored?,
    };
    if stored.is_none_or(|stored| stored.data["status"]["conditions"].is_null()) {
        let why = "the cluster's CRD drops its conditions; replace that with the one from `trueup crds`";
        return Err(ApiError::new(what, why).into());
    }
    act.publish(events);
    // The API server stores nothing if all that differs is what it prunes or defaults.
    Ok(pass.resource().metadata.resource_version != resource.metadata.resource_version)
}
