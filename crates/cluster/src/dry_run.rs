//! Asking the server what it would store, which is the only way to learn what admission does to a manifest.

use http::header::CONTENT_TYPE;
use http::{Method, Request};
use serde_json::{Value, json};
use trueup_reconcile::json::drop_nulls;

use crate::timeouts::{PAGE, within};
use crate::{ClusterReader, ReadError, ResourceType, Source};

/// A field that the server doesn't know is dropped, as it was when the manifest was applied.
const QUERY: &str = "dryRun=All&fieldValidation=Ignore&fieldManager=trueup";

impl ClusterReader {
    /// The object as it would be after a JSON merge patch. Nothing is stored, but it takes the right to patch.
    pub async fn dry_run_patch(
        &self,
        resource: &ResourceType,
        live: &Value,
        changes: &Value,
    ) -> Result<Value, ReadError> {
        let metadata = &live["metadata"];
        let path = Source::all(resource, metadata["namespace"].as_str())
            .path_of(metadata["name"].as_str().unwrap_or_default());
        self.dry_run(Method::PATCH, &path, "application/merge-patch+json", changes).await
    }

    /// The object as it would be if it were made anew from the same patch, under another name. Some admission acts only then.
    pub async fn dry_run_create(
        &self,
        resource: &ResourceType,
        live: &Value,
        object: &Value,
    ) -> Result<Value, ReadError> {
        let (metadata, mut object) = (&live["metadata"], object.clone());
        object["metadata"]["name"] = Value::Null;
        // In a patch a null removes an entry, but in a new object it makes an empty one.
        drop_nulls(&mut object);
        object["metadata"]["generateName"] = json!(format!("{}-", metadata["name"].as_str().unwrap_or_default()));
        let path = Source::all(resource, metadata["namespace"].as_str()).path();
        self.dry_run(Method::POST, &path, "application/json", &object).await
    }

    async fn dry_run(&self, method: Method, path: &str, content: &str, body: &Value) -> Result<Value, ReadError> {
        let request = Request::builder().method(method).uri(format!("{path}?{QUERY}")).header(CONTENT_TYPE, content);
        let request = request.body(body.to_string().into_bytes());
        let request = request.map_err(|error| ReadError::Invalid(format!("cannot ask for {path}: {error}")))?;
        Ok(within(PAGE, self.client().await?.request(request)).await??)
    }
}
