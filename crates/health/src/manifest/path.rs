//! The way from an object to one of its fields.

use std::fmt::Write;

use serde_json::Value;

use crate::object::Field;

#[derive(Clone, Copy, Debug)]
pub(super) enum PathSegment<'a> {
    Field(&'a str),
    /// The item of a list that has this value in this field, as a container has its name.
    Item(&'a str, &'a Value),
    Index(usize),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Path<'a>(pub Vec<PathSegment<'a>>);

impl<'a> Path<'a> {
    /// What is at the end of the path in `object`, or null.
    pub fn follow<'v>(&self, object: &'v Value) -> &'v Value {
        self.0.iter().fold(object, |value, step| match *step {
            PathSegment::Field(name) => &value[name],
            PathSegment::Item(key, name) => {
                value.items().iter().rfind(|item| item[key] == *name).unwrap_or(&Value::Null)
            }
            PathSegment::Index(index) => &value[index],
        })
    }

    /// Whether several items of a list in `object` have the name that the path goes by.
    pub fn is_ambiguous_in(&self, object: &Value) -> bool {
        self.0.iter().enumerate().any(|(depth, step)| {
            let PathSegment::Item(key, name) = *step else { return false };
            self.prefix(depth).follow(object).items().iter().filter(|item| item[key] == *name).count() > 1
        })
    }

    /// The field of this name beside the last one.
    pub fn sibling<'v>(&self, name: &str, object: &'v Value) -> &'v Value {
        &self.prefix(self.0.len().saturating_sub(1)).follow(object)[name]
    }

    fn prefix(&self, depth: usize) -> Self {
        Self(self.0[..depth].to_vec())
    }

    /// The name of the last field on the path.
    pub fn field(&self) -> &'a str {
        self.names().next_back().unwrap_or_default()
    }

    /// The name of the field that holds the last one.
    pub fn parent(&self) -> &'a str {
        self.names().nth_back(1).unwrap_or_default()
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.iter().filter_map(|step| if let PathSegment::Field(name) = step { Some(*name) } else { None })
    }

    /// The first `depth` steps, as in `spec.containers[app].image`.
    pub fn spelled(&self, depth: usize) -> String {
        let mut text = String::new();
        for step in self.0.iter().take(depth) {
            let _ = match step {
                PathSegment::Field(name) if name.contains(['.', '/']) => write!(text, "[{name}]"),
                PathSegment::Field(name) if text.is_empty() => write!(text, "{name}"),
                PathSegment::Field(name) => write!(text, ".{name}"),
                PathSegment::Item(_, Value::String(name)) => write!(text, "[{name}]"),
                PathSegment::Item(key, number) => write!(text, "[{key}={number}]"),
                PathSegment::Index(index) => write!(text, "[{index}]"),
            };
        }
        text
    }
}
