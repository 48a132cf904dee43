//! Finds an object's relatives in time proportional to their number.

mod claims;
mod labels;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

pub(crate) use self::labels::Among;
use self::labels::Tables;
use crate::Related;
use crate::event::WarningEvent;
use crate::object::{Field, Object};
use crate::selector::Selector;

/// What an object is filed under, within its kind and namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Link<'a> {
    /// The kind and name of the object that owns it, that it is about, or that it uses.
    To(&'a str, &'a str),
    /// Its owner's UID, filed under no namespace, as a cluster-scoped owner has none.
    OwnerUid(&'a str),
    /// A label that it carries or requires.
    Label(&'a str, &'a str),
    /// A label's key, whatever its value.
    Key(&'a str),
    /// The group and kind that it defines.
    Defines(&'a str, &'a str),
    /// Nothing narrower than the namespace.
    Any,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct EvidenceIndex<'a> {
    /// An object that was added again leaves a hole, which lookups skip.
    objects: Vec<Option<Object<'a>>>,
    names: HashMap<(Related, &'a str, &'a str), usize>,
    links: HashMap<(Related, &'a str, Link<'a>), Vec<usize>>,
    /// Most inputs lack most kinds, and this spares a lookup for each object.
    kinds: BTreeSet<Related>,
    /// The selectors of StatefulRollouts, by position.
    selectors: HashMap<usize, Selector<'a>>,
    tables: Tables,
}

impl<'a> EvidenceIndex<'a> {
    pub fn insert(&mut self, kind: Related, object: Object<'a>) {
        let (position, namespace) = (self.objects.len(), object.namespace());
        self.objects.push(Some(object));
        if let Some(earlier) = self.names.insert((kind, namespace, object.name()), position) {
            self.objects[earlier] = None;
        }
        self.kinds.insert(kind);
        self.tables = Tables::default();
        let claims = if kind == Related::StatefulRollout { self.add_claims(position, object) } else { Vec::new() };
        for link in links_of(kind, object).into_iter().chain(claims) {
            let namespace = match link {
                Link::OwnerUid(_) => "",
                // Events about cluster-scoped objects are kept in some namespace.
                Link::To(..) if kind == Related::Event => WarningEvent(object).subject_namespace(),
                _ => namespace,
            };
            self.links.entry((kind, namespace, link)).or_default().push(position);
        }
    }

    fn filed(&self, kind: Related, namespace: &'a str, link: Link<'a>) -> &[usize] {
        let positions = self.kinds.contains(&kind).then(|| self.links.get(&(kind, namespace, link)));
        positions.flatten().map_or(&[], Vec::as_slice)
    }

    /// The objects filed under any of the links, once each, by name.
    fn find(&self, kind: Related, namespace: &'a str, links: impl IntoIterator<Item = Link<'a>>) -> Vec<Object<'a>> {
        let positions = links.into_iter().flat_map(|link| self.filed(kind, namespace, link));
        by_name(positions.filter_map(|position| self.objects[*position]))
    }

    /// Every object of these kinds, in no order. It reads all the evidence, so keep what comes of it.
    pub fn all(&self, kinds: &[Related]) -> impl Iterator<Item = Object<'a>> {
        self.positioned(kinds).map(|(_, object)| object)
    }

    fn positioned(&self, kinds: &[Related]) -> impl Iterator<Item = (usize, Object<'a>)> {
        let of_kinds = self.names.iter().filter(|((kind, ..), _)| kinds.contains(kind));
        of_kinds.filter_map(|(_, position)| Some((*position, self.objects[*position]?)))
    }

    pub fn named(&self, kind: Related, namespace: &'a str, name: &'a str) -> Option<Object<'a>> {
        self.objects[*self.names.get(&(kind, namespace, name))?]
    }

    /// The objects of a kind that belong to `owner`. A Deployment's pods count as its own.
    pub fn owned(&self, kind: Related, owner: Object<'a>) -> Vec<Object<'a>> {
        let links = [Link::To(owner.kind(), owner.name()), Link::OwnerUid(owner.uid())];
        let mut found = self.find(kind, owner.namespace(), links);
        let selector = LazyCell::new(|| Selector::of(&owner.spec()["selector"]));
        found.retain(|object| {
            match object.owners().iter().find(|reference| reference["kind"] == owner.kind()) {
                Some(reference) => owner.answers_to(&reference["uid"]),
                // The object was filed by its name alone.
                None => selector.as_ref().is_some_and(|selector| selector.selects(object.labels())),
            }
        });
        found
    }

    /// The objects of a kind that are owned by, or use, whatever has this kind and name.
    pub fn linked(&self, kind: Related, namespace: &'a str, to_kind: &'a str, to_name: &'a str) -> Vec<Object<'a>> {
        self.find(kind, namespace, [Link::To(to_kind, to_name)])
    }

    /// The warning Events about an object, the latest first.
    pub fn warnings(&self, subject: Object<'a>) -> Vec<WarningEvent<'a>> {
        let events = self.linked(Related::Event, subject.namespace(), subject.kind(), subject.name());
        let mut warnings: Vec<_> = events.into_iter().map(WarningEvent).collect();
        warnings.retain(|warning| subject.answers_to(&warning.subject()["uid"]));
        warnings.sort_by_cached_key(|warning| std::cmp::Reverse(warning.last_seen()));
        warnings
    }

    /// The CustomResourceDefinition of an object's kind.
    pub fn definition(&self, object: Object<'a>) -> Option<Object<'a>> {
        self.find(Related::CustomResourceDefinition, "", [Link::Defines(object.group(), object.kind())]).pop()
    }
}

fn by_name<'a>(objects: impl Iterator<Item = Object<'a>>) -> Vec<Object<'a>> {
    let mut objects: Vec<_> = objects.collect();
    objects.sort_by_cached_key(|object| (object.name(), object.namespace()));
    objects.dedup_by(|a, b| std::ptr::eq(a.0, b.0));
    objects
}

fn links_of(kind: Related, object: Object<'_>) -> Vec<Link<'_>> {
    let spec = object.spec();
    let mut links: Vec<_> =
        object.owners().iter().map(|owner| Link::To(owner["kind"].text(), owner["name"].text())).collect();
    match kind {
        Related::Pod => {
            links.extend(workload_by_name(object));
            let claims = spec["volumes"].items().iter();
            let claims = claims.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
            links.extend(claims.map(|claim| Link::To("PersistentVolumeClaim", claim)));
        }
        Related::Event if object.0["type"] == "Warning" => {
            let subject = WarningEvent(object).subject();
            links.push(Link::To(subject["kind"].text(), subject["name"].text()));
        }
        Related::Deployment | Related::DaemonSet | Related::StatefulSet => {
            let uids = object.owners().iter().map(|owner| owner["uid"].text());
            links.extend(uids.filter(|uid| !uid.is_empty()).map(Link::OwnerUid));
        }
        Related::CustomResourceDefinition => {
            links.push(Link::Defines(spec["group"].text(), spec["names"]["kind"].text()));
        }
        _ => {}
    }
    links
}

/// The workload that a pod belongs to by the controllers' naming: the Deployment behind its ReplicaSet, which a saved
/// file often lacks, or the StatefulSet that will adopt an orphan.
fn workload_by_name(pod: Object<'_>) -> Option<Link<'_>> {
    match pod.workload() {
        Some((kind @ "Deployment", name)) => Some(Link::To(kind, name)),
        Some(_) => None,
        None => {
            let (set, ordinal) = pod.name().rsplit_once('-')?;
            ordinal.parse::<u32>().is_ok().then_some(Link::To("StatefulSet", set))
        }
    }
}
