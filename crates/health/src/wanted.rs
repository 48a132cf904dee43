use serde_json::Value;

use crate::custom::Referent;
use crate::index::Among;
use crate::object::{Object, group_of};
use crate::{Evidence, Related, custom, kinds};

/// Evidence that one object calls for, beyond what [`Related::to`] names for its kind. It is in the object's namespace,
/// and optional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wanted<'a> {
    /// The objects of this kind. Of pods, those that the object's selector selects are enough.
    List(Related),
    /// Whichever objects of this kind are fetched for others, or else all of them.
    Any(Related),
    /// The metadata of the object of this name. If there is none, say so with [`Evidence::mark_absent`].
    Metadata(Related, &'a str),
    /// The whole object of this name. If there is none, say so likewise.
    Object(Related, &'a str),
}

impl<'a> Wanted<'a> {
    /// What `object` calls for. `peers` are the objects that are judged along with it, which can spare it some.
    pub fn by(object: &'a Value, peers: &Evidence<'_>) -> Vec<Self> {
        let object = Object(object);
        if kinds::needs_pods_found(object, peers.index()) {
            [Among::Pods, Among::Templates].iter().flat_map(|among| among.kinds()).copied().map(Self::List).collect()
        } else if kinds::has_dated_data(object) {
            vec![Self::Any(Related::Pod)]
        } else if let Some(Referent { kind, name, .. }) = Referent::of(object) {
            Vec::from_iter((!custom::RELATED.contains(&kind)).then_some(Self::Object(kind, name)))
        } else {
            kinds::recorded_secrets(object).map(|name| Self::Metadata(Related::Secret, name)).collect()
        }
    }
}

impl Related {
    /// The kinds that sharpen the verdict on objects of this kind. Namespaced ones are wanted from
    /// [`namespace_for`](Self::namespace_for) the object, if it has one. Each is optional: a cluster may not serve it at all.
    pub fn to(api_version: &str, kind: &str) -> &'static [Self] {
        kinds::built_in(group_of(api_version), kind).map_or(custom::RELATED, |kind| kind.related)
    }

    /// Where the evidence on an object is: in its namespace or, for a cluster-scoped custom resource, in the one that it
    /// says it installs into.
    pub fn namespace_for(object: &Value) -> Option<&str> {
        let object = Object(object);
        if !object.namespace().is_empty() {
            return Some(object.namespace());
        }
        let (spec, status) = (object.spec(), object.status());
        let named = [&spec["targetNamespace"], &spec["namespace"], &status["namespace"]];
        let is_custom = |_: &&str| kinds::built_in(object.group(), object.kind()).is_none();
        named.into_iter().filter_map(Value::as_str).find(|name| custom::is_name(name)).filter(is_custom)
    }
}
