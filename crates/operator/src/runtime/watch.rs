//! How a controller asks for watches beyond the shared ones. They carry metadata only, and say when to look.

use std::collections::BTreeSet;

use kube::{
    Resource,
    api::{ApiResource, ObjectMeta},
};

use trueup_reconcile::Name;

use super::claims::{Claims, Key, Topic};

pub struct Watch {
    pub resource: ApiResource,
    /// A label selector.
    pub labels: Option<String>,
    pub audience: Audience,
    /// Watch the whole cluster, even if the operator serves one namespace. A kind that has no namespace needs this.
    pub is_cluster_wide: bool,
    /// The cluster may lack the kind, or refuse to show it, and that is worth no warning.
    pub is_optional: bool,
}

/// Which of a controller's resources to look at when an object changes.
#[derive(Clone, Copy)]
pub enum Audience {
    /// Those that own it, or have its name among their claim's `children`.
    Claimants,
    /// The one in its namespace that this label of its names.
    NamedByLabel(&'static str),
    /// Those in its namespace.
    Namespace,
    /// All, so it suits only a kind of which a cluster has few.
    Everyone,
}

impl Watch {
    pub fn of<K: Resource<DynamicType = ()>>() -> Self {
        Self::untyped(ApiResource::erase::<K>(&()))
    }

    pub fn untyped(resource: ApiResource) -> Self {
        Self { resource, labels: None, audience: Audience::Claimants, is_cluster_wide: false, is_optional: false }
    }
}

impl Audience {
    /// The resources of `kind` that a change to `object` concerns.
    pub(super) fn of(self, kind: &'static str, claims: &Claims, object: &ObjectMeta) -> BTreeSet<Key> {
        let name = Name::of(object);
        let mut keys = match self {
            Self::Claimants => &claims.owners(object) | &claims.interested_in(&Topic::Child(name)),
            Self::NamedByLabel(label) => {
                let named = object.labels.as_ref().and_then(|labels| labels.get(label));
                named.map(|named| Key { kind, name: name.sibling(named) }).into_iter().collect()
            }
            Self::Namespace => {
                claims.of_kind(kind).into_iter().filter(|key| key.name.namespace == name.namespace).collect()
            }
            Self::Everyone => claims.all(),
        };
        keys.retain(|key| key.kind == kind);
        keys
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::{super::claims::Claim, *};

    #[test]
    fn a_change_reaches_its_audience_and_no_other_controller() {
        let claims = Claims::default();
        for (kind, name, child) in
            [("A", "naming", "key"), ("A", "owning", "x"), ("A", "tagged", "y"), ("B", "b", "key")]
        {
            let resource = from_value(json!({"metadata": {"namespace": "db", "name": name}})).unwrap();
            claims.insert(kind, &resource, Claim { children: vec![child.into()], ..Claim::default() });
        }
        let owners = json!([{"apiVersion": "v1", "kind": "A", "name": "owning", "uid": "1"}]);
        let secret = json!({"namespace": "db", "name": "key", "labels": {"of": "tagged"}, "ownerReferences": owners});
        let secret = from_value(secret).unwrap();
        let told = |audience: Audience| -> Vec<String> {
            audience.of("A", &claims, &secret).into_iter().map(|key| key.name.name).collect()
        };
        assert_eq!(told(Audience::Claimants), ["naming", "owning"]);
        assert_eq!(told(Audience::NamedByLabel("of")), ["tagged"]);
        assert_eq!(told(Audience::Namespace), ["naming", "owning", "tagged"]);
        assert_eq!(told(Audience::Everyone), ["naming", "owning", "tagged"]);
    }
}
