//! An object's JSON as CEL values, read in place. Whatever is read is paid for.

use std::sync::OnceLock;

use cel::ExecutionError;
use cel::common::traits::{self, Adder, Container, Indexer, Iterable, Sizer, Zeroer};
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelNull, CelString, CelUInt, DYN_TYPE, LIST_TYPE, MAP_TYPE, Type,
};
use cel::common::value::{CowVal, Val};
use serde_json::{Map, Value};

use super::meter::{self, BYTES_PER_STEP};
use super::values::{Evaluation, items, text, unexpected};
use crate::condition::Condition;
use crate::object::Field;

/// How a rule sees an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::rules) enum Lens {
    Literal,
    /// A field that is null is absent. A list named `conditions` is sorted by type, and each has a type and a status.
    Tidy,
}

pub(super) fn view(json: &Value, lens: Lens) -> Box<dyn Val + '_> {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        // Never unsigned, on which `status.replicas + 1` would fail.
        Value::Number(number) => match number.as_i64() {
            Some(integer) => Box::new(CelInt::from(integer)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(text) => string(text),
        Value::Array(_) | Value::Object(_) => Box::new(View::new(json, lens)),
    }
}

fn string(text: &str) -> Box<dyn Val + '_> {
    // An overspending is not lost: the next step fails.
    let _ = meter::spend(text.len() / BYTES_PER_STEP);
    Box::new(CelString::from(text))
}

/// A list or a map.
#[derive(Debug)]
struct View<'j> {
    json: &'j Value,
    lens: Lens,
    is_condition: bool,
    /// Its elements or keys. An iterator can only lend them.
    items: OnceLock<CelList<'j>>,
}

impl<'j> View<'j> {
    fn new(json: &'j Value, lens: Lens) -> Self {
        Self { json, lens, is_condition: false, items: OnceLock::new() }
    }

    fn shows(&self, value: &Value) -> bool {
        self.lens == Lens::Literal || !value.is_null()
    }

    fn lookup(&self, key: &str) -> Option<&'j Value> {
        self.json.get(key).filter(|value| self.shows(value))
    }

    fn len(&self) -> usize {
        self.json.as_object().map_or(self.json.items().len(), Map::len)
    }

    fn items(&self) -> &CelList<'j> {
        self.items.get_or_init(|| match self.json {
            _ if meter::spend(self.len()).is_err() => CelList::default(),
            Value::Object(fields) => fields
                .iter()
                .filter(|(_, value)| self.shows(value))
                .map(|(key, _)| string(key))
                .collect::<Vec<_>>()
                .into(),
            list => list.items().iter().map(|item| view(item, self.lens)).collect::<Vec<_>>().into(),
        })
    }

    fn field(&self, key: &dyn Val) -> Result<Box<dyn Val + 'j>, ExecutionError> {
        let key = text(key).ok_or_else(|| unexpected(key, "string"))?;
        if self.is_condition && matches!(key, "type" | "status") && !self.json[key].is_string() {
            return Ok(string(self.json[key].as_bool().map_or("", |holds| if holds { "True" } else { "False" })));
        }
        match self.lookup(key).ok_or_else(|| ExecutionError::no_such_key(key))? {
            Value::Array(conditions) if key == "conditions" && self.lens == Lens::Tidy => {
                meter::spend(2 * conditions.len())?;
                let mut sorted: Vec<_> = conditions.iter().filter(|one| one.is_object()).map(Condition).collect();
                sorted.sort_by(|a, b| a.name().cmp(b.name()).then_with(|| a.recency().cmp(&b.recency())));
                let tidy =
                    |one: &Condition<'j>| Box::new(Self { is_condition: true, ..Self::new(one.0, self.lens) }) as _;
                Ok(Box::new(CelList::from(sorted.iter().map(tidy).collect::<Vec<Box<dyn Val + 'j>>>())))
            }
            value => Ok(view(value, self.lens)),
        }
    }

    fn element(&self, index: &dyn Val) -> Result<Box<dyn Val + 'j>, ExecutionError> {
        let signed = index.downcast_ref::<CelInt>().and_then(|at| usize::try_from(*at.inner()).ok());
        let at = signed.or_else(|| usize::try_from(*index.downcast_ref::<CelUInt>()?.inner()).ok());
        let element = at.and_then(|at| self.json.get(at));
        Ok(view(element.ok_or(ExecutionError::IndexOutOfBounds(cel::Value::Null))?, self.lens))
    }

    fn at(&self, index: &dyn Val) -> Result<Box<dyn Val + 'j>, ExecutionError> {
        if self.json.is_object() { self.field(index) } else { self.element(index) }
    }
}

/// Equality is [`super::values::equal`], since the library's own lists and maps equal only their like.
impl Val for View<'_> {
    fn get_type(&self) -> &Type {
        if self.json.is_object() { &MAP_TYPE } else { &LIST_TYPE }
    }

    fn cel_type() -> &'static Type {
        &DYN_TYPE
    }

    fn as_adder<'b, 'v>(&'b self) -> Option<&'b (dyn Adder + 'v)>
    where
        Self: 'v,
    {
        self.json.is_array().then_some(self)
    }

    fn as_container(&self) -> Option<&dyn Container> {
        self.json.is_object().then_some(self)
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(View { is_condition: self.is_condition, ..View::new(self.json, self.lens) })
    }
}

impl Adder for View<'_> {
    fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Evaluation<'b, 'v>
    where
        Self: 'v,
    {
        let joined = items(self)?.chain(items(other)?).map(Val::clone_as_boxed);
        Ok(CowVal::owned(CelList::from(joined.collect::<Vec<_>>())))
    }
}

impl Container for View<'_> {
    fn contains(&self, key: &dyn Val) -> Result<bool, ExecutionError> {
        Ok(text(key).is_some_and(|key| self.lookup(key).is_some()))
    }
}

impl Indexer for View<'_> {
    fn get<'b, 'v>(&'b self, index: &dyn Val) -> Evaluation<'b, 'v>
    where
        Self: 'v,
    {
        Ok(CowVal::Owned(self.at(index)?))
    }

    fn steal<'v>(self: Box<Self>, index: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.at(index).map(|found| found as _)
    }
}

impl Iterable for View<'_> {
    fn iter<'b, 'v>(&'b self) -> Box<dyn traits::Iterator<'b, 'v> + 'b>
    where
        Self: 'v,
    {
        Iterable::iter(self.items())
    }
}

impl Sizer for View<'_> {
    fn size(&self) -> CelInt {
        i64::try_from(self.len()).unwrap_or(i64::MAX).into()
    }
}

impl Zeroer for View<'_> {
    fn is_zero_value(&self) -> bool {
        self.len() == 0
    }
}
