//! The files given with `--rules`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::ensure;
use serde_json::Value;
use trueup_cluster::{ApiCatalog, Selection, group_of};
use trueup_health::Rules;

use crate::input;
use crate::output::remark;

/// A name this few keystrokes from another is probably meant to be it.
const SLIP: usize = 2;
/// Each is compared with every known kind.
const MAX_STRAYS: usize = 200;

/// An API group and a kind. A rule for a whole group has an empty kind.
type GroupKind<'a> = (&'a str, &'a str);

pub fn load(paths: &[PathBuf]) -> anyhow::Result<Rules> {
    let mut rules = Rules::new();
    let mut has_other_objects = false;
    input::for_each_document(paths, |document, _| {
        for part in parts(&document) {
            if is_other_object(part) {
                has_other_objects = true;
            } else {
                rules.load(part)?;
            }
        }
        Ok(())
    })?;
    if !paths.is_empty() && rules.kinds().is_empty() {
        ensure!(!has_other_objects, "the files given with --rules hold objects, but none with healthCheckExprs");
        remark("warning: the files given with --rules hold no rule");
    }
    Ok(rules)
}

/// The objects of a List, as `kubectl get kustomizations` prints it, or else the document itself.
fn parts(document: &Value) -> &[Value] {
    let list = document.get("items").filter(|_| document["kind"].as_str().is_some_and(|kind| kind.ends_with("List")));
    match list.unwrap_or(document) {
        Value::Array(objects) if objects.iter().all(|object| object.get("metadata").is_some()) => objects,
        _ => std::slice::from_ref(document),
    }
}

/// A Kustomization usually shares its file or folder with its source, and often with a `kustomization.yaml`.
fn is_other_object(document: &Value) -> bool {
    let is_object = document.get("metadata").is_some()
        || document["apiVersion"].as_str().is_some_and(|version| version.starts_with("kustomize.config.k8s.io/"));
    let marks_of_rules = [&document["current"], &document["healthCheckExprs"], &document["spec"]["healthCheckExprs"]];
    is_object && marks_of_rules.into_iter().all(Value::is_null)
}

/// Warns of each rule for a kind that no cluster serves and no manifest brings. A misspelt kind would otherwise be
/// judged by the generic rule, unnoticed.
pub fn check_against_clusters<'a>(
    rules: &Rules,
    catalogs: impl Iterator<Item = &'a ApiCatalog>,
    selection: &Selection,
) {
    let served = catalogs.flat_map(ApiCatalog::types).map(|served| (served.group(), served.kind.as_str()));
    let mut known: BTreeSet<_> = served.collect();
    if known.is_empty() {
        return;
    }
    known.extend(selection.manifests.iter().flatten().map(|one| (group_of(&one.api_version), one.kind.as_str())));
    for (stray, meant) in strays(rules, &known) {
        let hint = meant.map(|meant| format!("; did you mean {meant}?")).unwrap_or_default();
        remark(&format!("warning: the rule for {stray} matches no kind that is served{hint}"));
    }
}

/// A file holds few kinds, so only a rule that narrowly misses one of them is worth a warning.
pub fn check_against_objects<'a>(rules: &Rules, objects: impl Iterator<Item = &'a Value>) {
    if rules.kinds().is_empty() {
        return;
    }
    let known = objects.filter_map(|object| Some((group_of(object["apiVersion"].as_str()?), object["kind"].as_str()?)));
    for (stray, meant) in strays(rules, &known.collect()) {
        if let Some(meant) = meant {
            remark(&format!("warning: the rule for {stray} matches nothing in the input; did you mean {meant}?"));
        }
    }
}

/// The rules that match no known kind, each with the kind that it nearly matches, unless that has a rule of its own.
fn strays(rules: &Rules, known: &BTreeSet<GroupKind<'_>>) -> Vec<(String, Option<String>)> {
    let covered = rules.kinds();
    let known: BTreeSet<_> = known.iter().flat_map(|&(group, kind)| [(group, kind), (group, "")]).collect();
    let candidates: Vec<_> = known.difference(&covered).map(name).collect();
    let nearest = |stray: &str| {
        let distance = |name: &&String| strsim::osa_distance(&name.to_lowercase(), &stray.to_lowercase());
        let of_like_length = candidates.iter().filter(|name| name.len().abs_diff(stray.len()) <= SLIP);
        of_like_length.min_by_key(distance).filter(|name| distance(name) <= SLIP).cloned()
    };
    let is_met_by_wildcard = |(group, kind): &GroupKind<'_>| {
        let suffix = group.strip_prefix('*');
        suffix.is_some_and(|suffix| known.iter().any(|known| known.1 == *kind && known.0.ends_with(suffix)))
    };
    let strays = covered.difference(&known).filter(|rule| !is_met_by_wildcard(rule)).take(MAX_STRAYS);
    strays.map(name).map(|stray| (stray.clone(), nearest(&stray))).collect()
}

fn name(&(group, kind): &GroupKind<'_>) -> String {
    format!("{kind}.{group}").trim_matches('.').to_owned()
}
