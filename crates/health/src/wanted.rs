use serde_json::Value;

use crate::custom::Referent;
use crate::index::Among;
use crate::object::Object;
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
