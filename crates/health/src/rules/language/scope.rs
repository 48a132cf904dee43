//! Evaluates expressions on one object, out of one allowance.

use std::sync::LazyLock;

use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::{Context, ExecutionError};
use serde_json::{Map, Value};

use super::expression::{ENV, Expression};
use super::meter;
use super::patterns::{MATCHES, PATTERNS};
use super::values::{flag, integer, text};
use super::view::{Lens, view};
use crate::object::Object;

/// The recursion that fits on any thread. Unoptimised, one level takes tens of kilobytes.
const SAFE_DEPTH: usize = if cfg!(debug_assertions) { 24 } else { 96 };

/// A little more than a message shows. The rest would stay allocated, for every object.
const MAX_TEXT: usize = 1100;

static EMPTY: LazyLock<Value> = LazyLock::new(|| Map::new().into());

type Conversion<T> = fn(&dyn Val) -> Option<T>;

/// The variables of one object. A thread evaluates in one scope at a time.
#[derive(Clone)]
pub(in crate::rules) struct Scope<'a> {
    pub object: Object<'a>,
    owned_workloads: Value,
    lens: Lens,
    /// What an absent `status` reads as. Without it, `has(status.phase)` would be an error on a new object.
    absent_status: Option<&'static Value>,
    allowance: usize,
}

impl<'a> Scope<'a> {
    pub fn new(object: Object<'a>, owned_workloads: usize, lens: Lens) -> Self {
        let allowance = meter::start(object.0);
        Self { object, owned_workloads: owned_workloads.into(), lens, absent_status: Some(&EMPTY), allowance }
    }

    /// The same, except that reading an absent `status` is an error, as it is in Flux.
    pub fn strict(&self) -> Self {
        Self { absent_status: None, ..self.clone() }
    }

    pub fn test(&self, expression: &Expression) -> Result<bool, String> {
        self.evaluate(expression, "true or false", flag)
    }

    pub fn text(&self, expression: &Expression) -> Result<String, String> {
        self.evaluate(expression, "a string", |value| {
            text(value).map(|text| text[..text.floor_char_boundary(MAX_TEXT)].to_owned())
        })
    }

    /// A number or a string, as JSON.
    pub fn number(&self, expression: &Expression) -> Result<Value, String> {
        self.evaluate(expression, "a number", |value| {
            integer(value).map(Value::from).or_else(|| text(value).map(Value::from))
        })
    }

    fn evaluate<T: Send>(&self, expression: &Expression, want: &str, read: Conversion<T>) -> Result<T, String> {
        let resolve = || self.resolve_here(expression, want, read);
        if expression.depth > SAFE_DEPTH { meter::with_room(resolve) } else { resolve() }
    }

    fn resolve_here<T>(&self, expression: &Expression, want: &str, read: Conversion<T>) -> Result<T, String> {
        let mut context = Context::with_env(ENV.clone());
        context.set_variable_resolver(self);
        context.add_variable_as_val(PATTERNS, Box::new(expression.patterns.clone()));
        match meter::spend(expression.steps).and_then(|()| cel::Value::resolve_val(&expression.tree, &context)) {
            _ if meter::is_overspent() => Err(format!(
                "it goes over the cost limit, which is {} steps for this object; loop less, or build less text",
                self.allowance
            )),
            Ok(value) => read(&*value).ok_or_else(|| format!("it yields {}, not {want}", value.get_type().name())),
            Err(error) => Err(describe(&error, expression)),
        }
    }
}

impl VariableResolver for Scope<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let json = match (name, self.object.0.get(name)) {
            ("ownedWorkloads", _) => &self.owned_workloads,
            ("spec", None | Some(Value::Null)) => &EMPTY,
            ("status", None | Some(Value::Null)) => self.absent_status?,
            (_, field) => field?,
        };
        Some(CowVal::Owned(view(json, self.lens)))
    }
}

/// Several of the library's errors print their operands, which may be a Secret's data.
fn describe(error: &ExecutionError, expression: &Expression) -> String {
    match error {
        ExecutionError::NoSuchKey(field) | ExecutionError::UndeclaredReference(field)
            if !field.is_empty() && expression.source.contains(field.as_str()) =>
        {
            format!("the field `{field}` is absent")
        }
        ExecutionError::NoSuchKey(_) => "a key that it looks up is absent".to_owned(),
        ExecutionError::NoSuchOverload(_) | ExecutionError::UnexpectedType { .. } => {
            error.to_string().replace(MATCHES, "matches")
        }
        ExecutionError::FunctionError { function, .. } => format!("`{function}` cannot take its argument"),
        ExecutionError::IndexOutOfBounds(_) => "an index is out of bounds".to_owned(),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "it divides by zero".to_owned(),
        _ => "an operation does not fit its operands".to_owned(),
    }
}
