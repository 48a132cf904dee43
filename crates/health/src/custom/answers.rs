//! Lists in a status that answer a list in the spec, item by item.
//!
//! `status.parents[].parentRef` answers `spec.parentRefs[]`. `status.listeners`, `listenersStatus` or
//! `listenerStatuses` answers `spec.listeners[]` by name, as a list or as a map.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::parts::StatusPart;
use crate::condition::Condition;
use crate::object::{Field, Object};

/// An entry with none of these is data, and the list need not be whole.
const REPORTING_KEYS: [&str; 6] = ["conditions", "phase", "state", "status", "ready", "readyReplicas"];

/// The name, the namespace unless it is the object's own, and the section.
type ItemIdentity<'a> = [&'a str; 3];

#[derive(Default)]
pub(super) struct Answers {
    /// The entries that answer an earlier spec, by address.
    leftovers: HashSet<*const Value>,
    /// An account of the first item of the spec that has no answer.
    pub gap: Option<String>,
}

impl Answers {
    pub fn of(object: Object<'_>) -> Self {
        let mut answers = Self::default();
        if !object.spec().as_object().is_some_and(|spec| spec.values().any(|value| value[0].is_object())) {
            return answers;
        }
        for (key, entries) in
            StatusPart::whole(object).entries().filter(|(_, value)| value.is_array() || value.is_object())
        {
            let stem = key.strip_suffix("Statuses").or(key.strip_suffix("Status")).unwrap_or(key);
            let singular = stem.strip_suffix('s').unwrap_or(stem);
            let reference = format!("{singular}Ref");
            if entries[0][&reference].is_object() {
                answers.compare(object, &format!("{reference}s"), key, Some(&reference));
            } else {
                answers.compare(object, &format!("{singular}s"), key, None);
            }
        }
        answers
    }

    pub fn is_leftover(&self, entry: &Value) -> bool {
        self.leftovers.contains(&std::ptr::from_ref(entry))
    }

    fn compare<'a>(&mut self, object: Object<'a>, spec_key: &str, status_key: &str, reference: Option<&str>) {
        let (items, entries) = (object.spec()[spec_key].items(), &object.status()[status_key]);
        if items.is_empty() {
            return;
        }
        let identify = |fields: &'a Value| -> ItemIdentity<'a> {
            let detail = |key: &str| if reference.is_some() { fields[key].text() } else { "" };
            let namespace = Some(detail("namespace")).filter(|namespace| *namespace != object.namespace());
            [fields["name"].text(), namespace.unwrap_or_default(), detail("sectionName")]
        };
        let listed = entries.items().iter().map(|entry| (identify(reference.map_or(entry, |key| &entry[key])), entry));
        let keyed = entries.as_object().into_iter().flatten().map(|(name, entry)| ([name.as_str(), "", ""], entry));
        let reports: Vec<_> =
            listed.chain(keyed).map(|(identity, entry)| (identity, entry, generation(entry))).collect();
        let asked: HashSet<_> = items.iter().map(identify).collect();

        let mut newest = HashMap::new();
        for (identity, _, generation) in reports.iter().filter(|(identity, ..)| asked.contains(identity)) {
            let kept = newest.entry(*identity).or_insert(*generation);
            *kept = (*kept).max(*generation);
        }
        // Two lists of one name correspond only if some names do.
        let does_report = |entry: &Value| REPORTING_KEYS.iter().any(|key| !entry[*key].is_null());
        if reference.is_none() && (newest.is_empty() || !reports.iter().any(|(_, entry, _)| does_report(entry))) {
            return;
        }

        let current = object.generation();
        for (identity, entry, generation) in reports {
            let is_leftover = match newest.get(&identity) {
                Some(newest) => reference.is_some() && generation.is_some() && generation < *newest,
                // A component that has left the spec may still be on its way out, and say so.
                None => reference.is_some() || generation.is_some() && generation < current,
            };
            if is_leftover {
                self.leftovers.insert(entry);
            }
        }
        let mut wanted =
            items.iter().enumerate().filter(|(_, item)| item["enabled"] != false && item["name"].is_string());
        if self.gap.is_none()
            && let Some((at, item)) = wanted.find(|(_, item)| !newest.contains_key(&identify(item)))
        {
            self.gap =
                Some(format!("status.{status_key} says nothing of spec.{spec_key}[{at}], {}", item["name"].text()));
        }
    }
}

fn generation(entry: &Value) -> Option<i64> {
    entry["conditions"].items().iter().filter_map(|condition| Condition(condition).generation()).max()
}
