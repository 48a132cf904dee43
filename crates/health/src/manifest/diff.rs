//! Walks a manifest beside the live object, and records where they differ and who owns the field.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::ownership::{FieldManager, Owners};
use super::path::{Path, PathSegment};
use super::{defaults, scalar};
use crate::object::{Field, Object};

/// The fields that tell the items of a list apart, the likeliest first. One volume can be mounted twice.
const KEYS: [&str; 5] = ["mountPath", "devicePath", "name", "containerPort", "port"];
/// The lists of built-in kinds whose order has a meaning.
const ORDERED: [&str; 4] = ["args", "command", "envFrom", "initContainers"];
/// How far an item with no key is looked for, which keeps the work linear.
const REACH: usize = 64;

#[derive(Debug)]
pub(super) struct Difference<'a> {
    pub path: Path<'a>,
    /// How much of the path to show: up to the part that one side lacks altogether.
    pub shown: usize,
    /// Null for a leftover: a field that only the live object has.
    pub wanted: &'a Value,
    pub live: &'a Value,
    pub owners: Owners<'a>,
    /// For a leftover: the manifest has the field, but empty, so that its applier may own a default.
    pub is_stated_blank: bool,
}

pub(super) struct Diff<'a> {
    object: Object<'a>,
    path: Path<'a>,
    pub differences: Vec<Difference<'a>>,
    /// How many of the manifest's values each manager owns.
    pub shares: Vec<usize>,
}

impl<'a> Diff<'a> {
    pub fn of(manifest: &'a Value, live: Object<'a>, managers: &[FieldManager<'a>]) -> Self {
        let mut diff = Self::empty(live, Path::default());
        diff.shares.resize(managers.len(), 0);
        let is_content = |name: &str| !matches!(name, "apiVersion" | "kind" | "metadata" | "status");
        let (wanted, owners) = (Object(manifest).metadata(), Owners::of(managers));
        // A manifest with no spec, of a kind that has one, can only be meant to name its object.
        if manifest.get("spec").is_some() || live.spec().is_null() || live.kind() == "Namespace" {
            diff.fields(manifest, live.0, &owners, is_content);
            diff.path.0.push(PathSegment::Field("metadata"));
            let is_authored = |name: &str| matches!(name, "labels" | "annotations");
            diff.fields(wanted, live.metadata(), &owners.field("metadata"), is_authored);
        }
        diff
    }

    /// Whether `other` has everything that `wanted` has, both being at `path`.
    fn agree(wanted: &'a Value, other: &'a Value, path: &Path<'a>, object: Object<'a>) -> bool {
        let mut trial = Self::empty(object, path.clone());
        trial.value(wanted, other, Owners::default());
        trial.differences.is_empty()
    }

    fn empty(object: Object<'a>, path: Path<'a>) -> Self {
        Self { object, path, differences: Vec::new(), shares: Vec::new() }
    }

    fn value(&mut self, wanted: &'a Value, live: &'a Value, owners: Owners<'a>) {
        match (wanted, live) {
            (Value::Null, _) => self.leftover(live, owners, self.path.0.len()),
            _ if defaults::is_overwritten(&self.path) || defaults::is_cleared(&self.path, self.object) => {}
            (Value::Object(_), Value::Object(_)) => {
                // An empty map that was applied looks the same as one that is owned in one piece.
                let owners = if defaults::is_blank(wanted) { self.closed_if_atomic(owners) } else { owners.closed() };
                self.fields(wanted, live, &owners, |_| true);
            }
            (Value::Object(fields), Value::Null) if !fields.is_empty() => {
                let (before, shown) = (self.differences.len(), self.path.0.len());
                self.fields(wanted, live, &owners, |_| true);
                self.differences[before..].iter_mut().for_each(|difference| difference.shown = shown);
            }
            (Value::Array(items), _) if items.is_empty() && !defaults::is_custom(self.object) => {
                self.leftover(live, owners, self.path.0.len());
            }
            (Value::Array(_), Value::Array(_)) => self.list(wanted, live, &owners.closed()),
            _ => {
                for manager in owners.managers().filter(|_| !defaults::is_blank(wanted)) {
                    self.shares[manager] += 1;
                }
                let is_unset = !defaults::is_custom(self.object) && defaults::is_dropped(wanted, &self.path);
                if is_unset {
                    self.leftover(live, owners, self.path.0.len());
                } else if !scalar::same(wanted, live, &self.path, self.object) {
                    self.record(wanted, live, owners, self.path.0.len());
                }
            }
        }
    }

    fn fields(&mut self, wanted: &'a Value, live: &'a Value, owners: &Owners<'a>, counts: impl Fn(&str) -> bool) {
        let only_live = entries(live).filter(|(name, _)| wanted.get(name).is_none());
        for (name, _) in entries(wanted).chain(only_live).filter(|(name, _)| counts(name)) {
            let before = self.differences.len();
            self.below(PathSegment::Field(name), |diff| match wanted.get(name) {
                // A server stores an entry that has no value as an empty one.
                Some(Value::Null) if live[name] == "" && defaults::is_entry(&diff.path) => {}
                _ => diff.value(&wanted[name], &live[name], owners.field(name)),
            });
            if self.differences.len() > before && wanted.get(name).is_some_and(defaults::is_blank) {
                self.differences[before..].iter_mut().for_each(|difference| difference.is_stated_blank = true);
            }
        }
    }

    fn list(&mut self, wanted_list: &'a Value, live_list: &'a Value, owners: &Owners<'a>) {
        let (wanted, live, depth) = (wanted_list.items(), live_list.items(), self.path.0.len());
        // A custom kind that says nothing of a list's keys may well mean its order, as in a list of routes.
        let is_ordered = ORDERED.contains(&self.path.field())
            || self.path.field() == "env" && refer_to_each_other(wanted)
            || defaults::is_custom(self.object) && owners.is_atomic && self.path.field() != "env";
        let key = key_of(wanted, self.path.field());
        let places = match key {
            Some(key) => places_by_key(wanted, live, key),
            None if is_ordered => (0..wanted.len()).map(|at| (at < live.len()).then_some(at)).collect(),
            None => self.places_by_content(wanted, live),
        };
        let taken: HashSet<_> = places.iter().flatten().copied().collect();
        let variables: HashSet<_> =
            wanted.iter().filter(|_| self.path.field() == "env").map(|it| &it["name"]).collect();
        let is_extra = |(at, item): &(usize, &Value)| {
            let is_repeat = variables.contains(&item["name"]);
            !taken.contains(at) && !is_repeat && !defaults::is_default_toleration(item, &self.path)
        };
        let extra: Vec<_> = live.iter().enumerate().filter(is_extra).collect();
        let is_whole = owners.is_atomic || is_ordered && key.is_none();
        if is_ordered && !places.iter().flatten().is_sorted() || is_whole && !extra.is_empty() {
            return self.record(wanted_list, live_list, owners.clone(), depth);
        }
        let step =
            |at: usize, item: &'a Value| key.map_or(PathSegment::Index(at), |key| PathSegment::Item(key, &item[key]));
        // The last of two variables of one name is the one that counts.
        let last: HashMap<_, _> = places.iter().enumerate().map(|(at, place)| (*place, at)).collect();
        for (at, (item, place)) in wanted.iter().zip(&places).enumerate() {
            self.below(step(at, item), |diff| match place {
                Some(_) if last[place] != at => {}
                Some(place) => diff.value(item, &live[*place], owners.item(&live[*place])),
                None => diff.record(item, &Value::Null, owners.item(item), depth + 1),
            });
        }
        for (at, item) in extra {
            let step = key_of(std::slice::from_ref(item), "")
                .map_or(PathSegment::Index(at), |key| PathSegment::Item(key, &item[key]));
            self.below(step, |diff| diff.record(&Value::Null, item, owners.item(item), depth + 1));
        }
    }

    /// Pairs each item with one that agrees with it, or else with the one in its place, which shows what differs.
    fn places_by_content(&self, wanted: &'a [Value], live: &'a [Value]) -> Vec<Option<usize>> {
        let mut is_free = vec![true; live.len()];
        let mut places = vec![None; wanted.len()];
        let mut pair = |reach: usize, test: &dyn Fn(&'a Value, &'a Value) -> bool| {
            for (at, place) in places.iter_mut().enumerate().filter(|(_, place)| place.is_none()) {
                let mut near = at.saturating_sub(reach)..live.len().min(at + reach + 1);
                *place = near.find(|other| is_free[*other] && test(&wanted[at], &live[*other]));
                if let Some(other) = *place {
                    is_free[other] = false;
                }
            }
        };
        let agree = |item, other| Self::agree(item, other, &self.path, self.object);
        // Equal items go first, so that a short one does not take the place of a longer one that contains it.
        pair(REACH, &|item, other| item == other);
        pair(0, &agree);
        pair(REACH, &agree);
        pair(0, &|_, _| live.len() == wanted.len());
        places
    }

    /// Records whatever somebody has set in a part that the manifest lacks.
    fn leftover(&mut self, live: &'a Value, owners: Owners<'a>, shown: usize) {
        if owners.is_empty() || live.is_null() || defaults::is_of_a_tool(&self.path) {
            return;
        }
        let Some(fields) = live.as_object().filter(|fields| !fields.is_empty()) else {
            return self.record(&Value::Null, live, owners, shown);
        };
        let owners = self.closed_if_atomic(owners);
        // A map of labels is mostly not the manifest's, so the entry is the thing to name.
        let shown =
            shown + usize::from(matches!(self.path.field(), "labels" | "annotations") && shown == self.path.0.len());
        for (name, field) in fields {
            self.below(PathSegment::Field(name), |diff| diff.leftover(field, owners.field(name), shown));
        }
    }

    fn closed_if_atomic(&self, owners: Owners<'a>) -> Owners<'a> {
        if defaults::is_often_empty(&self.path) { owners } else { owners.closed() }
    }

    fn below(&mut self, step: PathSegment<'a>, walk: impl FnOnce(&mut Self)) {
        self.path.0.push(step);
        walk(self);
        self.path.0.pop();
    }

    fn record(&mut self, wanted: &'a Value, live: &'a Value, owners: Owners<'a>, shown: usize) {
        if !wanted.is_null() || !owners.is_empty() {
            self.differences.push(Difference {
                path: self.path.clone(),
                shown,
                wanted,
                live,
                owners,
                is_stated_blank: false,
            });
        }
    }
}

fn entries(map: &Value) -> impl Iterator<Item = (&str, &Value)> {
    map.as_object().into_iter().flat_map(Map::iter).map(|(name, value)| (name.as_str(), value))
}

/// The field that tells these items apart. Charts often set a variable twice, which Kubernetes allows.
fn key_of(items: &[Value], list: &str) -> Option<&'static str> {
    KEYS.into_iter().find(|key| {
        let mut seen = HashSet::new();
        let is_key = |name: &Value| name.is_number() || !name.text().is_empty();
        !items.is_empty() && items.iter().all(|item| is_key(&item[key]) && (seen.insert(&item[key]) || list == "env"))
    })
}

/// A variable's `$(NAME)` is filled in only from those before it.
fn refer_to_each_other(variables: &[Value]) -> bool {
    key_of(variables, "").is_some() && variables.iter().any(|variable| variable["value"].text().contains("$("))
}

fn places_by_key(wanted: &[Value], live: &[Value], key: &str) -> Vec<Option<usize>> {
    let places: HashMap<_, _> = live.iter().enumerate().map(|(at, item)| (&item[key], at)).collect();
    wanted.iter().map(|item| places.get(&item[key]).copied()).collect()
}
