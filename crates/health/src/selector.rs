//! Label selectors, read once so that testing an object takes time in its own labels alone.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use crate::object::Field;

#[derive(Clone, Debug)]
pub(crate) struct Selector<'a> {
    tests: BTreeMap<&'a str, Test<'a>>,
    /// How many of the keys must be present.
    required: usize,
}

/// All that a selector asks of one key.
#[derive(Clone, Debug, Default)]
struct Test<'a> {
    is_required: bool,
    /// `None` allows any value.
    one_of: Option<BTreeSet<&'a str>>,
    none_of: BTreeSet<&'a str>,
}

impl<'a> Selector<'a> {
    /// Reads a LabelSelector. An empty one selects everything, and an absent one is `None`.
    pub fn of(selector: &'a Value) -> Option<Self> {
        selector.is_object().then(|| Self::new(&selector["matchLabels"], selector["matchExpressions"].items()))
    }

    /// Reads a plain map of labels, as a Service has. An empty one is `None`.
    pub fn of_labels(labels: &'a Value) -> Option<Self> {
        Some(Self::new(labels, &[])).filter(|selector| selector.required > 0)
    }

    fn new(labels: &'a Value, expressions: &'a [Value]) -> Self {
        let mut tests = BTreeMap::<_, Test<'_>>::new();
        for (key, value) in pairs(labels) {
            tests.entry(key).or_default().require([value].into());
        }
        for expression in expressions {
            let test = tests.entry(expression["key"].text()).or_default();
            let values = expression["values"].items().iter().filter_map(Value::as_str);
            match expression["operator"].text() {
                "In" => test.require(values.collect()),
                "NotIn" => test.none_of.extend(values),
                "Exists" => test.is_required = true,
                "DoesNotExist" => test.one_of = Some(BTreeSet::new()),
                _ => test.require(BTreeSet::new()),
            }
        }
        Self { required: tests.values().filter(|test| test.is_required).count(), tests }
    }

    pub fn selects(&self, labels: &Value) -> bool {
        let mut present = 0;
        for (test, value) in pairs(labels).filter_map(|(key, value)| Some((self.tests.get(key)?, value))) {
            if test.none_of.contains(value) || test.one_of.as_ref().is_some_and(|values| !values.contains(value)) {
                return false;
            }
            present += usize::from(test.is_required);
        }
        present == self.required
    }

    /// The keys that whatever it selects must have, each with the values that it allows, if not all.
    pub fn demands(&self) -> impl Iterator<Item = (&'a str, Option<&BTreeSet<&'a str>>)> {
        self.tests.iter().filter(|(_, test)| test.is_required).map(|(key, test)| (*key, test.one_of.as_ref()))
    }
}

impl<'a> Test<'a> {
    fn require(&mut self, mut values: BTreeSet<&'a str>) {
        values.retain(|value| self.one_of.as_ref().is_none_or(|earlier| earlier.contains(value)));
        (self.is_required, self.one_of) = (true, Some(values));
    }
}

/// The entries of a map of labels.
pub(crate) fn pairs(labels: &Value) -> impl Iterator<Item = (&str, &str)> {
    labels.as_object().into_iter().flat_map(Map::iter).map(|(key, value)| (key.as_str(), value.text()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_requirement_on_a_key_must_hold() {
        let on_app = |operator: &str, values: &[&str]| json!({"key": "app", "operator": operator, "values": values});
        let labels = [json!({}), json!({"app": "a"}), json!({"app": "b", "tier": "db"})];
        for (expressions, expected) in [
            (vec![], [true, true, true]),
            (vec![on_app("In", &["a", "c"])], [false, true, false]),
            (vec![on_app("NotIn", &["a"])], [true, false, true]),
            (vec![on_app("Exists", &[])], [false, true, true]),
            (vec![on_app("DoesNotExist", &[])], [true, false, false]),
            (vec![on_app("In", &["a", "b"]), on_app("In", &["b", "c"])], [false, false, true]),
            (vec![on_app("Exists", &[]), on_app("NotIn", &["b"])], [false, true, false]),
            (vec![on_app("DoesNotExist", &[]), on_app("In", &["a"])], [false; 3]),
            (vec![on_app("Near", &["a"])], [false; 3]),
        ] {
            let written = json!({"matchExpressions": expressions});
            let selector = Selector::of(&written).unwrap();
            assert_eq!(labels.each_ref().map(|labels| selector.selects(labels)), expected, "{written}");
        }
    }
}
