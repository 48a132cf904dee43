//! The selected objects of one cluster and the evidence on them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures::{StreamExt, stream};
use trueup_health::{Evidence, Related};

use crate::selection::SelectionPart;
use crate::source::{Listing, key_of};
use crate::{ApiCatalog, ClusterReader, ReadError, Reference, Selection, Source, SourceChange, Subject, needs};

/// Past this many names of one type in one namespace, one list replaces a request for each.
const NAMES_READ_SINGLY: usize = 8;
const CONCURRENT_READS: usize = 16;

/// What is known of a cluster. What it needs to know follows from that, so it is filled in rounds.
pub struct ClusterSnapshot {
    pub(crate) catalog: ApiCatalog,
    targets: Vec<SelectionPart>,
    /// The lists that stand in for many names.
    crowded: BTreeSet<Source>,
    all_namespaces: bool,
    pub(crate) listings: BTreeMap<Source, Result<Listing, ReadError>>,
}

impl ClusterSnapshot {
    /// Reads the selected objects, and then their evidence, which is therefore never older than they are.
    pub async fn read(cluster: &ClusterReader, catalog: ApiCatalog, selection: &Selection) -> Result<Self, ReadError> {
        let mut snapshot = Self::empty(catalog, selection, cluster.default_namespace())?;
        loop {
            let unread: Vec<_> = snapshot.needs().into_iter().filter(|s| !snapshot.listings.contains_key(s)).collect();
            if unread.is_empty() {
                return Ok(snapshot);
            }
            let reads = stream::iter(unread).map(async |source| (source.read(cluster).await, source));
            let mut reads = reads.buffer_unordered(CONCURRENT_READS);
            while let Some((listing, source)) = reads.next().await {
                match listing {
                    Err(error) if error.may_pass() => return Err(error),
                    listing => snapshot.listings.insert(source, listing),
                };
            }
        }
    }

    pub(crate) fn empty(
        catalog: ApiCatalog,
        selection: &Selection,
        default_namespace: &str,
    ) -> Result<Self, ReadError> {
        let targets = selection.targets(&catalog, default_namespace)?;
        let crowded = crowded(targets.iter().filter_map(SelectionPart::source));
        Ok(Self { catalog, targets, crowded, all_namespaces: selection.all_namespaces, listings: BTreeMap::new() })
    }

    /// The selected objects, each once, in the order asked for, and the evidence on them.
    ///
    /// Evidence that is forbidden is marked as such. Any other failure means that there is no telling.
    pub fn view(&self) -> Result<(Vec<Subject<'_>>, Evidence<'_>), ReadError> {
        let subjects = self.subjects()?;
        let mut evidence = Evidence::new();
        for (related, source) in self.evidence_sources(&subjects) {
            let namespace = source.namespace.as_deref();
            match self.listings.get(&source) {
                Some(Ok(listing)) => {
                    evidence.extend(listing.values());
                    match (&source.name, namespace) {
                        (None, _) => evidence.mark_complete(related, namespace),
                        (Some(name), Some(namespace)) if listing.is_empty() => {
                            evidence.mark_absent(related, namespace, name);
                        }
                        _ => {}
                    }
                }
                Some(Err(ReadError::Forbidden(_))) => evidence.mark_forbidden(related, namespace),
                Some(Err(error)) => return Err(error.clone()),
                None => {}
            }
        }
        Ok((subjects, evidence))
    }

    /// The namespace that the selection begins in, unless it spans the cluster.
    pub fn namespace(&self) -> Option<&str> {
        self.targets.first()?.source()?.namespace.as_deref()
    }

    /// Whether the namespace is known not to exist. Few users may know, and it is asked only where nothing was found.
    pub fn lacks_namespace(&self, name: &str) -> bool {
        let listing = Source::namespace_named(name, &self.catalog).and_then(|source| self.listings.get(&source));
        listing.is_some_and(|listing| listing.as_ref().is_ok_and(Listing::is_empty))
    }

    /// The types that the cluster served when it was last asked.
    pub fn catalog(&self) -> &ApiCatalog {
        &self.catalog
    }

    /// Every source that a complete snapshot has, as far as can be told from those it has so far.
    pub(crate) fn needs(&self) -> BTreeSet<Source> {
        let mut needs = BTreeSet::new();
        for source in self.targets.iter().filter_map(SelectionPart::source) {
            needs.extend(self.list_for(source).cloned());
            needs.insert(self.holder_of(source).clone());
        }
        let is_read = needs.iter().all(|source| self.listings.contains_key(source));
        let subjects: Vec<_> = self.targets.iter().flat_map(|one| self.subjects_of(one).unwrap_or_default()).collect();
        needs.extend(self.evidence_sources(&subjects).into_iter().map(|(_, source)| source));
        if is_read {
            let barren = self.namespaces_without(&subjects);
            needs.extend(barren.into_iter().filter_map(|name| Source::namespace_named(name, &self.catalog)));
        }
        needs
    }

    /// The namespaces that were searched and hold none of the subjects. A slip in the name is a common reason.
    fn namespaces_without(&self, subjects: &[Subject<'_>]) -> BTreeSet<&str> {
        let sources = self.targets.iter().filter_map(SelectionPart::source);
        let mut searched: BTreeSet<_> = sources.filter_map(|source| source.namespace.as_deref()).collect();
        for subject in subjects {
            if let Subject::Present(object) = subject {
                searched.remove(object["metadata"]["namespace"].as_str().unwrap_or_default());
            }
        }
        searched
    }

    pub(crate) fn awaits_kinds(&self) -> bool {
        self.targets.iter().any(|target| matches!(target, SelectionPart::Unserved(_)))
    }

    pub(crate) fn apply(&mut self, source: Source, change: SourceChange) {
        match (change, self.listings.get_mut(&source)) {
            (SourceChange::Applied(object), Some(Ok(listing))) => drop(listing.insert(key_of(&object), object)),
            (SourceChange::Deleted(object), Some(Ok(listing))) => drop(listing.remove(&key_of(&object))),
            (SourceChange::Applied(_) | SourceChange::Deleted(_), _) => {}
            (SourceChange::Listed(objects), _) => {
                self.listings.insert(source, Ok(objects.into_iter().map(|object| (key_of(&object), object)).collect()));
            }
            (SourceChange::Interrupted(error), _) => drop(self.listings.insert(source, Err(error))),
        }
    }

    fn subjects(&self) -> Result<Vec<Subject<'_>>, ReadError> {
        let mut subjects = Vec::new();
        for target in &self.targets {
            subjects.extend(self.subjects_of(target)?);
        }
        let mut seen = HashSet::new();
        subjects.retain(|subject| match subject {
            Subject::Present(object) => seen.insert(Reference::of(object)),
            Subject::Absent(reference) | Subject::Unserved(reference) => seen.insert(reference.clone()),
        });
        Ok(subjects)
    }

    fn subjects_of(&self, target: &SelectionPart) -> Result<Vec<Subject<'_>>, ReadError> {
        let source = match target {
            SelectionPart::Objects(source) | SelectionPart::Implied(source) => source,
            SelectionPart::Unserved(reference) => return Ok(vec![Subject::Unserved(reference.clone())]),
        };
        let listing = match self.listings.get(self.holder_of(source)) {
            Some(Ok(listing)) => listing,
            Some(Err(ReadError::Forbidden(_))) if matches!(target, SelectionPart::Implied(_)) => return Ok(Vec::new()),
            Some(Err(error)) => return Err(error.clone()),
            None => return Ok(Vec::new()),
        };
        let Some(name) = &source.name else { return Ok(listing.values().map(Subject::Present).collect()) };
        let object = listing.get(&(source.namespace.clone().unwrap_or_default(), name.clone()));
        let absent = || Subject::Absent(source.resource.reference(source.namespace.as_deref(), name));
        Ok(vec![object.map_or_else(absent, Subject::Present)])
    }

    fn evidence_sources(&self, subjects: &[Subject<'_>]) -> Vec<(Related, Source)> {
        let present = subjects.iter().filter_map(|subject| match subject {
            Subject::Present(object) => Some(*object),
            Subject::Absent(_) | Subject::Unserved(_) => None,
        });
        let sources = needs::evidence_for(present, &self.catalog, self.all_namespaces);
        // As for the subjects, one list stands in for many names, unless it is forbidden.
        let lists = crowded(sources.iter().map(|(_, source)| source).filter(|source| source.is_metadata));
        let mut holders = BTreeSet::new();
        for (related, source) in sources {
            // A list that is read for the subjects serves as evidence too.
            let source = self.crowded.get(&Source { with_managers: true, ..source.clone() }).cloned().unwrap_or(source);
            let list = lists.get(&Source { name: None, ..source.clone() });
            holders.extend(list.map(|list| (related, list.clone())));
            if list.is_none_or(|list| self.is_forbidden(list)) {
                holders.insert((related, source));
            }
        }
        holders.into_iter().collect()
    }

    /// The list that stands in for a name among many.
    fn list_for(&self, source: &Source) -> Option<&Source> {
        self.crowded.get(&Source { name: None, ..source.clone() })
    }

    /// Where a target's objects are found. A user who may not list falls back on a request for each name.
    fn holder_of<'a>(&'a self, source: &'a Source) -> &'a Source {
        self.list_for(source).filter(|list| !self.is_forbidden(list)).unwrap_or(source)
    }

    fn is_forbidden(&self, source: &Source) -> bool {
        matches!(self.listings.get(source), Some(Err(ReadError::Forbidden(_))))
    }
}

/// The lists that would each stand in for many of these sources.
fn crowded<'a>(sources: impl Iterator<Item = &'a Source>) -> BTreeSet<Source> {
    let mut names = BTreeMap::new();
    for source in sources.filter(|source| source.name.is_some()) {
        *names.entry(Source { name: None, ..source.clone() }).or_insert(0) += 1;
    }
    names.into_iter().filter(|(_, count)| *count > NAMES_READ_SINGLY).map(|(list, _)| list).collect()
}
