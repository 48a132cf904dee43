//! One request's worth of objects, read once.

use std::collections::BTreeMap;

use kube::api::{ApiResource, DynamicObject, GetParams, GroupVersionKind, ListParams};
use kube::core::{Request, Resource, request};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::reader::parse;
use crate::timeouts::PAGE;
use crate::{ApiCatalog, ClusterReader, ReadError, ResourceType};

/// kubectl's page size.
const PAGE_SIZE: u32 = 500;

/// Objects by namespace and name. Each carries its `apiVersion` and `kind`.
pub(crate) type Listing = BTreeMap<NamespacedName, Value>;
pub(crate) type NamespacedName = (String, String);

/// The objects of one type that one list or watch covers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub resource: ResourceType,
    /// `None` for every namespace, and for a type that has none.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    /// Whether objects keep their `managedFields`, which are often half their size.
    pub with_managers: bool,
    /// Whether to ask for the objects' metadata alone.
    pub is_metadata: bool,
}

#[derive(Deserialize)]
struct Page {
    /// Some servers send null for none.
    items: Option<Vec<Value>>,
    metadata: Value,
}

impl Source {
    /// Every object of a type in a namespace, or in all of them.
    pub fn all(resource: &ResourceType, namespace: Option<&str>) -> Self {
        let namespace = namespace.filter(|_| resource.namespaced).map(str::to_owned);
        Self {
            resource: resource.clone(),
            namespace,
            name: None,
            labels: None,
            fields: None,
            with_managers: false,
            is_metadata: false,
        }
    }

    /// The Namespace of this name, if the cluster serves that kind.
    pub fn namespace_named(name: &str, catalog: &ApiCatalog) -> Option<Self> {
        Some(Self { name: Some(name.to_owned()), ..Self::all(catalog.of_kind("v1", "Namespace")?, None) })
    }

    /// Whether a read proves that it holds nothing. One that fails proves nothing.
    pub async fn is_empty(&self, cluster: &ClusterReader) -> bool {
        self.read(cluster).await.is_ok_and(|listing| listing.is_empty())
    }

    /// Its objects, as they are now.
    pub async fn objects(&self, cluster: &ClusterReader) -> Result<Vec<Value>, ReadError> {
        Ok(self.read(cluster).await?.into_values().collect())
    }

    /// Reads from the server's storage, not its cache. What does not exist, be it the whole type, lists as empty.
    pub(crate) async fn read(&self, cluster: &ClusterReader) -> Result<Listing, ReadError> {
        // A name is read with `get`, which is all that some users may do.
        let objects = match &self.name {
            Some(name) => self.get(cluster, name).await.map(|object| vec![object]),
            None => self.list(cluster).await,
        };
        match objects {
            Ok(objects) => Ok(objects.into_iter().filter_map(|object| self.entry(object)).collect()),
            Err(ReadError::NotFound(_)) => Ok(Listing::new()),
            Err(error) => Err(error),
        }
    }

    async fn get(&self, cluster: &ClusterReader, name: &str) -> Result<Value, ReadError> {
        let (requests, name, params) = (Request::new(self.path()), escaped(name), GetParams::default());
        let request =
            if self.is_metadata { requests.get_metadata(&name, &params) } else { requests.get(&name, &params) };
        self.send(cluster, request).await
    }

    async fn list(&self, cluster: &ClusterReader) -> Result<Vec<Value>, ReadError> {
        let (requests, mut objects) = (Request::new(self.path()), Vec::new());
        let mut params = ListParams {
            label_selector: self.labels.clone(),
            field_selector: self.fields.clone(),
            limit: Some(PAGE_SIZE),
            ..ListParams::default()
        };
        loop {
            let request = if self.is_metadata { requests.list_metadata(&params) } else { requests.list(&params) };
            let page: Page = self.send(cluster, request).await?;
            objects.extend(page.items.into_iter().flatten());
            params.continue_token =
                page.metadata["continue"].as_str().filter(|token| !token.is_empty()).map(str::to_owned);
            if params.continue_token.is_none() {
                return Ok(objects);
            }
        }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        cluster: &ClusterReader,
        request: Result<http::Request<Vec<u8>>, request::Error>,
    ) -> Result<T, ReadError> {
        let request =
            request.map_err(|error| ReadError::Invalid(format!("cannot ask for {}: {error}", self.path())))?;
        parse(&cluster.read(request, PAGE).await?)
    }

    /// Readies an object for a listing: list items arrive without their type, and with much that is never read.
    pub(crate) fn entry(&self, mut object: Value) -> Option<(NamespacedName, Value)> {
        let fields = object.as_object_mut()?;
        fields.insert("apiVersion".into(), self.resource.api_version.as_str().into());
        fields.insert("kind".into(), self.resource.kind.as_str().into());
        let metadata = fields.get_mut("metadata")?.as_object_mut()?;
        if self.is_metadata {
            // kubectl keeps a copy of a Secret's data in an annotation.
            metadata.remove("annotations");
        }
        // Of these two kinds, nothing else tells when the data was written.
        if self.is_metadata || !self.with_managers && !matches!(self.resource.kind.as_str(), "ConfigMap" | "Secret") {
            metadata.remove("managedFields");
        }
        Some((key_of(&object), object))
    }

    pub(crate) fn path_of(&self, name: &str) -> String {
        format!("{}/{}", self.path(), escaped(name))
    }

    pub(crate) fn path(&self) -> String {
        DynamicObject::url_path(&self.api_resource(), self.namespace.as_deref())
    }

    pub(crate) fn api_resource(&self) -> ApiResource {
        let kind = GroupVersionKind::gvk(self.resource.group(), self.resource.version(), &self.resource.kind);
        ApiResource::from_gvk_with_plural(&kind, &self.resource.plural)
    }
}

/// kube puts a name into a path as it is, but a Role's may hold a space or a question mark.
fn escaped(name: &str) -> String {
    form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
}

pub(crate) fn key_of(object: &Value) -> NamespacedName {
    let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default().to_owned();
    (field("namespace"), field("name"))
}
