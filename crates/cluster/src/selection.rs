//! What a user asked for, in kubectl's terms, and what that means in a given cluster.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::catalog::group_of;
use crate::{ApiCatalog, LabelSelector, ReadError, ResourceType, Source};

/// Something to be judged.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject<'a> {
    Present(&'a Value),
    /// Named, but not there.
    Absent(Reference),
    /// Named in a manifest, but the cluster doesn't serve its kind.
    Unserved(Reference),
}

/// What no arguments select. Jobs are left out: a CronJob's failure of last week says nothing about a release.
const WORKLOADS: [(&str, &str); 4] = [
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("trueup.dev/v1alpha1", "StatefulRollout"),
];

/// The identity of an object, which need not exist.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Reference {
    pub fn of(object: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self {
            api_version: text(&object["apiVersion"]),
            kind: text(&object["kind"]),
            namespace: Some(text(&object["metadata"]["namespace"])).filter(|namespace| !namespace.is_empty()),
            name: text(&object["metadata"]["name"]),
        }
    }
}

/// Which objects to look at. It holds no cluster's facts, so one selection serves many clusters.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `TYPE`, `TYPE,TYPE`, `TYPE/NAME`, or the `NAME`s after a `TYPE`.
    pub words: Vec<String>,
    /// Objects named in files; `None` if no file was given. With neither files nor words, every workload is selected.
    pub manifests: Option<Vec<Reference>>,
    /// `None` for the context's own.
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    /// Narrows whole types, not names.
    pub labels: Option<LabelSelector>,
    /// `TYPE` or `TYPE/NAME`, to be left out.
    pub excluded: Vec<String>,
    /// Whether a [`WatchedSnapshot`](crate::WatchedSnapshot) goes on showing a finished Job after its TTL has removed it.
    pub keeps_finished_jobs: bool,
}

/// One part of a selection, in one cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SelectionPart {
    /// Whatever the source holds: one object if it has a name, else any number.
    Objects(Source),
    /// A type that the user didn't name, and may have no right to list.
    Implied(Source),
    /// An object of a kind that the cluster doesn't serve, or not yet.
    Unserved(Reference),
}

impl SelectionPart {
    pub(crate) fn source(&self) -> Option<&Source> {
        match self {
            Self::Objects(source) | Self::Implied(source) => Some(source),
            Self::Unserved(_) => None,
        }
    }
}

impl Selection {
    /// The requests that cover the selection, for a caller that wants the objects and no evidence.
    pub fn sources(&self, catalog: &ApiCatalog, default_namespace: &str) -> Result<Vec<Source>, ReadError> {
        Ok(self.targets(catalog, default_namespace)?.iter().filter_map(SelectionPart::source).cloned().collect())
    }

    /// The namespace of whatever names none.
    pub fn namespace<'a>(&'a self, default_namespace: &'a str) -> Result<&'a str, ReadError> {
        checked(self.namespace.as_deref().unwrap_or(default_namespace))
    }

    /// Whether an object is left out. With no name, whether its whole type is.
    pub fn excludes(&self, catalog: &ApiCatalog, object: &Reference) -> bool {
        self.excluded.iter().any(|word| covers(word, catalog, object))
    }

    /// The exclusions that name no type, of the cluster's or of the manifests'.
    pub fn stray_exclusions(&self, catalog: &ApiCatalog) -> impl Iterator<Item = &str> {
        let types = self.excluded.iter().map(|word| word.split_once('/').map_or(word.as_str(), |(name, _)| name));
        let is_in_files = |word: &str| self.manifests.iter().flatten().any(|object| covers(word, catalog, object));
        types.filter(move |word| catalog.named(word).is_empty() && !is_in_files(word))
    }

    /// What is left out is never asked for, since the user may have no right to read it.
    pub(crate) fn targets(
        &self,
        catalog: &ApiCatalog,
        default_namespace: &str,
    ) -> Result<Vec<SelectionPart>, ReadError> {
        let mut targets = self.all_targets(catalog, default_namespace)?;
        targets.retain(|target| match target {
            SelectionPart::Objects(source) | SelectionPart::Implied(source) => {
                !self.excludes(catalog, &source.resource.reference(None, source.name.as_deref().unwrap_or_default()))
            }
            SelectionPart::Unserved(reference) => !self.excludes(catalog, reference),
        });
        Ok(targets)
    }

    fn all_targets(&self, catalog: &ApiCatalog, default_namespace: &str) -> Result<Vec<SelectionPart>, ReadError> {
        let namespace = self.namespace(default_namespace)?;
        let whole = |resource| Source {
            labels: self.labels.as_ref().map(ToString::to_string),
            ..Source::all(resource, Some(namespace).filter(|_| !self.all_namespaces))
        };
        let one = |resource, namespace, name: &str| Source {
            name: Some(name.to_owned()),
            ..Source::all(resource, Some(namespace))
        };
        if self.words.is_empty() && self.manifests.is_none() {
            let served = WORKLOADS.iter().filter_map(|(api_version, kind)| catalog.of_kind(api_version, kind));
            // Kubernetes' own `view` role covers no custom resource.
            let target = |resource: &ResourceType| {
                if resource.group() == "apps" { SelectionPart::Objects } else { SelectionPart::Implied }
            };
            return Ok(served.map(|resource| target(resource)(whole(resource))).collect());
        }
        // Of two readings of one object the first is kept, and only a manifest's has the managers.
        let mut targets = Vec::new();
        for manifest in self.manifests.iter().flatten() {
            let namespace = checked(manifest.namespace.as_deref().unwrap_or(namespace))?;
            targets.push(match catalog.of_kind(&manifest.api_version, &manifest.kind) {
                Some(resource) => {
                    SelectionPart::Objects(Source { with_managers: true, ..one(resource, namespace, &manifest.name) })
                }
                None => SelectionPart::Unserved(manifest.clone()),
            });
        }
        for (resource, name) in self.named_in(catalog)? {
            targets.push(match name {
                None => SelectionPart::Objects(whole(resource)),
                Some(name) if self.labels.is_some() => {
                    return Err(invalid(format!("-l cannot narrow the name {name}")));
                }
                Some(name) if self.all_namespaces && resource.namespaced => {
                    return Err(invalid(format!("{name} cannot be found by name across namespaces; use -n")));
                }
                Some(name) => SelectionPart::Objects(one(resource, namespace, name)),
            });
        }
        Ok(targets)
    }

    /// Selects among objects from files. With no words it takes all but Events, which are only ever evidence.
    pub fn pick<'a>(&self, objects: &'a [Value]) -> Result<Vec<Subject<'a>>, ReadError> {
        let is_plain = self.words.is_empty() && self.excluded.is_empty();
        let catalog = if is_plain { ApiCatalog::default() } else { ApiCatalog::offline(objects.iter()) };
        let in_scope = objects.iter().filter(|object| {
            let namespace = object["metadata"]["namespace"].as_str().filter(|_| !self.all_namespaces);
            namespace.zip(self.namespace.as_deref()).is_none_or(|(own, wanted)| own == wanted)
                && self.labels.as_ref().is_none_or(|labels| labels.matches(object))
                && (self.excluded.is_empty() || !self.excludes(&catalog, &Reference::of(object)))
        });
        if self.words.is_empty() {
            let is_event = |object| ["", "events.k8s.io"].iter().any(|group| is_a(object, group, "Event"));
            return Ok(in_scope.filter(|object| !is_event(object)).map(Subject::Present).collect());
        }
        let (mut subjects, mut seen) = (Vec::new(), HashSet::new());
        for (resource, name) in self.named_in(&catalog)? {
            let of_type = in_scope.clone().filter(|object| is_a(object, resource.group(), &resource.kind));
            let found: Vec<_> = of_type.filter(|object| name.is_none_or(|n| object["metadata"]["name"] == n)).collect();
            if let Some(name) = name.filter(|_| found.is_empty()) {
                subjects.push(Subject::Absent(resource.reference(self.namespace.as_deref(), name)));
            }
            let fresh = found.into_iter().filter(|object| seen.insert(std::ptr::from_ref(*object)));
            subjects.extend(fresh.map(Subject::Present));
        }
        Ok(subjects)
    }

    /// Reads the words. After a bare type, a word is a name as in kubectl, unless it is itself a type.
    fn named_in<'a>(&'a self, catalog: &'a ApiCatalog) -> Result<Vec<(&'a ResourceType, Option<&'a str>)>, ReadError> {
        let mut chosen = Vec::new();
        let mut words = self.words.iter().peekable();
        while let Some(word) = words.next() {
            let (types, mut names) = word.split_once('/').map_or((word.as_str(), vec![]), |(t, name)| (t, vec![name]));
            if names.is_empty() {
                let is_name = |next: &&String| !next.contains(['/', ',']) && catalog.named(next).is_empty();
                names.extend(std::iter::from_fn(|| words.next_if(is_name)).map(String::as_str));
            }
            if names.iter().any(|name| matches!(*name, "" | "." | "..") || name.contains(['/', ','])) {
                return Err(invalid(format!("\"{word}\" is not TYPE or TYPE/NAME")));
            }
            for type_word in types.split(',') {
                let resources = catalog.named(type_word);
                if resources.is_empty() {
                    return Err(unknown_type(type_word, catalog));
                }
                for resource in resources {
                    chosen.extend(names.is_empty().then_some((resource, None)));
                    chosen.extend(names.iter().map(|name| (resource, Some(*name))));
                }
            }
        }
        Ok(chosen)
    }
}

impl ResourceType {
    pub(crate) fn reference(&self, namespace: Option<&str>, name: &str) -> Reference {
        let Self { api_version, kind, .. } = self.clone();
        Reference { api_version, kind, namespace: namespace.map(str::to_owned), name: name.to_owned() }
    }
}

/// Whether `TYPE` or `TYPE/NAME` means the object, whose kind the cluster need not serve.
fn covers(word: &str, catalog: &ApiCatalog, object: &Reference) -> bool {
    let (type_word, name) = word.split_once('/').unwrap_or((word, &object.name));
    let is_its_type = |catalog: &ApiCatalog| {
        catalog.named(type_word).iter().any(|it| it.kind == object.kind && it.group() == group_of(&object.api_version))
    };
    let stand_in = || ApiCatalog::offline([json!({"apiVersion": object.api_version, "kind": object.kind})].iter());
    name == object.name && (is_its_type(catalog) || is_its_type(&stand_in()))
}

fn unknown_type(word: &str, catalog: &ApiCatalog) -> ReadError {
    invalid(match catalog.unavailable.join(", ") {
        none if none.is_empty() => format!("there is no resource type \"{word}\"; `kubectl api-resources` lists them"),
        down => format!(
            "no resource type \"{word}\" is known, but the server of {down} is down; see `kubectl get apiservices`"
        ),
    })
}

fn is_a(object: &Value, group: &str, kind: &str) -> bool {
    object["kind"] == kind && object["apiVersion"].as_str().map(group_of) == Some(group)
}

/// A namespace becomes part of a URL unescaped.
fn checked(namespace: &str) -> Result<&str, ReadError> {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if namespace.is_empty() || !namespace.bytes().all(allowed) {
        return Err(invalid(format!("\"{namespace}\" is not a valid name for a namespace")));
    }
    Ok(namespace)
}

fn invalid(message: String) -> ReadError {
    ReadError::Invalid(message)
}
