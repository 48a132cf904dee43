//! The functions on lists that the library lacks: Flux's, and `sum`.

use cel::common::types::{CelInt, CelList, CelOptional, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::values::{Evaluation, Operands, answer, at, includes, items, length, unexpected};

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    let pair = || vec![LIST_TYPE, LIST_TYPE];
    env.add_overload("sets.contains", "sets.contains", pair(), |sets| covers(&*sets[0], &*sets[1]).map(answer))?;
    env.add_overload("sets.equivalent", "sets.equivalent", pair(), |sets| {
        Ok(answer(covers(&*sets[0], &*sets[1])? && covers(&*sets[1], &*sets[0])?))
    })?;
    env.add_overload("sets.intersects", "sets.intersects", pair(), |sets| {
        Ok(answer(items(&*sets[0])?.any(|item| includes(&*sets[1], item) == Ok(true))))
    })?;
    env.add_overload("optional.unwrap", "optional.unwrap", vec![LIST_TYPE], unwrap)?;
    env.add_member_overload("unwrapOpt", "unwrapOpt", LIST_TYPE, vec![], unwrap)?;
    env.add_member_overload("first", "first", LIST_TYPE, vec![], |list| Ok(element(&*list[0], 0)))?;
    env.add_member_overload("last", "last", LIST_TYPE, vec![], |list| {
        Ok(element(&*list[0], length(&*list[0]).saturating_sub(1)))
    })?;
    env.add_overload("sum", "sum", vec![LIST_TYPE], sum)?;
    env.add_member_overload("sum", "list.sum", LIST_TYPE, vec![], sum)
}

fn covers(all: &dyn Val, some: &dyn Val) -> Result<bool, ExecutionError> {
    Ok(items(some)?.all(|item| includes(all, item) == Ok(true)))
}

/// An optional, as in Flux.
fn element<'b, 'v>(list: &(dyn Val + 'v), index: usize) -> CowVal<'b, 'v> {
    let found = i64::try_from(index).ok().and_then(|index| at(list, &CelInt::from(index)));
    CowVal::owned(CelOptional::from(found.map(CowVal::into_owned)))
}

fn unwrap<'b, 'v>(operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    let mut present = Vec::new();
    for item in items(&*operands[0])? {
        let optional = item.downcast_ref::<CelOptional>().ok_or_else(|| unexpected(item, "optional"))?;
        present.extend(optional.option().map(Val::clone_as_boxed));
    }
    Ok(CowVal::owned(CelList::from(present)))
}

fn sum<'b, 'v>(operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    items(&*operands[0])?.try_fold(CowVal::owned(CelInt::from(0)), |sum, item| {
        let adder = sum.as_adder().ok_or_else(|| unexpected(item, "int"))?;
        Ok(CowVal::Owned(adder.add(item)?.into_owned()))
    })
}
