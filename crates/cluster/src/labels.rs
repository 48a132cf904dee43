//! Label selectors as `-l` takes them. kube can build and print a selector, but has no parser.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use kube::core::{Expression, Selector, SelectorExt};
use serde_json::Value;

/// A label selector, such as `app=web,tier in (a, b),!canary`.
#[derive(Clone, Debug)]
pub struct LabelSelector(Selector);

impl LabelSelector {
    /// Whether the object's labels match. Only objects from files need this: an API server selects by itself.
    pub fn matches(&self, object: &Value) -> bool {
        let labels = object["metadata"]["labels"].as_object().into_iter().flatten();
        // YAML reads an unquoted `version: 2` as a number.
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.0.matches(&labels.map(|(key, value)| (key.clone(), text(value))).collect::<BTreeMap<_, _>>())
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for LabelSelector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut in_set = false;
        let terms = text.split(|character| {
            in_set = (in_set || character == '(') && character != ')';
            character == ',' && !in_set
        });
        let expressions = terms.map(|term| {
            expression(term.trim()).ok_or_else(|| format!("\"{term}\" is not like a=b, a!=b, a, !a or a in (b,c)"))
        });
        expressions.collect::<Result<_, _>>().map(Self)
    }
}

fn expression(term: &str) -> Option<Expression> {
    if let Some((head, set)) = term.split_once('(') {
        let values = set.strip_suffix(')')?.split(',').map(value).collect::<Option<_>>()?;
        return match head.trim_end().rsplit_once(' ')? {
            (name, "in") => Some(Expression::In(key(name)?, values)),
            (name, "notin") => Some(Expression::NotIn(key(name)?, values)),
            _ => None,
        };
    }
    if let Some((name, unwanted)) = term.split_once("!=") {
        return Some(Expression::NotEqual(key(name)?, value(unwanted)?));
    }
    if let Some((name, wanted)) = term.split_once("==").or_else(|| term.split_once('=')) {
        return Some(Expression::Equal(key(name)?, value(wanted)?));
    }
    match term.strip_prefix('!') {
        Some(name) => key(name).map(Expression::DoesNotExist),
        None => key(term).map(Expression::Exists),
    }
}

fn key(text: &str) -> Option<String> {
    value(text).filter(|key| !key.is_empty())
}

fn value(text: &str) -> Option<String> {
    let text = text.trim();
    text.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character)).then(|| text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_as_the_api_server_does() {
        let object = serde_json::json!({"metadata": {"labels": {"app": "web", "example.com/tier": "a"}}});
        let matches = |text: &str| text.parse::<LabelSelector>().unwrap().matches(&object);
        for text in ["app=web", "app == web", "app!=db", "zone!=x", "app", "!zone", "example.com/tier in (a, b),app"] {
            assert!(matches(text), "{text}");
        }
        for text in ["app=db", "app=", "app!=web", "zone", "!app", "app notin (web,db)", "app=web,zone in (x)"] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "=web", "app=web,", "app in (a", "app within (a)", "app=a b"] {
            assert!(text.parse::<LabelSelector>().is_err(), "{text}");
        }
    }
}
