//! Finds what a selector selects, without reading the rest of the namespace.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use serde_json::Value;

use super::{EvidenceIndex, Link};
use crate::Related;
use crate::object::Object;
use crate::selector::{Selector, pairs};

/// Past this many objects that resemble a selector, none of them stands out.
const MAX_LOOK_ALIKES: usize = 100;

/// Whose labels a selector is tried on.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    Sets,
    Pods,
    /// The pod templates of workloads.
    Templates,
}

impl Among {
    pub fn kinds(self) -> &'static [Related] {
        match self {
            Self::Sets => &[Related::StatefulSet],
            Self::Pods => &[Related::Pod],
            Self::Templates => &[Related::Deployment, Related::StatefulSet, Related::DaemonSet],
        }
    }

    pub fn labels(self, object: Object<'_>) -> &Value {
        match self {
            Self::Sets | Self::Pods => object.labels(),
            Self::Templates => &object.spec()["template"]["metadata"]["labels"],
        }
    }
}

/// Positions by namespace and link. A key is their hash, since a cell that borrowed from the objects would pin the
/// lifetime of the evidence. A collision only adds a candidate.
type Table = HashMap<u64, Vec<usize>>;

/// Most verdicts need none of these, so each is built when first asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct Tables {
    /// For each [`Among`], the objects by their labels.
    labelled: [OnceLock<Table>; 3],
    /// The rollouts, by the labels that lead them to their sets.
    selecting: OnceLock<Table>,
}

impl<'a> EvidenceIndex<'a> {
    /// The objects that the selector selects, in no order.
    pub fn selected(&self, among: Among, namespace: &str, selector: &Selector<'_>) -> impl Iterator<Item = Object<'a>> {
        let links = self.narrowest(among, namespace, selector);
        let positions = links.into_iter().flat_map(move |link| self.labelled(among, namespace, link));
        let candidates = positions.filter_map(|position| self.objects[*position]);
        candidates.filter(move |object| object.namespace() == namespace && selector.selects(among.labels(*object)))
    }

    /// The rollouts whose selectors select the set, in no order.
    pub(super) fn selecting(&self, set: Object<'a>) -> Vec<Object<'a>> {
        if self.selectors.is_empty() {
            return Vec::new();
        }
        let table = self.tables.selecting.get_or_init(|| {
            let rollouts = self.selectors.iter().filter_map(|(at, it)| Some((*at, self.objects[*at]?.namespace(), it)));
            table(rollouts.map(|(at, namespace, it)| (at, namespace, self.narrowest(Among::Sets, namespace, it))))
        });
        let positions = links_of(set.labels()).filter_map(|link| table.get(&hash(set.namespace(), link))).flatten();
        let selecting = positions.filter(|position| self.selectors[position].selects(set.labels()));
        selecting
            .filter_map(|position| self.objects[*position])
            .filter(|it| it.namespace() == set.namespace())
            .collect()
    }

    /// The few objects that have the rarest of these labels, or else the rarest of their keys, in no order.
    pub fn look_alikes(&self, among: Among, namespace: &str, labels: &Value) -> Vec<Object<'a>> {
        let rarest = |link: for<'l> fn((&'l str, &'l str)) -> Link<'l>| {
            let filed = pairs(labels).map(|label| self.labelled(among, namespace, link(label)));
            filed.filter(|positions| (1..=MAX_LOOK_ALIKES).contains(&positions.len())).min_by_key(|few| few.len())
        };
        let few = rarest(|(key, value)| Link::Label(key, value)).or_else(|| rarest(|(key, _)| Link::Key(key)));
        few.into_iter().flatten().filter_map(|position| self.objects[*position]).collect()
    }

    /// Links of which whatever the selector selects has exactly one. Any of its demands gives such links, and those that
    /// lead to the fewest objects are best.
    fn narrowest<'s>(&self, among: Among, namespace: &str, selector: &Selector<'s>) -> Vec<Link<'s>> {
        let choices = selector.demands().map(|(key, values)| match values {
            Some(values) => values.iter().map(|value| Link::Label(key, value)).collect(),
            None => vec![Link::Key(key)],
        });
        let crowd = |link: &Link<'_>| self.labelled(among, namespace, *link).len();
        choices.min_by_key(|links| links.iter().map(crowd).sum::<usize>()).unwrap_or_else(|| vec![Link::Any])
    }

    fn labelled(&self, among: Among, namespace: &str, link: Link<'_>) -> &[usize] {
        let table = self.tables.labelled[among as usize].get_or_init(|| {
            let objects = self.positioned(among.kinds());
            table(objects.map(|(position, object)| (position, object.namespace(), links_of(among.labels(object)))))
        });
        table.get(&hash(namespace, link)).map_or(&[], Vec::as_slice)
    }
}

fn table<'a>(entries: impl Iterator<Item = (usize, &'a str, impl IntoIterator<Item = Link<'a>>)>) -> Table {
    let mut table = Table::new();
    for (position, namespace, links) in entries {
        for link in links {
            table.entry(hash(namespace, link)).or_default().push(position);
        }
    }
    table
}

fn hash(namespace: &str, link: Link<'_>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((namespace, link))
}

/// Every link by which a selector may find an object with these labels.
fn links_of(labels: &Value) -> impl Iterator<Item = Link<'_>> {
    pairs(labels).flat_map(|(key, value)| [Link::Label(key, value), Link::Key(key)]).chain([Link::Any])
}
