//! What a pass can read.

use kube_core::{ApiResource, Resource};

use crate::Name;

/// A get or a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    pub resource: ApiResource,
    /// `None` for every namespace, and for a kind that has none.
    pub namespace: Option<String>,
    /// `None` for a list.
    pub name: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    /// Whether a watch brings a pass when the answer changes. Until then, a pass that only polls may reuse the answer.
    pub is_watched: bool,
}

impl Read {
    pub fn get(resource: ApiResource, name: &Name) -> Self {
        Self::list(resource, &name.namespace).named(&name.name)
    }

    pub fn list(resource: ApiResource, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..Self::cluster_wide(resource) }
    }

    pub fn cluster_wide(resource: ApiResource) -> Self {
        Self { resource, namespace: None, name: None, labels: None, fields: None, is_watched: false }
    }

    /// Lists the objects of a built-in kind in a namespace.
    pub fn all<K: Resource<DynamicType = ()>>(namespace: &str) -> Self {
        Self::list(ApiResource::erase::<K>(&()), namespace)
    }

    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    #[must_use]
    pub fn labels(self, selector: impl Into<String>) -> Self {
        Self { labels: Some(selector.into()), ..self }
    }

    #[must_use]
    pub fn fields(self, selector: impl Into<String>) -> Self {
        Self { fields: Some(selector.into()), ..self }
    }

    #[must_use]
    pub fn watched(self) -> Self {
        Self { is_watched: true, ..self }
    }

    /// Completes "could not ...".
    pub fn describe(&self) -> String {
        match &self.name {
            Some(name) => format!("read {} {name}", self.resource.kind),
            None => format!("list {}", self.resource.plural),
        }
    }
}
