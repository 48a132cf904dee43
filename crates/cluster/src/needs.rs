//! Which evidence to read for a set of objects: one list per kind and namespace, however many objects there are,
//! and what they name.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use trueup_health::{Evidence, Related, Wanted};

use crate::{ApiCatalog, ResourceType, Source};

type LabelPairs<'a> = BTreeSet<(&'a str, &'a str)>;
/// The labels to ask for, by kind, namespace and name.
type Needs<'a> = BTreeMap<(Related, Option<&'a str>, Option<String>), LabelPairs<'a>>;

/// The sources of the evidence on `subjects`. Kinds that the cluster doesn't serve are left out.
pub(crate) fn evidence_for<'a>(
    subjects: impl Iterator<Item = &'a Value>,
    catalog: &ApiCatalog,
    all_namespaces: bool,
) -> Vec<(Related, Source)> {
    let subjects: Vec<_> = subjects.collect();
    let mut needs = by_kind(&subjects, catalog, all_namespaces);
    let named = add_wanted(&mut needs, &subjects, all_namespaces);

    let of_kind = |related: Related| catalog.of_kind(related.api_version(), related.kind());
    let listed = needs.into_iter().filter_map(|((related, namespace, name), labels)| {
        let terms: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let (labels, fields) =
            ((!terms.is_empty()).then(|| terms.join(",")), related.field_selector().map(str::to_owned));
        Some((related, Source { name, labels, fields, ..Source::all(of_kind(related)?, namespace) }))
    });
    let named = named.into_iter().filter_map(|(related, namespace, name, is_metadata)| {
        let all = Source::all(of_kind(related)?, Some(namespace));
        Some((related, Source { name: Some(name.to_owned()), is_metadata, ..all }))
    });
    listed.chain(named).collect()
}

/// What every object of the subjects' kinds needs.
fn by_kind<'a>(subjects: &[&'a Value], catalog: &ApiCatalog, all_namespaces: bool) -> Needs<'a> {
    let mut groups: BTreeMap<(&str, &str, Option<&str>), LabelPairs<'_>> = BTreeMap::new();
    let mut owners: BTreeSet<(&str, &str)> = BTreeSet::new();
    for &subject in subjects {
        let references = subject["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        owners.extend(references.filter_map(|owner| owner["apiVersion"].as_str().zip(owner["kind"].as_str())));
        let (Some(api_version), Some(kind)) = (subject["apiVersion"].as_str(), subject["kind"].as_str()) else {
            continue;
        };
        narrow(&mut groups, (api_version, kind, Related::namespace_for(subject)), pod_labels(subject));
    }

    let mut needs = Needs::new();
    for ((api_version, kind, namespace), labels) in groups {
        for &related in Related::to(api_version, kind) {
            let owns_none = related.is_owner() && !owners.contains(&(related.api_version(), related.kind()));
            if owns_none || (related.is_namespaced() && namespace.is_none()) {
                continue;
            }
            let namespace = namespace.filter(|_| related.is_namespaced() && !all_namespaces);
            let definition =
                catalog.of_kind(api_version, kind).filter(|_| related == Related::CustomResourceDefinition);
            let labels = if related == Related::Pod { labels.clone() } else { LabelPairs::new() };
            narrow(&mut needs, (related, namespace, definition.map(definition_name)), labels);
        }
    }
    needs
}

/// Adds the lists that only some subjects call for. Returns the kind, namespace and name of what is wanted singly,
/// and whether its metadata is enough.
fn add_wanted<'a>(
    needs: &mut Needs<'a>,
    subjects: &[&'a Value],
    all_namespaces: bool,
) -> BTreeSet<(Related, &'a str, &'a str, bool)> {
    let peers: Evidence<'_> =
        subjects.iter().copied().filter(|subject| subject["spec"]["template"].is_object()).collect();
    let (mut named, mut unless_listed) = (BTreeSet::new(), BTreeSet::new());
    for &subject in subjects {
        let Some(namespace) = subject["metadata"]["namespace"].as_str() else { continue };
        let list_of = |related| (related, Some(namespace).filter(|_| !all_namespaces), None);
        for wanted in Wanted::by(subject, &peers) {
            match wanted {
                Wanted::List(Related::Pod) => narrow(needs, list_of(Related::Pod), pod_labels(subject)),
                Wanted::List(related) => narrow(needs, list_of(related), LabelPairs::new()),
                Wanted::Any(related) => _ = unless_listed.insert(list_of(related)),
                Wanted::Metadata(related, name) => _ = named.insert((related, namespace, name, true)),
                Wanted::Object(related, name) => _ = named.insert((related, namespace, name, false)),
                _ => {}
            }
        }
    }
    for list in unless_listed {
        needs.entry(list).or_default();
    }
    named
}

/// Keeps for `key` only the labels that everything filed under it has in common.
fn narrow<'a, K: Ord>(common: &mut BTreeMap<K, LabelPairs<'a>>, key: K, labels: LabelPairs<'a>) {
    common.entry(key).and_modify(|kept| kept.retain(|label| labels.contains(label))).or_insert(labels);
}

/// Labels that all the pods of a workload or a Service carry. They spare us the rest of a large namespace.
fn pod_labels(subject: &Value) -> LabelPairs<'_> {
    let selector = &subject["spec"]["selector"];
    let labels = match subject["apiVersion"].as_str() {
        Some("apps/v1" | "batch/v1") => selector["matchLabels"].as_object(),
        Some("v1") => selector.as_object(),
        _ => None,
    };
    labels.into_iter().flatten().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect()
}

fn definition_name(resource: &ResourceType) -> String {
    format!("{}.{}", resource.plural, resource.group())
}
