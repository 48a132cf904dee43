//! The manifests that a deploy consists of.

use std::collections::HashMap;

use serde_json::Value;
use trueup_cluster::{ApiCatalog, LabelSelector, Reference, Selection, Subject, group_of};
use trueup_health::{Comparison, Manifest};

use super::annotation;
use crate::report::Item;

/// Set to `true`, it leaves an object out of `status` and `wait`.
const EXCLUDE: &str = "trueup.dev/exclude";

/// A group, a kind, a namespace and a name.
type ObjectKey = (String, String, Option<String>, String);

#[derive(Default)]
pub struct Shipment {
    default_namespace: String,
    labels: Option<LabelSelector>,
    /// A hook has no manifest to be compared with: one that runs only at installation keeps its first spec.
    parts: Vec<(Reference, Option<Manifest>)>,
    places: HashMap<ObjectKey, usize>,
    /// Those that ask to be left out.
    pub left_out: Vec<Reference>,
}

impl Shipment {
    pub fn new(default_namespace: &str, labels: Option<LabelSelector>) -> Self {
        Self { default_namespace: default_namespace.to_owned(), labels, ..Self::default() }
    }

    /// Adds an object. Of two with one name the later counts, as it does when they are applied.
    pub fn add(&mut self, object: Value, is_known_applied: bool) {
        let reference = Reference::of(&object);
        let hook = hook_events(&object);
        if self.labels.as_ref().is_some_and(|labels| !labels.matches(&object)) || !is_part_of_deploy(&hook) {
            return;
        }
        if asks_to_be_left_out(&object) {
            return self.left_out.push(reference);
        }
        if reference.name.is_empty() {
            // A hook with only a `generateName` cannot be found again.
            return;
        }
        // Only the cluster knows whether the kind has namespaces, so it is filed both ways.
        for namespace in [reference.namespace.clone().or_else(|| Some(self.default_namespace.clone())), None] {
            self.places.insert(key(&reference, namespace), self.parts.len());
        }
        let manifest = hook.is_empty().then(|| Manifest::new(object));
        self.parts.push((reference, manifest.map(|it| if is_known_applied { it.known_applied() } else { it })));
    }

    pub fn references(&self) -> Vec<Reference> {
        self.parts.iter().map(|(reference, _)| reference.clone()).collect()
    }

    pub fn manifest(&self, object: &Reference) -> Option<&Manifest> {
        self.part(object)?.1.as_ref()
    }

    pub fn is_hook(&self, object: &Reference) -> bool {
        self.part(object).is_some_and(|(_, manifest)| manifest.is_none())
    }

    fn part(&self, object: &Reference) -> Option<&(Reference, Option<Manifest>)> {
        Some(&self.parts[*self.places.get(&key(object, object.namespace.clone()))?])
    }
}

/// Takes out the items whose subject asks to be left out. To name one on the command line is to overrule that, and so
/// is to ship a manifest that doesn't ask for it and has yet to land.
pub fn leave_out(items: &mut Vec<Item>, subjects: &[Subject<'_>], selection: &Selection) -> Vec<Reference> {
    let (mut subjects, mut left_out) = (subjects.iter(), Vec::new());
    items.retain(|item| {
        let Some(Subject::Present(object)) = subjects.next() else { return true };
        let is_named = |word: &String| word.rsplit('/').next() == Some(&item.name);
        let stays = !asks_to_be_left_out(object)
            || selection.words.iter().any(is_named)
            || item.judgement.reason == Comparison::NOT_APPLIED;
        left_out.extend((!stays).then(|| Reference::of(object)));
        stays
    });
    left_out
}

/// Whether an object with no name can be passed over. Any other cannot be found, and so cannot be vouched for.
pub fn needs_no_name(object: &Value, selection: &Selection) -> bool {
    asks_to_be_left_out(object)
        || !hook_events(object).is_empty()
        || selection.excludes(&ApiCatalog::default(), &Reference::of(object))
}

fn hook_events(object: &Value) -> String {
    [annotation(object, "helm.sh/hook"), annotation(object, "argocd.argoproj.io/hook")].concat()
}

fn asks_to_be_left_out(object: &Value) -> bool {
    annotation(object, EXCLUDE) == "true"
}

/// Tests, and hooks that clean up or report a failure, run at other times.
fn is_part_of_deploy(hook: &str) -> bool {
    let is_other =
        |event: &str| event.starts_with("test") || event.ends_with("elete") || matches!(event, "SyncFail" | "Skip");
    !hook.split(',').map(str::trim).all(is_other)
}

fn key(object: &Reference, namespace: Option<String>) -> ObjectKey {
    (group_of(&object.api_version).to_owned(), object.kind.clone(), namespace, object.name.clone())
}
