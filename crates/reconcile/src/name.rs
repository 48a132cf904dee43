//! How objects are named, and who owns them.

use kube_core::{ApiResource, GroupVersionKind, ObjectMeta};

/// The namespace and name of an object whose kind is known from the context.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    pub namespace: String,
    pub name: String,
}

impl Name {
    pub fn of(metadata: &ObjectMeta) -> Self {
        Self {
            namespace: metadata.namespace.clone().unwrap_or_default(),
            name: metadata.name.clone().unwrap_or_default(),
        }
    }

    /// Another object of the same namespace.
    #[must_use]
    pub fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.into() }
    }
}

/// The resource of a kind whose plural is regular.
pub fn api_resource(api_version: &str, kind: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

pub fn is_owned_by(child: &ObjectMeta, owner: &ObjectMeta) -> bool {
    child.owner_references.iter().flatten().any(|reference| Some(&reference.uid) == owner.uid.as_ref())
}

/// The StatefulSet and the ordinal that a pod's name stands for.
pub fn split_pod_name(pod: &str) -> Option<(&str, u32)> {
    let (set, digits) = pod.rsplit_once('-')?;
    Some((set, digits.parse::<u32>().ok().filter(|ordinal| ordinal.to_string() == digits)?))
}
