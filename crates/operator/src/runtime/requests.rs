//! From a [`Read`] or a [`Write`] to a request. Replies stay text, so that one copy of this code serves every type.

use kube::{
    Resource,
    api::{
        ApiResource, DeleteParams, DynamicObject, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions,
        TypeMeta,
    },
    core::{Request, request},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use trueup_api::names::MANAGER;
use trueup_cluster::Kube;
use trueup_reconcile::{ApiError, Read, Write};

use super::throttle::requesting;

pub type Built = Result<http::Request<Vec<u8>>, request::Error>;

/// The reply to a read. That of a get is absent if the object is.
pub struct Reply {
    what: String,
    body: Option<String>,
    is_list: bool,
}

#[derive(Deserialize)]
struct List<K> {
    items: Option<Vec<K>>,
}

impl Reply {
    /// As if the object in this body had been read.
    pub fn of_get(read: &Read, body: Option<String>) -> Self {
        Self { what: read.describe(), body, is_list: false }
    }

    pub fn objects<K: DeserializeOwned>(&self) -> Result<Vec<K>, ApiError> {
        let objects = match &self.body {
            None => Ok(Vec::new()),
            Some(body) if self.is_list => {
                serde_json::from_str(body).map(|list: List<K>| list.items.unwrap_or_default())
            }
            Some(body) => serde_json::from_str(body).map(|object| vec![object]),
        };
        // The error may quote a value, and the object may be a Secret.
        objects.map_err(|_| ApiError::new(&self.what, "the API server's reply cannot be read"))
    }

    /// Gives each object the kind that the items of a list lack.
    pub fn untyped(&self, kind: &ApiResource) -> Result<Vec<DynamicObject>, ApiError> {
        let types = Some(TypeMeta { api_version: kind.api_version.clone(), kind: kind.kind.clone() });
        Ok(self.objects()?.into_iter().map(|object| DynamicObject { types: types.clone(), ..object }).collect())
    }
}

pub fn endpoint(kind: &ApiResource, namespace: Option<&str>) -> Request {
    Request::new(DynamicObject::url_path(kind, namespace))
}

pub fn post_as_us() -> PostParams {
    PostParams { field_manager: Some(MANAGER.into()), dry_run: false }
}

pub fn patch_as(manager: &str) -> PatchParams {
    PatchParams { field_manager: Some(manager.into()), ..PatchParams::default() }
}

/// `what` completes "could not ...".
pub async fn send(kube: &Kube, what: String, request: Built) -> Result<String, ApiError> {
    let request = request.map_err(|error| ApiError::new(&what, error.to_string()))?;
    requesting(kube.send(what, kube.client.request_text(request))).await
}

pub async fn read(kube: &Kube, read: &Read) -> Result<Reply, ApiError> {
    let (endpoint, what) = (endpoint(&read.resource, read.namespace.as_deref()), read.describe());
    let Some(name) = &read.name else {
        let (label_selector, field_selector) = (read.labels.clone(), read.fields.clone());
        let request = endpoint.list(&ListParams { label_selector, field_selector, ..ListParams::default() });
        return Ok(Reply { body: Some(send(kube, what.clone(), request).await?), what, is_list: true });
    };
    let request = endpoint.get(name, &GetParams::default()).map_err(|error| ApiError::new(&what, error.to_string()))?;
    let getting = async {
        match kube.client.request_text(request).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
            reply => reply.map(Some),
        }
    };
    Ok(Reply::of_get(read, requesting(kube.send(what, getting)).await?))
}

/// The one applier. Returns the object as it is stored, unless it was deleted. Messages leave out the namespace `home`.
pub async fn write(kube: &Kube, write: &Write, home: &str) -> Result<Option<String>, ApiError> {
    let (kind, target) = write.target();
    let (endpoint, name) = (endpoint(&kind, Some(&target.namespace)), &target.name);
    let body = |object: &Value| object.to_string().into_bytes();
    let only = |object: &Value| Preconditions {
        uid: object["metadata"]["uid"].as_str().map(Into::into),
        resource_version: None,
    };
    let (verb, request) = match write {
        Write::Create(object) => ("create", endpoint.create(&post_as_us(), body(object))),
        Write::Merge(patch) => ("update", endpoint.patch(name, &patch_as(MANAGER), &Patch::Merge(patch))),
        Write::MergeAs(manager, patch) => ("update", endpoint.patch(name, &patch_as(manager), &Patch::Merge(patch))),
        Write::Apply(object) => ("apply", endpoint.patch(name, &patch_as(MANAGER).force(), &Patch::Apply(object))),
        Write::Replace(object) => ("update", endpoint.replace(name, &post_as_us(), body(object))),
        Write::Delete(object) => {
            ("delete", endpoint.delete(name, &DeleteParams::background().preconditions(only(object))))
        }
        Write::DeleteForeground(object) => {
            ("delete", endpoint.delete(name, &DeleteParams::foreground().preconditions(only(object))))
        }
        Write::FirstValid(choices) => return Box::pin(first_valid(kube, choices, home)).await,
    };
    let place = if target.namespace == home { String::new() } else { format!("{}/", target.namespace) };
    let is_deletion = matches!(write, Write::Delete(_) | Write::DeleteForeground(_));
    match send(kube, format!("{verb} {} {place}{name}", kind.kind), request).await {
        Err(error) if is_deletion && error.is_not_found() => Ok(None),
        reply => Ok(Some(reply?).filter(|_| !is_deletion)),
    }
}

async fn first_valid(kube: &Kube, choices: &[Write], home: &str) -> Result<Option<String>, ApiError> {
    let mut result = Ok(None);
    for choice in choices {
        result = write(kube, choice, home).await;
        if !result.as_ref().is_err_and(|error| error.code == Some(422)) {
            break;
        }
    }
    result
}
