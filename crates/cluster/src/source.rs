//! One request's worth of objects, read once.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cluster::{PAGE, parse};
use crate::{Catalog, Cluster, ReadError, ResourceType};

/// kubectl's page size.
const PAGE_SIZE: &str = "500";
/// Has the server leave out all but the metadata, of one object and of a list.
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

/// Objects by namespace and name. Each carries its `apiVersion` and `kind`.
pub(crate) type Listing = BTreeMap<Key, Value>;
pub(crate) type Key = (String, String);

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
    pub fn namespace_named(name: &str, catalog: &Catalog) -> Option<Self> {
        Some(Self { name: Some(name.to_owned()), ..Self::all(catalog.of_kind("v1", "Namespace")?, None) })
    }

    /// Whether a read proves that it holds nothing. One that fails proves nothing.
    pub async fn is_empty(&self, cluster: &Cluster) -> bool {
        self.read(cluster).await.is_ok_and(|listing| listing.is_empty())
    }

    /// Its objects, as they are now.
    pub async fn objects(&self, cluster: &Cluster) -> Result<Vec<Value>, ReadError> {
        Ok(self.read(cluster).await?.into_values().collect())
    }

    /// Reads from the server's storage, not its cache. What does not exist, be it the whole type, lists as empty.
    pub(crate) async fn read(&self, cluster: &Cluster) -> Result<Listing, ReadError> {
        // A name is read with `get`, which is all that some users may do.
        let objects = match &self.name {
            Some(name) => self.get(cluster, &self.path_of(name), METADATA).await.map(|object| vec![object]),
            None => self.list(cluster).await,
        };
        match objects {
            Ok(objects) => Ok(objects.into_iter().filter_map(|object| self.entry(object)).collect()),
            Err(ReadError::NotFound(_)) => Ok(Listing::new()),
            Err(error) => Err(error),
        }
    }

    async fn list(&self, cluster: &Cluster) -> Result<Vec<Value>, ReadError> {
        let (mut objects, mut token) = (Vec::new(), None);
        loop {
            let parameters = [
                ("limit", Some(PAGE_SIZE)),
                ("labelSelector", self.labels.as_deref()),
                ("fieldSelector", self.fields.as_deref()),
                ("continue", token.as_deref()),
            ];
            let given = parameters.into_iter().filter_map(|(key, value)| Some((key, value?)));
            let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
            let page: Page = self.get(cluster, &format!("{}?{query}", self.path()), METADATA_LIST).await?;
            objects.extend(page.items.into_iter().flatten());
            token = page.metadata["continue"].as_str().filter(|token| !token.is_empty()).map(str::to_owned);
            if token.is_none() {
                return Ok(objects);
            }
        }
    }

    async fn get<T: DeserializeOwned>(&self, cluster: &Cluster, path: &str, as_metadata: &str) -> Result<T, ReadError> {
        if self.is_metadata { parse(&cluster.get(path, as_metadata, PAGE).await?) } else { cluster.json(path).await }
    }

    /// Readies an object for a listing: list items arrive without their type, and with much that is never read.
    pub(crate) fn entry(&self, mut object: Value) -> Option<(Key, Value)> {
        let fields = object.as_object_mut()?;
        fields.insert("apiVersion".into(), self.resource.api_version.as_str().into());
        fields.insert("kind".into(), self.resource.kind.as_str().into());
        let metadata = fields.get_mut("metadata")?.as_object_mut()?;
        if self.is_metadata {
            // kubectl keeps a copy of a Secret's data in one.
            metadata.remove("annotations");
        }
        // Of these two kinds, nothing else tells when the data was written.
        if self.is_metadata || !self.with_managers && !matches!(self.resource.kind.as_str(), "ConfigMap" | "Secret") {
            metadata.remove("managedFields");
        }
        Some((key_of(&object), object))
    }

    pub(crate) fn path_of(&self, name: &str) -> String {
        let name: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
        format!("{}/{}", self.path(), name.replace('+', "%20"))
    }

    pub(crate) fn path(&self) -> String {
        let ResourceType { api_version, plural, .. } = &self.resource;
        let root = if self.resource.group().is_empty() { "api" } else { "apis" };
        match &self.namespace {
            Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
            None => format!("/{root}/{api_version}/{plural}"),
        }
    }
}

pub(crate) fn key_of(object: &Value) -> Key {
    let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default().to_owned();
    (field("namespace"), field("name"))
}
