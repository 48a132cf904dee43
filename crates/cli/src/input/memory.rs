//! Counts the memory that the input takes as it is parsed, so that no shape of input can exhaust it.
//!
//! A map of one entry is 7 bytes of JSON and 640 in memory, so a limit on the size of files cannot do that.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

const LIMIT: usize = 2 << 30;

/// A map is a B-tree. Its first node has room for 11 entries, and further ones may stay half empty.
const MAP_NODE: usize = 640;
const ENTRIES_IN_A_NODE: usize = 11;
const FURTHER_ENTRY: usize = 320;
/// A list doubles as it grows, and leaves its old places behind.
pub const ELEMENT: usize = 4 * size_of::<Value>();
/// Text is copied into verdicts, and from there into the output.
const COPIES_OF_TEXT: usize = 4;
const SMALLEST_ALLOCATION: usize = 16;
/// An object's verdict, its place in the indexes, and its part of the output.
const OBJECT: usize = 3072;
/// What names an object is printed whole, and may have to be escaped.
const COPIES_OF_NAMES: usize = 16;

thread_local! {
    /// The YAML parser cannot pass state to a value's `Deserialize`.
    static TAKEN: Cell<usize> = const { Cell::new(0) };
}

#[derive(Debug, thiserror::Error)]
#[error("the input needs more than the limit of {} GiB of memory; give fewer objects at a time", LIMIT >> 30)]
pub struct Exceeded;

pub fn taken() -> usize {
    TAKEN.get()
}

/// Goes back to an earlier count, when what was taken since has been freed.
pub fn rewind(taken: usize) {
    TAKEN.set(taken);
}

pub fn take(bytes: usize) -> Result<(), Exceeded> {
    TAKEN.set(taken().saturating_add(bytes));
    if taken() > LIMIT { Err(Exceeded) } else { Ok(()) }
}

/// Takes what an object needs beyond its values.
pub fn take_object(object: &Value) -> Result<(), Exceeded> {
    let metadata = &object["metadata"];
    let names = [&object["apiVersion"], &object["kind"], &metadata["namespace"], &metadata["name"]];
    take(OBJECT + COPIES_OF_NAMES * names.into_iter().filter_map(Value::as_str).map(str::len).sum::<usize>())
}

/// Takes what one more entry of this map needs.
pub fn take_entry<E: de::Error>(map: &Map<String, Value>, key: &str) -> Result<(), E> {
    let room = match map.len() {
        0 => MAP_NODE,
        1..ENTRIES_IN_A_NODE => 0,
        ENTRIES_IN_A_NODE => 2 * MAP_NODE + FURTHER_ENTRY,
        _ => FURTHER_ENTRY,
    };
    take(room + text(key)).map_err(E::custom)
}

fn text(text: &str) -> usize {
    SMALLEST_ALLOCATION + COPIES_OF_TEXT * text.len()
}

/// A value whose memory has been counted.
pub struct Counted(pub Value);

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Counter).map(Self)
    }
}

pub struct Counter;

impl<'de> Visitor<'de> for Counter {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, Counted(value))) = entries.next_entry::<String, _>()? {
            take_entry(&map, &key)?;
            map.insert(key, value);
        }
        Ok(map.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Counted(element)) = elements.next_element()? {
            take(ELEMENT).map_err(de::Error::custom)?;
            list.push(element);
        }
        Ok(Value::Array(list))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        take(text(value)).map_err(E::custom)?;
        Ok(value.into())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    /// Tools that know only one type of number write `replicas: 3.0`, which an API server takes for 3.
    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.to_string().parse::<i64>().map_or_else(|_| value.into(), Value::from))
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
}
