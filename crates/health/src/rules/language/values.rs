//! Reading CEL's values, whether the library made them or they are views of an object.

use cel::ExecutionError;
use cel::common::types::{CelBool, CelInt, CelOptional, CelString, Kind};
use cel::common::value::{CowVal, Val};

use super::meter::{self, BYTES_PER_STEP};

/// A function's arguments. A method's target is the first.
pub(super) type Operands<'b, 'v> = Vec<CowVal<'b, 'v>>;
pub(super) type Evaluation<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub(super) fn text<'b>(value: &'b (dyn Val + '_)) -> Option<&'b str> {
    value.downcast_ref::<CelString>().map(CelString::inner)
}

pub(super) fn integer(value: &dyn Val) -> Option<i64> {
    value.downcast_ref::<CelInt>().map(|integer| *integer.inner())
}

pub(super) fn flag(value: &dyn Val) -> Option<bool> {
    value.downcast_ref::<CelBool>().map(|flag| *flag.inner())
}

pub(super) fn answer<'b, 'v>(answer: bool) -> CowVal<'b, 'v> {
    CowVal::owned(CelBool::from(answer))
}

/// How many elements, keys or characters it has.
pub(super) fn length(value: &dyn Val) -> usize {
    value.as_sizer().and_then(|sized| usize::try_from(*sized.size().inner()).ok()).unwrap_or(0)
}

/// A list's elements, or a map's keys.
pub(super) fn items<'b, 'v>(
    value: &'b (dyn Val + 'v),
) -> Result<impl Iterator<Item = &'b (dyn Val + 'v)>, ExecutionError> {
    let mut items = value.as_iterable().ok_or_else(|| unexpected(value, "list"))?.iter();
    Ok(std::iter::from_fn(move || items.next()))
}

pub(super) fn at<'b, 'v>(value: &'b (dyn Val + 'v), index: &dyn Val) -> Option<CowVal<'b, 'v>> {
    value.as_indexer()?.get(index).ok()
}

pub(super) fn field<'b, 'v>(value: &'b (dyn Val + 'v), name: &str) -> Option<CowVal<'b, 'v>> {
    at(value, &CelString::from(name))
}

pub(super) fn unexpected(value: &dyn Val, want: &str) -> ExecutionError {
    ExecutionError::UnexpectedType { got: value.get_type().name().to_owned(), want: want.to_owned() }
}

/// CEL's `==`. It gives up when the allowance is spent.
pub(super) fn equal(a: &dyn Val, b: &dyn Val) -> bool {
    if meter::spend(1 + text(a).map_or(0, str::len) / BYTES_PER_STEP).is_err() {
        return false;
    }
    match (a.get_type().kind(), b.get_type().kind()) {
        (Kind::List, Kind::List) | (Kind::Map, Kind::Map) if length(a) != length(b) => false,
        (Kind::List, Kind::List) => items(a).and_then(|a| Ok(a.zip(items(b)?).all(|(a, b)| equal(a, b)))) == Ok(true),
        (Kind::Map, Kind::Map) => {
            let agrees = |key| at(a, key).zip(at(b, key)).is_some_and(|(a, b)| equal(&*a, &*b));
            // Every key is compared, so that the cost does not depend on their order.
            items(a).is_ok_and(|keys| keys.filter(|key| !agrees(*key)).count() == 0)
        }
        _ => match [a, b].map(|value| value.downcast_ref::<CelOptional>()?.option()) {
            [Some(a), Some(b)] => equal(a, b),
            _ => a.equals(b),
        },
    }
}

/// CEL's `in`, for a list.
pub(super) fn includes(list: &dyn Val, wanted: &dyn Val) -> Result<bool, ExecutionError> {
    meter::spend(1)?;
    Ok(items(list)?.any(|item| equal(item, wanted)))
}
