//! The maps inside a status that may report on a component.

use std::fmt;

use serde_json::Value;

use super::phrase::Phrase;
use crate::object::{Field, Object};

/// The status itself, or a map one or two levels down, as in `status.parents[0]`.
#[derive(Clone, Copy)]
pub(super) struct StatusPart<'a> {
    pub fields: &'a Value,
    pub outer: Option<PartKey<'a>>,
    pub own: Option<PartKey<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct PartKey<'a> {
    pub key: &'a str,
    pub name: Phrase<'a>,
    pub index: Option<usize>,
}

impl<'a> StatusPart<'a> {
    pub fn whole(object: Object<'a>) -> Self {
        Self { fields: object.status(), outer: None, own: None }
    }

    /// The parts of a status, without those that are about the past, or about something that has left the spec.
    pub fn all(object: Object<'a>, is_leftover: impl Fn(&Value) -> bool) -> Vec<Self> {
        let outer = Self::whole(object).children().filter(|part| !is_leftover(part.fields));
        outer.flat_map(|part| part.children().chain([part])).collect()
    }

    pub fn is_whole(self) -> bool {
        self.own.is_none()
    }

    /// Whether it is one of a list or a map of peers in the status, such as the reports of a controller's pods.
    pub fn is_peer(self) -> bool {
        match (self.outer, self.own) {
            (Some(outer), Some(own)) => outer.index.is_none() && own.index.is_none() && outer.key.ends_with('s'),
            (_, own) => own.is_some_and(|step| step.index.is_some()),
        }
    }

    pub fn is_nameless_entry(self) -> bool {
        self.own.is_some_and(|step| step.index.is_some())
            && self.fields["name"].is_null()
            && self.fields["id"].is_null()
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.fields.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// The path of one of its fields.
    pub fn path_of(self, key: &str) -> String {
        if self.is_whole() { key.to_owned() } else { format!("{self}.{key}") }
    }

    /// " in" its path, for a message.
    pub fn place(self) -> String {
        if self.is_whole() { String::new() } else { format!(" in {self}") }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let nested = self.entries().filter(|(key, value)| {
            (value.is_object() || value[0].is_object()) && !key.ends_with("onditions") && *key != "condition"
        });
        let named = nested.map(|(key, value)| (key, Phrase::of(key), value));
        named.filter(|(_, name, _)| name.is_present_tense()).flat_map(move |(key, name, value)| {
            let listed = value.items().iter().enumerate().map(|(at, item)| (Some(at), item));
            let maps = listed.chain([(None, value)]).filter(|(_, fields)| fields.is_object());
            maps.map(move |(index, fields)| Self { fields, outer: self.own, own: Some(PartKey { key, name, index }) })
        })
    }
}

impl fmt::Display for StatusPart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (step, dot) in self.outer.iter().chain(&self.own).zip(["", "."]) {
            write!(f, "{dot}{}", step.key)?;
            step.index.map_or(Ok(()), |index| write!(f, "[{index}]"))?;
        }
        Ok(())
    }
}
