use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::Related;
use crate::index::EvidenceIndex;
use crate::memo::Memos;
use crate::object::Object;

/// The related objects at hand, from one cluster, indexed so that judging an object never scans them all.
///
/// It borrows the objects, and building it takes time linear in their number. Each must carry its `apiVersion` and
/// `kind`, which the items of a raw API list lack. Objects of no use as evidence are ignored.
///
/// By default an absent object proves nothing, as in a saved file: a workload with none of its pods here is judged
/// from its counters. After a successful list, say so with [`mark_complete`](Self::mark_complete), and none
/// means none.
#[derive(Clone, Debug, Default)]
pub struct Evidence<'a> {
    index: EvidenceIndex<'a>,
    coverage: BTreeMap<Related, Scopes>,
    /// By kind, namespace and name.
    absent: BTreeSet<(Related, String, String)>,
    memos: Memos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Coverage {
    Complete,
    Forbidden,
}

#[derive(Clone, Debug, Default)]
struct Scopes {
    cluster: Option<Coverage>,
    namespaces: BTreeMap<String, Coverage>,
}

impl<'a> Evidence<'a> {
    /// No evidence.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an object, in place of any earlier one of the same kind, namespace and name.
    pub fn add(&mut self, object: &'a Value) {
        if let Some(kind) = Related::of(Object(object)) {
            self.index.insert(kind, Object(object));
            self.memos = Memos::default();
        }
    }

    /// States that every object of this kind in the namespace (`None`: in the cluster) is added.
    pub fn mark_complete(&mut self, kind: Related, namespace: Option<&str>) {
        self.mark(kind, namespace, Coverage::Complete);
    }

    /// States that this kind may not be read in the namespace (`None`: in the cluster). Judgements that would have
    /// used it say so.
    pub fn mark_forbidden(&mut self, kind: Related, namespace: Option<&str>) {
        self.mark(kind, namespace, Coverage::Forbidden);
    }

    /// States that an object which was [wanted](crate::Wanted) by name does not exist.
    pub fn mark_absent(&mut self, kind: Related, namespace: &str, name: &str) {
        self.absent.insert((kind, namespace.to_owned(), name.to_owned()));
        self.memos = Memos::default();
    }

    pub(crate) fn memos(&self) -> &Memos {
        &self.memos
    }

    /// Whether an object that is not at hand is known not to exist.
    pub(crate) fn is_absent(&self, kind: Related, namespace: &str, name: &str) -> bool {
        self.is_complete(kind, namespace) || self.absent.contains(&(kind, namespace.to_owned(), name.to_owned()))
    }

    pub(crate) fn index(&self) -> &EvidenceIndex<'a> {
        &self.index
    }

    pub(crate) fn is_complete(&self, kind: Related, namespace: &str) -> bool {
        self.coverage(kind, namespace) == Some(Coverage::Complete)
    }

    pub(crate) fn is_forbidden(&self, kind: Related, namespace: &str) -> bool {
        self.coverage(kind, namespace) == Some(Coverage::Forbidden)
    }

    fn mark(&mut self, kind: Related, namespace: Option<&str>, coverage: Coverage) {
        self.memos = Memos::default();
        let scopes = self.coverage.entry(kind).or_default();
        match namespace {
            Some(namespace) => _ = scopes.namespaces.insert(namespace.to_owned(), coverage),
            None => scopes.cluster = Some(coverage),
        }
    }

    fn coverage(&self, kind: Related, namespace: &str) -> Option<Coverage> {
        let scopes = self.coverage.get(&kind)?;
        scopes.namespaces.get(namespace).copied().or(scopes.cluster)
    }
}

impl<'a> Extend<&'a Value> for Evidence<'a> {
    fn extend<I: IntoIterator<Item = &'a Value>>(&mut self, objects: I) {
        for object in objects {
            self.add(object);
        }
    }
}

impl<'a> FromIterator<&'a Value> for Evidence<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Value>>(objects: I) -> Self {
        let mut evidence = Self::new();
        evidence.extend(objects);
        evidence
    }
}
