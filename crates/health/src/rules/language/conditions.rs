//! `condition`, `isTrue` and `isFalse`, on any map that has `conditions`.

use std::collections::HashMap;

use cel::common::types::{CelInt, CelMap, CelOptional, CelString, DYN_TYPE, Kind, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError};
use serde_json::Value;

use super::meter;
use super::values::{Evaluation, Operands, answer, field, flag, integer, items, length, text, unexpected};
use super::view::{Lens, view};
use crate::condition::Condition;

/// What it takes to copy a condition.
const STEPS: usize = 16;

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_member_overload("condition", "condition", DYN_TYPE, vec![STRING_TYPE], condition)?;
    env.add_member_overload("isTrue", "isTrue", DYN_TYPE, vec![STRING_TYPE], |operands| {
        Ok(answer(Condition(&latest(&operands)?).is_true()))
    })?;
    env.add_member_overload("isFalse", "isFalse", DYN_TYPE, vec![STRING_TYPE], |operands| {
        Ok(answer(Condition(&latest(&operands)?).is_false()))
    })
}

fn condition<'b, 'v>(operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    let json = latest(&operands)?;
    let condition = Condition(&json);
    let string = |text: &str| Box::new(CelString::from(text.to_owned())) as Box<dyn Val>;
    let mut fields: HashMap<_, _> = ["type", "status", "reason", "message", "severity"]
        .into_iter()
        .map(|always| (always.into(), string("")))
        .collect();
    for (key, value) in json.as_object().into_iter().flatten() {
        let copy = cel::Value::try_from(&*view(value, Lens::Literal))?;
        fields.insert(key.clone().into(), copy.try_into()?);
    }
    if condition.is_true() || condition.is_false() {
        fields.insert("status".into(), string(if condition.is_true() { "True" } else { "False" }));
    }
    fields.insert("observedGeneration".into(), Box::new(CelInt::from(condition.generation().unwrap_or(0))));
    Ok(CowVal::owned(CelMap::from(fields)))
}

/// The plain fields of the latest condition of a type, or null.
fn latest(operands: &[CowVal<'_, '_>]) -> Result<Value, ExecutionError> {
    let name = text(&*operands[1]).unwrap_or_default();
    let holder = operands[0].downcast_ref::<CelOptional>().map_or(Some(&*operands[0]), CelOptional::option);
    let conditions = match holder.map(|holder| (holder, holder.get_type().kind())) {
        Some((holder, Kind::Map)) => field(holder, "conditions").filter(|found| found.get_type().kind() == Kind::List),
        Some((_, Kind::NullType)) | None => None,
        Some((other, _)) => return Err(unexpected(other, "map")),
    };
    let Some(conditions) = conditions else { return Ok(Value::Null) };
    meter::spend(length(&*conditions))?;
    let of_type = items(&*conditions)?.filter(|one| field(*one, "type").is_some_and(|its| text(&*its) == Some(name)));
    let candidates = of_type.map(plain_fields).collect::<Result<Vec<_>, _>>()?;
    Ok(Condition::latest(&candidates, name).0.clone())
}

fn plain_fields(map: &dyn Val) -> Result<Value, ExecutionError> {
    meter::spend(STEPS)?;
    let plain = |value: &dyn Val| {
        text(value)
            .map(Value::from)
            .or_else(|| integer(value).map(Value::from))
            .or_else(|| flag(value).map(Value::from))
    };
    Ok(items(map)?.filter_map(text).filter_map(|key| Some((key, plain(&*field(map, key)?)?))).collect())
}
