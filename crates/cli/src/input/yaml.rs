//! Parses YAML as leniently as kubectl and Helm do.

use std::fmt;

use anyhow::anyhow;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error as YamlError, NonFiniteFloatPolicy, Spanned};

use super::memory::{self, Counted, Counter};
use super::merges;
use super::parsed::{DOCUMENT, Document, MAX_DEPTH, TOO_DEEP, too_deep};

/// How many values and bytes aliases may add to a file, beyond what its size accounts for.
const ALIAS_VALUES: usize = 100_000;
const ALIAS_BYTES: usize = 16 << 20;
/// How many values and bytes the parser may keep for aliases to refer to.
const ANCHORED_VALUES: usize = 1_000_000;
const ANCHORED_BYTES: usize = 64 << 20;

pub fn parse(text: &str) -> anyhow::Result<Vec<Document>> {
    merges::check(text)?;
    // The budgets count what aliases expand to. Text without aliases cannot reach them.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: text.len() + ALIAS_VALUES,
            max_total_scalar_bytes: 2 * text.len() + ALIAS_BYTES,
            max_recorded_anchor_events: ANCHORED_VALUES,
            max_recorded_anchor_bytes: ANCHORED_BYTES,
            max_events: usize::MAX,
            max_documents: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: usize::MAX },
        // `0644` is octal, as in kubectl.
        legacy_octal_numbers: true,
        // Helm charts often repeat a label. `Concatenated` looks after the top level.
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // A commit hash such as `12e4567` is no number.
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        // Else a long comment above a list's first item would be refused.
        emit_comments: false,
        with_snippet: false,
    };
    let parsed: Vec<Spanned<Concatenated>> =
        serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
            let position = error.location().map(|at| format!("line {}, column {}: ", at.line(), at.column()));
            anyhow!("{}{}", position.unwrap_or_default(), problem(&error))
        })?;
    Ok(parsed.into_iter().map(|parsed| Document { line: parsed.referenced.line(), value: parsed.value.0 }).collect())
}

/// A YAML document in which a repeated top-level key starts another object.
///
/// kubectl writes no `---` before its first object, so `cat a.yaml b.yaml` is one mapping with every key twice.
/// Letting the last key win would silently drop an object.
struct Concatenated(Value);

impl<'de> Deserialize<'de> for Concatenated {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        memory::take(DOCUMENT).map_err(de::Error::custom)?;
        deserializer.deserialize_any(TopLevel).map(Self)
    }
}

struct TopLevel;

impl<'de> Visitor<'de> for TopLevel {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a Kubernetes object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (mut objects, mut fields) = (Vec::new(), Map::new());
        while let Some((key, Counted(value))) = entries.next_entry::<String, _>()? {
            if fields.contains_key(&key) {
                memory::take(memory::ELEMENT).map_err(de::Error::custom)?;
                objects.push(Value::Object(std::mem::take(&mut fields)));
            }
            memory::take_entry(&fields, &key)?;
            fields.insert(key, value);
        }
        if objects.is_empty() {
            return Ok(fields.into());
        }
        objects.push(fields.into());
        Ok(objects.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        Counter.visit_seq(items)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Counter.visit_str(text)
    }
}

/// Only the scanner's messages are passed on: the others can quote the input.
fn problem(error: &YamlError) -> String {
    match error {
        YamlError::AliasError { error, .. } => problem(error),
        YamlError::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        YamlError::Budget {
            breach: BudgetBreach::RecordedAnchorEvents { .. } | BudgetBreach::RecordedAnchorBytes { .. },
            ..
        } => format!("anchors hold more than the limit of {ANCHORED_VALUES} values or {} MiB", ANCHORED_BYTES >> 20),
        YamlError::Budget { .. }
        | YamlError::AliasReplayLimitExceeded { .. }
        | YamlError::AliasReplayStackDepthExceeded { .. } => {
            format!(
                "aliases expand beyond the limit: the file's size plus {ALIAS_VALUES} values or {} MiB",
                ALIAS_BYTES >> 20
            )
        }
        YamlError::UnknownAnchor { .. } => "an alias has no anchor; quote a value that starts with `*`".into(),
        YamlError::ExternalMessage { msg, .. } if msg == TOO_DEEP => too_deep(),
        YamlError::ExternalMessage { msg, .. } => format!("not valid YAML: {msg}"),
        _ => "not valid YAML".into(),
    }
}
